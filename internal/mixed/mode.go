package mixed

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// measure finds the slope and the Hessian at z, and returns the rows' terms.
func (w *worker) measure() []float64 {
	w.setEffects(w.z)
	lanes := w.run(termsAndDerivatives, &w.batch)
	copy(w.slope, w.z)
	clear(w.hessian)
	for _, cell := range w.diagonal {
		w.hessian[cell] = 1
	}
	for a, members := range w.part.members[:w.effects] {
		scatter(w.slope, members, lanes[1+a])
	}
	for k, pair := range w.pairs {
		second := lanes[1+w.effects+k]
		if pair[0] != pair[1] {
			w.doubleWhereSame(second, pair)
		}
		scatter(w.hessian, w.cells[k], second)
	}
	return lanes[0]
}

// doubleWhereSame doubles the rows in which a pair of sources is one effect, whose one cell takes both their entries.
func (w *worker) doubleWhereSame(values []float64, pair [2]int) {
	others := w.part.members[pair[1]]
	for row, member := range w.part.members[pair[0]] {
		if member == others[row] {
			values[row] *= 2
		}
	}
}

// settle moves z to the nearby mode by Newton's method, in each component by itself. The height of one that has none is +Inf.
func (w *worker) settle() {
	const mostPasses = 100
	const dearest = 10 * mostPasses // times the least work of a pass, as where equations are far too stiff
	began := w.batch.Work
	for i := range w.components {
		c := &w.components[i]
		c.height, c.decrement, c.isDone = math.Inf(1), math.Inf(1), false
	}
	for pass, left := 0, len(w.components); left > 0; pass++ {
		before := w.batch.Work
		terms := w.measure()
		w.leastWork = min(cmp.Or(w.leastWork, math.Inf(1)), w.batch.Work-before)
		isLast := pass == mostPasses || w.batch.Work-began > dearest*w.leastWork
		if w.isAbreast {
			w.stepAbreast()
		}
		for i := range w.components {
			c := &w.components[i]
			if c.isDone {
				continue
			}
			w.advance(i, c.heightOf(terms, w.z))
			if !c.isDone && isLast {
				c.height, c.isDone = math.Inf(1), true
			}
			if c.isDone {
				left--
			}
		}
	}
}

// stepAbreast factors the Hessians of all the components at once, and solves for their steps.
func (w *worker) stepAbreast() {
	w.abreast.Resize(w.components[0].Size, len(w.components))
	w.abreast.Factor(w.factor, resize(&w.logRoots, len(w.components)), w.hessian)
	w.abreast.Solve(resize(&w.newton, len(w.z)), w.slope)
}

// findStep sets a component's, and its factor.
func (w *worker) findStep(i int) (isDefinite, ok bool) {
	c := &w.components[i]
	step := c.effectsIn(w.step)
	if w.isAbreast && kernel.IsFinite(w.logRoots[i]) {
		c.logRoot, c.isInverted = w.logRoots[i], false
		copy(step, c.effectsIn(w.newton))
		return true, true
	}
	isDefinite, ok = w.factorise(c, 0)
	copy(step, c.effectsIn(w.slope))
	c.Solve(c.cellsIn(w.factor), step)
	return isDefinite, ok
}

// advance takes a component's next step, given its height at z.
func (w *worker) advance(i int, height float64) {
	const (
		sharp, near          = 1e-17, 1e-7 // decrements
		shrink, shortest     = 0.25, 1e-7
		longest, rounding    = 2, 1e-13
		zigzag, flat, slight = 0.02, 1, 1e-9 // a length, and gains
	)
	c := &w.components[i]
	z, base, step, slope := c.effectsIn(w.z), c.effectsIn(w.base), c.effectsIn(w.step), c.effectsIn(w.slope)
	isFirst, hasStalled := math.IsInf(c.height, 1), c.length == 0
	switch {
	case kernel.IsFinite(height) && (height <= c.height+rounding*math.Abs(height) || c.decrement < near):
	case isFirst: // set out again from the centre, unless it was there
		c.isDone = kernel.Norm(z) == 0
		clear(z)
		return
	default:
		if c.length *= shrink; c.length < shortest { // as at a kink
			c.length = 0
		}
		kernel.AddScaled(z, step, -c.length, base)
		return
	}
	// Steps that must be cut again and again zigzag over a kink. They then set out short, until they gain nothing.
	length := 1.0
	if !isFirst && c.length < zigzag && c.decrement*zigzag < flat {
		length, hasStalled = c.length/shrink, hasStalled || c.height-height < slight
	}
	isDefinite, ok := w.findStep(i)
	if hasStalled && !isFirst && ok && !isDefinite { // a kink holds it there, though one side bends down
		const mirrored = 2 // the share that turns a negative diagonal over
		_, ok = w.factorise(c, mirrored)
		isDefinite = true
	}
	var decrement, size float64
	for i, v := range step {
		decrement, size = decrement+v*slope[i], max(size, math.Abs(v))
	}
	c.isDone = decrement < sharp*float64(c.Size) || decrement < near && decrement > c.decrement/4 || hasStalled && !isFirst
	c.height, c.decrement, c.length = height, decrement, length
	switch {
	case !ok || math.IsNaN(decrement) || c.isDone && !isDefinite:
		c.height, c.isDone = math.Inf(1), true
	case !c.isDone:
		if size > longest && !w.isQuadratic {
			c.length = min(length, longest/size)
		}
		for i, v := range z {
			base[i], z[i] = v, v-c.length*step[i]
		}
	}
}

// factorise factors a component's Hessian or, if that is not positive definite, the Hessian with enough added to its diagonal, from a first share of that.
func (w *worker) factorise(c *component, firstShare float64) (isDefinite, ok bool) {
	const least, growth, most = 1e-3, 4, 1e12
	hessian, factor := c.cellsIn(w.hessian), c.cellsIn(w.factor)
	if !c.IsDense() && slices.Equal(hessian, c.factored) {
		return true, true
	}
	c.factored, c.isInverted = c.factored[:0], false
	for share := firstShare; share < most; share = max(growth*share, least) {
		copy(factor, hessian)
		for _, cell := range w.diagonal[c.firstEffect:][:c.Size] {
			w.factor[cell] += share * (1 + math.Abs(w.factor[cell]))
		}
		if c.logRoot = c.Factor(factor); math.IsNaN(c.logRoot) {
			continue
		}
		if !c.IsDense() && share == 0 {
			c.factored = append(c.factored, hessian...)
		}
		return share == 0, true
	}
	return false, false
}

// reseat sets out from random effects, lets each component keep the best mode that it finds or has kept, and returns the gain.
func (w *worker) reseat(kept []float64, random *rand.Rand, tries int) (gain float64) {
	const reach, distinct = 1.5, 1e-6
	copy(w.z, kept)
	w.settle()
	w.invertAbreast()
	var lowest []float64
	value := func(c *component) float64 { return c.height + c.logRoot + w.lift(c) }
	for i := range w.components {
		lowest = append(lowest, value(&w.components[i]))
	}
	copy(kept, w.z)
	for try := range tries {
		for i := range w.z {
			w.z[i] = reach * random.NormFloat64() * float64(min(try, 1))
		}
		w.settle()
		w.invertAbreast()
		for i := range w.components {
			c := &w.components[i]
			if found := value(c); found < lowest[i]-distinct {
				gain, lowest[i] = gain+lowest[i]-found, found
				copy(c.effectsIn(kept), c.effectsIn(w.z))
			}
		}
	}
	return gain
}
