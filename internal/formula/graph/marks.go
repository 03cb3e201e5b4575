package graph

import (
	"math"
	"slices"
)

// Where algebra cannot place a step or a kink, as it cannot those of mod(u, 1) < 0.1, a solver must find it by halving.
// A mark is a node that is constant between jumps. If all the marks of a step are alike at two points, it does not lie between them.

// boundaryOf returns what passes 0, or a whole number, where a node steps or has a kink; or None.
func (g *Graph) boundaryOf(n Node) ID {
	switch {
	case n.Op.Is(Threshold):
		return g.Sub(n.Args[0], n.Args[1])
	case n.Op == Abs || n.Op.Is(Stepping):
		return n.Args[0]
	}
	return None
}

// turnsOf returns marks that jump wherever a boundary may turn back: at each crest and trough of its waves, and where its slope changes sign.
func (g *Graph) turnsOf(boundary ID, level int) (marks []ID) {
	for _, id := range g.Reach(func(id ID) bool { return !g.Binds(id, level) }, boundary) {
		if n := *g.At(id); n.Op.Is(Periodic) && n.Free>>level == 1 {
			halfTurns := g.Scale(1/math.Pi, n.Args[0])
			if n.Op != Cos {
				halfTurns = g.Shift(0.5, halfTurns)
			}
			marks = append(marks, g.Apply(Floor, halfTurns))
		}
	}
	if slope := g.Slope(boundary, g.Variable(level, 0), Careful); g.Binds(slope, level) {
		marks = append(marks, g.Apply(Less, slope, g.Const(0)))
	}
	return marks
}

// sideOf returns the mark that jumps just where a node does.
func (g *Graph) sideOf(id ID) ID {
	if n := *g.At(id); !n.Op.Is(Stepping) {
		return g.Apply(Less, g.boundaryOf(n), g.Const(0))
	}
	return id
}

// withStates marks the parts of some equations' rates and conditions that depend on a state.
func (g *Graph) withStates(e Equations) (roots []ID, hasState []bool) {
	time := g.Variable(e.Level, 0)
	roots, hasState = append(e.Conditions(), e.Rates...), make([]bool, g.Len())
	for _, id := range g.Reach(nil, roots...) {
		hasState[id] = g.At(id).Op == Variable && id != time
		for _, arg := range g.At(id).Operands() {
			hasState[id] = hasState[id] || hasState[arg]
		}
	}
	return roots, hasState
}

// Forcings returns the largest parts of some equations' rates and conditions that depend on the time, and on no state.
func (g *Graph) Forcings(e Equations) (parts []ID) {
	roots, hasState := g.withStates(e)
	for _, id := range g.Reach(func(id ID) bool { return !hasState[id] }, roots...) {
		if !hasState[id] && g.Binds(id, e.Level) {
			parts = append(parts, id)
		}
	}
	return parts
}

// Crests returns marks that jump where the states pass a narrow feature of the rates, as a rising temperature passes a melting peak:
// at the centre of a bell, and at either end of a steep rise.
func (g *Graph) Crests(e Equations) (marks []ID) {
	_, hasState := g.withStates(e)
	isOffset := func(id ID) bool {
		return slices.ContainsFunc(g.Reach(nil, id), func(id ID) bool { return hasState[id] && g.At(id).Op == Add })
	}
	for _, id := range g.Reach(nil, e.Rates...) {
		n := *g.At(id)
		if !hasState[id] || !n.Op.Is(UnitScale) && n.Op != FaddeevaRe || n.Op == Atan2 || !isOffset(n.Args[0]) {
			continue
		}
		marks = append(marks, g.Apply(Less, n.Args[0], g.Const(-saturated)), g.Apply(Less, n.Args[0], g.Const(saturated)))
		for _, part := range g.Reach(nil, n.Args[0]) {
			square := *g.At(part)
			isSquare := square.Op == Mul && square.Args[0] == square.Args[1] || square.Op == Pow
			if hasState[part] && isSquare && isOffset(square.Args[0]) {
				marks = append(marks, g.Apply(Less, square.Args[0], g.Const(0)))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(marks)))
}
