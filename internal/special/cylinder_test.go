package special

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
)

func inPanels(f func(float64) float64, to float64) (sum float64) {
	const panels = 100
	for i := range panels {
		sum += quad.Fixed(f, to*float64(i)/panels, to*float64(i+1)/panels, 20, nil, 0)
	}
	return sum
}

// The integrals are Schläfli's: DLMF 10.9.6, 10.9.7, 10.32.4 and 10.32.9.
func TestBesselFunctionsMatchTheirIntegrals(t *testing.T) {
	for _, v := range []float64{-2.3, -1, 0, 0.25, 0.5, 1, 1.7, 4, 9.6} {
		for _, x := range []float64{0.05, 0.6, 1.3, 7.77, 24, 31, 140} {
			sin, cos := sinCosPi(v)
			half := func(f func(float64) float64) float64 { return inPanels(f, math.Pi) / math.Pi }
			tail := func(f func(float64) float64) float64 { return inPanels(f, math.Asinh(200/x)+1) / math.Pi }
			falling := func(order float64, along func(float64) float64) float64 {
				return tail(func(t float64) float64 { return math.Exp(-order*t - x*along(t)) })
			}
			check := func(name string, got, want, size float64) {
				if !(math.Abs(got-want) <= 1e-12*max(size, math.Abs(want))) {
					t.Errorf("%s(%v, %v) = %v, want %v", name, v, x, got, want)
				}
			}
			check("J", BesselJ(v, x), half(func(t float64) float64 { return math.Cos(x*math.Sin(t) - v*t) })-sin*falling(v, math.Sinh), 0.1)
			check("Y", BesselY(v, x), half(func(t float64) float64 { return math.Sin(x*math.Sin(t) - v*t) })-falling(-v, math.Sinh)-cos*falling(v, math.Sinh), 0.1)
			check("I", BesselI(v, x), half(func(t float64) float64 { return math.Exp(x*math.Cos(t)) * math.Cos(v*t) })-sin*falling(v, math.Cosh), 0.01*math.Exp(x))
			check("K", BesselK(v, x), math.Pi/2*(falling(v, math.Cosh)+falling(-v, math.Cosh)), 0)
		}
	}
}

func TestLambertWInverts(t *testing.T) {
	for _, w := range []float64{-0.99, -0.7, -0.3, -1e-9, 1e-200, 0.01, 1, 5, 80, 690} {
		if got := LambertW(w * math.Exp(w)); !(math.Abs(got-w) <= 1e-13*math.Abs(w)) {
			t.Errorf("got %v, want %v", got, w)
		}
	}
}

func TestExponentialIntegral(t *testing.T) {
	for _, x := range []float64{1e-9, 0.2, 1, 1.001, 3, 40, 600} {
		want := inPanels(func(t float64) float64 { return math.Exp(-x * math.Exp(t)) }, math.Log1p(45/x))
		if got := ExponentialIntegral(x); !(math.Abs(got-want) <= 1e-12*want) {
			t.Errorf("E₁(%v) = %v, want %v", x, got, want)
		}
	}
}
