package sample

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/census"
	"github.com/langevin/langevin/internal/kernel"
)

// A mode is a place with mass, and the way to move about in it.
type mode struct {
	metric
	peak    []float64 // in the problem's parameters
	centre  []float64
	logMass float64 // by the normal approximation
	chance  float64 // that a jump aims at it
	lone    bool    // only one descent found it

	step, length float64 // of a trajectory, as angles of a unit normal's oscillation
}

func newMode(peak, centre []float64, energy float64, shape metric) *mode {
	return &mode{metric: shape, peak: peak, centre: centre, logMass: shape.logVolume() - energy, step: firstStep, length: idealLength}
}

// weighModes keeps those that hold real mass, heaviest first, and notes whether there seem to be more than it has.
func (s *sampler) weighModes(found []census.Mode) {
	const mostModes, slight, fewLone, loneShare = 64, 1e-4, 4, 0.02
	if len(found) == 1 && s.isLong() {
		if m := s.adopt(); m != nil {
			s.modes, s.adopted = []*mode{m}, true
			return
		}
	}
	slices.SortStableFunc(found[1:], func(a, b census.Mode) int { return cmp.Compare(a.F, b.F) })
	for _, f := range found[:min(len(found), 4*mostModes)] {
		m := s.laplace(f.X, s.freeOf(s.best.Unbounded))
		if m != nil && !slices.ContainsFunc(s.modes, m.coincides) {
			m.lone, s.modes = f.Visits == 1, append(s.modes, m)
		}
	}
	if s.modes == nil {
		return
	}
	slices.SortStableFunc(s.modes, func(a, b *mode) int { return cmp.Compare(b.logMass, a.logMass) })
	heaviest := s.modes[0].logMass
	s.modes = slices.DeleteFunc(s.modes, func(m *mode) bool { return m.logMass < heaviest+math.Log(slight) })

	// Good and Turing: what was seen only once is a measure of what was not seen.
	var total, doubtful, chances float64
	for i, m := range s.modes {
		mass := math.Exp(m.logMass - heaviest)
		total += mass
		m.chance = math.Sqrt(mass)
		if i >= mostModes || m.lone && len(s.modes) > fewLone {
			doubtful += mass
		}
		if i < mostModes {
			chances += m.chance
		}
	}
	s.modes, s.crowded = s.modes[:min(len(s.modes), mostModes)], doubtful > loneShare*total
	for _, m := range s.modes {
		m.chance /= chances
	}
}

func (m *mode) coincides(other *mode) bool {
	const near = 0.1
	z, offset := make([]float64, len(m.centre)), make([]float64, len(m.centre))
	return m.mahalanobis(z, offset, other.centre) < near && other.mahalanobis(z, offset, m.centre) < near
}

// mahalanobis sets z to the whitened coordinates of u, and returns the square of their length.
func (m *mode) mahalanobis(z, scratch, u []float64) float64 {
	kernel.Sub(scratch, u, m.centre)
	m.whiten(z, scratch)
	return kernel.Dot(z, z)
}

// logResponsibility returns the logarithm of a mode's share of the density at u, and leaves all of them in c.responsibilities.
//
// A chain's state is a point and a mode, and it samples the density times that share (Pompe, Holmes and
// Łatuszyński, 2020). So each mode has its own metric, and yet the point alone has the right distribution.
func (c *chain) logResponsibility(mode int, u []float64) float64 {
	const freedom = 7 // of the Student's t that stands for each mode
	if len(c.modes) == 1 {
		return 0
	}
	for k, m := range c.modes {
		c.responsibilities[k] = m.logMass - m.logVolume() - float64(freedom+len(u))/2*math.Log1p(m.mahalanobis(c.white, c.scratch, u)/freedom)
	}
	kernel.Affine(c.responsibilities, c.responsibilities, 1, -slices.Max(c.responsibilities))
	own := c.responsibilities[mode]
	kernel.Exp(c.responsibilities, c.responsibilities, 1)
	total := kernel.Sum(c.responsibilities)
	kernel.Affine(c.responsibilities, c.responsibilities, 1/total, 0)
	return own - math.Log(total)
}

// choose draws a mode by some weights that sum to 1.
func (c *chain) choose(weight func(k int) float64) int {
	left := c.random.Float64()
	for k := range c.modes {
		left -= weight(k)
		if left < 0 {
			return k
		}
	}
	return 0
}

// jump redraws the chain's mode given its point, and then proposes the matching point of another mode.
func (c *chain) jump() {
	c.logResponsibility(c.mode, c.current.u)
	c.mode = c.choose(func(k int) float64 { return c.responsibilities[k] })
	own, target := c.responsibilities[c.mode], c.choose(func(k int) float64 { return c.modes[k].chance })
	if target == c.mode {
		return
	}
	from, to := c.modes[c.mode], c.modes[target]
	from.mahalanobis(c.white, c.scratch, c.current.u)
	to.colour(c.proposal.u, c.white)
	kernel.Add(c.proposal.u, c.proposal.u, to.centre)
	c.evaluate(c.proposal)
	gain := c.current.energy - c.proposal.energy + to.logVolume() - from.logVolume() + c.logResponsibility(target, c.proposal.u) + math.Log(from.chance/to.chance/own)
	if gain > -c.random.ExpFloat64() {
		c.current, c.proposal, c.mode = c.proposal, c.current, target
	}
}
