package model_test

import (
	"math"
	"strings"
	"testing"
)

func TestIntegralsOfStepsAndKinks(t *testing.T) {
	at := []float64{0.2, 1.5, 2.7}
	for _, c := range []closedForm{
		{"integral(u=0..3, if(u < a, exp(u), 0))", math.Expm1, at},
		{"integral(u=3..0, if(u >= a, 0, exp(u)))", func(a float64) float64 { return -math.Expm1(a) }, at},
		{"integral(u=0..a, if(u < a, u, 5))", func(a float64) float64 { return a * a / 2 }, at},
		{"integral(u=0..3, (u < a)*(2*u <= 2*a)*u)", func(a float64) float64 { return a * a / 2 }, at},
		{"integral(u=0..9, if(a < u < 2*a, u, 0))", func(a float64) float64 { return 1.5 * a * a }, at},
		{"integral(u=-9..9, if(abs(u - 1) < a/1e4, u, 0))", func(a float64) float64 { return 2e-4 * a }, at},
		{"integral(u=-9..9, if(u^2 + u < a, 1, 0))", func(a float64) float64 { return math.Sqrt(1 + 4*a) }, at},
		{"integral(u=0..inf, if(3*exp(-u) > a, 1, 0))", func(a float64) float64 { return math.Log(3 / a) }, at},
		{"integral(u=0..3, sign(u - a))", func(a float64) float64 { return 3 - 2*a }, at},
		{"integral(u=0..2*a, if(u < a^2/2, sqrt(u), 0))", func(a float64) float64 { return a * a * a / math.Sqrt(18) }, at},
		{"integral(u=0..3, integral(v=0..3, if(u + v < a, 1, 0)))", func(a float64) float64 { return a * a / 2 }, at},
		{"integral(u=-3..3, sqrt(max(a^2 - u^2, 0)))", func(a float64) float64 { return math.Pi * a * a / 2 }, at},
		{"integral(u=0..3, acos(min(1, u/a)))", func(a float64) float64 { return a }, at},
		{"integral(u=0..a, 1/sqrt(a - u))", func(a float64) float64 { return 2 * math.Sqrt(a) }, at},
		{"a*integral(u=0..100, mod(u, 1) < 0.01)", func(a float64) float64 { return a }, at},
		{"a*integral(u=0..20*pi, sin(u) > 0.9999)", func(a float64) float64 { return 20 * a * math.Acos(0.9999) }, at},
		{"integral(u=0..pi/a*9, abs(sin(a*u)))", func(a float64) float64 { return 18 / a }, at},
		{"integral(u=0..inf, exp(-a*u)*abs(sin(u)))", func(a float64) float64 { return 1 / math.Tanh(a*math.Pi/2) / (1 + a*a) }, at},
		{"a*integral(u=0..9, (u - 1)^4 + (u - 1)^2 < 1e-6 + 1e-12)", func(a float64) float64 { return a * 2e-3 }, at},
		{"integral(u=-99..99, integral(v=-99..99, u^2 + v^2 < a))", func(a float64) float64 { return math.Pi * a }, at},
		{"integral(u=0..3, a*floor(u))", func(a float64) float64 { return 3 * a }, at},
	} {
		c.check(t, 1e-8)
	}
	for _, step := range []string{"if(sin(u) + u > a, 1, 0)", "mod(u, a)", "floor(a*u)"} {
		if _, err := tryBind("integral(u=0..3, "+step+")", nil, nil); err == nil || !strings.Contains(err.Error(), "move this step") {
			t.Errorf("%s, whose slope is not known, gives %v", step, err)
		}
	}
}

func TestIntegralsOfNarrowFeatures(t *testing.T) {
	at, extremes := []float64{0.2, 1.5, 70}, []float64{1e-12, 1, 1e12}
	for _, c := range []closedForm{
		{"integral(u=0..100, 1e-3 + u*gaussian(u, a, 1e-3))", func(a float64) float64 { return 0.1 + a }, at},
		{"integral(u=-inf..inf, u*gaussian(u, 1e3*a, 1))", func(a float64) float64 { return 1e3 * a }, at},
		{"integral(u=0..100, 1 + a*exp(-abs(u - 30)*1e4))", func(a float64) float64 { return 100 + a*2e-4 }, at},
		{"integral(u=-1e3..1e3, 1e-3 + a*lorentzian(u, 7, 1e-7))", func(a float64) float64 { return 2 + a }, at},
		{"integral(u=0..1e6, 1e-6 + exp(-(1e6 - u)/a))", func(a float64) float64 { return 1 + a }, at},
		{"integral(u=0..1e4, 1e-4 + exp(-(log(u/a)/0.01)^2)/u)*a", func(a float64) float64 { return a + a*0.01*math.SqrtPi }, at},
		{"integral(u=0..1e3, a*10^(-(u - 333)^2*1e4))", func(a float64) float64 { return a * math.Sqrt(math.Pi/math.Ln10) / 100 }, at},
		{"integral(u=0..1e9, u^3/expm1(u/a))", func(a float64) float64 { return math.Pow(math.Pi*a, 4) / 15 }, at},
		{"integral(u=0..inf, u*exp(-u/a))", func(a float64) float64 { return a * a }, extremes},
		{"integral(u=0..inf, exp(u/a)*exp(1 - exp(u/a)))", func(a float64) float64 { return a }, extremes},
		{"integral(u=0..inf, a*50*u^49*exp(-u^50))", func(a float64) float64 { return a }, at},
		{"integral(u=0..inf, 1/(a^2 + u^2))", func(a float64) float64 { return math.Pi / 2 / a }, extremes},
		{"integral(u=a..inf, u^-3)", func(a float64) float64 { return 0.5 / (a * a) }, extremes},
	} {
		c.check(t, 1e-8)
	}
}

func TestARootMayLieWithinTheRoundingOfItsFunction(t *testing.T) {
	closedForm{"1e9*solve(u=-1..1, exp(u) - 1 - a*1e-9)", func(a float64) float64 { return a }, []float64{0.2, 1.5, 7}}.check(t, 1e-5)
}
