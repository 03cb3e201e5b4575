package landscape

import (
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
)

// includeRare adds to the chains' rows some that feel each parameter which few of them do, as those with a rare label or flag.
// It would otherwise end anywhere, and perhaps where the polish could not bring it back from.
func (l *Landscape) includeRare(points []Minimum) {
	const mostParameters, tried, each, stretch = 400, 3, 128, 256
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
	const hands = 32 // into which the rows are dealt; a parameter that most feel is not rare
	handsFelt := make([]int, l.Dim)
	for hand := range hands {
		var dealt []int
		for i := hand; i < l.Rows.Count; i += hands {
			dealt = append(dealt, l.Rows.At(i))
		}
		for _, slot := range felt(engine.Rows{Count: len(dealt), List: dealt}) {
			handsFelt[slot]++
		}
	}
	for slot, count := range handsFelt {
		if count > hands*3/4 {
			wanted[slot] = 0
		}
	}
	var rows []int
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
	if l.rare = append(rows, l.separatingRows(plain, each)...); l.rare != nil {
		l.even, l.Rows = l.Rows, union(l.Rows.List, l.rare)
	}
}

func union(a, b []int) engine.Rows {
	rows := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	return engine.Rows{Count: len(rows), List: rows}
}

// HasRareRows reports whether any were added to the chains' rows.
func (l *Landscape) HasRareRows() bool { return l.rare != nil }

// DrawFirstRows returns those on which a chain begins: an even sample, and up to as many of the rare ones.
func (l *Landscape) DrawFirstRows(random *rand.Rand) engine.Rows {
	few := engine.Stratified(engine.Rows{Count: l.N}, l.FirstRows(), random)
	if l.rare == nil {
		return few
	}
	return union(few.List, engine.Stratified(engine.Rows{Count: len(l.rare), List: l.rare}, min(len(l.rare), few.Count), random).List)
}

// EvenRows are the chains' rows less the rare ones that were added, so their mean estimates that of all.
func (l *Landscape) EvenRows() engine.Rows {
	if l.even.Count > 0 {
		return l.even
	}
	return l.Rows
}

// Including returns the landscape with some more rows among the rare ones.
func (l *Landscape) Including(rows []int) *Landscape {
	more := *l
	more.even, more.rare, more.Rows = l.EvenRows(), union(l.rare, rows).List, union(l.Rows.List, rows)
	return &more
}
