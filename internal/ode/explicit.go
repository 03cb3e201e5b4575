package ode

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// A tableau is an explicit Runge-Kutta method. Its last stage is at the new point, and any after that serve the dense output.
type tableau struct {
	order, stages int
	// stable is a little less than the step, times the fastest rate, at which it becomes unstable.
	stable  float64
	nodes   []float64
	weights [][]float64
	errors  [][]float64
	// The dense output is a polynomial in θ, with a row of these for each nested factor. That is θ, or else θ and 1 − θ in turn.
	dense      [][]float64
	alternates bool
	flat       []float64 // dense, row after row
}

func init() {
	for _, t := range [...]*tableau{fifth, eighth} {
		t.flat = slices.Concat(t.dense...)
	}
}

func (t *tableau) denseMatrix() kernel.Matrix {
	return kernel.Matrix{Data: t.flat, Rows: len(t.dense), Cols: len(t.nodes), Stride: len(t.nodes)}
}

const mostStages = 16

type explicit struct {
	*Solver
	*tableau
	// slopes has the point at which the step began, and then the slope at each stage.
	slopes        kernel.Matrix
	before, trial []float64
	amounts       [1 + mostStages]float64
	// polynomial has the dense output's coefficients, a row for each factor.
	polynomial kernel.Matrix
	// await, unless nil, has the stages taken beside those of other solvers, and reports whether they were.
	await func() bool

	began, taken, next float64 // the last step's start and length, and the next's length
	trying             float64 // the length of the step whose stages are wanted
	isFresh            bool
	hasAllStages       bool
	hasPolynomial      bool
	strain             int // rises with each step that stability limits
}

// stageRows counts the vectors that a step fills: its slopes, and then before and trial.
const stageRows = 1 + mostStages + 2

// newExplicit takes room for those.
func newExplicit(s *Solver, room []float64) *explicit {
	const mostFactors = 7
	size := len(s.y)
	all := kernel.Matrix{Data: room, Rows: stageRows, Cols: size, Stride: size}
	e := &explicit{Solver: s, slopes: all, before: all.Row(stageRows - 2), trial: all.Row(stageRows - 1)}
	e.polynomial = kernel.Matrix{Data: make([]float64, mostFactors*size), Cols: size, Stride: size}
	return e
}

func (e *explicit) restart(length float64) {
	const tight = 1e-7
	e.tableau = fifth
	if e.tolerance < tight {
		e.tableau = eighth
	}
	e.next, e.isFresh = length, true
}

// combine sets dst to a multiple of the step's start, plus the step times some amounts of the slopes.
func (e *explicit) combine(dst []float64, start, length float64, amounts []float64) {
	e.amounts[0] = start
	for i, amount := range amounts {
		e.amounts[1+i] = length * amount
	}
	addUp(dst, e.amounts[:1+len(amounts)], e.slopes)
}

// addUp sets dst to some amounts of the first rows of a matrix.
func addUp(dst, amounts []float64, m kernel.Matrix) {
	const short = 4
	if len(dst) > short {
		kernel.Product(asRow(dst), asRow(amounts), m, nil)
		return
	}
	for j := range dst {
		sum, column := 0.0, m.Data[j:]
		for i, amount := range amounts {
			sum += amount * column[i*m.Stride]
		}
		dst[j] = sum
	}
}

func (e *explicit) stage(i int, length float64, at []float64) {
	e.combine(at, 1, length, e.weights[i])
	e.slope(e.slopes.Data[(1+i)*len(at):][:len(at)], e.began+e.nodes[i]*length, at)
}

// takeStages leaves the new point in trial, and that of the stage before the last in before. It reports whether it could.
func (e *explicit) takeStages(length float64) bool {
	e.trying, e.hasPolynomial = length, false
	e.hasAllStages = e.await != nil || len(e.nodes) == e.stages
	if e.await != nil {
		return e.await()
	}
	for i := 1; i < e.stages-1; i++ {
		e.stage(i, length, e.before)
	}
	e.stage(e.stages-1, length, e.trial)
	return true
}

func (e *explicit) step(limit float64) bool {
	const safety, mostGrowth, leastShrink, second = 0.9, 8, 0.2, 0.01
	last := e.stages - 1
	if e.isFresh {
		e.slope(e.slopes.Row(1), e.t, e.y)
	} else {
		copy(e.slopes.Row(1), e.slopes.Row(1+last))
	}
	copy(e.slopes.Row(0), e.y)
	e.began, e.isFresh = e.t, false
	for growth := float64(mostGrowth); e.mayTry(e.next); growth = 1 {
		length, end := reach(e.t, e.next, limit)
		if !e.takeStages(length) {
			return false
		}
		rate := e.fastestRate(last)
		e.combine(e.before, 0, length, e.errors[0])
		excess := e.norm(e.before, e.trial)
		if len(e.errors) > 1 && excess > 0 {
			e.combine(e.before, 0, length, e.errors[1])
			rough := e.norm(e.before, e.trial)
			excess /= math.Sqrt(1 + second*(rough/excess)*(rough/excess))
		}
		factor := leastShrink
		if excess < math.Inf(1) {
			factor = min(max(safety*root(1/excess, e.order), leastShrink), growth)
		}
		if !(excess <= 1) {
			e.next = factor * length
			continue
		}
		copy(e.y, e.trial)
		e.t, e.taken, e.next = end, length, max(factor*length, min(e.next, factor*e.next))
		e.strain = max(e.strain-1, 0)
		if rate*length > e.stable/2 {
			e.strain += 3
		}
		return true
	}
	return false
}

// root is the fifth or the eighth, roughly.
func root(x float64, order int) float64 {
	eighth := math.Sqrt(math.Sqrt(math.Sqrt(x)))
	if order < 8 {
		return eighth * math.Sqrt(eighth)
	}
	return eighth
}

// fastestRate compares the last two stages, which are at one time.
func (e *explicit) fastestRate(last int) float64 {
	var change, distance float64
	ahead, behind := e.slopes.Row(1+last), e.slopes.Row(last)
	for i, v := range e.trial[:e.States] {
		weight := 1 / (math.Abs(v) + e.floors[i]) // or the rounding of a large state hides a small, fast one
		change, distance = change+weight*math.Abs(ahead[i]-behind[i]), distance+weight*math.Abs(v-e.before[i])
	}
	return change / distance
}

// isStiff reports whether stability has held the steps back for a while, and would for many more.
func (e *explicit) isStiff(end float64) bool {
	const strained, manySteps = 12, 60
	return e.strain > strained && end-e.t > manySteps*e.taken
}

func (e *explicit) at(dst []float64, t float64) {
	if !e.hasPolynomial {
		e.findPolynomial()
	}
	share, weight := (t-e.began)/e.taken, e.taken
	for k := range e.dense {
		if e.alternates && k%2 == 1 {
			weight *= 1 - share
		} else {
			weight *= share
		}
		e.amounts[k] = weight
	}
	addUp(dst, e.amounts[:len(e.dense)], e.polynomial)
	for i, first := range e.slopes.Data[:len(dst)] {
		dst[i] += first
	}
}

func (e *explicit) findPolynomial() {
	for i := e.stages; !e.hasAllStages && i < len(e.nodes); i++ {
		e.stage(i, e.taken, e.before)
	}
	slopes := e.slopes
	slopes.Data, e.polynomial.Rows = slopes.Data[slopes.Stride:], len(e.dense)
	kernel.Product(e.polynomial, e.denseMatrix(), slopes, nil)
	e.hasAllStages, e.hasPolynomial = true, true
}
