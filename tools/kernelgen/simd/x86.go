package simd

import (
	"bytes"
	"fmt"
	"go/token"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86Ints leaves out R15: dynamic linking clobbers it, so it only serves as scratch.
var x86Ints = []reg.Register{
	reg.RAX, reg.RCX, reg.RDX, reg.RBX, reg.RSI, reg.RDI,
	reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14,
}

// x86 lowers instructions to AVX-512 or AVX2.
type x86 struct {
	*build.Context
	target *Target
	frame  frame
	pool   pool
}

// X86 returns the assembly of allocated functions that share a target.
func X86(funcs []*Func) (string, error) {
	x := &x86{Context: build.NewContext(), target: funcs[0].Target}
	for _, f := range funcs {
		x.Function(f.Name)
		x.Attributes(attr.NOSPLIT)
		x.SignatureExpr("func" + f.opaqueSignature())
		x.frame = f.frame()
		for _, in := range f.code {
			x.lower(in)
		}
	}
	file, err := x.Result()
	if err != nil {
		return "", err
	}
	tidy := pass.Concat(pass.Verify, pass.FunctionPass(pass.PruneJumpToFollowingLabel), pass.FunctionPass(pass.PruneDanglingLabels))
	if err := tidy.Execute(file); err != nil {
		return "", err
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	_, text, _ = bytes.Cut(text, []byte("\n\n")) // the caller writes the header
	return fmt.Sprintf("%s\n%s", text, &x.pool), err
}

// opaqueSignature hides the named types, which avo cannot resolve.
func (f *Func) opaqueSignature() string {
	opaque := *f
	opaque.Params = nil
	for _, p := range f.Params {
		if name := strings.TrimLeft(p.Type, "*[]"); token.IsExported(name) {
			p.Type = strings.Replace(p.Type, name, "struct{}", 1)
		}
		opaque.Params = append(opaque.Params, p)
	}
	return opaque.Signature()
}

func (x *x86) reg(r *register) reg.Register {
	switch {
	case r == nil:
		return nil
	case r.class == intClass:
		return x86Ints[r.number]
	case r.class == maskClass:
		return reg.Opmask.Lookup(reg.Index(r.number+1), reg.S64) // K0 cannot mask
	}
	return narrow(r, x.target.Lanes)
}

// narrow names the first lanes of a vector register.
func narrow(r *register, lanes int) reg.Register {
	spec := map[int]reg.Spec{1: reg.S128, 2: reg.S128, 4: reg.S256, 8: reg.S512}[lanes]
	return reg.Vector.Lookup(reg.Index(r.number), spec)
}

// operands returns the result, the address and up to three arguments of in.
func (x *x86) operands(in *instruction) (d reg.Register, mem operand.Mem, a, b, c reg.Register) {
	var args [3]reg.Register
	for i, r := range in.args {
		args[i] = x.reg(r)
	}
	mem = operand.Mem{Base: x.reg(in.addr.base), Index: x.reg(in.addr.index), Scale: uint8(in.addr.scale), Disp: in.addr.offset}
	return x.reg(in.dst), mem, args[0], args[1], args[2]
}

func pooled(offset int) operand.Mem {
	return operand.NewDataAddr(operand.NewStaticSymbol("pool"), offset)
}

func (x *x86) arg(name string) operand.Mem {
	return operand.NewParamAddr(name, x.frame.slot(name).offset)
}

func (x *x86) move(from, to reg.Register) {
	switch {
	case from == to:
	case to.Kind() == reg.KindGP:
		x.MOVQ(from, to)
	default:
		x.VMOVAPD(from, to)
	}
}

func (x *x86) lower(in *instruction) {
	switch {
	case in.op <= opReturn:
		x.control(in)
	case in.dst != nil && in.dst.class == intClass:
		x.integer(in)
	default:
		x.vector(in)
	}
}

func (x *x86) control(in *instruction) {
	_, _, a, b, _ := x.operands(in)
	label := operand.LabelRef(in.name)
	switch in.op {
	case opLabel:
		x.Label(in.name)
	case opJump:
		x.JMP(label)
	case opBranch:
		if b != nil {
			x.CMPQ(a, b)
		} else {
			x.CMPQ(a, operand.I32(in.imm))
		}
		jumps := [...]func(operand.Op){less: x.JLT, atLeast: x.JGE, greater: x.JGT, atMost: x.JLE, equal: x.JEQ, notEqual: x.JNE}
		jumps[in.relation](label)
	case opBranchIfNone:
		if x.target == AVX512 {
			x.KORTESTB(a, a)
		} else {
			x.VTESTPD(a, a)
		}
		x.JEQ(label)
	case opReturn:
		result := operand.NewParamAddr("ret", x.frame.result)
		if a != nil && a.Kind() == reg.KindGP {
			x.MOVQ(a, result)
		} else if a != nil {
			x.VMOVSD(narrow(in.args[0], 1), result)
		}
		x.VZEROUPPER()
		x.RET()
	}
}

func (x *x86) integer(in *instruction) {
	d, mem, a, b, _ := x.operands(in)
	if d == b { // allocated so only if the operation commutes
		a, b = b, a
	}
	if a != nil {
		x.move(a, d)
	}
	switch in.op {
	case opMove:
	case opArg:
		if x.frame.slot(in.name).Type == "bool" {
			x.MOVBQZX(x.arg(in.name), d)
		} else {
			x.MOVQ(x.arg(in.name), d)
		}
	case opConst:
		x.MOVQ(operand.I32(in.imm), d)
	case opLoad:
		x.MOVQ(mem, d)
	case opLoadInt32:
		x.MOVLQSX(mem, d)
	case opAddress:
		if mem.Index == nil && mem.Disp == 0 {
			x.move(mem.Base, d)
		} else {
			x.LEAQ(mem, d)
		}
	case opIntSub:
		x.SUBQ(b, d)
	case opIntMul:
		x.IMULQ(b, d)
	case opIntAnd:
		x.ANDQ(operand.I32(in.imm), d)
	case opIntMin:
		x.CMPQ(d, b)
		x.CMOVQGT(b, d)
	default:
		panic(fmt.Sprint("simd: no x86 form of opcode ", in.op))
	}
}
