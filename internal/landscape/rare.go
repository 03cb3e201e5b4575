package landscape

import (
	"slices"

	"github.com/langevin/langevin/internal/engine"
)

// includeRare adds to the chains' rows a few that feel each parameter which none of them does, as those with a rare label or flag.
// It would otherwise end anywhere, and perhaps where the polish could not bring it back from.
func (l *Landscape) includeRare(points []Minimum) {
	const mostParameters, tried, each, stretch = 400, 3, 16, 256
	if l.Rows.Count == l.N || l.Dim > mostParameters {
		return
	}
	var plain [][]float64
	for _, point := range points[:min(len(points), tried)] {
		x := slices.Clone(point.X)
		l.ToPlain(x)
		plain = append(plain, x)
	}
	e, grad := l.NewEvaluator(), make([]float64, l.Dim)
	wanted := slices.Repeat([]int{each}, l.Dim)
	// felt returns the parameters that are wanted, and have a slope in some rows.
	felt := func(rows engine.Rows) (slots []int) {
		e.Select(rows)
		for _, x := range plain {
			e.Eval(grad, x)
			for i, slope := range grad {
				if slope != 0 && wanted[i] > 0 && !slices.Contains(slots, i) {
					slots = append(slots, i)
				}
			}
		}
		return slots
	}
	for _, slot := range felt(l.Rows) {
		wanted[slot] = 0
	}
	rows := slices.Clone(l.Rows.List)
	for first := 0; first < l.N && slices.Max(wanted) > 0; first += stretch {
		count := min(stretch, l.N-first)
		if felt(engine.Rows{First: first, Count: count}) == nil {
			continue
		}
		for row := first; row < first+count; row++ {
			for _, slot := range felt(engine.Rows{First: row, Count: 1}) {
				rows, wanted[slot] = append(rows, row), wanted[slot]-1
			}
		}
	}
	rows = slices.Compact(slices.Sorted(slices.Values(rows)))
	l.Rows = engine.Rows{Count: len(rows), List: rows}
}
