package table

import (
	"bytes"
	"context"
	"fmt"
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
