package search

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
}

func (e *UndefinedError) Error() string { return "F is not finite at any point tried" }

// defaultBudget is the estimated nanoseconds of work that a search may spend; a problem with costly gradients gets more.
const defaultBudget = 8e9

// survey sizes the problem up from random points: the units of its coordinates, the scale of F, and the budget.
func (s *search) survey() error {
	s.chooseForm()
	s.rows = engine.Rows{Count: s.N}
	random := rand.New(rand.NewPCG(s.Seed, math.MaxUint64))
	if size := s.commonRows(); s.Method != engine.GLD && s.N > 2*size {
		s.rows = engine.Stratified(s.rows, size, random)
	}
	const ceiling, gradients = 1e11, 2e4
	s.budget = min(max(defaultBudget, gradients*s.Cost(s.rows.Count)), max(ceiling, 100*s.Cost(s.rows.Count)))
	s.budget = cmp.Or(s.Budget, s.budget)
	s.findGroups()

	const wanted, tries = 15, 3000
	few := s.rows
	if few.Count > 2*s.firstRows() {
		few = engine.Stratified(few, s.firstRows(), random)
	}
	d := s.newDrawer(random)
	sum := engine.NewSum(s.evaluator, few, s.Dim, 1)
	d.choose(few)
	var points [][]float64
	var values []float64
	x := make([]float64, s.Dim)
	for try := 0; len(values) < wanted && try < tries; try++ {
		if d.drawAll(x); try == tries/2 && s.Start != nil {
			s.hint(x)
		}
		if f := sum.Eval(nil, x); kernel.IsFinite(f) {
			points, values = append(points, slices.Clone(x)), append(values, f)
		}
	}
	if values == nil {
		if term := alwaysUndefined(sum, d, x); term >= 0 || s.Dim < 4 {
			return &UndefinedError{Term: term}
		}
		points, values = [][]float64{x}, []float64{1} // the chains, which add one term at a time, may yet do better
	}
	s.measureUnits(points)
	defer func() {
	}()
	defer func() {
	}()
	defer func() {
	}()
	lowest := points[slices.Index(values, slices.Min(values))]
	slices.Sort(values)
	// The low end is used, since a start can be worse than the rest by any factor.
	s.size = cmp.Or(min(values[len(values)/4]-values[0], math.Abs(values[0])), 1)
	if s.exact() {
		s.size = cmp.Or(s.form.Size, values[0], 1)
	} else if s.Kind == objective.Likelihood {
		s.size = min(s.size, 100)
	} else if s.N == 1 || s.size > 1e3 { // a mean over rows is judged by its margin, unless it is huge
		s.size = min(s.size, s.sizeBelow(lowest, few))
	}
	return nil
}

// sizeBelow returns the size of F where a descent from x begins to slow. Starts that lie on steep
// walls, as overlapping atoms do, are so high that all the minima would look alike from there.
func (s *search) sizeBelow(x []float64, rows engine.Rows) float64 {
	const rounds, steps, nudge = 40, 10, 1e-6
	d, _ := s.newDescent(s.evaluator, rows, s.units, 1)
	d.Floor = 0
	f, before := d.Value(x), math.Inf(1)
	for round := 0; round < rounds && math.Abs(f) < before/2; round++ {
		before, f = math.Abs(f), d.Descend(x, local.Goal{Steps: steps, Beat: math.Inf(1)}).F
	}
	// Where F falls to 0 its value says nothing, and its bend must serve.
	point, bend := make([]float64, s.Dim), -2*f
	for _, side := range [...]float64{nudge, -nudge} {
		kernel.AddScaled(point, s.units, side, x)
		s.Bounds.Project(point)
		bend += d.Value(point)
	}
	size := 100 * math.Abs(f)
	if size <= math.Abs(bend) {
		size = math.Abs(bend) / (nudge * nudge)
	}
	if !(size > 0) {
		return math.Inf(1)
	}
	return size
}

func (s *search) chooseForm() {
	if s.form = s.Whitened; s.without(Whitening) {
		s.form = s.Plain
	}
	if s.form != nil && s.without(Projection) {
		form := *s.form
		form.Linear, form.Blocks = nil, slices.Clone(form.Blocks)
		for i := range form.Blocks {
			form.Blocks[i].Amplitudes, form.Blocks[i].Shape, form.Blocks[i].Inner = nil, form.Blocks[i].All, false
		}
		s.form = &form
	}
}

// firstRows is how many rows a chain explores on, when there are many more.
func (s *search) firstRows() int { return max(1500, 30*s.Dim) }

// commonRows is how many rows chains finish on, when there are many more. It is enough to hold a feature that covers one row in a thousand.
func (s *search) commonRows() int {
	return max(1<<14, int(8*math.Sqrt(float64(s.N))), 200*s.Dim)
}

func (s *search) evaluator() engine.Evaluator { return s.EvaluatorsIn(s.form)() }

// hint overwrites x with the caller's start, where there is one.
func (s *search) hint(x []float64) {
	s.toPlain(x)
	for i, v := range s.Start {
		if !math.IsNaN(v) {
			x[i] = v
		}
	}
	s.Bounds.Project(x)
	s.fromPlain(x)
}

func (s *search) toPlain(x []float64) {
	if s.form != s.Plain {
		s.form.Coordinates.ToPlain(x)
	}
}

func (s *search) fromPlain(x []float64) {
	if s.form != s.Plain {
		s.form.Coordinates.FromPlain(x)
	}
}

const fewLinear, manyLinear = 3, 16

// isMostlyLinear reports whether residuals that only stand in for F have many linear parameters and no shapes to place.
// Solving for those at every point is dear, so one descent must serve.
func (s *search) isMostlyLinear() bool {
	const fewCells = 32
	hasShape := func(b objective.Block) bool { return b.Amplitudes != nil || b.Cells > fewCells }
	return !s.exact() && len(s.form.Linear) > manyLinear && !slices.ContainsFunc(s.form.Blocks, hasShape)
}

// findGroups lists what a move may redraw: a model's terms, its groups, or else single coordinates.
func (s *search) findGroups() {
	s.groupOf = make([][]int, s.Dim)
	join := func(group []int) {
		s.groups = append(s.groups, group)
		for _, i := range group {
			if s.groupOf[i] == nil {
				s.groupOf[i] = group
			}
		}
	}
	if s.form != nil {
		for _, block := range s.form.Blocks {
			join(block.All)
		}
	}
	if s.anchored() {
		s.loose = slices.DeleteFunc(slices.Clone(s.form.Linear), func(i int) bool { return s.groupOf[i] != nil })
	}
	if len(s.loose) > manyLinear { // they have no minima of their own to be drawn out of, so one turn serves them all
		join(s.loose)
	} else if s.groups == nil {
		for _, group := range s.Groups {
			join(group)
		}
	}
	for i := range s.Dim {
		if s.groupOf[i] == nil {
			join([]int{i})
		}
	}
}

func (s *search) measureUnits(points [][]float64) {
	s.units = make([]float64, s.Dim)
	column := make([]float64, len(points))
	for i := range s.units {
		for k, point := range points {
			column[k] = point[i]
		}
		centre := median(column)
		for k := range column {
			column[k] = math.Abs(column[k] - centre)
		}
		spread := 2 * median(column)
		if slices.Contains(s.loose, i) { // the height of a steep shape can be absurd, in half the draws or more
			for k, point := range points {
				column[k] = math.Abs(point[i])
			}
			spread = min(spread, cmp.Or(10*rank.Select(column, len(column)/5), spread))
		}
		if s.units[i] = cmp.Or(spread, math.Abs(centre), 1); !s.anchored() && math.IsInf(s.Bounds.Upper[i]-s.Bounds.Lower[i], 0) {
			s.units[i] = 1 // blind draws say nothing about it
		}
	}
}

// anchored reports whether the model can draw values that suit its data.
func (s *search) anchored() bool { return s.form != nil && s.form.Guided && !s.without(Anchors) }

// alwaysUndefined returns a term that is not finite at any of many points, while another is; or -1.
func alwaysUndefined(sum *engine.Sum, d *drawer, x []float64) int {
	const suspects, tries = 20, 200
	hopeless := func(term int) bool {
		for range tries {
			if d.drawAll(x); kernel.IsFinite(sum.Pick(engine.Rows{First: term, Count: 1}).Eval(nil, x)) {
				return false
			}
		}
		return true
	}
	for range suspects {
		d.drawAll(x)
		if term := sum.FirstUndefined(x); term >= 0 && sum.Rows().Count > 1 && hopeless(term) {
			return term
		}
	}
	return -1
}
