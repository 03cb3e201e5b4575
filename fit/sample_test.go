package fit_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// Seven successes in ten trials, under a flat prior, have the posterior Beta(8, 4), whose mean is 2/3.
func ExampleSample() {
	ctx := context.Background()
	trials, err := table.New(table.Column{Name: "won", Numbers: []float64{1, 1, 0, 1, 0, 1, 1, 1, 0, 1}})
	if err != nil {
		log.Fatal(err)
	}
	m, err := model.Compile("won ~ bernoulli(p)", &model.Options{Posterior: true})
	if err != nil {
		log.Fatal(err)
	}
	problem, err := m.Bind(trials)
	if err != nil {
		log.Fatal(err)
	}
	result, err := fit.Sample(ctx, problem, nil)
	if err != nil {
		log.Fatal(err)
	}
	p := result.Parameters[0]
	fmt.Printf("%v: %s = %.1f ± %.1f\n", result.Status, p.Name, p.Mean, p.SD)
	// Output: confirmed: p = 0.7 ± 0.1
}

func sampleWith(t *testing.T, text string, data *table.Table, opts *fit.SampleOptions) *fit.Result {
	t.Helper()
	p := need(need(model.Compile(text, &model.Options{Posterior: true}))(t).Bind(data))(t)
	return need(fit.Sample(t.Context(), p, opts))(t)
}

func TestSampleSavesWhatItSummarises(t *testing.T) {
	data := curveTable(t, 40, 0, 0.1, 0.05, func(x float64) float64 { return 3 * math.Exp(-0.8*x) })
	var saved strings.Builder
	r := reread(t, sampleWith(t, "y ~ a*exp(-b*x); half = log(2)/b", data, &fit.SampleOptions{Save: &saved}))
	draws := parseTable(t, saved.String())
	if want := []string{".chain", ".iteration", ".draw", "a", "b", "sigma", "half"}; !slices.Equal(draws.Names(), want) || draws.Len() != 4000 {
		t.Fatalf("%d draws of %v", draws.Len(), draws.Names())
	}
	for place, want := range []float64{2, 1, 1001} {
		expect(t, draws.Names()[place], need(draws.Numbers(place))(t)[1000], want, 0)
	}
	for i, p := range append(r.Parameters, r.Definitions...) {
		mean, sd := stat.MeanStdDev(need(draws.Numbers(3+i))(t), nil)
		expect(t, p.Name+" mean", p.Mean, mean, 1e-12)
		expect(t, p.Name+" stderr", p.Stderr, sd, 1e-9)
		if !slices.IsSorted([]fit.Number{p.Lower, p.Q5, p.Value, p.Q95, p.Upper}) {
			t.Errorf("the quantiles of %s are out of order", p.Name)
		}
	}
	expect(t, "the median half-life", r.Definitions[0].Value, math.Ln2/float64(r.Parameters[1].Value), 1e-6)
	if kept := slices.Concat(r.Sampling.Draws...); len(kept) != 1000 || kept[1][0] != need(draws.Numbers(3))(t)[4] {
		t.Errorf("the result keeps %d draws, which should be every fourth", len(kept))
	}
}

func TestSampleDoesNotSummariseAnImproperPosterior(t *testing.T) {
	r := reread(t, sampleWith(t, "y ~ (a + b)*x; slope = a + b", curveTable(t, 20, 0, 0.1, 0.05, math.Abs), nil))
	if r.Status != langevin.Unconfirmed || !slices.Equal(codes(r), []fit.Code{fit.Improper}) {
		t.Errorf("%v with the warnings %v", r.Status, r.Warnings)
	}
	for _, p := range append(r.Parameters, r.Definitions...) {
		if p.Value.Exists() || p.Mean.Exists() {
			t.Errorf("%s has a value", p.Name)
		}
	}
}

func TestSampleMatchesReferencePosteriors(t *testing.T) {
	folder := filepath.Join(casesFolder(t), "posterior")
	for line := range bytes.Lines(need(os.ReadFile(filepath.Join(folder, "cases.jsonl")))(t)) {
		var c struct {
			Name, Data, Formula string
			Reference           map[string]struct{ Mean, SD float64 }
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		r := sampleWith(t, c.Formula, need(table.ReadFile(t.Context(), filepath.Join(folder, c.Data), nil))(t), nil)
		for name, want := range c.Reference {
			p := r.Parameters[slices.IndexFunc(r.Parameters, func(p fit.Parameter) bool { return p.Name == name })]
			if r.Status != langevin.Confirmed || !(math.Abs(float64(p.Mean)-want.Mean) < 0.1*want.SD && math.Abs(float64(p.SD)/want.SD-1) < 0.1) {
				t.Errorf("%s is %v, with %s at %v ± %v; want %v", c.Name, r.Status, name, p.Mean, p.SD, want)
			}
		}
	}
}
