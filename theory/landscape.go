package theory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/cooling"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// A landscape is an objective whose minimum is known, with the means to probe it.
type landscape struct {
	ctx       context.Context
	objective langevin.Objective
	n, dim    int
	bounds    *region.Region
	best      langevin.Minimum
	well      []float64 // x*, or a point that stands in for one at infinity
	start     []float64
	cost      func(rows int) float64 // of a gradient, in nominal nanoseconds, so that no result depends on a clock
	random    *rand.Rand
	all, one  engine.Evaluator
	problem   engine.Problem
	// A vast sum is probed on so many of its rows, with a shift that makes F right at x*.
	isVast      bool
	rows        int
	shift       float64
	probeBudget float64 // the work that each part of the estimation may take
}

// A function returns its value at x, and overwrites grad unless that is nil.
type function func(grad, x []float64) float64

func newLandscape(ctx context.Context, o langevin.Objective, seed uint64) *landscape {
	const probeBudget = 3e8
	p, err := engine.Resolve(o, nil)
	engine.Must(cmp.Or(err, p.CheckInMemory("a plan")))
	l := &landscape{ctx: ctx, objective: o, problem: p, n: p.N, rows: p.N, dim: p.Dim, bounds: p.Bounds, cost: p.Cost, probeBudget: probeBudget,
		random: rand.New(rand.NewPCG(seed, 0)), all: p.NewEvaluator(), one: p.NewEvaluator()}
	l.all.Select(langevin.Rows{Count: l.n})
	return l
}

func (l *landscape) findMinimum(opts *Options) (best *langevin.Result, err error) {
	if best = l.coolVast(opts.Seed); best == nil {
		best, err = langevin.Minimize(l.ctx, l.objective, &langevin.Options{Seed: opts.Seed, Workers: opts.Workers, Start: opts.Start})
	}
	if err == nil {
		l.best, l.well = best.Minimum, best.X
	}
	return best, err
}

func (l *landscape) eval(e engine.Evaluator, grad, x []float64) float64 {
	engine.Must(l.ctx.Err())
	return e.Eval(grad, x)
}

// mean is F.
func (l *landscape) mean(grad, x []float64) float64 { return l.eval(l.all, grad, x) + l.shift }

// term returns fᵢ, which is valid until term is next called.
func (l *landscape) term(i int) function {
	l.one.Select(langevin.Rows{First: i, Count: 1})
	return func(grad, x []float64) float64 { return l.eval(l.one, grad, x) }
}

// gradient returns nil where f or its gradient is not finite.
func gradient(f function, x []float64) []float64 {
	grad := make([]float64, len(x))
	if value := f(grad, x); !kernel.IsFinite(value) || !kernel.IsFinite(kernel.Norm(grad)) {
		return nil
	}
	return grad
}

func (l *landscape) name(i int) string {
	if named, ok := l.objective.(interface{ Parameters() []string }); ok {
		return named.Parameters()[i]
	}
	return fmt.Sprintf("x[%d]", i)
}

// chooseStart takes the given start, or else the origin, or else some point at which a chain can begin.
func (l *landscape) chooseStart(opts *Options) error {
	if opts.RandomStart || l.isVast && opts.Start == nil {
		l.start = make([]float64, l.dim)
		return cooling.Draw(l.start, l.problem, opts.Seed)
	}
	if given := opts.Start; given != nil {
		l.start = slices.Clone(given)
		chain, err := langevin.NewChain(l.objective, langevin.ChainOptions{Method: langevin.GLD, StepSize: math.SmallestNonzeroFloat64, Beta: 1, Start: given})
		if err != nil {
			return err
		}
		return chain.Step()
	}
	const tries = 100
	l.start = make([]float64, l.dim)
	for try := range tries {
		if l.bounds.Outside(l.start) < 0 && gradient(l.mean, l.start) != nil {
			return nil
		}
		for i := range l.start {
			l.start[i] = l.bounds.Fold(i, 1+float64(try)*l.random.NormFloat64()/4)
		}
		l.bounds.Project(l.start)
	}
	return errors.New("the gradient of F is not finite at 0, nor at other points tried; give a start")
}

// shrinkWell moves the well as near the origin as it can be while F rises by no more than slack.
func (l *landscape) shrinkWell(slack float64) {
	const smallest, widening = 0.5, 1.5
	origin := make([]float64, l.dim)
	for size := smallest; size < kernel.Norm(l.best.X); size *= widening {
		clipped := slices.Clone(l.best.X)
		for i, v := range clipped {
			clipped[i] = min(max(v, -size), size)
		}
		for _, x := range [...][]float64{l.at(origin, size/kernel.Norm(l.best.X), l.best.X), l.at(origin, 1, clipped)} {
			if l.mean(nil, x) <= l.best.F+slack {
				l.well = x
				return
			}
		}
	}
}

// at returns x + t·v, moved within the bounds.
func (l *landscape) at(x []float64, t float64, v []float64) []float64 {
	y := make([]float64, len(x))
	kernel.AddScaled(y, v, t, x)
	l.bounds.Project(y)
	return y
}

// direction returns a random unit vector.
func (l *landscape) direction() []float64 {
	v := make([]float64, l.dim)
	for i := range v {
		v[i] = l.random.NormFloat64()
	}
	return scaled(v, 1/kernel.Norm(v))
}

// A chord is two points, with the change in a gradient between them per unit of length.
type chord struct {
	from, to []float64
	slope    float64
}

// shortChord is the length, relative to a region, over which a chord's slope is a curvature.
const shortChord = 1e-6

func steeper(a, b chord) chord {
	if b.slope > a.slope {
		return b
	}
	return a
}

// curvature finds the steepest chord of a given length from x, by power iteration.
func (l *landscape) curvature(f function, x []float64, length float64, iterations int) (best chord) {
	here, v := gradient(f, x), l.direction()
	for i := 0; here != nil && i < iterations; i++ {
		y := l.at(x, length, v)
		if distance(x, y) < length/2 { // a bound is in the way
			y = l.at(x, -length, v)
		}
		there := gradient(f, y)
		if there == nil || distance(x, y) < length/1000 {
			v = l.direction()
			continue
		}
		change := difference(there, here)
		if !positive(1 / kernel.Norm(change)) {
			break
		}
		best = steeper(best, chord{x, y, kernel.Norm(change) / distance(x, y)})
		v = scaled(change, 1/kernel.Norm(change))
	}
	return best
}

// descend returns where a descent of f from x ends, and f there.
func (l *landscape) descend(f function, bounds *region.Region, x []float64, unit float64, steps int) ([]float64, float64) {
	const pairs, tolerance = 8, 1e-12
	x = slices.Clone(x)
	descent := local.NewLBFGS(f, bounds, slices.Repeat([]float64{unit}, l.dim), pairs)
	return x, descent.Descend(x, local.Goal{Tolerance: tolerance, Steps: steps, Beat: math.Inf(1)}).F
}

// afford returns how many tasks of some cost fit a budget, within limits.
func afford(budget, cost float64, least, most int) int {
	return int(max(float64(least), min(budget/cost, float64(most))))
}

func distance(a, b []float64) float64 { return kernel.Norm(difference(a, b)) }

func difference(a, b []float64) []float64 {
	v := make([]float64, len(a))
	kernel.Sub(v, a, b)
	return v
}

func scaled(v []float64, s float64) []float64 {
	w := make([]float64, len(v))
	kernel.AddScaled(w, v, s, w)
	return w
}

func (l *landscape) unbounded() *region.Region {
	everywhere, err := region.New(objective.Bounds{}, l.dim)
	engine.Must(err)
	return everywhere
}

// round keeps two significant digits, so that a command which is pasted has the very values that were tried.
func round(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 1, 64), 64)
	return rounded
}
