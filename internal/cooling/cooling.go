// Package cooling minimises a vast sum by the paper's algorithms, with nothing to tune.
//
// A chain of preconditioned SGLD cools in cycles, each with twice the rows of the last. Once the noise of a batch
// exceeds the thermal noise, a cycle that is long enough to pay for a snapshot goes on by SVRG-LD.
package cooling

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
)

// Strategy is the parts that can be left out, to measure what they earn.
type Strategy struct {
	// Heat is the thermal noise at the start, over that of a batch.
	Heat float64
	// Recycles says that a network draws its least useful unit afresh before each cycle.
	Recycles bool
}

// Default is the strategy of every search that is not an experiment.
var Default = Strategy{Heat: 2, Recycles: true}

// Settings are those of one chain.
type Settings struct {
	Strategy
	Seed  uint64
	Index int
	// Method, unless 0, is the only one to use.
	Method engine.Method
	// Allowance is the work that no further cycle may be expected to exceed.
	Allowance float64
	Stop      func() bool
	// Watch is told where each cycle ends, and F there if that is known on all the rows, or else NaN.
	Watch func(x []float64, f float64)
}

// A Chain serves one goroutine.
type Chain struct {
	*landscape.Landscape
	Settings
	// Plan is that of the last steps.
	Plan engine.Plan
	local.Tally

	all    engine.Rows
	sum    *engine.Sum
	random *rand.Rand
	drawer *landscape.Drawer
	stepper
	// byFactors lists the coordinates whose steps go by their own size: scales, and shares of a whole.
	byFactors []int
}

// New returns a chain, which has no point yet.
func New(l *landscape.Landscape, s Settings) *Chain {
	c := &Chain{Landscape: l, Settings: s, all: engine.Rows{Count: l.N}, random: rand.New(rand.NewPCG(s.Seed, uint64(s.Index)))}
	c.sum, c.drawer, c.stepper = l.NewSum(c.all), l.NewDrawer(c.random), newStepper(l.Dim, s)
	c.byFactors = slices.Concat(l.Scales, slices.Concat(l.Bounds.Simplexes...))
	c.drawer.Select(c.sample(l.FirstRows()))
	return c
}

// sample returns all the rows if so many would cost about as much.
func (c *Chain) sample(count int) engine.Rows {
	if count >= c.N/2 || c.Coupled {
		return c.all
	}
	return engine.Stratified(c.all, count, c.random)
}

// eval counts its work, and returns +Inf where F is undefined.
func (c *Chain) eval(rows engine.Rows, grad, x []float64) float64 {
	if rows.Count == c.N {
		return c.evalBy(c.sum.Eval, rows.Count, grad, x)
	}
	return c.evalBy(c.sum.Pick(rows).Eval, rows.Count, grad, x)
}

func (c *Chain) evalBy(eval func(grad, x []float64) float64, rows int, grad, x []float64) float64 {
	if grad == nil {
		c.Work += c.Cost(rows) / 2
	} else {
		c.Work += c.Cost(rows)
		c.Gradients += int64(rows)
	}
	if f := eval(grad, x); !math.IsNaN(f) {
		return f
	}
	return math.Inf(1)
}

// Level is how far apart F may lie at two minima that predict equally well: twice the standard error of that difference.
func Level(l *landscape.Landscape, f float64) float64 {
	return l.MarginOn(l.N, f) * math.Sqrt(2*float64(l.Dim))
}

// The first cycle. Later ones double its steps and its batch by turns, until the batch is the largest.
const (
	firstSteps   = 200
	firstBatch   = 128
	largestBatch = 512
	firstRate    = 0.07 // of a coordinate's unit
)

// Cool moves x down by cycles, until one as long as the table gains nothing beyond the noise, or the allowance is spent.
// It returns F on all the rows.
func (c *Chain) Cool(x []float64) float64 {
	const slowest = 8     // the factor by which cycles that go wrong may cut the rate
	const judgedShare = 8 // one row for so many of a short cycle's
	next, f := memory.Aligned(c.Dim), math.NaN()
	cycle := cycle{steps: firstSteps, batch: firstBatch, rate: firstRate, heat: c.Heat}
	for turn := 0; !c.Stop() && (turn == 0 || 2*c.Work < c.Allowance); turn++ {
		copy(next, x)
		if turn > 0 && c.Redundant && c.Recycles {
			c.recycle(next)
		}
		c.run(cycle, next)
		rows := c.all
		if cycle.rows() < c.N || c.Stop() {
			rows = c.sample(max(min(cycle.rows(), c.N)/judgedShare, c.FirstRows()))
		}
		before := f
		if math.IsNaN(f) || rows.Count < c.N {
			before = c.eval(rows, nil, x)
		}
		after := c.eval(rows, nil, next)
		if after < before {
			copy(x, next)
			f = math.NaN()
		}
		if rows.Count == c.N {
			f = min(before, after)
		}
		c.Watch(x, f)
		noise := Level(c.Landscape, before) * float64(c.N) / float64(rows.Count)
		if isWorse := !(after < before+noise); isWorse && cycle.rate > firstRate/slowest {
			cycle.rate /= 2
		} else if rows.Count == c.N && !(before-after > noise) {
			break
		}
		cycle.lengthen(turn)
	}
	if math.IsNaN(f) {
		return c.eval(c.all, nil, x)
	}
	return f
}

// recycle draws afresh, and small, the unit that F would miss least.
func (c *Chain) recycle(x []float64) {
	const judgedRows, small = 512, 0.1
	rows, trial := c.sum.Pick(c.sample(judgedRows)), slices.Clone(x)
	best := landscape.Minimum{X: slices.Clone(x), F: math.Inf(1)}
	for _, group := range c.Groups {
		copy(trial, x)
		c.drawer.Draw(trial, group)
		for _, i := range group {
			trial[i] *= small
		}
		c.Bounds.Project(trial)
		if f := c.evalBy(rows.Eval, judgedRows, nil, trial); f < best.F {
			best.F = f
			copy(best.X, trial)
		}
	}
	copy(x, best.X)
}
