package periodogram

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestPeaksAreThePlantedTones(t *testing.T) {
	const rows, start, span = 3000, 2459000, 700
	tones := []struct{ cycles, height float64 }{{1411.3, 3}, {17.6, 2}, {702.5, 1}}
	random := rand.New(rand.NewPCG(1, 1))
	for _, steps := range []float64{0, rows - 1} {
		times, y := make([]float64, rows), make([]float64, rows)
		for i := range rows {
			share := float64(i) / steps
			if steps == 0 {
				share = random.Float64()
			}
			times[i] = start + span*share
			for _, tone := range tones {
				y[i] += tone.height * math.Sin(2*math.Pi*tone.cycles*share+1)
			}
		}
		for i, tone := range tones {
			band := Band{Start: start, Span: span, Lowest: tone.cycles - 10, Highest: tone.cycles + 50, Steps: steps}
			if i == 0 {
				band.Lowest = 0
			}
			if got := new(Scanner).Peaks(times, y, band, 4); len(got) != 4 || math.Abs(got[0]-tone.cycles) > 0.1 {
				t.Errorf("with %v steps the peaks are %v; want %v first", steps, got, tone.cycles)
			}
		}
	}
}
