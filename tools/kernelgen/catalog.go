package main

import "math"

const (
	unary   = "dst, a []float64"
	binary  = "dst, a, b []float64"
	ternary = "dst, a, b, c []float64"
)

var (
	inf = math.Inf(1)
	nan = math.NaN()
)

var arithmetic = []elementwise{
	{"Fill", "dst []float64, s float64", "sets every element of dst to s.",
		func(s vec) vec { return s }},
	{"Add", binary, "sets dst = a + b.",
		func(a, b vec) vec { return a.Add(b) }},
	{"Sub", binary, "sets dst = a - b.",
		func(a, b vec) vec { return a.Sub(b) }},
	{"Mul", binary, "sets dst = a * b.",
		func(a, b vec) vec { return a.Mul(b) }},
	{"Div", binary, "sets dst = a / b.",
		func(a, b vec) vec { return a.Div(b) }},
	{"Affine", unary + ", s, t float64", "sets dst = s*a + t, with one rounding.",
		func(a, s, t vec) vec { return a.MulAdd(s, t) }},
	{"AddScaled", unary + ", s float64, b []float64", "sets dst = s*a + b, with one rounding.",
		func(a, s, b vec) vec { return a.MulAdd(s, b) }},
	{"Combine", unary + ", s float64, b []float64, t float64", "sets dst = s*a + t*b.",
		func(a, s, b, t vec) vec { return a.MulAdd(s, b.Mul(t)) }},
	{"MulAdd", ternary, "sets dst = a*b + c, with one rounding.",
		func(a, b, c vec) vec { return a.MulAdd(b, c) }},
	{"SquareAffine", unary + ", s, t float64", "sets dst = s*a*a + t.",
		func(a, s, t vec) vec { return a.Mul(s).MulAdd(a, t) }},
	{"Recip", unary + ", s float64", "sets dst = s / a.",
		func(a, s vec) vec { return s.Div(a) }},
	{"MulZero", binary, "sets dst = a * b, but 0 where either is 0, even if the other is infinite or NaN.",
		func(a, b vec) vec { return a.Equal(0).Select(0, b.Equal(0).Select(0, a.Mul(b))) }},
	{"Min", binary, "sets dst = min(a, b), which is NaN if either is.", minimum},
	{"Max", binary, "sets dst = max(a, b), which is NaN if either is.",
		func(a, b vec) vec { return minimum(a.Neg(), b.Neg()).Neg() }},
	{"Less", binary, "sets dst to 1 where a < b, and to 0 elsewhere.",
		func(a, b vec) vec { return a.Less(b).Select(1, 0) }},
	{"LessEqual", binary, "sets dst to 1 where a <= b, and to 0 elsewhere.",
		func(a, b vec) vec { return a.LessEqual(b).Select(1, 0) }},
	{"Equal", binary, "sets dst to 1 where a == b, and to 0 elsewhere.",
		func(a, b vec) vec { return a.Equal(b).Select(1, 0) }},
	{"Select", "dst, c, a, b []float64", "sets dst to a where c != 0, and to b elsewhere.",
		func(c, a, b vec) vec { return c.Equal(0).Select(b, a) }},
	{"Abs", unary, "sets dst = |a|.", vec.Abs},
	{"Sign", unary, "sets dst to 1 where a > 0, to -1 where a < 0, and to a where that is zero or NaN.",
		func(a vec) vec { return a.Greater(0).Select(1, a.Less(0).Select(-1, a)) }},
	{"Sqrt", unary, "sets dst to the square root of a.", vec.Sqrt},
}

// minimum takes it both ways round, so that a NaN or a -0 on either side leaves its bits.
func minimum(a, b vec) vec { return a.AtMost(b).Or(b.AtMost(a)) }

var functions = []elementwise{
	{"Exp", unary + ", s float64", "sets dst = exp(s*a), the product being rounded first.",
		func(a, s vec) vec { return exp(a.Mul(s)) }},
	{"Expm1", unary, "sets dst = exp(a) - 1.", expm1},
	{"Sinh", unary, "sets dst = sinh(a).", sinh},
	{"Cosh", unary, "sets dst = cosh(a).", cosh},
	{"Tanh", unary, "sets dst = tanh(a).", tanh},
	{"Sigmoid", unary, "sets dst = 1 / (1 + exp(-a)).", sigmoid},
	{"Softplus", unary, "sets dst = log(1 + exp(a)).", softplus},

	{"Log", unary, "sets dst to the natural logarithm of a.", ln},
	{"Log1p", unary, "sets dst = log(1 + a).", log1p},
	{"Log10", unary, "sets dst to the decimal logarithm of a.", log10},
	{"Pow", binary, "sets dst to a raised to the power b, with the special cases of C99.", pow},

	{"sinNear", unary, "", sin},
	{"cosNear", unary, "", cos},
	{"tanNear", unary, "", tan},
	{"Atan", unary, "sets dst to the arctangent of a.", atan},
	{"Atan2", "dst, y, x []float64", "sets dst to the angle of the point (x, y), with the special cases of C99.", atan2},

	{"Erf", unary, "sets dst to the error function of a.", erf},
	{"Erfc", unary, "sets dst = 1 - erf(a).", erfc},
	{"Lgamma", unary, "sets dst = log |Γ(a)|.", lgamma},
	{"Digamma", unary, "sets dst to the derivative of Lgamma at a, which is NaN at negative integers.", digamma},
	{"Faddeeva", "re, im, x, y []float64", "sets re + i*im = exp(-z²) erfc(-iz) for z = x + iy, or NaN where y < 0.\n" +
		"The real part has a relative error below 1e-12, however small it is.", faddeeva},
	{"wrapNear", unary, "", wrapAngle},
	{"guessKepler", "dst, m, e []float64", "", guessKepler},
	{"refineKepler", "dst, guess, m, e []float64", "", refineKepler},
	{"trueAnomaly", "dst, eccentric, m, e []float64", "", trueAnomaly},
}
