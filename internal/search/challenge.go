package search

import (
	"math"
	"slices"
)

// Chains that make the same moves make the same mistakes. So before their agreement counts, challengers set out
// from the best end, with moves of other kinds. How long they try follows from the minima that have been met.

// The work of the challengers, in that of ordinary chains.
const (
	leastEffort  = 1
	perMinimum   = 2
	perSingleton = 2
	mostEffort   = 40
	cheapWork    = 1e6 // where there are several minima, a chain counts as at least this much
)

// The work of the moves that refute, over that of the usual ones.
const (
	doubtOfLateChains  = 1
	doubtOfChallengers = 4
)

// closeTo returns how far above f a minimum suggests that a lower one may exist too.
func (p *population) closeTo(f float64) float64 {
	const closeMargins = 25
	if p.landscape.N == 1 {
		return math.Inf(1)
	}
	return closeMargins * p.landscape.Margin(f)
}

// richness counts the different minima close to the best that descents have met, and those that they have met only once.
// As in Good and Turing's estimate, many of the second kind mean that more are still unseen.
func (p *population) richness() (minima, singletons int) {
	const roughly = 100 // tolerances, since most descents are not finished
	var met []float64
	for _, e := range p.ends {
		met = append(met, e.met...)
	}
	slices.Sort(met)
	same, top := roughly*p.landscape.Resolution(p.best.F)+p.landscape.Margin(p.best.F)/roughly, p.best.F+p.closeTo(p.best.F)
	last, visits := p.best.F, 0
	for _, f := range met {
		switch {
		case f > top:
		case f > last+same:
			minima, singletons, visits = minima+1, singletons+1, 1
			last = f
		case visits == 1:
			singletons, visits = singletons-1, 2
		}
	}
	return minima, singletons
}

// challengeDue returns the work that challengers have still to do before the best end may be confirmed.
func (p *population) challengeDue() float64 {
	const (
		ofBudget = 1.0 / 8
		// A function without data gives no sign of a narrow well, so its box is searched in any case.
		boxGradients, openGradients, mostBlindWork = 1e5, 2e3, 3e7
	)
	l := p.landscape
	if p.best == nil || p.best.improper || p.best.escaped || p.best.final || math.IsInf(p.best.F, 0) {
		return 0
	}
	minima, singletons := p.richness()
	effort := min(leastEffort+perMinimum*float64(minima)+perSingleton*float64(singletons), mostEffort)
	work := effort * max(p.chainWork(), cheapWork*min(float64(minima), 1))
	if l.N == 1 {
		gradients := openGradients
		if !slices.ContainsFunc(l.Bounds.Lower, isInfinite) && !slices.ContainsFunc(l.Bounds.Upper, isInfinite) {
			gradients = boxGradients
		}
		work = max(work, min(gradients*l.Cost(1), mostBlindWork))
	}
	return max(p.challenge*min(work, ofBudget*l.Budget)-p.withstood, 0)
}

func isInfinite(v float64) bool { return math.IsInf(v, 0) }

// chainWork is the mean work of a chain that is no challenger.
func (p *population) chainWork() float64 {
	var work, count float64
	for _, e := range p.ends {
		if !e.challenger {
			work, count = work+e.tally.Work, count+1
		}
	}
	return work / count
}
