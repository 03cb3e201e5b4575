package cohort

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/internal/search"
)

// A Searcher serves one goroutine.
type Searcher struct {
	*lanes.Workspace
	cohort *Cohort
	// landscape has the rows and the size of the group in hand.
	landscape landscape.Landscape
	single    lanes.Single

	groups []group
	// These hold the ends of each round.
	chains, challengers [mostRounds][]lanes.Descent
	open                []int
	finalists           []lanes.Descent
	examinations        []lanes.Examination
	minima              []Minimum
}

// After the rounds of chains, a group whose challengers have just found a lower minimum has up to so many more for that.
const (
	followingRounds = 2
	mostRounds      = 3 + followingRounds
)

// A group is the state of one problem's search.
type group struct {
	chains, challengers          [mostRounds][]lanes.Descent
	evidence                     search.Evidence
	isAgreed, noSignal, isClosed bool
	wasRefuted                   bool // in the last round
	twins                        [][]float64
}

// NewSearcher returns one.
func (c *Cohort) NewSearcher() *Searcher {
	s := &Searcher{Workspace: c.Model.NewWorkspace(), cohort: c, landscape: *c.landscape}
	s.landscape.Form, s.single.Workspace = s.landscape.Plain, s.Workspace
	return s
}

// Search visits the minimum of each group, in no order. Each lasts until the next.
func (s *Searcher) Search(groups [][]int, visit func(*Minimum)) {
	s.Load(groups)
	s.groups, s.open = slices.Grow(s.groups[:0], len(groups))[:len(groups)], s.open[:0]
	clear(s.groups)
	for problem := range groups {
		s.open = append(s.open, problem)
	}
	rounds := s.cohort.rounds
	for round := range len(rounds) + followingRounds {
		if round < len(rounds) {
			s.runChains(round, rounds[round])
		}
		s.finalists = s.finalists[:0]
		for _, problem := range s.open {
			if g := &s.groups[problem]; round < len(rounds) || g.wasRefuted {
				g.wasRefuted = false
				s.weigh(problem, round)
			}
		}
		s.conclude(round, visit)
		s.open = slices.DeleteFunc(s.open, func(problem int) bool { return s.groups[problem].isClosed })
	}
	for _, problem := range s.open {
		s.minima = append(s.minima[:0], Minimum{Problem: problem, X: s.groups[problem].lowest().X})
		visit(&s.minima[0])
	}
}

// isLast reports whether a group has had all its chains.
func (s *Searcher) isLast(round int) bool { return round >= len(s.cohort.rounds)-1 }

// hasScanned reports whether a group has had enough chains to find a faint signal.
func (s *Searcher) hasScanned(round int) bool { return round > 0 || s.isLast(round) }

// runChains descends from the best of each batch of shapes, for each group that is open.
func (s *Searcher) runChains(round int, batches [][]lanes.Point) {
	ends := s.Screen(s.chains[round][:0], s.open, batches)
	s.Descend(ends, s.RoughGoal())
	s.Recut(ends)
	s.chains[round] = ends
	for i, problem := range s.open {
		s.groups[problem].chains[round] = ends[i*len(batches):][:len(batches)]
	}
}

// all yields a group's ends, and whether each is a chain's.
func (g *group) all(yield func(*lanes.Descent, bool) bool) {
	for round := range mostRounds {
		for i := range g.chains[round] {
			if !yield(&g.chains[round][i], true) {
				return
			}
		}
		for i := range g.challengers[round] {
			if !yield(&g.challengers[round][i], false) {
				return
			}
		}
	}
}

func (g *group) lowest() (best *lanes.Descent) {
	for end := range g.all {
		if best == nil || end.F < best.F {
			best = end
		}
	}
	return best
}

// turnTo gives the landscape a group's rows.
func (s *Searcher) turnTo(problem int) {
	l := &s.landscape
	l.N, l.Rows.Count, s.single.Problem = s.Rows(problem), s.Rows(problem), problem
	l.Size = 1
	if !s.IsLikelihood {
		l.Size = s.Mean(problem, s.Surveys[problem].Size)
	}
}

// gaps returns how far above f an end is still the same minimum, and how far it fits about as well.
func (s *Searcher) gaps(problem int, f float64) (tolerance, margin float64) {
	s.turnTo(problem)
	scale := s.Mean(problem, 1)
	return s.landscape.Tolerance(f*scale, true) / scale, s.landscape.Margin(f*scale) / scale
}

// weigh makes a group a finalist if its chains agree, or if two rounds have found no signal.
func (s *Searcher) weigh(problem, round int) {
	g := &s.groups[problem]
	best := g.lowest()
	if !kernel.IsFinite(best.F) {
		return
	}
	tolerance, _ := s.gaps(problem, best.F)
	e := search.Evidence{Squares: !s.IsLikelihood, Thorough: true}
	chosen, merit := best, -1
	for end, isChain := range g.all {
		agrees := end.F <= best.F+tolerance
		switch {
		case agrees && isChain:
			e.Agreeing++
		case isChain && kernel.IsFinite(end.F):
			e.Dissenting++
		}
		if agrees && merit < mostMerit && s.meritOf(end) > merit {
			chosen, merit = end, s.meritOf(end)
		}
	}
	isClear := e.Dissenting == 0 || round > 0 && e.Agreeing >= e.Dissenting || s.isLast(round)
	g.evidence, g.isAgreed, g.noSignal = e, e.Confirms() && isClear, s.cohort.HasShapes && s.isLikeConstant(problem, best.F)
	mayBeFlat := g.noSignal || s.cohort.HasShapes && s.IsExponential && !s.HasNull
	if mayBeFlat && s.hasScanned(round) || !g.noSignal && g.isAgreed {
		s.finalists = append(s.finalists, *chosen)
	}
}

// The merits of an end among those at one minimum.
const (
	isTidy = 1 << iota
	hasConverged
	isInside
	mostMerit = isTidy | hasConverged | isInside
)

func (s *Searcher) meritOf(end *lanes.Descent) (merit int) {
	if s.Bounds.Outside(end.X[:s.Dim]) < 0 {
		merit |= isInside
	}
	if end.Converged {
		merit |= hasConverged
	}
	if s.cohort.isTidy[s.cohort.signatureOf(&end.X)] {
		merit |= isTidy
	}
	return merit
}

// lure returns the largest share of a group's chains that agree on a minimum other than the lowest.
func (s *Searcher) lure(problem int) float64 {
	g := &s.groups[problem]
	best := g.lowest()
	tolerance, _ := s.gaps(problem, best.F)
	most := 0
	for end := range g.all {
		if !end.Converged || end.F <= best.F+tolerance {
			continue
		}
		count := 0
		for other, isChain := range g.all {
			if isChain && math.Abs(other.F-end.F) <= tolerance {
				count++
			}
		}
		most = max(most, count)
	}
	return float64(most) / float64(g.evidence.Agreeing+g.evidence.Dissenting)
}
