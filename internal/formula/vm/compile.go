package vm

import (
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/graph"
)

// compiler emits each node when it is first asked for, so that one which is
// fused into all its users is never computed alone.
type compiler struct {
	*outline
	program *tape
	states  []nodeState // by ID
	loop    *loop       // being emitted; nil for what has no lanes
	loops   map[*loop]*loopState
	one     operand
}

type nodeState struct {
	uses     int32
	level    int32 // how many loops must end, one after another, before it is known
	register int32 // 0 until emitted; not used for what a loop computes
	external bool  // its register points at a column
}

type loopState struct {
	registers map[graph.ID]int32
	complex   map[complexCall]instruction
}

type complexCall struct {
	function *graph.ComplexFunction
	args     [3]graph.ID
}

// compile gives a spec its tape, and that its data.
func (m *Module) compile(spec Spec) *Program {
	p, roots := &Program{data: m.Data, gives: len(spec.Given) + len(spec.Inputs)}, spec.roots()
	p.prelude, p.scalarPrelude = m.newPrelude(spec, roots, true), m.newPrelude(spec, roots, false)
	spec.Inputs = slices.Concat(spec.Inputs, p.prelude.wanted())
	o := m.outline(spec, roots, p.scalarPrelude.wanted())
	p.tape = o.tape()
	p.columns, p.literals = make([]column, len(p.inputs)), make([]constant, len(p.blanks))
	for i, s := range p.inputs {
		p.columns[i], _ = m.column(o.nodes[s.place])
	}
	numbers := make([]float64, len(p.blanks))
	for i, s := range p.blanks {
		n := m.Graph.At(o.nodes[s.place])
		numbers[i] = n.Value()
		p.literals[i] = constant{int(s.at), numbers[i : i+1]}
		if n.Op == graph.Vector {
			p.literals[i].values = m.Graph.Vectors[n.Ref]
		}
	}
	return p
}

func (o *outline) compile() *tape {
	g, spec := o.g, o.Spec
	p := &tape{dim: o.dim, registers: make([]register, 1, 32), memory: o.dim, stages: make([]stage, 1)}
	c := compiler{outline: o, program: p, states: make([]nodeState, g.Len()), loops: map[*loop]*loopState{}}
	c.one = operand{at: c.constant(1)}
	c.allocate(1) // countCell
	c.allocate(1) // unwantedCell
	for _, id := range slices.Concat(spec.Given, spec.Inputs) {
		c.states[id] = nodeState{register: c.newRegister(register{}), external: true}
		p.given = append(p.given, c.states[id].register)
	}
	for _, id := range o.scalars {
		cell := c.allocate(1)
		c.states[id] = nodeState{register: c.newRegister(cell), external: true}
		p.scalarCells = append(p.scalarCells, cell.offset)
	}
	c.survey()

	for _, id := range spec.Values {
		p.values = append(p.values, c.cell(id).at)
	}
	for _, part := range slices.Backward(spec.Partials) {
		factor, rest := g.Const(1), part.Node
		if n := g.At(rest); n.Op == graph.Mul && g.At(n.Args[0]).Size == 1 {
			factor, rest = n.Args[0], n.Args[1]
		}
		p.partials = append(p.partials,
			partial{int32(part.Slot), int32(part.Count), c.cell(factor).at, c.cell(rest).at, int32(g.At(rest).Size)})
	}
	c.outputs(spec.Lanes)
	c.layOut()
	if spec.Hot {
		p.generate = sync.OnceFunc((&generator{tape: p, usualRows: o.usualRows}).generate) // some programs are only asked for their cost
	}
	return p
}

// survey counts uses, orders the loops and finds the columns.
func (c *compiler) survey() {
	for place, id := range c.nodes {
		state, n := &c.states[id], c.g.At(id)
		if c.sources[place] == fromColumn {
			state.register, state.external = c.newRegister(register{}), true
			c.program.inputs = append(c.program.inputs, socket{state.register, int32(place)})
		}
		if state.external {
			continue
		}
		for _, arg := range n.Operands() {
			c.states[arg].uses++
			state.level = max(state.level, c.states[arg].level)
		}
		if n.Op.Accumulates() {
			state.level++
		}
		for len(c.program.stages) <= int(state.level) {
			c.program.stages = append(c.program.stages, stage{})
		}
	}
	for _, id := range c.roots() {
		c.states[id].uses++
	}
}

// outputs computes each of lanes straight into the caller's slice, or else copies it there.
func (c *compiler) outputs(lanes []graph.ID) {
	if len(lanes) == 0 {
		return
	}
	defer c.enter(len(c.program.stages)-1, graph.Rows)()
	c.loop.outputs = true
	for _, id := range lanes {
		source := c.vector(id, graph.Shape{Size: 1, Space: graph.Rows})
		if _, temporary := c.loop.planes[source.at]; temporary {
			delete(c.loop.planes, source.at)
		} else {
			in := instruction{opcode: affine, a: source, s: c.one, t: c.negativeZero(), repeat: 1, width: 1}
			in.dst.at = c.newRegister(register{})
			c.loop.code, source = append(c.loop.code, in), in.dst
		}
		c.program.outputs = append(c.program.outputs, source.at)
	}
}

// enter makes the loop over space at a level the current one, until leave is called.
func (c *compiler) enter(level int, space graph.Space) (leave func()) {
	outer, loops := c.loop, &c.program.stages[level].loops
	i := slices.IndexFunc(*loops, func(l *loop) bool { return l.space == space })
	if i < 0 {
		i = len(*loops)
		l := &loop{space: space, planes: map[int32]int{}}
		if space != graph.Rows {
			l.nest = &nestPlan{nest: c.g.Nest(space)}
		}
		*loops = append(*loops, l)
		c.loops[l] = &loopState{map[graph.ID]int32{}, map[complexCall]instruction{}}
	}
	c.loop = (*loops)[i]
	return func() { c.loop = outer }
}

func (c *compiler) newRegister(r register) int32 {
	c.program.registers = append(c.program.registers, r)
	return int32(len(c.program.registers) - 1)
}

// allocate reserves memory; vectors start on a cache line.
func (c *compiler) allocate(size int) register {
	p := c.program
	if size > 1 {
		p.memory = roundUp(p.memory)
	}
	p.memory += size
	return register{p.memory - size, size}
}

func (c *compiler) constant(values ...float64) (cell int32) {
	offset := c.allocate(len(values)).offset
	c.program.constants = append(c.program.constants, constant{offset, values})
	return int32(offset)
}

// result returns a new register for a value of the given shape.
func (c *compiler) result(shape graph.Shape) operand {
	if !shape.HasLanes() {
		return operand{at: c.newRegister(c.allocate(shape.Size))}
	}
	r := c.newRegister(register{})
	c.loop.planes[r] = shape.Size
	return operand{r, stepOf(shape)}
}

func stepOf(shape graph.Shape) int32 { return int32(min(shape.Size-1, 1)) }

// cell returns where in memory a node without lanes starts.
func (c *compiler) cell(id graph.ID) operand {
	if c.g.Is(id, 1) {
		return c.one
	}
	r := c.value(id)
	return operand{int32(c.program.registers[r.at].offset), r.step}
}

// vector returns id as the vector argument of a kernel that computes a value of the given shape.
func (c *compiler) vector(id graph.ID, within graph.Shape) operand {
	if !c.g.Uniform(id, within) {
		return c.value(id)
	}
	if within.HasLanes() {
		within.Size = c.g.At(id).Size
	}
	return c.emit(instruction{opcode: fill, s: c.cell(id)}, within, id)
}

// value returns the register of a node, and emits its code the first time.
func (c *compiler) value(id graph.ID) operand {
	n := *c.g.At(id)
	r := c.states[id].register
	switch {
	case r != 0:
	case n.HasLanes():
		if r = c.loops[c.loop].registers[id]; r == 0 {
			r = c.compute(id, n)
			c.loops[c.loop].registers[id] = r
		}
	default:
		r = c.compute(id, n)
		c.states[id].register = r
	}
	return operand{r, stepOf(n.Shape)}
}

func (c *compiler) compute(id graph.ID, n graph.Node) int32 {
	switch {
	case c.isUnit(id):
		return c.newRegister(register{int(c.constant(n.Value())), 1})
	case n.Op == graph.Const || n.Op == graph.Vector:
		cells := c.allocate(n.Size)
		c.program.blanks = append(c.program.blanks, socket{int32(cells.offset), c.placeOf(id)})
		return c.newRegister(cells)
	case n.Op == graph.Param:
		return c.newRegister(register{int(n.Ref), n.Size})
	case n.Op == graph.Hold:
		return c.value(n.Args[0]).at
	case n.Op == graph.Count:
		return c.count(graph.Space(n.Ref))
	case n.Op == graph.Take && !n.HasLanes() && graph.Consecutive(c.g.Tables[n.Ref]):
		return c.newRegister(register{int(c.cell(n.Args[0]).at + c.g.Tables[n.Ref][0]), n.Size})
	case n.Op.Accumulates():
		return c.accumulate(id, n)
	case n.Op.ElementWise() && n.Size == 1 && !n.HasLanes():
		return c.scalar(id, n)
	case n.Op.Info().Whole != nil && n.HasLanes():
		return c.complexPart(id, n)
	case n.Op.ElementWise():
		return c.emit(c.fuse(n), n.Shape, id).at
	}
	return c.emit(c.move(n), n.Shape, id).at
}

// emit appends in, with a new register for its result, to the current loop or to the stage of id.
func (c *compiler) emit(in instruction, shape graph.Shape, id graph.ID) operand {
	in.dst = c.result(shape)
	in.repeat, in.width = 1, int32(shape.Size)
	code := &c.program.stages[c.states[id].level].code
	if shape.HasLanes() {
		code = &c.loop.code
		if !in.opcode.spansPlanes() && in.differsByPlane() {
			in.repeat, in.width = in.width, 1
		}
	}
	*code = append(*code, in)
	return in.dst
}

// differsByPlane reports whether the planes cannot be run as one long vector.
func (in *instruction) differsByPlane() bool {
	repeats := func(o operand) bool { return o.at != 0 && o.step == 0 }
	return in.s.step == 1 || in.t.step == 1 || repeats(in.a) || repeats(in.b) || repeats(in.c)
}

func (c *compiler) scalar(id graph.ID, n graph.Node) int32 {
	cells, operands := [3]int32{2: c.one.at}, n.Operands()
	// A product takes three factors, since most have a constant.
	if inner := c.g.At(n.Args[1]); n.Op == graph.Mul && c.g.At(n.Args[0]).Op == graph.Const && inner.Op == graph.Mul {
		operands = []graph.ID{inner.Args[0], inner.Args[1], n.Args[0]}
	}
	for i, arg := range operands {
		cells[i] = c.cell(arg).at
	}
	code := &c.program.stages[c.states[id].level].code
	if len(*code) == 0 || (*code)[len(*code)-1].opcode != scalars {
		*code = append(*code, instruction{opcode: scalars, repeat: 1, detail: &detail{}})
	}
	dst, run := c.allocate(1), (*code)[len(*code)-1].detail
	run.scalars = append(run.scalars, scalarOp{int32(dst.offset), cells[0], cells[1], cells[2], n.Op})
	return c.newRegister(dst)
}

// After the parameters come the constant 1, the number of rows, and a cell for sums that nothing reads.
func (p *tape) oneCell() int      { return p.dim }
func (p *tape) countCell() int    { return p.dim + 1 }
func (p *tape) unwantedCell() int { return p.dim + 2 }

func (c *compiler) count(space graph.Space) int32 {
	if space == graph.Rows {
		return c.newRegister(register{c.program.countCell(), 1})
	}
	return c.newRegister(register{int(c.constant(float64(turns(c.g.Nest(space))))), 1})
}
