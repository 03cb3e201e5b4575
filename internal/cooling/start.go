package cooling

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Start sets x to random weights, with what all the rows share put right.
func (c *Chain) Start(x []float64) {
	const (
		settlingRows = 512
		small        = 0.3 // units that start nearly linear grow into what the data need, and seldom jam
		tries        = 20  // at a point where F is finite
	)
	rows := c.sample(settlingRows)
	for range tries {
		c.drawer.DrawAll(x)
		for i := range x {
			if c.Form.Weighted && !c.Bounds.Limits(i) {
				x[i] *= small
			}
		}
		c.stretch(x, c.boldness())
		if kernel.IsFinite(c.eval(rows, nil, x)) {
			break
		}
	}
	c.settle(x, rows)
}

// boldness is how much larger than small this chain's weights start. Chains that all started small would share the basin about 0, and prove nothing by agreeing.
func (c *Chain) boldness() float64 {
	factors := []float64{1, 3, 10, 6}
	if c.Redundant {
		return 1
	}
	return factors[c.Index%len(factors)]
}

// stretch multiplies the weights of the dots.
func (c *Chain) stretch(x []float64, factor float64) {
	others := slices.Concat(c.Form.Families...)
	for i := range x {
		if c.Form.Weighted && !c.Bounds.Limits(i) && !slices.Contains(others, i) {
			x[i] *= factor
		}
	}
}

// Reach looks beyond a minimum x, of value f, for a better one whose weights point the same way. A wave along a dot has one:
// the basin about 0 holds the best straight line, which shows only its direction. It returns F where it leaves x.
func (c *Chain) Reach(x []float64, f float64) float64 {
	const judgedRows, ratio, rungs = 1024, 1.2, 32
	rows, trial := c.sum.Pick(c.sample(judgedRows)), slices.Clone(x)
	dip, crest := landscape.Minimum{F: math.Inf(1)}, math.Inf(-1)
	for range rungs {
		c.stretch(trial, ratio)
		height := c.evalBy(rows.Eval, judgedRows, nil, trial)
		if crest = max(crest, height); height < crest && height < dip.F {
			dip = landscape.Minimum{X: slices.Clone(trial), F: height}
		}
	}
	if dip.X == nil {
		return f
	}
	if beyond := c.Cool(dip.X); beyond < f {
		copy(x, dip.X)
		return beyond
	}
	return f
}

// Draw sets x to a random start for any problem, in its own parameters.
func Draw(x []float64, p engine.Problem, seed uint64) error {
	const tries = 16 // of draws that may be on any scale
	if err := p.Analyse(); err != nil {
		return err
	}
	l, err := landscape.Survey(p, seed, nil, p.Coupled)
	if err != nil {
		return err
	}
	c := New(l, Settings{Seed: seed})
	c.Start(x)
	if !l.Form.Weighted {
		rows, trial := c.sample(l.FirstRows()), slices.Clone(x)
		for lowest, try := c.eval(rows, nil, x), 1; try < tries; try++ {
			c.Start(trial)
			if f := c.eval(rows, nil, trial); f < lowest {
				lowest = f
				copy(x, trial)
			}
		}
	}
	l.ToPlain(x)
	l.Bounds.Project(x)
	return nil
}

// Disturb draws a part of x afresh: one of the model's units or components, or else half the coordinates.
func (c *Chain) Disturb(x []float64) {
	part := c.random.Perm(c.Dim)[:c.Dim/2]
	if len(c.Groups) > 1 && len(c.Groups[0]) > 1 {
		part = c.Groups[c.random.IntN(len(c.Groups))]
	}
	c.drawer.Draw(x, part)
	c.Bounds.Project(x)
}

// settle moves each family as a whole, where steps of the usual size would take too long:
// it shifts those that are free, as to the mean of the data, and scales those that are positive.
func (c *Chain) settle(x []float64, rows engine.Rows) {
	const steps, tolerance = 30, 1e-3
	isPositive := func(i int) bool { return c.Bounds.Lower[i] == 0 && math.IsInf(c.Bounds.Upper[i], 1) }
	families := slices.DeleteFunc(slices.Clone(c.Form.Families), func(family []int) bool {
		// To shift all the units of a network would only saturate them.
		return c.Redundant && len(family) > 1 || slices.ContainsFunc(family, func(i int) bool { return c.Bounds.Ties(i) || c.Bounds.Limits(i) && !isPositive(i) })
	})
	if len(families) == 0 {
		return
	}
	from, slope := slices.Clone(x), make([]float64, c.Dim)
	place := func(shifts []float64) {
		for k, family := range families {
			for _, i := range family {
				x[i] = from[i] + shifts[k]*c.Units[i]
				if isPositive(i) {
					x[i] = from[i] * math.Exp(shifts[k])
				}
			}
		}
	}
	eval := func(grad, shifts []float64) float64 {
		place(shifts)
		f := c.eval(rows, slope, x)
		clear(grad)
		for k := range grad {
			for _, i := range families[k] {
				if isPositive(i) {
					grad[k] += slope[i] * x[i]
				} else {
					grad[k] += slope[i] * c.Units[i]
				}
			}
		}
		return f
	}
	everywhere, _ := region.New(objective.Bounds{}, len(families)) // which cannot be at odds
	shifts := make([]float64, len(families))
	local.NewLBFGS(eval, everywhere, slices.Repeat([]float64{1}, len(families)), steps).Descend(shifts, local.To(tolerance, steps))
	place(shifts)
}
