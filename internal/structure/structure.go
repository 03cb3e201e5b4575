// Package structure is what a model can tell the search beyond values and gradients.
// It lets the search use a formula's shape while knowing nothing of formulas.
package structure

import (
	"math/rand/v2"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/region"
)

// MaxParameters is the most that a Form may have.
const MaxParameters = 256

// Provider is an evaluator that knows the structure of its objective.
type Provider interface {
	Structure(bounds *region.Region) *Model
}

// Model describes an objective within given bounds.
type Model struct {
	// Cost estimates the nanoseconds of a gradient over some rows.
	Cost func(rows int) float64
	// Groups lists parameters that belong together, such as the coordinates of one atom.
	Groups [][]int
	// Residual says that F is a mean of residuals' squares, or of a robust loss of them.
	Residual bool
	// Likelihood says that F is a mean negative log density, so that its unit is known.
	Likelihood bool
	// Spreads lists parameters that are the scale of a distribution. Where one falls to 0, a likelihood has no maximum.
	Spreads []int
	// Plain works in the objective's parameters, and Whitened in coordinates that do not depend
	// on the units and offsets of the data. Both are nil for a model too large to analyse.
	Plain, Whitened *Form
}

// Form is an objective in one set of coordinates. Bounded parameters are the same in all.
type Form struct {
	// Exact says that F is the residuals' sum of squares over the number of rows.
	// Otherwise their minimum, if there are any, only lies near that of F.
	Exact bool
	// Size is the mean square of the weighted observations, or 0 if that is not known.
	Size float64
	// Draws says that its probes are guides.
	Draws bool
	// Statements counts the residuals of each row, and Extras those of penalties, which follow them.
	Statements, Extras int
	// Fitted lists the parameters that the residuals depend on, and Linear those in which they are jointly affine.
	Fitted, Linear []int
	// Blocks share out the parameters that are not linear. A block comes after any that holds it.
	Blocks []Block
	Waves  []Wave
	// Warped says that a sine has more than one frequency in its argument, as a chirp or a modulated wave does.
	Warped bool
	// Neighbours lists rows in order of the main predictor.
	Neighbours []int

	// ToPlain and FromPlain convert a point in place.
	ToPlain, FromPlain func(x []float64)
	// Tangent converts a direction at the point x of this form to the plain parameters, in place.
	Tangent  func(direction, x []float64)
	NewProbe func() Probe
	// NewEvaluator, if set, gives F more cheaply than a probe does.
	NewEvaluator func() engine.Evaluator
}

// Block is a term of a sum, at any depth, or else parameters that several terms share.
type Block struct {
	// Amplitudes multiply the term, so that it is absent when they are 0. There may be none.
	Amplitudes []int
	// Shape lists its other parameters, and All both kinds, in the order written.
	Shape, All []int
	// Inner says that the term lies inside a function or a product.
	Inner bool
	// Phase is the shape parameter that turns the term's one sine by Turn radians a unit, or -1.
	Phase int
	Turn  float64
	// Position is the shape parameter by which a person would order such terms.
	Position int
	// Kind is equal for blocks that look alike.
	Kind int
	// Role is 0 unless the block serves one group of rows. It is then equal for those that play the same part for other groups.
	Role int
	// Cells is about how many draws it takes to land near any given shape.
	Cells int
}

// Wave is a sine or cosine whose argument has a parameter of its own.
type Wave struct {
	// Phase is added to the argument, at Turn radians a unit; it is -1 if there is none.
	Phase int
	Turn  float64
	// Free says that nothing else, such as a prior, depends on the phase, so that whole turns do not matter.
	Free bool
	// Alias moves x to the lowest frequency that takes the same steps from row to row,
	// or half a turn more if halves is set, and reports whether that changed it. It may be nil.
	Alias func(x []float64, halves bool) bool
}

// Want says which columns of a Jacobian are needed.
type Want uint8

// CarefulColumns is for when AllColumns gave a NaN at finite residuals: it is slower, and lets 0 times ∞ be 0.
const (
	LinearColumns Want = iota
	AllColumns
	CarefulColumns
)

// Probe evaluates a Form for one goroutine.
type Probe interface {
	engine.Evaluator
	// Residuals fills r, and the Jacobian's column for each parameter. It skips a nil column.
	Residuals(r []float64, columns [][]float64, x []float64, want Want)
	// Work returns an estimate of the nanoseconds spent so far.
	Work() float64
	Guide
}

// Guide proposes shapes for the terms of a Form that Draws.
type Guide interface {
	// Draw gives the listed parameters values that suit the data, with any position near the selected row focus.
	Draw(x []float64, params []int, focus int, random *rand.Rand)
	// Freeze fixes all but the shape of a block with amplitudes, and Columns then fills the residuals'
	// derivative at 0 in each amplitude, followed by that with the phase a quarter turn on.
	Freeze(block int, x []float64)
	Columns(columns [][]float64, x []float64)
}
