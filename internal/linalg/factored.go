package linalg

import "slices"

// Factored is a covariance that takes memory linear in the parameters. That of i and j is
// the sum over k of Shared[k][i]·Shared[k][j], plus their entry in Own if they have one.
type Factored struct {
	Shared [][]float64
	// Own[e] belongs to the pair First[e] and Second[e], either way round. First ascends.
	First, Second []int
	Own           []float64
}

// Sparse is a gradient that is 0 but in some slots, which may repeat.
type Sparse struct {
	Slots  []int
	Slopes []float64
}

// Sparsen returns a gradient without its zeros.
func Sparsen(gradient []float64) (s Sparse) {
	for slot, slope := range gradient {
		s.Add(slot, slope)
	}
	return s
}

// Add adds to one slope.
func (s *Sparse) Add(slot int, slope float64) {
	if slope != 0 {
		s.Slots, s.Slopes = append(s.Slots, slot), append(s.Slopes, slope)
	}
}

// Dot returns the product with a dense vector.
func (s Sparse) Dot(v []float64) (sum float64) {
	for i, slot := range s.Slots {
		sum += s.Slopes[i] * v[slot]
	}
	return sum
}

// An Entry is one of Own.
type Entry struct {
	First, Second int
	Value         float64
}

// SetOwn takes the entries, in any order.
func (f *Factored) SetOwn(entries []Entry) {
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.First - b.First })
	for _, e := range entries {
		f.First, f.Second, f.Own = append(f.First, e.First), append(f.Second, e.Second), append(f.Own, e.Value)
	}
}

// Between returns the function that gives the covariance of two quantities, from their gradients in dim parameters.
func (f *Factored) Between(dim int) func(a, b Sparse) float64 {
	dense := make([]float64, dim)
	// onePath adds up the entries whose First is in a. It halves the diagonal, which both paths reach.
	onePath := func(a, b Sparse) (sum float64) {
		for i, slot := range b.Slots {
			dense[slot] += b.Slopes[i]
		}
		for i, slot := range a.Slots {
			for e, _ := slices.BinarySearch(f.First, slot); e < len(f.First) && f.First[e] == slot; e++ {
				term := a.Slopes[i] * f.Own[e] * dense[f.Second[e]]
				if f.Second[e] == slot {
					term /= 2
				}
				sum += term
			}
		}
		for _, slot := range b.Slots {
			dense[slot] = 0
		}
		return sum
	}
	return func(a, b Sparse) float64 {
		sum := onePath(a, b) + onePath(b, a)
		for _, root := range f.Shared {
			sum += a.Dot(root) * b.Dot(root)
		}
		return sum
	}
}
