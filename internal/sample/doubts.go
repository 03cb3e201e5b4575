package sample

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/diagnose"
)

// What the draws must reach.
const (
	wantedRHat    = 1.01
	wantedBulk    = 1000
	wantedTail    = 400
	perDivergence = 1000 // independent draws
)

// Doubt is a reason not to confirm the draws.
type Doubt struct {
	Kind         Kind
	Slot         int // the worst parameter, for the kinds that have one
	Found, Limit float64
}

// Kind is the kind of a doubt. Checkpoints store its number.
type Kind uint8

// The kinds.
const (
	NoDraws        Kind = iota // time ran out in the warm-up
	Unmixed                    // R-hat
	FewBulk                    // bulk ESS
	FewTail                    // tail ESS
	Divergent                  // chains could not follow the density somewhere
	Biased                     // an unadjusted chain failed its check
	Crowded                    // there are more modes than the chains jump between
	Unsure                     // the search's chains did not agree
	Missed                     // the density has mass along a parameter, where no draw lies
	Unsettled                  // the chains of an ensemble predict differently
	FewPredictions             // they hold too few effective predictions
	Unchecked                  // time ran out within an evaluation
)

// Lasts reports whether the doubt would stand however many other chains were added.
func (d Doubt) Lasts() bool { return d.Kind >= Biased || d.Kind == Unmixed && math.IsNaN(d.Found) }

// InWords explains the doubt, given the name of its parameter.
func (d Doubt) InWords(name string) string {
	switch d.Kind {
	case NoDraws:
		return "time ran out in the warm-up"
	case Unmixed:
		if math.IsNaN(d.Found) {
			return name + " never moved"
		}
		return fmt.Sprintf("the chains disagree, with an R-hat of %.3f for %s, above %g", d.Found, name, d.Limit)
	case FewBulk:
		return fmt.Sprintf("the bulk ESS of %s is %.0f, below %g", name, math.Floor(d.Found), d.Limit)
	case FewTail:
		return fmt.Sprintf("the tail ESS of %s is %.0f, below %g", name, math.Floor(d.Found), d.Limit)
	case Divergent:
		return fmt.Sprintf("%.0f of the moves diverged, so a narrow part of the posterior may have been missed", d.Found)
	case Biased:
		return "the bias of the step is above the Monte Carlo error"
	case Missed:
		return "the posterior has mass far out along " + name + ", which the chains did not reach"
	case Unsettled:
		return fmt.Sprintf("the chains' predictions have not settled: in one row their R-hat is %.3f, and must be at most %g", d.Found, d.Limit)
	case FewPredictions:
		return fmt.Sprintf("in one row the predictions have a bulk ESS of %.0f, and need %g", d.Found, d.Limit)
	case Unchecked:
		return "time ran out before the draws were checked"
	case Crowded:
		return fmt.Sprintf("there are more modes than the chains can weigh (at least %.0f)", d.Found)
	}
	return "no two chains of the search agreed, so the main mode may have been missed"
}

// Judge returns the doubts that the marginals of some parameters raise, and the divergences among so many draws.
func Judge(marginals []diagnose.Marginal, slots []int, divergences, draws int) (doubts []Doubt) {
	doubt := func(fails bool, kind Kind, d Doubt, limit float64) {
		if fails {
			doubts = append(doubts, Doubt{kind, d.Slot, d.Found, limit})
		}
	}
	rhat := worst(marginals, slots, func(m diagnose.Marginal) float64 { return -m.RHat })
	bulk := worst(marginals, slots, bulkESS)
	tail := worst(marginals, slots, func(m diagnose.Marginal) float64 { return m.TailESS })
	rhat.Found = -rhat.Found
	doubt(!(rhat.Found <= wantedRHat), Unmixed, rhat, wantedRHat)
	doubt(!(bulk.Found >= wantedBulk), FewBulk, bulk, wantedBulk)
	doubt(!(tail.Found >= wantedTail), FewTail, tail, wantedTail)
	// Each divergence may stand for a visit that was not made, so what matters is their number beside that of the independent draws.
	tolerated := math.Floor(min(bulk.Found, float64(draws)) / perDivergence)
	doubt(divergences > 0 && !(float64(divergences) <= tolerated), Divergent, Doubt{Found: float64(divergences)}, tolerated)
	return doubts
}

func bulkESS(m diagnose.Marginal) float64 { return m.BulkESS }

// worst returns the parameter with the least of some figure. One that has none is worst of all.
func worst(marginals []diagnose.Marginal, slots []int, figure func(diagnose.Marginal) float64) Doubt {
	slot := slices.MinFunc(slots, func(i, j int) int { return cmp.Compare(figure(marginals[i]), figure(marginals[j])) })
	return Doubt{Slot: slot, Found: figure(marginals[slot])}
}

func (s *sampler) judge(r *Result) {
	r.Doubts = Judge(r.Marginals, s.transform.Slots, r.Divergences, s.Chains*s.drawn)
	if s.schedule != nil && s.biased() {
		r.Doubts = append(r.Doubts, Doubt{Kind: Biased})
	}
	if s.crowded || s.schedule != nil && len(s.modes) > s.Chains {
		r.Doubts = append(r.Doubts, Doubt{Kind: Crowded, Found: float64(len(s.modes))})
	}
	if !s.best.Confirmed && s.best.Unbounded == nil && s.best.Evidence.Agreeing < 2 {
		r.Doubts = append(r.Doubts, Doubt{Kind: Unsure})
	}
}

func (r *Result) doubts(kinds ...Kind) bool {
	return slices.ContainsFunc(r.Doubts, func(d Doubt) bool { return slices.Contains(kinds, d.Kind) })
}
