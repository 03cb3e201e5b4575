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

func clearanceOf(a, b float64) float64 {
	return math.Copysign(max(leastGap*math.Abs(b)-math.Abs(a-b), 0), a-b)
}

func inlineClearance(b *native.Body, args []native.Bundle) native.Bundle {
	constant := func(v float64) native.Bundle { return native.Bundle{b.Constant(v)} }
	gap, least := b.Apply(native.Sub, args[0], args[1]), b.Apply(native.Mul, b.Apply(native.Abs, args[1]), constant(leastGap))
	lacking := b.Apply(native.Max, b.Apply(native.Sub, least, b.Apply(native.Abs, gap)), constant(0))
	return b.Apply(native.Select, b.Apply(native.Less, gap, constant(0)), b.Apply(native.Mul, lacking, constant(-1)), lacking)
}

// A Gap is a node that is 0 where two others meet, as a − b and 1 − a/b are.
type Gap struct{ node, a, b ID }

// Gaps lists those among the factors of a node.
func (g *Graph) Gaps(product ID) (gaps []Gap) {
	varies := func(id ID) bool { return g.At(id).Varies }
	for _, id := range g.factors(product) {
		n := *g.At(id)
		if n.Op != Add {
			continue
		}
		s, a := g.constantFactor(n.Args[0])
		t, b := g.constantFactor(n.Args[1])
		if ratio := g.At(b); g.Is(a, 1) && ratio.Op == Mul && g.At(ratio.Args[1]).Op == Recip {
			a, b = ratio.Args[0], g.At(ratio.Args[1]).Args[0]
		}
		if s == -t && varies(a) && varies(b) {
			gaps = append(gaps, Gap{id, a, b})
		}
	}
	return gaps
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
func (g *Graph) factors(id ID) []ID {
	if op := g.At(id).Op; op != Mul && op != Recip {
		return []ID{id}
	}
	return g.Reach(func(id ID) bool { return g.At(id).Op != Mul && g.At(id).Op != Recip }, id)
}

// KeepApart returns id with the two sides of a gap kept apart, if it has the gap, and they are the rates of different exponentials in it.
func (g *Graph) KeepApart(id ID, gap Gap) ID {
	isSide := func(id ID) bool { return id == gap.a || id == gap.b }
	nodes := g.Reach(func(id ID) bool { return isSide(id) || !g.At(id).Op.ElementWise() }, id)
	hasOwnDecay := func(rate, other ID) bool {
		return slices.ContainsFunc(nodes, func(id ID) bool {
			if isSide(id) || g.At(id).Op != Exp {
				return false
			}
			factors := g.factors(g.At(id).Args[0])
			return slices.Contains(factors, rate) && !slices.Contains(factors, other)
		})
	}
	if !slices.Contains(nodes, gap.node) || !hasOwnDecay(gap.a, gap.b) || !hasOwnDecay(gap.b, gap.a) {
		return id
	}
	moved := g.Add(gap.a, g.Apply(Hold, g.Apply(clearance, gap.a, gap.b)))
	isKept := func(id ID) bool { return id == gap.b || !g.At(id).Op.ElementWise() }
	return g.substitute(map[ID]ID{gap.a: moved}, isKept, []ID{id})[0]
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
