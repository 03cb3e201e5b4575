// Package local descends from a point to the nearby minimum: by Levenberg-Marquardt
// with variable projection where there are residuals, and else by limited-memory BFGS.
package local

import "math"

// Goal says how far to descend.
type Goal struct {
	// Tolerance is the gain, relative to F, that is not worth another step.
	Tolerance float64
	Steps     int
	// Beat, unless it is +Inf, lets the descent stop once it plainly will not get below this value.
	Beat float64
	// DearStep, unless 0, is the work of one step past which a descent of least squares gives up while it is still above Beat.
	DearStep float64
}

// Outcome is where a descent ended.
type Outcome struct {
	F         float64 // +Inf if the start was not finite
	Converged bool
	Abandoned bool // because of Goal.Beat
}

// Tally counts what a solver has done.
type Tally struct {
	Steps     int64
	Gradients int64   // of single terms
	Work      float64 // estimated nanoseconds, besides those of evaluation
}

var failed = Outcome{F: math.Inf(1)}

// Method names a descent.
type Method string

// The methods.
const (
	ByLevenbergMarquardt Method = "levenberg-marquardt"
	ByLBFGS              Method = "l-bfgs"
	ByTrustRegion        Method = "trust-region"
)

// String returns the method's name.
func (m Method) String() string { return string(m) }

// Descender is either descent.
type Descender interface {
	// Value returns F, or +Inf. It may solve for the linear parameters of x, in place.
	Value(x []float64) float64
	// Descend moves x to the nearby minimum.
	Descend(x []float64, goal Goal) Outcome
}

// Add counts other's work too.
func (t *Tally) Add(other Tally) {
	t.Steps += other.Steps
	t.Gradients += other.Gradients
	t.Work += other.Work
}
