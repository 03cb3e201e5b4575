package sample

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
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

// fold aligns some modes, and joins those that then lie in one place.
func (s symmetries) fold(modes []Mode) (folded []Mode) {
	const ofValue = 1e-3
	isClose := func(u, v float64) bool { return math.Abs(u-v) <= ofValue*math.Abs(u) }
	if s == nil {
		return modes
	}
	for _, m := range modes {
		m.X = slices.Clone(m.X)
		s.align(m.X)
		if i := slices.IndexFunc(folded, func(known Mode) bool { return slices.EqualFunc(known.X, m.X, isClose) }); i >= 0 {
			folded[i].Weight += m.Weight
		} else {
			folded = append(folded, m)
		}
	}
	return folded
}

// findSymmetries tries each pair of terms that look alike, at a point near the mode that is in no way special.
func (s *sampler) findSymmetries() {
	const mostTried, rounding, unnoticed = 400, 1e-12, 1e-9
	const firstRows, mostRows = 2, 1 << 12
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
		if s.Bounds.Outside(trial) >= 0 || !s.isAlikeInRows(x, trial, firstRows) {
			return false
		}
		if math.IsNaN(f) {
			f = s.whole.sum.Eval(nil, x)
		}
		return math.Abs(s.whole.sum.Eval(nil, trial)-f) <= rounding*math.Abs(f)+unnoticed/s.Beta && s.isAlikeInRows(x, trial, mostRows)
	}
	shares := []int{-1}
	for slot := range s.Dim {
		if s.Bounds.Lower[slot] == 0 && s.Bounds.Upper[slot] == 1 {
			shares = append(shares, slot)
		}
	}
	tried := 0
	for _, e := range slices.Concat(exchangesOfTerms(s.Plain.Blocks), exchangesWithinTerms(s.Plain.Blocks)) {
		for _, e.Share = range shares {
			if tried++; tried <= mostTried && !slices.Contains(e.A, e.Share) && !slices.Contains(e.B, e.Share) && holds(e) {
				s.symmetries = append(s.symmetries, e)
				break
			}
		}
	}
}

func exchangesOfTerms(blocks []objective.Block) (all []exchange) {
	for i, a := range blocks {
		for _, b := range blocks[i+1:] {
			if a.Kind != b.Kind || a.Role != 0 && a.Role == b.Role {
				continue
			}
			candidates := []exchange{{A: a.All, B: b.All}}
			if len(a.All) != len(b.All) || a.Inner != b.Inner { // as where one term has the weight p, and the other 1 − p
				candidates = append(candidates, exchange{A: a.Shape, B: b.Shape})
			}
			for _, e := range candidates {
				if e.Key = slices.Index(e.A, a.Position); len(e.A) != len(e.B) || e.Key < 0 {
					continue
				}
				if e.A[e.Key] > e.B[e.Key] {
					e.A, e.B = e.B, e.A // so that the order is the one written
				}
				all = append(all, e)
			}
		}
	}
	return all
}

// exchangesWithinTerms lists those of one or two pairs of a term's parameters, such as the rates of two decays under one amplitude.
func exchangesWithinTerms(blocks []objective.Block) (all []exchange) {
	const fewParameters, fewTerms = 6, 4
	for _, block := range blocks {
		if block.Role != 0 || len(block.Shape) > fewParameters || len(blocks) > fewTerms {
			continue
		}
		var pairs []exchange
		for k, i := range block.Shape {
			for _, j := range block.Shape[k+1:] {
				pairs = append(pairs, exchange{A: []int{i}, B: []int{j}})
			}
		}
		all = append(all, pairs...)
		for k, p := range pairs {
			for _, q := range pairs[k+1:] {
				if p.A[0] != q.A[0] && p.B[0] != q.A[0] && p.B[0] != q.B[0] {
					all = append(all, exchange{A: slices.Concat(p.A, q.A), B: slices.Concat(p.B, q.B)})
				}
			}
		}
	}
	return all
}

// isAlikeInRows tells a relabelling from the exchange of two groups whose data happen to tie. It looks at up to so many.
func (s *sampler) isAlikeInRows(x, other []float64, mostRows int) bool {
	const rounding = 1e-9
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
