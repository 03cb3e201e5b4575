package lower

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/noise"
)

// Normal noise that is correlated between rows is lowered as the normal distribution of each row, given those before it.

// Correlation is the noise of a statement whose rows are not independent.
type Correlation struct {
	// Noise is the graph's node, and Residuals are the left side less the Mean.
	Noise, Mean, Residuals graph.ID
	// Independent is the standard deviation of the part that no other row tells of.
	Independent graph.ID
	// AlongRows says that it goes by the order of the rows, and not by their coordinates.
	AlongRows bool
	// Polynomials are those in the lag, whose roots must stay outside the unit circle.
	Polynomials []Polynomial
	// Innovation is what the rows before leave of each residual.
	Innovation graph.ID
	// Places has each row's along the one axis, or is nil if there are several axes or sequences.
	Places []float64
	Cycles []Cycle
	// Sizes are the standard deviations of its parts.
	Sizes []graph.ID
	// Neighbours lists the observed rows so that close ones come together. Enough of them usually show what the noise is like.
	Neighbours []int32
	Enough     int
}

// A Cycle is the arguments of a kernel that has a period. Its Shape is a length if it has harmonics, and else a quality.
type Cycle struct {
	Height, Period, Shape graph.ID
	HasHarmonics          bool
}

// A covariance is one call's, while that is being lowered.
type covariance struct {
	Correlation
	call *syntax.Call
	// arguments are those after the mean, and without any by=.
	arguments []syntax.Expr
	in        *scope
	by        int
}

func correlatedNoises() map[string]*distribution {
	of := func(lower func(*lowerer, *covariance), arguments ...argument) *distribution {
		return &distribution{arguments: append([]argument{{"mean", locationRole, anyNumber}}, arguments...), reach: ofAllRows,
			lower: func(l *lowerer, q question, call *syntax.Call, in *scope) graph.ID {
				return l.correlated(q, call, in, lower)
			}}
	}
	arma := of((*lowerer).arma, argument{"sd", shapeRole, positive}, argument{"p", shapeRole, count}, argument{"q", shapeRole, count})
	arma.alongRows = true
	return map[string]*distribution{
		"arma": arma,
		"gp":   of((*lowerer).gaussianProcess, argument{"kernel", shapeRole, anyNumber}, argument{"sd", shapeRole, nonNegative}),
	}
}

func (l *lowerer) correlated(q question, call *syntax.Call, in *scope, lower func(*lowerer, *covariance)) graph.ID {
	g := algebra{l.g}
	l.checkWholeStatement(q, call)
	written, by := l.grouping(call, in)
	c := &covariance{call: call, arguments: written[1:], in: in, by: by}
	for name := range l.effects {
		for _, e := range c.arguments {
			if l.mentions(e, in, func(e syntax.Expr, _ *scope) bool { return isFamily(e, name) }) {
				syntax.Fail(e.Where(), "the random effects %s can be in the mean of %s, but not in its noise; leave out their distribution to give each group its own value", name, call.Func.Text)
			}
		}
	}
	c.Mean = l.separable(l.closed(written[0], in), by, call.Span)
	c.Residuals = g.Sub(q.y, c.Mean)
	lower(l, c)
	if l.surveying {
		return g.logGaussian(q.y, c.Mean, g.Param(0))
	}
	return g.Neg(l.describeCorrelated(&l.response, q.y, &c.Correlation))
}

func isFamily(e syntax.Expr, name string) bool {
	m, ok := e.(*syntax.Member)
	return ok && m.Family.Text == name
}

// checkWholeStatement refuses all that asks for the distribution of one row by itself.
func (l *lowerer) checkWholeStatement(q question, call *syntax.Call) {
	switch name := call.Func.Text; {
	case q.window != nil:
		syntax.Fail(call.Span, "the rows of %s cannot be chosen by their response, since it cannot be truncated; to leave out bad values, make them empty in the file", name)
	case !q.bare || !q.alone || q.y == graph.None || q.shift != graph.None || q.isTruncated:
		syntax.Fail(call.Span, "%s joins the rows, so it must stand alone on the right of ~: it cannot be mixed, censored, truncated or chosen by if. Put any condition in its arguments", name)
	case !l.g.At(q.y).HasLanes() && !l.surveying || l.g.At(q.y).Varies:
		syntax.Fail(call.Span, "%s is the noise of a column, and cannot be a prior; write its left side from columns alone", name)
	case l.Weights != nil && !l.KnownNoise && l.fitted == nil:
		syntax.Fail(call.Span, "Options.Weights cannot be used with %s, whose rows do not count one by one; let its sd vary by row, or choose rows with Options.Where", name)
	}
}

// describeCorrelated notes each row's centre and spread given those before it, and returns its term.
func (l *lowerer) describeCorrelated(r *Response, observed graph.ID, c *Correlation) graph.ID {
	g := algebra{l.g}
	innovation := g.OfNoise(graph.Innovation, c.Noise, c.Residuals)
	expected := g.Sub(observed, innovation)
	l.out.Centres = append(l.out.Centres, Residual{observed, expected, g.Const(1), g.Neg(innovation)})
	c.Innovation = innovation
	r.Correlation, r.Opaque, r.Scatter = c, false, g.SpreadOf(c.Noise)
	information := g.Apply(graph.Recip, g.Square(r.Scatter))
	r.Location = Score{expected, g.Neg(g.Mul(information, innovation)), information}
	if g.At(r.Scatter).Varies {
		r.LogWidth = g.log(r.Scatter)
		r.Dispersion = gaussianDispersion(g, innovation, []graph.ID{g.Const(0), r.Scatter})
	}
	return g.OfNoise(graph.Surprisal, c.Noise, c.Residuals)
}

// givenEarlierRows returns what a stated covariance expects of each row of a plain statement. Its weights are the inverse variances of that.
func (l *lowerer) givenEarlierRows(r *syntax.Relation, observed, mean graph.ID) graph.ID {
	g := l.g
	if len(l.out.Responses) > 0 {
		syntax.Fail(r.Span, "Options.Covariance has one row for each of the table's, so it needs one real response")
	}
	stated := g.Correlated(l.Covariance, []graph.ID{g.Const(0)}, g.Apply(graph.Recip, g.Apply(graph.Sqrt, l.rowWeight())))
	return g.Sub(observed, g.OfNoise(graph.Innovation, stated, g.Sub(observed, l.separable(mean, graph.Plain, r.Span))))
}

// leftOut returns the terms of all the statements, each given every other row.
func (l *lowerer) leftOut(terms graph.ID) graph.ID {
	g, replace := algebra{l.g}, map[graph.ID]graph.ID{}
	for _, id := range g.Reach(nil, terms) {
		if n := *g.At(id); n.Op == graph.Surprisal {
			errors, variances := g.LeftOut(n.Args[0], n.Args[1])
			replace[id] = g.Neg(g.logGaussian(errors, g.Const(0), g.Apply(graph.Sqrt, variances)))
		}
	}
	return g.Substitute(replace, terms)[0]
}

// Noise returns the process and the inputs of a curve's correlation.
func (w *RowWise) Noise(c *Correlation) (p *noise.Process, inputs []graph.ID) {
	w.Module.Inspect(func(g *graph.Graph) { p, inputs = g.Noise(c.Noise) })
	return p, inputs
}

// noiseArgument lowers an argument of some noise, and keeps it in its domain.
func (l *lowerer) noiseArgument(c *covariance, e syntax.Expr, in *scope, a argument, of *syntax.Name) graph.ID {
	id := l.separable(l.closed(e, in), c.by, e.Where())
	l.keepWithin(id, a.domain.lower, a.domain.upper)
	l.check(a.domain.contains(algebra{l.g}, id), id, e.Where(), "the "+a.name+" of "+of.Text+" must be "+a.domain.description)
	return id
}

// sequences returns the rows of each group, in the order of the file.
func (l *lowerer) sequences(by int) (s noise.Sequences) {
	for row := range l.Data.All() {
		s.Observed = append(s.Observed, row < l.Data.Len && (l.Simulated || l.unobserved == nil || !l.unobserved[row]))
	}
	if s.Rows = l.Data.Sequences(by); s.Rows == nil {
		s.Rows = [][]int32{make([]int32, l.Data.All())}
		for row := range s.Rows[0] {
			s.Rows[0][row] = int32(row)
		}
	}
	return s
}

// inAllRows returns the values of a node, in the rows that have no term too. Any parameters have values without a pattern.
func (l *lowerer) inAllRows(id graph.ID) []float64 {
	x := make([]float64, l.dim)
	for slot := range x {
		x[slot] = 2 + math.Sin(float64(slot))
	}
	var all vm.Batch
	all.Range(0, l.Data.All())
	return l.out.Module.EvaluateOn(&all, x, id)[0]
}

// checkSteady refuses an argument that changes within a sequence, since the noise would then not be stationary.
func (l *lowerer) checkSteady(id graph.ID, s noise.Sequences, e syntax.Expr) {
	if !l.g.At(id).HasLanes() {
		return
	}
	values := l.inAllRows(id)
	for _, rows := range s.Rows {
		if i := slices.IndexFunc(rows, func(row int32) bool { return cmp.Compare(values[row], values[rows[0]]) != 0 }); i >= 0 {
			syntax.Fail(e.Where(), "this must be the same in all the rows that are correlated, but differs between %s and %s; keep its groups apart with by=. Only the sd of gp can vary by row",
				l.table.Place(int(rows[0])), l.table.Place(int(rows[i])))
		}
	}
}

// A processKey names one use of some noise, whose rows are laid out only once.
type processKey struct {
	call     *syntax.Call
	response string
}

// A laidOut process has, if it is a filter along an axis, the column of the steps to each row.
type laidOut struct {
	*noise.Process
	steps      int
	neighbours []int32
	places     []float64
}

// These are the rows that are enough for a filter, and for a dense factor, which can afford fewer.
const enoughFiltered, enoughDense = 2000, 320

func (l *lowerer) layOutOnce(c *covariance, layOut func(*noise.Sequences) laidOut) laidOut {
	key := processKey{c.call, l.response.Name}
	if _, known := l.processes[key]; !known {
		s := l.sequences(c.by)
		process := layOut(&s)
		process.neighbours = slices.DeleteFunc(slices.Concat(s.Rows...), func(row int32) bool { return !s.Observed[row] })
		if len(s.Rows) > 1 {
			process.places = nil
		}
		l.processes[key] = process
	}
	c.Neighbours, c.Places = l.processes[key].neighbours, l.processes[key].places
	return l.processes[key]
}

// GroupingsOfNoise names the columns that keep groups of correlated noise apart, and pick no parameters.
func (s *Source) GroupingsOfNoise() (names []string) {
	var indices []string
	spell := func(e syntax.Expr) string { return strings.Trim(s.text[e.Where().From:e.Where().To], "`") }
	for _, statement := range s.statements {
		syntax.Walk(statement, func(e syntax.Expr) {
			if m, ok := e.(*syntax.Member); ok {
				for _, index := range m.Indices {
					indices = append(indices, spell(index))
				}
			} else if s.distributionOf(e) != nil {
				if by, ok := e.(*syntax.Call).Args[len(e.(*syntax.Call).Args)-1].(*syntax.Named); ok {
					names = append(names, spell(by.Value))
				}
			}
		})
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(indices, name) })
}
