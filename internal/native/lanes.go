package native

import "github.com/langevin/langevin/internal/kernel"

// In the routines of this file each lane is a problem of its own, so nothing is added up across lanes.
// A vector has a number for each problem, and a stream has a vector for each row.

// vectorRegisters hold one vector. Two keep the processor's pipes full, and leave room for a row's values.
const vectorRegisters = 2

// VectorLength returns the number of lanes in a vector, if code is [Available].
func VectorLength() int { return vectorRegisters * laneCount[targets[kernel.InstructionSet()]] }

// Reserve sets so many vectors aside in every frame. It must come before any routine.
func (a *Assembler) Reserve(vectors int) {
	a.reserved = vectors * vectorRegisters
	a.mostSlots = a.reserved
}

// Vectors returns those that were reserved, end to end.
func (f *Frame) Vectors(count int) []float64 { return f.slots[:count*VectorLength()] }

// Once adds a routine that computes vectors from vectors.
func (a *Assembler) Once(describe func(*Body)) Routine {
	start, b := a.begin(), a.newVectorBody()
	describe(b)
	b.assemble()
	a.encoder.end(true)
	return start
}

// EachRow adds a routine that takes one vector of each stream in a turn.
func (a *Assembler) EachRow(describe func(*Body)) Routine {
	start, b := a.begin(), a.newVectorBody()
	describe(b)
	size := vectorRegisters * a.slotSize()
	a.encoder.while(size, size, b.assemble)
	a.encoder.end(true)
	return start
}

func (a *Assembler) newVectorBody() *Body {
	b := a.newBody(vectorRegisters, new(loop))
	b.computed = map[step]Value{}
	return b
}

// Vector returns a reserved one. It is read where it is used, so no use may follow a SetVector of it.
func (b *Body) Vector(vector int) Bundle {
	values := b.newBundle(vectorRegisters)
	for i := range values {
		values[i] = b.emit(step{op: opFramed, imm: b.placeOf(vector, i)})
	}
	return values
}

// SetVector overwrites a reserved one.
func (b *Body) SetVector(vector int, values Bundle) {
	for i := range vectorRegisters {
		b.emit(step{op: opSetFrame, args: [3]Value{values[i%len(values)]}, imm: b.placeOf(vector, i)})
	}
}

func (b *Body) placeOf(vector, register int) int32 {
	return int32((vector*vectorRegisters + register) * b.slotSize())
}

// SubProduct is c − a·b, with one rounding.
var SubProduct = &Function{[targetCount][]recipeStep{avx512: subProduct, avx2: subProduct, neon: subProduct}}

var subProduct = []recipeStep{{op: opNegMulAdd, args: [3]uint8{1, 2, 3}}}
