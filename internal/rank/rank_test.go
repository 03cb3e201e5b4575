package rank

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAgreesWithAPlainSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sorter Sorter
	for name, draw := range map[string]func(i int) float64{
		"normal":     func(int) float64 { return random.NormFloat64() },
		"tied":       func(int) float64 { return float64(random.IntN(5)) },
		"equal":      func(int) float64 { return 3 },
		"falling":    func(i int) float64 { return -float64(i) },
		"heavy":      func(int) float64 { return math.Exp(200 * random.NormFloat64()) },
		"tiny":       func(int) float64 { return 1e-320 * random.Float64() },
		"not finite": func(int) float64 { return [...]float64{math.NaN(), math.Inf(1), math.Inf(-1), 1, 2}[random.IntN(5)] },
		"some NaN":   func(int) float64 { return math.Sqrt(random.NormFloat64() + 2) },
	} {
		for _, n := range [...]int{1, 2, 7, 200, 201, 3000} {
			values, order := make([]float64, n), make([]int, n)
			for i := range values {
				values[i], order[i] = draw(i), i
			}
			slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
			if !slices.EqualFunc(sorter.Sort(values), order, func(e Entry, i int) bool { return int(e.Index) == i }) {
				t.Fatalf("%d %s values are out of order", n, name)
			}
			k := random.IntN(n)
			kth, median := Select(slices.Clone(values), k), Median(slices.Clone(values))
			if !slices.ContainsFunc(values, math.IsNaN) && (kth != values[order[k]] || cmp.Compare(median, (values[order[(n-1)/2]]+values[order[n/2]])/2) != 0) {
				t.Fatalf("of %d %s values, number %d is not %g, or the median not %g", n, name, k, kth, median)
			}
		}
	}
}
