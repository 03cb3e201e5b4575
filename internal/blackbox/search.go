// Package blackbox finds the global minimum of a function that has no gradient, in as few calls as it can.
//
// Several kinds of run share the calls, and each ends in a descent on quadratic models. Those that start afresh
// are the witnesses to the best minimum, and those that start from it try to refute it.
package blackbox

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/objective"
)

// MostParameters bounds the cost of a model, which is cubic in them.
const MostParameters = 100

// Limits end a search early. MostCalls may be 0, and Target −Inf.
type Limits struct {
	MostCalls int
	Target    float64
}

// A kind is one way of finding a minimum.
type kind struct {
	// share is that of the calls, and delay is the calls a parameter that a kind with a share of 1 makes before this begins.
	share, delay float64
	isFresh      bool
	// run is told how many of its kind came before.
	run func(s *searcher, turn int) point
}

var kinds = [...]kind{
	{1, 0, true, (*searcher).fromSample},
	{0.7, 5, false, (*searcher).scan},
	{1.5, 10, false, (*searcher).hop},
	{1.5, 100, true, (*searcher).adaptWidely},
	{0.4, 110, false, (*searcher).adaptNearby},
	{1, 300, true, (*searcher).evolve},
	{3, 30, true, (*searcher).breed},
	{1, 40, false, (*searcher).followFunnel},
}

type searcher struct {
	oracle
	dim    int
	random *rand.Rand
	start  []float64
	// A run draws from the box with this corner and these widths, which are also its units.
	corner, widths []float64
	// samples has the first finite values at random points, in order.
	samples []float64
	// record is the lowest end before this run, and ends has those of the fresh runs.
	record    float64
	ends      []float64
	witnesses search.Witnesses
	// minima has the lowest ends of all runs.
	minima []point
	// hasOthers says that a fresh run has ended far from the best, however low.
	hasOthers bool
}

// Run searches until its runs agree, or a limit is met. It also returns the number of calls.
func Run(ctx context.Context, p engine.Problem, settings search.Settings, limits Limits) (*search.Result, int, error) {
	const callsPerParameter = 10_000
	outer := ctx
	switch {
	case settings.TimeLimit > 0:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, settings.TimeLimit)
		defer cancel()
		if limits.MostCalls == 0 {
			limits.MostCalls = math.MaxInt
		}
	case limits.MostCalls == 0:
		limits.MostCalls = callsPerParameter * p.Dim
	}
	s := &searcher{dim: p.Dim, start: settings.Start, record: math.Inf(1), random: rand.New(rand.NewPCG(settings.Seed, uint64(settings.Shard))),
		oracle: oracle{ctx: ctx, bounds: p.Bounds, mostCalls: limits.MostCalls, target: limits.Target, part: settings.Checkpoint, best: point{F: math.Inf(1)}}}
	s.witnesses.Tolerance = func(float64, bool) float64 { return s.tolerance() }
	s.corner, s.widths = make([]float64, p.Dim), make([]float64, p.Dim)
	s.edge = landscape.New(p, nil, 0).NewEdge(new(objective.Form), engine.Rows{Count: p.N}, s.widths, nil)
	if settings.Shard > 0 {
		s.start = nil
	}
	for range parallel.Workers(settings.Workers) {
		s.evaluators = append(s.evaluators, p.NewEvaluator())
	}
	if s.part != nil {
		if _, err := s.part.Load(&s.history); err != nil {
			return nil, 0, err
		} else if len(s.history.Points) != len(s.history.Values) {
			return nil, 0, s.part.Damaged()
		}
		defer func() { s.part.Store(s.history) }()
	}
	evidence := s.explore(settings.Progress)
	switch {
	case s.best.X == nil && outer.Err() != nil:
		return nil, s.calls, outer.Err()
	case s.best.X == nil:
		return nil, s.calls, &landscape.UndefinedError{Term: -1}
	}
	r := &search.Result{Evidence: evidence, Confirmed: evidence.Confirms(), Ends: s.ends, Rows: p.N}
	r.Minimum, r.OnEdge = s.best, s.pressed()
	for i, v := range r.X {
		if v == p.Bounds.Lower[i] || v == p.Bounds.Upper[i] {
			r.AtBound = append(r.AtBound, i)
		} else if math.Abs(v) > farOut {
			r.Unbounded = append(r.Unbounded, i)
		}
	}
	return r, s.calls, nil
}

// farOut is where a coordinate is taken to run on for ever.
const farOut = 1e30

// explore gives each turn to the kind that is furthest behind its share.
func (s *searcher) explore(progress func(search.Progress)) (e search.Evidence) {
	var spent [len(kinds)]float64
	var turns [len(kinds)]int
	lastGain := 0
	for k := range kinds {
		spent[k] = kinds[k].delay * float64(s.dim)
	}
	for !s.isSpent() && !e.Confirms() && !e.Unbounded {
		k, before := slices.Index(spent[:], slices.Min(spent[:])), s.calls
		if s.best.X == nil {
			k = 0
		}
		s.frame(turns[k])
		end := kinds[k].run(s, turns[k])
		turns[k]++
		s.noteMinimum(end)
		spent[k] += float64(1+s.calls-before) / kinds[k].share
		if s.best.F < s.record-s.tolerance() {
			lastGain = s.calls
		}
		s.record = s.best.F
		if kinds[k].isFresh && !math.IsInf(end.F, 1) {
			const far = 0.05 // widths
			s.ends, s.hasOthers = append(s.ends, end.F), s.hasOthers || s.distance(end, s.best) > far
			s.witnesses.Add(search.Witness{F: end.F})
		}
		if s.best.F < s.witnesses.Best.F {
			s.witnesses.Add(search.Witness{F: s.best.F, Inherited: true})
		}
		e = s.evidence(s.calls - lastGain)
		if progress != nil {
			progress(search.Progress{F: e.F, Chains: len(s.ends), Agreeing: e.Agreeing, Spent: float64(s.calls) / float64(s.mostCalls)})
		}
	}
	return e
}

// frame sets the box of a run. Where a side is open, it tries one scale after another.
func (s *searcher) frame(turn int) {
	reach := [...]float64{3, 30, 1000, 0.3}[turn%4]
	for i, lower := range s.bounds.Lower {
		upper := s.bounds.Upper[i]
		if s.isOpen(i) {
			centre := s.bounds.Clamp(i, 0)
			if s.start != nil && !math.IsNaN(s.start[i]) {
				centre = s.bounds.Clamp(i, s.start[i])
			}
			half := reach * max(1, math.Abs(centre)/10)
			lower, upper = max(lower, centre-half), min(upper, centre+half)
		}
		s.corner[i], s.widths[i] = lower, upper-lower
	}
}

func (s *searcher) isOpen(i int) bool { return math.IsInf(s.bounds.Upper[i]-s.bounds.Lower[i], 0) }

// tolerance is how far above the best an end may lie, and still be the same.
func (s *searcher) tolerance() float64 {
	const ofRise = 1e-9
	return s.closeness(ofRise)
}

// precision is that of a new best. It owes less to the height of random points, which can be absurd.
func (s *searcher) precision() float64 {
	const ofRise = 1e-17
	return s.closeness(ofRise)
}

func (s *searcher) closeness(ofRise float64) float64 {
	const ofValue, lowShare = 1e-9, 10
	if len(s.samples) == 0 {
		return 0
	}
	return ofValue*math.Abs(s.best.F) + ofRise*(s.samples[len(s.samples)/lowShare]-s.best.F)
}

// evidence asks for a longer challenge once F has shown that it has other minima.
func (s *searcher) evidence(callsSinceGain int) search.Evidence {
	const ifSimple, ifRugged, fewestEnds, fewCoordinates = 400, 4000, 12, 5
	e := s.witnesses.Evidence()
	e.F, e.Tolerance, e.Thorough = s.best.F, s.tolerance(), s.dim <= fewCoordinates
	e.Unchallenged = len(s.ends) < fewestEnds || callsSinceGain < ifSimple*s.dim || (e.Dissenting > 0 || s.hasOthers) && callsSinceGain < ifRugged*s.dim
	e.Unbounded = e.F < -landscape.HugeF || slices.ContainsFunc(s.best.X, func(v float64) bool { return math.Abs(v) > farOut })
	e.Plateau = e.Confirms() && s.isLevel()
	return e
}

// isLevel reports whether many random points are as low as the best, or F stays as low along an open coordinate.
func (s *searcher) isLevel() bool {
	const manyShare = 4
	level := s.best.F + s.tolerance()
	if len(s.samples) == 0 || s.samples[len(s.samples)/manyShare] <= level {
		return true
	}
	for i, v := range s.best.X {
		if x := slices.Clone(s.best.X); s.isOpen(i) && v != s.bounds.Clamp(i, 0) {
			reach := max(1, math.Abs(v))
			if x[i] += math.Copysign(reach, v); s.at(x).F <= level && math.Abs(x[i]-v) > reach/2 || s.isSpent() { // a constraint may bring it back
				return true
			}
		}
	}
	return false
}
