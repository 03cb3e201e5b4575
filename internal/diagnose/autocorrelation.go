package diagnose

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin/internal/kernel"
)

// An autocorrelation is that of several half chains, judged together.
type autocorrelation struct {
	half           int
	centred, means []float64
	within, pooled float64   // variances
	products       []float64 // at every lag, once one at a time has become too slow
}

// load centres each half chain in place, and returns their R-hat.
func (a *autocorrelation) load(halves []float64) (rhat float64) {
	n := float64(a.half)
	for i := range a.means {
		half := halves[i*a.half:][:a.half]
		a.means[i] = kernel.Sum(half) / n
		kernel.Affine(half, half, 1, -a.means[i])
	}
	a.centred, a.products = halves, nil
	a.within = kernel.Dot(halves, halves) / (float64(len(a.means)) * (n - 1))
	a.pooled = a.within*(n-1)/n + stat.Variance(a.means, nil)
	return math.Sqrt(a.pooled / a.within)
}

func (a *autocorrelation) at(lag int) float64 {
	const longLag = 1000
	if lag >= longLag && a.products == nil {
		a.transform()
	}
	var sum float64
	if a.products != nil {
		sum = a.products[lag]
	} else {
		for half := range slices.Chunk(a.centred, a.half) {
			sum += kernel.Dot(half[lag:], half[:a.half-lag])
		}
	}
	return 1 - (a.within-sum/float64(len(a.centred)))/a.pooled
}

func (a *autocorrelation) transform() {
	size := 2 << bits.Len(uint(a.half-1))
	fft, padded := fourier.NewFFT(size), make([]float64, size)
	waves, power := make([]complex128, size/2+1), make([]complex128, size/2+1)
	for half := range slices.Chunk(a.centred, a.half) {
		copy(padded, half)
		for i, w := range fft.Coefficients(waves, padded) {
			power[i] += complex((real(w)*real(w)+imag(w)*imag(w))/float64(size), 0)
		}
	}
	a.products = fft.Sequence(padded, power)
}

// ess sums pairs of lags while they are positive, and lets none exceed the one before (Geyer, 1992).
func (a *autocorrelation) ess() float64 {
	size := float64(len(a.centred))
	if a.pooled == 0 {
		return size
	}
	time, least := -1.0, math.Inf(1)
	even, odd := 1.0, a.at(1)
	for lag := 2; lag < a.half-2 && even+odd > 0; lag += 2 {
		least = min(least, even+odd)
		time += 2 * least
		even, odd = a.at(lag), a.at(lag+1)
	}
	if even > 0 || even+odd >= 0 {
		time += even
	}
	return size / max(time, 1/math.Log10(size))
}
