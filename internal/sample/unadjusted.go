package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// A stride is how the paper's chains step, in whitened coordinates.
type stride struct {
	engine.Plan
	Size  float64
	Tries int
}

// thinning is the number of steps that makes draws nearly independent.
func (st stride) thinning() int { return int(min(math.Ceil(1.5/st.Size), 4096)) }

// planStride picks a batch and a step at which the gradients' noise adds less to any variance than its Monte Carlo error.
func (s *sampler) planStride(method engine.Method) {
	const pilotBatch, leastBatch = 256, 16
	inflation := 0.75 * math.Sqrt(2/float64(max(s.Chains*s.Draws, wantedBulk)))
	st := stride{Plan: engine.Plan{Method: method}, Size: 0.5}
	if !s.adopted {
		st.Size = min(st.Size, s.modes[0].step*s.modes[0].step/4)
	}
	if method != engine.GLD {
		st.Batch, st.Epoch = (s.N+1)/2, 0
		if method == engine.SVRGLD {
			st.Batch, st.Epoch = min(st.Batch, pilotBatch), math.MaxInt
		}
		// Noise of variance v widens the chain by a share hv/2.
		excess := st.Size * s.chains[0].gradientNoise(st.Plan) / 2 / inflation
		if method == engine.SVRGLD {
			batch := min(max(math.Ceil(excess*float64(st.Batch)), leastBatch), float64((s.N+1)/2))
			excess *= float64(st.Batch) / batch
			// A snapshot anywhere in a mode serves for all of it, so they can be rare.
			st.Batch, st.Epoch = int(batch), 8*s.N/int(batch)
		}
		st.Size /= max(excess, 1)
	}
	s.stride = &st
}

// gradientNoise returns the largest variance of a whitened coordinate of the estimate, at typical distances from a snapshot.
func (c *chain) gradientNoise(plan engine.Plan) float64 {
	const trials = 64
	m := c.modes[0]
	c.follow(plan, m.centre)
	variances, first := make([]float64, c.free), make([]float64, c.free)
	for range trials {
		m.colour(c.scratch, c.noise.Next())
		kernel.AddScaled(c.trial.u, c.scratch, math.Sqrt2, m.centre)
		c.potential.eval(first, c.trial.u)
		c.potential.eval(c.trial.grad, c.trial.u)
		kernel.Sub(first, first, c.trial.grad)
		if m.whitenSlope(c.white, first); kernel.IsFinite(kernel.Sum(c.white)) {
			kernel.MulAdd(variances, c.white, c.white, variances)
		}
	}
	return slices.Max(variances) / (2 * trials)
}

// follow gives the chain a new estimator, whose first snapshot is at u.
func (c *chain) follow(plan engine.Plan, u []float64) {
	c.potential.follow(plan, kernel.NewStream(c.random.Uint64(), 0))
	c.potential.eval(c.trial.grad, u)
}

// startUnadjusted sets the chains going by the present stride.
func (s *sampler) startUnadjusted() {
	const settling = 10
	s.each(float64(settling*s.stride.thinning()), func(c *chain) {
		mode := c.index % len(s.modes)
		c.follow(s.stride.Plan, s.modes[mode].centre)
		c.mode = mode
		copy(c.here.u, s.modes[mode].centre)
		for range settling {
			c.drawUnadjusted()
		}
	})
	s.forget()
}

// drawUnadjusted takes some steps, and records the middle of the last. The steps' ends are
// too widely spread, by a share of half the step; for a normal density their middles are exact.
func (c *chain) drawUnadjusted() {
	const wild = 1e4
	m, size, t := c.modes[c.mode], c.stride.Size, c.trial
	for range c.stride.thinning() {
		level := c.potential.eval(t.grad, c.here.u)
		m.whitenSlope(c.white, t.grad)
		if !kernel.IsFinite(level+kernel.Sum(c.white)) || size*kernel.Dot(c.white, c.white) > wild*float64(c.free) {
			c.Divergences++
			copy(c.here.u, m.centre)
			clear(c.white)
		}
		engine.Advance(c.momentum, c.origin, size, c.white, math.Sqrt(2*size), c.noise.Next())
		m.colour(c.scratch, c.momentum)
		if kernel.Add(c.here.u, c.here.u, c.scratch); c.halted.Load() {
			break
		}
	}
	kernel.AddScaled(t.u, c.scratch, -0.5, c.here.u)
	c.evaluate(t)
	c.keep(t.x)
	m.whitenSlope(c.white, t.grad)
	c.Slopes = append(c.Slopes, c.white...)
	m.distance(c.white, c.scratch, t.u)
	c.Positions = append(c.Positions, c.white...)
}

// biased tests the draws by two identities that hold under the true density, whatever that is: the gradient g has
// mean 0, and its covariance with the position z is 1. A miss in the first is about the shift of a mean, and in the
// second the relative error of a variance. Each may be as large as its Monte Carlo error, plus what chance adds.
func (s *sampler) biased() bool {
	summarizer := diagnose.NewSummarizer(s.Chains, s.drawn)
	z, g := make([]float64, s.Chains*s.drawn), make([]float64, s.Chains*s.drawn)
	dim := float64(s.free)
	var worst, widening float64
	for i := range s.free {
		for k, c := range s.chains {
			for row := range s.drawn {
				z[k*s.drawn+row], g[k*s.drawn+row] = c.Positions[row*s.free+i], c.Slopes[row*s.free+i]
			}
		}
		shift, shiftError := summarizer.MeanError(g)
		kernel.Affine(z, z, 1, -kernel.Sum(z)/float64(len(z)))
		kernel.Mul(z, z, g)
		spread, spreadError := summarizer.MeanError(z)
		worst = max(worst, math.Abs(shift)/shiftError, math.Abs(spread-1)/spreadError)
		widening += (spread - 1) / spreadError / dim
	}
	return !(worst <= 1.5+math.Sqrt(2*math.Log(2*dim)) && math.Abs(widening) <= 1+1.5/math.Sqrt(dim))
}
