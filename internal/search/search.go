// Package search finds a global minimum with a population of independent chains.
//
// Each chain alternates a move, which leaves its basin, with a descent. Chains run in rounds, each planned
// from the ends of the last, so that nothing depends on how many run at once. The search
// ends when enough of them agree, or its budget of work is spent.
package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/cooling"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/move"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

// Settings steer a search. All are optional.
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
	// Strategy replaces the default, and Work, in estimated nanoseconds, the budget.
	Strategy *Strategy
	Work     float64
}

// Strategy is the parts of the search that can be left out, to measure what they earn.
type Strategy struct {
	move.Strategy
	Cooling cooling.Strategy
	// Wandering is the temperature at which a chain accepts a worse minimum, over the usual rise to one.
	Wandering float64
	// Heirs lets chains go on from the ends of others, while no two agree.
	Heirs bool
	// Looks are taken by each chain before it ends.
	Looks []Look
	// Challenge scales the work of trying to refute the best minimum.
	Challenge float64
}

// Default is the strategy of every search that is not an experiment.
var Default = Strategy{Strategy: move.Default, Cooling: cooling.Default, Wandering: 1.2, Heirs: true, Looks: looks, Challenge: 1}

// Progress is the state of a running search.
type Progress struct {
	F                float64 // the lowest so far; +Inf at first
	Chains, Agreeing int     // that have ended, and that did so at the best minimum
	Spent            float64 // the share of the budget, from 0 to 1
}

// Result is the verdict on the best minimum, and the evidence for it.
type Result struct {
	assess.Verdict
	Confirmed bool
	Evidence  Evidence
	// Ends is F where each chain ended, on so many Rows.
	Ends []float64
	Rows int
	// Collapsed lists the scales that fell to 0 on any chain's way.
	Collapsed []int
	Plan      engine.Plan
}

type search struct {
	*landscape.Landscape
	Settings
	population
	began     time.Time
	halted    atomic.Bool
	abandoned atomic.Pointer[error] // why a chain was, if any was
	begun     atomic.Int64          // the number of chains, in this process or an earlier one

	earlier  []float64 // the plain best of a search on fewer rows, or nil
	checked  *end
	faint    finding
	hopeless bool
	isFlat   bool // whether it was given up for that

	reporting sync.Mutex
	progress  Progress
}

// Run searches until chains agree, the budget ends or ctx does.
func Run(ctx context.Context, p engine.Problem, settings Settings) (*Result, error) {
	began := time.Now()
	saved, err := loadSearch(settings.Checkpoint, p.Dim)
	if err != nil {
		return nil, err
	}
	if saved.Result != nil {
		return saved.Result.Restore(), nil
	}
	if p.Coupled {
		settings.Method = engine.GLD
	}
	if r := runAbridged(ctx, p, settings, began); r != nil {
		return r, nil
	}
	l, err := landscape.Survey(p, settings.Seed, settings.Start, settings.Method == engine.GLD)
	if err != nil {
		return nil, err
	}
	l.Budget = cmp.Or(settings.Work, l.Budget)
	settings.Workers, settings.Strategy = parallel.Workers(settings.Workers), cmp.Or(settings.Strategy, &Default)
	s := newSearch(l, settings, began.Add(-saved.Elapsed), saved)
	s, complete, err := s.goOn(ctx, s.explore(ctx))
	if err != nil {
		return nil, err
	}
	r, err := s.finish(ctx, complete)
	if err == nil && ctx.Err() == nil && settings.Checkpoint != nil {
		settings.Checkpoint.Conclude(searchRecord{Result: NewRecord(r)})
	}
	return r, err
}

func newSearch(l *landscape.Landscape, settings Settings, began time.Time, saved searchRecord) *search {
	s := &search{Landscape: l, Settings: settings, population: population{landscape: l, challenge: settings.Strategy.Challenge}, began: began, progress: Progress{F: math.Inf(1)}}
	s.witnesses.Tolerance = l.Tolerance
	s.leadByDynamics()
	s.begun.Store(int64(saved.Chains))
	return s
}

// explore is runRounds, in which an evaluation may be abandoned.
func (s *search) explore(ctx context.Context) (complete bool) {
	if cause := halt.Try(func() { complete = s.runRounds(ctx) }); cause != nil {
		s.abandoned.Store(&cause)
	}
	return complete
}

// runRounds reports whether the search came to its own end, and was not cut short.
func (s *search) runRounds(ctx context.Context) (complete bool) {
	if s.TimeLimit > 0 {
		const polishShare = 16 // one part in so many of the time is kept for the polish
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, s.began.Add(s.TimeLimit-s.TimeLimit/polishShare))
		defer cancel()
	}
	defer context.AfterFunc(ctx, func() { s.halted.Store(true) })()
	if ctx.Err() != nil {
		s.halted.Store(true)
	}
	for first := 0; ; {
		next := s.planRound()
		if s.halted.Load() || next.size == 0 {
			// Whatever an earlier process began has something to offer.
			next.size = max(int(s.begun.Load()), 1) - first
		}
		if next.size <= 0 {
			return !s.halted.Load()
		}
		s.runRound(first, next)
		if s.isFlat = first == 0 && s.findsNothing(); !s.isFlat {
			s.checkHope()
		}
		first += next.size
	}
}

// A round is some chains, of which the last few are challengers.
type round struct {
	size, challengers int
	challenge         float64 // the work of each of those
	donors            []landscape.Minimum
	isHard            bool // whether earlier chains disagreed
}

// planRound returns as many more chains as are likely to be needed.
func (s *search) planRound() round {
	const growth, whileInheriting, fewestChallengers, mostChallengers = 4, 4, 2, 8
	lacking := s.evidence().Lacking()
	switch {
	case len(s.ends) == 0 && s.isCooled:
		return round{size: fewestLevel}
	case len(s.ends) == 0:
		return round{size: lacking}
	case s.hopeless || s.isFlat || s.evidence().Level >= fewestLevel || s.isLostInNoise():
		return round{}
	case !s.population.met:
		lacking = min(lacking, whileInheriting)
	}
	r, due, usual := round{donors: s.donors(), isHard: s.evidence().Dissenting > 0}, s.challengeDue(), s.chainWork()
	if lacking > 0 {
		// While chains are wanting, one challenger beside them may show early that they are after the wrong minimum.
		r.size = max(lacking, len(s.ends)/growth)
		due = min(due, usual*float64(r.size)/growth)
		if !s.IsThorough() {
			due = 0
		}
	}
	if due > 0 {
		const spare = 1.05
		r.challengers = min(max(int(due/usual/growth), fewestChallengers), mostChallengers)
		if lacking > 0 {
			r.challengers = 1
		}
		r.challenge = spare * due / float64(r.challengers)
	}
	if s.TimeLimit == 0 {
		left := s.limit() - s.tally.Work
		if left <= 0 && lacking > 0 {
			return round{}
		}
		r.size = int(math.Ceil(min(max(left/usual, 0), float64(r.size))))
	}
	r.size += r.challengers
	return r
}

// limit is the work after which no more chains start. One of many problems may have enough of them to be confirmed, however small its share.
func (s *search) limit() float64 {
	const budgetsInJob, fewestChains = 8, 24
	if s.Share == 0 {
		return s.Budget
	}
	return min(s.Budget, max(budgetsInJob*s.Share*s.Budget, fewestChains*s.chainWork()+s.withstood))
}

func (s *search) runRound(first int, r round) {
	ends := make([]*end, r.size)
	parallel.For(r.size, s.Workers, func(_, i int) {
		ended := false
		defer func() { s.halted.CompareAndSwap(false, !ended) }() // so that a panic stops the other workers too
		ends[i] = s.runChain(first+i, r, i >= r.size-r.challengers)
		ended = true
	})
	for _, e := range ends {
		if e != nil {
			s.count(e)
		}
	}
	s.report(func(p *Progress) { p.Chains, p.Agreeing = len(s.ends), s.witnesses.Evidence().Agreeing })
	if slices.ContainsFunc(ends, func(e *end) bool { return e != nil && math.IsInf(e.F, 1) }) {
		s.checkObjective()
	}
}

// findsNothing reports whether a constant fits as well as the best end.
func (s *search) findsNothing() bool {
	return s.IsFlat != nil && !s.best.improper && kernel.IsFinite(s.best.F) && s.IsFlat(s.unjudged().X)
}

// unjudged returns the best end as it stands.
func (s *search) unjudged() *assess.Verdict {
	verdict := &assess.Verdict{Minimum: s.best.Clone()}
	s.ToPlain(verdict.X)
	return verdict
}

// checkHope asks of each new best end whether it is worth going on from.
func (s *search) checkHope() {
	const manyProblems, dearChallenge = 100, 4 // the second in chains
	const fewestChains = 8
	agreed := s.evidence().Lacking() <= 0
	// One of many problems is not worth a long challenge if its chains agree only in running off, since that cannot be confirmed.
	goesOn := !agreed || 0 < s.Share && s.Share <= 1.0/manyProblems && s.challengeDue() > dearChallenge*s.chainWork()
	if s.isCooled || s.best == s.checked || s.best.improper || !kernel.IsFinite(s.best.F) || !goesOn {
		return
	}
	claim := s.claim()
	if len(s.ends) < fewestChains && !agreed { // too few to show that there is no proper minimum
		claim.Others = nil
	} else {
		s.checked = s.best
	}
	hopeless, work := assess.Hopeless(s.Landscape, claim, agreed, s.halted.Load)
	s.hopeless = hopeless
	s.tally.Add(work)
}

// checkObjective tells a chain that had no luck from an objective that has begun to give NaNs.
func (s *search) checkObjective() {
	if s.best.converged && s.Form.Nested == nil && !kernel.IsFinite(s.NewSum(s.Rows).Eval(nil, s.best.X)) {
		engine.Must(engine.ErrLapsed)
	}
}

// improved lets a chain report a new low as soon as it finds one.
func (s *search) improved(f float64) {
	if s.Progress != nil {
		s.report(func(p *Progress) { p.F = min(p.F, f) })
	}
}

// report changes the progress, and passes it on if that made a difference.
func (s *search) report(change func(*Progress)) {
	if s.Progress == nil {
		return
	}
	s.reporting.Lock()
	defer s.reporting.Unlock()
	before := s.progress
	change(&s.progress)
	if s.progress == before {
		return
	}
	spent := s.tally.Work / s.Budget
	if s.TimeLimit > 0 {
		spent = float64(time.Since(s.began)) / float64(s.TimeLimit)
	}
	s.progress.Spent = min(spent, 1)
	s.Progress(s.progress)
}
