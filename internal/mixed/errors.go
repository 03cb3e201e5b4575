package mixed

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
)

// Estimate is the maximum of the marginal likelihood. Its points have all the parameters.
type Estimate struct {
	X             []float64
	LogLikelihood float64
	// Standard is the point with the effects standardised, Gradients has that of each parameter there, and Covariance, which may be nil, is that of Standard.
	Standard   []float64
	Gradients  []linalg.Sparse
	Covariance *linalg.Factored
	// Errors are the axes of the fixed parameters' covariance, or nil.
	Errors [][]float64
	// DOF has the degrees of freedom with which each parameter's variance is known, and Variances lists the parameters of variance.
	DOF       []float64
	Variances []int

	// Order is that of the quadrature, and 1 for Laplace's approximation. Points, unless 0, counts those of importance sampling instead.
	Order, Points int
	Exact         bool
	// Uncertainty is about how far off LogLikelihood is, or NaN.
	Uncertainty float64
	// Objective is the last, and can serve several goroutines.
	Objective *Objective
}

// Conclude describes the maximum at some fixed parameters. Errors are the axes of their covariance, or nil.
func (j *job) Conclude(fixed []float64, errors [][]float64) *Estimate {
	const elsewhere = 0.1
	if j.last == nil {
		j.first.refine(fixed)
	}
	o, l := j.last, j.last.whole.marginal
	value := o.sum(l, nil, fixed)
	if !(math.Abs(value-o.chosenAt) < elsewhere) {
		o.choose(fixed)
		value = o.chosenAt
	}
	e := &Estimate{Order: 1, Exact: j.isQuadratic, Uncertainty: o.uncertainty, Variances: pick(j.Fixed, j.spreads), Objective: new(*o)}
	e.Objective.isParallel = true
	if o.fine != nil {
		if e.Order = o.fine.order; e.Order == 0 {
			e.Points = o.fine.count
		}
	}
	e.LogLikelihood = l.logPrior(nil, fixed) - value - o.gain
	if e.Points > 0 && len(errors) > 0 {
		l.use(o.middling)
		errors = j.withoutRipples(l, fixed, errors)
	}
	e.Errors = errors
	l.use(nil)
	l.integrate(nil, fixed)
	e.Standard = l.standard(fixed)
	e.X, e.Gradients = j.natural(e.Standard)
	if errors != nil {
		e.Covariance = j.covariance(l, fixed, errors)
		e.DOF = j.degreesOfFreedom(l, fixed, errors)
		l.eval(nil, fixed)
	}
	return e
}

// withoutRipples finds some axes of error again. Where it takes importance sampling to find the integral, the nodes of any rule follow each group's mode, and ripple
// the likelihood as they pass its other modes. That hardly moves the value, but can swamp the curvature.
func (j *job) withoutRipples(l *marginal, fixed []float64, errors [][]float64) [][]float64 {
	const step = 0.3 // standard errors
	l.holdsNodes, l.known = true, nil
	defer func() { l.holdsNodes, l.known = false, nil }()
	if found := j.curvatureOver(step, l, fixed, errors); found != nil && found.Rank() == len(errors) {
		return roots(found)
	}
	return errors
}

// Natural returns all the parameters, with the effects at their modes given the fixed ones.
func (j *job) Natural(fixed []float64) []float64 {
	l := j.last.whole
	l.integrate(nil, fixed)
	x, _ := j.natural(l.standard(fixed))
	return x
}

// roots returns the axes that are not flat, each so long that the curvature along it is 1.
func roots(c *assess.Curvature) (axes [][]float64) {
	for k, axis := range c.Axes {
		if c.Values[k] > 0 {
			axes = append(axes, scaled([][]float64{axis}, 1/math.Sqrt(c.Values[k]))...)
		}
	}
	return axes
}

// curvature returns the Hessian along some axes, along each of which it should be near 1; or nil.
func (j *job) curvature(l *marginal, fixed []float64, axes [][]float64) *assess.Curvature {
	const step = 3e-3
	return j.curvatureOver(step, l, fixed, axes)
}

func (j *job) curvatureOver(step float64, l *marginal, fixed []float64, axes [][]float64) *assess.Curvature {
	if len(axes) == 0 {
		return new(assess.Curvature)
	}
	combine := func(origin, amounts []float64) []float64 {
		point := slices.Clone(origin)
		for k, axis := range axes {
			kernel.AddScaled(point, axis, amounts[k], point)
		}
		return point
	}
	grad, identity := make([]float64, len(fixed)), make([][]float64, len(axes))
	for k := range identity {
		identity[k] = make([]float64, len(axes))
		identity[k][k] = 1
	}
	found := assess.OfGradient(func(slopes, amounts []float64) bool {
		point := combine(fixed, amounts)
		if j.Stop() || j.bounds.Outside(point) >= 0 || !kernel.IsFinite(l.eval(grad, point)+kernel.Sum(grad)) {
			return false
		}
		for k, axis := range axes {
			slopes[k] = kernel.Dot(axis, grad)
		}
		return true
	}, make([]float64, len(axes)), identity, slices.Repeat([]float64{step / assess.FirstStep}, len(axes)), step*step)
	for k := 0; found != nil && k < len(found.Axes); k++ {
		found.Axes[k] = combine(make([]float64, len(fixed)), found.Axes[k])
	}
	return found
}

// degreesOfFreedom are Satterthwaite's: they follow from how the variance of each mean changes with the parameters of variance, and how sure those are.
func (j *job) degreesOfFreedom(l *marginal, x []float64, errors [][]float64) []float64 {
	const step, plenty, mostWork = 0.05, 500, 2e6 // standard errors; members; rows times evaluations
	dof, fewest := slices.Repeat([]float64{math.Inf(1)}, j.dim), math.MaxInt
	for _, members := range j.members[:j.effects] {
		fewest = min(fewest, len(linalg.Distinct(members, len(dof))))
	}
	if fewest > plenty {
		return dof
	}
	_, meanAxes := triangularRoot(errors, j.means)
	variances := func(fixed []float64) []float64 {
		sums := make([]float64, len(fixed))
		if curvature := j.curvature(l, fixed, meanAxes); curvature != nil {
			for _, axis := range roots(curvature) {
				kernel.MulAdd(sums, axis, axis, sums)
			}
		}
		return sums
	}
	if 2*len(meanAxes)*len(j.spreads)*l.count > mostWork {
		for _, slot := range pick(j.Fixed, j.means) {
			dof[slot] = float64(fewest)
		}
		return dof
	}
	centre, changes := variances(x), make([][]float64, len(errors)) // by axis, and then by mean
	for k := range changes {
		changes[k] = make([]float64, len(x))
	}
	for _, i := range j.spreads {
		point, size := slices.Clone(x), 0.0
		for _, axis := range errors {
			size = math.Hypot(size, axis[i])
		}
		var slopes []float64
		for _, side := range [...]float64{step, -step} { // an ordering may close one
			if point[i] = j.bounds.Fold(i, x[i]+side*size); point[i] != x[i] {
				if slopes = variances(point); slices.Max(slopes) > 0 {
					break
				}
			}
			slopes = nil
		}
		if slopes == nil {
			continue
		}
		kernel.Sub(slopes, slopes, centre)
		for k, axis := range errors {
			kernel.AddScaled(changes[k], slopes, axis[i]/(point[i]-x[i]), changes[k])
		}
	}
	for _, i := range j.means {
		uncertainty := 0.0
		for _, change := range changes {
			uncertainty += change[i] * change[i]
		}
		if uncertainty > 0 {
			// Where the scale is poorly known, this linear estimate falls far below the number of groups, which a balanced design would give.
			dof[j.Fixed[i]] = max(2*centre[i]*centre[i]/uncertainty, float64(fewest)/2)
		}
	}
	return dof
}

// covariance joins the errors of the fixed parameters, which the effects' modes follow, and those of the effects given them. The marginal must be at x.
func (j *job) covariance(l *marginal, x []float64, errors [][]float64) *linalg.Factored {
	const step = 1e-4
	covariance, entries := new(linalg.Factored), make([][]linalg.Entry, len(l.parts))
	for _, axis := range errors {
		root := make([]float64, j.dim)
		place(root, j.Fixed, axis)
		covariance.Shared = append(covariance.Shared, root)
	}
	l.each(x, func(w *worker, i int) {
		w.invert()
		entries[i] = w.ownEntries()
		point := make([]float64, len(x))
		for k, axis := range errors {
			for side, slope := range [...][]float64{w.pull, w.slope} {
				kernel.AddScaled(point, axis, float64(2*side-1)*step, x)
				j.bounds.Project(point)
				w.take(w.part, point)
				clear(slope)
				w.heldSlopes(slope)
			}
			kernel.Combine(w.pull, w.pull, 0.5/step, w.slope, -0.5/step)
			for _, own := range w.components {
				own.Solve(own.cellsIn(w.factor), own.effectsIn(w.pull))
			}
			place(covariance.Shared[k], w.slots, w.pull)
		}
	})
	covariance.SetOwn(slices.Concat(entries...))
	if !kernel.IsFinite(kernel.Sum(covariance.Own) + kernel.Sum(slices.Concat(covariance.Shared...))) {
		return nil
	}
	return covariance
}

// ownEntries lists the covariances of the effects that meet in a row.
func (w *worker) ownEntries() (entries []linalg.Entry) {
	isListed := make([]bool, len(w.inverse))
	for k, pair := range w.pairs {
		for row, cell := range w.cells[k] {
			if !isListed[cell] {
				a, b := w.part.members[pair[0]][row], w.part.members[pair[1]][row]
				isListed[cell], entries = true, append(entries, linalg.Entry{First: w.slots[min(a, b)], Second: w.slots[max(a, b)], Value: w.inverse[cell]})
			}
		}
	}
	return entries
}
