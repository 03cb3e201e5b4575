// Package region is the one treatment of bounds, orderings and simplexes.
package region

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// Region is checked Bounds, with a limit on each side of every coordinate, tightened
// by the orderings, and with each ordering after those that lead up to it.
type Region struct {
	objective.Bounds
	// Free is true if nothing is constrained.
	Free bool
	// ladders hold every ordering once, in runs of coordinates that must each be at least the one before.
	ladders [][]int
}

// EmptyError says that the bounds leave no room for a coordinate.
type EmptyError struct{ Coordinate int }

func (e *EmptyError) Error() string {
	return fmt.Sprintf("the bounds leave no room for x[%d]", e.Coordinate)
}

// New checks b for dim coordinates.
func New(b objective.Bounds, dim int) (*Region, error) {
	if b.Lower != nil && len(b.Lower) != dim || b.Upper != nil && len(b.Upper) != dim {
		return nil, fmt.Errorf("%d lower and %d upper bounds for %d parameters", len(b.Lower), len(b.Upper), dim)
	}
	named := slices.Concat(b.Simplexes...)
	if len(slices.Compact(slices.Sorted(slices.Values(named)))) < len(named) {
		return nil, errors.New("a parameter is listed twice among the simplexes")
	}
	for _, pair := range b.Ordered {
		named = append(named, pair[:]...)
	}
	if len(named) > 0 && (slices.Min(named) < 0 || slices.Max(named) >= dim) {
		return nil, errors.New("an ordering or a simplex names a parameter that does not exist")
	}
	r := &Region{Bounds: objective.Bounds{Lower: filled(b.Lower, dim, math.Inf(-1)), Upper: filled(b.Upper, dim, math.Inf(1)), Simplexes: b.Simplexes}}
	for _, simplex := range r.Simplexes {
		least, most := 0.0, 0.0
		for _, i := range simplex {
			r.Lower[i] = max(r.Lower[i], 0)
			least, most = least+r.Lower[i], most+r.Upper[i]
		}
		if len(simplex) > 0 && (least > 1 || most < 1) {
			return nil, &EmptyError{simplex[0]}
		}
	}
	if err := r.order(b.Ordered); err != nil {
		return nil, err
	}
	r.Free = len(named) == 0
	for i := range dim {
		if !(r.Lower[i] <= r.Upper[i]) || math.IsInf(r.Lower[i], 1) || math.IsInf(r.Upper[i], -1) {
			return nil, &EmptyError{i}
		}
		r.Free = r.Free && !r.Limits(i)
	}
	return r, nil
}

func filled(limits []float64, dim int, absent float64) []float64 {
	if limits == nil {
		return slices.Repeat([]float64{absent}, dim)
	}
	return slices.Clone(limits)
}

// Limits reports whether coordinate i has a finite bound.
func (r *Region) Limits(i int) bool { return !math.IsInf(r.Lower[i], 0) || !math.IsInf(r.Upper[i], 0) }

// Ties reports whether coordinate i is in an ordering or a simplex.
func (r *Region) Ties(i int) bool {
	return slices.ContainsFunc(r.Ordered, func(p [2]int) bool { return p[0] == i || p[1] == i }) ||
		slices.ContainsFunc(r.Simplexes, func(s []int) bool { return slices.Contains(s, i) })
}

// Outside returns a coordinate at which x breaks the bounds, or -1.
func (r *Region) Outside(x []float64) int {
	for i, v := range x {
		if !(r.Lower[i] <= v && v <= r.Upper[i]) {
			return i
		}
	}
	for _, p := range r.Ordered {
		if x[p[0]] > x[p[1]] {
			return p[0]
		}
	}
	for _, simplex := range r.Simplexes {
		if len(simplex) > 0 && math.Abs(sumOf(x, simplex)-1) > 1e-9 {
			return simplex[0]
		}
	}
	return -1
}

func sumOf(x []float64, members []int) (sum float64) {
	for _, i := range members {
		sum += x[i]
	}
	return sum
}

func shift(x []float64, members []int, by float64) {
	for _, i := range members {
		x[i] += by
	}
}

// Reflect brings x inside as a mirror would, which keeps a chain's Gibbs measure.
func (r *Region) Reflect(x []float64) {
	if r.Free {
		return
	}
	const bounces = 32
	for range bounces {
		for _, simplex := range r.Simplexes {
			k := float64(len(simplex))
			shift(x, simplex, (1-sumOf(x, simplex))/k)
			for _, i := range simplex {
				if change := r.Fold(i, x[i]) - x[i]; change != 0 && k > 1 {
					shift(x, simplex, -change/(k-1))
					x[i] += change * k / (k - 1)
				}
			}
		}
		if len(r.Simplexes) == 0 || !slices.ContainsFunc(r.Simplexes, func(s []int) bool { return r.breaks(x, s) }) {
			for i, v := range x {
				if v < r.Lower[i] || v > r.Upper[i] {
					x[i] = r.Fold(i, v)
				}
			}
		}
		for _, p := range r.Ordered {
			if x[p[0]] > x[p[1]] {
				x[p[0]], x[p[1]] = x[p[1]], x[p[0]]
			}
		}
		if r.Outside(x) < 0 {
			return
		}
	}
	r.Project(x)
}

func (r *Region) breaks(x []float64, members []int) bool {
	return slices.ContainsFunc(members, func(i int) bool { return x[i] < r.Lower[i] || x[i] > r.Upper[i] })
}

// Fold reflects v, as often as it takes, into the range of coordinate i.
func (r *Region) Fold(i int, v float64) float64 {
	lower, upper := r.Lower[i], r.Upper[i]
	mirrored := 2*upper - v
	if v < lower {
		mirrored = 2*lower - v
	}
	switch width := upper - lower; {
	case lower <= v && v <= upper:
		return v
	case width == 0:
		return lower
	case lower <= mirrored && mirrored <= upper || math.IsInf(width, 0):
		return mirrored // exact even if the other limit is very far
	default:
		return min(lower+math.Abs(math.Remainder(v-lower, 2*width)), upper)
	}
}

// Clamp returns the value nearest to v in the range of coordinate i.
func (r *Region) Clamp(i int, v float64) float64 { return min(max(v, r.Lower[i]), r.Upper[i]) }

// Project moves x to a nearby point inside, on whichever bounds it broke.
func (r *Region) Project(x []float64) {
	if r.Free {
		return
	}
	for _, ladder := range r.ladders {
		level(x, ladder)
	}
	kernel.Max(x, x, r.Lower)
	kernel.Min(x, x, r.Upper)
	for _, simplex := range r.Simplexes {
		r.normalise(x, simplex)
	}
	for _, p := range r.Ordered {
		x[p[1]] = max(x[p[1]], x[p[0]])
	}
}

// normalise scales what the members have above their lower bounds until they sum to 1.
func (r *Region) normalise(x []float64, simplex []int) {
	for range simplex {
		excess, spare := sumOf(x, simplex)-1, 0.0
		if math.Abs(excess) < 1e-15 {
			return
		}
		share := func(i int) float64 {
			if excess < 0 && x[i] == r.Upper[i] {
				return 0
			}
			return x[i] - r.Lower[i] + 1e-100 // so that members which are all at their least share alike
		}
		for _, i := range simplex {
			spare += share(i)
		}
		for _, i := range simplex {
			if change := excess * share(i) / spare; math.Abs(change) > 1e-50 {
				x[i] = r.Clamp(i, x[i]-change)
			}
		}
	}
}
