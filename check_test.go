package langevin_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/langevin/langevin"
)

func TestCheckGradientInAnyUnits(t *testing.T) {
	shapes := map[string]func(u float64) (value, slope float64){
		"peak":     func(u float64) (float64, float64) { return math.Exp(-u * u), -2 * u * math.Exp(-u*u) },
		"wave":     math.Sincos,
		"bowl":     func(u float64) (float64, float64) { return u * u, 2 * u },
		"cubic":    func(u float64) (float64, float64) { return u * u * u, 3 * u * u },
		"log":      func(u float64) (float64, float64) { return math.Log(u + 1), 1 / (u + 1) },
		"offset":   func(u float64) (float64, float64) { return 1e6 + math.Tanh(u), 1 - math.Tanh(u)*math.Tanh(u) },
		"constant": func(float64) (float64, float64) { return 3, 0 },
	}
	r := rand.New(rand.NewPCG(1, 1))
	for name, shape := range shapes {
		for trial := range 400 {
			unit, height := math.Pow(10, -20+30*r.Float64()), math.Pow(10, -30+60*r.Float64())
			origin, at := unit*[]float64{0, 1, 1e4, 1e8}[trial%4], (0.3+r.Float64())*float64(min(trial%3, 1))
			check := func(factor float64) error {
				return langevin.CheckGradient(langevin.Func(1, func(grad, x []float64) float64 {
					value, slope := shape((x[0] - origin) / unit)
					if grad != nil {
						grad[0] = factor * height * slope / unit
					}
					return height * value
				}), []float64{origin + at*unit})
			}
			if err := check(1); err != nil {
				t.Fatalf("%s at %g in units of %g from %g: %v", name, at, unit, origin, err)
			}
			for _, factor := range []float64{0, -1, 1.1} {
				if at != 0 && name != "constant" && check(factor) == nil {
					t.Fatalf("%s at %g in units of %g from %g: a factor of %g passes", name, at, unit, origin, factor)
				}
			}
		}
	}
}

func TestCheckGradientNamesTermAndParameter(t *testing.T) {
	objective := langevin.LeastSquares(100, 2, func(i int, grad, x []float64) float64 {
		if grad != nil {
			grad[0], grad[1] = 1, float64(i)
			if i == 37 {
				grad[1] = -37
			}
		}
		return x[0] + x[1]*float64(i) - 1
	})
	err := langevin.CheckGradient(objective, []float64{1, 2})
	var wrong *langevin.GradientError
	if !errors.As(err, &wrong) || wrong.Term != 37 || wrong.Parameter != 1 || !strings.Contains(err.Error(), "term 37 in x[1]") || !strings.Contains(err.Error(), "sign") {
		t.Errorf("got %v", err)
	}
}

func TestCheckGradientSaysWhenItCannot(t *testing.T) {
	root := langevin.Func(1, func(_, x []float64) float64 { return math.Pow(x[0], 1.5) })
	for _, x := range []float64{0, -1} {
		if err := langevin.CheckGradient(root, []float64{x}); err == nil || !strings.Contains(err.Error(), "cannot be checked") {
			t.Errorf("at %g: %v", x, err)
		}
	}
}
