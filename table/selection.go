package table

import (
	"fmt"
	"slices"
)

// A Selection lists the columns to keep, by position from 0.
// A column may be in both lists.
type Selection struct{ Numbers, Labels []int }

// selection asks which columns to keep, and checks the answer.
func (r *reader) selection(names []string) (Selection, error) {
	selected, err := r.Select(slices.Clone(names))
	if err != nil {
		r.declined = true
		return Selection{}, err
	}
	for _, col := range slices.Concat(selected.Numbers, selected.Labels) {
		if col < 0 || col >= len(names) {
			return Selection{}, errNoColumn(col, names)
		}
	}
	return selected, nil
}

// A use says how a column is kept.
type use struct{ asNumbers, asLabels bool }

func (u use) kept() bool { return u.asNumbers || u.asLabels }

// rowSize returns the least number of bytes that a kept column takes for each row.
func (u use) rowSize() int64 {
	if u.asNumbers {
		return 8
	}
	return 4
}

// uses returns the selection column by column.
func (r *reader) uses(names []string) ([]use, error) {
	selected, err := r.selection(names)
	uses := make([]use, len(names))
	for _, col := range selected.Numbers {
		uses[col].asNumbers = true
	}
	for _, col := range selected.Labels {
		uses[col].asLabels = true
	}
	return uses, err
}

// checkNames refuses to keep a column that has a namesake.
func checkNames(names []string, uses []use) error {
	first := make(map[string]int, len(names))
	for col, name := range names {
		if other, seen := first[name]; !seen {
			first[name] = col
		} else if uses[col].kept() || uses[other].kept() {
			return fmt.Errorf("columns %d and %d are both named %q; rename one", other+1, col+1, name)
		}
	}
	return nil
}
