package search

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// A residualTerrain moves about a sum of squares, a term at a time.
type residualTerrain struct {
	*walker
	squares *local.LevenbergMarquardt
	// quick is for screening and annealing. With many rows it sees only some.
	quick     *local.LevenbergMarquardt
	quickRows engine.Rows
	batches   *engine.Batches
	estimator *engine.Estimator

	held        []bool
	worth       []float64
	worthAt     float64 // the F at which worth was measured
	point, best []float64
	grad        []float64
	mostShapes  int
	turn        []int // blocks still to be redrawn in this round
}

func (s *search) newSquares(form *objective.Form, rows engine.Rows, workers int) *local.LevenbergMarquardt {
	probes := []objective.Probe{form.NewProbe()}
	for rows.Count > local.MostHeld && len(probes) < workers {
		probes = append(probes, form.NewProbe())
	}
	return local.NewLevenbergMarquardt(form, s.Bounds, rows, probes...)
}

func (w *walker) newResidualTerrain(rows engine.Rows) *residualTerrain {
	t := &residualTerrain{walker: w, squares: w.newSquares(w.form, rows, 1), quickRows: rows, mostShapes: mostShapes, held: make([]bool, w.Dim),
		worth: make([]float64, len(w.form.Blocks)), point: make([]float64, w.Dim), best: make([]float64, w.Dim)}
	if t.quick = t.squares; rows.Count > local.MostHeld {
		t.quickRows = engine.Stratified(rows, local.MostHeld/2, w.random)
		t.quick = w.newSquares(w.form, t.quickRows, 1)
	}
	t.squares.Stop = w.stopped
	if w.anchored() {
		t.squares.Units, t.quick.Units = w.units, w.units
	}
	w.choose(t.quickRows)
	// The metric needs its own rows, so a batch is no use below several for each parameter.
	plan := w.plan(rows.Count, max(256, 16*w.Dim), func() bool { return false })
	if w.end.Plan = plan; plan.Method != engine.GLD {
		t.batches = engine.NewBatches(rows, plan.Batch, w.batches)
	}
	if plan.Method == engine.SVRGLD && w.exact() {
		t.estimator = engine.NewEstimator(plan, engine.NewSum(w.evaluator, rows, w.Dim, 1), w.Dim, w.batches)
		t.grad = make([]float64, w.Dim)
	}
	return t
}

// plan chooses the estimator of an anneal over n rows: all of them if they are few,
// a plain batch if its noise is below the thermal noise, and else a batch against a snapshot.
func (s *search) plan(n, batch int, noisy func() bool) engine.Plan {
	plan := engine.Plan{Method: s.Method, Batch: min(batch, max(n/2, 1))}
	switch {
	case s.Method != 0:
	case n < max(8*batch, 2000):
		plan.Method = engine.GLD
	case noisy():
		plan.Method = engine.SVRGLD
	default:
		plan.Method = engine.SGLD
	}
	switch plan.Method {
	case engine.GLD:
		plan.Batch = 0
	case engine.SVRGLD:
		plan.Epoch = max(n/plan.Batch, 1)
	}
	return plan
}

func (t *residualTerrain) tally() local.Tally {
	tally := t.squares.Spent()
	if t.quick != t.squares {
		add(&tally, t.quick.Spent())
	}
	if t.estimator != nil {
		add(&tally, local.Tally{Gradients: t.estimator.Evaluations, Work: float64(t.estimator.Evaluations) * t.Cost(t.N) / float64(t.N)})
	}
	return tally
}

func (t *residualTerrain) settle(x []float64, goal local.Goal) local.Outcome {
	return t.squares.Descend(x, goal)
}

func (t *residualTerrain) patience() int {
	if t.squares.Searched() == 0 {
		return 0
	}
	moves := min(1+t.among/8, 4) // a few rows make few basins
	for _, block := range t.form.Blocks {
		moves += 3 * min(1+block.Cells/mostShapes, 4)
	}
	return moves
}

func (t *residualTerrain) wanders() bool { return true }

// Its solvers learn nothing that lasts, and a new round of the blocks does as well as the rest of the old one.
func (t *residualTerrain) lore() lore  { return lore{} }
func (t *residualTerrain) recall(lore) {}

const mostShapes = 1024

func (t *residualTerrain) shapes(block *objective.Block) int {
	if t.without(Screening) {
		return 1
	}
	return min(block.Cells, t.mostShapes)
}

// remove takes a block's term out of the model, or puts it back.
func (t *residualTerrain) remove(x []float64, b int, out bool) {
	block := &t.form.Blocks[b]
	if block.Amplitudes == nil {
		return
	}
	for _, slot := range block.All {
		t.held[slot] = out
	}
	for _, slot := range block.Amplitudes {
		if out {
			x[slot] = t.Bounds.Clamp(slot, 0)
		}
	}
	t.quick.Hold(t.held)
}

func (t *residualTerrain) begin(x []float64) {
	if t.isMostlyLinear() {
		t.build(x, 2)
		return
	}
	t.build(x, mostShapes)
	t.shake(x, 4, 0.1)
}

// build puts the model together a term at a time, each where the residuals need it most.
func (t *residualTerrain) build(x []float64, shapes int) {
	blocks := t.form.Blocks
	t.mostShapes = shapes
	defer func() { t.mostShapes = mostShapes }()
	tries, least := 1, math.Inf(1)
	if slices.ContainsFunc(blocks, func(b objective.Block) bool { return b.Role != 0 }) {
		tries = 32
	}
	for try := 0; try < tries || math.IsInf(least, 1) && try < 100; try++ {
		t.drawAll(t.point)
		if f := t.quick.Value(t.point); f < least || try == 0 {
			least = f
			copy(x, t.point)
		}
	}
	if tries > 1 {
		return // each group's term is there already
	}
	for b := range blocks {
		t.remove(x, b, true)
	}
	for b := range blocks {
		t.redraw(x, b, false)
		if b < len(blocks)-1 {
			t.quick.Descend(x, local.Goal{Tolerance: 1e-3, Steps: 4, Beat: math.Inf(1)})
		}
	}
}

// redraw gives a block a new shape, and puts it back if it was removed.
func (t *residualTerrain) redraw(x []float64, b int, lookAhead bool) {
	block := &t.form.Blocks[b]
	if block.Role != 0 && t.chance(0.6) {
		t.imitate(x, block, t.random.IntN(len(t.form.Blocks)))
		t.confine(x)
		return
	}
	params := block.Shape
	if !t.held[params[0]] && len(params) > 1 && t.chance(0.3) {
		params = t.some(params)
	}
	borrows := len(t.forebears) > 0 && t.chance(0.5)
	propose := func(x []float64) {
		if like := &t.form.Blocks[t.random.IntN(len(t.form.Blocks))]; borrows && like.Kind == block.Kind {
			lender := t.forebear(10).X
			for k, slot := range block.Shape {
				x[slot] = t.Bounds.Clamp(slot, lender[like.Shape[k]])
			}
			return
		}
		focus := t.random.IntN(t.among)
		if t.chance(0.5) {
			focus = t.quick.Focus(t.random.Float64())
		}
		t.drawNear(x, params, focus)
	}
	found := block.Amplitudes != nil && !(block.Inner && t.chance(0.1)) && t.quick.Screen(x, b, t.shapes(block), lookAhead, propose)
	t.remove(x, b, false)
	if t.confine(x); !found || block.Inner && !kernel.IsFinite(t.quick.Value(x)) {
		if block.Inner {
			params = block.All
		}
		t.bestOf(x, t.best, t.point, params, t.shapes(block), t.quick.Value)
	}
}

// some returns a random part of params.
func (d *drawer) some(params []int) []int {
	kept := d.random.IntN(len(params))
	return slices.DeleteFunc(slices.Clone(params), func(slot int) bool { return slot != params[kept] && d.chance(0.5) })
}

// bestOf redraws params count times, and leaves the lowest in x. The other two points are scratch space.
func (d *drawer) bestOf(x, best, point []float64, params []int, count int, value func([]float64) float64) {
	least := math.Inf(1)
	copy(best, x)
	for try := 0; (try < count || math.IsInf(least, 1) && try < 10*count) && !d.halted.Load(); try++ {
		copy(point, x)
		d.draw(point, params)
		d.confine(point)
		if f := value(point); f < least {
			least = f
			copy(best, point)
		}
	}
	copy(x, best)
}

func (t *residualTerrain) move(x []float64, f float64) bool {
	blocks := t.form.Blocks
	if t.without(Redraws) || t.chance(0.15) {
		t.shake(x, 4, t.logUniform(0.03, 3))
		return true
	}
	if t.form.Warped && t.form.Neighbours != nil && !t.without(Tracking) && t.chance(0.4) {
		t.track(x)
		return true
	}
	if t.worthAt != f {
		t.quick.Worth(t.worth, x)
		t.worthAt = f
	}
	chosen := []int{t.nextBlock()}
	if weakest := slices.Index(t.worth, slices.Min(t.worth)); len(blocks) > 2 && t.chance(0.4) {
		chosen[0] = weakest
	}
	if other := t.random.IntN(len(blocks)); other != chosen[0] && t.chance(0.25) {
		chosen = append(chosen, other)
	}
	if len(chosen) == 1 && t.chance(0.4) {
		// The term stays in while its new place is chosen, so that it does not come straight back.
		t.redraw(x, chosen[0], t.chance(0.5))
		return true
	}
	for _, b := range chosen {
		t.remove(x, b, true)
	}
	if len(blocks) > len(chosen) && t.chance(0.5) {
		t.quick.Descend(x, local.Goal{Tolerance: 1e-3, Steps: 4, Beat: math.Inf(1)})
	}
	for _, b := range chosen {
		t.redraw(x, b, t.chance(0.3))
	}
	return true
}

// track fits a short stretch of the rows afresh, and follows the phase outwards as the stretch grows.
func (t *residualTerrain) track(x []float64) {
	const growth = 1.4
	rows := t.form.Neighbours
	centre := t.random.IntN(len(rows))
	first := t.logUniform(min(3*float64(t.Dim), float64(len(rows))), max(float64(len(rows))/4, 1))
	for size := first; int(size) < len(rows); size *= growth {
		from := min(max(centre-int(size)/2, 0), len(rows)-int(size))
		stretch := engine.Rows{Count: int(size), List: rows[from:][:int(size)]}
		t.quick.Select(stretch)
		if size == first {
			t.choose(stretch)
			t.build(x, int(size))
		}
		t.quick.Descend(x, local.Goal{Tolerance: 1e-3, Steps: 8, Beat: math.Inf(1)})
	}
	t.quick.Select(t.quickRows)
	t.choose(t.quickRows)
}

// misfits reports whether neighbouring residuals are so alike that the model may be in the wrong basin.
func (t *residualTerrain) misfits(x []float64) bool {
	rows := t.form.Neighbours
	if len(rows) < 30 || !t.exact() {
		return false
	}
	sheet := local.NewJacobian(t.form, t.form.NewProbe(), t.Dim)
	sheet.Select(engine.Rows{Count: len(rows), List: rows})
	r := sheet.Fill(x, nil, objective.LinearColumns).Row(0)[:len(rows)]
	squares := kernel.Dot(r, r)
	return squares > 1e-12*t.size*float64(len(r)) && kernel.Dot(r[1:], r) > 0.4*squares
}

// leastWorth estimates how far F would rise from f, its value at x, without the weakest term. One that has no amplitude is put elsewhere.
func (t *residualTerrain) leastWorth(x []float64, f float64) float64 {
	const tries = 2
	t.quick.Worth(t.worth, x)
	least := math.Inf(1)
	for b, block := range t.form.Blocks {
		if least = min(least, t.worth[b]); block.Amplitudes == nil {
			copy(t.trial, x)
			t.bestOf(t.trial, t.best, t.point, block.Shape, tries, t.quick.Value)
			least = min(least, t.quick.Value(t.trial)-f)
		}
	}
	return least
}

// nextBlock goes round the blocks in random order, so that none is passed over.
func (t *residualTerrain) nextBlock() int { return t.nextOf(&t.turn, len(t.form.Blocks)) }

func (d *drawer) nextOf(turn *[]int, count int) int {
	if len(*turn) == 0 {
		*turn = d.random.Perm(count)
	}
	next := (*turn)[0]
	*turn = (*turn)[1:]
	return next
}

// shake anneals in the Gauss-Newton metric. At a heat of 1 the thermal energy is about F itself.
func (t *residualTerrain) shake(x []float64, steps int, heat float64) {
	f := t.quick.Value(x)
	if t.quick.Searched() == 0 || !kernel.IsFinite(f) {
		return
	}
	if t.estimator != nil {
		t.estimator.Restart()
	}
	solver := t.quick
	if t.batches == nil {
		solver = t.squares
	}
	hot := heat * f / float64(t.quick.Searched())
	t.anneal(x, steps, 0.7, hot, hot/3, func(pull, shake, x []float64, progress float64) bool {
		if t.batches != nil {
			solver.Select(t.batches.Draw())
		}
		if t.estimator != nil {
			t.estimator.Estimate(t.grad, x)
		} else if !(solver.Value(x) < 30*f) {
			return false
		}
		return kernel.IsFinite(solver.Precondition(pull, shake, x, t.grad, 0.1))
	})
	t.quick.Select(t.quickRows)
}
