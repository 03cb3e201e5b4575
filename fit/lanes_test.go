package fit_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func groupKind(name string) planted.GroupKind {
	return planted.GroupKinds[slices.IndexFunc(planted.GroupKinds, func(k planted.GroupKind) bool { return k.Name == name })]
}

func wasInLanes(g *fit.Result) bool { return g.Error == "" && g.Search.Ends == nil }

// oneByOne is the plain twin of ByGroup: a full search of each group.
func oneByOne(m *model.Model, t *table.Table, opts *fit.Options) *fit.Result {
	alone := func(ctx context.Context, p *model.Problem, _ int) (*fit.Result, error) { return fit.Fit(ctx, p, opts) }
	return must(fit.ByGroup(context.Background(), m, t, fit.GroupOptions{By: "g", Solve: alone}))
}

// differences lists where two results of one group differ by more than a search's own accuracy.
func differences(got, want *fit.Result) (all []string) {
	near := func(what string, a, b fit.Number, tolerance float64) {
		if a.Exists() != b.Exists() || math.Abs(float64(a-b)) > tolerance {
			all = append(all, fmt.Sprintf("%s is %v, not %v", what, a, b))
		}
	}
	same := func(what string, a, b any) {
		if !reflect.DeepEqual(a, b) {
			all = append(all, fmt.Sprintf("%s is %v, not %v", what, a, b))
		}
	}
	describe := func(r *fit.Result) []any {
		return []any{r.Command, r.Model, r.Status, r.Rows, r.DOF, r.Errors, r.Columns, r.Schema, r.Options, r.By, r.Group, r.Error, len(r.Rivals), len(r.Definitions)}
	}
	same("the description", describe(got), describe(want))
	same("the list of warnings", got.Warnings, want.Warnings)
	numbers := func(r *fit.Result) []fit.Number {
		return []fit.Number{r.Objective, r.RSS, r.RSquared, r.ResidualError, r.LogLikelihood, r.AIC, r.BIC, r.Pearson, r.Deviance, r.ReducedChiSquared, r.Probability}
	}
	for i, v := range numbers(want) {
		near(fmt.Sprint("statistic ", i), numbers(got)[i], v, 1e-4*math.Abs(float64(v)))
	}
	for _, w := range slices.Concat(want.Parameters, want.Definitions) {
		g, _ := got.Parameter(w.Name)
		width := 1e-6 * math.Abs(float64(w.Value))
		if w.Stderr.Exists() {
			width = float64(w.Stderr)
		}
		near(w.Name, g.Value, w.Value, 1e-3*width)
		near("the error of "+w.Name, g.Stderr, w.Stderr, 1e-3*width)
		near("the lower end of "+w.Name, g.Lower, w.Lower, 5e-3*max(width, float64(w.Value-w.Lower)/3))
		near("the upper end of "+w.Name, g.Upper, w.Upper, 5e-3*max(width, float64(w.Upper-w.Value)/3))
	}
	for i := 0; all == nil && i < len(want.Covariance); i++ {
		for j, v := range want.Covariance[i] {
			near("a covariance", got.Covariance[i][j], v, 3e-3*float64(want.Parameters[i].Stderr*want.Parameters[j].Stderr))
		}
	}
	return all
}

// holdAgainstFullSearches returns the share of the groups that lanes settled.
func holdAgainstFullSearches(t *testing.T, m *model.Model, data *table.Table, opts *fit.Options) (share float64) {
	t.Helper()
	got, want := must(fit.ByGroup(context.Background(), m, data, fit.GroupOptions{By: "g", Options: opts})), oneByOne(m, data, opts)
	lucky := 0
	for i, g := range got.Groups {
		if !wasInLanes(g) {
			continue
		}
		share += 1 / float64(len(got.Groups))
		w := want.Groups[i]
		switch isFlat := hasNoSignal(g); {
		case g.LogLikelihood > w.LogLikelihood+1e-3: // the full search is not always right
		case math.Abs(float64(g.LogLikelihood-w.LogLikelihood)) < 0.01 && (len(g.Rivals) != len(w.Rivals) || math.Abs(float64(g.Objective/w.Objective-1)) > 1e-5):
			lucky++ // whether a search meets a neighbouring minimum is partly chance
		case w.Status != langevin.Confirmed && len(w.Warnings) == 0: // its share of the budget ran out
		case isFlat && g.Status == langevin.Unconfirmed && !(w.RSquared >= 0.9):
		case differences(g, w) != nil:
			t.Errorf("group %s: %q", g.Group, differences(g, w))
		}
	}
	if lucky > 1+len(got.Groups)/30 {
		t.Errorf("%d groups differ in their neighbouring minima", lucky)
	}
	return share
}

func TestLanesAgreeWithFullSearches(t *testing.T) {
	for _, kind := range planted.GroupKinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			if share := holdAgainstFullSearches(t, must(model.Compile(kind.Model, nil)), kind.Table(48, 7), nil); share < 0.5 {
				t.Errorf("lanes settled only %.0f%% of the groups", 100*share)
			}
		})
	}
}

// decayGroups returns groups of decays, in columns that change may alter.
func decayGroups(groups int, change func(columns map[string][]float64, row, group int)) *table.Table {
	plain := groupKind("t2").Table(groups, 3)
	columns := map[string][]float64{}
	for _, name := range []string{"x", "y", "z"} {
		columns[name] = slices.Clone(must(plain.Column(name)).Numbers)
	}
	for row := range plain.Len() {
		change(columns, row, row/groupKind("t2").Rows)
	}
	return must(table.New(must(plain.Column("g")),
		table.Column{Name: "x", Numbers: columns["x"]}, table.Column{Name: "y", Numbers: columns["y"]}, table.Column{Name: "z", Numbers: columns["z"]}))
}

func TestLanesComposeWithOtherFeatures(t *testing.T) {
	type columns = map[string][]float64
	const decay = "y ~ a*exp(-x/T)"
	varyZ := func(c columns, row, _ int) { c["z"][row] = float64(10 + 5*(row%3)) }
	counts := func(c columns, row, group int) {
		c["y"][row] = max(math.Round(c["y"][row]), 0)
		varyZ(c, row, group)
	}
	positives := func(c columns, row, _ int) { c["y"][row] = max(c["y"][row], 0) + 20 }
	for name, c := range map[string]struct {
		text    string
		options model.Options
		fit     fit.Options
		change  func(c columns, row, group int)
	}{
		"sigmas":             {text: decay, options: model.Options{Sigma: "z"}, change: varyZ},
		"absolute sigmas":    {text: decay, options: model.Options{Sigma: "z/3"}, fit: fit.Options{AbsoluteSigma: true}, change: varyZ},
		"weights, some 0":    {text: decay, options: model.Options{Weights: "(z - 10)*x"}, change: varyZ},
		"a condition":        {text: decay, options: model.Options{Where: "z > 10 or x < 50"}, change: varyZ},
		"a bound that holds": {text: decay + "; T < 90; half = T*log(2); area = a*T", change: varyZ},
		"an ordering":        {text: decay + " + c; c < a", change: varyZ},
		"a line":             {text: "y ~ a + b*x", change: varyZ},
		"stated noise":       {text: "y ~ normal(a*exp(-x/T), z); rate = 1/T", change: varyZ},
		"estimated noise":    {text: "y ~ normal(a*exp(-x/T), s); rate = 1/T; cv = s/a", change: varyZ},
		"weighted noise":     {text: "y ~ normal(a*exp(-x/T), s*z)", options: model.Options{Weights: "z/5"}, change: varyZ},
		"lognormal noise":    {text: "y ~ lognormal(log(a) - x/T, s)", change: positives},
		"gamma noise":        {text: "y ~ gamma(k, k/(a*exp(-x/T)))", change: positives},
		"logistic noise":     {text: "y ~ logistic(a*exp(-x/T), s)", change: varyZ},
		"yearly maxima":      {text: "y ~ gumbel(a*exp(-x/T), s)", change: varyZ},
		"log-logistic times": {text: "y ~ loglogistic(exp(a + b*x), k)", change: positives},
		"shares":             {text: "y/2000 ~ beta(k*sigmoid(a + b*x), k*sigmoid(-a - b*x)); k > 0", change: positives},
		"waiting times":      {text: "y ~ exponential(exp(a + b*x))", change: positives},
		"weighted counts":    {text: "y ~ poisson_log(a + b*x)", options: model.Options{Weights: "z/5"}, change: counts},
		"a running sum":      {text: "y ~ a*exp(-cumsum(z)/T)", change: varyZ},
		"a sine of data":     {text: decay + " + c*sin(x)", change: varyZ},
		"a gamma function":   {text: "y ~ a*exp(-x/T)*tgamma(1 + 1/T)", change: varyZ},
		"a dose of 0":        {text: "y ~ a/(1 + (x/m)^h)", change: func(c columns, row, _ int) { c["x"][row] -= 10 }},
		"an inverse dose":    {text: "y ~ a*(1 - 1/(1 + (m/x)^h))", change: func(c columns, row, _ int) { c["x"][row] -= 10 }},
		"extreme units":      {text: decay, change: func(c columns, row, _ int) { c["x"][row], c["y"][row] = c["x"][row]*1e-12, c["y"][row]*1e11 }},
		"two designs":        {text: decay, change: func(c columns, row, group int) { c["x"][row] *= math.Pow(1000, float64(group%2)) }},
		"missing values": {text: decay, change: func(c columns, row, group int) {
			if row%19 == 0 || group == 5 {
				c["y"][row] = math.NaN()
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if share := holdAgainstFullSearches(t, must(model.Compile(c.text, &c.options)), decayGroups(64, c.change), &c.fit); share < 0.5 {
				t.Errorf("lanes settled only %.0f%% of the groups", 100*share)
			}
		})
	}
}

func TestTwinsAreRivalsInLanesToo(t *testing.T) {
	m := must(model.Compile("y ~ A*ka*(exp(-ke*x) - exp(-ka*x))/(ka - ke)", nil))
	data := groupKind("absorption").Table(40, 1)
	holdAgainstFullSearches(t, m, data, nil)
	if g := must(fit.ByGroup(t.Context(), m, data, fit.GroupOptions{By: "g"})).Groups[3]; !wasInLanes(g) || len(g.Rivals) != 1 {
		t.Errorf("got the rivals %v, from %+v", g.Rivals, g.Search)
	}
}

func TestFlatGroupsHaveNoSignal(t *testing.T) {
	kind := groupKind("plate")
	const withNoise = "y ~ normal(c + a/(1 + (x/m)^h), s)"
	for groups, text := range map[int]string{20: kind.Model, 21: withNoise, 400: kind.Model, 200: withNoise} { // one by one, and in lanes
		data := kind.Table(groups, 2)
		r := must(fit.ByGroup(t.Context(), must(model.Compile(text, nil)), data, fit.GroupOptions{By: "g"}))
		flat, flagged := 0, 0
		for i, g := range r.Groups {
			isFlat := must(data.Column("y")).Numbers[i*kind.Rows] < 3
			if hasNoSignal(g) && (!isFlat || g.Status == langevin.Confirmed) {
				t.Errorf("group %s is %v with %v", g.Group, g.Status, g.Warnings)
			}
			if isFlat {
				flat++
			}
			if hasNoSignal(g) {
				flagged++
			}
		}
		if flat == 0 || flagged < flat-flat/20 {
			t.Errorf("%d of %d flat groups have no signal", flagged, flat)
		}
	}
}

func TestGroupsDoNotDependOnWorkersShardsOrStorage(t *testing.T) {
	kind := groupKind("screen")
	m, data := must(model.Compile(kind.Model, nil)), kind.Table(300, 4)
	saved := func(r *fit.Result) string {
		r.Search.Seconds, r.Search.Shards = 0, 0
		var text strings.Builder
		if err := r.Write(&text); err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile(`"seconds": [^,\n]*`).ReplaceAllString(text.String(), "")
	}
	solve := func(opts fit.GroupOptions) *fit.Result {
		opts.By = "g"
		return must(fit.ByGroup(t.Context(), m, data, opts))
	}
	shard := func(index int) *fit.Result {
		return solve(fit.GroupOptions{Compact: true, Shard: langevin.Shard{Index: index, Count: 2}})
	}
	whole := solve(fit.GroupOptions{Workers: 1})
	want := saved(whole)
	for name, r := range map[string]*fit.Result{
		"three workers": solve(fit.GroupOptions{Workers: 3}),
		"columns":       solve(fit.GroupOptions{Compact: true}),
		"shards":        must(fit.Merge([]string{"a", "b"}, []*fit.Result{shard(0), shard(1)}, nil)),
		"a saved copy":  reread(t, whole),
	} {
		if saved(r) != want {
			t.Errorf("the result differs with %s", name)
		}
	}
}

func TestAFurtherGroupMakesFewAllocations(t *testing.T) {
	kind := groupKind("t1")
	m := must(model.Compile(kind.Model, nil))
	allocations := func(groups int) float64 {
		data := kind.Table(groups, 1)
		return testing.AllocsPerRun(1, func() { must(fit.ByGroup(t.Context(), m, data, fit.GroupOptions{By: "g", Workers: 1})) })
	}
	if each := (allocations(2000) - allocations(1000)) / 1000; each > 30 {
		t.Errorf("a further group makes %.0f allocations", each)
	}
}

func TestGroupsShareOneTimeLimit(t *testing.T) {
	const groups, limit = 10, time.Hour
	var shares []time.Duration
	solve := func(ctx context.Context, p *model.Problem, _ int) (*fit.Result, error) {
		shares = append(shares, halt.Share(ctx))
		return fit.Fit(ctx, p, nil)
	}
	m, data := must(model.Compile("y ~ a*exp(-x/T)", nil)), groupKind("t2").Table(groups, 1)
	opts := fit.GroupOptions{By: "g", Workers: 1, Solve: solve, Options: &fit.Options{Search: langevin.Options{TimeLimit: limit}}}
	must(fit.ByGroup(t.Context(), m, data, opts))
	for i, share := range shares {
		expect(t, "a share", share.Hours(), 1/float64(groups-i), 0.05)
	}
	opts.Options.Search.TimeLimit = time.Nanosecond
	if _, err := fit.ByGroup(t.Context(), m, data, opts); len(shares) != groups || err == nil || !strings.Contains(err.Error(), "time limit") {
		t.Errorf("with no time, got %v after %d fits", err, len(shares))
	}
}

func TestAScreenWithoutHitsStaysInLanes(t *testing.T) {
	const hit = 17
	kind := groupKind("plate")
	flat := kind
	flat.Draw = func(d planted.Dice) (func(int) (x, z, mean float64), func(float64) float64) {
		curve, noise := kind.Draw(d)
		return func(row int) (x, z, mean float64) {
			x, _, _ = curve(row)
			return x, 0, 1
		}, noise
	}
	data := flat.Table(60, 1)
	xs, ys := must(data.Column("x")).Numbers, must(data.Column("y")).Numbers
	for row := hit * kind.Rows; row < (hit+1)*kind.Rows; row++ {
		ys[row] += 4 / (1 + xs[row])
	}
	for _, text := range []string{kind.Model, "y ~ normal(c + a/(1 + (x/m)^h), s)"} {
		groups := must(fit.ByGroup(t.Context(), must(model.Compile(text, nil)), data, fit.GroupOptions{By: "g"})).Groups
		if g := groups[hit]; g.Status != langevin.Confirmed || len(g.Warnings) > 0 || math.Abs(float64(g.Parameters[3].Value)-1) > 0.3 {
			t.Errorf("%s: the hit is %v at %v, with %v", text, g.Status, g.Parameters, g.Warnings)
		}
		if others := slices.DeleteFunc(groups, func(g *fit.Result) bool { return wasInLanes(g) && hasNoSignal(g) }); len(others) > 5 {
			t.Errorf("%s: %d groups were not found flat in lanes", text, len(others))
		}
	}
}

func TestASigmoidHasNoRivalUnderALikelihood(t *testing.T) {
	m := must(model.Compile("y ~ normal(c + a/(1 + (x/m)^h), s)", nil))
	for _, g := range oneByOne(m, groupKind("plate").Table(9, 5), nil).Groups {
		if h, _ := g.Parameter("h"); !hasNoSignal(g) && (h.Value < 0 || g.Rivals != nil) {
			t.Errorf("group %s has the slope %v, and the rivals %v", g.Group, h.Value, g.Rivals)
		}
	}
}
