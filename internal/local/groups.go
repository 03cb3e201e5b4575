package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// Groups fits every group of a sparse form by itself, given the parameters that they share.
// One pass over the rows serves them all. Squares hold a sum for each group, which is +Inf where it is undefined.
type Groups struct {
	// Members lists the parameters of each.
	Members [][]int

	solver      *LevenbergMarquardt
	trial, kept *sparseEquations
	all, linear []int // parameters, a group after another

	point, step, diagonal []float64
	damping               []float64 // of each group; 0 once it has settled
}

// ByGroup returns the groups of a form that SolvesByGroup, on the solver's rows. They share its memory and its tally.
func (s *LevenbergMarquardt) ByGroup() *Groups {
	g := &Groups{solver: s, trial: s.normal.(*sparseEquations), kept: s.spare.normal.(*sparseEquations)}
	g.Members = g.trial.layout.Groups
	g.all = slices.Concat(g.Members...)
	for _, slot := range g.all {
		if _, isLinear := slices.BinarySearch(s.form.Linear, slot); isLinear {
			g.linear = append(g.linear, slot)
		}
	}
	g.point, g.step, g.diagonal = make([]float64, len(s.trial)), make([]float64, len(g.all)), make([]float64, len(g.all))
	g.damping = make([]float64, len(g.Members))
	return g
}

func (g *Groups) measure(x []float64, slots []int, want objective.Want) (squares []float64) {
	squares = make([]float64, len(g.Members))
	g.trial.squares = squares
	g.solver.Work += g.trial.accumulate(x, slots, want)
	g.trial.squares = nil
	for group, sum := range squares {
		if math.IsNaN(sum) {
			squares[group] = math.Inf(1)
		}
	}
	return squares
}

// Squares returns those at x.
func (g *Groups) Squares(x []float64) []float64 { return g.measure(x, nil, objective.LinearColumns) }

// Project solves for each group's linear parameters, and returns about the squares that are left.
func (g *Groups) Project(x []float64) []float64 {
	bounds, count := g.solver.bounds, len(g.linear)
	for _, slot := range g.linear {
		x[slot] = bounds.Clamp(slot, 0)
	}
	squares := g.measure(x, g.linear, objective.LinearColumns)
	clear(g.diagonal)
	g.trial.solve(g.step[:count], g.diagonal, 0)
	for i, slot := range g.linear {
		start := x[slot]
		if end := bounds.Clamp(slot, start-g.step[i]); kernel.IsFinite(end) {
			x[slot] = end
			squares[g.trial.layout.GroupOf[slot]] -= (start - end) * *g.trial.at(count, i)
		}
	}
	return squares
}

// Keep gives each group of x the values that it has in other, if they leave less.
func (g *Groups) Keep(x, squares, other, otherSquares []float64) {
	for group, members := range g.Members {
		if otherSquares[group] < squares[group] {
			squares[group] = otherSquares[group]
			for _, slot := range members {
				x[slot] = other[slot]
			}
		}
	}
}

// Descend takes up to so many steps of Levenberg-Marquardt, with a damping for each group, and returns the squares.
func (g *Groups) Descend(x []float64, steps int) []float64 {
	const easing, stiffening = 0.2, 10
	squares := g.measure(x, g.all, objective.AllColumns)
	g.trial, g.kept = g.kept, g.trial
	kernel.Fill(g.damping, firstDamping)
	for step := 0; step < steps && g.propose(x, squares); step++ {
		g.solver.Steps++
		reached := g.measure(g.point, g.all, objective.AllColumns)
		for group := range g.Members {
			if reached[group] < squares[group] {
				g.kept.gram.CopyRows(g.trial.gram, g.trial.layout.Firsts[group], g.trial.layout.Firsts[group+1])
				g.damping[group] *= easing
			} else {
				g.damping[group] *= stiffening
			}
		}
		g.Keep(x, squares, g.point, reached)
	}
	return squares
}

// propose puts each group's step in point, and reports whether any has not settled.
func (g *Groups) propose(x, squares []float64) (moves bool) {
	const worthwhile = 1e-4 // of a group's squares
	s, e, count := g.solver, g.kept, len(g.all)
	for i, slot := range g.all {
		group, weight := e.layout.GroupOf[slot], *e.at(i, i)
		if _, isLinear := slices.BinarySearch(s.form.Linear, slot); isLinear {
			weight *= leastDamping
		} else if s.Units != nil {
			weight += squares[group] / (s.Units[slot] * s.Units[slot])
		}
		g.diagonal[i] = g.damping[group] * weight
		if g.damping[group] == 0 || !s.canDescend(x, slot, *e.at(count, i)) {
			g.diagonal[i] = math.Inf(1)
		}
	}
	e.solve(g.step, g.diagonal, 0)
	copy(g.point, x)
	i := 0
	for group, members := range g.Members {
		predicted := 0.0
		for _, slot := range members {
			g.point[slot] = s.bounds.Clamp(slot, x[slot]-g.step[i])
			predicted += g.step[i] * *e.at(count, i)
			i++
		}
		if predicted > worthwhile*squares[group] {
			moves = true
		} else {
			g.damping[group] = 0
		}
	}
	return moves
}
