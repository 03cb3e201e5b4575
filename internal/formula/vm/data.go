// Package vm compiles parts of a graph to a short tape of vector kernels, and
// runs it over blocks of lanes that stay in the processor's cache.
package vm

import (
	"context"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Data is what a graph's Column, Gather and Dot nodes refer to.
type Data struct {
	// Len counts the rows that have terms. Procedures may see more, which follow those in every column; Order then lists all as the file has them.
	Len   int
	Order []int32
	// Whole, unless 0, counts the rows of a longer table that these stand for.
	Whole    int
	Columns  [][]float64
	Indices  [][]int32
	Matrices []Matrix
	// Until, unless nil, abandons any run that is under way when it ends.
	Until context.Context
}

// All counts the rows of each column.
func (d *Data) All() int { return max(d.Len, len(d.Order)) }

// Terms counts those among which a prior is shared out.
func (d *Data) Terms() int { return max(d.Len, d.Whole) }

// Matrix holds the columns of a dot, row by row: in Dense or, if Start is set, compressed.
type Matrix struct {
	Dense kernel.Matrix // only Cols is set when compressed

	Start  []int
	Column []int32
	Value  []float64 // nil if all are 1
}

// column is a column of the data, or one computed from them. Its key is unique within a Module.
type column struct {
	key    int
	values []float64
}

// Rough is the Slack that serves to rank shapes.
const Rough = 1e-3

// Batch is a choice of rows. Scattered rows are gathered when first read, and
// then serve every machine that runs on the batch.
type Batch struct {
	first, count int
	pick         []int32 // nil for a range
	list         []int32
	version      int
	// Work adds up the estimated nanoseconds of all runs on the batch.
	Work float64
	// Slack is the relative error that procedures may leave. At 0 they do their best.
	Slack float64
	// Throughout is as [Spec.Throughout] has it.
	Throughout [][]float64

	columns []gathered[float64]
	indices []gathered[int32]
	// slab may hold the columns of the first program to run on a list, and firstGathered is the last version that has had one.
	slab          []float64
	firstGathered int
}

type gathered[T any] struct {
	version int
	values  []T // in own, or in the slab
	own     []T
}

// Len returns the number of rows.
func (b *Batch) Len() int { return b.count }

// Row returns the place in the data of the batch's row i.
func (b *Batch) Row(i int) int {
	if b.pick != nil {
		return int(b.pick[i])
	}
	return b.first + i
}

// Range chooses count consecutive rows.
func (b *Batch) Range(first, count int) { b.first, b.count, b.pick = first, count, nil }

// List chooses the given rows, and reports whether they all lie below n.
func (b *Batch) List(rows []int, n int) bool {
	b.list = slices.Grow(b.list[:0], len(rows))[:len(rows)]
	list := b.list
	for i, row := range rows {
		if uint(row) >= uint(n) {
			b.Range(0, 0)
			return false
		}
		list[i] = int32(row)
	}
	b.first, b.count, b.pick = 0, len(rows), list
	b.version++
	return true
}

// cachedRows is about how many stay in the second-level cache. Past that, prefetches keep more misses in flight than loads do.
const cachedRows = 1 << 15

func (b *Batch) column(c column) []float64 {
	if b.pick == nil {
		return c.values[b.first : b.first+b.count]
	}
	values, stale := refresh(&b.columns, c.key, b)
	if stale {
		if len(c.values) > cachedRows {
			kernel.Prefetch(matrix(c.values, len(c.values), 1), b.pick)
		}
		kernel.Gather(values, c.values, b.pick)
	}
	return values
}

func (b *Batch) index(key int, all []int32) []int32 {
	if b.pick == nil {
		return all[b.first : b.first+b.count]
	}
	values, stale := refresh(&b.indices, key, b)
	if stale {
		for i, row := range b.pick {
			values[i] = all[row]
		}
	}
	return values
}

// refresh returns the buffer for key, and whether the caller must fill it.
func refresh[T any](buffers *[]gathered[T], key int, b *Batch) (values []T, stale bool) {
	buffer := bufferFor(buffers, key)
	if stale = buffer.version != b.version; stale {
		buffer.own = slices.Grow(buffer.own[:0], b.count)
		buffer.version, buffer.values = b.version, buffer.own[:b.count]
	}
	return buffer.values, stale
}

func bufferFor[T any](buffers *[]gathered[T], key int) *gathered[T] {
	for len(*buffers) <= key {
		*buffers = append(*buffers, gathered[T]{})
	}
	return &(*buffers)[key]
}

// rows returns part of the batch as the matrix kernels take it.
func (b *Batch) rows(m kernel.Matrix, at, count int) (kernel.Matrix, []int32) {
	if b.pick != nil {
		return m, b.pick[at : at+count]
	}
	m.Data, m.Rows = m.Data[(b.first+at)*m.Stride:], count
	return m, nil
}
