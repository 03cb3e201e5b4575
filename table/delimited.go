package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/memory"
)

// A field is a column of delimited text on its way into the table.
type field struct {
	use

	numbers pile[float64]
	codes   pile[int32]
	levels  dictionary
	times   *timeColumn // nil until one is met
	text    error       // the first cell that is not a number
}

// A delimited is the state that the parsers of a delimited file share.
type delimited struct {
	*layout
	fields    []field
	numeric   []int // the columns in which a row must have numbers
	allowText bool  // text is no fault: it makes its column labels
	// lastLabels are the first cells of the last two rows so far.
	lastLabels [2]string
	// means lists the lines of the rows that are called so.
	means []int
}

func (r *reader) readDelimited(ctx context.Context, s *stream, head []byte, first sample) error {
	l, err := r.findLayout(head, first, s.line)
	if err == errNoRows && !s.source.done {
		return fmt.Errorf("%w in its first %d KiB, which is the limit", err, r.chunkSize>>10)
	} else if err == errNoRows && countFilled(head) == 1 && s.table.place == nil {
		return errOnlyHeader
	} else if err != nil {
		return err
	}
	return r.readRows(ctx, s, l, head)
}

// readRows reads a table whose layout is known. The head starts with the lines above its data.
func (r *reader) readRows(ctx context.Context, s *stream, l *layout, head []byte) (err error) {
	above, head := head[:l.start], head[l.start:]
	l.notations = l.findNotations(head, r.Decimal)
	if s.table.place != nil { // a sheet's numbers have one mark, whatever its text suggests
		l.notations = slices.Repeat([]notation{notationFor(r.Decimal)}, len(l.names))
	}

	// Each worker has a buffer for each column, so a very wide file gets few workers.
	const perField, perBuffer = 512, 256 // bytes
	workers := min(r.Workers, 1+maxColumns/len(l.names))
	if err := memory.Require(int64(len(l.names) * (perField + perBuffer*(1+workers)))); err != nil {
		return err
	}
	d := &delimited{layout: l, fields: make([]field, len(l.names)), allowText: r.Select == nil}
	var uses []use
	if r.Select == nil {
		uses = d.usesByContent(head)
	} else if uses, err = r.uses(l.names); err != nil {
		return err
	}
	if err := checkNames(l.names, uses); err != nil {
		return &lineError{l.headerLine, err}
	}
	for col, u := range uses {
		d.fields[col].use = u
		if u.asNumbers {
			d.numeric = append(d.numeric, col)
		}
	}
	if err := l.checkAbove(above, s.line, d.numeric); err != nil && r.Header <= 0 && r.mayLieAbove(l, above) {
		if r.Header == NoHeader {
			err = &lineError{err.(*lineError).line, errRowApart}
		}
		return err
	}
	if err := l.checkUnderHeader(above, s.line, d.numeric); err != nil {
		return err
	}
	s.line += countLines(above)
	s.table.skipped += max(countFilled(above)-min(l.margin, 1), 0)
	above = slices.Clone(above) // whose memory the chunks may reuse
	finish := func() error {
		s.table.uncounted, above = l.checkCounting(above, s.table), nil
		return d.finish(s.table, &r.Options)
	}
	if r.blocks != nil && !r.Grid {
		s.blockSize, s.endBlock = r.blocks.size, func() error {
			if err := finish(); err != nil {
				return err
			}
			block := *s.table
			*s.table = Table{place: block.place}
			for i := range d.fields {
				d.fields[i] = field{use: d.fields[i].use}
			}
			return r.hand(&block)
		}
	}
	if err := s.run(ctx, head, workers, func() parser { return d.newParser() }); err != nil {
		return err
	}
	if r.hasHanded && s.table.rows == 0 { // the last block ended with the rows
		return nil
	}
	switch err := finish(); {
	case err != nil || r.Grid:
		return err
	case r.hasHanded:
		return s.table.refuseSummary(d.lastLabels)
	}
	if err := s.table.dropSummaries(d.lastLabels); err != nil || d.fields[0].asLabels && r.Select != nil {
		return err // a caller who reads the first column knows what its rows are called
	}
	return s.table.refuseMeans(d.means)
}

// mayLieAbove reports whether rows can come before a table's header: if it has none, has it twice, or is not read by its names.
func (r *reader) mayLieAbove(l *layout, above []byte) bool {
	headings := 0
	for line := range bytes.Lines(above) {
		if l.isHeading(line) {
			headings++
		}
	}
	return l.margin == 0 || headings > 1 || r.Select != nil && r.isByPlace(l.names)
}

// usesByContent keeps as labels the columns that have text in head, and the
// others as numbers.
func (d *delimited) usesByContent(head []byte) []use {
	for i := range d.fields {
		d.fields[i].asNumbers = true
	}
	p := d.newParser()
	p.parse(head, new(batch))
	uses := make([]use, len(d.fields))
	for i := range uses {
		hasText := p.buffers[i].text != nil
		uses[i] = use{asNumbers: !hasText, asLabels: hasText}
	}
	return uses
}

func (d *delimited) finish(t *Table, opts *Options) (err error) {
	if t.rows == 0 {
		return errNoRows
	}
	t.names, t.columns = d.names, make([]column, len(d.names))
	for i := range d.fields {
		f, c := &d.fields[i], &t.columns[i]
		c.notation, c.absent = d.notations[i], f.text
		if f.asNumbers && f.text == nil {
			if c.numbers, err = f.numbers.take(); err != nil {
				return err
			}
		}
		if f.asLabels {
			codes, err := f.codes.take()
			if err != nil {
				return err
			}
			if c.labels, err = newLabels(f.levels.texts, codes, c.notation); err != nil {
				return err
			}
		}
		if f.times == nil {
			t.timesOfLabels(i, opts)
		} else if err := t.setTimes(i, f.times, opts); err != nil {
			return err
		}
	}
	return nil
}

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
