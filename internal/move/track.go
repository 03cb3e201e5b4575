package move

import (
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/local"
)

// These moves fit a few rows, which have few minima, and follow the best as more join them.

// track fits a short stretch of the rows afresh, and follows the phase outwards as the stretch grows.
func (e *Explorer) track(x []float64, _ float64) bool {
	const growth, rowsPerParameter, longestShare, steps = 1.4, 3, 0.25, 8
	s, rows := e.squares, e.Form.Neighbours
	centre, all := e.Random.IntN(len(rows)), float64(len(rows))
	if e.Form.Evolving {
		centre = 0
	}
	first := e.LogUniform(min(rowsPerParameter*float64(e.Dim), all), max(longestShare*all, 1))
	for size := first; int(size) < len(rows); size *= growth {
		from := min(max(centre-int(size)/2, 0), len(rows)-int(size))
		stretch := engine.Rows{List: rows}.Part(from, int(size))
		s.quick.Select(stretch)
		if size == first {
			e.Select(stretch)
			e.build(x, stretch.Count)
		}
		s.quick.Descend(x, local.To(roughly, steps))
	}
	s.quick.Select(s.quickRows)
	e.Select(s.quickRows)
	return true
}

func isShortRecurrence(e *Explorer) bool {
	const mostRows = 400
	return hasTerms(e) && e.Form.Recurs && e.N <= mostRows
}

// trackSeries fits the first rows from a draw, and follows that minimum as more join. Where a recurrence would
// explode, its minima lie in valleys that narrow with every row, and that no draw on all of them could hit.
func (e *Explorer) trackSeries(x []float64, _ float64) bool {
	const growth, steps, tolerance = 1.15, 12, 1e-4
	const finely, longest = 1e-8, 100
	s := e.squares
	e.DrawAll(x)
	for size := float64(e.Dim) * e.LogUniform(1, 3); int(size) < e.N; size = max(growth*size, size+1) {
		s.quick.Select(engine.Rows{Count: int(size)})
		s.quick.Descend(x, local.To(tolerance, steps))
	}
	s.quick.Select(s.quickRows)
	// Many such valleys have no bottom before rounding ends them, and are no answer.
	return s.quick.Descend(x, local.To(finely, longest)).Converged
}
