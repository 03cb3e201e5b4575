package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/objective"
)

// Up to MostHeld rows have their whole Jacobian in memory, as screening needs. More are taken a chunk at a time.
const (
	MostHeld = 1 << 15
	chunk    = 1 << 10
)

// A Jacobian holds columns of the Jacobian, one to a row of its matrix, and then the residuals.
type Jacobian struct {
	Probe   objective.Probe
	form    *objective.Form
	cells   kernel.Matrix
	columns [][]float64 // by parameter
	count   int
}

// NewJacobian returns an empty sheet.
func NewJacobian(form *objective.Form, probe objective.Probe, dim int) *Jacobian {
	return &Jacobian{Probe: probe, form: form, columns: make([][]float64, dim)}
}

// Select picks the rows.
func (s *Jacobian) Select(rows engine.Rows) {
	s.Probe.Select(rows)
	s.count = rows.Count
	resize(&s.cells, len(s.form.Fitted)+1, s.form.Statements*rows.Count+s.form.Extras)
}

func resize(m *kernel.Matrix, rows, cols int) {
	m.Rows, m.Cols, m.Stride = rows, cols, (cols+7)&^7|8 // an odd number of cache lines, so that rows do not collide
	if len(m.Data) < rows*m.Stride {
		m.Data = memory.Aligned(rows * m.Stride)
	}
}

// Fill returns the columns of slots at x, and then the residuals.
func (s *Jacobian) Fill(x []float64, slots []int, want objective.Want) kernel.Matrix {
	clear(s.columns)
	for i, slot := range slots {
		s.columns[slot] = s.cells.Row(i)
	}
	s.Probe.Linearise(s.cells.Row(len(slots)), s.columns, x, want)
	return corner(s.cells, 0, 0, len(slots)+1, s.cells.Cols)
}

// normalEquations holds the Gram matrix of some columns of the Jacobian and the residuals.
type normalEquations struct {
	Tally
	sheets []*Jacobian // one for each worker
	rows   engine.Rows
	gram   kernel.Matrix
	pieces []kernel.Matrix
	// unit is the power of two by which each parameter's column is multiplied, to keep its square within float64.
	unit []float64
}

// Spent returns the tally, with the work of evaluation.
func (e *normalEquations) Spent() Tally {
	tally := e.Tally
	for _, s := range e.sheets {
		tally.Work += s.Probe.Work()
	}
	return tally
}

// Select picks the rows that the residuals run over.
func (e *normalEquations) Select(rows engine.Rows) {
	if e.rows = rows; rows.Count <= MostHeld {
		e.sheets[0].Select(rows)
	}
}

// measure fills gram for slots at x. It returns the sum of squares, or +Inf if anything is not finite.
func (e *normalEquations) measure(x []float64, slots []int, want objective.Want) float64 {
	k := len(slots)
	if want != objective.LinearColumns {
		e.Gradients += int64(e.rows.Count)
	}
	for retried := false; ; retried = true {
		e.Work += 100 + float64(k)*(15+0.02*float64((k+4)*e.rows.Count))
		e.accumulate(x, slots, want)
		rss, undefined, rescaled := e.gram.Data[k*e.gram.Stride+k], false, false
		if !kernel.IsFinite(rss) {
			return math.Inf(1)
		}
		for i, slot := range slots {
			square := e.gram.Data[i*e.gram.Stride+i]
			undefined = undefined || !kernel.IsFinite(square)
			if !retried && (square < 1e-250 || square > 1e250) {
				rescaled = e.rescale(slot, e.sheets[0].cells.Row(i)) || rescaled
			}
		}
		switch {
		case rescaled:
		case undefined && want == objective.AllColumns:
			want = objective.CarefulColumns
		case undefined:
			return math.Inf(1)
		default:
			return rss
		}
	}
}

func (e *normalEquations) rescale(slot int, column []float64) bool {
	largest, old := max(slices.Max(column), -slices.Min(column))/e.unit[slot], e.unit[slot]
	if e.unit[slot] = 1; largest > 1e-300 && kernel.IsFinite(largest) && (largest < 1e-100 || largest > 1e100) {
		e.unit[slot] = math.Ldexp(1, -math.Ilogb(largest))
	}
	return e.unit[slot] != old
}

func (e *normalEquations) gramOf(gram kernel.Matrix, s *Jacobian, x []float64, slots []int, want objective.Want) {
	cells := s.Fill(x, slots, want)
	for i, slot := range slots {
		if e.unit[slot] != 1 {
			kernel.Affine(cells.Row(i), cells.Row(i), e.unit[slot], 0)
		}
	}
	kernel.Gram(corner(gram, 0, 0, cells.Rows, cells.Rows), cells)
}

// accumulate adds up long runs of rows in fixed pieces, so that the sum does not depend on the workers.
func (e *normalEquations) accumulate(x []float64, slots []int, want objective.Want) {
	const pieces = 16
	if e.rows.Count <= MostHeld {
		e.gramOf(e.gram, e.sheets[0], x, slots, want)
		return
	}
	for len(e.pieces) < pieces+len(e.sheets) {
		e.pieces = append(e.pieces, newSquare(e.gram.Rows))
	}
	used, length := (len(slots)+1)*e.gram.Stride, (e.rows.Count/pieces+chunk)/chunk*chunk
	parallel.For(pieces, len(e.sheets), func(worker, piece int) {
		sum, one := e.pieces[piece].Data[:used], e.pieces[pieces+worker]
		clear(sum)
		for at := piece * length; at < min((piece+1)*length, e.rows.Count); at += chunk {
			e.sheets[worker].Select(e.rows.Part(at, min(chunk, e.rows.Count-at)))
			e.gramOf(one, e.sheets[worker], x, slots, want)
			kernel.Add(sum, sum, one.Data)
		}
	})
	clear(e.gram.Data)
	for _, piece := range e.pieces[:pieces] {
		kernel.Add(e.gram.Data[:used], e.gram.Data, piece.Data)
	}
}

// at returns an entry of the symmetric Gram matrix.
func (e *normalEquations) at(i, j int) *float64 {
	return &e.gram.Data[max(i, j)*e.gram.Stride+min(i, j)]
}
