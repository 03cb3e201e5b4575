package anatomy

import (
	"cmp"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/objective"
)

// scoringForm returns a form's Scoring, or nil unless F is all robust losses or likelihoods whose information is known, with any priors on single parameters.
func (s *analysis) scoringForm() *objective.Form {
	const mostParameters = 32 // past which the Gram matrix costs more than the steps that it saves
	if len(s.Responses) == 0 || s.RowsBare || s.dim > mostParameters || s.bounds.Simplexes != nil {
		return nil
	}
	var ofCentres, ofNoises []graph.ID
	for _, r := range s.Responses {
		location := cmp.Or(r.Location, r.Reweighted)
		if location.Of == graph.None {
			return nil
		}
		ofCentres = append(ofCentres, s.residualOf(location))
		if r.Dispersion.Of != graph.None {
			ofNoises = append(ofNoises, s.residualOf(r.Dispersion))
		}
	}
	extras, ok := s.priorResiduals()
	if !ok {
		return nil
	}
	b := &body{analysis: s, roots: roots{residuals: slices.Concat(ofCentres, ofNoises)}, extras: extras}
	b.form = &objective.Form{Statements: len(b.residuals), Extras: len(extras), Fitted: s.parametersOf(slices.Concat(b.residuals, extras)...).list(), Size: 1}
	b.filterDecays()
	b.full, b.linear = b.newSystem(b.form.Fitted), b.newSystem(nil)
	b.form.NewProbe = func() objective.Probe { return objective.Probe{Residuals: b.startProbe()} }
	return b.form
}

// residualOf weighs a coordinate by a factor without a slope, so that JᵀJ is its information, and Jᵀr its part of the gradient.
func (s *analysis) residualOf(score lower.Score) graph.ID {
	const least = 1e-300 // so that a row which is certain counts for nothing
	g := s.g
	root := g.Apply(graph.Hold, g.Apply(graph.Sqrt, g.Shift(least, score.Information)))
	return g.Add(g.Apply(graph.Hold, g.Div(score.Slope, root)), g.Mul(root, g.Sub(score.Of, g.Apply(graph.Hold, score.Of))))
}

// priorResiduals has one for each parameter with a prior or a penalty. It fails if those join parameters, or solve for anything.
func (s *analysis) priorResiduals() (extras []graph.ID, ok bool) {
	const farthest = 1e3 // widths, for the minimum of a prior that has a slope but hardly bends
	g := s.g
	prior := s.Assemble(g.Const(0), s.Penalty, s.Prior)
	if !g.At(prior).Varies {
		return nil, true
	}
	if slices.ContainsFunc(g.Reach(nil, prior), func(id graph.ID) bool { return g.At(id).Op.Is(graph.Procedure) }) {
		return nil, false
	}
	for slot, slope := range s.jacobian(prior, graph.Careful) {
		if g.Is(slope, 0) {
			continue
		}
		if len(s.parameters(slope).minus(setOf(slot)).list()) > 0 {
			return nil, false
		}
		least := g.Scale(float64(s.Module.Data.Terms())/(farthest*farthest), g.Square(slope))
		bend := g.Apply(graph.Max, s.jacobian(slope, graph.Careful)[slot], least)
		extras = append(extras, s.residualOf(lower.Score{Of: g.Param(slot), Slope: slope, Information: bend}))
	}
	return extras, true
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
	b := &body{analysis: s, roots: roots{residuals: []graph.ID{g.Add(held(root), g.Mul(held(slope), g.Sub(mean, held(mean))))}}}
	b.full, b.linear = m.newSystem(b, m.plain.form.Fitted), m.newSystem(b, nil)
	return &objective.Form{Statements: 1, Fitted: m.fitted, Sparsity: m.sparsity, Size: 1,
		NewProbe: func() objective.Probe { return objective.Probe{Residuals: b.startProbe()} }}
}
