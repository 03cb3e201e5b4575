package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// A screener judges many shapes for one term against the rest of the model, which it
// orthogonalises once, so that a shape costs only its own columns and a few inner products.
type screener struct {
	basis       []int
	products    kernel.Matrix
	own         kernel.Matrix // one candidate's normal equations
	small       *cholesky
	points      [][]float64
	columns     [][]float64
	misfit      []float64 // the running sum of squared residuals
	unexplained []float64
}

const (
	candidateColumns = 16
	mostOwn          = 8
	// A little ridge keeps a shape from pairing with its near twin in huge amplitudes that cancel.
	// It is a share of what the model leaves unexplained, within limits.
	ridgeShare, leastRidge, mostRidge = 0.1, 1e-12, 1e-3
	// Estimated nanoseconds for a candidate's column, and for each of its products.
	candidateCost, candidateProductCost = 20, 0.04
)

func hasAmplitudes(form *objective.Form) bool {
	return slices.ContainsFunc(form.Blocks, func(b objective.Block) bool { return b.Amplitudes != nil })
}

// factor returns that of the normal equations, which are dense for a form with amplitudes.
func (s *LevenbergMarquardt) factor() *cholesky { return s.normal.(*denseEquations).factor }

// measureAmplitudes factors the columns of the moving linear parameters and inner amplitudes,
// or, if all is set, of every moving parameter. It returns the sum of squares.
func (s *LevenbergMarquardt) measureAmplitudes(x []float64, all bool) float64 {
	s.basis = append(s.basis[:0], s.order[:s.linear]...)
	for _, block := range s.form.Blocks {
		if block.Inner && slices.Contains(s.order, block.Amplitudes[0]) {
			s.basis = append(s.basis, block.Amplitudes[0])
		}
	}
	if all {
		s.basis = append(s.basis[:0], s.order...)
	}
	want := objective.AllColumns
	if len(s.basis) == s.linear {
		want = objective.LinearColumns
	}
	rss := s.measure(x, s.basis, want)
	clear(s.diagonal)
	s.normal.eliminate(s.diagonal, len(s.basis))
	return rss
}

// Distinctness returns the least share of a parameter's effect at x that those before it cannot imitate.
func (s *LevenbergMarquardt) Distinctness(x []float64) float64 {
	if !kernel.IsFinite(s.measureAmplitudes(x, true)) {
		return 0
	}
	return s.normal.weakest()
}

// Worth estimates, for each block, how far F would rise without it. A block with no amplitude is worth +Inf.
func (s *LevenbergMarquardt) Worth(worth, x []float64) {
	kernel.Fill(worth, math.Inf(1))
	if !hasAmplitudes(s.form) {
		return
	}
	s.measureAmplitudes(x, false)
	k := len(s.basis)
	resize(&s.products, k, k)
	clear(s.products.Data)
	for i := range k {
		s.products.Row(i)[i] = 1
	}
	s.factor().forward(s.products)
	for b, block := range s.form.Blocks {
		if block.Amplitudes != nil {
			worth[b] = 0
		}
		for _, slot := range block.Amplitudes {
			i, variance := slices.Index(s.basis, slot), 0.0
			for row := i; i >= 0 && row < k; row++ {
				variance += s.products.Row(row)[i] * s.products.Row(row)[i]
			}
			if variance > 0 {
				size := x[slot] / s.unit[slot]
				worth[b] += size * size / variance / float64(s.rows.Count)
			}
		}
	}
}

// Focus returns a selected row, chosen by u from 0 to 1 with odds in proportion to
// its squared residual at the point of the running Screen.
func (s *LevenbergMarquardt) Focus(u float64) int {
	row, _ := slices.BinarySearch(s.misfit, u*s.misfit[len(s.misfit)-1])
	return min(row, len(s.misfit)-1) % s.rows.Count
}

// Unexplained returns the residuals of the running Screen, once the parameters that make room have done all they can.
func (s *LevenbergMarquardt) Unexplained() []float64 {
	cells, shares := s.jacobians[0].cells, slices.Clone(s.step[:len(s.basis)])
	s.factor().backward(shares)
	s.unexplained = append(s.unexplained[:0], cells.Row(len(shares))...)
	for i, share := range shares {
		kernel.AddScaled(s.unexplained, cells.Row(i), -share, s.unexplained)
	}
	return s.unexplained
}

// Screen tries count shapes for a block, each of which propose writes into a copy of x.
// It puts the best in x, with its amplitudes, and reports whether any gained. The moving
// parameters that have a linear effect make room for each shape; with all set, every one does.
func (s *LevenbergMarquardt) Screen(x []float64, b, count int, all bool, propose func(x []float64)) bool {
	block, jacobian := &s.form.Blocks[b], s.jacobians[0]
	rss := s.measureAmplitudes(x, all)
	if !kernel.IsFinite(rss) {
		return false
	}
	k, width := len(s.basis), len(block.Amplitudes)
	if block.Phase >= 0 {
		width++
	}
	known := corner(jacobian.cells, 0, 0, k+1, jacobian.cells.Cols)
	s.prepare(x, known)
	jacobian.Probe.Freeze(b, x)
	s.Work += float64(count*width) * (candidateCost + candidateProductCost*float64((k+4)*known.Cols))

	ridge := min(mostRidge, ridgeShare*rss/s.nullSquares())
	best, amplitudes := 0.0, [mostOwn]float64{}
	for ; count > 0; count -= candidateColumns / width {
		batch := min(count, candidateColumns/width)
		for i, point := range s.points[:batch] {
			copy(point, x)
			propose(point)
			jacobian.Probe.Columns(s.columns[i*width:][:width], point)
		}
		resize(&s.products, k+1, batch*width)
		kernel.Dots(s.products, known, corner(jacobian.candidates, 0, 0, batch*width, known.Cols))
		s.factor().forward(s.products)
		for i, point := range s.points[:batch] {
			var found [mostOwn]float64
			gain := s.judge(found[:width], i*width, ridge)
			if width == 1 && s.forbidsSign(block.Amplitudes[0], found[0]) {
				continue
			}
			if gain > best && kernel.IsFinite(gain) {
				best, amplitudes = gain, found
				copy(s.trial, point)
			}
		}
	}
	if best == 0 {
		return false
	}
	copy(x, s.trial)
	if block.Phase >= 0 {
		x[block.Phase] += math.Atan2(amplitudes[1], amplitudes[0]) / block.Turn
		amplitudes[0] = math.Hypot(amplitudes[0], amplitudes[1])
	}
	for i, slot := range block.Amplitudes {
		x[slot] = s.bounds.Clamp(slot, amplitudes[i])
	}
	return true
}

// forbidsSign reports whether a parameter's bounds allow only the other sign than that of v.
func (s *LevenbergMarquardt) forbidsSign(slot int, v float64) bool {
	inside := s.bounds.Clamp(slot, v)
	return inside != v && inside*v <= 0
}

func (s *LevenbergMarquardt) prepare(x []float64, known kernel.Matrix) {
	if s.small == nil {
		s.small, s.own = newCholesky(mostOwn), newSquare(mostOwn+1)
		s.points = slices.Collect(slices.Chunk(make([]float64, candidateColumns*len(x)), len(x)))
		s.columns = make([][]float64, 0, candidateColumns)
	}
	candidates := &s.jacobians[0].candidates
	resize(candidates, candidateColumns, known.Cols)
	s.columns, s.misfit = s.columns[:0], slices.Grow(s.misfit[:0], known.Cols)
	for i := range candidateColumns {
		s.columns = append(s.columns, candidates.Row(i))
	}
	sum := 0.0
	for _, r := range known.Row(known.Rows - 1)[:s.form.Statements*s.rows.Count] {
		sum += r * r
		s.misfit = append(s.misfit, sum)
	}
	s.factor().residual(s.step[:len(s.basis)])
}

// judge solves for the amplitudes of the candidate whose columns start at first, and returns the fall in the sum of squares.
func (s *LevenbergMarquardt) judge(amplitudes []float64, first int, ridge float64) float64 {
	k, width, p := len(s.basis), len(amplitudes), s.products
	var diagonal [mostOwn]float64
	for i := range width {
		row, slope := s.own.Row(i), p.Data[k*p.Stride+first+i]
		for j := range i + 1 {
			row[j] = kernel.Dot(s.columns[first+i], s.columns[first+j])
		}
		diagonal[i] = (ridge + leastRidge) * row[i]
		for along := range k {
			shared := p.Data[along*p.Stride+first:]
			for j := range i + 1 {
				row[j] -= shared[i] * shared[j]
			}
			slope -= shared[i] * s.step[along]
		}
		s.own.Row(width)[i] = -slope
	}
	if width == 1 {
		slope := s.own.Row(1)[0]
		amplitudes[0] = slope / (s.own.Data[0] + diagonal[0])
		return slope * amplitudes[0]
	}
	s.small.compute(s.own, width, diagonal[:], 0, width)
	return s.small.solve(amplitudes)
}
