package fit_test

import (
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// recipes returns those of the page that have a text.
func recipes(t *testing.T, text string) (found []string) {
	for _, block := range regexp.MustCompile("(?s)```model\r?\n(.*?)```").FindAllSubmatch(need(os.ReadFile("../docs/recipes.md"))(t), -1) {
		if recipe := string(block[1]); strings.Contains(recipe, text) {
			found = append(found, recipe)
		}
	}
	if found == nil {
		t.Fatalf("no recipe has %q", text)
	}
	return found
}

func expectFound(t *testing.T, r *fit.Result, truth map[string]float64) {
	t.Helper()
	if r.Status != langevin.Confirmed {
		t.Errorf("%s is %v", r.Model, r.Status)
	}
	for name, want := range truth {
		if p := parameter(t, r, name); !(math.Abs(float64(p.Value)-want) < 4*float64(p.Stderr) && float64(p.Stderr) < math.Abs(want)/2) {
			t.Errorf("%s\n%s = %v ± %v, want %v", r.Model, name, p.Value, p.Stderr, want)
		}
	}
}

func TestRecipesFindTheirValues(t *testing.T) {
	const n, noise = 80, 0.01
	for _, recipe := range recipes(t, "# ") {
		truth := map[string]float64{}
		for _, pair := range regexp.MustCompile(`(\w+)=([\d.]+)`).FindAllStringSubmatch(strings.SplitN(recipe, "\n", 2)[0], -1) {
			truth[pair[1]] = need(strconv.ParseFloat(pair[2], 64))(t)
		}
		x := need(curveTable(t, n, 0.1, 0.1, 0, math.Abs).Column("x"))(t)
		columns := []table.Column{x, {Name: "y", Numbers: slices.Clone(x.Numbers)}, {Name: "z", Numbers: slices.Clone(x.Numbers)}}
		p := need(need(model.Compile(recipe, nil))(t).Bind(need(table.New(columns...))(t)))(t)
		random := rand.New(rand.NewPCG(1, 2))
		for k, curve := range p.Curves(need(fit.Start(p, truth, 0))(t), langevin.Rows{Count: n}) {
			columns[1+k].Numbers = nil
			for _, value := range curve.Expected {
				columns[1+k].Numbers = append(columns[1+k].Numbers, value+noise*random.NormFloat64())
			}
		}
		expectFound(t, fitPlain(t, recipe, need(table.New(columns...))(t)), truth)
	}
}

func TestRecipesWithMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	variance, last := 1.0, 0.0
	garch := curveTable(t, 1500, 0, 1, 0, func(float64) float64 {
		variance = 0.3 + 0.25*last*last + 0.55*variance
		last = math.Sqrt(variance) * random.NormFloat64()
		return 2 + last
	})
	r := fitPlain(t, recipes(t, "sqrt(h)")[0], garch)
	expectFound(t, r, map[string]float64{"w": 0.3, "a": 0.25, "b": 0.55, "mu": 2})
	if len(r.Warnings) > 0 {
		t.Errorf("the true model has the warnings %v", r.Warnings)
	}

	state := 0
	markov := curveTable(t, 500, 0, 1, 1, func(float64) float64 {
		if random.Float64() > [...]float64{0.9, 0.7}[state] {
			state = 1 - state
		}
		return 1 + 3*float64(state)
	})
	expectFound(t, fitPlain(t, recipes(t, "loglik")[0], markov), map[string]float64{"stay1": 0.9, "stay2": 0.7, "m1": 1, "m2": 4, "s": 1})
}

// Draws in which a decay grows give its amplitude a tiny unit, which must not hold it still.
func TestCountsThroughAConvolutionMatchTheirClosedForm(t *testing.T) {
	data := curveTable(t, 200, 0, 0.3, 0, func(x float64) float64 {
		return math.Round(2 + 5000*math.Exp(-x/1.5) + 8000*math.Exp(-x/4) + 9*math.Sin(x*x)*math.Exp(-x/20))
	})
	const decays = "a*exp(-x/s) + b*exp(-x/u)"
	r := fitPlain(t, "y ~ poisson(c + conv(x == 0, "+decays+"))", data)
	expect(t, "the likelihood", r.LogLikelihood, float64(fitPlain(t, "y ~ poisson(c + "+decays+")", data).LogLikelihood), 1e-8)
}

func TestRatesOfAnyDecadeWithEstimatedNoise(t *testing.T) {
	data := curveTable(t, 40, 50, 50, 0.002, func(x float64) float64 { return 0.4 * (math.Exp(-x/900) - math.Exp(-x/100)) })
	const bounds = "; 1e-8 < k1 < 1e8; 1e-8 < k2 < 1e8; 1e-6 < s < 1e6; k2 < k1"
	r := fitPlain(t, "dA/dt = -k1*A; dB/dt = (k1 - k2)*A - k2*B; A(0) = 1; y ~ normal(c*B(x), s)"+bounds, data)
	closed := fitPlain(t, "y ~ normal(c*(exp(-k2*x) - exp(-k1*x)), s); 0 < k2 < k1 < 1", data)
	expectFound(t, r, map[string]float64{"k1": 0.01, "k2": 1.0 / 900, "c": 0.4, "s": 0.002})
	expect(t, "k1", parameter(t, r, "k1").Value, valueOf(t, closed, "k1"), 1e-6)
	expect(t, "its error", parameter(t, r, "k1").Stderr, float64(parameter(t, closed, "k1").Stderr), 1e-3)
}

func TestRandomEffectsInAnEquationMatchItsClosedForm(t *testing.T) {
	data := grouped(t, 3, 8, 6, func(random *rand.Rand) func(float64) float64 {
		rate := math.Exp(0.5 + 0.3*random.NormFloat64())
		return func(x float64) float64 { return 5*math.Exp(-rate*x) + 0.05*random.NormFloat64() }
	})
	r := fitPlain(t, "dA/dt = -exp(u[g])*A; A(0) = a; y ~ A(x); u ~ normal(m, s)", data)
	expect(t, "AIC", r.AIC, float64(fitPlain(t, "y ~ a*exp(-exp(u[g])*x); u ~ normal(m, s)", data).AIC), 1e-5)
}

func TestDosesAreNotReplicated(t *testing.T) {
	data := parseTable(t, "x,dose,y\n0,10,\n1,,6.1\n2,10,\n3,,8.2\n4,,5.1\n")
	p := need(need(model.Compile("dA/dt = -k*A; A(x) += dose; y ~ normal(A(x), 0.1); 0 < k < 2", &model.Options{Posterior: true}))(t).Bind(data))(t)
	got := need(fit.Replicate(t.Context(), need(fit.Sample(t.Context(), p, nil))(t), data, 1))(t)[0]
	isNear := func(a, b float64) bool { return math.Abs(a-b) < 0.6 }
	if want := []float64{6.1, 8.2, 5.1}; !slices.Equal(got.Observed, want) || !slices.EqualFunc(got.Simulated[0], want, isNear) {
		t.Errorf("got %+v", got)
	}
}

func TestSwappedRatesOfEquationsAreReported(t *testing.T) {
	for _, noise := range []float64{0.1, 0.003} {
		data := curveTable(t, 16, 0.5, 1.5, noise, func(x float64) float64 { return 3 * (math.Exp(-0.09*x) - math.Exp(-1.1*x)) })
		r := fitPlain(t, "dA/dt = -ka*A; dB/dt = ka*A - ke*B; A(0) = 100; y ~ B(x)/V", data)
		if valueOf(t, r, "ka") < valueOf(t, r, "ke") || !slices.Contains(codes(r), fit.RivalMinimum) {
			t.Errorf("got %v, with %v", r.Parameters, r.Warnings)
		}
	}
}
