package lanes

import (
	"cmp"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/spmd"
)

// An Examination is what the statistics of a fit need of a minimum.
type Examination struct {
	// F includes what a likelihood's descents leave out.
	F float64
	// Gain is what a step of Newton's method would take off it.
	Gain float64
	// Inverse is that of half F's Hessian, as [Packed] lays it out; for squares the Hessian is Gauss and Newton's.
	// It is 0 for a parameter on a bound. Diagonal is that of the half Hessian itself.
	Inverse, Diagonal []float64
	// Definitions has their values, and Gradients has those of one after another.
	Definitions, Gradients []float64
	// A likelihood with stated noise has these sums. The last is that of the inverse variances of counts.
	Pearson, Deviance, Sparseness float64
	// Inert counts the rows in which no parameter has a slope. Of the residuals' Squares, InertSquares are theirs.
	Inert, Squares, InertSquares float64
	Observed, Expected           []float64
	// A model without a null has the squares of the residuals, and those about the best constant, weighed by their information.
	Scatter, NullScatter float64
	// NullGain is the deviance that the constant would add, or 0 if that is not known.
	NullGain float64
	// Where the noise is estimated, Pulls has a column for each parameter's score, and then one for its slope in the noise's log width.
	Pulls []float64
}

type examineProgram struct {
	*spmd.Program
	f, gain, inverse, diagonal, definitions, gradients int
	pearson, deviance, sparseness                      int
	inert, squares, inertSquares                       int
	scatter, nullScatter, nullGain, pulls              int
}

// LeastVariance is what any smaller one counts as, in the sparseness of counts.
const LeastVariance = 1e-3

func (m *Model) compileExamination() *examineProgram {
	g, b := m.g, m.newBuilder()
	hessian, held, diagonal := m.halfHessian(), make([]graph.ID, m.Dim), make([]graph.ID, m.Dim)
	for i := range held {
		held[i], diagonal[i] = hold(g, g.Add(m.atBounds(i, g.Param(i)))), hessian[i][i]
	}
	var gradients []graph.ID
	for _, d := range m.definitions {
		gradients = append(gradients, m.slopes(d)...)
	}
	slope := g.Const(0)
	for _, column := range m.slopes(m.exact.residual) {
		slope = g.Add(slope, g.Apply(graph.Abs, column))
	}
	isInert := g.Apply(graph.Equal, slope, g.Const(0))
	square := g.Mul(m.response.Weight, g.Square(g.Sub(m.curve.Observed, m.curve.Expected)))
	gradient, _ := m.scoringEquations(m.exact)
	factors := factor(g, hessian, held)
	_, gain := factors.solve(gradient)
	p := &examineProgram{
		gain:         b.output(gain),
		f:            b.output(g.Add(m.sum(m.exact.term), m.sum(m.fixed))),
		inverse:      b.output(factors.invert().packed()...),
		diagonal:     b.output(diagonal...),
		definitions:  b.output(m.definitions...),
		gradients:    b.output(gradients...),
		inert:        b.output(m.sum(isInert)),
		squares:      b.output(m.sum(square)),
		inertSquares: b.output(m.total(isInert, square)),
	}
	pearson, deviance, sparseness := g.Const(0), g.Const(0), g.Const(0)
	if r := m.response; m.HasPearson {
		pearson, deviance = m.total(r.Weight, r.Pearson), m.total(r.Weight, cmp.Or(r.Deviance, r.Pearson))
		if r.Variance != graph.None {
			sparseness = m.sum(g.Apply(graph.Recip, g.Apply(graph.Max, r.Variance, g.Const(LeastVariance))))
		}
	}
	p.pearson, p.deviance, p.sparseness = b.output(pearson), b.output(deviance), b.output(sparseness)
	scatter, nullScatter := g.Const(0), g.Const(0)
	if !m.HasNull {
		scatter, nullScatter = m.total(m.exact.information, g.Square(m.exact.residual)), m.squaresAboutMean(m.exact.information)
	}
	p.scatter, p.nullScatter = b.output(scatter), b.output(nullScatter)
	p.nullGain = b.output(m.sum(cmp.Or(m.response.NullGain, g.Const(0))))
	b.spec.Kept = []graph.ID{m.curve.Observed, m.curve.Expected}
	if m.response.LogWidth != graph.None {
		b.spec.Kept, p.pulls = slices.Concat(b.spec.Kept, m.scores(), m.slopes(m.response.LogWidth)), 2*m.Dim
	}
	p.Program = b.compile()
	return p
}

func (m *Model) halfHessian() (hessian triangle) {
	if !m.IsLikelihood {
		_, hessian = m.scoringEquations(m.exact)
		return hessian
	}
	for i, score := range m.scores() {
		hessian = append(hessian, m.slopes(score)[:i+1])
		for j, entry := range hessian[i] {
			hessian[i][j] = m.sum(entry)
		}
	}
	return hessian
}

// scores returns a row's part of half F's gradient.
func (m *Model) scores() (scores []graph.ID) {
	scores = zeros(m.g, m.Dim)
	for _, score := range m.exact.scores() {
		for i, slope := range m.slopes(score.Of) {
			scores[i] = m.g.Add(scores[i], m.g.Mul(score.Slope, slope))
		}
	}
	return scores
}

// Examine returns one for the end of each descent. It reuses the room of those that it is given.
func (w *Workspace) Examine(old []Examination, ends []Descent) []Examination {
	p := w.examining()
	m, all := w.machine(p.Program), slices.Grow(old[:cap(old)], max(len(ends)-cap(old), 0))[:len(ends)]
	read := func(list *[]float64, first, lane, count int) {
		*list = slices.Grow((*list)[:0], count)[:count]
		get(m, first, lane, *list)
	}
	begin := func(lane, task int) {
		m.Load(lane, &w.table, ends[task].Problem)
		put(m, 0, lane, ends[task].X[:w.Dim])
	}
	w.flow(m, len(ends), begin, func(lane, task, _ int) bool {
		e := &all[task]
		at := func(vector int) float64 { return m.Vector(vector)[lane] }
		e.F, e.Gain = at(p.f), at(p.gain)
		e.Pearson, e.Deviance, e.Sparseness = at(p.pearson), at(p.deviance), at(p.sparseness)
		e.Inert, e.Squares, e.InertSquares = at(p.inert), at(p.squares), at(p.inertSquares)
		read(&e.Inverse, p.inverse, lane, Packed(w.Dim, 0))
		read(&e.Diagonal, p.diagonal, lane, w.Dim)
		read(&e.Definitions, p.definitions, lane, w.Definitions)
		read(&e.Gradients, p.gradients, lane, w.Definitions*w.Dim)
		rows := w.Rows(ends[task].Problem)
		e.Observed, e.Expected = slices.Grow(e.Observed[:0], rows)[:rows], slices.Grow(e.Expected[:0], rows)[:rows]
		m.Collect(e.Observed, m.Kept(0), lane)
		m.Collect(e.Expected, m.Kept(1), lane)
		e.NullGain = at(p.nullGain)
		e.Scatter, e.NullScatter, e.Pulls = at(p.scatter), at(p.nullScatter), slices.Grow(e.Pulls[:0], p.pulls*rows)[:p.pulls*rows]
		for i := range p.pulls {
			m.Collect(e.Pulls[i*rows:][:rows], m.Kept(2+i), lane)
		}
		return true
	})
	return all
}
