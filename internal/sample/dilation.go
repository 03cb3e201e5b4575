package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Mass need not have a peak of its own, and chains whose steps suit a peak may never come upon it: the slab around a spike,
// a spike within a slab, or a very heavy tail. The density along each coordinate shows it, and dilations then reach it.

// A dilation stretches or shrinks one free coordinate about a centre.
type dilation struct {
	Coordinate int
	Centre     float64
}

// dilate proposes each dilation in turn, by a factor of any order and either sign.
func (c *chain) dilate() {
	const tries, widest = 3, 14 // the logarithm of a factor
	for _, d := range slices.Repeat(c.dilations, tries) {
		logFactor := widest * math.Pow(2*c.random.Float64()-1, 3)
		copy(c.proposal.u, c.current.u)
		offset := math.Copysign(math.Exp(logFactor)*(c.current.u[d.Coordinate]-d.Centre), c.random.Float64()-0.5)
		c.proposal.u[d.Coordinate] = d.Centre + offset
		c.evaluate(c.proposal)
		gain := c.current.energy - c.proposal.energy + logFactor + c.logResponsibility(c.mode, c.proposal.u) - c.logResponsibility(c.mode, c.current.u)
		if gain > -c.random.ExpFloat64() {
			c.current, c.proposal = c.proposal, c.current
		}
	}
}

// missedMass returns a dilation for each coordinate along which the draws leave real mass out.
func (s *sampler) missedMass(r *Result) (found []dilation) {
	// A dilation is cheap, so a hint is enough to take one up. Chance alone then leaves a little outside the draws.
	const mostProbed, hint, chance = 400, 0.002, 0.015
	if s.schedule != nil || s.free > mostProbed || r.Chains == nil {
		return nil
	}
	for i, slot := range s.transform.Slots {
		lowest, highest := math.Inf(1), math.Inf(-1)
		for _, chain := range r.Chains {
			for k := slot; k < len(chain); k += s.Dim {
				lowest, highest = min(lowest, chain[k]), max(highest, chain[k])
			}
		}
		at := s.chains[i%s.Chains].current
		ray := ray{s, at, i, slot, slices.Clone(at.u)}
		tolerated := hint
		if slices.ContainsFunc(s.dilations, func(d dilation) bool { return d.Coordinate == i }) || s.spent() {
			tolerated = chance
		}
		if centre := s.modes[s.chains[i%s.Chains].mode].centre[i]; ray.shareOutside(centre, lowest, highest) > tolerated {
			found = append(found, dilation{i, ray.spikeOr(centre)})
		} else if !s.whole.Logarithmic(i) && !slices.Contains(s.dilations, dilation{i, 0}) && ray.spikeOr(math.NaN()) == 0 {
			found = append(found, dilation{i, 0})
		}
	}
	return found
}

// A ray is the line through a chain's point along one coordinate.
type ray struct {
	*sampler
	from             *state
	coordinate, slot int
	point            []float64
}

// fall returns how far the log density at a value lies below that at the chain's point.
func (r ray) fall(value float64) float64 {
	r.point[r.coordinate] = value
	return r.whole.eval(nil, r.point) - r.from.energy
}

// width is the standard deviation along the ray that the chain's mode is taken to have.
func (r ray) width() float64 {
	unit, whitened := make([]float64, r.free), make([]float64, r.free)
	unit[r.coordinate] = 1
	r.modes[0].whiten(whitened, unit)
	return 1 / kernel.Norm(whitened)
}

// shareOutside integrates outward, in steps that grow, for the share of the ray's mass at which its parameter lies outside a range.
func (r ray) shareOutside(centre, lowest, highest float64) float64 {
	const first, growth, steps, negligible = 5, 3, 24, 18 // widths; the last is a logarithm of mass
	width, own := r.width(), r.from.u[r.coordinate]
	inside, outside := math.Sqrt(2*math.Pi)*width*max(1, math.Exp(-r.fall(centre))), 0.0
	for _, side := range [...]float64{-1, 1} {
		distance := first*width + 2*math.Abs(own-centre)
		near := math.Exp(-r.fall(centre+side*distance)) * distance
		for step := 0; step < steps && near > inside*math.Exp(-negligible); step++ {
			v := r.whole.x[r.slot]
			distance *= growth
			far := math.Exp(-r.fall(centre+side*distance)) * distance
			mass := math.Log(growth) * logarithmicMean(near, far) // exact for a power law
			if lowest <= v && v <= highest {
				inside += mass
			} else {
				outside += mass
			}
			near = far
		}
	}
	return outside / (inside + outside)
}

func logarithmicMean(a, b float64) float64 {
	if !(b > 0) {
		return 0
	}
	if a == b {
		return a
	}
	return (a - b) / math.Log(a/b)
}

// spikeOr returns 0 if the density has a spike there, as a prior that favours no effect makes; and otherwise a centre.
func (r ray) spikeOr(centre float64) float64 {
	const tall, remote, beside = 2, 10, 0.2 // logarithms of density, and widths
	atZero := r.fall(0)
	if !(atZero < remote) || r.whole.Logarithmic(r.coordinate) {
		return centre
	}
	if distance := beside * r.width(); atZero < min(r.fall(distance), r.fall(-distance))-tall {
		return 0
	}
	return centre
}

// addDilations takes up those for coordinates that have none yet, and reports whether there were any.
func (s *sampler) addDilations(found []dilation) bool {
	before := len(s.dilations)
	for _, d := range found {
		if !slices.ContainsFunc(s.dilations, func(known dilation) bool {
			return known.Coordinate == d.Coordinate && (d.Centre != 0 || known.Centre == 0)
		}) {
			s.dilations = append(s.dilations, d)
		}
	}
	return len(s.dilations) > before
}
