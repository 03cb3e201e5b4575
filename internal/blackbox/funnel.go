package blackbox

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/landscape"
)

// noteMinimum keeps the end of a descent among the lowest that lie apart.
func (s *searcher) noteMinimum(end point) {
	const apart, perParameter = 2e-3, 30
	isNear := func(m point) bool { return s.distance(m, end) < apart }
	if math.IsInf(end.F, 0) || slices.ContainsFunc(s.minima, func(m point) bool { return isNear(m) && m.F <= end.F }) {
		return
	}
	s.minima = slices.DeleteFunc(s.minima, isNear)
	rank, _ := slices.BinarySearchFunc(s.minima, end, landscape.ByValue)
	s.minima = slices.Insert(s.minima, rank, end.Clone())
	s.minima = s.minima[:min(len(s.minima), perParameter*s.dim)]
}

// followFunnel fits a round bowl to the lowest minima so far, and descends from its bottom. Ripples often lie on such a bowl, or in rings around one point.
func (s *searcher) followFunnel(int) point {
	const radiusShare, smallest = 0.05, 1e-5
	unknowns := s.dim + 2
	if len(s.minima) <= unknowns {
		return s.hop(0)
	}
	used := s.minima[:int(s.logUniform(float64(unknowns+1), float64(len(s.minima)+1)))]
	// Solving for the squares of the distances, and not for F, also finds the centre of minima that are all level.
	design, squares := mat.NewDense(len(used), unknowns, nil), mat.NewVecDense(len(used), nil)
	rise := used[len(used)-1].F - used[0].F + s.tolerance()
	for k, m := range used {
		for i, width := range s.widths {
			if width > 0 {
				u := (m.X[i] - used[0].X[i]) / width
				design.Set(k, i, 2*u)
				squares.SetVec(k, squares.AtVec(k)+u*u)
			}
		}
		design.Set(k, s.dim, 1)
		design.Set(k, s.dim+1, (m.F-used[0].F)/rise)
	}
	const negligible = 1e-9
	var svd mat.SVD
	var centre mat.VecDense
	if !(rise > 0) || !svd.Factorize(design, mat.SVDThin) {
		return s.hop(0)
	}
	svd.SolveVecTo(&centre, squares, svd.Rank(negligible))
	x := slices.Clone(used[0].X)
	for i, width := range s.widths {
		x[i] += width * centre.AtVec(i)
	}
	bottom := s.at(x)
	return s.descend(bottom, max(radiusShare*s.distance(bottom, used[0]), smallest))
}
