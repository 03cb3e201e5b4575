package search

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/move"
)

// judgeNested carries the best end to ever truer objectives, and judges it on the last. The verdict's heights are in the terms of the first.
func (s *search) judgeNested(control assess.Control) (*assess.Verdict, error) {
	const mostRefinements, steps = 4, 300
	l, claim := s.Landscape, assess.Claim{Minimum: s.best.Clone(), Converged: s.best.converged}
	var tally local.Tally
	if x := slices.Clone(claim.X); l.Form.Nested.Tidy != nil {
		l.ToPlain(x)
		if l.Form.Nested.Tidy(x) {
			l.FromPlain(x)
			claim.X = x
		}
	}
	for range mostRefinements {
		x := slices.Clone(claim.X)
		l.ToPlain(x)
		truer := l.Form.Nested.Refine(x)
		if truer == nil {
			break
		}
		p, err := engine.Resolve(truer, nil)
		if err == nil {
			err = p.Analyse()
		}
		if err != nil {
			return nil, err
		}
		l = landscape.OfNested(p)
		descent := l.NewLBFGS(l.Form, l.Rows, l.Units, control.Workers)
		descent.Stop = control.Stop
		outcome := descent.Descend(claim.X, local.To(0, steps))
		claim.F, claim.Converged = outcome.F, outcome.Converged
		tally.Add(descent.Spent())
	}
	claim.Others = s.rivalsOn(l, claim.F)
	claim.Polished = claim.Converged && claim.Others == nil
	v, err := assess.Judge(l, claim, control)
	if err != nil {
		return nil, err
	}
	v.Add(tally)
	v.Unfinished = v.Unfinished || !claim.Converged && v.Unbounded == nil && !(v.F < claim.F-l.Tolerance(v.F, true)) && !isWithinRipples(l, v)
	shares := float64(l.N) / float64(s.N)
	v.F *= shares
	for i := range v.Others {
		v.Others[i].F *= shares
	}
	if v.Curvature != nil {
		kernel.Affine(v.Curvature.Values, v.Curvature.Values, shares, 0)
	}
	return v, nil
}

// isWithinRipples reports whether Newton's step would gain too little to show in a nested objective's values.
func isWithinRipples(l *landscape.Landscape, v *assess.Verdict) bool {
	const ripple = 5e-3 // in the sum
	if v.Curvature == nil || v.Curvature.Rank() < l.Dim {
		return false
	}
	grad, step := make([]float64, l.Dim), make([]float64, l.Dim)
	engine.NewSum(l.NewEvaluator, l.Rows, l.Dim, 1).Eval(grad, v.X)
	v.Curvature.Solve(step, grad)
	return kernel.Dot(step, grad)/2 < ripple/float64(l.N)
}

// rivalsOn returns the other minima, at the heights that they may have in a truer landscape where the best has f.
func (s *search) rivalsOn(l *landscape.Landscape, f float64) (others []landscape.Minimum) {
	const kept, near = 1.0 / 3, 0.3 // of a gap; and in units
	for _, other := range s.claim().Others {
		gap, distance := other.F-s.best.F, 0.0
		for i, unit := range s.Units {
			distance = max(distance, math.Abs(other.X[i]-s.best.X[i])/unit)
		}
		isLevel := gap <= s.Tolerance(s.best.F, true)
		switch gap *= kept * float64(s.N) / float64(l.N); {
		case isLevel && distance > near:
			others = append(others, landscape.Minimum{X: other.X, F: f})
		case !isLevel && gap < 2*l.Margin(f):
			others = append(others, landscape.Minimum{X: other.X, F: f + gap})
		}
	}
	return others
}

// Glimpse is what a few descents from random points show of a problem.
type Glimpse struct {
	// Starts are those points, and Minima the different ones that they lead to, lowest first. All are plain.
	Starts [][]float64
	Minima []landscape.Minimum
	// Tidy, which may be nil, turns a plain point into the copy of it that a person would write.
	Tidy func(x []float64)
}

// Glance makes so many descents, on a sample of the rows if they are many.
func Glance(p engine.Problem, seed uint64, count int, stop func() bool) (g Glimpse) {
	const tolerance, longer, alike = 1e-8, 2, 100 // the last in tolerances
	l, err := landscape.Survey(p, seed, nil, false)
	if err != nil {
		return g
	}
	g.Tidy = func(x []float64) {
		l.FromPlain(x)
		assess.Tidy(l, x, stop)
		l.ToPlain(x)
	}
	kit := move.NewKit(l, move.Default, seed, 0)
	kit.Stop, kit.Halted = stop, stop
	rows := l.Rows
	if rows.Count > 2*l.FirstRows() && !l.Coupled {
		rows = l.DrawFirstRows(kit.Random)
	}
	byResiduals := l.Form.Statements > 0
	e := kit.Explore(rows, byResiduals)
	defer e.Close()
	for try := 0; try < count && !stop(); try++ {
		z := make([]float64, l.Dim)
		e.DrawAll(z)
		if !kernel.IsFinite(e.Value(z)) {
			continue
		}
		start := slices.Clone(z)
		l.ToPlain(start)
		g.Starts = append(g.Starts, start)
		end := e.Descend(z, local.To(tolerance, longer*e.Steps()))
		isKnown := func(m landscape.Minimum) bool { return math.Abs(m.F-end.F) <= alike*tolerance*math.Abs(end.F) }
		if end.Converged && l.FarOut(z) == nil && !slices.ContainsFunc(g.Minima, isKnown) {
			l.ToPlain(z)
			g.Minima = append(g.Minima, landscape.Minimum{X: z, F: end.F})
		}
	}
	slices.SortStableFunc(g.Minima, landscape.ByValue)
	return g
}
