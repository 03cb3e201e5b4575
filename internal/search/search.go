// Package search finds a global minimum with a population of independent Langevin chains.
//
// Each chain alternates a move, which leaves its basin, with a descent. A move is
// a short Langevin anneal or, where the model has structure, a redraw of one of its
// terms. The search ends when enough chains agree, or its budget of work is spent.
package search

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/internal/store/checkpoint"
	"github.com/langevin/langevin/objective"
)

// Problem is what is searched.
type Problem = engine.Problem

// Settings mirror langevin.Options.
type Settings struct {
	Seed      uint64
	Workers   int
	TimeLimit time.Duration
	Method    engine.Method
	Start     []float64 // NaN where there is no hint
	Progress  func(Progress)
	// Shard picks the chains. The rows that they are compared on are the same in every shard.
	Shard      int
	Checkpoint *checkpoint.Part
	// Without turns parts of the search off, to measure what they earn.
	Without Parts
	// Budget, in estimated nanoseconds, replaces the default.
	Budget float64
}

// Parts is a set of the search's parts.
type Parts uint16

// The parts.
const (
	Noise Parts = 1 << iota
	Anneals
	Redraws
	Screening
	Anchors
	Projection
	Whitening
	Wandering
	Tracking
	Heirs
)

// Progress mirrors langevin.Progress.
type Progress struct {
	F                float64
	Chains, Agreeing int
	Spent            float64
}

// Minimum is a point and its F.
type Minimum struct {
	X []float64
	F float64
}

// An end is what a chain brings back. Checkpoints store it.
type end struct {
	Minimum
	Converged bool
	Collapsed []int     // spreads that fell to 0 somewhere on its way
	Escaped   bool      // it ran to the edge of float64
	Improper  bool      // its own minimum is such a place
	Inherited bool      // it began at another chain's end, so it is no witness
	RunnersUp []Minimum // other minima that came close
	Plan      engine.Plan
	local.Tally
	Legs  int    // that it has completed
	Climb *climb // where it rests, if it has not ended yet

	undecided bool // no two fresh chains up to this one agreed
}

type search struct {
	Problem
	Settings
	form    *objective.Form // that the chains work in; nil if the model has none
	units   []float64       // a sensible size for a change in each coordinate
	size    float64         // of F's variation between starts
	groups  [][]int         // what a move may redraw together
	groupOf [][]int         // the first of those that holds each parameter
	loose   []int           // linear parameters that belong to no term with a shape
	rows    engine.Rows     // on which chains are compared
	budget  float64
	began   time.Time
	halted  atomic.Bool
	begun   atomic.Int64 // the number of chains
	paused  map[int]*end // chains that an earlier process left at a rest

	mutex                sync.Mutex
	changed              sync.Cond
	ends                 []*end // by chain; nil while it runs
	unfinished           []int  // chains that an earlier process began, and that no worker has taken up
	counted              int    // the chains, from the first, that the verdict rests on
	best                 *end
	agreeing, dissenters int // among those that started afresh
	tally                local.Tally
	lowest               float64
	met                  bool
	done                 bool
}

func newSearch(p Problem, settings Settings) (*search, error) {
	s := &search{Problem: p, Settings: settings, began: time.Now(), lowest: math.Inf(1)}
	s.changed.L, s.Workers = &s.mutex, parallel.Workers(s.Workers)
	return s, s.survey()
}

// Run searches until chains agree, the budget ends or ctx does.
func Run(ctx context.Context, p Problem, settings Settings) (*Result, error) {
	var saved savedSearch
	resumed, err := settings.Checkpoint.Load(&saved)
	switch {
	case err != nil:
		return nil, err
	case saved.Result != nil && !saved.Result.suits(p.Dim):
		return nil, settings.Checkpoint.Damaged()
	case saved.Result != nil:
		return saved.Result, nil
	}
	s, err := newSearch(p, settings)
	if err == nil && resumed {
		err = s.restore(saved)
	}
	if err != nil {
		return nil, err
	}
	s.runChains(ctx)
	r, err := s.finish(ctx)
	if err == nil && ctx.Err() == nil && s.Checkpoint != nil {
		s.Checkpoint.Conclude(savedSearch{Result: r.clone()})
	}
	return r, err
}

func (s *search) runChains(ctx context.Context) {
	if s.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, s.began.Add(s.TimeLimit))
		defer cancel()
	}
	defer context.AfterFunc(ctx, s.halt)()
	if ctx.Err() != nil {
		s.halt()
	}
	parallel.For(s.Workers, s.Workers, func(int, int) { s.work() })
	if !s.done { // cut short: every chain that began has something to offer
		for _, e := range s.ends[s.counted:] {
			s.count(e)
		}
	}
}

func (s *search) halt() {
	s.halted.Store(true)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changed.Broadcast()
}

// work runs chains until the search is over. Ends are counted in the order of their
// chains, so the result does not depend on how many run at once.
func (s *search) work() {
	defer s.halt() // so that a panic here stops the other workers too
	var w *walker
	for chain := s.claim(); chain >= 0; chain = s.claim() {
		if w == nil {
			w = s.newWalker()
		}
		e := w.run(chain, s.forebears(chain))
		if math.IsInf(e.F, 1) {
			s.checkObjective()
		}
		if !s.halted.Load() { // or it may have been cut short
			s.save(chain, e)
		}
		s.deliver(chain, e)
	}
}

// checkObjective tells a chain that had no luck from an objective that has begun to give NaNs.
func (s *search) checkObjective() {
	s.mutex.Lock()
	best := s.best
	s.mutex.Unlock()
	if best != nil && best.Converged && !kernel.IsFinite(engine.NewSum(s.evaluator, s.rows, s.Dim, 1).Eval(nil, best.X)) {
		engine.Must(engine.ErrLapsed)
	}
}

// claim waits until another chain is likely to be needed, and returns its number, or -1.
func (s *search) claim() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.unfinished) > 0 && !s.done {
		chain := s.unfinished[0]
		s.unfinished = s.unfinished[1:]
		return chain
	}
	for !s.halted.Load() || len(s.ends) == 0 {
		if len(s.ends) < s.counted+max(s.quorum()-s.agreeing, 1)+s.counted/4 {
			s.ends = append(s.ends, nil)
			return int(s.begun.Add(1)) - 1
		}
		s.changed.Wait()
	}
	return -1
}

// forebears returns the ends, lowest first, that a chain should build on, or nil if it should start afresh.
// While no two chains agree, every other one goes on from a good end, and borrows terms from the rest.
func (s *search) forebears(chain int) []*end {
	const first = 6
	if chain < first || chain%2 == 0 || s.without(Heirs) {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := chain - max(2, chain/8) // a fixed lag, so that the choice does not depend on timing
	for s.counted < known && !s.halted.Load() {
		s.changed.Wait()
	}
	if s.counted < known || !s.ends[known-1].undecided {
		return nil
	}
	ends := slices.DeleteFunc(slices.Clone(s.ends[:known]), func(e *end) bool { return e.Improper || !kernel.IsFinite(e.F) })
	slices.SortStableFunc(ends, func(a, b *end) int { return byValue(a.Minimum, b.Minimum) })
	return slices.CompactFunc(ends, func(a, b *end) bool { return math.Abs(a.F-b.F) <= 100*s.resolution(a.F) })
}

func (s *search) deliver(chain int, e *end) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ends[chain] = e
	s.countEnds()
	s.report()
	s.changed.Broadcast()
}

// countEnds counts those that are next in order, until they settle the search.
func (s *search) countEnds() {
	for !s.halted.Load() && s.counted < len(s.ends) && s.ends[s.counted] != nil {
		s.count(s.ends[s.counted])
		if s.done = s.agreeing >= s.quorum() || s.TimeLimit == 0 && s.tally.Work >= s.budget; s.done {
			s.halted.Store(true)
		}
	}
}

func (s *search) count(e *end) {
	s.counted++
	add(&s.tally, e.Tally)
	if s.best == nil || e.beats(s.best) {
		s.best = e
	}
	s.agreeing, s.dissenters = 0, 0
	for _, other := range s.ends[:s.counted] {
		switch agrees := s.agree(other, s.best); {
		case other.Inherited:
		case agrees:
			s.agreeing++
		default:
			s.dissenters++
		}
	}
	s.agreeing = max(s.agreeing, 1)
	// Once fresh chains meet anywhere, even at a worse minimum, the landscape is small enough for more of them to cover.
	s.met = s.met || !e.Inherited && slices.ContainsFunc(s.ends[:s.counted-1], func(other *end) bool { return !other.Inherited && s.agree(other, e) })
	e.undecided = !s.met
}

func add(sum *local.Tally, t local.Tally) {
	sum.Steps, sum.Gradients, sum.Work = sum.Steps+t.Steps, sum.Gradients+t.Gradients, sum.Work+t.Work
}

func (e *end) beats(other *end) bool {
	if e.Improper != other.Improper && !math.IsInf(e.F+other.F, 1) {
		return other.Improper
	}
	return e.F < other.F
}

func (s *search) exact() bool { return s.form != nil && s.form.Exact }

// improved lets a chain report a new low as soon as it finds one.
func (s *search) improved(f float64) {
	if s.Progress == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if f < s.lowest {
		s.lowest = f
		s.report()
	}
}

func (s *search) report() {
	if s.Progress == nil {
		return
	}
	spent := s.tally.Work / s.budget
	if s.TimeLimit > 0 {
		spent = float64(time.Since(s.began)) / float64(s.TimeLimit)
	}
	s.Progress(Progress{s.lowest, s.counted, s.agreeing, min(spent, 1)})
}

func (s *search) without(part Parts) bool { return s.Without&part != 0 }

// median takes the upper of two middle values, so that it is one of them.
func median(values []float64) float64 { return rank.Select(values, len(values)/2) }

// isExtreme reports whether a descent has ended at the edge of float64, or been stopped short of it.
func isExtreme(v float64, converged bool) bool {
	size := math.Abs(v)
	return size > 1e305 || !converged && size != 0 && (size > 1e250 || size < 1e-250)
}
