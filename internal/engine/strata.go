package engine

import (
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// Strata split the terms into a few that weigh so much that every batch needs them, and the rest.
type Strata struct{ Heavy, Rest Rows }

// NewStrata takes the heavy ones of n terms, in order.
func NewStrata(n int, heavy []int) Strata {
	s := Strata{Heavy: Rows{Count: len(heavy), List: heavy}}
	for row := range n {
		if len(heavy) > 0 && heavy[0] == row {
			heavy = heavy[1:]
		} else {
			s.Rest.List = append(s.Rest.List, row)
		}
	}
	s.Rest.Count = len(s.Rest.List)
	return s
}

// A stratifiedBatch estimates the mean of all the terms from the heavy ones and a batch of the rest.
type stratifiedBatch struct {
	Evaluator // of the batch
	heavy     Evaluator
	rows      int
	share     float64 // of the terms that are heavy
	grad      []float64
}

func (s *stratifiedBatch) Eval(grad, x []float64) float64 {
	value := s.share*s.heavy.Eval(s.grad, x) + (1-s.share)*s.Evaluator.Eval(grad, x)
	kernel.Combine(grad, grad, 1-s.share, s.grad, s.share)
	return value
}

// Stratify adds the heavy terms to every batch, which is then drawn from the rest. It takes over an evaluator.
func (e *Estimator) Stratify(s Strata, heavy Evaluator, dim int) {
	heavy.Select(s.Heavy)
	e.batches = NewBatches(s.Rest, e.Batch, e.batches.stream)
	e.stratified = &stratifiedBatch{heavy: heavy, rows: s.Heavy.Count, share: float64(s.Heavy.Count) / float64(e.sum.Rows().Count), grad: memory.Aligned(dim)}
}

// pick returns an evaluator of a batch, and counts the heavy terms of so many uses.
func (e *Estimator) pick(rows Rows, uses int) Evaluator {
	batch := e.sum.Pick(rows)
	if e.stratified == nil {
		return batch
	}
	e.Evaluations += int64(uses * e.stratified.rows)
	e.stratified.Evaluator = batch
	return e.stratified
}
