package assess

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// A minimum of a sample is carried to the whole sum by Newton's method. Each pass adds up F, its
// gradient and its curvature, for the minimum and its rivals at once. Three are usually enough.

// A carried minimum is on its way from the sample's to the whole's.
type carried struct {
	landscape.Minimum // the lowest so far
	curvature         *Curvature
	// The next pass is at trial. It measures the curvature along axes, whose own is about 1.
	trial     []float64
	axes      [][]float64
	sums      *wholeSums
	isSettled bool
	// rough, unless nil, is the sample's curvature, which stands in until the steps are short.
	rough    *Curvature
	lastGain float64
}

// Carry moves a verdict on a sample to the whole sum, and reports whether its minimum settled there.
func Carry(l *landscape.Landscape, v *Verdict, workers int) (isSettled bool, err error) {
	const mostPasses = 24
	const dearCurvature = 500 // estimated nanoseconds a row, beside which a pass is cheap
	c := carrier{holding(l, v.X, v.Unbounded), v, workers}
	if v.OnEdge != nil {
		return false, engine.NeedsAllRows("a minimum on an edge that is a formula")
	}
	var all []*carried
	for _, m := range append([]landscape.Minimum{v.Minimum}, v.Others...) {
		next := &carried{Minimum: landscape.Minimum{X: slices.Clone(m.X), F: math.Inf(1)}, trial: slices.Clone(m.X)}
		if curvature := c.curvatureAt(m.X); curvature != nil {
			next.axes, next.lastGain = unitAxes(curvature), math.Inf(1)
			if float64(2*len(next.axes))*l.Cost(l.N)/float64(l.N) > dearCurvature && !l.Plain.Exact {
				next.rough = curvature
			}
			all = append(all, next)
		} else if all == nil {
			return false, engine.NeedsAllRows("a minimum without a curvature, or with over 400 parameters,")
		}
	}
	open := slices.Clone(all)
	for pass := 0; pass < mostPasses && len(open) > 0; pass++ {
		if err := c.pass(open); err != nil {
			return false, err
		}
		for _, m := range open {
			c.step(m)
		}
		if first := all[0]; math.IsInf(first.F, 1) {
			return false, fmt.Errorf("the model is not finite at %s, at the values that suit the rest of the table; leave that row out, or add bounds", cmp.Or(first.sums.Undefined, "some rows"))
		}
		open = slices.DeleteFunc(open, func(m *carried) bool { return m.isSettled || math.IsInf(m.F, 1) })
	}
	slices.SortStableFunc(all, func(a, b *carried) int { return landscape.ByValue(a.Minimum, b.Minimum) })
	c.conclude(all[0], all[1:])
	return all[0].isSettled && !c.hasLostItsWay(all[0]), nil
}

// holding returns the landscape with some parameters kept as they are at a plain point. A runaway has no step to take, and would spoil those of the rest.
func holding(l *landscape.Landscape, x []float64, slots []int) *landscape.Landscape {
	if slots == nil {
		return l
	}
	pinned, err := pin(l.Bounds, x, slots)
	if err != nil {
		return l
	}
	held := *l
	held.Bounds, held.Form = pinned, l.Plain
	return &held
}

type carrier struct {
	*landscape.Landscape
	verdict *Verdict
	workers int
}

// curvatureAt returns the sample's at a plain point, or nil if it has none.
func (c carrier) curvatureAt(x []float64) *Curvature {
	z := slices.Clone(x)
	c.FromPlain(z)
	p := newPolisher(c.Landscape, Control{Workers: c.workers, Stop: func() bool { return false }}, c.Form, engine.Rows{Count: c.N}, z)
	curvature := p.curvature(z)
	if curvature == nil {
		return nil
	}
	return p.inPlain(curvature, z)
}

// unitAxes scales those that are not flat to a curvature of 1.
func unitAxes(c *Curvature) [][]float64 {
	axes := [][]float64{}
	for i, axis := range c.Axes {
		axes = append(axes, slices.Clone(axis))
		if c.Values[i] > 0 {
			kernel.Affine(axes[i], axis, 1/math.Sqrt(c.Values[i]), 0)
		}
	}
	return axes
}

func (c carrier) pass(open []*carried) error {
	t := &newtonTally{N: c.Whole.N, Bounds: c.Bounds.Bounds, Units: c.Units, Size: c.Size, Rise: c.riseOfDifferences(), workers: c.workers}
	t.UsesForms = c.Plain.Exact || c.Plain.Squares || c.Plain.NewEvaluator != nil
	for _, m := range open {
		m.sums = &wholeSums{X: m.trial, Grad: make([]float64, c.Dim)}
		if m.rough == nil {
			m.sums.Axes, m.sums.Hessian = m.axes, make([]float64, len(m.axes)*len(m.axes))
		}
		t.Sums = append(t.Sums, m.sums)
	}
	_, err := c.Whole.Pass(t, nil)
	c.verdict.Add(t.Spent)
	return err
}

// riseOfDifferences returns that in F over which a gradient is differenced.
func (c carrier) riseOfDifferences() float64 {
	const shortRise, shortMargins = 1e-9, 1e-6
	rise := shortMargins * c.MarginOn(c.Whole.N, c.verdict.F)
	if c.HasResiduals() || c.Kind == objective.General {
		rise = shortRise * max(math.Abs(c.verdict.F), c.Resolution(c.verdict.F))
	}
	if c.Plain.Kinked || c.Plain.Creased { // so as to average over many
		rise = max(rise, wideMargins*c.MarginOn(c.Whole.N, c.verdict.F))
	}
	return rise
}

// step takes in a pass, and chooses the point of the next.
func (c carrier) step(m *carried) {
	// In margins: a rise that counts as none, and a gain so small that the curvature has stopped changing.
	const level, settled = 1e-3, 1e-8
	const amongKinks = 5e-3 // the gain of a step that fails because the slope leaps from row to row
	const ofSize = 1e-20    // a gain that is lost in rounding
	const slowly = 20       // the least factor by which a rough step must shrink the gain
	s, margin := m.sums, c.MarginOn(c.Whole.N, c.verdict.F)
	if margin == 0 { // an exact fit
		margin = c.Resolution(0)
	}
	curvature := m.rough
	if curvature == nil {
		curvature = s.curvature()
	}
	if curvature == nil || !(s.F <= m.F+level*margin+1e-14*math.Abs(m.F)) {
		kernel.Combine(m.trial, m.trial, 0.25, m.X, 0.75)
		m.rough, m.isSettled = nil, c.Plain.Creased && m.rough == nil && m.lastGain <= amongKinks*margin
		return
	}
	m.X, m.F, m.curvature = slices.Clone(m.trial), s.F, curvature
	step := make([]float64, c.Dim)
	curvature.Solve(step, s.Grad)
	gain := kernel.Dot(step, s.Grad) / 2
	kernel.Sub(m.trial, m.X, step)
	held := c.faceAt(m.X, make([]float64, c.Dim))
	c.Bounds.Project(m.trial)
	c.release(m.trial, s.Grad, held)
	switch {
	case !slices.Equal(held.Leader, c.faceAt(m.trial, make([]float64, c.Dim)).Leader):
		m.axes, m.rough = unitAxes(cmp.Or(c.curvatureAt(m.trial), curvature)), nil
	case m.rough == nil:
		m.axes = unitAxes(curvature)
		m.isSettled = gain <= settled*margin+ofSize*c.Size
		if m.isSettled {
			m.X, m.F = m.trial, m.F-gain
		}
		hasStalled := gain > m.lastGain/2 && (gain <= level*margin || c.Plain.Creased && gain <= amongKinks*margin)
		m.isSettled = m.isSettled || hasStalled && (c.Plain.Kinked || c.Plain.Creased || c.Kind != objective.Likelihood || gain > m.lastGain)
	case gain <= settled*margin*slowly || gain > m.lastGain/slowly:
		m.rough = nil
	}
	m.lastGain = gain
}

func (c carrier) faceAt(x, grad []float64) *region.Face {
	face := c.Bounds.NewFace()
	face.Find(x, grad)
	return face
}

// release moves x a little off the bounds that hold on the sample, but not on the whole.
func (c carrier) release(x, grad []float64, held *region.Face) {
	const little = 1e-7 // of a unit
	free := c.faceAt(x, grad)
	if len(free.Basis()) <= len(held.Basis()) {
		return
	}
	downhill := slices.Clone(grad)
	free.Restrict(downhill)
	longest := 0.0
	for i, slope := range downhill {
		if held.Leader[i] == free.Leader[i] && held.Leader[i] == i && !c.Bounds.Ties(i) {
			downhill[i] = 0
		} else {
			longest = max(longest, math.Abs(slope)/c.Units[i])
		}
	}
	if longest > 0 {
		kernel.AddScaled(x, downhill, -little/longest, x)
		c.Bounds.Project(x)
	}
}

// hasLostItsWay reports whether F slopes along an axis that has no curvature, or has none in some parameter by itself.
// Newton's method can do nothing about either, so the sample has left that parameter where it may not belong.
func (c carrier) hasLostItsWay(m *carried) bool {
	const nudge, unfelt = 0.1, 1e-6 // of a unit, and of a margin
	least := unfelt * c.MarginOn(c.Whole.N, m.F)
	for i, axis := range m.curvature.Axes {
		var length float64
		for j, v := range axis {
			length = max(length, math.Abs(v)/max(c.Units[j], math.Abs(m.X[j])))
		}
		if m.curvature.Values[i] == 0 && nudge*math.Abs(kernel.Dot(axis, m.sums.Grad))/length > least/unfelt {
			return true
		}
	}
	sample := engine.NewSum(c.NewEvaluator, engine.Rows{Count: c.N}, c.Dim, c.workers)
	return slices.ContainsFunc(c.verdict.Undetermined, func(slot int) bool {
		x := slices.Clone(m.X)
		x[slot] += nudge * math.Abs(x[slot])
		return math.Abs(sample.Eval(nil, x)-sample.Eval(nil, m.X)) < least
	})
}

// conclude writes the verdict.
func (c carrier) conclude(best *carried, rivals []*carried) {
	v := c.verdict
	v.Minimum, v.Curvature, v.Others, v.AtBound, v.Undetermined = best.Minimum, best.curvature, nil, nil, nil
	for _, m := range rivals {
		if m.isSettled && m.F <= best.F+c.MarginOn(c.Whole.N, best.F) {
			v.Others = append(v.Others, m.Minimum)
		}
	}
	leaders, axis := c.faceAt(v.X, make([]float64, c.Dim)).Leader, make([]float64, c.Dim)
	for i, leader := range leaders {
		axis[i] = 1
		_, isDetermined := v.Curvature.Root(axis)
		axis[i] = 0
		switch {
		case slices.Contains(v.Unbounded, i):
		case leader == region.Fixed || leader != i || slices.Contains(leaders[i+1:], i):
			v.AtBound = append(v.AtBound, i)
		case !isDetermined:
			v.Undetermined = append(v.Undetermined, i)
		}
	}
}
