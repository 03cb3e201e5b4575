package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
)

// Collapsing lists the scales that the last descent, which ended at x, was running down to 0, where a likelihood is unbounded.
func (e *Explorer) Collapsing(x []float64, outcome local.Outcome) (scales []int) {
	const vanished, tiny, pulled = 1e-13, 1e-3, 0.05
	if e.Slope == nil || !kernel.IsFinite(outcome.F) {
		return nil
	}
	for _, slot := range e.Scales {
		size := x[slot] / e.Units[slot]
		falling := size < tiny && (e.spiked(x, slot) > pulled || !outcome.Converged)
		if e.Bounds.Lower[slot] == 0 && (size < vanished || falling) {
			scales = append(scales, slot)
		}
	}
	return scales
}

// spiked is 0 at a proper minimum. On a scale's way down to 0 it is the number of values that the spike holds.
func (e *Explorer) spiked(x []float64, scale int) float64 {
	return math.Abs(x[scale] * e.Slope.Gradient()[scale] * float64(e.rows.Count))
}

// SeekCollapse narrows each scale on purpose, and returns any that tied values hold at 0. An ordinary move
// seldom shows that, since F must first rise. A spike on one value is not worth telling: every mixture has those.
func (e *Explorer) SeekCollapse(x []float64) (scales []int) {
	const mostScales, tries, narrowing, tolerance, tied = 8, 6, 30, 1e-8, 1.5
	if e.Slope == nil {
		return nil
	}
	defer e.Slope.Forget()
	trial := make([]float64, e.Dim)
	for _, slot := range e.Scales[:min(len(e.Scales), mostScales)] {
		part := e.PartOf[slot]
		narrowed := func(point []float64) float64 {
			point[slot] = x[slot] / narrowing
			return e.value(point)
		}
		for try := 0; try < tries && e.Bounds.Lower[slot] == 0 && !e.Stop(); try++ {
			// The other components widen, to take the rows that this one lets go.
			widening := [...]float64{1, 4, 7}[min(try, 2)]
			copy(trial, x)
			for _, other := range e.Scales {
				trial[other] = min(x[other]*widening, e.Bounds.Upper[other])
			}
			if len(part) > 1 {
				e.bestDraw(trial, part, e.screened(), narrowed)
			} else if try > 0 {
				break
			}
			trial[slot] = x[slot] / narrowing
			e.Slope.Forget()
			scales = e.Collapsing(trial, e.Slope.Descend(trial, local.To(tolerance, e.Steps())))
			scales = slices.DeleteFunc(scales, func(scale int) bool { return e.spiked(trial, scale) < tied })
			if len(scales) > 0 {
				return scales
			}
		}
	}
	return nil
}
