package move

import (
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
)

// A scorer takes the steps of Fisher scoring, which are in the plain parameters.
type scorer struct {
	*local.LevenbergMarquardt
	plain, point []float64
}

func (e *Explorer) useScoring() {
	if form := e.Form.Scoring; form != nil && len(form.Fitted) == e.Dim {
		e.scorer = &scorer{e.NewLevenbergMarquardt(form, e.rows, 1), make([]float64, e.Dim), make([]float64, e.Dim)}
		e.scorer.Stop = e.Stop
	}
}

// Scores reports whether the explorer descends by Fisher scoring.
func (e *Explorer) Scores() bool { return e.scorer != nil }

// descendOnLikelihood scores for as long as that serves. Gradients take over if it stalls, as it does on the edge
// of a domain. They also finish a fine descent, since scoring converges only linearly.
func (e *Explorer) descendOnLikelihood(x []float64, goal local.Goal) local.Outcome {
	const steps, rough = 25, 1e-6
	s := e.scorer
	value := func(plain []float64) float64 {
		copy(s.point, plain)
		e.FromPlain(s.point)
		return e.Slope.Value(s.point)
	}
	if edge := e.Slope.Edge; edge != nil && !kernel.IsFinite(e.Slope.Value(x)) { // as where a stand-in has left a mean below 0
		edge.Restore(x)
	}
	copy(s.plain, x)
	e.ToPlain(s.plain)
	outcome := s.Score(s.plain, local.Goal{Tolerance: goal.Tolerance, Steps: min(goal.Steps, steps), Beat: goal.Beat}, value, e.Slope.Floor)
	if kernel.IsFinite(outcome.F) {
		copy(x, s.plain)
		e.FromPlain(x)
		if e.Slope.Watch != nil {
			e.Slope.Watch(x, outcome.F)
		}
	}
	if outcome.Abandoned || outcome.Converged && goal.Tolerance >= rough {
		return outcome
	}
	return e.Slope.Descend(x, goal)
}
