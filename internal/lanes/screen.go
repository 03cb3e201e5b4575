package lanes

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/spmd"
	"github.com/langevin/langevin/internal/kernel"
)

// A screenProgram solves for the linear parameters of a shape, and keeps the point if its squares are the least so far.
type screenProgram struct {
	*spmd.Program
	best, least int
}

func (m *Model) compileScreen() *screenProgram {
	g, b := m.g, m.newBuilder()
	weight := g.Const(1)
	if !g.At(m.information).Varies {
		weight = m.information
	}
	slopes, atZero := m.slopes(m.residual), map[graph.ID]graph.ID{}
	var columns []graph.ID
	for _, slot := range m.Linear {
		columns, atZero[g.Param(slot)] = append(columns, slopes[slot]), g.Const(0)
	}
	residual := g.Substitute(atZero, m.residual)[0]
	gradient, gram := m.normalEquations(columns, residual, weight)
	step, _ := factor(g, gram, zeros(g, len(columns))).solve(gradient)
	x := b.read(0, m.Dim)
	for i, slot := range m.Linear {
		step[i] = m.clamp(slot, g.Neg(step[i]))
		x[slot] = step[i]
	}
	squares := g.Add(m.total(g.Mul(weight, residual), residual), g.Add(g.Scale(2, g.InnerProduct(gradient, step)), gram.quadratic(g, step)))
	// Columns that are nearly alike can leave a sum that is all rounding, in amplitudes that cancel.
	const rounding = 1e-10
	for i, row := range gram {
		squares = g.Add(squares, g.Scale(rounding, g.Mul(row[i], g.Square(step[i]))))
	}
	p := &screenProgram{best: b.reserve(m.Dim), least: b.reserve(1)}
	isBetter := g.Apply(graph.Less, squares, g.Param(p.least))
	b.keepIf(isBetter, p.best, x...)
	b.keepIf(isBetter, p.least, squares)
	p.Program = b.compile()
	return p
}

// Screen appends to some descents one for each of some problems and each batch of shapes, problem after problem.
// Its start is the batch's best shape for that problem, with the linear parameters solved for. It is NaN if none is finite.
func (w *Workspace) Screen(descents []Descent, problems []int, batches [][]Point) []Descent {
	p := w.screening()
	m := w.machine(p.Program)
	for some := range slices.Chunk(problems, m.Lanes()) {
		first := len(descents)
		descents = slices.Grow(descents, len(some)*len(batches))[:first+len(some)*len(batches)]
		for lane := range m.Lanes() {
			if lane < len(some) {
				m.Load(lane, &w.table, some[lane])
			} else {
				m.Vacate(lane)
			}
		}
		for i, batch := range batches {
			w.screenBatch(m, batch)
			for lane, problem := range some {
				d := &descents[first+lane*len(batches)+i]
				*d = Descent{Problem: problem}
				get(m, p.best, lane, d.X[:w.Dim])
			}
		}
	}
	return descents
}

func (w *Workspace) screenBatch(m *spmd.Machine, batch []Point) {
	p := w.screening()
	kernel.Fill(m.Vector(p.least), math.Inf(1))
	kernel.Fill(m.Vectors[p.best*m.Lanes():][:w.Dim*m.Lanes()], math.NaN())
	for i := range batch {
		for _, slot := range w.Shape {
			kernel.Fill(m.Vector(slot), batch[i][slot])
		}
		m.Run()
	}
}

// Project solves for the linear parameters of each start, which becomes NaN if its squares are not finite.
func (w *Workspace) Project(descents []Descent) {
	p := w.screening()
	m := w.machine(p.Program)
	begin := func(lane, task int) {
		m.Load(lane, &w.table, descents[task].Problem)
		put(m, 0, lane, descents[task].X[:w.Dim])
		m.Vector(p.least)[lane], m.Vector(p.best)[lane] = math.Inf(1), math.NaN()
	}
	w.flow(m, len(descents), begin, func(lane, task, _ int) bool {
		get(m, p.best, lane, descents[task].X[:w.Dim])
		return true
	})
}
