package vm

import (
	"github.com/langevin/langevin/internal/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// Machine runs a Program. It owns its memory, and allocates nothing once warm.
type Machine struct {
	program   *Program
	memory    []float64
	registers [][]float64
	columns   [][]float64 // the batch's
	given     [][]float64
	walkers   map[*nestPlan]*walker
	scratch   [3]float64

	// The current block: rows of batch from at, or turns of a nest depth counters deep.
	batch *Batch
	at    int
	block *nestBlock
	depth int
}

// NewMachine returns a machine for p.
func (p *Program) NewMachine() *Machine {
	m := &Machine{
		program:   p,
		memory:    memory.Aligned(p.memory),
		registers: make([][]float64, len(p.registers)),
		columns:   make([][]float64, len(p.columns)),
	}
	for i, r := range p.registers {
		m.registers[i] = m.memory[r.offset : r.offset+r.size]
	}
	for _, c := range p.constants {
		copy(m.memory[c.offset:], c.values)
	}
	return m
}

// Program returns what m runs.
func (m *Machine) Program() *Program { return m.program }

// Give supplies the columns of Spec.Given, each with a value for every row of the batch.
func (m *Machine) Give(columns [][]float64) { m.given = columns }

// Value returns one of Spec.Values from the last run.
func (m *Machine) Value(i int) float64 { return m.memory[m.program.values[i]] }

// Gradient overwrites grad with Spec.Partials from the last run.
func (m *Machine) Gradient(grad []float64) {
	clear(grad)
	memory := m.memory
	for _, p := range m.program.partials {
		factor := memory[p.factor]
		if p.count == 1 {
			grad[p.slot] += factor * memory[p.cell]
		} else if dst := grad[p.slot:][:p.count]; p.size == 1 {
			kernel.Affine(dst, dst, 1, factor*memory[p.cell])
		} else {
			kernel.AddScaled(dst, memory[p.cell:], factor, dst)
		}
	}
}

// Run evaluates the program at x over the batch, and writes Spec.Lanes to lanes.
func (m *Machine) Run(batch *Batch, x []float64, lanes [][]float64) {
	p := m.program
	copy(m.memory[:p.dim], x)
	m.memory[p.countCell()] = float64(batch.count)
	m.batch = batch
	batch.Work += p.Cost(batch.count)
	for i := range p.columns {
		m.columns[i] = batch.column(p.columns[i].column)
	}
	for i := range p.stages {
		stage := &p.stages[i]
		m.execute(stage.code, 1)
		for _, l := range stage.loops {
			for _, r := range l.sums {
				clear(m.memory[r.offset : r.offset+r.size])
			}
			if l.nest == nil {
				m.runRows(l, lanes)
			} else {
				m.runNest(l)
			}
		}
	}
}

func (m *Machine) runRows(l *loop, lanes [][]float64) {
	p := m.program
	m.block = nil
	for m.at = 0; m.at < m.batch.count; m.at += l.block {
		for i := range p.columns {
			m.registers[p.columns[i].register] = m.columns[i][m.at:]
		}
		for i, r := range p.given {
			m.registers[r] = m.given[i][m.at:]
		}
		if l.outputs {
			for i, r := range p.outputs {
				m.registers[r] = lanes[i][m.at:]
			}
		}
		m.execute(l.code, min(l.block, m.batch.count-m.at))
	}
}

func (m *Machine) runNest(l *loop) {
	m.depth = len(l.nest.nest)
	if l.nest.turns <= cachedTurns {
		for i := range l.nest.blocks {
			m.block = &l.nest.blocks[i]
			m.execute(l.code, m.block.lanes)
		}
		return
	}
	if m.walkers == nil {
		m.walkers = map[*nestPlan]*walker{}
	}
	if m.walkers[l.nest] == nil {
		m.walkers[l.nest] = l.nest.newWalker()
	}
	for m.block = range l.nest.walk(l.block, m.walkers[l.nest]) {
		m.execute(l.code, m.block.lanes)
	}
}

// execute runs code on one block. Each plane of a register holds lanes numbers, end to end.
func (m *Machine) execute(code []instruction, lanes int) {
	registers, memory := m.registers, m.memory
	for i := range code {
		in := &code[i]
		n := int(in.width) * lanes
		for plane := range int(in.repeat) {
			vector := func(o operand) []float64 { return registers[o.at][plane*n*int(o.step):][:n] }
			number := func(o operand) float64 { return memory[int(o.at)+plane*int(o.step)] }
			switch in.opcode {
			case scalars:
				m.scalars(in.scalars)
			case fill:
				kernel.Fill(vector(in.dst), number(in.s))
			case add:
				kernel.Add(vector(in.dst), vector(in.a), vector(in.b))
			case mul:
				kernel.Mul(vector(in.dst), vector(in.a), vector(in.b))
			case affine:
				kernel.Affine(vector(in.dst), vector(in.a), number(in.s), number(in.t))
			case addScaled:
				kernel.AddScaled(vector(in.dst), vector(in.a), number(in.s), vector(in.b))
			case combine:
				kernel.Combine(vector(in.dst), vector(in.a), number(in.s), vector(in.b), number(in.t))
			case mulAdd:
				kernel.MulAdd(vector(in.dst), vector(in.a), vector(in.b), vector(in.c))
			case squareAffine:
				kernel.SquareAffine(vector(in.dst), vector(in.a), number(in.s), number(in.t))
			case exp:
				kernel.Exp(vector(in.dst), vector(in.a), number(in.s))
			case sum:
				memory[int(in.s.at)+plane] += kernel.Sum(vector(in.a))
			case dot:
				memory[int(in.s.at)+plane] += kernel.Dot(vector(in.a), vector(in.b))
			case apply:
				optional := func(o operand) []float64 { return registers[o.at][plane*n*int(o.step):] }
				in.op.Run(vector(in.dst), vector(in.a), optional(in.b), optional(in.c))
			default:
				m.move(in, lanes)
			}
		}
	}
}

func (m *Machine) scalars(code []scalarOp) {
	memory := m.memory
	for i := range code {
		switch in := &code[i]; in.op {
		case graph.Mul:
			memory[in.dst] = memory[in.a] * memory[in.b]
		case graph.Add:
			memory[in.dst] = memory[in.a] + memory[in.b]
		case graph.Recip:
			memory[in.dst] = 1 / memory[in.a]
		default:
			m.scratch = [3]float64{memory[in.a], memory[in.b], memory[in.c]}
			memory[in.dst] = in.op.Of(&m.scratch)
		}
	}
}
