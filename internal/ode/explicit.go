package ode

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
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
}

const mostStages = 16

type explicit struct {
	*Solver
	*tableau
	// slopes has the point at which the step began, and then the slope at each stage.
	slopes        kernel.Matrix
	before, trial []float64
	amounts       [1 + mostStages]float64

	began, taken, next float64 // the last step's start and length, and the next's length
	isFresh, isDense   bool
	strain             int // rises with each step that stability limits
}

func newExplicit(s *Solver) *explicit {
	size := len(s.y)
	e := &explicit{Solver: s, before: make([]float64, size), trial: make([]float64, size)}
	e.slopes = kernel.Matrix{Data: memory.Aligned((1 + mostStages) * size), Rows: 1 + mostStages, Cols: size, Stride: size}
	return e
}

func (e *explicit) restart(length float64) {
	const tight = 1e-7
	if e.tableau = fifth; e.tolerance < tight {
		e.tableau = eighth
	}
	e.next, e.isFresh = length, true
}

// combine sets dst to a multiple of the step's start, plus the step times some amounts of the slopes.
func (e *explicit) combine(dst []float64, start, length float64, amounts []float64) {
	const short = 4
	e.amounts[0] = start
	for i, amount := range amounts {
		e.amounts[1+i] = length * amount
	}
	all := e.amounts[:1+len(amounts)]
	if len(dst) > short {
		kernel.Product(asRow(dst), asRow(all), e.slopes, nil)
		return
	}
	for j := range dst {
		sum, column := 0.0, e.slopes.Data[j:]
		for i, amount := range all {
			sum += amount * column[i*e.slopes.Stride]
		}
		dst[j] = sum
	}
}

func (e *explicit) stage(i int, length float64, at []float64) {
	e.combine(at, 1, length, e.weights[i])
	e.slope(e.slopes.Data[(1+i)*len(at):][:len(at)], e.began+e.nodes[i]*length, at)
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
	e.began, e.isFresh, e.isDense = e.t, false, len(e.nodes) == e.stages
	for growth := float64(mostGrowth); e.mayTry(e.next); growth = 1 {
		length, end := reach(e.t, e.next, limit)
		for i := 1; i < last; i++ {
			e.stage(i, length, e.before)
		}
		e.stage(last, length, e.trial)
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
		if e.strain = max(e.strain-1, 0); rate*length > e.stable/2 {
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
	for i := e.stages; !e.isDense && i < len(e.nodes); i++ {
		e.stage(i, e.taken, e.before)
	}
	e.isDense = true
	var amounts [mostStages]float64
	share := (t - e.began) / e.taken
	for k := len(e.dense) - 1; k >= 0; k-- {
		factor := share
		if e.alternates && k%2 == 1 {
			factor = 1 - share
		}
		for i, weight := range e.dense[k] {
			amounts[i] = (amounts[i] + weight) * factor
		}
	}
	e.combine(dst, 1, e.taken, amounts[:len(e.nodes)])
}
