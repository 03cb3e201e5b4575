package fit_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/reference"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// need(f())(t) returns f's value, or ends the test with its error.
func need[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func parseTable(t testing.TB, text string) *table.Table {
	t.Helper()
	return need(table.Read(t.Context(), strings.NewReader(text), nil))(t)
}

// curveTable has n rows of x from first on, a step apart, and y = f(x) plus noise.
func curveTable(t testing.TB, n int, first, step, noise float64, f func(x float64) float64) *table.Table {
	random, x, y := rand.New(rand.NewPCG(3, 4)), make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = first + step*float64(i)
		y[i] = f(x[i]) + noise*random.NormFloat64()
	}
	return need(table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}))(t)
}

func fitWith(t testing.TB, text string, data *table.Table, setup *model.Options, opts *fit.Options) *fit.Result {
	t.Helper()
	p := need(need(model.Compile(text, setup))(t).Bind(data))(t)
	return need(fit.Fit(t.Context(), p, opts))(t)
}

func fitPlain(t testing.TB, text string, data *table.Table) *fit.Result {
	t.Helper()
	return fitWith(t, text, data, nil, nil)
}

func expect[N ~float64](t testing.TB, what string, got N, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s = %.12g, want %.12g", what, float64(got), want)
	}
}

func codes(r *fit.Result) (found []fit.Code) {
	for _, w := range r.Warnings {
		found = append(found, w.Code)
	}
	return found
}

func casesFolder(t *testing.T) string {
	folder := os.Getenv("LANGEVIN_CASES")
	if folder == "" {
		t.Skip("LANGEVIN_CASES is not set")
	}
	return folder
}

func TestCertifiedValues(t *testing.T) {
	casesFolder(t)
	for _, c := range need(reference.Read("nist"))(t) {
		t.Run(c.Name, func(t *testing.T) {
			r := fitPlain(t, c.Formula, need(table.ReadFile(t.Context(), c.Data, nil))(t))
			if r.Status != langevin.Confirmed {
				t.Errorf("the status is %v", r.Status)
			}
			fitted := map[string]float64{}
			for _, p := range r.Parameters {
				fitted[p.Name] = float64(p.Value)
			}
			certified := need(c.Match(fitted, 1e-8))(t)
			if *c.RSS < 1e-20 {
				return // the errors of exact data are those of rounding
			}
			for _, p := range r.Parameters {
				expect(t, "the error of "+p.Name, p.Stderr, c.Stderr[certified[p.Name]], 1e-6)
			}
		})
	}
}

const lineData = "x,y,s\n1,2.1,1\n2,3.9,2\n3,6.4,1\n4,7.6,0.5\n5,10.3,1\n6,11.8,2\n"

// A line's statistics have closed forms, which are worked out here from its weighted sums.
func TestLineAgainstClosedForms(t *testing.T) {
	data := parseTable(t, lineData)
	x, y, s := need(data.Numbers(0))(t), need(data.Numbers(1))(t), need(data.Numbers(2))(t)
	var sw, sx, sy, sxx, sxy, syy, logs float64
	for i := range x {
		w := 1 / (s[i] * s[i])
		sw, sx, sy, sxx, sxy, syy, logs = sw+w, sx+w*x[i], sy+w*y[i], sxx+w*x[i]*x[i], sxy+w*x[i]*y[i], syy+w*y[i]*y[i], logs+math.Log(w)
	}
	det := sw*sxx - sx*sx
	a, b := (sxx*sy-sx*sxy)/det, (sw*sxy-sx*sy)/det
	rss := syy - a*sy - b*sxy
	const student = 2.7764451051977987 // for 4 degrees of freedom
	variance, logLikelihood := rss/4, -(6*(math.Log(2*math.Pi)+1+math.Log(rss/6))-logs)/2
	atSeven := variance * (sxx - 14*sx + 49*sw) / det

	for _, profile := range []bool{false, true} {
		r := fitWith(t, "y ~ a + b*x; next = a + 7*b", data, &model.Options{Sigma: "s"}, &fit.Options{Profile: profile})
		expect(t, "a", r.Parameters[0].Value, a, 1e-10)
		expect(t, "the error of b", r.Parameters[1].Stderr, math.Sqrt(variance*sw/det), 1e-9)
		expect(t, "the top of b", r.Parameters[1].Upper, b+student*math.Sqrt(variance*sw/det), 1e-7)
		expect(t, "the bottom of a", r.Parameters[0].Lower, a-student*math.Sqrt(variance*sxx/det), 1e-6)
		expect(t, "the covariance", r.Covariance[0][1], -variance*sx/det, 1e-9)
		expect(t, "the error of next", r.Definitions[0].Stderr, math.Sqrt(atSeven), 1e-9)
		expect(t, "R²", r.RSquared, 1-rss/(syy-sy*sy/sw), 1e-10)
		expect(t, "AIC", r.AIC, 6-2*logLikelihood, 1e-9)
		expect(t, "BIC", r.BIC, 3*math.Log(6)-2*logLikelihood, 1e-9)

		curve := need(fit.Predict(t.Context(), reread(t, r), parseTable(t, "s,a,x\n2,99,7\n")))(t).Curves[0]
		expect(t, "the confidence band", curve.Upper[0], a+7*b+student*math.Sqrt(atSeven), 1e-9)
		expect(t, "the prediction band", curve.PredictionLower[0], a+7*b-student*math.Sqrt(atSeven+4*variance), 1e-9)
	}
	r := fitWith(t, "y ~ a + b*x", data, &model.Options{Sigma: "s"}, &fit.Options{AbsoluteSigma: true})
	expect(t, "the absolute error of b", r.Parameters[1].Stderr, math.Sqrt(sw/det), 1e-9)
}

func reread(t testing.TB, r *fit.Result) *fit.Result {
	var saved bytes.Buffer
	if err := r.Write(&saved); err != nil {
		t.Fatal(err)
	}
	return need(fit.Read(&saved))(t)
}

func TestLikelihoodAndSandwichErrors(t *testing.T) {
	data := parseTable(t, "y\n2\n4\n4\n4\n5\n5\n7\n9\n") // mean 5, and squares about it of 32
	r := fitPlain(t, "y ~ normal(m, s)", data)
	expect(t, "s", r.Parameters[1].Value, 2, 1e-9)
	expect(t, "the error of m", r.Parameters[0].Stderr, 2/math.Sqrt(8), 1e-6)
	expect(t, "the error of s", r.Parameters[1].Stderr, 2/math.Sqrt(16), 1e-6)
	expect(t, "AIC", r.AIC, 4+8*(math.Log(8*math.Pi)+1), 1e-10)
	expect(t, "the error of a rate", fitPlain(t, "y ~ poisson(rate)", data).Parameters[0].Stderr, math.Sqrt(5.0/8), 1e-6)
	expect(t, "the sandwich error", fitPlain(t, "7*(y - m)^2", data).Parameters[0].Stderr, math.Sqrt(32.0/7/8), 1e-6)

	// With the mean known, the squares over the variance are χ² on all the rows.
	p := fitWith(t, "y ~ normal(5, s)", data, nil, &fit.Options{Profile: true}).Parameters[0]
	expect(t, "the lower end", p.Lower, math.Sqrt(32/17.53454614), 1e-5)
	expect(t, "the upper end", p.Upper, math.Sqrt(32/2.179730747), 1e-5)
}

// Least absolute deviations have a kink at their minimum, where the curvature must be averaged.
func TestErrorsAtAKink(t *testing.T) {
	const n = 4000
	random, y := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range y {
		y[i] = random.ExpFloat64() - random.ExpFloat64()
	}
	for _, text := range []string{"y ~ double_exponential(m, s)", "abs(y - m)"} {
		r := fitPlain(t, text, need(table.New(table.Column{Name: "y", Numbers: y[1:]}))(t))
		expect(t, "the error of a median", r.Parameters[0].Stderr, 1/math.Sqrt(n), 0.25)
	}
}

// The values are those that R prints: MASS's rlm, and robustbase's lmrob.
func TestRobustFitsMatchR(t *testing.T) {
	data := need(table.ReadFile(t.Context(), filepath.Join(casesFolder(t), "../data/stackloss.csv"), nil))(t)
	for loss, want := range map[model.Loss][]float64{model.Huber: {-41.0265, 0.8294, 0.9261, 2.441}, model.Tukey: {-41.5246, 0.9388, 0.5796, 1.912}} {
		r := fitWith(t, "stack_loss ~ a + b*air_flow + c*water_temp + d*acid_conc", data, &model.Options{Loss: loss}, nil)
		for i, got := range []fit.Number{r.Parameters[0].Value, r.Parameters[1].Value, r.Parameters[2].Value, r.ResidualError} {
			expect(t, fmt.Sprint(loss, i), got, want[i], 3e-4)
		}
	}
}

func TestRobustLossesIgnoreOutliersAndKeepHonestErrors(t *testing.T) {
	decay := func(x float64) float64 { return 1 + 5*math.Exp(-0.3*x) }
	clean, dirty := curveTable(t, 400, 0, 0.03, 0.1, decay), curveTable(t, 400, 0, 0.03, 0.1, decay)
	for i, y := 0, need(dirty.Numbers(1))(t); i < 400; i += 25 {
		y[i] += 30
	}
	want := fitPlain(t, "y ~ c + a*exp(-k*x)", clean)
	for loss := model.Huber; loss <= model.Tukey; loss++ {
		r := fitWith(t, "y ~ c + a*exp(-k*x)", dirty, &model.Options{Loss: loss}, nil)
		expect(t, fmt.Sprint(loss, " k"), r.Parameters[2].Value, 0.3, 0.03)
		r = fitWith(t, "y ~ c + a*exp(-k*x)", clean, &model.Options{Loss: loss}, nil)
		expect(t, fmt.Sprint(loss, " error"), r.Parameters[2].Stderr, float64(want.Parameters[2].Stderr)/math.Sqrt(0.95), 0.08)
		expect(t, fmt.Sprint(loss, " log likelihood"), r.LogLikelihood, float64(want.LogLikelihood), 0.06)
	}
}

func TestWarnings(t *testing.T) {
	decay := curveTable(t, 40, 0, 0.25, 0.05, func(x float64) float64 { return 3 * math.Exp(-0.5*x) })
	step := curveTable(t, 20, 0, 1, 0, func(x float64) float64 { return min(max(x-9, 0), 1) + 0.01*math.Abs(x-9.5)*math.Copysign(1, 9.5-x) })
	for _, c := range []struct {
		text    string
		data    *table.Table
		code    fit.Code
		without []string // the parameters that must have no error
	}{
		{"y ~ a*exp(-k*x)", decay, "", nil},
		{"y ~ a*exp(-k*x + c)", decay, fit.Undetermined, []string{"a", "c"}},
		{"y ~ a*exp(-k*x); k > 0.505", decay, fit.AtBound, []string{"k"}},
		{"y ~ a + b*x", decay, fit.CorrelatedResiduals, nil},
		{"y ~ a*x*exp(-k*x)", curveTable(t, 30, 0, 0.3, 0.01, func(x float64) float64 { return x * math.Exp(-x) }), "", nil},
		{"y ~ a*x", parseTable(t, "x,y\n0,5\n1,1\n2,2.1\n3,2.9\n4,4\n"), fit.InertRows, nil},
		{"y ~ h*sigmoid(a + b*x)", step, fit.Unbounded, []string{"a", "b"}},
		{"y ~ a*x/(b + x)", curveTable(t, 12, 1, 1, 0, func(x float64) float64 { return x + 0.01*x*x }), "", nil},
		{"y ~ a*x/(b + x); b > 0", parseTable(t, "x,y\n1,1\n2,1.9\n3,3.2\n4,3.9\n5,5.3\n"), fit.Unbounded, []string{"a", "b"}},
		{"y ~ bernoulli_logit(a + b*x)", parseTable(t, "x,y\n1,0\n2,0\n3,0\n4,1\n5,1\n6,1\n"), fit.Unbounded, []string{"a", "b"}},
		{"y ~ a*exp(k*x)", curveTable(t, 10, 2010, 1, 0.01, func(x float64) float64 { return math.Exp(0.6 * (x - 2010)) }), fit.Unrepresentable, []string{"a", "k"}},
		{"y ~ c + a*sin(w*x + p)", parseTable(t, "x,y\n0.3,1\n2.9,5\n4.4,2\n9.7,4\n13.1,0\n17.9,3\n"), fit.RivalMinimum, nil},
		{"y ~ a + b*x + c*x^2", parseTable(t, "x,y\n1,1\n2,5\n4,2\n"), fit.NoErrors, []string{"a", "b", "c"}},
		{"y ~ a + b*x + Time", parseTable(t, "x,y,time\n1,1,0\n2,,0\n3,2,0\n4,4,0\n5,3,0\n"), fit.Misspelt, []string{"a", "Time"}},
		{"y ~ p*normal(m1, s1) + (1 - p)*normal(m2, s2)", parseTable(t, "y\n1\n1\n1\n1\n1.4\n0.3\n1.9\n0.7\n7\n8.2\n9.1\n7.7\n8.6\n6.4\n"), fit.NoMaximum, nil},
	} {
		r := fitPlain(t, c.text, c.data)
		var without []string
		for _, p := range r.Parameters {
			if !p.Stderr.Exists() {
				without = append(without, p.Name)
			}
		}
		if c.code == "" && codes(r) != nil || c.code != "" && !slices.Contains(codes(r), c.code) || !slices.Equal(without, c.without) {
			t.Errorf("%s: warns %v, with no errors for %v; want %q and %v\n%v", c.text, codes(r), without, c.code, c.without, r.Parameters)
		}
	}
}

func TestADeterminedProductKeepsItsError(t *testing.T) {
	data := curveTable(t, 40, 0, 0.25, 0.05, func(x float64) float64 { return 3 * math.Exp(-0.5*x) })
	want, got := fitPlain(t, "y ~ a*exp(-k*x)", data), fitPlain(t, "y ~ a*b*exp(-k*x); product = a*b", data)
	expect(t, "the product's error", got.Definitions[0].Stderr, float64(want.Parameters[0].Stderr), 1e-6)
	expect(t, "AIC", got.AIC, float64(want.AIC), 1e-9)
}

func TestTheAnswerIsAsAPersonWouldWriteIt(t *testing.T) {
	// On whole x, a frequency of 2π − 0.9 is an alias of 0.9.
	wave := curveTable(t, 60, 0, 1, 0.01, func(x float64) float64 { return -2 * math.Sin((2*math.Pi-0.9)*x+7) })
	for seed := range uint64(4) {
		r := fitWith(t, "y ~ a*sin(w*x + p)", wave, nil, &fit.Options{Search: langevin.Options{Seed: seed, Start: []float64{-2, 2*math.Pi - 0.9, 7}}})
		for i, want := range []float64{2, 0.9, 2*math.Pi - 7} {
			expect(t, r.Parameters[i].Name, r.Parameters[i].Value, want, 0.01)
		}
		if r.Rivals != nil {
			t.Errorf("copies of the minimum are called rivals: %v", r.Rivals)
		}
		r = fitWith(t, "y ~ p*normal(m1, s1) + (1 - p)*normal(m2, s2); s1 > 0.2; s2 > 0.2", parseTable(t, "y\n9\n8\n10\n1\n2\n3\n2.5\n1.5\n"), nil, &fit.Options{Search: langevin.Options{Seed: seed}})
		expect(t, "the lower component's weight", r.Parameters[0].Value, 5.0/8, 1e-6)
	}
}

func TestOddTablesGetAPlainAnswerOrAPlainError(t *testing.T) {
	for _, c := range []struct{ text, data, want string }{
		{"y ~ a + b*x", "x,y\n1,2\n", ""},
		{"y ~ a*exp(b*x) + c", "x,y\n1,2\n1,2\n1,2\n1,2\n", ""},
		{"y ~ a*sin(w*x)", "x,y\n0,0\n0,0\n", ""},
		{"y ~ normal(m, s)", "y\n3\n3\n3\n", ""},
		{"y ~ a + b*log(x)", "x,y\n1,2\n0,3\n2,4\n", "line 3 of the file is not finite"},
		{"y ~ log(-1 - (a*x)^2)", "x,y\n1,2\n2,3\n", "not finite"},
	} {
		p := need(need(model.Compile(c.text, nil))(t).Bind(parseTable(t, c.data)))(t)
		r, err := fit.Fit(t.Context(), p, nil)
		if c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) || c.want == "" && (err != nil || len(reread(t, r).Warnings) == 0) {
			t.Errorf("%s: got %+v, %v", c.text, r, err)
		}
	}
}

// A normal likelihood has the least-squares estimates, with errors smaller by √((n − p)/n).
func TestManyPredictorsUnderALikelihood(t *testing.T) {
	const n, p = 120, 100
	random, y, shared := rand.New(rand.NewPCG(5, 6)), make([]float64, n), make([]float64, n)
	for i := range y {
		y[i], shared[i] = random.NormFloat64(), 3*random.NormFloat64()
	}
	columns := []table.Column{{Name: "y", Numbers: y}}
	for j := range p {
		x, slope := make([]float64, n), random.NormFloat64()
		for i := range x {
			x[i] = shared[i] + random.NormFloat64()
			y[i] += slope * x[i]
		}
		columns = append(columns, table.Column{Name: fmt.Sprint("x", j+1), Numbers: x})
	}
	data := need(table.New(columns...))(t)
	squares, likelihood := fitWith(t, "y ~ dot(w, x1..x100)", data, nil, nil), fitWith(t, "y ~ normal(dot(w, x1..x100), s)", data, nil, nil)
	for j, want := range squares.Parameters {
		if got := likelihood.Parameters[j]; !(math.Abs(float64(got.Value-want.Value)) < 1e-6 && math.Abs(float64(got.Stderr/want.Stderr)-math.Sqrt(float64(n-p)/n)) < 1e-4) {
			t.Fatalf("%s is %v ± %v, but %v ± %v by least squares", got.Name, got.Value, got.Stderr, want.Value, want.Stderr)
		}
	}
}
