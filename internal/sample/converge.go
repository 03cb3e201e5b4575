package sample

import (
	"math"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// converge draws, and then tunes afresh or draws more, until nothing that it can cure is in doubt.
func (s *sampler) converge() *Result {
	const mostRetunings, mostGrowth = 3, 128
	longest := min(mostGrowth*max(s.Draws, 1000), MostNumbers/(s.Chains*s.Dim))
	var last *Result
	for {
		if s.tuning != nil {
			s.warmUp()
		}
		if s.Method != 0 && s.stride == nil {
			s.planStride(s.Method)
			s.startUnadjusted()
		}
		s.draw()
		r := s.assess()
		if r.Divergences > 0 {
			s.checkObjective()
		}
		if last != nil && r.doubts(NoDraws) {
			return last
		}
		if !r.doubts(Unmixed, FewBulk, FewTail, Divergent, Biased) || s.halted.Load() {
			return r
		}
		last = r
		bulk := worst(r.Marginals, s.transform.Slots, bulkESS)
		slow := !(bulk.Found > 0.1*float64(s.Chains*s.drawn))
		if slow || r.doubts(Divergent) {
			if slots := s.improperAtChains(r); slots != nil {
				return &Result{Improper: slots}
			}
		}
		affordable := s.work() < s.budget/2
		switch {
		case s.stride != nil && affordable && (r.doubts(Biased, Divergent) || slow && s.Method == 0) && s.stride.Tries < 8:
			s.shorten()
		case s.stride == nil && affordable && (slow || r.doubts(Divergent)) && s.retunings < mostRetunings:
			if s.retunings++; r.doubts(Divergent) {
				s.rejection /= 3
			}
			s.tuning = &tuning{Effort: 2 << s.retunings}
		case s.spent() || s.drawn >= longest || !r.doubts(Unmixed, FewBulk, FewTail):
			return r
		default:
			growth := min(max(1.2*wantedBulk/max(bulk.Found, 1), 1.5), 4)
			if s.wanted = min(int(growth*float64(s.drawn))&^1, longest); s.roomFor(s.wanted) != nil {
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

// shorten halves the step of unadjusted chains. If they were not asked for, and that has not helped, it gives them up.
func (s *sampler) shorten() {
	if s.stride.Tries++; s.Method == 0 && s.stride.Tries > 3 {
		s.adjust()
		return
	}
	s.stride.Size /= 2
	s.startUnadjusted()
}

// assess summarises the draws so far.
func (s *sampler) assess() *Result {
	r := &Result{StepSize: s.modes[0].step, Aligned: s.symmetries != nil, Acceptance: math.NaN()}
	if s.stride != nil {
		r.Plan, r.StepSize = s.stride.Plan, s.stride.Size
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
		r.Chains, r.Divergences = append(r.Chains, c.Draws[:s.drawn*s.Dim]), r.Divergences+c.Divergences
		acceptance, transitions = acceptance+c.Acceptance, transitions+c.Transitions
		for _, label := range c.Labels[:s.drawn] {
			r.Modes[label].Weight++
		}
	}
	for i := range r.Modes {
		r.Modes[i].Weight /= float64(s.Chains * s.drawn)
	}
	if s.stride != nil && len(s.modes) > 1 {
		r.Modes = nil // without jumps, the shares only tell where the chains began
	}
	r.Acceptance, r.Marginals = acceptance/transitions, diagnose.Summarize(r.Draws(s.Dim), s.Workers)
	s.judge(r)
	return r
}
