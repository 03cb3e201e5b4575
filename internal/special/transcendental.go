package special

import "math"

// ExponentialIntegral is E₁, the integral of exp(−t)/t from x on.
func ExponentialIntegral(x float64) float64 {
	const euler, terms = 0.5772156649015329, 20
	if x > 1 {
		fraction := 0.0
		for k := math.Ceil(12 + 100/x); k > 0; k-- {
			fraction = k * k / (x + 2*k + 1 - fraction)
		}
		return math.Exp(-x) / (x + 1 - fraction)
	}
	sum, term := -euler-math.Log(x), -1.0
	for k := 1.0; k < terms; k++ {
		term *= -x / k
		sum += term / k
	}
	return sum
}

// LambertW is the principal branch of the inverse of w·exp(w).
func LambertW(x float64) float64 {
	const nearBranch, steps, rest = 1e-3, 3, 1.2428753672788363e-17 // what 1/e loses in rounding, with its sign changed
	gap := x + 1/math.E - rest
	w := math.Log1p(x)
	switch {
	case x == 0 || math.IsInf(x, 1):
		return x
	case x == -1/math.E:
		return -1
	case x > -0.25:
		w *= 1 - math.Log1p(w)/(2+w)
	default:
		p := math.Sqrt(2 * math.E * gap)
		w = -1 + p*(1+p*(-1.0/3+p*(11.0/72+p*(-43.0/540+p*769/17280))))
		if !(p > 10*nearBranch) {
			return w
		}
	}
	for range steps { // Halley's
		excess := w - x*math.Exp(-w)
		w -= excess / (w + 1 - (w+2)*excess/(2*w+2))
	}
	return w
}
