package engine

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin/internal/kernel"
)

func checkUniform[K comparable](t *testing.T, what string, counts map[K]float64, cells int) {
	t.Helper()
	var total, squares float64
	for _, count := range counts {
		total, squares = total+count, squares+count*count
	}
	chi2 := squares*float64(cells)/total - total
	if p := (distuv.ChiSquared{K: float64(cells - 1)}).Survival(chi2); len(counts) != cells || p < 1e-4 {
		t.Errorf("%s: %d of %d cells, with p = %.2g", what, len(counts), cells, p)
	}
}

func TestEverySubsetIsAsLikely(t *testing.T) {
	from := Rows{Count: 7, List: []int{1, 3, 5, 7, 9, 11, 13}}
	dealt, scattered := NewBatches(from, 3, kernel.NewStream(1, 0)), NewBatches(from, 3, kernel.NewStream(1, 1))
	scattered.deck, scattered.filter = make([]int, 3), make([]uint64, 1) // the path of long sums, on one short enough to count
	for name, b := range map[string]*Batches{"dealt": dealt, "scattered": scattered} {
		pairs := map[[2][3]int]float64{} // of successive batches, which must be independent
		draw := func() [3]int { return [3]int(slices.Sorted(slices.Values(b.Draw().List))) }
		for range 50_000 {
			pairs[[2][3]int{draw(), draw()}]++
		}
		checkUniform(t, name, pairs, 35*35)
	}
}

func TestLongSumsAreCoveredEvenly(t *testing.T) {
	const first, n = 100, 5000
	for _, size := range []int{20, 150, 400} { // a hashed filter, an exact one, and a deck
		b, counts := NewBatches(Rows{First: first, Count: n}, size, kernel.NewStream(2, 0)), map[int]float64{}
		for range 100 * n / size {
			rows := slices.Compact(slices.Sorted(slices.Values(b.Draw().List)))
			if len(rows) != size || rows[0] < first || rows[size-1] >= first+n {
				t.Fatalf("a batch of %d is %v", size, rows)
			}
			for _, row := range rows {
				counts[row]++
			}
		}
		checkUniform(t, "rows", counts, n)
	}
}
