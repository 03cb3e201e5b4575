package table

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strconv"
)

// isLIBSVM reports whether the first line with more than a label on it is a
// label followed by index:value pairs.
func isLIBSVM(head []byte) bool {
	for line := range bytes.Lines(head) {
		line, _, _ = bytes.Cut(line, []byte("#"))
		words := 0
		for word := range bytes.FieldsSeq(line) {
			if words++; words > 1 {
				index, value, ok := bytes.Cut(word, []byte(":"))
				if !ok || len(index) == 0 || string(index) != "qid" && !isInteger(index) {
					return false
				}
				word = value
			}
			if kindOf(word) == textCell || words == 1 && bytes.IndexByte(word, ',') >= 0 {
				return false
			}
		}
		if words > 1 {
			return true
		}
	}
	return false
}

// A libsvm is the state that the parsers of a LIBSVM file share.
type libsvm struct {
	labels    pile[float64]
	starts    pile[int]
	indices   pile[int32]
	values    pile[float64]
	highest   int
	zeroBased bool
}

func (r *reader) readLIBSVM(ctx context.Context, s *stream, head []byte) error {
	f := new(libsvm)
	if err := s.run(ctx, head, r.Workers, func() parser { return &libsvmParser{file: f} }); err != nil {
		return err
	}
	t := s.table
	t.columns = []column{{numbers: f.labels.take()}}
	f.starts.extend(1, position{share: 1})[0] = f.values.len
	t.sparse = &Sparse{f.starts.take(), f.indices.take(), f.values.take()}
	lowest := 1
	if f.zeroBased {
		lowest = 0
		for i := range t.sparse.Column {
			t.sparse.Column[i]++
		}
	}
	t.names = append(make([]string, 0, f.highest+2), "y")
	for i := lowest; i <= f.highest; i++ {
		t.names = append(t.names, "x"+strconv.Itoa(i))
	}
	if r.Select == nil {
		return nil
	}
	_, err := r.selection(t.names)
	return err
}

type libsvmParser struct {
	file *libsvm

	labels, values []float64
	starts         []int
	indices        []int32
	highest        int
	zeroBased      bool

	valuePlace []float64
	indexPlace []int32
}

func (p *libsvmParser) parse(text []byte, b *batch) {
	p.labels, p.starts, p.indices, p.values = p.labels[:0], p.starts[:0], p.indices[:0], p.values[:0]
	for i := 0; i < len(text); b.lines++ {
		if i = blanks.skipBlanks(text, i); !endsRow(text[i]) {
			if i, b.fault = p.row(text, i); b.fault != nil {
				return
			}
			b.addRow()
		}
		i = endOfLine(text, i) + 1
	}
}

func endsRow(c byte) bool  { return c == '\n' || c == '#' }
func endsWord(c byte) bool { return c == ' ' || c == '\t' || endsRow(c) }

func wordAt(text []byte, i int) []byte {
	end := i
	for !endsWord(text[end]) {
		end++
	}
	return text[i:end]
}

// row parses the row at text[i:] and returns the index of its end.
func (p *libsvmParser) row(text []byte, i int) (int, error) {
	label, i, ok := scanValue(text, i)
	if !ok {
		return 0, fmt.Errorf("the LIBSVM label %s is not a number", excerpt(wordAt(text, i)))
	}
	p.labels, p.starts = append(p.labels, label), append(p.starts, len(p.values))
	for previous := -1; ; {
		if i = blanks.skipBlanks(text, i); endsRow(text[i]) {
			return i, nil
		}
		if text[i] == 'q' && bytes.HasPrefix(text[i:], []byte("qid:")) {
			i += len(wordAt(text, i))
			continue
		}
		index, colon := 0, i
		for ; isDigit(text[colon]); colon++ {
			index = min(index*10+int(text[colon]-'0'), maxFeature+1)
		}
		value, end, ok := 0.0, 0, colon > i && text[colon] == ':'
		if ok {
			value, end, ok = scanValue(text, colon+1)
		}
		switch {
		case !ok:
			return 0, fmt.Errorf("%s is not a LIBSVM index:value pair with a finite value", excerpt(wordAt(text, i)))
		case index > maxFeature:
			return 0, fmt.Errorf("the LIBSVM index in %s is above the limit of %d", excerpt(wordAt(text, i)), maxFeature)
		case index <= previous:
			return 0, fmt.Errorf("LIBSVM indices must ascend, but %d follows %d", index, previous)
		}
		p.indices, p.values = append(p.indices, int32(index)), append(p.values, value)
		p.highest, p.zeroBased = max(p.highest, index), p.zeroBased || index == 0
		previous, i = index, end
	}
}

// scanValue reads the word at text[i:] as a number, and returns the index after
// it, or i if it is not one.
func scanValue(text []byte, i int) (v float64, end int, ok bool) {
	if v, end, ok := scanFloat(text, i, '.'); ok && endsWord(text[end]) {
		return v, end, true
	}
	word := wordAt(text, i)
	if v, ok := assumedPoint.parse(word); ok && len(word) > 0 {
		return v, i + len(word), true
	}
	return math.NaN(), i, false
}

func (p *libsvmParser) reserve(b *batch, at position) {
	f := p.file
	copy(f.labels.extend(b.rows, at), p.labels)
	starts := f.starts.extend(b.rows, at)
	for row, start := range p.starts {
		starts[row] = f.values.len + start
	}
	p.indexPlace, p.valuePlace = f.indices.extend(len(p.indices), at), f.values.extend(len(p.values), at)
	f.highest, f.zeroBased = max(f.highest, p.highest), f.zeroBased || p.zeroBased
}

func (p *libsvmParser) store() {
	copy(p.indexPlace, p.indices)
	copy(p.valuePlace, p.values)
}
