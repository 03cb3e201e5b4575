package landscape

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/objective"
)

// UndefinedError says that no point was found where F is finite.
type UndefinedError struct {
	// Term is one that was not finite at any point tried, or -1.
	Term int
	// Gradient says that F itself was finite, but its gradient was not.
	Gradient bool
	// Infeasible says that no point met the constraints.
	Infeasible bool
}

func (e *UndefinedError) Error() string { return "F is not finite at any point tried" }

// Survey sizes a problem up from random points. Start may be nil. Unless allRows is set, a long table is sampled.
func Survey(p engine.Problem, seed uint64, start []float64, allRows bool) (*Landscape, error) {
	const fewParameters, roughly = 4, 1e-3 // the second is the slack of integrals, which need only show their size
	l := New(p, nil, 0)
	if l.Form = l.Whitened; l.Form.Nested != nil {
		return OfNested(p), nil
	}
	random := rand.New(rand.NewPCG(seed, math.MaxUint64))
	if size := l.commonRows(); !allRows && l.N > 2*size {
		l.Rows = engine.Stratified(l.Rows, size, random)
	}
	l.Budget = budgetFor(l.Cost(l.Rows.Count))
	l.findParts()

	few := l.Rows
	if few.Count > 2*l.FirstRows() {
		few = engine.Stratified(few, l.FirstRows(), random)
	}
	d, sum := l.NewDrawer(random), l.NewSum(few)
	d.Select(few)
	l.Iterates = sum.IsApproximate()
	if l.Iterates { // since a single step can run far past a chain's share
		l.Budget = min(l.Budget, MostBudget/2)
	}
	if l.Form.Accuracy == 0 {
		sum.Tolerate(roughly)
	}
	points := d.finitePoints(sum, start)
	if len(points) < wantedPoints {
		points = d.gainFoothold(sum, points)
	}
	if points == nil {
		x := make([]float64, l.Dim)
		if d.isInfeasible {
			return nil, &UndefinedError{Term: -1, Infeasible: true}
		}
		if term := d.alwaysUndefined(sum, x); term >= 0 || l.Dim < fewParameters {
			return nil, &UndefinedError{Term: term}
		}
		points = []Minimum{{x, 1}} // the chains, which add one term at a time, may yet do better
	}
	l.includeRare(points)
	l.measureUnits(points)
	l.measureSize(points, few)
	return l, nil
}

// OfNested returns the landscape of a nested objective, which knows its own scales.
func OfNested(p engine.Problem) *Landscape {
	l := New(p, p.Whitened.Magnitudes, p.Whitened.Size)
	l.Form, l.Budget = l.Whitened, budgetFor(l.Cost(l.N))
	l.findParts()
	return l
}

// Widened returns the landscape on many more rows, or nil if the chains have all of them already, or more would take too much memory.
func (l *Landscape) Widened(seed uint64) *Landscape {
	const growth, mostCells = 16, 1 << 23
	size := min(growth*l.commonRows(), mostCells/l.Dim)
	if l.Rows.Count == l.N || size < 2*l.Rows.Count {
		return nil
	}
	wide := *l
	wide.IsWidened, wide.Rows, wide.even = true, engine.Rows{Count: l.N}, engine.Rows{}
	if 2*l.N > 3*size {
		wide.even = engine.Stratified(wide.Rows, size, rand.New(rand.NewPCG(seed, math.MaxUint32)))
		wide.Rows = union(wide.even.List, l.rare)
	}
	return &wide
}

// budgetFor allows more work where a gradient costs so much.
func budgetFor(cost float64) float64 {
	const gradients, fewestGradients = 2e4, 100
	return min(max(DefaultBudget, gradients*cost), max(MostBudget, fewestGradients*cost))
}

// FirstRows is how many rows a chain explores on, when there are many more.
func (l *Landscape) FirstRows() int {
	const fewest, perParameter = 1500, 30
	return max(fewest, perParameter*l.Dim)
}

// commonRows is how many rows chains finish on, when there are many more. It is enough to hold a feature that covers one row in a thousand.
func (l *Landscape) commonRows() int {
	const fewest, perRoot, perParameter = 1 << 14, 8, 200
	return max(fewest, int(perRoot*math.Sqrt(float64(l.N))), perParameter*l.Dim)
}

// wantedPoints is how many the scales are measured from.
const wantedPoints = 15

// gainFoothold takes the lowest of too few points, or else seeks one, and returns the points that draws then find.
func (d *Drawer) gainFoothold(sum *engine.Sum, points []Minimum) []Minimum {
	var x []float64
	if points != nil {
		x = slices.MinFunc(points, ByValue).X
	} else {
		x = d.seekFoothold(sum)
	}
	if x == nil {
		return nil
	}
	d.foothold = &foothold{x, sum.Rows()}
	return d.finitePoints(sum, nil)
}

func (d *Drawer) raiseHeights(z []float64) {
	d.ToPlain(z)
	for _, slot := range d.Plain.Linear {
		z[slot] = d.Bounds.Clamp(slot, math.Abs(z[slot]))
	}
	d.FromPlain(z)
}

func (d *Drawer) finitePoints(sum *engine.Sum, start []float64) (points []Minimum) {
	const fewest, most, work = 100, 3000, 3e9
	x, tries := make([]float64, d.Dim), min(max(int(work/d.Cost(sum.Rows().Count)), fewest), most)
	for try := 0; len(points) < wantedPoints && try < tries; try++ {
		d.DrawAll(x)
		if try%2 == 1 && !d.Form.Exact && d.HasShapesByGroup() { // one of which would otherwise be sure to have a mean below 0
			d.raiseHeights(x)
		}
		if try == tries/2 && start != nil {
			d.Hint(x, start)
		}
		if f := sum.Eval(nil, x); kernel.IsFinite(f) {
			points = append(points, Minimum{slices.Clone(x), f})
		}
	}
	return points
}

// alwaysUndefined returns a term that is not finite at any of many points, while another is; or -1.
func (d *Drawer) alwaysUndefined(sum *engine.Sum, x []float64) int {
	const suspects, tries = 20, 200
	hopeless := func(term int) bool {
		for range tries {
			d.DrawAll(x)
			if kernel.IsFinite(sum.Pick(engine.Rows{First: term, Count: 1}).Eval(nil, x)) {
				return false
			}
		}
		return true
	}
	for range suspects {
		d.DrawAll(x)
		if term := sum.FirstUndefined(x); term >= 0 && sum.Rows().Count > 1 && hopeless(term) {
			return term
		}
	}
	return -1
}

func (l *Landscape) measureUnits(points []Minimum) {
	const lowQuantile, aboveLow, fixedWithin = 0.2, 10, 1e-10
	column := make([]float64, len(points))
	quantile := func(share float64, of func(x []float64) float64) float64 {
		for k, point := range points {
			column[k] = of(point.X)
		}
		return rank.Select(column, int(share*float64(len(column))))
	}
	l.Units, l.centres = make([]float64, l.Dim), make([]float64, l.Dim)
	for i := range l.Units {
		if !l.Form.Guided && math.IsInf(l.Bounds.Upper[i]-l.Bounds.Lower[i], 0) {
			l.Units[i] = magnitude(l.Form, i) // blind draws say nothing about it
			continue
		}
		centre := quantile(0.5, func(x []float64) float64 { return x[i] })
		spread := 2 * quantile(0.5, func(x []float64) float64 { return math.Abs(x[i] - centre) })
		if l.isLoose(i) { // the height of a steep shape can be absurd, in half the draws or more
			low := quantile(lowQuantile, func(x []float64) float64 { return math.Abs(x[i]) })
			spread = min(spread, cmp.Or(aboveLow*low, spread))
		}
		if l.HasEqualities() && spread < fixedWithin*math.Abs(centre) { // by them, but for rounding
			spread = 0
		}
		l.Units[i], l.centres[i] = cmp.Or(spread, math.Abs(centre), magnitude(l.Form, i)), centre
	}
	if l.Form.Magnitudes != nil && !l.Form.Weighted {
		l.keepUnitsInProportion()
	}
}

// keepUnitsInProportion mends those of parameters that were drawn to match a shape at one row, where it had vanished or blown up.
func (l *Landscape) keepUnitsInProportion() {
	const least, most, remote, frozen = 0.3, 30, 3, 1e-4
	for i, size := range l.Form.Magnitudes {
		isLocation := math.Abs(l.centres[i]) > max(remote*l.Units[i], least*size)
		if !isLocation || l.foothold != nil && l.Form.Variation == 0 { // to which most draws then retreat
			l.Units[i] = max(l.Units[i], min(least*size, l.Bounds.Upper[i]-l.Bounds.Lower[i]))
		}
		// A baseline is the same in every draw whose shape has vanished, and would then seem fixed.
		if spread := size * math.Sqrt(cmp.Or(l.Form.Variation/l.Form.Size, 1)); l.isLoose(i) && l.Units[i] < frozen*spread {
			l.Units[i] = least * spread
		}
		if _, isLinear := slices.BinarySearch(l.Form.Linear, i); isLinear || l.foothold != nil || l.HasEqualities() {
			l.Units[i] = min(l.Units[i], most*size)
		}
	}
}

// measureSize goes by the lowest points, since a start can be worse than the rest by any factor.
func (l *Landscape) measureSize(points []Minimum, rows engine.Rows) {
	const ofLikelihood, hugeMean = 100, 1e3
	slices.SortStableFunc(points, ByValue)
	lowest := points[0]
	gap := points[len(points)/4].F - lowest.F
	l.Size = cmp.Or(min(gap, math.Abs(lowest.F)), math.Abs(lowest.F), 1)
	switch {
	case l.Form.Exact:
		l.Size = cmp.Or(l.Form.Variation, l.Form.Size, lowest.F, 1)
	case l.Kind == objective.Likelihood: // whose level shifts with the units
		l.Size = min(max(l.Size, 1), ofLikelihood)
	case l.Kind == objective.Residual && l.Form.Size > 0:
		l.Size = min(cmp.Or(lowest.F, l.Form.Size), cmp.Or(l.Form.Variation, l.Form.Size))
	case l.N == 1 || l.Size > hugeMean: // any other mean over rows is judged by its margin
		l.Size = min(l.Size, l.sizeBelow(lowest.X, rows))
	}
}

// sizeBelow returns the size of F where a descent from x begins to slow. Starts that lie on steep
// walls, as overlapping atoms do, are so high that all the minima would look alike from there.
func (l *Landscape) sizeBelow(x []float64, rows engine.Rows) float64 {
	const rounds, usualSteps, alongEdges, nudge, aboveValue = 40, 10, 200, 1e-6, 100
	d := l.NewLBFGS(l.Form, rows, l.Units, 1)
	d.Floor = 0
	steps := usualSteps
	if d.Edge != nil { // whose bending keeps steps short
		steps = alongEdges
	}
	f, before := d.Value(x), math.Inf(1)
	for round := 0; round < rounds && math.Abs(f) < before/2; round++ {
		before, f = math.Abs(f), d.Descend(x, local.To(0, steps)).F
	}
	// Where F falls to 0 its value says nothing, and its bend must serve.
	point, bend := make([]float64, l.Dim), -2*f
	for _, side := range [...]float64{nudge, -nudge} {
		kernel.AddScaled(point, l.Units, side, x)
		l.Bounds.Project(point)
		if d.Edge != nil {
			d.Edge.Restore(point)
		}
		bend += d.Value(point)
	}
	size := aboveValue * math.Abs(f)
	if size <= math.Abs(bend) {
		size = math.Abs(bend) / (nudge * nudge)
	}
	if !(size > 0) {
		return math.Inf(1)
	}
	return size
}

// findParts takes a model's terms, its groups, or else single coordinates.
func (l *Landscape) findParts() {
	l.PartOf = make([][]int, l.Dim)
	add := func(part []int) {
		l.Parts = append(l.Parts, part)
		for _, i := range part {
			if l.PartOf[i] == nil {
				l.PartOf[i] = part
			}
		}
	}
	for _, block := range l.Form.Blocks {
		add(block.All)
	}
	if l.Form.Guided {
		l.Loose = slices.DeleteFunc(slices.Clone(l.Form.Linear), func(i int) bool { return l.PartOf[i] != nil })
	}
	if len(l.Loose) > ManyLinear { // they have no minima of their own to be drawn out of, so one turn serves them all
		add(l.Loose)
	} else if l.Parts == nil {
		for _, group := range l.Groups {
			add(group)
		}
	}
	for i := range l.Dim {
		if l.PartOf[i] == nil {
			add([]int{i})
		}
	}
}
