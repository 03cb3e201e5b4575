package model

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/anatomy"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/lanes"
)

// Lanes returns, for package fit, the model compiled for any groups of the problem's rows, or nil if it does not suit lanes.
// Linear lists parameters in which the residuals are affine.
func (p *Problem) Lanes(linear []int, likeness lanes.Likeness) *lanes.Model {
	_, dim := p.Size()
	if dim > lanes.MostParameters || !p.binding.SuitsAnyRows() || p.model.options.SigmaX != nil {
		return nil
	}
	unrolled := p.binding.UnrollAll(anatomy.MaxSteps)
	if unrolled == nil || len(unrolled.Definitions) != len(p.binding.Looped.Definitions) {
		return nil
	}
	return lanes.New(unrolled, linear, p.binding.Region, likeness)
}

// HasShapes reports whether the curve of a single statement is more than a function of one linear predictor.
// Where its data are level, some of its parameters then have no meaning.
func (p *Problem) HasShapes() (has bool) {
	m := p.binding.Looped
	curves := slices.Concat(m.Residuals, m.Centres)
	if len(curves) != 1 {
		return false
	}
	m.Module.Inspect(func(g *graph.Graph) { has = !g.IsLinked(curves[0].Expected) })
	return has
}

// DroppedRows returns, for package fit, the rows of the bound table that were left out for a missing value, in order.
func (p *Problem) DroppedRows() []int { return slices.Sorted(slices.Values(p.droppedRows)) }
