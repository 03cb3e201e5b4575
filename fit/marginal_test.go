package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func column(t *testing.T, data *table.Table, name string) []float64 {
	return need(data.Column(name))(t).Numbers
}

// onGrid integrates one effect out of each group of so many rows, by the midpoint rule.
func onGrid(t *testing.T, data *table.Table, each int, low, high float64, logPrior func(u float64) float64, logDensity func(u, x, y float64) float64) (sum float64) {
	const points = 20_000
	x, y, step := column(t, data, "x"), column(t, data, "y"), (high-low)/points
	for first := 0; first < len(y); first += each {
		mass := 0.0
		for u := low + step/2; u < high; u += step {
			height := logPrior(u)
			for row := first; row < first+each; row++ {
				height += logDensity(u, x[row], y[row])
			}
			mass += step * math.Exp(height)
		}
		sum += math.Log(mass)
	}
	return sum
}

func countsBy(effect func(*rand.Rand) float64) func(*rand.Rand) func(float64) float64 {
	return func(random *rand.Rand) func(float64) float64 {
		u := effect(random)
		return func(x float64) float64 { return distuv.Poisson{Lambda: u * math.Exp(x), Src: random}.Rand() }
	}
}

func lognormalEffect(random *rand.Rand) float64 { return math.Exp(0.5 + 0.6*random.NormFloat64()) }

func TestEffectsOfAnyDistributionAreIntegrated(t *testing.T) {
	const groups, each = 25, 4
	data := grouped(t, 4, groups, each, countsBy(lognormalEffect))
	truncated := func(d distuv.Normal, low, high float64) func(float64) float64 {
		return func(u float64) float64 { return d.LogProb(u) - math.Log(d.CDF(high)-d.CDF(low)) }
	}
	for text, law := range map[string]func(a, b float64) (logPrior func(float64) float64, low, high float64){
		"u ~ gamma(a, b)": func(a, b float64) (func(float64) float64, float64, float64) {
			return distuv.Gamma{Alpha: a, Beta: b}.LogProb, 0, 30
		},
		"u ~ weibull(a, b)": func(a, b float64) (func(float64) float64, float64, float64) {
			return distuv.Weibull{K: a, Lambda: b}.LogProb, 0, 30
		},
		"u ~ inv_gamma(a, b)": func(a, b float64) (func(float64) float64, float64, float64) {
			return distuv.InverseGamma{Alpha: a, Beta: b}.LogProb, 0, 30
		},
		"u[g] = 12*p[g]; p ~ beta(a, b)": func(a, b float64) (func(float64) float64, float64, float64) {
			return func(u float64) float64 { return distuv.Beta{Alpha: a, Beta: b}.LogProb(u/12) - math.Log(12) }, 0, 12
		},
		"u[g] = exp(v[g]); v ~ student_t(3, a, b)": func(a, b float64) (func(float64) float64, float64, float64) {
			return func(u float64) float64 {
				return distuv.StudentsT{Mu: a, Sigma: b, Nu: 3}.LogProb(math.Log(u)) - math.Log(u)
			}, 0, 30
		},
		"u ~ normal(a, b); u > 0.3; a > 0": func(a, b float64) (func(float64) float64, float64, float64) {
			return truncated(distuv.Normal{Mu: a, Sigma: b}, 0.3, math.Inf(1)), 0.3, 30
		},
		"u ~ truncated(normal(a, b), 0.3, 7); a > 0": func(a, b float64) (func(float64) float64, float64, float64) {
			return truncated(distuv.Normal{Mu: a, Sigma: b}, 0.3, 7), 0.3, 7
		},
	} {
		r := fitPlain(t, "y ~ poisson(u[g]*exp(c*x)); "+text, data)
		at := func(a, b float64) float64 {
			logPrior, low, high := law(a*valueOf(t, r, "a"), b*valueOf(t, r, "b"))
			c := valueOf(t, r, "c")
			return onGrid(t, data, each, low, high, logPrior, func(u, x, y float64) float64 { return distuv.Poisson{Lambda: u * math.Exp(c*x)}.LogProb(y) })
		}
		got := float64(r.LogLikelihood)
		if want := at(1, 1); r.Status != langevin.Confirmed || math.Abs(got-want) > 0.003 || max(at(1, 1.05), at(1, 0.95)) > want {
			t.Errorf("%s is %v at %.5f, where the integral is %.5f; %v", text, r.Status, got, want, r.Warnings)
		}
	}
}

func TestSpellingsOfRandomEffectsAgree(t *testing.T) {
	data := grouped(t, 5, 15, 6, countsBy(lognormalEffect))
	want := fitPlain(t, "y ~ poisson_log(m + b*x + u[g]); u ~ normal(0, s)", data)
	s := valueOf(t, want, "s")
	for _, text := range []string{
		"y ~ poisson_log(m + b*x + s*z[g]); z ~ normal(0, 1)",
		"y ~ poisson_log(u[g] + b*x); u[g] = m + z[g]*s/2; z[g] ~ normal(0, 2)",
		"y ~ poisson(u[g]*exp(b*x)); u ~ lognormal(m, sqrt(v)); s = sqrt(v)",
		"y ~ poisson_log(u[g] + b*x); u ~ normal(m, s); m + b < 100; m < 50",
		"y ~ poisson_log(u[g] + b*x + c*x^2); u ~ normal(m, s); c + b == b",
		"y ~ poisson_log(u[g] + b*x); u ~ normal(m, s); u > -20",
	} {
		got := fitPlain(t, text, data)
		if got.Status != langevin.Confirmed {
			t.Errorf("%s is %v", text, got.Status)
		}
		expect(t, text, got.AIC, float64(want.AIC), 1e-6)
		for _, name := range []string{"m", "b", "s"} {
			expect(t, text+": "+name, parameter(t, got, name).Stderr, float64(parameter(t, want, name).Stderr), 0.01)
		}
		expect(t, text+": the upper end of s", parameter(t, got, "s").Upper, float64(parameter(t, want, "s").Upper), 0.02)
	}
	fixed := fitPlain(t, fmt.Sprintf("y ~ poisson_log(m + b*x + u[g]); u ~ normal(0, %v); random(u)", s), data)
	expect(t, "a fixed scale", fixed.LogLikelihood, float64(want.LogLikelihood), 1e-6)
	shrunk := fitPlain(t, fmt.Sprintf("y ~ poisson_log(m + b*x + u[g]); u ~ normal(0, %v)", s), data)
	if _, err := fit.Compare([]string{"a", "b"}, []*fit.Result{want, reread(t, shrunk)}); shrunk.Effects != nil || err == nil {
		t.Error("a prior with a fixed scale was integrated out, or ranked against a marginal likelihood")
	}
	tied, plain := fitPlain(t, "y ~ poisson_log(m + b*x + u[g]); u ~ normal(0, s); b < m", data), fitPlain(t, "y ~ poisson_log(m + m*x + u[g]); u ~ normal(0, s)", data)
	expect(t, "an ordering that binds", tied.LogLikelihood, float64(plain.LogLikelihood), 1e-6)
}

// Groups that are nearly all of one kind leave each effect a wall on one side, and its prior on the other.
func TestWideEffectsAreIntegrated(t *testing.T) {
	data := grouped(t, 3, 30, 6, func(random *rand.Rand) func(float64) float64 {
		u := 12 * random.NormFloat64()
		return func(float64) float64 { return math.Floor(random.Float64() + 1/(1+math.Exp(-u))) }
	})
	r := fitPlain(t, "y ~ bernoulli_logit(u[g]); u ~ normal(m, s)", data)
	prior := distuv.Normal{Mu: valueOf(t, r, "m"), Sigma: valueOf(t, r, "s")}
	want := onGrid(t, data, 6, -8*prior.Sigma, 8*prior.Sigma, prior.LogProb, func(u, _, y float64) float64 { return -math.Log1p(math.Exp((1 - 2*y) * u)) })
	expectOutcome(t, r, langevin.Confirmed)
	if math.Abs(float64(r.LogLikelihood)-want) > 0.005 || prior.Sigma < 5 {
		t.Errorf("got %v at s = %v, want %v", r.LogLikelihood, prior.Sigma, want)
	}
}

func TestAnEmptyCellIsUnboundedAndTheRestKeepTheirErrors(t *testing.T) {
	data := rowsOf(t, "g,A,B,x,y", 90, func(i int, random *rand.Rand) []float64 {
		g, x := float64(i/6), random.Float64()
		y := distuv.Poisson{Lambda: math.Exp(1 + x + math.Sin(3*g)/2), Src: random}.Rand()
		return []float64{g, float64(i % 2), float64(i % 3), x, y * min(float64(i%3), 1)}
	})
	for _, text := range []string{"y ~ poisson_log(a[A] + b[B] + c*x + u[g]); u ~ normal(0, s)", "y ~ poisson_log(b[B] + c*x + u[g]); u ~ normal(0, s)", "y ~ poisson_log(a[A] + b[B] + c*x)"} {
		r, want := fitPlain(t, text, data), fitWith(t, text, data, &model.Options{Where: "B != 0"}, nil)
		if r.Status == langevin.Confirmed || !slices.Contains(codes(r), fit.Unbounded) || parameter(t, r, "b[0]").Stderr.Exists() {
			t.Errorf("%s is %v with %v", text, r.Status, codes(r))
		}
		expect(t, text, parameter(t, r, "c").Stderr, float64(parameter(t, want, "c").Stderr), 0.01)
	}
}

func TestLagsWithinGroupsAndREMLMatchTheDenseLikelihood(t *testing.T) {
	const groups, each = 8, 7
	data := grouped(t, 6, groups, each, func(random *rand.Rand) func(float64) float64 {
		u, e := 2*random.NormFloat64(), random.NormFloat64()
		return func(x float64) float64 { e = 0.5*e + random.NormFloat64(); return 10 + u + 3*x + e }
	})
	const text = "m = u[g] + b*x; y ~ normal(m + rho*lag(y - m, 1, 0, by=g), if(x == 0, sd, sd*sqrt(1 - rho^2))); u ~ normal(a, s); -1 < rho < 1"
	x, y := column(t, data, "x"), column(t, data, "y")
	for _, reml := range []bool{false, true} {
		r := fitWith(t, text, data, nil, &fit.Options{REML: reml})
		at := func(s, rho float64) float64 {
			covariance, design, mean := mat.NewSymDense(len(y), nil), mat.NewDense(len(y), 2, nil), make([]float64, len(y))
			for i := range y {
				for j := i - i%each; j <= i; j++ {
					covariance.SetSym(i, j, s*s+math.Pow(valueOf(t, r, "sd"), 2)*math.Pow(rho, float64(i-j)))
				}
				design.SetRow(i, []float64{1, x[i]})
				mean[i] = valueOf(t, r, "a") + valueOf(t, r, "b")*x[i]
			}
			normal, _ := distmv.NewNormal(mean, covariance, nil)
			if !reml {
				return normal.LogProb(y)
			}
			var solved, information mat.Dense
			solved.Solve(covariance, design)
			information.Mul(design.T(), &solved)
			return normal.LogProb(y) - math.Log(mat.Det(&information))/2 + math.Log(2*math.Pi)
		}
		s, rho := valueOf(t, r, "s"), valueOf(t, r, "rho")
		expect(t, "the likelihood", r.LogLikelihood, at(s, rho), 1e-8)
		if max(at(1.01*s, rho), at(0.99*s, rho), at(s, rho+0.01), at(s, rho-0.01)) > at(s, rho) {
			t.Errorf("with REML %v, s = %v and rho = %v are no maximum", reml, s, rho)
		}
	}
}

// The two rates fit the population alike, but only that of absorption varies much.
func TestTheSearchIsOnTheMarginalLikelihood(t *testing.T) {
	data := grouped(t, 8, 20, 9, func(random *rand.Rand) func(float64) float64 {
		ka, volume := 15*math.Exp(0.5*random.NormFloat64()), 2*math.Exp(0.2*random.NormFloat64())
		return func(x float64) float64 {
			return 20*ka/volume/(ka-2)*(math.Exp(-2*x)-math.Exp(-ka*x)) + 0.2*random.NormFloat64()
		}
	})
	const text = "y ~ 20*ka[g]/V[g]/(ka[g] - ke)*(exp(-ke*x) - exp(-ka[g]*x)); ka ~ lognormal(a, sa); V ~ lognormal(v, sv)"
	for seed := range uint64(2) {
		r := fitWith(t, text, data, nil, &fit.Options{Search: langevin.Options{Seed: seed}})
		expectOutcome(t, r, langevin.Confirmed)
		expect(t, "ke", valueOf(t, r, "ke"), 2, 0.05)
		if c := need(fit.Predict(t.Context(), r, parseTable(t, "x\n0.03\n")))(t).Curves[0]; !(0 < c.Lower[0] && c.Fitted[0]-c.Lower[0] < 0.9*(c.Upper[0]-c.Fitted[0])) {
			t.Errorf("a new group's band is %v to %v about %v, but its curve is skewed", c.Lower, c.Upper, c.Fitted)
		}
	}
}

func TestAProfileOfAScaleEndsWhereItsTestRejects(t *testing.T) {
	data := grouped(t, 5, 60, 4, countsBy(lognormalEffect))
	const text = "y ~ poisson_log(m + b*x + u[g]); u ~ normal(0, s)"
	r := fitPlain(t, text, data)
	s := parameter(t, r, "s")
	var roots []float64
	for _, end := range []fit.Number{s.Lower, s.Upper} {
		held := fitPlain(t, fmt.Sprintf("%s; s = %v; random(u)", text, end), data)
		roots = append(roots, math.Sqrt(2*float64(r.LogLikelihood-held.LogLikelihood)))
	}
	expect(t, "the width", roots[0]+roots[1], 2*1.96, 0.02)
	if !(roots[0] > 1.7 && roots[0] < roots[1]) {
		t.Errorf("the signed roots are %v", roots)
	}
}

func TestLikelihoodRatiosKnowAScaleAtZero(t *testing.T) {
	data := grouped(t, 9, 12, 5, levels(0.5))
	results := []*fit.Result{fitPlain(t, "y ~ normal(m, noise)", data), reread(t, fitPlain(t, oneWay, data)), fitPlain(t, "y ~ u[g] + b*x; u ~ normal(m, s)", data)}
	tests := need(fit.Compare([]string{"a", "b", "c"}, results))(t).RatioTests
	for i, share := range []float64{0.5, 1} {
		statistic := 2 * float64(results[i+1].LogLikelihood-results[i].LogLikelihood)
		expect(t, "p", tests[i].P, share*math.Erfc(math.Sqrt(statistic/2)), 1e-9)
	}
	restricted := func(text string) *fit.Result { return reread(t, fitWith(t, text, data, nil, &fit.Options{REML: true})) }
	first := restricted("y ~ u[g] + b*x; u ~ normal(m, s)")
	for other, want := range map[*fit.Result]string{
		restricted("y ~ c + u[g] + v[g]*x; u ~ normal(0, s); v ~ normal(slope, sv)"): "",
		restricted(oneWay): "differ in their fixed effects",
		results[2]:         "only the first comes from REML",
	} {
		if _, err := fit.Compare([]string{"a", "b"}, []*fit.Result{first, other}); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", other.Model, err, want)
		}
	}
}

func TestSimulatedDataHaveTheFittedMoments(t *testing.T) {
	const count = 3000
	moments := func(r *fit.Result, same bool) (mean, variance, covariance float64) {
		s := need(fit.Simulate(t.Context(), reread(t, r), parseTable(t, "g,x\ng1,0\ng1,0\n"), &fit.SimulateOptions{Count: count, SameGroups: same}))(t)
		var first, second []float64
		for _, values := range s.Responses[0].Simulated {
			first, second = append(first, values[0]), append(second, values[1])
		}
		return stat.Mean(first, nil), stat.Variance(first, nil), stat.Covariance(first, second, nil)
	}
	data := grouped(t, 4, 40, 4, countsBy(lognormalEffect))
	r := fitPlain(t, "y ~ poisson(u[g]*exp(c*x)); u ~ gamma(a, b)", data)
	a, b := valueOf(t, r, "a"), valueOf(t, r, "b")
	mean, variance, covariance := moments(r, false)
	expect(t, "the mean", mean, a/b, 0.05)
	expect(t, "the variance", variance, a/b+a/b/b, 0.12)
	expect(t, "the covariance", covariance, a/b/b, 0.2)
	mean, variance, _ = moments(r, true)
	expect(t, "a seen group's mean", mean, valueOf(t, r, "u[g1]"), 0.06)
	expect(t, "its variance", variance, mean, 0.12)

	line := fitPlain(t, "y ~ a + b*x", data)
	mean, variance, _ = moments(line, false)
	expect(t, "a line", mean, valueOf(t, line, "a"), 0.1)
	expect(t, "its noise", math.Sqrt(variance), float64(line.ResidualError), 0.05)
	if _, err := fit.Simulate(t.Context(), fitPlain(t, "y ~ a + b*lag(y, 1, 0)", data), data, nil); err == nil {
		t.Error("a response that feeds itself was simulated from the observed values")
	}
}

func slopeWithLevels(random *rand.Rand) func(float64) float64 {
	u := 3 + 1.5*random.NormFloat64()
	return func(x float64) float64 { return u + x + random.NormFloat64() }
}

func TestAScaleOutsideABracketIsNonCentred(t *testing.T) {
	data := grouped(t, 2, 20, 5, slopeWithLevels)
	got, want := fitPlain(t, "y ~ s*(m + z[g]) + b*x; z ~ normal(0, 1)", data), fitPlain(t, "y ~ u[g] + b*x; u ~ normal(m, s)", data)
	if math.Abs(float64(got.LogLikelihood-want.LogLikelihood)) > 1e-4 {
		t.Errorf("the log likelihood is %g, want %g", got.LogLikelihood, want.LogLikelihood)
	}
}

func TestAnOrderingOfScalesLeavesIntervalsNarrow(t *testing.T) {
	r := fitPlain(t, "y ~ u[g] + b*x; u ~ normal(m, s); s < sigma", grouped(t, 2, 20, 5, slopeWithLevels))
	if m, _ := r.Parameter("m"); !(m.Upper-m.Value < 2.5*m.Stderr) {
		t.Errorf("got %+v", m)
	}
}

func TestWeightsScaleTheNoiseOfPredictionsWithEffects(t *testing.T) {
	data := grouped(t, 2, 20, 5, slopeWithLevels)
	m := need(model.Compile("y ~ u[g] + b*x; u ~ normal(m, s)", &model.Options{Weights: "1 + 3*x"}))(t)
	r := need(fit.Fit(t.Context(), need(m.Bind(data))(t), nil))(t)
	if spread := need(fit.Predict(t.Context(), r, data))(t).Curves[0].Spread; math.Abs(spread[0]/spread[4]-2) > 1e-9 {
		t.Errorf("the noise is %g at a weight of 1, and %g at 4", spread[0], spread[4])
	}
}

func TestAShapeThatRunsOffIsUnbounded(t *testing.T) {
	text := "g,y\n"
	for row := range 60 { // every group has the same mean
		text += fmt.Sprintf("g%d,%d\n", row/3, 2+row%3)
	}
	if r := fitPlain(t, "y ~ u[g]; u ~ gamma(k, k/m)", parseTable(t, text)); r.Status == langevin.Confirmed {
		t.Errorf("confirmed at %v", r.Parameters[20:])
	}
}

func TestCorrelatedSlopesDoNotDependOnTheOriginOfTime(t *testing.T) {
	data := grouped(t, 1, 20, 10, func(random *rand.Rand) func(float64) float64 {
		level, slope := 2*random.NormFloat64(), 1+random.NormFloat64()
		return func(x float64) float64 { return level + slope*x + 0.3*random.NormFloat64() }
	})
	const effects = "; (a[g], b[g]) ~ multi_normal((ma, mb), (sa, sb))"
	got, want := fitPlain(t, "y ~ a[g] + b[g]*(x + 500)"+effects, data), fitPlain(t, "y ~ a[g] + b[g]*x"+effects, data)
	for _, name := range []string{"sigma", "mb", "sb"} {
		expect(t, "the error of "+name, parameter(t, got, name).Stderr, float64(parameter(t, want, name).Stderr), 0.01)
	}
}

// Each reading puts a kink in its subject's likelihood, where the lag passes it. Some modes lie on one.
func TestRandomLagsAreIntegratedOut(t *testing.T) {
	const subjects, readings = 8, 6
	curve := func(x, height, lag float64) float64 { return -height * math.Expm1(-max(x-lag, 0)) }
	confirmed := 0
	for _, usual := range []float64{0.55, 0.7, 0.8, 0.95} {
		lag := 0.0
		data := rowsOf(t, "id,x,y", subjects*readings, func(i int, random *rand.Rand) []float64 {
			if i%readings == 0 {
				lag = usual * math.Exp(0.35*random.NormFloat64())
			}
			x := float64(1+i%readings) / 2
			return []float64{float64(i / readings), x, curve(x, 4, lag) + 0.15*random.NormFloat64()}
		})
		r := fitPlain(t, "y ~ normal(-A*expm1(-max(x - lag*exp(u[id]), 0)), s); u ~ normal(0, w); lag > 0", data)
		// A descent can end on a jump of the rule, as its last digits fall. It must then not be confirmed.
		if r.Status == langevin.Confirmed {
			confirmed++
			expectFound(t, r, map[string]float64{"A": 4, "lag": usual, "s": 0.15, "w": 0.35})
		}
		x, y, want := need(data.Numbers(1))(t), need(data.Numbers(2))(t), 0.0
		height, centre, noise, effect := valueOf(t, r, "A"), valueOf(t, r, "lag"), distuv.Normal{Sigma: valueOf(t, r, "s")}, distuv.Normal{Sigma: valueOf(t, r, "w")}
		for subject := range subjects {
			want += math.Log(quad.Fixed(func(u float64) float64 {
				density := effect.Prob(u)
				for row := subject * readings; row < (subject+1)*readings; row++ {
					density *= noise.Prob(y[row] - curve(x[row], height, centre*math.Exp(u)))
				}
				return density
			}, -2, 2, 2000, nil, 0))
		}
		expect(t, "the likelihood", math.Exp(float64(r.LogLikelihood)-want), 1, 0.05)
	}
	if confirmed < 2 {
		t.Errorf("only %d fits are confirmed", confirmed)
	}
}
