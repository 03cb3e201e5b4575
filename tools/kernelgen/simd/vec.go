package simd

import (
	"fmt"
	"math"
)

// A Vec is a bundle of vector registers. An operation is applied to each in
// turn, which interleaves independent chains of dependent instructions; a
// bundle of one is paired with every register of a wider one.
type Vec struct {
	f    *Func
	regs []*register
}

// A Mask holds a truth value for each lane of a Vec.
type Mask Vec

// An Operand is a Vec or a constant: a float64, an int that stands for one, or Bits.
type Operand any

// Bits is a constant given by its representation.
type Bits uint64

// SignBit is the representation of -0.
const SignBit Bits = 1 << 63

func (f *Func) defineVec(in instruction) Vec { return Vec{f, []*register{f.define(vectorClass, in)}} }

// Vec returns x as a Vec.
func (f *Func) Vec(x Operand) Vec {
	switch x := x.(type) {
	case Vec:
		return x
	case int:
		return f.Vec(float64(x))
	case float64:
		return f.Vec(Bits(math.Float64bits(x)))
	case Bits:
		return f.defineVec(instruction{op: opConst, imm: int64(x)})
	}
	panic(fmt.Sprintf("simd: operand of type %T", x))
}

// Zeros returns a bundle of n cleared registers.
func (f *Func) Zeros(n int) Vec {
	v := Vec{f: f}
	for range n {
		v = Join(v, f.Vec(0))
	}
	return v
}

// Join bundles the registers of vs.
func Join(vs ...Vec) Vec {
	all := Vec{f: vs[0].f}
	for _, v := range vs {
		all.regs = append(all.regs, v.regs...)
	}
	return all
}

// Len is the number of registers in v.
func (v Vec) Len() int { return len(v.regs) }

// At is register i of v.
func (v Vec) At(i int) Vec { return Vec{v.f, v.regs[i : i+1]} }

// Const returns x as a Vec of the function that v belongs to.
func (v Vec) Const(x Operand) Vec { return v.f.Vec(x) }

// across returns the arguments of each instruction that an operation on xs takes.
func (f *Func) across(xs ...Operand) [][]*register {
	var vs []Vec
	width := 0
	for _, x := range xs {
		v := f.Vec(x)
		vs, width = append(vs, v), max(width, v.Len())
	}
	args := make([][]*register, width)
	for i := range args {
		for _, v := range vs {
			args[i] = append(args[i], v.regs[i%v.Len()])
		}
	}
	return args
}

func (f *Func) apply(c class, in instruction, xs ...Operand) Vec {
	v := Vec{f: f}
	for _, in.args = range f.across(xs...) {
		v.regs = append(v.regs, f.define(c, in))
	}
	return v
}

func (v Vec) op(op opcode, xs ...Operand) Vec {
	return v.f.apply(vectorClass, instruction{op: op}, append([]Operand{v}, xs...)...)
}

func (v Vec) opImm(op opcode, imm int) Vec {
	return v.f.apply(vectorClass, instruction{op: op, imm: int64(imm)}, v)
}

func (v Vec) assign(op opcode, xs ...Operand) {
	for i, args := range v.f.across(xs...) {
		v.f.emit(instruction{op: op, dst: v.regs[i], args: args})
	}
}

// Set assigns x to v.
func (v Vec) Set(x Vec) { v.assign(opMove, x) }

// Accumulate adds x to v.
func (v Vec) Accumulate(x Vec) { v.assign(opAdd, v, x) }

// AccumulateProduct adds x*y to v, with one rounding.
func (v Vec) AccumulateProduct(x, y Vec) { v.assign(opMulAdd, x, y, v) }

// Add returns v + x.
func (v Vec) Add(x Operand) Vec { return v.op(opAdd, x) }

// Sub returns v - x.
func (v Vec) Sub(x Operand) Vec { return v.op(opSub, x) }

// From returns x - v.
func (v Vec) From(x Operand) Vec { return v.Const(x).Sub(v) }

// Mul returns v * x.
func (v Vec) Mul(x Operand) Vec { return v.op(opMul, x) }

// Square returns v * v.
func (v Vec) Square() Vec { return v.Mul(v) }

// Div returns v / x.
func (v Vec) Div(x Operand) Vec { return v.op(opDiv, x) }

// Under returns x / v.
func (v Vec) Under(x Operand) Vec { return v.Const(x).Div(v) }

// Sqrt returns the square root of v.
func (v Vec) Sqrt() Vec { return v.op(opSqrt) }

// MulAdd returns v*x + y, with one rounding.
func (v Vec) MulAdd(x, y Operand) Vec { return v.op(opMulAdd, x, y) }

// SubProduct returns v - x*y, with one rounding.
func (v Vec) SubProduct(x, y Operand) Vec { return v.Const(x).op(opNegMulAdd, y, v) }

// AtMost caps v at limit. A NaN in v stays; what comes of a NaN limit, or of
// zeros of both signs, depends on the target.
func (v Vec) AtMost(limit Operand) Vec { return v.op(opAtMost, limit) }

// AtLeast is the counterpart of AtMost.
func (v Vec) AtLeast(limit Operand) Vec { return v.op(opAtLeast, limit) }

// Round returns the nearest integer, the even one in a tie.
func (v Vec) Round() Vec { return v.op(opRound) }

// Floor rounds down.
func (v Vec) Floor() Vec { return v.op(opFloor) }

// And returns the bitwise and.
func (v Vec) And(x Operand) Vec { return v.op(opAnd, x) }

// Or returns the bitwise or.
func (v Vec) Or(x Operand) Vec { return v.op(opOr, x) }

// Xor returns the bitwise exclusive or.
func (v Vec) Xor(x Operand) Vec { return v.op(opXor, x) }

// AddBits adds lanes as uint64 values.
func (v Vec) AddBits(x Operand) Vec { return v.op(opAddBits, x) }

// ShiftLeft shifts lanes as uint64 values.
func (v Vec) ShiftLeft(n int) Vec { return v.opImm(opShiftLeft, n) }

// ShiftRight shifts lanes as uint64 values.
func (v Vec) ShiftRight(n int) Vec { return v.opImm(opShiftRight, n) }

// Abs returns |v|.
func (v Vec) Abs() Vec { return v.And(^SignBit) }

// Neg returns -v.
func (v Vec) Neg() Vec { return v.Xor(SignBit) }

// FlipSign negates v where the sign bit of x is set.
func (v Vec) FlipSign(x Vec) Vec { return v.Xor(x.And(SignBit)) }

func (v Vec) compare(op opcode, x Operand) Mask {
	return Mask(v.f.apply(maskClass, instruction{op: op}, v, x))
}

// Less is v < x.
func (v Vec) Less(x Operand) Mask { return v.compare(opLess, x) }

// LessEqual is v <= x.
func (v Vec) LessEqual(x Operand) Mask { return v.compare(opLessEqual, x) }

// Greater is v > x.
func (v Vec) Greater(x Operand) Mask { return v.Const(x).Less(v) }

// GreaterEqual is v >= x.
func (v Vec) GreaterEqual(x Operand) Mask { return v.Const(x).LessEqual(v) }

// Equal is v == x.
func (v Vec) Equal(x Operand) Mask { return v.compare(opEqual, x) }

// And is set where both m and n are.
func (m Mask) And(n Mask) Mask { return Vec(m).compare(opBoth, Vec(n)) }

// Or is set where m or n is.
func (m Mask) Or(n Mask) Mask { return Vec(m).compare(opEither, Vec(n)) }

// Select returns yes where m is set and no elsewhere.
func (m Mask) Select(yes, no Operand) Vec { return Vec(m).op(opSelect, yes, no) }

// Rarely is Select for a costly yes, which is skipped if no lane needs it.
func (m Mask) Rarely(yes func() Vec, no Vec) Vec {
	v := no.op(opMove)
	m.f.IfAny(m, func() { v.Set(m.Select(yes(), v)) })
	return v
}
