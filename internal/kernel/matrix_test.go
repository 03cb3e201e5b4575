package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A fixture makes the operands of a test. Their values are small integers, so
// that every order of summation gives the same result.
type fixture struct {
	*testing.T
	rng   *rand.Rand
	place func(values []float64) (inner, whole []float64)
}

func withGuardCells(t *testing.T) fixture {
	rng := seeded()
	return fixture{t, rng, func(values []float64) (inner, whole []float64) { return guarded(values, rng.IntN(8)) }}
}

func (f fixture) vector(n int) []float64 {
	inner, _ := f.place(integers(f.rng, n))
	return inner
}

func (f fixture) shape(rows, cols int) (m Matrix, length int) {
	m = Matrix{Rows: rows, Cols: cols, Stride: cols + f.rng.IntN(3)}
	return m, max(0, (rows-1)*m.Stride+cols)
}

func (f fixture) matrix(rows, cols int) Matrix {
	m, length := f.shape(rows, cols)
	m.Data = f.vector(length)
	return m
}

func (f fixture) indices(n, below int) []int32 {
	index := make([]int32, n)
	for i := range index {
		index[i] = f.rng.Int32N(int32(below))
	}
	return index
}

// source returns a matrix that offers so many rows, half the time through a
// pick, and the elements that a kernel should see.
func (f fixture) source(rows, cols int) (m Matrix, pick []int32, at func(i, j int) float64) {
	if f.rng.IntN(2) == 0 {
		m = f.matrix(rows, cols)
		return m, nil, func(i, j int) float64 { return m.Row(i)[j] }
	}
	m, pick = f.matrix(5, cols), f.indices(rows, 5)
	return m, pick, func(i, j int) float64 { return m.Row(int(pick[i]))[j] }
}

// check compares a kernel with plain loops on an output of the given size, and
// on everything around and between its rows.
func (f fixture) check(name string, rows, cols int, kernel, plain func(out Matrix)) {
	f.Helper()
	out, length := f.shape(rows, cols)
	inner, whole := f.place(integers(f.rng, length))
	before := slices.Clone(inner)
	out.Data = inner
	plain(out)
	want := slices.Clone(whole)
	copy(inner, before)
	kernel(out)
	mustMatch(f.T, whole, want, "%s into %d×%d", name, rows, cols)
}

func eachCell(m Matrix, set func(i, j int, old float64) float64) {
	for i := range m.Rows {
		for j := range m.Cols {
			m.Row(i)[j] = set(i, j, m.Row(i)[j])
		}
	}
}

func sumOver(n int, term func(p int) float64) (sum float64) {
	for p := range n {
		sum += term(p)
	}
	return sum
}

// shapeChecks each try a kernel on shapes that follow from n.
var shapeChecks = map[string]func(f fixture, n int){
	"Reductions": checkReductions, "Product": checkProduct, "Dots": checkDots, "RowDots": checkRowDots,
	"Transpose": checkTranspose, "Pairs": checkPairs, "Indexed": checkIndexed, "Runs": checkRuns,
}

func eachShape(t *testing.T, newFixture func(*testing.T) fixture) {
	for name, check := range shapeChecks {
		t.Run(name, func(t *testing.T) {
			onEachSet(t, func(t *testing.T) {
				f := newFixture(t)
				for n := range 71 {
					check(f, n)
				}
				for _, n := range []int{128, 255, 1100} {
					check(f, n)
				}
			})
		})
	}
}

func TestAgainstPlainLoops(t *testing.T) { eachShape(t, withGuardCells) }

func checkReductions(f fixture, n int) {
	a, b := f.vector(n), f.vector(n)
	want := []float64{sumOver(n, func(p int) float64 { return a[p] }), sumOver(n, func(p int) float64 { return a[p] * b[p] })}
	mustMatch(f.T, []float64{Sum(a), Dot(a, b)}, want, "Sum and Dot of length %d", n)
	want = make([]float64, 3)
	for i, x := range a {
		want[0], want[1], want[2] = want[0]+x*b[i], want[1]+x*b[i]*x, want[2]+x*b[i]*b[i]
	}
	ab, aba, abb := Moments(a, b, a, b)
	mustMatch(f.T, []float64{ab, aba, abb}, want, "Moments of length %d", n)
}

func checkProduct(f fixture, cols int) {
	for rows := range 10 {
		depth := f.rng.IntN(12)
		a := f.matrix(rows, depth)
		b, pick, at := f.source(depth, cols)
		cell := func(i, j int, _ float64) float64 {
			return sumOver(depth, func(p int) float64 { return a.Row(i)[p] * at(p, j) })
		}
		f.check("Product", rows, cols, func(c Matrix) { Product(c, a, b, pick) }, func(c Matrix) { eachCell(c, cell) })
		f.check("AddProduct", rows, cols, func(c Matrix) { AddProduct(c, a, b, pick) }, func(c Matrix) {
			eachCell(c, func(i, j int, old float64) float64 { return old + cell(i, j, 0) })
		})
	}
}

func checkDots(f fixture, n int) {
	for rows := range 10 {
		a, b := f.matrix(rows, n), f.matrix(f.rng.IntN(10), n)
		dot := func(b Matrix, i, j int) float64 {
			return sumOver(n, func(p int) float64 { return a.Row(i)[p] * b.Row(j)[p] })
		}
		f.check("Dots", rows, b.Rows, func(c Matrix) { Dots(c, a, b) }, func(c Matrix) {
			eachCell(c, func(i, j int, _ float64) float64 { return dot(b, i, j) })
		})
		f.check("Gram", rows, rows, func(c Matrix) {
			Gram(c, a)
			eachCell(c, func(i, j int, got float64) float64 { return choose(j <= i, got, 0) })
		}, func(c Matrix) {
			eachCell(c, func(i, j int, _ float64) float64 { return choose(j <= i, dot(a, i, j), 0) })
		})
	}
}

func checkRowDots(f fixture, cols int) {
	for rows := range 10 {
		m, pick, at := f.source(rows, cols)
		w := f.vector(cols)
		plain := func(dst Matrix) {
			eachCell(dst, func(_, i int, _ float64) float64 {
				return sumOver(cols, func(p int) float64 { return at(i, p) * w[p] })
			})
		}
		f.check("RowDots", 1, rows, func(dst Matrix) { RowDots(dst.Data, m, pick, w) }, plain)
		f.check("RowDots with prefetching", 1, rows, func(dst Matrix) { rowDots(dst.Data, &m, pick, w, 3, rows/4) }, plain)
		Prefetch(m, pick)
	}
}

func checkTranspose(f fixture, cols int) {
	for _, rows := range []int{0, 1, 2, 3, 4, 7, 8, 9, 16, 21} {
		src, pick, at := f.source(rows, cols)
		plain := func(dst Matrix) { eachCell(dst, func(j, i int, _ float64) float64 { return at(i, j) }) }
		f.check("Transpose", cols, rows, func(dst Matrix) { Transpose(dst, src, pick) }, plain)
		f.check("Transpose with prefetching", cols, rows, func(dst Matrix) { transpose(&dst, &src, pick, 3) }, plain)
	}
}

func checkPairs(f fixture, rank int) {
	for n := range 10 {
		u, ui, v, vi, s := f.matrix(3, rank), f.indices(n, 3), f.matrix(5, rank), f.indices(n, 5), f.vector(n)
		f.check("PairDots", 1, n, func(dst Matrix) { PairDots(dst.Data, u, ui, v, vi) }, func(dst Matrix) {
			for r := range n {
				dst.Data[r] = sumOver(rank, func(p int) float64 { return u.Row(int(ui[r]))[p] * v.Row(int(vi[r]))[p] })
			}
		})
		f.check("AddScaledRows", 3, rank, func(dst Matrix) { AddScaledRows(dst, ui, s, v, vi) }, func(dst Matrix) {
			for r := range n {
				for p, x := range v.Row(int(vi[r])) {
					dst.Row(int(ui[r]))[p] += s[r] * x
				}
			}
		})
	}
}

func checkIndexed(f fixture, n int) {
	index, few, many := f.indices(n, 9), f.vector(9), f.vector(n)
	f.check("Gather", 1, n, func(dst Matrix) { Gather(dst.Data, few, index) }, func(dst Matrix) {
		eachCell(dst, func(_, i int, _ float64) float64 { return few[index[i]] })
	})
	f.check("ScatterAdd", 1, 9, func(dst Matrix) { ScatterAdd(dst.Data, many, index) }, func(dst Matrix) {
		for i, j := range index {
			dst.Data[j] += many[i]
		}
	})
}

// pairRuns are the partners j > i of each of n atoms.
func pairRuns(n int) (runs []Run) {
	for i := 1; i < n; i++ {
		runs = append(runs, Run{int32(i), int32(n - i)})
	}
	return runs
}

func checkRuns(f fixture, n int) {
	n = min(n, 128)
	growing := pairRuns(n)
	slices.Reverse(growing)
	scattered := []Run{{0, int32(n)}, {int32(n), 0}}
	for _, start := range f.indices(9, n+1) {
		scattered = append(scattered, Run{start, f.rng.Int32N(int32(n) - start + 1)})
	}
	for _, runs := range [][]Run{pairRuns(n), growing, scattered} {
		var starts, places []int32 // of each packed element
		for _, r := range runs {
			for l := range r.Len {
				starts, places = append(starts, r.Start), append(places, r.Start+l)
			}
		}
		src, packed := f.vector(n), f.vector(len(places))
		f.check("CopyRuns", 1, len(packed), func(m Matrix) { CopyRuns(m.Data, src, runs) }, func(m Matrix) { Gather(m.Data, src, places) })
		f.check("FillRuns", 1, len(packed), func(m Matrix) { FillRuns(m.Data, src, runs) }, func(m Matrix) { Gather(m.Data, src, starts) })
		f.check("AddRuns", 1, n, func(m Matrix) { AddRuns(m.Data, packed, runs) }, func(m Matrix) { ScatterAdd(m.Data, packed, places) })
		f.check("SumRuns", 1, n, func(m Matrix) { SumRuns(m.Data, packed, runs) }, func(m Matrix) { ScatterAdd(m.Data, packed, starts) })
	}
}

func TestSumsIgnoreAlignment(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		s := NewStream(1, 0)
		for n := range 71 {
			values := make([]float64, n)
			s.Normal(values)
			for shift := range 8 {
				a, _ := guarded(values, shift)
				mustMatch(t, []float64{Sum(a), Dot(a, values)}, []float64{Sum(values), Dot(values, values)}, "length %d, shift %d", n, shift)
			}
		}
	})
}

func TestStepIsACombinationAndASum(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		s := NewStream(2, 0)
		for n := range 41 {
			x, a, b, want := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
			s.Normal(x)
			s.Normal(a)
			s.Normal(b)
			Combine(want, a, -0.3, b, 0.7)
			Add(want, want, x)
			got, gotWhole := guarded(make([]float64, n), n%8)
			_, wantWhole := guarded(want, n%8)
			if sum := Step(got, x, a, -0.3, b, 0.7); !(math.Abs(sum-Sum(want)) < 1e-12) {
				t.Errorf("the sum of %d is %v, not %v", n, sum, Sum(want))
			}
			mustMatch(t, gotWhole, wantWhole, "Step of length %d", n)
		}
	})
}

func TestProductRoundsLikeItsTwin(t *testing.T) {
	a, b, got, want := dense(7, 19), dense(19, 45), dense(7, 45), dense(7, 45)
	using(portable, func() { Product(want, a, b, nil) })
	onEachSet(t, func(t *testing.T) {
		Product(got, a, b, nil)
		mustMatch(t, got.Data, want.Data, "Product")
	})
}

func TestMisfitsPanic(t *testing.T) {
	square, short := Matrix{make([]float64, 9), 3, 3, 3}, Matrix{make([]float64, 8), 3, 3, 3}
	for name, call := range map[string]func(){
		"short data":   func() { Product(short, square, square, nil) },
		"short pick":   func() { Product(square, square, square, []int32{0}) },
		"too few rows": func() { RowDots(make([]float64, 4), square, nil, square.Data) },
		"narrow rows":  func() { Dots(square, square, Matrix{square.Data, 3, 2, 3}) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}
