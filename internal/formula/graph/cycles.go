package graph

import (
	"math"
	"slices"
)

// Cycles returns the argument of a node that repeats, such as a sine or a remainder, in its periods. It is None for any other node.
func (g *Graph) Cycles(id ID) ID {
	if n := *g.At(id); n.Op.Is(Periodic) {
		return g.Scale(1/(2*math.Pi), n.Args[0])
	}
	if _, whole := g.wholePeriods(id); whole != None {
		return g.At(whole).Args[0]
	}
	return None
}

// wholePeriods returns the term that a remainder takes away, and the floor that counts its periods; or None.
func (g *Graph) wholePeriods(id ID) (term, whole ID) {
	n := *g.At(id)
	for i := 0; n.Op == Add && i < len(n.Operands()); i++ {
		for _, factor := range g.Reach(func(id ID) bool { return g.At(id).Op != Mul }, n.Args[i]) {
			if g.At(factor).Op == Floor && !slices.Contains(g.Reach(nil, n.Args[1-i]), factor) {
				return n.Args[i], factor
			}
		}
	}
	return None, None
}

// AsWaves puts the first harmonic in place of each remainder that the parameters move, so that a reader finds its period and its epoch.
func (g *Graph) AsWaves(roots ...ID) []ID {
	nodes := g.Reach(nil, roots...)
	if !slices.ContainsFunc(nodes, func(id ID) bool { return g.At(id).Op == Floor && g.At(id).Varies }) {
		return roots
	}
	waves := map[ID]ID{}
	for _, id := range nodes {
		term, whole := g.wholePeriods(id)
		if whole == None || !g.At(whole).Varies || !g.At(whole).HasLanes() {
			continue
		}
		sine := g.Apply(Sin, g.Scale(2*math.Pi, g.withoutPartPeriods(g.At(whole).Args[0])))
		waves[id] = g.Neg(g.Substitute(map[ID]ID{whole: g.Shift(0.5, g.Scale(-1/math.Pi, sine))}, term)[0])
	}
	return g.Substitute(waves, roots...)
}

// withoutPartPeriods takes a term such as P/2 out of (t − t0 + P/2)/P.
func (g *Graph) withoutPartPeriods(cycles ID) ID {
	frequency, time := g.Factor(cycles)
	ofPeriod, rest := g.factors(frequency), g.Const(0)
	for _, term := range g.Terms(time) {
		if _, part := g.constantFactor(term); !g.At(part).Varies || !slices.Contains(ofPeriod, part) {
			rest = g.Add(rest, term)
		}
	}
	return g.Mul(frequency, rest)
}
