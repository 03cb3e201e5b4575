package vm

import (
	"math/bits"
	"slices"

	"github.com/langevin/langevin/internal/native"
)

// The tape pays for a call and a trip through memory at each instruction. So each run of
// instructions that package native can state becomes one routine, and the tape keeps the rest.

// Limits, in planes and in machine instructions for one register of lanes.
const (
	mostPlanes     = 16
	mostScalarWork = 64 // of a function of a short vector, past which its kernel is quicker
	longestRoutine = 600
	longestProgram = 30_000
	streamingBlock = 4096 // lanes, for a loop that keeps nothing in memory
)

// A run is instructions that become one routine.
type run struct {
	code     []instruction
	isWanted []bool // whether each one's result is read outside the run
	rows     int    // the most lanes that matter to its form, or 0 if it has none
	routine  *detail
}

// A generated is the machine code of a tape.
type generated struct {
	*native.Code
	routines []detail
	streams  int // the most that one has
}

type generator struct {
	*tape
	usualRows int
	runs      []run
	size      int
}

// generate leaves the tape as it is if there can be no machine code.
func (g *generator) generate() {
	p := g.tape
	if !native.Available() || p.memory > native.MostCells {
		return
	}
	stages := slices.Clone(p.stages)
	for i := range stages {
		s := &stages[i]
		s.code, s.loops = g.replace(s.code, nil), slices.Clone(s.loops)
		for k, l := range s.loops {
			fused := *l
			fused.code = g.replace(l.code, l)
			if l.nest == nil && len(fused.code) == 1 && fused.code[0].opcode == routine {
				fused.block = streamingBlock
			}
			s.loops[k] = &fused
		}
	}
	if g.runs == nil {
		return
	}
	if p.native = p.assemble(g.runs); p.native != nil {
		p.plain, p.stages = p.stages, stages
		for i, r := range g.runs {
			*r.routine = p.native.routines[i]
		}
	}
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
	case counter, gather, scatter, matrixDot, matrixBack, pairDot, pairBack, bothParts:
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
	lastUse := make([]int, len(g.registers))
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
		r := run{code: code[first:end], isWanted: make([]bool, end-first), routine: new(detail)}
		if l != nil {
			r.rows = g.rowsOf(l)
			for i, in := range r.code {
				_, isTemporary := l.planes[in.dst.at]
				r.isWanted[i] = !isTemporary || lastUse[in.dst.at] >= end
			}
		}
		replaced = append(replaced, instruction{opcode: routine, repeat: 1, detail: r.routine})
		g.runs, g.size = append(g.runs, r), g.size+size
		first = end
	}
	return replaced
}

func (g *generator) rowsOf(l *loop) int {
	if l.nest == nil {
		return roundDownRows(min(l.block, g.usualRows))
	}
	return roundDownRows(l.block)
}

// roundDownRows gives a power of two, so that groups of much the same size share their code.
func roundDownRows(rows int) int {
	const plenty = 64
	return 1 << (bits.Len(uint(min(max(rows, 1), plenty))) - 1)
}

// splitScalars gives each scalar operation an instruction, and appendJoined undoes that.
func splitScalars(code []instruction) []instruction {
	if !slices.ContainsFunc(code, func(in instruction) bool { return in.opcode == scalars }) {
		return code
	}
	var split []instruction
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
