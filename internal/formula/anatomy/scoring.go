package anatomy

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/objective"
)

// scoringForm returns a form's Scoring, or nil unless F is all likelihoods whose information is known.
// Each residual is weighed by a factor without a slope, so that JᵀJ is Fisher's information, and Jᵀr the gradient.
func (s *specimen) scoringForm() *objective.Form {
	const mostParameters = 32 // past which the Gram matrix costs more than the steps that it saves
	g := s.g
	isAlone := len(s.Residuals) == 0 && len(s.Centres) == len(s.Responses) && !s.BareVaries && !g.At(s.Penalty).Varies && !g.At(s.Prior).Varies
	if !isAlone || len(s.Centres) == 0 || s.dim > mostParameters || s.bounds.Simplexes != nil {
		return nil
	}
	held := func(id graph.ID) graph.ID { return g.Apply(graph.Hold, id) }
	var ofCentres, ofNoises []graph.ID
	for i, r := range s.Responses {
		if r.Information == graph.None {
			return nil
		}
		difference := g.Sub(s.Centres[i].Expected, s.Centres[i].Observed)
		ofCentres = append(ofCentres, g.Mul(held(g.Apply(graph.Sqrt, r.Information)), difference))
		if d := r.Dispersion; d.Of != graph.None {
			root := held(g.Apply(graph.Sqrt, d.Information))
			ofNoises = append(ofNoises, g.Add(held(g.Div(d.Slope, root)), g.Mul(root, g.Sub(d.Of, held(d.Of)))))
		}
	}
	b := &body{specimen: s, roots: roots{residuals: slices.Concat(ofCentres, ofNoises)}}
	b.form = &objective.Form{Statements: len(b.residuals), Fitted: s.parametersOf(b.residuals...).list(), Size: 1}
	b.filterDecays()
	b.full, b.linear = b.newSystem(b.form.Fitted), b.newSystem(nil)
	b.form.NewProbe = func() objective.Probe { return objective.Probe{Residuals: b.startProbe()} }
	return b.form
}

// hasDeviance reports whether F is half the deviance of one statement, up to a constant.
func hasDeviance(model *lower.Lowered) bool {
	if len(model.Responses) != 1 || len(model.Centres) != 1 || model.BareVaries {
		return false
	}
	r := model.Responses[0]
	return r.Deviance != graph.None && r.Information != graph.None && r.Dispersion.Of == graph.None
}

// devianceForm returns the Scoring of a model with groups, or nil. Its residuals are the roots of the deviance, so their squares also compare a group's minima.
func (m *Grouped) devianceForm() *objective.Form {
	const nearlyExact = 1e-8 // a deviance under which the slope of its root is that of Pearson's residual
	s, g := m.pooled, m.pooled.g
	if !hasDeviance(s.Lowered) {
		return nil
	}
	r, mean := s.Responses[0], s.Centres[0].Expected
	held := func(id graph.ID) graph.ID { return g.Apply(graph.Hold, id) }
	difference := g.Sub(mean, s.Centres[0].Observed)
	root := g.Mul(g.Apply(graph.Sign, difference), g.Apply(graph.Sqrt, g.Apply(graph.Abs, r.Deviance)))
	slope := g.Apply(graph.Select, g.Apply(graph.Less, r.Deviance, g.Const(nearlyExact)), g.Apply(graph.Sqrt, r.Information), g.Div(g.Mul(r.Information, difference), root))
	b := &body{specimen: s, roots: roots{residuals: []graph.ID{g.Add(held(root), g.Mul(held(slope), g.Sub(mean, held(mean))))}}}
	b.full, b.linear = m.newSystem(b, m.plain.form.Fitted), m.newSystem(b, nil)
	return &objective.Form{Statements: 1, Fitted: m.fitted, Sparsity: m.sparsity, Size: 1,
		NewProbe: func() objective.Probe { return objective.Probe{Residuals: b.startProbe()} }}
}
