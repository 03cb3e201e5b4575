package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// Hierarchy describes the random effects of a binding.
type Hierarchy struct {
	// Effects, Spreads and Correlations list parameters, and Families has the effects again, by name.
	Effects, Spreads, Correlations []int
	Families                       []Family
	// Groupings are the places of the columns that pick effects.
	Groupings []int
	// Obstacle, unless empty, says why they cannot be integrated out.
	Obstacle string
}

// Family is some effects, with the parameters that their distribution mentions, or that scale them.
type Family struct {
	Name           string
	Members, Above []int
}

// Hierarchy returns nil if the model has no random effects.
func (b *Binding) Hierarchy() *Hierarchy {
	y := *b.layout
	y.store = y.store.clone()
	l := y.newLowerer()
	effects := l.findEffects()
	y.effects = effects
	if effects == nil || y.table == nil {
		return nil
	}
	h := &Hierarchy{Effects: y.effectSlots(), Spreads: slices.Clone(b.Spreads)}
	for _, f := range y.order {
		if f.name.Text == correlationName && len(f.dimensions) == 2 {
			h.Correlations = f.slots(f.positions)
		}
		r := effects[f.name.Text]
		if r == nil {
			continue
		}
		if obstacle := l.obstacleOf(f, b); obstacle != "" {
			h.Obstacle = f.name.Text + " " + obstacle
		}
		uses := l.factorsOf(f, r, nil)
		if scale := l.loneScale(uses); scale != nil && l.isNonCentred(f, r) {
			h.Spreads = append(h.Spreads, scale.slots(scale.positions)...)
		}
		h.Families = append(h.Families, Family{f.name.Text, f.slots(f.positions), l.parametersIn(append(slices.Concat(uses...), r.Right))})
		h.Groupings = f.addGroupings(h.Groupings)
	}
	h.Spreads = slices.Compact(slices.Sorted(slices.Values(h.Spreads)))
	return h
}

func (l *lowerer) obstacleOf(f *family, b *Binding) string {
	name := f.name.Text
	r := l.effects[name]
	law := l.lawOf(name, r)
	isOther := func(s syntax.Statement) bool {
		return s != syntax.Statement(r) && l.isPrior(s) && slices.Contains(l.familiesOf(s.(*syntax.Relation).Left), name)
	}
	isUnstated := func(slot int) bool {
		return b.Region.Lower[slot] > law.limits[0] || b.Region.Upper[slot] < law.limits[1]
	}
	isTie := func(c *syntax.Comparison) bool { return l.mentionsFamily(c, name) && !l.isLimit(c, name) }
	_, isWhole := itemsOf(r.Left)[0].(*syntax.Name)
	switch {
	case !law.exists():
		return "has a distribution that is not one for random effects: those have a location and a scale, or are multi_normal, gamma, inv_gamma, exponential, weibull, loglogistic or beta"
	case len(f.defined) > 0 || !isWhole && l.asFamilies(r.Left) == nil:
		return "has members without that distribution"
	case slices.ContainsFunc(l.terms, isOther):
		return "has two distributions"
	case law.hasLooseLimits || slices.ContainsFunc(l.Source.bounds, isTie) || slices.ContainsFunc(f.slots(f.positions), b.Region.Ties):
		return "has a bound that is no number, or is not on all its members"
	case law.joint != nil && (law.limits != [2]float64{math.Inf(-1), math.Inf(1)}):
		return "is bounded, as the members of a multi_normal cannot be"
	case slices.ContainsFunc(f.slots(f.positions), isUnstated):
		return "stands where not all of its distribution's values can (write the bound, as in " + name + " > 0, or choose a distribution that keeps to it)"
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

// randomName is that of the statement which makes families random, though their scales are fixed.
const randomName = "random"

func (s *Source) findRandom() {
	isRandom := func(statement syntax.Statement) bool {
		return isCall(statement, randomName) && s.functions[randomName] == nil
	}
	for _, term := range s.terms {
		if !isRandom(term) {
			continue
		}
		for _, arg := range term.(*syntax.Call).Args {
			if m, isMember := arg.(*syntax.Member); isMember {
				arg = m.Family
			}
			name, ok := arg.(*syntax.Name)
			if !ok {
				syntax.Fail(arg.Where(), "random takes the names of families, as in random(u)")
			}
			s.random = append(s.random, name)
		}
	}
	s.terms, s.statements = slices.DeleteFunc(s.terms, isRandom), slices.DeleteFunc(slices.Clone(s.statements), isRandom)
}

func (l *lowerer) checkRandom() {
	for _, name := range l.random {
		l.known(name)
		if l.findEffects()[name.Text] == nil {
			syntax.Fail(name.Span, "random needs a family that has a distribution, as in %[1]s[site] with %[1]s ~ normal(0, 1)", name.Text)
		}
	}
}

// findEffects returns the statement of each family that is random: whose distribution has a parameter other than in its location,
// or that is the non-centred spelling of one, or that the model says is.
func (l *lowerer) findEffects() (effects map[string]*syntax.Relation) {
	for _, term := range l.terms {
		if !l.isPrior(term) {
			continue
		}
		r := term.(*syntax.Relation)
		stated, in := l.untruncated(r.Right)
		spread := stated
		if d := l.distributionOf(stated); d != nil && d.find(scaleRole) >= 0 && d.find(locationRole) >= 0 {
			spread = stated.(*syntax.Call).Args[d.find(scaleRole)]
		}
		names := l.familiesOf(r.Left)
		isNamed := slices.ContainsFunc(l.random, func(name *syntax.Name) bool { return slices.Contains(names, name.Text) })
		for _, name := range names {
			f := l.families[name]
			if f == nil || isCall(stated, "dirichlet") || !isNamed && !l.mentions(spread, in, l.isParameter) && !l.isNonCentred(f, r) {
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

func (l *lowerer) untruncated(e syntax.Expr) (syntax.Expr, *scope) {
	stated, in := l.expand(e, nil)
	if l.distributionOf(stated) != nil && isCall(stated, "truncated") {
		return l.expand(stated.(*syntax.Call).Args[0], in)
	}
	return stated, in
}

// isNonCentred reports whether a column indexes a family that is centred on 0, and used only times a factor whose parameters are single, or have no distribution.
func (l *lowerer) isNonCentred(f *family, r *syntax.Relation) bool {
	stated, in := l.expand(r.Right, nil)
	d := l.distributionOf(stated)
	if d == nil || d.logScale || d.find(locationRole) < 0 || !f.isIndexedByRows() {
		return false
	}
	args := stated.(*syntax.Call).Args
	isMoved := func(e syntax.Expr) bool { return l.numberIn(e, in) != 0 }
	centres, _ := l.expand(args[d.find(locationRole)], in)
	if slices.ContainsFunc(itemsOf(centres), isMoved) || l.mentions(args[d.find(scaleRole)], in, l.isParameter) {
		return false
	}
	isShrunk := func(e syntax.Expr, in *scope) bool {
		member, ok := e.(*syntax.Member)
		return ok && l.isParameter(e, in) && slices.ContainsFunc(l.terms, func(term syntax.Statement) bool {
			return l.isPrior(term) && slices.Contains(l.familiesOf(term.(*syntax.Relation).Left), member.Family.Text)
		})
	}
	isUnscaled := func(factors []syntax.Expr) bool {
		product := &syntax.Tuple{Items: factors}
		return !l.mentions(product, nil, l.isParameter) || l.mentions(product, nil, isShrunk)
	}
	uses := l.factorsOf(f, r, func(term syntax.Expr) bool { return l.mentions(term, nil, l.isParameter) })
	return uses != nil && !slices.ContainsFunc(uses, isUnscaled)
}

// numberIn returns the value of an expression, or NaN if it is no constant.
func (l *lowerer) numberIn(e syntax.Expr, in *scope) float64 {
	if l.mentions(e, in, l.isParameter) || l.mentionsColumn(e, in) {
		return math.NaN()
	}
	value := math.NaN()
	attempt(func() graph.ID { value = l.constantOr(l.limitValue(e, in), value); return graph.None })
	return value
}

// factorsOf returns what multiplies or divides each use of a family, other than in its distribution, in bounds, or by a label.
// The factors of a sum count too if both its terms pass a test, which may be nil.
func (l *lowerer) factorsOf(f *family, r *syntax.Relation, adapts func(term syntax.Expr) bool) (uses [][]syntax.Expr) {
	isOpen := func(index syntax.Expr) bool {
		name, isName := index.(*syntax.Name)
		return l.mentionsColumn(index, nil) || isName && !l.isLabel(name.Text)
	}
	var walk func(e syntax.Expr, factors []syntax.Expr)
	walk = func(e syntax.Expr, factors []syntax.Expr) {
		switch e := e.(type) {
		case *syntax.Name:
			if e.Text == f.name.Text {
				uses = append(uses, nil)
			}
		case *syntax.Member:
			if e.Family.Text == f.name.Text && slices.ContainsFunc(e.Indices, isOpen) {
				uses = append(uses, factors)
			}
			return
		case *syntax.Unary:
			walk(e.X, factors)
			return
		case *syntax.Binary:
			if e.Op == syntax.Times || e.Op == syntax.Over {
				walk(e.X, append(slices.Clip(factors), e.Y))
				factors = append(slices.Clip(factors), e.X)
				if e.Op == syntax.Over {
					factors = nil
				}
				walk(e.Y, factors)
				return
			}
			if (e.Op == syntax.Plus || e.Op == syntax.Minus) && adapts != nil && adapts(e.X) && adapts(e.Y) {
				walk(e.X, factors)
				walk(e.Y, factors)
				return
			}
		}
		for _, child := range syntax.Children(e) {
			walk(child, nil)
		}
	}
	for _, s := range l.Source.statements {
		if s != syntax.Statement(r) && !syntax.IsCondition(s) {
			walk(s, nil)
		}
	}
	return uses
}

// loneScale returns the parameter that is a factor in each use and serves nothing else, so that its sign means nothing; or nil.
func (l *lowerer) loneScale(uses [][]syntax.Expr) *family {
	if uses == nil {
		return nil
	}
	for _, f := range l.order {
		isIt := func(e syntax.Expr) bool { name, ok := e.(*syntax.Name); return ok && name.Text == f.name.Text }
		lacksIt := func(factors []syntax.Expr) bool {
			return !slices.ContainsFunc(factors, func(e syntax.Expr) bool { return slices.ContainsFunc(operandsOf(e, syntax.Times), isIt) })
		}
		if slices.ContainsFunc(uses, lacksIt) {
			continue
		}
		count := 0
		for _, s := range l.Source.statements {
			if r, ok := s.(*syntax.Relation); syntax.IsCondition(s) || ok && isIt(r.Left) {
				continue
			}
			syntax.Walk(s, func(e syntax.Expr) {
				if isIt(e) {
					count++
				}
			})
		}
		if count == len(uses) {
			return f
		}
	}
	return nil
}

func (l *lowerer) mentionsFamily(e syntax.Expr, name string) bool {
	return l.mentions(e, nil, func(e syntax.Expr, _ *scope) bool {
		if m, ok := e.(*syntax.Member); ok {
			e = m.Family
		}
		own, ok := e.(*syntax.Name)
		return ok && own.Text == name
	})
}

// parametersIn lists those that some expressions mention, other than effects.
func (l *lowerer) parametersIn(expressions []syntax.Expr) (slots []int) {
	for _, f := range l.order {
		if l.effects[f.name.Text] == nil && l.mentionsFamily(&syntax.Tuple{Items: expressions}, f.name.Text) {
			slots = append(slots, f.slots(f.positions)...)
		}
	}
	return slots
}

// AreIn reports whether a node depends on the effects.
func (h *Hierarchy) AreIn(g *graph.Graph, id graph.ID) bool {
	return slices.ContainsFunc(g.Reach(nil, id), func(id graph.ID) bool {
		_, isEffect := slices.BinarySearch(h.Effects, int(g.At(id).Ref))
		return g.At(id).Op == graph.Param && isEffect
	})
}

// Shrunk returns the places of the columns which pick members that have a prior, and yet are no random effects.
func (b *Binding) Shrunk() (places []int) {
	l := b.layout.newLowerer()
	effects := l.findEffects()
	for _, term := range l.terms {
		if !l.isPrior(term) {
			continue
		}
		for _, name := range l.familiesOf(term.(*syntax.Relation).Left) {
			if f := l.families[name]; f != nil && effects[name] == nil {
				places = f.addGroupings(places)
			}
		}
	}
	return places
}

// addGroupings adds to some places those of the columns that index f.
func (f *family) addGroupings(places []int) []int {
	for _, u := range f.uses {
		for _, ix := range u.indices {
			if ix.column != nil && !slices.Contains(places, ix.column.place) {
				places = append(places, ix.column.place)
			}
		}
	}
	return places
}
