package vm

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/native"
)

// The tape pays for a call and a trip through memory at each instruction. So each run of
// instructions that package native can state becomes one routine, and the tape keeps the rest.

// Limits, in planes and in machine instructions for one register of lanes.
const (
	mostPlanes      = 16
	mostScalarWork  = 64 // of a function of a short vector, past which its kernel is quicker
	longestRoutine  = 600
	longestProgram  = 30_000
	streamingBlock  = 4096 // lanes, for a loop that keeps nothing in memory
	bundleRegisters = 4
)

// A stream is a plane of a register.
type stream struct{ register, plane int32 }

// A generator replaces runs of a program's instructions by routines.
type generator struct {
	*compiler
	assembler *native.Assembler
	size      int
}

// generate leaves the tape as it is if there can be no machine code.
func (c *compiler) generate() {
	p := c.program
	g := generator{compiler: c, assembler: native.NewAssembler()}
	if g.assembler == nil || p.memory > native.MostCells {
		return
	}
	stages := slices.Clone(p.stages)
	for i := range stages {
		s := &stages[i]
		s.code, s.loops = g.replace(s.code, nil), slices.Clone(s.loops)
		for k, l := range s.loops {
			s.loops[k] = new(*l)
			s.loops[k].code = g.replace(l.code, l)
			if c.isStreaming(s.loops[k].code, l) {
				s.loops[k].block = streamingBlock
			}
		}
	}
	if g.size == 0 {
		return
	}
	if p.native = g.assembler.Finish(); p.native != nil {
		p.stages = stages
	}
}

func (c *compiler) isStreaming(code []instruction, l *loop) bool {
	return l.nest == nil && len(code) == 1 && code[0].opcode == routine
}

// sizeOf estimates an instruction's length as machine code, or returns 0 if it must stay on the tape.
func sizeOf(in *instruction, hasLanes bool) int {
	planes, each := int(in.repeat*in.width), 1
	switch in.opcode {
	case scalars:
		return in.scalars[0].op.Info().Inline.Size
	case apply, exp:
		each = in.op.Info().Inline.Size
	case take, put:
		planes = max(planes, len(in.table))
	case weigh:
		planes = in.terms
	case counter, gather, scatter, matrixDot, matrixBack, pairDot, pairBack, faddeeva:
		return 0
	}
	if planes > mostPlanes || !hasLanes && planes > 1 && planes*each > mostScalarWork {
		return 0
	}
	return planes * each
}

// replace returns the code of a loop, or of a stage if that is nil, with routines in it.
func (g *generator) replace(code []instruction, l *loop) (replaced []instruction) {
	code = splitScalars(code)
	lastUse := map[int32]int{}
	for i, in := range code {
		for _, o := range [...]operand{in.a, in.b, in.c, in.dst} {
			lastUse[o.at] = i
		}
	}
	for first := 0; first < len(code); {
		end, size := first, 0
		for ; end < len(code) && sizeOf(&code[end], l != nil) > 0 && (size < longestRoutine || l == nil) && g.size+size < longestProgram; end++ {
			size += sizeOf(&code[end], l != nil)
		}
		if end-first < 2 {
			replaced, first = appendJoined(replaced, code[first]), first+1
			continue
		}
		isWanted := func(r int32) bool {
			_, isTemporary := g.loops[l].planes[r]
			return !isTemporary || lastUse[r] >= end
		}
		replaced, g.size = append(replaced, g.routine(code[first:end], l, isWanted)), g.size+size
		first = end
	}
	return replaced
}

// splitScalars gives each scalar operation an instruction, and appendJoined undoes that.
func splitScalars(code []instruction) (split []instruction) {
	for _, in := range code {
		if in.opcode != scalars {
			split = append(split, in)
			continue
		}
		details := make([]detail, len(in.scalars))
		for i := range details {
			details[i].scalars = in.scalars[i : i+1 : i+1]
			split = append(split, instruction{opcode: scalars, repeat: 1, detail: &details[i]})
		}
	}
	return split
}

func appendJoined(code []instruction, in instruction) []instruction {
	if last := len(code) - 1; last >= 0 && in.opcode == scalars && code[last].opcode == scalars {
		code[last].scalars = append(code[last].scalars, in.scalars...)
		return code
	}
	return append(code, in)
}

func (g *generator) routine(code []instruction, l *loop, isWanted func(register int32) bool) instruction {
	d := &detail{}
	describe := func(b *native.Body) {
		t := translator{Body: b, program: g.program, detail: d, hasLanes: l != nil, isWanted: isWanted, known: map[stream]native.Bundle{}}
		for i := range code {
			t.translate(&code[i])
		}
	}
	if l == nil {
		d.routine = g.assembler.Scalars(describe)
	} else if l.nest == nil {
		d.routine = g.assembler.Loop(min(l.block, g.Data.Len), describe)
	} else {
		d.routine = g.assembler.Loop(l.block, describe)
	}
	g.program.streams = max(g.program.streams, len(d.streams))
	return instruction{opcode: routine, repeat: 1, detail: d}
}

// A translator states instructions in one body. Without lanes, each plane of a register is a cell.
type translator struct {
	*native.Body
	*detail
	program  *Program
	hasLanes bool
	isWanted func(register int32) bool
	known    map[stream]native.Bundle
}

func (t *translator) streamOf(s stream) int {
	if !slices.Contains(t.streams, s) {
		t.streams = append(t.streams, s)
	}
	return slices.Index(t.streams, s)
}

func (t *translator) cell(o operand, plane int32) native.Bundle {
	return native.Bundle{t.Cell(int(o.at + plane*o.step))}
}

// member returns a plane of a register that has no lanes, as an operand that names its cell.
func (t *translator) member(o operand) operand {
	return operand{int32(t.program.registers[o.at].offset), 1}
}

func (t *translator) read(o operand, plane int32) native.Bundle {
	if !t.hasLanes {
		return t.cell(t.member(o), plane)
	}
	s := stream{o.at, plane * o.step}
	if t.known[s] == nil {
		t.known[s] = t.Load(t.streamOf(s))
	}
	return t.known[s]
}

func (t *translator) write(o operand, plane int32, values native.Bundle) {
	if !t.hasLanes {
		t.SetCell(int(t.member(o).at+plane), values[0])
		return
	}
	s := stream{o.at, plane}
	if t.known[s] = values; t.isWanted(o.at) {
		t.Store(t.streamOf(s), values)
	}
}

func (t *translator) translate(in *instruction) {
	planes := in.repeat * in.width
	switch in.opcode {
	case scalars:
		t.scalar(in.scalars[0])
	case sum, dot:
		for plane := range planes {
			var factor native.Bundle
			if in.opcode == dot {
				factor = t.read(in.b, plane)
			}
			t.Accumulate(int(in.s.at+plane*in.s.step), t.read(in.a, plane), factor)
		}
	case moments:
		product := t.Apply(native.Mul, t.read(in.a, 0), t.read(in.b, 0))
		for i, factor := range [...]native.Bundle{nil, t.read(in.c, 0), t.read(in.dst, 0)} {
			if cell := int(in.cells[i]); cell != t.program.unwantedCell() {
				t.Accumulate(cell, product, factor)
			}
		}
	case planeDots:
		for plane := range planes {
			t.Accumulate(int(t.member(in.dst).at+plane), t.read(in.a, plane), t.read(in.b, 0))
		}
	case weigh:
		total := t.Apply(native.Mul, t.read(in.a, 0), t.cell(t.member(in.b), 0))
		for plane := int32(1); int(plane) < in.terms; plane++ {
			total = t.Apply(native.MulAdd, t.read(in.a, plane), t.cell(t.member(in.b), plane), total)
		}
		t.write(in.dst, 0, total)
	case take:
		for plane, from := range in.table {
			t.write(in.dst, int32(plane), t.read(in.a, from))
		}
	case put:
		t.put(in)
	default:
		t.elementWise(in, planes)
	}
}

func (t *translator) scalar(s scalarOp) {
	a, b, c := native.Bundle{t.Cell(int(s.a))}, native.Bundle{t.Cell(int(s.b))}, native.Bundle{t.Cell(int(s.c))}
	result := s.op.Info().Inline.Apply(t.Body, []native.Bundle{a, b, c}[:s.op.Info().Arity])
	if s.op == graph.Mul && int(s.c) != t.program.oneCell() {
		result = t.Apply(native.Mul, result, c)
	}
	t.SetCell(int(s.dst), result[0])
}

func (t *translator) put(in *instruction) {
	for plane := range in.width {
		var total native.Bundle
		for from, to := range in.table {
			if term := int32(from); to == plane && total == nil {
				total = t.read(in.a, term)
			} else if to == plane {
				total = t.Apply(native.Add, total, t.read(in.a, term))
			}
		}
		if total == nil {
			total = native.Bundle{t.Constant(0)}
		}
		t.write(in.dst, plane, total)
	}
}

// elementWise takes several planes at once, where one would not fill a bundle.
func (t *translator) elementWise(in *instruction, planes int32) {
	width := t.Width()
	together := int32(max(bundleRegisters/width, 1))
	for first := int32(0); first < planes; first += together {
		count := min(together, planes-first)
		across := func(of func(operand, int32) native.Bundle, o operand) native.Bundle {
			if count == 1 {
				return of(o, first)
			}
			all := make(native.Bundle, 0, bundleRegisters)
			for plane := first; plane < first+count; plane++ {
				for i, values := 0, of(o, plane); i < width; i++ {
					all = append(all, values[i%len(values)])
				}
			}
			return all
		}
		results := t.apply(in, func(o operand) native.Bundle { return across(t.read, o) }, func(o operand) native.Bundle { return across(t.cell, o) })
		for i := range int(count) {
			t.write(in.dst, first+int32(i), results[i*len(results)/int(count):][:len(results)/int(count)])
		}
	}
}

func (t *translator) apply(in *instruction, vector, number func(operand) native.Bundle) native.Bundle {
	switch in.opcode {
	case fill:
		return number(in.s)
	case add:
		return t.Apply(native.Add, vector(in.a), vector(in.b))
	case mul:
		return t.Apply(native.Mul, vector(in.a), vector(in.b))
	case affine:
		return t.Apply(native.Affine, vector(in.a), number(in.s), number(in.t))
	case addScaled:
		return t.Apply(native.AddScaled, vector(in.a), number(in.s), vector(in.b))
	case combine:
		return t.Apply(native.Combine, vector(in.a), number(in.s), vector(in.b), number(in.t))
	case mulAdd:
		return t.Apply(native.MulAdd, vector(in.a), vector(in.b), vector(in.c))
	case squareAffine:
		return t.Apply(native.SquareAffine, vector(in.a), number(in.s), number(in.t))
	case exp:
		return t.Apply(native.Exp, vector(in.a), number(in.s))
	}
	var args []native.Bundle
	for _, o := range []operand{in.a, in.b, in.c}[:in.op.Info().Arity] {
		args = append(args, vector(o))
	}
	return in.op.Info().Inline.Apply(t.Body, args)
}
