// Package periodogram finds the strongest frequencies in values at even or uneven times.
package periodogram

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A Band is a stretch of time, and the frequencies to scan, in cycles across it.
type Band struct {
	Start, Span     float64
	Lowest, Highest float64
	// Steps is how many the stretch has, if all times lie on an even grid; and else 0.
	Steps float64
}

// A Scanner keeps its buffers between scans. The zero value is ready.
type Scanner struct {
	// Work is the estimated nanoseconds of all scans so far.
	Work float64

	fft      *fourier.FFT
	grid     []float64
	spectrum []complex128
}

const (
	// Uneven times are spread onto a grid with so many points to the shortest cycle, which leaves aliases under 2%.
	pointsPerCycle = 4
	// Padding the grid to so many times its length resolves each peak.
	padding = 2
	// A cubic B-spline covers so many points.
	support = 4
)

// Peaks returns the frequencies of up to count peaks in the power of y, the strongest first. It passes over times outside the band.
func (s *Scanner) Peaks(times, y []float64, band Band, count int) []float64 {
	const rowCost, pointCost = 4, 14
	points, onGrid := math.Ceil(pointsPerCycle*band.Highest), false
	if band.Steps > 0 && band.Steps <= points {
		points, onGrid = band.Steps, true
	}
	s.resize(1 << bits.Len(uint(padding*(points+support))))
	s.Work += rowCost*float64(len(y)) + pointCost*float64(len(s.grid))
	for i, t := range times {
		switch at := (t - band.Start) / band.Span * points; {
		case !(at > -0.5 && at < points+0.5):
		case onGrid:
			s.grid[int(at+0.5)] += y[i]
		default:
			spread(s.grid, max(at, 0), y[i])
		}
	}
	s.fft.Coefficients(s.spectrum, s.grid)
	cyclesPerBin := points / float64(len(s.grid))
	first, last := int(band.Lowest/cyclesPerBin), int(math.Ceil(band.Highest/cyclesPerBin))
	peaks := s.strongest(max(first, 1), min(last, len(s.spectrum)-2), onGrid, count)
	for i := range peaks {
		peaks[i] *= cyclesPerBin
	}
	return peaks
}

func (s *Scanner) resize(size int) {
	if size != len(s.grid) {
		s.fft, s.grid, s.spectrum = fourier.NewFFT(size), make([]float64, size), make([]complex128, size/2+1)
	}
	clear(s.grid)
}

// spread adds v to the grid by a cubic B-spline, which is centred one point after at.
func spread(grid []float64, at, v float64) {
	i := int(at)
	u := at - float64(i)
	w := 1 - u
	grid = grid[i : i+support]
	grid[0] += v * w * w * w / 6
	grid[1] += v * (2.0/3 - u*u*(1-u/2))
	grid[2] += v * (2.0/3 - w*w*(1-w/2))
	grid[3] += v * u * u * u / 6
}

// strongest returns the places, between bins, of the highest maxima from one bin to another.
func (s *Scanner) strongest(first, last int, onGrid bool, count int) (bins []float64) {
	type peak struct{ bin, height float64 }
	var peaks []peak
	power := func(k int) float64 {
		return real(s.spectrum[k])*real(s.spectrum[k]) + imag(s.spectrum[k])*imag(s.spectrum[k])
	}
	for k := first; k <= last; k++ {
		if !(power(k) > power(k-1) && power(k) >= power(k+1)) {
			continue
		}
		left, middle, right := math.Sqrt(power(k-1)), math.Sqrt(power(k)), math.Sqrt(power(k+1))
		shift := (right - left) / (2 * (2*middle - left - right))
		height := middle + shift*(right-left)/4
		if !onGrid {
			height /= splineResponse(float64(k) / float64(len(s.grid)))
		}
		if len(peaks) == count && height <= peaks[count-1].height {
			continue
		}
		at, _ := slices.BinarySearchFunc(peaks, height, func(p peak, height float64) int { return cmp.Compare(height, p.height) })
		peaks = slices.Insert(peaks, at, peak{float64(k) + shift, height})
		peaks = peaks[:min(len(peaks), count)]
	}
	for _, p := range peaks {
		bins = append(bins, p.bin)
	}
	return bins
}

// splineResponse is how much spreading weakens a frequency, given in cycles for each point of the grid.
func splineResponse(frequency float64) float64 {
	square := math.Pi * math.Pi * frequency * frequency
	sinc := 1 - square/6*(1-square/20)
	return sinc * sinc * sinc * sinc
}
