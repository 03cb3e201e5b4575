package main

import (
	"math"

	"github.com/langevin/langevin/tools/kernelgen/precise"
	"github.com/langevin/langevin/tools/kernelgen/simd"
)

// atanhTail is (2 atanh s - 2s) / s³, for z = s².
func atanhTail(z num) num {
	s := z.Sqrt()
	return precise.Atanh(s).Sub(s).Mul(two).Div(s.Mul(z))
}

var (
	logTail     = precise.Fit(7, 0, 0.0295, atanhTail)
	fineLogTail = precise.Fit(5, 0, 0.00052, atanhTail)
)

// splitAroundOne writes |x| as m * 2^e with √½ < m <= √2.
func splitAroundOne(x vec) (m, e vec) {
	m, e = x.Split()
	over := m.Greater(math.Sqrt2)
	return over.Select(m.Mul(0.5), m), over.Select(e.Add(1), e)
}

// logAbs returns log |x|, plus any small corrections. With s = f/(2+f),
// log(1+f) = 2 atanh s and 2s = f - sf, so the error in s only touches a small term.
func logAbs(x vec, corrections ...vec) vec {
	m, e := splitAroundOne(x)
	f := m.Sub(1)
	s := f.Div(m.Add(1))
	z := s.Square()
	small := e.Mul(ln2[1]).SubProduct(s, f.SubProduct(horner(z, logTail), z))
	for _, c := range corrections {
		small = small.Add(c)
	}
	return e.MulAdd(ln2[0], f).Add(small)
}

func ln(x vec) vec {
	y := logAbs(x)
	return x.Less(0).Select(nan, y)
}

func log1p(x vec) vec {
	u := x.Add(1)
	lost := x.Sub(u.Sub(1)).Div(u) // NaN if u is zero or infinite
	y := logAbs(u, lost.Less(1).Select(lost, 0))
	y = u.Less(0).Select(nan, y)
	return x.Equal(0).Select(x, y)
}

// logGrid is coarse enough for e*ln2 + log c to be exact in the leading parts.
const logGrid = 0x1p-42

// logOfSixteenth is log c, for the c in [½, 1½) that is j/16 modulo 1.
func logOfSixteenth(j int) (hi, lo float64) {
	return precise.Log(precise.N(float64((j+8)%16+8) / 16)).Cut(logGrid)
}

var (
	logHighs = tabulate("logHighs", func(j int) float64 { hi, _ := logOfSixteenth(j); return hi })
	logLows  = tabulate("logLows", func(j int) float64 { _, lo := logOfSixteenth(j); return lo })
)

// quickTwoSum returns a + b and its rounding error, for |a| >= |b| or a = 0.
func quickTwoSum(a, b vec) (sum, lost vec) {
	sum = a.Add(b)
	return sum, a.Sub(sum).Add(b)
}

// fineLogAbs returns log |x| as hi + lo, to some 64 bits; lo is NaN if hi is not
// finite. With c the sixteenth nearest to m, log m = log c + 2 atanh((m-c)/(m+c)).
func fineLogAbs(x vec) (hi, lo vec) {
	const shifter = 0x1.8p48
	m, e := splitAroundOne(x)
	index := m.Add(shifter)
	c := index.Sub(shifter)
	f := m.Sub(c)
	inverse := m.Add(c).Under(1)
	s := f.Mul(inverse)
	sLost := f.SubProduct(s, c.Add(c)).SubProduct(s, f).Mul(inverse)

	ln2High, ln2Low := precise.Ln2.Cut(logGrid)
	hi, lo = quickTwoSum(e.MulAdd(ln2High, index.Lookup(logHighs)), s.Add(s))
	lo = lo.Add(e.MulAdd(ln2Low, index.Lookup(logLows)))
	z := s.Square()
	lo = sLost.MulAdd(z.MulAdd(2, 2), lo)
	hi, lo = quickTwoSum(hi, horner(z, fineLogTail).MulAdd(s.Mul(z), lo))
	return e.Abs().Less(inf).Select(hi, e), lo
}

var log10E = one.Div(precise.Log(precise.N(10))).Parts(2)

// log10 is exact at powers of ten.
func log10(x vec) vec {
	hi, lo := fineLogAbs(x)
	small := hi.MulAdd(log10E[1], lo.Mul(log10E[0]))
	y := hi.MulAdd(log10E[0], small.Less(1).Select(small, 0))
	return x.Less(0).Select(nan, y)
}

func pow(x, y vec) vec {
	hi, lo := fineLogAbs(x)
	p := y.Mul(hi)
	pLost := y.Mul(lo).Sub(p.SubProduct(y, hi))
	pLost = p.Abs().Less(expLimit).Select(pLost, 0)
	p = hi.Equal(0).Select(0, p) // 1 to any power, and
	p = y.Equal(0).Select(0, p)  // anything to the power 0
	m, k := fineExp(p.AtLeast(-expLimit).AtMost(expLimit), pLost)
	power := m.Scale(k)

	return x.Bit(63).Rarely(func() vec {
		half := y.Mul(0.5)
		signed := half.Sub(half.Floor()).Equal(0.5).Select(power.Xor(simd.SignBit), power)
		fractional := x.Less(0).Select(x.Equal(-inf).Select(power, nan), power)
		return y.Equal(y.Round()).Select(signed, fractional)
	}, power)
}
