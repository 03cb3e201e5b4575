package table

import (
	"bytes"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/langevin/langevin/internal/memory"
)

// A parser turns chunks into rows of one table. Each worker has its own.
type parser interface {
	// parse reads whole lines into the parser's own buffers.
	parse(text []byte, b *batch)
	// reserve finds the rows their place in the table. It is called in file order.
	reserve(b *batch, at position) error
	// store moves the rows there, while other parsers go on.
	store()
}

// A batch describes a parsed chunk. It counts rows and lines from 0.
type batch struct {
	rows    int
	lines   int // before the fault, if there is one
	skipped int // comments
	index   lineIndex
	fault   error
	rest    []byte // the last record, if the chunk ends inside its quotes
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
	// If blockSize is set, the workers pause after so many bytes of text from blockStart, and endBlock takes the table.
	blockSize, blockStart int64
	endBlock              func() error

	// These belong to the worker whose turn it is to join.
	table    *Table
	line     int
	joined   int64  // bytes
	rest     []byte // from the start of a record that was cut
	tried    int    // the length of rest when it was last parsed
	progress func(done, total int64)
}

// A chunk is a worker's piece of the file.
type chunk struct {
	buf        bytes.Buffer
	size       int   // before line ends are unified
	offset     int64 // how much of the file had been read
	err        error
	isLast     bool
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
	for !s.source.done {
		s.last = make(chan struct{})
		close(s.last)
		group, ctx := errgroup.WithContext(ctx)
		for range workers {
			group.Go(func() error { return s.work(ctx, newParser()) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if !s.source.done && s.table.rows > 0 {
			if err := s.endBlock(); err != nil {
				return err
			}
		}
		s.blockStart = s.source.text.n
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
			// A record that spans many chunks is parsed only each time it has doubled.
			if s.rest = append(s.rest, text...); len(s.rest) < min(2*s.tried, maxRecord) && !c.isLast {
				s.joined += int64(c.size)
				close(c.next)
				continue
			}
			b = batch{}
			p.parse(s.rest, &b)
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
	if s.source.done || s.blockSize > 0 && s.source.text.n-s.blockStart >= s.blockSize {
		return false
	}
	c.buf.Reset()
	if c.err = s.source.appendChunk(&c.buf); c.err != nil {
		s.source.done = true
	}
	c.size, c.offset, c.isLast = c.buf.Len(), s.source.file.n, s.source.done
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
	if size := s.source.textSize(); s.blockSize > 0 && (size == 0 || size > s.blockSize) {
		at.share = min(max(float64(s.joined-s.blockStart), 1)/float64(s.blockSize+int64(s.source.chunkSize)), 1)
	} else if size > 0 {
		at.share = float64(s.joined) / float64(size)
	}
	if err := p.reserve(b, at); err != nil {
		return err
	}
	if err := memory.Grow(&s.table.lines, len(b.index)); err != nil {
		return err
	}
	s.table.lines.extend(b.index, s.table.rows, s.line)
	s.table.rows += b.rows
	s.table.skipped += b.skipped
	s.line += b.lines
	s.rest, s.tried = append(s.rest[:0], b.rest...), len(b.rest)
	if s.progress != nil {
		s.progress(c.offset, s.source.size)
	}
	return nil
}
