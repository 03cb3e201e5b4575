package mixed

import (
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/linalg"
)

// A task is what a program computes. Each is given the sources that vary by row, and then any coefficients.
type task uint8

const (
	// These differentiate a sum over the rows in every source: that of the term, of its first derivatives in the effects, or of its second, each times a coefficient.
	slopesOfTerms task = iota
	slopesOfFirsts
	slopesOfSeconds

	termValues
	termsAndDerivatives // first and second, in the effects
	naturalValues
)

type programs [naturalValues + 1]func() *vm.Program

// A compiler differentiates a pooled term. Order lists the sources that vary by row.
type compiler struct {
	*Model
	module *vm.Module
	g      *graph.Graph
	pooled *graph.Pooled
	order  []int
	care   graph.Care
}

func (m *Model) compile(c *compiler) {
	c.care = graph.Careful
	c.addExcesses()
	c.pooled.Roots[0] = c.g.AsJets(c.pooled.Roots[0])[0]
	m.isQuadratic = !slices.ContainsFunc(c.g.Reach(nil, c.derivatives()[slopesOfSeconds]...), func(id graph.ID) bool {
		return c.g.At(id).Op == graph.Param && slices.Contains(c.order[:m.effects], int(c.g.At(id).Ref))
	})
	naturals := c.findNaturals()
	m.FixedEffects = sync.OnceValue(func() (places []int) {
		c.module.Inspect(func(*graph.Graph) { places = c.findFixedEffects() })
		return places
	})
	for i, care := range [...]graph.Care{graph.Fast, graph.Careful} {
		own, p := *c, &m.programs[i]
		own.care = care
		for t := range termValues {
			p[t] = c.module.Lazy(func() vm.Spec { return own.weighted(own.derivatives()[t]) })
		}
		p[termValues] = c.module.Lazy(func() vm.Spec { return own.spec(0, c.pooled.Roots[0]) })
		p[termsAndDerivatives] = c.module.Lazy(func() vm.Spec { return own.spec(0, slices.Concat(own.derivatives()...)...) })
		p[naturalValues] = c.module.Lazy(func() vm.Spec { return c.spec(0, naturals...) })
	}
}

func (c *compiler) slopes(root graph.ID) []graph.ID { return c.g.Jacobian(root, c.sources, c.care) }

// derivatives returns the term, its first derivatives in the effects, and its second in their pairs.
func (c *compiler) derivatives() [][]graph.ID {
	firsts := pick(c.slopes(c.pooled.Roots[0]), c.order[:c.effects])
	var seconds []graph.ID
	for a, first := range firsts {
		seconds = append(seconds, pick(c.slopes(first), c.order[:a+1])...)
	}
	return [][]graph.ID{c.pooled.Roots[:1], firsts, seconds}
}

// byRow puts inputs in place of the sources that vary by row.
func (c *compiler) byRow(roots ...graph.ID) []graph.ID {
	inputs := map[graph.ID]graph.ID{}
	for i, source := range c.order {
		inputs[c.g.Param(source)] = c.g.Input(i)
	}
	return c.g.Substitute(inputs, c.g.SolveJets(c.care, roots...)...)
}

func (c *compiler) spec(coefficients int, lanes ...graph.ID) vm.Spec {
	spec := vm.Spec{Lanes: c.byRow(lanes...), Hot: c.care == graph.Fast, Throughout: c.joinsRows}
	for i := range len(c.order) + coefficients {
		spec.Inputs = append(spec.Inputs, c.g.Input(i))
	}
	return spec
}

func (c *compiler) weighted(terms []graph.ID) vm.Spec {
	g, sum := c.g, c.g.Const(0)
	for i, term := range terms {
		sum = g.Add(sum, g.Mul(g.Input(len(c.order)+i), term))
	}
	slopes := c.slopes(sum)
	lanes := pick(slopes, c.order)
	for _, p := range c.plain {
		lanes = append(lanes, slopes[p.source])
	}
	spec := c.spec(len(terms), lanes...) // all at once, so that they share one solution of any equations
	for _, slope := range spec.Lanes[len(c.order):] {
		spec.Values = append(spec.Values, g.Total(slope, graph.Rows))
	}
	spec.Lanes = spec.Lanes[:len(c.order)]
	return spec
}

// findNaturals returns the value of each, followed by those of its slopes that are not 0.
func (c *compiler) findNaturals() (lanes []graph.ID) {
	membersOf := func(source int) []int32 { return c.pooled.Sources[source].Members(c.module.Data.Indices, c.rows) }
	for pair := range slices.Chunk(c.pooled.Roots[1:], naturalRoots) {
		standard := *c.g.At(pair[0])
		if standard.Op != graph.Param {
			continue
		}
		n := natural{slots: membersOf(int(standard.Ref))}
		lanes = append(lanes, pair[1])
		for source, slope := range c.slopes(pair[1]) {
			if !c.g.Is(slope, 0) {
				n.sources, lanes = append(n.sources, membersOf(source)), append(lanes, slope)
			}
		}
		c.naturals = append(c.naturals, n)
	}
	return lanes
}

// findFixedEffects returns the places of the parameters in which the term is quadratic, together with the effects; or nil if they are only so one at a time.
func (c *compiler) findFixedEffects() (places []int) {
	firsts, linear := c.slopes(c.pooled.Roots[0]), slices.Clone(c.order[:c.effects])
	dependsOn := func(sources []int, ids ...graph.ID) bool {
		return slices.ContainsFunc(c.g.Reach(nil, ids...), func(id graph.ID) bool {
			return c.g.At(id).Op == graph.Param && slices.Contains(sources, int(c.g.At(id).Ref))
		})
	}
	for source, first := range firsts {
		second := c.slopes(first)[source]
		if !slices.Contains(linear, source) && !c.g.Is(second, 0) && !dependsOn(append(slices.Clip(linear[:c.effects]), source), second) {
			linear = append(linear, source)
		}
	}
	for _, source := range linear[c.effects:] {
		if dependsOn(linear, pick(c.slopes(firsts[source]), linear)...) {
			return nil
		}
		places = append(places, pick(c.placeOf, linalg.Distinct(c.pooled.Sources[source].Members(c.module.Data.Indices, c.rows), c.dim))...)
	}
	return slices.Compact(slices.Sorted(slices.Values(places)))
}

// addExcesses shares out among its rows whatever each effect's negative log density has beyond that of a standard normal number.
func (c *compiler) addExcesses() {
	data, uses := c.module.Data, make([]float64, c.dim)
	var members [][]int32
	var excesses []graph.ID
	for roots := range slices.Chunk(c.pooled.Roots[1:], naturalRoots) {
		if standard := c.g.At(roots[0]); standard.Op == graph.Param && !c.g.Is(roots[2], 0) {
			members, excesses = append(members, c.pooled.Sources[standard.Ref].Members(data.Indices, c.rows)), append(excesses, roots[2])
		}
	}
	for _, slot := range slices.Concat(members...) {
		uses[slot]++
	}
	c.hasExcess = excesses != nil
	others := c.g.Reach(nil, c.pooled.Roots[0])
	for _, id := range c.g.Reach(nil, excesses...) {
		if n := c.g.At(id); n.Op == graph.Param && !slices.Contains(others, id) {
			c.shapes = append(c.shapes, c.pooled.Sources[n.Ref].Slot(data.Indices, 0))
		}
	}
	for i, excess := range excesses {
		shares := make([]float64, data.All())
		for row, slot := range members[i] {
			shares[row] = 1 / uses[slot]
		}
		data.Columns = append(slices.Clip(data.Columns), shares)
		c.pooled.Roots[0] = c.g.Add(c.pooled.Roots[0], c.g.Mul(c.g.Column(len(data.Columns)-1), excess))
	}
}
