package sample

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
)

const (
	// idealLength is a little over a quarter turn, so that successive draws lie on opposite sides
	// of the mean more often than not, while their squares are still nearly independent.
	idealLength  = 2.05
	firstStep    = 1.2
	shortestStep = 1e-12
	longestStep  = 2.4
	mostSteps    = 1024
)

// transition proposes the end of an underdamped Langevin trajectory (Riou-Durand and Vogrinc, 2022), and returns
// the chance that it was accepted at the first try.
//
// An unstable trajectory is tried again with shorter steps, which lets the chain into tight corners. To keep the
// balance, the longer steps must then fail on the way back too (after Modi, Barnett and Carpenter, 2023).
func (c *chain) transition() (acceptance float64) {
	const tries, finer = 3, 4
	const leastJitter, jitterPerLength, mostJitter = 0.1, 0.4, 0.6 // which breaks resonances
	m := c.modes[c.mode]
	jitter := min(leastJitter+jitterPerLength*(m.length-idealLength), mostJitter)
	length := m.length * (1 + jitter*(2*c.random.Float64()-1))
	steps := int(min(math.Ceil(length/m.step), mostSteps))
	length = min(length, float64(steps)*m.step)

	copy(c.firstMomentum, c.noise.Next())
	count := steps
	copy(c.momentum, c.firstMomentum)
	energyError, stable := c.leapfrog(c.proposal, c.current, length, count)
	if stable {
		acceptance = math.Exp(-max(energyError, 0))
	}
	for try := 1; !stable; try++ {
		if c.halted.Load() {
			return 0
		}
		count *= finer
		if try == tries || count > finer*mostSteps {
			c.divergences++
			return 0
		}
		copy(c.momentum, c.firstMomentum)
		energyError, stable = c.leapfrog(c.proposal, c.current, length, count)
	}
	if energyError+c.logResponsibility(c.mode, c.current.u)-c.logResponsibility(c.mode, c.proposal.u) >= c.random.ExpFloat64() {
		return acceptance
	}
	copy(c.proposal.x, c.potential.x)
	kernel.Affine(c.firstMomentum, c.momentum, -1, 0)
	for ; steps < count; steps *= finer {
		copy(c.momentum, c.firstMomentum)
		if _, stable := c.leapfrog(c.reverse, c.proposal, length, steps); stable {
			return acceptance
		}
	}
	c.current, c.proposal = c.proposal, c.current
	return acceptance
}

// leapfrog follows the chain's momentum, which it refreshes a little between steps, and returns the error in energy.
//
// It kicks by tan(h/2) and drifts by sin h, in place of h/2 and h. That is as reversible, and is
// exact for a unit normal at any h, so a posterior that is nearly normal needs only a gradient or two for each draw.
func (c *chain) leapfrog(to, from *state, length float64, steps int) (energyError float64, stable bool) {
	const friction, unstable = 0.1, 8
	m, p := c.modes[c.mode], c.momentum
	drift, cosine := math.Sincos(length / float64(steps))
	kick, kept := drift/(1+cosine), 1-friction/float64(steps)
	fresh := math.Sqrt(1 - kept*kept)

	copy(to.u, from.u)
	m.whitenGradient(c.white, from.grad)
	var kineticGain, least, most float64
	for i := range steps {
		if i > 0 {
			kernel.Combine(p, p, kept, c.noise.Next(), fresh)
		}
		before := kernel.Dot(p, p)
		kernel.AddScaled(p, c.white, -kick, p)
		m.colour(c.scratch, p)
		kernel.AddScaled(to.u, c.scratch, drift, to.u)
		to.energy = c.potential.eval(to.grad, to.u)
		m.whitenGradient(c.white, to.grad)
		kernel.AddScaled(p, c.white, -kick, p)
		kineticGain += (kernel.Dot(p, p) - before) / 2
		energyError = to.energy - from.energy + kineticGain
		// The range of the error, unlike its size, is the same from either end.
		least, most = min(least, energyError), max(most, energyError)
		if !(most-least < unstable) || c.halted.Load() {
			return energyError, false
		}
	}
	return energyError, true
}
