package sample

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/search"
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

func newMode(peak, centre []float64, level float64, shape metric) *mode {
	return &mode{metric: shape, peak: peak, centre: centre, logMass: shape.logVolume() - level, step: 1.2, length: idealLength}
}

// weighModes keeps those that hold real mass, heaviest first, and notes whether there seem to be more than it has.
func (s *sampler) weighModes(found []search.Mode) {
	const mostModes, slight, fewLone, loneShare = 64, 1e-4, 4, 0.02
	if len(found) == 1 && s.isLong() {
		if m := s.adopt(); m != nil {
			s.modes, s.adopted = []*mode{m}, true
			return
		}
	}
	slices.SortStableFunc(found[1:], func(a, b search.Mode) int { return cmp.Compare(a.F, b.F) })
	for _, f := range found[:min(len(found), 4*mostModes)] {
		m := s.approximate(f.X, s.freeOf(s.best.Unbounded))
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
		if total += mass; i >= mostModes || m.lone && len(s.modes) > fewLone {
			doubtful += mass
		}
		if m.chance = math.Sqrt(mass); i < mostModes {
			chances += m.chance
		}
	}
	s.modes, s.crowded = s.modes[:min(len(s.modes), mostModes)], doubtful > loneShare*total
	for _, m := range s.modes {
		m.chance /= chances
	}
}

func (m *mode) coincides(other *mode) bool {
	z, offset := make([]float64, len(m.centre)), make([]float64, len(m.centre))
	return m.distance(z, offset, other.centre) < 0.1 && other.distance(z, offset, m.centre) < 0.1
}

// distance sets z to the whitened coordinates of u, and returns the square of their length.
func (m *mode) distance(z, scratch, u []float64) float64 {
	kernel.Sub(scratch, u, m.centre)
	m.whiten(z, scratch)
	return kernel.Dot(z, z)
}

// claim returns the logarithm of a mode's share of the density at u, and leaves all the shares in c.shares.
//
// A chain's state is a point and a mode, and it samples the density times that share (Pompe, Holmes and
// Łatuszyński, 2020). So each mode has its own metric, and yet the point alone has the right distribution.
func (c *chain) claim(mode int, u []float64) float64 {
	const freedom = 7 // of the Student's t that stands for each mode
	if len(c.modes) == 1 {
		return 0
	}
	for k, m := range c.modes {
		c.shares[k] = m.logMass - m.logVolume() - float64(freedom+len(u))/2*math.Log1p(m.distance(c.white, c.scratch, u)/freedom)
	}
	kernel.Affine(c.shares, c.shares, 1, -slices.Max(c.shares))
	own := c.shares[mode]
	kernel.Exp(c.shares, c.shares, 1)
	total := kernel.Sum(c.shares)
	kernel.Affine(c.shares, c.shares, 1/total, 0)
	return own - math.Log(total)
}

// choose draws a mode by some weights that sum to 1.
func (c *chain) choose(weight func(k int) float64) int {
	left := c.random.Float64()
	for k := range c.modes {
		if left -= weight(k); left < 0 {
			return k
		}
	}
	return 0
}

// jump redraws the chain's mode given its point, and then proposes the matching point of another mode.
func (c *chain) jump() {
	c.claim(c.mode, c.here.u)
	c.mode = c.choose(func(k int) float64 { return c.shares[k] })
	own, target := c.shares[c.mode], c.choose(func(k int) float64 { return c.modes[k].chance })
	if target == c.mode {
		return
	}
	from, to := c.modes[c.mode], c.modes[target]
	from.distance(c.white, c.scratch, c.here.u)
	to.colour(c.trial.u, c.white)
	kernel.Add(c.trial.u, c.trial.u, to.centre)
	c.evaluate(c.trial)
	gain := c.here.level - c.trial.level + to.logVolume() - from.logVolume() + c.claim(target, c.trial.u) + math.Log(from.chance/to.chance/own)
	if gain > -c.random.ExpFloat64() {
		c.here, c.trial, c.mode = c.trial, c.here, target
	}
}
