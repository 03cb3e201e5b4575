package table

import (
	"slices"

	"github.com/langevin/langevin/internal/memory"
)

// Sparse holds the features of a LIBSVM file in compressed sparse row form.
// The entries of row i are at Start[i]:Start[i+1] in Column and Value.
type Sparse struct {
	Start  []int
	Column []int32 // positions in the table, ascending within a row
	Value  []float64
}

func (s *Sparse) dense(col int) ([]float64, error) {
	numbers, err := memory.Make[float64](len(s.Start) - 1)
	for row := range numbers {
		start := s.Start[row]
		if i, ok := slices.BinarySearch(s.Column[start:s.Start[row+1]], int32(col)); ok {
			numbers[row] = s.Value[start+i]
		}
	}
	return numbers, err
}

func (s *Sparse) subset(rows []int) *Sparse {
	start := make([]int, len(rows)+1)
	for i, row := range rows {
		start[i+1] = start[i] + s.Start[row+1] - s.Start[row]
	}
	sub := &Sparse{start, make([]int32, start[len(rows)]), make([]float64, start[len(rows)])}
	for i, row := range rows {
		copy(sub.Column[start[i]:start[i+1]], s.Column[s.Start[row]:])
		copy(sub.Value[start[i]:start[i+1]], s.Value[s.Start[row]:])
	}
	return sub
}
