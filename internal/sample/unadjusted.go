package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// A schedule is how the paper's chains step, in whitened coordinates.
type schedule struct {
	engine.Plan
	stepSize float64
	halvings int
}

// thinning is the number of steps that makes draws nearly independent.
func (sc schedule) thinning() int {
	const decorrelationTime, most = 1.5, 4096
	return int(min(math.Ceil(decorrelationTime/sc.stepSize), most))
}

// planSchedule sets aside any heavy rows, which a pilot's batches might never meet, and plans for the rest.
func (s *sampler) planSchedule(method engine.Method) {
	const mostHeavyShare = 0.02
	if method == engine.SVRGLD && s.isLong() {
		if heavy := s.chains[0].heavyRows(int(mostHeavyShare * float64(s.N))); heavy != nil {
			s.strata = engine.NewStrata(s.N, heavy)
		}
	}
	s.schedule = s.newSchedule(method)
}

func (s *sampler) rowsPerBatch() int { return s.schedule.Batch + s.strata.Heavy.Count }

// newSchedule picks a batch and a step at which the gradients' noise adds less to any variance than its Monte Carlo error.
func (s *sampler) newSchedule(method engine.Method) *schedule {
	const pilotBatch, leastBatch = 256, 16
	const boldest, shareOfError, passesPerEpoch = 0.5, 0.75, 8
	inflation := shareOfError * math.Sqrt(2/float64(max(s.Chains*s.Draws, wantedBulk)))
	sc := schedule{Plan: engine.Plan{Method: method}, stepSize: boldest}
	if !s.adopted {
		sc.stepSize = min(sc.stepSize, s.modes[0].step*s.modes[0].step/4)
	}
	if method != engine.GLD {
		sc.Batch, sc.Epoch = (s.N+1)/2, 0
		if method == engine.SVRGLD {
			sc.Batch, sc.Epoch = min(sc.Batch, pilotBatch), math.MaxInt
		}
		// Noise of variance v widens the chain by a share hv/2.
		excess := sc.stepSize * s.chains[0].gradientNoise(sc.Plan) / 2 / inflation
		if method == engine.SVRGLD {
			batch := min(max(math.Ceil(excess*float64(sc.Batch)), leastBatch), float64((s.N+1)/2))
			excess *= float64(sc.Batch) / batch
			// A snapshot anywhere in a mode serves for all of it, so they can be rare.
			sc.Batch, sc.Epoch = int(batch), passesPerEpoch*s.N/int(batch)
		}
		sc.stepSize /= max(excess, 1)
	}
	return &sc
}

// gradientNoise returns the largest variance of a whitened coordinate of the estimate, at typical distances from a snapshot.
func (c *chain) gradientNoise(plan engine.Plan) float64 {
	const trials = 64
	m := c.modes[0]
	c.follow(plan, m.centre)
	variances, first := make([]float64, c.free), make([]float64, c.free)
	for range trials {
		m.colour(c.scratch, c.noise.Next())
		kernel.AddScaled(c.proposal.u, c.scratch, math.Sqrt2, m.centre)
		c.potential.eval(first, c.proposal.u)
		c.potential.eval(c.proposal.grad, c.proposal.u)
		kernel.Sub(first, first, c.proposal.grad)
		m.whitenGradient(c.white, first)
		if kernel.IsFinite(kernel.Sum(c.white)) {
			kernel.MulAdd(variances, c.white, c.white, variances)
		}
	}
	return slices.Max(variances) / (2 * trials)
}

// follow gives the chain a new estimator, whose first snapshot is at u.
func (c *chain) follow(plan engine.Plan, u []float64) {
	c.potential.follow(plan, kernel.NewStream(c.random.Uint64(), 0))
	c.potential.eval(c.proposal.grad, u)
}

// startUnadjusted sets the chains going by the present schedule.
func (s *sampler) startUnadjusted() {
	const settling = 10
	s.each(float64(settling*s.schedule.thinning()), func(c *chain) {
		mode := c.index % len(s.modes)
		c.follow(s.schedule.Plan, s.modes[mode].centre)
		c.mode = mode
		copy(c.current.u, s.modes[mode].centre)
		for range settling {
			c.drawUnadjusted()
		}
	})
	s.discardDraws()
}

// drawUnadjusted takes some steps, and records the middle of the last. The steps' ends are
// too widely spread, by a share of half the step; for a normal density their middles are exact.
func (c *chain) drawUnadjusted() {
	const wild = 1e4
	m, size, t := c.modes[c.mode], c.schedule.stepSize, c.proposal
	for range c.schedule.thinning() {
		energy := c.potential.eval(t.grad, c.current.u)
		m.whitenGradient(c.white, t.grad)
		if !kernel.IsFinite(energy+kernel.Sum(c.white)) || size*kernel.Dot(c.white, c.white) > wild*float64(c.free) {
			c.divergences++
			copy(c.current.u, m.centre)
			clear(c.white)
		}
		engine.Advance(c.momentum, c.origin, size, c.white, math.Sqrt(2*size), c.noise.Next())
		m.colour(c.scratch, c.momentum)
		kernel.Add(c.current.u, c.current.u, c.scratch)
		if c.halted.Load() {
			break
		}
	}
	kernel.AddScaled(t.u, c.scratch, -0.5, c.current.u)
	c.evaluate(t)
	c.keep(t.x)
	m.whitenGradient(c.white, t.grad)
	c.gradients = append(c.gradients, c.white...)
	m.mahalanobis(c.white, c.scratch, t.u)
	c.positions = append(c.positions, c.white...)
}

// biased tests the draws by two identities that hold under the true density, whatever that is: the gradient g has
// mean 0, and its covariance with the position z is 1. A miss in the first is about the shift of a mean, and in the
// second the relative error of a variance. Each may be as large as its Monte Carlo error, plus what chance adds.
func (s *sampler) biased() bool {
	const chance = 1.5 // standard errors
	summarizer := diagnose.NewSummarizer(s.Chains, s.drawn)
	z, g := make([]float64, s.Chains*s.drawn), make([]float64, s.Chains*s.drawn)
	dim := float64(s.free)
	var worst, widening float64
	for i := range s.free {
		for k, c := range s.chains {
			for row := range s.drawn {
				z[k*s.drawn+row], g[k*s.drawn+row] = c.positions[row*s.free+i], c.gradients[row*s.free+i]
			}
		}
		shift, shiftError := summarizer.MeanError(g)
		kernel.Affine(z, z, 1, -kernel.Sum(z)/float64(len(z)))
		kernel.Mul(z, z, g)
		spread, spreadError := summarizer.MeanError(z)
		worst = max(worst, math.Abs(shift)/shiftError, math.Abs(spread-1)/spreadError)
		widening += (spread - 1) / spreadError / dim
	}
	return !(worst <= chance+math.Sqrt(2*math.Log(2*dim)) && math.Abs(widening) <= 1+chance/math.Sqrt(dim))
}
