package local

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
)

// Score descends on a likelihood by Fisher scoring. The solver's form must be its Scoring, and value its F, or +Inf.
// Floor is the size of F below which the tolerance is no longer relative.
func (s *LevenbergMarquardt) Score(x []float64, goal Goal, value func(x []float64) float64, floor float64) Outcome {
	// Twice the negative log likelihood plays the part of the sum of squares.
	scale := 2 * float64(s.rows.Count)
	s.loss = func(x []float64) float64 { return scale * value(x) }
	defer func() { s.loss = nil }()
	loss, damping, lastGain := s.loss(x), firstDamping, math.Inf(1)
	clear(s.weight)
	for step := 0; step < goal.Steps && kernel.IsFinite(loss) && !s.isStopped(); step++ {
		if !kernel.IsFinite(s.linearise(x)) {
			break
		}
		gain, converged := s.findStep(x, &damping, loss, goal.Tolerance*max(math.Abs(loss), scale*floor), 0)
		if gain == 0 {
			return Outcome{F: loss / scale, Converged: converged}
		}
		copy(x, s.trial)
		loss -= gain
		if isHopeless(step, loss, gain, lastGain, goal.Beat*scale) {
			return Outcome{F: loss / scale, Abandoned: true}
		}
		lastGain = gain
	}
	return Outcome{F: loss / scale}
}
