package graph

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/native"
)

// A formula such as (exp(−a·t) − exp(−b·t))/(b − a) is smooth where its rates meet, and its best fit often lies there. But it is
// computed as 0/0, and near there rounding can beat the true minimum. So one rate is kept a little apart from the other.

// leastGap is relative. It moves a value by about as much, and leaves it ten digits.
const leastGap = 4e-6

func clearanceOf(ratio float64) float64 {
	return math.Copysign(max(leastGap-math.Abs(ratio-1), 0), ratio-1)
}

func inlineClearance(b *native.Body, args []native.Bundle) native.Bundle {
	constant := func(v float64) native.Bundle { return native.Bundle{b.Constant(v)} }
	gap := b.Apply(native.Sub, args[0], constant(1))
	lacking := b.Apply(native.Max, b.Apply(native.Sub, constant(leastGap), b.Apply(native.Abs, gap)), constant(0))
	return b.Apply(native.Select, b.Apply(native.Less, gap, constant(0)), b.Apply(native.Mul, lacking, constant(-1)), lacking)
}

// A Gap is a node that is a multiple of a − b, and compares two or more things that the parameters move.
type Gap struct{ node, a, b ID }

// Gaps lists those among the factors of a node.
func (g *Graph) Gaps(product ID) (gaps []Gap) {
	for _, id := range g.factors(product) {
		if n := *g.At(id); n.Op == Add && n.Varies {
			s, a := g.constantFactor(n.Args[0])
			if t, b := g.constantFactor(n.Args[1]); s == -t && g.countVarying(slices.Concat(g.factors(a), g.factors(b))) > 1 {
				gaps = append(gaps, Gap{id, a, b})
			}
		}
	}
	return gaps
}

// countVarying counts the factors that the parameters move, and that have none of their own.
func (g *Graph) countVarying(factors []ID) (count int) {
	for _, id := range factors {
		if n := g.At(id); n.Varies && n.Op != Mul && n.Op != Recip {
			count++
		}
	}
	return count
}

func (g *Graph) constantFactor(id ID) (factor float64, rest ID) {
	switch n := g.At(id); {
	case n.Op == Const:
		return n.Value(), g.Const(1)
	case n.Op == Mul && g.At(n.Args[0]).Op == Const:
		return g.At(n.Args[0]).Value(), n.Args[1]
	}
	return 1, id
}

// factors lists a node, and all that is multiplied or divided to make it.
func (g *Graph) factors(id ID) (all []ID) {
	var collect func(id ID, depth int)
	collect = func(id ID, depth int) {
		all = append(all, id)
		if n := g.At(id); depth > 0 && (n.Op == Mul || n.Op == Recip) {
			for _, arg := range n.Operands() {
				collect(arg, depth-1)
			}
		}
	}
	collect(id, rewriteDepth)
	return all
}

// KeepApart returns id with the two sides of a gap kept apart, if it has the gap, and that compares the rates of two exponentials in it.
func (g *Graph) KeepApart(id ID, gap Gap) ID {
	isOpaque := func(id ID) bool { return !g.At(id).Op.ElementWise() || g.At(id).Op == Hold }
	nodes := g.Reach(isOpaque, id)
	if !slices.Contains(nodes, gap.node) {
		return id
	}
	var exponents [][]ID // the factors of each
	for _, id := range nodes {
		if g.At(id).Op == Exp && g.At(id).HasLanes() {
			exponents = append(exponents, g.factors(g.At(id).Args[0]))
		}
	}
	// isOwnRate reports whether one exponential has a rate, and not another.
	isOwnRate := func(rate, other ID) bool {
		return g.At(rate).Varies && slices.ContainsFunc(exponents, func(factors []ID) bool { return slices.Contains(factors, rate) && !slices.Contains(factors, other) })
	}
	compared := slices.Concat(g.factors(gap.a), g.factors(gap.b))
	for _, sides := range [...][2]ID{{gap.a, gap.b}, {gap.b, gap.a}} {
		for _, rate := range g.Reach(func(id ID) bool { return g.At(id).Op != Mul }, sides[0]) {
			hasPartner := func(other ID) bool { return isOwnRate(rate, other) && isOwnRate(other, rate) }
			if g.At(rate).Op == Recip || !slices.ContainsFunc(compared, hasPartner) {
				continue
			}
			share := g.Apply(Hold, g.Apply(clearance, g.Mul(sides[0], g.Apply(Recip, sides[1]))))
			return g.substitute(map[ID]ID{rate: g.Mul(rate, g.Shift(1, share))}, isOpaque, []ID{id})[0]
		}
	}
	return id
}

// AsWritten undoes KeepApart, for a reader of the formula's structure.
func (g *Graph) AsWritten(roots ...ID) []ID {
	zeros := map[ID]ID{}
	for _, id := range g.Reach(nil, roots...) {
		if n := g.At(id); n.Op == Hold && g.At(n.Args[0]).Op == clearance {
			zeros[id] = g.Const(0)
		}
	}
	if len(zeros) == 0 {
		return roots
	}
	return g.Substitute(zeros, roots...)
}

// ApartFrom returns a rate that is kept a little apart from another.
func (g *Graph) ApartFrom(rate, other ID) ID {
	if g.Is(rate, 0) || g.Is(other, 0) {
		return rate
	}
	return g.Mul(rate, g.Shift(1, g.Apply(Hold, g.Apply(clearance, g.Mul(rate, g.Apply(Recip, other))))))
}
