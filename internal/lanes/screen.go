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
	weight := m.screeningWeight()
	columns, residual := m.linearParts(m.residual)
	gradient, gram := m.normalEquations(columns, residual, weight)
	return m.newBuilder().keepBest(gradient, gram, m.total(m.g.Mul(weight, residual), residual))
}

// screeningWeight is the information, unless the parameters move that.
func (m *Model) screeningWeight() graph.ID {
	if m.g.At(m.information).Varies {
		return m.g.Const(1)
	}
	return m.information
}

// linearParts returns a node's slope in each linear parameter, and its value where those are 0.
func (m *Model) linearParts(id graph.ID) (columns []graph.ID, rest graph.ID) {
	slopes, atZero := m.slopes(id), map[graph.ID]graph.ID{}
	for _, slot := range m.Linear {
		columns, atZero[m.g.Param(slot)] = append(columns, slopes[slot]), m.g.Const(0)
	}
	return columns, m.g.Substitute(atZero, id)[0]
}

// keepBest finishes a screenProgram, given the normal equations and the squares with the linear parameters at 0.
func (b *builder) keepBest(gradient []graph.ID, gram triangle, squares graph.ID) *screenProgram {
	g := b.g
	step, _ := factor(g, gram, zeros(g, len(gradient))).solve(gradient)
	x := b.read(0, b.Dim)
	for i, slot := range b.Linear {
		step[i] = b.clamp(slot, g.Neg(step[i]))
		x[slot] = step[i]
	}
	squares = g.Add(squares, g.Add(g.Scale(2, g.InnerProduct(gradient, step)), gram.quadratic(g, step)))
	// Columns that are nearly alike can leave a sum that is all rounding, in amplitudes that cancel.
	const rounding = 1e-10
	for i, row := range gram {
		squares = g.Add(squares, g.Scale(rounding, g.Mul(row[i], g.Square(step[i]))))
	}
	p := &screenProgram{best: b.reserve(b.Dim), least: b.reserve(1)}
	isBetter := g.Apply(graph.Less, squares, g.Param(p.least))
	b.keepIf(isBetter, p.best, x...)
	b.keepIf(isBetter, p.least, squares)
	p.Program = b.compile()
	return p
}

// Screen appends to some descents one for each of some problems and each batch of shapes, problem after problem.
// Its start is the batch's best shape for that problem, with the linear parameters solved for. It is NaN if none is finite.
func (w *Workspace) Screen(descents []Descent, problems []int, batches [][]Point) []Descent {
	var screen screener = direct{w}
	if w.SharesShapes() && len(problems) > 0 {
		screen = w.dictionary.fill(w, problems[0], batches)
	}
	p := screen.program()
	m := w.machine(p.Program)
	for some := range slices.Chunk(problems, m.Lanes()) {
		first := len(descents)
		descents = slices.Grow(descents, len(some)*len(batches))[:first+len(some)*len(batches)]
		screen.load(some)
		tried := 0
		for i, batch := range batches {
			kernel.Fill(m.Vector(p.least), math.Inf(1))
			kernel.Fill(m.Vectors[p.best*m.Lanes():][:w.Dim*m.Lanes()], math.NaN())
			for k := range batch {
				for _, slot := range w.Shape {
					kernel.Fill(m.Vector(slot), batch[k][slot])
				}
				screen.run(m, tried)
				tried++
			}
			for lane, problem := range some {
				d := &descents[first+lane*len(batches)+i]
				*d = Descent{Problem: problem}
				get(m, p.best, lane, d.X[:w.Dim])
			}
		}
	}
	return descents
}

// A screener is a way to feed a screenProgram.
type screener interface {
	program() *screenProgram
	// load puts some problems in the lanes.
	load(problems []int)
	// run tries the shape that is in the parameters' vectors, which has so many before it in the batches.
	run(m *spmd.Machine, shape int)
}

// A direct screener computes each shape in each problem's own rows.
type direct struct{ *Workspace }

func (d direct) program() *screenProgram    { return d.screening() }
func (d direct) load(problems []int)        { d.loadAll(d.machine(d.program().Program), problems) }
func (d direct) run(m *spmd.Machine, _ int) { m.Run() }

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
