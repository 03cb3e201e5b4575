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

// predictors has, by order, the weights of the differences in the first trial, and then those in the history.
var predictors = func() (weights [highestOrder + 1][2 * (highestOrder + 1)]float64) {
	for order := 1; order <= highestOrder; order++ {
		for k := range order + 1 {
			weights[order][k], weights[order][highestOrder+1+k] = 1, harmonics[k]/alphas[order]
		}
	}
	return weights
}()

// implicit takes backward differences of varying order. It factors afresh at each step, which a sparse plan makes cheap, so that one solution gives the sensitivities.
type implicit struct {
	*Solver
	factor                          *factor
	differences, rescaled           kernel.Matrix
	predicted                       kernel.Matrix // the trial and the history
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
	predicted := kernel.Matrix{Data: make([]float64, 2*size), Rows: 2, Cols: size, Stride: size}
	return &implicit{Solver: s, factor: s.elimination.newFactor(), differences: matrix(), rescaled: matrix(), predicted: predicted,
		trial: predicted.Row(0), history: predicted.Row(1), change: make([]float64, size), scratch: make([]float64, size)}
}

func (m *implicit) restart(length float64) {
	clear(m.differences.Data)
	copy(m.differences.Row(0), m.y)
	m.slope(m.differences.Row(1), m.t, m.y)
	kernel.Affine(m.differences.Row(1), m.differences.Row(1), length, 0)
	m.order, m.nextOrder, m.alike, m.length, m.next = 1, 1, 0, length, length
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
			row := m.amounts[i*count:][:count]
			for j, v := range m.amounts[(i-1)*count:][:count] {
				row[j] = v - row[j]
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
			m.next = leastShrink * length
			if excess < math.Inf(1) {
				m.next = max(m.next, safety*length*math.Pow(excess, -1/float64(m.order+1)))
			}
			continue
		}
		m.accept()
		if m.t, m.next, m.alike = end, length, m.alike+1; m.alike > m.order+1 {
			m.adapt(excess)
		}
		return true
	}
	return false
}

// accept takes the change into the differences.
func (m *implicit) accept() {
	const short = 16
	size, d := len(m.y), m.differences.Data
	top := d[(m.order+1)*size:]
	if size <= short {
		for j, sum := range m.change {
			top[size+j], top[j] = sum-top[j], sum
			for at := m.order*size + j; at >= 0; at -= size {
				sum += d[at]
				d[at] = sum
			}
		}
	} else {
		kernel.Sub(top[size:2*size], m.change, top)
		copy(top, m.change)
		for at := m.order * size; at >= 0; at -= size {
			kernel.Add(d[at:at+size], d[at:], d[at+size:])
		}
	}
	copy(m.y, d)
}

// correct solves for the new point, and leaves it in trial, with its change from the prediction.
func (m *implicit) correct(t float64) bool {
	const iterations, settled, diverging = 4, 0.05, 0.8
	n, count, c := m.States, m.order+1, m.length/alphas[m.order]
	weights := kernel.Matrix{Data: predictors[m.order][:], Rows: 2, Cols: count, Stride: highestOrder + 1}
	kernel.Product(m.predicted, weights, m.differences, nil)
	rates := m.call(m.Linearised, t, m.trial)
	m.Factorisations++
	if !m.factor.compute(rates[n:], c) {
		return false
	}
	step, change, trial, history := m.scratch[:n], m.change[:n], m.trial[:n], m.history[:n]
	clear(change)
	for iteration, last := 1, math.Inf(1); ; iteration++ {
		for i, rate := range rates[:n] {
			step[i] = c*rate - history[i] - change[i]
		}
		m.factor.solve(step, 1)
		for i, v := range step {
			change[i], trial[i] = change[i]+v, trial[i]+v
		}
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
		m.factor.solve(m.change[n:], m.Parameters)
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
		if factor := safety * math.Exp(-math.Log(own)/float64(order+1)); factor > best {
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
	kernel.Product(asRow(dst), asRow(m.amounts[:m.order+1]), m.differences, nil)
}
