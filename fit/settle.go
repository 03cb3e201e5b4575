package fit

import (
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/cohort"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/model"
)

// A laneWorker writes the results of groups into the columns, for one goroutine.
type laneWorker struct {
	*laneJob
	searcher *cohort.Searcher

	groups     []int // in hand
	rows       [][]int
	limits     []lanes.Limit
	finder     patternFinder
	calibrator laneCalibrator
	// These hold one group's columns.
	values, weights []float64
	keys            [][]float64
	keyBuffers      [mostOrderings][]float64
}

// settle searches some of the job's groups, and returns how many it has found a result for.
func (w *laneWorker) settle(groups []int) (settled int) {
	w.groups, w.rows, w.limits = groups, w.rows[:0], w.limits[:0]
	for _, group := range groups {
		w.rows = append(w.rows, w.kept[group])
	}
	w.searcher.Search(w.rows, w.record)
	if len(w.limits) > 0 {
		w.searcher.Profile(w.limits)
	}
	for i := range w.limits {
		w.recordLimit(&w.limits[i])
	}
	for problem := range groups {
		if w.columns.summaries[w.own(problem)].isSettled {
			settled++
		}
	}
	return settled
}

// own returns the place among the shard's groups of one in hand.
func (w *laneWorker) own(problem int) int {
	own, _ := w.inShard(w.groups[problem])
	return own
}

// gather returns a column's values in some rows, which ascend. It copies them to a buffer only if they lie apart.
func gather(dst *[]float64, column []float64, rows []int) []float64 {
	if column == nil {
		return nil
	}
	if last := len(rows) - 1; rows[last]-rows[0] == last {
		return column[rows[0] : rows[last]+1]
	}
	values := slices.Grow((*dst)[:0], len(rows))[:len(rows)]
	for i, row := range rows {
		values[i] = column[row]
	}
	*dst = values
	return values
}

// record settles a group, unless it has something to warn of that only a full fit can put into words.
func (w *laneWorker) record(m *cohort.Minimum) {
	c, own, rows := w.columns, w.own(m.Problem), w.rows[m.Problem]
	if !m.IsSettled || !m.NoSignal && m.Inert > 0 && swayError(int(m.Inert), m.InertSquares, len(rows), m.Squares) {
		w.refer(own, m.X[:w.lanes.Dim])
		return
	}
	survey, weights := w.searcher.Surveys[m.Problem], gather(&w.weights, w.whole.Weights(), rows)
	s := summary{f: m.F, total: survey.Null, logWeights: survey.LogWeights, count: survey.Count, rows: int32(len(rows)),
		pearson: m.Pearson, deviance: m.Deviance, sparseness: m.Sparseness / float64(len(rows)),
		steps: int32(m.Steps), chains: uint8(m.Chains), agreeing: uint8(m.Agreeing), isSettled: true, hasErrors: m.IsRegular, isFlat: m.NoSignal}
	if !c.hasShapes {
		s.isFlat = w.searcher.LacksSignal(m)
	}
	if !w.lanes.HasPearson {
		s.pearson, s.deviance = math.NaN(), math.NaN()
	}
	if len(m.Pulls) > 0 && m.IsRegular {
		w.calibrator.observe(m, w.lanes.Dim, weights, s.count)
	}
	w.keys = w.keys[:0]
	for i, column := range c.orderings {
		w.keys = append(w.keys, gather(&w.keyBuffers[i], column.Numbers, rows))
	}
	s.pattern = w.finder.strongest(model.Curve{Observed: m.Observed, Expected: m.Expected}, weights, w.keys)
	s.pattern.noteSpacing(c.orderings, w.keys, 1)
	for slot, x := range m.X[:w.lanes.Dim] {
		if x <= w.lanes.Bounds.Lower[slot] || x >= w.lanes.Bounds.Upper[slot] {
			s.atBound |= 1 << slot
		}
	}
	for i, column := range w.responses {
		values := gather(&w.values, column, rows)
		c.sums.of(own)[i] = [2]float64{kernel.Sum(values), kernel.Dot(values, values)}
	}
	if m.Rivals != nil {
		c.notes[own] = &groupNotes{rivals: convert(m.Rivals, func(m langevin.Minimum) Rival { return Rival{Number(m.F), numbers(m.X)} })}
	}
	c.summaries[own] = s
	w.recordEstimates(m, own)
}

// refer leaves a group to a full search, with a hint.
func (w *laneWorker) refer(own int, hint []float64) {
	w.columns.summaries[own].isSettled = false
	if kernel.IsFinite(kernel.Sum(hint)) && w.lanes.Bounds.Outside(hint) < 0 {
		w.columns.notes[own] = &groupNotes{hint: slices.Clone(hint)}
	}
}

func (w *laneWorker) recordEstimates(m *cohort.Minimum, own int) {
	c, s, dim := w.columns, &w.columns.summaries[own], w.lanes.Dim
	variance, quantile := 1.0, normalQuantile
	if c.template.Errors == FromResiduals {
		variance, quantile = m.F/(s.count-float64(dim)), studentQuantile(s.count-float64(dim))
	}
	covariance := c.covariances.of(own)
	for i := range dim {
		for j := range i + 1 {
			covariance[lanes.Packed(i, j)] = variance * m.Inverse[lanes.Packed(i, j)]
			if s.atBound&(1<<i|1<<j) != 0 {
				covariance[lanes.Packed(i, j)] = math.NaN()
			}
		}
	}
	for q := range c.estimates.width {
		value, image, spread := m.Quantity(q, dim)
		e := estimate{Number(value), missing, missing, missing}
		if s.hasErrors && spread > 0 {
			e.stderr = Number(math.Sqrt(variance * spread))
			e.lower, e.upper = e.value-Number(quantile)*e.stderr, e.value+Number(quantile)*e.stderr
		}
		if q < dim {
			e.lower, e.upper = max(e.lower, Number(w.lanes.Bounds.Lower[q])), min(e.upper, Number(w.lanes.Bounds.Upper[q]))
		}
		c.estimates.of(own)[q] = e
		if w.lanes.IsLikelihood && e.stderr.Exists() && !m.NoSignal {
			w.addLimits(m, q, &image, spread)
		}
	}
}

// addLimits asks for a quantity's profile interval, from the ends of the one that the curvature gives.
func (w *laneWorker) addLimits(m *cohort.Minimum, quantity int, image *lanes.Point, variance float64) {
	c := knownNoise
	if len(m.Pulls) > 0 {
		c = w.calibrator.calibrate(m, quantity)
	}
	lower, upper := c.ends()
	for _, end := range [...]float64{lower, upper} {
		level := m.F - w.searcher.Surveys[m.Problem].Fixed + end*end
		w.limits = append(w.limits, lanes.Limit{Problem: m.Problem, Quantity: quantity, Side: math.Copysign(1, end), Level: level, X: m.X})
		var step lanes.Point
		kernel.Affine(step[:w.lanes.Dim], image[:w.lanes.Dim], end/math.Sqrt(variance), 0)
		w.lanes.Toward(&w.limits[len(w.limits)-1].X, &step)
	}
}

func (w *laneWorker) recordLimit(l *lanes.Limit) {
	own := w.own(l.Problem)
	switch e := &w.columns.estimates.of(own)[l.Quantity]; {
	case !(l.Side*(l.Value-float64(e.value)) >= 0):
		values := convert(w.columns.estimates.of(own)[:w.lanes.Dim], func(e estimate) float64 { return float64(e.value) })
		w.refer(own, values)
	case l.Side < 0:
		e.lower = Number(l.Value)
	default:
		e.upper = Number(l.Value)
	}
}
