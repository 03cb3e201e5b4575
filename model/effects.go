package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/mixed"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Marginal returns, for package fit, the problem with its random effects integrated out, within any bounds that replace its own.
// It is nil if there are none, or with an error that says why they cannot be.
func (p *Problem) Marginal(bounds *objective.Bounds) (*mixed.Model, error) {
	hierarchy := p.binding.Hierarchy()
	if hierarchy == nil || !p.binding.Looped.HasRows {
		return nil, nil
	}
	m, err := p.integrated(hierarchy, *cmp.Or(bounds, new(p.Bounds())))
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		err = errors.New(mistake.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("the random effects cannot be integrated out, since %w. sample has no such limit, and minimize gives the joint mode", err)
	}
	return m, nil
}

func (p *Problem) integrated(hierarchy *lower.Hierarchy, bounds objective.Bounds) (*mixed.Model, error) {
	given, err := region.New(bounds, len(p.Parameters()))
	if err != nil {
		return nil, err
	}
	own := p.Bounds()
	isRebounded := func(slot int) bool {
		return given.Lower[slot] != own.Lower[slot] && given.Limits(slot) || given.Upper[slot] != own.Upper[slot] && given.Limits(slot) || given.Ties(slot)
	}
	switch {
	case hierarchy.Obstacle != "":
		return nil, errors.New(hierarchy.Obstacle)
	case slices.ContainsFunc(hierarchy.Effects, isRebounded):
		return nil, errors.New("the options bound them, which only the model can")
	case p.Kind() != Likelihood:
		return nil, errors.New("the rows have no likelihood")
	}
	standardised := *p
	standardised.treatment = lower.Standardised
	if err := standardised.lower(); err != nil {
		return nil, err
	}
	m, implied := standardised.binding.Looped, standardised.Bounds()
	g, domain := m.Module.Graph, mixed.Domain{Bounds: bounds, Rows: 1}
	domain.Bounds.Lower = slices.Clone(implied.Lower)
	for slot, lower := range given.Lower {
		domain.Bounds.Lower[slot] = max(lower, implied.Lower[slot])
	}
	// Where effects break a constraint there is no density, and so nothing to integrate.
	m.Constraints = slices.DeleteFunc(m.Constraints, func(id graph.ID) bool { return hierarchy.AreIn(g, id) })
	if slices.ContainsFunc(m.Constraints, func(id graph.ID) bool { return g.At(id).HasLanes() }) {
		domain.Rows, _ = p.Size()
	}
	d := standardised.prepare().describeDomain(objective.Description{})
	domain.Equalities = d.Equalities
	if len(m.Constraints) > 0 {
		domain.NewConstraints = d.NewConstraints
	}
	return mixed.New(m, hierarchy, p.Parameters(), domain)
}

// Population returns the problem with each random effect at the centre of its distribution, and those of its parameters that
// no row then depends on. It fails if that leaves no parameters.
func (p *Problem) Population() (_ *Problem, idle []string, err error) {
	population := *p
	population.treatment = lower.AtCentre
	if err := population.lower(); err != nil {
		return nil, nil, err
	}
	m := population.binding.Looped
	idle = slices.Clone(population.Parameters())
	for _, id := range m.Module.Graph.Reach(nil, m.RowTerm) {
		if n := m.Module.Graph.At(id); n.Op == graph.Param {
			clear(idle[n.Ref:][:n.Size])
		}
	}
	return population.prepare(), slices.DeleteFunc(idle, func(name string) bool { return name == "" }), nil
}

// Shrunk names, for package fit, the columns which pick members that have a prior, and yet are no random effects.
func (p *Problem) Shrunk() (names []string) {
	for _, place := range p.binding.Shrunk() {
		names = append(names, p.header.Names[place])
	}
	return names
}
