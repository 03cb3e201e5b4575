package cooling

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Extend goes on from a minimum of a sample to the whole sum that is streamed, and returns F on that.
// Each epoch of SVRG-LD draws its batches from the sample, and has its snapshot from one pass, which also judges the last.
func (c *Chain) Extend(x []float64, workers int) float64 {
	const (
		mostPasses   = 16
		samplePasses = 3 // the length of an epoch; a longer one drifts where the sample is unlike the whole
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

// passAt returns F over the whole sum, or +Inf, and overwrites grad.
func (c *Chain) passAt(grad, z []float64, workers int) float64 {
	x := slices.Clone(z)
	c.ToPlain(x)
	f := c.PassOver([][]float64{x}, [][]float64{grad}, workers)[0]
	c.Gradients += int64(c.Whole.N)
	if coordinates := c.Form.Coordinates; coordinates != nil {
		coordinates.PullBack(grad, x)
	}
	if !kernel.IsFinite(f + kernel.Sum(grad)) {
		return math.Inf(1)
	}
	return f
}
