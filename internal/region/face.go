package region

import (
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Face is the set of directions in which descent from a point is not blocked.
type Face struct {
	// Leader is, for each coordinate, the lowest one that it must move with, or Fixed.
	Leader []int

	region     *Region
	open       bool // whether no bound is touched
	sum, count []float64
}

// Fixed is the leader of a coordinate that is held on a bound.
const Fixed = -1

// NewFace returns the face on which every coordinate moves alone.
func (r *Region) NewFace() *Face {
	dim := len(r.Lower)
	f := &Face{open: true, Leader: make([]int, dim), region: r, sum: make([]float64, dim), count: make([]float64, dim)}
	for i := range f.Leader {
		f.Leader[i] = i
	}
	return f
}

// Find sets f to the face at x, where the gradient is grad. With a zero gradient, every bound that x touches holds.
func (f *Face) Find(x, grad []float64) {
	r := f.region
	if r.Free {
		return
	}
	wasOpen, slope := f.open, f.sum
	if f.open = len(r.Ordered)+len(r.Simplexes) == 0; f.open {
		kernel.Less(slope, r.Lower, x)
		inside := kernel.Sum(slope)
		kernel.Less(slope, x, r.Upper)
		f.open = int(inside+kernel.Sum(slope)) == 2*len(x)
	}
	if f.open && wasOpen {
		return
	}
	copy(slope, grad)
	for _, simplex := range r.Simplexes {
		mean := 0.0
		for _, i := range simplex {
			mean += x[i] * grad[i]
		}
		shift(slope, simplex, -mean)
	}
	for i := range f.Leader {
		f.Leader[i] = i
	}
	for _, ladder := range r.ladders {
		f.tie(x, slope, ladder)
	}
	for i := range f.Leader {
		if f.Leader[i] = f.Leader[f.Leader[i]]; f.Leader[i] != i {
			slope[f.Leader[i]] += slope[i]
		}
	}
	held := f.count
	clear(held)
	for i, leader := range f.Leader {
		if x[i] <= r.Lower[i] && slope[leader] >= 0 || x[i] >= r.Upper[i] && slope[leader] <= 0 {
			held[leader] = 1
		}
	}
	for i, leader := range f.Leader {
		if held[leader] > 0 {
			f.Leader[i] = Fixed
		}
	}
}

// tie joins those neighbours on a ladder that are level at x, and that the steepest descent within the orderings would keep so.
func (f *Face) tie(x, slope []float64, ladder []int) {
	for first, end := 0, 1; first < len(ladder); first, end = end, end+1 {
		for end < len(ladder) && x[ladder[end]] == x[ladder[first]] {
			end++
		}
		run, descent := ladder[first:end], f.count
		for _, i := range run {
			descent[i] = -slope[i]
		}
		level(descent, run)
		for k, i := range run[1:] {
			if descent[i] == descent[run[k]] {
				f.join(run[k], i)
			}
		}
	}
}

// join makes the lower of two coordinates' leaders that of the other.
func (f *Face) join(a, b int) {
	root := func(i int) int {
		for f.Leader[i] != i {
			f.Leader[i] = f.Leader[f.Leader[i]]
			i = f.Leader[i]
		}
		return i
	}
	a, b = root(a), root(b)
	f.Leader[max(a, b)] = min(a, b)
}

// Restrict projects a direction onto the face.
func (f *Face) Restrict(v []float64) {
	r := f.region
	if f.open {
		return
	}
	if len(r.Ordered) > 0 {
		clear(f.sum)
		clear(f.count)
		for i, leader := range f.Leader {
			if leader != Fixed {
				f.sum[leader] += v[i]
				f.count[leader]++
			}
		}
	}
	for i, leader := range f.Leader {
		if leader == Fixed {
			v[i] = 0
		} else if f.count[leader] > 1 {
			v[i] = f.sum[leader] / f.count[leader]
		}
	}
	for _, simplex := range r.Simplexes {
		moving := 0.0
		for _, i := range simplex {
			if f.Leader[i] != Fixed {
				moving++
			}
		}
		mean := sumOf(v, simplex) / moving
		for _, i := range simplex {
			if f.Leader[i] != Fixed {
				v[i] -= mean
			}
		}
	}
}

// Basis returns independent directions that span the face.
func (f *Face) Basis() [][]float64 {
	var basis [][]float64
	for i, leader := range f.Leader {
		if leader != i {
			continue
		}
		direction := make([]float64, len(f.Leader))
		for j, other := range f.Leader {
			if other == i {
				direction[j] = 1
			}
		}
		if s := slices.IndexFunc(f.region.Simplexes, func(s []int) bool { return slices.Contains(s, i) }); s >= 0 {
			// The simplex's first free member takes up what the others give.
			simplex := f.region.Simplexes[s]
			first := simplex[slices.IndexFunc(simplex, func(j int) bool { return f.Leader[j] != Fixed })]
			if first == i {
				continue
			}
			direction[first] -= sumOf(direction, simplex)
		}
		basis = append(basis, direction)
	}
	return basis
}
