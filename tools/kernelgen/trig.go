package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/langevin/langevin/tools/kernelgen/precise"
	"github.com/langevin/langevin/tools/kernelgen/simd"
)

// nearLimit is the greatest angle that three parts of π/2 reduce to full
// precision, even where it all but meets a multiple of π/2.
const nearLimit = 0x1p45

// writeReductionConstants writes what Go needs to reduce greater angles.
func writeReductionConstants(b *strings.Builder) {
	fmt.Fprintf(b, "// nearLimit is the greatest angle that the vector code reduces.\nconst nearLimit = %x\n\n", nearLimit)
	fmt.Fprintf(b, "// quarterPiBits is π/4 in units of 2^-64.\nconst quarterPiBits = %#x\n\n", precise.Pi.Div(precise.N(4)).Words(1)[0])
	b.WriteString("// twoOverPiBits is 2/π in base 2^64, from the digit before the point.\nvar twoOverPiBits = [...]uint64{\n0,\n")
	for _, word := range two.Div(precise.Pi).Words(19) {
		fmt.Fprintf(b, "0x%016x,\n", word)
	}
	b.WriteString("}\n\n")
}

// sineDeficit is (r - sin r) / r³, for z = r².
func sineDeficit(z num) num { return precise.Factorials(3, z.Neg()) }

// cosineDeficit is (1 - cos r) / r², for z = r².
func cosineDeficit(z num) num { return precise.Factorials(2, z.Neg()) }

var (
	halfPi = precise.Pi.Div(two).Parts(3)

	// The range allows for the rounding of the quotient at nearLimit.
	sinTail = precise.Fit(6, 0, 0.625, sineDeficit)
	cosTail = precise.Fit(7, 0, 0.625, cosineDeficit)
)

// reduceAngle writes x as k periods + r, a period being so many quarter turns,
// a power of two. The lowest bits of count are those of k.
func reduceAngle(x vec, quarters float64) (r, count vec) {
	const shifter = 0x1.8p52
	count = x.MulAdd(2/math.Pi/quarters, shifter)
	k := count.Sub(shifter)
	for _, part := range halfPi {
		x = x.SubProduct(k, part*quarters)
	}
	return x, count
}

// smallSinCos serves |r| <= π/4.
func smallSinCos(r vec) (s, c vec) {
	z := r.Square()
	return r.SubProduct(horner(z, sinTail), r.Mul(z)), z.Const(1).SubProduct(horner(z, cosTail), z)
}

// turned returns the sine of an angle so many quarter turns past the one whose
// sine and cosine are given.
func turned(s, c, quarters vec) vec {
	return quarters.Bit(0).Select(c, s).FlipSign(quarters.ShiftLeft(62))
}

func sinCos(x vec) (s, c vec) {
	r, quarters := reduceAngle(x.Abs(), 1)
	s, c = smallSinCos(r)
	return turned(s, c, quarters).FlipSign(x), turned(s, c, quarters.Add(1))
}

func sin(x vec) vec {
	s, _ := sinCos(x)
	return s
}

func cos(x vec) vec {
	_, c := sinCos(x)
	return c
}

func tan(x vec) vec {
	s, c := sinCos(x)
	return s.Div(c)
}

// atanTail is (t - atan t) / t³, for z = t².
var atanTail = precise.Fit(11, 0, 0.1716, func(z num) num {
	t := z.Sqrt()
	return t.Sub(precise.Atan(t)).Div(t.Mul(z))
})

// reduceSlope writes the angle of (x, y), both >= 0, as so many eighths of a
// turn plus atan t, with |t| <= tan(π/8).
func reduceSlope(y, x vec) (t, eighths vec) {
	const threshold = math.Sqrt2 - 1
	flat := y.LessEqual(x.Mul(threshold))
	rise, run, eighths := flat.Select(y, y.Sub(x)), flat.Select(x, y.Add(x)), flat.Select(0, 1)
	steep := x.Less(y.Mul(threshold))
	return steep.Select(x.Neg(), rise).Div(steep.Select(y, run)), steep.Select(2, eighths)
}

func angle(t, eighths vec) vec {
	z := t.Square()
	small := eighths.Mul(halfPi[1]/2).SubProduct(horner(z, atanTail), t.Mul(z))
	return eighths.MulAdd(halfPi[0]/2, t.Add(small))
}

func atan(x vec) vec { return angle(reduceSlope(x.Abs(), x.Const(1))).FlipSign(x) }

func atan2(y, x vec) vec {
	rise, run := y.Abs(), x.Abs()
	size := rise.Add(run)
	scale := size.Less(0x1p-900).Select(0x1p200, size.Less(inf).Select(1, 0.25))
	rise, run = rise.Mul(scale), size.Equal(0).Select(1, run.Mul(scale))
	diagonal := rise.Equal(run) // even at infinity
	t, eighths := reduceSlope(diagonal.Select(1, rise), diagonal.Select(1, run))
	eighths = x.Bit(63).Select(eighths.From(4), eighths)
	return angle(t.FlipSign(x), eighths).Or(y.And(simd.SignBit))
}
