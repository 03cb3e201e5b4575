// Package landscape sizes a problem up before it is searched: its coordinates, their units, the scale
// of F, and the values that suit each parameter. The search and the judging of its answer share this.
package landscape

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// Minimum is a point, and F there.
type Minimum struct {
	X []float64
	F float64
}

// Clone returns a copy with a point of its own.
func (m Minimum) Clone() Minimum { return Minimum{slices.Clone(m.X), m.F} }

// ByValue orders minima from the lowest.
func ByValue(a, b Minimum) int { return cmp.Compare(a.F, b.F) }

// Landscape is a problem with its scales. Its forms are never nil. It does not change once it is made.
type Landscape struct {
	engine.Problem
	// Form is the one that chains work in.
	Form *objective.Form
	// Units has a sensible size for a change in each of its coordinates, and Size one for a change in F.
	Units []float64
	Size  float64
	// Rows are those on which chains are compared.
	Rows engine.Rows
	// IsWidened says that fewer rows would show too little, so that every move must see all of those.
	IsWidened bool
	// even has those of them that were drawn evenly, if rare ones have been added.
	even engine.Rows
	rare []int
	// Budget is the work that a search may do, in estimated nanoseconds.
	Budget float64
	// Iterates says that the work of an evaluation varies, and may be great.
	Iterates bool

	// Parts lists what a move may redraw together, and PartOf the first that holds each parameter.
	Parts, PartOf [][]int
	// Loose lists the linear parameters that belong to no term with a shape.
	Loose []int

	// Jacobians are those that nothing is using.
	Jacobians *local.Pool

	centres  []float64 // of the draws; nil without a survey
	foothold *foothold // nil unless F is finite at few random points
}

// DefaultBudget is the work of a search. Costly gradients raise it, up to MostBudget.
const DefaultBudget, MostBudget = 8e9, 1e11

// New returns a landscape in the plain parameters, on all the rows, with the given scales.
func New(p engine.Problem, units []float64, size float64) *Landscape {
	if p.Plain == nil {
		p.Plain = new(objective.Form)
		p.Whitened = p.Plain
	}
	return &Landscape{Problem: p, Form: p.Plain, Units: units, Size: size, Rows: engine.Rows{Count: p.N}, Budget: DefaultBudget, Jacobians: new(local.Pool)}
}

// Evaluator returns one that works in the chains' coordinates.
func (l *Landscape) Evaluator() engine.Evaluator { return l.EvaluatorsIn(l.Form)() }

// NewSum returns F over some rows, in the chains' coordinates.
func (l *Landscape) NewSum(rows engine.Rows) *engine.Sum {
	return engine.NewSum(l.Evaluator, rows, l.Dim, 1)
}

// ToPlain converts a point from the chains' coordinates, in place.
func (l *Landscape) ToPlain(z []float64) {
	if c := l.Form.Coordinates; c != nil {
		c.ToPlain(z)
	}
}

// FromPlain undoes ToPlain.
func (l *Landscape) FromPlain(x []float64) {
	if c := l.Form.Coordinates; c != nil {
		c.FromPlain(x)
	}
}

// Tangent converts a direction at z from the chains' coordinates, in place.
func (l *Landscape) Tangent(direction, z []float64) {
	if c := l.Form.Coordinates; c != nil {
		c.Tangent(direction, z)
	}
}

// Hint overwrites z with the plain values of start that are not NaN.
func (l *Landscape) Hint(z, start []float64) {
	l.ToPlain(z)
	for i, v := range start {
		if !math.IsNaN(v) {
			z[i] = v
		}
	}
	l.Bounds.Project(z)
	l.FromPlain(z)
}

// magnitude is a coordinate's order of size, or 1 if the form does not know.
func magnitude(form *objective.Form, i int) float64 {
	if form.Magnitudes == nil {
		return 1
	}
	return form.Magnitudes[i]
}

// Span is how far coordinate i might sensibly go from x.
func (l *Landscape) Span(x []float64, i int) float64 {
	const openReach = 3
	if width := l.Bounds.Upper[i] - l.Bounds.Lower[i]; !math.IsInf(width, 0) {
		return width / 2
	}
	return openReach * max(math.Abs(x[i]), l.Units[i])
}

// UnitsNear returns Units, changed where draws from all over say little about z: an amplitude can dwarf those of shapes
// that blew up, and would then seem fixed; so can a precision; and a rate may lie in any decade.
func (l *Landscape) UnitsNear(z []float64) []float64 {
	const dwarfs, share = 100, 0.1
	units, isShared := l.Units, true
	for slot := 0; l.Form.Fitted != nil && slot < len(z); slot++ {
		size := math.Abs(z[slot])
		_, isLinear := slices.BinarySearch(l.Form.Linear, slot)
		_, isFitted := slices.BinarySearch(l.Form.Fitted, slot)
		mayDwarf := isLinear && !l.isLoose(slot) || !isFitted && l.Form.Guided && size > dwarfs*magnitude(l.Form, slot)
		if mayDwarf && size > dwarfs*units[slot] || isFitted && engine.IsLogarithmic(l.Form, l.Bounds, slot) {
			if isShared {
				units, isShared = slices.Clone(units), false
			}
			units[slot] = share * size
		}
	}
	return units
}

// FarOut lists the coordinates of z, other than linear ones and phases, that lie at a vast distance from all sensible values.
func (l *Landscape) FarOut(z []float64) (slots []int) {
	const vast = 1e4 // units
	for i, centre := range l.centres {
		if l.Form.Guided && math.Abs(z[i]-centre) > vast*max(l.Units[i], math.Abs(centre)) && !slices.Contains(l.Form.Linear, i) && !l.IsPhase(i) {
			slots = append(slots, i)
		}
	}
	return slots
}

func (l *Landscape) isLoose(slot int) bool {
	_, found := slices.BinarySearch(l.Loose, slot)
	return found
}

// IsPhase reports whether whole turns of a parameter make no difference.
func (l *Landscape) IsPhase(slot int) bool {
	return slices.ContainsFunc(l.Plain.Waves, func(w objective.Wave) bool { return w.Phase == slot && w.Free })
}

// These counts of parameters set kinds of problem apart.
const (
	fewLinear       = 3
	fewCoordinates  = 5
	ManyLinear      = 16
	manyParameters  = 100 // as a classifier, a network or a factorisation has, whose weights lie near 0
	manyCoordinates = 1000
)

// IsCluster reports whether F is a function of groups such as atoms.
func (l *Landscape) IsCluster() bool { return l.N == 1 && len(l.Groups) > 0 && len(l.Groups[0]) > 1 }

// IsCoverable reports whether there are so few coordinates that blind draws can cover the region.
func (l *Landscape) IsCoverable() bool { return l.Dim <= fewCoordinates }

// IsThorough reports whether the moves can reach every part of the region that matters.
func (l *Landscape) IsThorough() bool { return l.IsInformed() || l.IsCoverable() }

// IsInformed reports whether the objective says where to look, so that no draw is blind.
func (l *Landscape) IsInformed() bool { return l.Form.Guided || l.Form.Nested != nil }

// IsLarge reports whether a change to a few coordinates would be lost in the cost of a descent.
func (l *Landscape) IsLarge() bool {
	return l.Dim > manyCoordinates || l.N > 1 && !l.IsInformed() && l.Dim > manyParameters
}

// IsVast reports whether a sum has so many terms and parameters that a search should pass over it seldom.
func IsVast(n, dim int) bool {
	const manyRows, dozens, rowsPerParameter = 4_000, 24, 50
	return dim >= dozens && n >= max(manyRows, rowsPerParameter*dim)
}

// SuitsDynamics reports whether Langevin steps on batches should lead the search.
func (l *Landscape) SuitsDynamics() bool {
	return IsVast(l.N, l.Dim) && (l.Form.Weighted || l.Redundant) && !l.Coupled && !l.IsConstrained() && l.NewConstraints == nil
}

// HasManyGroups reports whether nothing may be done for one group at a time that costs a pass over all the rows.
func (l *Landscape) HasManyGroups() bool {
	const manyBlocks = 64
	return l.Form.Sparsity != nil && len(l.Form.Blocks) > manyBlocks
}

// HasShapesByGroup reports whether each of many groups has a shape to place, which the residuals can do for all at once.
func (l *Landscape) HasShapesByGroup() bool {
	return local.SolvesByGroup(l.Form, l.Bounds) && slices.ContainsFunc(l.Form.Blocks, func(b objective.Block) bool { return b.Role != 0 })
}

// IsMostlyLinear reports whether residuals that only stand in for F have many linear parameters and no shapes to place.
// Solving for those at every point is dear, so one descent must serve.
func (l *Landscape) IsMostlyLinear() bool {
	const fewCells = 32
	hasShape := func(b objective.Block) bool { return b.Amplitudes != nil || b.Cells > fewCells }
	return !l.Form.Exact && !l.HasShapesByGroup() && len(l.Form.Linear) > ManyLinear && !slices.ContainsFunc(l.Form.Blocks, hasShape)
}

// HasResiduals reports whether F is a sum of squares, or of a robust loss.
func (l *Landscape) HasResiduals() bool { return l.Form.Exact || l.Kind == objective.Residual }

// HugeF is beyond any F that has a minimum.
const HugeF = 1e100

// Resolution is the least difference that tells two minima near f apart.
func (l *Landscape) Resolution(f float64) float64 {
	const (
		ofSquares, squaresFloor = 1e-6, 1e-22
		ofValue, ofSize         = 1e-9, 1e-8
		belowSize, leastOfSize  = 1e4, 1e-3
	)
	if l.Form.Exact {
		return ofSquares*f + squaresFloor*l.Size
	}
	size, least := l.Size, 1.0
	if l.HasResiduals() {
		least = leastOfSize * l.Size
	}
	if l.N > 1 { // a mean over data that is far below the size that the starts suggested is the better guide
		size = min(size, max(belowSize*math.Abs(f), least))
	}
	return ofValue*math.Abs(f) + ofSize*size
}

// Margin is how far above f a minimum can lie and still explain the data about as well.
func (l *Landscape) Margin(f float64) float64 { return l.MarginOn(l.Rows.Count, f) }

// MarginOn is Margin for F on so many rows.
func (l *Landscape) MarginOn(rows int, f float64) float64 {
	// The 95% point of F(1, ν) is about 4 + 30/ν, and that of χ²(1) about 4.
	const critical, smallSample = 4, 30
	n := float64(rows)
	switch {
	case l.HasResiduals():
		freedom := max(n-float64(l.Dim), 1)
		return f * (critical + smallSample/freedom) / freedom
	case l.N > 1:
		return critical / 2 / n
	}
	return 0
}

// Tolerance is how far apart two ends near f may lie, and still count as one minimum.
func (l *Landscape) Tolerance(f float64, converged bool) float64 {
	const (
		ofMargin    = 1.0 / 200 // descents that stall at kinks still agree for all statistical purposes
		unconverged = 100       // on the way to infinity, or at a kink, no two stop at the same place
	)
	tolerance := l.Resolution(f)
	if !l.Form.Exact {
		tolerance = max(tolerance, ofMargin*l.Margin(f))
	}
	if !converged {
		tolerance *= unconverged
	}
	return tolerance
}
