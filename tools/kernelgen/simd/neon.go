package simd

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// neon lowers instructions to arm64. R15 points to the pool; R16 and R17 are scratch.
type neon struct {
	text  strings.Builder
	frame frame
	pool  pool
}

// Arm64 returns the assembly of functions allocated for NEON.
func Arm64(funcs []*Func) string {
	var n neon
	for _, f := range funcs {
		n.frame = f.frame()
		fmt.Fprintf(&n.text, "// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", f.Name, f.Signature(), n.frame.size)
		if slices.ContainsFunc(f.code, usesPool) {
			n.line("MOVD $pool<>(SB), R15")
		}
		for _, in := range f.code {
			switch {
			case in.op <= opReturn:
				n.control(in)
			case in.dst != nil && in.dst.class == intClass:
				n.integer(in)
			default:
				n.vector(in)
			}
		}
		n.text.WriteString("\n")
	}
	return n.text.String() + n.pool.String()
}

func usesPool(in *instruction) bool {
	return in.op == opLookup || in.op == opConst && in.dst.class == vectorClass && in.imm != 0
}

func (n *neon) line(format string, args ...any) { fmt.Fprintf(&n.text, "\t"+format+"\n", args...) }

// numbers returns the registers of the result and up to three arguments of in.
func numbers(in *instruction) (d, a, b, c int) {
	all := [4]int{-1, -1, -1, -1}
	for i, r := range append([]*register{in.dst}, in.args...) {
		if r != nil {
			all[i] = r.number
		}
	}
	return all[0], all[1], all[2], all[3]
}

// sum computes a into register d.
func (n *neon) sum(a Addr, d int) {
	from := a.base.number
	if a.index != nil {
		n.line("ADD R%d<<%d, R%d, R%d", a.index.number, bits.TrailingZeros(uint(a.scale)), from, d)
		from = d
	}
	if a.offset != 0 || from != d {
		n.line("ADD $%d, R%d, R%d", a.offset, from, d)
	}
}

// address spells a as an offset from one register.
func (n *neon) address(a Addr) string {
	if a.index == nil {
		return fmt.Sprintf("%d(R%d)", a.offset, a.base.number)
	}
	offset := a.offset
	a.offset = 0
	n.sum(a, 16)
	return fmt.Sprintf("%d(R16)", offset)
}

func (n *neon) arg(name string) string {
	return fmt.Sprintf("%s+%d(FP)", name, n.frame.slot(name).offset)
}

func (n *neon) control(in *instruction) {
	_, a, b, _ := numbers(in)
	switch in.op {
	case opLabel:
		fmt.Fprintf(&n.text, "\n%s:\n", in.name)
	case opJump:
		n.line("B %s", in.name)
	case opBranch:
		if b >= 0 {
			n.line("CMP R%d, R%d", b, a)
		} else {
			n.line("CMP $%d, R%d", in.imm, a)
		}
		jumps := [...]string{less: "BLT", atLeast: "BGE", greater: "BGT", atMost: "BLE", equal: "BEQ", notEqual: "BNE"}
		n.line("%s %s", jumps[in.relation], in.name)
	case opBranchIfNone:
		n.line("VMOV V%d.D[0], R16", a)
		n.line("VMOV V%d.D[1], R17", a)
		n.line("ORR R17, R16")
		n.line("CBZ R16, %s", in.name)
	case opReturn:
		if a >= 0 && in.args[0].class == intClass {
			n.line("MOVD R%d, ret+%d(FP)", a, n.frame.result)
		} else if a >= 0 {
			n.line("FMOVD F%d, ret+%d(FP)", a, n.frame.result)
		}
		n.line("RET")
	}
}

func (n *neon) integer(in *instruction) {
	d, a, b, _ := numbers(in)
	switch in.op {
	case opMove:
		if a != d {
			n.line("MOVD R%d, R%d", a, d)
		}
	case opArg:
		if n.frame.slot(in.name).Type == "bool" {
			n.line("MOVBU %s, R%d", n.arg(in.name), d)
		} else {
			n.line("MOVD %s, R%d", n.arg(in.name), d)
		}
	case opConst:
		n.line("MOVD $%d, R%d", in.imm, d)
	case opLoad:
		n.line("MOVD %s, R%d", n.address(in.addr), d)
	case opLoadInt32:
		n.line("MOVW %s, R%d", n.address(in.addr), d)
	case opAddress:
		n.sum(in.addr, d)
	case opIntSub:
		n.line("SUB R%d, R%d, R%d", b, a, d)
	case opIntMul:
		n.line("MUL R%d, R%d, R%d", b, a, d)
	case opIntAnd:
		n.line("AND $%d, R%d, R%d", in.imm, a, d)
	case opIntMin:
		n.line("CMP R%d, R%d", b, a)
		n.line("CSEL LT, R%d, R%d, R%d", a, b, d)
	default:
		panic(fmt.Sprint("simd: no arm64 form of opcode ", in.op))
	}
}

// neonWords encodes, for two float64 lanes, what Go's assembler has no name for.
var neonWords = map[opcode]struct {
	name string
	base int64
}{
	opAdd: {"FADD", 0x4e60d400}, opSub: {"FSUB", 0x4ee0d400},
	opMul: {"FMUL", 0x6e60dc00}, opDiv: {"FDIV", 0x6e60fc00},
	opAtMost: {"FMIN", 0x4ee0f400}, opAtLeast: {"FMAX", 0x4e60f400},
	opRound: {"FRINTN", 0x4e618800}, opFloor: {"FRINTM", 0x4e619800}, opSqrt: {"FSQRT", 0x6ee1f800},
	opEqual: {"FCMEQ", 0x4e60e400}, opLess: {"FCMGT", 0x6ee0e400}, opLessEqual: {"FCMGE", 0x6e60e400},
}

// neonBinary names the instructions of two arguments that it does know.
var neonBinary = map[opcode]struct{ name, shape string }{
	opAnd: {"VAND", "B16"}, opOr: {"VORR", "B16"}, opXor: {"VEOR", "B16"},
	opBoth: {"VAND", "B16"}, opEither: {"VORR", "B16"},
	opAddBits: {"VADD", "D2"}, opBit: {"VCMTST", "D2"},
	opRiffleLow: {"VZIP1", "D2"}, opRiffleHigh: {"VZIP2", "D2"},
}

func (n *neon) three(name, shape string, b, a, d int) {
	n.line("%s V%[3]d.%[2]s, V%[4]d.%[2]s, V%[5]d.%[2]s", name, shape, b, a, d)
}

func (n *neon) move(from, to int) {
	if from != to {
		n.line("VMOV V%d.B16, V%d.B16", from, to)
	}
}

func (n *neon) clear(d int) { n.line("VMOVI $0, V%d.B16", d) }

func (n *neon) vector(in *instruction) {
	d, a, b, c := numbers(in)
	if word, ok := neonWords[in.op]; ok {
		if in.op == opLess || in.op == opLessEqual {
			a, b = b, a
		}
		if b < 0 {
			n.line("WORD $0x%08x // %s V%d, V%d", word.base|int64(a<<5|d), word.name, a, d)
		} else {
			n.line("WORD $0x%08x // %s V%d, V%d, V%d", word.base|int64(b<<16|a<<5|d), word.name, b, a, d)
		}
		return
	}
	if binary, ok := neonBinary[in.op]; ok {
		n.three(binary.name, binary.shape, b, a, d)
		return
	}
	switch in.op {
	case opMove:
		n.move(a, d)
	case opMulAdd:
		n.move(c, d)
		n.three("VFMLA", "D2", b, a, d)
	case opNegMulAdd:
		n.move(c, d)
		n.three("VFMLS", "D2", b, a, d)
	case opShiftLeft:
		n.line("VSHL $%d, V%d.D2, V%d.D2", in.imm, a, d)
	case opShiftRight:
		n.line("VUSHR $%d, V%d.D2, V%d.D2", in.imm, a, d)
	case opSelect:
		switch d {
		case b:
			n.three("VBIF", "B16", a, c, d)
		case c:
			n.three("VBIT", "B16", a, b, d)
		default:
			n.move(a, d)
			n.three("VBSL", "B16", c, b, d)
		}
	default:
		n.memory(in)
	}
}

func (n *neon) memory(in *instruction) {
	d, a, b, _ := numbers(in)
	movers := [...]string{1: "FMOVD", 2: "FMOVQ"}
	switch in.op {
	case opArg:
		n.line("FMOVD %s, F%d", n.arg(in.name), d)
		n.line("VDUP V%d.D[0], V%[1]d.D2", d)
	case opConst:
		if in.imm == 0 {
			n.clear(d)
		} else {
			n.line("FMOVQ %d(R15), F%d", n.pool.offset(uint64(in.imm), uint64(in.imm)), d)
		}
	case opBroadcast:
		n.sum(in.addr, 16)
		n.line("VLD1R (R16), [V%d.D2]", d)
	case opLoad:
		n.line("%s %s, F%d", movers[in.imm], n.address(in.addr), d)
	case opStore:
		n.line("%s F%d, %s", movers[in.imm], a, n.address(in.addr))
	case opPrefetch:
		n.line("PRFM %s, PLDL1KEEP", n.address(in.addr))
	case opLoadPart:
		n.clear(d)
		n.part(in, a, fmt.Sprintf("VLD1 (R16), V%d.D[%d]", d, in.imm), fmt.Sprintf("FMOVQ (R16), F%d", d))
	case opStorePart:
		n.part(in, b, fmt.Sprintf("VST1 V%d.D[%d], (R16)", a, in.imm), fmt.Sprintf("FMOVQ F%d, (R16)", a))
	case opLookup:
		n.line("ADD $%d, R15, R17", n.pool.table(in.table))
		n.clear(d)
		for lane := range 2 {
			n.line("VMOV V%d.D[%d], R16", a, lane)
			n.line("AND $15, R16")
			n.line("ADD R16<<3, R17, R16")
			n.line("VLD1 (R16), V%d.D[%d]", d, lane)
		}
	default:
		panic(fmt.Sprint("simd: no NEON form of opcode ", in.op))
	}
}

// part moves no lane, the one lane in.imm, or both, as the register count says.
func (n *neon) part(in *instruction, count int, one, both string) {
	n.sum(in.addr.Plus(int(in.imm)), 16)
	n.line("TBZ $0, R%d, 2(PC)", count)
	n.line("%s", one)
	if in.imm == 0 {
		n.line("TBZ $1, R%d, 2(PC)", count)
		n.line("%s", both)
	}
}
