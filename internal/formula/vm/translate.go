package vm

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/native"
)

// bundleRegisters is how many independent values keep the processor busy.
const bundleRegisters = 4

// A stream is a plane of a register.
type stream struct{ register, plane int32 }

func (p *tape) assemble(runs []run) *generated {
	a, code := native.NewAssembler(), &generated{routines: make([]detail, len(runs))}
	for i, r := range runs {
		d := &code.routines[i]
		describe := func(b *native.Body) {
			t := translator{Body: b, program: p, detail: d, hasLanes: r.rows > 0, known: map[stream]native.Bundle{}}
			for k := range r.code {
				t.isWanted = r.isWanted[k]
				t.translate(&r.code[k])
			}
		}
		if r.rows == 0 {
			d.routine = a.Scalars(describe)
		} else {
			d.routine = a.Loop(r.rows, describe)
		}
		code.streams = max(code.streams, len(d.streams))
	}
	if code.Code = a.Finish(); code.Code == nil {
		return nil
	}
	return code
}

// A translator states instructions in one body. Without lanes, each plane of a register is a cell.
type translator struct {
	*native.Body
	*detail
	program  *tape
	hasLanes bool
	isWanted bool // in memory, the result of the instruction in hand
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
	t.known[s] = values
	if t.isWanted {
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
