package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// A layout says how to read a delimited file.
type layout struct {
	delimiter      delimiter
	names          []string
	notations      []notation
	margin         int    // cells beyond the named columns are ignored up to this count
	start          int    // of the data, in the head
	headerLine     int    // or the first line of data, if there is no header
	heading        []byte // the text of the header
	hasNumberedIDs bool
}

var errNoRows = errors.New("the file has no rows of data")

// errOnlyHeader is for a file that has one line of names, and nothing else.
var errOnlyHeader = fmt.Errorf("%w", errNoRows)

// errEmpty is for a file that surely holds nothing.
var errEmpty = errors.New("the file is empty")

// findLayout works out the layout of a file from its head, which starts on the given line, and a sample of that.
func (o *Options) findLayout(head []byte, s sample, line int) (*layout, error) {
	if len(s.records) == 0 {
		return nil, cmp.Or(s.fault, errNoRows)
	}
	header, data, err := o.chooseHeader(head, s)
	if err != nil {
		return nil, &lineError{line + countLines(head[:header.start]), err}
	}
	if len(data) == 0 && s.fault == nil && (header.end == len(head) || !s.delimiter.isNumbered(head, header.end)) {
		return nil, errNoRows
	}
	l := &layout{delimiter: s.delimiter, start: header.end}
	if len(data) > 0 {
		l.start = data[0].start
	}
	if header.cells == nil {
		header = record{start: l.start, cells: make([][]byte, len(data[0].cells))}
	} else {
		header.cells = s.alignNames(header, data)
		l.margin, l.heading = len(header.cells), header.text
	}
	l.headerLine = line + countLines(head[:header.start])
	l.names = columnNames(header.cells, data)
	l.admitNumberedIDs(head, header.end, data)
	return l, nil
}

// admitNumberedIDs begins the data with any lines that start like #12. They are rows if the others start with names, and so were not commented out.
func (l *layout) admitNumberedIDs(head []byte, top int, data []record) {
	l.hasNumberedIDs = l.delimiter != blanks && !slices.ContainsFunc(data, func(r record) bool { return r.kinds[0] == numberCell })
	for l.start > top {
		above := bytes.LastIndexByte(head[:l.start-1], '\n') + 1
		if !l.delimiter.isNumbered(head, above) {
			return
		}
		l.start = above
	}
}

// isNoRow reports whether the line at text[i:] is a comment, or has only empty cells.
func (l *layout) isNoRow(text []byte, i int) bool {
	return l.delimiter.isFiller(text, i) && !(l.hasNumberedIDs && l.delimiter.isNumbered(text, i))
}

// columnNames names the columns, up to the last that is not blank.
func columnNames(header [][]byte, data []record) []string {
	var used []int
	names := make([]string, len(header))
	for col, cell := range header {
		names[col] = tidy(string(cell))
		if names[col] != "" || slices.ContainsFunc(data, func(r record) bool { return col < len(r.cells) && r.kinds[col] != emptyCell }) {
			used = append(used, col)
		}
		if names[col] == "" {
			names[col] = positionalName(col)
		}
	}
	if len(used) == 2 && len(header[used[0]])+len(header[used[1]]) == 0 {
		names[used[0]], names[used[1]] = "x", "y"
	}
	if len(used) > 0 {
		names = names[:used[len(used)-1]+1]
	}
	return names
}

func positionalName(col int) string { return "$" + strconv.Itoa(col+1) }

// findNotations settles each column's decimal mark: by its own numbers, or else
// by those of the other columns if they agree.
func (l *layout) findNotations(data []byte, decimal rune) []notation {
	if decimal != 0 {
		return slices.Repeat([]notation{notationFor(decimal)}, len(l.names))
	}
	notations, hasText := l.shownNotations(data)
	var shown [decimalComma + 1]bool
	for col, n := range notations {
		shown[n] = shown[n] || !hasText[col]
	}
	usual := assumedPoint
	switch {
	case shown[decimalPoint] && !shown[decimalComma]:
		usual = decimalPoint
	case shown[decimalComma] && !shown[decimalPoint]:
		usual = decimalComma
	case shown[decimalComma] || l.delimiter == ';':
		usual = unknownMark
	}
	for col, n := range notations {
		if n == unknownMark {
			notations[col] = usual
		}
	}
	return notations
}

// shownNotations returns, for each column, the notation of its first number
// that allows only one, and whether text was seen in it.
func (l *layout) shownNotations(data []byte) (notations []notation, hasText []bool) {
	notations = slices.Repeat([]notation{unknownMark}, len(l.names))
	hasText = make([]bool, len(l.names))
	rows := len(data)
	if l.delimiter != ';' && bytes.IndexByte(data, ',') < 0 || l.delimiter == ',' && bytes.IndexByte(data, '"') < 0 {
		rows = enoughAlike // no cell has a comma, so a short look will do
	}
	var cells [][]byte
	for i := 0; i < len(data) && rows > 0 && slices.Contains(notations, unknownMark); rows-- {
		if l.isNoRow(data, i) {
			i = endOfLine(data, i) + 1
			continue
		}
		var err error
		if cells, i, err = l.delimiter.split(cells[:0], data, i); err != nil {
			break
		}
		for col, cell := range cells[:min(len(cells), len(notations))] {
			if !hasText[col] && !isInteger(cell) && kindOf(cell) == textCell {
				hasText[col] = true
			} else if notations[col] == unknownMark && bytes.ContainsAny(cell, ".,") {
				notations[col] = notationOf(cell)
			}
		}
	}
	return notations, hasText
}

// errWidth describes a record with the wrong count of cells.
func (l *layout) errWidth(cells int) error {
	var hint string
	if l.delimiter == ',' && cells > len(l.names) {
		hint = "; a cell with a comma in it needs quotes"
	} else if l.delimiter == blanks && cells > len(l.names) {
		hint = "; a cell with a space in it needs quotes"
	}
	return fmt.Errorf("found %s, but line %d has %s%s", count(cells, "cell"), l.headerLine, count(len(l.names), "column"), hint)
}
