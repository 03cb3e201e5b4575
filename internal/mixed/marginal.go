package mixed

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/parallel"
)

// A marginal is the negative log likelihood of some rows, with the effects integrated out, plus their share of the priors.
type marginal struct {
	model     *Model
	parts     []*part
	workers   []*worker
	rule      *rule // nil for Laplace's approximation
	count     int   // of rows
	isFloored bool
	// holdsNodes leaves out of the gradient what comes of the rule's nodes moving. For the exact integral, that is 0.
	holdsNodes bool
	priors     *vm.Evaluator
	anchors    []*anchor
	units      []float64 // in which the distance to those is measured
	// known has the last few evaluations, since a judge asks again.
	known []evaluation
}

type evaluation struct {
	fixed, grad []float64
	value       float64
}

func (j *job) newMarginal(components []linalg.Component, workers int) *marginal {
	l := j.Model.newMarginal(components, workers)
	if j.frame != nil {
		l.units = j.frame.plainUnits
	}
	return l
}

// newRough returns one as the chains have it.
func (j *job) newRough(components []linalg.Component, workers int) *marginal {
	l := j.newMarginal(components, workers)
	const slack = 2e-9 // at which a hopeless solution is given up sooner
	l.isFloored = true
	for _, p := range l.parts {
		p.batch.Slack = slack
	}
	return l
}

func (m *Model) newMarginal(components []linalg.Component, workers int) *marginal {
	l := &marginal{model: m, parts: m.newParts(components)}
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
	const remembered = 4
	for _, e := range l.known {
		if slices.Equal(e.fixed, fixed) && (grad == nil || e.grad != nil) {
			copy(grad, e.grad)
			return e.value
		}
	}
	value := l.integrate(grad, fixed)
	if kernel.IsFinite(value) {
		l.moor(fixed, value)
	}
	l.known = append(l.known[max(len(l.known)+1-remembered, 0):], evaluation{slices.Clone(fixed), slices.Clone(grad), value})
	return value
}

// integrate is eval with no memory. It leaves the parts at their modes.
func (l *marginal) integrate(grad, fixed []float64) float64 {
	value := l.logPrior(grad, fixed)
	if !kernel.IsFinite(value) {
		return math.Inf(1)
	}
	from, _ := l.nearestAnchor(fixed)
	l.each(fixed, func(w *worker, i int) { w.integrate(l, from.modes[i], grad != nil) })
	for _, p := range l.parts {
		value += p.value
		kernel.Add(grad, grad, p.gradient)
	}
	if !kernel.IsFinite(value) {
		return math.Inf(1)
	}
	l.mendSlopes(grad, fixed)
	return value
}

// mendSlopes takes them from just beside a bound on which they are 0 times ∞, as that in a variance is at 0.
func (l *marginal) mendSlopes(grad, fixed []float64) {
	const beside = 1e-14 // units
	var point []float64
	for i, slope := range grad {
		if !kernel.IsFinite(slope) && fixed[i] == 0 && l.model.bounds.Lower[i] == 0 && l.units != nil {
			if point == nil {
				point = slices.Clone(fixed)
			}
			point[i] = beside * l.units[i]
		}
	}
	if point != nil {
		l.integrate(grad, point)
	}
}

// logPrior returns minus the rows' share of that of the fixed parameters, and overwrites grad unless it is nil.
func (l *marginal) logPrior(grad, fixed []float64) float64 {
	clear(grad)
	if l.priors == nil {
		return 0
	}
	value := l.model.ofFixed(func(grad, x []float64) float64 { return l.priors.Eval(new(vm.Batch), grad, x) })(grad, fixed)
	kernel.Affine(grad, grad, l.share(), 0)
	return l.share() * value
}

func place(dst []float64, places []int, values []float64) {
	for i, at := range places {
		dst[at] = values[i]
	}
}

// use changes the rule.
func (l *marginal) use(r *rule) {
	if r == l.rule {
		return
	}
	l.rule, l.known = r, nil
	for _, a := range l.anchors {
		a.value = math.Inf(1)
	}
}

// standard returns all the parameters, with the effects as they were last integrated.
func (l *marginal) standard(fixed []float64) []float64 {
	x := l.model.centred(fixed)
	for _, p := range l.parts {
		place(x, p.slots, p.z)
	}
	return x
}

// integrate finds the part's value, and its gradient if that is wanted.
//
// The gradient has three parts: that of the terms with the effects held; that through the Hessian H, which is M:∂H
// for a matrix M that is half of H⁻¹ in Laplace's approximation; and that through the mode, which moves by −H⁻¹∂(slope).
func (w *worker) integrate(l *marginal, start []float64, withGradient bool) {
	copy(w.z, start)
	w.settle()
	if l.isFloored || withGradient && l.rule == nil {
		w.invertAbreast()
	}
	for i := range w.components {
		c := &w.components[i]
		c.value = c.height + c.logRoot
		if l.isFloored {
			c.value += w.lift(c)
		}
	}
	w.addUp()
	clear(w.gradient)
	clear(w.pull)
	switch {
	case !kernel.IsFinite(w.value):
		return
	case l.rule != nil:
		w.quadrature(l.rule, withGradient)
		w.addUp()
	case withGradient:
		w.invert()
		w.heldSlopes(w.slope)
	}
	if !withGradient || l.holdsNodes {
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

func (p *part) addUp() {
	p.value = 0
	for i := range p.components {
		p.value += p.components[i].value
	}
}

// heldSlopes adds those of the terms at z to the gradient, and to slope.
func (w *worker) heldSlopes(slope []float64) {
	w.setEffects(w.z)
	kernel.Fill(w.coefficient(0), 1)
	w.differentiate(slopesOfTerms, slope)
}

func (w *worker) invert() {
	for i := range w.components {
		w.invertOne(&w.components[i])
	}
}

func (w *worker) invertOne(c *component) {
	if !c.isInverted {
		c.Invert(c.cellsIn(w.inverse), c.cellsIn(w.factor), &w.scratch)
		c.isInverted = true
	}
}

// invertAbreast does them all at once, if the components are abreast. It must follow settle.
func (w *worker) invertAbreast() {
	if !w.isAbreast {
		return
	}
	w.abreast.Invert(w.inverse)
	for i := range w.components {
		w.components[i].isInverted = true
	}
}
