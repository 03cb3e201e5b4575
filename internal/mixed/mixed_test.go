package mixed_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/langevin/langevin/internal/mixed"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

const rows = 400

// A study has rows in small groups g, which lie within few and cross h and k.
type study struct {
	g, few, h, k []int
	x, y, count  []float64
}

func newStudy() (s study) {
	random := rand.New(rand.NewPCG(1, 2))
	for range rows {
		g := random.IntN(100)
		s.g, s.few, s.h, s.k = append(s.g, g), append(s.few, g%3), append(s.h, random.IntN(70)), append(s.k, random.IntN(70))
		s.x, s.y, s.count = append(s.x, random.Float64()), append(s.y, 1+math.Sin(float64(g))+random.NormFloat64()/2), append(s.count, float64(random.IntN(2+g%5)))
	}
	return s
}

func (s study) marginal(t *testing.T, text string) (_ *mixed.Model, names []string) {
	t.Helper()
	columns := []table.Column{{Name: "x", Numbers: s.x}, {Name: "y", Numbers: s.y}, {Name: "count", Numbers: s.count}}
	for name, codes := range map[string][]int{"g": s.g, "few": s.few, "h": s.h, "k": s.k} {
		c := table.Column{Name: name}
		for _, code := range codes {
			c.Labels = append(c.Labels, strconv.Itoa(code))
		}
		columns = append(columns, c)
	}
	data, _ := table.New(columns...)
	m, err := model.Compile(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	marginal, err := p.Marginal(nil)
	if marginal == nil || err != nil {
		t.Fatalf("%s has no marginal: %v", text, err)
	}
	for _, slot := range marginal.Fixed {
		names = append(names, p.Parameters()[slot])
	}
	return marginal, names
}

func TestGradientIsThatOfTheValue(t *testing.T) {
	for text, order := range map[string]int{
		"y ~ a[g]*exp(-r[g]*x) + b[few]; a ~ normal(ma, sa); r ~ lognormal(mr, sr)":                         1,
		"y ~ exp(a[g] + b[g]*x); (a, b) ~ multi_normal((ma, mb), (sa/2, sb/2)); ma ~ normal(0, 1)":          3,
		"count ~ poisson_log(a[g] + b[g]*x + c[g]*x^2); (a, b, c) ~ multi_normal((m, 0, 0), (sa, sb, sc))":  5,
		"count ~ neg_binomial_2_log(m + u[g] + w[h], phi); u ~ normal(0, su); w ~ normal(0, sw)":            1,
		"count ~ poisson_log(v[g]); v[g] ~ normal(u[few], sv); u ~ normal(m, su)":                           1,
		"count > 1 ~ bernoulli_logit(m + u[h] - u[k]/2); u ~ normal(0, s)":                                  1,
		"count + 1 ~ gamma(exp(u[g]), rate); u ~ normal(m, s)":                                              9,
		"y ~ right_censored(normal(u[g], noise), count == 0); u[g] ~ normal(m + b*(few == \"1\"), exp(ls))": 5,
		"count ~ poisson_log(m + u[g] + v[g,h]); u ~ normal(0, su); v ~ normal(0, sv)":                      127,
		"count ~ poisson(u[g]*exp(b[few]*x)); u ~ gamma(shape, r); b[0] = 0.3; b[1] = 2*b[2]":               31,
		"count > 1 ~ bernoulli(p[g]); p ~ beta(a, b)":                                                       5,
		"y ~ u[g]; u ~ student_t(nu, m, s); 0.2 < u < 3":                                                    9,
		"y ~ u[g] + rho*lag(y - u[g], 1, 0, by=g); u ~ lognormal(m, s)":                                     3,
	} {
		m, names := newStudy().marginal(t, text)
		eval, x, grad := m.Integral(order), make([]float64, len(names)), make([]float64, len(names))
		for i := range x {
			x[i] = 0.6 + 0.1*math.Sin(float64(i))
		}
		eval(grad, x)
		for i, name := range names {
			const step = 1e-4
			ahead, behind := slices.Clone(x), slices.Clone(x)
			ahead[i], behind[i] = x[i]+step, x[i]-step
			if want := (eval(nil, ahead) - eval(nil, behind)) / (2 * step); !(math.Abs(grad[i]-want) < 1e-4*(1+math.Abs(want))) {
				t.Errorf("%s: the slope in %s is %.9g, want %.9g", text, name, grad[i], want)
			}
		}
	}
}

func at(names []string, values map[string]float64) (x []float64) {
	for _, name := range names {
		x = append(x, values[name])
	}
	return x
}

func TestLinearModelIsAMultivariateNormal(t *testing.T) {
	s := newStudy()
	m, names := s.marginal(t, "y ~ a[g] + b[g]*x + w[h] + v[few]; (a, b) ~ multi_normal((ma, 0), (sa, sb)); w ~ normal(0, sw); v ~ normal(0, sv)")
	const sigma, ma, sa, sb, cor, sw, sv = 0.5, 1.1, 0.7, 0.4, -0.3, 0.2, 0.9
	same := func(codes []int, i, j int) float64 { return map[bool]float64{true: 1}[codes[i] == codes[j]] }
	covariance := mat.NewSymDense(rows, nil)
	for i := range rows {
		for j := range i + 1 {
			within := sa*sa + cor*sa*sb*(s.x[i]+s.x[j]) + sb*sb*s.x[i]*s.x[j]
			covariance.SetSym(i, j, same(s.g, i, j)*within+same(s.h, i, j)*sw*sw+same(s.few, i, j)*sv*sv)
		}
		covariance.SetSym(i, i, covariance.At(i, i)+sigma*sigma)
	}
	normal, _ := distmv.NewNormal(slices.Repeat([]float64{ma}, rows), covariance, nil)
	got := m.Integral(1)(nil, at(names, map[string]float64{"sigma": sigma, "ma": ma, "sa": sa, "sb": sb, "cor[a,b]": cor, "sw": sw, "sv": sv}))
	if want := -normal.LogProb(s.y); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %.12g, want %.12g", got, want)
	}
}

func TestQuadratureReachesTheIntegral(t *testing.T) {
	const mean, scale, step = -0.5, 2.0, 0.01
	s := newStudy()
	m, names := s.marginal(t, "count > 1 ~ bernoulli_logit(u[g]); u ~ normal(mean, scale)")
	want := 0.0
	for g := range 100 {
		mass := 0.0
		for z := -9.0; z < 9; z += step {
			density, p := step*math.Exp(-z*z/2)/math.Sqrt(2*math.Pi), 1/(1+math.Exp(-mean-scale*z))
			for row, own := range s.g {
				if own == g {
					density *= map[bool]float64{true: p, false: 1 - p}[s.count[row] > 1]
				}
			}
			mass += density
		}
		want -= math.Log(mass)
	}
	x := at(names, map[string]float64{"mean": mean, "scale": scale})
	if laplace, fine := m.Integral(1)(nil, x), m.Integral(25)(nil, x); math.Abs(fine-want) > 1e-4 || math.Abs(laplace-want) < 0.1 {
		t.Errorf("got %.9g, and %.9g by Laplace's approximation; want %.9g", fine, laplace, want)
	}
}
