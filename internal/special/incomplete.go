// Package special computes the logarithms of tail probabilities that have no closed form, with their slopes in the shapes.
// They stay accurate where the probabilities themselves would underflow, or round to 1.
package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

func lgamma(x dual) dual {
	value, _ := math.Lgamma(x.v)
	slope := digamma(x.v)
	return dual{value, slope * x.a, slope * x.b}
}

// digamma goes further up the recurrence than the library does, whose series is then exact to rounding.
func digamma(x float64) (sum float64) {
	const far = 30
	for ; x < far; x++ {
		sum -= 1 / x
	}
	return sum + mathext.Digamma(x)
}

// LogGamma returns the logarithm of the regularised incomplete gamma function, below x or above it, and its slope in the shape.
func LogGamma(shape, x float64, above bool) (value, slope float64) {
	a := dual{shape, 1, 0}
	var tail dual
	isAbove := x >= shape+1
	switch {
	case !(shape > 0 && x >= 0):
		tail = undefined
	case x == 0 || math.IsInf(x, 1):
		tail.v = math.Inf(-1)
	case isAbove:
		fraction := continuedFraction(a.scale(-1).shift(x+1), func(n float64) (dual, dual) {
			return a.shift(-n).scale(n), a.scale(-1).shift(x + 1 + 2*n)
		})
		tail = a.scale(math.Log(x)).shift(-x).plus(lgamma(a).plus(fraction.log()).scale(-1))
	case shape < smallShape:
		tail = belowSmallShape(a, x)
	default:
		tail = a.scale(math.Log(x)).shift(-x).plus(lgamma(a.shift(1)).scale(-1)).plus(gammaSeries(a, x).log())
	}
	if above != isAbove {
		tail = tail.complement()
	}
	return tail.v, tail.a
}

const smallShape = 1e-3

// belowSmallShape writes the logarithm as a multiple of the shape, which keeps the digits of the other tail.
func belowSmallShape(a dual, x float64) dual {
	const terms, euler, zeta3 = 24, 0.5772156649015329, 1.2020569031595942
	sum, power := dual{}, 1.0
	for n := 1.0; n <= terms; n++ {
		power *= -x / n
		sum = sum.plus(a.shift(n).inverse().scale(power))
	}
	sum = sum.times(a)
	logSum := sum.shift(1).log()
	logSum.v = math.Log1p(sum.v)
	// This is the series of log Γ(1 + a), over a.
	series := a.scale(math.Pow(math.Pi, 4) / 360).shift(-zeta3 / 3).times(a).shift(math.Pi * math.Pi / 12).times(a).shift(-euler)
	return a.times(series.scale(-1).shift(math.Log(x))).plus(logSum)
}

func gammaSeries(a dual, x float64) dual {
	sum, term := dual{v: 1}, dual{v: 1}
	for n := 1.0; n < mostTerms; n++ {
		term = term.times(a.shift(n).inverse()).scale(x)
		sum = sum.plus(term)
		if term.size() < negligible*sum.v {
			return sum
		}
	}
	return undefined
}

// LogBeta returns the logarithm of the regularised incomplete beta function, and its slopes in the shapes.
// It takes the logit of x, which keeps the digits of both x and 1 − x.
func LogBeta(a, b, logit float64) (value, inA, inB float64) {
	const leastShape = 1e-9
	tail := undefined
	switch p, q := (dual{a, 1, 0}), (dual{b, 0, 1}); {
	case !(a > 0 && b > 0) || math.IsNaN(logit):
	case logit < math.Log((a+1)/(b+1)):
		tail = betaFraction(p, q, logit)
	case b > leastShape: // or rounding would be all that is left of it
		tail = betaFraction(q, p, -logit).complement()
	}
	return tail.v, tail.a, tail.b
}

// betaFraction converges quickly below the mean.
func betaFraction(a, b dual, logit float64) dual {
	if math.IsInf(logit, -1) {
		return dual{v: logit}
	}
	rest := -math.Log1p(math.Exp(-math.Abs(logit)))
	logX, logComplement := rest+min(logit, 0), rest-max(logit, 0)
	x, both := math.Exp(logX), a.plus(b)
	fraction := continuedFraction(dual{v: 1}, func(n float64) (dual, dual) {
		m, below := math.Floor(n/2), a.shift(n-1).times(a.shift(n)).inverse()
		if 2*m == n {
			return b.shift(-m).times(below).scale(m * x), dual{v: 1}
		}
		return a.shift(m).times(both.shift(m)).times(below).scale(-x), dual{v: 1}
	})
	divisor := lgamma(a.shift(1)).plus(lgamma(b)).plus(fraction.log())
	return a.scale(logX).plus(b.scale(logComplement)).plus(lgamma(both)).plus(divisor.scale(-1))
}
