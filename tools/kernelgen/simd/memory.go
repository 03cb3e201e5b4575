package simd

// An Addr is the address base + scale*index + offset.
type Addr struct {
	f             *Func
	base, index   *register
	scale, offset int
}

func (i Int) scaled(x IntOperand, scale int) Addr {
	if j, ok := x.(Int); ok {
		return Addr{f: i.f, base: i.reg, index: j.reg, scale: scale}
	}
	return Addr{f: i.f, base: i.reg, offset: scale * x.(int)}
}

// At is the address of word x after the pointer i.
func (i Int) At(x IntOperand) Addr { return i.scaled(x, 8) }

// At32 is the address of int32 x after the pointer i.
func (i Int) At32(x IntOperand) Addr { return i.scaled(x, 4) }

// Plus is the address so many words after a.
func (a Addr) Plus(words int) Addr {
	a.offset += 8 * words
	return a
}

// Pointer computes a.
func (a Addr) Pointer() Int { return a.f.defineInt(instruction{op: opAddress, addr: a}) }

// Int loads an int or a pointer.
func (a Addr) Int() Int { return a.f.defineInt(instruction{op: opLoad, addr: a}) }

// Int32 loads the int32 that lies n of them after a.
func (a Addr) Int32(n int) Int {
	a.offset += 4 * n
	return a.f.defineInt(instruction{op: opLoadInt32, addr: a})
}

// Prefetch hints that the cache line at a will be read. It never faults.
func (a Addr) Prefetch() { a.f.emit(instruction{op: opPrefetch, addr: a}) }

// Broadcast loads one float64 into every lane.
func (a Addr) Broadcast() Vec { return a.f.defineVec(instruction{op: opBroadcast, addr: a}) }

// A Part says which lanes of a register a load or a store touches. A load
// clears the others.
type Part struct {
	lanes int       // so many from the first, or else
	mask  *register // those chosen at run time,
	last  bool      // counted from the end
}

// Whole is every lane.
func (f *Func) Whole() Part { return Part{lanes: f.Lanes} }

// Low is the first lanes, a power of two. Such a move needs no mask, so the
// processor can forward a store to a later load.
func Low(lanes int) Part { return Part{lanes: lanes} }

// First is the first n lanes, for 0 <= n <= Lanes.
func (f *Func) First(n Int) Part { return f.part(opFirst, n) }

// Last is the last n lanes, for 0 <= n < Lanes.
func (f *Func) Last(n Int) Part { return f.part(opLast, n) }

func (f *Func) part(op opcode, n Int) Part {
	if f.Target == NEON { // has no masks, and branches on the count
		return Part{mask: f.Int(n).reg, last: op == opLast}
	}
	return Part{mask: f.define(maskClass, instruction{op: op, args: []*register{n.reg}})}
}

func (p Part) access(fixed, masked opcode, a Addr, value ...*register) instruction {
	if p.mask == nil {
		return instruction{op: fixed, addr: a, args: value, imm: int64(p.lanes)}
	}
	in := instruction{op: masked, addr: a, args: append(value, p.mask)}
	if p.last {
		in.imm = 1
	}
	return in
}

// Load loads n consecutive registers, and of the final one only the part p.
func (a Addr) Load(n int, p Part) Vec {
	v := Vec{f: a.f}
	for range n - 1 {
		v = Join(v, a.Load(1, a.f.Whole()))
		a = a.Plus(a.f.Lanes)
	}
	return Join(v, a.f.defineVec(p.access(opLoad, opLoadPart, a)))
}

// Store stores the registers of v consecutively, and of the final one only the part p.
func (a Addr) Store(v Vec, p Part) {
	final := len(v.regs) - 1
	for i := range final {
		a.Store(v.At(i), a.f.Whole())
		a = a.Plus(a.f.Lanes)
	}
	a.f.emit(p.access(opStore, opStorePart, a, v.regs[final]))
}
