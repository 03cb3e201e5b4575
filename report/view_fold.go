package report

import (
	"math"
	"slices"
	"sort"

	"github.com/langevin/langevin/fit"
)

// period returns that of the kth curve, if the rows span too many cycles to tell apart, and otherwise 0.
func (v *viewer) period(k int, x []float64, curve fit.Curve, sets []rowSet) float64 {
	const manyCycles = 40
	low, high := extent(x)
	for _, period := range fit.Periods(v.result, v.rows, k, v.main) {
		differs := func(set rowSet) bool { return !v.repeats(k, x, curve, set, period) }
		if period > 0 && high-low > manyCycles*period && !slices.ContainsFunc(sets, differs) {
			return period
		}
	}
	return 0
}

// repeats reports whether a curve has the same values at some rows as at their places within one period.
func (v *viewer) repeats(k int, x []float64, curve fit.Curve, set rowSet, period float64) bool {
	const tried, tolerated = 24, 0.02 // of the curve's range, which allows for the spread of a posterior
	var rows []int
	for _, i := range spread(len(set.rows), tried) {
		rows = append(rows, set.rows[i])
	}
	within, err := v.onGrid(v.result, k, folded(pick(x, rows), period), set)
	low, high := extent(pick(curve.Fitted, rows))
	return err == nil && slices.EqualFunc(within.Fitted, pick(curve.Fitted, rows), func(a, b float64) bool { return math.Abs(a-b) < tolerated*(high-low) })
}

// folded moves each x into the cycle around their median, where the bands are those of the data.
func folded(x []float64, period float64) []float64 {
	within, median := make([]float64, len(x)), slices.Sorted(slices.Values(x))[len(x)/2]
	for i, at := range x {
		within[i] = median + math.Remainder(at-median, period)
	}
	return within
}

// passesThrough reports whether the line that joins a curve's values on a grid is near its values at the rows, as an alias is not.
func passesThrough(grid, onGrid, x, atRows []float64) bool {
	const tolerated = 0.1 // of the curve's range, as a root mean square
	squares := 0.0
	for row, at := range x {
		i := min(max(sort.SearchFloat64s(grid, at), 1), len(grid)-1)
		if gap := onGrid[i-1] + (onGrid[i]-onGrid[i-1])*(at-grid[i-1])/(grid[i]-grid[i-1]) - atRows[row]; finite(gap) {
			squares += gap * gap
		}
	}
	low, high := extent(onGrid, atRows)
	return !(math.Sqrt(squares/float64(len(x))) > tolerated*(high-low))
}
