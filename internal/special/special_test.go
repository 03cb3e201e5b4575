package special

import (
	"math"
	"testing"
)

// The wanted values are those of mpmath, at 40 digits or more.
func TestFarTails(t *testing.T) {
	normal := []float64{-50, 12}
	LogNormalCDF(normal, normal)
	gamma := func(x float64, above bool) float64 {
		value, _ := LogGamma(3.5, x, above)
		return value
	}
	beta := func(a, b, logit float64) float64 {
		value, _, _ := LogBeta(a, b, logit)
		return value
	}
	bessel := func(x float64) float64 {
		value, _ := LogScaledI0(x)
		return value
	}
	for i, c := range [][2]float64{
		{normal[0], -1254.8313611394199}, {normal[1], -1.776482112077679e-33},
		{gamma(1e-200, false), -1614.2633016666744}, {gamma(2000, true), -1982.1974672975283}, {gamma(100, false), -1.1477812240142598e-39},
		{beta(300, 2.5, -5), -1493.7474169959816}, {beta(2.5, 3, 20), -5.7464601391617006e-26},
		{LogSkewNormal(-20, 3), -2010.5381688868116}, {LogSkewNormal(-20, -3), -203.22400819053732}, {LogSkewNormal(0.001, 50), -4.9949222822125974},
		{bessel(24), -2.5026435629330088}, {bessel(26), -2.5430827082736625}, {bessel(1e4), -5.524096218567699},
	} {
		if !(math.Abs(c[0]/c[1]-1) < 1e-12) {
			t.Errorf("value %d is %v, want %v", i, c[0], c[1])
		}
	}
}

// As the shape falls to 0, the upper tail becomes the shape times the exponential integral.
func TestUpperTailOfATinyShape(t *testing.T) {
	for _, shape := range []float64{1e-9, 1e-18, 1e-100} {
		for _, x := range []float64{1e-15, 0.2, 0.99, 3} {
			value, slope := LogGamma(shape, x, true)
			if want := math.Log(shape * ExponentialIntegral(x)); !(math.Abs(value-want) < 1e-6 && math.Abs(slope*shape-1) < 1e-6) {
				t.Errorf("at %g and %g it is %g with the slope %g, not %g", shape, x, value, slope, want)
			}
		}
	}
}
