package table

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/langevin/langevin/internal/memory"
)

// A parser turns chunks into rows of one table. Each worker has its own.
type parser interface {
	// parse reads whole lines into the parser's own buffers.
	parse(text []byte, b *batch)
	// reserve finds the rows their place in the table. It is called in file order.
	reserve(b *batch, at position)
	// store moves the rows there, while other parsers go on.
	store()
}

// A batch describes a parsed chunk. It counts rows and lines from 0.
type batch struct {
	rows  int
	lines int // before the fault, if there is one
	index lineIndex
	fault error
	rest  []byte // the last record, if the chunk ends inside its quotes
}

func (b *batch) addRow() {
	b.index.add(b.rows, b.lines)
	b.rows++
}

// A position says where a chunk lies in the file.
type position struct {
	line  int
	share float64 // of the file that is read by the chunk's end; 0 if unknown
}

// A stream parses chunks in parallel and joins them in order.
//
// Chunks are cut at any line end, on the guess that it is outside quotes, so
// that no serial pass has to follow the quotes. After a wrong guess, the next
// chunk is parsed again behind the record that was cut.
type stream struct {
	reading sync.Mutex
	source  *source
	last    chan struct{} // closed once the chunk read last is joined

	// These belong to the worker whose turn it is to join.
	table    *Table
	line     int
	joined   int64 // bytes
	rest     []byte
	progress func(done, total int64)
}

// A chunk is a worker's piece of the file.
type chunk struct {
	buf        bytes.Buffer
	size       int   // before line ends are unified
	offset     int64 // how much of the file had been read
	err        error
	turn, next chan struct{}
}

// run parses head, which is the text already taken from the source, and then
// the remainder. A file that is all head starts no goroutine.
func (s *stream) run(ctx context.Context, head []byte, workers int, newParser func() parser) error {
	var b batch
	p := newParser()
	p.parse(head, &b)
	first := chunk{size: int(s.source.text.n) - len(s.source.partial), offset: s.source.file.n}
	if err := s.join(p, &b, &first); err != nil {
		return err
	}
	p.store()
	if !s.source.done {
		s.last = make(chan struct{})
		close(s.last)
		group, ctx := errgroup.WithContext(ctx)
		for range workers {
			group.Go(func() error { return s.work(ctx, newParser()) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	if len(s.rest) > 0 {
		return &lineError{s.line, errOpenQuote}
	}
	return ctx.Err()
}

// work reports a fault only in its turn, so the first in the file always wins.
func (s *stream) work(ctx context.Context, p parser) error {
	var c chunk
	for ctx.Err() == nil && s.take(&c) {
		var b batch
		var text []byte
		if c.err == nil {
			text = unifyLineEnds(c.buf.Bytes())
			p.parse(text, &b)
		}
		select {
		case <-c.turn:
		case <-ctx.Done():
			return ctx.Err()
		}
		if c.err != nil {
			return atLine(s.line, c.err)
		}
		if len(s.rest) > 0 {
			b = batch{}
			p.parse(append(s.rest, text...), &b)
		}
		if err := s.join(p, &b, &c); err != nil {
			return err
		}
		close(c.next)
		p.store()
	}
	return ctx.Err()
}

// take reads the next chunk into c, if there is one.
func (s *stream) take(c *chunk) bool {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.source.done {
		return false
	}
	c.buf.Reset()
	if c.err = s.source.appendChunk(&c.buf); c.err != nil {
		s.source.done = true
	}
	c.size, c.offset = c.buf.Len(), s.source.file.n
	c.turn, c.next = s.last, make(chan struct{})
	s.last = c.next
	return true
}

func (s *stream) join(p parser, b *batch, c *chunk) error {
	if len(b.rest) > maxRecord {
		b.fault = errLongRecord
	}
	if b.fault != nil {
		return &lineError{s.line + b.lines, b.fault}
	}
	at := position{line: s.line}
	s.joined += int64(c.size)
	if size := s.source.textSize(); size > 0 {
		at.share = float64(s.joined) / float64(size)
	}
	p.reserve(b, at)
	s.table.lines.extend(b.index, s.table.rows, s.line)
	s.table.rows += b.rows
	s.line += b.lines
	s.rest = append(s.rest[:0], b.rest...)
	if s.progress != nil {
		s.progress(c.offset, s.source.size)
	}
	return nil
}

// A pile is a slice that grows without moving. When the file's size is known it
// is usually allocated once.
type pile[T float64 | int32 | int] struct {
	full [][]T
	top  []T
	len  int
}

// extend returns room for n more values.
func (p *pile[T]) extend(n int, at position) []T {
	if cap(p.top)-len(p.top) < n {
		spare := min(p.len, 1<<16)
		if at.share >= 1 {
			spare = 0
		} else if at.share > 0 {
			const margin = 1.05
			spare = int(float64(p.len+n) * (1/at.share - 1) * margin)
		}
		if len(p.top) > 0 {
			p.full = append(p.full, p.top)
		}
		p.top = memory.Of[T](n + spare)[:0]
	}
	p.len += n
	p.top = p.top[:len(p.top)+n]
	return p.top[len(p.top)-n:]
}

// take empties the pile into one slice.
func (p *pile[T]) take() []T {
	values := p.top
	if len(p.full) > 0 {
		values = memory.Of[T](p.len)[:0]
		for _, part := range append(p.full, p.top) {
			values = append(values, part...)
		}
	}
	*p = pile[T]{}
	return slices.Clip(values)
}
