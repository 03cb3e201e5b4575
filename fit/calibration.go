package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/cohort"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/model"
)

// A likelihood that estimates the size of its noise from few rows takes that to be smaller than it is, and surer.
// The normal linear model says exactly by how much, and every likelihood is given the allowance of the nearest such model.

// A calibration is that model, for one quantity.
type calibration struct {
	// It estimates the noise from so many rows, with dof left over by its other parameters.
	rows, dof float64
	// correlation is that of the quantity with the noise's size: 0 for a slope, and 1 for a standard deviation.
	correlation float64
}

var knownNoise = calibration{rows: math.Inf(1), dof: math.Inf(1)}

// ends returns the signed root of twice the fall in the log likelihood, at each end of the interval.
func (c calibration) ends() (lower, upper float64) {
	const plenty, least = 1e7, 0.1
	if c.dof > plenty {
		return -normalQuantile, normalQuantile
	}
	ofScale := func(tail float64) float64 {
		ratio := 2 * mathext.GammaIncRegInv(c.dof/2, tail) / c.rows
		return math.Copysign(math.Sqrt(c.rows*(ratio-1-math.Log(ratio))), 1-ratio)
	}
	down, up := ofScale((1+coverage)/2), ofScale((1-coverage)/2)
	share := c.correlation * c.correlation
	middle, half := c.correlation*(up+down)/2, share*(up-down)/2+(1-share)*c.ofLocation()
	return min(middle-half, -least), max(middle+half, least)
}

func (c calibration) ofLocation() float64 {
	t := studentQuantile(c.dof)
	return math.Sqrt(c.rows * math.Log1p(t*t/c.dof))
}

// stretch turns ends into standard errors, where a profile is too costly.
func (c calibration) stretch() float64 {
	if math.IsInf(c.dof, 1) {
		return 1
	}
	return studentQuantile(c.dof) * math.Sqrt(c.rows/c.dof) / c.ofLocation()
}

// An observation is one statement in one row: how it pulls on the estimate, and how its noise changes, along the axes.
type observation struct {
	score, width []float64
	count        float64
}

// calibrator returns a way to calibrate each quantity of a likelihood.
func (s *solution) calibrator() func(*quantity) calibration {
	const mostWork, ample = 5e7, 1000 // ample rows for each parameter need no allowance
	n := s.problem.Rows()
	total := s.count
	if !s.isPlain() {
		total *= float64(len(s.responses))
	}
	isOpaque := slices.ContainsFunc(s.responses, func(r model.Response) bool { return r.Opaque })
	switch {
	case !isOpaque && !slices.ContainsFunc(s.responses, func(r model.Response) bool { return r.LogWidth != nil }), n > ample*s.free:
		return func(*quantity) calibration { return knownNoise }
	case isOpaque || s.problem.IsStreamed() || float64(n*len(s.responses))*float64(len(s.axes)*len(s.quantities)) > mostWork:
		return func(*quantity) calibration {
			return calibration{rows: total, dof: max(total-float64(s.free-1), min(total, 1))}
		}
	}
	observations := s.observations()
	return func(q *quantity) calibration { return calibrate(q.root, observations, n, s.free, total) }
}

// calibrate is given a quantity's gradient along the axes, and the numbers of rows, of free parameters, and of observations as they count.
func calibrate(root []float64, observations []observation, n, free int, total float64) calibration {
	// The noise that matters to a quantity is that of the observations which pull on it.
	width, pulls := make([]float64, len(root)), 0.0
	for _, o := range observations {
		pull := kernel.Dot(o.score, root)
		pull *= pull / o.count
		kernel.AddScaled(width, o.width, pull, width)
		pulls += pull
	}
	kernel.Affine(width, width, 1/pulls, 0)
	size, sharing := kernel.Dot(width, width), 0.0
	if !(size > 0) {
		return knownNoise
	}
	for _, o := range observations {
		sharing += o.count * kernel.Dot(o.width, width) / size
	}
	rows, others := float64(n)/(2*size), max(float64(free)*min(sharing/total, 1)-1, 0)
	return calibration{rows, max(rows-others, min(rows, 1)), kernel.Dot(width, root) / math.Sqrt(size) / kernel.Norm(root)}
}

func (s *solution) observations() (all []observation) {
	n, _ := s.problem.Size()
	for _, response := range s.responses {
		own, counts := make([]observation, n), response.Weight.At(s.X, langevin.Rows{Count: n})
		response.Term.Gradients(s.X, func(row int, gradient []float64) {
			own[row] = observation{s.along(nil, gradient), make([]float64, len(s.axes)), counts[row]}
			if response.Residual != nil { // whose weights are no counts
				own[row].count = 1
			}
		})
		if response.LogWidth != nil {
			response.LogWidth.Gradients(s.X, func(row int, gradient []float64) { s.along(own[row].width, gradient) })
		}
		all = append(all, own...)
	}
	return all
}

// A laneCalibrator calibrates the quantities of one group after another.
type laneCalibrator struct {
	axes         [lanes.MostParameters]lanes.Point
	observations []observation
	cells        []float64
	dim          int
	total        float64
}

// observe turns to a group, whose weights may be nil.
func (c *laneCalibrator) observe(m *cohort.Minimum, dim int, weights []float64, total float64) {
	n := len(m.Observed)
	c.dim, c.total = dim, total
	c.findAxes(m.Inverse, float64(n))
	c.observations, c.cells = c.observations[:0], slices.Grow(c.cells[:0], 2*dim*n)[:2*dim*n]
	for row := range n {
		var score, width lanes.Point
		for slot := range dim {
			score[slot], width[slot] = m.Pulls[slot*n+row], m.Pulls[(dim+slot)*n+row]
		}
		o := observation{c.along(c.cells[2*dim*row:], score[:]), c.along(c.cells[2*dim*row+dim:], width[:]), 1}
		if weights != nil {
			o.count = weights[row]
		}
		c.observations = append(c.observations, o)
	}
}

// findAxes takes the columns of Cholesky's factor of a multiple of a covariance, which is 0 for a parameter on a bound.
func (c *laneCalibrator) findAxes(covariance []float64, multiple float64) {
	for j := range c.dim {
		axis := c.axes[j][:c.dim]
		for i := range axis {
			axis[i] = multiple * covariance[lanes.Packed(i, j)]
		}
		for k := range j {
			kernel.AddScaled(axis, c.axes[k][:c.dim], -c.axes[k][j], axis)
		}
		if axis[j] > 0 {
			kernel.Affine(axis, axis, 1/math.Sqrt(axis[j]), 0)
		}
	}
}

func (c *laneCalibrator) along(root, gradient []float64) []float64 {
	for j := range c.dim {
		root[j] = kernel.Dot(gradient[:c.dim], c.axes[j][:c.dim])
	}
	return root[:c.dim]
}

func (c *laneCalibrator) calibrate(m *cohort.Minimum, quantity int) calibration {
	var gradient, root lanes.Point
	if quantity < c.dim {
		gradient[quantity] = 1
	} else {
		copy(gradient[:c.dim], m.Gradients[(quantity-c.dim)*c.dim:])
	}
	return calibrate(c.along(root[:], gradient[:]), c.observations, len(c.observations), c.dim, c.total)
}
