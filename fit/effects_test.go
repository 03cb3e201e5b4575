package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// grouped has so many rows in each group g, with x from 0 to 1. A group draws its own function of x.
func grouped(t testing.TB, seed uint64, groups, each int, group func(*rand.Rand) func(x float64) float64) *table.Table {
	random, text := rand.New(rand.NewPCG(seed, 7)), new(strings.Builder)
	text.WriteString("g,x,y\n")
	for g := range groups {
		f := group(random)
		for i := range each {
			x := float64(i) / float64(each-1)
			fmt.Fprintf(text, "g%d,%g,%g\n", g, x, f(x))
		}
	}
	return parseTable(t, text.String())
}

func levels(between float64) func(*rand.Rand) func(float64) float64 {
	return func(random *rand.Rand) func(float64) float64 {
		level := 10 + between*random.NormFloat64()
		return func(float64) float64 { return level + random.NormFloat64() }
	}
}

func parameter(t testing.TB, r *fit.Result, name string) fit.Parameter {
	t.Helper()
	p, found := r.Parameter(name)
	if !found {
		t.Fatalf("there is no %s", name)
	}
	return p
}

const oneWay = "y ~ u[g]; u ~ normal(m, s)"

func TestRandomEffectsMatchTheAnalysisOfVariance(t *testing.T) {
	const groups, each = 12, 5
	data := grouped(t, 1, groups, each, levels(2))
	var means []float64
	var grand, within, between float64
	for group := range slices.Chunk(need(data.Column("y"))(t).Numbers, each) {
		mean := (group[0] + group[1] + group[2] + group[3] + group[4]) / each
		for _, y := range group {
			within += (y - mean) * (y - mean) / (groups * (each - 1))
		}
		means, grand = append(means, mean), grand+mean/groups
	}
	for _, mean := range means {
		between += (mean - grand) * (mean - grand) / groups
	}
	r := reread(t, fitPlain(t, oneWay+"; gap = u[g0] - u[g1]", data))
	expectOutcome(t, r, langevin.Confirmed)
	variance := between - within/each
	kept := variance / between
	expect(t, "m", parameter(t, r, "m").Value, grand, 1e-7)
	expect(t, "its error", parameter(t, r, "m").Stderr, math.Sqrt(between/groups), 1e-4)
	expect(t, "its interval", parameter(t, r, "m").Upper-parameter(t, r, "m").Value, 2.200985*math.Sqrt(between/(groups-1)), 0.01)
	expect(t, "s", parameter(t, r, "s").Value, math.Sqrt(variance), 1e-6)
	expect(t, "sigma", parameter(t, r, "sigma").Value, math.Sqrt(within), 1e-6)
	expect(t, "an effect", parameter(t, r, "u[g3]").Value, grand+kept*(means[3]-grand), 1e-6)
	expect(t, "the error of a gap", parameter(t, r, "gap").Stderr, math.Sqrt(2*kept*within/each), 0.05)
	deviance := groups * (each*(math.Log(2*math.Pi)+1) + (each-1)*math.Log(within) + math.Log(each*between))
	expect(t, "AIC", r.AIC, deviance+6, 1e-10)

	c := need(fit.Predict(t.Context(), r, parseTable(t, "g,x\ng3,0\nnew,0\n")))(t).Curves[0]
	expect(t, "a seen group", c.Fitted[0], valueOf(t, r, "u[g3]"), 1e-12)
	expect(t, "its band", c.Upper[0]-c.Fitted[0], 1.959964*float64(parameter(t, r, "u[g3]").Stderr), 1e-6)
	expect(t, "the population", c.Population[0], grand, 1e-7)
	expect(t, "a new group", c.Fitted[1], grand, 1e-7)
	expect(t, "its band", c.PredictionUpper[1]-grand, 1.959964*math.Sqrt(between/groups+variance+within), 1e-4)
	expect(t, "no group", need(fit.Predict(t.Context(), r, parseTable(t, "x\n0\n")))(t).Curves[0].Upper[0], c.Upper[1], 1e-12)
}

func TestScaleOfZeroIsOnItsBound(t *testing.T) {
	data := rowsOf(t, "g,y", 60, func(i int, _ *rand.Rand) []float64 { return []float64{float64(i / 6), float64(i * 5 % 6)} })
	r := fitPlain(t, oneWay, data)
	if valueOf(t, r, "s") != 0 || r.Status != langevin.Confirmed || !slices.Contains(codes(r), fit.AtBound) {
		t.Errorf("s = %v, %v, %v", valueOf(t, r, "s"), r.Status, r.Warnings)
	}
	expect(t, "the error of m", parameter(t, r, "m").Stderr, math.Sqrt(35.0/12/60), 1e-4)
	variance := parameter(t, fitPlain(t, "y ~ u[g]; u ~ normal(m, sqrt(v))", data), "v")
	if s := parameter(t, r, "s"); variance.Value != 0 || s.Lower != 0 || !(math.Abs(float64(variance.Upper/s.Upper/s.Upper)-1) < 0.02) {
		t.Errorf("the scale is %+v, and the variance %+v", s, variance)
	}
}

// The population's two terms can change places, but only one has a random rate.
func TestRandomEffectFindsItsTerm(t *testing.T) {
	data := grouped(t, 2, 30, 20, func(random *rand.Rand) func(float64) float64 {
		rate := 12 + 3*random.NormFloat64()
		return func(x float64) float64 { return 5*math.Exp(-rate*x) + 3*math.Exp(-x) + 0.03*random.NormFloat64() }
	})
	for seed := range uint64(3) {
		r := fitWith(t, "y ~ a*exp(-r[g]*x) + b*exp(-k*x); r ~ normal(m, s)", data, nil, &fit.Options{Search: langevin.Options{Seed: seed}})
		expectOutcome(t, r, langevin.Confirmed)
		expect(t, "m", valueOf(t, r, "m"), 12, 0.15)
		expect(t, "k", valueOf(t, r, "k"), 1, 0.05)
	}
}

func TestEffectsThatCannotBeIntegratedAreRefused(t *testing.T) {
	data := grouped(t, 1, 12, 5, levels(3))
	for text, want := range map[string]string{
		"y ~ u[g]; u ~ 0.5*normal(m, s) + 0.5*normal(m, 3*s)": "not one for random effects",
		oneWay + "; u[g0] = 10":                               "members without that distribution",
		oneWay + "; u[g0] < u[g1]":                            "not on all its members",
		oneWay + "; u < top":                                  "top is not",
		oneWay + "; u[g0]^2":                                  "a prior or a penalty uses them",
		"y ~ gamma(u[g], r); u ~ normal(m, s)":                "write the bound, as in u > 0",
		"y ~ m + u[g]; random(u)":                             "random needs a family that has a distribution",
	} {
		p, err := need(model.Compile(text, nil))(t).Bind(data)
		if err == nil {
			_, err = fit.Fit(t.Context(), p, nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func decays(random *rand.Rand) func(float64) float64 {
	a, r := 2+6*random.Float64(), 1+5*random.Float64()
	return func(x float64) float64 { return 1 + a*math.Exp(-r*x) + 0.05*random.NormFloat64() }
}

// Given what they share, groups are separate, so a group's error in a large model is that in a small one with the same noise.
func TestManyGroupsHaveErrors(t *testing.T) {
	data := grouped(t, 3, 300, 10, decays)
	for text, tolerance := range map[string]float64{"y ~ c + a[g]*exp(-r[g]*x)": 0.01, "y ~ normal(c + a[g]*exp(-r[g]*x), s)": 0.05} {
		all := reread(t, fitPlain(t, text, data))
		expectOutcome(t, all, langevin.Confirmed)
		if c := parameter(t, all, "c"); !(c.Lower < 1 && 1 < c.Upper && c.Stderr < 0.005) {
			t.Errorf("%s: c = %v", text, c)
		}
		first := data.Subset([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
		one := fitPlain(t, fmt.Sprintf("y ~ %v + a*exp(-r*x)", valueOf(t, all, "c")), first)
		ratio := math.Sqrt(float64(one.DOF)/float64(one.RSS)) * 0.05
		expect(t, "r", valueOf(t, all, "r[g0]"), valueOf(t, one, "r"), 1e-6)
		expect(t, "its error", parameter(t, all, "r[g0]").Stderr, ratio*float64(parameter(t, one, "r").Stderr), 0.04+tolerance)
		c := need(fit.Predict(t.Context(), all, first))(t).Curves[0]
		expect(t, "the band at 0", c.Upper[0]-c.Fitted[0], 1.96*float64(parameter(t, all, "a[g0]").Stderr), 0.02)
	}
	r := fitPlain(t, "y ~ c + b[g] + a[g]*x", data)
	if parameter(t, r, "b[g7]").Stderr.Exists() || parameter(t, r, "c").Stderr.Exists() || !parameter(t, r, "a[g7]").Stderr.Exists() {
		t.Errorf("only the slopes are determined, but the warnings are %v", codes(r))
	}
}

// BenchmarkEffectsCoverage reports the share of simulated fits whose interval holds the truth, and those that miss it to either side.
func BenchmarkEffectsCoverage(b *testing.B) {
	const fits = 1000
	lines := func(random *rand.Rand) func(float64) float64 {
		u, v := random.NormFloat64(), random.NormFloat64()
		return func(x float64) float64 { return 10 + 2*u + (3+2*(0.6*u+0.8*v))*x + 0.5*random.NormFloat64() }
	}
	rates := func(random *rand.Rand) func(float64) float64 {
		rate := math.Exp(1 + 0.4*random.NormFloat64())
		return func(x float64) float64 { return 5*math.Exp(-rate*x) + 0.2*random.NormFloat64() }
	}
	choices := func(random *rand.Rand) func(float64) float64 {
		u := -1 + 1.5*random.NormFloat64()
		return func(x float64) float64 { return math.Floor(random.Float64() + 1/(1+math.Exp(-u-2*x))) }
	}
	counts := func(share float64) func(*rand.Rand) func(float64) float64 {
		return func(random *rand.Rand) func(float64) float64 {
			u := 0.5 + 0.6*random.NormFloat64()
			return func(x float64) float64 {
				return math.Floor(random.Float64()+1-share) * distuv.Poisson{Lambda: math.Exp(u + x), Src: random}.Rand()
			}
		}
	}
	for _, kind := range []struct {
		name, text string
		group      func(*rand.Rand) func(float64) float64
		truth      map[string]float64
	}{
		{"levels", oneWay, levels(1), map[string]float64{"m": 10, "s": 1, "sigma": 1}},
		{"lines", "y ~ a[g] + b[g]*x; (a, b) ~ multi_normal((ma, mb), (sa, sb))", lines, map[string]float64{"mb": 3, "sb": 2, "cor[a,b]": 0.6}},
		{"rates", "y ~ a*exp(-r[g]*x); r ~ lognormal(m, s)", rates, map[string]float64{"a": 5, "m": 1, "s": 0.4}},
		{"choices", "y ~ bernoulli_logit(u[g] + b*x); u ~ normal(m, s)", choices, map[string]float64{"b": 2, "m": -1, "s": 1.5}},
		{"counts", "y ~ poisson_log(u[g] + b*x); u ~ normal(m, s)", counts(0), map[string]float64{"b": 1, "m": 0.5, "s": 0.6}},
		{"zeros", "y ~ p*poisson(0) + (1 - p)*poisson(exp(u[g] + b*x)); u ~ normal(m, s)", counts(0.3), map[string]float64{"p": 0.3, "m": 0.5, "s": 0.6}},
	} {
		for _, groups := range []int{10, 60} {
			b.Run(fmt.Sprint(kind.name, groups), func(b *testing.B) {
				held, confirmed := map[string]float64{}, 0.0
				for seed := range uint64(fits) {
					r := fitPlain(b, kind.text, grouped(b, seed, groups, 8, kind.group))
					for name, truth := range kind.truth {
						p := parameter(b, r, name)
						side := map[bool]string{true: "-below", false: "-above"}[float64(p.Value) < truth]
						if !(float64(p.Lower) > truth || truth > float64(p.Upper)) && (p.Lower.Exists() || p.Upper.Exists()) {
							side = ""
						}
						held[name+side] += 100.0 / fits
					}
					if r.Status == langevin.Confirmed {
						confirmed += 100.0 / fits
					}
				}
				for name, share := range held {
					b.ReportMetric(share, name+"%")
				}
				b.ReportMetric(confirmed, "confirmed%")
			})
		}
	}
}
