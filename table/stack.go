package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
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
	var parts []*Table
	for i, t := range tables {
		if t.sparse != nil {
			return nil, fmt.Errorf("%s is a LIBSVM file; join those into one first", labels[i])
		}
		part := t.arranged(tables[0], labels[i])
		part.files = []fileRun{{0, labels[i]}}
		if err := part.addConstant(Constant{name, labels[i]}, use{asLabels: true}); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return concat(parts...)
}

// arranged returns a table with the columns of another, and kept as there. One that it cannot supply is absent, and says why.
func (t *Table) arranged(like *Table, title string) *Table {
	own := *t
	own.names, own.columns = slices.Clip(like.names), make([]column, len(like.names))
	if t.uncounted != nil {
		own.uncounted = fmt.Errorf("%s: %w", title, t.place.locate(t.uncounted))
	}
	for i, wanted := range like.columns {
		col, found := t.Index(like.names[i])
		switch {
		case wanted.numbers == nil && wanted.labels == nil:
			own.columns[i] = wanted
		case !found:
			own.columns[i].absent = fmt.Errorf("%s has no column %q", title, like.names[i])
		default:
			c, err := t.keptAs(col, wanted)
			own.columns[i] = c
			if err != nil {
				own.columns[i] = column{absent: fmt.Errorf("%s: %w", title, err)}
			}
		}
	}
	return &own
}

func (t *Table) keptAs(col int, wanted column) (c column, err error) {
	own := t.columns[col]
	c = column{notation: wanted.notation, axis: own.axis, span: own.span, levels: own.levels}
	if wanted.numbers != nil {
		if c.numbers, err = t.Numbers(col); err != nil {
			return c, err
		}
		isDated := func(axis TimeAxis) bool { return axis.Unit != 0 }
		if !isDated(c.axis) && isDated(wanted.axis) && !slices.ContainsFunc(c.numbers, kernel.IsFinite) {
			c.axis = wanted.axis
		}
		if !c.axis.Origin.Equal(wanted.axis.Origin) || c.axis.Unit != wanted.axis.Unit {
			return c, fmt.Errorf("the dates in %q are not on the axis of the first file", t.names[col])
		}
	}
	if wanted.labels != nil {
		labels, err := t.Labels(col)
		c.labels = &labels
		return c, err
	}
	return c, nil
}

// addConstant appends a column that has one text in every row.
func (t *Table) addConstant(constant Constant, u use) (err error) {
	c := column{notation: assumedPoint}
	if u.kept() {
		var levels dictionary
		codes, err := filled(t.rows, levels.level(constant.Value))
		if err != nil {
			return err
		}
		c.labels = &Labels{levels.texts, codes}
	}
	t.names, t.columns = append(slices.Clip(t.names), constant.Name), append(slices.Clip(t.columns), c)
	if last := len(t.columns) - 1; u.asNumbers {
		t.columns[last].numbers, err = t.Numbers(last)
	}
	return err
}

// concat returns the rows of tables that have been arranged alike.
func concat(tables ...*Table) (*Table, error) {
	all := &Table{names: tables[0].names, place: tables[0].place, isBlock: tables[len(tables)-1].isBlock}
	for _, t := range tables {
		all.lines.extend(t.lines, all.rows, 0)
		if t.origins == nil {
			all.origins = append(all.origins, lineRun{all.rows, 0, 1})
		}
		all.origins.extend(t.origins, all.rows, 0)
		for _, file := range t.files {
			all.addFile(all.rows+file.row, file.name)
		}
		all.uncounted = cmp.Or(all.uncounted, t.uncounted)
		all.summaries, all.skipped = append(all.summaries, t.summaries...), all.skipped+t.skipped
		all.rows += t.rows
	}
	for col := range all.names {
		c, err := concatColumn(tables, col, all.rows)
		if err != nil {
			return nil, err
		}
		all.columns = append(all.columns, c)
	}
	return all, nil
}

func concatColumn(tables []*Table, col, rows int) (c column, err error) {
	first := tables[0].columns[col]
	for _, t := range tables {
		if absent := t.columns[col].absent; absent != nil {
			return column{absent: absent}, nil
		}
	}
	c = column{notation: first.notation, axis: first.axis, badTimes: first.badTimes}
	if first.numbers != nil {
		if c.numbers, err = memory.Make[float64](rows); err != nil {
			return c, err
		}
		at := 0
		for _, t := range tables {
			at += copy(c.numbers[at:], t.columns[col].numbers)
		}
	}
	if first.labels == nil {
		return c, nil
	}
	var levels, seen dictionary
	codes, err := memory.Make[int32](rows)
	if err != nil {
		return c, err
	}
	codes = codes[:0]
	for _, t := range tables {
		own := t.columns[col]
		recoded := []int32{missingCode}
		for _, level := range own.labels.Levels {
			recoded = append(recoded, levels.code(level))
		}
		for _, code := range own.labels.Codes {
			codes = append(codes, recoded[code-missingCode])
		}
		for _, level := range own.levels {
			seen.code(level)
		}
	}
	c.levels = seen.texts
	c.labels, err = newLabels(levels.texts, codes, first.notation)
	return c, cmp.Or(err, levels.checkRoom(), seen.checkRoom())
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
