package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// An elementwise is a kernel under test, and a plain rendering of what it means.
type elementwise struct {
	name   string
	inputs int
	run    func(dst []float64, in [][]float64)
	plain  func(x []float64) float64
}

func unary(name string, run func(dst, a []float64), plain func(a float64) float64) elementwise {
	return elementwise{name, 1,
		func(dst []float64, in [][]float64) { run(dst, in[0]) },
		func(x []float64) float64 { return plain(x[0]) }}
}

func binary(name string, run func(dst, a, b []float64), plain func(a, b float64) float64) elementwise {
	return elementwise{name, 2,
		func(dst []float64, in [][]float64) { run(dst, in[0], in[1]) },
		func(x []float64) float64 { return plain(x[0], x[1]) }}
}

func ternary(name string, run func(dst, a, b, c []float64), plain func(a, b, c float64) float64) elementwise {
	return elementwise{name, 3,
		func(dst []float64, in [][]float64) { run(dst, in[0], in[1], in[2]) },
		func(x []float64) float64 { return plain(x[0], x[1], x[2]) }}
}

var arithmetic = []elementwise{
	unary("Fill", func(dst, _ []float64) { Fill(dst, 0.3) }, func(float64) float64 { return 0.3 }),
	binary("Add", Add, func(a, b float64) float64 { return a + b }),
	binary("Sub", Sub, func(a, b float64) float64 { return a - b }),
	binary("Mul", Mul, func(a, b float64) float64 { return a * b }),
	binary("Div", Div, func(a, b float64) float64 { return a / b }),
	unary("Affine", func(dst, a []float64) { Affine(dst, a, 0.3, 0.7) },
		func(a float64) float64 { return math.FMA(0.3, a, 0.7) }),
	binary("AddScaled", func(dst, a, b []float64) { AddScaled(dst, a, 0.3, b) },
		func(a, b float64) float64 { return math.FMA(0.3, a, b) }),
	binary("Combine", func(dst, a, b []float64) { Combine(dst, a, 0.3, b, 0.7) },
		func(a, b float64) float64 { return math.FMA(0.3, a, 0.7*b) }),
	ternary("MulAdd", MulAdd, math.FMA),
	unary("SquareAffine", func(dst, a []float64) { SquareAffine(dst, a, 0.3, 0.7) },
		func(a float64) float64 { return math.FMA(0.3*a, a, 0.7) }),
	unary("Recip", func(dst, a []float64) { Recip(dst, a, 0.3) }, func(a float64) float64 { return 0.3 / a }),
	binary("MulZero", MulZero, func(a, b float64) float64 { return choose(a == 0 || b == 0, 0, a*b) }),
	binary("Min", Min, func(a, b float64) float64 { return min(a, b) }),
	binary("Max", Max, func(a, b float64) float64 { return max(a, b) }),
	binary("Less", Less, func(a, b float64) float64 { return choose(a < b, 1, 0) }),
	binary("LessEqual", LessEqual, func(a, b float64) float64 { return choose(a <= b, 1, 0) }),
	binary("Equal", Equal, func(a, b float64) float64 { return choose(a == b, 1, 0) }),
	ternary("Select", Select, func(c, a, b float64) float64 { return choose(c != 0, a, b) }),
	unary("Abs", Abs, math.Abs),
	unary("Sign", Sign, func(a float64) float64 { return choose(math.Abs(a) > 0, math.Copysign(1, a), a) }),
	unary("Sqrt", Sqrt, math.Sqrt),
}

func plainExp(dst, a []float64) { Exp(dst, a, 1) }

// functions are those whose special cases package math knows.
var functions = []elementwise{
	unary("Exp", plainExp, math.Exp),
	unary("Expm1", Expm1, math.Expm1),
	unary("Sinh", Sinh, math.Sinh),
	unary("Cosh", Cosh, math.Cosh),
	unary("Tanh", Tanh, math.Tanh),
	unary("Sigmoid", Sigmoid, func(a float64) float64 { return 1 / (1 + math.Exp(-a)) }),
	unary("Softplus", Softplus, func(a float64) float64 { return max(a, 0) + math.Log1p(math.Exp(-math.Abs(a))) }),
	unary("Log", Log, func(a float64) float64 { return math.Log2(a) * math.Ln2 }), // math.Log fails on subnormals
	unary("Log1p", Log1p, math.Log1p),
	unary("Log10", Log10, func(a float64) float64 { return math.Log2(a) * (math.Ln2 / math.Ln10) }),
	binary("Pow", Pow, math.Pow),
	unary("Sin", Sin, math.Sin),
	unary("Cos", Cos, math.Cos),
	unary("Tan", Tan, math.Tan),
	unary("Atan", Atan, math.Atan),
	binary("Atan2", Atan2, func(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }),
	unary("Erf", Erf, math.Erf),
	unary("Erfc", Erfc, math.Erfc),
	unary("Lgamma", Lgamma, func(a float64) float64 {
		if math.Abs(a) < 1e-300 {
			return -math.Log2(math.Abs(a)) * math.Ln2
		}
		y, _ := math.Lgamma(a)
		return choose(math.IsInf(a, 0), inf, y)
	}),
}

func faddeevaRe(dst, x, y []float64) { Faddeeva(dst, make([]float64, len(dst)), x, y) }
func faddeevaIm(dst, x, y []float64) { Faddeeva(make([]float64, len(dst)), dst, x, y) }

var allElementwise = slices.Concat(arithmetic, functions, []elementwise{
	unary("Digamma", Digamma, nil),
	binary("FaddeevaRe", faddeevaRe, nil),
	binary("FaddeevaIm", faddeevaIm, nil),
	binary("TrueAnomaly", TrueAnomaly, nil),
})

var (
	inf       = math.Inf(1)
	nan       = math.NaN()
	minusZero = math.Copysign(0, -1)

	specials = bothSigns(0, 5e-324, 0x1p-1022, 1e-200, 0.5, 1, 2, 2.5, 3, 1000, 1<<52+1, 1<<53, 1e200, math.MaxFloat64, inf, nan)
)

func bothSigns(values ...float64) []float64 {
	for _, x := range values {
		values = append(values, -x)
	}
	return values
}

// assorted returns mostly ordinary numbers, with a few of every other kind.
func assorted(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		switch kind := rng.IntN(40); {
		case kind == 0:
			values[i] = specials[rng.IntN(len(specials))]
		case kind == 1:
			values[i] = math.Float64frombits(rng.Uint64())
		case kind < 6:
			values[i] = 400 * rng.NormFloat64()
		case kind < 20:
			values[i] = rng.Float64()
		default:
			values[i] = 4 * rng.NormFloat64()
		}
	}
	return values
}

func TestElementwiseMatchesTwin(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		rng := seeded()
		for _, k := range allElementwise {
			for n := range 71 {
				var in [][]float64
				for range k.inputs {
					in = append(in, assorted(rng, n))
				}
				want := make([]float64, n)
				using(portable, func() { k.run(want, in) })
				for shift := range 8 {
					checkPlacement(t, k, in, want, shift, (n+shift)%(k.inputs+1))
				}
			}
		}
	})
}

// checkPlacement runs k between guard cells, writing over the input numbered
// output, or apart from them all if there is none such.
func checkPlacement(t *testing.T, k elementwise, in [][]float64, want []float64, shift, output int) {
	var inner, whole, expected [][]float64
	for i, values := range append(slices.Clip(in), make([]float64, len(want))) {
		a, around := guarded(values, (shift+3*i)%8)
		if i == output {
			values = want
		}
		_, after := guarded(values, (shift+3*i)%8)
		inner, whole, expected = append(inner, a), append(whole, around), append(expected, after)
	}
	k.run(inner[output], inner)
	for i := range whole {
		mustMatch(t, whole[i], expected[i], "%s of length %d, shift %d, slice %d", k.name, len(want), shift, i)
	}
}

// everyCombination returns n columns whose rows are all the n-tuples of values.
func everyCombination(values []float64, n int) [][]float64 {
	columns := make([][]float64, n)
	for row := range int(math.Pow(float64(len(values)), float64(n))) {
		for i := range columns {
			columns[i] = append(columns[i], values[row%len(values)])
			row /= len(values)
		}
	}
	return columns
}

func checkSpecials(t *testing.T, kernels []elementwise, tolerance float64) {
	for _, k := range kernels {
		in := everyCombination(specials, k.inputs)
		dst, x := make([]float64, len(in[0])), make([]float64, k.inputs)
		k.run(dst, in)
		for i, got := range dst {
			for j := range x {
				x[j] = in[j][i]
			}
			want := k.plain(x)
			if !same(got, want) && !(math.Abs(got/want-1) < tolerance) {
				t.Errorf("%s%v = %v, want %v", k.name, x, got, want)
			}
		}
	}
}

func TestArithmeticIsExact(t *testing.T) {
	onEachSet(t, func(t *testing.T) { checkSpecials(t, arithmetic, 0) })
}

func TestSpecialCasesFollowC99(t *testing.T) {
	onEachSet(t, func(t *testing.T) { checkSpecials(t, functions, 1e-12) })
}

func TestExactValues(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		check := func(k elementwise, want float64, x ...float64) {
			t.Helper()
			got := []float64{0}
			k.run(got, slices.Collect(slices.Chunk(x, 1)))
			mustMatch(t, got, []float64{want}, "%s%v", k.name, x)
		}
		for base := 2.0; base < 40; base++ {
			for n, power := 1.0, base; power < 1<<53; n, power = n+1, power*base {
				check(binary("Pow", Pow, nil), power, base, n)
			}
			check(binary("Pow", Pow, nil), base, base*base, 0.5)
		}
		for n := range 23 {
			check(unary("Log10", Log10, nil), float64(n), math.Pow10(n))
		}
		for _, c := range [][2]float64{{0, -inf}, {minusZero, inf}, {-1, nan}, {-1e300, nan}, {inf, inf}, {-inf, nan}, {nan, nan}} {
			check(unary("Digamma", Digamma, nil), c[1], c[0])
		}
		for _, c := range [][3]float64{{inf, 1, 0}, {1, inf, 0}, {30, 0, 0}, {nan, 1, nan}, {1, nan, nan}, {1, -1, nan}} {
			check(binary("Faddeeva", faddeevaRe, nil), c[2], c[0], c[1])
		}
		for _, c := range [][3]float64{{0, 0.5, 0}, {-math.Pi, 0.5, math.Pi}, {1, 1, nan}, {1, -0.1, nan}, {1, nan, nan}, {inf, 0.5, nan}, {nan, 0.5, nan}} {
			check(binary("TrueAnomaly", TrueAnomaly, nil), c[2], c[0], c[1])
		}
	})
}

func TestShortInputPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	Add(make([]float64, 4), make([]float64, 4), make([]float64, 3))
}
