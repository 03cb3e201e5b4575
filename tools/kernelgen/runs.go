package main

import "github.com/langevin/langevin/tools/kernelgen/simd"

var runs = []routine{
	{
		name: "CopyRuns", params: "packed, src []float64, runs []Run", body: fixed(copyRuns),
		doc: "sets each run of packed to src[Start:Start+Len].",
	},
	{
		name: "FillRuns", params: "packed, src []float64, runs []Run", body: fixed(fillRuns),
		doc: "fills each run of packed with src[Start].",
	},
	{
		name: "AddRuns", params: "dst, packed []float64, runs []Run", body: fixed(addRuns),
		doc: "adds each run of packed to dst[Start:Start+Len]. It is the adjoint of CopyRuns.",
	},
	{
		name: "SumRuns", params: "dst, packed []float64, runs []Run", body: fixed(sumRuns),
		doc: "adds the sum of each run of packed to dst[Start]. It is the adjoint of FillRuns.",
	},
}

// eachRun visits the runs that are not empty: where each starts in the named
// slice and in packed, and its length.
func eachRun(f *simd.Func, spread string, visit func(start, packed, length integer)) {
	base, packed, run := f.Arg(spread), f.Arg("packed"), f.Arg("runs")
	f.While(run.Less(run.At(f.Len("runs")).Pointer()), func() {
		length := run.At(0).Int32(1)
		f.If(length.Greater(0), func() { visit(base.At(run.At(0).Int32(0)).Pointer(), packed, length) })
		packed.Advance(length)
		run.Advance(1)
	})
	f.Return()
}

func copyRuns(f *simd.Func) {
	eachRun(f, "src", func(start, packed, length integer) {
		along(f, held(length), 1, func(s span) { s.store(packed, s.load(start)) })
	})
}

func fillRuns(f *simd.Func) {
	eachRun(f, "src", func(start, packed, length integer) {
		value := start.At(0).Broadcast()
		along(f, held(length), 1, func(s span) { s.store(packed, value) })
	})
}

func sumRuns(f *simd.Func) {
	eachRun(f, "dst", func(start, packed, length integer) {
		sum := start.At(0).Load(1, simd.Low(1))
		along(f, held(length), 1, func(s span) { sum.Accumulate(s.load(packed)) })
		start.At(0).Store(sum.Totals(), simd.Low(1))
	})
}

// windowRegs is how much of dst addRuns holds in registers.
const windowRegs = 8

// addRuns serves sums over pairs i < j, whose runs shrink towards a common end.
// It keeps the end of a run in registers until one comes that ends elsewhere or
// is longer; through memory, each run would wait for the stores of the last.
func addRuns(f *simd.Func) {
	dst, packed, run := f.Arg("dst"), f.Arg("packed"), f.Arg("runs")
	stop := run.At(f.Len("runs")).Pointer()
	extent := func() (end, length integer) {
		length = run.At(0).Int32(1)
		return dst.At(run.At(0).Int32(0).Add(length)).Pointer(), length
	}
	f.While(run.Less(stop), func() {
		end, reach := extent()
		length, window := f.Int(reach), f.Zeros(windowRegs)
		backwards(f, reach, func(k int, s span) { window.At(k).Set(s.load(end)) })

		again, flush := f.NewLabel("again"), f.NewLabel("flush")
		f.Place(again)
		f.If(length.Greater(windowRegs*f.Lanes), func() {
			start := dst.At(run.At(0).Int32(0)).Pointer()
			beyond := length.Add(-windowRegs * f.Lanes)
			along(f, held(beyond), 1, func(s span) { s.store(start, s.load(start).Add(s.load(packed))) })
		})
		packed.Advance(length)
		backwards(f, length, func(k int, s span) { window.At(k).Accumulate(s.load(packed)) })
		run.Advance(1)
		f.GotoIf(run.AtLeast(stop), flush)
		nextEnd, nextLength := extent()
		length.Set(nextLength)
		f.GotoIf(nextEnd.NotEqual(end), flush)
		f.GotoIf(length.AtMost(reach), again)

		f.Place(flush)
		backwards(f, reach, func(k int, s span) { s.store(end, window.At(k)) })
	})
	f.Return()
}

// backwards covers the n elements before a pointer, as far as the window reaches,
// with spans of one register that it numbers from the end.
func backwards(f *simd.Func, n integer, visit func(k int, s span)) {
	head, done := f.Last(n.And(f.Lanes-1)), f.NewLabel("covered")
	var partial [windowRegs]simd.Label
	for k := range partial {
		partial[k] = f.NewLabel("partial")
		f.GotoIf(n.Less((k+1)*f.Lanes), partial[k])
		visit(k, span{-(k + 1) * f.Lanes, 1, f.Whole()})
	}
	for k, label := range partial {
		f.Goto(done)
		f.Place(label)
		visit(k, span{-(k + 1) * f.Lanes, 1, head})
	}
	f.Place(done)
}
