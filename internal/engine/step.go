package engine

import (
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// Advance is the Langevin step: next = x − drift·pull + spread·shake. It reports whether the sum of that is finite.
func Advance(next, x []float64, drift float64, pull []float64, spread float64, shake []float64) bool {
	return kernel.IsFinite(kernel.Step(next, x, pull, -drift, shake, spread))
}

// Streams returns the two random streams of a chain. Each chain has its own, so that nothing depends on which thread runs it.
func Streams(seed uint64, chain int) (noise, batches kernel.Stream) {
	return kernel.NewStream(seed, 2*uint64(chain)), kernel.NewStream(seed, 2*uint64(chain)+1)
}

// Branch derives a seed whose streams are independent of those of any other branch. Branch 0 is the seed itself.
func Branch(seed uint64, branch int) uint64 {
	if branch == 0 {
		return seed
	}
	return kernel.NewStream(seed, ^uint64(2*branch)).State[0][0]
}

// Noise hands out vectors of independent standard normal numbers.
type Noise struct {
	stream kernel.Stream
	buffer []float64
	used   int
	dim    int
}

// NewNoise returns a source of vectors of length dim.
func NewNoise(dim int, stream kernel.Stream) *Noise {
	length := bufferLength(dim)
	return &Noise{stream, memory.Aligned(length), length, dim}
}

// Next returns a vector that the caller may change, and that lasts until the next call.
func (z *Noise) Next() []float64 {
	if z.used+z.dim > len(z.buffer) {
		z.stream.Normal(z.buffer)
		z.used = 0
	}
	z.used += z.dim
	return z.buffer[z.used-z.dim : z.used]
}
