package vm

import (
	"slices"
	"sync/atomic"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// A scattered row of a long table misses the cache once in each column. So a program that has gathered
// as many rows as there are makes a copy of its columns, row by row, in which a row misses it once.

// mostInterleaved limits the bytes of that copy.
const mostInterleaved = 256 << 20

type interleaving struct {
	gathered atomic.Int64
	rows     atomic.Pointer[kernel.Matrix]
}

// interleaved counts some rows that are to be gathered, and returns the copy, or nil while there is none.
func (p *Program) interleaved(count int) *kernel.Matrix {
	if len(p.columns) < 2 || len(p.columns[0].values) <= cachedRows {
		return nil
	}
	if rows := p.interleaving.rows.Load(); rows != nil {
		return rows
	}
	n, after := int64(p.data.Len), p.interleaving.gathered.Add(int64(count))
	if isDue := after-int64(count) < n && n <= after; isDue {
		p.interleave()
	}
	return nil
}

// interleave returns the copy, which it makes if need be, or nil if there is no room for it.
func (p *Program) interleave() *kernel.Matrix {
	n, width := p.data.Len, len(p.columns)
	if rows := p.interleaving.rows.Load(); rows != nil || 8*n*width > mostInterleaved {
		return rows
	}
	cells, err := memory.Make[float64](n * width)
	if err != nil {
		return nil
	}
	for j, c := range p.columns {
		for i, v := range c.values[:n] {
			cells[i*width+j] = v
		}
	}
	p.interleaving.rows.CompareAndSwap(nil, new(matrix(cells, n, width)))
	return p.interleaving.rows.Load()
}

// gatherRows takes all of a program's columns at once, if it has a copy of them by rows, and nothing has been gathered yet.
func (b *Batch) gatherRows(p *Program) {
	if b.pick == nil || b.firstGathered == b.version {
		return
	}
	b.firstGathered = b.version
	rows := p.interleaved(b.count)
	if rows == nil {
		return
	}
	b.slab = slices.Grow(b.slab[:0], rows.Cols*b.count)
	columns := matrix(b.slab[:cap(b.slab)], rows.Cols, b.count)
	kernel.Transpose(columns, *rows, b.pick)
	for i, c := range p.columns {
		buffer := bufferFor(&b.columns, c.key)
		buffer.version, buffer.values = b.version, columns.Row(i)
	}
}
