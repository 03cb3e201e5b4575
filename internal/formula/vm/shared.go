package vm

import (
	"encoding/binary"
	"runtime"
	"sync"
	"weak"

	"github.com/langevin/langevin/internal/native"
)

// Constants and data reach a routine through memory, so one model has the same machine code on each group of rows.

// A generated is the machine code of a program.
type generated struct {
	*native.Code
	routines []detail
	streams  int // the most that one has
}

// inUse maps the spelling of some runs to a weak pointer to their code.
var inUse sync.Map

// codeOf returns nil if the system forbids machine code.
func (p *Program) codeOf(runs []run) *generated {
	key := p.spell(runs)
	if held, ok := inUse.Load(key); ok {
		if code := held.(weak.Pointer[generated]).Value(); code != nil {
			return code
		}
	}
	code := p.assemble(runs)
	if code != nil {
		held := weak.Make(code)
		inUse.Store(key, held)
		runtime.AddCleanup(code, func(key string) { inUse.CompareAndDelete(key, held) }, key)
	}
	return code
}

// spell writes out all that a translator reads.
func (p *Program) spell(runs []run) string {
	text := make([]byte, 0, 1<<10)
	write := func(numbers ...int32) {
		for _, n := range numbers {
			text = binary.AppendVarint(text, int64(n))
		}
	}
	write(int32(p.dim))
	for _, r := range runs {
		write(int32(r.rows), int32(len(r.code)))
		for i, in := range r.code {
			write(int32(in.opcode), int32(in.op), in.repeat, in.width, in.s.at, in.s.step, in.t.at, in.t.step)
			for _, o := range [...]operand{in.dst, in.a, in.b, in.c} {
				write(o.at, o.step, int32(p.registers[o.at].offset))
			}
			if r.isWanted[i] {
				write(-1)
			}
			if in.detail == nil {
				continue
			}
			write(int32(in.terms), in.cells[0], in.cells[1], in.cells[2], int32(len(in.table)))
			write(in.table...)
			for _, s := range in.scalars {
				write(int32(s.op), s.dst, s.a, s.b, s.c)
			}
		}
	}
	return string(text)
}
