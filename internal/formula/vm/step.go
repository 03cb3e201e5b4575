package vm

import (
	"slices"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/native"
)

// A Stepper takes a Langevin step in one routine of machine code. That picks the rows of a batch from the table, adds up their
// gradient, and moves by it and the noise. As it computes, it asks for the rows of the next batch, so that none is waited for.
type Stepper struct {
	frame   *native.Frame
	routine native.Routine
	cells   []float64
	stepCells
	table []float64
	rows  []int // with padding
}

// stepCells are the places of a step's arguments and results. The parameters come first of all.
type stepCells struct{ dim, value, from, shake, next, drift, spread, total int }

// The streams of the routine.
const (
	tableStream = iota
	rowsStream
	comingStream
	stepStreams
)

// NewStepper returns one for batches of a size, or nil unless all of the gradient is one short loop of machine code.
func (e *Evaluator) NewStepper(batch int) *Stepper {
	const mostParameters = 64
	p, constants := e.gradient.Program(), e.gradient.Machine().memory
	if p.native == nil || p.dim > mostParameters || batch > streamingBlock || !p.isOneLoop() {
		return nil
	}
	table := p.interleave()
	if table == nil {
		return nil
	}
	after := p.memory + 3*p.dim
	s := &Stepper{table: table.Data, rows: make([]int, batch+native.ListPadding)[:batch],
		stepCells: stepCells{p.dim, int(p.values[0]), p.memory, p.memory + p.dim, p.memory + 2*p.dim, after, after + 1, after + 2}}
	s.cells = memory.Aligned(s.total + 1)
	copy(s.cells, constants)
	s.cells[p.countCell()] = float64(batch)

	a := native.NewAssembler()
	a.PickFrom(native.Table{Stream: tableStream, Columns: table.Cols})
	var others detail // has any streams that the loop wants besides
	s.routine = a.Join(func() {
		p.addStages(a, &others, batch)
		a.Scalars(func(b *native.Body) { s.describeMove(b, p.partials) })
	})
	code := a.Finish()
	if code == nil || others.streams != nil {
		return nil
	}
	s.frame = code.NewFrame(s.cells, stepStreams)
	s.frame.Aim(tableStream, s.table[:0])
	s.frame.AimList(rowsStream, s.rows)
	return s
}

func (p *Program) isOneLoop() bool {
	var loops []*loop
	for _, s := range p.plain {
		if slices.ContainsFunc(splitScalars(s.code), func(in instruction) bool { return sizeOf(&in, false) == 0 }) {
			return false
		}
		loops = append(loops, s.loops...)
	}
	if len(loops) != 1 || loops[0].nest != nil || p.prelude != nil || p.scalarPrelude != nil || p.columns == nil {
		return false
	}
	size := 0
	for _, in := range loops[0].code {
		size += sizeOf(&in, true)
		if sizeOf(&in, true) == 0 {
			return false
		}
	}
	return size <= longestRoutine
}

func (p *Program) addStages(a *native.Assembler, others *detail, batch int) {
	translate := func(t translator, code []instruction) {
		t.program, t.detail = p.tape, others
		for _, in := range splitScalars(code) {
			t.translate(&in)
		}
	}
	for _, s := range p.plain {
		a.Scalars(func(b *native.Body) { translate(translator{Body: b}, s.code) })
		for _, l := range s.loops {
			a.Scalars(l.describeClearing)
			a.Loop(roundDownRows(batch), func(b *native.Body) {
				known := map[stream]native.Bundle{}
				for column, input := range p.inputs {
					known[stream{input.at, 0}] = b.Pick(rowsStream, column)
				}
				if p.data.Len*len(p.columns) > cachedRows {
					b.Hint(comingStream)
				}
				translate(translator{Body: b, hasLanes: true, known: known}, l.code)
			})
		}
	}
}

func (l *loop) describeClearing(b *native.Body) {
	for _, r := range l.sums {
		for i := range r.size {
			b.SetCell(r.offset+i, b.Constant(0))
		}
	}
}

func (c stepCells) describeMove(b *native.Body, partials []partial) {
	cell := func(at int) native.Bundle { return native.Bundle{b.Cell(at)} }
	grad := slices.Repeat([]native.Bundle{{b.Constant(0)}}, c.dim)
	for _, p := range partials {
		for i := range p.count {
			grad[p.slot+i] = b.Apply(native.MulAdd, cell(int(p.factor)), cell(int(p.cell+min(i, p.size-1))), grad[p.slot+i])
		}
	}
	total := cell(c.value)
	for i, slope := range grad {
		next := b.Apply(native.Add, b.Apply(native.Combine, slope, cell(c.drift), cell(c.shake+i), cell(c.spread)), cell(c.from+i))
		b.SetCell(c.next+i, next[0])
		total = b.Apply(native.Add, total, next)
	}
	b.SetCell(c.total, total[0])
}

// Select takes the rows of the next steps, and those of the batch to come after, which must stay as they are. None is checked.
func (s *Stepper) Select(rows, coming []int) {
	copy(s.rows, rows)
	s.frame.AimList(comingStream, coming[:len(s.rows)])
}

// Step sets next = from + drift·∇F(x) + spread·shake, and returns the sum of that and F.
func (s *Stepper) Step(next, from, x []float64, drift float64, shake []float64, spread float64) float64 {
	cells := s.cells
	copy(cells[:s.dim], x)
	copy(cells[s.from:], from[:s.dim])
	copy(cells[s.shake:], shake[:s.dim])
	cells[s.drift], cells[s.spread] = drift, spread
	s.frame.Call(s.routine, len(s.rows))
	copy(next[:s.dim], cells[s.next:])
	return cells[s.total]
}
