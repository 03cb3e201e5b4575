package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/kernel"
)

// How far the sampler goes to cure its doubts.
const (
	mostRetunings  = 3
	rejectionCut   = 3   // divides the target after divergences
	mostHalvings   = 8   // of an unadjusted step
	patience       = 3   // halvings, before batches that were not asked for are given up
	poorEfficiency = 0.1 // bulk ESS per draw, below which tuning may help more than drawing

	// The chains grow to a little more than their ESS says is needed, by a factor within limits.
	headroom, leastGrowth, mostGrowth = 1.2, 1.5, 4
	longestMultiple                   = 128 // of the draws asked for
)

// converge draws, and then tunes afresh or draws more, until nothing that it can cure is in doubt.
func (s *sampler) converge() (r *Result) {
	if halt.Try(func() { r = s.cureDoubts() }) == nil {
		return r
	}
	s.halt()
	if r = s.assess(); s.last != nil && r.doubts(NoDraws) {
		return s.last
	}
	r.Doubts = append(r.Doubts, Doubt{Kind: Unchecked})
	return r
}

func (s *sampler) cureDoubts() *Result {
	longest := min(longestMultiple*max(s.Draws, wantedBulk), MostNumbers/(s.Chains*s.Dim))
	for {
		if s.adaptation != nil {
			s.warmUp()
		}
		if s.Method != 0 && s.schedule == nil {
			s.planSchedule(s.Method)
			s.startUnadjusted()
		}
		s.draw()
		r := s.assess()
		if r.Divergences > 0 {
			s.checkObjective()
		}
		if s.last != nil && r.doubts(NoDraws) {
			return s.last
		}
		if missed := s.missedMass(r); missed != nil {
			r.Doubts = append(r.Doubts, Doubt{Kind: Missed, Slot: s.transform.Slots[missed[0].Coordinate]})
			if !s.spent() && s.addDilations(missed) {
				s.last = r
				s.discardDraws()
				continue
			}
		}
		if !r.doubts(Unmixed, FewBulk, FewTail, Divergent, Biased) || s.halted.Load() {
			return r
		}
		s.last = r
		bulk := worst(r.Marginals, s.transform.Slots, bulkESS)
		slow := !(bulk.Found > poorEfficiency*float64(s.Chains*s.drawn))
		struggling := slow || r.doubts(Divergent)
		if struggling {
			if slots := s.improperAtChains(r); slots != nil {
				return &Result{Improper: slots}
			}
		}
		affordable := s.work() < s.budget/2
		stepTooLong := r.doubts(Biased, Divergent) || slow && s.Method == 0
		switch {
		case s.schedule != nil && affordable && stepTooLong && s.schedule.halvings < mostHalvings:
			s.halveStep()
		case s.schedule == nil && affordable && struggling && s.retunings < mostRetunings:
			s.retunings++
			s.adaptation = &adaptation{effort: 2 << s.retunings}
			if r.doubts(Divergent) {
				s.rejection /= rejectionCut
			}
		case s.spent() || s.drawn >= longest || !r.doubts(Unmixed, FewBulk, FewTail):
			return r
		default:
			growth := min(max(headroom*wantedBulk/max(bulk.Found, 1), leastGrowth), mostGrowth)
			s.wanted = min(int(growth*float64(s.drawn))&^1, longest)
			if s.roomFor(s.wanted) != nil {
				return r
			}
		}
	}
}

// checkObjective tells an objective that has begun to give NaNs from a density that is hard to follow.
func (s *sampler) checkObjective() {
	if !kernel.IsFinite(s.whole.sum.Eval(nil, s.best.X)) && s.best.Unbounded == nil {
		engine.Must(engine.ErrLapsed)
	}
}

// halveStep halves the step of unadjusted chains. If they were not asked for, and that has not helped, it gives them up.
func (s *sampler) halveStep() {
	s.schedule.halvings++
	if s.Method == 0 && s.schedule.halvings > patience {
		s.adjust()
		return
	}
	s.schedule.stepSize /= 2
	s.startUnadjusted()
}

// assess summarises the draws so far.
func (s *sampler) assess() *Result {
	r := &Result{StepSize: s.modes[0].step, Aligned: slices.ContainsFunc(s.symmetries, func(e exchange) bool { return !e.Flip }), Acceptance: math.NaN()}
	if s.schedule != nil {
		r.Plan, r.StepSize = s.schedule.Plan, s.schedule.stepSize
	}
	if s.drawn < diagnose.FewestDraws {
		r.Doubts = []Doubt{{Kind: NoDraws}}
		return r
	}
	for _, m := range s.modes {
		r.Modes = append(r.Modes, Mode{X: m.peak})
	}
	var acceptance, transitions float64
	for _, c := range s.chains {
		r.Chains, r.Divergences = append(r.Chains, c.draws[:s.drawn*s.Dim]), r.Divergences+c.divergences
		acceptance, transitions = acceptance+c.acceptance, transitions+c.transitions
		for _, label := range c.labels[:s.drawn] {
			r.Modes[label].Weight++
		}
	}
	for i := range r.Modes {
		r.Modes[i].Weight /= float64(s.Chains * s.drawn)
	}
	if s.schedule != nil && len(s.modes) > 1 {
		r.Modes = nil // without jumps, the shares only tell where the chains began
	}
	r.Acceptance, r.Marginals = acceptance/transitions, diagnose.Summarize(r.Draws(s.Dim), s.Workers)
	s.judge(r)
	r.Modes = s.symmetries.fold(r.Modes)
	return r
}
