package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/langevin/langevin/internal/memory"
)

// isLIBSVM reports whether the first line with more than a label on it is a
// label followed by index:value pairs.
func isLIBSVM(head []byte) bool {
	for line := range bytes.Lines(head) {
		line, _, _ = bytes.Cut(line, []byte("#"))
		words := 0
		for word := range bytes.FieldsSeq(line) {
			words++
			if words > 1 {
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
	if err := f.finish(s.table); err != nil || r.Select == nil {
		return err
	}
	_, err := r.selection(s.table.names)
	return err
}

func (f *libsvm) finish(t *Table) error {
	end, err := f.starts.extend(1, position{share: 1})
	if err != nil {
		return err
	}
	end[0] = f.values.len
	t.columns, t.sparse = make([]column, 1), new(Sparse)
	var errs [5]error
	t.columns[0].numbers, errs[0] = f.labels.take()
	t.sparse.Start, errs[1] = f.starts.take()
	t.sparse.Column, errs[2] = f.indices.take()
	t.sparse.Value, errs[3] = f.values.take()
	lowest := 1
	if f.zeroBased {
		lowest = 0
		for i := range t.sparse.Column {
			t.sparse.Column[i]++
		}
	}
	t.names, errs[4] = featureNames(lowest, f.highest)
	return cmp.Or(errs[:]...)
}

// featureNames returns "y" and then "x1", "x2" and so on. There may be millions, so they share one string.
func featureNames(lowest, highest int) ([]string, error) {
	const headers = 2 * 16 // bytes for a name, here and in the copy that Select gets
	longest := len(strconv.Itoa(highest)) + 1
	if err := memory.Require(int64(highest) * int64(longest+headers)); err != nil {
		return nil, err
	}
	var text strings.Builder
	text.Grow((highest + 1) * longest)
	names, name := append(make([]string, 0, highest+2), "y"), []byte("x")
	for i := lowest; i <= highest; i++ {
		name = strconv.AppendInt(name[:1], int64(i), 10)
		text.Write(name)
		names = append(names, text.String()[text.Len()-len(name):])
	}
	return names, nil
}

type libsvmParser struct {
	file *libsvm

	labels, values []float64
	starts         []int
	indices        []int32
	highest        int
	zeroBased      bool

	labelPlace, valuePlace []float64
	indexPlace             []int32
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

func (p *libsvmParser) reserve(b *batch, at position) error {
	f, before := p.file, p.file.values.len
	var starts []int
	var errs [4]error
	p.labelPlace, errs[0] = f.labels.extend(b.rows, at)
	starts, errs[1] = f.starts.extend(b.rows, at)
	p.indexPlace, errs[2] = f.indices.extend(len(p.indices), at)
	p.valuePlace, errs[3] = f.values.extend(len(p.values), at)
	for row := range starts {
		starts[row] = before + p.starts[row]
	}
	f.highest, f.zeroBased = max(f.highest, p.highest), f.zeroBased || p.zeroBased
	return cmp.Or(errs[:]...)
}

func (p *libsvmParser) store() {
	copy(p.labelPlace, p.labels)
	copy(p.indexPlace, p.indices)
	copy(p.valuePlace, p.values)
}
