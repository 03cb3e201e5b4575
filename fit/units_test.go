package fit_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

// The small state sets out from 0, and falls a hundred times as fast as the large one.
func TestAStateIsSolvedInItsOwnUnits(t *testing.T) {
	const slow, fast = 0.05, 5
	for _, unit := range []float64{1, 1e-15, 1e15} {
		curve := func(x float64) float64 { return (math.Exp(-2*slow*x) - math.Exp(-fast*x)) / (fast - 2*slow) }
		text := fmt.Sprintf("dA/dt = -j*A; dB/dt = %g*A^2 - k*B; A(0) = 1; y ~ B(x)/%[1]g; k > 1", unit)
		r := fitPlain(t, text, curveTable(t, 40, 0.1, 0.1, 0, curve))
		if r.Status != langevin.Confirmed {
			t.Errorf("in units of %g the fit is %v", unit, r.Status)
		}
		expect(t, "j", r.Parameters[1].Value, slow, 1e-6)
		expect(t, "k", r.Parameters[0].Value, fast, 1e-6)
	}
}

func TestAnEquationGivesTheErrorsOfItsSolution(t *testing.T) {
	data := curveTable(t, 30, 0, 0.3, 0.3, func(x float64) float64 { return 2 + 4*math.Exp(-0.5*x) })
	want := fitPlain(t, "y ~ a*exp(-k*x) + 7/a", data)
	for _, constraint := range []string{"a*c == 7", "a*c < 7"} {
		got := fitPlain(t, "y ~ a*exp(-k*x) + c; "+constraint, data)
		for i, p := range want.Parameters {
			expect(t, p.Name, got.Parameters[i].Value, float64(p.Value), 1e-6)
			expect(t, "its error", got.Parameters[i].Stderr/got.ResidualError, float64(p.Stderr/want.ResidualError), 1e-5)
		}
	}
}

func TestIntervalsKeepToAnEdge(t *testing.T) {
	for _, unit := range []float64{1, 1e-9} {
		data := curveTable(t, 50, 0, 0.02, 0.05*unit, func(x float64) float64 { return unit * (0.7*x + 0.4*(1-x) - 0.3*x*x*x) })
		for noise, opts := range map[string]*fit.Options{"%s": {Profile: true}, "normal(%s, s)": nil} {
			want := fitWith(t, "y ~ "+fmt.Sprintf(noise, fmt.Sprintf("a*x + (%g - a)*(1 - x)", 0.6*unit)), data, nil, opts)
			got := fitWith(t, "y ~ "+fmt.Sprintf(noise, "a*x + b*(1 - x) + c*(x > 0.9)")+fmt.Sprintf("; a + b + c < %g; c > 0", 0.6*unit), data, nil, opts)
			p, q := got.Parameters[0], want.Parameters[0]
			expect(t, "the lower part", p.Value-p.Lower, float64(q.Value-q.Lower), 0.05)
			expect(t, "the upper part", p.Upper-p.Value, float64(q.Upper-q.Value), 0.05)
		}
	}
}

func TestAPowerLawInLargeUnits(t *testing.T) {
	data := curveTable(t, 40, 2e8, 1e7, 0.3, func(x float64) float64 { return 9 * math.Pow(x/3e8, 2.5) })
	for _, text := range []string{"y ~ gamma(k, k/(%s))", "y ~ lognormal(log(%s), k)", "log(y) ~ log(%s)"} {
		want := fitPlain(t, fmt.Sprintf(text, "exp(a + n*log(x/3e8))"), data)
		got := fitPlain(t, fmt.Sprintf(text, "a*x^n"), data)
		p, _ := got.Parameter("n")
		q, _ := want.Parameter("n")
		if got.Status != langevin.Confirmed {
			t.Errorf("%s is %v with %v", text, got.Status, codes(got))
		}
		expect(t, text, p.Value, float64(q.Value), 1e-6)
		expect(t, text, p.Stderr, float64(q.Stderr), 1e-3)
	}
}

func TestConstraintsThatLeaveNoRoom(t *testing.T) {
	data := curveTable(t, 30, 0, 0.3, 0.1, func(x float64) float64 { return 0.3 + 4*math.Exp(-0.5*x) })
	for constraint, definition := range map[string]string{"4 <= a + c <= 4": "c = 4 - a", "a*c == 0": "c = 0", "c/a == 0": "c = 0"} {
		got, want := fitPlain(t, "y ~ a*exp(-k*x) + c; "+constraint, data), fitPlain(t, "y ~ a*exp(-k*x) + c; "+definition, data)
		expect(t, constraint, got.RSS, float64(want.RSS), 1e-8)
	}
}

func TestSwitchesAndPulsesAreNotSteppedOver(t *testing.T) {
	for rate, total := range map[string]float64{
		"(sin(2*pi*t) > 0.9999)":                        math.Acos(0.9999) / math.Pi,
		"(abs(cos(pi*t) - 0.5) < 1e-3)":                 (math.Acos(0.499) - math.Acos(0.501)) / math.Pi,
		"gaussian(mod(t, 1), 0.55, 1e-3)":               1,
		"voigt(t - 0.3137, 1e-5, 0)":                    0,
		"(tanh((t - 2.2)/0.01) - tanh((t - 2.7)/0.01))": 0,
		"gaussian(t, 0.3137, 1e-5)*(t < 0.9)":           0,
	} {
		curve := func(x float64) float64 { return 3 * cmp.Or(total*x, 1) }
		r := fitPlain(t, "dA/dt = a*"+rate+"; y ~ A(x)", curveTable(t, 10, 4, 4, 0, curve))
		expect(t, rate, r.Parameters[0].Value, 3, 1e-6)
	}
}

func TestQuestionsThatCannotBeAnswered(t *testing.T) {
	data := curveTable(t, 40, 0, 0.25, 0.1, func(x float64) float64 { return 2 + 4*math.Exp(-0.5*x) })
	for text, want := range map[string]string{
		"y ~ a*exp(-k*x) + c; a + c < 2; a > 3; c > 0":                   "constraints",
		"y ~ a*exp(-k*x) + c; 1e-12*exp(-(x - 7)^2) ~ b*exp(-(x - m)^2)": "own noise",
	} {
		p := need(need(model.Compile(text, nil))(t).Bind(data))(t)
		if _, err := fit.Fit(t.Context(), p, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestACurveSaysWhatItIs(t *testing.T) {
	data := curveTable(t, 40, 0, 0.25, 0.3, func(x float64) float64 { return 2 + x })
	for right, want := range map[string]string{
		"exponential(1/(a + b*x))":              "",
		"weibull(k, a + b*x)":                   "scale",
		"truncated(normal(a + b*x, s), 1, inf)": "mean before truncation",
	} {
		r := fitPlain(t, "y ~ "+right, data)
		curves := need(fit.Predict(t.Context(), r, data))(t).Curves
		if len(curves) != 1 || curves[0].Meaning != want {
			t.Fatalf("%s has the curves %v", right, curves)
		}
		expect(t, right, curves[0].Fitted[39], 11.75, 0.1)
	}
}
