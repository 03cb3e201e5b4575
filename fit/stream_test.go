package fit_test

import (
	"context"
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

// longTable has twice the rows of a stream's sample. It is sorted by x, and one label has three rows.
func longTable() *table.Table {
	const rows = 300_000
	random := rand.New(rand.NewPCG(1, 2))
	columns := []table.Column{{Name: "x"}, {Name: "y"}, {Name: "z"}, {Name: "k"}, {Name: "s"}, {Name: "g"}}
	for i := range rows {
		x, s, g := 10*float64(i)/rows, 0.5+random.Float64(), []string{"a", "b", "c"}[i/(rows/3)]
		curve := 1 + 4*math.Exp(-0.6*x)
		y := curve + s*random.NormFloat64()
		if i%100_000 == 77_777 {
			g = "rare"
		} else if i%1000 == 500 {
			y = math.NaN()
		}
		for j, v := range []float64{x, y, 2*math.Exp(-0.6*x) + 3*random.NormFloat64(), math.Floor(curve * random.ExpFloat64()), s} {
			columns[j].Numbers = append(columns[j].Numbers, v)
		}
		columns[5].Labels = append(columns[5].Labels, g)
	}
	return must(table.New(columns...))
}

func streamed(t *testing.T, m *model.Model, data *table.Table) (*model.Problem, error) {
	return m.BindStream(t.Context(), inParts(data, m.Select))
}

// spread cuts a table in five, and has each part answer as another process would.
func spread(t *testing.T, m *model.Model, data *table.Table) (*model.Problem, error) {
	send := func(_ context.Context, request table.Request) (replies [][]byte, _ error) {
		for part := range 5 {
			own, from, to := table.Partition{Index: part}, part*data.Len()/5, (part+1)*data.Len()/5
			for _, name := range slices.Concat(request.Numbers, request.Labels) {
				c := must(data.Column(name))
				if c.Numbers != nil {
					c.Numbers = c.Numbers[from:to]
				} else {
					c.Labels = c.Labels[from:to]
				}
				own.Columns = append(own.Columns, c)
			}
			replies = append(replies, must(table.Serve(request.Bytes, own, model.Respond)))
		}
		return replies, nil
	}
	return m.BindCluster(t.Context(), must(table.NewCluster(data.Names(), table.Options{Select: m.Select}, send)))
}

// inParts cuts a table in five.
func inParts(data *table.Table, choose func(names []string) (table.Selection, error)) *table.Stream {
	var parts []table.Part
	for part := range 5 {
		var rows []int
		for row := part * data.Len() / 5; row < (part+1)*data.Len()/5; row++ {
			rows = append(rows, row)
		}
		parts = append(parts, table.Part{Read: func(_ context.Context, opts *table.Options) (*table.Table, error) {
			_, err := opts.Select(data.Names())
			return data.Subset(rows), err
		}})
	}
	return must(table.NewStream(parts, table.Options{Select: choose}))
}

func TestAStreamGivesTheFitInMemory(t *testing.T) {
	data := longTable()
	for _, c := range []struct {
		text   string
		setup  model.Options
		passes int
	}{
		{"y ~ c + a*exp(-b*x); half = log(2)/b", model.Options{}, 5},
		{"y ~ c + a*exp(-b*x)", model.Options{Sigma: "s", Where: `g != "b" and $0 > 10`}, 5},
		{"y ~ c[g] + a*exp(-b*x)", model.Options{Weights: "x < 8"}, 6},
		{"y ~ c + a*exp(-b*x); z ~ d*exp(-b*x)", model.Options{}, 7},
		{"y ~ c + a*exp(-b*x)", model.Options{Loss: model.Huber, Scale: 1}, 7},
		{"y ~ c + a*exp(-b*x); b ~ normal(0.5, 0.01)", model.Options{}, 7},
		{"y ~ c + a*exp(-b*x) + u*v*x; c < 0.99", model.Options{}, 9},
		{"k ~ neg_binomial_2(c + a*exp(-b*x), phi)", model.Options{}, 6},
	} {
		m := must(model.Compile(c.text, &c.setup))
		want := must(fit.Fit(t.Context(), must(m.Bind(data)), nil))
		got := must(fit.Fit(t.Context(), must(streamed(t, m, data)), nil))
		if got.Status != want.Status || got.Rows != want.Rows || got.DOF != want.DOF || !slices.Equal(codes(got), codes(want)) || got.Search.Passes > c.passes {
			t.Errorf("%s is %v with %d rows and %v after %d passes, not %v with %d and %v", c.text, got.Status, got.Rows, codes(got), got.Search.Passes, want.Status, want.Rows, codes(want))
		}
		near := func(what string, got, want fit.Number, tolerance float64) {
			if got.Exists() != want.Exists() || math.Abs(float64(got-want)) > tolerance*math.Abs(float64(want)) {
				t.Errorf("in %s, %s is %v, not %v", c.text, what, got, want)
			}
		}
		near("the log likelihood", got.LogLikelihood, want.LogLikelihood, 1e-11)
		near("R²", got.RSquared, want.RSquared, 1e-9)
		near("χ²", got.Pearson, want.Pearson, 1e-8)
		for _, w := range slices.Concat(want.Parameters, want.Definitions) {
			if g := parameter(t, got, w.Name); w.Stderr.Exists() || g.Stderr.Exists() {
				near(w.Name, g.Value, w.Value, 1e-7)
				near("the error of "+w.Name, g.Stderr, w.Stderr, 1e-6)
			}
		}
	}
}

// The two cut the table in the same places, so they have the same sample too.
func TestAClusterGivesTheFitOfAStream(t *testing.T) {
	data := longTable()
	for text, setup := range map[string]model.Options{
		"y ~ c[g] + a*x; z ~ d*x":      {Weights: "1/s^2", Where: `g != "b" and $0 > 10`},
		"y ~ c + a*x":                  {Loss: model.Huber},
		"k ~ poisson_log(c[g] + a*x)":  {Where: "x < 2 or x > 7"},
		"y ~ a*x; a ~ normal(0, 0.01)": {},
	} {
		m := must(model.Compile(text, &setup))
		here, there := must(streamed(t, m, data)), must(spread(t, m, data))
		if !slices.Equal(must(there.Table().RowNumbers()), must(here.Table().RowNumbers())) {
			t.Errorf("%s has another sample", text)
		}
		chain := fit.RunOptions{Chain: langevin.ChainOptions{Method: langevin.SVRGLD, StepSize: 1e-4, Beta: 1e6, Batch: 8, Epoch: 9, RandomStart: true}, Steps: 9}
		solve := func(p *model.Problem) (all []*fit.Result) {
			if setup.Loss == model.Squares {
				all = append(all, must(fit.Run(t.Context(), p, chain)))
			}
			return append(all, must(fit.Fit(t.Context(), p, nil)))
		}
		wanted := solve(here)
		for i, got := range solve(there) {
			if all := differences(got, wanted[i]); all != nil {
				t.Errorf("in the %s of %s, %v", got.Command, text, all)
			}
		}
	}
}

// The bounds lie just beside the whole's minimum, so that the sample's is beyond one of them.
func TestABoundThatHoldsOnlyOnTheSampleIsReleased(t *testing.T) {
	data := longTable()
	free := parameter(t, fitPlain(t, "y ~ c + a*exp(-b*x)", data), "b")
	for _, side := range []string{"b > edge - gap", "b < edge + gap"} {
		set := map[string]float64{"edge": float64(free.Value), "gap": float64(free.Stderr) / 100}
		m := must(model.Compile("y ~ c + a*exp(-b*x); edge = 0; gap = 0; "+side, &model.Options{Set: set}))
		got := parameter(t, must(fit.Fit(t.Context(), must(streamed(t, m, data)), nil)), "b")
		expect(t, side, got.Value, float64(free.Value), 1e-8)
		expect(t, "its error", got.Stderr, float64(free.Stderr), 1e-6)
	}
}

func TestWhatAStreamCannotDoIsRefused(t *testing.T) {
	data := longTable()
	for _, text := range []string{"y ~ a*cumsum(x)", "y ~ a + u[g]; u ~ normal(0, tau)", "s ~ uniform(0, top)", "y ~ a + b*x + c*x^2; a + b*c == 1.5"} {
		p, err := streamed(t, must(model.Compile(text, nil)), data)
		if err == nil {
			_, err = fit.Fit(t.Context(), p, nil)
		}
		if err == nil || !strings.Contains(err.Error(), "needs all the rows in memory") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestAStreamedChainIsTheOneInMemory(t *testing.T) {
	data, m := longTable(), must(model.Compile("y ~ c[g] + a*exp(-b*x); b ~ normal(0.5, 1)", &model.Options{Where: "x < 3 or x > 7"}))
	for _, c := range []struct {
		chain         langevin.ChainOptions
		steps, passes int // the first and the last of which are for the sample and for F
	}{
		{langevin.ChainOptions{Method: langevin.GLD}, 3, 5},
		{langevin.ChainOptions{Method: langevin.SGLD, Batch: 64}, 500, 3},
		{langevin.ChainOptions{Method: langevin.SVRGLD, Batch: 32, Epoch: 100}, 250, 5},
		{langevin.ChainOptions{Method: langevin.SVRGLD, Batch: 5000, Epoch: 200}, 201, 5}, // an epoch of more rows than are kept
	} {
		p := must(m.Bind(data))
		c.chain.StepSize, c.chain.Beta, c.chain.Start = 0.01, 1e4, slices.Repeat([]float64{1}, len(p.Parameters()))
		want := must(fit.Run(t.Context(), p, fit.RunOptions{Chain: c.chain, Steps: c.steps}))
		got := must(fit.Run(t.Context(), must(streamed(t, m, data)), fit.RunOptions{Chain: c.chain, Steps: c.steps}))
		expect(t, "F", got.Objective, float64(want.Objective), 1e-9)
		for i, w := range want.Parameters {
			expect(t, w.Name, got.Parameters[i].Value, float64(w.Value), 1e-9)
		}
		if got.Search.Passes != c.passes || got.Search.GradientEvaluations != want.Search.GradientEvaluations {
			t.Errorf("%v takes %d passes and %d gradients", c.chain.Method, got.Search.Passes, got.Search.GradientEvaluations)
		}
	}
}

// The label with three rows has a lopsided profile.
func TestStreamedProfilesAreThoseInMemory(t *testing.T) {
	data := longTable()
	for text, passes := range map[string]int{"y ~ c + a*exp(-b*x); half = log(2)/b": 30, "k ~ poisson(c[g] + a*exp(-b*x))": 60} {
		m, opts := must(model.Compile(text, nil)), &fit.Options{Profile: true}
		want := must(fit.Fit(t.Context(), must(m.Bind(data)), opts))
		got := must(fit.Fit(t.Context(), must(streamed(t, m, data)), opts))
		if !got.Profiled || got.Search.Passes > passes {
			t.Errorf("%s takes %d passes", text, got.Search.Passes)
		}
		for _, w := range slices.Concat(want.Parameters, want.Definitions) {
			if g := parameter(t, got, w.Name); !(math.Abs(float64(g.Lower-w.Lower))+math.Abs(float64(g.Upper-w.Upper)) < 1e-3*float64(w.Upper-w.Lower)) {
				t.Errorf("in %s, %s is from %v to %v, not from %v to %v", text, w.Name, g.Lower, g.Upper, w.Lower, w.Upper)
			}
		}
	}
}

func TestAStreamedRobustScaleIsThatInMemory(t *testing.T) {
	data := longTable()
	for _, loss := range []model.Loss{model.Huber, model.Tukey} {
		m := must(model.Compile("y ~ c + a*x", &model.Options{Loss: loss}))
		want := must(fit.Fit(t.Context(), must(m.Bind(data)), nil))
		got := must(fit.Fit(t.Context(), must(streamed(t, m, data)), nil))
		expect(t, "the scale", fit.Number(got.Options.Scale), want.Options.Scale, 3e-4)
		for i, w := range want.Parameters {
			expect(t, w.Name, got.Parameters[i].Value, float64(w.Value), 3e-4)
			expect(t, "its error", got.Parameters[i].Stderr, float64(w.Stderr), 1e-3)
		}
	}
}

func TestAStreamedPosteriorIsThatOfTheChains(t *testing.T) {
	data, m := longTable(), must(model.Compile("y ~ normal(c + a*exp(-b*x), sd*s); b ~ lognormal(0, 1)", &model.Options{Posterior: true}))
	want := must(fit.Sample(t.Context(), must(m.Bind(data)), nil))
	got := must(fit.Sample(t.Context(), must(streamed(t, m, data)), nil))
	if got.Status != langevin.Confirmed || !got.Sampling.Normal || got.Search.Passes > 8 {
		t.Errorf("it is %v after %d passes", got.Status, got.Search.Passes)
	}
	for i, w := range want.Parameters {
		if g := got.Parameters[i]; math.Abs(float64(g.Mean-w.Mean)) > 0.15*float64(w.SD) || math.Abs(float64(g.SD/w.SD)-1) > 0.1 {
			t.Errorf("%s is %v ± %v, not %v ± %v", w.Name, g.Mean, g.SD, w.Mean, w.SD)
		}
	}
	// The rate of a label with three rows has a skewed posterior.
	m = must(model.Compile("k ~ poisson_log(u[g])", &model.Options{Posterior: true}))
	if _, err := fit.Sample(t.Context(), must(streamed(t, m, data)), nil); err == nil || !strings.Contains(err.Error(), "not nearly normal") {
		t.Errorf("a skewed posterior gives %v", err)
	}
}

func TestAStreamedNetworkIsFittedToAllItsRows(t *testing.T) {
	kind := narrowed("wide network", 6)
	kind.Formula = strings.Replace(kind.Formula, "1..32", "1..24", 1)
	columns, truth := kind.Generate(300_000, 3)
	m, data := must(model.Compile(kind.Formula, nil)), must(table.New(columns...))
	r := must(fit.Fit(t.Context(), must(streamed(t, m, data)), nil))
	var x []float64
	for _, p := range r.Parameters {
		x = append(x, float64(p.Value))
	}
	expect(t, "F", r.Objective, must(must(m.Bind(data)).NewEvaluator().Eval(nil, x)), 1e-10)
	if !(float64(r.Objective) < 1.003*truth) {
		t.Errorf("F is %v after %d passes, where the truth has %v", r.Objective, r.Search.Passes, truth)
	}
}

// The parts end in the middle of groups.
func TestStreamedGroupsAreThoseInMemory(t *testing.T) {
	data := decayGroups(1003, func(map[string][]float64, int, int) {})
	m := must(model.Compile("y ~ a*exp(-k*x) + c", &model.Options{Where: "g < 200 or g > 500"}))
	opts := fit.GroupOptions{By: "g", Compact: true}
	want := must(fit.ByGroup(t.Context(), m, data, opts))
	got := must(fit.ByGroupOfStream(t.Context(), m, inParts(data, fit.Select(m, "g")), opts))
	if got.GroupCount() != want.GroupCount() || got.Rows != want.Rows || got.Status != want.Status {
		t.Fatalf("there are %d groups of %d rows, not %d of %d", got.GroupCount(), got.Rows, want.GroupCount(), want.Rows)
	}
	for i := range want.GroupCount() {
		if all := differences(got.GroupAt(i), want.GroupAt(i)); all != nil {
			t.Fatalf("in the group %s, %v", want.GroupAt(i).Group, all)
		}
	}
}

// Ten rows have the flag. Its best value is the logit of their share, less that of the rest.
func TestARareFlagIsFittedInMemoryAndStreamed(t *testing.T) {
	const rows = 700_000
	y, flag := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		y[i] = float64(i % 2)
		if i%70_000 == 12_345 {
			flag[i], y[i] = 1, min(float64(i/70_000%5), 1)
		}
	}
	data, m := must(table.New(table.Column{Name: "y", Numbers: y}, table.Column{Name: "flag", Numbers: flag})), must(model.Compile("y ~ bernoulli_logit(a + f*flag)", nil))
	for _, p := range []*model.Problem{must(m.Bind(data)), must(streamed(t, m, data))} {
		r := must(fit.Fit(t.Context(), p, nil))
		expectOutcome(t, r, langevin.Confirmed)
		expect(t, "f", parameter(t, r, "f").Value, math.Log(8.0/2), 1e-4)
	}
	for i := range rows {
		y[i] = max(y[i], flag[i])
	}
	for _, p := range []*model.Problem{must(m.Bind(data)), must(streamed(t, m, data))} {
		expectOutcome(t, must(fit.Fit(t.Context(), p, nil)), langevin.Unconfirmed, fit.Unbounded)
	}
}

// Each rare label has 3,000 rows and one event, which an even sample would lack. So has the flag.
func TestRareEventsAreFittedInMemoryAndStreamed(t *testing.T) {
	const rows, each = 600_000, 3000
	y, flag, labels := make([]float64, rows), make([]float64, rows), slices.Repeat([]string{"usual"}, rows)
	for i := range rows {
		if turn, place := i/(rows/each), i%(rows/each); place < 3 {
			labels[i], flag[i] = string(rune('a'+place)), float64(max(1-place, 0))
			if turn == 1000+place {
				y[i] = 1
			}
		} else if place%10 == 0 {
			y[i] = 1
		}
	}
	data := must(table.New(table.Column{Name: "y", Numbers: y}, table.Column{Name: "flag", Numbers: flag}, table.Column{Name: "g", Labels: labels}))
	for _, text := range []string{"y ~ poisson(c[g]); rate = c[\"a\"]", "y ~ poisson_log(c[g]); rate = exp(c[\"a\"])", "y ~ poisson_log(c + f*flag); rate = exp(c + f)"} {
		m := must(model.Compile(text, nil))
		for _, p := range []*model.Problem{must(m.Bind(data)), must(streamed(t, m, data)), must(spread(t, m, data))} {
			r := must(fit.Fit(t.Context(), p, nil))
			expect(t, text, parameter(t, r, "rate").Value, 1.0/each, 1e-5)
		}
	}
}

// Few of a label's rows would leave its frequency to chance.
func TestARareLabelHasItsOwnGlobalMinimum(t *testing.T) {
	const rows, rare = 600_000, 40
	random := rand.New(rand.NewPCG(3, 4))
	x, y, labels := make([]float64, rows), make([]float64, rows), slices.Repeat([]string{"usual"}, rows)
	for i := range rows {
		frequency := 2.0
		if i%(rows/rare) == 77 {
			frequency, labels[i] = 4.3, "rare"
		}
		x[i] = 10 * random.Float64()
		y[i] = math.Sin(frequency*x[i]) + 0.4*random.NormFloat64()
	}
	data := must(table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}, table.Column{Name: "g", Labels: labels}))
	m := must(model.Compile("y ~ sin(w[g]*x); 0 < w < 50", nil))
	for _, p := range []*model.Problem{must(m.Bind(data)), must(streamed(t, m, data))} {
		expect(t, "its frequency", parameter(t, must(fit.Fit(t.Context(), p, nil)), "w[rare]").Value, 4.3, 0.02)
	}
}

func TestAJumpThatASamplePlacedIsNotConfirmed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x, y := make([]float64, 300_000), make([]float64, 300_000)
	for i := range x {
		x[i], y[i] = random.Float64(), random.NormFloat64()
		if x[i] > 0.4 {
			y[i] += 5
		}
	}
	data := must(table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}))
	m := must(model.Compile("y ~ a + b*(x > x0)", nil))
	for _, p := range []*model.Problem{must(m.Bind(data)), must(streamed(t, m, data))} {
		if r := must(fit.Fit(t.Context(), p, nil)); r.Status != langevin.Unconfirmed {
			t.Errorf("it is %v", r.Status)
		}
	}
}

// Only the first parts have the highest class.
func TestStreamedClassesAreThoseInMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	x, y := make([]float64, 2000), make([]float64, 2000)
	for i := range x {
		x[i] = 1 - float64(i)/2000
		y[i] = 1 + math.Floor(x[i]+2.2*random.Float64())
	}
	data, m := must(table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y})), must(model.Compile("y ~ ordered_logistic(b*x, cut)", nil))
	want, got := must(fit.Fit(t.Context(), must(m.Bind(data)), nil)), must(fit.Fit(t.Context(), must(streamed(t, m, data)), nil))
	for i, w := range want.Parameters {
		expect(t, w.Name, got.Parameters[i].Value, float64(w.Value), 1e-6)
	}
}
