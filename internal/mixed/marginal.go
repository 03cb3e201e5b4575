package mixed

import (
	"math"
	"math/rand/v2"

	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/parallel"
)

// A marginal is the negative log likelihood of some rows, with the effects integrated out, plus their share of the priors.
type marginal struct {
	model   *Model
	parts   []*part
	workers []*worker
	rule    *rule // nil for Laplace's approximation
	count   int   // of rows
	// lowest is the least value so far. Newton's method sets out from the modes that gave it.
	lowest      float64
	evaluations int64
	priors      *vm.Evaluator
}

func (m *Model) newMarginal(components []linalg.Component, workers int) *marginal {
	l := &marginal{model: m, parts: m.newParts(components), lowest: math.Inf(1)}
	for _, p := range l.parts {
		l.count += p.batch.Len()
	}
	for range min(workers, len(l.parts)) {
		l.workers = append(l.workers, m.newWorker())
	}
	if m.prior != nil {
		l.priors = m.prior.NewEvaluator()
	}
	return l
}

func (l *marginal) share() float64 { return float64(l.count) / float64(l.model.rows) }

// each visits the parts, on all the workers.
func (l *marginal) each(fixed []float64, visit func(w *worker, i int)) {
	parallel.For(len(l.parts), len(l.workers), func(worker, i int) {
		l.workers[worker].take(l.parts[i], fixed)
		visit(l.workers[worker], i)
	})
}

// eval returns the value, or +Inf, and overwrites grad unless it is nil.
func (l *marginal) eval(grad, fixed []float64) float64 {
	l.evaluations++
	l.each(fixed, func(w *worker, _ int) { w.integrate(l.rule, grad != nil) })
	value := l.logPrior(grad, fixed)
	for _, p := range l.parts {
		value += p.value
		if grad != nil {
			kernel.Add(grad, grad, p.gradient)
		}
	}
	if !kernel.IsFinite(value) {
		return math.Inf(1)
	}
	if value < l.lowest {
		l.lowest = value
		for _, p := range l.parts {
			copy(p.kept, p.z)
		}
	}
	return value
}

// logPrior returns minus the rows' share of that of the fixed parameters, and overwrites grad unless it is nil.
func (l *marginal) logPrior(grad, fixed []float64) float64 {
	clear(grad)
	if l.priors == nil {
		return 0
	}
	x, whole := make([]float64, l.model.dim), make([]float64, l.model.dim)
	place(x, l.model.Fixed, fixed)
	value := l.priors.Eval(new(vm.Batch), whole, x)
	if grad != nil {
		kernel.Affine(grad, pick(whole, l.model.Fixed), l.share(), 0)
	}
	return l.share() * value
}

func place(dst []float64, places []int, values []float64) {
	for i, at := range places {
		dst[at] = values[i]
	}
}

// use changes the rule.
func (l *marginal) use(r *rule) { l.rule, l.lowest = r, math.Inf(1) }

// reseat looks for better modes of the effects, and returns the gain.
func (l *marginal) reseat(fixed []float64, seed uint64, tries int) float64 {
	if l.model.isQuadratic {
		return 0
	}
	gains := make([]float64, len(l.parts))
	l.each(fixed, func(w *worker, i int) { gains[i] = w.reseat(rand.New(rand.NewPCG(seed, uint64(i))), tries) })
	l.lowest = math.Inf(1)
	return kernel.Sum(gains)
}

// standard returns all the parameters, with the effects of the last evaluation.
func (l *marginal) standard(fixed []float64) []float64 {
	x := make([]float64, l.model.dim)
	place(x, l.model.Fixed, fixed)
	for _, p := range l.parts {
		place(x, p.slots, p.z)
	}
	return x
}

// integrate finds the part's value, and its gradient if that is wanted.
//
// The gradient has three parts: that of the terms with the effects held; that through the Hessian H, which is M:∂H
// for a matrix M that is half of H⁻¹ in Laplace's approximation; and that through the mode, which moves by −H⁻¹∂(slope).
func (w *worker) integrate(r *rule, withGradient bool) {
	copy(w.z, w.kept)
	w.settle()
	w.value = 0
	for i := range w.components {
		w.value += w.components[i].height + w.components[i].logRoot
	}
	clear(w.gradient)
	clear(w.pull)
	switch {
	case !kernel.IsFinite(w.value):
		return
	case r != nil:
		w.quadrature(r, withGradient)
	case withGradient:
		w.invert()
		w.heldSlopes(w.slope)
	}
	if !withGradient {
		return
	}
	w.setEffects(w.z)
	for k, pair := range w.pairs {
		weights := w.coefficient(k)
		kernel.Gather(weights, w.inverse, w.cells[k])
		if pair[0] == pair[1] { // the other pairs stand for two entries each
			kernel.Affine(weights, weights, 0.5, 0)
		}
	}
	w.differentiate(slopesOfSeconds, w.pull)
	if w.isQuadratic {
		return
	}
	for i := range w.components {
		c := &w.components[i]
		c.Solve(c.cellsIn(w.factor), c.effectsIn(w.pull))
	}
	kernel.Affine(w.pull, w.pull, -1, 0)
	for a, members := range w.part.members[:w.effects] {
		kernel.Gather(w.coefficient(a), w.pull, members)
	}
	w.differentiate(slopesOfFirsts, w.slope)
}

// heldSlopes adds those of the terms at z to the gradient, and to slope.
func (w *worker) heldSlopes(slope []float64) {
	w.setEffects(w.z)
	kernel.Fill(w.coefficient(0), 1)
	w.differentiate(slopesOfTerms, slope)
}

func (w *worker) invert() {
	for i := range w.components {
		if c := &w.components[i]; !c.isInverted {
			c.Invert(c.cellsIn(w.inverse), c.cellsIn(w.factor), &w.scratch)
			c.isInverted = true
		}
	}
}
