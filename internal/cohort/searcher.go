package cohort

import (
	"math"
	"slices"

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

	groups        []group
	ends          [][]lanes.Descent // of each round
	open, doubted []int
	finalists     []lanes.Descent
	minimum       Minimum
}

// A group is the state of one problem's search.
type group struct {
	// ends has those of the challengers, and then of each round's chains.
	ends     [1 + mostRounds][]lanes.Descent
	evidence search.Evidence
	noSignal bool
	twins    [][]float64
}

const mostRounds = 3

// NewSearcher returns one.
func (c *Cohort) NewSearcher() *Searcher {
	s := &Searcher{Workspace: c.Model.NewWorkspace(), cohort: c, landscape: *c.landscape, ends: make([][]lanes.Descent, 1+mostRounds)}
	s.landscape.Form, s.single.Workspace = s.landscape.Plain, s.Workspace
	return s
}

// Search visits, in no order, the minimum of each group that lanes can settle. That lasts until the next.
func (s *Searcher) Search(groups [][]int, visit func(*Minimum)) {
	s.Load(groups)
	s.groups, s.open = slices.Grow(s.groups[:0], len(groups))[:len(groups)], s.open[:0]
	clear(s.groups)
	for problem := range groups {
		s.open = append(s.open, problem)
	}
	s.descend(0, s.cohort.batches[:challengerCount], challengerSteps)
	had := 0
	for round, chains := range s.cohort.rounds {
		s.descend(1+round, s.cohort.batches[challengerCount:][had:chains], chainSteps)
		had, s.doubted, s.finalists = chains, s.doubted[:0], s.finalists[:0]
		for _, problem := range s.open {
			s.weigh(problem, round)
		}
		s.conclude(round, visit)
		s.open, s.doubted = s.doubted, s.open
	}
}

// The most steps of a descent.
const (
	challengerSteps = 16
	chainSteps      = 60
)

// descend starts a descent from each batch of shapes, for each group that is open.
func (s *Searcher) descend(list int, batches [][]lanes.Point, steps int) {
	// These leave F well within what tells two minima apart.
	const ofSquares, ofLikelihood = 3e-7, 5e-3
	goal := lanes.Goal{Tolerance: ofSquares, Steps: steps, Damping: lanes.RoughDamping}
	if s.IsLikelihood {
		goal.Tolerance = ofLikelihood
	}
	ends := s.Screen(s.ends[list][:0], s.open, batches)
	s.Descend(ends, goal)
	s.ends[list] = ends
	for i, problem := range s.open {
		s.groups[problem].ends[list] = ends[i*len(batches):][:len(batches)]
	}
}

// all yields a group's ends, and whether each is a chain's.
func (g *group) all(yield func(*lanes.Descent, bool) bool) {
	for list, ends := range g.ends {
		for i := range ends {
			if !yield(&ends[i], list > 0) {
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
	if l.Size = 1; !s.IsLikelihood {
		l.Size = s.Mean(problem, s.Surveys[problem].Size)
	}
}

// gaps returns how far above f an end is still the same minimum, and how far it fits about as well.
func (s *Searcher) gaps(problem int, f float64) (tolerance, margin float64) {
	s.turnTo(problem)
	scale := s.Mean(problem, 1)
	return s.landscape.Tolerance(f*scale, true) / scale, s.landscape.Margin(f*scale) / scale
}

// weigh makes a group a finalist, or doubts it, or else leaves it to a full search.
func (s *Searcher) weigh(problem, round int) {
	g := &s.groups[problem]
	best := g.lowest()
	tolerance, margin := s.gaps(problem, best.F)
	g.evidence = search.Evidence{Squares: !s.IsLikelihood, Thorough: true}
	var chosen *lanes.Descent
	hasRival := false
	for end, isChain := range g.all {
		agrees := end.F <= best.F+tolerance
		switch {
		case agrees && isChain:
			g.evidence.Agreeing++
		case isChain && end.F < math.MaxFloat64:
			g.evidence.Dissenting++
		}
		hasRival = hasRival || !agrees && end.Converged && end.F <= best.F+margin
		if agrees && (chosen == nil || s.isPreferred(end, chosen)) {
			chosen = end
		}
	}
	e := g.evidence
	g.noSignal = s.cohort.HasShapes && s.signalOf(problem, best.F).IsAbsent()
	isLast, isClear := round == len(s.cohort.rounds)-1, e.Dissenting == 0 || round > 0 && e.Agreeing >= e.Dissenting
	switch {
	case !(best.F < math.MaxFloat64):
		s.doubt(problem)
	case g.noSignal && (round > 0 || isLast), e.Confirms() && !hasRival && (isClear || isLast) && !g.noSignal:
		s.finalists = append(s.finalists, *chosen)
	default:
		s.doubt(problem)
	}
}

// doubt gives a group another round, if there is one.
func (s *Searcher) doubt(problem int) { s.doubted = append(s.doubted, problem) }

// isPreferred chooses between two ends at one minimum.
func (s *Searcher) isPreferred(end, other *lanes.Descent) bool {
	merit := func(d *lanes.Descent) (merit int) {
		for _, holds := range [...]bool{s.Bounds.Outside(d.X[:s.Dim]) < 0, d.Converged, s.cohort.isTidy[s.cohort.signatureOf(&d.X)]} {
			if merit *= 2; holds {
				merit++
			}
		}
		return merit
	}
	return merit(end) > merit(other)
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
