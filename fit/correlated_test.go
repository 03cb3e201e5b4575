package fit_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func covarianceOf(n int, between func(i, j int) float64) *mat.SymDense {
	covariance := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			covariance.SetSym(i, j, between(i, j))
		}
	}
	return covariance
}

func normalOf(covariance *mat.SymDense) *distmv.Normal {
	d, _ := distmv.NewNormal(make([]float64, covariance.SymmetricDim()), covariance, rand.NewPCG(5, 6))
	return d
}

func onDiagonal(i, j int, variance float64) float64 {
	if i == j {
		return variance
	}
	return 0
}

// correlatedTable has rows at jittered times a step apart, with a mean, a stationary process and independent noise.
func correlatedTable(t *testing.T, n int, step, sd float64, mean, covariance func(float64) float64) (_ *table.Table, x, y []float64) {
	for i := range n {
		x = append(x, step*(float64(i)+0.4*math.Sin(float64(i*i))))
	}
	y = normalOf(covarianceOf(n, func(i, j int) float64 { return covariance(math.Abs(x[i]-x[j])) + onDiagonal(i, j, sd*sd) })).Rand(nil)
	for i := range y {
		y[i] += mean(x[i])
	}
	return need(table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}))(t), x, y
}

func matern52(r float64) float64 {
	return (1 + math.Sqrt(5)*r + 5*r*r/3) * math.Exp(-math.Sqrt(5)*r)
}

// armaCovariance adds up the products of the weights that a series gives its innovations.
func armaCovariance(ar, ma []float64, lag int) (sum float64) {
	weights := make([]float64, 400)
	copy(weights, append([]float64{1}, ma...))
	for k := range weights {
		for j, c := range ar[:min(k, len(ar))] {
			weights[k] += c * weights[k-1-j]
		}
		if k >= lag {
			sum += weights[k] * weights[k-lag]
		}
	}
	return sum
}

func oscillation(d, period, quality float64) float64 {
	x, eta := 2*math.Pi*d/period, math.Sqrt(math.Abs(1-1/(4*quality*quality)))
	if quality < 0.5 {
		return math.Exp(-x/(2*quality)) * (math.Cosh(eta*x) + math.Sinh(eta*x)/(2*eta*quality))
	}
	return math.Exp(-x/(2*quality)) * (math.Cos(eta*x) + math.Sin(eta*x)/(2*eta*quality))
}

// The rows are out of order, share some times, have gaps, and come from two interleaved groups.
func TestCorrelatedLikelihoodsMatchADenseOne(t *testing.T) {
	type pair struct{ dx, dz, lag float64 }
	type values = map[string]float64
	at := values{"a": 0.3, "b": 0.1, "s": 0.5, "h": 1.2, "l": 1.7, "P": 2.3, "Q": 3, "ar[1]": 0.5, "ar[2]": -0.3, "ar[3]": 0.2, "ma[1]": 0.4, "ma[2]": 0.25}
	arma := func(p, q int) func(values, pair) float64 {
		return func(v values, d pair) float64 {
			return v["s"] * v["s"] * armaCovariance([]float64{v["ar[1]"], v["ar[2]"], v["ar[3]"]}[:p], []float64{v["ma[1]"], v["ma[2]"]}[:q], int(d.lag))
		}
	}
	gp := func(correlation func(values, pair) float64) func(values, pair) float64 {
		return func(v values, d pair) float64 {
			return v["h"]*v["h"]*correlation(v, d) + onDiagonal(int(d.lag), 0, v["s"]*v["s"])
		}
	}
	const n = 40
	data := rowsOf(t, "x,z,y,g", n, func(i int, random *rand.Rand) []float64 {
		row := []float64{float64(random.IntN(30)) / 3, random.Float64(), random.NormFloat64(), float64(i % 2)}
		if i%9 == 4 {
			row[2] = math.NaN()
		} else if i == 17 {
			row[0] = math.NaN()
		}
		return row
	})
	x, z, y := need(data.Numbers(0))(t), need(data.Numbers(1))(t), need(data.Numbers(2))(t)
	var rows []int
	for i := range n {
		if !math.IsNaN(x[i] + y[i]) {
			rows = append(rows, i)
		}
	}
	for noise, covariance := range map[string]func(values, pair) float64{
		"arma(M, s, 0, 0": arma(0, 0), "arma(M, s, 1, 0": arma(1, 0), "arma(M, s, 0, 2": arma(0, 2), "arma(M, s, 3, 1": arma(3, 1), "arma(M, s, 2, 2": arma(2, 2),
		"gp(M, matern12(x, h, l), s": gp(func(v values, d pair) float64 { return math.Exp(-d.dx / v["l"]) }),
		"gp(M, h^2*matern32(x, 1, l), s": gp(func(v values, d pair) float64 {
			return (1 + math.Sqrt(3)*d.dx/v["l"]) * math.Exp(-math.Sqrt(3)*d.dx/v["l"])
		}),
		"gp(M, matern52(x, h, l) + sho(x, h, P, Q), s": gp(func(v values, d pair) float64 { return matern52(d.dx/v["l"]) + oscillation(d.dx, v["P"], v["Q"]) }),
		"gp(M, sho(x, h, P, Q/10), s":                  gp(func(v values, d pair) float64 { return oscillation(d.dx, v["P"], v["Q"]/10) }),
		"gp(M, matern52((x, z), h, l), s":              gp(func(v values, d pair) float64 { return matern52(math.Hypot(d.dx, d.dz) / v["l"]) }),
		"gp(M, exp_quad(z, h, l)*(periodic(x, 1, Q, P) + sho(x, 1, P, Q)), s": gp(func(v values, d pair) float64 {
			sine := math.Sin(math.Pi*d.dx/v["P"]) / v["Q"]
			return math.Exp(-d.dz*d.dz/(2*v["l"]*v["l"])) * (math.Exp(-2*sine*sine) + oscillation(d.dx, v["P"], v["Q"]))
		}),
	} {
		p := need(need(model.Compile("M = a + b*x; y ~ "+noise+", by=g)", nil))(t).Bind(data))(t)
		want := func(point []float64) float64 {
			v := values{}
			for i, name := range p.Parameters() {
				v[name] = point[i]
			}
			var residuals []float64
			for _, i := range rows {
				residuals = append(residuals, y[i]-v["a"]-v["b"]*x[i])
			}
			return -normalOf(covarianceOf(len(rows), func(i, j int) float64 {
				if i, j = rows[i], rows[j]; (i-j)%2 != 0 {
					return 0
				}
				return covariance(v, pair{math.Abs(x[i] - x[j]), math.Abs(z[i] - z[j]), float64((i - j) / 2)})
			})).LogProb(residuals) / float64(len(rows))
		}
		var point []float64
		for _, name := range p.Parameters() {
			point = append(point, at[name])
		}
		gradient := make([]float64, len(point))
		expect(t, noise, need(p.NewEvaluator().Eval(gradient, point))(t), want(point), 1e-10)
		if logWidth := p.Responses()[0].LogWidth; logWidth != nil {
			widths := fd.Gradient(nil, func(point []float64) float64 { return logWidth.At(point, langevin.Rows{First: 20, Count: 1})[0] }, point, &fd.Settings{Formula: fd.Central})
			for i, slope := range logWidth.Gradient(point, 20) {
				expect(t, noise+": a spread's slope in "+p.Parameters()[i], 1+slope, 1+widths[i], 1e-6)
			}
		}
		for i, slope := range fd.Gradient(nil, want, point, &fd.Settings{Formula: fd.Central}) {
			expect(t, noise+": the slope in "+p.Parameters()[i], gradient[i], slope, 1e-5)
		}
	}
}

// autoregression has a trend, and noise that keeps 0.7 of itself from row to row.
func autoregression(t *testing.T, n int) *table.Table {
	noise := 0.0
	return rowsOf(t, "x,y", n, func(i int, random *rand.Rand) []float64 {
		noise = 0.7*noise + 0.5*random.NormFloat64()
		return []float64{float64(i), 5 + 0.02*float64(i) + noise}
	})
}

func TestEqualNoisesFitAlike(t *testing.T) {
	data := autoregression(t, 200)
	series := fitPlain(t, recipes(t, "arma(")[0], data)
	expectFound(t, series, map[string]float64{"a": 5, "b": 0.02, "s": 0.5, "ar[1]": 0.7})
	for _, kernel := range []string{"matern12(x, h, l)", "matern12(x, h, 2*l)*matern12(x, 1, 2*l)"} {
		r := fitPlain(t, "y ~ gp(a + b*x, "+kernel+", 0)", data)
		expect(t, kernel, r.LogLikelihood, float64(series.LogLikelihood), 1e-8)
		expect(t, "the correlation", math.Exp(-1/valueOf(t, r, "l")), valueOf(t, series, "ar[1]"), 1e-5)
		expect(t, "the slope's error", parameter(t, r, "b").Stderr, float64(parameter(t, series, "b").Stderr), 1e-3)
	}
}

func TestALongSeriesEndsAtTheMinimumOfAllItsRows(t *testing.T) {
	data := autoregression(t, 7000)
	r := fitPlain(t, "y ~ gp(a + b*x, matern12(x, h, l), 0)", data)
	p := need(need(model.Compile(r.Model, nil))(t).Bind(data))(t)
	start := need(fit.Start(p, map[string]float64{"a": 5, "b": 0.02, "h": 0.7, "l": 3}, 0))(t)
	whole := need(fit.Fit(t.Context(), p, &fit.Options{Search: langevin.Options{Start: start}}))(t)
	if r.Status != langevin.Confirmed || r.Search.Rows == 0 || whole.Search.Rows != 0 {
		t.Fatalf("it is %v, after searches of %d and %d rows", r.Status, r.Search.Rows, whole.Search.Rows)
	}
	expect(t, "the log likelihood", r.LogLikelihood, float64(whole.LogLikelihood), 1e-9)
	expect(t, "the length's error", parameter(t, r, "l").Stderr, float64(parameter(t, whole, "l").Stderr), 1e-3)
}

func TestRecipesWithGaussianProcesses(t *testing.T) {
	star, _, _ := correlatedTable(t, 70, 0.9, 0.3, func(x float64) float64 { return 10 + 2*math.Sin(2*math.Pi*(x-1)/3.3) },
		func(d float64) float64 { return 9 * math.Exp(-d*d/(2*40*40)-2*math.Pow(math.Sin(math.Pi*d/11)/0.7, 2)) })
	expectFound(t, fitPlain(t, recipes(t, "planet")[0], star), map[string]float64{"P": 3.3, "K": 2, "Prot": 11})
	spectrum, _, _ := correlatedTable(t, 300, 0.5, 0.1, func(x float64) float64 { return 5 + 4*math.Exp(-(x-60)*(x-60)/2)/math.Sqrt(2*math.Pi) },
		func(d float64) float64 { return 4 * matern52(d/30) })
	expectFound(t, fitPlain(t, recipes(t, "matern52")[0], spectrum), map[string]float64{"A": 4, "m": 60, "w": 1})
}

func reloaded(t *testing.T, r *fit.Result) *fit.Result {
	loaded := new(fit.Result)
	if err := json.Unmarshal(need(json.Marshal(r))(t), loaded); err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestPredictionsAreConditionalMeans(t *testing.T) {
	const n = 60
	covariance := func(d float64) float64 { return matern52(d / 4) }
	data, x, y := correlatedTable(t, n, 1, 0.3, func(float64) float64 { return 2 }, covariance)
	var factor mat.Cholesky
	factor.Factorize(covarianceOf(n, func(i, j int) float64 { return covariance(math.Abs(x[i]-x[j])) + onDiagonal(i, j, 0.09) }))
	weigh := func(a, b []float64) float64 {
		var solved mat.VecDense
		factor.SolveVecTo(&solved, mat.NewVecDense(n, b))
		return mat.Dot(mat.NewVecDense(n, a), &solved)
	}
	ones, places := slices.Repeat([]float64{1}, n), []float64{64, x[7], 20.5, -3, 500}
	level := weigh(ones, y) / weigh(ones, ones)
	for _, kernel := range []string{"matern52(x, 1, 4)", "matern52(x, 1, 4)*exp_quad(x, 1, 1e9)"} {
		r := reloaded(t, fitPlain(t, "y ~ gp(c, "+kernel+", 0.3)", data))
		curve := need(fit.Predict(t.Context(), r, need(table.New(table.Column{Name: "x", Numbers: places}))(t)))(t).Curves[0]
		for k, place := range places {
			shared := make([]float64, n)
			for i := range shared {
				shared[i] = covariance(math.Abs(place - x[i]))
			}
			left := 1 - weigh(shared, ones)
			variance := 1 - weigh(shared, shared) + left*left/weigh(ones, ones)
			expect(t, "the formula", curve.Formula[k], level, 1e-6)
			expect(t, "the mean", curve.Fitted[k], left*level+weigh(shared, y), 1e-6)
			expect(t, "its band", curve.Upper[k]-curve.Fitted[k], 1.959964*math.Sqrt(variance), 1e-4)
			expect(t, "a reading's band", curve.PredictionUpper[k]-curve.Fitted[k], 1.959964*math.Sqrt(variance+0.09), 1e-4)
		}
	}
}

func TestASeriesIsContinuedAndSimulated(t *testing.T) {
	data := autoregression(t, 200)
	r := reloaded(t, fitPlain(t, "y ~ arma(a + b*x, s, 1, 0)", data))
	a, b, s, ar, y := valueOf(t, r, "a"), valueOf(t, r, "b"), valueOf(t, r, "s"), valueOf(t, r, "ar[1]"), need(data.Numbers(1))(t)
	ahead := need(fit.Predict(t.Context(), r, parseTable(t, "x\n200\n201\n")))(t).Curves[0]
	expect(t, "two steps ahead", ahead.Fitted[1], a+b*201+ar*ar*(y[199]-a-b*199), 1e-9)
	expect(t, "their band", math.Pow(ahead.PredictionUpper[1]-ahead.Fitted[1], 2)-math.Pow(ahead.Upper[1]-ahead.Fitted[1], 2), 3.841459*s*s*(1+ar*ar), 1e-5)
	own := need(fit.Predict(t.Context(), r, data))(t).Curves[0]
	expect(t, "one step ahead", own.Fitted[50], a+b*50+ar*(y[49]-a-b*49), 1e-9)
	expect(t, "its whitened residual", own.Whitened[50], (y[50]-own.Fitted[50])/s, 1e-9)

	var first, second []float64
	for _, values := range need(fit.Simulate(t.Context(), r, parseTable(t, "x\n0\n1\n"), &fit.SimulateOptions{Count: 4000}))(t).Responses[0].Simulated {
		first, second = append(first, values[0]), append(second, values[1])
	}
	expect(t, "the simulated variance", stat.Variance(first, nil), s*s/(1-ar*ar), 0.1)
	expect(t, "the simulated correlation", stat.Correlation(first, second, nil), ar, 0.05)
}

// Under an AR(1), a row depends on the others only through its two neighbours.
func TestARowIsLeftOutGivenAllTheOthers(t *testing.T) {
	data := autoregression(t, 50)
	r := fitPlain(t, "y ~ arma(a, s, 1, 0)", data)
	a, s, ar, y := valueOf(t, r, "a"), valueOf(t, r, "s"), valueOf(t, r, "ar[1]"), need(data.Numbers(1))(t)
	miss, variance := y[9]-a-ar*(y[8]+y[10]-2*a)/(1+ar*ar), s*s/(1+ar*ar)
	expect(t, "the term", need(fit.Predict(t.Context(), r, data))(t).Terms[9], (math.Log(2*math.Pi*variance)+miss*miss/variance)/2, 1e-8)
}

func TestAStatedCovarianceGivesGeneralisedLeastSquares(t *testing.T) {
	const n, used = 30, 25
	data, x, y := correlatedTable(t, n, 1, 0.2, func(x float64) float64 { return 0.5 * x }, func(d float64) float64 { return math.Exp(-d / 3) })
	between := func(i, j int) float64 { return math.Exp(-math.Abs(x[i]-x[j])/3) + onDiagonal(i, j, 0.04) }
	var matrix [][]float64
	for i := range n {
		matrix = append(matrix, mat.Row(nil, i, covarianceOf(n, between)))
	}
	r := fitWith(t, "y ~ b*x", data, &model.Options{Covariance: matrix, Where: "$0 >= 5"}, &fit.Options{AbsoluteSigma: true})
	var solved mat.VecDense
	kept := covarianceOf(used, func(i, j int) float64 { return between(i+n-used, j+n-used) })
	solved.SolveVec(kept, mat.NewVecDense(used, x[n-used:]))
	information := mat.Dot(&solved, mat.NewVecDense(used, x[n-used:]))
	slope := mat.Dot(&solved, mat.NewVecDense(used, y[n-used:])) / information
	expect(t, "the slope", valueOf(t, r, "b"), slope, 1e-8)
	expect(t, "its error", parameter(t, r, "b").Stderr, 1/math.Sqrt(information), 1e-6)
	var residuals []float64
	for i := n - used; i < n; i++ {
		residuals = append(residuals, y[i]-slope*x[i])
	}
	expect(t, "the log likelihood", r.LogLikelihood, normalOf(kept).LogProb(residuals), 1e-8)
}

func TestWhatCorrelatedNoiseCannotDoIsRefused(t *testing.T) {
	data := parseTable(t, "x,y,g\n1,2,a\n1,3,b\n3,5,a\n")
	stated := func(matrix ...[]float64) *model.Options { return &model.Options{Covariance: matrix} }
	for _, c := range []struct {
		text    string
		options *model.Options
		want    string
	}{
		{"y ~ a*x", stated([]float64{1, 0}, []float64{0, 1}), "wrong size"},
		{"y ~ a*x", stated([]float64{1, 0, 0}, []float64{0.5, 1, 0}, []float64{0, 0, 1}), "not symmetric"},
		{"y ~ a*x", stated([]float64{1, 2, 0}, []float64{2, 1, 0}, []float64{0, 0, 1}), "not positive definite"},
		{"y ~ right_censored(arma(a, s, 1, 0), x > 2)", nil, "must stand alone"},
		{"y ~ arma(a, s, 1, 0)", &model.Options{Weights: "x"}, "Options.Weights cannot"},
		{"y ~ arma(a, s, 1, 0)", &model.Options{Where: "y > 0"}, "chosen by their response"},
		{"y ~ arma(a, s*x, 1, 0)", nil, "must be the same"},
		{"y ~ gp(a, matern12(x, h[g], l), s)", nil, "must be the same"},
		{"y ~ gp(a, matern12(x/k, h, l), s)", nil, "columns alone"},
		{"y ~ gp(a, matern12(x, h, l), 0)", nil, "same place"},
		{"y ~ gp(a, matern12(x, h, l) + c, s)", nil, "not a kernel"},
		{"y ~ gp(a, periodic((x, x), h, l, P), s)", nil, "one axis"},
		{"y ~ a + matern12(x, h, l)", nil, "belongs in gp"},
	} {
		m, err := model.Compile(c.text, c.options)
		if err == nil {
			_, err = m.Bind(data)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want %q", c.text, err, c.want)
		}
	}
}

func TestTheWarningOfAPatternGivesItsCure(t *testing.T) {
	uneven, _, _ := correlatedTable(t, 150, 1, 0.1, func(x float64) float64 { return x / 50 }, func(d float64) float64 { return math.Exp(-d / 5) })
	for noise, data := range map[string]*table.Table{"arma": autoregression(t, 200), "gp": uneven} {
		r := fitPlain(t, "y ~ h + s*x", data)
		if !slices.Equal(codes(r), []fit.Code{fit.CorrelatedResiduals}) {
			t.Fatalf("the warnings are %v", r.Warnings)
		}
		_, cure, _ := strings.Cut(r.Warnings[0].Message, "fit: ")
		if cured := fitPlain(t, cure, data); !strings.Contains(cure, noise) || slices.Contains(codes(cured), fit.CorrelatedResiduals) {
			t.Errorf("%s has the warnings %v", cure, cured.Warnings)
		}
	}
}

func TestRowsSortedBySubjectAreNoPattern(t *testing.T) {
	level := 0.0
	data := rowsOf(t, "id,x,y", 160, func(i int, random *rand.Rand) []float64 {
		if i%8 == 0 {
			level = 2 * random.NormFloat64()
		}
		return []float64{float64(i / 8), float64(i % 8), level + float64(i%8) + random.NormFloat64()}
	})
	for text, want := range map[string][]fit.Code{"y ~ a + b*x": {fit.GroupedResiduals}, "y ~ a + u[id] + b*x; u ~ normal(0, su)": nil} {
		if got := codes(fitPlain(t, text, data)); !slices.Equal(got, want) {
			t.Errorf("%s warns %v, want %v", text, got, want)
		}
	}
}

func TestAProcessWithoutNoisePassesThroughItsRows(t *testing.T) {
	data := autoregression(t, 50)
	r := fitPlain(t, "y ~ gp(a + b*x, matern12(x, h, l), 0)", data)
	alone, both := need(fit.Predict(t.Context(), r, parseTable(t, "x\n400\n")))(t).Curves[0], need(fit.Predict(t.Context(), r, parseTable(t, "x\n5\n400\n")))(t).Curves[0]
	expect(t, "a fitted row", both.Fitted[0], need(data.Numbers(1))(t)[5], 1e-9)
	expect(t, "another's band", both.Upper[1], alone.Upper[0], 1e-9)
}

// interleavedSeries has four groups that take turns, each with its own level and its own autoregression.
func interleavedSeries(t *testing.T) *table.Table {
	var noise [4]float64
	return rowsOf(t, "g,x,y", 200, func(i int, random *rand.Rand) []float64 {
		noise[i%4] = 0.7*noise[i%4] + 0.5*random.NormFloat64()
		return []float64{float64(i % 4), float64(i / 4), float64(3*(i%4)+i/4) + noise[i%4]}
	})
}

func TestANewGroupIsPredictedFromTheFormula(t *testing.T) {
	for _, text := range []string{"y ~ arma(a + b*x, s, 1, 0, by=g)", "y ~ gp(a + u[g] + b*x, matern12(x, h, l), 0, by=g); u ~ normal(0, su)"} {
		r := fitPlain(t, text, interleavedSeries(t))
		for _, rows := range []string{"g,x\nnew,50\nnew,51\n", "x\n50\n51\n"} {
			expect(t, text, need(fit.Predict(t.Context(), r, parseTable(t, rows)))(t).Curves[0].Fitted[0], valueOf(t, r, "a")+50*valueOf(t, r, "b"), 1e-9)
		}
	}
}

func TestAPatternWithinInterleavedGroupsIsFound(t *testing.T) {
	if r := fitPlain(t, "y ~ a[g] + b*x", interleavedSeries(t)); len(r.Warnings) != 1 || !strings.HasSuffix(r.Warnings[0].Message, "y ~ arma(a[g] + b*x, s, 1, 0, by=g)") {
		t.Errorf("the warnings are %v", r.Warnings)
	}
}

func TestAPeriodicKernelDoesNotStopAtAHarmonic(t *testing.T) {
	data, _, _ := correlatedTable(t, 100, 0.45, 0.1, func(x float64) float64 {
		return math.Sin(8*math.Pi*x/3.3) + 0.4*math.Sin(6*math.Pi*x/3.3) + 0.4*math.Cos(10*math.Pi*x/3.3)
	},
		func(float64) float64 { return 0 })
	expectFound(t, fitPlain(t, "y ~ gp(c, periodic(x, h, l, P), s)", data), map[string]float64{"P": 3.3, "s": 0.1})
}

func TestAFaintWaveInALongSeriesIsNamed(t *testing.T) {
	noise := 0.0
	data := rowsOf(t, "y", 7000, func(i int, random *rand.Rand) []float64 {
		noise = 0.8*noise + random.NormFloat64()
		return []float64{noise + 0.12*math.Sin(2*math.Pi*float64(i)/3.7)}
	})
	r := fitPlain(t, "y ~ arma(c, s, 1, 0)", data)
	if !slices.Equal(codes(r), []fit.Code{fit.MissedWave}) || !regexp.MustCompile(`period of 3\.(69|70)`).MatchString(r.Warnings[0].Message) {
		t.Errorf("the warnings are %v", r.Warnings)
	}
}

// With the correlation known, a slope's interval is Student's. Estimating that leaves about 16 rows' worth of knowledge of the slope's error.
func TestIntervalsAllowForAnEstimatedCorrelation(t *testing.T) {
	const n = 200
	reach := func(text string) float64 {
		b := parameter(t, fitPlain(t, text, autoregression(t, n)), "b")
		return float64((b.Upper - b.Lower) / 2 / b.Stderr)
	}
	expect(t, "with it known", reach("y ~ arma(a + b*x, s, 1, 0); ar[1] = 0.7"), distuv.StudentsT{Sigma: 1, Nu: n - 2}.Quantile(0.975)*math.Sqrt(n/(n-2.0)), 1e-3)
	expect(t, "with it estimated", reach("y ~ arma(a + b*x, s, 1, 0)"), distuv.StudentsT{Sigma: 1, Nu: 14}.Quantile(0.975)*math.Sqrt(16.0/14), 0.07)
}
