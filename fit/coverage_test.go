package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A simulation draws responses y and z at each x from 0 to 1, from a model with known parameters.
type simulation struct {
	name, text string
	options    model.Options
	truth      map[string]float64
	draw       func(x float64, random *rand.Rand) (y, z float64)
}

func decayWithNoise(x float64, random *rand.Rand) (y, z float64) {
	return 5*math.Exp(-3*x) + 1 + 0.1*random.NormFloat64(), 1 + 2*x + 10*random.NormFloat64()
}

func lineWithOutliers(x float64, random *rand.Rand) (y, z float64) {
	noise := random.NormFloat64()
	if random.IntN(20) == 0 {
		noise *= 10
	}
	return 1 + 2*x + noise, 0
}

var (
	decayTruth = map[string]float64{"a": 5, "b": 3, "c": 1, "s": 0.1, "sigma": 0.1, "d": 1, "e": 2}
	lineTruth  = map[string]float64{"a": 1, "b": 2, "k": 3, "s": 0.5}
)

var simulations = []simulation{
	{name: "least squares", text: "y ~ a*exp(-b*x) + c", truth: decayTruth, draw: decayWithNoise},
	{name: "a vague prior", text: "y ~ a*exp(-b*x) + c; b ~ normal(0, 100)", truth: decayTruth, draw: decayWithNoise},
	{name: "two responses", text: "y ~ a*exp(-b*x) + c; z ~ d + e*x", truth: decayTruth, draw: decayWithNoise},
	{name: "normal", text: "y ~ normal(a*exp(-b*x) + c, s)", truth: decayTruth, draw: decayWithNoise},
	{name: "errors in x", text: "y ~ a + b*z", options: model.Options{Sigma: "0.1", SigmaX: map[string]string{"z": "0.05"}}, truth: lineTruth,
		draw: func(x float64, random *rand.Rand) (y, z float64) {
			return 1 + 2*x + 0.1*random.NormFloat64(), x + 0.05*random.NormFloat64()
		}},
	{name: "Huber's loss", text: "y ~ a + b*x", options: model.Options{Loss: model.Huber}, truth: lineTruth, draw: lineWithOutliers},
	{name: "Tukey's loss", text: "y ~ a + b*x", options: model.Options{Loss: model.Tukey}, truth: lineTruth, draw: lineWithOutliers},
	{name: "Weibull", text: "y ~ weibull(k, exp(a + b*x))", truth: lineTruth, draw: func(x float64, random *rand.Rand) (y, z float64) {
		return distuv.Weibull{K: 3, Lambda: math.Exp(1 + 2*x), Src: random}.Rand(), 0
	}},
	{name: "gamma", text: "y ~ gamma(k, b)", truth: lineTruth, draw: func(_ float64, random *rand.Rand) (y, z float64) {
		return distuv.Gamma{Alpha: 3, Beta: 2, Src: random}.Rand(), 0
	}},
	{name: "censored lognormal", text: "y ~ right_censored(lognormal(a, s), z)", truth: lineTruth, draw: func(_ float64, random *rand.Rand) (y, z float64) {
		const end = 4.5
		life := math.Exp(1 + 0.5*random.NormFloat64())
		return min(life, end), math.Floor(min(life/end, 1))
	}},
	{name: "Poisson", text: "y ~ poisson_log(a + b*x)", truth: lineTruth, draw: func(x float64, random *rand.Rand) (y, z float64) {
		return distuv.Poisson{Lambda: math.Exp(1 + 2*x), Src: random}.Rand(), 0
	}},
	{name: "loglik", text: "loglik(-log(s) - ((y - a - b*x)/s)^2/2); s > 0", truth: lineTruth, draw: func(x float64, random *rand.Rand) (y, z float64) {
		return 1 + 2*x + 0.5*random.NormFloat64(), 0
	}},
}

// coverage returns the share of fits whose interval holds the truth, for each parameter.
func (s simulation) coverage(tb testing.TB, rows, fits int) (names []string, shares []float64) {
	m, random := need(model.Compile(s.text, &s.options))(tb), rand.New(rand.NewPCG(uint64(rows), 5))
	for range fits {
		x, y, z := make([]float64, rows), make([]float64, rows), make([]float64, rows)
		for i := range x {
			x[i] = float64(i) / float64(rows-1)
			y[i], z[i] = s.draw(x[i], random)
		}
		data := need(table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}, table.Column{Name: "z", Numbers: z}))(tb)
		p := need(m.Bind(data))(tb)
		names = p.Parameters()
		shares = append(shares, make([]float64, len(names)-len(shares))...)
		for i, p := range need(fit.Fit(tb.Context(), p, &fit.Options{Search: langevin.Options{Workers: 1}}))(tb).Parameters {
			// An end that does not exist is open.
			if truth := fit.Number(s.truth[p.Name]); p.Stderr.Exists() && !(p.Lower > truth) && !(p.Upper < truth) {
				shares[i] += 1 / float64(fits)
			}
		}
	}
	return names, shares
}

func TestIntervalsCoverTheTruthOnSixRows(t *testing.T) {
	const fits, least, most = 200, 0.905, 0.996 // about three standard errors each way
	for _, s := range simulations {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			names, shares := s.coverage(t, 6, fits)
			for i, share := range shares {
				if share < least || share > most {
					t.Errorf("the interval of %s covers %.1f%%", names[i], 100*share)
				}
			}
		})
	}
}

// BenchmarkCoverage prints the table in docs/results.md.
func BenchmarkCoverage(b *testing.B) {
	for _, s := range simulations {
		b.Run(s.name, func(b *testing.B) {
			line := fmt.Sprintf("| %s | `%s` |", s.name, s.text)
			for _, size := range [...]struct{ rows, fits int }{{6, 1500}, {600, 600}} {
				var cells []string
				names, shares := s.coverage(b, size.rows, size.fits)
				for i, share := range shares {
					cells = append(cells, fmt.Sprintf("%s %.1f", names[i], 100*share))
				}
				line += " " + strings.Join(cells, ", ") + " |"
			}
			fmt.Println(line)
			b.SkipNow()
		})
	}
}
