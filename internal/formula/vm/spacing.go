package vm

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/series"
)

// How uneven times may be, as a share of their span.
const (
	// Rounding is all that the arithmetic of even times leaves.
	Rounding = 1e-14
	// FewDigits allows for times that were saved to six digits or so. It is for a search whose end is checked without it.
	FewDigits = 1e-5
)

// Spacing tells which data are even in some rows, taken in the order of the file. Nil stands for all of them.
func (m *Module) Spacing(rows []int, allowed float64) graph.Spacing {
	const mostOfStep = 0.01
	return func(data graph.ID) (first, step float64, isEven bool) {
		var batch Batch
		batch.Range(0, m.Data.All())
		if rows != nil {
			batch.List(rows, m.Data.Len)
		}
		values := m.Sample(data, &batch)
		if order := m.Data.Order; rows == nil && order != nil {
			ordered := make([]float64, len(values))
			kernel.Gather(ordered, values, order)
			values = ordered
		}
		step, unevenness := series.Step(values)
		span := math.Abs(step) * float64(len(values))
		return values[0], step, unevenness <= min(allowed*span, mostOfStep*math.Abs(step))
	}
}
