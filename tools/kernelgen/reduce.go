package main

import "github.com/langevin/langevin/tools/kernelgen/simd"

var reductions = []routine{
	{
		name: "Sum", params: "a []float64", result: "float64", body: fixed(sum),
		doc: "returns the sum of a, in an order fixed by its length and the instruction set.",
	},
	{
		name: "Dot", params: "a, b []float64", result: "float64", sameLength: true, body: fixed(dot),
		doc: "returns the sum of a * b, in an order fixed by the length and the instruction set.",
	},
	{
		name: "Step", params: "dst, x, a []float64, s float64, b []float64, t float64", result: "float64", sameLength: true, body: fixed(step),
		doc: "sets dst = x + (s*a + t*b), and returns its sum, which is finite only if they all are.",
	},
	{name: "moments", params: "totals, a, b, c, d []float64", body: fixed(moments)},
}

// A span is some consecutive registers' worth of a row.
type span struct {
	offset simd.IntOperand
	regs   int
	part   simd.Part // of the final register
}

func (s span) load(row integer) vec     { return row.At(s.offset).Load(s.regs, s.part) }
func (s span) store(row integer, v vec) { row.At(s.offset).Store(v, s.part) }

// of returns the accumulators in sums that s adds to.
func (s span) of(sums vec) vec {
	if s.regs == 1 {
		return sums.At(0)
	}
	return sums
}

// along covers a row with spans: of unroll registers while they fit, then of
// one, and last a masked one. The length is asked for anew to save a register.
func along(f *simd.Func, length func() integer, unroll int, visit func(span)) {
	offset := f.Int(0)
	whole := func(regs int) {
		f.While(offset.Less(length().And(-regs*f.Lanes)), func() {
			visit(span{offset, regs, f.Whole()})
			offset.Inc(regs * f.Lanes)
		})
	}
	rest := func() {
		whole(1)
		left := length().And(f.Lanes - 1)
		f.If(left.Greater(0), func() { visit(span{offset, 1, f.First(left)}) })
	}
	if unroll == 1 {
		rest()
		return
	}
	whole(unroll)
	f.If(offset.Less(length()), rest)
}

// held is a length that is in a register already.
func held(n integer) func() integer { return func() integer { return n } }

func sum(f *simd.Func) {
	a, sums := f.Arg("a"), f.Zeros(4)
	along(f, held(f.Len("a")), 4, func(s span) { s.of(sums).Accumulate(s.load(a)) })
	f.ReturnFloats(sums.Fold().Totals())
}

func dot(f *simd.Func) {
	a, b, sums := f.Arg("a"), f.Arg("b"), f.Zeros(4)
	along(f, held(f.Len("a")), 4, func(s span) { s.of(sums).AccumulateProduct(s.load(a), s.load(b)) })
	f.ReturnFloats(sums.Fold().Totals())
}

func step(f *simd.Func) {
	const unroll = 2
	dst, x, a, b, sums := f.Arg("dst"), f.Arg("x"), f.Arg("a"), f.Arg("b"), f.Zeros(unroll)
	alongA, alongB := f.Scalar("s"), f.Scalar("t")
	along(f, held(f.Len("dst")), unroll, func(s span) {
		next := s.load(a).MulAdd(alongA, s.load(b).Mul(alongB)).Add(s.load(x))
		s.store(dst, next)
		s.of(sums).Accumulate(next)
	})
	f.ReturnFloats(sums.Fold().Totals())
}

func moments(f *simd.Func) {
	const unroll = 2
	a, b, c, d := f.Arg("a"), f.Arg("b"), f.Arg("c"), f.Arg("d")
	sums := []vec{f.Zeros(unroll), f.Zeros(unroll), f.Zeros(unroll)}
	along(f, held(f.Len("a")), unroll, func(s span) {
		product := s.load(a).Mul(s.load(b))
		s.of(sums[0]).Accumulate(product)
		s.of(sums[1]).AccumulateProduct(product, s.load(c))
		s.of(sums[2]).AccumulateProduct(product, s.load(d))
	})
	last := sums[2].Fold()
	f.Arg("totals").At(0).Store(simd.Join(sums[0].Fold(), sums[1].Fold(), last, last).Totals(), simd.Low(min(4, f.Lanes)))
	f.Return()
}
