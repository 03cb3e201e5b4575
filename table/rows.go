package table

import (
	"bytes"
	"errors"
	"slices"
	"unicode"
)

// One rule keeps rows from being lost: a line that could be a row of the table is either read, or named in an error.

var (
	errRowAbove = errors.New("this could be a row of the table, or a title or header above it; " +
		"to read it say Options.Header = NoHeader, and else give Options.Skip or Options.Header")
	errQuotedRows   = errors.New("a quote that opens here takes in lines that could be rows; double it, or delete it")
	errSubtotal     = errors.New("this row totals some others; delete it, or start it with # and a space")
	errRowApart     = errors.New("this could be a row of the table, or a setting above it; give the lines to pass over as Options.Skip")
	errRowUnlike    = errors.New("this could be a row of the table, but its cells are not set apart as the others' are; make it like them, or start it with # and a space")
	errRowOrComment = errors.New("this could be a comment, or a row whose first cell starts with #; " +
		"put a space after the # of a comment, or quotes around such a cell")
)

// couldBeRow reports whether a line has a row's numbers in the columns that are read as such, whatever separates its cells.
func (l *layout) couldBeRow(line []byte, numeric []int) bool {
	if l.delimiter.isComment(line, 0) && !l.delimiter.couldBeID(line) {
		return false
	}
	hasRow := func(d delimiter) bool {
		r := d.recordOf(line)
		if r.width() == 1 && len(l.names) > 1 { // it may be quoted whole
			r = d.recordOf(withoutQuotes(line))
		}
		return (d == l.delimiter || r.width() == len(l.names)) && r.fills(numeric) || r.width() == len(l.names) && r.lacksOne(numeric)
	}
	return hasRow(l.delimiter) || slices.ContainsFunc(delimiters[:], hasRow)
}

// isHeading reports whether a line has the table's names, whatever separates them.
func (l *layout) isHeading(line []byte) bool {
	isName := func(cell []byte, name string) bool { return tidy(string(cell)) == name }
	hasNames := func(d delimiter) bool { return slices.EqualFunc(d.recordOf(line).cells, l.names, isName) }
	return len(line) > 0 && (bytes.Equal(line, l.heading) || slices.ContainsFunc(delimiters[:], hasNames))
}

// fills reports whether some columns hold numbers, times or missing values, and are not all missing.
func (r record) fills(columns []int) bool {
	isValue := func(col int) bool { return r.kinds[col] == numberCell || r.kinds[col] == textCell }
	lacks := func(col int) bool { return col >= len(r.cells) || r.isWord(col) && !isLimit(r.cells[col]) }
	return !slices.ContainsFunc(columns, lacks) && (slices.ContainsFunc(columns, isValue) || len(columns) == 0 && r.count[numberCell] > 0)
}

// lacksOne reports whether some columns hold numbers, but for one that is spoilt: by a flag, as in 2.72*, or by anything among many.
func (r record) lacksOne(columns []int) bool {
	const many = 4
	spoilt := slices.DeleteFunc(slices.Clone(columns), func(col int) bool { return r.kinds[col] == numberCell })
	if len(spoilt) != 1 || len(columns) < 2 || r.kinds[spoilt[0]] != textCell {
		return false
	}
	return len(columns) >= many || kindOf(bytes.TrimRightFunc(r.cells[spoilt[0]], func(c rune) bool { return !unicode.IsDigit(c) })) == numberCell
}

// mimics reports whether r has as many numbers as a row, as it would if it had only lost or gained a label.
func (r record) mimics(row record) bool {
	return r.count[numberCell] > 1 && r.count[numberCell] == row.count[numberCell]
}

// couldBeID reports whether the # that opens a line may belong to a name, as in #12 or #A4.
func (d delimiter) couldBeID(line []byte) bool {
	raw, _, _ := d.cell(line, 0)
	name := bytes.TrimPrefix(trim(raw), []byte("#"))
	return len(name) > 0 && name[0] > '#' && (isInteger(name) || kindOf(name) == textCell)
}

// checkAbove refuses a line above the data that could be a row. The text starts on the given line, and ends with any header.
// A few lines of another width are settings, unless the data follow them directly.
func (l *layout) checkAbove(text []byte, line int, numeric []int) error {
	run := 0
	for own := range bytes.Lines(text) {
		text = text[len(own):]
		r := l.delimiter.recordOf(own)
		run++
		switch {
		case l.delimiter.isFiller(own, 0) || !l.couldBeRow(own, numeric) || namesAreNumbers(r):
			run = 0
		case r.width() == len(l.names) || run > settingRows || len(text) == 0 && r.width() > 1 || r.count[numberCell] == 0:
			return &lineError{line + 1 - run, errRowAbove}
		}
		line++
	}
	return nil
}

func isSubtotal(record []byte) bool {
	const label = "subtotal"
	if record[0] == '"' {
		record = record[1:]
	}
	return len(record) > len(label) && record[0]|' ' == label[0] && bytes.EqualFold(record[:len(label)], []byte(label))
}

// holdsRows reports whether several lines of one record could each be a row, but for their quotes.
func (l *layout) holdsRows(record []byte, numeric []int) bool {
	isRow := func(line []byte) bool {
		r := l.delimiter.recordOf(line)
		return len(r.cells) >= len(l.names) && r.fills(numeric)
	}
	rows := 0
	for line := range bytes.Lines(record) {
		if withDittos := bytes.ReplaceAll(line, []byte(`"`), []byte("~")); isRow(withoutQuotes(line)) || isRow(withDittos) {
			rows++
		}
	}
	return rows > 1
}

func withoutQuotes(line []byte) []byte { return bytes.ReplaceAll(line, []byte(`"`), nil) }

// checkUnderHeader refuses a line between a header and the data that could be a row. The text starts on the given line.
func (l *layout) checkUnderHeader(text []byte, line int, numeric []int) error {
	for own := range bytes.Lines(text) {
		switch {
		case line <= l.headerLine || !l.couldBeRow(own, numeric):
		case l.delimiter.isComment(own, 0):
			return &lineError{line, errRowOrComment}
		case l.margin > 0 && l.delimiter.recordOf(own).count[numberCell] == 0:
			return &lineError{line, errRowUnlike}
		}
		line++
	}
	return nil
}

var errUncounted = errors.New("this line could be a row with no values, which would change the numbers of the rows below it; write NA for each value, or delete the line")

// checkCounting names a line that leaves the rows' numbers in doubt: one among them, or an empty one at the end of the text above.
func (l *layout) checkCounting(above []byte, t *Table) error {
	if len(above) > 0 && l.couldBeEmptyRow(above[bytes.LastIndexByte(above[:len(above)-1], '\n')+1:]) {
		return &lineError{t.Line(0) - 1, errUncounted}
	}
	// Rows may all be spaced alike. Where the spacing changes, the wider gap is in doubt.
	gap := func(row int) int { return t.Line(row) - t.Line(row-1) }
	for _, run := range t.lines {
		for row := max(run.row, 2); row < min(run.row+2, t.rows); row++ {
			if gap(row) > gap(row-1) {
				return &lineError{t.Line(row-1) + 1, errUncounted}
			} else if gap(row) < gap(row-1) {
				return &lineError{t.Line(row-2) + 1, errUncounted}
			}
		}
	}
	return nil
}

func (l *layout) couldBeEmptyRow(line []byte) bool {
	if len(bytes.TrimSpace(line)) == 0 {
		return len(l.names) == 1 && l.margin > 0 || l.delimiter == '\t' && bytes.IndexByte(line, '\t') >= 0
	}
	if l.delimiter.isComment(line, 0) { // out, if it has a row's numbers
		r := l.delimiter.recordOf(bytes.TrimLeft(line, commentMarks))
		return l.margin > 0 && r.width() == len(l.names) && r.count[numberCell] > 0 && r.count[textCell] == 0
	}
	r, isRule := l.delimiter.recordOf(line), l.delimiter == '|' && bytes.Contains(line, []byte("--"))
	return !isRule && r.count[numberCell]+r.count[textCell] == 0
}
