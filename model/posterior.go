package model

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/objective"
)

// describePosterior adds what only a sampler needs.
func (p *Problem) describePosterior(d objective.Description) objective.Description {
	m := p.binding.Looped
	if p.table == nil && m.Likelihoods == 0 && m.Module.Graph.Is(m.Penalty, 0) {
		d.Kind = objective.Likelihood // it is nothing but priors
	}
	d.Levels = p.levels
	m.Module.Inspect(func(g *graph.Graph) { d.Redundant = isRedundant(g, m.RowTerm, m.Module.Dim) })
	return d
}

func (p *Problem) prepareLevels() {
	m := p.binding.Looped.Module
	p.levels = nil
	for _, l := range p.binding.Looped.Levels {
		location, scale := m.NewFunction(l.Location), m.NewFunction(l.Scale)
		newPrior := func() (_, _ objective.Evaluator) { return p.evaluatorOf(location), p.evaluatorOf(scale) }
		p.levels = append(p.levels, objective.Level{Members: l.Members, Logarithmic: l.Logarithmic, NonCentred: l.NonCentred,
			Above: parametersOf(m.Graph, l.Location, l.Scale), Scales: parametersOf(m.Graph, l.Scale), NewPrior: newPrior})
	}
}

func (p *Problem) evaluatorOf(f *vm.Function) *evaluator {
	e := &evaluator{f: f.NewEvaluator()}
	e.n, e.dim = p.Size()
	e.batch.Range(0, e.n)
	return e
}

func parametersOf(g *graph.Graph, roots ...graph.ID) (slots []int) {
	for _, id := range g.Reach(nil, roots...) {
		for i := 0; g.At(id).Op == graph.Param && i < g.At(id).Size; i++ {
			slots = append(slots, int(g.At(id).Ref)+i)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slots)))
}

// isRedundant reports whether a large model is a network, which weighs many like units, or a factorisation, which multiplies two families.
func isRedundant(g *graph.Graph, rowTerm graph.ID, dim int) bool {
	const fewestParameters, fewestUnits = 50, 5
	isUnit := func(n *graph.Node) bool {
		if n.Op == graph.Take { // as when several outputs share the units
			n = g.At(n.Args[0])
		}
		name := n.Op.Info().Name
		return n.Size >= fewestUnits && n.HasLanes() && (name == "tanh" || n.Op == graph.Sigmoid || n.Op == graph.Softplus || n.Op == graph.Max)
	}
	isFactor := func(n *graph.Node) bool { return n.Op == graph.Gather && n.Size > 1 }
	return dim >= fewestParameters && slices.ContainsFunc(g.Reach(nil, rowTerm), func(id graph.ID) bool {
		n := g.At(id)
		if n.Op != graph.Mul {
			return n.Op == graph.PairDot
		}
		a, b := g.At(n.Args[0]), g.At(n.Args[1])
		return a.Varies && b.Varies && (!a.HasLanes() && isUnit(b) || isFactor(a) && isFactor(b))
	})
}
