package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// lifetimes are made without random numbers, so that R can make the same.
func lifetimes(t testing.TB) *table.Table {
	return rowsOf(t, "x,t,lo", 40, func(row int, _ *rand.Rand) []float64 {
		i := float64(row + 1)
		life := math.Exp(1 + i/40 + 0.6*math.Sin(i*i))
		return []float64{i / 40, life, math.Floor(life)}
	})
}

// The wanted values are those of survreg, and for the last of polr.
func TestCensoredFitsAreThoseOfR(t *testing.T) {
	for _, c := range []struct {
		text                         string
		logLikelihood, slope, stderr float64
	}{
		{"min(t, 7) ~ right_censored(weibull(k, exp(a + b*x)), t > 7)", -71.2693134, 0.832762312, 0.246562834},
		{"max(t, 3) ~ left_censored(lognormal(a + b*x, s), t < 3)", -74.1114434, 1.14103407, 0.291688029},
		{"lo ~ interval_censored(loglogistic(exp(a + b*x), k), lo + 1)", -81.4212284, 1.08309505, 0.25739892},
		{"min(t, 7) ~ right_censored(logistic(a + b*x, s), t > 7)", -73.4411758, 3.72592342, 0.978108067},
		{"lo ~ interval_censored(student_t(4, a + b*x, s), lo + 1)", -88.244438, 3.83816971, 1.13041505},
		{"1 + (lo >= 4) + (lo >= 6) + (lo >= 8) ~ ordered_logistic(b*x, c)", -41.708605, 3.65407621, 1.19094549},
	} {
		r := fitPlain(t, c.text, lifetimes(t))
		b, _ := r.Parameter("b")
		expectOutcome(t, r, langevin.Confirmed)
		expect(t, c.text, r.LogLikelihood, c.logLikelihood, 1e-8)
		expect(t, "its slope", b.Value, c.slope, 1e-6)
		expect(t, "its error", b.Stderr, c.stderr, 1e-4)
	}
}

func TestGoodnessOfFit(t *testing.T) {
	r := reread(t, fitPlain(t, "lo^2 ~ poisson_log(a + b*x)", lifetimes(t)))
	expectOutcome(t, r, langevin.Confirmed, fit.LackOfFit)
	expect(t, "the deviance of glm", r.Deviance, 793.588543, 1e-8)
	expect(t, "its Pearson's statistic", r.Pearson, 895.421061, 1e-8)

	data := parseTable(t, "x,y\n1,1\n1,3\n1,2\n") // with 2 degrees of freedom, the chance of χ² is exp(−χ²/2)
	for _, r := range []*fit.Result{fitWith(t, "y ~ a*x", data, &model.Options{Sigma: "x/2"}, nil), fitPlain(t, "y ~ normal(a, 0.5)", data)} {
		expectOutcome(t, r, langevin.Confirmed)
		expect(t, "the reduced χ²", r.ReducedChiSquared, 4, 1e-9)
		expect(t, "its probability", r.Probability, math.Exp(-4), 1e-9)
	}
	if r := reread(t, fitPlain(t, "y ~ normal(a, s)", data)); r.Pearson.Exists() {
		t.Errorf("noise that is estimated has χ² = %v", r.Pearson)
	}
}

func expectSameErrors(t *testing.T, got, want *fit.Result, tolerance float64) {
	t.Helper()
	for _, w := range want.Parameters {
		g, _ := got.Parameter(w.Name)
		expect(t, got.Model+": the error of "+w.Name, g.Stderr, float64(w.Stderr), tolerance)
		expect(t, got.Model+": the interval of "+w.Name, g.Upper-g.Lower, float64(w.Upper-w.Lower), tolerance)
	}
}

func twoResponses(t testing.TB, rows int) *table.Table {
	return rowsOf(t, "x,y,z,w", rows, func(i int, random *rand.Rand) []float64 {
		x := float64(i) / float64(rows-1)
		y, z := decayWithNoise(x, random)
		return []float64{x, y, z, 1 + x}
	})
}

func TestEachResponseHasItsOwnVariance(t *testing.T) {
	data := twoResponses(t, 12)
	first, second := fitPlain(t, "y ~ a*exp(-b*x) + c", data), fitPlain(t, "z ~ d + e*x", data)
	for _, prior := range []string{"", "; b ~ normal(0, 1000)"} {
		both := reread(t, fitPlain(t, first.Model+"; "+second.Model+prior, data))
		expectSameErrors(t, both, first, 1e-4)
		expectSameErrors(t, both, second, 1e-4)
		expect(t, "the AIC", both.AIC, float64(first.AIC+second.AIC), 1e-7)
		alone, together := need(fit.Predict(t.Context(), first, data))(t), need(fit.Predict(t.Context(), both, data))(t)
		expect(t, "the band", together.Curves[0].PredictionUpper[3], alone.Curves[0].PredictionUpper[3], 1e-5)
	}
	if sd := valueOf(t, sampleWith(t, first.Model+"; "+second.Model, twoResponses(t, 200), nil), "sigma[y]"); math.Abs(sd-0.1) > 0.02 {
		t.Errorf("the sampled noise of y is %v", sd)
	}
}

func TestAVaguePriorChangesNothing(t *testing.T) {
	const text = "y ~ a*exp(-b*x) + c"
	for _, setup := range []*model.Options{nil, {Sigma: "w"}, {Weights: "1/y"}} {
		want := fitWith(t, text, twoResponses(t, 6), setup, nil)
		got := fitWith(t, text+"; b ~ normal(0, 1000)", twoResponses(t, 6), setup, nil)
		expectSameErrors(t, got, want, 1e-4)
		expect(t, "the residual error", got.ResidualError, float64(want.ResidualError), 1e-6)
		expect(t, "the AIC", got.AIC, float64(want.AIC), 1e-6)
		need(fit.Predict(t.Context(), reread(t, got), twoResponses(t, 6)))(t)
	}
}

func TestANormalSampleHasTheExactIntervals(t *testing.T) {
	r := fitPlain(t, "y ~ normal(m, s)", parseTable(t, "y\n2\n4\n4\n4\n5\n5\n7\n9\n")) // squares of 32 about a mean of 5
	expect(t, "Student's end", r.Parameters[0].Upper, 5+2.364624252*math.Sqrt(32.0/7/8), 1e-5)
	expect(t, "the lower end from χ²", r.Parameters[1].Lower, math.Sqrt(32/16.01276427), 1e-5)
	expect(t, "the upper end", r.Parameters[1].Upper, math.Sqrt(32/1.689869181), 1e-5)
}

func TestADefinitionIsProfiled(t *testing.T) {
	data, opts := twoResponses(t, 8), &fit.Options{Profile: true}
	want, _ := fitWith(t, "y ~ a*exp(-x/tau) + c", data, nil, opts).Parameter("tau")
	got, _ := fitWith(t, "y ~ a*exp(-b*x) + c; tau = 1/b", data, nil, opts).Parameter("tau")
	expect(t, "the lower end", got.Lower, float64(want.Lower), 1e-5)
	expect(t, "the upper end", got.Upper, float64(want.Upper), 1e-5)
}

func TestALikelihoodByHand(t *testing.T) {
	counted, listed := parseTable(t, "t,n\n1,3\n2,1\n5,2\n"), parseTable(t, "t\n1\n1\n1\n2\n5\n5\n")
	want := fitPlain(t, "t ~ exponential(r)", listed)
	for _, got := range []*fit.Result{
		fitWith(t, "loglik(log(r) - r*t)", counted, &model.Options{Weights: "n"}, nil),
		fitPlain(t, "loglik(-r*t); -log(r)", listed),
	} {
		expect(t, got.Model+": the error", got.Parameters[0].Stderr, float64(want.Parameters[0].Stderr), 1e-6)
		expect(t, got.Model+": the BIC", got.BIC, float64(want.BIC), 1e-9)
	}
}

func TestAWindowTruncates(t *testing.T) {
	data := lifetimes(t)
	for _, c := range [][3]string{
		{"t ~ normal(m, s)", "2 < t <= 9 and x > 0.1", "t ~ truncated(normal(m, s), 2, 9)"},
		{"log(t) ~ normal(m, s)", "t > 3", "log(t) ~ truncated(normal(m, s), log(3), inf)"},
		{"t ~ gamma(k, r)", "3*x < t", "t ~ truncated(gamma(k, r), 3*x, inf)"},
		{"lo ~ poisson(r)", "lo > 3", "lo ~ truncated(poisson(r), 4, inf)"},
		{"lo ~ poisson(r)", "lo >= 1", "loglik(lo*log(r) - r - lgamma(lo + 1) - log(1 - exp(-r)))"},
	} {
		got := fitWith(t, c[0], data, &model.Options{Where: c[1]}, nil)
		rows := need(need(model.CompileCondition(c[1]))(t).Filter(data))(t)
		expect(t, c[0]+" where "+c[1], got.LogLikelihood, float64(fitPlain(t, c[2], rows).LogLikelihood), 1e-8)
		total := 0.0
		for _, term := range need(fit.Predict(t.Context(), reread(t, got), rows))(t).Terms {
			total -= term
		}
		expect(t, "its prediction", got.LogLikelihood, total, 1e-9)
	}
	m := need(model.Compile("lo ~ poisson(r)", &model.Options{Where: "lo != 3"}))(t)
	if _, err := m.Bind(data); err == nil || !strings.Contains(err.Error(), "lo != 3 chooses rows by their response") {
		t.Errorf("got %v", err)
	}
}

func TestAShiftedDistribution(t *testing.T) {
	data := rowsOf(t, "t", 300, func(_ int, random *rand.Rand) []float64 { return []float64{1000 + 5*math.Sqrt(random.ExpFloat64())} })
	r := fitPlain(t, "t ~ shifted(weibull(k, s), start)", data)
	if start, _ := r.Parameter("start"); r.Status != langevin.Confirmed || !(start.Lower < 1000 && 1000 < start.Upper) {
		t.Errorf("%v, with %v", r.Status, r.Parameters)
	}
}

func TestADirichletPriorAddsCounts(t *testing.T) {
	data := parseTable(t, "y\n0\n0\n0\n50\n100\n100\n")
	const mixture = "y ~ sum(k=1..3, w[k]*normal(50*(k - 1), 1)); "
	expect(t, "the share", valueOf(t, fitPlain(t, mixture+"w ~ dirichlet(3)", data), "w[1]"), 5.0/12, 1e-6)
	expect(t, "the share", valueOf(t, fitPlain(t, mixture+"w ~ dirichlet(a); a[1] = 1; a[2] = 2; a[3] = 4", data), "w[3]"), 5.0/10, 1e-6)
}

func TestOrthogonalDistances(t *testing.T) {
	// The nearest point of a circle lies on a radius.
	arc := rowsOf(t, "x,y", 30, func(i int, random *rand.Rand) []float64 {
		sin, cos := math.Sincos(0.6 + float64(i)/15)
		return []float64{5*cos + 0.1*random.NormFloat64(), 5*sin + 0.1*random.NormFloat64()}
	})
	got := fitWith(t, "y ~ sqrt(R^2 - (x - c)^2)", arc, &model.Options{Sigma: "0.1", SigmaX: map[string]string{"x": "0.1"}}, nil)
	want := fitWith(t, "0*y ~ sqrt((x - c)^2 + y^2) - R", arc, &model.Options{Sigma: "0.1"}, nil)
	expectOutcome(t, got, langevin.Confirmed)
	expect(t, "the RSS", got.RSS, float64(want.RSS), 1e-9)
	expect(t, "the radius", valueOf(t, got, "R"), valueOf(t, want, "R"), 1e-7)
	expectSameErrors(t, got, want, 1e-4)
	need(fit.Predict(t.Context(), reread(t, got), arc))(t)
}

func TestARuleDefinesEveryMember(t *testing.T) {
	data := rowsOf(t, "g,mass,x,y", 24, func(i int, random *rand.Rand) []float64 {
		g, x := float64(i%3+1), float64(i/3)
		return []float64{g, 10 * g, x, 4*math.Exp(-g*x/5) + 0.01*random.NormFloat64()}
	})
	r := fitPlain(t, "y ~ a*exp(-k[g]*x); k[g] = exp(u[g]); CL[g] = k[g]*mass; ratio = k[2]/k[1]", data)
	u, _ := r.Parameter("u[2]")
	clearance, _ := r.Parameter("CL[2]")
	expect(t, "a member", clearance.Value, 20*math.Exp(float64(u.Value)), 1e-12)
	expect(t, "its error", clearance.Stderr, float64(clearance.Value*u.Stderr), 1e-9)
	expect(t, "a ratio of members", valueOf(t, r, "ratio"), 2, 0.02)

	r = fitPlain(t, "y ~ sum(j=1..2, a[j]*x^j); twice[i] = 2*a[i]", data)
	expect(t, "a counted member", valueOf(t, r, "twice[2]"), 2*valueOf(t, r, "a[2]"), 1e-12)
	if _, err := need(model.Compile("y ~ a[g]*x; b[g] = a[g]*x", nil))(t).Bind(data); err == nil || !strings.Contains(err.Error(), "x differs between line 2 and line 5") {
		t.Errorf("got %v", err)
	}
}

func TestReadingOffACurve(t *testing.T) {
	line := fitPlain(t, "y ~ a + b*x", curveTable(t, 10, 0, 1, 0.1, func(x float64) float64 { return 1 + 2*x }))
	readings := need(fit.Solve(t.Context(), reread(t, line), parseTable(t, "y\n8\n100\n"), "x"))(t)
	a, b := valueOf(t, line, "a"), valueOf(t, line, "b")
	expect(t, "the reading", readings[0].Value, (8-a)/b, 1e-12)
	for _, end := range []float64{readings[0].Lower, readings[0].Upper} { // Fieller's interval
		spread := float64(line.ResidualError) * math.Sqrt(1+0.1+(end-4.5)*(end-4.5)/82.5)
		expect(t, "Student's t at an end", math.Abs(a+b*end-8)/spread, 2.306004135, 1e-8)
	}
	arch := fitPlain(t, "y ~ a + b*x + c*x^2", curveTable(t, 11, 0, 1, 0.01, func(x float64) float64 { return x * (10 - x) }))
	readings = append(readings, need(fit.Solve(t.Context(), arch, parseTable(t, "y\n16\n30\n"), "x"))(t)...)
	var outcomes []fit.Outcome
	for _, reading := range readings {
		outcomes = append(outcomes, reading.Outcome)
	}
	if !slices.Equal(outcomes, []fit.Outcome{fit.Solved, fit.Extrapolated, fit.Ambiguous, fit.NoSolution}) {
		t.Fatalf("the outcomes are %v", outcomes)
	}
	expect(t, "the second solution", readings[2].Solutions[1], 8, 1e-2)
}

func TestLargeFitsWithKinksAreDetermined(t *testing.T) {
	data := rowsOf(t, "g,year,x,y", 40000, func(i int, random *rand.Rand) []float64 {
		g, year, x := float64(i%8), float64(1990+random.IntN(30)), random.NormFloat64()
		return []float64{g, year, x, math.Round(10 * (g + 0.1*(year-2000) + x + random.ExpFloat64()))}
	})
	expectOutcome(t, fitWith(t, "y ~ c[g] + a*year + b*x", data, &model.Options{Loss: model.Huber}, nil), langevin.Confirmed)
	expectOutcome(t, fitPlain(t, "r = y - c[g] - a*year - b*x; max(0.9*r, -0.1*r)", data), langevin.Confirmed)
}

// A wave that is fast and tall enough passes close to every row.
func TestErrorsInXDoNotDrawAWaveAway(t *testing.T) {
	data := rowsOf(t, "x,y", 60, func(_ int, random *rand.Rand) []float64 {
		x := 10 * random.Float64()
		return []float64{x + 0.01*random.NormFloat64(), 6 - 4*math.Exp(-x/2) + 0.8*math.Sin(5*x+1) + 0.1*random.NormFloat64()}
	})
	for seed := range uint64(3) {
		setup, opts := &model.Options{Sigma: "0.1", SigmaX: map[string]string{"x": "0.01"}}, &fit.Options{Search: langevin.Options{Seed: seed}}
		r := fitWith(t, "y ~ c - a*exp(-k*x) + b*sin(w*x + p)", data, setup, opts)
		expectOutcome(t, r, langevin.Confirmed)
		expect(t, "the frequency", valueOf(t, r, "w"), 5, 0.01)
	}
}

func TestABlankFlagIsAValueOnlyIfTheModelSaysSo(t *testing.T) {
	data := parseTable(t, "t,alive,note\n1,,\n2,,bad\n3,,\n4,yes,\n5,,rain\n6,yes,\n")
	const lifetimes = `t ~ right_censored(exponential(r), alive != "")`
	// The rate is the deaths over the time at risk.
	for where, want := range map[string]float64{"": 4.0 / 21, `note == "" or note != "bad"`: 3.0 / 19, `note != ""`: 2.0 / 7} {
		r := fitWith(t, lifetimes, data, &model.Options{Where: where}, nil)
		expect(t, "the rate where "+where, valueOf(t, r, "r"), want, 1e-6)
	}
	if at := need(fit.Predict(t.Context(), reread(t, fitPlain(t, lifetimes, data)), data))(t); len(at.Rows) != data.Len() {
		t.Errorf("the rows %v are predicted", at.Rows)
	}
	const plain = "t ~ exponential(r)"
	expect(t, "the rate of the marked", valueOf(t, fitWith(t, plain, data, &model.Options{Where: `alive == "yes"`}, nil), "r"), 2.0/10, 1e-6)
	expect(t, "the weighted rate", valueOf(t, fitWith(t, plain, data, &model.Options{Weights: `if(note == "", 2, 1)`}, nil), "r"), 10.0/35, 1e-6)
	for text, where := range map[string]string{`t ~ right_censored(exponential(r), alive == "yes")`: "", plain: `note != "bad"`} {
		if _, err := need(model.Compile(text, &model.Options{Where: where}))(t).Bind(data); err == nil || !strings.Contains(err.Error(), "is blank in 4 of 6 rows") {
			t.Errorf("%s where %s gives %v", text, where, err)
		}
	}
}

func TestBlanksThatMayMeanSomethingAreNotDropped(t *testing.T) {
	data := parseTable(t, "t,one,limit,upper,w,z\n1,,,2,5,3\n2,1,2,,5,\n3,,,3,,1\n4,1,4,6,5,2\n5,,,5,5,7\n6,,,8,5,4\n")
	for _, c := range []struct{ text, where, want string }{
		{"t ~ right_censored(exponential(r), one)", "", "one is blank in 4 of 6 rows"},
		{"t ~ a + b*one", "", "one is blank in 4 of 6 rows"},
		{"t ~ left_censored(exponential(r), t <= limit)", "", "limit is blank in 4 of 6 rows"},
		{"t ~ interval_censored(exponential(r), upper)", "", "right_censored(interval"},
		{"upper ~ interval_censored(exponential(r), t)", "", "left_censored(interval"},
		{`t ~ a + if(z == "", b, c*z)`, "", "also used as a number"},
		{"t ~ a", `z == "" or z > 2`, "also used as a number"},
		{"t ~ if(t > 1, a, b*limit)", "", "limit is blank in 4 of 6 rows"},
		{"z ~ left_censored(normal(m, s), t == 2)", "", "which are censored"},
	} {
		_, err := need(model.Compile(c.text, &model.Options{Where: c.where}))(t).Bind(data)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s where %s gives %v", c.text, c.where, err)
		}
	}
	// The advice works, and a stray blank is still a lost value.
	for _, c := range []struct {
		text, where string
		want        float64
	}{
		{`t ~ right_censored(exponential(r), one != "")`, "", 4.0 / 21},
		{"t ~ exponential(r*one)", `one != ""`, 2.0 / 6},
		{"t ~ exponential(r)", `z != "" and z > 2`, 3.0 / 12},
		{"z ~ right_censored(exponential(r), t == 2)", `z != ""`, 5.0 / 17},
		{"t ~ exponential(r*w)", "", 1.0 / 18},
	} {
		expect(t, "the rate of "+c.text, valueOf(t, fitWith(t, c.text, data, &model.Options{Where: c.where}, nil), "r"), c.want, 1e-6)
	}
}

func TestAWindowCannotJudgeACensoredValue(t *testing.T) {
	data := parseTable(t, "t,upper,out\n1,2,0\n2,3,0\n3,4,1\n4,5,0\n5,6,1\n6,7,0\n")
	const right, left, interval = "t ~ right_censored(exponential(r), out)", "t ~ left_censored(exponential(r), out)", "t ~ interval_censored(exponential(r), upper)"
	for _, c := range [][2]string{{right, "t < 5.5"}, {left, "t > 0.5"}, {left, "t >= 3"}, {interval, "t > 1"}, {interval, "upper <= 6"}} {
		_, err := need(model.Compile(c[0], &model.Options{Where: c[1]}))(t).Bind(data)
		if err == nil || !strings.Contains(err.Error(), "the condition on rows") {
			t.Errorf("%s where %s gives %v", c[0], c[1], err)
		}
	}
	// An exponential has no memory, so its rate is the deaths over the time at risk since the window opened.
	expect(t, "the rate after a late entry", valueOf(t, fitWith(t, right, data, &model.Options{Where: "t > 1.5"}, nil), "r"), 3/12.5, 1e-6)
	// Whole units of it are geometric.
	r := fitWith(t, "t ~ interval_censored(truncated(exponential(r), 2, inf), upper)", data, &model.Options{Weights: "t > 1"}, nil)
	expect(t, "the rate of the later bins", valueOf(t, r, "r"), math.Log(1.5), 1e-6)
}

func TestAnIntegralMayBeCutAtAColumn(t *testing.T) {
	const height, scale = 5.0, 2.0
	text := "t,y\n"
	for row := range 20 {
		at := float64(row+1) / 3
		text += fmt.Sprintf("%v,%v\n", at, height*math.Exp(-at/scale))
	}
	r := fitPlain(t, "y ~ A*integral(u=0..inf, max(u - t, 0)*exp(-u/s))/s^2; s > 0", parseTable(t, text))
	expect(t, "the height", valueOf(t, r, "A"), height, 1e-6)
	expect(t, "the scale", valueOf(t, r, "s"), scale, 1e-6)
}

func TestAConditionCannotJudgeARowWithoutItsResponse(t *testing.T) {
	data := parseTable(t, "x,y\n1,2\n1,NA\n1,6\n1,-1\n1,10\n")
	const text = "y ~ a*cumsum(x)"
	if _, err := need(model.Compile(text, &model.Options{Where: "y > 0"}))(t).Bind(data); err == nil || !strings.Contains(err.Error(), "line 3 has no y") {
		t.Errorf("got %v", err)
	}
	expect(t, "the slope", valueOf(t, fitWith(t, text, data, &model.Options{Weights: "y > 0"}, nil), "a"), 2, 1e-9)
}

// Whatever the line, the scale's profile is that of the mean absolute residual: its error is s/√n, and its interval is nearly four of those wide.
func TestAScaleBesideKinksHasItsOwnError(t *testing.T) {
	for _, rows := range []int{30, 50, 400} {
		data := rowsOf(t, "x,y", rows, func(_ int, random *rand.Rand) []float64 {
			x := 10 * random.Float64()
			return []float64{x, 1 + 2*x + (random.ExpFloat64()-random.ExpFloat64())/2}
		})
		s := parameter(t, fitPlain(t, "y ~ double_exponential(a + b*x, s)", data), "s")
		expect(t, "the error of s", s.Stderr, float64(s.Value)/math.Sqrt(float64(rows)), 0.02)
		if width := (s.Upper - s.Lower) / s.Stderr; width < 3.9 || width > 5 {
			t.Errorf("on %d rows the interval is %.2f errors wide", rows, width)
		}
	}
}

func TestATruncatedScaleHasTheIntervalOfItsOwnLikelihood(t *testing.T) {
	data := rowsOf(t, "t", 100, func(_ int, random *rand.Rand) []float64 { return []float64{math.Sqrt(1 + random.ExpFloat64())} })
	got := parameter(t, fitPlain(t, "t ~ truncated(weibull(k, l), 1, inf)", data), "k")
	want := parameter(t, fitPlain(t, "loglik(log(k/l) + (k - 1)*log(t/l) - (t/l)^k + (1/l)^k); k > 0; l > 0", data), "k")
	expect(t, "the lower end", got.Lower, float64(want.Lower), 1e-3)
	expect(t, "the upper end", got.Upper, float64(want.Upper), 1e-3)
}
