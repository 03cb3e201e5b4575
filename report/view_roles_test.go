package report

import (
	"math"
	"slices"
	"testing"

	"github.com/langevin/langevin/model"
)

func TestOtherColumnsKeepTheCurve(t *testing.T) {
	const n = 120
	x := generated("x", n, func(i int, _ float64) float64 { return float64(i % 10) })
	noise := generated("e", n, func(i int, _ float64) float64 { return 0.1 + float64(i)/1000 })
	trials := generated("n", n, func(i int, _ float64) float64 { return float64(40 + i%17) })
	successes := generated("k", n, func(i int, z float64) float64 {
		return math.Round(trials.Numbers[i]/(1+math.Exp(2-x.Numbers[i]/2)) + z)
	})

	s := fitScene(t, "k ~ binomial(n, sigmoid(a + b*x))", nil, x, trials, successes)
	c, chance := s.chart(t), func(x float64) float64 { return 1 / (1 + math.Exp(-s.value("a")-s.value("b")*x)) }
	expectCurve(t, c.named("Fit")[0], chance)
	p := chance(0)
	if got, want := c.Below.Layers[1].Y[0], (successes.Numbers[0]-40*p)/math.Sqrt(40*p*(1-p)); c.Y.Label != "k / n" || !near(got, want, 1e-9) {
		t.Errorf("the first residual of %s is %v, want %v", c.Y.Label, got, want)
	}

	s = fitScene(t, "y ~ normal(a*x, e)", nil, x, noise, generated("y", n, func(i int, z float64) float64 { return x.Numbers[i] + z/10 }))
	expectCurve(t, s.chart(t).named("Fit")[0], func(x float64) float64 { return s.value("a") * x })
	if !slices.ContainsFunc(s.chart(t).Layers, func(l layer) bool { return l.Mark == whiskers }) {
		t.Error("stated errors have no bars")
	}

	for doses, panels := range map[int]int{3: 1, 9: 9} {
		dose := generated("dose", n, func(i int, _ float64) float64 { return float64(1 + i/10%doses) })
		s = fitScene(t, "y ~ a*sqrt(dose) + b*x", nil, x, dose, generated("y", n, func(i int, z float64) float64 { return math.Sqrt(dose.Numbers[i]) + x.Numbers[i] + z/10 }))
		charts := must(Options{}.viewFit(t.Context(), s.result, s.table, fullDetail)).charts
		last := charts[len(charts)-1].Layers
		expectCurve(t, last[len(last)-1], func(x float64) float64 { return s.value("a")*math.Sqrt(float64(doses)) + s.value("b")*x })
		if len(charts) != panels {
			t.Errorf("%d doses have %d charts", doses, len(charts))
		}
	}
	if c := must(Options{X: "dose", YLabel: "Signal"}.viewFit(t.Context(), s.result, s.table, fullDetail)).charts[0]; c.X.Label != "dose" || c.Y.Label != "Signal" {
		t.Errorf("the axes are %q and %q", c.X.Label, c.Y.Label)
	}
}

func TestDecadesAndArches(t *testing.T) {
	x := stepping("x", 100, 0.1)
	s := fitScene(t, "y ~ poisson(a*exp(-k*x))", nil, x, generated("y", 100, func(i int, _ float64) float64 { return math.Round(1e4 * math.Exp(-x.Numbers[i])) }))
	if !s.chart(t).Y.Log || decayScene(t).chart(t).Y.Log || must(Options{YScale: Linear}.viewFit(t.Context(), s.result, s.table, fullDetail)).charts[0].Y.Log {
		t.Error("only a response that spans decades has a logarithmic axis by nature")
	}
	s = fitScene(t, "y ~ a*x*exp(-x) + b*x*exp(-x/3)", nil, x, generated("y", 100, func(i int, z float64) float64 {
		return x.Numbers[i]*(math.Exp(-x.Numbers[i])+math.Exp(-x.Numbers[i]/3)) + z/100
	}))
	if c := s.chart(t); len(c.named("Peaks")) > 0 || len(c.named("Terms")) != 2 {
		t.Error("two rises and decays are not drawn as terms")
	}
}

func TestCensoredValuesAreNotDrawnAgainstTheirFlag(t *testing.T) {
	const n, end = 40, 5.5
	times := generated("t", n, func(_ int, z float64) float64 { return min(5+z, end) })
	flags := generated("alive", n, func(i int, _ float64) float64 { return math.Floor(times.Numbers[i] / end) })
	s := fitScene(t, "t ~ right_censored(normal(m, s), alive)", nil, times, flags)
	c := s.chart(t)
	if limits := c.named("alive = 1"); c.X.Label != "Row" || len(limits) != 1 || slices.Min(limits[0].Y) != end {
		t.Errorf("along %s, the limits are %v", c.X.Label, limits)
	}
	expectCurve(t, c.named("Fitted mean")[0], func(float64) float64 { return s.value("m") })
}

func TestErrorsInXShowTheDistancesThatWereMinimised(t *testing.T) {
	x := stepping("x", 30, 0.1)
	y := generated("y", 30, func(i int, z float64) float64 { return 10*x.Numbers[i] + z })
	s := fitScene(t, "y ~ a*x", &model.Options{Sigma: "0.1", SigmaX: map[string]string{"x": "0.1"}}, x, y)
	a := s.value("a")
	if got, want := s.chart(t).Below.Layers[1].Y[7], (y.Numbers[7]-a*x.Numbers[7])/(0.1*math.Hypot(1, a)); !near(got, want, 1e-6) {
		t.Errorf("a residual is %v, want %v", got, want)
	}
}
