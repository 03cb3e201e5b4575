package langevin_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A regression has correlated predictors, and flat priors.
type regression struct {
	problem *model.Problem
	design  *mat.Dense // a row for the intercept, and one for each predictor
	y       []float64
}

func newRegression(tb testing.TB, rows, predictors int, logistic bool) regression {
	r, random := regression{design: mat.NewDense(1+predictors, rows, nil), y: make([]float64, rows)}, rand.New(rand.NewPCG(5, 6))
	for i := range rows {
		r.design.Set(0, i, 1)
		shared, mean := random.NormFloat64(), -0.5
		for j := 1; j <= predictors; j++ {
			x := 0.3 + 0.7*shared + random.NormFloat64()
			r.design.Set(j, i, x)
			mean += x * math.Cos(float64(2*j)) / 2
		}
		if !logistic {
			r.y[i] = mean + 2*random.NormFloat64()
		} else if random.Float64()*(1+math.Exp(-mean)) < 1 {
			r.y[i] = 1
		}
	}
	columns := []table.Column{{Name: "y", Numbers: r.y}}
	for j := 1; j <= predictors; j++ {
		columns = append(columns, table.Column{Name: fmt.Sprint("x", j), Numbers: r.design.RawRowView(j)})
	}
	text := "y ~ normal(a + dot(b, x1..x%d), s)"
	if logistic {
		text = "y ~ bernoulli_logit(a + dot(b, x1..x%d))"
	}
	r.problem = posteriorOf(tb, fmt.Sprintf(text, predictors), columns...)
	return r
}

// exact returns the posterior means and standard deviations of a linear regression, in closed form.
func (r regression) exact() (marginals []langevin.Marginal) {
	k, rows := r.design.Dims()
	var gram, inverse mat.Dense
	var moments, b, residuals mat.VecDense
	y := mat.NewVecDense(rows, r.y)
	gram.Mul(r.design, r.design.T())
	if err := inverse.Inverse(&gram); err != nil {
		panic(err)
	}
	moments.MulVec(r.design, y)
	b.MulVec(&inverse, &moments)
	residuals.MulVec(r.design.T(), &b)
	residuals.SubVec(y, &residuals)
	// The noise's variance has an inverse gamma distribution.
	shape, scale := float64(rows-k-1)/2, mat.Dot(&residuals, &residuals)/2
	variance := scale / (shape - 1)
	for j := range k {
		marginals = append(marginals, langevin.Marginal{Mean: b.AtVec(j), SD: math.Sqrt(variance * inverse.At(j, j))})
	}
	// These are the leading terms in 1/shape; the ratio of gamma functions would lose its digits.
	sd := math.Sqrt(variance / (4 * (shape - 1)))
	return append(marginals, langevin.Marginal{Mean: math.Sqrt(variance - sd*sd), SD: sd})
}

// distance returns the worst error of a mean, in standard deviations, and the worst relative error of one of those.
func distance(got, want []langevin.Marginal) (shift, spread float64) {
	for i, w := range want {
		shift, spread = max(shift, math.Abs(got[i].Mean-w.Mean)/w.SD), max(spread, math.Abs(got[i].SD/w.SD-1))
	}
	return shift, spread
}

func essPerSecond(p *langevin.Posterior) float64 {
	least := math.Inf(1)
	for _, m := range p.Marginals {
		least = min(least, m.BulkESS)
	}
	return least / p.Elapsed.Seconds()
}

// BenchmarkSampleMillionRows sets the default sampler beside the one with full gradients, on one thread, searches included.
// Its errors are from the closed form of the linear model, and from the full-gradient draws of the logistic one.
func BenchmarkSampleMillionRows(b *testing.B) {
	for _, kind := range []string{"linear", "logistic"} {
		b.Run(kind, func(b *testing.B) {
			r, opts := newRegression(b, 1_000_000, 10, kind == "logistic"), langevin.Options{Workers: 1}
			full := confirmedDraws(b, r.problem, langevin.SampleOptions{Options: opts, Exact: true})
			want := full.Marginals
			if kind == "linear" {
				want = r.exact()
			}
			var p *langevin.Posterior
			for b.Loop() {
				p = confirmedDraws(b, r.problem, langevin.SampleOptions{Options: opts})
			}
			shift, spread := distance(p.Marginals, want)
			b.ReportMetric(shift, "mean-error/sd")
			b.ReportMetric(100*spread, "sd-error-%")
			b.ReportMetric(essPerSecond(p), "ESS/s")
			b.ReportMetric(essPerSecond(full), "full-ESS/s")
			b.ReportMetric(essPerSecond(p)/essPerSecond(full), "speed-up")
			b.ReportMetric(float64(full.GradientEvaluations)/float64(p.GradientEvaluations), "fewer-gradients")
		})
	}
}
