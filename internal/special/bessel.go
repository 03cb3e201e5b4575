package special

import "math"

// LogScaledI0 returns log(I₀(x)) − x for x ≥ 0, where I₀ is the modified Bessel function, and its slope.
func LogScaledI0(x float64) (value, slope float64) {
	const large = 25
	if !(x >= 0) {
		return math.NaN(), math.NaN()
	}
	sum, term := dual{}, dual{v: 1}
	for k := 1.0; term.size() > negligible*sum.size(); k++ {
		if x < large {
			term = term.times(dual{x * x / 4, x / 2, 0}).scale(1 / (k * k))
		} else {
			term = term.times(dual{x, 1, 0}.inverse()).scale((2*k - 1) * (2*k - 1) / (8 * k))
		}
		sum = sum.plus(term)
	}
	value, slope = math.Log1p(sum.v), sum.a/(1+sum.v)
	if x < large {
		return value - x, slope - 1
	}
	return value - math.Log(2*math.Pi*x)/2, slope - 1/(2*x)
}
