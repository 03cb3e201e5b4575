package table

import (
	"errors"
	"fmt"
	"slices"
)

// Stack returns the rows of some tables one after another, with a last column that holds each table's label.
// It has the first table's columns, and finds them in the others by name. Rows keep their line numbers.
func Stack(name string, labels []string, tables []*Table) (*Table, error) {
	if len(tables) == 0 || len(labels) != len(tables) {
		return nil, errors.New("to stack tables, there must be some, and a label for each")
	}
	if _, taken := tables[0].Index(name); taken {
		return nil, fmt.Errorf("%s has a column %q already, so the tables cannot be told apart by one", labels[0], name)
	}
	stack := &Table{names: append(tables[0].Names(), name)}
	var sources []string
	for i, t := range tables {
		if t.sparse != nil {
			return nil, fmt.Errorf("%s is a LIBSVM file; join those into one first", labels[i])
		}
		for row := range t.rows {
			stack.lines.add(stack.rows+row, t.Line(row))
			stack.origins.add(stack.rows+row, t.origin(row))
		}
		if t.uncounted != nil {
			stack.uncounted = fmt.Errorf("%s: %w", labels[i], t.uncounted)
		}
		stack.summaries, stack.skipped = append(stack.summaries, t.summaries...), stack.skipped+t.skipped
		stack.rows, sources = stack.rows+t.rows, append(sources, slices.Repeat(labels[i:i+1], t.rows)...)
	}
	for col, c := range tables[0].columns {
		if c.numbers != nil || c.labels != nil {
			c = stackColumn(tables[0].names[col], c, labels, tables)
		}
		stack.columns = append(stack.columns, c)
	}
	last, err := labelsOfText(sources)
	stack.columns = append(stack.columns, column{labels: last})
	return stack, err
}

// stackColumn holds what the first table's does. If another lacks that, the column is absent, and says why.
func stackColumn(name string, first column, labels []string, tables []*Table) column {
	stacked := column{notation: first.notation, axis: first.axis}
	var texts []string
	for i, t := range tables {
		col, found := t.Index(name)
		if !found {
			return column{absent: fmt.Errorf("%s has no column %q", labels[i], name)}
		}
		var err error
		if first.numbers != nil {
			var numbers []float64
			numbers, err = t.Numbers(col)
			if axis := t.columns[col].axis; err == nil && (!axis.Origin.Equal(first.axis.Origin) || axis.Unit != first.axis.Unit) {
				err = fmt.Errorf("the dates in %q are not on the axis of %s", name, labels[0])
			}
			stacked.numbers = append(stacked.numbers, numbers...)
		}
		if first.labels != nil && err == nil {
			var own Labels
			own, err = t.Labels(col)
			texts = append(texts, own.texts()...)
		}
		if err != nil {
			return column{absent: fmt.Errorf("%s: %w", labels[i], err)}
		}
	}
	if first.labels != nil {
		stacked.labels, stacked.absent = labelsOfText(texts)
	}
	return stacked
}

// With returns the table with some numbers as the column of a name, in place of any that it has.
func (t *Table) With(name string, numbers []float64) (*Table, error) {
	if len(numbers) != t.rows || t.sparse != nil {
		return nil, fmt.Errorf("a new column needs a table that is not sparse, and a number for each of its %s", count(t.rows, "row"))
	}
	changed := *t
	changed.columns = slices.Clone(t.columns)
	if col, found := t.Index(name); found {
		changed.columns[col] = column{numbers: numbers}
	} else {
		changed.names, changed.columns = append(t.Names(), name), append(changed.columns, column{numbers: numbers})
	}
	return &changed, nil
}
