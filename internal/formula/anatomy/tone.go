package anatomy

import (
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/periodogram"
)

// A tone is a frequency whose wave is even in some data, so that a periodogram shows where to draw it.
type tone struct {
	band  periodogram.Band
	times []float64
	roots [][]float64 // of each statement's weights; nil where they are all alike
	// observed has the peaks of the response itself, on all the rows.
	observed func() chord
	echoes   func() []echo
}

// An echo is a peak of the spectral window. Two waves that differ by its cycles across the data, and at their start by its angle, agree in most rows.
type echo struct{ cycles, angle float64 }

// A chord is peaks of a periodogram, the strongest first, and how finely they are known; all in cycles across the data.
type chord struct {
	peaks      []float64
	resolution float64
}

const (
	chordPeaks = 32
	// fewRows show nothing in a periodogram.
	fewRows = 12
)

// findTone returns that of a route to a frequency, or nil if it has none.
func (b *body) findTone(r *route) *tone {
	if r.degree != 1 || r.shaped || r.group != nil || b.unframed.has(r.slot) || len(b.residuals) == 0 || r.data.distinct <= fewRows {
		return nil
	}
	times := b.column(r.data.id)
	b.measureSpacing(r.data, times)
	low, high := slices.Min(times), slices.Max(times)
	band := periodogram.Band{Start: low, Span: high - low, Highest: r.data.highestCycles(), Steps: r.data.steps}
	if b.g.Smooths() { // they smooth fast waves away, and are slow on them
		r.data.cells = min(r.data.cells, r.data.distinct)
		band.Highest = r.data.cells / 2
	}
	b.narrowToBounds(&band, r)
	if !(band.Lowest < band.Highest && band.Span > 0 && kernel.IsFinite(band.Span)) {
		return nil
	}
	if b.tones[band] == nil {
		b.tones[band] = b.newTone(band, times)
	}
	return b.tones[band]
}

// highestCycles is the most that the rows can hold. Uneven ones have no limit but chance, which few rows would leave too much to.
func (f *feature) highestCycles() float64 {
	const perRow, inAnyCase = 8, 4000
	beyondChance := math.Exp2((f.distinct - 3) / 2) // among so many waves, the luckiest explains about half of pure noise
	cycles := max(f.cells/2, min(beyondChance, max(perRow*f.distinct, inAnyCase)))
	if f.steps > 0 {
		return min(cycles, f.steps/2)
	}
	return cycles
}

func (s *analysis) newTone(band periodogram.Band, times []float64) *tone {
	t := &tone{band: band, times: times}
	for _, residual := range s.observations() {
		var roots []float64
		if n := s.g.At(residual.Root); n.HasLanes() && !n.Varies {
			roots = s.column(residual.Root)
		}
		t.roots = append(t.roots, roots)
	}
	t.observed, t.echoes = func() chord { return chord{} }, sync.OnceValue(t.findEchoes)
	if response := s.observations()[0].Observed; s.g.At(response).HasLanes() && !s.g.At(response).Varies {
		values := s.column(response)
		t.observed = sync.OnceValue(func() chord { return t.scanResponse(values) })
	}
	return t
}

func (t *tone) findEchoes() (echoes []echo) {
	const most, leastStrength, mostCycles, mostRows = 8, 0.6, 1 << 13, 1 << 13
	band := t.band
	band.Lowest, band.Highest = 0, min(band.Highest, mostCycles)
	if band.Steps > 0 && 2*float64(len(t.times)) > band.Steps {
		return nil // the rows have no great gaps
	}
	var times []float64
	for row := 0; row < len(t.times); row += len(t.times)/mostRows + 1 {
		times = append(times, t.times[row])
	}
	for _, cycles := range new(periodogram.Scanner).Peaks(times, slices.Repeat([]float64{1}, len(times)), band, most) {
		var sum complex128
		for _, time := range times {
			sum += cmplx.Rect(1, 2*math.Pi*cycles*(time-band.Start)/band.Span)
		}
		if cmplx.Abs(sum) > leastStrength*float64(len(times)) {
			echoes = append(echoes, echo{cycles, cmplx.Phase(sum)})
		}
	}
	return echoes
}

// narrowToBounds gives a band the frequencies that a parameter's bounds allow. One that allows countless cycles only means to keep a sign.
func (b *body) narrowToBounds(band *periodogram.Band, r *route) {
	const mostAskedFor = 1 << 14
	lower, upper := b.bounds.Lower[r.slot], b.bounds.Upper[r.slot]
	if lower < 0 && upper > 0 {
		return
	}
	d := drawer{body: b, x: slices.Repeat([]float64{1}, b.dim)}
	cyclesAt := func(v float64) float64 {
		const tiny, huge = 1e-30, 1e30
		d.x[r.slot] = math.Copysign(min(max(math.Abs(v), tiny), huge), lower+upper)
		return math.Abs(d.swept(r)) / (2 * math.Pi)
	}
	if one, other := cyclesAt(lower), cyclesAt(upper); kernel.IsFinite(one + other) {
		if band.Steps == 0 && max(one, other) < mostAskedFor && !b.g.Smooths() {
			band.Highest = math.Inf(1)
		}
		band.Lowest, band.Highest = min(one, other), min(band.Highest, max(one, other)+1)
	}
}

// scanResponse covers the whole band. If that is very wide it listens to the first stretch of the data alone.
func (t *tone) scanResponse(response []float64) chord {
	const mostCycles = 1 << 18
	band, share := t.band, min(mostCycles/t.band.Highest, 1)
	if band.Steps > 0 {
		share = math.Ceil(share*band.Steps) / band.Steps
	}
	band.Span, band.Lowest, band.Highest, band.Steps = share*band.Span, share*band.Lowest, share*band.Highest, math.Round(share*band.Steps)
	y := make([]float64, len(response))
	kernel.Affine(y, response, 1, -kernel.Sum(response)/float64(len(y)))
	for i, time := range t.times {
		// Welch's taper keeps the side lobes of a strong tone from hiding a weak one.
		u := (time - band.Start) / band.Span
		y[i] *= u * (1 - u)
		if roots := t.roots[0]; roots != nil {
			y[i] *= roots[i] * roots[i]
		}
	}
	c := chord{new(periodogram.Scanner).Peaks(t.times, y, band, chordPeaks), 1 / share}
	kernel.Affine(c.peaks, c.peaks, c.resolution, 0)
	if share < 1 {
		const sharpened = 8
		kernel.Affine(y, response, 1, -kernel.Sum(response)/float64(len(y)))
		c = chord{c.peaks[:min(len(c.peaks), sharpened)], 1}
		periodogram.Sharpen(c.peaks, t.times, y, t.band, share)
	}
	return c
}

// Listen scans as much of the band as is worth the work, for so many rows.
func (p *probe) Listen(block int, residuals []float64) {
	const fewestCycles, cyclesPerRow = 4000, 2
	n := p.batch.Len()
	for _, slot := range p.form.Blocks[block].Shape {
		t := p.routes[slot][0].tone
		if t == nil {
			continue
		}
		times, y := p.buffer(&p.spare, 0), p.buffer(&p.spare, 1)
		for i := range n {
			row := p.batch.Row(i)
			times[i], y[i] = t.times[row], 0
			for statement, roots := range t.roots {
				if roots == nil {
					y[i] += residuals[statement*n+i]
				} else {
					y[i] += residuals[statement*n+i] * roots[row]
				}
			}
		}
		band := t.band
		band.Highest = min(band.Highest, max(fewestCycles, cyclesPerRow*float64(n)))
		p.heardOf, p.heard = t, chord{p.scanner.Peaks(times, y, band, chordPeaks), 1}
	}
}

// drawTone returns cycles across the data at which a periodogram has a peak, unless it leaves the draw to chance.
func (d *drawer) drawTone(t *tone) (cycles float64, ok bool) {
	const (
		byChance, byResiduals = 0.25, 0.75
		meanRank, blur        = 4, 0.15
		isOvertone            = 0.1 // the peak is a multiple of the frequency
	)
	if t == nil || d.chance(byChance) {
		return 0, false
	}
	c := d.heard
	if d.heardOf != t || !d.chance(byResiduals) {
		c = t.observed()
	}
	if len(c.peaks) == 0 {
		return 0, false
	}
	cycles = c.peaks[int(meanRank*d.random.ExpFloat64())%len(c.peaks)] + blur*c.resolution*d.random.NormFloat64()
	if d.chance(isOvertone) {
		cycles /= float64(2 + d.random.IntN(2))
	}
	return cycles, true
}
