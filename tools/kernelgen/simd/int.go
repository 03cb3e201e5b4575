package simd

// An Int is an integer or a pointer.
type Int struct {
	f   *Func
	reg *register
}

// An IntOperand is an Int or an int.
type IntOperand any

func (f *Func) defineInt(in instruction) Int { return Int{f, f.define(intClass, in)} }

// Int returns a new variable that starts as x.
func (f *Func) Int(x IntOperand) Int {
	if i, ok := x.(Int); ok {
		return f.defineInt(instruction{op: opMove, args: []*register{i.reg}})
	}
	return f.defineInt(instruction{op: opConst, imm: int64(x.(int))})
}

func (i Int) with(op opcode, x IntOperand) Int {
	j, ok := x.(Int)
	if !ok {
		j = i.f.Int(x)
	}
	return i.f.defineInt(instruction{op: op, args: []*register{i.reg, j.reg}})
}

// Add returns i + x.
func (i Int) Add(x IntOperand) Int { return i.scaled(x, 1).Pointer() }

// Sub returns i - j.
func (i Int) Sub(j Int) Int { return i.with(opIntSub, j) }

// Mul returns i * j.
func (i Int) Mul(j Int) Int { return i.with(opIntMul, j) }

// Min returns the lesser of i and x.
func (i Int) Min(x IntOperand) Int { return i.with(opIntMin, x) }

// And returns i & bits.
func (i Int) And(bits int) Int {
	return i.f.defineInt(instruction{op: opIntAnd, args: []*register{i.reg}, imm: int64(bits)})
}

// Set assigns j to i.
func (i Int) Set(j Int) { i.f.emit(instruction{op: opMove, dst: i.reg, args: []*register{j.reg}}) }

// Inc adds x to i.
func (i Int) Inc(x IntOperand) {
	i.f.emit(instruction{op: opAddress, dst: i.reg, addr: i.scaled(x, 1)})
}

// Advance moves the pointer i on by x words.
func (i Int) Advance(x IntOperand) { i.f.emit(instruction{op: opAddress, dst: i.reg, addr: i.At(x)}) }

// A relation and its negation differ in the lowest bit.
type relation int

const (
	less relation = iota
	atLeast
	greater
	atMost
	equal
	notEqual
)

// A Cond is a comparison of integers, made anew wherever it is used.
type Cond struct {
	relation relation
	args     []*register
	imm      int64 // the right side, if there is only one register
}

func (c Cond) not() Cond {
	c.relation ^= 1
	return c
}

func (i Int) compare(r relation, x IntOperand) Cond {
	if j, ok := x.(Int); ok {
		return Cond{relation: r, args: []*register{i.reg, j.reg}}
	}
	return Cond{r, []*register{i.reg}, int64(x.(int))}
}

// Less is i < x.
func (i Int) Less(x IntOperand) Cond { return i.compare(less, x) }

// AtMost is i <= x.
func (i Int) AtMost(x IntOperand) Cond { return i.compare(atMost, x) }

// Greater is i > x.
func (i Int) Greater(x IntOperand) Cond { return i.compare(greater, x) }

// AtLeast is i >= x.
func (i Int) AtLeast(x IntOperand) Cond { return i.compare(atLeast, x) }

// Equal is i == x.
func (i Int) Equal(x IntOperand) Cond { return i.compare(equal, x) }

// NotEqual is i != x.
func (i Int) NotEqual(x IntOperand) Cond { return i.compare(notEqual, x) }
