package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// mostCurved is the most parameters for which the Hessian is formed. Past it, nothing is quadratic in their number.
const mostCurved = 400

// heldFace is the face on which every bound that x touches holds.
func (s *search) heldFace(x []float64) *region.Face {
	face := s.Bounds.NewFace()
	face.Find(x, make([]float64, s.Dim))
	return face
}

// sharpen takes x from where F shows no more gain to where the gradient vanishes,
// and returns the curvature there, in the plain parameters.
func (f *finisher) sharpen(x []float64) *assess.Curvature {
	if f.squares != nil {
		f.squares.Sharpen(x, f.effortOn(f.rows)/4)
	}
	c := f.curvature(x)
	if c == nil {
		return nil
	}
	grad, step, trial := make([]float64, f.Dim), make([]float64, f.Dim), make([]float64, f.Dim)
	for newton := 0; f.squares == nil && newton < 2; newton++ {
		value := f.meter.eval(grad, x)
		c.Solve(step, grad)
		kernel.Sub(trial, x, step)
		if f.Bounds.Outside(trial) < 0 && f.value(trial) <= value+1e-15*math.Abs(value) {
			copy(x, trial)
		}
	}
	for _, axis := range c.Axes {
		if f.form != f.Plain {
			f.form.Coordinates.Tangent(axis, x)
		}
	}
	return c
}

func (f *finisher) curvature(x []float64) *assess.Curvature {
	if f.Dim > mostCurved {
		return nil
	}
	basis := f.heldFace(x).Basis()
	if len(basis) == 0 {
		return &assess.Curvature{}
	}
	if f.squares != nil {
		return assess.OfResiduals(f.triangle(x, basis), basis, 2/float64(f.rows.Count))
	}
	gradient := func(grad, x []float64) bool {
		return f.Bounds.Outside(x) < 0 && kernel.IsFinite(f.meter.eval(grad, x)+kernel.Sum(grad))
	}
	value := f.value(x)
	return assess.OfKinkedGradient(gradient, x, basis, f.units, 1e-10*max(f.size, 1e-3*math.Abs(value)), 6*f.margin(value))
}

// triangle reduces the Jacobian along basis, a chunk of rows at a time.
func (f *finisher) triangle(x []float64, basis [][]float64) [][]float64 {
	const chunk, mostPieces = 512, 16
	chunks := (f.rows.Count + chunk - 1) / chunk
	pieces := make([]assess.Triangle, min(1+chunks/64, mostPieces))
	parallel.For(len(pieces), f.Workers, func(_, piece int) {
		sheet := local.NewJacobian(f.form, f.form.NewProbe(), f.Dim)
		along := make([][]float64, len(basis))
		for i := piece; i < chunks; i += len(pieces) {
			sheet.Select(f.rows.Part(i*chunk, min(chunk, f.rows.Count-i*chunk)))
			cells := sheet.Fill(x, f.form.Fitted, objective.CarefulColumns)
			for j, direction := range basis {
				along[j] = append(along[j][:0], make([]float64, cells.Cols)...)
				for k, slot := range f.form.Fitted {
					if direction[slot] != 0 {
						kernel.AddScaled(along[j], cells.Row(k), direction[slot], along[j])
					}
				}
			}
			pieces[piece].Add(along)
		}
	})
	f.meter.used.Gradients += int64(f.rows.Count)
	for _, piece := range pieces[1:] {
		pieces[0].Add(piece.Columns())
	}
	return pieces[0].Columns()
}

// judge finds the parameters that lie on a bound, that F does not fix, and that run off to infinity.
func (f *finisher) judge(r *Result, converged bool) {
	face, pooled := f.heldFace(r.X), map[int]int{}
	for _, leader := range face.Leader {
		pooled[leader]++
	}
	var loose []int
	axis := make([]float64, f.Dim)
	// The variance of a parameter, in units of gᵀH⁻¹g, if F is a mean square or a negative log likelihood.
	variance := 1 / float64(f.N)
	if f.exact() || f.Kind == objective.Residual {
		variance *= 2 * r.F
	}
	for i, leader := range face.Leader {
		if leader == region.Fixed || pooled[leader] > 1 {
			r.AtBound = append(r.AtBound, i)
			continue
		}
		if isExtreme(r.X[i], converged) || r.F < -hugeF && math.Abs(r.X[i]) > 1e6*f.units[i] {
			r.Unbounded = append(r.Unbounded, i)
		}
		if r.Curvature == nil {
			if f.Dim <= mostCurved && r.X[i] != 0 {
				loose = append(loose, i)
			}
			continue
		}
		axis[i] = 1
		root, determined := r.Curvature.Root(axis)
		if axis[i] = 0; !determined {
			r.Undetermined = append(r.Undetermined, i)
		}
		if r.X[i] != 0 && (!determined || !converged || math.Sqrt(variance*kernel.Dot(root, root)) > 300*math.Abs(r.X[i])) {
			loose = append(loose, i)
		}
	}
	if r.Unbounded == nil && r.F < -hugeF {
		r.Unbounded = []int{slices.Index(r.X, slices.MaxFunc(r.X, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) }))}
	}
	if r.Unbounded == nil && !f.exact() {
		f.meter.eval(axis, r.X)
		r.Unbounded = f.poles(r.X, axis, f.value)
	}
	if r.Unbounded == nil && loose != nil {
		r.Unbounded = f.runaways(r, loose)
	}
	r.Undetermined = slices.DeleteFunc(r.Undetermined, func(i int) bool { return slices.Contains(r.Unbounded, i) })
}

// runaways returns those of the loose parameters that can grow at no cost, the others following, but cannot shrink.
func (f *finisher) runaways(r *Result, loose []int) (unbounded []int) {
	const tested, outward, effort = 6, 1.25, 40
	x := slices.Clone(r.X)
	level := min(f.value(x), f.settle(x, 1e-13, effort).F)
	level += 1e-11*math.Abs(level) + 1e-9*f.resolution(0)
	// profile is the least F with one parameter scaled, starting with the other loose ones scaled too, or not.
	profile := func(slot int, factor float64) (best Minimum) {
		best.F = math.Inf(1)
		for _, scaled := range [...][]int{loose, {slot}} {
			x := slices.Clone(r.X)
			for _, i := range scaled {
				x[i] *= factor
			}
			if f.Bounds.Outside(x) >= 0 || best.F <= level {
				continue
			}
			if value := f.settleWith(x, effort, slot); value < best.F {
				best = Minimum{x, value}
			}
		}
		return best
	}
	rank := func(x []float64) int {
		if c := f.curvature(x); c != nil {
			return c.Rank()
		}
		return 0
	}
	largestFirst := slices.Clone(loose)
	slices.SortStableFunc(largestFirst, func(i, j int) int {
		return cmp.Compare(math.Abs(r.X[j])/f.units[j], math.Abs(r.X[i])/f.units[i])
	})
	for _, slot := range largestFirst[:min(len(loose), tested)] {
		out := profile(slot, outward)
		if slices.Contains(unbounded, slot) || out.F > level {
			continue
		}
		for _, factor := range [...]float64{0.5, 0.1, 1e-2, 1e-4, 1e-7, min(f.units[slot]/math.Abs(r.X[slot]), 1e-9)} {
			// Along a valley that is flat by the model's form, the rank is still short where F has risen.
			if in := profile(slot, factor); in.X != nil && in.F > level+f.resolution(level) && (len(r.Undetermined) < 2 || rank(in.X) == len(r.Curvature.Axes)) {
				unbounded = append(unbounded, slices.DeleteFunc(slices.Clone(loose), func(i int) bool { return out.X[i]/r.X[i] < 1.1 })...)
				break
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(unbounded)))
}

// poles returns the coordinates along which F falls to −∞ at x, as log|x − 1| does at 1, so that only rounding has stopped a descent.
func (s *search) poles(x, grad []float64, value func([]float64) float64) (slots []int) {
	const finest, nextToNothing, steep, ratio = 1e-14, 1e-100, 1e-6, 100
	for i, slope := range grad {
		step := math.Abs(x[i])
		if step > nextToNothing {
			step *= finest
		}
		if !(math.Abs(slope)*step > steep*s.size) {
			continue
		}
		point, heights := slices.Clone(x), [4]float64{value(x)}
		for k := 1; k < len(heights); k, step = k+1, step*ratio {
			point[i] = x[i] + math.Copysign(ratio*step, slope)
			if heights[k] = math.NaN(); s.Bounds.Outside(point) < 0 {
				heights[k] = value(point)
			}
		}
		// At a cusp, however sharp, each step outward climbs more than the last.
		if heights[1]-heights[0] > steep*s.size && heights[3]-heights[2] < 1.05*(heights[2]-heights[1])+steep*(heights[1]-heights[0]) {
			slots = append(slots, i)
		}
	}
	return slots
}
