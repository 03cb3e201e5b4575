package linalg

import (
	"cmp"
	"slices"

	"github.com/langevin/langevin/objective"
)

// A Partition splits parameters into groups that no residual joins, and those that the groups share.
type Partition struct {
	Shared []int
	Groups [][]int
}

// largestGroup is the most parameters that a column may join into one group. Past it, as
// where two groupings cross, the column's members are shared.
const largestGroup = 64

// NewPartition sorts out the fitted parameters, of dim in all, by a Jacobian's sparsity.
func NewPartition(sparsity *objective.Sparsity, fitted []int, dim int) Partition {
	shared := make([]bool, dim)
	for _, slot := range sparsity.Dense {
		shared[slot] = true
	}
	type column struct {
		members  []int32
		distinct []int
	}
	var columns []column
	for _, members := range sparsity.Indexed {
		columns = append(columns, column{members, Distinct(members, dim)})
	}
	// The finest grouping goes first, since it leaves the least to share.
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(len(b.distinct), len(a.distinct)) })
	sets := newDisjointSets(dim)
	var local [][]int32
	for _, c := range columns {
		trial := disjointSets{slices.Clone(sets.parent), slices.Clone(sets.size)}
		if trial.joinColumn(c.members, local, shared) {
			sets, local = trial, append(local, c.members)
			continue
		}
		for _, slot := range c.distinct {
			shared[slot] = true
		}
	}
	return sets.partition(fitted, shared)
}

// Distinct lists the parameters, of dim in all, that an indexed column has.
func Distinct(members []int32, dim int) (slots []int) {
	seen := make([]bool, dim)
	for _, slot := range members {
		if slot >= 0 && !seen[slot] {
			seen[slot], slots = true, append(slots, int(slot))
		}
	}
	return slots
}

type disjointSets struct{ parent, size []int32 }

func newDisjointSets(count int) disjointSets {
	s := disjointSets{make([]int32, count), slices.Repeat([]int32{1}, count)}
	for i := range s.parent {
		s.parent[i] = int32(i)
	}
	return s
}

func (s disjointSets) find(i int32) int32 {
	for s.parent[i] != i {
		s.parent[i] = s.parent[s.parent[i]]
		i = s.parent[i]
	}
	return i
}

// joinColumn joins each member to those that other columns have in its row, and reports whether the sets stayed small.
func (s disjointSets) joinColumn(members []int32, others [][]int32, shared []bool) bool {
	for _, other := range others {
		for row, slot := range members {
			if slot < 0 || other[row] < 0 || shared[slot] || shared[other[row]] {
				continue
			}
			a, b := s.find(slot), s.find(other[row])
			if a == b {
				continue
			}
			s.parent[a] = b
			s.size[b] += s.size[a]
			if s.size[b] > largestGroup {
				return false
			}
		}
	}
	return true
}

func (s disjointSets) partition(slots []int, shared []bool) (p Partition) {
	groupOf := make([]int, len(shared)) // by root, from 1
	for _, slot := range slots {
		if shared[slot] {
			p.Shared = append(p.Shared, slot)
			continue
		}
		root := s.find(int32(slot))
		if groupOf[root] == 0 {
			p.Groups = append(p.Groups, nil)
			groupOf[root] = len(p.Groups)
		}
		p.Groups[groupOf[root]-1] = append(p.Groups[groupOf[root]-1], slot)
	}
	return p
}
