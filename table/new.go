package table

import (
	"context"
	"fmt"
	"time"

	"github.com/langevin/langevin/table/internal/decoded"
)

// A Column is an argument to [New]. One of Numbers, Labels and Times is set.
type Column struct {
	Name    string
	Numbers []float64
	Labels  []string
	// Verbatim says that only an empty label is missing, so that "NA" and "null" are names.
	Verbatim bool
	// Times become numbers, as a file's dates do. The zero time is missing.
	Times []time.Time
}

// New makes a table of the given columns, which must have equal lengths and
// distinct names. It does not copy their numbers.
func New(columns ...Column) (*Table, error) { return new(Options).New(columns...) }

// New is the function of that name, with the options' ways of reading dates.
func (o *Options) New(columns ...Column) (*Table, error) {
	return o.newAt(lineIndex{{0, 0, 1}}, columns)
}

// NewPart is New for some rows of a longer table, whose numbers there, from 0, are given.
func (o *Options) NewPart(rows []float64, columns ...Column) (*Table, error) {
	var origins lineIndex
	for i, row := range rows {
		origins.add(i, int(row))
	}
	return o.newAt(origins, columns)
}

func (o *Options) newAt(origins lineIndex, columns []Column) (*Table, error) {
	t := &Table{origins: origins, columns: make([]column, len(columns))}
	t.lines.extend(origins, 0, 1)
	seen := make(map[string]bool, len(columns))
	for i, c := range columns {
		rows := max(len(c.Numbers), len(c.Labels), len(c.Times))
		switch {
		case c.Numbers != nil && c.Labels != nil:
			return nil, fmt.Errorf("column %q has both numbers and labels", c.Name)
		case c.Times != nil && (c.Numbers != nil || c.Labels != nil):
			return nil, fmt.Errorf("column %q has times, and other cells too", c.Name)
		case seen[c.Name]:
			return nil, fmt.Errorf("two columns are named %q", c.Name)
		case i > 0 && rows != t.rows:
			return nil, fmt.Errorf("column %q has %s, but %q has %d", c.Name, count(rows, "row"), t.names[0], t.rows)
		}
		seen[c.Name] = true
		t.names, t.rows = append(t.names, c.Name), rows
		if err := t.set(i, c, o); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Table) set(col int, c Column, opts *Options) (err error) {
	switch {
	case c.Numbers != nil:
		t.columns[col].numbers = c.Numbers
	case c.Times != nil:
		err = t.loadTimes(context.Background(), col, decoded.Column{Times: c.eachTime}, use{asNumbers: true}, opts)
	default:
		t.columns[col].labels, err = labelsOfText(c.Labels, c.Verbatim)
		t.timesOfLabels(col, opts)
	}
	return err
}

func (c Column) eachTime(_ context.Context, _ int, visit func(row int, t time.Time)) error {
	for row, at := range c.Times {
		if !at.IsZero() {
			visit(row, at)
		}
	}
	return nil
}
