package sample

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// An exchange of two terms' parameters leaves F as it was.
type exchange struct {
	A, B  []int
	Key   int  // the place in A and B by which the terms are ordered
	Share int  // a weight p that becomes 1 − p, or -1
	Flip  bool // it is no exchange, but a change in the sign of the one parameter in A and B
}

type symmetries []exchange

func (e exchange) apply(x []float64) {
	for k, i := range e.A {
		x[i], x[e.B[k]] = x[e.B[k]], x[i]
	}
	if e.Share >= 0 {
		x[e.Share] = 1 - x[e.Share]
	}
}

// align puts interchangeable terms in order, which folds all the copies of a mode onto one.
func (s symmetries) align(x []float64) {
	for range s {
		sorted := true
		for _, e := range s {
			if e.Flip {
				x[e.A[0]] = math.Abs(x[e.A[0]])
			} else if x[e.A[e.Key]] > x[e.B[e.Key]] {
				e.apply(x)
				sorted = false
			}
		}
		if sorted {
			return
		}
	}
}

// findSymmetries tries each pair of terms that look alike, at a point near the mode that is in no way special.
func (s *sampler) findSymmetries() {
	const mostTried, rounding, unnoticed = 400, 1e-12, 1e-9
	m, random := s.modes[0], rand.New(rand.NewPCG(s.Seed, firstStream-1))
	z, u := make([]float64, s.free), make([]float64, s.free)
	for i := range z {
		z[i] = random.NormFloat64()
	}
	m.colour(u, z)
	kernel.Add(u, u, m.centre)
	x, f := s.whole.constrain(u), math.NaN()
	s.findSigns(x)
	if s.Plain == nil {
		return
	}
	holds := func(e exchange) bool {
		trial := slices.Clone(x)
		e.apply(trial)
		if s.Bounds.Outside(trial) >= 0 {
			return false
		}
		if math.IsNaN(f) {
			f = s.whole.sum.Eval(nil, x)
		}
		return math.Abs(s.whole.sum.Eval(nil, trial)-f) <= rounding*math.Abs(f)+unnoticed/s.Beta && s.isAlikeInEachRow(x, trial)
	}
	shares := []int{-1}
	for slot := range s.Dim {
		if s.Bounds.Lower[slot] == 0 && s.Bounds.Upper[slot] == 1 {
			shares = append(shares, slot)
		}
	}
	tried := 0
	for i, a := range s.Plain.Blocks {
		for _, b := range s.Plain.Blocks[i+1:] {
			e := exchange{A: a.All, B: b.All}
			if len(e.A) != len(e.B) { // as where one term has the weight p, and the other 1 − p
				e.A, e.B = a.Shape, b.Shape
			}
			e.Key = slices.Index(e.A, a.Position)
			if a.Kind != b.Kind || a.Role != 0 && a.Role == b.Role || len(e.A) != len(e.B) || e.Key < 0 {
				continue
			}
			if e.A[e.Key] > e.B[e.Key] {
				e.A, e.B = e.B, e.A // so that the order is the one written
			}
			for _, e.Share = range shares {
				tried++
				if tried <= mostTried && holds(e) {
					s.symmetries = append(s.symmetries, e)
					break
				}
			}
		}
	}
}

// isAlikeInEachRow tells a relabelling from the exchange of two groups whose data happen to tie.
func (s *sampler) isAlikeInEachRow(x, other []float64) bool {
	const mostRows, rounding = 1 << 12, 1e-9
	if s.Coupled {
		return true
	}
	count := min(s.N, mostRows)
	for k := range count {
		row := s.whole.sum.Pick(engine.Rows{First: k * s.N / count, Count: 1})
		if f := row.Eval(nil, x); math.Abs(row.Eval(nil, other)-f) > rounding*(math.Abs(f)+float64(s.N)/s.Beta) {
			return false
		}
	}
	return true
}

// findSigns notes the parameters that the rows feel, but whose sign none of them does, as with a width that is squared.
func (s *sampler) findSigns(x []float64) {
	const mostTried, rowsTried, rounding = 400, 8, 1e-12
	if s.N == 1 || s.Dim > mostTried {
		return
	}
	trial, isFelt, isOdd := slices.Clone(x), make([]bool, s.Dim), make([]bool, s.Dim)
	first, grad := make([]float64, s.Dim), make([]float64, s.Dim)
	differs := func(rows engine.Evaluator, f float64, slot int) bool {
		trial[slot] = -x[slot]
		defer func() { trial[slot] = x[slot] }()
		return s.Bounds.Outside(trial) >= 0 || !(math.Abs(rows.Eval(nil, trial)-f) <= rounding*math.Abs(f))
	}
	for k := range rowsTried {
		row := s.whole.sum.Pick(engine.Rows{First: k * (s.N - 1) / (rowsTried - 1), Count: 1})
		f := row.Eval(grad, x)
		if k == 0 {
			copy(first, grad)
		}
		for slot := range x {
			isFelt[slot] = isFelt[slot] || grad[slot] != first[slot]
			isOdd[slot] = isOdd[slot] || differs(row, f, slot)
		}
	}
	for slot := range x {
		if all := s.whole.sum; isFelt[slot] && !isOdd[slot] && !differs(all.Pick(all.Rows()), all.Eval(nil, x), slot) {
			s.symmetries = append(s.symmetries, exchange{A: []int{slot}, B: []int{slot}, Share: -1, Flip: true})
		}
	}
}
