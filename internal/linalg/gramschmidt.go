// Package linalg has the linear algebra that gonum lacks, or does too slowly on small matrices.
package linalg

import "github.com/langevin/langevin/internal/kernel"

// Orthogonalise is one pass of modified Gram-Schmidt. It takes from v its part along each
// of some orthogonal vectors, whose squares sum to square, and adds the multiples to along.
func Orthogonalise(v []float64, basis [][]float64, square float64, along []float64) {
	for k, q := range basis {
		multiple := kernel.Dot(q, v) / square
		kernel.AddScaled(v, q, -multiple, v)
		along[k] += multiple
	}
}
