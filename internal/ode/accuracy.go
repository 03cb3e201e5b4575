package ode

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// larger is max without its care for NaN, which would take a tenth of a solution's time.
func larger(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}

func (s *Solver) notePeaks() {
	peaks := s.peaks
	for i, v := range s.y[:len(peaks)] {
		peaks[i] = larger(peaks[i], math.Abs(v))
		s.highest = larger(s.highest, peaks[i])
	}
	s.setFloors()
}

func (s *Solver) setFloors() {
	const leastOfSize = 1e-12 // or the foot of a pulse would be followed up from the smallest numbers
	least := leastOfSize * s.Size
	floors, prospects := s.floors[:len(s.peaks)], s.prospects[:len(s.peaks)]
	for i, peak := range s.peaks {
		floors[i] = leastShare * larger(peak, leastShare*larger(least, cmp.Or(prospects[i], s.highest, s.Size)))
	}
}

// foresee gives a prospect to each state that the others can reach within a span of time. One that sets out from 0
// has no size of its own to measure its errors by, and the other states may be in any other units.
func (s *Solver) foresee(span float64) {
	for i, peak := range s.peaks {
		if !s.Timed || !s.hasStepped { // or it may be rounding, ahead of a pulse
			s.prospects[i] = cmp.Or(s.prospects[i], peak)
		}
	}
	point, rates := s.one, s.other
	at := func() []float64 {
		for i, prospect := range s.prospects {
			point[i] = math.Copysign(prospect, s.y[i]) * (1 - 1/float64(i+3)) // unlike shares, so that no terms cancel
		}
		s.Work += float64(len(point))
		fastest := append(s.read[:0], s.call(s.Rates, s.t+span*math.Ln2, point)...)
		for _, t := range s.middles() {
			for i, rate := range s.call(s.Rates, t, point) {
				if math.Abs(rate) > math.Abs(fastest[i]) {
					fastest[i] = rate
				}
			}
		}
		return fastest
	}
	clear(rates)
	for isMoving := slices.Contains(s.prospects, 0); isMoving; {
		isMoving = false
		for i, rate := range at() {
			switch {
			case rates[i] != 0: // it has just been reached, and its own decay may hold it lower
				s.prospects[i] *= min(cmp.Or(math.Abs(rates[i]/(rates[i]-rate)), 1), 1)
				rates[i] = 0
			case s.prospects[i] == 0 && rate != 0 && kernel.IsFinite(rate*span):
				s.prospects[i], rates[i], isMoving = math.Abs(rate*span), rate, true
			}
		}
	}
	for i, prospect := range s.prospects {
		if s.highest > 0 && !(prospect <= s.highest) {
			s.prospects[i] = s.highest
		}
	}
	s.setFloors()
}

// middles returns the times that lie half way between neighbouring breaks, where any pulse is at its height.
func (s *Solver) middles() (times []float64) {
	slices.Sort(s.breaks)
	for i := 1; i < len(s.breaks); i++ {
		if middle := (s.breaks[i-1] + s.breaks[i]) / 2; middle > s.t && !math.IsInf(middle, 0) {
			times = append(times, middle)
		}
	}
	return times
}

// norm returns the largest error in multiples of what is allowed beside y. It looks at the sensitivities if there are any: those to one parameter are weighed together.
func (s *Solver) norm(errors, y []float64) (excess float64) {
	n, total := s.States, 0.0 // which shows any NaN
	before, floors, weights := s.y[:n], s.floors[:n], s.other[:n]
	for i, e := range errors[:n] {
		weights[i] = 1 / (larger(math.Abs(y[i]), math.Abs(before[i])) + floors[i])
		own := math.Abs(e) * weights[i]
		excess, total = larger(excess, own), total+own
	}
	if p := s.Parameters; len(errors) > s.States {
		weigh := func(sums, v []float64) {
			kernel.Abs(s.read[s.States:], v[s.States:])
			kernel.Product(asRow(sums), asRow(s.other), s.sensitivities(s.read), nil)
		}
		weigh(s.sums[:p], errors)
		weigh(s.sums[p:], y)
		for j, e := range s.sums[:p] {
			own := e / ((s.sums[p+j] + s.Negligible[j]) * sensitivitySlack)
			excess, total = larger(excess, own), total+own
		}
	}
	return excess/s.tolerance + 0*total
}
