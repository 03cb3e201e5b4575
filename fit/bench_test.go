package fit_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// BenchmarkThreePeaks is a whole small fit, from the model's text to its errors.
func BenchmarkThreePeaks(b *testing.B) {
	const rows = 300
	random := rand.New(rand.NewPCG(1, 2))
	x, y, truth := make([]float64, rows), make([]float64, rows), 0.0
	for i := range x {
		noise := 0.1 * random.NormFloat64()
		x[i], y[i], truth = 100*float64(i)/(rows-1), 1+noise, truth+noise*noise
		for _, peak := range [...][3]float64{{5, 22, 4}, {8, 51, 6}, {3, 64, 3}} {
			y[i] += peak[0] * math.Exp(-math.Pow((x[i]-peak[1])/peak[2], 2))
		}
	}
	data := need(table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}))(b)
	for seed := uint64(0); b.Loop(); seed++ {
		m := need(model.Compile("y ~ c + sum(k=1..3, a[k]*exp(-((x - m[k])/s[k])^2))", nil))(b)
		r := need(fit.Fit(b.Context(), need(m.Bind(data))(b), &fit.Options{Search: langevin.Options{Seed: seed}}))(b)
		if r.Status != langevin.Confirmed || float64(r.RSS) > truth {
			b.Fatalf("seed %d: %v at %g, where the truth has %g", seed, r.Status, r.RSS, truth)
		}
	}
}

func BenchmarkOscillatorGradient(b *testing.B) {
	for _, n := range []int{1000, 1_000_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			data := curveTable(b, n, 0, 0.1, 0.3, math.Sin)
			p := need(need(model.Compile("y ~ gp(c, sho(x + sin(x)/20, h, P, Q), s)", nil))(b).Bind(data))(b)
			e, x := p.NewEvaluator(), need(fit.Start(p, map[string]float64{"P": 6, "Q": 5}, 0.5))(b)
			gradient := make([]float64, len(x))
			for b.Loop() {
				x[1] += 1e-9 // so that no factor is remembered
				need(e.Eval(gradient, x))(b)
			}
		})
	}
}
