package assess

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Control is how the caller runs and stops the work.
type Control struct {
	Workers int
	Stop    func() bool
	// Allowance, unless 0, is the most work that Judge may do.
	Allowance float64
	// Follow, if set, is given each descent by gradients that is made, in order.
	Follow func(*landscape.LBFGS)
}

const (
	// finest is the tolerance of a final descent.
	finest = 1e-13
	// A step of Levenberg-Marquardt is worth so many of L-BFGS.
	gradientSteps = 10
	// mostCurved is the most parameters for which the Hessian is formed. Past it, nothing is quadratic in their number.
	mostCurved = 400
)

// A polisher descends carefully, in one form, on some rows.
type polisher struct {
	*landscape.Landscape
	Control
	form    *objective.Form
	rows    engine.Rows
	units   []float64
	slope   *landscape.LBFGS
	squares *local.LevenbergMarquardt // nil unless the form is exact
	descent local.Descender
	holder  Holder // the descent, if it is one
}

// A Holder is a descent that can keep the marked parameters still, or none if it is given nil.
type Holder interface {
	local.Descender
	Hold(held []bool)
}

// newPolisher returns one for points near z, which is in the chains' coordinates.
func newPolisher(l *landscape.Landscape, c Control, form *objective.Form, rows engine.Rows, z []float64) *polisher {
	p := &polisher{Landscape: l, Control: c, form: form, rows: rows, units: l.UnitsNear(z)}
	if form != l.Form {
		p.units = plainUnits(l, p.units, z)
	}
	p.slope = l.NewLBFGS(form, rows, p.units, c.Workers)
	p.slope.Stop, p.descent = c.Stop, p.slope
	if p.slope.Sum.IsApproximate() { // whose cost is known only by trying
		p.slope.Sum.Eval(make([]float64, len(z)), z)
		p.slope.Cost = max(p.slope.Cost, p.slope.Sum.Work())
	}
	if c.Follow != nil {
		c.Follow(p.slope)
	}
	if form.Exact {
		p.squares = l.NewLevenbergMarquardt(form, rows, c.Workers)
		p.squares.Stop, p.descent, p.holder = c.Stop, p.squares, p.squares
	}
	return p
}

// plainUnits carries the units over from the chains' coordinates. The parts of one may cancel, so it takes the larger of two mixtures.
func plainUnits(l *landscape.Landscape, units, z []float64) []float64 {
	const unevenness = 0.5
	even, uneven := slices.Clone(units), slices.Clone(units)
	for i := range uneven {
		uneven[i] *= 1 + unevenness*scatter(i)
	}
	l.Tangent(even, z)
	l.Tangent(uneven, z)
	for i := range even {
		if even[i] = max(math.Abs(even[i]), math.Abs(uneven[i])); even[i] == 0 || !kernel.IsFinite(even[i]) {
			even[i] = 1
		}
	}
	return even
}

func (p *polisher) value(x []float64) float64 { return p.descent.Value(x) }

func (p *polisher) descend(x []float64, tolerance float64, steps int) local.Outcome {
	const ofSolver = 1e-11 // below which a gain is the solver's error
	if p.holder == nil {
		steps *= gradientSteps
	}
	if p.holder == nil && p.slope.Sum.IsApproximate() {
		tolerance = max(tolerance, ofSolver)
	}
	return p.descent.Descend(x, local.To(tolerance, steps))
}

// descendHolding descends with some parameters held where they are, and returns F.
func (p *polisher) descendHolding(x []float64, goal local.Goal, slots ...int) float64 {
	const history = 20
	if p.holder != nil {
		held := make([]bool, p.Dim)
		for _, slot := range slots {
			held[slot] = true
		}
		p.holder.Hold(held)
		defer p.holder.Hold(nil)
		return p.holder.Descend(x, goal).F
	}
	pinned, err := pin(p.Bounds, x, slots)
	if err != nil {
		return math.Inf(1)
	}
	pinned.Project(x)
	goal.Steps *= gradientSteps
	if p.slope.Edge != nil || p.form.Nested != nil { // x may lie beyond an edge, and have to go along it
		narrowed := *p.Landscape
		narrowed.Bounds = pinned
		d := narrowed.NewLBFGS(p.form, p.rows, p.units, p.Workers)
		d.Stop = p.Stop
		defer func() { p.slope.Evaluations.Add(d.Spent()) }()
		return d.Descend(x, goal).F
	}
	d := local.NewLBFGS(p.slope.Eval, pinned, p.units, history)
	d.Floor, d.Stop = p.slope.Floor, p.Stop
	return d.Descend(x, goal).F
}

// pin returns a region in which some parameters cannot leave their values at x.
func pin(r *region.Region, x []float64, slots []int) (*region.Region, error) {
	bounds := r.Bounds
	bounds.Lower, bounds.Upper = slices.Clone(bounds.Lower), slices.Clone(bounds.Upper)
	for _, slot := range slots {
		bounds.Lower[slot], bounds.Upper[slot] = x[slot], x[slot]
	}
	return region.New(bounds, len(x))
}

// steps is how many a final descent may take: hundreds if they are cheap.
func (p *polisher) steps() int {
	const ofBudget, fewest, most = 0.01, 12, 500
	return min(max(int(ofBudget*p.Budget/p.slope.Cost), fewest), most)
}

func (p *polisher) spent() local.Tally {
	tally := p.slope.Spent()
	if p.squares != nil {
		tally.Add(p.squares.Spent())
	}
	return tally
}

// heldFace is the face on which every bound that x touches holds.
func (p *polisher) heldFace(x []float64) *region.Face {
	face := p.Bounds.NewFace()
	face.Find(x, make([]float64, p.Dim))
	return face
}

// sharpen takes x from where F shows no more gain to where the gradient vanishes,
// and returns the curvature there.
func (p *polisher) sharpen(x []float64) *Curvature {
	newtonSteps, rounding := 2, 1e-15
	if p.HasEqualities() { // the tangents hold only at x, and F varies within the tolerance
		newtonSteps, rounding = 1, 10*engine.Met
	}
	if p.form.Nested != nil { // whose descent is as exact as its values
		newtonSteps = 0
	}
	if p.squares != nil {
		p.squares.Sharpen(x, p.steps()/4)
	}
	c := p.curvature(x)
	if c == nil {
		return nil
	}
	if p.form.Guided && p.N > 1 {
		if beside := p.besideFold(x, c); beside != nil {
			return cmp.Or(p.differenced(beside, p.findEdge(x, p.heldFace(x).Basis()), foldedRise*p.Margin(p.value(x))), c)
		}
	}
	grad, trial := make([]float64, p.Dim), make([]float64, p.Dim)
	for step := 0; p.squares == nil && step < newtonSteps && !p.Stop(); step++ {
		f := p.slope.Eval(grad, x)
		c.Solve(trial, grad)
		kernel.Sub(trial, x, trial)
		if p.Bounds.Outside(trial) < 0 && (!p.HasEqualities() || p.slope.Edge.Restore(trial)) && p.value(trial) <= f+rounding*math.Abs(f) {
			copy(x, trial)
		}
	}
	return c
}

// inPlain converts the axes of the curvature at z, in place.
func (p *polisher) inPlain(c *Curvature, z []float64) *Curvature {
	for _, axis := range c.Axes {
		p.Tangent(axis, z)
	}
	return c
}

func (p *polisher) curvature(x []float64) *Curvature {
	const shortRise, floorOfValue = 1e-10, 1e-3 // differences change F by a small share of its size
	if p.Dim > mostCurved {
		return nil
	}
	edge := p.findEdge(x, p.heldFace(x).Basis())
	basis := edge.basis
	if len(basis) == 0 {
		return &Curvature{}
	}
	if p.form.Exact || p.form.Squares {
		triangle := p.triangle(x, basis)
		if p.Stop() {
			return nil
		}
		return OfResiduals(triangle, basis, 2/float64(p.rows.Count))
	}
	return p.differenced(x, edge, shortRise*max(p.Size, floorOfValue*math.Abs(p.value(x))))
}

// differenced returns the whole Hessian along an edge, by steps that change F by about rise, or across kinks by a few margins.
func (p *polisher) differenced(x []float64, edge edgeFace, rise float64) *Curvature {
	const manyRows = 20_000
	gradient := func(grad, x []float64) bool {
		return !p.Stop() && p.Bounds.Outside(x) < 0 && kernel.IsFinite(p.slope.Eval(grad, x)+kernel.Sum(grad))
	}
	slope, wide := p.lagrangian(edge, gradient), wideMargins*p.MarginOn(p.rows.Count, p.value(x))
	if p.form.Nested != nil { // which is smooth, but not to the last digits
		const shortest, perAccuracy = 3e-3, 300 // standard errors
		step := max(shortest, perAccuracy*p.form.Nested.Accuracy*float64(p.N))
		units, rise := make([]float64, p.Dim), step*step/float64(p.N)
		kernel.Affine(units, p.units, math.Sqrt(rise/p.Size)/FirstStep, 0)
		return alongOwnAxes(OfGradient(slope, x, edge.basis, units, rise), slope, x, units, rise)
	}
	if p.form.Creased && p.rows.Count >= manyRows && wide > 0 { // whose kinks lie so close that even a short step may cross some
		return acrossKinks(slope, x, edge.basis, p.units, wide)
	}
	return OfKinkedGradient(slope, x, edge.basis, p.units, rise, wide)
}

// inFitted returns some directions in those of the fitted parameters that any of them moves, and lists these. The slopes of the others need not be finite.
func (p *polisher) inFitted(basis [][]float64) (directions kernel.Matrix, used []int32) {
	for k, slot := range p.form.Fitted {
		if slices.ContainsFunc(basis, func(direction []float64) bool { return direction[slot] != 0 }) {
			used = append(used, int32(k))
		}
	}
	directions = kernel.Matrix{Rows: len(basis), Cols: len(used), Stride: len(used)}
	for _, direction := range basis {
		for _, k := range used {
			directions.Data = append(directions.Data, direction[p.form.Fitted[k]])
		}
	}
	return directions, used
}

// triangle reduces the Jacobian along basis, a chunk of rows at a time. It is incomplete once the work is stopped.
func (p *polisher) triangle(x []float64, basis [][]float64) [][]float64 {
	const chunk, chunksPerPiece, mostPieces = 512, 64, 16
	p.slope.Evaluations.Gradients += int64(p.rows.Count)
	if p.form.Sparsity != nil {
		var t Triangle
		t.Add(local.NewJacobian(p.form, p.form.NewProbe(), p.Dim).ReduceAlong(p.rows, x, basis))
		return t.Columns()
	}
	directions, used := p.inFitted(basis)
	chunks := (p.rows.Count + chunk - 1) / chunk
	pieces := make([]Triangle, min(1+chunks/chunksPerPiece, mostPieces))
	parallel.For(len(pieces), p.Workers, func(_, piece int) {
		jacobian := p.Jacobians.Take(p.form, p.Dim)
		defer p.Jacobians.Return(jacobian)
		var room []float64
		along := make([][]float64, len(basis))
		for i := piece; i < chunks && !p.Stop(); i += len(pieces) {
			jacobian.Select(p.rows.Part(i*chunk, min(chunk, p.rows.Count-i*chunk)))
			cells := jacobian.FillAll(x)
			if size := len(basis) * cells.Cols; len(room) < size {
				room = memory.Aligned(size)
			}
			product := kernel.Matrix{Data: room, Rows: len(basis), Cols: cells.Cols, Stride: cells.Cols}
			if used != nil {
				kernel.Product(product, directions, cells, used)
			}
			for j := range along {
				along[j] = product.Row(j)
			}
			pieces[piece].Add(along)
		}
	})
	if p.Stop() {
		return nil
	}
	for _, piece := range pieces[1:] {
		pieces[0].Add(piece.Columns())
	}
	return pieces[0].Columns()
}
