package kernel

import (
	"fmt"
	"testing"
)

// measure times f, and also reports the time for each of so many units of work.
func measure(b *testing.B, name string, units int, unit string, f func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			f()
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(units), "ns/"+unit)
	})
}

func fractions(n int) []float64 {
	rng, x := seeded(), make([]float64, n)
	for i := range x {
		x[i] = rng.Float64()
	}
	return x
}

func dense(rows, cols int) Matrix { return Matrix{fractions(rows * cols), rows, cols, cols} }

func randomRows(n, below int) []int32 { return fixture{rng: seeded()}.indices(n, below) }

func BenchmarkVector(b *testing.B) {
	for _, n := range []int{32, 512} {
		dst, in := make([]float64, n), [][]float64{fractions(n), fractions(n), fractions(n)}
		each := func(name string, f func()) { measure(b, fmt.Sprint(name, "/", n), n, "element", f) }
		for _, k := range append(arithmetic, functions...) {
			each(k.name, func() { k.run(dst, in) })
		}
		s, words, other := NewStream(1, 0), make([]uint64, n), make([]float64, n)
		each("ExpUnderflow", func() { Exp(dst, in[0], -1e5) })
		each("Digamma", func() { Digamma(dst, in[0]) })
		each("Faddeeva", func() { Faddeeva(dst, other, in[0], in[1]) })
		each("TrueAnomaly", func() { TrueAnomaly(dst, in[0], in[1]) })
		each("Sum", func() { Sum(in[0]) })
		each("Dot", func() { Dot(in[0], in[1]) })
		each("Normal", func() { s.Normal(dst) })
		each("Bits", func() { s.Bits(words) })
	}
}

func BenchmarkProduct(b *testing.B) {
	for _, s := range [][3]int{{64, 32, 64}, {64, 32, 128}, {64, 128, 32}, {1, 64, 128}, {8, 8, 8}, {1, 3, 3}} {
		c, x, y := dense(s[0], s[2]), dense(s[0], s[1]), dense(s[1], s[2])
		measure(b, fmt.Sprintf("%dx%dx%d", s[0], s[1], s[2]), 2*s[0]*s[1]*s[2], "flop", func() { Product(c, x, y, nil) })
	}
}

func BenchmarkGram(b *testing.B) {
	for _, s := range [][2]int{{3, 10}, {8, 512}, {80, 4000}} {
		c, a := dense(s[0], s[0]), dense(s[0], s[1])
		measure(b, fmt.Sprintf("%dx%d", s[0], s[1]), s[0]*(s[0]+1)*s[1], "flop", func() { Gram(c, a) })
	}
}

// BenchmarkRows goes through a matrix a batch at a time.
func BenchmarkRows(b *testing.B) {
	const batch = 64
	for _, s := range [][2]int{{batch, 3}, {batch, 32}, {batch, 128}, {1 << 20, 4}, {100_032, 128}} {
		m, picks, at := dense(s[0], s[1]), randomRows(s[0], s[0]), 0
		dst, w, columns := make([]float64, batch), fractions(m.Cols), dense(m.Cols, batch)
		each := func(name string, f func()) {
			measure(b, fmt.Sprintf("%s/%dx%d", name, m.Rows, m.Cols), 8*batch*m.Cols, "byte", func() {
				f()
				at = (at + batch) % m.Rows
			})
		}
		each("RowDots", func() { RowDots(dst, Matrix{m.Data[at*m.Stride:], batch, m.Cols, m.Stride}, nil, w) })
		each("RowDotsPicked", func() { RowDots(dst, m, picks[at:][:batch], w) })
		each("TransposePicked", func() { Transpose(columns, m, picks[at:][:batch]) })
	}
}

func BenchmarkPairs(b *testing.B) {
	const n = 256
	for _, rank := range []int{4, 10, 64} {
		u, v, index, s := dense(200, rank), dense(200, rank), randomRows(2*n, 200), fractions(n)
		dst := make([]float64, n)
		measure(b, fmt.Sprint("PairDots/", rank), n, "pair", func() { PairDots(dst, u, index, v, index[n:]) })
		measure(b, fmt.Sprint("AddScaledRows/", rank), n, "pair", func() { AddScaledRows(u, index, s, v, index[n:]) })
	}
}

func BenchmarkRuns(b *testing.B) {
	const atoms, pairs = 38, 38 * 37 / 2
	runs, src, dst, packed := pairRuns(atoms), fractions(atoms), fractions(atoms), fractions(pairs)
	measure(b, "Copy", pairs, "pair", func() { CopyRuns(packed, src, runs) })
	measure(b, "Fill", pairs, "pair", func() { FillRuns(packed, src, runs) })
	measure(b, "Add", pairs, "pair", func() { AddRuns(dst, packed, runs) })
	measure(b, "Sum", pairs, "pair", func() { SumRuns(dst, packed, runs) })
}
