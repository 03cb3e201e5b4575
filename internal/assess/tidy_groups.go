package assess

import (
	"cmp"
	"slices"

	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/objective"
)

// isOneOfMany reports whether a block is tidied together with its likes in all other groups.
func (p *polisher) isOneOfMany(block *objective.Block) bool {
	return block.Role != 0 && p.HasManyGroups()
}

// tidyGroups tries symmetries that hold for every group if they hold for one: the sign of a shape, and the order of like terms.
func (t *tidier) tidyGroups() {
	type place struct{ role, shape int }
	var places []place
	var kinds [][]*objective.Block
	negative, kindAt := map[place][]int{}, map[int]int{}
	for b := range t.form.Blocks {
		block := &t.form.Blocks[b]
		if !t.isOneOfMany(block) {
			continue
		}
		for k, slot := range block.Shape {
			at := place{block.Role, k}
			if t.x[slot] >= 0 {
				continue
			}
			if negative[at] == nil {
				places = append(places, at)
			}
			negative[at] = append(negative[at], slot)
		}
		if _, known := kindAt[block.Kind]; !known {
			kindAt[block.Kind], kinds = len(kinds), append(kinds, nil)
		}
		kinds[kindAt[block.Kind]] = append(kinds[kindAt[block.Kind]], block)
	}
	for _, at := range places {
		t.prefer(func(x []float64) { negate(x, negative[at], 1<<64-1) })
	}
	copy(t.trial, t.x)
	for _, alike := range kinds {
		for i, block := range alike {
			first := slices.MinFunc(alike[i:], func(a, b *objective.Block) int { return cmp.Compare(t.trial[a.Position], t.trial[b.Position]) })
			if len(first.Shape) == len(block.Shape) {
				landscape.Swap(t.trial, block.Shape, first.Shape)
			}
		}
	}
	if !slices.Equal(t.trial, t.x) && t.same(rounding) {
		copy(t.x, t.trial)
	}
}
