package model_test

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// checkTerm compares a model, on one row with the cell y, with want, and its gradient with differences.
func checkTerm(t *testing.T, text string, y float64, x []float64, want float64) {
	t.Helper()
	// Several equal rows take the vector path.
	p := bind(t, text, newTable(t, table.Column{Name: "y", Numbers: []float64{y, y, y, y, y, y, y, y, y}}))
	if got := evalAt(t, p, nil, x); !near(got, want, 1e-10) {
		t.Errorf("%s at y = %g, x = %v: F = %v, want %v", text, y, x, got, want)
	} else if err := langevin.CheckGradient(p, x); err != nil {
		t.Errorf("%s at y = %g, x = %v: %v", text, y, x, err)
	}
}

func TestDistributions(t *testing.T) {
	const a, b, p = 2.5, 0.7, 0.3
	line, positive, counts := []float64{-1e5, -2, 0.3, 40, 1e9}, []float64{1e-200, 0.01, 1.5, 1e4}, []float64{0, 1, 7, 3000}
	for _, c := range []struct {
		text    string
		x, ys   []float64
		density func(float64) float64
	}{
		{"normal(a, b)", []float64{a, b}, line, distuv.Normal{Mu: a, Sigma: b}.LogProb},
		{"student_t(n, a, b)", []float64{4, a, b}, line, distuv.StudentsT{Mu: a, Sigma: b, Nu: 4}.LogProb},
		{"student_t(2e4, a, b)", []float64{a, b}, line, distuv.StudentsT{Mu: a, Sigma: b, Nu: 2e4}.LogProb},
		{"student_t(1e15, a, b)", []float64{a, b}, line[1:3], distuv.Normal{Mu: a, Sigma: b}.LogProb},
		{"cauchy(a, b)", []float64{a, b}, line, distuv.StudentsT{Mu: a, Sigma: b, Nu: 1}.LogProb},
		{"cauchy(0, b)", []float64{b}, []float64{1e300}, func(y float64) float64 { return math.Log(b/math.Pi) - 2*math.Log(y) }},
		{"double_exponential(a, b)", []float64{a, b}, line, distuv.Laplace{Mu: a, Scale: b}.LogProb},
		{"lognormal(a, b)", []float64{a, b}, positive, distuv.LogNormal{Mu: a, Sigma: b}.LogProb},
		{"exponential(b)", []float64{b}, append(positive, 0), distuv.Exponential{Rate: b}.LogProb},
		{"gamma(a, b)", []float64{a, b}, positive, distuv.Gamma{Alpha: a, Beta: b}.LogProb},
		{"weibull(a, b)", []float64{a, b}, positive, distuv.Weibull{K: a, Lambda: b}.LogProb},
		{"beta(a, b)", []float64{a, b}, []float64{1e-200, 0.4, 1 - 1e-12}, distuv.Beta{Alpha: a, Beta: b}.LogProb},
		{"uniform(b, a)", []float64{b, a}, []float64{1, 2}, distuv.Uniform{Min: b, Max: a}.LogProb},
		{"poisson(a)", []float64{a}, counts, distuv.Poisson{Lambda: a}.LogProb},
		{"poisson(exp(a))", []float64{-800}, counts, func(y float64) float64 { return -800*y - logGamma(y+1) }},
		{"neg_binomial_2(a, b)", []float64{a, b}, counts, func(y float64) float64 {
			return logGamma(y+b) - logGamma(b) - logGamma(y+1) + y*math.Log(a/(a+b)) + b*math.Log(b/(a+b))
		}},
		{"neg_binomial_2(a, 1e18)", []float64{a}, counts, distuv.Poisson{Lambda: a}.LogProb},
		{"bernoulli(p)", []float64{p}, counts[:2], distuv.Bernoulli{P: p}.LogProb},
		{"bernoulli_logit(a)", []float64{math.Log(p / (1 - p))}, counts[:2], distuv.Bernoulli{P: p}.LogProb},
		{"bernoulli_logit(a)", []float64{900}, counts[:1], func(float64) float64 { return -900 }},
		{"bernoulli(sigmoid(a))", []float64{900}, counts[:1], func(float64) float64 { return -900 }},
		{"binomial(3000, p)", []float64{p}, counts, distuv.Binomial{N: 3000, P: p}.LogProb},
		{"categorical_logit(k=0..2, a[k])", []float64{1000, 1000 + math.Ln2, 1000 + math.Log(5)}, []float64{0, 1, 2},
			distuv.NewCategorical([]float64{1, 2, 5}, nil).LogProb},
		{"sum(k=1..2, w[k]*normal(m[k], 1))", []float64{1, 3, 0, 2}, []float64{0.5}, func(y float64) float64 {
			return math.Log(0.25*distuv.UnitNormal.Prob(y) + 0.75*distuv.UnitNormal.Prob(y-2))
		}},
		{"p*normal(0, 1) + (1 - p)*normal(m, 1)", []float64{p, 2}, []float64{1e4}, func(y float64) float64 {
			return math.Log(1-p) + distuv.UnitNormal.LogProb(y-2)
		}},
		{"p*exponential(b) + (1 - p)*normal(0, 1)", []float64{p, b}, []float64{-1}, func(y float64) float64 {
			return math.Log(1-p) + distuv.UnitNormal.LogProb(y)
		}},
		{"p*lognormal(a, b) + (1 - p)*normal(0, 1)", []float64{p, a, b}, []float64{-1, 0}, func(y float64) float64 {
			return math.Log(1-p) + distuv.UnitNormal.LogProb(y)
		}},
	} {
		for _, y := range c.ys {
			checkTerm(t, "y ~ "+c.text, y, c.x, -c.density(y))
		}
	}
}

func TestVoigtIsAConvolution(t *testing.T) {
	for _, c := range [][3]float64{{0, 1, 1}, {1.3, 0.5, 2}, {-7, 1, 0.6}, {299, 1, 1}, {301, 1, 1}, {1e6, 1, 3}} {
		y, sigma, gamma := c[0], c[1], c[2]
		want := quad.Fixed(func(u float64) float64 {
			return distuv.UnitNormal.Prob(u) * gamma / math.Pi / (gamma*gamma + math.Pow(y-0.1-sigma*u, 2))
		}, -9, 9, 600, nil, 1)
		checkTerm(t, "log(voigt(y - m, s, g))", y, []float64{0.1, sigma, gamma}, math.Log(want))
	}
	checkTerm(t, "voigt(y, s, 0)", 1, []float64{2}, distuv.Normal{Sigma: 2}.Prob(1))
	checkTerm(t, "voigt(y, 0, g)", 1, []float64{2}, 2/math.Pi/5)
}

func TestKeplerInvertsItsEquation(t *testing.T) {
	for _, e := range []float64{1e-3, 0.3, 0.9, 0.999} {
		for _, eccentric := range []float64{-3, -0.2, 0.01, 1, 3.1} {
			anomaly := 2 * math.Atan(math.Sqrt((1+e)/(1-e))*math.Tan(eccentric/2))
			checkTerm(t, "2 + sin(kepler(m*y, e) + 1)", 1, []float64{eccentric - e*math.Sin(eccentric), e}, 2+math.Sin(anomaly+1))
		}
	}
}

func TestNoNaNWhereTheLimitExists(t *testing.T) {
	checkTerm(t, "top/(1 + (y/ed50)^slope)", 0, []float64{3, 2, 0.6}, 3)
	checkTerm(t, "top/(1 + (y/ed50)^slope)", 0, []float64{3, 2, -0.6}, 0)
	checkTerm(t, "top/(1 + exp(slope*(log(y) - m)))", 0, []float64{3, 2, 0.6}, 3)
	checkTerm(t, "b + sqrt(a*y)", 0, []float64{3, 2}, 3)
	checkTerm(t, "if(y > 0, a*log(b*y), a*b)", -1, []float64{3, 2}, 6)
	checkTerm(t, "if(y > a, sqrt(y - a), a)", 1, []float64{3}, 3)
	checkTerm(t, "b + 1/(1 + exp(a*y))", 1000, []float64{1, 3}, 1)
	checkTerm(t, "sum(i=1..3, sum(j=i+1..3, y/(p[j] - p[i])))", 1, []float64{0, 1, 2}, 2.5)
}

func TestImpliedBounds(t *testing.T) {
	inf, data := math.Inf(1), readTable(t, smallFile)
	for text, want := range map[string][2][]float64{
		"y ~ normal(m, s)":                          {{-inf, 0}, {inf, inf}},
		"y ~ normal(m, exp(s))":                     {{-inf, -inf}, {inf, inf}},
		"y ~ a*x; a ~ uniform(1, 2)":                {{1, 0}, {2, inf}},
		"y ~ gamma(a, b); a ~ beta(2, 2); b < 4":    {{0, 0}, {1, 4}},
		"y ~ uniform(a, b)":                         {{-inf, 2.5}, {0.5, inf}},
		"conc ~ binomial(4, p[flag])":               {{0, 0}, {1, 1}},
		"y ~ p*normal(0, 1) + (1 - p)*cauchy(0, 1)": {{0}, {1}},
		"y ~ a*x + b; 1 < a < b < 5":                {{1, 1}, {5, 5}},
	} {
		if got := bind(t, text, data).Bounds(); !reflect.DeepEqual([2][]float64{got.Lower, got.Upper}, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	const defined = "; N(m) = normal(m, 1)"
	for text, want := range map[string][][]int{
		"y ~ sum(k=1..3, w[k]*N(k))":                                       {{0, 1, 2}},
		"y ~ a*N(1) + b*N(2)":                                              {{0, 1}},
		"y ~ w[1]*N(1) + w[2]*N(2)":                                        {{0, 1}},
		"y ~ sum(k=1..2, w[flag,k]*N(k))":                                  {{0, 1}, {2, 3}},
		"y ~ sum(k=1..2, w[1,k]*N(k)); x ~ sum(k=1..2, w[2,k]*N(k))":       {{0, 1}, {2, 3}},
		"y ~ sum(k=1..2, w[k]*N(k)) + sum(k=1..2, v[k]*N(-k))":             {{0, 1, 2, 3}},
		"y ~ p*sum(k=1..2, w[k]*N(k)) + (1 - p)*sum(k=1..2, v[k]*N(-k))":   {{1, 2}, {3, 4}},
		"y ~ p[1]*N(0) + (1 - p[1])*N(1); x ~ p[2]*N(0) + (1 - p[2])*N(1)": nil,
		"y ~ p[flag]*N(0) + (1 - p[flag])*N(1)":                            nil,
	} {
		if got := bind(t, text+defined, data).Bounds().Simplexes; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: simplexes %v, want %v", text, got, want)
		}
	}
}

func TestStatementsAndOptions(t *testing.T) {
	data := newTable(t, table.Column{Name: "x", Numbers: []float64{1, 2, 3, 4}}, table.Column{Name: "y", Numbers: []float64{3, 5, 4, math.NaN()}},
		table.Column{Name: "s", Numbers: []float64{1, 0.5, 2, 1}}, table.Column{Name: "w", Numbers: []float64{2, 0, 1, 1}},
		table.Column{Name: "g", Labels: []string{"1.1", "1.10", "1.1", "1.1"}})
	half := math.Log(2*math.Pi) / 2
	for _, c := range []struct {
		text string
		opts model.Options
		n    int
		x    []float64
		want float64
	}{
		{"y ~ a*x", model.Options{}, 3, []float64{1}, (4 + 9 + 1) / 3.0},
		{"$2 ~ a*col(1) # comment\n\n - 0", model.Options{}, 3, []float64{1}, 14 / 3.0},
		{"y ~ a*x", model.Options{Sigma: "s"}, 3, []float64{1}, (4 + 36 + 0.25) / 3},
		{"y ~ a*x", model.Options{Weights: "w"}, 2, []float64{1}, (8 + 1) / 2.0},
		{"y ~ a*x", model.Options{Where: `x > 1 and g != "1.10"`}, 1, []float64{1}, 1},
		{"y ~ a*x; 5*a^2", model.Options{}, 3, []float64{1}, 14/3.0 + 5},
		{"y ~ a[g]", model.Options{}, 3, []float64{1, 2}, (4 + 9 + 9) / 3.0},
		{"N = 1; y ~ sum(k=1..N, a[k]*x^k)", model.Options{Set: map[string]float64{"N": 2}}, 3, []float64{1, 1}, (1 + 1 + 64) / 3.0},
		{"y ~ a*x; a ~ normal(0, 1)", model.Options{}, 3, []float64{1, 2}, half + math.Ln2 + 14/24.0 + (half+0.5)/3},
		{"y ~ a*x", model.Options{Posterior: true, Sigma: "s"}, 3, []float64{1}, half + 40.25/6},
		{"y ~ a*x", model.Options{Loss: model.Cauchy, Scale: 1 / 2.385}, 3, []float64{1}, math.Log(5*10*2) / 3},
		{"-a^2 + 2^3^2*x + 2^-1 + 8/2/2", model.Options{}, 4, []float64{3}, -9 + 512*2.5 + 0.5 + 2},
		{"beta*gamma*pi*x", model.Options{}, 4, []float64{1, 2}, 5 * math.Pi},
		{"sum(k=1..2, v[k]*f(k)) + sum(v^2); f(t) = t*x", model.Options{}, 4, []float64{1, 2}, 5*2.5 + 5},
		{"sum(k=1..2, k*f(x)) + f(k); f(t) = sum(k=1..3, g(t)); g(t) = t", model.Options{}, 4, []float64{2}, 9*2.5 + 6},
	} {
		p, err := tryBind(c.text, &c.opts, data)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if n, _ := p.Size(); n != c.n || !near(evalAt(t, p, nil, c.x), c.want, 1e-13) {
			t.Errorf("%s with %+v: F = %v on %d rows, want %v on %d", c.text, c.opts, evalAt(t, p, nil, c.x), n, c.want, c.n)
		}
	}
	if dropped := bind(t, "y ~ a*x", data).Dropped(); !reflect.DeepEqual(dropped, []table.Place{{Line: 4}}) {
		t.Errorf("dropped lines %v", dropped)
	}
}

// Far out in a normal's tail, a truncated density is an exponential one; where the normal is very wide, a uniform one.
func TestTruncatedDensitiesAreRightOrUndefined(t *testing.T) {
	data := newTable(t, table.Column{Name: "y", Numbers: []float64{1.25}})
	for text, limit := range map[string]float64{
		"y ~ truncated(normal(-a^2, a), 1, inf)":                    0.25,
		"y ~ truncated(gumbel(-a^2, 1), 1, inf)":                    0.25,
		"y ~ truncated(normal(0, a^2), 1, 3)":                       math.Ln2,
		"y ~ right_censored(truncated(normal(-a^2, a), 1, inf), 1)": 0.25,
	} {
		p := bind(t, text, data)
		for a := 1e2; a < 1e100; a *= 3 {
			got, _ := p.NewEvaluator().Eval(nil, []float64{a})
			if isUndefined := !(got < math.Inf(1)); !(math.Abs(got-limit) < 1e-3) && (!isUndefined || a < 1e4) {
				t.Errorf("%s at %g is %v, want %v", text, a, got, limit)
			}
		}
	}
}
