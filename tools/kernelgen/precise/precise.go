// Package precise derives the constants of the kernels in multiple precision.
package precise

import (
	"math"
	"math/big"
)

// precision outlasts the cancellation in Erfcx, which reaches 1100 bits.
const precision = 1536

// A Num is an immutable real number.
type Num struct{ f *big.Float }

func fresh() *big.Float { return new(big.Float).SetPrec(precision) }

// N converts x.
func N[T int | float64](x T) Num { return Num{fresh().SetFloat64(float64(x))} }

// Add returns x + y.
func (x Num) Add(y Num) Num { return Num{fresh().Add(x.f, y.f)} }

// Sub returns x - y.
func (x Num) Sub(y Num) Num { return Num{fresh().Sub(x.f, y.f)} }

// Mul returns x * y.
func (x Num) Mul(y Num) Num { return Num{fresh().Mul(x.f, y.f)} }

// Div returns x / y.
func (x Num) Div(y Num) Num { return Num{fresh().Quo(x.f, y.f)} }

// Neg returns -x.
func (x Num) Neg() Num { return Num{fresh().Neg(x.f)} }

// Sqrt returns the square root of x.
func (x Num) Sqrt() Num { return Num{fresh().Sqrt(x.f)} }

// Float returns the nearest float64.
func (x Num) Float() float64 {
	f, _ := x.f.Float64()
	return f
}

// Parts returns n float64 values that sum to x, each the nearest to what is left.
func (x Num) Parts(n int) []float64 {
	parts := make([]float64, n)
	for i := range parts {
		parts[i] = x.Float()
		x = x.Sub(N(parts[i]))
	}
	return parts
}

// Cut returns x rounded to a multiple of grid, a power of two, and what is left.
func (x Num) Cut(grid float64) (hi, lo float64) {
	hi = math.Round(x.Float()/grid) * grid
	return hi, x.Sub(N(hi)).Float()
}

// Words returns the first n 64-bit digits of 0 <= x < 1.
func (x Num) Words(n int) []uint64 {
	words := make([]uint64, n)
	for i := range words {
		x = x.Mul(N(0x1p64))
		words[i], _ = x.f.Uint64()
		x = x.Sub(Num{fresh().SetUint64(words[i])})
	}
	return words
}

// Series sums from the given first term; term k is term k-1 times ratio(k).
func Series(first Num, ratio func(k int) Num) Num {
	sum, term := first, first
	for k := 1; term.f.Sign() != 0 && term.f.MantExp(nil) > sum.f.MantExp(nil)-precision; k++ {
		term = term.Mul(ratio(k))
		sum = sum.Add(term)
	}
	return sum
}

// Fit returns the n coefficients, the constant first, of the polynomial that
// meets f at the Chebyshev nodes of [lo, hi]. It is within a bit or two of the best.
func Fit(n int, lo, hi float64, f func(Num) Num) []float64 {
	nodes, c := make([]Num, n), make([]Num, n)
	for i := range nodes {
		// Rounding makes the node the same on every machine, and never zero.
		cos := (math.Floor(math.Cos(math.Pi*float64(2*i+1)/float64(2*n))*0x1p20+0.5) + 0.25) / 0x1p20
		nodes[i] = N(hi).Sub(N(lo)).Mul(N(cos + 1)).Div(N(2)).Add(N(lo))
		c[i] = f(nodes[i])
	}
	for order := 1; order < n; order++ { // divided differences
		for i := n - 1; i >= order; i-- {
			c[i] = c[i].Sub(c[i-1]).Div(nodes[i].Sub(nodes[i-order]))
		}
	}
	for k := n - 2; k >= 0; k-- { // from Newton's basis to powers
		for i := k; i < n-1; i++ {
			c[i] = c[i].Sub(nodes[k].Mul(c[i+1]))
		}
	}
	rounded := make([]float64, n)
	for i := range c {
		rounded[i] = c[i].Float()
	}
	return rounded
}
