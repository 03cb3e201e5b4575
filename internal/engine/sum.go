// Package engine holds the parts of a Langevin step: a gradient estimator, noise and the update.
// A chain with fixed settings and the automatic search are both made of them.
package engine

import (
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
)

// Sum evaluates many terms. It cuts a long run of them into pieces that depend only on
// its size, and adds those in order, so that the result is the same on any number of workers.
type Sum struct {
	rows           Rows
	evaluators     []Evaluator
	approximations []approximate
	selected       bool // whether the first evaluator still has all the rows
	pieces         []piece
	team           *parallel.Team
	x              []float64
	wantGrad       bool
}

type piece struct {
	rows  Rows
	value float64
	grad  []float64
}

// pieceCount is 1 unless the pieces are worth waking a thread for, and long beside their gradients.
func pieceCount(n, dim int) int {
	const longSum, shortestPiece, mostPieces = 1 << 16, 1 << 13, 64
	if n < longSum {
		return 1
	}
	return max(1, min(n/max(shortestPiece, 4*dim), mostPieces)&^1)
}

// NewSum returns the mean of rows, on up to workers threads.
func NewSum(newEvaluator func() Evaluator, rows Rows, dim, workers int) *Sum {
	count := pieceCount(rows.Count, dim)
	s := &Sum{rows: rows}
	for range min(workers, count) {
		e := newEvaluator()
		s.evaluators = append(s.evaluators, e)
		if a := e.approximation(); a != nil {
			s.approximations = append(s.approximations, a)
		}
	}
	if count == 1 {
		return s
	}
	edge := func(i int) int { return min((i*rows.Count/count+7)&^7, rows.Count) } // keeps columns aligned
	for i := range count {
		s.pieces = append(s.pieces, piece{rows: rows.Part(edge(i), edge(i+1)-edge(i)), grad: memory.Aligned(dim)})
	}
	s.team = parallel.NewTeam(len(s.evaluators), s.evalPiece)
	return s
}

// Rows returns the terms of the sum.
func (s *Sum) Rows() Rows { return s.rows }

// Pick returns an evaluator of some rows, which is valid until s is next used.
func (s *Sum) Pick(rows Rows) Evaluator {
	s.selected = false
	s.evaluators[0].Select(rows)
	return s.evaluators[0]
}

// Eval returns the mean at x, and overwrites grad unless it is nil.
func (s *Sum) Eval(grad, x []float64) (value float64) {
	if s.pieces == nil {
		if !s.selected {
			s.Pick(s.rows)
			s.selected = true
		}
		return s.evaluators[0].Eval(grad, x)
	}
	s.x, s.wantGrad = x, grad != nil
	s.team.Run(len(s.pieces))
	clear(grad)
	for _, p := range s.pieces {
		share := float64(p.rows.Count) / float64(s.rows.Count)
		value += share * p.value
		kernel.AddScaled(grad, p.grad, share, grad)
	}
	return value
}

// Unstick is that of [objective.Unsticking], or else reports false.
func (s *Sum) Unstick(x []float64) bool { return s.Pick(s.rows).unstick(x) }

func (s *Sum) evalPiece(worker, i int) {
	p, grad := &s.pieces[i], []float64(nil)
	if s.wantGrad {
		grad = p.grad
	}
	s.evaluators[worker].Select(p.rows)
	p.value = s.evaluators[worker].Eval(grad, s.x)
}

// FirstUndefined bisects the rows for a term that is not finite at x, or returns -1.
func (s *Sum) FirstUndefined(x []float64) int { return s.bisect(s.rows, x) }

func (s *Sum) bisect(rows Rows, x []float64) int {
	if value := s.Pick(rows).Eval(nil, x); kernel.IsFinite(value) {
		return -1
	}
	if rows.Count == 1 {
		return rows.At(0)
	}
	half := rows.Count / 2
	if row := s.bisect(rows.Part(0, half), x); row >= 0 {
		return row
	}
	return s.bisect(rows.Part(half, rows.Count-half), x)
}
