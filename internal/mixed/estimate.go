package mixed

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/search"
)

// Estimate is the maximum of the marginal likelihood. Its points have all the parameters, and its values of F are means over the rows.
type Estimate struct {
	landscape.Minimum
	Others        []landscape.Minimum
	LogLikelihood float64
	// Standard is the point with the effects standardised, Gradients has that of each parameter there, and Covariance, which may be nil, is that of Standard.
	Standard   []float64
	Gradients  []linalg.Sparse
	Covariance *linalg.Factored
	// DOF has the degrees of freedom with which each parameter's variance is known.
	DOF                   []float64
	AtBound, Undetermined []int

	// Order is that of the quadrature, and 1 for Laplace's approximation. Uncertainty is about how far off LogLikelihood is, or NaN.
	Order       int
	Uncertainty float64

	Evidence           search.Evidence
	Converged          bool
	Ends               []float64
	Rows               int // that the chains were compared on
	Steps, Evaluations int64
}

// finish carries the best of the chains, and any that might beat it, to all the rows.
func (f *fitter) finish(chains []*chain, evidence search.Evidence, components []linalg.Component) *Estimate {
	const mostRivals, chance = 3, 10
	n, few := float64(f.rows), chains[0].count
	e := &Estimate{Evidence: evidence, Rows: few, Order: 1}
	var finalists []*chain
	last := math.Inf(-1)
	for _, c := range chains {
		e.Ends, e.Steps, e.Evaluations = append(e.Ends, c.F/float64(few)), e.Steps+c.descent.Steps, e.Evaluations+c.evaluations*int64(few)
		if c.F > last+sameHeight && len(finalists) <= mostRivals && c.F < chains[0].F+rivalHeight+chance*(1-c.share()) {
			last, finalists = c.F, append(finalists, c)
		}
	}
	for _, c := range finalists {
		if few < f.rows {
			c.extend(components)
		}
	}
	slices.SortStableFunc(finalists, func(a, b *chain) int { return cmp.Compare(a.F, b.F) })
	best, laplace := finalists[0], finalists[0].F
	var coarse, fine *rule
	if e.Uncertainty = math.NaN(); !f.Stop() {
		coarse, fine, e.Uncertainty = best.chooseRules(best.X)
	}
	if best.use(coarse); coarse != nil {
		e.Order = fine.order
		best.descend(0)
	}
	best.use(fine)
	best.F = best.eval(nil, best.X)
	best.use(coarse)
	e.Standard, e.F, e.Converged = best.standard(best.X), best.F/n, best.converged
	e.LogLikelihood = best.logPrior(nil, best.X) - best.F
	e.X, e.Gradients = f.natural(e.Standard)
	for _, c := range finalists[1:] {
		if gap := c.eval(nil, c.X) - laplace; gap < rivalHeight {
			x, _ := f.natural(c.standard(c.X))
			e.Others = append(e.Others, landscape.Minimum{X: x, F: e.F + gap/n})
		}
	}
	best.addErrors(e)
	e.Evidence.F, e.Evidence.Tolerance, e.Evidence.Margin = e.F, sameHeight/n, rivalHeight/n
	e.Evaluations += best.evaluations * int64(f.rows)
	return e
}

// extend goes on with all the rows, in the metric that a few have shown.
func (c *chain) extend(components []linalg.Component) {
	const tries = 3
	c.axes = c.normalise(c.axes, c.X, c.bounds)
	metric := c.axes
	if curvature := c.curvature(c.X, c.axes); curvature != nil && curvature.Rank() == len(c.axes) {
		metric = roots(curvature)
	}
	c.setOut(scaled(metric, math.Sqrt(c.share())))
	c.axes, c.marginal = scaled(c.axes, math.Sqrt(c.share())), c.newMarginal(components, c.Workers)
	c.descend(tries)
}

func scaled(axes [][]float64, factor float64) (copies [][]float64) {
	for _, axis := range axes {
		copies = append(copies, make([]float64, len(axis)))
		kernel.Affine(copies[len(copies)-1], axis, factor, 0)
	}
	return copies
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
func (c *chain) curvature(fixed []float64, axes [][]float64) *assess.Curvature {
	const step = 3e-3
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
		if c.Stop() || c.bounds.Outside(point) >= 0 || !kernel.IsFinite(c.eval(grad, point)+kernel.Sum(grad)) {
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

// without returns the axes that move none of some parameters.
func without(axes [][]float64, places []int) [][]float64 {
	return slices.DeleteFunc(slices.Clone(axes), func(axis []float64) bool { return kernel.Norm(pick(axis, places)) > 0 })
}

func (c *chain) addErrors(e *Estimate) {
	const enoughOrder = 3 // for a curvature
	fixed := c.Fixed
	var held []int
	for i, v := range c.X {
		if v == c.bounds.Lower[i] || v == c.bounds.Upper[i] {
			held, e.AtBound = append(held, i), append(e.AtBound, fixed[i])
		}
	}
	if c.rule != nil && len(c.rule.nodes)*c.count > cheapWork && c.rule.order > enoughOrder {
		c.use(newRule(enoughOrder, len(c.rule.nodes[0])))
	}
	axes := without(c.axes, held)
	curvature := c.curvature(c.X, axes)
	if curvature == nil {
		return
	}
	for i := range c.X {
		unit := make([]float64, len(c.X))
		unit[i] = 1
		if _, determined := curvature.Root(unit); !determined {
			e.Undetermined = append(e.Undetermined, fixed[i])
		}
	}
	c.use(nil)
	e.DOF = c.degreesOfFreedom(without(axes, c.spreads), roots(curvature))
	e.Covariance = c.covariance(roots(curvature))
}

// degreesOfFreedom are Satterthwaite's: they follow from how the variance of each mean changes with the parameters of variance, and how sure those are.
func (c *chain) degreesOfFreedom(meanAxes, errors [][]float64) []float64 {
	const step, plenty, mostWork = 0.05, 500, 2e6 // standard errors; members; rows times evaluations
	dof, fewest := slices.Repeat([]float64{math.Inf(1)}, c.dim), math.MaxInt
	for _, members := range c.members[:c.effects] {
		fewest = min(fewest, len(linalg.Distinct(members, len(dof))))
	}
	if fewest > plenty {
		return dof
	}
	variances := func(fixed []float64) []float64 {
		sums := make([]float64, len(fixed))
		if curvature := c.curvature(fixed, meanAxes); curvature != nil {
			for _, axis := range roots(curvature) {
				kernel.MulAdd(sums, axis, axis, sums)
			}
		}
		return sums
	}
	if 2*len(meanAxes)*len(c.spreads)*c.count > mostWork {
		for _, slot := range pick(c.Fixed, c.means) {
			dof[slot] = float64(fewest)
		}
		return dof
	}
	centre, changes := variances(c.X), make([][]float64, len(errors)) // by axis, and then by mean
	for k := range changes {
		changes[k] = make([]float64, len(c.X))
	}
	for _, i := range c.spreads {
		point, size := slices.Clone(c.X), 0.0
		for _, axis := range errors {
			size = math.Hypot(size, axis[i])
		}
		if point[i] = c.bounds.Fold(i, point[i]+step*size); point[i] == c.X[i] {
			continue
		}
		slopes := variances(point)
		kernel.Sub(slopes, slopes, centre)
		for k, axis := range errors {
			kernel.AddScaled(changes[k], slopes, axis[i]/(point[i]-c.X[i]), changes[k])
		}
	}
	for _, i := range c.means {
		uncertainty := 0.0
		for _, change := range changes {
			uncertainty += change[i] * change[i]
		}
		if uncertainty > 0 {
			dof[c.Fixed[i]] = 2 * centre[i] * centre[i] / uncertainty
		}
	}
	return dof
}

// covariance joins the errors of the fixed parameters, which the effects' modes follow, and those of the effects given them.
func (c *chain) covariance(errors [][]float64) *linalg.Factored {
	const step = 1e-4
	covariance, entries := new(linalg.Factored), make([][]linalg.Entry, len(c.parts))
	for _, axis := range errors {
		root := make([]float64, c.dim)
		place(root, c.Fixed, axis)
		covariance.Shared = append(covariance.Shared, root)
	}
	c.eval(nil, c.X)
	c.each(c.X, func(w *worker, i int) {
		w.invert()
		entries[i] = w.ownEntries()
		point := make([]float64, len(c.X))
		for k, axis := range errors {
			for side, slope := range [...][]float64{w.pull, w.slope} {
				kernel.AddScaled(point, axis, float64(2*side-1)*step, c.X)
				c.bounds.Project(point)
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
