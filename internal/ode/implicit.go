package ode

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

const highestOrder = 5

// The numerical differentiation formulas of Shampine and Reichelt (1997), by order: γ, and what κ makes of the corrector and its error.
var harmonics, alphas, errorConstants = func() (gamma, alpha, constant [highestOrder + 1]float64) {
	kappa := [...]float64{0, -0.185, -1.0 / 9, -0.0823, -0.0415, 0}
	for k := 1; k <= highestOrder; k++ {
		gamma[k] = gamma[k-1] + 1/float64(k)
		alpha[k], constant[k] = (1-kappa[k])*gamma[k], kappa[k]*gamma[k]+1/float64(k+1)
	}
	return gamma, alpha, constant
}()

// implicit takes backward differences of varying order. It factors afresh at each step, which a sparse plan makes cheap, so that one solution gives the sensitivities.
type implicit struct {
	*Solver
	factor                          *factor
	differences, rescaled           kernel.Matrix
	trial, history, change, scratch []float64
	amounts                         [(highestOrder + 1) * (highestOrder + 1)]float64

	order, alike int // the steps since the length or the order changed
	length       float64
	// The next step's order and length, which wait so that the last can be read.
	nextOrder int
	next      float64
}

func newImplicit(s *Solver) *implicit {
	size := len(s.y)
	matrix := func() kernel.Matrix {
		return kernel.Matrix{Data: memory.Aligned((highestOrder + 3) * size), Rows: highestOrder + 3, Cols: size, Stride: size}
	}
	return &implicit{Solver: s, factor: s.elimination.newFactor(), differences: matrix(), rescaled: matrix(),
		trial: make([]float64, size), history: make([]float64, size), change: make([]float64, size), scratch: make([]float64, size)}
}

func (m *implicit) restart(length float64) {
	clear(m.differences.Data)
	copy(m.differences.Row(0), m.y)
	m.slope(m.differences.Row(1), m.t, m.y)
	kernel.Affine(m.differences.Row(1), m.differences.Row(1), length, 0)
	m.order, m.nextOrder, m.alike, m.length, m.next = 1, 1, 0, length, length
}

// weigh sets dst to a sum of the first differences.
func (m *implicit) weigh(dst, amounts []float64) {
	kernel.Product(kernel.Matrix{Data: dst, Rows: 1, Cols: len(dst), Stride: len(dst)}, kernel.Matrix{Data: amounts, Rows: 1, Cols: len(amounts), Stride: len(amounts)}, m.differences, nil)
}

// newton fills in the weights of Newton's backward formula, so many steps from the last point.
func newton(weights []float64, steps float64) {
	weights[0] = 1
	for j := 1; j < len(weights); j++ {
		weights[j] = weights[j-1] * (steps + float64(j-1)) / float64(j)
	}
}

// resize changes the step, by taking differences of the same polynomial at the new spacing.
func (m *implicit) resize(length float64) {
	count := m.order + 1
	change := kernel.Matrix{Data: m.amounts[:], Rows: count, Cols: count, Stride: count}
	for i := range count {
		newton(change.Row(i), -float64(i)*length/m.length)
	}
	for level := 1; level < count; level++ {
		for i := count - 1; i >= level; i-- {
			for j, v := range change.Row(i - 1) {
				change.Row(i)[j] = v - change.Row(i)[j]
			}
		}
	}
	m.rescaled.Rows = count
	kernel.Product(m.rescaled, change, m.differences, nil)
	m.rescaled.Rows = m.differences.Rows
	m.differences, m.rescaled, m.length, m.alike = m.rescaled, m.differences, length, 0
}

func (m *implicit) step(limit float64) bool {
	const safety, leastShrink, onFailure = 0.8, 0.2, 0.25
	for m.order = m.nextOrder; m.mayTry(m.next); {
		length, end := reach(m.t, m.next, limit)
		if length != m.length {
			m.resize(length)
		}
		if !m.correct(end) {
			m.next = onFailure * length
			continue
		}
		excess := errorConstants[m.order] * m.norm(m.change, m.trial)
		if !(excess <= 1) {
			if m.next = leastShrink * length; excess < math.Inf(1) {
				m.next = max(m.next, safety*length*math.Pow(excess, -1/float64(m.order+1)))
			}
			continue
		}
		d := m.differences
		kernel.Sub(d.Row(m.order+2), m.change, d.Row(m.order+1))
		copy(d.Row(m.order+1), m.change)
		for i := m.order; i >= 0; i-- {
			kernel.Add(d.Row(i), d.Row(i), d.Row(i+1))
		}
		copy(m.y, d.Row(0))
		if m.t, m.next, m.alike = end, length, m.alike+1; m.alike > m.order+1 {
			m.adapt(excess)
		}
		return true
	}
	return false
}

// correct solves for the new point, and leaves it in trial, with its change from the prediction.
func (m *implicit) correct(t float64) bool {
	const iterations, settled, diverging = 4, 0.05, 0.8
	n, count, c := m.States, m.order+1, m.length/alphas[m.order]
	kernel.Fill(m.amounts[:count], 1)
	m.weigh(m.trial, m.amounts[:count])
	kernel.Affine(m.amounts[:count], harmonics[:count], 1/alphas[m.order], 0)
	m.weigh(m.history, m.amounts[:count])
	rates := m.call(m.Linearised, t, m.trial)
	if m.Factorisations++; !m.factor.compute(rates[n:], c) {
		return false
	}
	step := m.scratch[:n]
	clear(m.change[:n])
	for iteration, last := 1, math.Inf(1); ; iteration++ {
		kernel.Combine(step, rates, c, m.history, -1)
		kernel.Sub(step, step, m.change)
		m.factor.solve(kernel.Matrix{Data: step, Rows: n, Cols: 1, Stride: 1})
		kernel.Add(m.change[:n], m.change, step)
		kernel.Add(m.trial[:n], m.trial, step)
		size := m.norm(step, m.trial)
		if size < settled {
			break
		}
		if iteration == iterations || !(size < diverging*last) {
			return false
		}
		last, rates = size, m.call(m.Rates, t, m.trial)
	}
	if m.Parameters > 0 {
		m.slope(m.scratch, t, m.trial)
		kernel.Combine(m.change[n:], m.scratch[n:], c, m.history[n:], -1)
		m.factor.solve(m.sensitivities(m.change))
		kernel.Add(m.trial[n:], m.trial[n:], m.change[n:])
	}
	return true
}

// adapt picks, of the present order and those beside it, the one that allows the longest step.
func (m *implicit) adapt(excess float64) {
	const safety, mostGrowth, worthwhile = 0.8, 10, 1.2
	best := 0.0
	for order := max(m.order-1, 1); order <= min(m.order+1, highestOrder); order++ {
		own := excess
		if order != m.order {
			own = errorConstants[order] * m.norm(m.differences.Row(order+1), m.y)
		}
		if factor := safety * math.Pow(own, -1/float64(order+1)); factor > best {
			best, m.nextOrder = factor, order
		}
	}
	if best >= worthwhile || best < 1 {
		m.next = min(best, mostGrowth) * m.length
	} else {
		m.nextOrder, m.alike = m.order, m.order-1
	}
}

func (m *implicit) at(dst []float64, t float64) {
	newton(m.amounts[:m.order+1], (t-m.t)/m.length)
	m.weigh(dst, m.amounts[:m.order+1])
}
