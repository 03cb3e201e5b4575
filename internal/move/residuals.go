package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// What a minimum leaves unexplained tells how much a lower one could gain.

// residualsInOrder returns those at x along the main predictor, or nil if they are too few to show a pattern, or are not F's own.
func (e *Explorer) residualsInOrder(x []float64) []float64 {
	const fewRows = 30
	form, rows := e.Form, e.Form.Neighbours
	if form.Scoring != nil {
		form, x = form.Scoring, slices.Clone(x)
		e.ToPlain(x)
	}
	isScored := e.Form.Scoring != nil && e.Kind == objective.Likelihood // a robust loss hides what it leaves
	if len(rows) < fewRows || !e.Form.Exact && !isScored {
		return nil
	}
	if e.ordered == nil {
		e.ordered = e.Jacobians.Take(form, e.Dim)
		e.ordered.Select(engine.Rows{Count: len(rows), List: rows})
	}
	return e.ordered.Fill(x, nil, objective.LinearColumns).Row(0)[:len(rows)]
}

// Misfits reports whether neighbouring residuals are so alike that the model may be in the wrong basin.
func (e *Explorer) Misfits(x []float64) bool {
	const rounding, alike = 1e-12, 0.4
	if !e.Form.Exact {
		return false
	}
	r := e.residualsInOrder(x)
	squares := kernel.Dot(r, r)
	return squares > rounding*e.Size*float64(len(r)) && kernel.Dot(r[1:], r) > alike*squares
}

// LeavesOnlyNoise reports whether the residuals at x look like noise, with no pattern and no spike.
// A tone can hide in those, so a model with waves never does.
func (e *Explorer) LeavesOnlyNoise(x []float64) bool {
	const significant, spike = 2.5, 8 // in standard errors, and a square beyond the usual largest
	const rowsPerParameter = 8
	r := e.residualsInOrder(x)
	if len(r) < rowsPerParameter*e.Dim || e.Plain.Waves != nil || e.Form.MostDraws > 0 || e.Form.Sparsity != nil {
		return false
	}
	n, squares := float64(len(r)), kernel.Dot(r, r)
	largest := max(slices.Max(r), -slices.Min(r))
	return kernel.Dot(r[1:], r) < significant*squares/math.Sqrt(n) && largest*largest < (2*math.Log(n)+spike)*squares/n
}

// HasFewShapes reports whether so few parameters are left, once the linear ones are solved for, that one redraw scans much of their range.
func (e *Explorer) HasFewShapes() bool {
	const few = 3
	return e.squares != nil && e.squares.full.Searched() <= few && e.Form.MostDraws == 0 && !e.hasGroups()
}

// IsSharp reports whether a minimum of the residuals, of value f, is smooth, has no long valley, and has only terms
// that are worth far more than noise could give them elsewhere. Other minima seldom lie close to such a one.
func (e *Explorer) IsSharp(x []float64, f float64) bool {
	const leastDistinctness = 0.05
	const leastWorth = 100 // times the variance of the noise
	if e.Form.Kinked || e.squares.quick.Distinctness(x) < leastDistinctness {
		return false
	}
	return e.LeastWorth(x, f) > leastWorth*f/float64(e.rows.Count)
}
