// Package series has the operations on a sequence of rows, in which one row's result depends on the others.
package series

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Args are those of an operation on one sequence, with room for its work. The columns are all as long as the result.
type Args struct {
	A, B, C []float64
	Lag     int
	// IsRough allows small results the errors of large ones.
	IsRough bool
	// Work adds up estimated nanoseconds, beyond a few for each row.
	Work float64

	convolver
	order  []int
	sorted [2][]float64
}

// Lag is A so many rows earlier, or B where there is no such row.
func Lag(dst []float64, a *Args) {
	lag := min(a.Lag, len(dst))
	copy(dst[:lag], a.B)
	copy(dst[lag:], a.A)
}

// Cumulate is the sum of A up to each row.
func Cumulate(dst []float64, a *Args) {
	sum := 0.0
	for i, v := range a.A {
		sum += v
		dst[i] = sum
	}
}

// Filter is 0 in the first row, and in each later one A plus B times its own value, all in the row before.
func Filter(dst []float64, a *Args) {
	inputs, ratios, state := a.A[:len(dst)], a.B[:len(dst)], 0.0
	for i := range dst {
		dst[i], state = state, ratios[i]*state+inputs[i]
	}
}

// Step returns the mean step between some values, and how far the furthest of them lies from its place at even steps.
func Step(values []float64) (step, unevenness float64) {
	step = (values[len(values)-1] - values[0]) / float64(max(len(values)-1, 1))
	for i, v := range values {
		unevenness = max(unevenness, math.Abs(v-values[0]-float64(i)*step))
	}
	return step, unevenness
}

// Total is the sum of A.
func Total(dst []float64, a *Args) { kernel.Fill(dst, kernel.Sum(a.A)) }

// Trapezoids is the integral of A against B from the first row.
func Trapezoids(dst []float64, a *Args) {
	y, x, sum := a.A, a.B, 0.0
	dst[0] = 0
	for i := 1; i < len(dst); i++ {
		sum += (y[i] + y[i-1]) * (x[i] - x[i-1])
		dst[i] = sum / 2
	}
}

// Interpolate is C against B at A, along straight lines, with the end values held outside.
func Interpolate(dst []float64, a *Args) { a.interpolate(dst, false) }

// Gradient is the slope of that in A.
func Gradient(dst []float64, a *Args) { a.interpolate(dst, true) }

func (a *Args) interpolate(dst []float64, wantsSlope bool) {
	x, y := a.ascending(a.B, a.C)
	last, k := len(x)-1, 0
	for i, at := range a.A {
		var value, slope float64
		switch {
		case at >= x[0] && at < x[last]:
			if at >= x[k+1] { // neighbouring rows mostly lie in neighbouring intervals
				k++
			}
			if at < x[k] || at >= x[k+1] {
				k, _ = slices.BinarySearch(x, math.Nextafter(at, math.Inf(1)))
				k--
			}
			slope = (y[k+1] - y[k]) / (x[k+1] - x[k])
			value = y[k] + (at-x[k])*slope
		case math.IsNaN(at + x[0]):
			value, slope = math.NaN(), math.NaN()
		case at < x[0]:
			value = y[0]
		default:
			value = y[last]
		}
		dst[i] = value
		if wantsSlope {
			dst[i] = slope
		}
	}
}

// ascending returns some points in order of x.
func (a *Args) ascending(x, y []float64) (_, _ []float64) {
	if slices.IsSorted(x) {
		return x, y
	}
	for len(a.order) < len(x) {
		a.order = append(a.order, len(a.order))
	}
	a.order = slices.DeleteFunc(a.order, func(i int) bool { return i >= len(x) })
	slices.SortFunc(a.order, func(i, j int) int { return cmp.Or(cmp.Compare(x[i], x[j]), i-j) })
	a.sorted[0], a.sorted[1] = a.sorted[0][:0], a.sorted[1][:0]
	for _, i := range a.order {
		a.sorted[0], a.sorted[1] = append(a.sorted[0], x[i]), append(a.sorted[1], y[i])
	}
	return a.sorted[0], a.sorted[1]
}
