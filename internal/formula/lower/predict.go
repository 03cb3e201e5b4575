package lower

import (
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/formula/vm"
)

// Sides tells what a model explains from what it explains it by.
type Sides struct {
	// Left is the text of each left side that has a column.
	Left []string
	// Responses and Predictors are the places of the columns on the left of ~, and elsewhere.
	Responses, Predictors []int
	// Discrete says that the only left side is a column of classes.
	Discrete bool
}

// Sides reads them from the statements alone.
func (b *Binding) Sides() (sides Sides) {
	l := &lowerer{layout: b.layout}
	left, right := *l.Source, *l.Source
	left.terms, right.terms = nil, nil
	for _, term := range l.terms {
		r, ok := term.(*syntax.Relation)
		if !ok {
			right.terms = append(right.terms, term)
		} else if !l.isPrior(r) {
			left.terms, right.terms = append(left.terms, r.Left), append(right.terms, r.Right)
			sides.Left = append(sides.Left, strings.Join(strings.Fields(l.spelling(r.Left)), ""))
			_, isColumn := l.header.lookUp(r.Left)
			distribution, _ := l.expand(r.Right, nil)
			sides.Discrete = isColumn && len(sides.Left) == 1 && isCall(distribution, "bernoulli", "bernoulli_logit", "categorical_logit")
		}
	}
	places := func(s *Source) []int {
		needs, _ := s.Needs(l.header) // it has passed once already
		return slices.Compact(slices.Sorted(slices.Values(append(needs.Numbers, needs.Labels...))))
	}
	sides.Responses, sides.Predictors = places(&left), places(&right)
	return sides
}

// RowWise is a model written out for reading row by row.
type RowWise struct {
	Module      *vm.Module
	Term        graph.ID
	Curves      []RowCurve
	Definitions []Definition // that use a column
}

// RowCurve is a statement that has a centre.
type RowCurve struct {
	Residual
	Name   string
	Parts  []graph.ID
	Slopes []graph.ID // of the centre in each parameter; nil for a model too large to write out
	Noise  graph.ID   // the sd of a normal likelihood, or None
}

// RowWise lowers the model again, with its sums written out if they are short.
func (b *Binding) RowWise() *RowWise {
	const mostSteps, mostParameters = 200_000, 400
	var w *RowWise
	if b.layout.dim <= mostParameters {
		w = b.rowWise(true, mostSteps)
	}
	if w == nil {
		w = b.rowWise(false, maxSteps)
	}
	return w
}

func (b *Binding) rowWise(unrolled bool, limit int) *RowWise {
	var tooLong error
	defer syntax.Recover("", &tooLong)
	private := *b.layout
	private.store = private.store.clone()
	l := private.newLowerer()
	l.unrolled, l.steps = unrolled, maxSteps-limit
	w := &RowWise{Module: l.out.Module, Term: l.statements().RowTerm}

	for _, term := range l.terms {
		r, ok := term.(*syntax.Relation)
		if !ok || l.isPrior(r) {
			continue
		}
		// Lowering a statement again makes no new nodes, and shows whether it has a centre.
		l.out.Residuals, l.out.Centres = nil, nil
		curve := RowCurve{Name: l.spelling(r.Left)}
		if right, in := l.expand(r.Right, nil); !l.mentionsDistribution(r.Right, nil) {
			if l.squares(r); l.Posterior {
				curve.Noise = l.plainNoise(r)
			}
		} else if l.likelihood(r); isCall(right, "normal", "lognormal") {
			if curve.Noise = l.value(right.(*syntax.Call).Args[1], in); isCall(right, "lognormal") {
				curve.Name = "log(" + curve.Name + ")"
			}
		}
		if found := append(l.out.Residuals, l.out.Centres...); len(found) == 1 {
			if curve.Residual = found[0]; unrolled {
				curve.Parts, curve.Slopes = l.g.Terms(curve.Expected), l.g.Jacobian(curve.Expected, l.dim, graph.Careful)
			}
			w.Curves = append(w.Curves, curve)
		}
	}
	for _, statement := range l.Source.statements {
		if d, ok := statement.(*syntax.Definition); ok && !isFunction(d) && l.mentionsColumn(d.Body, nil) {
			if id := l.tryDefinition(d); id != graph.None {
				w.Definitions = append(w.Definitions, Definition{l.spelling(d.Target), id})
			}
		}
	}
	return w
}

func (l *lowerer) plainNoise(r *syntax.Relation) graph.ID {
	sd := l.g.Const(1)
	if !l.KnownNoise {
		sd = l.name(&syntax.Name{Span: r.Span, Text: "sigma"}, nil)
	}
	return l.g.Div(sd, l.g.Apply(graph.Sqrt, l.rowWeight()))
}

// tryDefinition returns None for one that is not a number, such as a distribution or a label.
func (l *lowerer) tryDefinition(d *syntax.Definition) graph.ID {
	var notANumber error
	defer syntax.Recover("", &notANumber)
	return l.definition(d)
}
