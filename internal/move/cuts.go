package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

func hasCuts(e *Explorer) bool {
	return hasTerms(e) && e.Form.Branched != nil && e.Form.Blocks != nil && e.squares.quickRows.Count <= local.MostHeld
}

// recut tries other cuts of one kink, and keeps the lowest end that differs from f.
func (e *Explorer) recut(x []float64, f float64) bool {
	const draws, steps, level = 4, 8, roughly
	s := e.squares
	if s.branched == nil {
		s.branched = e.NewLevenbergMarquardt(e.Form.Branched(), s.quickRows, 1)
		s.branched.Units = e.Units
	}
	switches := s.branched.Jacobians()[0].Probe.Residuals.(objective.Branches).Switches(x)
	sides := switches[s.kinkTurn%len(switches)]
	s.kinkTurn++
	present, start, least := slices.Clone(sides), slices.Clone(x), math.Inf(1)
	for _, cut := range local.AppendCuts(nil, slices.Clone(present), e.Random.Float64()) {
		kernel.Affine(sides, present, 1, -cut)
		copy(start, x)
		isFirst := true
		e.bestOf(start, draws, draws, func(x []float64) {
			if !isFirst {
				e.Draw(x, e.Form.Blocks[e.Random.IntN(len(e.Form.Blocks))].Shape)
				e.Confine(x)
			}
			isFirst = false
		}, s.branched.Estimate)
		s.branched.Descend(start, local.To(roughly, steps))
		if found := s.quick.Descend(start, local.To(roughly/10, steps)).F; found < least && math.Abs(found-f) > level*f {
			least = found
			copy(e.next, start)
		}
	}
	if math.IsInf(least, 1) {
		return false
	}
	copy(x, e.next)
	return true
}
