package sample

import (
	"math"
	"math/rand/v2"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// A state is a point, in free coordinates and as parameters, with the potential and its gradient there.
type state struct {
	u, x, grad []float64
	level      float64
}

// A chain moves by Metropolis-adjusted Langevin trajectories, or by the paper's unadjusted steps.
type chain struct {
	*sampler
	potential *potential
	index     int
	random    *rand.Rand
	noise     *engine.Noise

	here, trial *state
	mode        int
	record

	momentum, white, scratch, shares []float64
}

// A record is what a chain has drawn since it was last tuned.
type record struct {
	draws                   []float64 // one after another
	labels                  []uint8   // the mode of each
	divergences             int
	acceptance, transitions float64
	positions, slopes       []float64 // whitened; only of an unadjusted chain
}

func (s *sampler) newChain(index int) *chain {
	vector := func() []float64 { return memory.Aligned(s.free) }
	newState := func() *state { return &state{u: vector(), x: memory.Aligned(s.Dim), grad: vector()} }
	noise, _ := engine.Streams(s.Seed, firstStream+index)
	return &chain{sampler: s, potential: s.newPotential(max(s.Workers/s.Chains, 1)), index: index,
		random: rand.New(rand.NewPCG(s.Seed, uint64(firstStream+index))), noise: engine.NewNoise(s.free, noise),
		here: newState(), trial: newState(), momentum: vector(), white: vector(), scratch: vector(), shares: make([]float64, len(s.modes))}
}

// firstStream keeps the chains' random numbers apart from those of the search.
const firstStream = 1 << 30

func (c *chain) evaluate(s *state) {
	s.level = c.potential.eval(s.grad, s.u)
	copy(s.x, c.potential.x)
}

// enter puts the chain at a random point of a mode.
func (c *chain) enter(mode int) {
	m := c.modes[mode]
	c.mode = mode
	m.colour(c.scratch, c.noise.Next())
	level := m.logVolume() - m.logMass
	for _, reach := range [...]float64{1, 0.5, 0.1, 0.01, 0} {
		kernel.AddScaled(c.here.u, c.scratch, reach, m.centre)
		if c.evaluate(c.here); c.here.level < level+10+2*float64(c.free) {
			return
		}
	}
}

const (
	// idealLength is a little over a quarter turn, so that successive draws lie on opposite sides
	// of the mean more often than not, while their squares are still nearly independent.
	idealLength = 2.05
	longestStep = 2.4
	mostSteps   = 1024
	// divergent is an error in energy that only an unstable trajectory makes.
	divergent = 200
)

// glide proposes the end of an underdamped Langevin trajectory (Riou-Durand and Vogrinc, 2022), and returns the chance that it was accepted.
//
// Its leapfrog kicks by tan(h/2) and drifts by sin h, in place of h/2 and h. That is as reversible, and is
// exact for a unit normal at any h, so a posterior that is nearly normal needs only a gradient or two for each draw.
func (c *chain) glide() (acceptance float64) {
	const friction, careful = 0.2, 0.1
	m, p, t := c.modes[c.mode], c.momentum, c.trial
	// Varying the length breaks resonances, and a short step now and then gets out of tight corners.
	jitter := min(0.1+0.4*(m.length-idealLength), 0.6)
	length, step := m.length*(1+jitter*(2*c.random.Float64()-1)), m.step
	if c.random.Float64() < careful {
		step /= 3
	}
	steps := min(math.Ceil(length/step), mostSteps)
	h := min(length/steps, step)
	drift, cosine := math.Sincos(h)
	kick, kept := drift/(1+cosine), 1-friction/steps
	fresh := math.Sqrt(1 - kept*kept)

	copy(p, c.noise.Next())
	copy(t.u, c.here.u)
	m.whitenSlope(c.white, c.here.grad)
	var heat, loss float64 // the kinetic energy gained in the steps, and the error in the whole
	for i := range int(steps) {
		if i > 0 {
			kernel.Combine(p, p, kept, c.noise.Next(), fresh)
		}
		before := kernel.Dot(p, p)
		kernel.AddScaled(p, c.white, -kick, p)
		m.colour(c.scratch, p)
		kernel.AddScaled(t.u, c.scratch, drift, t.u)
		t.level = c.potential.eval(t.grad, t.u)
		m.whitenSlope(c.white, t.grad)
		kernel.AddScaled(p, c.white, -kick, p)
		heat += (kernel.Dot(p, p) - before) / 2
		// The test is the same from either end, as reversibility asks, but for errors too large to matter.
		if loss = t.level - c.here.level + heat; !(loss < divergent+float64(c.free)) {
			c.divergences++
			return 0
		}
		if c.halted.Load() {
			return 0
		}
	}
	if loss+c.claim(c.mode, c.here.u)-c.claim(c.mode, t.u) < c.random.ExpFloat64() {
		copy(t.x, c.potential.x)
		c.here, c.trial = t, c.here
	}
	return math.Exp(-max(loss, 0))
}

// drawAdjusted adds one draw to the record.
func (c *chain) drawAdjusted() {
	c.acceptance += c.glide()
	if c.transitions++; len(c.modes) > 1 {
		c.jump()
	}
	c.keep(c.here.x)
}

func (c *chain) keep(x []float64) {
	c.draws, c.labels = append(c.draws, x...), append(c.labels, uint8(c.mode))
	c.symmetries.align(c.draws[len(c.draws)-len(x):])
}
