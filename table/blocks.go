package table

import (
	"bytes"
	"slices"
)

// An instrument's export surrounds its table with settings, markers, other tables and footers.
// Each run of lines that hold numbers in one way is a block, and the lines of text above it may name its columns.

// A block is a run of rows in a text.
type block struct {
	top, start, end int // its heading may begin at top, where the block above ends
	rows            int
	last            record
	// keyed says that its rows open with text, as settings and named samples do.
	keyed bool
}

// width counts a record's cells, less the empty ones with which a spreadsheet pads it.
func (r record) width() int {
	width := len(r.kinds)
	for width > 0 && r.kinds[width-1] == emptyCell {
		width--
	}
	return width
}

// isKeyed reports whether the first cell that holds anything is text, and no date.
func (r record) isKeyed() bool {
	first := slices.IndexFunc(r.kinds, func(k cellKind) bool { return k != emptyCell })
	return first >= 0 && r.isWord(first)
}

func (r record) isWord(col int) bool {
	_, isTime := parseStamp(r.cells[col])
	return r.kinds[col] == textCell && !isTime
}

// admits reports whether r is another row of b. A row that is broken counts, so that it is refused and not passed over.
func (b *block) admits(r record, adjacent bool) bool {
	const fewestSettings = 3
	fits := adjacent && r.width() == b.last.width()
	switch {
	case r.count[numberCell] == 0:
		return r.count[textCell] == 0 || b.keyed && r.count[textCell] <= b.last.count[textCell] && len(r.cells) == len(b.last.cells)
	case r.isKeyed() == b.keyed:
		return true
	}
	return fits && (!b.keyed || b.rows < fewestSettings)
}

// findBlocks cuts a text of whole lines into blocks.
func findBlocks(text []byte, d delimiter) (blocks []*block) {
	var open *block
	top := 0
	for start, end := 0, 0; start < len(text); start = end {
		end = endOfLine(text, start) + 1
		line := text[start:end]
		if d.isFiller(line, 0) {
			continue
		}
		isPlainRow := open != nil && !open.keyed && isDigit(line[0]) && bytes.Count(line, []byte{byte(d)}) == bytes.Count(open.last.text, []byte{byte(d)})
		if !isPlainRow {
			r := d.recordOf(line)
			switch {
			case open != nil && open.admits(r, open.end == start):
				open.keyed = open.keyed && (r.count[numberCell] == 0 || r.isKeyed())
			case r.count[numberCell] > 0:
				open = &block{top: top, start: start, keyed: r.isKeyed()}
				blocks = append(blocks, open)
			default:
				open = nil
				continue
			}
			if r.count[numberCell] > 0 {
				open.last = r
			}
		}
		open.end, top = end, end
		open.rows++
	}
	return blocks
}

// recordOf splits one line. If its quotes do not close, it is one cell of text.
func (d delimiter) recordOf(line []byte) record {
	cells, _, err := d.split(nil, line, 0)
	if err != nil {
		cells = [][]byte{line}
	}
	r := newRecord(cells)
	r.text = line
	return r
}

// delimiterOfMost returns the one that sets the most numbers apart, in some lines from all over a text.
func delimiterOfMost(text []byte) (best delimiter) {
	const stops, linesAtEach = 50, 20
	var lines [][]byte
	for i := 0; i < len(text); {
		nextStop := i + len(text)/stops
		for n := 0; n < linesAtEach && i < len(text); n++ {
			lines = append(lines, text[i:endOfLine(text, i)+1])
			i = endOfLine(text, i) + 1
		}
		if i < nextStop && nextStop < len(text) {
			i = endOfLine(text, nextStop) + 1
		}
	}
	most := -1
	for _, d := range delimiters {
		numbers := 0
		for _, line := range lines {
			if r := d.recordOf(line); len(r.cells) > 1 {
				numbers += r.count[numberCell]
			}
		}
		if d == blanks { // which also find the numbers in labels and settings
			numbers /= 4
		}
		if numbers > most || d == blanks && most == 0 {
			best, most = d, numbers
		}
	}
	return best
}
