package move

import (
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
)

// A scorer takes the steps of Fisher scoring, which are in the plain parameters.
type scorer struct {
	*local.LevenbergMarquardt
	plain, point []float64
	groups       *sweeper // nil unless they are searched one by one
}

func (e *Explorer) useScoring() {
	if form := e.Form.Scoring; form != nil && len(form.Fitted) == e.Dim {
		e.scorer = &scorer{LevenbergMarquardt: e.NewLevenbergMarquardt(form, e.rows, 1), plain: make([]float64, e.Dim), point: make([]float64, e.Dim)}
		e.scorer.Stop, e.scorer.groups = e.Stop, newSweeper(e, e.scorer.LevenbergMarquardt)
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

func (e *Explorer) scoresGroups() bool { return e.scorer != nil && e.scorer.groups != nil }

// sweepLikelihood descends from new shapes in all the groups, and lets each keep the end at which its own deviance is lower.
func (e *Explorer) sweepLikelihood(x []float64, _ float64) bool {
	const rounds, steps = 3, 2 * sweepSteps
	groups, plain := e.scorer.groups, e.scorer.plain
	copy(plain, x)
	e.ToPlain(plain)
	deviances := groups.Squares(plain)
	for range rounds {
		copy(e.point, x)
		for _, block := range groups.roles[e.Random.IntN(len(groups.roles))] {
			e.Draw(e.point, block.Shape)
		}
		e.ToPlain(e.point)
		groups.Keep(plain, deviances, e.point, groups.Descend(e.point, steps))
	}
	copy(x, plain)
	e.FromPlain(x)
	return true
}
