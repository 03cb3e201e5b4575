package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// available lists the instruction sets that this machine runs.
func available() []instructionSet {
	switch best() {
	case portable:
		return []instructionSet{portable}
	case avx512:
		return []instructionSet{portable, avx2, avx512}
	}
	return []instructionSet{portable, best()}
}

func using(set instructionSet, f func()) {
	defer func(before instructionSet) { active = before }(active)
	active = set
	f()
}

func onEachSet(t *testing.T, test func(t *testing.T)) {
	for _, set := range available() {
		t.Run(set.String(), func(t *testing.T) { using(set, func() { test(t) }) })
	}
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// same is equality of bits, with all NaNs alike.
func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func mustMatch(t *testing.T, got, want []float64, format string, args ...any) {
	for i := range want {
		if !same(got[i], want[i]) {
			t.Helper()
			t.Fatalf(format+": element %d is %v, want %v", append(args, i, got[i], want[i])...)
		}
	}
}

const (
	guardCells = 16
	guardValue = -7.25e77
)

// guarded copies values to between guard cells, shifted by so many elements.
func guarded(values []float64, shift int) (inner, whole []float64) {
	whole = make([]float64, shift+len(values)+2*guardCells)
	for i := range whole {
		whole[i] = guardValue
	}
	inner = whole[guardCells+shift:][:len(values):len(values)]
	copy(inner, values)
	return inner, whole
}

// integers returns small whole numbers, whose sums are exact in any order.
func integers(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(1 + rng.IntN(99))
	}
	return values
}

func TestInstructionSetHasAName(t *testing.T) {
	if InstructionSet() == "" {
		t.Error("no name")
	}
	t.Log(InstructionSet())
}

func TestKernelsDoNotAllocate(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		var a, b, c [36]float64
		index := []int32{1, 0, 2, 2, 5, 4}
		ma, mb, mc := Matrix{a[:], 6, 6, 6}, Matrix{b[:], 6, 6, 6}, Matrix{c[:], 6, 6, 6}
		s := NewStream(1, 2)
		s.Normal(a[:])
		s.Bits(make([]uint64, 5))
		a[3] = 1e300
		Sin(b[:], a[:])
		Exp(b[:], b[:], Dot(b[:], b[:]))
		Product(mc, ma, mb, index)
		Gram(mc, ma)
		Transpose(mc, ma, index)
		RowDots(c[:6], ma, index, b[:])
		PairDots(c[:6], ma, index, mb, index)
		AddScaledRows(mc, index, a[:6], mb, index)
		AddRuns(c[:], a[:], []Run{{1, 5}})
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
