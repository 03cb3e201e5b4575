package langevin

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/search"
)

// Minimum is a point X, and F there.
type Minimum = landscape.Minimum

// Result is the best minimum that a search found, and how far to trust it.
type Result struct {
	Minimum
	Status Status
	// Agreeing of the Chains, all independent, ended at this minimum.
	Chains, Agreeing int
	// Evidence is what [Pool] needs to count them together with the chains of other shards.
	Evidence Evidence
	// Ends is F where each chain ended, on the Rows terms that they were compared on.
	Ends []float64
	// Others are different minima that come close in F, lowest first.
	Others []Minimum

	// These list coordinates. AtBound lie on a bound. Undetermined can change, with others,
	// at no cost in F. Unbounded have no best value: F falls as they run on.
	// Collapsed can run into a pole of a likelihood, as a scale does at 0; X is the best minimum away from there.
	// AtLimit stopped against overflow, underflow or rounding noise, so the minimum may lie beyond.
	// OnEdge are tied by a constraint that X just meets, such as the edge of a distribution's domain.
	AtBound, Undetermined, Unbounded, Collapsed, AtLimit, OnEdge []int
	// Unrepresentable says that F is the minimum, but that rounding X to float64 takes it far from there.
	Unrepresentable bool
	// Curvature is that of F at X. It is nil for more than 400 parameters, and where F is not smooth or has no minimum.
	Curvature *Curvature
	// Estimates has each coordinate's uncertainty, if the objective is a [LeastSquares].
	Estimates []Estimate

	// Descent took the chains from each move to the next minimum.
	Descent Descent
	// Method, Batch and Epoch are those of the chains' Langevin steps, and Rows is how many terms the chains were compared on.
	Method              Method
	Batch, Epoch, Rows  int
	Steps               int64
	GradientEvaluations int64 // of single terms
	Calls               int   // of a BlackBox
	Elapsed             time.Duration
}

func newResult(r *search.Result, elapsed time.Duration) *Result {
	result := &Result{Minimum: r.Minimum, Others: r.Others, Status: Unconfirmed, Chains: len(r.Ends), Agreeing: r.Evidence.Agreeing, Evidence: r.Evidence, Ends: r.Ends,
		AtBound: r.AtBound, Undetermined: r.Undetermined, Unbounded: r.Unbounded, AtLimit: r.AtLimit, OnEdge: r.OnEdge, Collapsed: r.Collapsed,
		Unrepresentable: r.Unrepresentable,
		Method:          r.Plan.Method, Batch: r.Plan.Batch, Epoch: r.Plan.Epoch, Rows: r.Rows,
		Steps: r.Steps, GradientEvaluations: r.Gradients, Elapsed: elapsed}
	result.Descent = LBFGS
	if r.Evidence.Squares {
		result.Descent = LevenbergMarquardt
	}
	if r.Confirmed {
		result.Status = Confirmed
	}
	if r.Curvature != nil {
		result.Curvature = &Curvature{r.Curvature}
	}
	return result
}

// Status says how a search ended.
type Status uint8

// The statuses.
const (
	Unconfirmed Status = iota // the budget ran out first, or F has no minimum
	Confirmed                 // independent chains agree on the minimum
	Interrupted               // the context ended
	Done                      // a Chain took its steps, and claims nothing
)

var statusNames = []string{"unconfirmed", "confirmed", "interrupted", "done"}

// String returns the status in lower case.
func (s Status) String() string {
	if int(s) >= len(statusNames) {
		return fmt.Sprintf("Status(%d)", s)
	}
	return statusNames[s]
}

// MarshalText returns the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error {
	i := slices.Index(statusNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown status %q", text)
	}
	*s = Status(i)
	return nil
}

// Curvature is the Hessian H of F, along the directions that no bound blocks. For an objective that offers residuals it is the Gauss-Newton one.
// A nil one has rank 0, determines nothing, and has an inverse of NaNs.
type Curvature struct{ hessian *assess.Curvature }

// Rank counts the independent directions in which F rises.
func (c *Curvature) Rank() int {
	if c == nil {
		return 0
	}
	return c.hessian.Rank()
}

// Axes returns those directions, each so long that F has a curvature of 1 along it, and none across to another.
func (c *Curvature) Axes() (axes [][]float64) {
	for i := 0; c != nil && i < len(c.hessian.Axes); i++ {
		if value := c.hessian.Values[i]; value > 0 {
			axis := make([]float64, len(c.hessian.Axes[i]))
			kernel.Affine(axis, c.hessian.Axes[i], 1/math.Sqrt(value), 0)
			axes = append(axes, axis)
		}
	}
	return axes
}

// Inverse returns the matrix of aᵀH⁻¹b over the gradients a and b of some quantities, and
// for each whether F determines it; if not, its entries mean nothing. Where F is a mean
// negative log likelihood, the matrix over n is the quantities' covariance.
func (c *Curvature) Inverse(gradients [][]float64) (matrix [][]float64, determined []bool) {
	roots := make([][]float64, len(gradients))
	determined = make([]bool, len(gradients))
	for i, gradient := range gradients {
		if c == nil {
			roots[i] = []float64{math.NaN()}
		} else {
			roots[i], determined[i] = c.hessian.Root(gradient)
		}
	}
	for _, a := range roots {
		row := make([]float64, len(roots))
		for j, b := range roots {
			row[j] = kernel.Dot(a, b)
		}
		matrix = append(matrix, row)
	}
	return matrix, determined
}
