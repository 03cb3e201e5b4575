package fit

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A pattern is a correlation between neighbouring residuals, or 0 if none is significant.
type pattern struct {
	correlation float32
	// along is the predictor in whose order they are neighbours, or inFileOrder.
	along int32
	// isUneven says that that does not rise by even steps, and isOfSubjects that it starts again for each of some.
	isUneven, isOfSubjects bool
}

const (
	inFileOrder   = -1
	mostOrderings = 6
)

// orderings returns the predictors along which patterns are sought.
func (r *Result) orderings(p *model.Problem) []table.Column {
	// A response is a predictor too where its own past is used.
	// Labels have no order, even if they are numbers.
	names := slices.DeleteFunc(r.Predictors(), func(name string) bool {
		use := r.Schema.Columns[slices.Index(r.Columns, name)]
		return use.Response || use.Labels != nil && use.Range == nil
	})
	columns := slices.DeleteFunc(numericColumns(p), func(c table.Column) bool { return !slices.Contains(names, c.Name) })
	return columns[:min(len(columns), mostOrderings)]
}

// A patternFinder keeps the order of each predictor, since groups often have the same.
type patternFinder struct {
	residuals, scratch []float64
	sorter             rank.Sorter
	orders             []order
}

type order struct {
	keys []float64
	rows []int32
}

// strongest returns the highest significant correlation between neighbours, in file order or along a predictor. Weights may be nil.
func (f *patternFinder) strongest(c model.Curve, weights []float64, predictors [][]float64) (found pattern) {
	const significant, matters = 3.2, 0.15
	least := max(significant/math.Sqrt(float64(len(c.Observed))), matters)
	if least >= 1 || !f.findResiduals(c, weights) {
		return pattern{}
	}
	squares := kernel.Dot(f.residuals, f.residuals)
	try := func(r []float64, along int) {
		if correlation := kernel.Dot(r[1:], r[:len(r)-1]) / squares; correlation > least {
			least, found = correlation, pattern{correlation: float32(correlation), along: int32(along)}
		}
	}
	for i, keys := range predictors {
		kernel.Gather(f.scratch, f.residuals, f.orderOf(i, keys))
		try(f.scratch, i)
	}
	if !isMonotone(c.Observed) { // in order of the response itself, residuals always look alike
		try(f.residuals, inFileOrder)
	}
	return found
}

// findResiduals weighs, clips and centres them. It reports false if they are only rounding, which has patterns of its own.
func (f *patternFinder) findResiduals(c model.Curve, weights []float64) bool {
	const rounding, clip = 1e-20, 5 // a share of the sum of squares, and a multiple of the median residual
	n := len(c.Observed)
	f.residuals, f.scratch = slices.Grow(f.residuals[:0], n)[:n], slices.Grow(f.scratch[:0], n)[:n]
	r, sizes := f.residuals, f.scratch
	kernel.Sub(r, c.Observed, c.Expected)
	if !(kernel.Dot(r, r) > rounding*kernel.Dot(c.Observed, c.Observed)) {
		return false
	}
	if weights != nil {
		kernel.Sqrt(sizes, weights)
		kernel.Mul(r, r, sizes)
	}
	// Clipping keeps a few outliers from making a pattern, or from hiding one.
	kernel.Abs(sizes, r)
	if _, largest := rank.Extremes(sizes); 2*countBelow(sizes, largest/clip) >= n-1 && !hasRareEvents(c.Observed) {
		limit := clip * rank.Median(sizes)
		kernel.Fill(sizes, limit)
		kernel.Min(r, r, sizes)
		kernel.Fill(sizes, -limit)
		kernel.Max(r, r, sizes)
	}
	kernel.Affine(r, r, 1, -kernel.Sum(r)/float64(n))
	return true
}

// hasRareEvents reports whether most of a response is exactly 0, or exactly 1. The other rows are then no outliers, but all of the noise.
func hasRareEvents(observed []float64) bool {
	var zeros, ones int
	for _, y := range observed {
		switch y {
		case 0:
			zeros++
		case 1:
			ones++
		}
	}
	return 2*max(zeros, ones) > len(observed)
}

func countBelow(values []float64, limit float64) (count int) {
	for _, v := range values {
		count += int(math.Float64bits(v-limit) >> 63) // a branch would go wrong half the time
	}
	return count
}

func (f *patternFinder) orderOf(predictor int, keys []float64) []int32 {
	if predictor == len(f.orders) {
		f.orders = append(f.orders, order{})
	}
	o := &f.orders[predictor]
	if !slices.Equal(o.keys, keys) {
		o.keys, o.rows = append(o.keys[:0], keys...), o.rows[:0]
		for _, e := range f.sorter.Sort(keys) {
			o.rows = append(o.rows, int32(e.Index))
		}
	}
	return o.rows
}

func isMonotone(values []float64) bool {
	return slices.IsSorted(values) || slices.IsSortedFunc(values, func(a, b float64) int { return cmp.Compare(b, a) })
}
