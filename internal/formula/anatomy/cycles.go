package anatomy

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/periodogram"
)

// A Line is a steady wave in whitened residuals. Its amplitude is in their units.
type Line struct{ Period, Amplitude float64 }

// FindLine returns the strongest that correlated noise leaves at x, unless chance could have made it.
func FindLine(m *lower.Lowered, r lower.Response, x []float64) (line Line, found bool) {
	const falseAlarms, cyclesPerRow, fewestCycles = 1e-4, 0.5, 3
	c := r.Correlation
	if c.Places == nil {
		return line, false
	}
	values := m.Module.Evaluate(x, c.Innovation, r.Scatter)
	whitened, places, n := values[0], c.Places[:len(values[0])], float64(len(values[0]))
	kernel.Div(whitened, whitened, values[1])
	band := periodogram.Band{Start: slices.Min(places), Span: slices.Max(places) - slices.Min(places), Lowest: fewestCycles, Highest: cyclesPerRow * n}
	if !(band.Span > 0 && band.Highest > band.Lowest && kernel.IsFinite(kernel.Sum(whitened))) {
		return line, false
	}
	for _, cycles := range new(periodogram.Scanner).Peaks(places, whitened, band, 1) {
		var sum complex128
		for row, place := range places {
			sum += cmplx.Rect(whitened[row], 2*math.Pi*cycles*(place-band.Start)/band.Span)
		}
		// Under white noise this power is exponential, with a mean of 1, at each of about n frequencies.
		power := real(sum*cmplx.Conj(sum)) / kernel.Dot(whitened, whitened)
		line, found = Line{band.Span / cycles, 2 * cmplx.Abs(sum) / n * kernel.Sum(values[1]) / n}, power > math.Log(n/falseAlarms)
	}
	return line, found
}

// otherCycles returns x with a kernel's period, which a route sets, at others that no descent would reach.
func (b *body) otherCycles(r *route, x []float64) (points [][]float64) {
	const mostHarmonics = 6
	for _, response := range b.Responses {
		for i := 0; response.Correlation != nil && i < len(response.Correlation.Cycles); i++ {
			cycle := response.Correlation.Cycles[i]
			if !b.parameters(cycle.Period).has(r.slot) {
				continue
			}
			at := b.Module.Evaluate(x, cycle.Period, cycle.Shape, cycle.Height)
			add := func(periods, shapes, heights float64) {
				d := drawer{body: b, x: slices.Clone(x)}
				d.x[r.slot] = d.across(r, d.swept(r)/periods/r.turn)
				b.stretch(d.x, cycle.Shape, shapes)
				b.stretch(d.x, cycle.Height, heights)
				points = append(points, d.x)
			}
			for k := 2.0; k <= mostHarmonics && cycle.HasHarmonics; k++ { // it may have locked onto one of those
				add(k, min(1, 1/at[1][0])/k, 1)
				add(1/k, 1, 1)
			}
			if line, found := FindLine(b.Lowered, response, x); found && !cycle.HasHarmonics {
				turns := (slices.Max(response.Correlation.Places) - slices.Min(response.Correlation.Places)) / line.Period
				add(line.Period/at[0][0], turns/at[1][0], line.Amplitude/at[2][0])
			}
		}
	}
	return points
}

// stretch multiplies a node by a factor, if it is a parameter.
func (b *body) stretch(x []float64, id graph.ID, factor float64) {
	if n := b.g.At(id); n.Op == graph.Param && kernel.IsFinite(factor) {
		x[n.Ref] = b.bounds.Clamp(int(n.Ref), factor*x[n.Ref])
	}
}
