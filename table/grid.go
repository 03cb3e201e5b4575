package table

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table/internal/decoded"
)

// readGrid reads a matrix, and returns a row for each of its cells.
func (r *reader) readGrid(ctx context.Context, file decoded.File) (*Table, error) {
	whole := *r
	whole.Select = pixelColumns
	matrix, err := whole.readContent(ctx, file)
	if err != nil {
		return nil, err
	}
	t, err := matrix.pixels()
	if err == nil && r.Select != nil {
		_, err = r.selection(t.names)
	}
	return t, err
}

// pixelColumns selects all but one that names the rows, as R and pandas write it.
func pixelColumns(names []string) (s Selection, _ error) {
	for col := range names {
		s.Numbers = append(s.Numbers, col)
	}
	if len(names) > 1 && names[1] != positionalName(1) {
		isCorner := kindOf([]byte(names[0])) == textCell && kindOf([]byte(names[1])) == numberCell
		if names[0] == positionalName(0) || isCorner {
			s.Numbers = s.Numbers[1:]
		}
	}
	return s, nil
}

func (t *Table) pixels() (*Table, error) {
	selected, _ := pixelColumns(t.names)
	width := len(selected.Numbers)
	if t.sparse != nil {
		return nil, errors.New("a LIBSVM file is no matrix of pixels")
	}
	if t.uncounted != nil {
		return nil, t.place.locate(t.uncounted)
	}
	if err := memory.Require(3 * 8 * int64(width) * int64(t.rows)); err != nil {
		return nil, err
	}
	grid := &Table{names: []string{"x", "y", "z"}, rows: width * t.rows, place: t.place, skipped: t.skipped}
	x, y, z := make([]float64, grid.rows), make([]float64, grid.rows), make([]float64, grid.rows)
	for i, col := range selected.Numbers {
		numbers, err := t.Numbers(col)
		if err != nil {
			return nil, err
		}
		if col == 0 && math.IsNaN(numbers[0]) && isOrdered(numbers[1:]) {
			return nil, t.errAt(0, 0, errors.New("this empty corner may have the axes beside it and under it; to pass over those, give this line as Options.Header"))
		}
		if col == 0 && countsRows(numbers) {
			return nil, t.errAt(0, 0, errors.New("this column counts the rows, so it may hold no pixels; leave its heading empty to pass over it, or delete it"))
		}
		for row, v := range numbers {
			x[row*width+i], y[row*width+i], z[row*width+i] = float64(i), float64(row), v
		}
	}
	for row := range t.rows {
		grid.lines = append(grid.lines, lineRun{row: row * width, line: t.Line(row)})
	}
	grid.columns = []column{{numbers: x}, {numbers: y}, {numbers: z}}
	return grid, nil
}

func isOrdered(numbers []float64) bool {
	reversed := slices.Clone(numbers)
	slices.Reverse(reversed)
	return !slices.ContainsFunc(numbers, math.IsNaN) && (slices.IsSorted(numbers) || slices.IsSorted(reversed))
}

// countsRows reports whether some numbers go up by 1 from 0 or 1, for too long to be chance.
func countsRows(numbers []float64) bool {
	const fewest = 5
	for row, v := range numbers {
		if v != numbers[0]+float64(row) {
			return false
		}
	}
	return len(numbers) >= fewest && (numbers[0] == 0 || numbers[0] == 1)
}
