package series

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func decays(n int) *Args {
	a, random := new(Args), rand.New(rand.NewPCG(1, 1))
	for i := range n {
		a.A, a.B = append(a.A, random.Float64()*math.Exp(-200*float64(i)/float64(n))), append(a.B, math.Exp(-60*float64(i)/float64(n)))
	}
	return a
}

func TestConvolutionKeepsItsTail(t *testing.T) {
	for _, n := range []int{1, 15, 16, 17, 64, 65, 300, 9000} {
		a, got := decays(n), make([]float64, n)
		Convolve(got, a)
		for i := 0; i < n; i += 1 + n/200 {
			want := 0.0
			for j := range i + 1 {
				want += a.A[j] * a.B[i-j]
			}
			if !(math.Abs(got[i]-want) < 1e-8*want) {
				t.Fatalf("row %d of %d is %g, want %g", i, n, got[i], want)
			}
		}
	}
}

func TestALongConvolutionKeepsItsTailsWithoutQuadraticWork(t *testing.T) {
	const n = 100_000
	bell := func(x float64) float64 { return math.Exp(-math.Pow((x-0.3)/0.008, 2)) }
	for name, other := range map[string]func(float64) float64{
		"a fast decay": func(x float64) float64 { return math.Exp(-3000 * x) },
		"two decays":   func(x float64) float64 { return math.Exp(-300*x) + 1e-3*math.Exp(-30*x) },
		"a growth":     func(x float64) float64 { return math.Exp(200 * x) },
		"a bell":       bell,
		"nothing":      func(float64) float64 { return 0 },
	} {
		a, got := new(Args), make([]float64, n)
		for i := range n {
			a.A, a.B = append(a.A, bell(float64(i)/n)), append(a.B, other(float64(i)/n))
		}
		Convolve(got, a)
		if a.Work > directCost(0, n)/2 {
			t.Errorf("%s took %.2f of the work of a direct sum", name, a.Work/directCost(0, n))
		}
		for i := 0; i < n; i += 499 {
			want := 0.0
			for j := range i + 1 {
				want += a.A[j] * a.B[i-j]
			}
			if !(math.Abs(got[i]-want) < 1e-8*want+1e-290) {
				t.Fatalf("with %s, row %d is %g, want %g", name, i, got[i], want)
			}
		}
	}
}

func TestConvolutionIsUndefinedFromTheFirstRowThatIs(t *testing.T) {
	a, got := &Args{A: []float64{1, 2, 3, 4}, B: []float64{1, 1, math.Inf(1), 1}}, make([]float64, 4)
	Convolve(got, a)
	if got[0] != 1 || got[1] != 3 || !math.IsNaN(got[2]) || !math.IsNaN(got[3]) {
		t.Errorf("got %v", got)
	}
}

func TestConvolutionOfSignedSeriesIsThePlainSum(t *testing.T) {
	random, a := rand.New(rand.NewPCG(2, 2)), new(Args)
	for _, n := range []int{600, 1024, 1025, 2100, 2100, 3000, 4200} {
		a.A, a.B = make([]float64, n), make([]float64, n)
		for i := range n {
			a.A[i], a.B[i] = random.NormFloat64(), random.NormFloat64()
		}
		got := make([]float64, n)
		Convolve(got, a)
		for i := range n {
			want := 0.0
			for j := range i + 1 {
				want += a.A[j] * a.B[i-j]
			}
			if !(math.Abs(got[i]-want) < 1e-15*float64(n)) {
				t.Fatalf("row %d of %d is %g, want %g", i, n, got[i], want)
			}
		}
	}
}

func BenchmarkConvolve(b *testing.B) {
	for _, n := range []int{256, 512, 1024, 2048, 4096, 32768} {
		a, dst := decays(n), make([]float64, n)
		a.A[0] = -1
		b.Run("direct"+strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				a.multiply(dst, a.A, a.B, 0)
			}
		})
		b.Run("transform"+strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				a.transform(dst, a.A, a.B, n)
			}
		})
	}
}
