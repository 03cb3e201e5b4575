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

	"github.com/langevin/langevin/internal/census"
	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/internal/store/checkpoint"
	"github.com/langevin/langevin/objective"
)

// MostNumbers is how many the draws of all the chains may hold.
const MostNumbers = 1 << 27

// The default budget, in estimated nanoseconds, is that of so many full steps, within limits. It grows past so many draws.
const (
	budgetSteps, budgetDraws = 3e5, 4000
	leastBudget, mostBudget  = 5e9, 2e12
)

// Settings are langevin.SampleOptions, with the defaults filled in.
type Settings struct {
	Seed                   uint64
	Workers, Chains, Draws int
	Beta                   float64
	// Freedom, unless 0, says that F is the mean of one more than so many squares, of unknown noise. Beta is then the nearest to that.
	Freedom    float64
	Method     engine.Method
	Exact      bool
	Began      time.Time
	TimeLimit  time.Duration // replaces the budget, unless it is zero
	Checkpoint *checkpoint.Part
	Progress   func(drawn, wanted int)
}

// Result is the draws, and how far to trust them.
type Result struct {
	Chains    [][]float64 // each a draw after another
	Marginals []diagnose.Marginal
	Doubts    []Doubt
	Improper  []int
	Modes     []Mode
	Aligned   bool
	// OnPredictions says that those were judged, and not the parameters.
	OnPredictions bool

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
	slack      float64 // of differential equations
	halted     atomic.Bool
	leaving    atomic.Bool // it will halt once it has saved the present round

	modes      []*mode
	adopted    bool // the one mode is the search's, and has had no warm-up
	crowded    bool // there are more modes than those
	symmetries symmetries
	levels     []objective.Level
	opinions   []opinion // for each of those
	dilations  []dilation

	chains        []*chain
	rejection     float64       // the share that the step is tuned to
	schedule      *schedule     // nil if the chains are adjusted
	strata        engine.Strata // empty unless some rows are in every batch
	adaptation    *adaptation   // nil unless a warm-up is due or under way
	retunings     int
	last          *Result // of the draws before the present ones, if there were any
	drawn, wanted int     // by each chain
}

// Run draws until the diagnostics pass, the budget ends or ctx does.
func Run(ctx context.Context, p engine.Problem, best *search.Result, modes []census.Mode, settings Settings) (*Result, error) {
	var state samplerRecord
	resumed, err := settings.Checkpoint.Load(&state)
	if err != nil {
		return nil, err
	}
	levels := Levels(p)
	if resumed { // the chains go on in the coordinates that they had
		levels = append([]objective.Level(nil), levels[:min(len(levels), len(state.Opinions))]...)
	}
	s, err := newSampler(p, best, levels, settings)
	switch {
	case err != nil:
		return nil, err
	case state.Result != nil && state.Result.suits(s.Dim):
		return state.Result.restore(), nil
	case resumed && !s.restore(state):
		return nil, s.Checkpoint.Damaged()
	}
	s.Began = s.Began.Add(-state.Elapsed)
	defer s.limitTime()()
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
	s.countWork(r)
	interrupted := ctx.Err() != nil && s.halted.Load()
	if !interrupted && s.Checkpoint.Affords(s.size()) {
		s.Checkpoint.Store(samplerRecord{Result: r.save()})
	}
	return r, nil
}

func newSampler(p engine.Problem, best *search.Result, levels []objective.Level, settings Settings) (s *sampler, err error) {
	s = &sampler{Problem: p, Settings: settings, best: best, levels: levels, rejection: targetRejection, wanted: settings.Draws}
	s.Workers = parallel.Workers(s.Workers)
	for _, l := range levels {
		s.opinions = append(s.opinions, opinion{make([]float64, len(l.Members)), make([]float64, len(l.Members))})
	}
	if s.transform, err = p.Bounds.NewTransform(); err != nil {
		return nil, err
	}
	if s.free = len(s.transform.Slots); s.free == 0 {
		return nil, errors.New("the bounds fix every parameter, so there is nothing to sample")
	}
	s.budget = max(leastBudget, min(budgetSteps*s.stepCost(s.N), mostBudget)) * max(float64(s.Chains*s.Draws)/budgetDraws, 1)
	if s.TimeLimit > 0 {
		s.budget = math.Inf(1)
	}
	const unseen = 2e-3 // an error in the log density
	s.whole, s.origin = s.newPotential(s.Workers), make([]float64, s.free)
	s.slack = s.whole.sum.SlackWithin(unseen/s.Beta, best.X)
	return s, s.roomFor(s.Draws)
}

// roomFor returns an error unless chains of some length would fit in memory, with a copy and the means to summarise them.
func (s *sampler) roomFor(length int) error {
	const perNumber, perDraw = 16, 200 // bytes
	return memory.Require(int64(s.Chains*length) * int64(perNumber*s.Dim+perDraw))
}

func (s *sampler) countWork(r *Result) {
	for _, p := range s.potentials {
		r.Steps, r.Gradients = r.Steps+p.calls, r.Gradients+p.evaluations()
	}
}

// limitTime halts the sampler at its time limit, if it has one, unless stop is called first.
func (s *sampler) limitTime() (stop func() bool) {
	if s.TimeLimit == 0 {
		return func() bool { return false }
	}
	return time.AfterFunc(s.TimeLimit-time.Since(s.Began), s.halt).Stop
}

func (s *sampler) halt() { s.halted.Store(true) }

// start weighs the modes and readies the chains, unless it finds parameters along which the mass is infinite.
func (s *sampler) start(modes []census.Mode) (improper []int, err error) {
	if s.levels != nil {
		modes = slices.Clone(modes)
		modes[0].X = s.straighten(modes[0].X)
	}
	if improper = s.improperAtBest(); improper != nil {
		return improper, nil
	}
	s.weighModes(modes)
	if s.modes == nil {
		return nil, errors.New("the density is not finite just inside the bounds, near its peak; move them a little, or write an inequality as a definition with a bounded parameter")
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
	return s.levels == nil && !s.Coupled && s.Freedom == 0 && s.N >= manyRows && s.Cost(s.N) >= slowPass
}

// chooseKind starts chains that take batches, if those save enough, or else calls for a warm-up.
func (s *sampler) chooseKind() {
	const leastSaving = 15
	switch {
	case s.Method == 0 && s.adopted && !s.Exact:
		s.planSchedule(engine.SVRGLD)
		if leastSaving*s.rowsPerBatch()*s.schedule.thinning() < s.N {
			s.startUnadjusted()
		} else {
			s.adjust()
		}
	case s.Method == 0 || !s.adopted:
		s.adaptation = &adaptation{effort: 1}
	}
}

// adjust gives up batches for full gradients.
func (s *sampler) adjust() {
	s.schedule = nil
	for _, c := range s.chains {
		c.follow(engine.Plan{Method: engine.GLD}, s.modes[0].centre)
	}
	s.adaptation = &adaptation{effort: 1}
}

// stepCost estimates the nanoseconds of a step on some rows.
func (s *sampler) stepCost(rows int) float64 {
	const perStep, perCoordinate, perEntry = 150, 4, 1.0 / 8 // of the metric
	dim := float64(s.free)
	return s.Cost(rows) + perStep + dim*(perCoordinate+min(dim, mostDense)*perEntry)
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

func (s *sampler) discardDraws() {
	for _, c := range s.chains {
		c.history = history{}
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
	const roundCost, leastDraws = 2e7, 100 // which are taken even over the budget
	draw, steps, rows := (*chain).drawAdjusted, min(math.Ceil(s.modes[0].length/s.modes[0].step), mostSteps), s.N
	if s.schedule != nil {
		draw, steps = (*chain).drawUnadjusted, float64(s.schedule.thinning())
		if s.schedule.Batch > 0 {
			rows = 2 * s.rowsPerBatch()
		}
	}
	for _, c := range s.chains {
		c.draws = slices.Grow(c.draws, (s.wanted-s.drawn)*s.Dim)
	}
	for s.drawn < s.wanted && !s.halted.Load() && (s.drawn < min(s.Draws, leastDraws) || !s.spent()) {
		count := min(s.wanted-s.drawn, 1+int(roundCost/(steps*s.stepCost(rows))))
		s.each(steps*float64(count), func(c *chain) {
			for i := 0; i < count && !s.halted.Load(); i++ {
				draw(c)
			}
		})
		if !s.halted.Load() { // a round that was cut short is left out
			s.drawn += count
			s.report(s.drawn)
			s.saveIfDue()
		}
	}
}
