package linalg

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Grouped is an Arrow over the parameters of a partition.
type Grouped struct {
	*Arrow
	Partition
	// These are by parameter, and -1 where it has none: its index in the matrix, and its group.
	Index, GroupOf []int32
	// Firsts has the first index of each group, and then the size.
	Firsts []int
}

// NewGrouped returns a matrix of zeros. In the border and in each block, the parameters that are marked come last, and so are eliminated first.
func NewGrouped(partition Partition, marked []bool) Grouped {
	g := Grouped{Partition: partition, Index: slices.Repeat([]int32{-1}, len(marked)), GroupOf: slices.Repeat([]int32{-1}, len(marked))}
	next := int32(1)
	place := func(slots []int, group int) {
		for _, last := range [...]bool{false, true} {
			for _, slot := range slots {
				if marked[slot] == last {
					g.Index[slot], g.GroupOf[slot] = next, int32(group)
					next++
				}
			}
		}
		g.Firsts = append(g.Firsts, int(next))
	}
	place(partition.Shared, -1)
	sizes := make([]int, len(partition.Groups))
	for i, group := range partition.Groups {
		place(group, i)
		sizes[i] = len(group)
	}
	g.Arrow = NewArrow(1+len(partition.Shared), sizes)
	return g
}

// Colours lists sets of parameters of which no two are in one group: each shared one alone, and then the kth of every group.
func (p Partition) Colours() (colours [][]int) {
	for _, slot := range p.Shared {
		colours = append(colours, []int{slot})
	}
	for _, group := range p.Groups {
		for k, slot := range group {
			if len(p.Shared)+k == len(colours) {
				colours = append(colours, nil)
			}
			colours[len(p.Shared)+k] = append(colours[len(p.Shared)+k], slot)
		}
	}
	return colours
}

// Inverse returns a multiple of the matrix's inverse, and the parameters that move along a direction in which
// it has less than a share flat of their own curvature. The entries of those mean nothing.
func (g Grouped) Inverse(multiple, flat float64) (inverse *Factored, undetermined []int) {
	factor, held := g.NewFactor(), make([]float64, g.Size())
	factor.Dependent = flat
	factor.Factorise(g.Arrow, held)
	inverse = new(Factored)
	var own [][]float64
	for i, colour := range g.Colours() {
		root := g.through(factor, func(y []float64) {
			for _, slot := range colour {
				y[g.Index[slot]] = math.Sqrt(multiple)
			}
		})
		if i < len(g.Shared) {
			inverse.Shared = append(inverse.Shared, root)
		} else {
			own = append(own, root)
		}
	}
	var entries []Entry
	for _, group := range g.Groups {
		for k, first := range group {
			for _, second := range group[k:] {
				e := Entry{First: first, Second: second}
				for _, root := range own {
					e.Value += root[first] * root[second]
				}
				entries = append(entries, e)
			}
		}
	}
	inverse.SetOwn(entries)
	return inverse, g.undetermined(factor)
}

// through returns L⁻¹y by parameter, for the y that fill gives.
func (g Grouped) through(factor *ArrowFactor, fill func(y []float64)) []float64 {
	y, x := make([]float64, g.Size()), make([]float64, len(g.Index))
	fill(y)
	factor.Substitute(y)
	for slot, index := range g.Index {
		if index >= 0 && kernel.IsFinite(y[index]) {
			x[slot] = y[index]
		}
	}
	return x
}

// undetermined moves every dropped parameter by an uneven amount, and sees which others must follow.
func (g Grouped) undetermined(factor *ArrowFactor) (slots []int) {
	const still = 1e-4
	length := func(p int) float64 { return math.Sqrt(math.Abs(*g.At(p, p))) }
	isDropped, right := make([]bool, g.Size()), g.Clone()
	moved := make([]float64, g.Size())
	for p := 1; p < g.Size(); p++ {
		isDropped[p], *right.At(p, 0) = factor.inverse[p] == 0, 0
		if isDropped[p] && length(p) > 0 {
			moved[p] = (2 + math.Sin(float64(p))) / length(p)
		}
	}
	right.SubtractProduct(moved)
	factor.Factorise(right, make([]float64, g.Size()))
	factor.Solve(moved)
	for slot, p := range g.Index {
		if p >= 0 && (isDropped[p] || math.Abs(moved[p])*length(int(p)) > still/math.Sqrt(float64(g.Size()))) {
			slots = append(slots, slot)
		}
	}
	return slots
}
