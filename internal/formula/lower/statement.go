package lower

import (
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
		case !ok:
			l.bare(term)
		case l.isPrior(relation):
			out.Prior = g.Sub(out.Prior, l.prior(relation))
		case l.mentionsDistribution(relation.Right, nil):
			l.likelihood(relation)
		default:
			l.squares(relation)
		}
	}
	switch at := l.terms[0].Where(); {
	case l.Loss != Squares && len(out.Residuals) == 0:
		syntax.Fail(at, "a robust loss needs a plain y ~ formula, with no distribution or prior; a likelihood can use student_t")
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
	return g.Add(g.Add(rowTerm, penalty), g.Scale(1/float64(out.Module.Data.Len), prior))
}

func (l *lowerer) isPrior(s syntax.Statement) bool {
	relation, ok := s.(*syntax.Relation)
	return ok && !l.mentionsColumn(relation.Left, nil) && l.mentionsDistribution(relation.Right, nil)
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
	for _, term := range l.g.Terms(l.value(e, nil)) {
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
	id := l.value(e, nil)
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
	if l.g.At(id).Op != graph.Column {
		l.check(l.g.Apply(graph.Less, l.g.Apply(graph.Abs, id), l.g.Const(math.Inf(1))), id, e.Where(), "the left side must be finite")
	}
	return id
}

func (l *lowerer) squares(r *syntax.Relation) {
	g := l.g
	observed := l.observed(r.Left)
	if !l.mentionsColumn(r.Right, nil) {
		l.failWithoutColumn(r)
	}
	expected := l.value(r.Right, nil)
	root := g.Apply(graph.Sqrt, l.rowWeight())
	difference := g.Mul(root, g.Sub(expected, observed))
	if !l.Posterior {
		l.out.Residuals = append(l.out.Residuals, Residual{observed, expected, root, difference})
		l.addRows(l.Loss.Term(g, difference, l.Threshold))
		return
	}
	sd := g.Const(1)
	if !l.KnownNoise {
		sigma := &syntax.Name{Span: r.Span, Text: "sigma"}
		if _, taken := l.header.lookUp(sigma); taken {
			syntax.Fail(r.Span, "beside a prior this needs a parameter sigma, but that is a column; write normal(…, s), or use Options.Sigma = \"sigma\"")
		}
		sd = l.name(sigma, nil)
		l.confine(sd, 0, math.Inf(1))
		l.noteSpread(sd)
	}
	l.out.Likelihoods++
	l.out.Centres = append(l.out.Centres, Residual{observed, expected, root, difference})
	l.addRows(g.Neg(algebra{g}.logGaussian(observed, expected, g.Div(sd, root))))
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
	if l.KnownNoise {
		syntax.Fail(r.Right.Where(), "Options.Sigma cannot be used with a stated distribution; put the column in it, as in normal(mean, err)")
	}
	l.out.Likelihoods++
	l.addRows(l.g.Mul(l.rowWeight(), l.g.Neg(l.density(l.observed(r.Left), r.Right, nil, true))))
}

// prior returns the log density of a left side without columns. That side is left
// out of the survey, so a name which appears nowhere else is found unknown.
func (l *lowerer) prior(r *syntax.Relation) graph.ID {
	if l.mentionsColumn(r.Right, nil) {
		syntax.Fail(r.Left.Where(), "%s is not a column, and a prior cannot use columns%s", l.spelling(r.Left), l.header.hint(l.spelling(r.Left)))
	}
	if l.surveying {
		return l.density(l.g.Param(0), r.Right, nil, true)
	}
	body := func(in *scope) graph.ID { return l.density(l.value(r.Left, in), r.Right, nil, true) }
	if _, f := l.wholeFamily(r.Left, nil); f != nil {
		return l.overFamily(graph.Add, r.Left, nil, body)
	}
	return body(nil)
}
