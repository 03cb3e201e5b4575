package lower

import (
	"math"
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
	l := b.layout.newLowerer()
	left, right := *l.Source, *l.Source
	left.terms, left.members, left.dynamics, right.terms = nil, nil, dynamics{}, nil
	for _, term := range l.terms {
		r, ok := term.(*syntax.Relation)
		if !ok {
			right.terms = append(right.terms, term)
		} else if !l.isPrior(r) {
			left.terms, right.terms = append(left.terms, r.Left), append(right.terms, r.Right)
			sides.Left = append(sides.Left, l.nameOf(r))
			_, isColumn := l.header.lookUp(r.Left)
			stated, _ := l.expand(r.Right, nil)
			d := l.distributionOf(stated)
			sides.Discrete = isColumn && len(sides.Left) == 1 && d != nil && d.classes
		}
	}
	places := func(s *Source) []int {
		needs, _ := s.Needs(l.header) // it has passed once already
		return placesIn(needs)
	}
	sides.Responses, sides.Predictors = places(&left), places(&right)
	return sides
}

// RowWise is a model lowered for reading row by row.
type RowWise struct {
	// Names are those of the fit's parameters, and of any members that only these rows use.
	Names   []string
	Effects []int // those that are standardised random effects
	Module  *vm.Module
	// Term is each row's, given all the others.
	Term        graph.ID
	Curves      []RowCurve
	Responses   int          // how many statements have one
	Definitions []Definition // that use a column

	lowerer *lowerer
}

// Column returns the node of the numbers at a place of the table, or None if they are not read.
func (w *RowWise) Column(place int) graph.ID {
	i, isRead := w.lowerer.numbers[place]
	if !isRead {
		return graph.None
	}
	return w.Module.Graph.Column(i)
}

// Excesses returns the standard numbers of the effects that are not normal, and the excess of each.
func (w *RowWise) Excesses() (standards, excesses []graph.ID) {
	l := w.lowerer
	for _, n := range l.out.Natural {
		for plane := int32(0); plane < int32(l.g.At(n.Standard).Size) && !l.g.Is(n.Excess, 0); plane++ {
			standards, excesses = append(standards, l.g.Plane(n.Standard, plane)), append(excesses, l.g.Plane(n.Excess, plane))
		}
	}
	return standards, excesses
}

// RowCurve is a statement that has a centre.
type RowCurve struct {
	// Range has the least and the greatest value that the centre can take.
	Range [2]float64
	Residual
	Name string
	// Meaning says what the centre is, unless that is the mean. Limited says that the left side is censored or truncated.
	Meaning   string
	Limited   bool
	IsSquares bool     // it is fitted by least squares, and has no noise of its own
	Noise     graph.ID // the sd of a normal likelihood, or None
	Spread    graph.ID // that of counts, or None
	// Correlation is nil if its rows are independent. Otherwise its centre is the formula's part alone.
	Correlation *Correlation
	// Parts add up to the centre, and Slopes are its derivatives in Sources. All are nil for a very large model.
	Parts, Slopes []graph.ID
	Sources       []graph.Source
}

// Fitted is what a fit settles about a model, whatever rows come later.
type Fitted struct {
	Header     Header
	Labelled   []int // the places of the columns that are read as labels
	Parameters []string
	// Grouped says that each row has few of them, however many they are.
	Grouped bool
}

// The largest model whose centres are taken apart.
const mostRowSteps, mostRowParameters = 200_000, 400

// RowWise lowers the model for t, which has the fit's places and levels. Its terms are unweighted, but for
// sigmas that are part of a likelihood. Unobserved says which rows lack a response.
func (s *Source) RowWise(fit Fitted, t Table, unobserved []bool, settings Settings) (w *RowWise, err error) {
	defer syntax.Recover(s.text, &err)
	y := &layout{Source: s, store: newStore(t, fit.Header, fit.Labelled), Settings: settings, fitted: map[string][]string{}, unobserved: unobserved}
	for _, name := range fit.Parameters {
		if family, indices, ok := strings.Cut(name, "["); ok {
			y.fitted[family] = append(y.fitted[family], strings.TrimSuffix(indices, "]"))
		}
	}
	y.countRows()
	y.Uncertain = nil
	y.RelativeNoise = y.fitted[noiseScaleName] != nil || slices.Contains(fit.Parameters, noiseScaleName)
	names := y.findParameters()
	if !y.Posterior || !y.KnownNoise {
		if !y.KnownNoise {
			y.precisions = y.Weights
		}
		y.Weights, y.KnownNoise = nil, false
	}
	l, isSmall := y.newChecker(), len(fit.Parameters) <= mostRowParameters || fit.Grouped
	l.dotsByColumn = isSmall
	w = l.rowWise()
	if isSmall && !w.differentiate() {
		// A centre holds a sum along the lanes, which has a Jacobian only when written out.
		if unrolled := y.tryUnrolled(); unrolled != nil && unrolled.differentiate() {
			w = unrolled
		}
	}
	w.Names, w.Effects = names, y.effectSlots()
	return w, nil
}

// markFitted sets used at the members that f had in the fit, so that they do not depend on which labels the rows have.
func (y *layout) markFitted(used []bool, f *family) {
	var mark func(indices string, dimensions []dimension, position int)
	mark = func(indices string, dimensions []dimension, position int) {
		d, rest := &dimensions[0], dimensions[1:]
		if place, ok := d.place(indices); ok && len(rest) == 0 {
			used[position+place*d.stride] = true
		}
		// A label may hold commas too, so each is tried as its end.
		for i := 0; i < len(indices) && len(rest) > 0; i++ {
			if indices[i] != ',' {
				continue
			}
			if place, ok := d.place(indices[:i]); ok {
				mark(indices[i+1:], rest, position+place*d.stride)
			}
		}
	}
	if y.fitted == nil || !f.isIndexedByRows() {
		return
	}
	for _, indices := range y.fitted[f.name.Text] {
		mark(indices, f.dimensions, 0)
	}
	for position := range f.defined {
		used[position] = true
	}
}

func (f *family) isIndexedByRows() bool {
	return slices.ContainsFunc(f.uses, func(u use) bool {
		return slices.ContainsFunc(u.indices, func(ix index) bool { return ix.column != nil })
	})
}

func (y *layout) tryUnrolled() *RowWise {
	var tooLong error
	defer syntax.Recover("", &tooLong)
	return y.newUnroller(mostRowSteps).rowWise()
}

// differentiate gives each curve its parts and slopes, and reports whether it could.
func (w *RowWise) differentiate() bool {
	g := w.Module.Graph
	for i := range w.Curves {
		c := &w.Curves[i]
		pooled := g.Pool(mostRowSteps, c.Expected)
		if pooled == nil {
			return false
		}
		centre, slopes := g.RowJacobian(pooled, 0, graph.Careful)
		c.Parts, c.Slopes, c.Sources = g.Terms(centre), slopes, pooled.Sources
	}
	return true
}

func (l *lowerer) rowWise() *RowWise {
	w := &RowWise{Module: l.out.Module, Term: l.leftOut(l.statements().RowTerm), lowerer: l}
	l.bounds, w.Responses = nil, len(l.out.Responses)
	for _, term := range l.terms {
		if r, ok := term.(*syntax.Relation); ok && !l.isPrior(r) {
			w.Curves = append(w.Curves, l.curves(r)...)
		}
	}
	for _, statement := range l.Source.statements {
		if d, ok := statement.(*syntax.Definition); ok && isPlainName(d) && l.mentionsColumn(d.Body, nil) && !l.isOfRates(d) {
			if id := l.tryDefinition(d); id != graph.None && l.isComplex(id) {
				re, im := l.g.Parts(id)
				w.Definitions = append(w.Definitions, Definition{"re(" + l.spelling(d.Target) + ")", re}, Definition{"im(" + l.spelling(d.Target) + ")", im})
			} else if id != graph.None {
				w.Definitions = append(w.Definitions, Definition{l.spelling(d.Target), id})
			}
		}
	}
	return w
}

// curves returns that of a statement, if it has a centre. Lowering it again shows whether it has, and makes no new nodes.
func (l *lowerer) curves(r *syntax.Relation) []RowCurve {
	l.out.Residuals, l.out.Centres = nil, nil
	curve := RowCurve{Name: l.spelling(r.Left), Range: [2]float64{math.Inf(-1), math.Inf(1)}}
	if l.mentionsDistribution(r.Right, nil) {
		l.likelihood(r)
		curve.Spread, curve.Meaning, curve.Limited = l.response.Spread, l.response.Meaning, l.response.Censored || l.response.Truncated
		curve.Correlation = l.response.Correlation
		if s := l.response.support; s != nil {
			curve.Range = [2]float64{s.lower, s.upper}
		}
		if l.response.Logarithmic {
			curve.Name = "log(" + curve.Name + ")"
		}
	} else {
		l.squares(r)
		curve.IsSquares = !l.Posterior
	}
	right, in := l.expand(r.Right, nil)
	switch d := l.distributionOf(right); {
	case d != nil && d.gaussian:
		curve.Noise = l.value(right.(*syntax.Call).Args[d.find(scaleRole)], in)
	case l.Posterior && !l.mentionsDistribution(r.Right, nil):
		curve.Noise = l.rowNoise(r)
	}
	found := append(l.out.Residuals, l.out.Centres...)
	if len(found) == 2 && !l.mentionsDistribution(r.Right, nil) { // it is complex
		re, im := curve, curve
		re.Residual, re.Name, im.Residual, im.Name = found[0], "re("+curve.Name+")", found[1], "im("+curve.Name+")"
		return []RowCurve{re, im}
	}
	if len(found) != 1 {
		return nil
	}
	curve.Residual = found[0]
	if curve.Correlation != nil {
		curve.Expected = curve.Correlation.Mean
	}
	return []RowCurve{curve}
}

// tryDefinition returns None for one that is not a number, such as a distribution or a label.
func (l *lowerer) tryDefinition(d *syntax.Definition) graph.ID {
	return attempt(func() graph.ID { return l.definition(d) })
}

func isPlainName(d *syntax.Definition) bool {
	_, ok := d.Target.(*syntax.Name)
	return ok
}
