package cooling

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// Extend goes on from a minimum of a sample to the whole sum that is streamed, and returns F on that.
// Each epoch of SVRG-LD is one pass, which judges the last, takes the snapshot, and renews the rows that its batches are drawn from.
func (c *Chain) Extend(x []float64, workers int) float64 {
	const (
		mostPasses   = 16
		samplePasses = 3 // the length of an epoch; a longer one drifts where its rows are unlike the whole
	)
	y := cycle{steps: samplePasses * c.N / largestBatch, batch: largestBatch, rate: firstRate, isAnchored: true}
	f, next, grad := math.Inf(1), slices.Clone(x), make([]float64, c.Dim)
	for pass := 1; ; pass++ {
		before, after := f, c.passAt(grad, next, workers)
		if after < before {
			f = after
			copy(x, next)
			copy(c.snapshot, next)
			copy(c.full, grad)
		} else {
			y.rate /= 2
		}
		noise := c.MarginOn(c.Whole.N, f) * math.Sqrt(2*float64(c.Dim))
		if pass == mostPasses || math.IsInf(f, 1) || math.Abs(before-after) < noise {
			return f
		}
		copy(next, x)
		c.run(y, next)
	}
}

// passAt returns F over the whole sum, or +Inf, and overwrites grad. It gives the chain fresh rows.
func (c *Chain) passAt(grad, z []float64, workers int) float64 {
	x := slices.Clone(z)
	c.ToPlain(x)
	keep := engine.Stratified(engine.Rows{Count: c.Whole.N}, c.N, c.random).List
	values, kept := c.PassAndKeep([][]float64{x}, [][]float64{grad}, keep, workers)
	f := values[0]
	c.all = engine.Rows{First: kept.N - c.N, Count: c.N}
	c.sum = engine.NewSum(kept.EvaluatorsIn(&objective.Form{Coordinates: c.Form.Coordinates}), c.all, c.Dim, 1)
	c.Gradients += int64(c.Whole.N)
	if coordinates := c.Form.Coordinates; coordinates != nil {
		coordinates.PullBack(grad, x)
	}
	if !kernel.IsFinite(f + kernel.Sum(grad)) {
		return math.Inf(1)
	}
	return f
}
