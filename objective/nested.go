package objective

import "math/rand/v2"

// Nested describes a smooth F each of whose values takes a search of its own, as those of a marginal likelihood do.
// Values are then dear, so chains set out from given starts, make few moves, and descend in a dense metric.
// Its [Form] must have Magnitudes, over each of which F changes by about its Size.
type Nested struct {
	// Each chain should try so many Starts, and challengers the Guesses too, which are numbered after those.
	// Start overwrites z, in the form's coordinates, with a random point near one of them.
	Starts, Guesses int
	Start           func(z []float64, start int, random *rand.Rand)
	// Accuracy is the least gain in F that is worth a step.
	Accuracy float64
	// Axes, unless nil, are directions along which F has about unit curvature near its minimum.
	Axes [][]float64
	// Tidy, unless nil, may turn the plain point x into an equal one that a person would write. It reports whether it did.
	Tidy func(x []float64) bool
	// Refine returns an objective that is truer near the plain point x, or nil if none is needed. Its form has the same
	// coordinates, and the sum of its terms the same scale. A search explores the first objective, and finishes on the last.
	Refine func(x []float64) Objective
}

// Unsticking is an Evaluator that knows where its descents come to rest too early: on a saddle, or at a poor end of its own search.
type Unsticking interface {
	// Unstick may move x, which is such an end. It reports whether a descent should go on from there.
	Unstick(x []float64) bool
}
