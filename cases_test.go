package langevin_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/reference"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func eachReference(b *testing.B, set string, run func(b *testing.B, p *model.Problem, goal float64)) {
	if reference.Folder() == "" {
		b.Skip("LANGEVIN_CASES is not set")
	}
	for _, c := range must(reference.Read(set))(b) {
		b.Run(c.Name, func(b *testing.B) {
			var t *table.Table
			if c.Data != "" {
				t = must(table.ReadFile(b.Context(), c.Data, nil))(b)
			}
			run(b, must(must(model.Compile(c.Formula, nil))(b).Bind(t))(b), c.Goal())
		})
	}
}

// BenchmarkPlainFunctions gives the search only values, gradients and bounds, as a Go function would.
func BenchmarkPlainFunctions(b *testing.B) {
	eachReference(b, "functions", func(b *testing.B, p *model.Problem, goal float64) {
		bounds, right := p.Bounds(), 0.0
		for seed := range uint64(b.N) {
			if must(langevin.Minimize(b.Context(), plain{p}, &langevin.Options{Seed: seed, Bounds: &bounds}))(b).F <= goal {
				right++
			}
		}
		b.ReportMetric(right/float64(b.N), "right")
	})
}

// BenchmarkFirstReach reports the median seconds, on one worker, until the search first gets to the reference.
func BenchmarkFirstReach(b *testing.B) {
	eachReference(b, "models", func(b *testing.B, p *model.Problem, goal float64) {
		seconds := slices.Repeat([]float64{math.Inf(1)}, b.N)
		for seed := range seconds {
			ctx, cancel := context.WithCancel(b.Context())
			began := time.Now()
			langevin.Minimize(ctx, p, &langevin.Options{Seed: uint64(seed + 1), Workers: 1, Progress: func(state langevin.Progress) {
				if state.F <= goal {
					seconds[seed] = min(seconds[seed], time.Since(began).Seconds())
					cancel()
				}
			}})
			cancel()
		}
		slices.Sort(seconds)
		b.ReportMetric(seconds[b.N/2], "s/reach")
	})
}
