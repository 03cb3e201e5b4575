package noise

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/langevin/langevin/internal/linalg"
)

// Stated returns the process whose covariance is some rows and columns of a matrix, and the spread of each of those rows.
// It has no inputs that count, so only its innovations and its colouring serve.
func Stated(matrix [][]float64, rows []int) (_ *Process, spreads []float64, err error) {
	const perCell = 0.2
	b := &block{rows: make([]int32, len(rows))}
	f := blockFactor{block: b, isDefinite: true, lower: squareIn(nil, len(rows))}
	for i, row := range rows {
		b.rows[i] = int32(i)
		for j, other := range rows[:i+1] {
			f.lower.Row(i)[j] = matrix[row][other]
		}
	}
	if !linalg.Cholesky(f.lower) {
		return nil, nil, errNotDefinite
	}
	for i, row := range rows {
		spreads = append(spreads, f.pivot(i))
		if !(f.pivot(i)*f.pivot(i) > leastShare*matrix[row][row]) {
			return nil, nil, errNotDefinite
		}
	}
	newFactor := func() Factor { return stated{&cholesky{factors: []blockFactor{f}}} }
	return &Process{Costs: Costs{Column: perCell * float64(len(rows)*len(rows))}, newFactor: newFactor}, spreads, nil
}

var errNotDefinite = errors.New("the covariance is not positive definite: some sum of the rows would have a variance of 0 or less")

// A stated factor has been made already.
type stated struct{ *cholesky }

func (stated) Factorise(context.Context, [][]float64) {}

// CheckMatrix says why one cannot be a covariance, if that shows without its factor.
func CheckMatrix(matrix [][]float64) error {
	const rounding = 1e-5 // of a correlation, as a file of six digits leaves it
	for i, row := range matrix {
		if len(row) != len(matrix) {
			return fmt.Errorf("the covariance must be square, but has %d rows, and %d numbers in row %d", len(matrix), len(row), i+1)
		}
	}
	for i, row := range matrix {
		if !(row[i] > 0) || math.IsInf(row[i], 0) {
			return fmt.Errorf("the covariance is not positive definite: it has %g on its diagonal, in row %d", row[i], i+1)
		}
		for j, v := range row[:i] {
			if other := matrix[j][i]; math.IsNaN(v + other) {
				return fmt.Errorf("the covariance lacks a number between the rows %d and %d", j+1, i+1)
			} else if !(math.Abs(v-other) <= rounding*math.Sqrt(row[i]*matrix[j][j])) {
				return fmt.Errorf("the covariance is not symmetric: it has %g in row %d and column %d, but %g in row %[3]d and column %[2]d", v, i+1, j+1, other)
			}
		}
	}
	return nil
}
