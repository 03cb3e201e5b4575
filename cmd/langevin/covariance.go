package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/table"
)

// readCovariance reads a file of numbers as a grid, and gathers its cells into rows.
func readCovariance(ctx context.Context, path string) (matrix [][]float64, err error) {
	t, err := table.ReadFile(ctx, path, &table.Options{Grid: true})
	if err != nil { // a first line such as 0,1,2 numbers the columns, if the rest is square
		if numbered, again := table.ReadFile(ctx, path, &table.Options{Grid: true, Header: 1}); again == nil {
			t, err = numbered, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("--covariance: %w", err)
	}
	var columns [3][]float64 // x, y and z
	for i := range columns {
		if columns[i], err = t.Numbers(i); err != nil {
			return nil, fmt.Errorf("--covariance: %w", err)
		}
	}
	width, height := int(slices.Max(columns[0]))+1, int(slices.Max(columns[1]))+1
	cells := slices.Repeat([]float64{math.NaN()}, width*height)
	for i, z := range columns[2] {
		cells[int(columns[1][i])*width+int(columns[0][i])] = z
	}
	return slices.Collect(slices.Chunk(cells, width)), nil
}
