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
	perMinimum   = 1
	perSingleton = 1
	// It is at most the first if chains are costly or the moves are blind, and the second in any case.
	modestEffort, mostEffort = 4, 40
)

// In estimated nanoseconds:
const (
	cheapWork      = 5e5 // what a chain counts as, at the least, where there are several minima
	affordableWork = 8e7 // which the challengers may do, however many chains that is
)

// The work of the moves that refute, over that of the usual ones.
const (
	doubtOfLateChains  = 1
	doubtOfChallengers = 4
)

// closeTo returns how far above f a minimum suggests that a lower one may exist too.
func (p *population) closeTo(f float64) float64 {
	const closeMargins = 10
	if p.landscape.N == 1 {
		return math.Inf(1)
	}
	return closeMargins * p.landscape.Margin(f)
}

// richness counts the different minima within a reach of the best that descents have met, and those that they have met only once.
// As in Good and Turing's estimate, many of the second kind mean that more are still unseen.
func (p *population) richness(reach float64) (minima, singletons int) {
	const roughly = 100 // tolerances, since most descents are not finished
	var met []float64
	for _, e := range p.ends {
		met = append(met, e.met...)
	}
	slices.Sort(met)
	same, top := roughly*p.landscape.Resolution(p.best.F)+p.landscape.Margin(p.best.F)/roughly, p.best.F+reach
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
	const ofBudget = 1.0 / 8
	l := p.landscape
	if p.best == nil || p.best.improper || p.best.escaped || p.best.final || math.IsInf(p.best.F, 0) {
		return 0
	}
	minima, singletons := p.richness(p.closeTo(p.best.F))
	effort := min(leastEffort+perMinimum*float64(minima)+perSingleton*float64(singletons), mostEffort)
	work, most := effort*max(p.chainWork(), cheapWork*min(float64(minima), 1)), modestEffort*p.chainWork()
	if l.IsThorough() {
		most = max(most, affordableWork)
	}
	work = max(min(work, most), p.blindWork())
	return max(p.challenge*min(work, ofBudget*l.Budget)-p.withstood, 0)
}

// blindWork is what a function without data is searched for in any case, since it gives no sign of a narrow well.
func (p *population) blindWork() float64 {
	const inSmallBox, elsewhere, most = 1e5, 2e3, 3e7 // gradients, and estimated nanoseconds
	l := p.landscape
	switch {
	case l.N > 1:
		return 0
	case l.IsCoverable() && !slices.ContainsFunc(slices.Concat(l.Bounds.Lower, l.Bounds.Upper), isInfinite):
		return min(inSmallBox*l.Cost(1), most)
	}
	return min(elsewhere*l.Cost(1), most)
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
