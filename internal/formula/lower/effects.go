package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A Treatment says what becomes of random effects: the members of a family whose distribution has an estimated scale.
type Treatment uint8

const (
	// Jointly makes them parameters with a prior, like any other.
	Jointly Treatment = iota
	// AtCentre puts each at the centre of its distribution, which leaves the model of the population.
	AtCentre
	// Standardised makes the parameter of each a standard normal number, from which the member follows. No prior is left for them.
	Standardised
)

// Natural is what a standardised parameter stands for. Both may differ from row to row.
type Natural struct{ Standard, Value graph.ID }

// Hierarchy describes the random effects of a binding.
type Hierarchy struct {
	// Effects, Spreads and Correlations list parameters.
	Effects, Spreads, Correlations []int
	// Groupings are the places of the columns that pick effects.
	Groupings []int
	// Obstacle, unless empty, says why they cannot be integrated out.
	Obstacle string
}

// Hierarchy returns nil if the model has no random effects.
func (b *Binding) Hierarchy() *Hierarchy {
	y := *b.layout
	y.store = y.store.clone()
	l := y.newLowerer()
	if y.effects = l.findEffects(); y.effects == nil || y.table == nil {
		return nil
	}
	h := &Hierarchy{Effects: y.effectSlots(), Spreads: b.Spreads}
	for _, f := range y.order {
		if f.name.Text == correlationName && len(f.dimensions) == 2 {
			h.Correlations = f.slots(f.positions)
		}
		if y.effects[f.name.Text] == nil {
			continue
		}
		if obstacle := l.obstacleOf(f, b); obstacle != "" {
			h.Obstacle = f.name.Text + " " + obstacle
		}
		for _, u := range f.uses {
			for _, ix := range u.indices {
				if ix.column != nil && !slices.Contains(h.Groupings, ix.column.place) {
					h.Groupings = append(h.Groupings, ix.column.place)
				}
			}
		}
	}
	return h
}

func (l *lowerer) obstacleOf(f *family, b *Binding) string {
	r := l.effects[f.name.Text]
	stated, _ := l.expand(r.Right, nil)
	d := l.distributionOf(stated)
	isBounded := func(slot int) bool {
		return b.Region.Ties(slot) || !math.IsInf(b.Region.Upper[slot], 0) || b.Region.Lower[slot] > d.support.lower && !math.IsInf(b.Region.Lower[slot], 0)
	}
	isOther := func(s syntax.Statement) bool {
		return s != syntax.Statement(r) && l.isPrior(s) && slices.Contains(l.familiesOf(s.(*syntax.Relation).Left), f.name.Text)
	}
	_, isWhole := itemsOf(r.Left)[0].(*syntax.Name)
	switch {
	case d == nil || !d.gaussian && d.joint == nil:
		return "has a distribution other than normal, lognormal and multi_normal"
	case len(f.defined) > 0 || !isWhole && l.asFamilies(r.Left) == nil:
		return "has members without that distribution"
	case slices.ContainsFunc(l.terms, isOther):
		return "has two distributions"
	case slices.ContainsFunc(f.slots(f.positions), isBounded):
		return "is bounded (a lognormal distribution keeps it positive without that)"
	}
	return ""
}

// familiesOf names those on a left side, or returns nil if it holds anything but all their members.
func (l *lowerer) familiesOf(left syntax.Expr) (names []string) {
	isNoColumn := func(e syntax.Expr) bool { return !l.mentionsColumn(e, nil) }
	for _, item := range itemsOf(left) {
		if m, ok := item.(*syntax.Member); ok && !slices.ContainsFunc(m.Indices, isNoColumn) {
			item = m.Family
		}
		name, ok := item.(*syntax.Name)
		if !ok || l.families[name.Text] != nil && len(l.families[name.Text].dimensions) == 0 {
			return nil
		}
		names = append(names, name.Text)
	}
	return names
}

// findEffects returns the statement of each family whose distribution has a parameter other than in its location.
func (l *lowerer) findEffects() (effects map[string]*syntax.Relation) {
	for _, term := range l.terms {
		if !l.isPrior(term) {
			continue
		}
		r := term.(*syntax.Relation)
		stated, in := l.expand(r.Right, nil)
		spread := stated
		if d := l.distributionOf(stated); d != nil && d.find(scaleRole) >= 0 {
			spread = stated.(*syntax.Call).Args[d.find(scaleRole)]
		}
		for _, name := range l.familiesOf(r.Left) {
			if l.families[name] == nil || !l.mentions(spread, in, l.isParameter) || isCall(stated, "dirichlet") {
				continue
			}
			if effects == nil {
				effects = map[string]*syntax.Relation{}
			}
			effects[name] = r
		}
	}
	return effects
}

func (y *layout) makesEffects(s syntax.Statement) bool {
	for _, r := range y.effects {
		if s == syntax.Statement(r) {
			return true
		}
	}
	return false
}

func (y *layout) effectSlots() (slots []int) {
	for _, f := range y.order {
		if y.effects[f.name.Text] != nil {
			slots = append(slots, f.slots(f.positions)...)
		}
	}
	return slots
}

// randomEffect returns members of a family that r makes random.
func (l *lowerer) randomEffect(r *syntax.Relation, name *syntax.Name, indices []index) graph.ID {
	g, fellows := algebra{l.g}, l.familiesOf(r.Left)
	k := slices.Index(fellows, name.Text)
	var standard []graph.ID
	for _, fellow := range fellows[:k+1] {
		if l.Treatment == Standardised {
			standard = append(standard, l.parameters(&syntax.Name{Span: name.Span, Text: fellow}, indices))
		}
	}
	l.checkGrouping(r, k, indices)
	defer l.closeCounters(0)()
	if l.randomising++; l.randomising > syntax.MaxNesting {
		syntax.Fail(r.Span, "the distribution of %s depends on %[1]s", name.Text)
	}
	defer func() { l.randomising-- }()
	stated, in := l.expand(r.Right, nil)
	args := stated.(*syntax.Call).Args
	value := l.listOf(args[0], in)[k]
	if standard != nil {
		value = g.Add(value, g.Mul(l.listOf(args[1], in)[k], g.InnerProduct(l.correlationRoot(r)[k][:k+1], standard)))
	}
	if l.distributionOf(stated).logScale {
		value = g.Apply(graph.Exp, value)
	}
	if standard != nil && !slices.Contains(l.out.Natural, Natural{standard[k], value}) {
		l.out.Natural = append(l.out.Natural, Natural{standard[k], value})
	}
	return value
}

// checkGrouping refuses members whose distribution uses columns, in rows that belong to others.
func (l *lowerer) checkGrouping(r *syntax.Relation, k int, indices []index) {
	m, isMember := itemsOf(r.Left)[k].(*syntax.Member)
	if !isMember || l.pinned != nil || !l.mentionsColumn(r.Right, nil) {
		return
	}
	for i, own := range l.indices(m.Indices, false, nil) {
		if indices[i].column != own.column {
			syntax.Fail(indices[i].Span, "the distribution of %s uses columns, so its index must be %s", m.Family.Text, l.spelling(m.Indices[i]))
		}
	}
}

// correlationRoot returns the Cholesky factor of the correlations among a statement's families. Unless the
// model speaks of them, their parameters are partial correlations, any values of which make a valid matrix.
func (l *lowerer) correlationRoot(r *syntax.Relation) [][]graph.ID {
	g, root := algebra{l.g}, l.correlations(itemsOf(r.Left))
	if l.usesAsValue(correlationName) || slices.ContainsFunc(l.Source.statements, speaksOfCorrelations) {
		root, _ = g.cholesky(root)
		return root
	}
	for _, row := range root {
		left := g.Const(1)
		for j, partial := range row {
			row[j], left = g.Mul(partial, left), g.Mul(left, g.Apply(graph.Sqrt, g.Complement(g.Square(partial))))
		}
	}
	return root
}

func speaksOfCorrelations(s syntax.Statement) (speaks bool) {
	if d, ok := s.(*syntax.Definition); ok && speaksOfCorrelations(d.Target) {
		return true
	}
	syntax.Walk(s, func(e syntax.Expr) {
		m, ok := e.(*syntax.Member)
		speaks = speaks || ok && m.Family.Text == correlationName
	})
	return speaks
}

// noteCorrelations tells what the parameter of each stands for.
func (l *lowerer) noteCorrelations() {
	for _, term := range l.terms {
		if l.Treatment != Standardised || !l.makesEffects(term) {
			continue
		}
		r := term.(*syntax.Relation)
		root := l.correlationRoot(r)
		for i, row := range l.correlations(itemsOf(r.Left)) {
			for j, parameter := range row[:i] {
				l.out.Natural = append(l.out.Natural, Natural{parameter, l.g.InnerProduct(root[i][:j+1], root[j])})
			}
		}
	}
}
