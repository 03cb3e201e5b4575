package blackbox

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
)

// Constraints are known and cheap, so they need no model, and no call is spent beyond them.

// step returns the minimum of a model in the trust region. Where that breaks a constraint, SQP finds it in the cube around the region.
func (d *descent) step(q quadratic) []float64 {
	const tolerance, steps = 1e-3, 12
	u := q.minimum(d.offset(d.bounds.Lower), d.offset(d.bounds.Upper))
	if d.edge == nil || d.edge.Admits(d.place(u)) {
		return u
	}
	x, units := slices.Clone(d.points[0].X), floats.ScaleTo(make([]float64, d.dim), d.radius, d.widths)
	cube := d.bounds.Bounds
	cube.Lower, cube.Upper = make([]float64, d.dim), make([]float64, d.dim)
	for i, v := range x {
		cube.Lower[i], cube.Upper[i] = d.bounds.Clamp(i, v-units[i]), d.bounds.Clamp(i, v+units[i])
	}
	within, err := region.New(cube, d.dim)
	if err != nil {
		return u
	}
	size := math.Abs(q.at(u))
	sqp := local.NewSQP(func(grad, x []float64) float64 {
		u := d.offset(x)
		asVector(grad).MulVec(q.h, asVector(u))
		for i, unit := range units {
			grad[i] = (grad[i] + q.g[i]) / (size * unit)
			if unit == 0 {
				grad[i] = 0
			}
		}
		return q.at(u) / size
	}, d.edge, within)
	sqp.SetUnits(units)
	sqp.Descend(x, make([]float64, d.dim), local.To(tolerance, steps))
	return d.offset(x)
}

// pressed lists the coordinates of the inequalities that the best point just meets.
func (s *searcher) pressed() (slots []int) {
	if s.edge == nil {
		return nil
	}
	grad := make([]float64, s.dim)
	for i, value := range slices.Clone(s.edge.Values(s.best.X)) {
		if i >= s.edge.Equalities() && s.edge.Touches(grad, i, s.best.X, value) {
			slots = append(slots, landscape.Involved(grad)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slots)))
}
