package model

import (
	"errors"
	"maps"
	"slices"

	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/table"
)

// $0 is a column like any other, which is added after a table's own if a model or its options use it.

// countsRows reports whether a model with these options does.
func (o Options) countsRows(text string) bool {
	return slices.ContainsFunc(append(slices.Collect(maps.Values(o.SigmaX)), text, o.Where, o.weighing()), syntax.CountsRows)
}

// namesFor returns a file's names as the model sees them.
func (m *Model) namesFor(names []string) []string {
	if !m.countsRows || slices.Contains(names, syntax.RowNumber) {
		return names
	}
	return append(slices.Clip(names), syntax.RowNumber)
}

// inFile leaves out of a selection what is none of a file's columns.
func inFile(s table.Selection, names []string) table.Selection {
	isAdded := func(place int) bool { return place == len(names) }
	return table.Selection{Numbers: slices.DeleteFunc(s.Numbers, isAdded), Labels: slices.DeleteFunc(s.Labels, isAdded)}
}

// numbered returns a table as the model sees it.
func (m *Model) numbered(t *table.Table) (*table.Table, error) {
	if t == nil || len(m.namesFor(t.Names())) == len(t.Names()) {
		return t, nil
	}
	if t.Sparse() != nil {
		return nil, errors.New("the rows of a LIBSVM file have no $0; split the file instead")
	}
	numbers, err := t.RowNumbers()
	if err != nil {
		return nil, err
	}
	return t.With(syntax.RowNumber, numbers)
}
