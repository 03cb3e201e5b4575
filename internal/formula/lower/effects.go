package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A Treatment says what becomes of random effects: the members of a family whose distribution has an estimated scale, or that is said to be random.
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
// An effect's negative log density is that of a standard normal number, plus its Excess.
type Natural struct{ Standard, Value, Excess graph.ID }

// A law is the distribution of some random effects.
type law struct {
	*distribution
	args []syntax.Expr
	in   *scope
	// limits are those of its support, of any truncation, and of the bounds that the model writes. Loose ones are no numbers.
	limits         [2]float64
	hasLooseLimits bool
}

func (w law) exists() bool { return w.distribution != nil && (w.canBeRandom() || w.joint != nil) }

func (l *lowerer) lawOf(name string, r *syntax.Relation) (w law) {
	stated, in := l.untruncated(r.Right)
	if w.distribution, w.in = l.distributionOf(stated), in; w.distribution == nil {
		return w
	}
	w.args, w.limits = stated.(*syntax.Call).Args, [2]float64{math.Inf(-1), math.Inf(1)}
	narrow := func(low, high float64) {
		if w.hasLooseLimits = w.hasLooseLimits || math.IsNaN(low) || math.IsNaN(high); !w.hasLooseLimits {
			w.limits = [2]float64{max(w.limits[0], low), min(w.limits[1], high)}
		}
	}
	if w.joint == nil {
		narrow(w.support.lower, w.support.upper)
	}
	if outer, in := l.expand(r.Right, nil); outer != stated {
		narrow(l.numberIn(outer.(*syntax.Call).Args[1], in), l.numberIn(outer.(*syntax.Call).Args[2], in))
	}
	for _, c := range l.Source.bounds {
		for i := 0; i < len(c.Ops) && l.isLimit(c, name); i++ {
			low, high := c.Operands[i], c.Operands[i+1]
			if c.Ops[i] == syntax.Greater || c.Ops[i] == syntax.GreaterEqual {
				low, high = high, low
			}
			if l.mentionsFamily(high, name) {
				narrow(l.numberIn(low, nil), math.Inf(1))
			} else if l.mentionsFamily(low, name) {
				narrow(math.Inf(-1), l.numberIn(high, nil))
			}
		}
	}
	return w
}

// isLimit reports whether a bound is an inequality on all the members of a family, and on nothing else.
func (l *lowerer) isLimit(c *syntax.Comparison, name string) bool {
	isOther := func(e syntax.Expr) bool {
		return !slices.Equal(l.familiesOf(e), []string{name}) && math.IsNaN(l.numberIn(e, nil))
	}
	return l.mentionsFamily(c, name) && !slices.Contains(c.Ops, syntax.Equal) && !slices.ContainsFunc(c.Operands, isOther)
}

// otherBounds returns those that are not part of the law of some effects.
func (l *lowerer) otherBounds() []*syntax.Comparison {
	return slices.DeleteFunc(slices.Clone(l.Source.bounds), func(c *syntax.Comparison) bool {
		for name := range l.effects {
			if l.mentionsFamily(c, name) {
				return true
			}
		}
		return false
	})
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
	for _, ix := range indices {
		if eq := l.equations; eq != nil && eq.system == graph.None && ix.column != nil && !slices.Contains(eq.groupings, ix.column) {
			eq.groupings = append(eq.groupings, ix.column)
		}
	}
	defer l.closeCounters(0)()
	if l.randomising++; l.randomising > syntax.MaxNesting {
		syntax.Fail(r.Span, "the distribution of %s depends on %[1]s", name.Text)
	}
	defer func() { l.randomising-- }()
	law := l.lawOf(name.Text, r)
	if f := l.families[name.Text]; !law.exists() || f != nil && len(f.defined) > 0 {
		syntax.Fail(r.Span, "new members of %s cannot be drawn from this, so its groups must stay the same", name.Text)
	}
	if standard == nil {
		return l.centreOf(law, k)
	}
	n := Natural{Standard: standard[k], Excess: g.Const(0)}
	if law.joint != nil {
		scale := l.listOf(law.args[1], law.in)[k]
		l.keepRootPositive(scale)
		n.Value = g.Add(l.centreOf(law, k), g.Mul(scale, g.InnerProduct(l.correlationRoot(r)[k][:k+1], standard)))
	} else {
		args := l.values(law.args, law.in)
		for i, a := range law.arguments {
			if a.domain == positive {
				l.keepRootPositive(args[i])
			}
		}
		n.Value, n.Excess = law.effect(g, n.Standard, args, law.limits)
	}
	if !slices.Contains(l.out.Natural, n) {
		l.out.Natural = append(l.out.Natural, n)
	}
	return n.Value
}

// keepRootPositive bounds the v of a positive argument such as sqrt(v) or 1/v, since a variance may well be 0.
func (l *lowerer) keepRootPositive(id graph.ID) {
	for op := l.g.At(id).Op; op == graph.Sqrt || op == graph.Recip; op = l.g.At(id).Op {
		id = l.g.At(id).Args[0]
	}
	l.confine(id, 0, math.Inf(1))
}

// centreOf returns that of the k'th family of a law. It lowers no scale, so that the population's model has none.
func (l *lowerer) centreOf(w law, k int) graph.ID {
	g := algebra{l.g}
	switch {
	case w.joint != nil:
		return l.listOf(w.args[0], w.in)[k]
	case w.standard == nil:
		return w.linkToSupport().apply(g, l.value(w.args[w.find(locationRole)], w.in))
	}
	centre, _ := w.place(g, l.values(w.args, w.in))
	return w.linkToSupport().apply(g, centre)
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
	if l.WholeCorrelations || l.usesAsValue(correlationName) || slices.ContainsFunc(l.Source.statements, speaksOfCorrelations) {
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
				l.out.Natural = append(l.out.Natural, Natural{parameter, l.g.InnerProduct(root[i][:j+1], root[j]), l.g.Const(0)})
			}
		}
	}
}
