package model

import (
	"errors"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/mixed"
)

// Marginal returns, for package fit, the problem with its random effects integrated out.
// It is nil if there are none, or with an error that says why they cannot be.
func (p *Problem) Marginal() (*mixed.Model, error) {
	hierarchy := p.binding.Hierarchy()
	switch {
	case hierarchy == nil || !p.binding.Looped.HasRows:
		return nil, nil
	case hierarchy.Obstacle != "":
		return nil, errors.New(hierarchy.Obstacle)
	case p.Kind() != Likelihood:
		return nil, errors.New("the rows have no likelihood")
	}
	standardised := *p
	standardised.treatment = lower.Standardised
	if err := standardised.lower(); err != nil {
		if mistake, ok := errors.AsType[*syntax.Error](err); ok {
			err = errors.New(mistake.Message)
		}
		return nil, err
	}
	return mixed.New(standardised.binding.Looped, hierarchy)
}

// Population returns the problem with each random effect at the centre of its distribution. It fails if that leaves no parameters.
func (p *Problem) Population() (*Problem, error) {
	population := *p
	population.treatment = lower.AtCentre
	return population.lowerAgain()
}
