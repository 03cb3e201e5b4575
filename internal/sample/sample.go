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
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/search"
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
	Deadline               time.Time // replaces the budget, unless it is zero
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

// Mode is a peak of the density, and the share of the draws around it.
type Mode struct {
	X      []float64
	Weight float64
}

type sampler struct {
	search.Problem
	Settings
	best       *search.Result
	transform  *region.Transform
	free       int        // coordinates
	origin     []float64  // of those
	whole      *potential // on all the workers, for use between the chains' rounds
	potentials []*potential
	budget     float64 // in estimated nanoseconds
	halted     atomic.Bool

	modes      []*mode
	adopted    bool // the one mode is the search's, and has had no warm-up
	crowded    bool // there are more modes than those
	symmetries symmetries

	chains        []*chain
	rejection     float64 // the share that the step is tuned to
	stride        *stride // nil if the chains are adjusted
	drawn, wanted int     // by each chain
}

// Run draws until the diagnostics pass, the budget ends or ctx does.
func Run(ctx context.Context, p search.Problem, best *search.Result, modes []search.Mode, settings Settings) (*Result, error) {
	s := &sampler{Problem: p, Settings: settings, best: best, rejection: 0.08, wanted: settings.Draws}
	s.Workers = parallel.Workers(s.Workers)
	var err error
	if s.transform, err = p.Bounds.NewTransform(); err != nil {
		return nil, err
	}
	if s.free = len(s.transform.Slots); s.free == 0 {
		return nil, errors.New("the bounds fix every parameter, so there is nothing to sample")
	}
	const floor, gradients, ceiling = 5e9, 3e5, 2e12
	s.budget = max(floor, min(gradients*s.stepCost(s.N), ceiling)) * max(float64(s.Chains*s.Draws)/4000, 1)
	if !s.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, s.Deadline)
		defer cancel()
		s.budget = math.Inf(1)
	}
	defer context.AfterFunc(ctx, func() { s.halted.Store(true) })()
	s.whole, s.origin = s.newPotential(s.Workers), make([]float64, s.free)

	if slots := s.improperAtBest(); slots != nil {
		return s.tally(&Result{Improper: slots}), nil
	}
	if s.weighModes(modes); s.modes == nil {
		return nil, errors.New("the density is not finite just inside the bounds, near its peak")
	}
	if slots := s.improperInTails(); slots != nil {
		return s.tally(&Result{Improper: slots}), nil
	}
	s.findSymmetries()
	for i := range s.Chains {
		s.chains = append(s.chains, s.newChain(i))
	}
	s.prepare()
	return s.tally(s.converge()), nil
}

// isLong reports whether the table is so long that batches are worth their bias.
func (s *sampler) isLong() bool {
	const manyRows, slowPass = 50_000, 2e5
	return s.N >= manyRows && s.Cost(s.N) >= slowPass
}

// prepare chooses the kind of chain, and tunes it.
func (s *sampler) prepare() {
	if s.Method == 0 && s.adopted && !s.Exact {
		const leastSaving = 15
		if s.planStride(engine.SVRGLD); leastSaving*s.stride.Batch*s.stride.thinning() < s.N {
			s.startUnadjusted()
		} else {
			s.adjust()
		}
		return
	}
	if s.Method == 0 || !s.adopted {
		s.warmUp(1)
	}
	if s.Method != 0 {
		s.planStride(s.Method)
		s.startUnadjusted()
	}
}

// adjust gives up batches for full gradients.
func (s *sampler) adjust() {
	s.stride = nil
	for _, c := range s.chains {
		c.follow(engine.Plan{Method: engine.GLD}, s.modes[0].centre)
	}
	s.warmUp(1)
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
		c.draws = slices.Grow(c.draws, (s.wanted-s.drawn)*s.Dim)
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
		}
	}
}

// column gathers one coordinate of the chains' records, end to end.
func (s *sampler) column(dst []float64, i, width int, of func(c *chain) []float64) {
	for k, c := range s.chains {
		rows := of(c)
		for row := range s.drawn {
			dst[k*s.drawn+row] = rows[row*width+i]
		}
	}
}

func (s *sampler) tally(r *Result) *Result {
	for _, p := range s.potentials {
		r.Steps, r.Gradients = r.Steps+p.calls, r.Gradients+p.evaluations()
	}
	return r
}
