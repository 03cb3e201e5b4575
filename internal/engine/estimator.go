package engine

import (
	"math/bits"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// Method mirrors langevin.Method.
type Method uint8

// The methods.
const (
	GLD Method = iota + 1
	SGLD
	SVRGLD
)

// Plan is a method with its sizes.
type Plan struct {
	Method       Method
	Batch, Epoch int
}

// Estimator gives unbiased estimates of the gradient of a Sum.
type Estimator struct {
	Plan
	// Evaluations counts the gradients of single terms.
	Evaluations int64

	sum                    *Sum
	batches                *Batches
	age                    int // steps since the snapshot
	snapshot, full, before []float64
}

// NewEstimator returns an estimator that draws its batches from stream.
func NewEstimator(plan Plan, sum *Sum, dim int, stream kernel.Stream) *Estimator {
	e := &Estimator{Plan: plan, sum: sum}
	if plan.Method != GLD {
		e.batches = NewBatches(sum.rows, plan.Batch, stream)
	}
	if plan.Method == SVRGLD {
		e.snapshot, e.full, e.before = memory.Aligned(dim), memory.Aligned(dim), memory.Aligned(dim)
	}
	return e
}

// Restart begins a new epoch.
func (e *Estimator) Restart() { e.age = 0 }

// Estimate overwrites grad, and returns the mean of the terms that it drew.
func (e *Estimator) Estimate(grad, x []float64) float64 {
	if e.Method == GLD {
		e.Evaluations += int64(e.sum.rows.Count)
		return e.sum.Eval(grad, x)
	}
	if e.Method == SVRGLD && e.age == 0 {
		copy(e.snapshot, x)
		e.Evaluations += int64(e.sum.rows.Count)
		e.sum.Eval(e.full, x)
	}
	batch := e.sum.Pick(e.batches.Draw())
	e.Evaluations += int64(e.Batch)
	value := batch.Eval(grad, x)
	if e.Method == SVRGLD {
		e.Evaluations += int64(e.Batch)
		batch.Eval(e.before, e.snapshot)
		kernel.Sub(grad, grad, e.before)
		kernel.Add(grad, grad, e.full)
		if e.age++; e.age == e.Epoch {
			e.age = 0
		}
	}
	return value
}

// Batches draws subsets of some rows, each as likely as any other.
type Batches struct {
	from   Rows
	stream kernel.Stream
	random []uint64
	used   int      // of random
	taken  []uint64 // a bit for each row; clear between draws
	rows   []int
}

// NewBatches returns a source of subsets of the given size.
func NewBatches(from Rows, size int, stream kernel.Stream) *Batches {
	buffer := bufferLength(size)
	return &Batches{from, stream, make([]uint64, buffer), buffer, make([]uint64, (from.Count+63)/64), make([]int, size)}
}

// bufferLength is how many random numbers to make at a time, when count are taken at once.
func bufferLength(count int) int {
	const worthwhile = 256
	return (max(1, worthwhile/count)*count + 15) &^ 15
}

// Draw returns a batch that lasts until the next. Floyd's algorithm needs one random number for each of its rows.
func (b *Batches) Draw() Rows {
	rows, taken := b.rows, b.taken
	if len(rows) == b.from.Count {
		return b.from
	}
	if b.used+len(rows) > len(b.random) {
		b.stream.Bits(b.random)
		b.used = 0
	}
	last := uint64(b.from.Count - len(rows))
	for i, random := range b.random[b.used:][:len(rows)] {
		row, _ := bits.Mul64(random, last+1)
		if taken[row/64]>>(row%64)&1 == 1 {
			row = last
		}
		taken[row/64] |= 1 << (row % 64)
		rows[i] = int(row)
		last++
	}
	if b.used += len(rows); len(taken) <= 4*len(rows) {
		clear(taken)
	} else {
		for _, row := range rows {
			taken[uint(row)/64] = 0
		}
	}
	if b.from.List != nil || b.from.First != 0 {
		for i, row := range rows {
			rows[i] = b.from.At(row)
		}
	}
	return Rows{Count: len(rows), List: rows}
}
