package move

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/objective"
)

// Kit is what the explorers of one chain have in common.
type Kit struct {
	*landscape.Drawer
	Strategy
	// Method forces the estimator of the anneals, unless it is 0.
	Method engine.Method
	// Stop is asked before each step of a descent, and Halted, which is cheaper, before smaller pieces of work.
	Stop, Halted func() bool
	// Doubt is the work of the moves that try to refute a minimum, over that of the usual ones.
	Doubt float64
	// Donors are other chains' ends, lowest first, from which terms may be borrowed.
	Donors []landscape.Minimum

	noise   *engine.Noise
	batches kernel.Stream
	volley  *volley // nil unless it makes them
}

// NewKit returns one with the random streams of a chain.
func NewKit(l *landscape.Landscape, strategy Strategy, seed uint64, chain int) *Kit {
	noise, batches := engine.Streams(seed, chain)
	return &Kit{
		Drawer:   l.NewDrawer(rand.New(rand.NewPCG(seed, uint64(chain)))),
		Strategy: strategy,
		noise:    engine.NewNoise(l.Dim, noise),
		batches:  batches,
	}
}

// Donor picks one at random, of about the given rank.
func (k *Kit) Donor(rank float64) []float64 {
	return k.Donors[int(rank*k.Random.ExpFloat64())%len(k.Donors)].X
}

// An Explorer moves and descends on some rows: by the residuals, or by the gradient of F.
type Explorer struct {
	*Kit
	Experience
	// Plan is that of its Langevin steps, once it has chosen one.
	Plan engine.Plan
	// Slope is nil on residuals, and squares on gradients.
	Slope   *landscape.LBFGS
	squares *squares
	scorer  *scorer // nil unless F is a robust loss, or a likelihood whose information is known

	rows      engine.Rows
	descent   local.Descender
	value     func(x []float64) float64 // for screening
	estimator *engine.Estimator
	ordered   *local.Jacobian // on the neighbours, once that is wanted
	drawn     float64         // the drawer's work before this explorer began
	volleyed  local.Tally
	singles   float64 // the share of the parts that are single coordinates

	kin     []*objective.Block // terms that have another like them
	lattice *lattice

	moves      int       // made so far
	workOf     []float64 // each move, with the descents after it
	last       int       // the move that was made last, or -1
	workBefore float64   // that move

	learn func(*Explorer, float64) // of the last move
	left  float64                  // the F that it left

	point, best, next, pull, root []float64
}

// Experience is what an explorer has learnt that is worth handing on.
type Experience struct {
	// Round lists the parts that are still to be redrawn, before any is again.
	Round []int
	// Temperature is that at which an anneal leaves its basin one time in three.
	Temperature            float64
	AnnealGains, ScanGains int
	Metric                 []float64
}

// roughSlack is that of approximate values which only rank draws, or steer an anneal.
const roughSlack = 1e-4

// Explore returns an explorer of some rows, by their residuals or else by the gradient.
func (k *Kit) Explore(rows engine.Rows, byResiduals bool) *Explorer {
	vector := func() []float64 { return memory.Aligned(k.Dim) }
	e := &Explorer{Kit: k, rows: rows, drawn: k.Work(), point: vector(), best: vector(), next: vector(), pull: vector(), root: vector()}
	e.kin, e.workOf, e.last = e.findKin(), make([]float64, len(k.Moves)), -1
	if byResiduals {
		e.useResiduals()
		return e
	}
	e.Slope = k.NewLBFGS(k.Form, rows, k.Units, 1)
	e.Slope.Stop = k.Stop
	e.Slope.Sum.Tolerate(roughSlack)
	e.descent, e.value = e.Slope, e.Slope.Value
	e.useScoring()
	for _, part := range k.Parts {
		if len(part) == 1 {
			e.singles++
		}
	}
	e.singles /= float64(len(k.Parts))
	k.Select(rows)
	return e
}

// Learnt returns a copy of the explorer's experience. On residuals nothing lasts.
func (e *Explorer) Learnt() Experience {
	if e.Slope == nil {
		return Experience{}
	}
	learnt := e.Experience
	learnt.Round, learnt.Metric = slices.Clone(e.Round), slices.Clone(e.Slope.LearntMetric())
	return learnt
}

// Recall takes up what Learnt returned.
func (e *Explorer) Recall(learnt Experience) {
	if e.Slope != nil {
		e.Experience = learnt
		e.Slope.SetMetric(learnt.Metric)
	}
}

// Spent returns the work so far.
func (e *Explorer) Spent() (tally local.Tally) {
	if e.Slope != nil {
		tally = e.Slope.Spent()
	} else {
		tally = e.squares.spent()
	}
	if e.scorer != nil {
		tally.Add(e.scorer.Spent())
	}
	tally.Add(e.volleyed)
	const moveCost = 500 // so that even a move that finds nowhere to go uses up some of the budget
	tally.Work += e.Work() - e.drawn + moveCost*float64(e.moves)
	if e.estimator != nil {
		count := e.estimator.Evaluations
		tally.Add(local.Tally{Gradients: count, Work: float64(count) * e.Cost(e.rows.Count) / float64(e.rows.Count)})
	}
	return tally
}

// Close hands the explorer's memory on to others. It can then do nothing more.
func (e *Explorer) Close() {
	if s := e.squares; s != nil {
		e.Jacobians.Return(s.full.Jacobians()...)
		if s.quick != s.full {
			e.Jacobians.Return(s.quick.Jacobians()...)
		}
		if s.branched != nil {
			e.Jacobians.Return(s.branched.Jacobians()...)
		}
	}
	if e.scorer != nil {
		e.Jacobians.Return(e.scorer.Jacobians()...)
	}
	if e.ordered != nil {
		e.Jacobians.Return(e.ordered)
	}
}

// Watch has a function told the point and F after each step of a descent on all the explorer's rows.
func (e *Explorer) Watch(watch func(x []float64, f float64)) {
	switch {
	case e.Slope != nil:
		e.Slope.Watch = watch
	case e.Form.Exact:
		e.squares.full.Watch = func(x []float64, f float64) {
			if e.squares.full.RowCount() == e.rows.Count { // tracking descends on a few
				watch(x, f)
			}
		}
	}
}

// SeesF reports whether the explorer's values are those of F, and not of squares that stand in for it.
func (e *Explorer) SeesF() bool { return e.Slope != nil || e.Form.Exact }

// Value returns F, about as a descent from x would begin. It may solve for the linear parameters.
func (e *Explorer) Value(x []float64) float64 { return e.descent.Value(x) }

// Descend moves x to the nearby minimum.
func (e *Explorer) Descend(x []float64, goal local.Goal) local.Outcome {
	const change = 1e4 // resolutions, since the descent after a move is rough
	if e.Slope != nil {
		e.Slope.SetUnits(e.UnitsNear(x))
	}
	if e.Slope != nil && e.Slope.Sum.IsApproximate() {
		if e.Kind == objective.Likelihood { // whose minima are told apart by their margin
			goal.Tolerance = max(goal.Tolerance, local.FineSlack)
		}
		e.Slope.Sum.Tolerate(goal.Tolerance)
		defer e.Slope.Sum.Tolerate(roughSlack)
	}
	descend := e.descent.Descend
	if e.scorer != nil {
		descend = e.descendOnLikelihood
	}
	outcome := descend(x, goal)
	if e.learn != nil {
		e.learn(e, (e.left-outcome.F)/(change*e.Resolution(e.left)))
		e.learn = nil
	}
	return outcome
}

// Steps is the length of an ordinary descent.
func (e *Explorer) Steps() int {
	const onResiduals, onGradients, perCoordinate, mostCoordinates = 25, 200, 2, 200
	if e.Slope == nil {
		return onResiduals
	}
	return onGradients + perCoordinate*min(e.Dim, mostCoordinates)
}

// DearStep is the work of a step far beyond the usual, as where an integrand has hundreds of waves. It is 0 for
// a solver, whose stiff regions may well hold the minimum.
func (e *Explorer) DearStep() float64 {
	const gradients = 10
	if !e.Iterates || e.Form.Accuracy > 0 {
		return 0
	}
	return gradients * e.Cost(e.rows.Count)
}

// Patience is how many moves in a row may fail before a chain ends.
func (e *Explorer) Patience() int {
	const ifSwept, ifLarge, least, perPart, perAtom, mostParts = 3, 8, 12, 3, 4, 100
	switch {
	case e.Slope == nil:
		return e.patienceOnResiduals()
	case isNested(e):
		return max(e.Form.Nested.Starts-1, min(e.Form.Nested.Guesses, 1))
	case e.scoresGroups():
		return ifSwept
	case e.IsLarge() || e.HasShapesByGroup(): // whose stand-in has swept them
		return ifLarge
	case e.IsCluster():
		return least + perAtom*min(len(e.Parts), mostParts)
	}
	return least + perPart*min(len(e.Parts), mostParts)
}

// Wanders reports whether it pays to go on from a worse minimum at times. It does not where scans do most of
// the good: there F is a sum of parts, and a chain that took worse values in each would never have them all at their best.
func (e *Explorer) Wanders() bool { return e.ScanGains == 0 || e.AnnealGains > 2*e.ScanGains }

// Start replaces x with a promising point.
func (e *Explorer) Start(x []float64) {
	switch {
	case e.Slope == nil:
		e.startOnResiduals(x)
	case isNested(e):
		e.reseed(x, 0)
	default:
		e.restart(x, 0)
	}
	if hasVolleys(e) {
		copy(e.next, x)
		if e.fire(e.next, math.NaN(), e.DrawAll) && e.value(e.next) < e.Descend(x, local.To(roughly, e.Steps())).F {
			copy(x, e.next)
		}
	}
}

// bestOf changes x count times, or more until F is finite, and keeps the lowest outcome.
func (e *Explorer) bestOf(x []float64, count, most int, change func(x []float64), value func(x []float64) float64) {
	least := math.Inf(1)
	for try := 0; try < count || math.IsInf(least, 1) && try < most; try++ {
		copy(e.point, x)
		change(e.point)
		if f := value(e.point); f < least || try == 0 {
			least = f
			copy(e.best, e.point)
		}
		if e.Halted() {
			break
		}
	}
	copy(x, e.best)
}

// bestDraw gives params the best of count draws.
func (e *Explorer) bestDraw(x []float64, params []int, count int, value func(x []float64) float64) {
	const ifUndefined = 10
	draw := func(x []float64) {
		e.Draw(x, params)
		e.Confine(x)
	}
	e.bestOf(x, count, ifUndefined*count, draw, value)
}

// nextTurn goes round count things in random order, so that none is passed over.
func (e *Explorer) nextTurn(count int) int {
	if len(e.Round) == 0 {
		e.Round = e.Random.Perm(count)
	}
	next := e.Round[0]
	e.Round = e.Round[1:]
	return next
}
