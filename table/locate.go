package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/transform"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table/internal/decoded"
)

// maxSearched is the most text in which a table is looked for among other things.
const maxSearched = 32 << 20

// A candidate is a block with its heading read.
type candidate struct {
	*block
	*layout
	line     int   // of the block's top
	used     int   // columns
	declined error // by Select
}

// locate reads the block that has the columns in use, from a file that failed to be one table. That failure stands if none has them.
func (r *reader) locate(ctx context.Context, file decoded.File, failure error) (*Table, error) {
	text, line, err := r.wholeText(file)
	if err != nil || text == nil {
		return nil, failure
	}
	d := delimiter('\t')
	if file.Sheet == nil {
		respellComments(text)
		d = delimiterOfMost(text)
	}
	all := r.candidates(text, d, line)
	chosen, rival := r.choose(all)
	switch {
	case rival != nil:
		r.declined = false
		return nil, placeOf(file).locate(&lineError{rival.headerLine, fmt.Errorf("this table has the columns in use, and so has that on line %d; "+
			"choose one with Options.Header or Options.Skip", chosen.headerLine)})
	case chosen == nil && len(all) > 1:
		if longest := slices.MaxFunc(all, func(a, b *candidate) int { return a.rows - b.rows }); longest.declined != nil {
			r.declined = true
			return nil, longest.declined
		}
		fallthrough
	case chosen == nil, chosen.top == 0 && len(trim(text[chosen.end:])) == 0 && len(all) == 1:
		return nil, failure
	}
	r.declined = false
	t, err := r.readBlock(ctx, file, text[chosen.top:chosen.end], d, chosen.line)
	if err == nil {
		t.skipped += line - 1 + countFilled(text[:chosen.top]) + countFilled(text[chosen.end:])
	}
	return t, err
}

// wholeText returns what follows the lines that the options pass over, and the line on which that starts. It is nil past the limit.
func (r *reader) wholeText(file decoded.File) (text []byte, line int, err error) {
	decoder, err := r.decoder(file)
	if err != nil {
		return nil, 0, err
	}
	src, err := openSource(file.Text, decoder, 0, r.chunkSize)
	if err != nil {
		return nil, 0, err
	}
	defer src.close()
	var buf bytes.Buffer
	for !src.done && buf.Len() <= maxSearched && err == nil {
		err = errors.Join(memory.Require(4*int64(r.chunkSize)), src.appendChunk(&buf))
	}
	if err != nil || !src.done || checkIsText(buf.Bytes()) != nil || isLIBSVM(buf.Bytes()) {
		return nil, 0, err
	}
	text, line = r.belowSkipped(unifyLineEnds(buf.Bytes()))
	return text, line, nil
}

// candidates reads each block's heading. One that has none of its own goes on from the last that is like it.
func (r *reader) candidates(text []byte, d delimiter, line int) (all []*candidate) {
	const mostBlocks = 1000
	blocks, opts := findBlocks(text, d), r.Options
	if len(blocks) > mostBlocks {
		return nil
	}
	for _, b := range blocks {
		part := text[b.top:b.end]
		c := &candidate{block: b, line: line}
		line += countLines(part)
		c.layout, _ = opts.findLayout(part, knownSample(part, 0, d), c.line)
		opts.Header = min(opts.Header, 0)
		if c.layout == nil {
			continue
		}
		// A line of text between rows is a fault in them, unless a gap or a title sets it off.
		isHeaded := c.margin > 0 && c.line < c.headerLine && c.headerLine < c.line+countLines(text[b.top:b.start])
		like := c.lastLike(all)
		if isHeaded || like < 0 {
			all = append(all, c)
			continue
		}
		all = all[:like+1]
		all[like].end, all[like].rows = b.end, all[like].rows+b.rows
	}
	return all
}

// settingRows is the most that a block of numbers may have, and still be a setting.
const settingRows = 2

// lastLike returns the place of the last block of c's shape, if only settings follow that, or else -1.
func (c *candidate) lastLike(above []*candidate) int {
	for i, other := range slices.Backward(above) {
		if c.keyed == other.keyed && len(c.names) == len(other.names) {
			return i
		}
		if other.rows > settingRows && (c.keyed || !other.keyed) {
			break
		}
	}
	return -1
}

// choose returns the candidate with the most columns in use, and any other that has as good a claim.
func (r *reader) choose(all []*candidate) (chosen, rival *candidate) {
	longest := 0
	for _, c := range all {
		c.used, c.declined = r.countUsed(c)
		longest = max(longest, c.rows)
	}
	for _, c := range all {
		switch isSetting := c.margin == 0 && c.rows <= settingRows && longest > settingRows; {
		case c.used == 0 || isSetting:
		case r.Header > 0 || r.Skip > 0:
			return c, nil
		case chosen == nil || c.used > chosen.used:
			chosen, rival = c, nil
		case c.used == chosen.used && rival == nil:
			rival = c
		}
	}
	return chosen, rival
}

// countUsed returns 0 for a block that lacks the columns. Any block has those that are named by place, so they must also hold numbers.
func (r *reader) countUsed(c *candidate) (int, error) {
	selected, err := r.Select(slices.Clone(c.names))
	if err != nil {
		return 0, err
	}
	places := make([]string, len(c.names))
	for col := range places {
		places[col] = positionalName(col)
	}
	byPlace, err := r.Select(places)
	holdsWords := func(col int) bool { return 0 <= col && col < len(c.last.cells) && c.last.isWord(col) }
	if (c.margin == 0 || err == nil && len(byPlace.Numbers) >= len(selected.Numbers)) && slices.ContainsFunc(selected.Numbers, holdsWords) {
		return 0, nil
	}
	return len(selected.Numbers) + len(selected.Labels), nil
}

func (r *reader) readBlock(ctx context.Context, file decoded.File, text []byte, d delimiter, line int) (*Table, error) {
	src, err := openSource(bytes.NewReader(text), transform.Nop, int64(len(text)), r.chunkSize)
	if err != nil {
		return nil, err
	}
	head, err := src.head()
	if err != nil {
		return nil, err
	}
	if line != r.Header {
		r.Header = min(r.Header, 0)
	}
	s := &stream{source: src, table: &Table{place: placeOf(file)}, line: line}
	return s.table, s.table.place.locate(r.readDelimited(ctx, s, head, knownSample(head, 0, d)))
}

// replayable returns a reader like r, and a function that gives another from the same start, or nil. It holds on to the start of a stream for that.
func replayable(r io.Reader) (first io.Reader, size int64, again func() io.Reader) {
	if s, ok := r.(io.Seeker); ok {
		if start, err := s.Seek(0, io.SeekCurrent); err == nil {
			again = func() io.Reader {
				if _, err := s.Seek(start, io.SeekStart); err != nil {
					return nil
				}
				return r
			}
			end, _ := s.Seek(0, io.SeekEnd)
			again()
			return r, max(end-start, 0), again
		}
	}
	seen := new(recording)
	return io.TeeReader(r, seen), 0, func() io.Reader {
		if seen.overflowed {
			return nil
		}
		return io.MultiReader(bytes.NewReader(seen.bytes), r)
	}
}

type recording struct {
	bytes      []byte
	overflowed bool
}

func (r *recording) Write(p []byte) (int, error) {
	const most = 4 << 20
	if r.overflowed = r.overflowed || len(r.bytes)+len(p) > most; r.overflowed {
		r.bytes = nil
	} else {
		r.bytes = append(r.bytes, p...)
	}
	return len(p), nil
}

// countFilled counts the lines that hold more than spaces, quotes and delimiters.
func countFilled(text []byte) (count int) {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimLeft(line, " \t,;|\"\n")) > 0 {
			count++
		}
	}
	return count
}
