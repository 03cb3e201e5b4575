package anatomy

import (
	"math/bits"
)

// MaxParameters is the most that Analyse takes.
const MaxParameters = 256

// A set holds parameters.
type set [MaxParameters / 64]uint64

var everything = set{}.complement()

func setOf(slots ...int) (s set) {
	for _, slot := range slots {
		s = s.with(slot)
	}
	return s
}

func (s set) has(slot int) bool { return s[slot/64]>>(slot%64)&1 == 1 }
func (s set) empty() bool       { return s == set{} }
func (s set) meets(t set) bool  { return !s.intersect(t).empty() }
func (s set) minus(t set) set   { return s.intersect(t.complement()) }
func (s set) union(t set) set   { return s.complement().minus(t).complement() }

func (s set) with(slot int) set {
	s[slot/64] |= 1 << (slot % 64)
	return s
}

func (s set) intersect(t set) set {
	for i := range s {
		s[i] &= t[i]
	}
	return s
}

func (s set) complement() set {
	for i := range s {
		s[i] = ^s[i]
	}
	return s
}

func (s set) list() (slots []int) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			slots = append(slots, 64*i+bits.TrailingZeros64(word))
		}
	}
	return slots
}
