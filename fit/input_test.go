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
	for _, weights := range []string{"y > 80", "80 < y < 110", "w*(y > 80)", "y < 80 or y > 100"} {
		_, err := must(model.Compile("y ~ normal(m, s)", &model.Options{Weights: weights})).Bind(data)
		if err == nil || !strings.Contains(err.Error(), "by their response") {
			t.Errorf("%s gave %v", weights, err)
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
