package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A question is what is asked of a distribution: its log density at y or, if that is None, the log probability of a stretch.
type question struct {
	y graph.ID
	stretch
	// window, if set, truncates each distribution of a mixture by itself, so that the weights are shares within it.
	window *stretch
	// response is the whole left side. If that has been shifted, y is datum less shift.
	response, datum, shift graph.ID
	// typical, unless None, stands for y where the response is drawn, or fitted by least squares.
	typical graph.ID
	// alone says that no other distribution can account for y, and bare that the answer is the whole statement.
	alone, bare bool
	// isTruncated says that the answer will be renormalised.
	isTruncated bool
	// normalises says that the answer will be subtracted from another.
	normalises bool
	// ranksClasses takes classes that have no order in that of their numbers.
	ranksClasses bool
}

func densityOf(y graph.ID) question { return question{y: y, response: y, alone: true, bare: true} }

// about returns the question of a stretch.
func (q question) about(s stretch) question {
	q.y, q.stretch = graph.None, s
	return q
}

// ask lowers the right side of ~ to the answer to a question.
func (l *lowerer) ask(q question, e syntax.Expr, in *scope) graph.ID {
	l.step(e)
	e, in = l.expand(e, in)
	switch d := l.distributionOf(e); {
	case d != nil && d.joint != nil:
		syntax.Fail(e.Where(), "this is a prior on several parameters together, and must stand alone on the right of ~")
	case d != nil && d.lower != nil:
		return d.lower(l, q, e.(*syntax.Call), in)
	case d != nil:
		return l.single(d, q, e.(*syntax.Call), in)
	}
	q.alone, q.bare = false, false
	if isCall(e, "if") {
		args := e.(*syntax.Call).Args
		branch := func(taken graph.ID, e syntax.Expr) graph.ID {
			defer l.onlyIf(taken)()
			return l.ask(q, e, in)
		}
		condition := l.value(args[0], in)
		return l.g.Apply(graph.Select, condition, branch(condition, args[1]), branch(l.isZero(condition), args[2]))
	}
	parts := l.components(q, e, in)
	l.noteShares(parts)
	return l.logMixture(parts)
}

// single answers for one distribution.
func (l *lowerer) single(d *distribution, q question, call *syntax.Call, in *scope) graph.ID {
	g, args := algebra{l.g}, l.arguments(d, call, in)
	mass := func(s stretch, normalises bool) graph.ID {
		if d.logTail == nil {
			return l.summedMass(d, s, args, call)
		}
		return d.logMass(g, s, normalises, args)
	}
	switch {
	case q.window == nil && q.y == graph.None:
		return mass(q.stretch, q.normalises)
	case q.window == nil:
		return l.density(d, q, args, call)
	case q.y == graph.None:
		return g.normalised(mass(g.intersect(q.stretch, *q.window), q.normalises), mass(*q.window, true))
	}
	q.bare, q.isTruncated = false, true
	density := g.normalised(l.density(d, q, args, call), mass(*q.window, true))
	if l.fitted != nil { // only the fitted rows are sure to lie in the window
		density = g.onlyWhere(g.holds(*q.window, q.y), density)
	}
	return density
}

func failWithoutTails(call *syntax.Call) {
	syntax.Fail(call.Func.Span, "the values of %s have no order, so it cannot be censored or truncated, nor can its rows be chosen by their response", call.Func.Text)
}

// arguments lowers those of a distribution, and keeps them in their domains.
func (l *lowerer) arguments(d *distribution, call *syntax.Call, in *scope) []graph.ID {
	g, args := algebra{l.g}, l.values(call.Args[:len(d.arguments)], in)
	for i, a := range d.arguments {
		l.keepWithin(args[i], a.domain.lower, a.domain.upper)
		l.check(a.domain.contains(g, args[i]), args[i], call.Args[i].Where(), fmt.Sprintf("this argument of %s must be %s", call.Func.Text, a.domain.description))
		if a.role == scaleRole && d.find(locationRole) >= 0 {
			l.noteSpread(args[i])
		}
	}
	if d.link != nil {
		d.link(g, args)
	}
	return args
}

func (l *lowerer) density(d *distribution, q question, args []graph.ID, call *syntax.Call) graph.ID {
	g := algebra{l.g}
	low, high, inside := d.supportOf(g, q.y, args)
	logDensity := d.densityAt(g, q.y, args)
	l.notePeak(d, q, args, g.onlyWhere(inside, logDensity))
	if q.alone && g.At(q.y).HasLanes() {
		l.describe(d, q, args)
	}
	if q.alone && g.At(q.y).Varies && !g.At(q.y).HasLanes() {
		inside = g.Mul(g.atMost(low, q.y), g.atMost(q.y, high)) // an optimum may lie on the edge
	}
	if q.alone {
		l.confine(q.y, d.support.lower, d.support.upper)
	}
	return l.keepInside(q, low, high, inside, logDensity, call.Span, fmt.Sprintf("the left side of %s must be %s", call.Func.Text, d.support.description))
}

// keepInside holds y between two limits, if no other distribution can account for it: data outside is then an error. Otherwise it has no density there.
func (l *lowerer) keepInside(q question, low, high, inside, logDensity graph.ID, at syntax.Span, demand string) graph.ID {
	if q.alone {
		if len(l.conditions) == 0 {
			l.enclose(q.y, low, high)
		}
		l.constrain(low, q.y)
		l.constrain(q.y, high)
		if l.check(l.where(inside, 1), q.y, at, demand) {
			return logDensity
		}
	}
	return algebra{l.g}.onlyWhere(inside, logDensity)
}

// describe notes the centre and the noise of the distribution that alone accounts for a response.
func (l *lowerer) describe(d *distribution, q question, args []graph.ID) {
	g, response := algebra{l.g}, &l.response
	response.Opaque = q.isTruncated || q.shift != graph.None // whose scale is then not the size of the noise
	if d.logWidth != nil && g.At(d.logWidth(g, args)).Varies {
		response.LogWidth = d.logWidth(g, args)
	}
	if d.centre == nil || d.logScale && q.shift != graph.None {
		return
	}
	observed, expected := cmp.Or(q.typical, q.y), d.centre(g, args)
	switch {
	case d.logScale:
		observed = g.log(observed)
	case q.shift != graph.None:
		observed, expected = q.datum, g.Add(expected, q.shift)
	}
	l.out.Centres = append(l.out.Centres, Residual{observed, expected, g.Const(1), g.Sub(expected, observed)})
	response.Meaning, response.Logarithmic, response.Truncated = d.meaning, d.logScale, q.isTruncated
	if !d.logScale && q.shift == graph.None {
		response.support = &d.support
	}
	if q.isTruncated {
		response.Meaning = cmp.Or(d.meaning, "mean") + " before truncation"
	}
	switch response.Censored = len(l.conditions) > 0; {
	case !q.bare || response.Censored || l.Weights != nil:
	case d.gaussian:
		response.Scatter = args[1]
	case d.logWidth == nil && d.support == count && len(args) == 1:
		response.Scatter = g.Apply(graph.Sqrt, g.Shift(1, observed))
	}
	if q.bare && d.support.whole && d.variance != nil {
		response.Spread = g.Apply(graph.Sqrt, d.variance(g, args))
	}
	if d.scoring != nil && q.bare && g.At(expected).Size == 1 && q.shift == graph.None && !response.Censored {
		l.describeScoring(d.scoring, observed, expected, args)
		if d.saturate != nil && response.Dispersion.Of != graph.None {
			response.NullGain = g.Scale(2, g.Add(l.nullTerm(d, q.y, observed, args), g.Mul(response.Weight, d.densityAt(g, q.y, args))))
		}
	}
	isFixed := func(a argument) bool { return a.role != scaleRole && a.role != shapeRole }
	for i, a := range d.arguments {
		if !q.bare || d.variance == nil || !isFixed(a) && g.At(args[i]).Varies {
			return
		}
	}
	variance := d.variance(g, args)
	response.Pearson = g.Apply(graph.MulZero, g.Square(g.Sub(expected, observed)), g.Apply(graph.Recip, variance))
	if d.saturate != nil {
		saturated := slices.Clone(args)
		d.saturate(g, q.y, saturated)
		response.Deviance = g.Scale(2, g.Sub(d.densityAt(g, q.y, saturated), d.densityAt(g, q.y, args)))
		response.Variance = variance
	}
	if response.Information != graph.None {
		response.NullTerm = l.nullTerm(d, q.y, observed, args)
	}
}
