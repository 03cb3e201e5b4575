package vm

import (
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/native"
)

// Machine runs a Program. It owns its memory, and allocates nothing once warm.
type Machine struct {
	program                       *Program
	memory                        []float64
	registers                     [][]float64
	columns                       [][]float64 // the batch's
	given                         [][]float64
	supplied                      [][]float64 // those, and then the results of the preludeRunner
	preludeRunner, scalarOverture *preludeRunner
	lone                          Batch
	code                          [][]call // for each stage, and then for each of its loops
	walkers                       map[*nestPlan]*walker
	wide                          *wide
	frame                         *native.Frame
	scratch                       [3]float64

	// The current block: rows of batch from at, or turns of a nest depth counters deep.
	batch *Batch
	at    int
	block *nestBlock
	depth int

	// The operands of an instruction that runs plane by plane.
	plane int
	views [4][]float64
}

// NewMachine returns a machine for p.
func (p *Program) NewMachine() *Machine {
	if p.generate != nil {
		p.generate()
	}
	m := &Machine{
		program:   p,
		memory:    memory.Aligned(p.memory),
		registers: make([][]float64, len(p.registers)),
		columns:   make([][]float64, len(p.columns)),
	}
	m.preludeRunner, m.scalarOverture = p.prelude.newRunner(p.data), p.scalarPrelude.newRunner(p.data)
	for i, r := range p.registers {
		m.registers[i] = m.memory[r.offset : r.offset+r.size]
	}
	if p.native != nil {
		m.frame = p.native.NewFrame(m.memory, p.native.streams)
	}
	for _, constants := range [...][]constant{p.constants, p.literals} {
		for _, c := range constants {
			copy(m.memory[c.offset:], c.values)
		}
	}
	for _, stage := range p.stages {
		m.code = append(m.code, m.link(stage.code))
		for _, l := range stage.loops {
			m.code = append(m.code, m.link(l.code))
		}
	}
	return m
}

// Program returns what m runs.
func (m *Machine) Program() *Program { return m.program }

// Give supplies the columns of Spec.Given or Spec.Inputs, each with a value for every row of the batch.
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
	halt.Check(p.data.Until)
	copy(m.memory[:p.dim], x)
	m.memory[p.countCell()] = float64(batch.count)
	m.batch = batch
	batch.Work += p.ownCost(batch.count)
	if m.preludeRunner != nil || m.scalarOverture != nil {
		m.runPreludes(x)
	}
	batch.gatherRows(p)
	for i, c := range p.columns {
		m.columns[i] = batch.column(c)
	}
	code := m.code
	for i := range p.stages {
		m.execute(code[0], 1)
		code = code[1:]
		for _, l := range p.stages[i].loops {
			for _, r := range l.sums {
				clear(m.memory[r.offset : r.offset+r.size])
			}
			if l.nest == nil {
				m.runRows(l, code[0], lanes)
			} else {
				m.runNest(l, code[0])
			}
			code = code[1:]
		}
	}
}

func (m *Machine) runPreludes(x []float64) {
	if m.preludeRunner != nil {
		m.supplied = append(append(m.supplied[:0], m.given[:m.program.gives]...), m.preludeRunner.play(m.batch, x, m.given)...)
	}
	if m.scalarOverture != nil {
		m.lone = Batch{count: 1}
		for i, result := range m.scalarOverture.play(&m.lone, x, nil) {
			m.memory[m.program.scalarCells[i]] = result[0]
		}
		m.batch.Work += m.lone.Work
	}
}

func (m *Machine) runRows(l *loop, code []call, lanes [][]float64) {
	p, given := m.program, m.given
	if m.preludeRunner != nil {
		given = m.supplied
	}
	m.block = nil
	for m.at = 0; m.at < m.batch.count; m.at += l.block {
		for i, input := range p.inputs {
			m.registers[input.at] = m.columns[i][m.at:]
		}
		for i, r := range p.given {
			m.registers[r] = given[i][m.at:]
		}
		if l.outputs {
			for i, r := range p.outputs {
				m.registers[r] = lanes[i][m.at:]
			}
		}
		m.execute(code, min(l.block, m.batch.count-m.at))
	}
}

func (m *Machine) runNest(l *loop, code []call) {
	m.depth = len(l.nest.nest)
	if l.nest.turns <= cachedTurns {
		for i := range l.nest.blocks {
			m.block = &l.nest.blocks[i]
			m.execute(code, m.block.lanes)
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
		halt.Check(m.program.data.Until)
		m.execute(code, m.block.lanes)
	}
}

// execute runs code on one block. Each plane of a register holds lanes numbers, end to end.
func (m *Machine) execute(code []call, lanes int) {
	for i := 0; i < len(code); i++ {
		c := &code[i]
		switch n := c.width * lanes; c.opcode {
		case routine:
			for k, s := range c.from.streams {
				m.frame.Aim(k, m.registers[s.register][int(s.plane)*lanes:][:lanes])
			}
			m.frame.Call(c.from.routine, lanes)
		case scalars:
			m.scalars(c.from.scalars)
		case fill:
			kernel.Fill((*c.dst)[:n], *c.s)
		case add:
			kernel.Add((*c.dst)[:n], *c.a, *c.b)
		case mul:
			kernel.Mul((*c.dst)[:n], *c.a, *c.b)
		case affine:
			kernel.Affine((*c.dst)[:n], *c.a, *c.s, *c.t)
		case addScaled:
			kernel.AddScaled((*c.dst)[:n], *c.a, *c.s, *c.b)
		case combine:
			kernel.Combine((*c.dst)[:n], *c.a, *c.s, *c.b, *c.t)
		case mulAdd:
			kernel.MulAdd((*c.dst)[:n], *c.a, *c.b, *c.c)
		case squareAffine:
			kernel.SquareAffine((*c.dst)[:n], *c.a, *c.s, *c.t)
		case exp:
			kernel.Exp((*c.dst)[:n], *c.a, *c.s)
		case sum:
			*c.s += kernel.Sum((*c.a)[:n])
		case dot:
			*c.s += kernel.Dot((*c.a)[:n], (*c.b)[:n])
		case moments:
			ab, abc, abd := kernel.Moments((*c.a)[:n], *c.b, *c.c, *c.dst)
			cells := &c.from.cells
			m.memory[cells[0]] += ab
			m.memory[cells[1]] += abc
			m.memory[cells[2]] += abd
		case apply:
			c.from.op.Run((*c.dst)[:n], *c.a, *c.b, *c.c)
		case firstPlane:
			m.plane = 0
			m.aim(&code[i+1], lanes)
		case nextPlane:
			m.plane++
			if m.plane < int(c.from.repeat) {
				m.aim(&code[i-1], lanes)
				i -= 2
			}
		default:
			m.move(c.from, lanes)
		}
	}
}

func (m *Machine) scalars(code []scalarOp) {
	memory := m.memory
	for i := range code {
		switch in := &code[i]; in.op {
		case graph.Mul:
			memory[in.dst] = memory[in.a] * memory[in.b] * memory[in.c]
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
