package diagnose

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// The figures are those of R's package loo, with r_eff = 1, for a log likelihood that is a parabola in normal quantiles.
func TestLeaveOutMatchesLoo(t *testing.T) {
	const draws = 1000
	var smoother Smoother
	for _, c := range []struct{ curvature, density, shape float64 }{
		{0.05, -0.10829098063, 0.158557067879},
		{0.3, -1.10180541393, 0.707232764149},
		{0.45, -2.39642039396, 1.03767073809},
	} {
		values := make([]float64, draws)
		for i := range values {
			values[i] = -c.curvature * math.Pow(distuv.UnitNormal.Quantile((float64(i)+0.5)/draws)-1, 2)
		}
		if density, shape := smoother.LeaveOut(values); !(math.Abs(density-c.density) < 1e-9 && math.Abs(shape-c.shape) < 1e-9) {
			t.Errorf("the density is %v and the shape %v, want %+v", density, shape, c)
		}
	}
}
