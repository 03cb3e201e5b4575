package landscape

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// Edge is a problem's constraints on some rows, in the coordinates of a form, with a descent that can follow them.
type Edge struct {
	*local.SQP
	constraints objective.Constraints
	equalities  int
	form        *objective.Form
	rows        engine.Rows
	units       []float64
	size        float64 // of F's change over the units
	plain       []float64
	cost        float64 // of the values
	// collisions counts the points beyond the edge that the present descent has tried.
	collisions int
}

// NewEdge returns nil if there are no constraints, or too many parameters for a dense metric.
func (l *Landscape) NewEdge(form *objective.Form, rows engine.Rows, units []float64, eval func(grad, x []float64) float64) *Edge {
	const ofGradient = 0.3
	constraints := l.AllConstraints()
	if constraints == nil || l.Dim > engine.MostConstrained {
		return nil
	}
	e := &Edge{constraints: constraints, equalities: len(l.Equalities), form: form, rows: rows, units: units, size: cmp.Or(l.Size, 1),
		plain: make([]float64, l.Dim), cost: ofGradient * l.Cost(rows.Count)}
	e.SQP = local.NewSQP(eval, e, l.Bounds)
	return e
}

func (e *Edge) inPlain(z []float64) []float64 {
	copy(e.plain, z)
	if e.form.Coordinates != nil {
		e.form.Coordinates.ToPlain(e.plain)
	}
	return e.plain
}

// Equalities is that of local.Constraints.
func (e *Edge) Equalities() int { return e.equalities }

// Values is that of local.Constraints.
func (e *Edge) Values(z []float64) []float64 {
	e.Work += e.cost
	return e.constraints.Values(e.rows, e.inPlain(z))
}

// Gradient is that of local.Constraints.
func (e *Edge) Gradient(grad []float64, i int, z []float64) (clearance float64) {
	const ofUnits = 1e-13
	x, ofTerms := e.inPlain(z), 1e-14
	if i < e.equalities {
		ofTerms = engine.Met
	}
	e.constraints.Gradient(grad, e.rows, i, x)
	for j, slope := range grad {
		clearance += ofTerms * math.Abs(slope*x[j])
	}
	if e.form.Coordinates != nil {
		e.form.Coordinates.PullBack(grad, x)
	}
	for j, slope := range grad {
		clearance += ofUnits * math.Abs(slope) * min(e.units[j], max(math.Abs(z[j]), magnitude(e.form, j)))
	}
	return clearance
}

// Touches reports whether a constraint that has some value at z is just met there, and overwrites grad with its gradient.
func (e *Edge) Touches(grad []float64, i int, z []float64, value float64) bool {
	const clearances = 1e4
	return value >= -clearances*e.Gradient(grad, i, z)
}

// Involved lists the coordinates in which a gradient is not 0.
func Involved(grad []float64) (slots []int) {
	for slot, slope := range grad {
		if slope != 0 {
			slots = append(slots, slot)
		}
	}
	return slots
}

// Restore moves z to a point nearby that meets the constraints, and reports whether it found one.
func (e *Edge) Restore(z []float64) bool {
	if e.Admits(z) {
		return true
	}
	e.SetUnits(e.units)
	return e.SQP.Restore(z)
}

// notice is told of each value of F. It does nothing on a nil Edge.
func (e *Edge) notice(z []float64, f float64) {
	if e != nil && !kernel.IsFinite(f) && slices.ContainsFunc(e.Values(z), func(g float64) bool { return g > 0 }) {
		e.collisions++
	}
}

// Descend moves x to the nearby minimum. Once L-BFGS keeps running into the edge of the domain, SQP takes over.
func (d *LBFGS) Descend(x []float64, goal local.Goal) local.Outcome {
	const mostCollisions, fine = 12, 1e-9
	e := d.Edge
	if d.dense != nil {
		return d.descendDensely(x, goal)
	}
	if e == nil {
		return d.LBFGS.Descend(x, goal)
	}
	defer func() {
		d.Evaluations.Add(e.Tally)
		e.Tally = local.Tally{}
	}()
	stop, journal := d.Stop, d.Journal
	e.collisions, e.Stop, e.Floor = 0, stop, d.Floor
	if e.equalities > 0 { // every straight step would leave them
		return d.descendWithin(x, goal)
	}
	d.Stop = func() bool { return e.collisions >= mostCollisions || stop != nil && stop() }
	d.Journal = nil // a bookmark does not hold the collisions, so such a descent is resumed from its start
	outcome := d.LBFGS.Descend(x, goal)
	if !kernel.IsFinite(outcome.F) && e.collisions > 0 && e.Restore(x) { // it began beyond the edge
		outcome = d.LBFGS.Descend(x, goal)
	}
	d.Stop, d.Journal = stop, journal
	isRough := goal.Tolerance > fine // or it must end on the edge, and not just short of it
	settled := e.collisions == 0 || isRough && e.collisions < mostCollisions && (outcome.Converged || outcome.Abandoned)
	if !settled && kernel.IsFinite(outcome.F) {
		return d.descendWithin(x, goal)
	}
	return outcome
}

// descendWithin moves x to where it meets the constraints, if it does not, and descends by SQP.
func (d *LBFGS) descendWithin(x []float64, goal local.Goal) local.Outcome {
	e, units := d.Edge, make([]float64, len(x))
	e.Restore(x)
	kernel.Affine(units, e.units, 1/math.Sqrt(e.size), 0)
	e.SetUnits(units)
	return e.Descend(x, d.Gradient(), goal)
}

// Confine also moves x onto any equalities, which it cannot meet by chance.
func (d *Drawer) Confine(x []float64) {
	d.Landscape.Confine(x)
	if d.HasEqualities() {
		d.MakeUp(x, d.All)
	}
}

// MakeUp changes only some coordinates of x, so that it meets the constraints if they can do that.
func (d *Drawer) MakeUp(x []float64, slots []int) {
	all, units := d.unitsSoFar(), make([]float64, d.Dim)
	for _, slot := range slots {
		units[slot] = all[slot]
	}
	edge := d.NewEdge(d.Form, d.Rows, units, nil)
	edge.Restore(x)
	d.work += edge.Work
}

// unitsSoFar are the magnitudes until the survey has measured them.
func (d *Drawer) unitsSoFar() []float64 {
	if d.Units != nil {
		return d.Units
	}
	units := make([]float64, d.Dim)
	for i := range units {
		units[i] = magnitude(d.Form, i)
	}
	return units
}
