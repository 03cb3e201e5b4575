package sample

import (
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// saved is what a checkpoint stores: the sampler between two rounds, or else its result.
type saved struct {
	Result *Result

	Elapsed                  time.Duration
	Modes                    []savedMode
	Adopted, Crowded         bool
	Symmetries               symmetries
	Rejection                float64
	Stride                   *stride
	Tuning                   *tuning
	Retunings, Drawn, Wanted int
	Whole                    savedPotential
	Chains                   []savedChain
}

type savedMode struct {
	Peak, Centre                  []float64
	Diagonal, Root                []float64 // one of the two is the metric
	LogMass, Chance, Step, Length float64
}

type savedPotential struct {
	Calls, Retired int64
	Plan           engine.Plan
	Estimator      engine.EstimatorState
}

type savedChain struct {
	Random     *rand.PCG
	Noise      engine.NoiseState
	Potential  savedPotential
	U, X, Grad []float64
	Level      float64
	Mode       int
	Record     record
}

// rest is called between rounds, when all that the chains know is plain data.
func (s *sampler) rest() {
	leaving, part := s.leaving.Load(), s.Checkpoint
	if !s.halted.Load() && (leaving && part.Fits(s.size()) || part.Due() && part.Affords(s.size())) {
		part.Offer(func() any { return s.save() })
	}
	if leaving {
		s.halt()
	}
}

// size is about the bytes of a saved state.
func (s *sampler) size() int64 {
	numbers := 0
	if s.tuning != nil {
		numbers = 2 * len(s.tuning.Window.Draws.Data)
	}
	for _, c := range s.chains {
		numbers += len(c.Draws) + 2*len(c.Positions)
	}
	return 8 * int64(numbers)
}

// save shares the records, which only grow, and the modes' vectors, which are only replaced.
func (s *sampler) save() saved {
	state := saved{Elapsed: time.Since(s.Began), Adopted: s.adopted, Crowded: s.crowded, Symmetries: s.symmetries, Rejection: s.rejection,
		Retunings: s.retunings, Drawn: s.drawn, Wanted: s.wanted, Whole: s.whole.save()}
	if s.stride != nil {
		state.Stride = new(*s.stride)
	}
	if s.tuning != nil {
		t := *s.tuning
		t.Window.Draws.Data, t.Window.Slopes.Data = slices.Clone(t.Window.Draws.Data), slices.Clone(t.Window.Slopes.Data)
		state.Tuning = &t
	}
	for _, m := range s.modes {
		mode := savedMode{Peak: m.peak, Centre: m.centre, LogMass: m.logMass, Chance: m.chance, Step: m.step, Length: m.length}
		switch metric := m.metric.(type) {
		case diagonal:
			mode.Diagonal = metric
		case *dense:
			mode.Root = metric.root.RawMatrix().Data
		}
		state.Modes = append(state.Modes, mode)
	}
	for _, c := range s.chains {
		state.Chains = append(state.Chains, savedChain{Random: new(*c.source), Noise: c.noise.State(), Potential: c.potential.save(),
			U: slices.Clone(c.here.u), X: slices.Clone(c.here.x), Grad: slices.Clone(c.here.grad), Level: c.here.level, Mode: c.mode, Record: c.record})
	}
	return state
}

func (p *potential) save() savedPotential {
	return savedPotential{p.calls, p.retired, p.estimator.Plan, p.estimator.State()}
}

// restore takes up a state, and reports whether it suits the problem.
func (s *sampler) restore(state saved) bool {
	s.adopted, s.crowded, s.symmetries, s.rejection = state.Adopted, state.Crowded, state.Symmetries, state.Rejection
	s.stride, s.tuning, s.retunings, s.drawn, s.wanted = state.Stride, state.Tuning, state.Retunings, state.Drawn, state.Wanted
	for _, m := range state.Modes {
		var shape metric
		if len(m.Diagonal) == s.free {
			shape = diagonal(m.Diagonal)
		} else if len(m.Root) != s.free*s.free {
			return false
		} else if d := newDense(mat.NewDense(s.free, s.free, m.Root)); d != nil {
			shape = d
		}
		if shape == nil || len(m.Peak) != s.Dim || len(m.Centre) != s.free || !(m.Step > 0 && m.Length > 0) {
			return false
		}
		s.modes = append(s.modes, &mode{metric: shape, peak: m.Peak, centre: m.Centre, logMass: m.LogMass, chance: m.Chance, step: m.Step, length: m.Length})
	}
	if len(state.Chains) != s.Chains || !s.whole.restore(state.Whole) || !s.isCoherent() {
		return false
	}
	for i, chain := range state.Chains {
		if s.chains = append(s.chains, s.newChain(i)); !s.chains[i].restore(chain) {
			return false
		}
	}
	return true
}

func (s *sampler) isCoherent() bool {
	if t := s.tuning; t != nil {
		const mostEffort = 1 << 10
		w := t.Window
		fits := func(m kernel.Matrix) bool {
			return m.Rows == s.Chains*w.Length && m.Cols == s.free && m.Stride == s.free && len(m.Data) == m.Rows*m.Cols
		}
		if t.Mode < 0 || t.Effort < 1 || t.Effort > mostEffort || t.Round < 1 || t.Rounds < 1 || t.Rounds > MostNumbers || w.Length != t.Rounds*s.perRound() || !fits(w.Draws) || !fits(w.Slopes) {
			return false
		}
	}
	for _, e := range s.symmetries {
		if len(e.A) != len(e.B) || e.Key < 0 || e.Key >= len(e.A) || e.Share >= s.Dim || !engine.AllBelow(slices.Concat(e.A, e.B), s.Dim) {
			return false
		}
	}
	return s.modes != nil && s.drawn >= 0 && s.wanted >= s.drawn && s.wanted <= MostNumbers/(s.Chains*s.Dim) &&
		(s.stride == nil || s.stride.Size > 0 && s.stride.Suits(s.N))
}

func (c *chain) restore(state savedChain) bool {
	r := state.Record
	if state.Random == nil || state.Mode < 0 || state.Mode >= len(c.modes) || len(r.Draws) != c.drawn*c.Dim || len(r.Labels) != c.drawn ||
		slices.ContainsFunc(r.Labels, func(label uint8) bool { return int(label) >= len(c.modes) }) ||
		c.stride != nil && (len(r.Positions) != c.drawn*c.free || len(r.Slopes) != len(r.Positions)) {
		return false
	}
	*c.source, c.mode, c.record, c.here.level = *state.Random, state.Mode, r, state.Level
	copy(c.here.u, state.U)
	copy(c.here.x, state.X)
	copy(c.here.grad, state.Grad)
	return c.noise.Restore(state.Noise) && c.potential.restore(state.Potential)
}

func (p *potential) restore(state savedPotential) bool {
	if !state.Plan.Suits(p.sum.Rows().Count) {
		return false
	}
	p.follow(state.Plan, kernel.Stream{})
	p.calls, p.retired = state.Calls, state.Retired
	return p.estimator.Restore(state.Estimator)
}

// suits reports whether r could be the result of a problem with so many parameters.
func (r *Result) suits(dim int) bool {
	slots := slices.Clone(r.Improper)
	for _, d := range r.Doubts {
		slots = append(slots, d.Slot)
	}
	for _, chain := range r.Chains {
		if len(chain) != len(r.Chains[0]) || len(chain) < diagnose.FewestDraws*dim || len(chain)%dim != 0 || len(r.Marginals) != dim {
			return false
		}
	}
	return engine.AllBelow(slots, dim) && !slices.ContainsFunc(r.Modes, func(m Mode) bool { return len(m.X) != dim })
}

// clone returns a copy that shares no draws with r.
func (r Result) clone() *Result {
	r.Chains = slices.Clone(r.Chains)
	for i, chain := range r.Chains {
		r.Chains[i] = slices.Clone(chain)
	}
	return &r
}
