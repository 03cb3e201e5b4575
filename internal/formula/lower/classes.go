package lower

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// These distributions have a member of a family, or a turn of a counter, for each class.

// categorical is the logit of y's class less the log of the sum of the exponentials of all.
func (l *lowerer) categorical(q question, call *syntax.Call, in *scope) graph.ID {
	if q.y == graph.None && !q.ranksClasses {
		failWithoutTails(call)
	}
	g, y := algebra{l.g}, q.y
	r, c := l.rangeOf(call.Args[0], in)
	var classes, within []component
	chosen, known := g.Const(0), g.Const(0)
	l.turns(c, r.Span, func(t turn) {
		logit := l.value(call.Args[1], in.with(scope{name: r.Counter.Text, counter: t.counter}))
		class := l.counterValue(*t.counter)
		classes = append(classes, component{g.Const(1), logit, []turn{t}})
		if y == graph.None {
			within = append(within, component{g.Const(1), g.onlyWhere(g.holds(q.stretch, class), logit), []turn{t}})
			return
		}
		matches := g.Apply(graph.Equal, y, class)
		chosen = g.Add(chosen, l.reduce(graph.Add, g.Mul(matches, logit), t))
		known = g.Add(known, l.reduce(graph.Add, matches, t))
	})
	if y == graph.None {
		return g.Sub(l.logMixture(within), l.logMixture(classes))
	}
	density := g.Shift(-math.Log(float64(c.extent())), g.Sub(chosen, l.logMixture(classes)))
	if q.alone && l.check(known, y, call.Span, fmt.Sprintf("the left side must be a whole number from %d to %d", c.least, c.most)) {
		return density
	}
	return g.onlyWhere(known, density)
}

// ordered is the proportional-odds model of classes from 1, which a family of ascending cut points divides.
func (l *lowerer) ordered(q question, call *syntax.Call, in *scope) graph.ID {
	cuts := l.cutPoints(q, call.Args[1], in)
	classes := float64(len(cuts) + 1)
	// at picks the value for y's class among those that start at a first one, and 0 for any other class.
	at := func(g algebra, y graph.ID, first int, values []graph.ID) graph.ID {
		picked := g.Const(0)
		for i, value := range values {
			picked = g.choose(g.Apply(graph.Equal, y, g.Const(float64(first+i))), value, picked)
		}
		return picked
	}
	d := &distribution{
		arguments: []argument{{"predictor", logitRole, anyNumber}},
		support:   domain{description: fmt.Sprintf("a whole number from 1 to %g", classes), lower: 1, upper: classes, whole: true},
		logDensity: func(g algebra, y, predictor, _, _ graph.ID) graph.ID {
			var gaps []graph.ID
			for i, cut := range cuts[1:] {
				gaps = append(gaps, g.logComplement(g.Sub(cuts[i], cut)))
			}
			aboveLast := g.Mul(g.less(g.Const(1), y), g.logisticTail(true, g.Sub(at(g, y, 2, cuts), predictor)))
			belowNext := g.Mul(g.less(y, g.Const(classes)), g.logisticTail(false, g.Sub(at(g, y, 1, cuts), predictor)))
			return g.sum(aboveLast, belowNext, at(g, y, 2, gaps))
		},
		logTail: func(g algebra, above bool, y, predictor, _, _ graph.ID) graph.ID {
			return g.logisticTail(above, g.Sub(at(g, y, 1, cuts), predictor))
		},
	}
	return l.single(d, q, call, in)
}

// cutPoints returns the members of a family from 1, and puts them in order. There is one fewer than the highest class.
func (l *lowerer) cutPoints(q question, e syntax.Expr, in *scope) (cuts []graph.ID) {
	const mostClasses = 200
	written, ok := e.(*syntax.Name)
	if !ok {
		syntax.Fail(e.Where(), "the cut points are a family of parameters, named without an index, as in ordered_logistic(b*x, c)")
	}
	name := l.familyName(written, in)
	count := 0
	for _, index := range l.fitted[name.Text] {
		last, _ := strconv.Atoi(index)
		count = max(count, last)
	}
	if count == 0 {
		count = int(min(l.largest(q.response, e), 2*mostClasses)) - 1
	}
	if count < 1 || count >= mostClasses {
		syntax.Fail(e.Where(), "ordered_logistic needs from 2 to %d classes, numbered from 1", mostClasses)
	}
	for i := 1; i <= count; i++ {
		cuts = append(cuts, l.access(name, []index{{Span: e.Where(), affine: graph.Affine{Base: i}, least: i, most: i}}))
	}
	for i, cut := range cuts[1:] {
		pair := slices.Concat(l.standing(cuts[i]), l.standing(cut))
		if l.bounds != nil && len(pair) == 2 && !slices.Contains(l.bounds.Ordered, [2]int(pair)) {
			l.bounds.Ordered = append(l.bounds.Ordered, [2]int(pair))
		}
	}
	return cuts
}

// largest returns the largest value of some data, which thereby shapes the model.
func (l *lowerer) largest(id graph.ID, e syntax.Expr) (most float64) {
	if n := l.g.At(id); n.Varies || n.Size > 1 {
		syntax.Fail(e.Where(), "this needs to know how many values there can be, so those cannot depend on parameters")
	}
	l.classesByRows = true
	for _, values := range l.out.Module.Stretches(id) {
		for _, v := range values {
			if v > most {
				most = v
			}
		}
	}
	return most
}

// summedMass is logMass by adding up the probabilities, for a count that has an upper limit but no formula for its tails.
func (l *lowerer) summedMass(d *distribution, s stretch, arguments []graph.ID, call *syntax.Call) graph.ID {
	const mostSummed = 1000
	g, place := algebra{l.g}, d.find(upperLimitRole)
	if !d.support.whole || place < 0 {
		failWithoutTails(call)
	}
	most := l.largest(arguments[place], call.Args[place])
	if most > mostSummed {
		syntax.Fail(call.Args[place].Where(), "%s can be censored or truncated for up to %d trials", call.Func.Text, mostSummed)
	}
	var values []component
	l.turns(counter{Limits: graph.Limits{Last: graph.Affine{Base: int(most)}}, most: int(most)}, call.Span, func(t turn) {
		y := l.counterValue(*t.counter)
		counts := g.Mul(g.less(s.lowWhole, y), g.atMost(y, g.Apply(graph.Min, s.highWhole, arguments[place])))
		values = append(values, component{g.Const(1), g.onlyWhere(counts, d.densityAt(g, g.Mul(counts, y), arguments)), []turn{t}})
	})
	return g.Shift(math.Log(most+1), l.logMixture(values))
}

// dirichlet makes a family sum to 1 along its last index. The concentration is one number, or a family whose members are defined.
func (l *lowerer) dirichlet(left syntax.Expr, call *syntax.Call, in *scope) graph.ID {
	g := algebra{l.g}
	shares, isName := left.(*syntax.Name)
	if !isName {
		syntax.Fail(left.Where(), "dirichlet is a prior on a whole family, named without an index, as in w ~ dirichlet(2)")
	}
	concentration := l.concentration(shares, call.Args[0], in)
	if l.surveying {
		return g.Param(0)
	}
	f := l.known(shares)
	if len(f.dimensions) == 0 || len(f.defined) > 0 || len(f.positions) > maxComponents {
		syntax.Fail(left.Where(), "dirichlet needs a family of up to %d members, all of them free", maxComponents)
	}
	density, width := g.Const(0), f.dimensions[len(f.dimensions)-1].size
	for rest := f.positions; len(rest) > 0; {
		count, total := 0, g.Const(0)
		for ; count < len(rest) && int(rest[count])/width == int(rest[0])/width; count++ {
			w, a := l.memberAt(f, int(rest[count])), concentration(int(rest[count]))
			l.confine(w, 0, 1)
			l.confine(a, 0, math.Inf(1))
			l.check(positive.contains(g, a), a, call.Args[0].Where(), "this argument of dirichlet must be above 0")
			density, total = g.sum(density, g.logPower(w, g.log(w), a), g.Neg(g.lgamma(a))), g.Add(total, a)
		}
		if l.bounds != nil {
			l.share(f.slots(rest[:count]))
		}
		density, rest = g.Add(density, g.lgamma(total)), rest[count:]
	}
	return density
}

// concentration returns that of each position of a family of shares.
func (l *lowerer) concentration(shares *syntax.Name, e syntax.Expr, in *scope) func(position int) graph.ID {
	name, isName := e.(*syntax.Name)
	if !isName || !slices.ContainsFunc(l.members, func(d *syntax.Definition) bool { return d.Target.(*syntax.Member).Family.Text == name.Text }) {
		same := l.value(e, in)
		return func(int) graph.ID { return same }
	}
	if l.surveying {
		l.deferred = append(l.deferred, func() {
			like := l.known(shares)
			l.survey(name, like.uses[0].indices)
			l.families[name.Text].uses = like.uses
		})
	}
	return func(position int) graph.ID { return l.memberAt(l.known(name), position) }
}
