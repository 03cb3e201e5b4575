package model

import (
	"fmt"
	"slices"

	"github.com/langevin/langevin/table"
)

// A flag is a column that is only compared with text. A blank there may be a value that was lost, or the usual state, which needs no mark.
// A comparison with "" says that it is the second.

// withoutFlags returns the columns in which a blank is still a missing value.
func withoutFlags(columns table.Selection, flags []int) table.Selection {
	columns.Labels = slices.DeleteFunc(slices.Clone(columns.Labels), func(place int) bool { return slices.Contains(flags, place) })
	return columns
}

// checkFlags refuses to drop rows for blanks that look like the usual state. Kept, unless nil, returns the rows that would count if they were.
func (p *Problem) checkFlags(flags []int, kept func() ([]int, error)) error {
	const fewBlanks = 0.25 // of the rows
	for _, place := range flags {
		labels, err := p.table.Labels(place)
		if err != nil {
			return err
		}
		blanks := 0
		for _, code := range labels.Codes {
			if code < 0 {
				blanks++
			}
		}
		if blanks == 0 || len(labels.Levels) > 1 && float64(blanks) <= fewBlanks*float64(p.table.Len()) {
			continue
		}
		if kept != nil {
			if rows, err := kept(); err != nil || !slices.ContainsFunc(rows, func(row int) bool { return labels.Codes[row] < 0 }) {
				continue
			}
		}
		return fmt.Errorf(`%s is blank in %d of %d rows, which could be missing, or only unmarked; `+
			`to keep them, compare it with "" too, as in %[1]s == ""; to leave them out, put %[1]s != "" in Options.Where`,
			Quote(p.table.Names()[place]), blanks, p.table.Len())
	}
	return nil
}
