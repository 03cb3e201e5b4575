package spmd

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/native"
	"github.com/langevin/langevin/internal/series"
)

// Machine runs a Program. It allocates nothing once it has met its longest problem.
type Machine struct {
	*Program
	// Vectors holds them end to end, so lane l of vector v is at v·Lanes() + l.
	Vectors []float64

	frame   *native.Frame
	cells   []float64   // of the columns
	views   [][]float64 // the columns, and then three for vectors that a kernel needs in every row
	rows    int
	version uint64
	holds   []int // each lane's problem

	series    series.Args
	sequences [1 + spareColumns][]float64 // of one lane: a result and its arguments
}

const (
	spareColumns = 3
	noProblem    = -1
)

// Lanes returns the number of problems that run at once.
func (p *Program) Lanes() int { return p.lanes }

// NewMachine returns a machine for p.
func (p *Program) NewMachine() *Machine {
	m := &Machine{Program: p, views: make([][]float64, p.columns+spareColumns), holds: make([]int, p.lanes)}
	if p.code != nil {
		m.frame = p.code.NewFrame(nil, p.columns)
		m.Vectors = m.frame.Vectors(p.vectors)
	} else {
		m.Vectors = memory.Aligned(p.vectors * p.lanes)
	}
	for _, c := range p.constants {
		kernel.Fill(m.at(c.place), c.value)
	}
	return m
}

// Vector returns one, with a number for each lane.
func (m *Machine) Vector(vector int) []float64 { return m.Vectors[vector*m.lanes:][:m.lanes] }

// Kept returns one of Spec.Kept from the last run, with a vector for each row.
func (m *Machine) Kept(i int) []float64 { return m.withRows(m.kept[i], 0) }

func (m *Machine) at(p place) []float64 {
	switch p.area {
	case inVector:
		return m.Vector(p.index)
	case inColumn:
		return m.views[p.index]
	}
	return nil
}

// Load puts one of a table's problems in a lane. If the last came from another table, all lanes must be loaded afresh.
func (m *Machine) Load(lane int, t *Table, problem int) {
	if m.version != t.version {
		m.turnTo(t)
	}
	if m.holds[lane] == problem {
		return
	}
	isFirst := m.holds[lane] == noProblem
	m.holds[lane] = problem
	for _, in := range m.inputs {
		if isFirst || !t.isCommon[in.source] {
			values := t.Column(in.source, problem)
			m.spread(m.views[in.column][lane:], values, values[len(values)-1])
		}
	}
	count, rows := &m.at(m.count)[lane], t.Rows(problem)
	if m.present.area != nowhere && (isFirst || *count != float64(rows)) {
		for row := range m.rows {
			m.at(m.present)[row*m.lanes+lane] = float64(min(max(rows-row, 0), 1))
		}
	}
	*count = float64(rows)
}

// spread writes some values to one lane of a column, and padding to the rest of its rows.
func (m *Machine) spread(lane, values []float64, padding float64) {
	at, stride := 0, m.lanes
	for _, v := range values {
		lane[at] = v
		at += stride
	}
	for ; at < len(lane); at += stride {
		lane[at] = padding
	}
}

func (m *Machine) turnTo(t *Table) {
	m.version, m.rows = t.version, t.longest
	for lane := range m.holds {
		m.holds[lane] = noProblem
	}
	size := m.rows * m.lanes
	if len(m.cells) < size*len(m.views) {
		m.cells = memory.Aligned(size * len(m.views))
	}
	for i := range m.views {
		m.views[i] = m.cells[i*size:][:size]
		if m.frame != nil && i < m.columns {
			m.frame.Aim(i, m.views[i])
		}
	}
}

// Run computes the program in every lane. One that has no problem gives numbers without meaning.
func (m *Machine) Run() {
	for i := range m.stages {
		s := &m.stages[i]
		if s.once != noRoutine {
			m.frame.Call(s.once, 0)
		}
		for _, vector := range s.cleared {
			clear(m.at(vector))
		}
		if s.eachRow != noRoutine {
			m.frame.Call(s.eachRow, m.rows*m.lanes)
		}
		for k := range s.calls {
			m.call(&s.calls[k])
		}
	}
	for _, c := range m.copies {
		copy(m.at(c.to), m.at(c.from))
	}
}

func (m *Machine) call(c *call) {
	switch to := m.at(c.to); {
	case c.op == graph.Total:
		m.total(to, m.withRows(c.args[0], 0))
	case c.sharesFirst:
		m.convolveAll(c)
	case c.op.Is(graph.Across):
		m.across(c)
	case c.to.area == inColumn:
		c.op.Run(to, m.withRows(c.args[0], 0), m.withRows(c.args[1], 1), m.withRows(c.args[2], 2))
	default:
		c.op.Run(to, m.at(c.args[0]), m.at(c.args[1]), m.at(c.args[2]))
	}
}

// withRows returns a column as it is, and a vector repeated down a spare one.
func (m *Machine) withRows(p place, spare int) []float64 {
	if p.area != inVector {
		return m.at(p)
	}
	column := m.views[m.columns+spare]
	for filled := copy(column, m.at(p)); filled < len(column); filled *= 2 {
		copy(column[filled:], column[:filled])
	}
	return column
}

func (m *Machine) total(sums, column []float64) {
	if m.present.area != nowhere {
		masked := m.views[m.columns+1]
		kernel.Mul(masked, column, m.at(m.present))
		column = masked
	}
	clear(sums)
	for row := range slices.Chunk(column, m.lanes) {
		kernel.Add(sums, sums, row)
	}
}

// Collect fills dst from the first rows of one lane of a column.
func (m *Machine) Collect(dst, column []float64, lane int) {
	for row := range dst {
		dst[row] = column[row*m.lanes+lane]
	}
}

// Vacate says that a lane's results are not wanted, until it is loaded again.
func (m *Machine) Vacate(lane int) { m.holds[lane] = noProblem }
