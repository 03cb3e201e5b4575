package table

import (
	"errors"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/memory"
)

// A buffer holds one column of one chunk.
type buffer struct {
	asNumbers, asLabels bool
	mark                byte

	numbers []float64
	place   []float64 // where the numbers go
	codes   []int32
	cells   cellDictionary // as written; they are tidied once a chunk, not once a row
	times   *timeColumn
	text    *lineError
}

type delimitedParser struct {
	*delimited
	buffers     []buffer
	lastRecords [2][]byte // each with what follows it
	ownMeans    []int     // in the chunk
}

func (d *delimited) newParser() *delimitedParser {
	p := &delimitedParser{delimited: d, buffers: make([]buffer, len(d.fields))}
	for i := range p.buffers {
		p.buffers[i] = buffer{asNumbers: d.fields[i].asNumbers, asLabels: d.fields[i].asLabels, mark: d.notations[i].mark()}
	}
	return p
}

func (p *delimitedParser) parse(text []byte, b *batch) {
	rows := min(countLines(text), len(text)/len(p.buffers)) // at most
	for i := range p.buffers {
		buf := &p.buffers[i]
		if buf.asNumbers {
			buf.numbers, buf.text = slices.Grow(buf.numbers[:0], rows), nil
			if buf.times != nil {
				*buf.times = timeColumn{stamps: buf.times.stamps[:0]}
			}
		}
		if buf.asLabels {
			buf.codes = slices.Grow(buf.codes[:0], rows)
			buf.cells.reset(rows)
		}
	}
	previous, last := 0, 0
	p.ownMeans = p.ownMeans[:0]
	for i := 0; i < len(text); {
		if p.isNoRow(text, i) {
			filler := text[i : endOfLine(text, i)+1]
			if p.delimiter.isComment(filler, 0) && p.couldBeRow(filler, p.numeric) {
				b.fault = errRowOrComment
				break
			}
			b.skipped += countFilled(filler)
			i += len(filler)
			b.lines++
			continue
		}
		next, lines, err := p.record(text, i, b.lines)
		if err == errOpenQuote {
			b.rest = text[i:]
			break
		} else if err != nil {
			b.fault = err
			break
		}
		if isSubtotal(text[i:next]) {
			b.fault = errSubtotal
			break
		}
		if lines > 1 && p.holdsRows(text[i:next], p.numeric) {
			b.fault = errQuotedRows
			break
		}
		if p.delimiter.isCalledMean(text, i) {
			p.ownMeans = append(p.ownMeans, b.lines)
		}
		b.addRow()
		b.lines += lines
		previous, last, i = last, i, next
	}
	p.lastRecords = [2][]byte{text[previous:], text[last:]}
}

// record parses the record at text[i:], which starts on the given line of the
// chunk. It returns the index of the next one and how many lines this one has.
func (p *delimitedParser) record(text []byte, i, line int) (next, lines int, err error) {
	d, start := p.delimiter, i
	var fault error // held back, because a wrong count of cells would explain it
	cells, lines := 0, 1
	for col := range p.buffers {
		buf := &p.buffers[col]
		end, plain := 0, false
		if buf.times != nil && !buf.asLabels {
			end, plain = buf.addISO(text, i, d)
		}
		if buf.asNumbers && !buf.asLabels && !plain {
			if text[i] == ' ' {
				i = d.skipBlanks(text, i)
			}
			var v float64
			v, end, plain = scanFloat(text, i, buf.mark)
			if plain && text[end] != '\n' && (text[end] != byte(d) || d == blanks) {
				end, plain = d.endCell(text, end)
			}
			if plain {
				buf.numbers = append(buf.numbers, v)
			}
		}
		if !plain {
			var raw []byte
			if raw, end, err = d.cell(text, i); err != nil {
				return 0, 0, err
			}
			if len(raw) > 0 && raw[0] == '"' {
				lines += countLines(raw)
			}
			if buf.asLabels {
				buf.codes = append(buf.codes, buf.cells.codeOf(raw))
			}
			if buf.asNumbers && fault == nil {
				fault = p.addNumber(col, content(raw), line)
			}
		}
		cells, i = col+1, end+1
		if text[end] == '\n' {
			break
		}
	}
	if cells == len(p.buffers) && text[i-1] == '\n' {
		return i, lines, fault
	}
	// The record is short, or has more cells that are allowed only if blank.
	for n := cells; text[i-1] != '\n'; n++ {
		raw, end, err := d.cell(text, i)
		if err != nil {
			return 0, 0, err
		}
		i = end + 1
		if n >= p.margin && len(content(raw)) > 0 {
			cells = n + 1
		}
	}
	if cells != len(p.buffers) {
		return 0, 0, p.errWidth(cells)
	}
	return i, countLines(text[start:i]), fault
}

// addNumber adds a cell that is not a plain number.
func (p *delimitedParser) addNumber(col int, cell []byte, line int) error {
	buf, n := &p.buffers[col], p.notations[col]
	if buf.times != nil && len(buf.times.stamps) > 0 && buf.times.add(len(buf.numbers), cell) { // no cell is both a time and a number
		buf.numbers = append(buf.numbers, math.NaN())
		return nil
	}
	v, ok := n.parse(cell)
	buf.numbers = append(buf.numbers, v)
	switch {
	case ok || buf.text != nil:
	case !p.allowText && buf.addTime(cell):
	case buf.times != nil && len(buf.times.stamps) > 0:
		return &cellError{col, p.names[col], errNotTime(cell)}
	case !p.allowText && len(buf.numbers) == 1:
		return &cellError{col, p.names[col], asLabels(n.explain(cell), p.names[col], cell)}
	case !p.allowText || isAmbiguous(cell):
		return &cellError{col, p.names[col], n.explain(cell)}
	default:
		buf.text = &lineError{line, &cellError{col, p.names[col], n.explain(cell)}}
	}
	return nil
}

// addISO adds the cell at text[i:] if it is such a time and nothing more, and returns its end.
func (buf *buffer) addISO(text []byte, i int, d delimiter) (end int, ok bool) {
	s, length := scanISO(text[i:])
	end = i + length
	if length == 0 || d == blanks || text[end] != byte(d) && text[end] != '\n' {
		return 0, false
	}
	buf.times.keep(len(buf.numbers), s, text[i:end])
	buf.numbers = append(buf.numbers, math.NaN())
	return end, true
}

// addTime reports whether the cell just added is a date or time, and keeps it if so.
func (buf *buffer) addTime(cell []byte) bool {
	if buf.times == nil {
		buf.times = new(timeColumn)
	}
	row := len(buf.numbers) - 1
	buf.numbers[row] = math.NaN()
	return buf.times.add(row, cell)
}

func (p *delimitedParser) reserve(b *batch, at position) error {
	for i := range p.buffers {
		if err := p.fields[i].reserve(&p.buffers[i], b.rows, at); err != nil {
			return p.withLaterColumns(err, i, b.rows, at)
		}
	}
	for _, line := range p.ownMeans {
		p.means = append(p.means, at.line+line)
	}
	for _, record := range p.lastRecords[max(2-b.rows, 0):] {
		raw, _, _ := p.delimiter.cell(record, 0)
		p.lastLabels = [2]string{p.lastLabels[1], string(content(raw))}
	}
	return nil
}

// withLaterColumns adds what those will need to a shortage in one column, so that raising the limit to that is enough.
func (d *delimited) withLaterColumns(err error, col, rows int, at position) error {
	short, isShortage := errors.AsType[*memory.Shortage](err)
	if !isShortage || at.share == 0 {
		return err
	}
	for i := col + 1; i < len(d.fields); i++ {
		f := &d.fields[i]
		all := int(float64(max(f.numbers.len, f.codes.len)+rows) / at.share)
		if f.asNumbers {
			short.Needed += f.numbers.lacking(all)
		}
		if f.asLabels {
			short.Needed += f.codes.lacking(all)
		}
	}
	return err
}

// reserve takes in the first rows of a buffer, but leaves its numbers for store to move.
func (f *field) reserve(buf *buffer, rows int, at position) (err error) {
	if buf.times != nil && len(buf.times.stamps) > 0 {
		if f.numbers.len+rows > math.MaxInt32 {
			return errors.New("a column of times may have at most 2³¹ rows")
		}
		if f.times == nil {
			f.times = new(timeColumn)
		}
		if err := f.times.extend(buf.times, rows, f.numbers.len); err != nil {
			return err
		}
	}
	if buf.asNumbers {
		if buf.place, err = f.numbers.extend(rows, at); err != nil {
			return err
		}
	}
	if buf.text != nil && f.text == nil {
		f.text = &lineError{at.line + buf.text.line, buf.text.err}
	}
	if !buf.asLabels {
		return nil
	}
	codes, err := f.codes.extend(rows, at)
	if err != nil {
		return err
	}
	levels := make([]int32, 0, len(buf.cells.texts))
	for row, cell := range buf.codes[:rows] {
		if int(cell) == len(levels) { // its first appearance
			levels = append(levels, f.levels.level(string(content([]byte(buf.cells.texts[cell])))))
		}
		codes[row] = levels[cell]
	}
	return f.levels.checkRoom()
}

func (p *delimitedParser) store() {
	for i := range p.buffers {
		copy(p.buffers[i].place, p.buffers[i].numbers)
	}
}
