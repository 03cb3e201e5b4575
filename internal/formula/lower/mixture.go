package lower

import (
	"maps"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

const maxComponents = 1 << 12 // of a mixture that is written out

// A component is one distribution of a mixture, or one for each plane of its turns.
type component struct {
	weight, density graph.ID
	turns           []turn
}

func (l *lowerer) components(q question, e syntax.Expr, in *scope) (parts []component) {
	g := l.g
	l.step(e)
	written := e
	e, in = l.expand(e, in)
	if sum, ok := e.(*syntax.Binary); ok && sum.Op == syntax.Plus {
		parts = append(l.components(q, sum.X, in), l.components(q, sum.Y, in)...)
		if len(parts) > maxComponents {
			syntax.Fail(sum.Y.Where(), "more than %d distributions are added here; repeat one with sum(k=1..N, …)", maxComponents)
		}
		return parts
	}
	if !l.mentionsDistribution(e, in) {
		syntax.Fail(written.Where(), "this is not a distribution; a mixture is a sum of distributions, each times a weight")
	}
	weigh := func(parts []component, factor graph.ID) []component {
		for i := range parts {
			parts[i].weight = g.Mul(parts[i].weight, factor)
		}
		return parts
	}
	switch e := e.(type) {
	case *syntax.Binary:
		switch left, right := l.mentionsDistribution(e.X, in), l.mentionsDistribution(e.Y, in); {
		case e.Op == syntax.Times && !left:
			factor := l.weight(e.X, in)
			return weigh(l.components(q, e.Y, in), factor)
		case e.Op == syntax.Times && !right:
			return weigh(l.components(q, e.X, in), l.weight(e.Y, in))
		case e.Op == syntax.Over && !right:
			return weigh(l.components(q, e.X, in), g.Div(g.Const(1), l.value(e.Y, in)))
		}
	case *syntax.Call:
		if isCall(e, "if") || l.distributionOf(e) != nil {
			return []component{{weight: g.Const(1), density: l.ask(q, e, in)}}
		}
		if isCall(e, "sum") && len(e.Args) == 2 {
			r, c := l.rangeOf(e.Args[0], in)
			l.turns(c, r.Span, func(t turn) {
				defer l.onlyIf(t.live)()
				for _, part := range l.components(q, e.Args[1], in.with(scope{name: r.Counter.Text, counter: t.counter})) {
					part.turns = append(part.turns, t)
					parts = append(parts, part)
				}
			})
			return parts
		}
	}
	syntax.Fail(e.Where(), "distributions can only be weighted and added")
	return nil
}

// weight lowers a mixture's weight, and keeps the parameter in p or 1 − p from making it negative.
func (l *lowerer) weight(e syntax.Expr, in *scope) graph.ID {
	id := l.value(e, in)
	switch e, in := l.expand(e, in); e := e.(type) {
	case *syntax.Binary:
		if top, ok := l.g.Constant(l.value(e.X, in)); ok && e.Op == syntax.Minus {
			l.keepWithin(l.value(e.Y, in), math.Inf(-1), top)
			return id
		}
	case *syntax.Member:
		l.noteFamily(e, id, in)
	}
	l.keepWithin(id, 0, math.Inf(1))
	return id
}

// noteFamily puts weights that a counter runs over on the simplex: one simplex for each value of their other indices.
func (l *lowerer) noteFamily(m *syntax.Member, id graph.ID, in *scope) {
	if l.bounds == nil || l.rules[m.Family.Text] != nil {
		return
	}
	f := l.known(l.familyName(m.Family, in))
	if len(f.defined) > 0 {
		return
	}
	indices := l.indices(m.Indices, l.dotted[f.name.Text], in)
	used := l.standing(id)
	groups := map[int][]int{}
	for _, position := range f.positions {
		if _, found := slices.BinarySearch(used, int(f.slot[position])); !found {
			continue
		}
		key := 0
		for i, d := range f.dimensions {
			if len(indices[i].affine.Steps) == 0 {
				key += int(position) / d.stride % d.size * d.stride
			}
		}
		groups[key] = append(groups[key], int(f.slot[position]))
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		l.share(groups[key])
	}
}

// noteShares puts all of a mixture's weights on one simplex if they are different parameters, since only their ratios count.
func (l *lowerer) noteShares(parts []component) {
	var slots []int
	for _, part := range parts {
		if l.bounds == nil || l.g.At(part.weight).HasLanes() || l.standing(part.weight) == nil {
			return
		}
		slots = append(slots, l.standing(part.weight)...)
	}
	slices.Sort(slots)
	if len(slices.Compact(slices.Clone(slots))) == len(slots) {
		l.share(slots)
	}
}

// share makes the sorted slots sum to 1. Mixtures with a weight in common have only one scale between
// them to fix, so their simplexes merge.
func (l *lowerer) share(slots []int) {
	if len(slots) < 2 {
		return
	}
	all := slots
	for _, slot := range slots {
		if i, ok := l.simplexOf[slot]; ok {
			all, l.bounds.Simplexes[i] = append(all, l.bounds.Simplexes[i]...), nil
		}
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	for _, slot := range all {
		l.simplexOf[slot] = len(l.bounds.Simplexes)
	}
	l.bounds.Simplexes = append(l.bounds.Simplexes, all)
}

// logMixture is log Σ w·exp(density) − log Σ w, taken about its largest term so that it stays finite far from every component.
func (l *lowerer) logMixture(parts []component) graph.ID {
	g := algebra{l.g}
	over := func(op graph.Op, term func(component) graph.ID) graph.ID {
		result := l.identity(op)
		for _, part := range parts {
			x := term(part)
			for _, t := range part.turns {
				x = l.reduce(op, x, t)
			}
			result = g.Apply(op, result, x)
		}
		return result
	}
	const leastWeight = 1e-300 // keeps a weight of 0 from overflowing its exp; a negative weight gives NaN
	top := over(graph.Max, func(c component) graph.ID { return g.Add(c.density, g.log(g.Shift(leastWeight, c.weight))) })
	top = g.Apply(graph.Hold, g.Apply(graph.Max, top, g.Const(-math.MaxFloat64)))
	mass := over(graph.Add, func(c component) graph.ID { return g.Mul(c.weight, g.Apply(graph.Exp, g.Sub(c.density, top))) })
	return g.sum(top, g.log(mass), g.Neg(g.log(over(graph.Add, func(c component) graph.ID { return c.weight }))))
}
