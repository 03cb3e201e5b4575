package langevin_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/table"
)

// regressionColumns has 24 predictors, one in raw units, 30 groups, and responses of several kinds.
func regressionColumns(n int) []table.Column {
	random := rand.New(rand.NewPCG(7, 8))
	column := func(name string, cell func(i int) float64) table.Column {
		c := table.Column{Name: name, Numbers: make([]float64, n)}
		for i := range n {
			c.Numbers[i] = cell(i)
		}
		return c
	}
	index := make([]float64, n)
	var columns []table.Column
	for j := range 24 {
		slope := 0.25 * random.NormFloat64()
		columns = append(columns, column(fmt.Sprint("x", j+1), func(i int) float64 {
			x := random.NormFloat64()
			index[i] += slope * x
			if j == 2 {
				return 500 + 100*x
			}
			return x
		}))
	}
	t := column("t", func(int) float64 { return 10 * random.Float64() })
	return append(columns, t,
		column("g", func(i int) float64 { return float64(i % 30) }),
		column("won", func(i int) float64 { return math.Floor(random.Float64() + 1/(1+math.Exp(-index[i]))) }),
		column("wait", func(i int) float64 { return math.Exp(index[i]) * (random.ExpFloat64() + random.ExpFloat64()) }),
		column("level", func(i int) float64 { return index[i] + 0.1*random.NormFloat64()/math.Sqrt(random.ExpFloat64()) }),
		column("left", func(i int) float64 {
			own := math.Sin(float64(i % 30))
			return (5+own)*math.Exp(-(0.3+0.1*own)*t.Numbers[i]) + 0.1*random.NormFloat64()
		}))
}

// Each of these has one minimum, so every chain should end where the gradient vanishes.
func TestEverydayRegressions(t *testing.T) {
	const mostSlope = 3e-4 // in the raw column, where the curvature is 10⁷, one of 5·10⁻⁵ is within the rounding of F
	var terms []string
	for j := range 24 {
		terms = append(terms, fmt.Sprintf("p%d*x%[1]d", j+1))
	}
	columns := regressionColumns(900)
	for _, text := range []string{
		"won ~ bernoulli_logit(a + dot(w, x1..x24))",
		"won ~ bernoulli_logit(a + " + strings.Join(terms, " + ") + ")",
		"won ~ bernoulli_logit(a + u[g] + b*t + dot(w, x1..x8)); u ~ normal(0, 1)",
		"wait ~ gamma(k, exp(-a - b*t - dot(w, x1..x24)))",
		"level ~ cauchy(a + dot(w, x1..x24), s)",
		"left ~ normal(a[g]*exp(-r[g]*t), s); a ~ normal(5, 1); r ~ lognormal(-1, 0.5)",
	} {
		p := must(planted.Bind(text, columns))(t)
		r := minimize(t, p, nil)
		grad := make([]float64, len(r.X))
		must(p.NewEvaluator().Eval(grad, r.X))(t)
		if steepest := max(slices.Max(grad), -slices.Min(grad)); r.Status != langevin.Confirmed || r.Agreeing != r.Chains || steepest > mostSlope || r.Undetermined != nil {
			t.Errorf("%.50s: %v by %d of %d chains at %v, with a slope of %v", text, r.Status, r.Agreeing, r.Chains, r.F, steepest)
		}
	}
}

func TestEachKindOfModelOnManyRows(t *testing.T) {
	columns := regressionColumns(40_000)
	for _, text := range []string{"left ~ a + b*t", "left ~ a*exp(-r*t)", "left ~ exp(a - r*t)", "left ~ a[g]*exp(-r*t)", "left ~ normal(a*exp(-r*t), s)", "won ~ bernoulli_logit(a + b*x3)"} {
		p := must(planted.Bind(text, columns))(t)
		sampled, whole := minimize(t, p, nil), minimize(t, p, &langevin.Options{Method: langevin.GLD})
		if sampled.Status != langevin.Confirmed || sampled.Rows >= whole.Rows || math.Abs(sampled.F/whole.F-1) > 1e-10 {
			t.Errorf("%s: %v at %v from %d rows, but %v from all", text, sampled.Status, sampled.F, sampled.Rows, whole.F)
		}
	}
}
