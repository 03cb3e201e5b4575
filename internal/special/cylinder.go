package special

import (
	"math"
	"math/cmplx"
	"sync"
)

// The Bessel functions here take any real order up to MostOrder in size, and are NaN where they are not real.

// MostOrder bounds the steps of their recurrences.
const MostOrder = 1000

func isWhole(v float64) bool { return v == math.Trunc(v) }

// sinCosPi is exact at whole and half turns.
func sinCosPi(v float64) (sin, cos float64) {
	sin, cos = math.Sincos(math.Pi * math.Remainder(v, 2))
	if isWhole(2 * v) {
		return math.Round(sin), math.Round(cos)
	}
	return sin, cos
}

// times is a product in which 0 wins.
func times(factor, v float64) float64 {
	if factor == 0 {
		return 0
	}
	return factor * v
}

// BesselJ is that of the first kind.
func BesselJ(order, x float64) float64 {
	size := math.Abs(x)
	switch {
	case !(math.Abs(order) <= MostOrder):
		return math.NaN()
	case (order == 0 || order == 1) && size >= 1.0/perUnit && size < tabulated:
		return times(math.Copysign(1, x)*order+1-order, fromTable(int(order), size))
	case isWhole(order):
		return math.Jn(int(order), x)
	}
	j, _ := cylinder(order, x)
	return j
}

// BesselY is that of the second kind.
func BesselY(order, x float64) float64 {
	switch {
	case !(math.Abs(order) <= MostOrder):
		return math.NaN()
	case isWhole(order):
		return math.Yn(int(order), x)
	}
	_, y := cylinder(order, x)
	return y
}

// J₀ and J₁ are the commonest by far, so they are read from Taylor's series about evenly spaced points.
const tabulated, perUnit, taylorTerms = 128, 4, 10

var taylorTables = sync.OnceValue(func() *[2][tabulated*perUnit + 1][taylorTerms]float64 {
	tables := new([2][tabulated*perUnit + 1][taylorTerms]float64)
	for i := 1; i < len(tables[0]); i++ {
		// The derivatives are differences of neighbouring orders.
		x := float64(i) / perUnit
		var orders [2*taylorTerms + 1]float64
		for n := range taylorTerms + 1 {
			orders[taylorTerms+n] = 0
			if n < 2 || float64(n) > x {
				orders[taylorTerms+n] = math.Jn(n, x)
			} else {
				orders[taylorTerms+n] = 2*float64(n-1)/x*orders[taylorTerms+n-1] - orders[taylorTerms+n-2]
			}
			orders[taylorTerms-n] = orders[taylorTerms+n] * float64(1-n%2*2)
		}
		for k := range taylorTerms {
			tables[0][i][k], tables[1][i][k] = orders[taylorTerms], orders[taylorTerms+1]
			for n, before := 1, orders[0]; n < 2*taylorTerms; n++ {
				before, orders[n] = orders[n], (before-orders[n+1])/float64(2*k+2)
			}
		}
	}
	return tables
})

func fromTable(order int, x float64) float64 {
	i := int(x*perUnit + 0.5)
	c, h := &taylorTables()[order][i], x-float64(i)/perUnit
	square := h * h
	even := c[0] + square*(c[2]+square*(c[4]+square*(c[6]+square*c[8])))
	return even + h*(c[1]+square*(c[3]+square*(c[5]+square*(c[7]+square*c[9]))))
}

// cylinder returns J and Y of an order that is not whole. Y is stable upward; J is too until the order passes x, and then follows from their Wronskian.
func cylinder(order, x float64) (j, y float64) {
	switch {
	case order < 0:
		j, y = cylinder(-order, x)
		sin, cos := sinCosPi(-order)
		return times(cos, j) - times(sin, y), times(sin, j) + times(cos, y)
	case x == 0:
		return 0, math.Inf(-1)
	case !(x > 0):
		return math.NaN(), math.NaN()
	}
	low := order - math.Floor(order)
	this, next := hankel(low, x), hankel(low+1, x)
	for n := low + 1; n < order+0.5 && !cmplx.IsInf(next); n++ {
		this, next = next, complex(2*n/x*real(next)-real(this), 2*n/x*imag(next)-imag(this))
	}
	if order < x && x > 1 {
		return real(this), imag(this)
	}
	if cmplx.IsInf(next) {
		return 0, math.Inf(-1)
	}
	ratio := 0.0
	for n := order + math.Ceil(30+6*math.Cbrt(order)); n > order+0.5; n-- {
		ratio = 1 / (2*n/x - ratio)
	}
	return 2 / (math.Pi * x) / (ratio*imag(this) - imag(next)), imag(this)
}

// hankel returns J + iY for an order below 2: by Hankel's series where that ends or converges, and else by the integral that it expands.
func hankel(order, x float64) complex128 {
	const far, step, last = 25, 0.2, 4
	var sum complex128
	if x > far || isWhole(2*order) {
		sum = hankelSeries(order, complex(0, 1/x))
	} else {
		for s := min(math.Log(x), 0) - 37/(order+0.5); s < last; s += step {
			t := math.Exp(s)
			sum += cmplx.Exp(complex((order+0.5)*s-t, 0) + complex(order-0.5, 0)*cmplx.Log(complex(1, t/(2*x))))
		}
		sum *= complex(step/math.Gamma(order+0.5), 0)
	}
	return sum * cmplx.Rect(math.Sqrt(2/(math.Pi*x)), x) * cmplx.Rect(1, -math.Pi*(order/2+0.25))
}

func hankelSeries(order float64, ratio complex128) complex128 {
	const mostTerms, negligible = 50, 1e-17
	sum, term := complex(1, 0), complex(1, 0)
	for k := 1.0; k < mostTerms && math.Abs(real(term))+math.Abs(imag(term)) > negligible; k++ {
		term *= ratio * complex((4*order*order-(2*k-1)*(2*k-1))/(8*k), 0)
		sum += term
	}
	return sum
}

// BesselI is the modified function of the first kind.
func BesselI(order, x float64) float64 {
	const far, overflow, negligible = 30, 2000, 1e-17
	sin, cos := sinCosPi(order)
	switch {
	case !(math.Abs(order) <= MostOrder) || math.IsNaN(x) || x < 0 && sin != 0:
		return math.NaN()
	case x < 0:
		return cos * BesselI(order, -x)
	case order < 0 && sin == 0:
		return BesselI(-order, x)
	case order < 0:
		return BesselI(-order, x) - 2/math.Pi*sin*BesselK(order, x)
	case x > overflow:
		return math.Inf(1)
	case x > far+order*order/2:
		half := math.Exp(x / 2)
		return half / math.Sqrt(2*math.Pi*x) * real(hankelSeries(order, complex(-1/x, 0))) * half
	}
	sum, term := 1.0, 1.0
	for k := 1.0; term > negligible*sum; k++ {
		term *= x * x / (4 * k * (k + order))
		sum += term
	}
	logGamma, _ := math.Lgamma(order + 1)
	return math.Exp(times(order, math.Log(x/2))-logGamma) * sum
}

// BesselK is the modified function of the second kind: the integral of exp(−x·cosh t)·cosh(order·t), on which the trapezium rule converges exponentially.
func BesselK(order, x float64) float64 {
	const negligible, underflow = 1e-18, 2000
	switch order = math.Abs(order); {
	case !(order <= MostOrder) || !(x >= 0):
		return math.NaN()
	case x < 1e-300:
		return math.Inf(1)
	case x > underflow:
		return 0
	}
	step, peak, sum := 1/math.Sqrt(25+math.Hypot(x, order)/0.45), math.Asinh(order/x), 0.5*math.Exp(-x)
	for k := 1.0; ; k++ {
		t := k * step
		term := math.Exp(order*t-x*math.Cosh(t)) * (1 + math.Exp(-2*order*t)) / 2
		if sum += term; t > peak && !(term > negligible*sum) {
			return step * sum
		}
	}
}
