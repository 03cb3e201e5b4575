package kernel

import (
	"math"
	"math/bits"
	"slices"
)

// The vector code reduces angles up to nearLimit. It stops before storing a block
// that holds a greater one, so the input is intact even if it is also the output.
// That block, of at most farBlock elements, is then done one element at a time.
const farBlock = 32

// Sin sets dst = sin(a).
func Sin(dst, a []float64) {
	for i := sinNear(dst, a); i < len(dst); i += sinNear(dst[i:], a[i:]) {
		i += scalarBlock(dst[i:], a[i:], sinAny)
	}
}

// Cos sets dst = cos(a).
func Cos(dst, a []float64) {
	for i := cosNear(dst, a); i < len(dst); i += cosNear(dst[i:], a[i:]) {
		i += scalarBlock(dst[i:], a[i:], cosAny)
	}
}

// Tan sets dst = tan(a).
func Tan(dst, a []float64) {
	for i := tanNear(dst, a); i < len(dst); i += tanNear(dst[i:], a[i:]) {
		i += scalarBlock(dst[i:], a[i:], tanAny)
	}
}

// TrueAnomaly sets dst to the true anomaly, in (-π, π], of an orbit of
// eccentricity e at mean anomaly m, or to NaN unless 0 <= e < 1.
func TrueAnomaly(dst, m, e []float64) {
	const block = 256
	var scratch [2][block]float64
	for part := range slices.Chunk(dst, block) {
		n := len(part)
		mean, eccentric := scratch[0][:n], scratch[1][:n]
		for i := wrapNear(mean, m); i < n; i += wrapNear(mean[i:], m[i:]) {
			i += scalarBlock(mean[i:], m[i:], wrapAny)
		}
		guessKepler(eccentric, mean, e)
		refineKepler(eccentric, eccentric, mean, e)
		trueAnomaly(part, eccentric, mean, e)
		m, e = m[n:], e[n:]
	}
}

func wrapAny(x float64) float64 {
	if math.Abs(x) > nearLimit {
		return atan2Lane(sinAny(x), cosAny(x))
	}
	return wrapNearLane(x)
}

// scalarBlock applies f to the first block of a, and returns its length.
func scalarBlock(dst, a []float64, f func(float64) float64) int {
	n := min(farBlock, len(dst))
	for i, x := range a[:n] {
		dst[i] = f(x)
	}
	return n
}

func sinAny(x float64) float64 {
	if math.Abs(x) > nearLimit {
		return turnedSine(reduceFar(x))
	}
	return sinNearLane(x)
}

func cosAny(x float64) float64 {
	if math.Abs(x) > nearLimit {
		r, quarters := reduceFar(x)
		return turnedSine(r, quarters+1)
	}
	return cosNearLane(x)
}

func tanAny(x float64) float64 {
	if math.Abs(x) > nearLimit {
		r, quarters := reduceFar(x)
		return turnedSine(r, quarters) / turnedSine(r, quarters+1)
	}
	return tanNearLane(x)
}

// turnedSine returns sin(r + quarters*π/2).
func turnedSine(r float64, quarters int) float64 {
	sign := float64(1 - quarters&2)
	if quarters&1 != 0 {
		return sign * cosNearLane(r)
	}
	return sign * sinNearLane(r)
}

// reduceFar writes |x| > nearLimit as r + quarters*π/2 modulo 2π, with |r| <= π/4.
// This is the method of Payne and Hanek: of the bits of 2/π, the earlier ones only
// add whole turns and the later ones are too small, so a window of 192 will do.
func reduceFar(x float64) (r float64, quarters int) {
	if math.IsInf(x, 0) {
		return math.NaN(), 0
	}
	mantissa := math.Float64bits(x)&(1<<52-1) | 1<<52
	exponent := int(math.Float64bits(x)>>52&0x7ff) - 1075
	first := uint(exponent + 62) // the bit of 2/π that x turns into two quarters
	window := func(i uint) uint64 {
		return twoOverPiBits[first/64+i]<<(first%64) | twoOverPiBits[first/64+i+1]>>(64-first%64)
	}

	// hi:lo is the fraction of a turn, and then the signed fraction of a quarter.
	spill, _ := bits.Mul64(mantissa, window(2))
	hi, lo := bits.Mul64(mantissa, window(1))
	lo, carry := bits.Add64(lo, spill, 0)
	hi += mantissa*window(0) + carry
	quarters = int((hi + 1<<61) >> 62)
	hi, lo = hi<<2|lo>>62, lo<<2

	sign := 1.0
	if int64(hi) < 0 {
		sign, hi, lo = -1, ^hi, ^lo
	}
	zeros := bits.LeadingZeros64(hi)
	radians, _ := bits.Mul64(hi<<zeros|lo>>(64-zeros), quarterPiBits)
	r = sign * math.Ldexp(float64(radians), -63-zeros)
	if x < 0 {
		return -r, -quarters
	}
	return r, quarters
}
