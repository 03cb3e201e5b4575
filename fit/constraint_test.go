package fit_test

import (
	"math"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

func TestMinimaOnInequalities(t *testing.T) {
	for text, want := range map[string]float64{
		"x + y; x^2 + y^2 < 2":                      -2,
		"(x - 2)^2 + (y - 1)^2; x^2 < y; x + y < 2": 1,
		// Problem 71 of Hock and Schittkowski.
		"x[1]*x[4]*(x[1] + x[2] + x[3]) + x[3]; prod(k=1..4, x[k]) > 25; sum(x^2) < 40; 1 < x < 5": 17.0140173,
	} {
		r := need(fit.Minimize(t.Context(), need(need(model.Compile(text, nil))(t).Bind(nil))(t), nil))(t)
		expect(t, text, r.Objective, want, 1e-8)
		if r.Status != langevin.Confirmed {
			t.Errorf("%s is %v", text, r.Status)
		}
	}
}

func TestAFitOnAnInequalityMatchesOneOnAPlainBound(t *testing.T) {
	data, opts := curveTable(t, 40, 0, 0.1, 0.05, func(x float64) float64 { return 1 + 3*math.Exp(-x) }), &fit.Options{Profile: true}
	r := fitWith(t, "y ~ c + a*exp(-k*x); a + c < 3.8", data, nil, opts)
	plain := fitWith(t, "y ~ c + (top - c)*exp(-k*x); top < 3.8", data, nil, opts)
	for _, name := range []string{"c", "k"} {
		got, want := parameter(t, r, name), parameter(t, plain, name)
		expect(t, name, got.Value, float64(want.Value), 1e-6)
		expect(t, "its lower end", got.Lower, float64(want.Lower), 2e-3)
		expect(t, "its upper end", got.Upper, float64(want.Upper), 2e-3)
	}
	if _, err := need(model.Compile("y ~ a*x; a*x < 1", nil))(t).Bind(data); err == nil || !strings.Contains(err.Error(), "cannot use a column") {
		t.Errorf("got %v", err)
	}
}

func TestAMinimumOnAnEquationHasAllItsDigits(t *testing.T) {
	r := need(fit.Minimize(t.Context(), need(need(model.Compile("3*x + 4*y; x^2 + y^2 == 1", nil))(t).Bind(nil))(t), nil))(t)
	expect(t, "x", parameter(t, r, "x").Value, -0.6, 1e-10)
	if r.Status != langevin.Confirmed || len(r.Warnings) > 0 {
		t.Errorf("it is %v, with %v", r.Status, r.Warnings)
	}
}

func TestAFitOnAnEquationMatchesOneWithoutThatParameter(t *testing.T) {
	data, opts := curveTable(t, 40, 0, 0.1, 0.05, func(x float64) float64 { return 1 + 3*math.Exp(-x) }), &fit.Options{Profile: true}
	for equation, definition := range map[string]string{"a + c == 4": "c = 4 - a", "c*a == 3*k": "c = 3*k/a", "c == k": "c = k"} {
		r, plain := fitWith(t, "y ~ c + a*exp(-k*x); "+equation, data, nil, opts), fitWith(t, "y ~ c + a*exp(-k*x); "+definition, data, nil, opts)
		for _, name := range []string{"a", "k"} {
			got, want := parameter(t, r, name), parameter(t, plain, name)
			expect(t, name, got.Value, float64(want.Value), 1e-7)
			expect(t, "its error", got.Stderr, float64(want.Stderr), 0.03) // one has the whole Hessian, and the other Gauss and Newton's
			expect(t, "its lower end", got.Lower, float64(want.Lower), 1e-4)
			expect(t, "its upper end", got.Upper, float64(want.Upper), 1e-4)
		}
		if r.Status != langevin.Confirmed || r.Statistics.DOF != plain.Statistics.DOF {
			t.Errorf("with %s it is %v, with %d degrees of freedom", equation, r.Status, r.Statistics.DOF)
		}
	}
}

func TestEquationsDefeatNoSearch(t *testing.T) {
	for text, want := range map[string]float64{
		"1 + sum(k=1..4, x[k]^2 + 10 - 10*cos(2*pi*x[k])); sum(x) == 0; -5 < x < 5": 1,
		"1e12*((x/1e6)^2 + 4*(y*1e6)^2 + (z - 1)^2); x*y == z^2; z > 1":             4e12,
	} {
		for seed := range uint64(4) {
			r := need(fit.Minimize(t.Context(), need(need(model.Compile(text, nil))(t).Bind(nil))(t), &fit.Options{Search: langevin.Options{Seed: seed}}))(t)
			expect(t, text, r.Objective, want, 1e-9)
			if r.Status != langevin.Confirmed {
				t.Errorf("%s is %v on seed %d", text, r.Status, seed)
			}
		}
	}
}

func TestTwoEquationsFixTwoParameters(t *testing.T) {
	data := curveTable(t, 40, 0, 0.1, 0.01, func(x float64) float64 { return 0.6*math.Exp(-2*x) + 0.4*math.Exp(-0.3*x) })
	r, plain := fitWith(t, "y ~ a*exp(-k*x) + b*exp(-r*x); a + b == 1; a - b == 0.2", data, nil, nil), fitWith(t, "y ~ 0.6*exp(-k*x) + 0.4*exp(-r*x)", data, nil, nil)
	expect(t, "k", parameter(t, r, "k").Value, float64(parameter(t, plain, "k").Value), 1e-7)
}
