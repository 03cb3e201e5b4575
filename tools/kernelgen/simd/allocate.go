package simd

import (
	"fmt"
	"slices"
)

// prune drops the instructions whose results are never read.
func (f *Func) prune() {
	for before := -1; before != len(f.code); {
		before = len(f.code)
		read := map[*register]bool{}
		for _, in := range f.code {
			for _, r := range in.reads() {
				read[r] = true
			}
		}
		f.code = slices.DeleteFunc(f.code, func(in *instruction) bool { return in.dst != nil && !read[in.dst] })
	}
}

// lifetimes returns the positions of the first and the last instruction that
// need each register. One that is live on entering a loop lives to its end.
func (f *Func) lifetimes() (first, last map[*register]int) {
	first, last = map[*register]int{}, map[*register]int{}
	placed := map[string]int{}
	for at, in := range f.code {
		for _, r := range append(in.reads(), in.dst, in.scratch) {
			if _, seen := first[r]; !seen {
				first[r] = at
			}
			last[r] = at
		}
		switch in.op {
		case opLabel:
			placed[in.name] = at
		case opJump, opBranch:
			top, backward := placed[in.name]
			for r := range first {
				if backward && first[r] < top && last[r] > top {
					last[r] = at
				}
			}
		}
	}
	return first, last
}

// overwritable lists the operands whose register the result of in may take.
func (f *Func) overwritable(in *instruction) []*register {
	switch {
	case in.op == opLookup:
		return nil
	case in.op == opIntSub:
		return in.args[:1]
	case f.Target == NEON && (in.op == opMulAdd || in.op == opNegMulAdd):
		return in.args[2:]
	}
	return in.reads()
}

// Allocate assigns machine registers by linear scan. It never spills: a caller
// that gets an error should ask for less at once.
func (f *Func) Allocate() error {
	f.prune()
	first, last := f.lifetimes()
	holders := [...][]*register{
		intClass:    make([]*register, f.ints),
		vectorClass: make([]*register, f.Vectors),
		maskClass:   make([]*register, f.masks),
	}
	for at, in := range f.code {
		for _, r := range []*register{in.dst, in.scratch} {
			if r == nil || first[r] != at {
				continue
			}
			r.number = slices.IndexFunc(holders[r.class], func(h *register) bool { return h == nil || last[h] < at })
			for _, operand := range f.overwritable(in) {
				if operand.class == r.class && last[operand] == at {
					r.number = operand.number
					break
				}
			}
			if r.number < 0 {
				return fmt.Errorf("%s: out of registers of class %d at instruction %d", f.Name, r.class, at)
			}
			holders[r.class][r.number] = r
		}
	}
	return nil
}
