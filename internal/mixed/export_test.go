package mixed

import "github.com/langevin/langevin/internal/linalg"

// Integral returns the marginal on all the rows, by quadrature of an order, or by Laplace's approximation if that is 1.
func (m *Model) Integral(order int) func(grad, fixed []float64) float64 {
	rows := make([]int, m.rows)
	for row := range rows {
		rows[row] = row
	}
	components := linalg.Components(m.members[:m.effects], rows, m.dim)
	l := m.newMarginal(components, 1)
	if order > 1 {
		l.use(newRule(order, components[0].Size))
	}
	return l.eval
}
