package langevin_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func posteriorOf(tb testing.TB, text string, columns ...table.Column) *model.Problem {
	tb.Helper()
	var data *table.Table
	if columns != nil {
		data = must(table.New(columns...))(tb)
	}
	return must(must(model.Compile(text, &model.Options{Posterior: true}))(tb).Bind(data))(tb)
}

func confirmedDraws(tb testing.TB, o langevin.Objective, opts langevin.SampleOptions) *langevin.Posterior {
	tb.Helper()
	p := must(langevin.Sample(tb.Context(), o, &opts))(tb)
	if p.Status != langevin.Confirmed {
		tb.Fatalf("%v: %s", p.Status, p.Reason)
	}
	return p
}

// checkMoments allows four Monte Carlo errors in a mean, and a share slack in a standard deviation.
func checkMoments(t *testing.T, m langevin.Marginal, mean, sd, slack float64) {
	t.Helper()
	if !(math.Abs(m.Mean-mean) <= 4*m.MCSE && math.Abs(m.SD/sd-1) <= slack) {
		t.Errorf("mean %.5g ± %.2g and sd %.5g, want %.5g and %.5g", m.Mean, m.MCSE, m.SD, mean, sd)
	}
}

func shareOfDraws(p *langevin.Posterior, holds func(x []float64) bool) float64 {
	all := slices.Concat(p.Draws...)
	count := len(all)
	return 1 - float64(len(slices.DeleteFunc(all, holds)))/float64(count)
}

func TestSampleKnownDensities(t *testing.T) {
	flat := langevin.Func(3, func(_, _ []float64) float64 { return 0 })
	unit := []float64{1, 1, 1}
	type moments struct{ mean, sd float64 }
	ofBeta := func(a, b float64) moments {
		d := distuv.Beta{Alpha: a, Beta: b}
		return moments{d.Mean(), d.StdDev()}
	}
	for name, c := range map[string]struct {
		objective langevin.Objective
		bounds    *langevin.Bounds
		beta      float64
		want      []moments
	}{
		"normal at beta 4": {objective: posteriorOf(t, "(x - 3)^2/2"), beta: 4, want: []moments{{3, 0.5}}},
		"unlike scales":    {objective: posteriorOf(t, "(x/1e-6 - 5)^2/2 + (y/1e6 - x/1e-6)^2/2"), want: []moments{{5e-6, 1e-6}, {5e6, math.Sqrt2 * 1e6}}},
		"peak on a bound":  {objective: posteriorOf(t, "2*x; x > 1"), want: []moments{{1.5, 0.5}}},
		"kink":             {objective: posteriorOf(t, "abs(x)"), want: []moments{{0, math.Sqrt2}}},
		"flat floor":       {objective: posteriorOf(t, "x^4"), want: []moments{{0, math.Sqrt(math.Gamma(0.75) / math.Gamma(0.25))}}},
		"banana":           {objective: posteriorOf(t, "x^2/2 + 2*(y - x^2)^2"), want: []moments{{0, 1}, {1, 1.5}}},
		"simplex":          {objective: flat, bounds: &langevin.Bounds{Simplexes: [][]int{{0, 1, 2}}}, want: slices.Repeat([]moments{ofBeta(1, 2)}, 3)},
		"order statistics": {objective: flat, bounds: &langevin.Bounds{Lower: make([]float64, 3), Upper: unit, Ordered: [][2]int{{0, 1}, {1, 2}}},
			want: []moments{ofBeta(1, 3), ofBeta(2, 2), ofBeta(3, 1)}},
		"diagonal metric": {objective: posteriorOf(t, "sum(i=1..300, (x[i]/i)^2/2)"), want: []moments{{0, 1}, {0, 2}, {0, 3}}},
	} {
		t.Run(name, func(t *testing.T) {
			p := confirmedDraws(t, c.objective, langevin.SampleOptions{Options: langevin.Options{Bounds: c.bounds}, Beta: c.beta, Draws: 4000})
			for i, want := range c.want {
				checkMoments(t, p.Marginals[i], want.mean, want.sd, 0.07)
			}
		})
	}
}

// The log of a gamma variable has a wall on one side, at which trajectories fail and are tried again.
// Many draws would show any bias from that, or from the step.
func TestSampleHasNoBias(t *testing.T) {
	p := confirmedDraws(t, posteriorOf(t, "exp(x) - x/2"), langevin.SampleOptions{Draws: 100_000})
	const euler = 0.5772156649015329
	checkMoments(t, p.Marginals[0], -euler-2*math.Ln2, math.Pi/math.Sqrt2, 0.01)
}

func TestSampleWeighsModes(t *testing.T) {
	// The narrow mode is the higher, and the lighter.
	o := posteriorOf(t, "-log(0.75*exp(-((x + 6)^2 + y^2)/2) + 0.25/0.09*exp(-((x - 7)^2 + (y - 2)^2)/0.18))")
	for seed := range uint64(10) {
		p := confirmedDraws(t, o, langevin.SampleOptions{Options: langevin.Options{Seed: seed}})
		share := shareOfDraws(p, func(x []float64) bool { return x[0] > 2 })
		if math.Abs(share-0.25) > 0.03 || len(p.Modes) != 2 || math.Abs(p.Modes[1].Weight-share) > 0.005 {
			t.Errorf("seed %d: the light mode has %.3f of the draws, want 0.25; the modes are %v", seed, share, p.Modes)
		}
	}
}

func TestSampleFunnel(t *testing.T) {
	// A funnel with a wide mouth can be sampled, and Neal's must at least not be confirmed wrongly.
	mild := confirmedDraws(t, posteriorOf(t, "v^2/2 + sum(i=1..3, x[i]^2*exp(-v)/2 + v/2)"), langevin.SampleOptions{})
	checkMoments(t, mild.Marginals[0], 0, 1, 0.07)
	p := must(langevin.Sample(t.Context(), posteriorOf(t, "v^2/18 + sum(i=1..9, x[i]^2*exp(-v)/2 + v/2)"), nil))(t)
	if p.Status == langevin.Confirmed {
		checkMoments(t, p.Marginals[0], 0, 3, 0.07)
	} else if p.Reason == "" || p.Improper != nil {
		t.Errorf("unconfirmed for the reason %q", p.Reason)
	}
}

// If the truth is drawn from the prior, and the data from the truth, its rank among the posterior's draws is uniform (Talts et al., 2018).
func TestSampleIsCalibrated(t *testing.T) {
	const runs, bins, rows = 200, 10, 8
	const text = "y ~ normal(a*exp(-b*x), s); a ~ normal(2, 0.5); b ~ lognormal(0, 0.5); s ~ lognormal(-1.5, 0.4)"
	random := rand.New(rand.NewPCG(1, 2))
	var counts [3][bins]float64
	for run := range uint64(runs) {
		truth := []float64{2 + 0.5*random.NormFloat64(), math.Exp(0.5 * random.NormFloat64()), math.Exp(-1.5 + 0.4*random.NormFloat64())}
		x, y := make([]float64, rows), make([]float64, rows)
		for i := range x {
			x[i] = 0.4 * float64(i)
			y[i] = truth[0]*math.Exp(-truth[1]*x[i]) + truth[2]*random.NormFloat64()
		}
		o := posteriorOf(t, text, table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y})
		p := confirmedDraws(t, o, langevin.SampleOptions{Options: langevin.Options{Seed: run, Workers: 1}, Draws: 500})
		for i := range truth {
			counts[i][min(int(bins*shareOfDraws(p, func(x []float64) bool { return x[i] < truth[i] })), bins-1)]++
		}
	}
	for i, histogram := range counts {
		var chiSquare float64
		for _, count := range histogram {
			chiSquare += (count - runs/bins) * (count - runs/bins) / (runs / bins)
		}
		if chiSquare > (distuv.ChiSquared{K: bins - 1}).Quantile(0.997) {
			t.Errorf("the ranks of parameter %d are not uniform: %v", i, histogram)
		}
	}
}

func TestSampleNamesImproperPosteriors(t *testing.T) {
	x, y := table.Column{Name: "x", Numbers: []float64{1, 2, 3, 4, 5, 6, 7, 8}}, table.Column{Name: "y", Numbers: []float64{1.2, 1.9, 3.3, 3.8, 5.1, 6.2, 6.7, 8.1}}
	// With 8 rows, beta is 8, so the densities without data fall as 1/b and as 1/b^3.2.
	for text, improper := range map[string]bool{
		"y ~ a*b*x":       true,
		"y ~ a + b + c*x": true,
		"if(y > 4, 1, 0) ~ bernoulli_logit(a + b*x)": true,
		"b":                                   true,
		"log(1 + b^2)/16":                     true,
		"log(1 + b^2)/5":                      false,
		"y ~ a + b + c*x; a ~ normal(0, 1e5)": false,
		"y ~ normal(m + t*z[x], 2); z ~ normal(0, 1); t > 0": false, // its peak lies at infinity
	} {
		p := must(langevin.Sample(t.Context(), posteriorOf(t, text, x, y), nil))(t)
		if (p.Improper != nil) != improper || (p.Draws == nil) != improper || improper && (p.Status != langevin.Unconfirmed || !strings.Contains(p.Reason, "improper")) {
			t.Errorf("%s: %v, %s", text, p.Status, p.Reason)
		}
	}
}

func TestSampleAlignsRelabellings(t *testing.T) {
	// The components overlap so much that the chains swap them.
	y, random := make([]float64, 40), rand.New(rand.NewPCG(3, 4))
	for i := range y {
		y[i] = random.NormFloat64() + 1.5*float64(i%2)
	}
	data := table.Column{Name: "y", Numbers: y}
	const text = "y ~ p*normal(m1, 1) + (1 - p)*normal(m2, 1); p ~ beta(4, 4); m1 ~ normal(0, 2); m2 ~ normal(0, 2)"
	free := confirmedDraws(t, posteriorOf(t, text, data), langevin.SampleOptions{Draws: 2000})
	ordered := confirmedDraws(t, posteriorOf(t, text+"; m1 < m2", data), langevin.SampleOptions{Draws: 10_000})
	if !free.Aligned || ordered.Aligned {
		t.Errorf("aligned: %v without an ordering, %v with one", free.Aligned, ordered.Aligned)
	}
	for i, want := range ordered.Marginals {
		checkMoments(t, free.Marginals[i], want.Mean, want.SD, 0.1)
	}
}

func TestSampleByThePapersChains(t *testing.T) {
	r := newRegression(t, 200, 2, false)
	for _, method := range []langevin.Method{langevin.GLD, langevin.SGLD, langevin.SVRGLD} {
		p := confirmedDraws(t, r.problem, langevin.SampleOptions{Options: langevin.Options{Method: method}})
		if shift, spread := distance(p.Marginals, r.exact()); p.Method != method || shift > 0.1 || spread > 0.06 {
			t.Errorf("%v ran as %v, with means off by %.2f sd and sds by %.2f", method, p.Method, shift, spread)
		}
	}
}

func TestSampleUsesBatchesOnLongTables(t *testing.T) {
	const rows = 300_000
	r := newRegression(t, rows, 4, false)
	p := confirmedDraws(t, r.problem, langevin.SampleOptions{})
	if shift, spread := distance(p.Marginals, r.exact()); p.Method != langevin.SVRGLD || shift > 0.1 || spread > 0.06 {
		t.Errorf("%v gave means off by %.2f sd and sds by %.2f", p.Method, shift, spread)
	}
	if passes := p.GradientEvaluations / rows; passes > 400 {
		t.Errorf("4000 draws took %d passes over the table", passes)
	}
}

// Each rare group's mean rests on its own few rows, so its posterior is known.
func TestSampleKeepsToBatchesWithRarePredictors(t *testing.T) {
	const rows, rare = 500_000, 25
	random := rand.New(rand.NewPCG(1, 1))
	x, flag, y := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	var rareSum float64
	for i := range y {
		x[i], y[i] = random.NormFloat64(), random.NormFloat64()
		if i%(rows/rare) == 77 {
			flag[i], rareSum = 1, rareSum+y[i]
		}
	}
	o := posteriorOf(t, "y ~ normal(m*flag + (1 - flag)*(a + tanh(b*x)), 1)",
		table.Column{Name: "x", Numbers: x}, table.Column{Name: "flag", Numbers: flag}, table.Column{Name: "y", Numbers: y})
	p := confirmedDraws(t, o, langevin.SampleOptions{})
	checkMoments(t, p.Marginals[0], rareSum/rare, 1/math.Sqrt(rare), 0.06)
	if passes := p.GradientEvaluations / rows; p.Method != langevin.SVRGLD || passes > 600 {
		t.Errorf("%v took %d passes over the table", p.Method, passes)
	}
}

func TestSampleIsTheSameOnAnyWorkers(t *testing.T) {
	o := newRegression(t, 2000, 3, true).problem
	with := func(seed uint64, workers int) [][][]float64 {
		return confirmedDraws(t, o, langevin.SampleOptions{Options: langevin.Options{Seed: seed, Workers: workers}}).Draws
	}
	if one := with(1, 1); !reflect.DeepEqual(one, with(1, 3)) || reflect.DeepEqual(one, with(2, 1)) {
		t.Error("the draws must depend on the seed, and not on the workers")
	}
}

func TestSampleGoesOnUntilTheDiagnosticsPass(t *testing.T) {
	p := confirmedDraws(t, posteriorOf(t, "x^2"), langevin.SampleOptions{Chains: 2, Draws: 20})
	if m := p.Marginals[0]; len(p.Draws) != 2 || m.BulkESS < 1000 || m.TailESS < 400 || m.RHat > 1.01 {
		t.Errorf("%d chains of %d gave %+v", len(p.Draws), len(p.Draws[0]), m)
	}
}

func TestSampleKeepsItsDrawsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts := &langevin.SampleOptions{Draws: 1_000_000, Drawing: func(drawn, _ int) {
		if drawn > 0 {
			cancel()
		}
	}}
	p, err := langevin.Sample(ctx, posteriorOf(t, "x^2"), opts)
	if !errors.Is(err, context.Canceled) || p == nil || p.Status != langevin.Interrupted || p.Draws == nil || len(p.Draws[0]) >= opts.Draws {
		t.Fatalf("got the error %v, or no partial draws", err)
	}
}

func TestSampleRefusesBadOptions(t *testing.T) {
	for want, opts := range map[string]langevin.SampleOptions{
		"beta":             {Beta: math.NaN()},
		"chains":           {Chains: -1},
		"at least 4 draws": {Draws: 3},
		"limit":            {Draws: math.MaxInt},
		"cannot be exact":  {Exact: true, Options: langevin.Options{Method: langevin.GLD}},
		"nothing to":       {Options: langevin.Options{Bounds: &langevin.Bounds{Lower: []float64{1}, Upper: []float64{1}}}},
	} {
		if _, err := langevin.Sample(t.Context(), posteriorOf(t, "x^2"), &opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
