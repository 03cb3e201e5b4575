package sample

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
)

const (
	// idealLength is a little over a quarter turn, so that successive draws lie on opposite sides
	// of the mean more often than not, while their squares are still nearly independent.
	idealLength = 2.05
	longestStep = 2.4
	mostSteps   = 1024
)

// glide proposes the end of an underdamped Langevin trajectory (Riou-Durand and Vogrinc, 2022), and returns
// the chance that it was accepted at the first try.
//
// An unstable trajectory is tried again with shorter steps, which lets the chain into tight corners. To keep the
// balance, the longer steps must then fail on the way back too (after Modi, Barnett and Carpenter, 2023).
func (c *chain) glide() (acceptance float64) {
	const tries, finer = 3, 4
	m := c.modes[c.mode]
	jitter := min(0.1+0.4*(m.length-idealLength), 0.6) // breaks resonances
	length := m.length * (1 + jitter*(2*c.random.Float64()-1))
	steps := int(min(math.Ceil(length/m.step), mostSteps))
	length = min(length, float64(steps)*m.step)

	copy(c.launch, c.noise.Next())
	count := steps
	copy(c.momentum, c.launch)
	loss, stable := c.travel(c.trial, c.here, length, count)
	if stable {
		acceptance = math.Exp(-max(loss, 0))
	}
	for try := 1; !stable; try++ {
		if c.halted.Load() {
			return 0
		}
		if count *= finer; try == tries || count > finer*mostSteps {
			c.Divergences++
			return 0
		}
		copy(c.momentum, c.launch)
		loss, stable = c.travel(c.trial, c.here, length, count)
	}
	if loss+c.claim(c.mode, c.here.u)-c.claim(c.mode, c.trial.u) >= c.random.ExpFloat64() {
		return acceptance
	}
	copy(c.trial.x, c.potential.x)
	kernel.Affine(c.launch, c.momentum, -1, 0)
	for ; steps < count; steps *= finer {
		copy(c.momentum, c.launch)
		if _, stable := c.travel(c.ghost, c.trial, length, steps); stable {
			return acceptance
		}
	}
	c.here, c.trial = c.trial, c.here
	return acceptance
}

// travel follows the chain's momentum, which it refreshes a little between steps, and returns the error in energy.
//
// Its leapfrog kicks by tan(h/2) and drifts by sin h, in place of h/2 and h. That is as reversible, and is
// exact for a unit normal at any h, so a posterior that is nearly normal needs only a gradient or two for each draw.
func (c *chain) travel(to, from *state, length float64, steps int) (loss float64, stable bool) {
	const friction, unstable = 0.1, 8
	m, p := c.modes[c.mode], c.momentum
	drift, cosine := math.Sincos(length / float64(steps))
	kick, kept := drift/(1+cosine), 1-friction/float64(steps)
	fresh := math.Sqrt(1 - kept*kept)

	copy(to.u, from.u)
	m.whitenSlope(c.white, from.grad)
	var heat, least, most float64
	for i := range steps {
		if i > 0 {
			kernel.Combine(p, p, kept, c.noise.Next(), fresh)
		}
		before := kernel.Dot(p, p)
		kernel.AddScaled(p, c.white, -kick, p)
		m.colour(c.scratch, p)
		kernel.AddScaled(to.u, c.scratch, drift, to.u)
		to.level = c.potential.eval(to.grad, to.u)
		m.whitenSlope(c.white, to.grad)
		kernel.AddScaled(p, c.white, -kick, p)
		heat += (kernel.Dot(p, p) - before) / 2
		loss = to.level - from.level + heat
		// The range of the error, unlike its size, is the same from either end.
		if least, most = min(least, loss), max(most, loss); !(most-least < unstable) || c.halted.Load() {
			return loss, false
		}
	}
	return loss, true
}
