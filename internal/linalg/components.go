package linalg

import (
	"slices"

	"github.com/langevin/langevin/objective"
)

// A Component is some parameters that rows join to each other and to no others, with those rows and the shape of their Hessian.
type Component struct {
	*Bordered
	Slots, Rows []int
}

// Components sorts out some rows, and their parameters of dim in all. Each column of members has a parameter for every row of the table.
func Components(members [][]int32, rows []int, dim int) []Component {
	picked, sets, isUsed := make([][]int32, len(members)), newDisjointSets(dim), make([]bool, dim)
	for i, column := range members {
		for k, row := range rows {
			picked[i], isUsed[column[row]] = append(picked[i], column[row]), true
			sets.parent[sets.find(column[row])] = sets.find(picked[0][k])
		}
	}
	var used []int
	for slot, is := range isUsed {
		if is {
			used = append(used, slot)
		}
	}
	var components []Component
	placeOf := make([]int, dim) // by root, from 1
	of := func(slot int) int { return placeOf[sets.find(int32(slot))] - 1 }
	for k, row := range rows {
		if root := sets.find(picked[0][k]); placeOf[root] == 0 {
			components = append(components, Component{})
			placeOf[root] = len(components)
		}
		c := &components[of(int(picked[0][k]))]
		c.Rows = append(c.Rows, row)
	}

	partition := NewPartition(&objective.Sparsity{Indexed: picked}, used, dim)
	blocks, tails := make([][]int, len(components)), make([][]int, len(components))
	blockOf, inTail := slices.Repeat([]int{-1}, dim), make([]int32, dim)
	for b, group := range partition.Groups {
		blocks[of(group[0])] = append(blocks[of(group[0])], b)
		for _, slot := range group {
			blockOf[slot] = b
		}
	}
	for _, slot := range partition.Shared {
		inTail[slot], tails[of(slot)] = int32(len(tails[of(slot)])), append(tails[of(slot)], slot)
	}
	near := neighbours(picked, blockOf, inTail, len(partition.Groups))
	lone := map[int]*Bordered{} // by size, since most are one block alone
	for i := range components {
		c := &components[i]
		var sizes []int
		var meets [][]int32
		for _, b := range blocks[i] {
			c.Slots, sizes, meets = append(c.Slots, partition.Groups[b]...), append(sizes, len(partition.Groups[b])), append(meets, near[b])
		}
		c.Slots = append(c.Slots, tails[i]...)
		if c.Bordered = lone[len(c.Slots)]; c.Bordered == nil || tails[i] != nil {
			c.Bordered = newBordered(sizes, meets, len(tails[i]))
		}
		if tails[i] == nil {
			lone[len(c.Slots)] = c.Bordered
		}
	}
	return components
}

// neighbours lists the places in the tail that each block shares a row with.
func neighbours(members [][]int32, blockOf []int, inTail []int32, blocks int) [][]int32 {
	near := make([][]int32, blocks)
	for row := range members[0] {
		b := -1
		for _, column := range members {
			b = max(b, blockOf[column[row]])
		}
		for _, column := range members {
			if b >= 0 && blockOf[column[row]] < 0 {
				near[b] = append(near[b], inTail[column[row]])
			}
		}
	}
	for b := range near {
		slices.Sort(near[b])
		near[b] = slices.Compact(near[b])
	}
	return near
}
