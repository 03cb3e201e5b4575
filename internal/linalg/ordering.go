package linalg

import (
	"math/bits"
	"slices"
)

// A bitset has a bit for each vertex of a graph.
type bitset []uint64

func (b bitset) add(i int32)    { b[i/64] |= 1 << (i % 64) }
func (b bitset) remove(i int32) { b[i/64] &^= 1 << (i % 64) }

func (b bitset) join(other bitset) {
	for i, word := range other {
		b[i] |= word
	}
}

// countWithout counts the members that another set lacks.
func (b bitset) countWithout(other bitset) (count int) {
	for i, word := range b {
		count += bits.OnesCount64(word &^ other[i])
	}
	return count
}

func (b bitset) membersWithout(other bitset) (members []int32) {
	for i, word := range b {
		for word &^= other[i]; word != 0; word &= word - 1 {
			members = append(members, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return members
}

// mostOrdered is the most vertices whose graph is held as bits, which then take 110 MB.
const mostOrdered = 30_000

// minimumDegree puts the vertices of a graph, which is some cliques, into supernodes, in an order of elimination that leaves little fill.
// It returns the members of each, and the later vertices that each meets.
func minimumDegree(vertices int, cliques [][]int32) (members, near [][]int32) {
	const (
		fewVertices = 64 // which are not worth ordering
		denseShare  = 3  // the rest are one supernode once each meets one in so many of them
		slackShare  = 8  // a supernode takes in a vertex that adds one in so many to those that it meets
	)
	words := (vertices + 63) / 64
	gone, left := make(bitset, words), make([]int32, vertices)
	for v := range left {
		left[v] = int32(v)
	}
	if vertices <= fewVertices || vertices > mostOrdered {
		return [][]int32{left}, [][]int32{nil}
	}
	meets, degrees := make([]bitset, vertices), make([]int, vertices)
	for v := range meets {
		meets[v] = make(bitset, words)
		meets[v].add(int32(v))
	}
	for _, clique := range cliques {
		for _, v := range clique {
			for _, other := range clique {
				meets[v].add(other)
			}
		}
	}
	for v := range meets {
		degrees[v] = meets[v].countWithout(gone)
	}
	for len(left) > 0 {
		pivot := slices.MinFunc(left, func(a, b int32) int { return degrees[a] - degrees[b] })
		if denseShare*degrees[pivot] > len(left) {
			return append(members, left), append(near, nil)
		}
		reach, own, slack := meets[pivot], []int32(nil), degrees[pivot]/slackShare
		for _, v := range reach.membersWithout(gone) {
			if added := meets[v].countWithout(reach); added <= slack {
				reach.join(meets[v])
				own, slack = append(own, v), slack-added
			}
		}
		for _, v := range own {
			gone.add(v)
			degrees[v] = 0
		}
		later := reach.membersWithout(gone)
		for _, v := range later {
			meets[v].join(reach)
			for _, member := range own {
				meets[v].remove(member)
			}
			degrees[v] = meets[v].countWithout(gone)
		}
		members, near = append(members, own), append(near, later)
		left = slices.DeleteFunc(left, func(v int32) bool { return degrees[v] == 0 })
	}
	return members, near
}
