package model

import (
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/anatomy"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Lanes returns, for package fit, the model compiled for any groups of the problem's rows, or nil if it does not suit lanes.
// Linear lists parameters in which the residuals are affine.
func (p *Problem) Lanes(linear []int, likeness lanes.Likeness) *lanes.Model {
	return p.lanesWithin(p.binding.Region, linear, likeness)
}

func (p *Problem) lanesWithin(bounds *region.Region, linear []int, likeness lanes.Likeness) *lanes.Model {
	_, dim := p.Size()
	if dim > lanes.MostParameters || !p.binding.SuitsAnyRows() || p.model.options.SigmaX != nil {
		return nil
	}
	unrolled := p.binding.UnrollAll(anatomy.MaxSteps)
	if unrolled == nil || len(unrolled.Definitions) != len(p.binding.Looped.Definitions) {
		return nil
	}
	return lanes.New(unrolled, linear, bounds, likeness)
}

// abreast returns the NewAbreast of a form.
func (p *Problem) abreast(plain *objective.Form, bounds *region.Region) func() objective.Abreast {
	const mostRows = 256 // past which rows fill a vector as well as starts do
	n, dim := p.Size()
	isRemote := plain.NewEvaluator != nil
	if n > mostRows || dim > lanes.MostParameters || isRemote || p.binding.IsSlow() {
		return nil
	}
	compile := sync.OnceValue(func() *lanes.Model { return p.lanesWithin(bounds, plain.Linear, lanes.Likeness{Length: true}) })
	return func() objective.Abreast {
		if m := compile(); m != nil {
			return m.NewAbreast(n)
		}
		return nil
	}
}

// DroppedRows returns, for package fit, the rows of the bound table that were left out for a missing value, in order.
func (p *Problem) DroppedRows() []int { return slices.Sorted(slices.Values(p.droppedRows)) }
