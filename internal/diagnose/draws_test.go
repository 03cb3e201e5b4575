package diagnose

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func figures(m Marginal) map[string]float64 {
	return map[string]float64{"mean": m.Mean, "sd": m.SD, "2.5%": m.Q025, "5%": m.Q05, "median": m.Median, "95%": m.Q95, "97.5%": m.Q975,
		"R-hat": m.RHat, "bulk ESS": m.BulkESS, "tail ESS": m.TailESS, "MCSE": m.MCSE}
}

func TestSummariesMatchArviZ(t *testing.T) {
	file, err := os.Open("testdata/arviz.json")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	count := 0
	for decoder := json.NewDecoder(file); decoder.More(); count++ {
		var set struct {
			Name   string
			Want   Marginal
			Chains [][]float64
		}
		if err := decoder.Decode(&set); err != nil {
			t.Fatal(err)
		}
		got := figures(NewSummarizer(len(set.Chains), len(set.Chains[0])).Summarize(slices.Concat(set.Chains...)))
		for name, want := range figures(set.Want) {
			if !(math.Abs(got[name]-want) <= 1e-9*max(math.Abs(want), 1e-3)) {
				t.Errorf("%s: %s is %v, want %v", set.Name, name, got[name], want)
			}
		}
	}
	if count == 0 {
		t.Error("no sets of draws")
	}
}

func TestDrawsWithoutDiagnostics(t *testing.T) {
	s := NewSummarizer(1, 4)
	if m := s.Summarize([]float64{0.1, 0.1, 0.1, 0.1}); m.Mean != 0.1 || m.SD != 0 || !math.IsNaN(m.RHat) || !math.IsNaN(m.BulkESS) {
		t.Errorf("a constant gave %+v", m)
	}
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		if m := s.Summarize([]float64{1, 2, bad, 3}); !math.IsNaN(m.Mean) || !math.IsNaN(m.Median) {
			t.Errorf("draws with %v gave %+v", bad, m)
		}
	}
	if m := s.Summarize([]float64{1e308, -1e308, 3, 1}); m.Median != 2 {
		t.Errorf("draws whose range overflows have the median %v", m.Median)
	}
}

func TestASummaryDoesNotDependOnEarlierOnes(t *testing.T) {
	random, used := rand.New(rand.NewPCG(1, 1)), NewSummarizer(2, 500)
	for range 20 {
		draws := make([]float64, 1000)
		for i := range draws {
			draws[i] = math.Round(100 * random.NormFloat64()) // ties give half ranks
		}
		if got, want := used.Summarize(draws), NewSummarizer(2, 500).Summarize(draws); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
