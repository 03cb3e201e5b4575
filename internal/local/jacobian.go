package local

import (
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/objective"
)

// A Jacobian holds a form's residuals and their derivatives, on some rows.
type Jacobian struct {
	Probe   objective.Probe
	form    *objective.Form
	dim     int
	length  int           // of a column
	cells   kernel.Matrix // a column to each row, and then the residuals
	columns [][]float64   // as the probe takes them
	// candidates is room for the columns of shapes that are screened.
	candidates kernel.Matrix

	// For a sparse form:
	distinct [][]int   // the parameters of each indexed column
	members  [][]int32 // the same, for each selected residual
	runs     []int     // the ends of the stretches of residuals that have the same members
	place    []int32   // of each parameter among those wanted, or -1
	packed   packedColumns
}

// packedColumns are those of a sparse Jacobian that have a wanted parameter.
type packedColumns struct {
	cells   kernel.Matrix // the residuals, the dense columns, and the indexed ones
	dense   []int         // parameters
	indexed [][]int32     // parameters, for each residual
}

func (p *packedColumns) indexedColumn(i int) []float64 { return p.cells.Row(1 + len(p.dense) + i) }

// NewJacobian returns one with no rows selected.
func NewJacobian(form *objective.Form, probe objective.Probe, dim int) *Jacobian {
	j := &Jacobian{Probe: probe, form: form, dim: dim}
	if form.Sparsity != nil {
		for _, members := range form.Sparsity.Indexed {
			j.distinct = append(j.distinct, linalg.Distinct(members, dim))
		}
		j.members, j.place = make([][]int32, len(j.distinct)), make([]int32, dim)
	}
	j.columns = make([][]float64, dim+len(j.members))
	return j
}

// Select picks the rows.
func (j *Jacobian) Select(rows engine.Rows) {
	j.Probe.Select(rows)
	j.length = j.form.Statements*rows.Count + j.form.Extras
	sparsity := j.form.Sparsity
	if sparsity == nil {
		resize(&j.cells, len(j.form.Fitted)+1, j.length)
		return
	}
	resize(&j.packed.cells, 1+len(sparsity.Dense)+len(sparsity.Indexed), j.length)
	for i, all := range sparsity.Indexed {
		picked, extras := j.members[i][:0], len(all)-j.form.Extras
		for statement := range slices.Chunk(all[:extras], extras/j.form.Statements) {
			for row := range rows.Count {
				picked = append(picked, statement[rows.At(row)])
			}
		}
		j.members[i] = append(picked, all[extras:]...)
	}
	j.runs = j.runs[:0]
	for end := 1; end <= j.length; end++ {
		if end == j.length || j.beginsRun(end) {
			j.runs = append(j.runs, end)
		}
	}
}

func (j *Jacobian) beginsRun(residual int) bool {
	for _, members := range j.members {
		if members[residual] != members[residual-1] {
			return true
		}
	}
	return false
}

func resize(m *kernel.Matrix, rows, cols int) {
	m.Rows, m.Cols, m.Stride = rows, cols, (cols+7)&^7|8 // an odd number of cache lines, so that rows do not collide
	if len(m.Data) < rows*m.Stride {
		m.Data = memory.Aligned(rows * m.Stride)
	}
}

// Fill returns the columns of slots at x, and then the residuals. It writes out those of a sparse form.
func (j *Jacobian) Fill(x []float64, slots []int, want objective.Want) kernel.Matrix {
	if j.form.Sparsity != nil {
		return j.unpack(j.fillPacked(x, slots, want), len(slots))
	}
	clear(j.columns)
	for i, slot := range slots {
		j.columns[slot] = j.cells.Row(i)
	}
	j.Probe.Linearise(j.cells.Row(len(slots)), j.columns, x, want)
	return corner(j.cells, 0, 0, len(slots)+1, j.length)
}

// FillAll returns every fitted column, with care only where that is needed, since its program has first to be compiled.
func (j *Jacobian) FillAll(x []float64) kernel.Matrix {
	cells := j.Fill(x, j.form.Fitted, objective.AllColumns)
	for i := range j.form.Fitted {
		if !kernel.IsFinite(kernel.Sum(cells.Row(i))) {
			return j.Fill(x, j.form.Fitted, objective.CarefulColumns)
		}
	}
	return cells
}

// fillPacked evaluates the columns of a sparse form that have any of slots.
func (j *Jacobian) fillPacked(x []float64, slots []int, want objective.Want) *packedColumns {
	for slot := range j.place {
		j.place[slot] = -1
	}
	for i, slot := range slots {
		j.place[slot] = int32(i)
	}
	isWanted := func(slot int) bool { return j.place[slot] >= 0 }
	p := &j.packed
	p.dense, p.indexed = p.dense[:0], p.indexed[:0]
	clear(j.columns)
	for _, slot := range j.form.Sparsity.Dense {
		if isWanted(slot) {
			p.dense = append(p.dense, slot)
			j.columns[slot] = p.cells.Row(len(p.dense))
		}
	}
	for i, members := range j.members {
		if slices.ContainsFunc(j.distinct[i], isWanted) {
			j.columns[j.dim+i] = p.indexedColumn(len(p.indexed))
			p.indexed = append(p.indexed, members)
		}
	}
	j.Probe.Linearise(p.cells.Row(0), j.columns, x, want)
	return p
}

func (j *Jacobian) unpack(p *packedColumns, count int) kernel.Matrix {
	resize(&j.cells, count+1, j.length)
	clear(j.cells.Data[:count*j.cells.Stride])
	copy(j.cells.Row(count), p.cells.Row(0))
	for i, slot := range p.dense {
		copy(j.cells.Row(int(j.place[slot])), p.cells.Row(1+i))
	}
	for i, members := range p.indexed {
		for row, slope := range p.indexedColumn(i) {
			if slot := members[row]; slot >= 0 && j.place[slot] >= 0 {
				j.cells.Row(int(j.place[slot]))[row] += slope
			}
		}
	}
	return j.cells
}

// ReduceAlong returns a short column for each direction. They have the Gram matrix and the condition
// of a sparse form's Jacobian along those directions, and take time linear in the rows.
func (j *Jacobian) ReduceAlong(rows engine.Rows, x []float64, directions [][]float64) [][]float64 {
	layout := newArrowLayout(j.form, j.dim)
	qr := layout.NewQR()
	var indices []int32
	var values []float64
	for at := 0; at < rows.Count; at += chunk {
		j.Select(rows.Part(at, min(chunk, rows.Count-at)))
		p := j.fillPacked(x, j.form.Fitted, objective.CarefulColumns)
		for row := range j.length {
			indices, values = indices[:0], values[:0]
			for i, slot := range p.dense {
				indices, values = append(indices, layout.Index[slot]), append(values, p.cells.Row(1 + i)[row])
			}
			for i, members := range p.indexed {
				if slot := members[row]; slot >= 0 {
					indices, values = append(indices, layout.Index[slot]), append(values, p.indexedColumn(i)[row])
				}
			}
			qr.Add(indices, values)
		}
	}
	triangle, columns := qr.Columns(), make([][]float64, len(directions))
	for i, direction := range directions {
		columns[i] = make([]float64, len(triangle))
		for _, slot := range j.form.Fitted {
			if direction[slot] != 0 {
				kernel.AddScaled(columns[i], triangle[layout.Index[slot]], direction[slot], columns[i])
			}
		}
	}
	return columns
}
