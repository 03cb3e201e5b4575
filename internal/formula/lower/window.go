package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/table"
)

// Choosing rows by their response changes its distribution. A window truncates that; any other such condition is refused.

// conjuncts lists the conditions that e joins with and, with each link of a chain of comparisons as one.
func conjuncts(e syntax.Expr) (all []syntax.Expr) {
	switch e := e.(type) {
	case *syntax.Binary:
		if e.Op == syntax.And {
			return append(conjuncts(e.X), conjuncts(e.Y)...)
		}
	case *syntax.Comparison:
		for i := range e.Ops {
			all = append(all, &syntax.Comparison{Span: e.Span, Ops: e.Ops[i : i+1], Operands: e.Operands[i : i+2]})
		}
		return all
	}
	return []syntax.Expr{e}
}

// columnsOf returns the places of those that an expression reads.
func (s *Source) columnsOf(e syntax.Expr, h Header) table.Selection {
	needs, _ := s.narrowedTo(e).Needs(h) // any mistake shows when the whole is read
	return needs
}

// narrowedTo returns one of the source's expressions as a source of its own, with the same definitions.
func (s Source) narrowedTo(e syntax.Expr) *Source {
	s.terms, s.members, s.dynamics = []syntax.Expr{e}, nil, dynamics{}
	return &s
}

func placesIn(s table.Selection) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Numbers, s.Labels))))
}

// conditionsOn returns the parts of the condition on rows that read all of a likelihood's left side.
func (l *lowerer) conditionsOn(r *syntax.Relation) []syntax.Expr {
	if l.Where == nil {
		return nil
	}
	return l.partsOn(r, l.Where, conjuncts(l.Where.terms[0]))
}

// partsOn keeps those of some parts of a source that read all of a likelihood's left side.
func (l *lowerer) partsOn(r *syntax.Relation, source *Source, parts []syntax.Expr) []syntax.Expr {
	if l.isPrior(r) || !l.mentionsDistribution(r.Right, nil) {
		return nil
	}
	stated, _ := l.expand(r.Right, nil)
	if d := l.distributionOf(stated); d != nil && d.classes {
		return nil // choosing classes leaves a classifier of those
	}
	response := placesIn(l.columnsOf(r.Left, l.header))
	return slices.DeleteFunc(parts, func(part syntax.Expr) bool {
		read := placesIn(source.columnsOf(part, l.header))
		return source.dropsBlanks(part) || slices.ContainsFunc(response, func(place int) bool { return !slices.Contains(read, place) })
	})
}

// checkWeighing refuses weights that choose rows by their response, y, unless they do so just as the distribution is truncated.
func (l *lowerer) checkWeighing(r *syntax.Relation, y graph.ID) {
	if l.Weighing == nil || len(l.partsOn(r, l.Weighing, slices.Clone(l.Weighing.terms))) == 0 {
		return
	}
	const advice = "Give a window as Options.Where, which allows for it, or write truncated(distribution, low, high)"
	kept, isWhole, isTruncated := l.truncationIn(r.Right)
	if !isTruncated {
		syntax.Fail(r.Left.Where(), "Options.Weights chooses rows by their response, which would bias the likelihood. %s", advice)
	}
	ends := []graph.ID{y}
	if call, in := l.findCall(r.Right, "interval_censored"); call != nil {
		ends = append(ends, l.value(call.Args[1], in))
	}
	for _, part := range l.limitingParts(r) {
		isImplied := func(end graph.ID) bool {
			side, ok := l.sideOfWindow(part, end)
			return ok && algebra{l.g}.contains(side, kept, isWhole)
		}
		if !slices.ContainsFunc(ends, isImplied) {
			syntax.Fail(r.Left.Where(), "in Options.Weights, %s chooses rows by their response, but not at the limits of truncated, which would bias the likelihood. %s with the same limits",
				l.Weighing.text[part.Where().From:part.Where().To], advice)
		}
	}
}

// limitingParts returns the factors and conjuncts of the weights that read a column of a likelihood's left side.
func (l *lowerer) limitingParts(r *syntax.Relation) []syntax.Expr {
	var split func(e syntax.Expr) []syntax.Expr
	split = func(e syntax.Expr) []syntax.Expr {
		if product, ok := e.(*syntax.Binary); ok && product.Op == syntax.Times {
			return append(split(product.X), split(product.Y)...)
		}
		return conjuncts(e)
	}
	response := placesIn(l.columnsOf(r.Left, l.header))
	if call, _ := l.findCall(r.Right, "interval_censored"); call != nil {
		response = append(response, placesIn(l.columnsOf(call.Args[1], l.header))...)
	}
	return slices.DeleteFunc(split(l.Weighing.terms[0]), func(part syntax.Expr) bool {
		read := placesIn(l.Weighing.columnsOf(part, l.header))
		return l.Weighing.dropsBlanks(part) || !slices.ContainsFunc(response, func(place int) bool { return slices.Contains(read, place) })
	})
}

// findCall returns the first call of a function in an expression or its definitions, or nil.
func (l *lowerer) findCall(e syntax.Expr, name string) (call *syntax.Call, in *scope) {
	l.mentions(e, nil, func(e syntax.Expr, within *scope) bool {
		if isCall(e, name) {
			call, in = e.(*syntax.Call), within
		}
		return call != nil
	})
	return call, in
}

// truncationIn returns the values that a stated distribution is truncated to, and whether it has only whole ones.
func (l *lowerer) truncationIn(stated syntax.Expr) (kept stretch, isWhole, ok bool) {
	call, in := l.findCall(stated, "truncated")
	if call == nil || len(call.Args) != 3 {
		return kept, false, false
	}
	isWhole = l.mentions(call.Args[0], in, func(e syntax.Expr, _ *scope) bool {
		d := l.distributionOf(e)
		return d != nil && d.support.whole
	})
	g := algebra{l.g}
	return g.intersect(g.above(l.limitValue(call.Args[1], in), true), g.below(l.limitValue(call.Args[2], in), true)), isWhole, true
}

// contains reports whether one stretch plainly has all of another.
func (g algebra) contains(outer, inner stretch, isWhole bool) bool {
	atMost := func(a, b graph.ID) bool {
		x, isConstant := g.Constant(a)
		y, isOtherConstant := g.Constant(b)
		return a == b || math.IsInf(x, -1) || math.IsInf(y, 1) || isConstant && isOtherConstant && x <= y
	}
	if isWhole {
		return atMost(outer.lowWhole, inner.lowWhole) && atMost(inner.highWhole, outer.highWhole)
	}
	return atMost(outer.low, inner.low) && atMost(inner.high, outer.high)
}

// dropsBlanks reports whether a condition is of the form x != "".
func (s *Source) dropsBlanks(condition syntax.Expr) bool {
	c, ok := condition.(*syntax.Comparison)
	return ok && c.Ops[0] == syntax.NotEqual && s.readingIn(c, nil) == againstBlank
}

// checkWindow refuses one that would have to tell on which side of it a censored value lies. It goes by what was recorded,
// so it truncates the true values only from the side on which a censored row is sure to have passed it.
func (l *lowerer) checkWindow(q question, isCensored graph.ID, known stretch, call *syntax.Call) {
	if l.Where == nil || l.fitted != nil {
		return
	}
	g := algebra{l.g}
	hasLow := func(s stretch) bool { return !g.Is(s.low, math.Inf(-1)) }
	hasHigh := func(s stretch) bool { return !g.Is(s.high, math.Inf(1)) }
	window := g.everywhere()
	if q.window != nil {
		window = *q.window
	}
	upper, isColumn := l.header.lookUp(call.Args[1])
	testsUpper := isColumn && slices.Contains(l.Where.columnsOf(l.Where.terms[0], l.header).Numbers, upper)
	var doubt string
	switch isInterval := hasLow(known) && hasHigh(known); {
	case isInterval && (q.window != nil || testsUpper):
		doubt = "chooses intervals by their ends, which does not say where their values were cut off. " +
			"Write interval_censored(truncated(d, low, high), upper), and give the condition as Options.Weights"
	case hasHigh(window) && !hasHigh(known), hasLow(window) && !hasLow(known):
		doubt = "limits the response on the side where it is censored, which would bias the fit. " +
			"Leave that limit out, or keep the rows beyond it, and record them as censored there"
	default:
		return
	}
	text := "the condition on rows " + doubt
	if !l.check(l.where(l.isZero(isCensored), 1), graph.None, call.Span, text) {
		syntax.Fail(call.Span, "%s", text)
	}
}

// WindowNeeds returns the numeric columns that a condition on rows brings into the model's likelihoods.
func (s *Source) WindowNeeds(where *Source, h Header) (places []int, err error) {
	defer syntax.Recover(s.text, &err)
	l := (&layout{Source: s, store: newStore(nil, h, nil), Settings: Settings{Where: where}}).newLowerer()
	for _, term := range s.terms {
		if r, ok := term.(*syntax.Relation); ok {
			for _, part := range l.conditionsOn(r) {
				places = append(places, where.columnsOf(part, h).Numbers...)
			}
		}
	}
	return places, nil
}

// window returns the values of a left side, y, that the condition on rows lets through; or nil if it lets all.
func (l *lowerer) window(r *syntax.Relation, y graph.ID) *stretch {
	g, parts := algebra{l.g}, l.conditionsOn(r)
	if len(parts) == 0 {
		return nil
	}
	kept := g.everywhere()
	for _, part := range parts {
		side, ok := l.sideOfWindow(part, y)
		if !ok {
			syntax.Fail(r.Left.Where(), "the condition %s chooses rows by their response, which would bias the likelihood. Only a window such as 70 < %s < 110, or %[2]s > 0, can be "+
				"allowed for, by truncating the distribution. To leave out bad values, make them empty in the file", l.Where.text[part.Where().From:part.Where().To], l.spelling(r.Left))
		}
		kept = g.intersect(kept, side)
	}
	l.out.Truncated = true
	return &kept
}

// sideOfWindow reads a condition as one limit on y.
func (l *lowerer) sideOfWindow(condition syntax.Expr, y graph.ID) (side stretch, ok bool) {
	g := algebra{l.g}
	c, isComparison := condition.(*syntax.Comparison)
	if !isComparison || c.Ops[0] == syntax.Equal || c.Ops[0] == syntax.NotEqual {
		return side, false
	}
	op := c.Ops[0]
	included, isUpper := op == syntax.LessEqual || op == syntax.GreaterEqual, op == syntax.Less || op == syntax.LessEqual
	tested, limit := l.value(c.Operands[0], nil), l.value(c.Operands[1], nil)
	direction := g.direction(y, tested)
	if direction == 0 {
		tested, limit, isUpper = limit, tested, !isUpper
		direction = g.direction(y, tested)
	}
	if direction == 0 || slices.Contains(g.Reach(nil, limit), tested) {
		return side, false
	}
	limit = g.Substitute(map[graph.ID]graph.ID{tested: limit}, y)[0]
	if isUpper == (direction > 0) {
		return g.below(limit, included), true
	}
	return g.above(limit, included), true
}

// direction is 1 if y plainly rises with some data and depends on nothing else, −1 if it falls, and otherwise 0.
func (g algebra) direction(y, data graph.ID) float64 {
	n := *g.At(y)
	switch {
	case !n.HasLanes():
		return 0
	case y == data:
		return 1
	case n.Op.Is(graph.Increasing):
		return g.direction(n.Args[0], data)
	case n.Op != graph.Add && n.Op != graph.Mul && n.Op != graph.Div:
		return 0
	}
	for i, arg := range n.Args[:2] {
		other, isConstant := g.Constant(n.Args[1-i])
		switch {
		case !isConstant || n.Op == graph.Div && i == 1:
		case n.Op == graph.Add || other > 0:
			return g.direction(arg, data)
		default:
			return -g.direction(arg, data)
		}
	}
	return 0
}
