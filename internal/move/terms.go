package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// These moves take terms out of a sum of squares, and put them back where the residuals need them most.

// How often a refit does each of these.
const (
	takesWeakest    = 0.4 // the term that is worth least, in place of the next
	takesTwo        = 0.25
	leavesIn        = 0.4 // keeps the term while its new place is chosen, so that it does not come straight back
	relaxesRest     = 0.5 // descends without the term
	looksAheadIn    = 0.5 // lets every other parameter make room for a shape, if the term was left in
	looksAheadOut   = 0.3 // and if it was not
	imitates        = 0.6 // copies the term that plays the same part for another group
	keepsSome       = 0.3 // draws only some of a shape
	borrows         = 0.5 // takes shapes from donors, if there are any
	aimsAtMisfit    = 0.5 // draws a position near a large residual
	skipsScreening  = 0.1 // for an inner term, whose linearisation can mislead
	lendingRank     = 10
	relaxationSteps = 4
	roughly         = 1e-3
)

// squares is the state of an explorer on residuals.
type squares struct {
	// quick is for screening and annealing. With many rows it sees only some.
	full, quick *local.LevenbergMarquardt
	quickRows   engine.Rows
	batches     *engine.Batches
	grad        []float64
	groups      *sweeper // nil unless they are searched one by one
	// branched is nil until cuts are tried, which they are for each kink in turn.
	branched *local.LevenbergMarquardt
	kinkTurn int
	// grower is nil until spare terms are lent.
	grower  *grower
	canGrow bool

	// affordable is the most shapes that a screening may try.
	affordable int

	held    []bool
	worth   []float64
	worthAt float64 // the F at which worth was measured
}

func (e *Explorer) useResiduals() {
	const leastBatch, rowsPerParameter = 256, 16 // the metric needs its own rows
	s := &squares{full: e.NewLevenbergMarquardt(e.Form, e.rows, 1), quickRows: e.rows, held: make([]bool, e.Dim), worth: make([]float64, len(e.Form.Blocks))}
	s.quick, s.canGrow = s.full, e.growable() != nil
	s.groups = newSweeper(e, s.full)
	if e.IsWidened {
		s.full.HoldAllRows()
	} else if s.groups == nil && e.rows.Count > local.MostHeld {
		s.quickRows = engine.Stratified(e.rows, local.MostHeld/2, e.Random)
		s.quick = e.NewLevenbergMarquardt(e.Form, s.quickRows, 1)
	}
	s.full.Stop, s.affordable = e.Stop, e.affordableShapes(s.quickRows.Count)
	if e.Form.Guided {
		s.full.Units, s.quick.Units = e.Units, e.Units
	}
	e.squares, e.descent, e.value = s, s.full, s.quick.Estimate
	e.Select(s.quickRows)
	e.choosePlan(max(leastBatch, rowsPerParameter*e.Dim), func() bool { return false })
	if e.Plan.Method != engine.GLD {
		s.batches = engine.NewBatches(e.rows, e.Plan.Batch, e.batches)
	}
	if e.Plan.Method == engine.SVRGLD && e.Form.Exact {
		e.estimator = engine.NewEstimator(e.Plan, e.NewSum(e.rows), e.Dim, e.batches)
		s.grad = make([]float64, e.Dim)
	}
}

// affordableShapes are fewer where each row is dear, as an integral is. Screening would otherwise cost many descents.
func (e *Explorer) affordableShapes(rows int) int {
	const usualRow, fewest = 100, 192 // estimated nanoseconds of a gradient, and shapes
	if most := e.Form.MostDraws; most > 0 {
		return most
	}
	return max(int(float64(Default.Shapes)*usualRow*float64(rows)/e.Cost(rows)), fewest)
}

func (s *squares) spent() local.Tally {
	tally := s.full.Spent()
	if s.quick != s.full {
		tally.Add(s.quick.Spent())
	}
	if s.grower != nil {
		tally.Add(s.grower.Spent())
	}
	if s.branched != nil {
		tally.Add(s.branched.Spent())
	}
	return tally
}

func (e *Explorer) patienceOnResiduals() int {
	const rowsPerMove, usual, perTerm, mostRounds = 8, 4, 3, 4
	if e.squares.full.Searched() == 0 {
		return 0
	}
	if e.hasGroups() {
		return e.patienceOnGroups()
	}
	moves := min(1+e.Selected/rowsPerMove, usual) // a few rows make few basins
	for _, block := range e.Form.Blocks {
		moves += perTerm * min(1+block.Cells/Default.Shapes, mostRounds)
	}
	return moves
}

func (e *Explorer) startOnResiduals(x []float64) {
	const fewShapes, heat = 2, 0.1
	if e.IsMostlyLinear() {
		e.build(x, fewShapes)
		return
	}
	if e.hasGroups() {
		e.startGroups(x)
		return
	}
	e.build(x, e.Shapes)
	if e.makes("anneal") {
		e.annealInGaussNewton(x, heat)
	}
}

// build puts the model together a term at a time, each the best of up to so many shapes.
func (e *Explorer) build(x []float64, shapes int) {
	const ifGrouped, ifUndefined = 32, 100
	blocks := e.Form.Blocks
	if slices.ContainsFunc(blocks, func(b objective.Block) bool { return b.Role != 0 }) {
		e.bestOf(x, ifGrouped, ifUndefined, e.DrawAll, e.value)
		return // each group's term is there already
	}
	e.bestOf(x, 1, ifUndefined, e.DrawAll, e.value)
	for b := range blocks {
		e.remove(x, b, true)
	}
	var shared []int // by the terms, so that they show only once one is there
	isEmpty := true
	for b, block := range blocks {
		if isEmpty && block.Amplitudes == nil {
			shared = append(shared, block.Shape...)
		}
		if isEmpty && block.Amplitudes != nil && shared != nil && !block.Inner {
			e.remove(x, b, false)
			e.bestDraw(x, slices.Concat(shared, block.Shape), min(shapes, 2*block.Cells), e.value)
		} else {
			e.place(x, b, shapes, false)
		}
		isEmpty = isEmpty && block.Amplitudes == nil
		if b < len(blocks)-1 {
			e.relax(x)
		}
	}
}

func (e *Explorer) relax(x []float64) { e.squares.quick.Descend(x, local.To(roughly, relaxationSteps)) }

// remove takes a block's term out of the model, or puts it back.
func (e *Explorer) remove(x []float64, b int, out bool) {
	s, block := e.squares, &e.Form.Blocks[b]
	if block.Amplitudes == nil {
		return
	}
	for _, slot := range block.All {
		s.held[slot] = out
	}
	if out {
		for _, slot := range block.Amplitudes {
			x[slot] = e.Bounds.Clamp(slot, 0)
		}
	}
	s.quick.Hold(s.held)
}

// place gives a block the best of up to so many shapes, and puts it back if it was removed.
func (e *Explorer) place(x []float64, b, shapes int, lookAhead bool) {
	s, block := e.squares, &e.Form.Blocks[b]
	if block.Role != 0 && e.Chance(imitates) {
		e.Imitate(x, block, e.Random.IntN(len(e.Form.Blocks)))
		e.Confine(x)
		return
	}
	params := block.Shape
	if !s.held[params[0]] && len(params) > 1 && e.Chance(keepsSome) {
		params = e.some(params)
	}
	shapes = min(shapes, block.Cells, e.squares.affordable)
	screens := e.Form.Guided && block.Amplitudes != nil && !(block.Inner && e.Chance(skipsScreening))
	found := screens && s.quick.Screen(x, b, shapes, lookAhead, e.proposer(b, params))
	e.remove(x, b, false)
	e.Confine(x)
	if found && (!block.Inner || kernel.IsFinite(e.value(x))) {
		return
	}
	if block.Inner {
		params = block.All
	}
	e.bestDraw(x, params, shapes, e.value)
}

// proposer returns a source of shapes for a block, of which it draws params.
func (e *Explorer) proposer(b int, params []int) func(x []float64) {
	block := &e.Form.Blocks[b]
	borrowing, listens := len(e.Donors) > 0 && e.Chance(borrows), block.Periodic && slices.Contains(params, block.Position)
	return func(x []float64) {
		if listens {
			e.Listen(b, e.squares.quick.Unexplained())
			listens = false
		}
		if like := &e.Form.Blocks[e.Random.IntN(len(e.Form.Blocks))]; borrowing && like.Kind == block.Kind {
			e.Copy(x, block.Shape, e.Donor(lendingRank), like.Shape)
			return
		}
		focus := e.Random.IntN(e.Selected)
		if e.Chance(aimsAtMisfit) {
			focus = e.squares.quick.Focus(e.Random.Float64())
		}
		e.DrawNear(x, params, focus)
	}
}

// some returns a random part of params, which is never empty.
func (e *Explorer) some(params []int) []int {
	kept := params[e.Random.IntN(len(params))]
	return slices.DeleteFunc(slices.Clone(params), func(slot int) bool { return slot != kept && e.Chance(0.5) })
}

// refitTerms gives one or two terms new shapes.
func (e *Explorer) refitTerms(x []float64, f float64) bool {
	s, count := e.squares, len(e.Form.Blocks)
	if count == 0 {
		return false
	}
	if s.worthAt != f {
		s.quick.Worth(s.worth, x)
		s.worthAt = f
	}
	chosen := []int{e.nextTurn(count)}
	if weakest := slices.Index(s.worth, slices.Min(s.worth)); weakest >= 0 && count > 2 && e.Chance(takesWeakest) {
		chosen[0] = weakest
	}
	if other := e.Random.IntN(count); other != chosen[0] && e.Chance(takesTwo) {
		chosen = append(chosen, other)
	}
	if len(chosen) == 1 && e.Chance(leavesIn) {
		e.place(x, chosen[0], e.shapesToRefit(chosen[0]), e.Chance(looksAheadIn))
		return true
	}
	for _, b := range chosen {
		e.remove(x, b, true)
	}
	if count > len(chosen) && e.Chance(relaxesRest) {
		e.relax(x)
	}
	for _, b := range chosen {
		e.place(x, b, e.shapesToRefit(b), e.Chance(looksAheadOut))
	}
	return true
}

// shapesToRefit are few for a large term with no amplitude, such as a circuit. The best of many draws is then
// hardly a better start than the best of a few, and costs several descents.
func (e *Explorer) shapesToRefit(b int) int {
	const manyParameters, few = 4, 8
	block := &e.Form.Blocks[b]
	if block.Amplitudes == nil && len(block.Shape) >= manyParameters && e.Plain.Waves == nil && e.Form.MostDraws == 0 {
		return few
	}
	return e.Shapes
}

// LeastWorth estimates how far F would rise from f, its value at x, without the weakest term.
// One that has no amplitude is put elsewhere. Gradients and groups cannot tell, and give 0.
func (e *Explorer) LeastWorth(x []float64, f float64) float64 {
	const tries = 2
	s := e.squares
	if s == nil || e.hasGroups() {
		return 0
	}
	s.quick.Worth(s.worth, x)
	least := math.Inf(1)
	for b, block := range e.Form.Blocks {
		least = min(least, s.worth[b])
		if block.Amplitudes == nil {
			copy(e.next, x)
			e.bestDraw(e.next, block.Shape, tries, e.value)
			least = min(least, e.value(e.next)-f)
		}
	}
	return least
}
