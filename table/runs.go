package table

import (
	"context"
	"fmt"
)

// EachGroups visits all the rows, in tables that each hold the whole of some groups. A group is the rows with one label in a column,
// which the function finds among the names. They must lie together.
func (s *Stream) EachGroups(ctx context.Context, find func(names []string) (int, error), visit func(groups *Table) error) error {
	var pending []*Table // of the group that the last block ended in
	var open string
	closed := map[string]bool{}
	flush := func(tables ...*Table) error {
		groups, err := concat(tables...)
		if err != nil || groups.rows == 0 {
			return err
		}
		return visit(groups)
	}
	err := s.Each(ctx, nil, func(block *Table) error {
		col, err := find(block.names)
		if err != nil {
			return err
		}
		labels, err := block.Labels(col)
		if err != nil {
			return err
		}
		last := int32(missingCode)
		for _, code := range labels.Codes {
			if code != missingCode {
				last = code
			}
		}
		goesOn := last == missingCode || labels.Levels[last] == open
		for _, level := range labels.Levels {
			if closed[level] || goesOn && level != open {
				if goesOn && !closed[level] {
					level = open
				}
				return fmt.Errorf("the rows of each group must lie together in a table that is streamed, but those of %s do not; sort it by %s", level, block.names[col])
			}
		}
		if goesOn {
			pending = append(pending, block)
			return nil
		}
		closed[open], open = true, labels.Levels[last]
		for _, level := range labels.Levels {
			closed[level] = level != open
		}
		var done, rest []int
		for row, code := range labels.Codes {
			if code == last {
				rest = append(rest, row)
			} else {
				done = append(done, row)
			}
		}
		earlier, tail := pending, block.Subset(rest)
		tail.skipped, tail.summaries = 0, nil
		pending = []*Table{tail}
		return flush(append(earlier, block.Subset(done))...)
	})
	if err != nil || pending == nil {
		return err
	}
	return flush(pending...)
}
