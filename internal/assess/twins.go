package assess

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// Twins are minima of equal height that are no copies of each other.

// IsCopy reports whether one plain point is another relabelled, or with signs, half turns or the two shares of a whole changed. Both should be tidy.
func IsCopy(a, b []float64) bool {
	const ofValue, ofLargest, ofShare = 1e-3, 1e-9, 1e-5
	floor := ofLargest * max(slices.Max(a), -slices.Min(a))
	isClose := func(u, v float64) bool { return math.Abs(u-v) <= ofValue*max(u, v)+floor }
	var sizes, others []float64
	hasShare, isAllInPlace := false, true // shares change places only along with their terms
	for i, u := range a {
		if 0 < u && u < 1 && math.Abs(u+b[i]-1) < ofShare && !isClose(u, b[i]) {
			hasShare = true
			continue
		}
		isAllInPlace = isAllInPlace && isClose(math.Abs(u), math.Abs(b[i]))
		if gap := min(math.Abs(u-b[i]), math.Abs(u+b[i])); !isWholeTurns(gap) && !isWholeTurns(math.Abs(u)+math.Abs(b[i])) {
			sizes, others = append(sizes, math.Abs(u)), append(others, math.Abs(b[i]))
		}
	}
	slices.Sort(sizes)
	slices.Sort(others)
	return slices.EqualFunc(sizes, others, isClose) && (!hasShare || !isAllInPlace)
}

// isWholeTurns reports whether an angle is a few half turns, more exactly than chance would have it.
func isWholeTurns(angle float64) bool {
	const tolerance, most = 1e-5, 1e3
	return angle > 1 && angle < most && math.Abs(math.Remainder(angle, math.Pi)) < tolerance
}

// twins returns those of a tidy minimum: what it becomes when two rates change places, and any that the chains have met.
func (p *polisher) twins(x []float64, claim Claim) (twins [][]float64) {
	const most, mostTidied = 3, 4
	t := p.newTidier(slices.Clone(x))
	known := [][]float64{x}
	isKnown := func(y []float64) bool {
		return slices.ContainsFunc(known, func(k []float64) bool { return IsCopy(k, y) || t.isTurned(k, y) })
	}
	add := func(y []float64) {
		if !isKnown(y) && len(twins) < most {
			known, twins = append(known, y), append(twins, y)
		}
	}
	t.eachExchange(func(pairs []pair) bool {
		if !t.exchange(pairs) {
			return false
		}
		add(slices.Clone(t.trial))
		return true
	})
	tidied := 0
	for _, other := range claim.Others {
		y := slices.Clone(other.X)
		p.ToPlain(y)
		if math.Abs(other.F-claim.F) > sameHeight*p.Resolution(claim.F) || tidied == mostTidied || isKnown(y) || p.Stop() {
			continue
		}
		tidied++
		met := slices.Clone(y)
		p.tidy(y)
		if !isKnown(y) && p.descend(y, finest, tidySteps).Converged && !p.areJoined(x, y, t.f) {
			add(y)
		}
		known = append(known, met)
	}
	return twins
}

// isTurned reports whether an angle differs by an odd number of quarter turns between two minima of one height. They are then one shape, told by its other axis.
func (t *tidier) isTurned(x, y []float64) bool {
	const tolerance = 1e-5
	for slot, halfTurn := range t.phases {
		if halfTurn != 0 && math.Abs(math.Remainder((x[slot]-y[slot])/halfTurn-0.5, 1)) < tolerance {
			return true
		}
	}
	return false
}

// areJoined reports whether F stays near f between two points, as it does along a level valley.
func (p *polisher) areJoined(x, y []float64, f float64) bool {
	const share = 0.47
	between := make([]float64, p.Dim)
	for i := range between {
		between[i] = x[i] + share*(y[i]-x[i])
	}
	return p.value(between) <= f+sameHeight*p.Resolution(f)
}

// A pair is two parameters, in the order written.
type pair [2]int

// eachExchange visits the pairs of parameters within a term, which might change places if others make up for it, as the
// two rates of an absorption curve can. A pair comes together with its likes in all other groups. Visit reports whether they could.
func (t *tidier) eachExchange(visit func(pairs []pair) bool) {
	const fewParameters = 5
	type place struct{ kind, role, first, second int }
	var places []place
	pairs := map[place][]pair{}
	for _, block := range t.form.Blocks {
		for first, i := range block.Shape {
			for second, j := range block.Shape[:first] {
				if len(block.Shape) > fewParameters || !t.mayBeRates(&block, i, j) {
					continue
				}
				at := place{block.Kind, block.Role, first, second}
				if pairs[at] == nil {
					places = append(places, at)
				}
				pairs[at] = append(pairs[at], pair{j, i})
			}
		}
	}
	for _, at := range places {
		together := len(pairs[at])
		if at.role == 0 {
			together = 1
		}
		for some := range slices.Chunk(pairs[at], together) {
			if t.Stop() || !visit(some) {
				break
			}
		}
	}
}

func (t *tidier) mayBeRates(block *objective.Block, i, j int) bool {
	return !block.Periodic && t.x[i] > 0 && t.x[j] > 0 && t.phases[i] == 0 && t.phases[j] == 0
}

// exchange makes the trial a minimum with some pairs swapped, and reports whether that is as low.
func (t *tidier) exchange(pairs []pair) bool {
	copy(t.trial, t.x)
	var held []int
	for _, p := range pairs {
		landscape.Swap(t.trial, p[:1], p[1:])
		held = append(held, p[:]...)
	}
	if t.Bounds.Outside(t.trial) >= 0 {
		return false
	}
	t.descendHolding(t.trial, local.Goal{Tolerance: finest, Steps: tidySteps, Beat: t.f + t.Margin(t.f)}, held...)
	return t.same(rounding) && t.oddness(t.trial)[0] <= t.oddness(t.x)[0]
}

// sortRates chooses the twin in which the rate that is written first is the larger, in every group.
func (t *tidier) sortRates() {
	t.eachExchange(func(pairs []pair) bool {
		reversed := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return t.x[p[0]] >= t.x[p[1]] })
		if len(reversed) == 0 {
			return true
		}
		if !t.exchange(reversed) {
			return false
		}
		copy(t.x, t.trial)
		return true
	})
}
