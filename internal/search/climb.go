package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/local"
)

// A climb is a chain's way from minimum to minimum on one terrain. Checkpoints store it.
type climb struct {
	Stage    int
	Minimum          // where it stands; the lowest place so far is the chain's end
	Lowest   float64 // F there
	Misses   int     // moves since that last fell
	LastGain float64 // the work spent by then
	Rise     float64 // a running low quantile of how far other minima lie above the present one
	Lore     lore
}

// Lore is what a terrain has learnt, which outlasts a rest.
type lore struct {
	Turn   []int
	Heat   float64
	Wins   [3]int
	Metric []float64
}

// beginClimb descends from the chain's point.
func (w *walker) beginClimb(stage int) *climb {
	f := w.descend(w.end.X, math.Inf(1), math.Inf(1))
	return &climb{Stage: stage, Minimum: Minimum{slices.Clone(w.end.X), f}, Lowest: f, LastGain: w.spent()}
}

// climb goes on until the stage's share of the terrain's patience brings no gain.
func (w *walker) climb(c *climb) {
	share := w.stages[c.Stage].share * w.effort
	patience := int(math.Ceil(share * float64(w.terrain.patience())))
	// Costly moves are given up on sooner, so that several chains fit in the budget.
	const fewest = 3
	fruitless := share * w.budget / 30
	for ; ; c.Misses++ {
		if w.spent()-w.rested > legWork && !w.halted.Load() {
			w.rest(c)
		}
		if c.Misses >= fewest && w.spent()-c.LastGain >= fruitless || w.stopped() || !(c.Lowest > -hugeF) ||
			c.Misses == patience && !w.terrain.misfits(w.end.X) || c.Misses == 4*patience || w.exact() && c.Lowest <= 1e-26*w.size {
			w.end.F = c.Lowest
			return
		}
		w.hop(c)
	}
}

// hop makes one move, and descends from there.
func (w *walker) hop(c *climb) {
	if copy(w.trial, c.X); c.F >= math.MaxFloat64 {
		w.terrain.begin(w.trial)
	} else if !w.terrain.move(w.trial, c.F) {
		return
	}
	// Metropolis's rule, at a temperature that lets the chain cross to the nearer of its neighbours.
	threshold := c.F - w.resolution(c.F)
	if w.terrain.wanders() && !w.without(Wandering) {
		threshold += 1.2 * c.Rise * w.random.ExpFloat64()
	}
	found := w.descend(w.trial, threshold, c.Lowest)
	if gap := found - c.F; gap > 100*w.resolution(c.F) && found < math.MaxFloat64 {
		if c.Rise = cmp.Or(c.Rise, gap); gap < c.Rise {
			c.Rise *= 0.7
		} else {
			c.Rise *= 1.1
		}
	}
	if found < max(threshold, c.F) {
		copy(c.X, w.trial)
		c.F = found
	}
	if !(found < c.Lowest) {
		w.remember(w.trial, found, c.Lowest)
		return
	}
	if c.Lowest-found > 10*w.resolution(found) {
		c.Misses, c.LastGain = -1, w.spent()
		w.remember(w.end.X, c.Lowest, found)
	}
	copy(w.end.X, c.X)
	if c.Lowest = found; w.among == w.N && w.isFinal() {
		w.improved(found)
	}
}

// descend settles x roughly, unless it plainly stays above beat; and finely if it comes to rest below lowest.
func (w *walker) descend(x []float64, beat, lowest float64) float64 {
	outcome := w.terrain.settle(x, local.Goal{Tolerance: 1e-5, Steps: w.steps(), Beat: beat})
	if outcome.F < lowest && outcome.Converged || outcome.F < beat && w.Scales != nil {
		outcome = w.terrain.settle(x, local.Goal{Tolerance: 1e-8, Steps: 2 * w.steps(), Beat: math.Inf(1)})
		if w.collapses(x, outcome, 0) {
			return math.MaxFloat64
		}
	}
	return outcome.F
}

// isFinal reports whether the terrain's values are those of F.
func (w *walker) isFinal() bool {
	_, residuals := w.terrain.(*residualTerrain)
	return residuals == w.exact()
}

// remember keeps the few best minima that are close to f, but not the same.
func (w *walker) remember(x []float64, value, f float64) {
	const kept = 3
	distinct := func(other float64) bool { return math.Abs(value-other) > 100*w.resolution(f) }
	runners := w.end.RunnersUp
	if value < f+2*w.margin(f) && distinct(f) && !slices.ContainsFunc(runners, func(m Minimum) bool { return !distinct(m.F) }) {
		runners = append(runners, Minimum{slices.Clone(x), value})
		slices.SortFunc(runners, byValue)
		w.end.RunnersUp = runners[:min(len(runners), kept)]
	}
}
