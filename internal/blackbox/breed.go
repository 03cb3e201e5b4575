package blackbox

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/landscape"
)

// A herd is a small population in which each good child replaces the worst member at once. It spends
// few calls on each basin, and so suits a rugged function, on which every descent ends in a ripple.
type herd struct {
	*searcher
	members []point // lowest first
	// merits has a running success rate for each way of breeding.
	merits []float64
}

// A breeder overwrites a copy of a good member with a child.
type breeder func(h *herd, x []float64)

var breeders = [...]breeder{(*herd).reflect, (*herd).mutate, (*herd).cross, (*herd).differ}

// breed lets a herd gather, and descends from its best. Each is larger than the last.
func (s *searcher) breed(turn int) point {
	const (
		growth, mostGrowth = 1.25, 12
		litter             = 2    // children that are evaluated at once
		gathered           = 0.02 // widths, within which a descent is cheaper
		patience           = 8    // generations with no child among the best quarter
		learning           = 0.05
	)
	size := int(float64(5+s.dim) * min(math.Pow(growth, float64(turn)), mostGrowth))
	h := &herd{s, s.sample(size), slices.Repeat([]float64{1}, len(breeders))}
	children, ways := make([]point, litter), make([]int, litter)
	for idle := 0; idle < patience*size && s.extent(h.members) > gathered && !s.isSpent(); idle += litter {
		for k := range children {
			children[k].X, ways[k] = slices.Clone(h.good()), h.pickWay()
			breeders[ways[k]](h, children[k].X)
			for i, v := range children[k].X {
				children[k].X[i] = s.bounds.Fold(i, v)
			}
		}
		s.evaluate(children)
		for k, child := range children {
			rank := h.admit(child)
			if rank < size/4 {
				idle = 0
			}
			h.merits[ways[k]] += learning * (1 - float64(rank)/float64(size) - h.merits[ways[k]])
		}
	}
	return s.descend(h.members[0], gathered/4)
}

// admit returns the rank that a child takes, which is past the last if it is no better than any, or level with one.
func (h *herd) admit(child point) int {
	last := len(h.members) - 1
	rank, _ := slices.BinarySearchFunc(h.members, child, landscape.ByValue)
	isTwin := func(m point) bool { return math.Abs(m.F-child.F) <= h.tolerance() }
	if rank > last || slices.ContainsFunc(h.members[max(rank-1, 0):rank+1], isTwin) {
		return last + 1
	}
	h.members = slices.Insert(h.members[:last], rank, child)
	return rank
}

func (h *herd) pickWay() (way int) {
	const least = 0.05
	total := 0.0
	for i, merit := range h.merits {
		total += least + merit
		if h.random.Float64()*total < least+merit {
			way = i
		}
	}
	return way
}

// good favours the lowest members, poor the highest, and anyone none.
func (h *herd) good() []float64   { return h.atShare(h.random.Float64() * h.random.Float64()) }
func (h *herd) poor() []float64   { return h.atShare(1 - h.random.Float64()*h.random.Float64()) }
func (h *herd) anyone() []float64 { return h.atShare(h.random.Float64()) }

func (h *herd) atShare(share float64) []float64 {
	return h.members[min(int(share*float64(len(h.members))), len(h.members)-1)].X
}

// reflect goes between two good members, and away from a poor one.
func (h *herd) reflect(x []float64) {
	other, poor, away := h.good(), h.poor(), h.random.Float64()
	for i := range x {
		middle := (x[i] + other[i]) / 2
		x[i] = middle + away*away*(middle-poor[i])
	}
}

// mutate moves one coordinate, or else all, by a step of any size.
func (h *herd) mutate(x []float64) {
	const nearest, furthest, all = 0.003, 0.5, 0.25
	reach, only := h.logUniform(nearest, furthest), h.random.IntN(h.dim)
	movesAll := h.random.Float64() < all
	for i := range x {
		if movesAll || i == only {
			x[i] += reach * h.widths[i] * h.random.NormFloat64()
		}
	}
}

// cross takes some coordinates from another member, and moves one as two others differ.
func (h *herd) cross(x []float64) {
	other := h.anyone()
	for i := range x {
		if h.random.IntN(2) == 0 {
			x[i] = other[i]
		}
	}
	i := h.random.IntN(h.dim)
	x[i] += h.anyone()[i] - h.anyone()[i]
}

// differ steps as two members differ: by all of that, which leads from ripple to ripple, or by a part.
func (h *herd) differ(x []float64) {
	from, to, share := h.anyone(), h.good(), min(0.3+h.random.Float64(), 1)
	for i := range x {
		x[i] += share * (to[i] - from[i])
	}
}
