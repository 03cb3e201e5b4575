package sample

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/parallel"
)

// What the draws must reach.
const (
	wantedRHat = 1.01
	wantedBulk = 1000
	wantedTail = 400
)

// Doubt is a reason not to confirm the draws.
type Doubt struct {
	Kind         Kind
	Slot         int // the worst parameter, for the kinds that have one
	Found, Limit float64
}

// Kind is the kind of a doubt.
type Kind uint8

// The kinds.
const (
	NoDraws   Kind = iota // time ran out in the warm-up
	Unmixed               // R-hat
	FewBulk               // bulk ESS
	FewTail               // tail ESS
	Divergent             // chains could not follow the density somewhere
	Biased                // an unadjusted chain failed its check
	Crowded               // there are more modes than the chains jump between
	Unsure                // the search's chains did not agree
)

func (r *Result) doubts(kinds ...Kind) bool {
	return slices.ContainsFunc(r.Doubts, func(d Doubt) bool { return slices.Contains(kinds, d.Kind) })
}

// converge draws, and then tunes afresh or draws more, until nothing that it can cure is in doubt.
func (s *sampler) converge() *Result {
	const mostRetunings, mostGrowth = 3, 128
	longest := min(mostGrowth*max(s.Draws, 1000), MostNumbers/(s.Chains*s.Dim))
	var last *Result
	for retunings := 0; ; {
		s.draw()
		r := s.assess()
		if last != nil && r.doubts(NoDraws) {
			return last
		}
		if !r.doubts(Unmixed, FewBulk, FewTail, Divergent, Biased) || s.halted.Load() {
			return r
		}
		last = r
		bulk := s.worst(r, func(m diagnose.Marginal) float64 { return m.BulkESS })
		slow := !(bulk.Found > 0.1*float64(s.Chains*s.drawn))
		if slow || r.doubts(Divergent) {
			if slots := s.improperAtChains(r); slots != nil {
				return &Result{Improper: slots}
			}
		}
		affordable := s.work() < s.budget/2
		switch {
		case s.stride != nil && affordable && (r.doubts(Biased, Divergent) || slow && s.Method == 0) && s.stride.tries < 8:
			s.shorten()
		case s.stride == nil && affordable && (slow || r.doubts(Divergent)) && retunings < mostRetunings:
			if retunings++; r.doubts(Divergent) {
				s.rejection /= 3
			}
			s.warmUp(2 << retunings)
		case s.spent() || s.drawn >= longest || !r.doubts(Unmixed, FewBulk, FewTail):
			return r
		default:
			growth := min(max(1.2*wantedBulk/max(bulk.Found, 1), 1.5), 4)
			s.wanted = min(int(growth*float64(s.drawn))&^1, longest)
		}
	}
}

// shorten halves the step of unadjusted chains. If they were not asked for, and that has not helped, it gives them up.
func (s *sampler) shorten() {
	if s.stride.tries++; s.Method == 0 && s.stride.tries > 3 {
		s.adjust()
		return
	}
	s.stride.size /= 2
	s.startUnadjusted()
}

// worst returns the free parameter with the least of some figure. One that has none is worst of all.
func (s *sampler) worst(r *Result, figure func(diagnose.Marginal) float64) Doubt {
	slot := slices.MinFunc(s.transform.Slots, func(i, j int) int { return cmp.Compare(figure(r.Marginals[i]), figure(r.Marginals[j])) })
	return Doubt{Slot: slot, Found: figure(r.Marginals[slot])}
}

// assess summarises the draws so far.
func (s *sampler) assess() *Result {
	r := &Result{StepSize: s.modes[0].step, Aligned: s.symmetries != nil, Acceptance: math.NaN()}
	if s.stride != nil {
		r.Plan, r.StepSize = s.stride.Plan, s.stride.size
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
	if s.stride != nil && len(s.modes) > 1 {
		r.Modes = nil // without jumps, the shares only tell where the chains began
	}
	r.Acceptance, r.Marginals = acceptance/transitions, s.summarize()
	s.judge(r)
	return r
}

func (s *sampler) summarize() []diagnose.Marginal {
	const perWorker = 1 << 17
	marginals := make([]diagnose.Marginal, s.Dim)
	workers := min(s.Workers, s.Dim, 1+s.Dim*s.Chains*s.drawn/perWorker)
	parallel.For(workers, workers, func(_, first int) {
		summarizer, column := diagnose.NewSummarizer(s.Chains, s.drawn), make([]float64, s.Chains*s.drawn)
		for slot := first; slot < s.Dim; slot += workers {
			s.column(column, slot, s.Dim, func(c *chain) []float64 { return c.draws })
			marginals[slot] = summarizer.Summarize(column)
		}
	})
	return marginals
}

func (s *sampler) judge(r *Result) {
	doubt := func(fails bool, kind Kind, d Doubt, limit float64) {
		if d.Kind, d.Limit = kind, limit; fails {
			r.Doubts = append(r.Doubts, d)
		}
	}
	rhat := s.worst(r, func(m diagnose.Marginal) float64 { return -m.RHat })
	bulk := s.worst(r, func(m diagnose.Marginal) float64 { return m.BulkESS })
	tail := s.worst(r, func(m diagnose.Marginal) float64 { return m.TailESS })
	rhat.Found = -rhat.Found
	doubt(!(rhat.Found <= wantedRHat), Unmixed, rhat, wantedRHat)
	doubt(!(bulk.Found >= wantedBulk), FewBulk, bulk, wantedBulk)
	doubt(!(tail.Found >= wantedTail), FewTail, tail, wantedTail)
	// Each divergence may stand for a visit that was not made, so what matters is their number beside that of the independent draws.
	tolerated := math.Floor(min(bulk.Found, float64(s.Chains*s.drawn)) / 1000)
	doubt(r.Divergences > 0 && !(float64(r.Divergences) <= tolerated), Divergent, Doubt{Found: float64(r.Divergences)}, tolerated)
	doubt(s.stride != nil && s.biased(), Biased, Doubt{}, 0)
	doubt(s.crowded || s.stride != nil && len(s.modes) > s.Chains, Crowded, Doubt{Found: float64(len(s.modes))}, 0)
	doubt(!s.best.Confirmed && s.best.Unbounded == nil && s.best.Agreeing < 2, Unsure, Doubt{}, 0)
}
