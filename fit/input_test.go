package fit_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func TestWeightsThatChooseByTheResponseAreRefused(t *testing.T) {
	data := rowsOf(t, "y,w", 500, func(_ int, random *rand.Rand) []float64 { return []float64{90 + 10*random.NormFloat64(), 1} })
	for _, weights := range []string{"y > 80", "80 < y < 110", "w*(y > 80)", "y < 80 or y > 100", "if(y < 80, 0, 1)", "1 - (y <= 80)", "max(0, y - 80)"} {
		_, err := must(model.Compile("y ~ normal(m, s)", &model.Options{Weights: weights})).Bind(data)
		if err == nil || !strings.Contains(err.Error(), "by their response") {
			t.Errorf("%s gave %v", weights, err)
		}
	}
	for _, weights := range []string{"y > 85", "80 < y < 110", "w*(y > 85)", "y > 80 and y != 90", "if(y < 85, 0, 1)"} {
		_, err := must(model.Compile("y ~ truncated(normal(m, s), 80, inf)", &model.Options{Weights: weights})).Bind(data)
		if err == nil || !strings.Contains(err.Error(), "not at the limits of truncated") {
			t.Errorf("%s beside a truncation at 80 gave %v", weights, err)
		}
	}
	got := fitWith(t, "y ~ truncated(normal(m, s), 80, inf)", data, &model.Options{Weights: "y > 80"}, nil)
	want := fitWith(t, "y ~ normal(m, s)", data, &model.Options{Where: "y > 80"}, nil)
	expect(t, "m", valueOf(t, got, "m"), valueOf(t, want, "m"), 1e-6)
}

func TestAHugeEndLeavesAnIntervalOpen(t *testing.T) {
	binned := func(open float64) *table.Table {
		return rowsOf(t, "low,high", 200, func(_ int, random *rand.Rand) []float64 {
			switch low := math.Floor(5 + 2*random.NormFloat64()); {
			case low < 3:
				return []float64{-open, 3}
			case low >= 8:
				return []float64{8, open}
			default:
				return []float64{low, low + 1}
			}
		})
	}
	const text = "low ~ interval_censored(normal(m, s), high)"
	want := fitPlain(t, text, binned(50))
	for _, open := range []float64{9999, 1e9, 1e30, 1e99} {
		got := fitPlain(t, text, binned(open))
		expectOutcome(t, got, langevin.Confirmed)
		expectSameErrors(t, got, want, 1e-4)
	}
}

func TestDroppedRowsAreNamedWithTheirFile(t *testing.T) {
	parts := []*table.Table{parseTable(t, "x,y\n1,2\n2,\n3,6.5\n"), parseTable(t, "x,y\n4,8\n5,9\n6,\n")}
	r := fitPlain(t, "y ~ a*x", must(table.Stack("file", []string{"first", "second"}, parts)))
	if w := r.Warnings[0]; w.Code != fit.RowsDropped || !strings.Contains(w.Message, "line 3 of first and line 4 of second") {
		t.Errorf("got %+v", w)
	}
}

// Within a window, a Weibull distribution tends to a power law as its shape falls to 0.
func TestAStallInAValleyIsNotConfirmed(t *testing.T) {
	data := rowsOf(t, "t", 90, func(i int, _ *rand.Rand) []float64 {
		return []float64{4 * math.Pow(3.75, math.Pow((float64(i)+0.5)/90, 1.15))}
	})
	for _, text := range []string{"t ~ weibull(k, s)", "-log(t) ~ gumbel(m, s)"} {
		if r := fitWith(t, text, data, &model.Options{Where: "4 < t < 15"}, nil); r.Status == langevin.Confirmed || r.Warnings == nil {
			t.Errorf("%s is %v at %+v", text, r.Status, r.Parameters)
		}
	}
}

func TestARareLabelHasItsOwnErrorUnderHeavyTails(t *testing.T) {
	const rows, rare = 30_000, 8
	data := longColumns(rows, []string{"flag", "y"}, func(i int, random *rand.Rand) []float64 {
		return []float64{math.Floor(float64(rows+rare-1-i) / rows), 0.2 * random.NormFloat64()}
	})
	r := fitPlain(t, "y ~ student_t(2, if(flag, a, b), 0.2)", data)
	information := 0.0
	for _, y := range must(data.Column("y")).Numbers[:rare] {
		z := (y - valueOf(t, r, "a")) / 0.2
		information += 3 * (2 - z*z) / math.Pow(0.2*(2+z*z), 2)
	}
	expect(t, "the error", parameter(t, r, "a").Stderr, 1/math.Sqrt(information), 1e-3)
}

func TestWeightsCountInTheTestForASignal(t *testing.T) {
	for _, groups := range []int{3, 40} { // one by one, and in lanes
		data := rowsOf(t, "g,x,y,n", 8*groups, func(i int, random *rand.Rand) []float64 {
			x, y := float64(i%4), float64(i/4%2)
			return []float64{float64(i / 8), x, y, math.Round(200/(1+math.Exp((1-2*y)*(x-1.5))) + 3*random.Float64())}
		})
		m := must(model.Compile("y ~ bernoulli_logit(b*(x - a))", &model.Options{Weights: "n"}))
		for _, g := range must(fit.ByGroup(t.Context(), m, data, fit.GroupOptions{By: "g"})).Groups {
			expectOutcome(t, g, langevin.Confirmed)
		}
	}
}

func TestABandOfProbabilitiesStopsAtOne(t *testing.T) {
	data := parseTable(t, "x,y\n1,0\n2,0\n3,1\n4,0\n5,1\n6,1\n7,1\n8,1\n")
	c := must(fit.Predict(t.Context(), fitPlain(t, "y ~ bernoulli_logit(a + b*x)", data), data)).Curves[0]
	if c.Lower[0] != 0 || c.Upper[7] != 1 || !(c.Lower[7] < c.Fitted[7]) {
		t.Errorf("the band runs from %v to %v", c.Lower, c.Upper)
	}
}

func TestWeightsMayMatchTheTruncationOfCounts(t *testing.T) {
	data := rowsOf(t, "n", 60, func(i int, _ *rand.Rand) []float64 { return []float64{float64(i % 9)} })
	for weights, matches := range map[string]bool{"n > 3": true, "n >= 4": true, "3.5 < n": true, "n > 4": false} {
		_, err := must(model.Compile("n ~ truncated(poisson(r), 4, inf)", &model.Options{Weights: weights})).Bind(data)
		if (err == nil) != matches {
			t.Errorf("%s gave %v", weights, err)
		}
	}
}

func TestFrequenciesAreNotComparedWithPrecisions(t *testing.T) {
	data := rowsOf(t, "x,y,w", 40, func(i int, random *rand.Rand) []float64 {
		return []float64{float64(i), float64(i) + random.NormFloat64(), float64(1 + i%3)}
	})
	weighted := &model.Options{Weights: "w"}
	precisions, frequencies := fitWith(t, "y ~ a + b*x", data, weighted, nil), fitWith(t, "y ~ normal(a + b*x, s)", data, weighted, nil)
	if _, err := fit.Compare([]string{"a", "b"}, []*fit.Result{precisions, frequencies}); err == nil || !strings.Contains(err.Error(), "count their rows differently") {
		t.Errorf("got %v", err)
	}
	need(fit.Compare([]string{"a", "b"}, []*fit.Result{precisions, fitPlain(t, "y ~ normal(a + b*x, s)", data)}))(t)
	need(fit.Compare([]string{"a", "b"}, []*fit.Result{frequencies, fitWith(t, "y ~ normal(b*x, s)", data, weighted, nil)}))(t)
}

func TestFitsWithOtherCensoringAreNotCompared(t *testing.T) {
	data := rowsOf(t, "t,d", 40, func(i int, random *rand.Rand) []float64 { return []float64{random.ExpFloat64(), float64(i % 2)} })
	censored := fitPlain(t, "t ~ right_censored(weibull(k, s), d == 0)", data)
	for text, isAlike := range map[string]bool{"t ~ weibull(k, s)": false, "t ~ right_censored(weibull(k, s), d == 1)": false, "t ~ right_censored(exponential(r), d==0)": true} {
		if _, err := fit.Compare([]string{"a", "b"}, []*fit.Result{censored, fitPlain(t, text, data)}); (err == nil) != isAlike {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
