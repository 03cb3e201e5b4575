package lanes

import (
	"slices"

	"github.com/langevin/langevin/objective"
)

// RoughGoal leaves F well within what tells two minima apart.
func (m *Model) RoughGoal() Goal {
	const ofSquares, ofLikelihood, steps = 3e-7, 0.02, 60
	if m.IsLikelihood {
		return Goal{Tolerance: ofLikelihood, Steps: steps, Damping: RoughDamping}
	}
	return Goal{Tolerance: ofSquares, Steps: steps, Damping: RoughDamping}
}

// NewAbreast puts the starts of one problem in the lanes. It has all of the model's data, which are so many rows.
func (m *Model) NewAbreast(rows int) objective.Abreast {
	w, all := m.NewWorkspace(), make([]int, rows)
	for row := range all {
		all[row] = row
	}
	w.Load([][]int{all})
	var descents []Descent
	return func(points [][]float64, heights []float64) (steps int) {
		descents = slices.Grow(descents[:0], len(points))[:len(points)]
		for i, x := range points {
			descents[i] = Descent{}
			copy(descents[i].X[:], x)
		}
		w.Project(descents)
		w.Descend(descents, m.RoughGoal())
		for i := range descents {
			copy(points[i], descents[i].X[:])
			heights[i] = descents[i].F
			steps += descents[i].Steps
		}
		return steps
	}
}
