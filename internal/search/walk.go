package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
)

// A walk is basin hopping within one stage.
type walk struct {
	stage             int
	landscape.Minimum         // where it stands
	lowest            float64 // F at the chain's end
	misses            int     // moves since that last fell
	returns           int     // those of them that led back to it, in this leg
	lastGain          float64 // the work spent by then
	rise              float64 // a running low quantile of how far other minima lie above the present one
}

// In resolutions, the fall that renews a chain's patience, and the gap between minima that are surely distinct.
const gainful, distinct = 10, 100

// collapsedF stands for F where a scale collapses, which is worse than any proper minimum.
const collapsedF = math.MaxFloat64

// legWork is the estimated nanoseconds between a chain's rests.
const legWork = 5e8

func (c *chain) beginWalk(stage int) *walk {
	f := c.descend(c.X, math.Inf(1), math.Inf(1))
	return &walk{stage: stage, Minimum: landscape.Minimum{X: slices.Clone(c.X), F: f}, lowest: f, lastGain: c.spent()}
}

func (c *chain) hopUntilDone(w *walk) {
	for {
		if c.spent()-c.legStart > legWork && !c.search.halted.Load() {
			c.rest(w)
		}
		if c.stopped() || c.hasReachedBottom(w.lowest) || c.hasLostPatience(w) {
			c.F = w.lowest
			return
		}
		c.hop(w)
	}
}

// rest ends a leg. The next is built from plain data alone, with or without
// a checkpoint, so it cannot matter whether this process takes it or a later one.
func (c *chain) rest(w *walk) {
	learnt := c.explorer.Learnt()
	c.leave()
	c.legs, w.returns = c.legs+1, 0
	c.save(newWalkRecord(w, learnt))
	c.beginLeg()
	c.enter(w.stage)
	c.explorer.Recall(learnt)
}

// hasReachedBottom reports whether F can get no lower, or has no minimum.
func (c *chain) hasReachedBottom(lowest float64) bool {
	const rounding = 1e-26
	return !(lowest > -landscape.HugeF) || c.Form.Exact && lowest <= rounding*c.Size
}

func (c *chain) hasLostPatience(w *walk) bool {
	const (
		ifMisfit  = 4
		ifSettled = 6 // times less
		// Costly moves are given up on sooner, so that several chains fit in the budget.
		fewestMisses, fruitlessBudget = 3, 1.0 / 30
		// So is the doubt that a misfit raises, since real data nearly always have one.
		misfitBudget = 1.0 / 100
	)
	share := c.stages[w.stage].share * c.effort
	if c.isRugged() {
		share *= ruggedEffort
	}
	patience := int(math.Ceil(share * float64(c.explorer.Patience())))
	switch {
	case c.challenger:
		return w.misses >= fewestMisses && c.spent()-w.lastGain >= c.challenge
	case w.misses == max(patience/ifSettled, 1) && c.hasExplainedAll(w), c.keepsReturning(w):
		return true
	case w.misses >= fewestMisses && c.spent()-w.lastGain >= share*fruitlessBudget*c.Budget:
		return true
	case w.misses > patience && c.spent()-w.lastGain >= share*misfitBudget*c.Budget:
		return true
	case w.misses == patience && !c.explorer.Misfits(c.X):
		return true
	case w.misses == patience:
		w.misses++ // so that the residuals are looked at once
	}
	return w.misses >= ifMisfit*patience
}

// Where no two chains of a network have met, a few long and warm walks get further than many short ones.
const ruggedEffort, ruggedHeat = 8, 2

func (c *chain) isRugged() bool {
	const manyParameters = 50 // among which even the first chains are not expected to meet
	return (c.isUnmet || c.index < cycle && c.Dim >= manyParameters) && c.explorer.Grows()
}

// keepsReturning reports whether moves that have scanned the shapes nearly all led back to the lowest point.
// A likelihood goes by the stage before, in which its stand-in scanned them.
func (c *chain) keepsReturning(w *walk) bool {
	const (
		fewestReturns = 3
		leastShare    = 0.75
		dearWork      = 4e6 // estimated nanoseconds, under which more moves on residuals cost too little to save
	)
	isRival := func(m landscape.Minimum) bool { return !c.isLevel(m.F, w.lowest) }
	isUsual := w.returns >= fewestReturns && float64(w.returns) >= leastShare*float64(w.misses) && !slices.ContainsFunc(c.runnersUp, isRival)
	if !c.stages[w.stage].byResiduals {
		return isUsual && c.hasScanned && c.explorer.Scores()
	}
	c.hasScanned = isUsual && c.explorer.HasFewShapes() && !c.Form.Kinked
	return c.hasScanned && c.spent()-w.lastGain >= dearWork
}

// hasExplainedAll reports whether the lowest point is sharp, leaves only noise, and has no other minimum near it.
// Only residuals can tell the first, so on gradients it goes by the stage before.
func (c *chain) hasExplainedAll(w *walk) bool {
	if c.runnersUp != nil || !c.explorer.LeavesOnlyNoise(c.X) {
		return false
	}
	if c.stages[w.stage].byResiduals {
		c.wasSharp = c.explorer.IsSharp(c.X, w.lowest)
	}
	return c.wasSharp
}

// hop makes one move, and descends from there.
func (c *chain) hop(w *walk) {
	copy(c.trial, w.X)
	moved, refutes := true, false
	if w.F >= collapsedF {
		c.explorer.Start(c.trial)
	} else {
		moved, refutes = c.explorer.Move(c.trial, w.F)
	}
	if !refutes || c.challenger { // those that refute are held to a share of the work instead
		w.misses++
	}
	if !moved {
		return
	}
	// Metropolis's rule, at a temperature that lets the chain cross to the nearer of its neighbours.
	threshold := min(w.F, collapsedF) - c.Resolution(min(w.F, collapsedF))
	if c.explorer.Wanders() {
		heat := c.Strategy.Wandering
		if c.isRugged() {
			heat *= ruggedHeat
		}
		threshold += heat * w.rise * c.kit.Random.ExpFloat64()
	}
	found := c.descend(c.trial, threshold, w.lowest)
	if gap := found - w.F; gap > distinct*c.Resolution(w.F) && found < collapsedF {
		w.noteRise(gap)
	}
	if found < max(threshold, w.F) {
		copy(w.X, c.trial)
		w.F = found
	}
	if !refutes && c.isLevel(found, w.lowest) {
		w.returns++
	}
	if !(found < w.lowest) {
		c.remember(c.trial, found, w.lowest)
		return
	}
	if w.lowest-found > gainful*c.Resolution(found) {
		w.misses, w.returns, w.lastGain = 0, 0, c.spent()
	}
	copy(c.trial, c.X)
	copy(c.X, w.X)
	c.remember(c.trial, w.lowest, found)
	w.lowest = found
	if c.stages[w.stage].rows.Count == c.N && c.explorer.SeesF() {
		c.search.improved(found)
	}
}

// isLevel reports whether a rough descent that ends at f may be at the lowest point.
func (c *chain) isLevel(f, lowest float64) bool {
	const share = 5e-5
	size := math.Abs(lowest)
	if c.explorer.Slope != nil {
		size = max(size, c.explorer.Slope.Floor)
	}
	return math.Abs(f-lowest) <= share*size
}

func (w *walk) noteRise(gap float64) {
	const down, up = 0.7, 1.1
	w.rise = cmp.Or(w.rise, gap)
	if gap < w.rise {
		w.rise *= down
	} else {
		w.rise *= up
	}
}

// descend settles x roughly, unless it plainly stays above beat; and finely if it comes to rest below lowest.
func (c *chain) descend(x []float64, beat, lowest float64) float64 {
	const roughly, finely = 1e-5, 1e-8
	e := c.explorer
	outcome := e.Descend(x, local.Goal{Tolerance: roughly, Steps: e.Steps(), Beat: beat, DearStep: e.DearStep()})
	defer func() { c.meet(outcome, lowest) }()
	mayCollapse := outcome.F < beat && e.MayCollapse(outcome)
	if outcome.F < lowest && outcome.Converged || mayCollapse {
		outcome = e.Descend(x, local.To(finely, 2*e.Steps()))
		if c.noteCollapsed(e.Collapsing(x, outcome)) {
			outcome.Converged = false
			return collapsedF
		}
	}
	return outcome.F
}

// meet notes where a descent ended, for the count of different minima.
func (c *chain) meet(outcome local.Outcome, lowest float64) {
	const most = 256
	if outcome.Converged && c.explorer.SeesF() && len(c.met) < most && outcome.F < lowest+c.search.closeTo(outcome.F) {
		c.met = append(c.met, outcome.F)
	}
}

// remember keeps x among the few best minima that are close to the lowest, but no copy of it.
func (c *chain) remember(x []float64, f, lowest float64) {
	const kept = 4
	same := func(other float64) bool { return math.Abs(f-other) <= distinct*c.Resolution(lowest) }
	if slices.ContainsFunc(c.runnersUp, func(m landscape.Minimum) bool { return same(m.F) }) {
		return
	}
	if same(lowest) && assess.IsCopy(x, c.X) || !same(lowest) && !(f < lowest+2*c.Margin(lowest)) {
		return
	}
	c.runnersUp = append(c.runnersUp, landscape.Minimum{X: slices.Clone(x), F: f})
	slices.SortFunc(c.runnersUp, landscape.ByValue)
	c.runnersUp = c.runnersUp[:min(len(c.runnersUp), kept)]
}
