package lanes

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/spmd"
)

// Survey is what a problem's rows say before any parameter is fitted.
type Survey struct {
	// Size is the sum of the weighted observations' squares.
	Size float64
	// Null is F for the best constant or, if the model lacks that, the squares about it. Fixed is what a likelihood's F leaves out.
	Null, Fixed float64
	// LogWeights is the sum of the logarithms of the weights.
	LogWeights float64
	// Count is that of the observations. A likelihood's weights count its rows.
	Count float64
}

type surveyProgram struct {
	*spmd.Program
	size, null, fixed, logWeights, count int
}

func (m *Model) compileSurvey() *surveyProgram {
	g, b := m.g, m.newBuilder()
	weight, y := m.response.Weight, m.curve.Observed
	null := m.squaresAboutMean(weight)
	if m.IsLikelihood && m.HasNull {
		null = g.Sub(g.Scale(2, m.sum(m.response.NullTerm)), m.sum(m.fixed))
	}
	count := g.Count(graph.Rows)
	if m.IsLikelihood {
		count = m.sum(weight)
	}
	p := &surveyProgram{
		count:      b.output(count),
		size:       b.output(m.total(weight, g.Square(y))),
		null:       b.output(null),
		fixed:      b.output(m.sum(m.fixed)),
		logWeights: b.output(m.sum(g.Apply(graph.Log, weight))),
	}
	p.Program = b.compile()
	return p
}

func (m *Model) squaresAboutMean(weight graph.ID) graph.ID {
	g, y := m.g, m.curve.Observed
	return m.total(weight, g.Square(g.Sub(y, g.Div(m.total(weight, y), m.sum(weight)))))
}

func (w *Workspace) survey() {
	p := w.surveying()
	m := w.machine(p.Program)
	w.Surveys = slices.Grow(w.Surveys[:0], w.Len())[:w.Len()]
	w.flow(m, w.Len(), func(lane, problem int) { m.Load(lane, &w.table, problem) }, func(lane, problem, _ int) bool {
		w.Surveys[problem] = Survey{m.Vector(p.size)[lane], m.Vector(p.null)[lane], m.Vector(p.fixed)[lane], m.Vector(p.logWeights)[lane], m.Vector(p.count)[lane]}
		return true
	})
}
