package sample

import (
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
	source    *rand.PCG
	random    *rand.Rand
	noise     *engine.Noise

	here, trial, ghost *state
	mode               int
	record

	launch, momentum, white, scratch, shares []float64
}

// A record is what a chain has drawn since it was last tuned.
type record struct {
	Draws                   []float64 // one after another
	Labels                  []uint8   // the mode of each
	Divergences             int
	Acceptance, Transitions float64
	Positions, Slopes       []float64 // whitened; only of an unadjusted chain
}

func (s *sampler) newChain(index int) *chain {
	vector := func() []float64 { return memory.Aligned(s.free) }
	newState := func() *state { return &state{u: vector(), x: memory.Aligned(s.Dim), grad: vector()} }
	noise, _ := engine.Streams(s.Seed, firstStream+index)
	source := rand.NewPCG(s.Seed, uint64(firstStream+index))
	return &chain{sampler: s, potential: s.newPotential(max(s.Workers/s.Chains, 1)), index: index,
		source: source, random: rand.New(source), noise: engine.NewNoise(s.free, noise),
		here: newState(), trial: newState(), ghost: newState(),
		launch: vector(), momentum: vector(), white: vector(), scratch: vector(), shares: make([]float64, len(s.modes))}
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

// drawAdjusted adds one draw to the record.
func (c *chain) drawAdjusted() {
	c.Acceptance += c.glide()
	if c.Transitions++; len(c.modes) > 1 {
		c.jump()
	}
	c.keep(c.here.x)
}

func (c *chain) keep(x []float64) {
	c.Draws, c.Labels = append(c.Draws, x...), append(c.Labels, uint8(c.mode))
	c.symmetries.align(c.Draws[len(c.Draws)-len(x):])
}
