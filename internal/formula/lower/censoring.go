package lower

import (
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// wrappers are the distributions that are made from another.
func wrappers() map[string]*distribution {
	inner := argument{"distribution", distributionRole, anyNumber}
	condition := argument{"condition", conditionRole, anyNumber}
	return map[string]*distribution{
		"right_censored": {
			censors:   true,
			arguments: []argument{inner, condition},
			lower:     censoring(func(g algebra, y, condition graph.ID) (graph.ID, stretch) { return condition, g.above(y, false) })},
		"left_censored": {
			censors:   true,
			arguments: []argument{inner, condition},
			lower:     censoring(func(g algebra, y, condition graph.ID) (graph.ID, stretch) { return condition, g.below(y, true) })},
		"interval_censored": {
			censors:   true,
			arguments: []argument{inner, {"upper", upperLimitRole, anyNumber}},
			lower:     (*lowerer).intervalCensored},
		"truncated": {
			arguments: []argument{inner, {"low", lowerLimitRole, anyNumber}, {"high", upperLimitRole, anyNumber}},
			lower:     (*lowerer).truncated},
		"shifted": {
			arguments: []argument{inner, {"location", locationRole, anyNumber}},
			lower:     (*lowerer).shifted},
	}
}

// A censor says, from the left side and a second argument, where a value is only known to lie in a stretch, and which.
type censor func(g algebra, y, second graph.ID) (isCensored graph.ID, known stretch)

func censoring(by censor) func(*lowerer, question, *syntax.Call, *scope) graph.ID {
	return func(l *lowerer, q question, call *syntax.Call, in *scope) graph.ID {
		q.bare = false
		second := l.limitValue(call.Args[1], in)
		if q.y == graph.None {
			return l.ask(q, call.Args[0], in)
		}
		isCensored, known := by(algebra{l.g}, q.y, second)
		l.checkWindow(q, isCensored, known, call)
		branch := func(taken graph.ID, q question) graph.ID {
			defer l.onlyIf(taken)()
			return l.ask(q, call.Args[0], in)
		}
		return l.g.Apply(graph.Select, isCensored, branch(isCensored, q.about(known)), branch(l.isZero(isCensored), q))
	}
}

// intervalCensored takes a row whose two ends are equal as exact.
func (l *lowerer) intervalCensored(q question, call *syntax.Call, in *scope) graph.ID {
	if q.y != graph.None && q.shift == graph.None {
		q.typical = algebra{l.g}.typicalEnd(q.y, l.limitValue(call.Args[1], in))
	}
	return censoring(func(g algebra, y, upper graph.ID) (graph.ID, stretch) {
		if q.shift != graph.None {
			upper = g.Sub(upper, q.shift)
		}
		l.check(l.where(g.atMost(y, upper), 1), upper, call.Args[1].Where(), "the upper end of an interval cannot lie below the left side")
		return g.less(y, upper), g.intersect(g.above(y, false), g.below(upper, true))
	})(l, q, call, in)
}

// typicalEnd is the lower end of an interval, unless that is a number such as -1e30, which only says that it is open.
func (g algebra) typicalEnd(low, high graph.ID) graph.ID {
	const remote = 1e6
	if g.At(high).Varies || !g.At(high).HasLanes() {
		return low
	}
	return g.choose(g.less(g.Scale(remote, g.Apply(graph.Abs, high)), g.Neg(low)), high, low)
}

// limitValue is value, where inf is infinity unless it is a column or a definition.
func (l *lowerer) limitValue(e syntax.Expr, in *scope) graph.ID {
	const name = "inf"
	written, in := in.resolve(e)
	if _, isColumn := l.header.Place(name); !isColumn && l.definitions[name] == nil && in.find(&syntax.Name{Text: name}) == nil {
		in = in.with(scope{name: name, value: l.g.Const(math.Inf(1))})
	}
	return l.value(written, in)
}

func (l *lowerer) truncated(q question, call *syntax.Call, in *scope) graph.ID {
	g := algebra{l.g}
	low, high := l.limitValue(call.Args[1], in), l.limitValue(call.Args[2], in)
	l.check(g.atMost(low, high), low, call.Span, "the lower limit of truncated cannot lie above the upper one")
	kept := g.intersect(g.above(low, true), g.below(high, true))
	q.bare, q.isTruncated = false, true
	whole := q.about(kept)
	whole.normalises = true
	total := l.ask(whole, call.Args[0], in)
	if q.y == graph.None {
		return g.normalised(l.ask(q.about(g.intersect(q.stretch, kept)), call.Args[0], in), total)
	}
	density := g.normalised(l.ask(q, call.Args[0], in), total)
	return l.keepInside(q, low, high, g.holds(kept, q.y), density, call.Span, "the left side of truncated must lie between its limits")
}

func (l *lowerer) shifted(q question, call *syntax.Call, in *scope) graph.ID {
	g, location := algebra{l.g}, l.value(call.Args[1], in)
	if q.shift == graph.None {
		q.shift, q.datum = g.Const(0), q.y
	}
	q.bare, q.shift = false, g.Add(q.shift, location)
	if q.window != nil {
		q.window = new(g.moved(*q.window, location))
	}
	if q.y == graph.None {
		q.stretch = g.moved(q.stretch, location)
	} else {
		q.y = g.Sub(q.y, location)
	}
	return l.ask(q, call.Args[0], in)
}

func (l *lowerer) isCensoring(e syntax.Expr, _ *scope) bool {
	d := l.distributionOf(e)
	return d != nil && d.censors
}

// Censorings spells, in order, each way in which the model takes a left side to be only a limit.
func (s *Source) Censorings() (all []string) {
	for _, statement := range s.statements {
		syntax.Walk(statement, func(e syntax.Expr) {
			call, ok := e.(*syntax.Call)
			if !ok || len(call.Args) != 2 {
				return
			}
			if d := distributions[call.Func.Text]; d != nil && d.censors {
				second := call.Args[1].Where()
				all = append(all, call.Func.Text+"(…, "+strings.Join(strings.Fields(s.text[second.From:second.To]), "")+")")
			}
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}
