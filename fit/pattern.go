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

// warnOfPattern offers a model that would cure it, unless that is "".
func (r *Result) warnOfPattern(p pattern, orderings []table.Column, cure string) {
	if p.correlation == 0 {
		return
	}
	if cure != "" && r.Options.Sigma != "" {
		cure = ". If it is the noise, leave out Options.Sigma and fit: " + cure
	} else if cure != "" {
		cure = ". If it is the noise, fit: " + cure
	}
	order, correlation := "the rows", float64(p.correlation)
	if p.along != inFileOrder {
		order = model.Quote(orderings[p.along].Name)
		if orderings[p.along].Labels != nil {
			order = "the rows of each " + order
		}
	}
	r.warn(CorrelatedResiduals, nil, "neighbouring residuals are alike (correlation %.2f in order of %s), so the model misses something "+
		"or the noise is not independent; the standard errors are too small, perhaps %.1f times%s", correlation, order, math.Sqrt((1+correlation)/(1-correlation)), cure)
}

// explain warns of a pattern in the rows of a problem, in the way that leads to its cure.
func (r *Result) explain(p pattern, problem *model.Problem, orderings []table.Column) {
	if p.correlation == 0 {
		return
	}
	by, groups := groupingInRuns(problem), 1
	switch {
	case p.along != inFileOrder && orderings[p.along].Labels == nil:
		r.warnOfPattern(p, orderings, cureAlong(problem, orderings[p.along]))
		return
	case p.along != inFileOrder:
		by = orderings[p.along].Name
	}
	if by != "" {
		groups = len(r.Schema.Columns[slices.Index(r.Columns, by)].Labels)
	}
	if i := slices.IndexFunc(orderings, func(c table.Column) bool { return c.Labels == nil && countRuns(c.Numbers) > groups }); i >= 0 {
		r.warn(GroupedResiduals, nil, "the rows come in runs along %s, as those of subjects do, and each run departs from the fit in its own way, so the standard errors are "+
			"too small. Give the runs their own effects, as in … + u[id]; u ~ normal(0, su), where the column id names them", model.Quote(orderings[i].Name))
		return
	}
	r.warnOfPattern(p, orderings, problem.WithCorrelatedNoise("", by))
}

// cureAlong prefers an autoregression, where the rows are evenly spaced and in order.
func cureAlong(problem *model.Problem, c table.Column) string {
	const unevenness = 0.15 // as months have
	x := c.Numbers
	step, isEven := (x[len(x)-1]-x[0])/float64(len(x)-1), true
	for i := 1; i < len(x) && isEven; i++ {
		isEven = math.Abs(x[i]-x[i-1]-step) < unevenness*step
	}
	if cure := problem.WithCorrelatedNoise("", ""); isEven && cure != "" {
		return cure
	}
	return problem.WithCorrelatedNoise(c.Name, "")
}

const fewestRuns, shortestRun, longRun = 3, 3, 10

// countRuns returns how often some values climb, if they start again from near the bottom several times; and else 0.
func countRuns(x []float64) int {
	low, high := rank.Extremes(x)
	runs := 1
	for i := 1; i < len(x); i++ {
		if x[i] < x[i-1] && x[i] > (low+high)/2 {
			return 0
		} else if x[i] < x[i-1] {
			runs++
		}
	}
	if runs < fewestRuns || len(x) < shortestRun*runs {
		return 0
	}
	return runs
}

// interleavedGroups returns each of the model's columns of labels whose rows do not lie together. Its numbers put those in order, and it has their levels.
func interleavedGroups(p *model.Problem) (columns []table.Column) {
	for _, c := range p.Layout().Columns {
		if c.Labels == nil || c.Numeric || len(columns) == mostOrderings {
			continue
		}
		labels, _ := p.Table().Labels(c.Place) // binding has read them
		if len(slices.Compact(slices.Clone(labels.Codes))) > len(labels.Codes)/2 && len(labels.Codes) >= longRun*len(labels.Levels) {
			keys := make([]float64, len(labels.Codes))
			for row, code := range labels.Codes {
				keys[row] = float64(code) + float64(row)/float64(len(keys))
			}
			columns = append(columns, table.Column{Name: c.Name, Numbers: keys, Labels: labels.Levels})
		}
	}
	return columns
}

// groupingInRuns returns the finest of the model's columns of labels whose rows lie together, or "".
func groupingInRuns(p *model.Problem) (name string) {
	most := 1
	for _, c := range p.Layout().Columns {
		if c.Labels == nil {
			continue
		}
		labels, _ := p.Table().Labels(c.Place) // binding has read them
		if runs := len(slices.Compact(slices.Clone(labels.Codes))); runs == len(labels.Levels) && runs > most && len(labels.Codes) >= shortestRun*runs {
			name, most = c.Name, runs
		}
	}
	return name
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
			least, found = correlation, pattern{float32(correlation), int32(along)}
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
