package langevin_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/planted"
)

// needle has a peak that covers one row in a thousand.
var needle = planted.Case{Name: "needle", Formula: "y ~ c + sum(k=1..3, a[k]*exp(-((x - m[k])/s[k])^2))",
	Truth: []float64{1, 5, 3, 4, 25, 61.3, 70, 8, 0.025, 12}, Noise: 0.1}

// BenchmarkMinimize reports, beside the time, the share of runs that are right and the passes over the rows that they take.
func BenchmarkMinimize(b *testing.B) {
	for _, n := range []int{1e3, 1e5, 1e6, 1e7} {
		for _, method := range []langevin.Method{0, langevin.GLD} {
			for _, c := range append(planted.Cases[:10:10], needle) {
				b.Run(fmt.Sprintf("rows=%d/%v/%s", n, method, c.Name), func(b *testing.B) {
					p, truth, err := c.Problem(n, 1)
					if err != nil {
						b.Fatal(err)
					}
					var right, passes float64
					b.ResetTimer()
					for seed := range uint64(b.N) {
						result, err := langevin.Minimize(context.Background(), p, &langevin.Options{Seed: seed, Method: method})
						if err != nil {
							b.Fatal(err)
						}
						passes += float64(result.GradientEvaluations) / float64(n)
						if result.F <= truth && result.Status == langevin.Confirmed {
							right++
						}
					}
					b.ReportMetric(right/float64(b.N), "right")
					b.ReportMetric(passes/float64(b.N), "passes")
				})
			}
		}
	}
}
