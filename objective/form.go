package objective

import "math/rand/v2"

// Form is an objective's structure, in one set of coordinates. Bounded parameters are the same in all.
type Form struct {
	// Coordinates lead to the objective's own parameters. They are nil if the form works in those.
	Coordinates Coordinates
	// NewEvaluator, if set, gives F in these coordinates more exactly than converting each point would.
	NewEvaluator func() Evaluator
	// NewProbe is nil if the form has neither residuals nor a guide.
	NewProbe func() Probe
	// Guided says that its probes have a Guide.
	Guided bool

	// Exact says that F is the residuals' sum of squares over the number of rows.
	// Otherwise their minimum, if there are any, only lies near that of F.
	Exact bool
	// Squares says that it is so wherever F is finite, though constraints may keep the two minima apart. Exact implies it.
	Squares bool
	// Close says that they have the same basins as F, so that F need only be polished from their minimum.
	Close bool
	// Complete, unless nil, sets all the parameters that are not Fitted to their best values, given the rest.
	Complete func(x []float64)
	// Scoring, unless nil, has residuals in the plain parameters whose Gauss-Newton step is that of Fisher scoring for F, a likelihood or a robust loss.
	// Those of its first statement are Pearson's or, if it has a Sparsity, the roots of the deviance.
	Scoring *Form
	// Branched, unless nil, returns a form with the same residuals, but with each row held to one side of every kink. They are [Branches].
	Branched func() *Form
	// NewAbreast, unless nil, is for a problem so small that its descents cost far less side by side. The first call
	// may take a millisecond, and any may return nil.
	NewAbreast func() Abreast
	// Nested is nil unless each value of F takes a search of its own.
	Nested *Nested
	// Lopsided says that a prior, a penalty or a constraint may tell apart points that have the same residuals.
	Lopsided bool
	// Size is the mean square of the weighted observations, or 0 if that is not known.
	Size float64
	// Variation, unless 0, replaces Size as the scale of F, where the observations lie far from 0.
	Variation float64
	// Magnitudes, unless nil, has each coordinate's order of size.
	Magnitudes []float64
	// Weighted says that most coordinates are weights on whitened columns, so that a good start is a normal draw
	// about 0 with those Magnitudes. Families then lists the others, in sets that play one part.
	Weighted bool
	Families [][]int
	// Statements counts the residuals of each row, and Extras those of penalties, which follow them.
	Statements, Extras int
	// Fitted lists the parameters that the residuals depend on, and Linear those in which they are jointly affine. Both ascend.
	Fitted, Linear []int
	// Sparsity is nil if each fitted parameter has a column of the Jacobian to itself.
	Sparsity *Sparsity
	// Blocks share out the parameters that are not linear. A block comes after any that holds it.
	Blocks []Block
	Waves  []Wave
	// Kinked says that a parameter moves a kink or a jump, which leaves a minimum between each two rows.
	Kinked bool
	// Creased says that F's slope leaps wherever a row crosses a kink, whether of the residuals or of their loss.
	Creased bool
	// Warped says that a sine has more than one frequency in its argument, as a chirp or a modulated wave does.
	Warped bool
	// Evolving says that the model runs forward in time, so that the first Neighbours have fewer minima than all.
	Evolving bool
	// Accuracy, unless 0, is the relative error of values that come from a solver. That error is smooth, so a descent may go far below
	// the solver's tolerance; and it is the solver's work that varies, so neither a loose tolerance nor a dear step says much of a point.
	Accuracy float64
	// Logarithmic says that a parameter whose lower bound is above 0 may lie in any decade, and so is drawn and moved by factors.
	Logarithmic bool
	// MostDraws, unless 0, is how many are worth ranking. The height of a draw then says little of how a descent from it will end.
	MostDraws int
	// Recurs says that each row goes on from the one before, by a rule that the parameters change.
	Recurs bool
	// Neighbours lists rows in order of the main predictor.
	Neighbours []int
}

// Abreast descends roughly from many plain points, in place, on all the rows. It sets each one's height, which is +Inf or
// rises with F, and returns the steps that they took in all. It serves one goroutine.
type Abreast func(points [][]float64, heights []float64) (steps int)

// Coordinates convert between a form's and the plain parameters. Each method works in place.
type Coordinates interface {
	ToPlain(z []float64)
	FromPlain(x []float64)
	// Tangent converts a direction at the form's point z to the plain parameters.
	Tangent(direction, z []float64)
	// PullBack converts a gradient at the plain point x to the form's coordinates.
	PullBack(grad, x []float64)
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
	// Periodic says that the guide draws its shapes better once it has listened to the residuals.
	Periodic bool
	// Pliant says that it can fit noise in many ways, as a peak, a wave or a decay can.
	Pliant bool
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
	Turn  func(x []float64) float64
	// Centre is the value near which a person would give the phase: 0, or for an epoch the middle of the data.
	Centre float64
	// Free says that nothing else, such as a prior, depends on the phase, so that whole turns do not matter.
	Free bool
	// Alias moves x to the lowest frequency that takes the same steps from row to row,
	// or half a turn more if halves is set, and reports whether that changed it. It may be nil.
	Alias func(x []float64, halves bool) bool
	// Lookalikes returns x at other frequencies, which gaps in the data make hard to tell from its own. It may be nil.
	Lookalikes func(x []float64) [][]float64
}

// Probe evaluates a Form for one goroutine. Its two parts share one selection of rows.
type Probe struct {
	Residuals
	Guide
}

// Guide proposes shapes for the terms of a Form.
type Guide interface {
	// Draw gives the listed parameters values that suit the data, with any position near the selected row focus.
	Draw(x []float64, params []int, focus int, random *rand.Rand)
	// Listen is given what the rest of the model leaves unexplained in the selected rows, before a periodic block is drawn.
	Listen(block int, residuals []float64)
	// Freeze fixes all but the shape of a block with amplitudes, and Columns then fills the residuals'
	// derivative at 0 in each amplitude, followed by that with the phase a quarter turn on.
	Freeze(block int, x []float64)
	Columns(columns [][]float64, x []float64)
}
