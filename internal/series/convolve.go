package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/langevin/langevin/internal/kernel"
)

// Estimated nanoseconds, for a product in a direct sum, and for a point and a halving of a transform.
const productCost, transformCost = 0.05, 1.5

// band is how many rows of a direct sum are worked out together, as a product of matrices.
const band = 16

type convolver struct {
	// The first series with zeros on either side, and its copy, by which it is known again.
	padded, known []float64
	reversed      []float64

	fft               *fourier.FFT
	grid              []float64
	spectrum, product []complex128
	hasSpectrum       bool
}

// Convolve is the sum over j ≤ i of A[j]·B[i − j].
func Convolve(dst []float64, a *Args) {
	n := len(dst)
	size := transformSize(2*n - 1)
	direct, transformed := productCost*float64(n)*float64(n)/2, 2*transformCost*float64(size)*math.Log2(float64(size))
	isFinite := kernel.IsFinite(kernel.Sum(a.A) + kernel.Sum(a.B)) // or it would spoil the rows before it
	if a.hasSpectrum = a.hasSpectrum && slices.Equal(a.known, a.A); isFinite && transformed < direct {
		a.Work += transformed
		a.transform(dst, a.A, a.B, size)
	} else if a.Work += direct; isFinite {
		a.multiply(dst, a.A, a.B)
	} else {
		a.sum(dst, a.A, a.B, math.Inf(1))
	}
}

// transformSize returns the least power of two, times 1, 3 or 5, that holds so many points.
func transformSize(points int) int {
	size := math.MaxInt
	for _, odd := range [...]int{1, 3, 5} {
		for odd < points {
			odd *= 2
		}
		size = min(size, odd)
	}
	return size
}

// sum works out, one by one, the rows whose value so far is not above a floor.
func (c *convolver) sum(dst, a, b []float64, floor float64) {
	c.reversed = append(c.reversed[:0], b...)
	slices.Reverse(c.reversed)
	for i := range dst {
		if !(dst[i] > floor) {
			dst[i] = kernel.Dot(a[:i+1], c.reversed[len(b)-1-i:])
		}
	}
}

// multiply takes the rows as a matrix, a band to each of its rows. That is the sum over k of a stretch of b times a stretch of a, both of which are overlapping views.
func (c *convolver) multiply(dst, a, b []float64) {
	const together = 4 // bands, which share the length of the longest
	n := len(dst)
	bands := (n + band - 1) / band
	c.padded = append(append(c.padded[:0], make([]float64, together*band)...), a...)
	c.padded = append(c.padded, make([]float64, together*band)...)
	c.reversed = append(append(c.reversed[:0], make([]float64, 2*together*band)...), b...)
	slices.Reverse(c.reversed[2*together*band:])
	c.reversed = append(c.reversed, make([]float64, together*band)...)
	var cells [together * band]float64
	out := kernel.Matrix{Data: cells[:], Rows: together, Cols: band, Stride: band}
	for first := 0; first < bands; first += together {
		// Row r and column j make row (first + r)·band + j. The views of b start earlier as r grows, so they are taken in the other order.
		last := (first + together - 1) * band
		length := last + band
		shifts := kernel.Matrix{Data: c.padded[together*band-band+1:], Rows: band, Cols: length, Stride: 1}
		views := kernel.Matrix{Data: c.reversed[2*together*band+n-length:], Rows: together, Cols: length, Stride: band}
		kernel.Dots(out, views, shifts)
		for r := range together {
			copy(dst[min(last-r*band, n):], out.Row(r))
		}
	}
}

// transform rounds each row by a share of the largest. Where both series are never negative, it works the smallest rows out again, since their logarithms may be wanted.
func (c *convolver) transform(dst, a, b []float64, size int) {
	const least = 1e-7 // of the largest that a row can be
	if c.fft == nil || c.fft.Len() != size {
		c.fft, c.grid, c.hasSpectrum = fourier.NewFFT(size), make([]float64, size), false
		c.spectrum, c.product = make([]complex128, size/2+1), make([]complex128, size/2+1)
	}
	forward := func(spectrum []complex128, series []float64) {
		clear(c.grid[copy(c.grid, series):])
		c.fft.Coefficients(spectrum, c.grid)
	}
	if !c.hasSpectrum {
		forward(c.spectrum, a)
		c.known, c.hasSpectrum = append(c.known[:0], a...), true
	}
	forward(c.product, b)
	for k, v := range c.spectrum {
		c.product[k] *= v
	}
	kernel.Affine(dst, c.fft.Sequence(c.grid, c.product), 1/float64(size), 0)
	if slices.Min(a) >= 0 && slices.Min(b) >= 0 {
		c.sum(dst, a, b, least*kernel.Norm(a)*kernel.Norm(b))
	}
}
