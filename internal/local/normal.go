package local

import (
	"math"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// Up to MostHeld rows have their whole Jacobian in memory, as screening needs. More are taken a chunk at a time.
const (
	MostHeld = 1 << 15
	chunk    = 1 << 10
)

// normalEquations hold the Gram matrix of some columns of the Jacobian, and then the residuals.
// An index is a place among those columns. A diagonal damps them; an infinite entry holds its column still.
type normalEquations interface {
	// accumulate sums the products of the columns of slots at x, and returns its cost besides that of evaluation.
	accumulate(x []float64, slots []int, want objective.Want) (work float64)
	// rescale changes the unit of a column whose square is near the end of float64, and reports whether it did.
	rescale(i, slot int) bool
	at(i, j int) *float64
	// eliminate factors the first columns. Remaining is then what they leave of a later one's square.
	eliminate(diagonal []float64, first int)
	remaining(j, first int) float64
	// solve finds the step to subtract, and returns its product with the gradient. The first columns may have been eliminated.
	solve(step, diagonal []float64, first int) float64
	// solveCost estimates the nanoseconds of that.
	solveCost() float64
	// weakest returns the least share of a column's square that the last solution found new.
	weakest() float64
	// colour multiplies noise by a root of the inverse of the matrix last solved.
	colour(noise []float64)
	// advance updates the gradient for a share of a step.
	advance(step []float64, share float64)
}

// A rowSet is the rows that residuals run over, with the means to evaluate them.
type rowSet struct {
	rows      engine.Rows
	mostHeld  int
	jacobians []*Jacobian // one for each worker
}

// Select picks the rows that the residuals run over.
func (s *LevenbergMarquardt) Select(rows engine.Rows) {
	s.rows = rows
	if rows.Count <= s.mostHeld {
		s.jacobians[0].Select(rows)
	}
}

// HoldAllRows keeps their whole Jacobian in memory, however many they are.
func (s *LevenbergMarquardt) HoldAllRows() {
	s.mostHeld = max(s.mostHeld, s.rows.Count)
	s.Select(s.rows)
}

// tolerate lets approximate residuals be so far off.
func (s *LevenbergMarquardt) tolerate(slack float64) {
	for _, j := range s.jacobians {
		if a, ok := j.Probe.Residuals.(objective.Approximate); ok {
			a.Tolerate(slack)
		}
	}
}

// Spent returns the tally, with the work of evaluation.
func (s *LevenbergMarquardt) Spent() Tally {
	tally := s.Tally
	for _, j := range s.jacobians {
		tally.Work += j.Probe.Work()
	}
	return tally
}

// A column is rescaled if its square lies outside these.
const leastSquare, mostSquare = 1e-250, 1e250

// measure fills the normal equations for slots at x. The linear ones come first. It returns the sum of squares, or +Inf if anything is not finite.
func (s *LevenbergMarquardt) measure(x []float64, slots []int, want objective.Want) float64 {
	if want != objective.LinearColumns {
		s.Gradients += int64(s.rows.Count)
	}
	for retried := false; ; retried = true {
		s.Work += s.normal.accumulate(x, slots, want)
		rss := *s.normal.at(len(slots), len(slots))
		if !kernel.IsFinite(rss) {
			return math.Inf(1)
		}
		undefined, rescaled := false, false
		for i, slot := range slots {
			square := *s.normal.at(i, i)
			undefined = undefined || !kernel.IsFinite(square)
			if !retried && (square < leastSquare || square > mostSquare) {
				rescaled = s.normal.rescale(i, slot) || rescaled
			}
		}
		switch {
		case rescaled:
		case undefined && want == objective.AllColumns:
			want = objective.CarefulColumns
		case undefined || s.isCancelled(x, rss):
			return math.Inf(1)
		default:
			return rss
		}
	}
}

// isCancelled reports whether the linear terms just measured are so large that the data were lost in rounding them.
// Where other terms cancel those, the residuals can be anything, even 0.
func (s *LevenbergMarquardt) isCancelled(x []float64, rss float64) bool {
	const ofData = 1e-12 // the share of their squares that rounding may take in an exact fit
	squares := 0.0
	for i, slot := range s.order[:s.linear] {
		amplitude := x[slot] / s.unit[slot]
		squares += amplitude * *s.normal.at(i, i) * amplitude
	}
	return roundingSquares*squares > max(rss, ofData*s.nullSquares())
}
