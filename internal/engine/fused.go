package engine

import "github.com/langevin/langevin/internal/kernel"

// A Stepper gathers a batch, takes its gradient and moves, all at once.
type Stepper interface {
	// Select takes a batch, and the one that will follow it.
	Select(rows, coming []int)
	// Step sets next = from + drift·∇F(x) + spread·shake, and returns the sum of that and F.
	Step(next, from, x []float64, drift float64, shake []float64, spread float64) float64
}

// A fusible evaluator may have a Stepper for batches of a size, or else returns nil.
type fusible interface{ NewStepper(batch int) Stepper }

// Fuse lets Step use the objective's own Stepper, if it has one. The sum must be of all of the problem's terms.
func (e *Estimator) Fuse(p Problem) {
	if e.Method == GLD || e.Batch == p.N {
		return
	}
	if plain, isPlain := p.NewEvaluator().(checked); isPlain {
		if f, is := plain.Evaluator.(fusible); is {
			e.stepper = f.NewStepper(e.Batch)
		}
	}
}

// Step is Estimate, into grad, and then Advance. It returns a value that is finite if the terms that it drew were, and what Advance does.
func (e *Estimator) Step(next, x, grad []float64, drift, spread float64, noise *Noise) (value float64, isFinite bool) {
	if e.stepper == nil || e.isSnapshotDue() {
		value = e.Estimate(grad, x)
		return value, Advance(next, x, drift, grad, spread, noise.Next())
	}
	rows, coming := e.batches.drawAhead()
	shake := noise.Next()
	e.stepper.Select(rows, coming)
	if e.takeFused(next, x, drift, spread, shake) {
		return 0, true
	}
	value = e.estimateOn(Rows{Count: len(rows), List: rows}, grad, x) // whose derivatives take more care
	return value, Advance(next, x, drift, grad, spread, shake)
}

func (e *Estimator) takeFused(next, x []float64, drift, spread float64, shake []float64) bool {
	from, uses, total := x, 1, 0.0
	if e.Method == SVRGLD {
		total = e.stepper.Step(e.before, x, e.snapshot, drift, e.full, -drift)
		from, uses = e.before, 2
	}
	if !kernel.IsFinite(total + e.stepper.Step(next, from, x, -drift, shake, spread)) {
		return false
	}
	e.Evaluations += int64(uses * e.Batch)
	e.age += uses - 1
	return true
}
