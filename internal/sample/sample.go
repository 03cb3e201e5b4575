// Package sample draws from exp(−βF), with nothing to tune.
//
// It starts from the search's minima, fits a normal density to each in free coordinates,
// and refines that in a short warm-up. Chains then draw until the diagnostics pass.
package sample

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

// MostNumbers is how many the draws of all the chains may hold.
const MostNumbers = 1 << 27

// Settings mirror langevin.SampleOptions, with the defaults filled in.
type Settings struct {
	Seed                   uint64
	Workers, Chains, Draws int
	Beta                   float64
	Method                 engine.Method
	Exact                  bool
	Began                  time.Time
	TimeLimit              time.Duration // replaces the budget, unless it is zero
	Checkpoint             *checkpoint.Part
	Progress               func(drawn, wanted int)
}

// Result is the draws, and how far to trust them.
type Result struct {
	Chains    [][]float64 // each a draw after another
	Marginals []diagnose.Marginal
	Doubts    []Doubt
	Improper  []int
	Modes     []Mode
	Aligned   bool

	Plan                 engine.Plan // zero if the chains were adjusted
	StepSize, Acceptance float64
	Divergences          int
	Steps, Gradients     int64
}

// Draws returns the chains cut into points of dim numbers.
func (r *Result) Draws(dim int) (draws [][][]float64) {
	for _, chain := range r.Chains {
		draws = append(draws, slices.AppendSeq(make([][]float64, 0, len(chain)/dim), slices.Chunk(chain, dim)))
	}
	return draws
}

// Mode is a peak of the density, and the share of the draws around it.
type Mode struct {
	X      []float64
	Weight float64
}

type sampler struct {
	engine.Problem
	Settings
	best       *search.Result
	transform  *region.Transform
	free       int        // coordinates
	origin     []float64  // of those
	whole      *potential // on all the workers, for use between the chains' rounds
	potentials []*potential
	budget     float64 // in estimated nanoseconds
	halted     atomic.Bool
	leaving    atomic.Bool // it will halt once it has saved the present round

	modes      []*mode
	adopted    bool // the one mode is the search's, and has had no warm-up
	crowded    bool // there are more modes than those
	symmetries symmetries

	chains        []*chain
	rejection     float64 // the share that the step is tuned to
	stride        *stride // nil if the chains are adjusted
	tuning        *tuning // nil unless a warm-up is due or under way
	retunings     int
	drawn, wanted int // by each chain
}

// Run draws until the diagnostics pass, the budget ends or ctx does.
func Run(ctx context.Context, p engine.Problem, best *search.Result, modes []search.Mode, settings Settings) (*Result, error) {
	s, err := newSampler(p, best, settings)
	if err != nil {
		return nil, err
	}
	var state saved
	resumed, err := s.Checkpoint.Load(&state)
	switch {
	case err != nil:
		return nil, err
	case state.Result != nil && state.Result.suits(s.Dim):
		return state.Result, nil
	case resumed && !s.restore(state):
		return nil, s.Checkpoint.Damaged()
	}
	if s.Began = s.Began.Add(-state.Elapsed); s.TimeLimit > 0 {
		timer := time.AfterFunc(s.TimeLimit-time.Since(s.Began), s.halt)
		defer timer.Stop()
	}
	atOnce := context.AfterFunc(ctx, s.halt)
	defer atOnce()
	r := new(Result)
	if !resumed {
		if r.Improper, err = s.start(modes); err != nil {
			return nil, err
		}
	}
	if s.Checkpoint != nil && atOnce() { // a round that was cut short could not be saved
		defer context.AfterFunc(ctx, func() { s.leaving.Store(true) })()
	}
	if r.Improper == nil {
		r = s.converge()
	}
	for _, p := range s.potentials {
		r.Steps, r.Gradients = r.Steps+p.calls, r.Gradients+p.evaluations()
	}
	if (ctx.Err() == nil || !s.halted.Load()) && s.Checkpoint.Affords(s.size()) {
		s.Checkpoint.Store(saved{Result: r.clone()})
	}
	return r, nil
}

func newSampler(p engine.Problem, best *search.Result, settings Settings) (s *sampler, err error) {
	s = &sampler{Problem: p, Settings: settings, best: best, rejection: 0.08, wanted: settings.Draws}
	s.Workers = parallel.Workers(s.Workers)
	if s.transform, err = p.Bounds.NewTransform(); err != nil {
		return nil, err
	}
	if s.free = len(s.transform.Slots); s.free == 0 {
		return nil, errors.New("the bounds fix every parameter, so there is nothing to sample")
	}
	const floor, gradients, ceiling = 5e9, 3e5, 2e12
	if s.budget = max(floor, min(gradients*s.stepCost(s.N), ceiling)) * max(float64(s.Chains*s.Draws)/4000, 1); s.TimeLimit > 0 {
		s.budget = math.Inf(1)
	}
	s.whole, s.origin = s.newPotential(s.Workers), make([]float64, s.free)
	return s, s.roomFor(s.Draws)
}

// roomFor returns an error unless chains of some length would fit in memory, with a copy and the means to summarise them.
func (s *sampler) roomFor(length int) error {
	return memory.Require(int64(s.Chains*length) * int64(16*s.Dim+200))
}

func (s *sampler) halt() { s.halted.Store(true) }

// start weighs the modes and readies the chains, unless it finds parameters along which the mass is infinite.
func (s *sampler) start(modes []search.Mode) (improper []int, err error) {
	if improper = s.improperAtBest(); improper != nil {
		return improper, nil
	}
	if s.weighModes(modes); s.modes == nil {
		return nil, errors.New("the density is not finite just inside the bounds, near its peak")
	}
	if improper = s.improperInTails(); improper != nil {
		return improper, nil
	}
	s.findSymmetries()
	for i := range s.Chains {
		s.chains = append(s.chains, s.newChain(i))
	}
	s.chooseKind()
	return nil, nil
}

// isLong reports whether the table is so long that batches are worth their bias.
func (s *sampler) isLong() bool {
	const manyRows, slowPass = 50_000, 2e5
	return s.N >= manyRows && s.Cost(s.N) >= slowPass
}

// chooseKind starts chains that take batches, if those save enough, or else calls for a warm-up.
func (s *sampler) chooseKind() {
	const leastSaving = 15
	switch {
	case s.Method == 0 && s.adopted && !s.Exact:
		if s.planStride(engine.SVRGLD); leastSaving*s.stride.Batch*s.stride.thinning() < s.N {
			s.startUnadjusted()
		} else {
			s.adjust()
		}
	case s.Method == 0 || !s.adopted:
		s.tuning = &tuning{Effort: 1}
	}
}

// adjust gives up batches for full gradients.
func (s *sampler) adjust() {
	s.stride = nil
	for _, c := range s.chains {
		c.follow(engine.Plan{Method: engine.GLD}, s.modes[0].centre)
	}
	s.tuning = &tuning{Effort: 1}
}

// stepCost estimates the nanoseconds of a step on some rows.
func (s *sampler) stepCost(rows int) float64 {
	dim := float64(s.free)
	return s.Cost(rows) + 150 + dim*(4+min(dim, mostDense)/8)
}

// work estimates the nanoseconds spent so far.
func (s *sampler) work() (total float64) {
	for _, p := range s.potentials {
		total += float64(p.calls)*s.stepCost(0) + float64(p.evaluations())*(s.Cost(s.N)-s.Cost(0))/float64(s.N)
	}
	return total
}

// each does something of about so many steps with every chain, on several threads if that is worth waking them.
func (s *sampler) each(steps float64, do func(c *chain)) {
	const worthwhile = 5e5
	workers := s.Workers
	if steps*s.stepCost(s.N) < worthwhile {
		workers = 1
	}
	parallel.For(s.Chains, workers, func(_, i int) { do(s.chains[i]) })
}

func (s *sampler) forget() {
	for _, c := range s.chains {
		c.record = record{}
	}
	s.drawn, s.wanted = 0, s.Draws
}

func (s *sampler) report(drawn int) {
	if s.Progress != nil {
		s.Progress(drawn, s.wanted)
	}
}

func (s *sampler) spent() bool { return s.halted.Load() || s.work() >= s.budget }

// draw lengthens the chains to what is wanted, in rounds, so that they are of one length whenever it stops.
func (s *sampler) draw() {
	const roundCost = 2e7
	draw, steps, rows := (*chain).drawAdjusted, min(math.Ceil(s.modes[0].length/s.modes[0].step), mostSteps), s.N
	if s.stride != nil {
		if draw, steps = (*chain).drawUnadjusted, float64(s.stride.thinning()); s.stride.Batch > 0 {
			rows = 2 * s.stride.Batch
		}
	}
	for _, c := range s.chains {
		c.Draws = slices.Grow(c.Draws, (s.wanted-s.drawn)*s.Dim)
	}
	for s.drawn < s.wanted && !s.halted.Load() && (s.drawn < min(s.Draws, 100) || !s.spent()) {
		count := min(s.wanted-s.drawn, 1+int(roundCost/(steps*s.stepCost(rows))))
		s.each(steps*float64(count), func(c *chain) {
			for i := 0; i < count && !s.halted.Load(); i++ {
				draw(c)
			}
		})
		if !s.halted.Load() { // a round that was cut short is left out
			s.drawn += count
			s.report(s.drawn)
			s.rest()
		}
	}
}
