package table

import (
	"context"
	"slices"
)

// Keep is Each that also returns the head and some other rows, or nil if there are no indices. Those ascend,
// and count the rows that the visitor chooses, but for the head, all of which it must choose.
func (s *Stream) Keep(ctx context.Context, head *Table, indices []int, visit func(block *Table) (Choice, error)) (*Table, error) {
	var kept []*Table
	seen := 0
	err := s.Each(ctx, head, func(block *Table) error {
		choice, err := visit(block)
		if err == nil && indices != nil {
			kept = append(kept, choice.rowsAt(block, lengthOf(head), indices, seen))
			seen += choice.counted(block) - lengthOf(head)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return afterHead(head, kept)
}

// rowsAt returns those with some indices, where the first that is chosen after the head has the index first.
func (c Choice) rowsAt(block *Table, head int, indices []int, first int) *Table {
	from, _ := slices.BinarySearch(indices, first)
	to, _ := slices.BinarySearch(indices, first+max(c.counted(block)-head, 0))
	rows := make([]int, to-from)
	for i, index := range indices[from:to] {
		rows[i] = head + index - first
		if c.Rows != nil {
			rows[i] = c.Rows[rows[i]]
		}
	}
	return block.Subset(rows)
}

func lengthOf(head *Table) int {
	if head == nil {
		return 0
	}
	return head.rows
}

func afterHead(head *Table, kept []*Table) (*Table, error) {
	if kept == nil {
		return nil, nil
	}
	if head != nil {
		kept = append([]*Table{head}, kept...)
	}
	return concat(kept...)
}
