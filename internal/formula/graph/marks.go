package graph

import "math"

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

// Forcings returns the largest parts of some equations' rates and conditions that depend on the time, and on no state.
func (g *Graph) Forcings(e Equations) (parts []ID) {
	roots := append(e.Conditions(), e.Rates...)
	nodes, time := g.Reach(nil, roots...), g.Variable(e.Level, 0)
	hasState := make([]bool, g.Len())
	for _, id := range nodes {
		hasState[id] = g.At(id).Op == Variable && id != time
		for _, arg := range g.At(id).Operands() {
			hasState[id] = hasState[id] || hasState[arg]
		}
	}
	for _, id := range g.Reach(func(id ID) bool { return !hasState[id] }, roots...) {
		if !hasState[id] && g.Binds(id, e.Level) {
			parts = append(parts, id)
		}
	}
	return parts
}
