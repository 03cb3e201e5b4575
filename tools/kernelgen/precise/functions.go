package precise

// Constants.
var (
	Pi  = Atan(N(1).Div(N(2))).Add(Atan(N(1).Div(N(3)))).Mul(N(4))
	Ln2 = Atanh(N(1).Div(N(3))).Mul(N(2))
)

// Exp returns e^x.
func Exp(x Num) Num {
	if x.f.Sign() < 0 {
		return N(1).Div(Exp(x.Neg()))
	}
	return Series(N(1), func(k int) Num { return x.Div(N(k)) })
}

// Log returns the natural logarithm of x.
func Log(x Num) Num {
	m := Num{fresh()}
	e := x.f.MantExp(m.f)
	return Atanh(m.Sub(N(1)).Div(m.Add(N(1)))).Mul(N(2)).Add(Ln2.Mul(N(e)))
}

// Atanh returns the inverse hyperbolic tangent of |x| < 1.
func Atanh(x Num) Num { return oddReciprocals(x, x.Mul(x)) }

// Atan returns the arctangent of |x| < 1.
func Atan(x Num) Num { return oddReciprocals(x, x.Mul(x).Neg()) }

// oddReciprocals sums x z^k / (2k+1).
func oddReciprocals(x, z Num) Num {
	return Series(x, func(k int) Num { return z.Mul(N(2*k - 1)).Div(N(2*k + 1)) })
}

// Factorials sums z^k / (2k+n)!, which is what is left of the series of sinh or
// cosh (of sin or cos, for z < 0) from the power n on, with that power divided out.
func Factorials(n int, z Num) Num {
	first := N(1)
	for k := 2; k <= n; k++ {
		first = first.Div(N(k))
	}
	return Series(first, func(k int) Num { return z.Div(N((2*k + n - 1) * (2*k + n))) })
}

// Erf returns the error function of x.
func Erf(x Num) Num {
	z := x.Mul(x)
	sum := Series(x, func(k int) Num { return z.Add(z).Div(N(2*k + 1)) })
	return sum.Add(sum).Div(Exp(z)).Div(Pi.Sqrt())
}

// Erfcx returns exp(x²) erfc(x), for x below 30.
func Erfcx(x Num) Num { return N(1).Sub(Erf(x)).Mul(Exp(x.Mul(x))) }

// Lgamma returns log Γ(x) for 0 < x < 200, from Euler's integral up to a point
// beyond which it has less than 2^-500 of its weight.
func Lgamma(x Num) Num {
	end := N(1024)
	sum := Series(N(1).Div(x), func(k int) Num { return end.Div(x.Add(N(k))) })
	return Log(sum).Add(x.Mul(Log(end))).Sub(end)
}

// Digamma returns the derivative of Lgamma.
func Digamma(x Num) Num {
	h := N(0x1p-150)
	return Lgamma(x.Add(h)).Sub(Lgamma(x.Sub(h))).Div(h.Add(h))
}
