package cohort

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/lanes"
)

// Chains come from afar, and so all miss a minimum that lies just across a kink, or further along a valley.
// Challengers set out from the best one, to each side of each shape, with the other parameters following.

// They start so many standard errors away.
var reaches = [...]float64{4, 2, 8, 16}

// challenge sends them out from all the minima in hand. Until a group is in doubt, a smooth model has just two, along its longest valley.
func (s *Searcher) challenge(round int) {
	all := s.challengers[round][:0]
	for i := range s.minima {
		switch m := &s.minima[i]; {
		case m.NoSignal || s.Shape == nil:
		case round == 0 && !s.isLast(round) && s.IsSmooth:
			all = s.appendMergers(s.appendNeighbours(all, m, s.loosestShape(m), reaches[:1]), m)
		default:
			for _, slot := range s.Shape {
				all = s.appendNeighbours(all, m, slot, reaches[:])
			}
			all = s.appendMergers(all, m)
		}
	}
	if !s.IsLikelihood {
		s.Project(all)
	}
	goal := s.RoughGoal()
	goal.TurnsBack = true
	s.Descend(all, goal)
	s.challengers[round] = all
	for len(all) > 0 {
		count := 1
		for count < len(all) && all[count].Problem == all[0].Problem {
			count++
		}
		s.groups[all[0].Problem].challengers[round], all = all[:count], all[count:]
	}
}

// loosestShape returns the one whose variance the other parameters inflate most.
func (s *Searcher) loosestShape(m *Minimum) int {
	return slices.MaxFunc(s.Shape, func(i, j int) int { return cmp.Compare(m.inflation(i), m.inflation(j)) })
}

func (s *Searcher) appendNeighbours(all []lanes.Descent, m *Minimum, slot int, reaches []float64) []lanes.Descent {
	_, image, spread := m.Quantity(slot, s.Dim)
	if !(spread > 0) { // it lies on a bound
		return all
	}
	unit := math.Sqrt(s.varianceOf(m) / spread)
	for _, reach := range reaches {
		for _, side := range [...]float64{-1, 1} {
			all = append(all, lanes.Descent{Problem: m.Problem, Home: s.heightOf(m)})
			x := &all[len(all)-1].X
			for i := range s.Dim {
				x[i] = s.Bounds.Clamp(i, m.X[i]+side*reach*unit*image[i])
			}
		}
	}
	return all
}

// appendMergers puts each two like terms in one place, the one a little wider than the other. Their difference may then fit what they did side by side.
func (s *Searcher) appendMergers(all []lanes.Descent, m *Minimum) []lanes.Descent {
	const wider, widest = 1.15, 1.35
	blocks := s.landscape.Plain.Blocks
	for i := range blocks {
		for j := range i {
			a, b := &blocks[i], &blocks[j]
			if a.Kind != b.Kind || len(a.Shape) < 2 {
				continue
			}
			all = append(all, lanes.Descent{Problem: m.Problem, X: m.X, Home: math.NaN()})
			x := &all[len(all)-1].X
			for k, slot := range a.Shape {
				other, mean := b.Shape[k], (x[slot]+x[b.Shape[k]])/2
				x[slot], x[other] = mean, mean
				if slot != a.Position {
					x[slot], x[other] = s.Bounds.Clamp(slot, wider*mean), s.Bounds.Clamp(other, widest*mean)
				}
			}
		}
	}
	return all
}

// withstands reports whether no end is lower. If one is, the chains that stood at the minimum move there, as the challenger's move would take each.
func (s *Searcher) withstands(m *Minimum) bool {
	g, f := &s.groups[m.Problem], s.heightOf(m)
	tolerance, _ := s.gaps(m.Problem, f)
	lowest := g.lowest()
	if g.wasRefuted = lowest.F < f-tolerance; !g.wasRefuted {
		return true
	}
	left := lanes.Descent{Problem: m.Problem, X: m.X, F: f, Converged: true}
	for end, isChain := range g.all {
		if isChain && math.Abs(end.F-f) <= tolerance {
			end.X, end.F, end.Converged = lowest.X, lowest.F, lowest.Converged
		}
	}
	*lowest = left // which may yet be a rival
	return false
}

// findRivals lists the twins, and the other minima that fit about as well but lie outside the error bars.
// One of those suggests that there are more, so it then reports false unless the round is the last.
func (s *Searcher) findRivals(m *Minimum, round int) (ok bool) {
	const most = 3
	g, f := &s.groups[m.Problem], s.heightOf(m)
	tolerance, margin := s.gaps(m.Problem, f)
	var others []lanes.Descent
	for end := range g.all {
		isKnown := func(other lanes.Descent) bool { return math.Abs(other.F-end.F) <= tolerance }
		if end.Converged && f+tolerance < end.F && end.F <= f+margin && s.isApart(m, &end.X) && !slices.ContainsFunc(others, isKnown) {
			others = append(others, *end)
		}
	}
	if others != nil && !s.isLast(round) {
		return false
	}
	for _, twin := range g.twins {
		m.Rivals = append(m.Rivals, landscape.Minimum{X: twin, F: m.F})
	}
	slices.SortStableFunc(others, func(a, b lanes.Descent) int { return cmp.Compare(a.F, b.F) })
	for _, other := range others[:min(len(others), most)] {
		ends := []lanes.Descent{other}
		s.Descend(ends, s.fineGoal())
		if !s.tidy(&ends[0]) {
			continue
		}
		if rival := s.describe(&ends[0], &s.Examine(nil, ends)[0]); rival.IsRegular && rival.F > m.F+tolerance {
			m.Rivals = append(m.Rivals, landscape.Minimum{X: ends[0].X[:s.Dim], F: rival.F})
		}
	}
	return true
}

// isApart errs on the side of yes, since the result has the last word on what is a rival.
func (s *Searcher) isApart(m *Minimum, x *lanes.Point) bool {
	const errorBars = 2.5
	for slot := range s.Dim {
		if gap := x[slot] - m.X[slot]; gap*gap > errorBars*errorBars*s.varianceOf(m)*m.Inverse[lanes.Packed(slot, slot)] {
			return true
		}
	}
	return false
}
