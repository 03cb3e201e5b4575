package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// statements lowers the terms of F.
func (l *lowerer) statements() *Lowered {
	g, out := l.g, l.out
	out.RowTerm, out.Penalty, out.Prior = g.Const(0), g.Const(0), g.Const(0)
	for _, term := range l.terms {
		switch relation, ok := term.(*syntax.Relation); {
		case isCall(term, logLikelihood) && l.functions[logLikelihood] == nil:
			l.ownLikelihood(term.(*syntax.Call))
		case !ok:
			l.bare(term)
		case l.isPrior(relation) && l.fitted != nil && !l.surveying: // no row's term has it
		case l.makesEffects(relation): // each member's use has it
		case l.isPrior(relation) && l.Treatment == AtCentre: // it may be that of a scale, which is gone
			out.Prior = g.Sub(out.Prior, cmp.Or(attempt(func() graph.ID { return l.prior(relation) }), g.Const(0)))
		case l.isPrior(relation):
			out.Prior = g.Sub(out.Prior, l.prior(relation))
		case l.mentionsDistribution(relation.Right, nil):
			l.likelihood(relation)
		default:
			l.squares(relation)
		}
	}
	l.addConstraints()
	switch at := l.terms[0].Where(); {
	case l.Loss != Squares && len(out.Residuals) == 0:
		syntax.Fail(at, "a robust loss needs a plain y ~ formula, with no distribution or prior; a likelihood can use student_t")
	case l.Uncertain != nil && (len(out.Residuals) != 1 || out.Likelihoods > 0 || out.RowsBare):
		syntax.Fail(at, "Options.SigmaX needs one plain y ~ formula, with no distribution or prior, and cannot be sampled")
	case l.KnownNoise && out.RowsBare && len(out.Residuals) == 0:
		syntax.Fail(at, "Options.Sigma needs a y ~ formula; a bare expression takes Options.Weights")
	}
	out.HasRows = g.At(out.RowTerm).HasLanes() && g.At(out.RowTerm).Varies
	out.F = out.Assemble(out.RowTerm, out.Penalty, out.Prior)
	return out
}

// Assemble returns the F that has the given parts.
func (out *Lowered) Assemble(rowTerm, penalty, prior graph.ID) graph.ID {
	g := out.Module.Graph
	if g.At(rowTerm).HasLanes() {
		rowTerm = g.Div(g.Total(rowTerm, graph.Rows), g.Count(graph.Rows))
	}
	return g.Add(g.Add(rowTerm, penalty), g.Scale(1/float64(out.Module.Data.Terms()), prior))
}

func (l *lowerer) rowWeight() graph.ID {
	if l.Weights == nil {
		return l.g.Const(1)
	}
	if _, ok := l.codes["weights"]; !ok {
		l.codes["weights"] = l.add(l.Weights)
	}
	return l.g.Column(l.codes["weights"])
}

func (l *lowerer) addRows(term graph.ID) { l.out.RowTerm = l.g.Add(l.out.RowTerm, term) }

func (l *lowerer) bare(e syntax.Expr) {
	l.refuseCondition(e, nil)
	for _, term := range l.g.Terms(l.value(e, nil)) {
		l.out.BareVaries = l.out.BareVaries || l.g.At(term).Varies
		if l.g.At(term).HasLanes() || l.Weights != nil && l.mentionsColumn(e, nil) && !l.g.At(term).Varies {
			l.out.RowsBare = true
			l.addRows(l.g.Mul(l.rowWeight(), term))
		} else {
			l.out.Penalty = l.g.Add(l.out.Penalty, term)
		}
	}
}

// observed lowers a left side, which must be data.
func (l *lowerer) observed(e syntax.Expr) graph.ID {
	id := l.number(e, nil)
	if l.g.At(id).Varies {
		var stray *syntax.Name
		l.mentions(e, nil, func(e syntax.Expr, _ *scope) bool {
			if name, ok := e.(*syntax.Name); ok && l.families[name.Text] != nil {
				stray = name
			}
			return stray != nil
		})
		if stray == nil {
			syntax.Fail(e.Where(), "the left side of ~ must be made of columns; parameters belong on the right")
		}
		syntax.Fail(stray.Span, "%s is on the left of ~, but is not a column%s", stray.Text, l.header.hint(stray.Text))
	}
	return l.eachPart(id, func(part graph.ID) graph.ID {
		if l.g.At(part).Op != graph.Column {
			l.check(l.g.Apply(graph.Less, l.g.Apply(graph.Abs, part), l.g.Const(math.Inf(1))), part, e.Where(), "the left side must be finite")
		}
		return part
	})
}

func (l *lowerer) squares(r *syntax.Relation) {
	observed := l.observed(r.Left)
	if !l.mentionsColumn(r.Right, nil) {
		l.failWithoutColumn(r)
	}
	expected := l.number(r.Right, nil)
	if !l.isComplex(observed) {
		l.residual(r, observed, l.real(expected, r.Right), l.nameOf(r))
		return
	}
	if l.Uncertain != nil {
		syntax.Fail(r.Span, "Options.SigmaX cannot be used with a complex response")
	}
	left, right := l.unpacked(observed), l.unpacked(expected)
	l.residual(r, left.re, right.re, "re("+l.nameOf(r)+")")
	l.residual(r, left.im, right.im, "im("+l.nameOf(r)+")")
	l.out.Responses[len(l.out.Responses)-1].Imaginary = true
}

func (l *lowerer) residual(r *syntax.Relation, observed, expected graph.ID, name string) {
	g := l.g
	if l.Covariance != nil {
		expected = l.givenEarlierRows(r, observed, expected)
	}
	root := g.Apply(graph.Sqrt, l.rowWeight())
	difference := g.Mul(root, g.Sub(expected, observed))
	plain := Residual{observed, expected, root, difference}
	response := Response{Name: name, Residual: difference, Weight: l.rowWeight()}
	if l.Posterior {
		response.Noise = l.noise(r)
		response.Scatter = g.Div(response.Noise, root)
		response.Term = g.Neg(algebra{g}.logGaussian(observed, expected, response.Scatter))
		if g.At(response.Noise).Varies {
			response.LogWidth = g.Apply(graph.Log, response.Noise)
		}
		algebra{g}.describeNoise(&response, observed, expected)
		l.out.Likelihoods++
		l.out.Centres = append(l.out.Centres, plain)
	} else {
		l.out.Residuals = append(l.out.Residuals, plain)
		response.Term = l.Loss.Term(g, difference, l.Threshold)
		if l.Loss != Squares {
			response.Reweighted = l.Loss.score(g, difference, l.Threshold)
		}
		if l.Uncertain != nil && !l.surveying {
			response.Term = l.orthogonal(r, plain, &response)
		}
	}
	l.addResponse(response)
}

func (l *lowerer) addResponse(r Response) {
	l.out.Responses = append(l.out.Responses, r)
	l.addRows(r.Term)
}

// failWithoutColumn blames the name on the right that is most like a column.
func (l *lowerer) failWithoutColumn(r *syntax.Relation) {
	others := slices.Clone(l.header.Names[:min(len(l.header.Names), maxCandidates)])
	if place, ok := l.header.lookUp(r.Left); ok && place < len(others) {
		others = slices.Delete(others, place, place+1)
	}
	syntax.Walk(r.Right, func(e syntax.Expr) {
		if name, ok := e.(*syntax.Name); ok && suggest(name.Text, others) != "" {
			syntax.Fail(name.Span, "the right side has no column, so %s would be a parameter%s", name.Text, suggest(name.Text, others))
		}
	})
	syntax.Fail(r.Right.Where(), "the right side has no column, so every name in it would be a parameter%s", l.header.list())
}

func (l *lowerer) likelihood(r *syntax.Relation) {
	q := densityOf(l.real(l.observed(r.Left), r.Left))
	q.window = l.window(r, q.y)
	l.checkWeighing(r, q.y)
	l.addLikelihood(l.nameOf(r), r.Right, func() graph.ID { return l.ask(q, r.Right, nil) })
}

// logLikelihood names the statement that gives a row's log likelihood outright.
const logLikelihood = "loglik"

func (l *lowerer) ownLikelihood(call *syntax.Call) {
	if !l.mentionsColumn(call, nil) {
		syntax.Fail(call.Span, "loglik is that of one row, so it needs a column%s", l.header.list())
	}
	l.addLikelihood(logLikelihood, call, func() graph.ID { return l.value(call.Args[0], nil) })
}

func (l *lowerer) addLikelihood(name string, e syntax.Expr, logDensity func() graph.ID) {
	if l.Covariance != nil {
		syntax.Fail(e.Where(), "Options.Covariance cannot be used with a stated distribution; write y ~ formula")
	}
	if l.KnownNoise {
		syntax.Fail(e.Where(), "Options.Sigma cannot be used with a stated distribution; put the column in it, as in normal(mean, err)")
	}
	l.out.Likelihoods++
	l.response = Response{Name: name, Weight: l.rowWeight(), Opaque: true}
	term := l.g.Mul(l.rowWeight(), l.g.Neg(logDensity()))
	l.response.Term = term
	l.addResponse(l.response)
}
