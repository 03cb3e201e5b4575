package engine

import (
	"fmt"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// PassOver returns F over the whole of a streamed sum at several points, in one pass. It overwrites grads, unless that is nil.
func (p *Problem) PassOver(points, grads [][]float64, workers int) (values []float64) {
	values = make([]float64, len(points))
	var own []float64
	for _, grad := range grads {
		own = make([]float64, p.Dim)
		clear(grad)
	}
	Must(p.Whole.Pass(func(o objective.Objective, rows Rows) {
		part, err := Resolve(o, &p.Bounds.Bounds)
		Must(err)
		sum, share := NewSum(part.NewEvaluator, rows, p.Dim, workers), float64(rows.Count)/float64(p.Whole.N)
		for i, x := range points {
			values[i] += share * sum.Eval(own, x)
			if grads != nil {
				kernel.AddScaled(grads[i], own, share, grads[i])
			}
		}
	}))
	return values
}

// Terms counts those of the whole sum, of which N are at hand.
func (p *Problem) Terms() int {
	if p.Whole != nil {
		return p.Whole.N
	}
	return p.N
}

// CheckInMemory refuses a sum that is streamed, for something that needs all its terms.
func (p *Problem) CheckInMemory(what string) error {
	if p.Whole != nil {
		return NeedsAllRows(what)
	}
	return nil
}

// NeedsAllRows returns the error for something that cannot be done on a stream.
func NeedsAllRows(what string) error {
	return fmt.Errorf("%s needs all the rows in memory, and this table is streamed; use fewer rows or columns, or more memory", what)
}
