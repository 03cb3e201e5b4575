package native

import "encoding/binary"

// The integer registers, as call_amd64.s sets them.
const (
	rax = 0 // a stream's end
	rcx = 1 // minus the bytes that are left of each stream
	rdx = 2 // the frame
	rbx = 3 // the pool
	rsi = 6 // the list of the streams' ends
	rdi = 7 // the cells
	r8  = 8 // where a picked row lies in its table
	r9  = 9 // the table
)

// Vector register 15 is scratch under AVX2. Under AVX-512, one mask is, and another holds the tail.
const (
	scratchVector       = 15
	scratchMask, inTail = 1, 2
	noIndex             = -1
)

// x86 encodes AVX2 and AVX-512. Narrow code is always AVX2, on 128 bits.
type x86 struct {
	*Assembler
	narrow bool
	// streamPlusOne names the stream whose end is in rax.
	streamPlusOne int32
}

// A form is an instruction's opcode map, mandatory prefix and opcode.
type form struct {
	table, prefix, opcode byte
	// widened says that VEX sets the bit W. EVEX sets it for all of ours.
	widened bool
}

const (
	map0F, map0F38, map0F3A = 1, 2, 3
	with66, withF3, withF2  = 1, 2, 3
)

func plain(table, opcode byte) form { return form{table: table, prefix: with66, opcode: opcode} }
func wide(opcode byte) form         { return form{map0F38, with66, opcode, true} }

var (
	x86Binary = [opCount]form{
		opAdd: plain(map0F, 0x58), opSub: plain(map0F, 0x5c), opMul: plain(map0F, 0x59), opDiv: plain(map0F, 0x5e), opScale: plain(map0F38, 0x2c),
		opAnd: plain(map0F, 0x54), opOr: plain(map0F, 0x56), opXor: plain(map0F, 0x57),
	}
	x86Predicates = [opCount]byte{opEqual: 0x00, opLess: 0x11, opLessEqual: 0x12}

	vmovupd, vmovupdOut       = plain(map0F, 0x10), plain(map0F, 0x11)
	vmovapd                   = plain(map0F, 0x28)
	vmovsdOut, vmovddup       = form{map0F, withF2, 0x11, false}, form{map0F, withF2, 0x12, false}
	vbroadcastsd              = plain(map0F38, 0x19)
	vmaskmovpd, vmaskmovpdOut = plain(map0F38, 0x2d), plain(map0F38, 0x2f)
	vsqrtpd, vhaddpd          = plain(map0F, 0x51), plain(map0F, 0x7c)
	vminpd, vmaxpd, vcmppd    = plain(map0F, 0x5d), plain(map0F, 0x5f), plain(map0F, 0xc2)
	vroundpd                  = plain(map0F3A, 0x09)
	vgetmantpd, vgetexppd     = plain(map0F3A, 0x26), plain(map0F38, 0x42)
	vshiftq                   = plain(map0F, 0x73)
	vblendvpd, vblendmpd      = plain(map0F3A, 0x4b), plain(map0F38, 0x65)
	vblendpd, valignq         = plain(map0F3A, 0x0d), plain(map0F3A, 0x03)
	vpcmpeqq, vptestmq        = plain(map0F38, 0x29), plain(map0F38, 0x27)
	vpmovq2m, vpmovm2q        = form{map0F38, withF3, 0x39, true}, form{map0F38, withF3, 0x38, true}
	vgatherqpd, vpermt2pd     = wide(0x93), wide(0x7f)

	x86InMemory = [opCount]uint8{
		opAdd: 0b11, opMul: 0b11, opAnd: 0b11, opOr: 0b11, opXor: 0b11, opSub: 0b10, opDiv: 0b10, opScale: 0b10,
		opMulAdd: 0b111, opNegMulAdd: 0b111, opLess: 0b10, opLessEqual: 0b10, opEqual: 0b10, opBit: 0b10, opSelect: 0b010,
		opSetMask: 0b10, opBlend: 0b010,
	}
	x86Kept = [opCount]uint8{opLookup: 0b1}
)

// An address is a register's number, or else base + index·2^scale + offset.
type address struct {
	isMemory           bool
	base, index, scale int
	offset             int32
}

func direct(number int) address { return address{base: number, index: noIndex} }

func offsetFrom(base int, offset int32) address {
	return address{isMemory: true, base: base, index: noIndex, offset: offset}
}

func addressOf(l location) address {
	switch l.area {
	case inFrame:
		return offsetFrom(rdx, l.number)
	case inPool:
		return offsetFrom(rbx, l.number)
	}
	return direct(int(l.number))
}

func (x *x86) isEVEX() bool { return x.target == avx512 && !x.narrow }

func (x *x86) bytes(code ...byte) { x.text = append(x.text, code...) }
func (x *x86) int32(v int32)      { x.text = binary.LittleEndian.AppendUint32(x.text, uint32(v)) }

// inverted returns bit n of a register's number, inverted as the prefixes hold it, at a place.
func inverted(number, n, place int) byte { return byte(^number>>n&1) << place }

// encode appends an instruction whose operands are, in Intel's order, reg, second and last.
func (x *x86) encode(f form, reg, second int, last address) { x.masked(f, reg, second, last, 0) }

// masked is encode with a mask of AVX-512, above which a bit may ask to clear the other lanes.
func (x *x86) masked(f form, reg, second int, last address, mask byte) {
	index := max(last.index, 0)
	tail := byte(^second&15)<<3 | f.prefix
	if x.isEVEX() {
		if !last.isMemory {
			index = last.base >> 1 // whose bit 3 is the register's bit 4
		}
		const w, fixed, bits512 = 0x80, 0x04, 0x40
		x.bytes(0x62, inverted(reg, 3, 7)|inverted(index, 3, 6)|inverted(last.base, 3, 5)|inverted(reg, 4, 4)|f.table,
			w|tail|fixed, bits512|inverted(second, 4, 3)|mask, f.opcode)
	} else {
		if f.widened {
			tail |= 0x80
		}
		if !x.narrow {
			tail |= 0x04
		}
		x.bytes(0xc4, inverted(reg, 3, 7)|inverted(index, 3, 6)|inverted(last.base, 3, 5)|f.table, tail, f.opcode)
	}
	x.operands(reg, last)
}

// operands always gives an offset 32 bits, which EVEX does not scale.
func (x *x86) operands(reg int, last address) {
	const isRegister, hasOffset, hasIndex = 0xc0, 0x80, 4
	switch field := byte(reg&7) << 3; {
	case !last.isMemory:
		x.bytes(isRegister | field | byte(last.base&7))
		return
	case last.index == noIndex:
		x.bytes(hasOffset | field | byte(last.base))
	default:
		x.bytes(hasOffset|field|hasIndex, byte(last.scale<<6|last.index&7<<3|last.base&7))
	}
	x.int32(last.offset)
}

func (x *x86) begin() { x.streamPlusOne = 0 }

func (x *x86) end(wide bool) {
	if wide {
		x.bytes(0xc5, 0xf8, 0x77) // VZEROUPPER
	}
	x.bytes(0xc3) // RET
}

func (x *x86) while(least, bytes int, body func()) {
	const greater, notGreater = 0x8f, 0x8e
	branch := func(condition byte, to int) (after int) {
		x.bytes(0x48, 0x81, 0xf8|rcx) // CMP
		x.int32(int32(-least))
		x.bytes(0x0f, condition)
		x.int32(int32(to - len(x.text) - 4))
		return len(x.text)
	}
	top := branch(greater, 0)
	x.streamPlusOne = 0
	body()
	x.bytes(0x48, 0x81, 0xc0|rcx) // ADD
	x.int32(int32(bytes))
	end := branch(notGreater, top)
	binary.LittleEndian.PutUint32(x.text[top-4:], uint32(end-top))
}

func (x *x86) rules(narrow bool) rules {
	r := rules{scratchVector, &x86InMemory, &x86Kept}
	if x.target == avx512 && !narrow {
		r.registers = 32
	}
	return r
}

func (x *x86) move(narrow bool, to, from location) {
	switch x.narrow = narrow; {
	case to.area != inRegister:
		x.encode(vmovupdOut, int(from.number), 0, addressOf(to))
	case from.area != inRegister:
		x.encode(vmovupd, int(to.number), 0, addressOf(from))
	case to != from:
		x.encode(vmovapd, int(to.number), 0, addressOf(from))
	}
}

func (x *x86) instruction(s *step, narrow bool, d int, args [3]location) {
	x.narrow = narrow
	a, b := int(args[0].number), int(args[1].number)
	switch s.op {
	case opCell, opSetCell, opSetFrame, opLoad, opStore, opLoadPart, opStorePart, opTail:
		x.transfer(s, d, a, b)
	case opPick, opHint:
		x.pick(s, d)
	case opMulAdd, opNegMulAdd:
		x.fused(s.op, d, args)
	case opLess, opLessEqual, opEqual, opBit:
		x.compare(s.op, d, a, addressOf(args[1]))
	case opSelect:
		x.blend(d, a, addressOf(args[1]), int(args[2].number))
	case opSetMask:
		x.setMask(op(s.imm), int(s.stream), a, addressOf(args[1]))
	case opBlend:
		x.masked(vblendmpd, d, int(args[2].number), addressOf(args[1]), byte(s.stream))
	case opLookup:
		x.lookUp(d, a, s.imm)
	case opAtMost:
		x.encode(vminpd, d, b, direct(a)) // a NaN in either gives the last operand
	case opAtLeast:
		x.encode(vmaxpd, d, b, direct(a))
	case opSqrt:
		x.encode(vsqrtpd, d, 0, direct(a))
	case opAddPair:
		x.encode(vhaddpd, d, a, direct(a))
	case opExponent:
		x.encode(vgetexppd, d, 0, direct(a))
	case opMantissa:
		x.withImmediate(vgetmantpd, d, 0, direct(a), 4) // in [1, 2), without the sign
	case opRound:
		x.withImmediate(vroundpd, d, 0, direct(a), 8)
	case opFloor:
		x.withImmediate(vroundpd, d, 0, direct(a), 9)
	case opShiftLeft:
		x.withImmediate(vshiftq, 6, d, direct(a), byte(s.imm))
	case opShiftRight:
		x.withImmediate(vshiftq, 2, d, direct(a), byte(s.imm))
	default:
		if args[0].area != inRegister {
			args[0], args[1] = args[1], args[0]
		}
		x.encode(x86Binary[s.op], d, int(args[0].number), addressOf(args[1]))
	}
}

func (x *x86) withImmediate(f form, reg, second int, last address, immediate byte) {
	x.encode(f, reg, second, last)
	x.bytes(immediate)
}

// row returns the address of a stream's present rows.
func (x *x86) row(s *step) address {
	if x.streamPlusOne != s.stream+1 {
		x.streamPlusOne = s.stream + 1
		x.bytes(0x48, 0x8b) // MOV
		x.operands(rax, offsetFrom(rsi, 8*s.stream))
	}
	return address{isMemory: true, base: rax, index: rcx, offset: s.imm}
}

func (x *x86) transfer(s *step, d, value, tail int) {
	const clearing = 0x80
	switch {
	case s.op == opCell && x.narrow:
		x.encode(vmovddup, d, 0, offsetFrom(rdi, s.imm))
	case s.op == opCell:
		x.encode(vbroadcastsd, d, 0, offsetFrom(rdi, s.imm))
	case s.op == opSetCell:
		x.encode(vmovsdOut, value, 0, offsetFrom(rdi, s.imm))
	case s.op == opSetFrame:
		x.encode(vmovupdOut, value, 0, offsetFrom(rdx, s.imm))
	case s.op == opLoad:
		x.encode(vmovupd, d, 0, x.row(s))
	case s.op == opStore:
		x.encode(vmovupdOut, value, 0, x.row(s))
	case s.op == opTail:
		x.encode(vmovupd, d, 0, address{isMemory: true, base: rbx, index: rcx, offset: maskEdge})
		if x.isEVEX() {
			x.encode(vpmovq2m, inTail, 0, direct(d))
		}
	case s.op == opLoadPart && x.isEVEX():
		x.masked(vmovupd, d, 0, x.row(s), clearing|inTail)
	case s.op == opLoadPart:
		x.encode(vmaskmovpd, d, tail, x.row(s))
	case x.isEVEX():
		x.masked(vmovupdOut, value, 0, x.row(s), inTail)
	default:
		x.encode(vmaskmovpdOut, value, tail, x.row(s))
	}
}

// pick goes lane by lane, which is quicker than a gather instruction.
func (x *x86) pick(s *step, d int) {
	const broadcasting, toNearestCache = 0x10, 1
	x.bytes(0x4c, 0x8b) // MOV
	x.operands(r9, offsetFrom(rsi, int32(8*x.picked.Stream)))
	cell := address{isMemory: true, base: r9, index: r8, offset: s.offset}
	last := laneCount[x.target] - 1
	for lane := last; lane >= 0; lane-- {
		entry := x.row(s)
		entry.offset += int32(8 * lane)
		x.bytes(0x4c, 0x69) // IMUL
		x.operands(r8, entry)
		x.int32(int32(8 * x.picked.Columns))
		switch {
		case s.op == opHint:
			x.bytes(0x43, 0x0f, 0x18) // PREFETCH
			x.operands(toNearestCache, cell)
		case lane == last:
			x.encode(vbroadcastsd, d, 0, cell)
		case x.isEVEX():
			x.masked(valignq, d, d, cell, broadcasting)
			x.bytes(byte(last)) // which moves the others up a lane
		default:
			x.encode(vbroadcastsd, scratchVector, 0, cell)
			x.withImmediate(vblendpd, d, d, direct(scratchVector), 1<<lane)
		}
	}
}

// fused picks the form of a multiply-add that overwrites the right operand.
func (x *x86) fused(o op, d int, args [3]location) {
	const form132, form213, form231, negated = 0x98, 0xa8, 0xb8, 4
	var sign byte
	if o == opNegMulAdd {
		sign = negated
	}
	a, b, c := args[0], args[1], args[2]
	if a.area != inRegister || b == register(d) {
		a, b = b, a
	}
	switch {
	case a == register(d) && b.area == inRegister:
		x.encode(wide(form213+sign), d, int(b.number), addressOf(c))
	case a == register(d):
		x.encode(wide(form132+sign), d, int(c.number), addressOf(b))
	default:
		x.move(x.narrow, register(d), c)
		x.encode(wide(form231+sign), d, int(a.number), addressOf(b))
	}
}

// compare leaves all bits set in the lanes where it holds.
func (x *x86) compare(o op, d, a int, b address) {
	if !x.isEVEX() {
		x.withImmediate(vcmppd, d, a, b, x86Predicates[o])
		return
	}
	x.setMask(o, scratchMask, a, b)
	x.encode(vpmovm2q, d, 0, direct(scratchMask))
}

func (x *x86) setMask(o op, mask, a int, b address) {
	if o == opBit {
		x.encode(vptestmq, mask, a, b)
	} else {
		x.withImmediate(vcmppd, mask, a, b, x86Predicates[o])
	}
}

func (x *x86) blend(d, mask int, yes address, no int) {
	if !x.isEVEX() {
		x.withImmediate(vblendvpd, d, no, yes, byte(mask<<4))
		return
	}
	x.encode(vpmovq2m, scratchMask, 0, direct(mask))
	x.masked(vblendmpd, d, no, yes, scratchMask)
}

func (x *x86) lookUp(d, index int, table int32) {
	if x.isEVEX() {
		x.encode(vmovupd, d, 0, offsetFrom(rbx, table))
		x.encode(vpermt2pd, d, index, offsetFrom(rbx, table+64))
		return
	}
	x.encode(vpcmpeqq, scratchVector, scratchVector, direct(scratchVector))
	x.encode(x86Binary[opXor], d, d, direct(d)) // or the gather would wait for its old value
	x.encode(vgatherqpd, d, scratchVector, address{isMemory: true, base: rbx, index: index, scale: 3, offset: table})
}
