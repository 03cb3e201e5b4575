package vm

import (
	"iter"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// Quantities are scalar functions of the parameters alone, each with its gradient. They are safe to share.
//
// Compiling a program costs as much as the whole graph, and far more than running it. So
// many quantities share one, in which seeds after the parameters pick the one to differentiate.
type Quantities []func() *Program

// NewQuantities prepares to evaluate some nodes.
func (m *Module) NewQuantities(ids []graph.ID) (q Quantities) {
	const maxPrograms = 16
	for bundle := range slices.Chunk(ids, len(ids)/maxPrograms+1) {
		q = append(q, m.Lazy(func() Spec {
			return Spec{Values: bundle, Partials: m.Graph.SeededGradient(bundle, m.Dim), Seeds: len(bundle)}
		}))
	}
	return q
}

// At yields the value and gradient of each at x.
func (q Quantities) At(x []float64) iter.Seq2[float64, []float64] {
	return func(yield func(float64, []float64) bool) {
		for _, program := range q {
			m := program().NewMachine()
			seeded := append(slices.Clip(x), make([]float64, len(m.program.values))...)
			for i := range m.program.values {
				seeded[len(x)+i] = 1
				m.Run(new(Batch), seeded, nil)
				seeded[len(x)+i] = 0
				gradient := make([]float64, len(x))
				m.Gradient(gradient)
				if !yield(m.Value(i), gradient) {
					return
				}
			}
		}
	}
}
