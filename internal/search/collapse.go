package search

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
)

// collapses reports whether a descent is running a distribution's spread down to 0, where a
// likelihood is unbounded. It notes the spread if the spike holds at least so many values.
func (w *walker) collapses(x []float64, outcome local.Outcome, values float64) bool {
	t, ok := w.terrain.(*gradientTerrain)
	if !ok || !kernel.IsFinite(outcome.F) {
		return false
	}
	found := false
	for _, slot := range w.Scales {
		// At a proper minimum this is 0; on the way down it is the number of values that the spike holds.
		pull := math.Abs(x[slot] * t.Gradient()[slot] * float64(w.among))
		if size := x[slot] / w.units[slot]; w.Bounds.Lower[slot] == 0 && (size < 1e-13 || size < 1e-3 && (pull > 0.05 || !outcome.Converged)) {
			if found = true; pull >= values-0.5 && !slices.Contains(w.end.Collapsed, slot) {
				w.end.Collapsed = append(w.end.Collapsed, slot)
			}
		}
	}
	return found
}

// seekCollapse narrows each spread on purpose, to learn whether tied values would hold it. An ordinary
// move seldom shows that, since F must first rise. A spike on one value is not worth telling: every mixture has those.
func (w *walker) seekCollapse(x []float64) {
	const mostSpreads, tries, tied = 8, 6, 2
	t, ok := w.terrain.(*gradientTerrain)
	if !ok {
		return
	}
	for _, slot := range w.Scales[:min(len(w.Scales), mostSpreads)] {
		group, narrow := w.groupOf[slot], x[slot]/30
		for try := 0; try < tries && w.Bounds.Lower[slot] == 0 && w.end.Collapsed == nil && !w.stopped(); try++ {
			narrowed := func(x []float64) float64 {
				x[slot] = narrow
				return t.Value(x)
			}
			// The other components widen, to take the rows that this one lets go.
			copy(w.trial, x)
			for _, other := range w.Scales {
				w.trial[other] = min(x[other]*float64(1+3*min(try, 2)), w.Bounds.Upper[other])
			}
			if len(group) > 1 {
				t.bestOf(w.trial, t.best, t.point, group, t.screened(), narrowed)
			} else if try > 0 {
				break
			}
			w.trial[slot] = narrow
			t.Forget()
			w.collapses(w.trial, t.Descend(w.trial, local.Goal{Tolerance: 1e-8, Steps: w.steps(), Beat: math.Inf(1)}), tied)
		}
	}
	t.Forget()
}
