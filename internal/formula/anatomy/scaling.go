package anatomy

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A scaling makes an amplitude that of the middle of the data, as in A*s^n or A*exp(-Q/T). At s = 1, far from the data,
// it must change by decades with the exponent, along a valley that no descent can follow.
type scaling struct {
	amplitude int
	// Its logarithm gains the sum of these, each a number times a factor.
	gains []monomial
}

type scalings []scaling

// growth is the scaled amplitude over the plain one.
func (s scaling) growth(x []float64) float64 {
	sum := 0.0
	for _, m := range s.gains {
		sum += m.number * m.value(x)
	}
	return math.Exp(sum)
}

func (all scalings) FromPlain(x []float64) {
	for _, s := range all {
		x[s.amplitude] *= s.growth(x)
	}
}

func (all scalings) ToPlain(z []float64) {
	for _, s := range all {
		z[s.amplitude] /= s.growth(z)
	}
}

func (all scalings) Tangent(direction, z []float64) {
	for _, s := range all {
		for _, m := range s.gains {
			direction[s.amplitude] -= z[s.amplitude] * m.number * m.slope(z) * direction[m.slot]
		}
		direction[s.amplitude] /= s.growth(z)
	}
}

func (all scalings) PullBack(grad, x []float64) {
	for _, s := range all {
		for _, m := range s.gains {
			grad[m.slot] -= x[s.amplitude] * m.number * m.slope(x) * grad[s.amplitude]
		}
		grad[s.amplitude] /= s.growth(x)
	}
}

// scaledBody analyses the model with its amplitudes scaled, or returns nil if none needs that. Those that are solved for do not.
func (s *analysis) scaledBody(solved []int) *body {
	var all scalings
	r, taken := s.plain, setOf(solved...)
	for _, id := range slices.Backward(s.g.Reach(nil, r.laned()...)) {
		exponents, product := s.asProduct(id)
		for _, amplitude := range s.amplitudesOf(product, false) {
			found, centred := s.findScaling(amplitude, exponents)
			if centred == nil || taken.has(found.amplitude) {
				continue
			}
			plain := s.g.Param(found.amplitude)
			for _, m := range found.gains {
				plain = s.g.Mul(plain, s.g.Apply(graph.Exp, s.g.Scale(-m.number, expression{}.of(s.g, m.factor))))
			}
			undo := map[graph.ID]graph.ID{s.g.Param(found.amplitude): plain}
			if moved := r.withRows(s.g, centred); s.agree(moved.laned(), r.withRows(s.g, undo).laned(), found) {
				rest := s.g.Substitute(undo, r.penalty, r.prior)
				r = moved
				r.penalty, r.prior = rest[0], rest[1]
				all, taken = append(all, found), taken.with(found.amplitude)
			}
		}
	}
	if all == nil {
		return nil
	}
	b := s.body(r)
	b.form.Coordinates = all
	return b
}

// findScaling returns that of an amplitude beside the exponentials of some terms, and the data that it would centre, or nil.
func (s *analysis) findScaling(amplitude factor, exponents []graph.ID) (found scaling, centred map[graph.ID]graph.ID) {
	const far = 3 // half ranges from 0
	found.amplitude = amplitude.slot
	for _, exponent := range exponents {
		for _, m := range s.expand(exponent) {
			if m.degree != 1 || m.factor == one || m.slot == amplitude.slot || m.group != graph.None || s.extent(m.base).distance < far {
				continue
			}
			if centred == nil {
				centred = map[graph.ID]graph.ID{}
			}
			middle := s.extent(m.base).middle
			if n := *s.g.At(m.base); n.Op == graph.Log {
				centred[n.Args[0]] = s.g.Scale(math.Exp(-middle), n.Args[0])
			} else {
				centred[m.base] = s.centred(m.base)
			}
			m.number *= either(amplitude.inverted, -middle, middle)
			found.gains = append(found.gains, m)
		}
	}
	return found, centred
}

// asProduct writes a node, or its exponential if it is a sum, as a product times the exponentials of some terms.
func (s *analysis) asProduct(id graph.ID) (exponents []graph.ID, product graph.ID) {
	n := *s.g.At(id)
	switch {
	case !n.Varies || !n.HasLanes():
	case n.Op == graph.Mul:
		if logs, rest := s.g.SplitLog(id); rest != id {
			return s.g.Terms(logs), rest
		}
	case n.Op == graph.Add:
		terms := s.g.Terms(id)
		if i := slices.IndexFunc(terms, func(term graph.ID) bool { return s.g.At(term).Op == graph.Log && s.g.At(term).Varies }); i >= 0 {
			return terms, s.g.At(terms[i]).Args[0]
		}
	}
	return nil, graph.None
}

// amplitudesOf returns the factors of a product, or of its reciprocal, whose bounds no scaling changes.
func (s *analysis) amplitudesOf(product graph.ID, inverted bool) []factor {
	isUnmoved := func(bound float64) bool { return bound == 0 || math.IsInf(bound, 0) }
	switch n := *s.g.At(product); n.Op {
	case graph.Mul:
		if n.Args[0] != n.Args[1] {
			return append(s.amplitudesOf(n.Args[0], inverted), s.amplitudesOf(n.Args[1], inverted)...)
		}
	case graph.Recip:
		return s.amplitudesOf(n.Args[0], !inverted)
	case graph.Param:
		if slot := int(n.Ref); isUnmoved(s.bounds.Lower[slot]) && isUnmoved(s.bounds.Upper[slot]) && !s.bounds.Ties(slot) {
			return []factor{{slot, inverted}}
		}
	}
	return nil
}

// agree reports whether two lists of nodes have the same values at an arbitrary point. They
// do not if the data that a scaling centres, or its amplitude, also serve elsewhere.
func (s *analysis) agree(these, those []graph.ID, by scaling) bool {
	const rows, rounding = 3, 1e-9
	x := make([]float64, s.dim)
	for slot := range x {
		x[slot] = s.bounds.Clamp(slot, 0.6+0.3*math.Sin(float64(slot+1)))
	}
	for _, m := range by.gains {
		x[m.slot] *= factor{0, m.inverted}.value([]float64{1 / math.Abs(m.number)})
	}
	var r reader
	for i := range these {
		this, that := s.script(these[i]), s.script(those[i])
		for k := range rows {
			row := s.sample.Row(k * (s.sample.Len() - 1) / (rows - 1))
			if a, b := r.read(this, x, row), r.read(that, x, row); !(math.Abs(a-b) <= rounding*math.Abs(a)) {
				return false
			}
		}
	}
	return true
}
