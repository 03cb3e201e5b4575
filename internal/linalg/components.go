package linalg

import (
	"slices"

	"github.com/langevin/langevin/objective"
)

// A Component is some parameters that rows join to each other and to no others, with those rows and the shape of their Hessian.
type Component struct {
	*Supernodal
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
	near, bare := neighbours(picked, blockOf, inTail, len(partition.Groups))
	cliques := make([][][]int32, len(components))
	for row, clique := range bare {
		if i := of(int(picked[0][row])); clique != nil {
			cliques[i] = append(cliques[i], clique)
		}
	}
	lone := map[int]*Supernodal{} // by size, since most are one block alone
	for i := range components {
		c := &components[i]
		var sizes []int
		var meets [][]int32
		for _, b := range blocks[i] {
			c.Slots, sizes, meets = append(c.Slots, partition.Groups[b]...), append(sizes, len(partition.Groups[b])), append(meets, near[b])
		}
		if tails[i] != nil {
			c.Supernodal = newSupernodal(c.addTail(tails[i], sizes, meets, cliques[i]))
			continue
		}
		if lone[len(c.Slots)] == nil {
			lone[len(c.Slots)] = newSupernodal(sizes, meets)
		}
		c.Supernodal = lone[len(c.Slots)]
	}
	return components
}

// addTail orders the parameters that join a component's blocks, and puts their supernodes after those.
// The blocks, and some further cliques, meet places in the tail, which it turns into indices.
func (c *Component) addTail(tail, sizes []int, meets, cliques [][]int32) ([]int, [][]int32) {
	members, near := minimumDegree(len(tail), slices.Concat(meets, cliques))
	indexOf := make([]int32, len(tail))
	for _, own := range members {
		for _, place := range own {
			indexOf[place], c.Slots = int32(len(c.Slots)), append(c.Slots, tail[place])
		}
		sizes = append(sizes, len(own))
	}
	meets = append(meets, near...)
	for _, places := range meets {
		for k, place := range places {
			places[k] = indexOf[place]
		}
		slices.Sort(places)
	}
	return sizes, meets
}

// neighbours lists the places in the tail that each block shares a row with, and those in each row that has no block.
func neighbours(members [][]int32, blockOf []int, inTail []int32, blocks int) (near, bare [][]int32) {
	near, bare = make([][]int32, blocks), make([][]int32, len(members[0]))
	for row := range members[0] {
		list := &bare[row]
		for _, column := range members {
			if b := blockOf[column[row]]; b >= 0 {
				list = &near[b]
			}
		}
		for _, column := range members {
			if blockOf[column[row]] < 0 {
				*list = append(*list, inTail[column[row]])
			}
		}
	}
	for b := range near {
		slices.Sort(near[b])
		near[b] = slices.Compact(near[b])
	}
	return near, bare
}
