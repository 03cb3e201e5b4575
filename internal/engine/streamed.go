package engine

import (
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// A StreamedSum is the whole of a streamed sum, as an estimator needs it. It draws the batches that are to come, and keeps their
// terms as it passes over them all. So a chain is the one that it would be in memory, and an epoch of SVRG-LD can be one pass.
type StreamedSum struct {
	problem   Problem
	workers   int
	estimator *Estimator

	// coming has the batches that are kept, end to end, and places where each of their terms is among those of kept.
	coming, places []int
	kept           Evaluator
}

// MostKept limits the terms that a pass keeps. It goes by the sample, whose size suits the width of a row.
func (p *Problem) MostKept() int {
	const samples = 4
	return samples * p.N
}

// NewStreamedEstimator is NewEstimator for a problem's whole sum, which it also returns. The batch must be within MostKept.
func NewStreamedEstimator(plan Plan, p Problem, stream kernel.Stream, workers int) (*Estimator, *StreamedSum) {
	s := &StreamedSum{problem: p, workers: workers}
	s.estimator = NewEstimator(plan, s, p.Dim, stream)
	return s.estimator, s
}

// Rows returns all the terms.
func (s *StreamedSum) Rows() Rows { return Rows{Count: s.problem.Whole.N} }

// FirstUndefined does not look.
func (s *StreamedSum) FirstUndefined([]float64) int { return -1 }

// Eval takes one pass. That of a snapshot keeps the batches of its epoch.
func (s *StreamedSum) Eval(grad, x []float64) float64 {
	if grad == nil {
		return s.problem.PassOver([][]float64{x}, nil, s.workers)[0]
	}
	var coming []int
	if s.estimator.Method == SVRGLD {
		coming = s.foresee(nil, s.estimator.Epoch-1)
	}
	return s.pass([][]float64{x}, [][]float64{grad}, coming)[0]
}

// Pick takes the batch that has just been drawn, and makes a pass unless that is kept.
func (s *StreamedSum) Pick(batch Rows) Evaluator {
	rows := make([]int, batch.Count)
	for i := range rows {
		rows[i] = batch.At(i)
	}
	if len(s.coming) < len(rows) || !slices.Equal(s.coming[:len(rows)], rows) {
		left := s.problem.MostKept()
		if s.estimator.Method == SVRGLD {
			left = s.estimator.Epoch - s.estimator.age
		}
		s.pass(nil, nil, s.foresee(rows, left))
	}
	s.kept.Select(Rows{Count: batch.Count, List: s.places[:batch.Count]})
	s.coming, s.places = s.coming[batch.Count:], s.places[batch.Count:]
	return s.kept
}

// foresee appends up to so many of the batches that the estimator will draw next.
func (s *StreamedSum) foresee(rows []int, batches int) []int {
	ahead := s.estimator.batches.clone()
	for ; batches > 0 && len(rows)+ahead.size <= s.problem.MostKept(); batches-- {
		batch := ahead.Draw()
		for i := range batch.Count {
			rows = append(rows, batch.At(i))
		}
	}
	return rows
}

func (s *StreamedSum) pass(points, grads [][]float64, coming []int) []float64 {
	s.coming, s.places, s.kept = nil, nil, nil // which makes room
	keep := slices.Compact(slices.Sorted(slices.Values(coming)))
	values, kept := s.problem.PassAndKeep(points, grads, keep, s.workers)
	if keep == nil {
		return values
	}
	s.coming, s.places, s.kept = coming, make([]int, len(coming)), kept.NewEvaluator()
	for i, row := range coming {
		place, _ := slices.BinarySearch(keep, row)
		s.places[i] = kept.N - len(keep) + place
	}
	return values
}
