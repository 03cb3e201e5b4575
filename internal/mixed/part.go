package mixed

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
)

// partRows is about how many rows are worked on together, so that they stay in the cache.
const partRows = 1024

// A part is some whole components, with their rows one after another. Its effects are numbered in the same way.
type part struct {
	batch      vm.Batch
	components []component
	slots      []int
	// By source and then by row: an effect, or else a place among the fixed parameters.
	members  [][]int32
	cells    [][]int32 // by pair of sources, and then by row
	diagonal []int32   // the cell of each effect

	// isAbreast says that the components are many, small and alike, so that each takes a lane of a vector.
	isAbreast bool

	z []float64 // the modes
	// squares counts the cells of a full matrix for each component.
	squares int
	// By cell:
	hessian, factor, inverse []float64

	leastWork float64 // of a pass of Newton's method

	value    float64
	gradient []float64
}

type component struct {
	*linalg.Supernodal
	firstRow, endRow, firstEffect, firstCell, firstSquare int

	// height is the negative log density at the mode, and logRoot half the logarithm of the Hessian's determinant there.
	height, logRoot float64
	value           float64   // its negative log likelihood
	factored        []float64 // the Hessian that a large one was last factored for
	isInverted      bool

	length    float64 // of the step that is being tried
	decrement float64
	isDone    bool
}

func (c *component) effectsIn(v []float64) []float64 { return v[c.firstEffect:][:c.Size] }
func (c *component) cellsIn(v []float64) []float64   { return v[c.firstCell:][:c.Cells] }
func (c *component) squareIn(v []float64) []float64  { return v[c.firstSquare:][:c.Size*c.Size] }

func (m *Model) newParts(components []linalg.Component) (parts []*part) {
	numberOf := make([]int32, m.dim)
	for len(components) > 0 {
		p := &part{gradient: make([]float64, len(m.Fixed)+len(m.constants)), members: make([][]int32, len(m.members)), cells: make([][]int32, len(m.pairs))}
		var rows []int
		cells := 0
		for ; len(components) > 0 && (len(rows) < partRows || m.joinsRows); components = components[1:] {
			from := components[0]
			c := component{Supernodal: from.Supernodal, firstRow: len(rows), endRow: len(rows) + len(from.Rows), firstEffect: len(p.slots), firstCell: cells, firstSquare: p.squares}
			p.squares += c.Size * c.Size
			for i, slot := range from.Slots {
				numberOf[slot], p.diagonal = int32(i), append(p.diagonal, int32(cells+c.Cell(i, i)))
			}
			p.addRows(m, &c, from.Rows, numberOf)
			p.components, p.slots, rows, cells = append(p.components, c), append(p.slots, from.Slots...), append(rows, from.Rows...), cells+c.Cells
		}
		p.batch.Range(rows[0], len(rows))
		if !slices.IsSorted(rows) || rows[len(rows)-1] != rows[0]+len(rows)-1 {
			p.batch.List(rows, m.rows)
		}
		p.isAbreast = areAlike(p.components)
		p.z = make([]float64, len(p.slots))
		p.hessian, p.factor, p.inverse = make([]float64, cells), make([]float64, cells), make([]float64, cells)
		parts = append(parts, p)
	}
	return parts
}

func areAlike(components []component) bool {
	const fewest, mostEffects = 8, 8
	first := components[0].Supernodal
	differs := func(c component) bool { return c.Supernodal != first }
	return len(components) >= fewest && first.Size <= mostEffects && first.IsDense() && !slices.ContainsFunc(components, differs)
}

func (p *part) addRows(m *Model, c *component, rows []int, numberOf []int32) {
	for i, members := range m.members {
		for _, row := range rows {
			member := int32(m.placeOf[members[row]])
			if i < m.effects {
				member = int32(c.firstEffect) + numberOf[members[row]]
			}
			p.members[i] = append(p.members[i], member)
		}
	}
	for k, pair := range m.pairs {
		for _, row := range rows {
			p.cells[k] = append(p.cells[k], int32(c.firstCell+c.Cell(int(numberOf[m.members[pair[0]][row]]), int(numberOf[m.members[pair[1]][row]]))))
		}
	}
}

// A worker runs the programs of a model on one part at a time.
type worker struct {
	*Model
	*part
	runners [2][naturalValues + 1]vm.Runner
	machine *vm.Machine // that ran last

	fixed, point []float64 // the fixed parameters and then the constants; and the former by source
	grids        []*grid   // by component
	// Where rows are joined: the inputs for all of them, and the parameters that those are picked from.
	throughout      [][]float64
	bySlot          []float64
	inputs, outputs [][]float64
	plainTerms      []float64
	// By effect:
	slope, base, step, node, pull []float64
	scratch, heights, axes, skew  []float64

	// Where the components are abreast: Newton's step for each effect, and each component's logRoot.
	abreast          linalg.Abreast
	newton, logRoots []float64
}

func (m *Model) newWorker() *worker {
	w := &worker{Model: m, point: make([]float64, m.sources)}
	for care, programs := range m.programs {
		for t, program := range programs {
			w.runners[care][t].Program = program
		}
	}
	return w
}

func (w *worker) setFixed(fixed []float64) {
	w.fixed = append(append(w.fixed[:0], fixed...), w.constants...)
	for _, p := range w.plain {
		w.point[p.source] = fixed[p.place]
	}
}

// take turns to a part.
func (w *worker) take(p *part, fixed []float64) {
	w.part = p
	w.setFixed(fixed)
	for i := w.effects; i < len(p.members); i++ {
		kernel.Gather(w.input(i, p.batch.Len()), w.fixed, p.members[i])
	}
	for _, v := range [...]*[]float64{&w.slope, &w.base, &w.step, &w.node, &w.pull} {
		resize(v, len(p.z))
	}
}

func resize(v *[]float64, length int) []float64 {
	*v = slices.Grow((*v)[:0], length)[:length]
	return *v
}

func (w *worker) input(i, rows int) []float64 {
	for len(w.inputs) <= i {
		w.inputs = append(w.inputs, nil)
	}
	return resize(&w.inputs[i], rows)
}

// coefficient returns room for one that a weighted program is given.
func (w *worker) coefficient(i int) []float64 { return w.input(len(w.part.members)+i, w.batch.Len()) }

func (w *worker) setEffects(z []float64) {
	for i, members := range w.part.members[:w.effects] {
		kernel.Gather(w.input(i, len(members)), z, members)
	}
	if w.joinsRows {
		x := resize(&w.bySlot, len(w.placeOf))
		place(x, w.slots, z)
		place(x, w.Fixed, w.fixed)
		copy(x[w.dim:], w.constants)
		w.setThroughout(x)
	}
}

// setThroughout gives the operations across rows their inputs, from all the parameters and the constants. No coefficient passes through those.
func (w *worker) setThroughout(x []float64) {
	for len(w.throughout) < len(w.Model.members)+len(w.pairs) {
		w.throughout = append(w.throughout, make([]float64, len(w.Model.members[0])))
	}
	for i, members := range w.Model.members {
		kernel.Gather(w.throughout[i], x, members)
	}
}

func (w *worker) run(t task, rows *vm.Batch) (lanes [][]float64) {
	rows.Throughout = w.throughout
	for care := range w.runners {
		w.machine = w.runners[care][t].Machine()
		count := w.machine.Program().Lanes()
		for len(w.outputs) < count {
			w.outputs = append(w.outputs, nil)
		}
		for i := range count {
			resize(&w.outputs[i], rows.Len())
		}
		w.machine.Give(w.inputs)
		w.machine.Run(rows, w.point, w.outputs)
		lanes = w.outputs[:count]
		sum := 0.0
		for _, lane := range lanes {
			sum += kernel.Sum(lane)
		}
		for i := 0; t < termValues && i < len(w.plain); i++ {
			sum += w.machine.Value(i)
		}
		if t == termValues || !math.IsNaN(sum) || t == termsAndDerivatives && care == 0 && w.areUndefined(lanes, rows) {
			break
		}
	}
	return lanes
}

// areUndefined reports whether the term itself is not finite in every row in which one of some lanes is NaN, so that more care would not help.
func (w *worker) areUndefined(lanes [][]float64, rows *vm.Batch) bool {
	m, terms := w.runners[0][termValues].Machine(), resize(&w.plainTerms, rows.Len())
	m.Give(w.inputs)
	m.Run(rows, w.point, [][]float64{terms})
	for _, lane := range lanes {
		for row, v := range lane {
			if math.IsNaN(v) && kernel.IsFinite(terms[row]) {
				return false
			}
		}
	}
	return true
}

// differentiate runs a weighted program. It adds the derivatives in the fixed parameters to the part's gradient, and those in the effects to slope.
func (w *worker) differentiate(t task, slope []float64) {
	for i, lane := range w.run(t, &w.batch) {
		if i < w.effects {
			scatter(slope, w.part.members[i], lane)
		} else {
			scatter(w.gradient, w.part.members[i], lane)
		}
	}
	for i, p := range w.plain {
		w.gradient[p.place] += w.machine.Value(i)
	}
}

// scatter sums each run of one place in a register, since neighbouring rows mostly share it.
func scatter(dst []float64, places []int32, values []float64) {
	last, sum := places[0], 0.0
	for i, place := range places {
		if place != last {
			dst[last] += sum
			last, sum = place, 0
		}
		sum += values[i]
	}
	dst[last] += sum
}

// heightOf returns a component's negative log density, given its rows' terms at z.
func (c *component) heightOf(terms, z []float64) (height float64) {
	for _, term := range terms[c.firstRow:c.endRow] {
		height += term
	}
	for _, v := range c.effectsIn(z) {
		height += v * v / 2
	}
	return height
}
