package table

import (
	"bytes"
	"errors"
	"unicode"
)

// A delimiter separates the cells of a record. Its methods take text that is
// whole lines, each ending in '\n'.
type delimiter byte

const (
	blanks      delimiter = ' '  // any run of spaces and tabs
	noDelimiter delimiter = '\n' // a single column
)

const noBreakSpace = "\u00a0"

var (
	errOpenQuote  = errors.New("a quote is opened and never closed")
	errStrayQuote = errors.New("a quote is opened and not closed at the end of a cell")
)

// cell returns the cell at text[i:] as written, and the index of the delimiter
// or line end that follows it.
func (d delimiter) cell(text []byte, i int) (raw []byte, end int, err error) {
	i = d.skipBlanks(text, i)
	if text[i] == '"' {
		closed := closeQuote(text, i)
		if closed < 0 {
			return nil, 0, errOpenQuote
		}
		if end, ok := d.endCell(text, closed); ok {
			return text[i:closed], end, nil
		}
		if bytes.IndexByte(text[i:closed], '\n') >= 0 {
			return nil, 0, errStrayQuote
		}
		// The quotes are part of the text, as in: "Best" run.
	}
	other := byte(d)
	if d == blanks {
		other = '\t'
	}
	end = i
	for text[end] != byte(d) && text[end] != '\n' && text[end] != other {
		end++
	}
	raw = text[i:end]
	if d == blanks {
		end, _ = d.endCell(text, end)
	}
	return raw, end, nil
}

// closeQuote returns the index after the quote that closes text[open], or -1.
func closeQuote(text []byte, open int) int {
	for i := open + 1; ; i++ {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return -1
		}
		i += n + 1
		if text[i] != '"' {
			return i
		}
	}
}

// endCell reports whether a cell can end before text[i], and returns the index
// of the delimiter or line end that follows.
func (d delimiter) endCell(text []byte, i int) (end int, ok bool) {
	end = d.skipBlanks(text, i)
	switch {
	case d != blanks || text[end] == '\n':
		return end, text[end] == byte(d) || text[end] == '\n'
	case end > i && text[end] == '#' && text[end+1] <= ' ':
		return endOfLine(text, end), true // a comment
	}
	return end - 1, end > i
}

func (d delimiter) skipBlanks(text []byte, i int) int {
	for {
		switch c := text[i]; {
		case c == ' ', c == '\t' && d != '\t':
			i++
		case c == noBreakSpace[0] && text[i+1] == noBreakSpace[1]:
			i += len(noBreakSpace)
		default:
			return i
		}
	}
}

// split appends the contents of the record at text[i:] to cells, and returns
// the index of the next record.
func (d delimiter) split(cells [][]byte, text []byte, i int) (_ [][]byte, next int, err error) {
	for n := 0; n < maxColumns; n++ {
		raw, end, err := d.cell(text, i)
		if err != nil {
			return nil, 0, err
		}
		cells, i = append(cells, content(raw)), end+1
		if text[end] == '\n' {
			return cells, i, nil
		}
	}
	return nil, 0, errManyColumns
}

// isFiller reports whether the line at text[i:] is a comment or has only empty cells.
func (d delimiter) isFiller(text []byte, i int) bool {
	if c := text[i]; '#' < c && c <= 'z' && c != byte(d) {
		return false
	}
	if d.isComment(text, i) {
		return true
	}
	for {
		raw, end, err := d.cell(text, i)
		if err != nil || len(content(raw)) > 0 || bytes.IndexByte(raw, '\n') >= 0 {
			return false
		}
		i = end + 1
		if text[end] == '\n' {
			return true
		}
	}
}

// isComment reports whether the line at text[i:] starts with a '#' that does
// not belong to a spreadsheet's error value or to a colour.
func (d delimiter) isComment(text []byte, i int) bool {
	if text[d.skipBlanks(text, i)] != '#' {
		return false
	}
	raw, _, _ := d.cell(text, i)
	switch raw = trim(raw); string(raw) {
	case "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!":
		return false
	}
	return len(raw) != len("#rrggbb") || len(bytes.TrimLeft(raw[1:], "0123456789abcdefABCDEF")) > 0
}

// isNumbered reports whether the line at text[i:] starts with a cell such as #12, and has others.
func (d delimiter) isNumbered(text []byte, i int) bool {
	raw, end, _ := d.cell(text, i)
	number, found := bytes.CutPrefix(trim(raw), []byte("#"))
	return found && isInteger(number) && text[end] != '\n'
}

// content returns a cell without its quotes and padding.
func content(raw []byte) []byte {
	if n := len(raw); n >= 2 && raw[0] == '"' && raw[n-1] == '"' {
		if raw = raw[1 : n-1]; bytes.IndexByte(raw, '"') >= 0 {
			raw = bytes.ReplaceAll(raw, []byte(`""`), []byte(`"`))
		}
	}
	return trim(raw)
}

func trim(cell []byte) []byte {
	if n := len(cell); n == 0 || isVisibleASCII(cell[0]) && isVisibleASCII(cell[n-1]) {
		return cell
	}
	return bytes.TrimFunc(cell, isPadding)
}

func isVisibleASCII(c byte) bool { return '!' <= c && c <= '~' }

// isPadding reports whether r is a space, a control character or has no width.
func isPadding(r rune) bool {
	return r <= ' ' || unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff'
}

func endOfLine(text []byte, i int) int { return i + bytes.IndexByte(text[i:], '\n') }

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
