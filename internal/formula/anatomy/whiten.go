package anatomy

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
)

// A frame rewrites a sum of parameters times data, such as p + w*t + k*t^2, over
// orthonormal combinations of that data. The new coefficients z = R·u are on one
// scale and uncorrelated, wherever t starts and whatever its unit. Each u is a
// parameter or, as for a period, its reciprocal.
type frame struct {
	slots    []int
	inverted []bool
	r        [][]float64 // column j of the upper triangle R
}

type frames []frame

func (fs frames) FromPlain(x []float64) {
	for _, f := range fs {
		f.invert(x)
		for j, slot := range f.slots {
			for k := range j {
				x[f.slots[k]] += f.r[j][k] * x[slot]
			}
			x[slot] *= f.r[j][j]
		}
	}
}

func (fs frames) ToPlain(x []float64) {
	for _, f := range fs {
		f.solve(x)
		f.invert(x)
	}
}

func (fs frames) Tangent(direction, z []float64) {
	u := slices.Clone(z)
	for _, f := range fs {
		f.solve(u)
		f.solve(direction)
		for j, slot := range f.slots {
			if f.inverted[j] {
				direction[slot] /= -u[slot] * u[slot]
			}
		}
	}
}

// PullBack is the transpose of Tangent.
func (fs frames) PullBack(grad, x []float64) {
	for _, f := range fs {
		for j, slot := range f.slots {
			slope := grad[slot]
			if f.inverted[j] {
				slope *= -x[slot] * x[slot]
			}
			for k, along := range f.r[j][:j] {
				slope -= along * grad[f.slots[k]]
			}
			grad[slot] = slope / f.r[j][j]
		}
	}
}

func (f *frame) solve(x []float64) {
	for j, slot := range slices.Backward(f.slots) {
		x[slot] /= f.r[j][j]
		for k := range j {
			x[f.slots[k]] -= f.r[j][k] * x[slot]
		}
	}
}

func (f *frame) invert(x []float64) {
	for j, slot := range f.slots {
		if f.inverted[j] {
			x[slot] = 1 / x[slot]
		}
	}
}

// A basis is orthogonal vectors, each with a mean square of 1.
type basis [][]float64

// extend takes v over, and returns its coordinates in the longer basis; or nil if it adds nothing new, or is not finite.
func (b *basis) extend(v []float64) []float64 {
	count := float64(len(v))
	size, along := math.Sqrt(kernel.Dot(v, v)/count), make([]float64, len(*b)+1)
	for range 2 { // the second pass removes what rounding left
		linalg.Orthogonalise(v, *b, count, along)
	}
	left := math.Sqrt(kernel.Dot(v, v) / count)
	if !(left > 1e-13*size) || math.IsInf(left, 0) {
		return nil
	}
	kernel.Affine(v, v, 1/left, 0)
	along[len(*b)], *b = left, append(*b, v)
	return along
}

// A plainTerm is one parameter, or its reciprocal, times data.
type plainTerm struct {
	id, data graph.ID
	factor   float64
	slot     int
	inverted bool
}

func (s *analysis) asPlainTerm(id graph.ID) (t plainTerm, ok bool) {
	g := s.g
	coefficient, data := id, g.Const(1)
	if g.At(id).HasLanes() {
		coefficient, data = g.Factor(id)
	}
	factor, rest := g.Factor(coefficient)
	t = plainTerm{id: id, data: data, factor: g.At(factor).Value()}
	if n := g.At(rest); n.Op == graph.Recip {
		t.inverted, rest = true, n.Args[0]
	}
	t.slot = int(g.At(rest).Ref)
	// Indicators are orthogonal already, and each must stay with its own rows.
	return t, g.At(rest).Op == graph.Param && !g.At(data).Varies && g.At(data).Op != graph.Equal
}

// whiten returns r in new coordinates, and the frames that lead to them.
func (s *analysis) whiten(r roots) (roots, frames) {
	var made frames
	done := s.unframed
	for again := true; again; {
		again = false
		for _, id := range slices.Backward(s.g.Reach(nil, r.laned()...)) {
			if n := s.g.At(id); n.Op != graph.Add || !n.HasLanes() || len(s.parameters(id).minus(done).list()) < 2 {
				continue
			}
			f, replace := s.frame(id, r, done)
			if replace == nil {
				continue
			}
			all := s.g.Substitute(replace, append(r.laned(), r.penalty, r.prior)...)
			k := len(r.residuals)
			r = roots{all[k], all[k+1], all[k+2], all[:k]}
			made, done, again = append(made, f), done.union(setOf(f.slots...)), true
			break
		}
	}
	return r, made
}

// repeatedIn returns the parameters that more than one term has.
func (s *analysis) repeatedIn(terms []graph.ID) (repeated set) {
	var seen set
	for _, term := range terms {
		repeated = repeated.union(seen.intersect(s.parameters(term)))
		seen = seen.union(s.parameters(term))
	}
	return repeated
}

// metOutside returns the parameters that the rows meet other than through a sum.
func (s *analysis) metOutside(sum graph.ID, r roots) (met set) {
	for _, id := range s.g.Reach(func(id graph.ID) bool { return id == sum }, r.laned()...) {
		if n := s.g.At(id); n.Op == graph.Param {
			met = met.with(int(n.Ref))
		}
	}
	return met
}

// ownTerms returns the plain terms of a sum whose parameters the rows meet nowhere else.
func (s *analysis) ownTerms(sum graph.ID, terms []graph.ID, r roots, done set) (own []plainTerm) {
	for _, term := range terms {
		if t, ok := s.asPlainTerm(term); ok && !done.has(t.slot) && !s.constrained(t.slot) {
			own = append(own, t)
		}
	}
	if len(own) < 2 {
		return nil
	}
	repeated := s.repeatedIn(terms).union(s.metOutside(sum, r))
	own = slices.DeleteFunc(own, func(t plainTerm) bool { return repeated.has(t.slot) })
	// The constant comes first, and then t before t², which is made from it.
	order := func(t plainTerm) graph.ID {
		if !s.g.At(t.data).HasLanes() {
			return graph.None
		}
		return t.data
	}
	slices.SortStableFunc(own, func(a, b plainTerm) int { return cmp.Compare(order(a), order(b)) })
	return own
}

// frame orthogonalises a sum's own terms, and returns the substitutions that put that into effect, if it has two.
func (s *analysis) frame(sum graph.ID, r roots, done set) (f frame, replace map[graph.ID]graph.ID) {
	g := s.g
	terms := g.Terms(sum)
	var columns []graph.ID
	var b basis
	for _, t := range s.ownTerms(sum, terms, r, done) {
		column := b.extend(s.Module.Sample(t.data, &s.sample))
		if column == nil {
			continue
		}
		rest := t.data
		for k, q := range columns {
			rest = g.Sub(rest, g.Scale(column[k], q))
		}
		columns = append(columns, g.Scale(1/column[len(columns)], rest))
		kernel.Affine(column, column, t.factor, 0)
		f.slots, f.inverted, f.r = append(f.slots, t.slot), append(f.inverted, t.inverted), append(f.r, column)
		terms = slices.DeleteFunc(terms, func(id graph.ID) bool { return id == t.id })
	}
	if len(columns) < 2 {
		return f, nil
	}
	replace = map[graph.ID]graph.ID{sum: g.Const(0)}
	for j, slot := range f.slots {
		terms = slices.Insert(terms, j, g.Mul(g.Param(slot), columns[j]))
	}
	for _, term := range terms {
		replace[sum] = g.Add(replace[sum], term)
	}
	// Penalties and priors still speak of the parameters as written.
	u := make([]graph.ID, len(f.slots))
	for j, slot := range slices.Backward(f.slots) {
		u[j] = g.Param(slot)
		for later := j + 1; later < len(u); later++ {
			u[j] = g.Sub(u[j], g.Scale(f.r[later][j], u[later]))
		}
		u[j] = g.Scale(1/f.r[j][j], u[j])
		replace[g.Param(slot)] = u[j]
		if f.inverted[j] {
			replace[g.Param(slot)] = g.Apply(graph.Recip, u[j])
		}
	}
	return f, replace
}
