package lanes

import (
	"math"

	"github.com/langevin/langevin/internal/local"
)

// Single descends on one of a workspace's problems, for code that takes a point at a time. Its F is a mean over the rows.
type Single struct {
	*Workspace
	Problem int

	held     []bool
	descents []Descent
}

// Mean turns a problem's F into that of its objective, up to a likelihood's constant.
func (w *Workspace) Mean(problem int, f float64) float64 {
	if w.IsLikelihood {
		f /= 2
	}
	return f / float64(w.Rows(problem))
}

// Hold keeps the marked parameters still, and lets the rest move.
func (s *Single) Hold(held []bool) { s.held = held }

// Value returns F, or +Inf. For a sum of squares it first solves for the linear parameters of x.
func (s *Single) Value(x []float64) float64 {
	s.project(x)
	s.Workspace.Descend(s.descents, Goal{Tolerance: math.Inf(-1), Steps: 1})
	return s.Mean(s.Problem, s.descents[0].F)
}

// Descend moves x to the nearby minimum.
func (s *Single) Descend(x []float64, goal local.Goal) local.Outcome {
	s.project(x)
	s.Workspace.Descend(s.descents, Goal{Tolerance: goal.Tolerance, Steps: goal.Steps, Damping: FineDamping, Held: s.held})
	d := &s.descents[0]
	copy(x, d.X[:])
	return local.Outcome{F: s.Mean(s.Problem, d.F), Converged: d.Converged}
}

// project readies a descent from x.
func (s *Single) project(x []float64) {
	s.descents = append(s.descents[:0], Descent{Problem: s.Problem})
	copy(s.descents[0].X[:], x)
	if !s.IsLikelihood {
		s.Project(s.descents)
		copy(x, s.descents[0].X[:])
	}
}
