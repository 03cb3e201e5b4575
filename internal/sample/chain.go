package sample

import (
	"math/rand/v2"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// A state is a point, in free coordinates and as parameters, with the potential energy and its gradient there.
type state struct {
	u, x, grad []float64
	energy     float64
}

// A chain moves by Metropolis-adjusted Langevin trajectories, or by the paper's unadjusted steps.
type chain struct {
	*sampler
	potential *potential
	index     int
	source    *rand.PCG
	random    *rand.Rand
	noise     *engine.Noise

	current, proposal, reverse *state
	mode                       int
	history

	firstMomentum, momentum, white, scratch, responsibilities []float64
}

// A history is what a chain has drawn since it was last tuned.
type history struct {
	draws                   []float64 // one after another
	labels                  []uint8   // the mode of each
	divergences             int
	acceptance, transitions float64
	positions, gradients    []float64 // whitened; only of an unadjusted chain
}

func (s *sampler) newChain(index int) *chain {
	vector := func() []float64 { return memory.Aligned(s.free) }
	newState := func() *state { return &state{u: vector(), x: memory.Aligned(s.Dim), grad: vector()} }
	noise, _ := engine.Streams(s.Seed, firstStream+index)
	source := rand.NewPCG(s.Seed, uint64(firstStream+index))
	return &chain{sampler: s, potential: s.newPotential(max(s.Workers/s.Chains, 1)), index: index,
		source: source, random: rand.New(source), noise: engine.NewNoise(s.free, noise),
		current: newState(), proposal: newState(), reverse: newState(),
		firstMomentum: vector(), momentum: vector(), white: vector(), scratch: vector(), responsibilities: make([]float64, len(s.modes))}
}

// firstStream keeps the chains' random numbers apart from those of the search.
const firstStream = 1 << 30

func (c *chain) evaluate(s *state) {
	s.energy = c.potential.eval(s.grad, s.u)
	copy(s.x, c.potential.x)
}

// enter puts the chain at a random point of a mode.
func (c *chain) enter(mode int) {
	const slack, slackEach = 10, 2 // the energy that a start may have above the peak, and for each coordinate
	m := c.modes[mode]
	c.mode = mode
	m.colour(c.scratch, c.noise.Next())
	energy := m.logVolume() - m.logMass
	for _, radius := range [...]float64{1, 0.5, 0.1, 0.01, 0} {
		kernel.AddScaled(c.current.u, c.scratch, radius, m.centre)
		c.evaluate(c.current)
		if c.current.energy < energy+slack+slackEach*float64(c.free) {
			return
		}
	}
}

// drawAdjusted adds one draw to the history.
func (c *chain) drawAdjusted() {
	c.acceptance += c.transition()
	c.transitions++
	if len(c.modes) > 1 {
		c.jump()
	}
	c.dilate()
	c.keep(c.current.x)
}

func (c *chain) keep(x []float64) {
	c.draws, c.labels = append(c.draws, x...), append(c.labels, uint8(c.mode))
	c.symmetries.align(c.draws[len(c.draws)-len(x):])
}
