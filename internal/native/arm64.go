package native

import "encoding/binary"

// The integer registers, as call_arm64.s sets them.
const (
	xCells   = 0
	xStreams = 1 // the list of their ends
	xFrame   = 2
	xLeft    = 3 // minus the bytes that are left of each stream
	xPool    = 4
	xAddress = 5
	xLane    = 6
	xTable   = 7
	xRowSize = 8
	xZero    = 31
)

// arm64 encodes NEON, on two lanes whether or not the code is narrow.
type arm64 struct{ *Assembler }

// Instructions without their operands.
const (
	armLoadQ, armStoreQ = 0x3dc00000, 0x3d800000
	armLoadD, armStoreD = 0xfd400000, 0xfd000000
	armLoadX            = 0xf9400000
	armLoadEach         = 0x4d40cc00 // LD1R
	armLoadHigh         = 0x4d408400 // LD1 to the second lane
	armPrefetch         = 0xf9800000 // PRFM, for a load
	armMoveImmediate    = 0xd2800000
	armMulAddX          = 0x9b000000 // MADD
	armAdd              = 0x8b000000
	armAddImmediate     = 0x91000000
	armCompareNegated   = 0xb1000000 // CMN
	armKeepFourBits     = 0x92400c00 // AND with 15
	armFromLane         = 0x4e083c00 // UMOV
	armBranchIf         = 0x54000000
	armReturn           = 0xd65f03c0
	armMulAdd           = 0x4e60cc00
	armMulSub           = 0x4ee0cc00
	armSelect           = 0x6e601c00 // BSL
	armInsertIf         = 0x6ea01c00 // BIT
	armInsertUnless     = 0x6ee01c00 // BIF
	armShiftLeft        = 0x4f005400
	armShiftRight       = 0x6f000400

	armGreater, armNotGreater = 0xc, 0xd
)

var (
	armPlain = [opCount]uint32{
		opAdd: 0x4e60d400, opSub: 0x4ee0d400, opMul: 0x6e60dc00, opDiv: 0x6e60fc00, opAtMost: 0x4ee0f400, opAtLeast: 0x4e60f400,
		opRound: 0x4e618800, opFloor: 0x4e619800, opSqrt: 0x6ee1f800, opAddPair: 0x7e70d800,
		opEqual: 0x4e60e400, opLess: 0x6ee0e400, opLessEqual: 0x6e60e400, opBit: 0x4ee08c00, opAnd: 0x4e201c00, opOr: 0x4ea01c00, opXor: 0x6e201c00,
	}
	armKept = [opCount]uint8{opLookup: 0b1, opMulAdd: 0b11, opNegMulAdd: 0b11}
)

func (e arm64) word(base uint32, m, n, d int) {
	e.text = binary.LittleEndian.AppendUint32(e.text, base|uint32(m<<16|n<<5|d))
}

// offsetFrom computes an address, which may be up to 16 MiB on, into xAddress.
func (e arm64) offsetFrom(base int, offset int32) {
	const bits, shifted = 12, 1 << 22
	if offset >= 1<<bits {
		e.word(armAddImmediate|shifted|uint32(offset>>bits)<<10, 0, base, xAddress)
		base = xAddress
	}
	e.word(armAddImmediate|uint32(offset&(1<<bits-1))<<10, 0, base, xAddress)
}

// access loads or stores so many bytes.
func (e arm64) access(instruction uint32, size int32, value, base int, offset int32) {
	if offset/size >= 1<<12 {
		e.offsetFrom(base, offset)
		base, offset = xAddress, 0
	}
	e.word(instruction|uint32(offset/size)<<10, 0, base, value)
}

func (e arm64) begin()   {}
func (e arm64) end(bool) { e.word(armReturn, 0, 0, 0) }

func (e arm64) compareLeft(least int) { e.word(armCompareNegated|uint32(least)<<10, 0, xLeft, xZero) }

func branchIf(condition uint32, bytes int) uint32 {
	return armBranchIf | uint32(bytes/4)&(1<<19-1)<<5 | condition
}

func (e arm64) while(least, bytes int, body func()) {
	e.compareLeft(least)
	e.word(0, 0, 0, 0)
	top := len(e.text)
	body()
	e.word(armAddImmediate|uint32(bytes)<<10, 0, xLeft, xLeft)
	e.compareLeft(least)
	e.word(branchIf(armNotGreater, top-len(e.text)), 0, 0, 0)
	binary.LittleEndian.PutUint32(e.text[top-4:], branchIf(armGreater, len(e.text)-top+4))
}

func (e arm64) rules(bool) rules { return rules{32, new([opCount]uint8), &armKept} }

func (e arm64) move(_ bool, to, from location) {
	base := [...]int{inFrame: xFrame, inPool: xPool}
	switch {
	case to.area != inRegister:
		e.access(armStoreQ, 16, int(from.number), base[to.area], to.number)
	case from.area != inRegister:
		e.access(armLoadQ, 16, int(to.number), base[from.area], from.number)
	case to != from:
		e.word(armPlain[opOr], int(from.number), int(from.number), int(to.number))
	}
}

func (e arm64) instruction(s *step, _ bool, d int, args [3]location) {
	a, b, c := int(args[0].number), int(args[1].number), int(args[2].number)
	switch s.op {
	case opCell, opSetCell, opSetFrame, opLoad, opStore, opLoadPart, opStorePart, opTail:
		e.transfer(s, d, a)
	case opPick, opHint:
		e.pick(s, d)
	case opMulAdd:
		e.move(false, register(d), args[2])
		e.word(armMulAdd, b, a, d)
	case opNegMulAdd:
		e.move(false, register(d), args[2])
		e.word(armMulSub, b, a, d)
	case opLess, opLessEqual: // as greater, the other way round
		e.word(armPlain[s.op], a, b, d)
	case opShiftLeft:
		e.word(armShiftLeft, 64+int(s.imm), a, d)
	case opShiftRight:
		e.word(armShiftRight, 128-int(s.imm), a, d)
	case opSelect:
		e.blend(d, a, b, c)
	case opLookup:
		e.lookUp(d, a, s.imm)
	default:
		e.word(armPlain[s.op], b, a, d)
	}
}

func (e arm64) transfer(s *step, d, value int) {
	switch s.op {
	case opCell:
		e.offsetFrom(xCells, s.imm)
		e.word(armLoadEach, 0, xAddress, d)
		return
	case opSetCell:
		e.access(armStoreD, 8, value, xCells, s.imm)
		return
	case opSetFrame:
		e.access(armStoreQ, 16, value, xFrame, s.imm)
		return
	case opTail:
		e.word(armAdd, xLeft, xPool, xAddress)
		e.access(armLoadQ, 16, d, xAddress, maskEdge)
		e.compareLeft(16) // nothing else in a body sets the flags
		return
	}
	one, both := uint32(armStoreD), uint32(armStoreQ)
	if s.op.hasResult() {
		one, both, value = armLoadD, armLoadQ, d
	}
	e.access(armLoadX, 8, xAddress, xStreams, 8*s.stream)
	e.word(armAdd, xLeft, xAddress, xAddress)
	if s.op == opLoadPart || s.op == opStorePart {
		e.access(one, 8, value, xAddress, s.imm)
		e.word(branchIf(armGreater, 8), 0, 0, 0)
	}
	e.access(both, 16, value, xAddress, s.imm)
}

func (e arm64) pick(s *step, d int) {
	const addend = 10 // the place of that register
	e.access(armLoadX, 8, xTable, xStreams, int32(8*e.picked.Stream))
	e.word(armAddImmediate|uint32(s.offset)<<10, 0, xTable, xTable)
	e.word(armMoveImmediate, 0, 8*e.picked.Columns, xRowSize)
	e.access(armLoadX, 8, xAddress, xStreams, 8*s.stream)
	e.word(armAdd, xLeft, xAddress, xAddress)
	for lane, load := range [...]uint32{armLoadD, armLoadHigh} {
		e.access(armLoadX, 8, xLane, xAddress, s.imm+int32(8*lane))
		e.word(armMulAddX|xTable<<addend, xRowSize, xLane, xLane)
		if s.op == opHint {
			load, d = armPrefetch, 0
		}
		e.word(load, 0, xLane, d)
	}
}

func (e arm64) blend(d, mask, yes, no int) {
	switch d {
	case yes:
		e.word(armInsertUnless, mask, no, d)
	case no:
		e.word(armInsertIf, mask, yes, d)
	default:
		e.move(false, register(d), register(mask))
		e.word(armSelect, no, yes, d)
	}
}

func (e arm64) lookUp(d, index int, table int32) {
	const timesEight = 3 << 10
	e.offsetFrom(xPool, table)
	for lane, load := range [...]uint32{armLoadD, armLoadHigh} {
		e.word(armFromLane, 16*lane, index, xLane)
		e.word(armKeepFourBits, 0, xLane, xLane)
		e.word(armAdd|timesEight, xLane, xAddress, xLane)
		e.word(load, 0, xLane, d)
	}
}
