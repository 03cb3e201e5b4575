package table

import (
	"slices"
	"unsafe"

	"github.com/langevin/langevin/internal/memory"
)

// A pile is a slice that grows without moving. When the file's size is known it
// is usually allocated once.
type pile[T float64 | int32 | int] struct {
	full [][]T
	top  []T
	len  int
}

// extend returns room for n more values.
func (p *pile[T]) extend(n int, at position) ([]T, error) {
	if cap(p.top)-len(p.top) < n {
		top, err := p.newTop(n, at)
		if err != nil {
			return nil, err
		}
		if len(p.top) > 0 {
			p.full = append(p.full, p.top)
		}
		p.top = top[:0]
	}
	p.len += n
	p.top = p.top[:len(p.top)+n]
	return p.top[len(p.top)-n:], nil
}

// newTop allocates for n values, and for as many more as the rest of the file should hold.
func (p *pile[T]) newTop(n int, at position) ([]T, error) {
	const (
		margin    = 1.05
		fairShare = 1.0 / 16 // less of a file may be unlike the rest, so is no ground to refuse it
	)
	if at.share == 0 {
		return memory.Make[T](n + min(p.len, 1<<16))
	}
	top, err := memory.Make[T](n + int(float64(p.len+n)*max(1/at.share-1, 0)*margin))
	if err != nil && at.share < fairShare {
		return memory.Make[T](n + p.len)
	}
	return top, err
}

// lacking returns the bytes that the pile has yet to allocate, if it is to hold so many values.
func (p *pile[T]) lacking(values int) int64 {
	return int64(max(values-p.len-cap(p.top)+len(p.top), 0)) * int64(unsafe.Sizeof(T(0)))
}

// take empties the pile into one slice.
func (p *pile[T]) take() ([]T, error) {
	parts, length := append(p.full, p.top), p.len
	*p = (pile[T]{})
	if len(parts) == 1 {
		return slices.Clip(parts[0]), nil
	}
	values, err := memory.Make[T](length)
	if err != nil {
		return nil, err
	}
	values = values[:0]
	for _, part := range parts {
		values = append(values, part...)
	}
	return slices.Clip(values), nil
}
