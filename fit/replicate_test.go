package fit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin/fit"
)

// A prior holds m at 2, so each replicate has a known distribution.
func TestReplicatesHaveTheStatedDistribution(t *testing.T) {
	data := rowsOf(t, "x,y", 10, func(i int, _ *rand.Rand) []float64 { return []float64{1, float64(1 + i%2)} })
	normal := distuv.Normal{Mu: 2, Sigma: 3}
	for right, cdf := range map[string]func(float64) float64{
		"normal(m*x, 3)":                           normal.CDF,
		"right_censored(normal(m*x, 3), y > 1)":    normal.CDF,
		"truncated(normal(m*x, 3), 0, inf)":        func(y float64) float64 { return (normal.CDF(y) - normal.CDF(0)) / normal.Survival(0) },
		"0.5*normal(m*x, 3) + 0.5*normal(50*x, 3)": func(y float64) float64 { return (normal.CDF(y) + normal.CDF(y-48)) / 2 },
		"gamma(0.1*m, x)":                          distuv.Gamma{Alpha: 0.2, Beta: 1}.CDF,
		"cauchy(m, x)":                             distuv.StudentsT{Mu: 2, Sigma: 1, Nu: 1}.CDF,
		"poisson(m*x)":                             distuv.Poisson{Lambda: 2}.CDF,
		"categorical_logit(k=1..3, log(m*k)*x)":    func(y float64) float64 { return y * (y + 1) / 12 },
	} {
		var saved strings.Builder
		sampleWith(t, "y ~ "+right+"; m ~ normal(2, 1e-6)", data, &fit.SampleOptions{Replicates: &saved})
		sheet := parseTable(t, saved.String())
		var values []float64
		for place := 2; place < 12; place++ {
			values = append(values, need(sheet.Numbers(place))(t)...)
		}
		slices.Sort(values)
		for i, y := range values {
			isLastOfTies := i+1 == len(values) || values[i+1] > y
			if share := float64(i+1) / float64(len(values)); isLastOfTies && !(math.Abs(share-cdf(y)) < 0.02) {
				t.Fatalf("%s: a share %v lies at or below %v, want %v", right, share, y, cdf(y))
			}
		}
		if isCount := strings.Contains(right, "poisson"); isCount && slices.ContainsFunc(values, func(y float64) bool { return y != math.Round(y) }) {
			t.Errorf("%s gave fractions", right)
		}
	}
}
