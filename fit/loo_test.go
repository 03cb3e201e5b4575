package fit_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

// Under a flat prior, a row that is left out is normal about the mean of the others.
func TestLeaveOneOutMatchesItsClosedForm(t *testing.T) {
	const n = 30
	data := curveTable(t, n, 0, 1, 1, func(float64) float64 { return 2 })
	var pointwise strings.Builder
	r := reread(t, sampleWith(t, "y ~ normal(m, 1); m ~ normal(0, 1000)", data, &fit.SampleOptions{Pointwise: &pointwise}))
	y, saved := need(data.Numbers(1))(t), parseTable(t, pointwise.String())
	for i, v := range y {
		others := distuv.Normal{Mu: (floats.Sum(y) - v) / (n - 1), Sigma: math.Sqrt(n / (n - 1.0))}
		if got := float64(r.LOO.Pointwise[i]); math.Abs(got-others.LogProb(v)) > 0.05 {
			t.Errorf("row %d has the log density %v, want %v", i, got, others.LogProb(v))
		}
		atDraw := distuv.Normal{Mu: float64(r.Sampling.Draws[0][7][0]), Sigma: 1}
		expect(t, "a saved log likelihood", need(saved.Numbers(2 + i))(t)[7], atDraw.LogProb(v), 1e-12)
	}
}

func TestSamplesAreRankedAndWarnOfMisfit(t *testing.T) {
	data := curveTable(t, 60, 0, 0.05, 0.1, func(x float64) float64 { return x * x })
	line, parabola := sampleWith(t, "y ~ a + b*x", data, nil), sampleWith(t, "y ~ a + b*x + c*x^2", data, nil)
	if !slices.Equal(codes(line), codes(fitWith(t, "y ~ a + b*x", data, nil, nil))) || len(line.Warnings) == 0 || len(parabola.Warnings) > 0 {
		t.Errorf("the line warns of %v, and the parabola of %v", line.Warnings, parabola.Warnings)
	}
	c := need(fit.Compare([]string{"line", "parabola"}, []*fit.Result{line, parabola}))(t)
	if worse := c.Samples[1]; worse.Name != "line" || !(-worse.Difference > 5*worse.DifferenceStderr) {
		t.Errorf("the ranking is %+v", c.Samples)
	}
}

func TestOnlyNetworksAndFactorisationsAreRedundant(t *testing.T) {
	data := parseTable(t, "x,z,g,h,y\n1,2,a,p,0\n2,1,b,q,1\n3,5,c,r,2\n")
	for text, want := range map[string]bool{
		"y ~ categorical_logit(k=0..2, sum(j=1..12, v[k,j]*tanh(b[j] + w[j]*x)))": true,
		"y ~ normal(sum(k=1..10, u[g,k]*v[h,k]), 1)":                              true,
		"y ~ categorical_logit(k=0..29, b[k] + w[k]*x)":                           false,
		"y ~ normal(sum(k=1..20, a[k]*exp(-((x - m[k])/s[k])^2)), 1)":             false,
	} {
		p := need(need(model.Compile(text, &model.Options{Posterior: true}))(t).Bind(data))(t)
		if got := p.Describe().Redundant; got != want {
			t.Errorf("%s is redundant: %v", text, got)
		}
	}
}

func TestANetworkIsJudgedByItsPredictions(t *testing.T) {
	const noise, text = 0.3, "y ~ normal(c + sum(k=1..20, v[k]*tanh(b[k] + w[k]*x)), s); c ~ normal(0, 1); v ~ normal(0, 1); b ~ normal(0, 1); w ~ normal(0, 1); s ~ exponential(1)"
	curve := func(x float64) float64 { return math.Sin(2 * x) }
	r := reread(t, sampleWith(t, text, curveTable(t, 60, -1.5, 0.05, noise, curve), nil))
	if r.Status != langevin.Confirmed || !r.Sampling.OnPredictions {
		t.Errorf("%v: %s", r.Status, r.Sampling.Reason)
	}
	s, _ := r.Parameter("s")
	expect(t, "the noise", s.Value, noise, 0.2)
	expect(t, "the density of a row left out", fit.Number(math.Exp(float64(r.LOO.ELPD)/60)), math.Exp(-distuv.Normal{Sigma: noise}.Entropy()), 0.25)
}
