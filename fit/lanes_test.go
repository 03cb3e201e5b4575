package fit_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func groupKind(name string) planted.GroupKind {
	return planted.GroupKinds[slices.IndexFunc(planted.GroupKinds, func(k planted.GroupKind) bool { return k.Name == name })]
}

func wasInLanes(g *fit.Result) bool { return g.Error == "" && g.Search.Ends == nil }

func codesOf(g *fit.Result) (codes []fit.Code) {
	for _, w := range g.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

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
		near("the lower end of "+w.Name, g.Lower, w.Lower, 5e-3*width)
		near("the upper end of "+w.Name, g.Upper, w.Upper, 5e-3*width)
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
	for i, g := range got.Groups {
		if !wasInLanes(g) {
			continue
		}
		share += 1 / float64(len(got.Groups))
		w := want.Groups[i]
		switch isFlat := slices.Contains(codesOf(g), fit.NoSignal); {
		case g.LogLikelihood > w.LogLikelihood+1e-3: // the full search is not always right
		case isFlat && g.Status == langevin.Unconfirmed && w.RSquared < 0.9:
		case differences(g, w) != nil:
			t.Errorf("group %s: %q", g.Group, differences(g, w))
		}
	}
	return share
}

func TestLanesAgreeWithFullSearches(t *testing.T) {
	for _, kind := range planted.GroupKinds {
		t.Run(kind.Name, func(t *testing.T) {
			if share := holdAgainstFullSearches(t, must(model.Compile(kind.Model, nil)), kind.Table(200, 7), nil); share < 0.5 {
				t.Errorf("lanes settled only %.0f%% of the groups", 100*share)
			}
		})
	}
}
