package table

import (
	"bytes"
	"math"
	"slices"
)

// A cellKind is what a cell suggests about its row and column.
type cellKind uint8

const (
	emptyCell   cellKind = iota
	neutralCell          // a word, such as NA or TRUE, that can stand among numbers
	numberCell           // with either decimal mark
	textCell
)

func kindOf(cell []byte) cellKind {
	if len(cell) == 0 {
		return emptyCell
	}
	for _, mark := range []byte{'.', ','} {
		if _, ok := parseNumber(cell, mark); ok {
			return numberCell
		}
	}
	if _, ok := parseWord(cell); ok || isInfinity(cell) {
		return neutralCell
	}
	return textCell
}

func isInteger(cell []byte) bool {
	return len(cell) > 0 && !slices.ContainsFunc(cell, func(c byte) bool { return !isDigit(c) })
}

// A record is a row of the sample.
type record struct {
	text       []byte
	start, end int // in the head
	cells      [][]byte
	kinds      []cellKind
	count      [textCell + 1]int // of each kind
}

func newRecord(cells [][]byte) record {
	r := record{cells: cells, kinds: make([]cellKind, len(cells))}
	for i, cell := range cells {
		r.kinds[i] = kindOf(cell)
		r.count[r.kinds[i]]++
	}
	return r
}

func (r record) filled() int { return len(r.cells) - r.count[emptyCell] }

// A sample is the first records of a file, as one delimiter splits them.
type sample struct {
	delimiter delimiter
	records   []record
	width     int   // the commonest count of cells, above 1 if there is a delimiter
	fault     error // what cut the sample short
}

// enoughAlike records in a row, with numbers and of one width, are surely data.
const enoughAlike = 32

// takeSample splits head, from start, until the records have settled into data.
func takeSample(head []byte, start int, d delimiter) sample {
	const maxRecords, maxCells = 1000, 1 << 16
	s := sample{delimiter: d, records: make([]record, 0, enoughAlike+2)}
	votes := make(map[int]int)
	alike, width, seen := 0, 0, 0
	for i := start; i < len(head) && alike < enoughAlike && len(s.records) < maxRecords && (seen < maxCells || alike < 2); {
		if d.isFiller(head, i) {
			i = endOfLine(head, i) + 1
			continue
		}
		cells, next, err := d.split(make([][]byte, 0, width), head, i)
		if err != nil {
			s.fault = &lineError{1 + countLines(head[:i]), err}
			break
		}
		r := newRecord(cells)
		r.text, r.start, r.end = head[i:next], i, next
		alike++
		if len(cells) != width || r.count[numberCell] == 0 {
			alike = 0
		}
		if width = len(cells); width > 1 || d == noDelimiter {
			votes[width] += 1 + 2*min(r.count[numberCell], 1) // data counts for more than prose
			if votes[width] > votes[s.width] {
				s.width = width
			}
		}
		s.records, seen, i = append(s.records, r), seen+width, next
	}
	return s
}

// sampleSize estimates the bytes that the samples of a head take, which are many if it has very many columns.
func sampleSize(head []byte) int64 {
	const perCell, records = 64, 4
	if len(head) < 1<<20 {
		return 0
	}
	cells := 0
	for _, d := range delimiters {
		cells += min(bytes.Count(head, []byte{byte(d)}), records*maxColumns)
	}
	return perCell * int64(cells)
}

// firstNumbers returns the index of the first record of full width that has a
// number, or 0 if there is none.
func (s sample) firstNumbers() int {
	return max(0, slices.IndexFunc(s.records, func(r record) bool {
		return len(r.cells) == s.width && r.count[numberCell] > 0
	}))
}

// rate says how much the sample looks like a table: fit is higher the more
// records agree in width, and text, which breaks ties, is the share of cells
// that are text. It is not ok if most records are in one piece.
func (s sample) rate() (fit int, text float64, ok bool) {
	first := s.firstNumbers()
	if first > 0 && len(s.records[first-1].cells) == s.width {
		fit++ // a header
	}
	var regular, unsplit int
	for _, r := range s.records[first:] {
		if len(r.cells) == s.width {
			regular++
			text += float64(r.count[textCell])
			continue
		}
		fit--
		if len(r.cells) == 1 {
			unsplit++
		}
	}
	ok = regular > unsplit || regular == unsplit && regular > 0 && s.delimiter != blanks
	return fit + min(regular, enoughAlike), text / float64(regular*s.width), ok
}

// knownSample is takeSample for a delimiter that is not in doubt.
func knownSample(head []byte, start int, d delimiter) sample {
	s := takeSample(head, start, d)
	s.width = max(s.width, 1)
	return s
}

// delimiters are those that are tried, in order of preference.
var delimiters = [...]delimiter{'\t', ';', '|', ',', blanks}

// chooseDelimiter returns the sample that looks most like a table.
func chooseDelimiter(head []byte, decimal rune) sample {
	if d, next, ok := declaredDelimiter(head); ok {
		return knownSample(head, next, d)
	}
	var best sample
	bestFit, leastText := math.MinInt, 0.0
	extent := len(head) // rivals of a good sample need look no further than it did
	for _, d := range delimiters {
		if bytes.IndexByte(head, byte(d)) < 0 && (d != blanks || best.delimiter != '\t') {
			continue
		}
		s := takeSample(head[:extent], 0, d)
		if s.fault != nil && len(s.records) == 0 && best.width == 0 && d != blanks {
			best = s
		}
		// Labels often have spaces, so blanks win a tie only with all numbers.
		fit, text, ok := s.rate()
		if ok && (fit > bestFit || fit == bestFit && text < leastText && (d != blanks || text == 0)) {
			best, bestFit, leastText = s, fit, text
			if fit >= enoughAlike {
				extent = s.records[len(s.records)-1].end
			}
		}
	}
	if best.fault == nil && best.width == 0 || best.splitsNumbers(decimal) || best.splitsOnlyTimes() {
		return takeSample(head, 0, noDelimiter)
	}
	return best
}

// splitsNumbers reports whether the delimiter is really part of the numbers in
// a single column, such as 1,5 or 1 234.
func (s sample) splitsNumbers(decimal rune) bool {
	first := slices.IndexFunc(s.records, func(r record) bool { return r.count[numberCell] > 0 && r.count[textCell] == 0 })
	if first < 0 || s.delimiter != ',' && s.delimiter != blanks {
		return false
	}
	if first > 0 && len(s.records[first-1].cells) > 1 || first == 0 && decimal != rune(s.delimiter) {
		return false
	}
	return !slices.ContainsFunc(s.records[first:], func(r record) bool {
		line := trim(r.text)
		return kindOf(line) == textCell || decimal == '.' && notationOf(line) == decimalComma
	})
}

// splitsOnlyTimes reports whether the sample is a single column of dates, which blanks have cut from their times.
func (s sample) splitsOnlyTimes() bool {
	return s.delimiter == blanks && len(s.records) > 1 && len(s.records[0].cells) == 1 && !slices.ContainsFunc(s.records[1:], func(r record) bool {
		_, isTime := parseStamp(trim(r.text))
		return !isTime
	})
}

// declaredDelimiter reads Excel's "sep=;" line, and returns the index after it.
func declaredDelimiter(head []byte) (d delimiter, next int, ok bool) {
	end := endOfLine(head, 0)
	rest, ok := bytes.CutPrefix(bytes.Trim(head[:end], `"`), []byte("sep="))
	if !ok || len(rest) == 0 || len(bytes.Trim(rest[1:], ",; \t")) > 0 || !bytes.Contains([]byte(",;|:~^\t "), rest[:1]) {
		return 0, 0, false
	}
	return delimiter(rest[0]), end + 1, true
}
