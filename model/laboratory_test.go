package model_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/table"
)

// A closedForm is an expression in the one parameter a, which is tried at some values.
type closedForm struct {
	text string
	want func(a float64) float64
	at   []float64
}

func slopeOf(f func(float64) float64, a float64) float64 {
	return fd.Derivative(f, a, &fd.Settings{Formula: fd.Central, Step: 1e-6 * math.Abs(a)})
}

func (c closedForm) check(t *testing.T, tolerance float64) {
	t.Helper()
	p, grad := bind(t, c.text, nil), []float64{0}
	for _, a := range c.at {
		got, want := evalAt(t, p, grad, []float64{a}), c.want(a)
		if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
			t.Errorf("%s at %v = %v, want %v", c.text, a, got, want)
		}
		if slope := slopeOf(c.want, a); !(math.Abs(grad[0]-slope) <= 1e-5*math.Abs(slope)+1e-8*math.Abs(want/a)) {
			t.Errorf("%s at %v has the slope %v, want %v", c.text, a, grad[0], slope)
		}
	}
}

func TestFunctions(t *testing.T) {
	within1, anywhere, positive := []float64{-0.99, -1e-9, 0.3, 0.9}, []float64{-25.2, -1e-7, 0.05, 0.7, 3.3}, []float64{0.01, 0.7, 3.3, 40}
	normal := func(x, sigma float64) float64 { return math.Exp(-x*x/(2*sigma*sigma)) / (sigma * math.Sqrt(2*math.Pi)) }
	cauchy := func(x, gamma float64) float64 { return gamma / (math.Pi * (x*x + gamma*gamma)) }
	for _, c := range []closedForm{
		{"asin(a)", math.Asin, within1},
		{"acos(a)", math.Acos, within1},
		{"atanh(a)", math.Atanh, within1},
		{"asinh(a)", math.Asinh, append(anywhere, -1e200)},
		{"acosh(a)", math.Acosh, []float64{1.001, 2, 1e200}},
		{"hypot(a, 2*a)", func(a float64) float64 { return math.Abs(a) * math.Sqrt(5) }, []float64{-3, 1e-200, 1e200}},
		{"a*ceil(a) + floor(a) + round(a)", func(a float64) float64 { return a*math.Ceil(a) + math.Floor(a) + math.Round(a) }, anywhere},
		{"mod(a, 3)", func(a float64) float64 { return math.Mod(a+30, 3) }, []float64{-25.2, 0.7, 3.3}},
		{"logit(a)", func(a float64) float64 { return math.Log(a / (1 - a)) }, []float64{1e-30, 0.2, 0.6, 0.99}},
		{"Phi(a)", func(a float64) float64 { return math.Erfc(-a/math.Sqrt2) / 2 }, anywhere},
		{"erfcx(a)", func(a float64) float64 { return math.Exp(a*a) * math.Erfc(a) }, []float64{-5, -0.1, 0.3, 4, 20}},
		{"sinc(a)", func(a float64) float64 { return math.Sin(a) / a }, anywhere},
		{"tgamma(a)", math.Gamma, append(positive, -2.5)},
		{"gammainc(0.5, a)", func(a float64) float64 { return math.Erf(math.Sqrt(a)) }, positive},
		{"besselj(0, a) + besselj(1, a)", func(a float64) float64 { return math.J0(a) + math.J1(a) }, anywhere},
		{"bessely(2, a)", func(a float64) float64 { return math.Yn(2, a) }, positive},
		{"besseli(0.5, a)", func(a float64) float64 { return math.Sinh(a) * math.Sqrt(2/(math.Pi*a)) }, positive},
		{"besselk(0.5, a)", func(a float64) float64 { return math.Exp(-a) * math.Sqrt(math.Pi/(2*a)) }, positive},
		{"gaussian(1.2, 1, a)", func(a float64) float64 { return normal(0.2, a) }, positive[1:]},
		{"lorentzian(1.2, 1, a)", func(a float64) float64 { return cauchy(0.2, a) }, positive},
		{"pseudovoigt(1.2, 1, a, 0.3)", func(a float64) float64 { return 0.3*cauchy(0.2, a/2) + 0.7*normal(0.2, a/math.Sqrt(8*math.Ln2)) }, positive},
	} {
		c.check(t, 1e-12)
	}
}

func TestComplexFunctions(t *testing.T) {
	for text, f := range map[string]func(complex128) complex128{
		"sqrt(z)": cmplx.Sqrt, "exp(z)": cmplx.Exp, "log(z)": cmplx.Log, "sin(z)": cmplx.Sin, "cos(z)": cmplx.Cos,
		"sinh(z)": cmplx.Sinh, "cosh(z)": cmplx.Cosh, "tanh(z)": cmplx.Tanh, "conj(z)": cmplx.Conj,
		"faddeeva(z/4) + faddeeva(-z/4)": func(z complex128) complex128 { return 2 * cmplx.Exp(-z*z/16) },
		"z^0.8":                          func(z complex128) complex128 { return cmplx.Pow(z, 0.8) },
		"z^-3":                           func(z complex128) complex128 { return 1 / (z * z * z) },
		"2^z":                            func(z complex128) complex128 { return cmplx.Pow(2, z) },
		"(z + 1)/(z - 2i)":               func(z complex128) complex128 { return (z + 1) / (z - 2i) },
		"abs(z)*arg(z)":                  func(z complex128) complex128 { return complex(cmplx.Abs(z)*cmplx.Phase(z), 0) },
	} {
		closedForm{fmt.Sprintf("z = a + 0.3 - 0.7i*a; re(%s) + 2*im(%[1]s)", text), func(a float64) float64 {
			w := f(complex(a+0.3, -0.7*a))
			return real(w) + 2*imag(w)
		}, []float64{-6, -0.1, 0.4, 9}}.check(t, 1e-12)
	}
	closedForm{"a*re(tanh(a*(1 + 1i)))", func(a float64) float64 { return a }, []float64{900, 1e30}}.check(t, 1e-12)
}

func TestIntegralsAndRoots(t *testing.T) {
	at := []float64{0.2, 1.5, 7}
	for _, c := range []closedForm{
		{"integral(u=0..a, cos(a*u))", func(a float64) float64 { return math.Sin(a*a) / a }, at},
		{"integral(u=a..0, u)", func(a float64) float64 { return -a * a / 2 }, at},
		{"integral(u=0..inf, exp(-a*u))", func(a float64) float64 { return 1 / a }, at},
		{"integral(u=-inf..inf, exp(-a*u^2))", func(a float64) float64 { return math.Sqrt(math.Pi / a) }, at},
		{"integral(u=0..1, u^(a - 1))", func(a float64) float64 { return 1 / a }, []float64{0.5, 1.5}},
		{"integral(u=0..1, log(a*u))", func(a float64) float64 { return math.Log(a) - 1 }, at},
		{"integral(u=0..a, integral(v=0..u, a*v))", func(a float64) float64 { return a * a * a * a / 6 }, at},
		{"solve(u=0..10, u^3 - a)", math.Cbrt, at},
		{"solve(u=-9..9, integral(v=0..u, exp(v)) - a)", math.Log1p, at},
	} {
		c.check(t, 1e-10)
	}
	for _, text := range []string{"integral(u=0..1, a/u)", "integral(u=0..inf, a)", "integral(u=0..inf, sin(a*u))", "solve(u=0..1, u - a)", "solve(u=0..3, 1/(u - a))"} {
		if value, _ := bind(t, text, nil).NewEvaluator().Eval([]float64{0}, []float64{2}); !math.IsNaN(value) && !math.IsInf(value, 1) {
			t.Errorf("%s = %v, though it does not exist", text, value)
		}
	}
}

// checkRows holds the right side of a model of y, in the one parameter a, against its values in the rows where y is not missing.
func checkRows(t *testing.T, text string, data *table.Table, tolerance float64, want func(a float64) []float64) {
	t.Helper()
	const a = 0.6
	p := bind(t, text, data)
	n, _ := p.Size()
	got, wanted := p.Curves([]float64{a}, langevin.Rows{Count: n})[0].Expected, want(a)
	if !slices.EqualFunc(got, wanted, func(a, b float64) bool { return agree(a, b, tolerance) }) {
		t.Errorf("%s gives %v, want %v", text, got, wanted)
	}
	y, _ := p.Table().Column("y")
	squares := func(a float64) (sum float64) {
		for i, value := range want(a) {
			sum += (value - y.Numbers[i]) * (value - y.Numbers[i]) / float64(n)
		}
		return sum
	}
	grad := []float64{0}
	if f := evalAt(t, p, grad, []float64{a}); !near(grad[0]/f, slopeOf(squares, a)/squares(a), 1e-5) {
		t.Errorf("%s has the relative slope %v, want %v", text, grad[0]/f, slopeOf(squares, a)/squares(a))
	}
}

func TestAcrossRows(t *testing.T) {
	data := readTable(t, "x,g,y\n1,p,3\n2,q,\n4,p,1\n5,q,2\n") // the second row takes part, and is not fitted
	for text, want := range map[string]func(a float64) []float64{
		"lag(a*x, 1, a^2)":                        func(a float64) []float64 { return []float64{a * a, 2 * a, 4 * a} },
		"lag(a*x, 1, 7, by=g)":                    func(a float64) []float64 { return []float64{7, a, 2 * a} },
		"cumsum(a*x)":                             func(a float64) []float64 { return []float64{a, 7 * a, 12 * a} },
		"total(a + x, by=g)":                      func(a float64) []float64 { return []float64{2*a + 5, 2*a + 5, 2*a + 7} },
		"cumint(a*x, x)":                          func(a float64) []float64 { return []float64{0, 7.5 * a, 12 * a} },
		"conv(x, a + x)":                          func(a float64) []float64 { return []float64{a + 1, 7*a + 12, 12*a + 26} },
		"interp(x - a, x, x^2)":                   func(a float64) []float64 { return []float64{1, 16 - 6*a, 25 - 9*a} },
		"h; h = x + a*lag(h, 1, 0)":               func(a float64) []float64 { return []float64{1, 4 + a*(2+a), 5 + a*(4+a*(2+a))} },
		"h; h = sqrt(x + a*lag(h, 1, 0, by=g))":   func(a float64) []float64 { return []float64{1, math.Sqrt(4 + a), math.Sqrt(5 + a*math.Sqrt2)} },
		"u; u = a*lag(v, 1, 1); v = lag(u, 1, x)": func(a float64) []float64 { return []float64{a, a * a, a * a} },
	} {
		checkRows(t, "y ~ "+text, data, 1e-13, want)
	}
}

// Where rates meet, a matrix has too few eigenvectors for the closed form.
func TestLinearEquationsWhoseRatesMeet(t *testing.T) {
	data, times := readTable(t, "x,y\n0.25,1\n1,2\n3.5,0\n9,1\n"), []float64{0.25, 1, 3.5, 9}
	check := func(text string, want func(a, x float64) float64) {
		checkRows(t, "y ~ u(x); "+text, data, 1e-7, func(a float64) (values []float64) {
			for _, x := range times {
				values = append(values, want(a, x))
			}
			return values
		})
	}
	for _, gap := range []float64{1e6, 1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-7, 1e-10, 1e-15} {
		check(fmt.Sprintf("dv/dt = -(a + %g)*v; du/dt = v - a*u; v(0) = 1", gap), func(a, x float64) float64 { return -math.Exp(-a*x) * math.Expm1(-gap*x) / gap })
	}
	check("dv/dt = -a*v; du/dt = v - a*u; v(0) = 1", func(a, x float64) float64 { return x * math.Exp(-a*x) })
	check("dv/dt = a; du/dt = v", func(a, x float64) float64 { return a * x * x / 2 })
	check("du/dt = -a*u + v; dv/dt = -u - a*v; u(0) = a", func(a, x float64) float64 { return a * math.Exp(-a*x) * math.Cos(x) })
	check("du/dt = if(u == 0, 5, a); u(0) = 1", func(a, x float64) float64 { return 1 + a*x })
}

func TestExperimentsShareOnlyTheSteadyStartsThatAreAlike(t *testing.T) {
	data := readTable(t, "before,after,x,y\n4,0,1,1\n4,1,1,1\n9,1,1,1\n9,2,1,1\n")
	checkRows(t, "y ~ u(x); du/dt = if(t < 0, before - u^2/a^2, after); u(-inf) = 1", data, 1e-7, func(a float64) []float64 {
		return []float64{2 * a, 2*a + 1, 3*a + 1, 3*a + 2}
	})
}

func TestDifferentialEquations(t *testing.T) {
	data, times := readTable(t, "x,y\n0.25,1\n1,2\n3.5,0\n9,1\n"), []float64{0.25, 1, 3.5, 9}
	for text, want := range map[string]func(a, x float64) float64{
		"du/dt = a*u*(1 - u); u(0) = 0.1":                                      func(a, x float64) float64 { return 1 / (1 + 9*math.Exp(-a*x)) },
		"du/dt = v; dv/dt = -a^2*u; v(0) = a":                                  func(a, x float64) float64 { return math.Sin(a * x) },
		"du/dt = -1e7*(u - cos(a*t)) - a*sin(a*t); u(0) = 1":                   func(a, x float64) float64 { return math.Cos(a * x) },
		"dv/dt = -v/9; v(0) = 1e9; du/dt = 1e5*(1e-9*a*v - u) - u/9; u(0) = a": func(a, x float64) float64 { return a * math.Exp(-x/9) },
		"du/dt = if(t < a, 1, -u)":                                             func(a, x float64) float64 { return min(x, a) * math.Exp(-max(x-a, 0)) },
		"du/dt = -u; u(a) += a":                                                func(a, x float64) float64 { return truth(x >= a) * a * math.Exp(a-x) },
		"du/dt = if(t < 0, a, 0) - u; u(-inf) = 0":                             func(a, x float64) float64 { return a * math.Exp(-x) },
		"du/dt = a - u; u(-1) = 2":                                             func(a, x float64) float64 { return a + (2-a)*math.Exp(-1-x) },
		"dv[k]/dt = -a*k*v[k]; v[k](0) = 1; du/dt = v[1] + v[2]":               func(a, x float64) float64 { return -math.Expm1(-a*x)/a - math.Expm1(-2*a*x)/(2*a) },
	} {
		checkRows(t, "y ~ u(x); "+text, data, 1e-7, func(a float64) (values []float64) {
			for _, x := range times {
				values = append(values, want(a, x))
			}
			return values
		})
	}
	checkRows(t, "y ~ u(inf); du/dt = a*x - u^2", data, 1e-7, func(a float64) []float64 {
		return []float64{math.Sqrt(a / 4), math.Sqrt(a), math.Sqrt(3.5 * a), math.Sqrt(9 * a)}
	})
	doses := readTable(t, "x,g,dose,y\n0,p,2,\n0,q,5,\n1,p,,1\n1,p,3,\n1,p,,4\n2,q,,1\n")
	checkRows(t, "y ~ u(x); du/dt = -a*u; u(x) += dose; experiment(g)", doses, 1e-7, func(a float64) []float64 {
		return []float64{2 * math.Exp(-a), 2*math.Exp(-a) + 3, 5 * math.Exp(-2*a)}
	})
	if value, _ := bind(t, "y ~ u(x); du/dt = a*u^2; u(0) = 1", data).NewEvaluator().Eval([]float64{0}, []float64{1}); !math.IsNaN(value) && !math.IsInf(value, 1) {
		t.Errorf("a solution that blows up gives %v", value)
	}
}

// At even times this is a recursive filter, and at the others a sum.
func TestDecaysThroughAResponse(t *testing.T) {
	response := []float64{1, 4, 2, 0.5, 0}
	for _, times := range [][]float64{{2, 2.5, 3, 3.5, 4}, {2, 2.5, 3, 3.6, 4}} {
		text := "x,r,y\n"
		for i, x := range times {
			text += fmt.Sprintf("%v,%v,1\n", x, response[i])
		}
		checkRows(t, "y ~ conv(r, 3*exp(-a*x) + a*exp(-x/a))", readTable(t, text), 1e-12, func(a float64) []float64 {
			values := make([]float64, len(times))
			for i := range values {
				for j, r := range response[:i+1] {
					values[i] += r * (3*math.Exp(-a*times[i-j]) + a*math.Exp(-times[i-j]/a))
				}
			}
			return values
		})
	}
}
