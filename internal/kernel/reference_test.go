package kernel

import (
	"math"
	"math/big"
	"sync"
)

// This file computes the functions in multiple precision, by other means than
// the generator uses wherever there is a choice.

// A wide is an immutable number. A result has the greater precision of its operands.
type wide struct{ *big.Float }

func widen(x float64) wide { return wide{new(big.Float).SetPrec(160).SetFloat64(x)} }

func (x wide) withPrec(bits uint) wide { return wide{new(big.Float).SetPrec(bits).Set(x.Float)} }
func (x wide) add(y wide) wide         { return wide{new(big.Float).Add(x.Float, y.Float)} }
func (x wide) sub(y wide) wide         { return wide{new(big.Float).Sub(x.Float, y.Float)} }
func (x wide) mul(y wide) wide         { return wide{new(big.Float).Mul(x.Float, y.Float)} }
func (x wide) div(y wide) wide         { return wide{new(big.Float).Quo(x.Float, y.Float)} }
func (x wide) neg() wide               { return wide{new(big.Float).Neg(x.Float)} }
func (x wide) sqrt() wide              { return wide{new(big.Float).Sqrt(x.Float)} }
func (x wide) ldexp(n int) wide        { return wide{new(big.Float).SetMantExp(x.Float, n)} }
func (x wide) plus(y float64) wide     { return x.add(widen(y)) }
func (x wide) over(n int) wide         { return x.div(widen(float64(n))) }
func (x wide) inverse() wide           { return widen(1).div(x) }

func (x wide) float() float64 {
	f, _ := x.Float64()
	return f
}

func (x wide) negligibleBeside(y wide) bool {
	return x.Sign() == 0 || x.MantExp(nil) < y.MantExp(nil)-int(y.Prec())
}

// widePi is from the iteration of Gauss and Legendre.
var widePi = sync.OnceValue(func() wide {
	a := widen(1).withPrec(1400)
	b, t := a.ldexp(-1).sqrt(), a.ldexp(-2)
	for k := range 11 {
		gap := a.sub(b).ldexp(-1)
		a, b, t = a.sub(gap), a.mul(b).sqrt(), t.sub(gap.mul(gap).ldexp(k))
	}
	return a.mul(a).div(t)
})

func (x wide) expm1() wide {
	halvings := max(0, x.MantExp(nil)+8)
	x = x.ldexp(-halvings)
	sum := x
	for k, term := 2, x; !term.negligibleBeside(sum); k++ {
		term = term.mul(x).over(k)
		sum = sum.add(term)
	}
	for range halvings {
		sum = sum.mul(sum.plus(2))
	}
	return sum
}

func (x wide) exp() wide {
	if x.Sign() < 0 {
		return x.neg().exp().inverse()
	}
	return x.expm1().plus(1)
}

// log improves a guess by a step of Halley's method.
func (x wide) log() wide {
	m := wide{new(big.Float)}
	e := x.MantExp(m.Float)
	y := widen(math.Log(m.float()) + float64(e)*math.Ln2)
	power := y.exp()
	return y.add(x.sub(power).div(x.add(power)).ldexp(1))
}

func (x wide) log1p() wide {
	if math.Abs(x.float()) < 1e-15 {
		return x.sub(x.mul(x).ldexp(-1))
	}
	return x.plus(1).log()
}

func (x wide) sinCos() (sin, cos wide) {
	turn := widePi().ldexp(1)
	turns, _ := x.div(turn).Int(nil)
	x = x.sub(turn.mul(wide{new(big.Float).SetInt(turns)})).withPrec(200)
	sin, cos = x, widen(1)
	for k, term := 2, x; !term.negligibleBeside(sin); k += 2 {
		term = term.mul(x).over(-k)
		cos = cos.add(term)
		term = term.mul(x).over(k + 1)
		sin = sin.add(term)
	}
	return sin, cos
}

// wideAtan2 turns the point back by a guess, after which its slope is the rest.
func wideAtan2(y, x wide) wide {
	guess := widen(math.Copysign(math.Atan2(y.float(), x.float()), y.float()))
	sin, cos := guess.sinCos()
	return guess.add(y.mul(cos).sub(x.mul(sin)).div(x.mul(cos).add(y.mul(sin))))
}

// wideFaddeeva sums the Taylor series with enough bits for its cancellation, or
// far out the asymptotic one, which near the real axis lacks exp(-z²).
func wideFaddeeva(x, y wide) (re, im wide) {
	size := math.Hypot(x.float(), y.float())
	times := func(a, b, c, d wide) (wide, wide) { return a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c)) }
	if size < 9 {
		x, y = x.withPrec(400), y.withPrec(400)
	}
	a, b := times(y.neg(), x, y.neg(), x) // -z²
	rootPi := widePi().withPrec(x.Prec()).sqrt()
	if size < 9 {
		evenRe, evenIm := widen(1), widen(0)
		oddRe, oddIm := y.div(rootPi).over(-1).ldexp(1), x.div(rootPi).ldexp(1)
		re, im = evenRe.add(oddRe), oddIm
		for k := 1; k < 40+int(5*size*size); k++ {
			evenRe, evenIm = times(evenRe, evenIm, a.over(k), b.over(k))
			oddRe, oddIm = times(oddRe, oddIm, a.ldexp(1).over(2*k+1), b.ldexp(1).over(2*k+1))
			re, im = re.add(evenRe).add(oddRe), im.add(evenIm).add(oddIm)
		}
		return re, im
	}
	norm := x.mul(x).add(y.mul(y))
	termRe, termIm := y.div(norm).div(rootPi), x.div(norm).div(rootPi)
	a, b = a.div(norm).div(norm).neg(), b.div(norm).div(norm) // 1/z²
	re, im = termRe, termIm
	for k := 0.5; k < 40; k++ {
		termRe, termIm = times(termRe, termIm, a.mul(widen(k)), b.mul(widen(k)))
		re, im = re.add(termRe), im.add(termIm)
	}
	if y.float() < 1e-10 && size < 30 {
		re = re.add(x.mul(x).neg().exp())
	}
	return re, im
}

func (x wide) erfc() wide {
	if x.Sign() < 0 {
		return x.neg().erfc().neg().plus(2)
	}
	scaled, _ := wideFaddeeva(widen(0), x)
	return scaled.div(x.mul(x).exp())
}

// gammas returns log |Γ(x)| and its derivative, by recurrence up to Stirling's series.
func (x wide) gammas() (lgamma, digamma wide) {
	product, digamma := widen(1), widen(0)
	for ; x.float() < 60; x = x.plus(1) {
		product, digamma = product.mul(x), digamma.sub(x.inverse())
	}
	product.Abs(product.Float)
	log := x.log()
	lgamma = x.plus(-0.5).mul(log).sub(x).add(widePi().withPrec(160).ldexp(1).sqrt().div(product).log())
	digamma = digamma.add(log).sub(x.inverse().ldexp(-1))
	power := x
	for i, bernoulli := range [][2]int{{1, 6}, {-1, 30}, {1, 42}, {-1, 30}, {5, 66}, {-691, 2730}} {
		term := widen(float64(bernoulli[0])).over(bernoulli[1] * (2*i + 2)).div(power)
		lgamma, digamma = lgamma.add(term.over(2*i+1)), digamma.sub(term.div(x))
		power = power.mul(x).mul(x)
	}
	return lgamma, digamma
}

// wideTrueAnomaly runs Newton's method from half a turn, from where it cannot overshoot.
func wideTrueAnomaly(m, e wide) wide {
	m = wideAtan2(m.sinCos())
	eccentric := widen(math.Copysign(math.Pi, m.float()))
	for {
		sin, cos := eccentric.sinCos()
		step := eccentric.sub(e.mul(sin)).sub(m).div(e.mul(cos).neg().plus(1))
		if math.Abs(step.float()) <= 1e-20*math.Abs(eccentric.float()) {
			return wideAtan2(e.mul(e).neg().plus(1).sqrt().mul(sin), cos.sub(e))
		}
		eccentric = eccentric.sub(step)
	}
}
