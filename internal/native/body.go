// Package native turns arithmetic on vectors into machine code, for AVX-512, AVX2 and NEON.
//
// A caller describes one turn of a loop, or some scalar steps, as straight-line code on values. The functions that it
// may apply are those of package kernel, from the same descriptions, and give the same bits. Values stay in
// registers while there is room, and spill to a frame.
//
// The code uses no stack and calls nothing. The runtime cannot pre-empt it, so a caller keeps each call short.
package native

import "math"

type op uint8

const (
	// These have a home in memory, and no code.
	opConstant op = iota // imm is a place in the pool; in a recipe, the bits
	opFramed             // imm is a place in the frame

	// These go between registers and the memory at imm.
	opCell    // a float64, into every lane
	opSetCell // from the first lane
	opSetFrame
	opLoad // from a stream, at so many registers past the present row
	opStore
	opLoadPart // only the lanes that the second operand selects
	opStorePart
	opTail // which lanes are within the loop's rows

	// These take the rows of the picked table that a stream lists at imm.
	opPick // the cell at an offset in each
	opHint // which only asks for the cache line of that

	opAdd
	opSub
	opMul
	opDiv
	opSqrt
	opMulAdd
	opNegMulAdd
	opAtMost
	opAtLeast
	opRound
	opFloor
	opScale
	opMantissa
	opExponent
	opAddPair // of the first two lanes

	opAnd
	opOr
	opXor
	opShiftLeft
	opShiftRight
	opLookup // imm is a place in the pool; in a recipe, in tables

	opLess
	opLessEqual
	opEqual
	opBit
	opSelect

	// Under AVX-512, a comparison that only selections read leaves its result in the mask register that stream names.
	opSetMask // imm is the comparison
	opBlend   // has no first operand

	opCount
)

func (o op) hasResult() bool {
	return o != opSetCell && o != opSetFrame && o != opStore && o != opStorePart && o != opSetMask && o != opHint
}

// Value is the result of a step. The zero Value is none.
type Value int32

type step struct {
	op     op
	args   [3]Value
	imm    int32
	stream int32
	offset int32
}

// A Bundle is values that go through the same steps side by side, which keeps the processor's pipes full.
type Bundle []Value

// Body is straight-line code under construction.
type Body struct {
	*Assembler
	steps     []step
	width     int
	narrow    bool  // only the first lane or two count
	tail      Value // unless all lanes are within the rows
	loop      *loop // nil for scalar code
	constants map[uint64]Value
	cells     map[int]Value
	arena     []Value
	computed  map[step]Value // nil unless equal steps are merged
}

func (a *Assembler) newBody(width int, within *loop) *Body {
	return &Body{Assembler: a, steps: make([]step, 1, 128*width), width: width, narrow: within == nil, loop: within,
		constants: map[uint64]Value{}, cells: map[int]Value{}}
}

func (b *Body) emit(s step) Value {
	if v, known := b.computed[s]; known {
		return v
	}
	v := Value(len(b.steps))
	b.steps = append(b.steps, s)
	if b.computed != nil && s.op >= opAdd {
		b.computed[s] = v
	}
	return v
}

func (b *Body) newBundle(length int) Bundle {
	if len(b.arena) < length {
		b.arena = make([]Value, max(length, 128))
	}
	bundle := b.arena[:length:length]
	b.arena = b.arena[length:]
	return bundle
}

// Width is how many registers of rows the body takes at once.
func (b *Body) Width() int { return b.width }

// Constant returns a number in every lane.
func (b *Body) Constant(v float64) Value { return b.constant(math.Float64bits(v)) }

func (b *Body) constant(bits uint64) Value {
	v, known := b.constants[bits]
	if !known {
		v = b.emit(step{op: opConstant, imm: b.pooled(bits)})
		b.constants[bits] = v
	}
	return v
}

// Cell returns one of the cells in every lane. A loop reads it before its first turn.
func (b *Body) Cell(cell int) Value {
	v, known := b.cells[cell]
	switch {
	case known:
	case b.loop != nil:
		v = b.emit(step{op: opFramed, imm: b.slotOf(&b.loop.cells, cell)})
	default:
		v = b.emit(step{op: opCell, imm: int32(8 * cell)})
	}
	b.cells[cell] = v
	return v
}

// SetCell stores a value of scalar code.
func (b *Body) SetCell(cell int, v Value) {
	b.cells[cell] = v
	b.emit(step{op: opSetCell, args: [3]Value{v}, imm: int32(8 * cell)})
}

// Load returns the present rows of a stream.
func (b *Body) Load(stream int) Bundle {
	values := b.newBundle(b.width)
	for i := range values {
		s := step{op: opLoad, stream: int32(stream), imm: int32(i * b.slotSize())}
		if b.tail != 0 {
			s.op, s.args[1] = opLoadPart, b.tail
		}
		values[i] = b.emit(s)
	}
	return values
}

// Store writes the present rows of a stream.
func (b *Body) Store(stream int, values Bundle) {
	for i := range b.width {
		s := step{op: opStore, args: [3]Value{values[i%len(values)]}, stream: int32(stream), imm: int32(i * b.slotSize())}
		if b.tail != 0 {
			s.op, s.args[1] = opStorePart, b.tail
		}
		b.emit(s)
	}
}

// Accumulate adds x·y, or x if y is nil, over all a loop's rows to a cell.
func (b *Body) Accumulate(cell int, x, y Bundle) {
	slot := b.slotOf(&b.loop.sums, cell)
	before := b.emit(step{op: opFramed, imm: slot})
	var sum Value
	for i := range b.width { // the sum so far comes last, so that the turns wait for one addition alone
		switch term := x[i%len(x)]; {
		case i == 0 && y == nil:
			sum = term
		case i == 0:
			sum = b.emit(step{op: opMul, args: [3]Value{term, y[0]}})
		case y == nil:
			sum = b.emit(step{op: opAdd, args: [3]Value{sum, term}})
		default:
			sum = b.emit(step{op: opMulAdd, args: [3]Value{term, y[i%len(y)], sum}})
		}
	}
	if b.tail != 0 {
		sum = b.emit(step{op: opAnd, args: [3]Value{sum, b.tail}})
	}
	b.emit(step{op: opSetFrame, args: [3]Value{b.emit(step{op: opAdd, args: [3]Value{sum, before}})}, imm: slot})
}

// A Function is one of package kernel's. It takes that one's arguments in their order.
type Function struct{ recipes [targetCount][]recipeStep }

// A recipeStep counts its arguments from 1, with the function's own first.
type recipeStep struct {
	op   op
	args [3]uint8
	imm  uint64
}

// Apply returns a function of some bundles. One of a single value serves beside each value of the others.
func (b *Body) Apply(f *Function, args ...Bundle) Bundle {
	var buffer [128]Bundle
	values := append(buffer[:1], args...)
	for _, r := range f.recipes[b.recipesFor(b.narrow)] {
		if r.op == opConstant {
			values = append(values, append(b.newBundle(1)[:0], b.constant(r.imm)))
			continue
		}
		s, length := step{op: r.op, imm: int32(r.imm)}, 1
		if r.op == opLookup {
			s.imm = b.pooledTable(int(r.imm))
		}
		for _, arg := range r.args {
			length = max(length, len(values[arg]))
		}
		result := b.newBundle(length)
		for i := range result {
			for k, arg := range r.args {
				if arg != 0 {
					s.args[k] = values[arg][min(i, len(values[arg])-1)]
				}
			}
			result[i] = b.emit(s)
		}
		values = append(values, result)
	}
	return values[len(values)-1]
}

// Size is about how many instructions the function takes for one register.
func (f *Function) Size() (size int) {
	for _, r := range f.recipes[avx2] {
		if r.op != opConstant {
			size++
		}
	}
	return size
}
