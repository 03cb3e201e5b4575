package mixed

import (
	"slices"

	"github.com/langevin/langevin/internal/linalg"
)

// Integral returns the marginal on all the rows, by quadrature of an order, by Laplace's approximation if that is 1,
// or by importance sampling if it is a prime above 30.
func (m *Model) Integral(order int) func(grad, fixed []float64) float64 {
	rows := make([]int, m.rows)
	for row := range rows {
		rows[row] = row
	}
	components := linalg.Components(m.members[:m.effects], rows, m.dim)
	l := m.newMarginal(components, 1)
	if order > 30 {
		var sizes []int
		for _, c := range components {
			sizes = append(sizes, c.Size)
		}
		l.use(importance(order, slices.Compact(slices.Sorted(slices.Values(sizes)))))
	} else if order > 1 {
		l.use(gaussHermite(order, components[0].Size))
	}
	return l.eval
}
