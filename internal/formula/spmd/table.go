package spmd

import (
	"slices"
	"sync/atomic"
)

// Table is the rows of some problems, end to end, in a column for each of a spec's sources.
type Table struct {
	Columns [][]float64
	// Starts has the first row of each problem, and then the end of the last.
	Starts []int

	isCommon []bool // whether all problems have the same values in a column
	longest  int
	version  uint64
}

var versions atomic.Uint64

// Len returns the number of problems.
func (t *Table) Len() int { return len(t.Starts) - 1 }

// Rows returns the number that a problem has.
func (t *Table) Rows(problem int) int { return t.Starts[problem+1] - t.Starts[problem] }

// Column returns one problem's part of a column.
func (t *Table) Column(column, problem int) []float64 {
	return t.Columns[column][t.Starts[problem]:t.Starts[problem+1]]
}

// Seal must follow any change to the table.
func (t *Table) Seal() {
	t.version, t.longest, t.isCommon = versions.Add(1), 0, t.isCommon[:0]
	for problem := range t.Len() {
		t.longest = max(t.longest, t.Rows(problem))
	}
	for column := range t.Columns {
		isCommon := true
		for problem := 1; problem < t.Len() && isCommon; problem++ {
			isCommon = slices.Equal(t.Column(column, problem), t.Column(column, 0))
		}
		t.isCommon = append(t.isCommon, isCommon)
	}
}
