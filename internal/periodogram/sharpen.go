package periodogram

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
)

// Sharpen takes peaks that were found in the first share of a band's time, in cycles across all of it, and follows them as that share doubles.
func Sharpen(peaks, times, y []float64, band Band, share float64) {
	const mostRows, sideSteps, stepsPerCycle = 1 << 14, 3, 4
	var places, values []float64
	for share < 1 {
		share, places, values = min(2*share, 1), places[:0], values[:0]
		for i := 0; i < len(times); i += int(share*float64(len(times)))/mostRows + 1 {
			if place := (times[i] - band.Start) / band.Span; place <= share {
				places, values = append(places, place), append(values, y[i])
			}
		}
		angles, wave := make([]float64, len(places)), make([]float64, len(places))
		strength := func(cycles float64) float64 {
			kernel.Affine(angles, places, 2*math.Pi*cycles, 0)
			kernel.Sin(wave, angles)
			sine := kernel.Dot(wave, values)
			kernel.Cos(wave, angles)
			return math.Hypot(sine, kernel.Dot(wave, values))
		}
		for k, centre := range peaks {
			strongest := 0.0
			for step := -sideSteps; step <= sideSteps; step++ {
				cycles := centre + float64(step)/stepsPerCycle/share
				if s := strength(cycles); s > strongest {
					peaks[k], strongest = cycles, s
				}
			}
		}
	}
}
