package cooling

import (
	"math"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// A cycle is steps whose size falls from rate to 0. The noise of a batch falls with it, and the thermal noise faster.
type cycle struct {
	steps, batch int
	rate         float64
	heat         float64 // at its start, over that of a batch
	// isAnchored says that the chain has a snapshot, which must serve the whole cycle.
	isAnchored bool
}

func (y cycle) rows() int { return y.steps * y.batch }

func (y *cycle) lengthen(turn int) {
	y.heat *= chill
	if turn%2 == 1 && y.batch < largestBatch {
		y.batch *= 2
	} else {
		y.steps *= 2
	}
}

const (
	momentum        = 0.9
	memoryOfSquares = 0.99
	rampSteps       = 10   // over which the size rises at first, while the squares are learnt
	chill           = 0.3  // the heat of a cycle, over that of the last
	coolingPower    = 8    // of the share of the cycle that is left
	reducedRate     = 0.5  // the share of the rate below which that need not go
	leastPasses     = 0.35 // the length of a cycle that pays for snapshots
	averagedShare   = 6    // the average is over about one step in so many
)

// A stepper is the state of preconditioned Langevin steps with momentum.
type stepper struct {
	noise *engine.Noise
	// squares is a running mean of those of a batch's gradient, and weight what its terms add up to.
	squares []float64
	weight  float64
	// pace is the preconditioner, and scatter the usual change in F over one unit.
	units, pace []float64
	scatter     float64

	grad, velocity, average, last, scratch []float64
	snapshot, full                         []float64
}

func newStepper(dim int, s Settings) stepper {
	vector := func() []float64 { return memory.Aligned(dim) }
	noise, _ := engine.Streams(s.Seed, s.Index)
	return stepper{noise: engine.NewNoise(dim, noise), squares: vector(), units: vector(), pace: vector(),
		grad: vector(), velocity: vector(), average: vector(), last: vector(), scratch: vector(), snapshot: vector(), full: vector()}
}

// run takes the steps of a cycle from x, and leaves there the average of the last of them.
func (c *Chain) run(y cycle, x []float64) {
	batches := engine.NewBatches(c.all, y.batch, kernel.NewStream(c.random.Uint64(), 0))
	c.Plan = engine.Plan{Method: engine.SGLD, Batch: y.batch}
	c.reset(x, c.Units)
	epoch, age := max(c.N/y.batch, 1), 0
	for step := 0; step < y.steps && !c.Stop(); step++ {
		left := 1 - float64(step)/float64(y.steps)
		size, heat := y.rate*left, y.heat*math.Pow(left, coolingPower)
		reduces := c.reducesVariance(y, left/heat)
		if reduces {
			if age%epoch == 0 && !y.isAnchored {
				copy(c.snapshot, c.average)
				c.eval(c.all, c.full, c.snapshot)
			}
			c.Plan = engine.Plan{Method: engine.SVRGLD, Batch: y.batch, Epoch: epoch}
			age++
			size = max(size, reducedRate*y.rate)
		}
		c.Steps++
		if !c.estimate(x, batches.Draw(), reduces) {
			copy(x, c.last)
			clear(c.velocity)
			continue
		}
		c.advance(x, size*min(float64(step+1)/rampSteps, 1), heat*y.rate*c.scatter/2)
		c.Bounds.Reflect(x)
		share := min(averagedShare/float64(step+1), 1)
		kernel.Combine(c.average, c.average, 1-share, x, share)
	}
	copy(x, c.average)
	c.Bounds.Project(x)
}

// reducesVariance is given the noise of a batch over the thermal noise.
func (c *Chain) reducesVariance(y cycle, excess float64) bool {
	if c.Method != 0 || y.isAnchored {
		return c.Method == engine.SVRGLD || y.isAnchored
	}
	return excess > 1 && float64(y.rows()) >= leastPasses*float64(c.N)
}

func (s *stepper) reset(x, units []float64) {
	clear(s.velocity)
	clear(s.squares)
	s.weight = 0
	copy(s.average, x)
	copy(s.last, x)
	copy(s.units, units)
}

// estimate sets the gradient and the preconditioner from a batch, and reports whether they are finite.
func (c *Chain) estimate(x []float64, rows engine.Rows, reduces bool) bool {
	batch := c.sum.Pick(rows)
	if !kernel.IsFinite(c.evalBy(batch.Eval, rows.Count, c.grad, x) + kernel.Dot(c.grad, c.grad)) {
		return false
	}
	for _, i := range c.byFactors {
		c.units[i] = math.Abs(x[i])
	}
	c.precondition()
	if reduces {
		c.evalBy(batch.Eval, rows.Count, c.scratch, c.snapshot)
		kernel.Sub(c.scratch, c.full, c.scratch)
		if kernel.IsFinite(kernel.Sum(c.scratch)) {
			kernel.Add(c.grad, c.grad, c.scratch)
		}
	}
	return true
}

// precondition makes a gradient of the usual size move each coordinate by its unit, as RMSProp does.
func (s *stepper) precondition() {
	const faint = 1e-3 // of the usual gradient; a coordinate that F feels less than that moves no faster
	kernel.Mul(s.scratch, s.grad, s.units)
	kernel.Mul(s.scratch, s.scratch, s.scratch)
	kernel.Combine(s.squares, s.squares, memoryOfSquares, s.scratch, 1-memoryOfSquares)
	s.weight = memoryOfSquares*s.weight + 1 - memoryOfSquares
	kernel.Affine(s.scratch, s.squares, 1/s.weight, 0)
	kernel.Sqrt(s.scratch, s.scratch)
	s.scatter = kernel.Sum(s.scratch) / float64(len(s.scratch))
	kernel.Affine(s.scratch, s.scratch, 1, max(faint*s.scatter, math.SmallestNonzeroFloat32))
	kernel.Mul(s.pace, s.units, s.units)
	kernel.Div(s.pace, s.pace, s.scratch)
}

// advance is the Langevin step, of a size and at a temperature.
func (s *stepper) advance(x []float64, size, temperature float64) {
	kernel.Combine(s.velocity, s.velocity, momentum, s.grad, 1-momentum)
	kernel.Mul(s.grad, s.velocity, s.pace)
	// Weights that F hardly feels would wander off, and saturate their units, so they get no more noise than the usual ones.
	kernel.Sqrt(s.scratch, s.pace)
	kernel.Affine(s.last, s.units, 1/math.Sqrt(s.scatter), 0)
	kernel.Min(s.scratch, s.scratch, s.last)
	kernel.Mul(s.scratch, s.scratch, s.noise.Next())
	copy(s.last, x)
	engine.Advance(x, s.last, size, s.grad, math.Sqrt(2*size*temperature), s.scratch)
}
