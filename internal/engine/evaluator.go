package engine

import (
	"fmt"
	"math"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Rows always have their Count set here, even beside a List.
type Rows = objective.Rows

// Evaluator is an objective.Evaluator that reports an error by Must.
type Evaluator interface {
	Select(rows Rows)
	Eval(grad, x []float64) float64
	approximation() approximate // nil if it is exact
	unstick(x []float64) bool
}

// NewEvaluator returns one of the whole of F, with a gradient.
func (p Problem) NewEvaluator() Evaluator {
	var e Evaluator = checked{p.source.NewEvaluator()}
	if p.NoGradient {
		e = &differenced{Evaluator: e, bounds: p.Bounds, point: make([]float64, p.Dim)}
	}
	if p.Prior != nil {
		e = &withPrior{Evaluator: e, prior: p.Prior, share: 1 / float64(p.N), slope: make([]float64, p.Dim)}
	}
	if p.IsConstrained() {
		e = &fenced{e, p.newStated()}
	}
	return e
}

// EvaluatorsIn returns a source of evaluators that work in the coordinates of a form, which may be nil.
func (p Problem) EvaluatorsIn(form *objective.Form) func() Evaluator {
	switch {
	case form != nil && form.NewEvaluator != nil:
		return func() Evaluator { return checked{form.NewEvaluator()} }
	case form == nil || form.Coordinates == nil:
		return p.NewEvaluator
	}
	return func() Evaluator { return &converted{p.NewEvaluator(), form.Coordinates, make([]float64, p.Dim)} }
}

type checked struct{ objective.Evaluator }

func (e checked) Eval(grad, x []float64) float64 {
	value, err := e.Evaluator.Eval(grad, x)
	if err != nil {
		Must(fmt.Errorf("evaluating the objective: %w", err))
	}
	return value
}

func (e checked) unstick(x []float64) bool {
	u, ok := e.Evaluator.(objective.Unsticking)
	return ok && u.Unstick(x)
}

type converted struct {
	Evaluator
	coordinates objective.Coordinates
	x           []float64
}

func (e *converted) Eval(grad, z []float64) float64 {
	copy(e.x, z)
	e.coordinates.ToPlain(e.x)
	value := e.Evaluator.Eval(grad, e.x)
	if grad != nil {
		e.coordinates.PullBack(grad, e.x)
	}
	return value
}

func (e *converted) unstick(z []float64) bool {
	copy(e.x, z)
	e.coordinates.ToPlain(e.x)
	if !e.Evaluator.unstick(e.x) {
		return false
	}
	copy(z, e.x)
	e.coordinates.FromPlain(z)
	return true
}

type withPrior struct {
	Evaluator
	prior func(grad, x []float64) float64
	share float64
	slope []float64
}

func (e *withPrior) Eval(grad, x []float64) float64 {
	value := e.Evaluator.Eval(grad, x)
	if grad == nil {
		return value + e.share*e.prior(nil, x)
	}
	clear(e.slope)
	value += e.share * e.prior(e.slope, x)
	kernel.AddScaled(grad, e.slope, e.share, grad)
	return value
}

type differenced struct {
	Evaluator
	bounds *region.Region
	point  []float64
}

func (e *differenced) Eval(grad, x []float64) float64 {
	value := e.Evaluator.Eval(nil, x)
	takeDifferences(e.Evaluator.Eval, e.bounds, grad, append(e.point[:0], x...))
	return value
}

// takeDifferences fills in grad from the values of f. They are central, or from one side where the other is past a limit.
func takeDifferences(f func(grad, x []float64) float64, bounds *region.Region, grad, x []float64) {
	const relativeStep = 6e-6 // the cube root of the rounding error
	for i := range grad {
		centre := x[i]
		at := func(v float64) (place, height float64) {
			x[i] = bounds.Clamp(i, v)
			return x[i], f(nil, x)
		}
		step := relativeStep * max(math.Abs(centre), 1)
		low, below := at(centre - step)
		high, above := at(centre + step)
		x[i], grad[i] = centre, 0
		if high > low {
			grad[i] = (above - below) / (high - low)
		}
	}
}
