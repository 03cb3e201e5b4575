package move

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// A sample is F at a place on a line.
type sample struct{ at, value float64 }

func lower(a, b sample) int { return cmp.Compare(a.value, b.value) }

// scan looks along one coordinate, and moves it to the lowest other dip that it finds there.
func (e *Explorer) scan(x []float64, _ float64) bool {
	const refined, closeChance, closest = 3, 0.3, 0.01
	part := e.nextPart()
	i := part[e.Random.IntN(len(part))]
	reach := 2 * e.Span(x, i)
	if e.Chance(closeChance) {
		reach *= e.LogUniform(closest, 1)
	}
	at := func(v float64) sample {
		copy(e.point, x)
		e.point[i] = v
		if len(e.Bounds.Ordered)+len(e.Bounds.Simplexes) > 0 {
			e.Bounds.Project(e.point)
		}
		return sample{v, e.value(e.point)}
	}
	low, high := max(x[i]-reach, e.Bounds.Lower[i]), min(x[i]+reach, e.Bounds.Upper[i])
	count := 3*e.screened()/2 + 2
	gap, offset := (high-low)/float64(count), e.Random.Float64()
	var dips []sample
	left, middle := math.Inf(1), at(low+gap*offset)
	for k := 1; k <= count; k++ {
		right := sample{high, math.Inf(1)}
		if k < count {
			right = at(low + gap*(float64(k)+offset))
		}
		isDip := middle.value < left && middle.value <= right.value
		if isDip && math.Abs(middle.at-x[i]) > gap {
			dips = append(dips, vertex(left, middle, right.value, gap))
		}
		left, middle = middle.value, right
	}
	if dips == nil {
		return false
	}
	slices.SortFunc(dips, lower)
	dips = dips[:min(len(dips), refined)]
	for k := range dips {
		dips[k] = at(dips[k].at)
	}
	x[i] = slices.MinFunc(dips, lower).at
	e.Bounds.Project(x)
	return true
}

// vertex returns the bottom of the parabola through a dip and the values a gap to each side.
func vertex(left float64, dip sample, right, gap float64) sample {
	bend := left - 2*dip.value + right
	if !kernel.IsFinite(bend) {
		return dip
	}
	return sample{dip.at + gap*(left-right)/(2*bend), dip.value - (left-right)*(left-right)/(8*bend)}
}

func (e *Explorer) countScan(gain float64) {
	if gain > 1 {
		e.ScanGains++
	}
}
