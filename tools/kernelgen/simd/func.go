// Package simd is a small portable vector assembler. A function is described
// once, against as many virtual registers as it likes, and printed for AVX-512,
// AVX2 or NEON or, if it only computes on lanes, as scalar Go.
//
// Every operation gives the same bits on every target, but for NaN payloads.
package simd

import (
	"fmt"
	"slices"
)

// A Target is an instruction set.
type Target struct {
	Name    string
	Lanes   int // float64 values in a register
	Vectors int // registers at the allocator's disposal, by class
	masks   int
	ints    int
}

// The targets.
var (
	AVX512 = &Target{Name: "AVX512", Lanes: 8, Vectors: 32, masks: 7, ints: len(x86Ints)}
	AVX2   = &Target{Name: "AVX2", Lanes: 4, Vectors: 16, ints: len(x86Ints)}
	NEON   = &Target{Name: "NEON", Lanes: 2, Vectors: 32, ints: 15}
	Go     = &Target{Name: "Go", Lanes: 1}
)

type class int

const (
	intClass class = iota
	vectorClass
	maskClass
)

// A register is virtual until Allocate gives it a number within its class.
type register struct {
	class  class
	number int
}

type opcode int

const (
	opLabel opcode = iota
	opJump
	opBranch
	opBranchIfNone
	opReturn

	opArg
	opConst
	opMove
	opLoad
	opStore
	opPrefetch

	opAddress
	opLoadInt32
	opIntSub
	opIntMul
	opIntMin
	opIntAnd

	opFirst
	opLast
	opLoadPart
	opStorePart
	opBroadcast
	opRiffleLow
	opRiffleHigh
	opLookup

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

	opAnd
	opOr
	opXor
	opAddBits
	opShiftLeft
	opShiftRight
	opRotateLeft

	opLess
	opLessEqual
	opEqual
	opBit
	opBoth
	opEither
	opSelect
)

// An instruction is in three-address form. Which fields matter depends on op.
type instruction struct {
	op       opcode
	dst      *register
	args     []*register
	scratch  *register
	addr     Addr
	imm      int64
	name     string // of a label or an argument
	relation relation
	table    *Table
}

// reads lists the registers whose values in needs.
func (in *instruction) reads() []*register {
	all := append(slices.Clone(in.args), in.addr.base, in.addr.index)
	return slices.DeleteFunc(all, func(r *register) bool { return r == nil })
}

// A Func is a function under construction.
type Func struct {
	*Target
	Name   string
	Params []Param
	Result string // a Go type, or empty

	code   []*instruction
	labels int
}

func (f *Func) emit(in instruction) { f.code = append(f.code, &in) }

// define emits in with a new register for its result.
func (f *Func) define(c class, in instruction) *register {
	if c == maskClass && f.masks == 0 {
		c = vectorClass
	}
	in.dst = &register{class: c}
	f.emit(in)
	return in.dst
}

// Size is the number of instructions so far.
func (f *Func) Size() int { return len(f.code) }

// A Label is a place in the code.
type Label string

// NewLabel returns a label that is yet to be placed.
func (f *Func) NewLabel(purpose string) Label {
	f.labels++
	return Label(fmt.Sprint(purpose, f.labels))
}

// Place puts l before the next instruction.
func (f *Func) Place(l Label) { f.emit(instruction{op: opLabel, name: string(l)}) }

// Goto jumps to l.
func (f *Func) Goto(l Label) { f.emit(instruction{op: opJump, name: string(l)}) }

// GotoIf jumps to l if c holds.
func (f *Func) GotoIf(c Cond, l Label) {
	f.emit(instruction{op: opBranch, relation: c.relation, args: c.args, imm: c.imm, name: string(l)})
}

// If runs then if c holds.
func (f *Func) If(c Cond, then func()) {
	skip := f.NewLabel("skip")
	f.GotoIf(c.not(), skip)
	then()
	f.Place(skip)
}

// IfElse runs then if c holds, and otherwise if not.
func (f *Func) IfElse(c Cond, then, otherwise func()) {
	join := f.NewLabel("join")
	f.If(c, func() {
		then()
		f.Goto(join)
	})
	otherwise()
	f.Place(join)
}

// IfAny runs then if m is set in some lane.
func (f *Func) IfAny(m Mask, then func()) {
	some := m.regs[0]
	for _, r := range m.regs[1:] {
		some = f.define(maskClass, instruction{op: opEither, args: []*register{some, r}})
	}
	skip := f.NewLabel("skip")
	f.emit(instruction{op: opBranchIfNone, args: []*register{some}, name: string(skip)})
	then()
	f.Place(skip)
}

// While runs body as long as c holds. A value that one turn hands to the next
// must be defined before the loop.
func (f *Func) While(c Cond, body func()) { f.Loop(func() Cond { return c }, body) }

// Loop is While with a condition that is computed at each turn, and so keeps no
// register from the body.
func (f *Func) Loop(cond func() Cond, body func()) {
	f.If(cond(), func() {
		loop := f.NewLabel("loop")
		f.Place(loop)
		body()
		f.GotoIf(cond(), loop)
	})
}

// Return leaves a function that has no result.
func (f *Func) Return() { f.emit(instruction{op: opReturn}) }

// ReturnInt returns i.
func (f *Func) ReturnInt(i Int) { f.emit(instruction{op: opReturn, args: []*register{i.reg}}) }

// ReturnFloats returns the first lane of each of vs. Only Go can return several.
func (f *Func) ReturnFloats(vs ...Vec) { f.emit(instruction{op: opReturn, args: Join(vs...).regs}) }
