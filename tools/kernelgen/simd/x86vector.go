package simd

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type mnemonic func(...operand.Op)

// Immediates of the comparing and the rounding instructions.
var (
	predicates = map[opcode]operand.U8{opEqual: 0x00, opLess: 0x11, opLessEqual: 0x12}
	roundings  = map[opcode]operand.U8{opRound: 8, opFloor: 9}
)

// vector lowers what AVX-512 and AVX2 spell alike.
func (x *x86) vector(in *instruction) {
	d, mem, a, b, _ := x.operands(in)
	binary := map[opcode]mnemonic{
		opAdd: x.VADDPD, opSub: x.VSUBPD, opMul: x.VMULPD, opDiv: x.VDIVPD, opScale: x.VSCALEFPD,
		opAnd: x.VANDPD, opOr: x.VORPD, opXor: x.VXORPD, opAddBits: x.VPADDQ,
	}
	if emit, ok := binary[in.op]; ok {
		emit(b, a, d)
		return
	}
	switch in.op {
	case opMove:
		x.move(a, d)
	case opArg:
		x.VBROADCASTSD(x.arg(in.name), d)
	case opConst:
		if in.imm == 0 {
			low := narrow(in.dst, 2)
			x.VXORPD(low, low, low)
		} else {
			x.VBROADCASTSD(pooled(x.pool.offset(uint64(in.imm))), d)
		}
	case opBroadcast:
		x.VBROADCASTSD(mem, d)
	case opLoad:
		x.mover(in)(mem, narrow(in.dst, int(in.imm)))
	case opStore:
		x.mover(in)(narrow(in.args[0], int(in.imm)), mem)
	case opPrefetch:
		x.PREFETCHT0(mem)
	case opSqrt:
		x.VSQRTPD(a, d)
	case opMulAdd:
		x.fused(in, x.VFMADD213PD, x.VFMADD231PD)
	case opNegMulAdd:
		x.fused(in, x.VFNMADD213PD, x.VFNMADD231PD)
	case opAtMost:
		x.VMINPD(a, b, d) // a NaN in either gives the operand written first
	case opAtLeast:
		x.VMAXPD(a, b, d)
	case opShiftLeft:
		x.VPSLLQ(operand.U8(in.imm), a, d)
	case opShiftRight:
		x.VPSRLQ(operand.U8(in.imm), a, d)
	case opLess, opLessEqual, opEqual:
		x.VCMPPD(predicates[in.op], b, a, d)
	case opRiffleLow, opRiffleHigh:
		x.riffle(in)
	default:
		if x.target == AVX512 {
			x.avx512(in)
		} else {
			x.avx2(in)
		}
	}
}

func (x *x86) mover(in *instruction) mnemonic {
	if in.imm == 1 {
		return x.VMOVSD
	}
	return x.VMOVUPD
}

// fused picks the form of a multiply-add that overwrites the right operand.
func (x *x86) fused(in *instruction, ontoFactor, ontoAddend mnemonic) {
	switch d, _, a, b, c := x.operands(in); d {
	case a:
		ontoFactor(c, b, d)
	case b:
		ontoFactor(c, a, d)
	default:
		x.move(c, d)
		ontoAddend(b, a, d)
	}
}

func (x *x86) riffle(in *instruction) {
	d, _, a, b, _ := x.operands(in)
	side := in.op - opRiffleLow
	switch {
	case in.imm == 0:
		[]mnemonic{x.VUNPCKLPD, x.VUNPCKHPD}[side](b, a, d)
	case x.target == AVX512:
		x.VSHUFF64X2([]operand.U8{0x88, 0xdd}[side], b, a, d)
	default:
		x.VPERM2F128([]operand.U8{0x20, 0x31}[side], b, a, d)
	}
}

func (x *x86) avx512(in *instruction) {
	d, mem, a, b, c := x.operands(in)
	switch in.op {
	case opFirst:
		x.MOVL(operand.U32(0xff), reg.R15L)
		x.BZHIQ(a, reg.R15, reg.R15)
		x.KMOVB(reg.R15L, d)
	case opLast:
		x.MOVL(operand.U32(0xff00), reg.R15L)
		x.SHRXQ(a, reg.R15, reg.R15)
		x.KMOVB(reg.R15L, d)
	case opLoadPart:
		x.VMOVUPD_Z(mem, a, d)
	case opStorePart:
		x.VMOVUPD(a, b, mem)
	case opLookup:
		table := pooled(x.pool.table(in.table))
		x.VMOVUPD(table, d)
		x.VPERMT2PD(table.Offset(64), a, d)
	case opRound, opFloor:
		x.VRNDSCALEPD(roundings[in.op], a, d)
	case opMantissa:
		x.VGETMANTPD(operand.U8(4), a, d) // in [1, 2), without the sign
	case opExponent:
		x.VGETEXPPD(a, d)
	case opRotateLeft:
		x.VPROLQ(operand.U8(in.imm), a, d)
	case opBit:
		x.VPTESTMQ(b, a, d)
	case opBoth:
		x.KANDB(b, a, d)
	case opEither:
		x.KORB(b, a, d)
	case opSelect:
		x.VBLENDMPD(b, c, a, d)
	default:
		panic(fmt.Sprint("simd: no AVX-512 form of opcode ", in.op))
	}
}

func (x *x86) avx2(in *instruction) {
	d, mem, a, b, c := x.operands(in)
	switch in.op {
	case opFirst, opLast:
		ranks := []uint64{0, 1, 2, 3}
		if in.op == opLast {
			ranks = []uint64{3, 2, 1, 0}
		}
		x.VMOVQ(a, narrow(in.dst, 1))
		x.VPBROADCASTQ(narrow(in.dst, 1), d)
		x.VPCMPGTQ(pooled(x.pool.offset(ranks...)), d, d)
	case opLoadPart:
		x.VMASKMOVPD(mem, a, d)
	case opStorePart:
		x.VMASKMOVPD(a, b, mem)
	case opLookup:
		all := x.reg(in.scratch)
		x.LEAQ(pooled(x.pool.table(in.table)), reg.R15)
		x.VPCMPEQQ(all, all, all)
		x.VXORPD(d, d, d) // or the gather would wait for its old value
		x.VGATHERQPD(all, operand.Mem{Base: reg.R15, Index: a, Scale: 8}, d)
	case opRound, opFloor:
		x.VROUNDPD(roundings[in.op], a, d)
	case opBoth:
		x.VANDPD(b, a, d)
	case opEither:
		x.VORPD(b, a, d)
	case opSelect:
		x.VBLENDVPD(a, b, c, d)
	default:
		panic(fmt.Sprint("simd: no AVX2 form of opcode ", in.op))
	}
}
