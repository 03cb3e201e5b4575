package special

import "math"

// A dual is a value with its slopes in two shape parameters.
type dual struct{ v, a, b float64 }

func (x dual) plus(y dual) dual     { return dual{x.v + y.v, x.a + y.a, x.b + y.b} }
func (x dual) shift(c float64) dual { return dual{x.v + c, x.a, x.b} }
func (x dual) scale(c float64) dual { return dual{c * x.v, c * x.a, c * x.b} }
func (x dual) times(y dual) dual    { return dual{x.v * y.v, x.a*y.v + x.v*y.a, x.b*y.v + x.v*y.b} }
func (x dual) log() dual            { return dual{math.Log(x.v), x.a / x.v, x.b / x.v} }
func (x dual) size() float64        { return math.Abs(x.v) + math.Abs(x.a) + math.Abs(x.b) }

func (x dual) inverse() dual {
	r := 1 / x.v
	return dual{r, -x.a * r * r, -x.b * r * r}
}

// complement turns the logarithm of a probability into that of its opposite.
func (x dual) complement() dual {
	factor := -1 / math.Expm1(-x.v)
	return dual{logComplement(x.v), factor * x.a, factor * x.b}
}

func logComplement(logP float64) float64 {
	if logP > -math.Ln2 {
		return math.Log(-math.Expm1(logP))
	}
	return math.Log1p(-math.Exp(logP))
}

const (
	// mostTerms suffices for shapes of up to about 10⁷. Past it the result is NaN.
	mostTerms = 30000
	// negligible is the share of a sum below which a term ends it.
	negligible = 1e-16
)

var undefined = dual{math.NaN(), math.NaN(), math.NaN()}

// continuedFraction returns first + a₁/(b₁ + a₂/(b₂ + …)), by Lentz's method.
func continuedFraction(first dual, term func(n float64) (a, b dual)) dual {
	value, c, d := first, first, dual{}
	for n := 1.0; n < mostTerms; n++ {
		a, b := term(n)
		d, c = b.plus(a.times(d)).inverse(), b.plus(a.times(c.inverse()))
		change := c.times(d)
		value = value.times(change)
		if !(change.shift(-1).size() > 8*negligible) {
			return value
		}
	}
	return undefined
}
