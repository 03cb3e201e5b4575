package vm

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
)

// fuse chooses the kernel for an element-wise node, taking in its arguments' work where one can.
func (c *compiler) fuse(n graph.Node) instruction {
	a, b := n.Args[0], n.Args[1]
	vector := func(id graph.ID) operand { return c.vector(id, n.Shape) }
	switch uniform := c.g.Uniform(a, n.Shape); {
	case n.Op == graph.Mul && uniform:
		return c.fuseAffine(c.cell(a), b, c.negativeZero(), n.Shape)
	case n.Op == graph.Mul:
		return instruction{opcode: mul, a: vector(a), b: vector(b)}
	case n.Op == graph.Add && uniform:
		s, v := c.scaled(b)
		return c.fuseAffine(s, v, c.cell(a), n.Shape)
	case n.Op == graph.Add:
		return c.fuseAdd(a, b, n.Shape)
	case n.Op == graph.Exp:
		s, v := c.scaled(a)
		return instruction{opcode: exp, op: n.Op, a: vector(v), s: s}
	}
	var args [3]operand
	for i, arg := range n.Operands() {
		args[i] = vector(arg)
	}
	return instruction{opcode: apply, op: n.Op, a: args[0], b: args[1], c: args[2]}
}

// complexPart returns the register of one part of a function whose kernel gives both at once.
func (c *compiler) complexPart(id graph.ID, n graph.Node) int32 {
	key := complexCall{n.Op.Info().Whole, n.Args}
	in, known := c.loops[c.loop].complex[key]
	if !known {
		in = c.fuse(n)
		if n.Size > 1 && in.differsByPlane() {
			return c.emit(in, n.Shape, id).at
		}
		in.opcode, in.c = bothParts, c.result(n.Shape)
		in.dst = c.emit(in, n.Shape, id)
		c.loops[c.loop].complex[key] = in
	}
	if n.Op.Info().Part == 1 {
		return in.c.at
	}
	return in.dst.at
}

// negativeZero is the addend that changes nothing, not even the sign of a zero.
func (c *compiler) negativeZero() operand { return operand{at: c.constant(math.Copysign(0, -1))} }

func (c *compiler) fuseAffine(s operand, v graph.ID, t operand, shape graph.Shape) instruction {
	if x, y, ok := c.product(v); ok && x == y && c.states[v].uses == 1 {
		return instruction{opcode: squareAffine, a: c.vector(x, shape), s: s, t: t}
	}
	return instruction{opcode: affine, a: c.vector(v, shape), s: s, t: t}
}

func (c *compiler) fuseAdd(a, b graph.ID, shape graph.Shape) instruction {
	s, u := c.scaled(a)
	t, v := c.scaled(b)
	switch {
	case u != a && v != b:
		return instruction{opcode: combine, a: c.value(u), s: s, b: c.value(v), t: t}
	case u != a:
		return instruction{opcode: addScaled, a: c.value(u), s: s, b: c.value(b)}
	case v != b:
		return instruction{opcode: addScaled, b: c.value(a), a: c.value(v), s: t}
	}
	for range 2 {
		if x, y, ok := c.product(b); ok && c.states[b].uses == 1 {
			return instruction{opcode: mulAdd, c: c.vector(a, shape), a: c.value(x), b: c.value(y)}
		}
		a, b = b, a
	}
	return instruction{opcode: add, a: c.value(a), b: c.value(b)}
}

// fusible reports whether a user may take over a node's work. What depends on the
// data alone is rounded step by step, as written, unless the step is exact.
func (c *compiler) fusible(id graph.ID) bool {
	n := c.g.At(id)
	return n.Op == graph.Mul && !c.states[id].external && (n.Varies || c.g.Is(n.Args[0], -1))
}

// scaled splits a vector into a number, or one for each plane, and the rest.
func (c *compiler) scaled(id graph.ID) (operand, graph.ID) {
	if n := c.g.At(id); c.fusible(id) && c.g.Uniform(n.Args[0], n.Shape) {
		return c.cell(n.Args[0]), n.Args[1]
	}
	return c.one, id
}

// product splits a product of two vectors.
func (c *compiler) product(id graph.ID) (a, b graph.ID, ok bool) {
	n := c.g.At(id)
	return n.Args[0], n.Args[1], c.fusible(id) && !c.g.Uniform(n.Args[0], n.Shape)
}

// move chooses the instruction for a node that makes lanes or rearranges planes.
func (c *compiler) move(n graph.Node) instruction {
	source := n.Args[0]
	switch n.Op {
	case graph.Ones:
		return instruction{opcode: fill, s: c.one}
	case graph.Counter:
		return instruction{opcode: counter, detail: c.lookups(n.Ref)}
	case graph.Gather:
		return instruction{opcode: gather, a: c.value(source), detail: c.lookups(n.Ref)}
	case graph.PairDot:
		return instruction{opcode: pairDot, a: c.value(source), b: c.value(n.Args[1]), detail: c.lookups(c.g.Pairings[n.Ref][:]...)}
	case graph.Dot:
		return c.withMatrix(instruction{opcode: matrixDot, a: c.value(source)}, n.Ref, n.Size)
	case graph.Take:
		return instruction{opcode: take, a: c.value(source), detail: &detail{table: c.g.Tables[n.Ref], repeats: repeatsOf(c.g.Tables[n.Ref])}}
	}
	table := c.g.Tables[n.Ref]
	if n.Size > 1 || !n.HasLanes() {
		return instruction{opcode: put, a: c.value(source), detail: &detail{table: table}}
	}
	weights, rest := c.g.Factor(source)
	if c.g.At(weights).Size < len(table) || c.g.At(rest).Size < len(table) {
		ones := c.newRegister(register{int(c.constant(slices.Repeat([]float64{1}, len(table))...)), len(table)})
		return instruction{opcode: weigh, a: c.value(source), b: operand{at: ones}, detail: &detail{terms: len(table)}}
	}
	return instruction{opcode: weigh, a: c.value(rest), b: c.value(weights), detail: &detail{terms: len(table)}}
}

// repeatsOf returns table as runs of equal entries, or nil if they are too short to pay.
func repeatsOf(table []int32) (runs []kernel.Run) {
	const shortestRun = 4 // on average
	for _, entry := range table {
		if last := len(runs) - 1; last >= 0 && runs[last].Start == entry {
			runs[last].Len++
			continue
		}
		runs = append(runs, kernel.Run{Start: entry, Len: 1})
		if len(runs) > len(table)/shortestRun {
			return nil
		}
	}
	return runs
}

// withMatrix gives in one of the data's matrices and, to multiply it by several planes, room to transpose a block.
func (c *compiler) withMatrix(in instruction, ref int32, planes int) instruction {
	in.detail = &detail{matrix: c.formOf(ref)}
	if in.opcode == matrixDot && planes > 1 && !in.matrix.isSparse {
		in.c = c.result(graph.Shape{Size: in.matrix.cols, Space: graph.Rows})
	}
	return in
}

func (c *compiler) lookups(refs ...int32) *detail {
	d := &detail{}
	for i, ref := range refs {
		d.lookups[i].Lookup = c.g.Lookups[ref]
		if c.loop.nest != nil {
			d.lookups[i].runs = c.loop.nest.track(ref, d.lookups[i].Affine)
		}
	}
	return d
}

// accumulate emits a sum over lanes into the loop that ends just before its stage.
func (c *compiler) accumulate(id graph.ID, n graph.Node) int32 {
	source := n.Args[0]
	from := c.g.At(source).Shape
	defer c.enter(int(c.states[id].level)-1, from.Space)()
	var in instruction
	switch n.Op {
	case graph.Total:
		in = c.total(source, from)
	case graph.Scatter:
		in = instruction{opcode: scatter, a: c.value(source), detail: c.lookups(n.Ref)}
	case graph.DotBack:
		in = c.withMatrix(instruction{opcode: matrixBack, a: c.value(source)}, n.Ref, from.Size)
	case graph.PairBack:
		in = instruction{opcode: pairBack, a: c.value(source), b: c.value(n.Args[1]), detail: c.lookups(c.g.Pairings[n.Ref][:]...)}
	}
	sums := c.allocate(n.Size)
	in.dst = operand{at: c.newRegister(sums)}
	in.repeat, in.width = 1, int32(from.Size)
	if !in.opcode.spansPlanes() {
		in.repeat, in.width, in.s = in.width, 1, operand{int32(sums.offset), 1}
	}
	c.loop.code, c.loop.sums = append(c.loop.code, in), append(c.loop.sums, sums)
	return in.dst.at
}

func (c *compiler) total(source graph.ID, from graph.Shape) instruction {
	in := instruction{opcode: sum}
	if a, b, ok := c.product(source); ok && c.states[source].uses == 1 {
		in = instruction{opcode: dot, a: c.value(a), b: c.value(b)}
	} else {
		in.a = c.value(source)
	}
	if in.a.step < in.b.step {
		in.a, in.b = in.b, in.a
	}
	if from.Size == 1 || in.b.step == 1 {
		return in
	}
	if in.opcode == sum {
		in.b = c.emit(instruction{opcode: fill, s: c.one}, graph.Shape{Size: 1, Space: from.Space}, source)
	}
	in.opcode, in.c = planeDots, c.result(graph.Shape{Size: from.Size})
	return in
}

// fuseMoments finds products that are only summed, alone or times other vectors, and takes those
// sums in one pass. Most gradients end so: a residual times a term, times the term's few features.
func (c *compiler) fuseMoments(l *loop) []instruction {
	users := map[int32][]int{}
	for i, in := range l.code {
		for _, o := range [...]operand{in.a, in.b, in.c} {
			users[o.at] = append(users[o.at], i)
		}
	}
	const gone = -1
	unwanted := int32(c.program.unwantedCell())
	for i, product := range l.code {
		_, temporary := l.planes[product.dst.at]
		if product.opcode != mul || product.repeat*product.width != 1 || !temporary {
			continue
		}
		fused := instruction{opcode: moments, repeat: 1, width: 1, a: product.a, b: product.b, c: product.a, dst: product.a,
			detail: &detail{cells: [3]int32{unwanted, unwanted, unwanted}}}
		factors, readers := []*operand{&fused.c, &fused.dst}, users[product.dst.at]
		fits := !slices.ContainsFunc(readers, func(j int) bool {
			switch in := l.code[j]; {
			case in.opcode == sum && in.repeat == 1:
				fused.cells[0] = in.s.at
			case in.opcode == dot && in.repeat == 1 && in.a != in.b && len(factors) > 0:
				fused.cells[3-len(factors)] = in.s.at
				*factors[0], factors = operand{at: in.a.at + in.b.at - product.dst.at}, factors[1:]
			default:
				return true
			}
			return false
		})
		if fits && len(readers) > 0 {
			for _, j := range append(readers, i) {
				l.code[j].repeat = gone
			}
			l.code[slices.Max(readers)] = fused
			delete(l.planes, product.dst.at)
		}
	}
	return slices.DeleteFunc(l.code, func(in instruction) bool { return in.repeat == gone })
}
