package model

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/objective"
)

// abridged returns the problem on some stretches of its correlated noise, or nil. Those show both its short and its long scales,
// but would miss a narrow shape in the mean, and take a wave for its alias. So the mean must be linear.
func (p *Problem) abridged() objective.Objective {
	const stretches, worthwhile = 8, 3
	m := p.binding.Looped
	if len(m.Responses) != 1 || m.Responses[0].Correlation == nil || !p.hasOwnMeans() {
		return nil
	}
	c := m.Responses[0].Correlation
	if p.table.Len() < worthwhile*c.Enough || !p.areLinear(c.Mean) {
		return nil
	}
	var rows []int
	for k, length := 0, c.Enough/stretches; k < stretches; k++ {
		for _, row := range c.Neighbours[k*(len(c.Neighbours)-length)/(stretches-1):][:length] {
			rows = append(rows, int(row))
		}
	}
	slices.Sort(rows)
	few := *p
	few.table, few.seen, few.counted = p.table.Subset(rows), nil, nil
	if _, err := few.lowerAgain(); err != nil || !slices.Equal(few.Parameters(), p.Parameters()) {
		return nil
	}
	return &few
}

// areLinear reports whether some nodes are sums of parameters times data.
func (p *Problem) areLinear(ids ...graph.ID) (isLinear bool) {
	p.binding.Looped.Module.Inspect(func(g *graph.Graph) {
		isLinear = !slices.ContainsFunc(g.Reach(nil, ids...), func(id graph.ID) bool {
			n := g.At(id)
			isProduct := n.Op == graph.Mul && !(g.At(n.Args[0]).Varies && g.At(n.Args[1]).Varies)
			return n.Varies && !isProduct && !slices.Contains(linearOps, n.Op)
		})
	})
	return isLinear
}
