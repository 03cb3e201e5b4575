package mixed

import "math"

// A mode that is about to vanish has a curvature near 0, and so seems to Laplace's approximation to hold any mass at all.
// A descent would seek such places out. So chains see each eigenvalue λ of a small Hessian as (λ⁸ + floor⁸)^⅛, where the prior's is 1.
const (
	floor       = 0.6
	floorPower  = 8
	mostFloored = 8 // effects
)

// lift returns what the floor adds to a component's logRoot. It leaves twice M in the inverse: H⁻¹K⁻¹, where K = I + (floor·H⁻¹)⁸.
func (w *worker) lift(c *component) float64 {
	const unseen = 0.25 // an eigenvalue of floor·H⁻¹
	if !c.IsDense() || c.Size > mostFloored || w.isQuadratic || math.IsInf(c.height, 1) {
		return 0
	}
	n, inverse := c.Size, c.cellsIn(w.inverse)
	w.invertOne(c)
	var power, next [mostFloored * mostFloored]float64
	squares := 0.0
	for i := range n {
		for j := range i + 1 {
			v := inverse[i*n+j]
			inverse[j*n+i], power[i*n+j], power[j*n+i], squares = v, floor*v, floor*v, squares+2*floor*floor*v*v
		}
	}
	if squares < unseen*unseen {
		return 0
	}
	for reached := 1; reached < floorPower; reached *= 2 {
		for i := range n {
			for j := range i + 1 {
				sum := 0.0
				for k := range n {
					sum += power[i*n+k] * power[j*n+k]
				}
				next[i*n+j], next[j*n+i] = sum, sum
			}
		}
		copy(power[:n*n], next[:])
	}
	k := resize(&w.scratch, n*n)
	copy(k, power[:])
	for i := range n {
		k[i*n+i]++
	}
	logRoot := c.Factor(k)
	if math.IsNaN(logRoot) {
		return math.Inf(1)
	}
	for i := range n {
		c.Solve(k, inverse[i*n:][:n])
	}
	return logRoot / floorPower
}
