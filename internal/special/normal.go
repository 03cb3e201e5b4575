package special

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// LogNormalCDF sets dst to log Φ(z).
func LogNormalCDF(dst, z []float64) {
	const block, far = 128, -30
	var scratch [2][block]float64
	for part := range slices.Chunk(dst, block) {
		n := len(part)
		below, above := scratch[0][:n], scratch[1][:n]
		kernel.Abs(below, z[:n])
		kernel.Affine(below, below, 1/math.Sqrt2, 0)
		kernel.Erfc(below, below)
		kernel.Affine(above, below, -0.5, 0)
		kernel.Log1p(above, above)
		kernel.Log(below, below)
		for i, v := range z[:n] {
			switch {
			case v < far:
				part[i] = logFarTail(v)
			case v < 0:
				part[i] = below[i] - math.Ln2
			default:
				part[i] = above[i]
			}
		}
		z = z[n:]
	}
}

// logFarTail is the asymptotic series.
func logFarTail(z float64) float64 {
	const terms = 8
	sum := 0.0
	for n := float64(terms); n > 0; n-- {
		sum = -(2*n - 1) / (z * z) * (1 + sum)
	}
	return -z*z/2 - math.Log(-z) - math.Log(2*math.Pi)/2 + math.Log1p(sum)
}

// LogSkewNormal is the logarithm of the standard skew-normal distribution function.
func LogSkewNormal(z, slant float64) float64 {
	if below := skewNormalBelow(z, slant); !(below > -math.Ln2) {
		return below
	}
	return logComplement(skewNormalBelow(-z, -slant))
}

// skewNormalBelow integrates the function's slope in the slant from +∞, so that nothing cancels.
func skewNormalBelow(z, slant float64) float64 {
	rest := logSlantIntegral(z, math.Abs(slant))
	if z > 0 {
		rest = math.Log(math.Erf(z/math.Sqrt2) + math.Exp(rest))
	}
	if slant >= 0 {
		return rest
	}
	both := []float64{z}
	LogNormalCDF(both, both)
	twice := math.Ln2 + both[0] // the sum of the functions of the two opposite slants
	return twice + logComplement(rest-twice)
}

// logSlantIntegral is that of exp(−z²(1 + a²)/2)/(π(1 + a²)) over all a above a slant, by the trapezium rule in log(a − slant).
func logSlantIntegral(z, slant float64) float64 {
	const step, inward, outward = 0.15, 37, 74 // in the logarithm
	const underflow = 45
	square := z * z
	s, ratio, sum := math.Exp(-inward)/(square*slant+math.Abs(z)+1/(1+slant)), math.Exp(step), 0.0
	for range int(math.Ceil((inward + outward) / step)) {
		decay := square * s * (slant + s/2)
		if decay > underflow {
			break
		}
		sum += s * math.Exp(-decay) / (1 + (slant+s)*(slant+s))
		s *= ratio
	}
	return -square*(1+slant*slant)/2 + math.Log(sum*step/math.Pi)
}
