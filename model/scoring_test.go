package model_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
	"github.com/langevin/langevin/table"
)

// The residuals of Fisher scoring must give F's own gradient, whatever they take its curvature to be.
func TestScoringHasTheGradient(t *testing.T) {
	const rows = 30
	random := rand.New(rand.NewPCG(1, 2))
	x, y, k := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range x {
		x[i], y[i], k[i] = random.Float64(), 0.05+0.9*random.Float64(), float64(i%2)
	}
	data, err := table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}, table.Column{Name: "k", Numbers: k})
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"y ~ normal(a + b*x, s)",
		"y ~ gamma(s, a + b*x)",
		"y ~ student_t(4, a + b*x, s)",
		"y ~ logistic(a + b*x, s*(1 + x))",
		"y ~ gumbel(a + b*x, s)",
		"y ~ weibull(s, a + b*x)",
		"y ~ loglogistic(a + b*x, s)",
		"y ~ beta(a + b*x, s)",
		"k ~ bernoulli_logit(a + b*x^s)",
		"k ~ neg_binomial_2(a + b*x, s)",
		"k ~ poisson(a + b*x^s); a ~ normal(1, 2); b ~ exponential(3); s ~ cauchy(3, 0.1)",
		"y ~ a + b*x; b ~ lognormal(0, 1); 0.1*a^2",
	} {
		p, at := bind(t, text, data), []float64{0.4, 0.7, 1.3}
		plain, _ := p.Describe().Forms(p.Bounds())
		form := plain.Scoring
		if form == nil {
			t.Errorf("%s is not scored", text)
			continue
		}
		length := form.Statements*rows + form.Extras
		r, columns := make([]float64, length), [][]float64{make([]float64, length), make([]float64, length), make([]float64, length)}
		form.NewProbe().Linearise(r, columns, at, objective.CarefulColumns)
		e, want := p.NewEvaluator(), make([]float64, len(at))
		e.Select(langevin.Rows{Count: rows})
		if _, err := e.Eval(want, at); err != nil {
			t.Fatal(err)
		}
		for i, column := range columns {
			if got := kernel.Dot(column, r) / rows; !(math.Abs(got-want[i]) < 1e-9*(1+math.Abs(want[i]))) {
				t.Errorf("%s: the slope in %s is %g, not %g", text, p.Parameters()[i], got, want[i])
			}
		}
	}
}
