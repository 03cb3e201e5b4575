package anatomy

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A monomial is a number, times a factor, times a power of some data, in the rows of one group or of all.
type monomial struct {
	number float64
	factor
	base   graph.ID // None if the degree is 0
	degree int
	group  graph.ID // an indicator, or None
}

// times reports whether the product is a monomial.
func (m monomial) times(n monomial) (monomial, bool) {
	differ := func(a, b graph.ID) bool { return a != graph.None && b != graph.None && a != b }
	if m.factor != one && n.factor != one || differ(m.base, n.base) || differ(m.group, n.group) {
		return m, false
	}
	if m.factor == one {
		m.factor = n.factor
	}
	return monomial{m.number * n.number, m.factor, cmp.Or(m.base, n.base), m.degree + n.degree, cmp.Or(m.group, n.group)}, true
}

// expand multiplies a node out, or returns nil if it is no sum of monomials.
func (s *analysis) expand(id graph.ID) []monomial {
	all, known := s.expansions[id]
	if !known {
		all = s.expandAnew(id)
		s.expansions[id] = all
	}
	return all
}

func (s *analysis) expandAnew(id graph.ID) []monomial {
	const most = 2 * MaxParameters
	g, n := s.g, *s.g.At(id)
	a, b := n.Args[0], n.Args[1]
	var all []monomial
	switch {
	case n.Op == graph.Const:
		return []monomial{{number: n.Value(), factor: one}}
	case n.Op == graph.Param:
		return []monomial{{number: 1, factor: factor{int(n.Ref), false}}}
	case n.Op == graph.Recip && g.At(a).Op == graph.Param:
		return []monomial{{number: 1, factor: factor{int(g.At(a).Ref), true}}}
	case n.Op == graph.Equal && !n.Varies:
		return []monomial{{number: 1, factor: one, group: id}}
	case n.Op == graph.Add && n.Varies && s.expand(a) != nil && s.expand(b) != nil:
		all = slices.Concat(s.expand(a), s.expand(b))
	case n.Op == graph.Mul:
		all = multiply(s.expand(a), s.expand(b))
	case n.Op == graph.Div && g.At(b).Op == graph.Const:
		all = multiply(s.expand(a), []monomial{{number: 1 / g.At(b).Value(), factor: one}})
	}
	if all == nil && !n.Varies && n.HasLanes() {
		return []monomial{{number: 1, factor: one, base: id, degree: 1}}
	}
	if len(all) > most {
		return nil
	}
	return all
}

func multiply(left, right []monomial) (all []monomial) {
	for _, m := range left {
		for _, n := range right {
			product, ok := m.times(n)
			if !ok {
				return nil
			}
			all = append(all, product)
		}
	}
	return all
}

// centrePolynomial rewrites a polynomial among the terms of a sum about the middle of its data, and reports whether there was
// one to rewrite. The highest coefficient stays the same, so it may be bounded or shared, as the period of several sines is.
func (c *centring) centrePolynomial(sum graph.ID) bool {
	terms := c.g.Terms(sum)
	var bases []graph.ID
	for _, term := range terms {
		for _, m := range c.expand(term) {
			if m.factor != one && m.degree > 0 && !slices.Contains(bases, m.base) && c.extent(m.base).distance > offset {
				bases = append(bases, m.base)
			}
		}
	}
	return slices.ContainsFunc(bases, func(base graph.ID) bool { return c.centreOn(base, sum, terms) })
}

func (c *centring) centreOn(base, sum graph.ID, terms []graph.ID) bool {
	isForeign := func(m monomial) bool { return m.degree > 0 && (m.base != base || m.factor == one) }
	var byDegree [][]monomial
	var shared, seen set
	rewritten, replace := slices.Clone(terms), map[graph.ID]graph.ID{base: c.centred(base)}
	for i, term := range terms {
		monomials := c.expand(term)
		if monomials == nil || slices.ContainsFunc(monomials, isForeign) {
			shared = shared.union(c.parameters(term))
			continue
		}
		for _, m := range monomials {
			if m.factor == one {
				continue
			}
			for len(byDegree) <= m.degree {
				byDegree = append(byDegree, nil)
			}
			byDegree[m.degree] = append(byDegree[m.degree], m)
			shared, seen = shared.union(seen.intersect(setOf(m.slot))), seen.with(m.slot)
			replace[m.group] = m.group // an indicator may test the base itself
		}
		rewritten[i] = graph.None
	}
	shears := c.taylorShift(byDegree, c.extent(base).middle, shared.union(c.metOutside(sum, c.roots)))
	if shears == nil {
		return false
	}
	for i, term := range c.g.Substitute(replace, terms...) {
		rewritten[i] = cmp.Or(rewritten[i], term)
	}
	c.replaceSum(sum, rewritten, shears)
	c.magnified = max(c.magnified, math.Pow(c.extent(base).distance, float64(len(byDegree)-1)))
	return true
}

func (c *centring) replaceSum(sum graph.ID, terms []graph.ID, shears []shear) {
	total := c.g.Const(0)
	for _, term := range terms {
		total = c.g.Add(total, term)
	}
	c.roots, c.shears = c.withRows(c.g, map[graph.ID]graph.ID{sum: total}), append(c.shears, shears...)
}

// taylorShift returns the steps of synthetic division, which carry a polynomial's coefficients to a new origin; or nil if one of them cannot move.
func (c *centring) taylorShift(byDegree [][]monomial, origin float64, shared set) (shears []shear) {
	top := len(byDegree) - 1
	for lowest := range top {
		for degree := top; degree > lowest; degree-- {
			for _, m := range byDegree[degree] {
				receivers := c.receivers(m, byDegree[degree-1], shared)
				if receivers == nil {
					return nil
				}
				for _, to := range receivers {
					shears = append(shears, shear{to.slot, origin * m.number / to.number, m.factor, noSlot})
				}
			}
		}
	}
	return shears
}

// receivers returns monomials that are free to move, and between them cover the rows of m; or nil.
func (c *centring) receivers(m monomial, below []monomial, shared set) []monomial {
	var family []monomial
	var indicators []graph.ID
	for _, to := range below {
		switch {
		case to.inverted || shared.has(to.slot) || c.constrained(to.slot) || !c.feeds(to.slot, m.factor):
		case to.group == m.group:
			return []monomial{to}
		case m.group == graph.None:
			family, indicators = append(family, to), append(indicators, to.group)
			if c.endsFamily(to, below) {
				if c.coverRows(indicators) {
					return family
				}
				family, indicators = nil, nil
			}
		}
	}
	return nil
}

// endsFamily reports whether no later monomial has an indicator of the same labels.
func (c *centring) endsFamily(m monomial, all []monomial) bool {
	labels := c.g.At(m.group).Args[0]
	return !slices.ContainsFunc(all[slices.Index(all, m)+1:], func(later monomial) bool { return c.g.At(later.group).Args[0] == labels })
}

// centreQuadrature rewrites a*sin(w*t) + b*cos(w*t), among the terms of a sum, about the middle of t. It reports whether it found such a pair.
func (c *centring) centreQuadrature(sum graph.ID) bool {
	g, terms := c.g, c.g.Terms(sum)
	// split returns the argument of a term that is a parameter times a function, and else None.
	split := func(term graph.ID, op graph.Op) (amplitude int, argument graph.ID) {
		a, wave := g.Factor(term)
		if g.At(a).Op != graph.Param || g.At(wave).Op != op {
			return noSlot, graph.None
		}
		return int(g.At(a).Ref), g.At(wave).Args[0]
	}
	for i, sine := range terms {
		a, argument := split(sine, graph.Sin)
		if argument == graph.None || len(c.expand(argument)) != 1 {
			continue
		}
		m := c.expand(argument)[0]
		if m.degree != 1 || m.factor == one || m.group != graph.None || c.extent(m.base).distance < offset {
			continue
		}
		for j, cosine := range terms {
			b, other := split(cosine, graph.Cos)
			if other != argument || !c.canTurn(a, b, sum, terms) || !c.feeds(a, m.factor) {
				continue
			}
			pair := g.Substitute(map[graph.ID]graph.ID{m.base: c.centred(m.base)}, sine, cosine)
			terms[i], terms[j] = pair[0], pair[1]
			c.replaceSum(sum, terms, []shear{{a, m.number * c.extent(m.base).middle, m.factor, b}})
			c.magnified = max(c.magnified, c.extent(m.base).distance)
			return true
		}
	}
	return false
}

// canTurn reports whether two amplitudes are free and plain, and each serves one term of a sum alone.
func (c *centring) canTurn(a, b int, sum graph.ID, terms []graph.ID) bool {
	shared := c.metOutside(sum, c.roots).union(c.repeatedIn(terms)).union(c.unframed)
	for _, term := range terms {
		_, wave := c.g.Factor(term)
		if c.g.At(wave).HasLanes() {
			shared = shared.union(c.parameters(wave))
		}
	}
	return !shared.meets(setOf(a, b)) && !c.constrained(a) && !c.constrained(b)
}
