// Package table reads data files into columns of numbers and labels.
//
// It reads delimited text and LIBSVM files, plain or compressed with gzip or
// zstd, and works out the delimiter, header and decimal mark from the content.
// Where a file is ambiguous it returns an error that names the line.
// Package formats adds Excel workbooks and Parquet.
package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/memory"
)

// A Table is a set of named columns of equal length. It is safe for concurrent
// use. The slices that its methods return are shared and must not be changed.
type Table struct {
	names     []string
	columns   []column // only y, if sparse holds the rest
	sparse    *Sparse
	rows      int
	lines     lineIndex
	origins   lineIndex // each row's number before any subset was taken; nil if none was
	uncounted error     // names a line that leaves those numbers in doubt
	place     placer    // nil for text
	files     []fileRun // nil unless the rows are from several
	summaries []int
	skipped   int
	// isBlock says that there are other rows, which may have any label.
	isBlock  bool
	isSubset bool
}

// A column holds numbers, labels, both or neither.
type column struct {
	numbers  []float64
	labels   *Labels
	levels   []string // those of its labels before any subset was taken
	notation notation // how its labels read as numbers
	absent   error    // why it holds neither, though it was wanted
	axis     TimeAxis // if its numbers stand for times
	span     *span    // of those
	badTimes error    // why its labels, which start as times, have no numbers
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Names returns the name of every column of the file, kept or not.
//
// Without a header, two columns are "x" and "y", and otherwise "$1", "$2" and
// so on. In a LIBSVM file the label is "y" and feature i is "xi".
func (t *Table) Names() []string { return slices.Clip(t.names) }

// Index returns the position, from 0, of the first column with exactly this name.
func (t *Table) Index(name string) (col int, found bool) {
	col = slices.Index(t.names, name)
	return col, col >= 0
}

// Column returns the column with a name, as [New] takes it: with Numbers if it was kept as
// numbers or dates, and otherwise with Labels, of which a missing one is empty.
func (t *Table) Column(name string) (Column, error) {
	col, found := t.Index(name)
	if !found {
		return Column{}, fmt.Errorf("there is no column %q", name)
	}
	c, err := t.column(col)
	if err != nil || c.numbers != nil {
		return Column{Name: name, Numbers: c.numbers}, err
	}
	return Column{Name: name, Labels: c.labels.texts()}, nil
}

// texts spells each row's label, or leaves it empty if it is missing.
func (l Labels) texts() []string {
	texts := make([]string, len(l.Codes))
	for row, code := range l.Codes {
		if code != missingCode {
			texts[row] = l.Levels[code]
		}
	}
	return texts
}

// Line returns the line of the file, from 1, on which a row starts.
// For a workbook it is the sheet's row. For Parquet, and for a table made by
// [New], it is row+1.
func (t *Table) Line(row int) int { return t.lines.line(row) }

// RowNumbers returns each row's, from 0, in its table as that was read or made, before any [Table.Subset] or [Stack].
// It fails if lines were passed over that could be rows with no values.
func (t *Table) RowNumbers() ([]float64, error) {
	numbers, err := memory.Make[float64](t.rows)
	for row := range numbers {
		numbers[row] = float64(t.origin(row))
	}
	return numbers, cmp.Or(fault("", t.place.locate(t.uncounted)), err)
}

func (t *Table) origin(row int) int {
	if t.origins == nil {
		return row
	}
	return t.origins.line(row)
}

// Skipped counts the lines that were passed over, such as titles, units, comments and other tables. Blank lines and summaries do not count.
func (t *Table) Skipped() int { return t.skipped }

// Sparse returns the features of a LIBSVM file, and nil for any other table.
// The label, at position 0, is not among them.
func (t *Table) Sparse() *Sparse { return t.sparse }

// Numbers returns the column at a position from 0, with NaN for a missing cell.
// Dates and times are counted along the column's [Table.Axis]. It is an error if
// the column holds other text or was not kept. A LIBSVM feature is made dense on
// each call.
func (t *Table) Numbers(col int) ([]float64, error) {
	c, err := t.column(col)
	if err != nil || c.numbers != nil {
		return c.numbers, err
	}
	if c.badTimes != nil {
		return nil, c.badTimes
	}
	values, isNumber := c.labels.values(c.notation)
	numbers, err := memory.Make[float64](t.rows)
	if err != nil {
		return nil, err
	}
	for row, code := range c.labels.Codes {
		switch {
		case code == missingCode:
			numbers[row] = math.NaN()
		case isNumber[code]:
			numbers[row] = values[code]
		default:
			cell := []byte(c.labels.Levels[code])
			err = c.notation.explain(cell)
			if !slices.Contains(isNumber, true) {
				err = asLabels(err, t.names[col], cell)
			}
			return nil, t.errAt(row, col, err)
		}
	}
	return numbers, nil
}

// Labels returns the column at a position from 0 as labels. If it was kept only
// as numbers, the levels are their shortest decimal text.
func (t *Table) Labels(col int) (Labels, error) {
	c, err := t.column(col)
	switch {
	case err != nil:
		return Labels{}, err
	case c.labels != nil:
		return *c.labels, nil
	}
	return labelsOfNumbers(c.numbers)
}

// LeftOut reports whether [Table.Subset] has left out all the rows with some label.
func (t *Table) LeftOut(col int, label string) bool {
	c, _ := t.column(col)
	return (t.isBlock || slices.Contains(c.levels, label)) && c.labels != nil && !slices.Contains(c.labels.Levels, label)
}

// column returns a column that holds numbers, labels or both.
func (t *Table) column(col int) (column, error) {
	switch {
	case col < 0 || col >= len(t.names):
		return column{}, errNoColumn(col, t.names)
	case t.sparse != nil && col > 0:
		numbers, err := t.sparse.dense(col)
		return column{numbers: numbers}, err
	}
	c := t.columns[col]
	if c.absent == nil && c.numbers == nil && c.labels == nil {
		return c, fmt.Errorf("column %q was not kept", t.names[col])
	}
	return c, fault("", t.place.locate(c.absent))
}

// Subset returns a table of the given rows, which keep their line numbers.
// Label levels that no longer occur are dropped.
func (t *Table) Subset(rows []int) *Table {
	sub := &Table{names: t.names, columns: slices.Clone(t.columns), rows: len(rows), place: t.place, summaries: t.summaries, skipped: t.skipped, uncounted: t.uncounted, isBlock: t.isBlock, isSubset: true}
	for i, row := range rows {
		sub.lines.add(i, t.Line(row))
		sub.origins.add(i, t.origin(row))
		if t.files != nil {
			sub.addFile(i, t.Place(row).File)
		}
	}
	for i, c := range t.columns {
		if c.numbers != nil {
			sub.columns[i].numbers = gather(c.numbers, rows)
		}
		if c.labels != nil {
			sub.columns[i].labels = c.labels.subset(rows)
		}
		if c.labels != nil && c.levels == nil {
			sub.columns[i].levels = c.labels.Levels
		}
	}
	if t.sparse != nil {
		sub.sparse = t.sparse.subset(rows)
	}
	return sub
}

// IsSubset reports whether the table was made by Subset.
func (t *Table) IsSubset() bool { return t.isSubset }

func gather[T any](values []T, indices []int) []T {
	gathered := make([]T, len(indices))
	for i, index := range indices {
		gathered[i] = values[index]
	}
	return gathered
}

// errAt places a fault at a cell.
func (t *Table) errAt(row, col int, err error) error {
	return fault("", t.place.locate(&lineError{t.Line(row), &cellError{col, t.names[col], err}}))
}

func errNoColumn(col int, names []string) error {
	return fmt.Errorf("there is no column $%d: the table has %s", col+1, count(len(names), "column"))
}

// count returns "1 row" or "2 rows".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
