package assess

import (
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
)

// Copies returns up to so many points that a minimum becomes when two terms, or two parameters, change places, and then two more.
// The problem must have been analysed.
func Copies(p engine.Problem, x []float64, most int) (copies [][]float64) {
	const fewParameters = 16
	l := landscape.New(p, slices.Repeat([]float64{1}, p.Dim), 0)
	t := newPolisher(l, Control{Workers: 1, Stop: func() bool { return false }}, l.Plain, l.Rows, x).newTidier(slices.Clone(x))
	var exchanges [][2][]int
	var shapes []int
	for i, a := range l.Plain.Blocks {
		if a.Role != 0 {
			continue
		}
		shapes = append(shapes, a.Shape...)
		for _, b := range l.Plain.Blocks[:i] {
			if len(a.Shape) == len(b.Shape) && len(a.Amplitudes) == len(b.Amplitudes) {
				exchanges = append(exchanges, [2][]int{slices.Concat(a.Shape, a.Amplitudes), slices.Concat(b.Shape, b.Amplitudes)})
			}
		}
	}
	for i := 0; i < len(shapes) && len(shapes) <= fewParameters; i++ {
		for j := range i {
			exchanges = append(exchanges, [2][]int{shapes[i : i+1], shapes[j : j+1]})
		}
	}
	copies = [][]float64{x}
	for next := 0; next < len(copies); next++ {
		for _, pair := range exchanges {
			copy(t.trial, copies[next])
			landscape.Swap(t.trial, pair[0], pair[1])
			isKnown := func(known []float64) bool {
				return !slices.ContainsFunc(shapes, func(slot int) bool { return known[slot] != t.trial[slot] })
			}
			if len(copies) <= most && !slices.ContainsFunc(copies, isKnown) && t.same(rounding) {
				copies = append(copies, slices.Clone(t.trial))
			}
		}
	}
	return copies[1:]
}
