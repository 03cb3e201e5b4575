package anatomy

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A translation is a move of some data by 1, and of parameters with it. It is a symmetry
// if no row can tell, as when c moves with y in y ~ c + a*x, or m with t in exp(-(t - m)^2).
type translation struct {
	*analysis
	data graph.ID
	// moves has the move of each node, or NaN where that is not the same for all rows and parameters.
	moves []float64
	// pending is a node whose move must change by lacking, or None.
	pending graph.ID
	lacking float64
}

// moveOrigin measures data from its middle, if parameters can move with it.
func (c *centring) moveOrigin(data graph.ID) {
	moves := c.symmetry(data, c.laned())
	centred := map[graph.ID]graph.ID{data: c.centred(data)}
	isResponse := slices.Contains(c.g.Reach(nil, c.responses...), data)
	var shears []shear
	for slot, move := range moves {
		if move == 0 {
			continue
		}
		// A location subtracts exactly as it is, so there is nothing to gain unless it can be a coordinate.
		if c.constrained(slot) && !isResponse || !c.feeds(slot, one) {
			return
		}
		shears = append(shears, shear{slot, -move * c.extent(data).middle, one, noSlot})
	}
	if shears == nil {
		return
	}
	c.roots, c.responses = c.withRows(c.g, centred), c.g.Substitute(centred, c.responses...)
	c.shears, c.magnified = append(c.shears, shears...), max(c.magnified, c.extent(data).distance)
}

// symmetry returns how far each parameter moves with data so that roots stay the same, or nil if it finds no such way.
func (s *analysis) symmetry(data graph.ID, roots []graph.ID) []float64 {
	params := make([]graph.ID, s.dim)
	for slot := range params {
		params[slot] = s.g.Param(slot)
	}
	nodes := s.g.Reach(func(id graph.ID) bool { return id == data }, roots...)
	t := translation{analysis: s, data: data, moves: make([]float64, s.g.Len())}
	for {
		t.pending = graph.None
		for _, id := range nodes {
			t.moves[id] = t.moveOf(id)
		}
		for _, root := range roots {
			t.require(root, 0)
		}
		if t.pending == graph.None {
			break
		}
		if math.IsNaN(t.lacking) || !t.absorb(t.pending, t.lacking) {
			return nil
		}
	}
	moves := make([]float64, s.dim)
	for slot, id := range params {
		moves[slot] = t.moves[id]
	}
	return moves
}

// require notes the first node that does not move as it must.
func (t *translation) require(id graph.ID, move float64) {
	if t.pending == graph.None && t.moves[id] != move {
		t.pending, t.lacking = id, move-t.moves[id]
	}
}

// match requires two nodes to move alike, and returns their move.
func (t *translation) match(a, b graph.ID) float64 {
	if t.moves[a] == 0 {
		a, b = b, a
	}
	t.require(b, t.moves[a])
	return t.moves[a]
}

func (t *translation) moveOf(id graph.ID) float64 {
	n := *t.g.At(id)
	a, b := n.Args[0], n.Args[1]
	switch {
	case id == t.data:
		return 1
	case n.Op == graph.Param:
		return t.moves[id]
	case t.isIndicated(id) && n.Varies:
		return t.moveOfFamily(id)
	case n.Op == graph.Add:
		return t.moves[a] + t.moves[b]
	case n.Op == graph.Mul && t.g.At(a).Op == graph.Const:
		return t.g.At(a).Value() * t.moves[b]
	case n.Op == graph.Hold:
		return t.moves[a]
	case n.Op == graph.Select:
		t.require(a, 0)
		return t.match(b, n.Args[2])
	case n.Op.Is(graph.Extremum):
		return t.match(a, b)
	case n.Op.Is(graph.Threshold):
		t.match(a, b)
		return 0
	}
	for _, arg := range n.Operands() {
		t.require(arg, 0)
	}
	return 0
}

// family returns the members of an indicated sum, and their indicators.
func (s *analysis) family(id graph.ID) (members, indicators []graph.ID) {
	for _, term := range s.g.Terms(id) {
		member, indicator := s.g.Factor(term)
		members, indicators = append(members, member), append(indicators, indicator)
	}
	return members, indicators
}

func (t *translation) moveOfFamily(id graph.ID) float64 {
	members, indicators := t.family(id)
	moveOf := func(member graph.ID) float64 {
		if int(member) >= len(t.moves) {
			return math.NaN()
		}
		return t.moves[member]
	}
	move := moveOf(members[0])
	if slices.ContainsFunc(members, func(m graph.ID) bool { return moveOf(m) != move }) || move != 0 && !t.coverRows(indicators) {
		return math.NaN()
	}
	return move
}

// absorb changes the move of a node by moving a parameter, or a family, that is added in it and is still at rest.
func (t *translation) absorb(id graph.ID, change float64) bool {
	n := *t.g.At(id)
	isAtRest := func(id graph.ID) bool { return t.g.At(id).Op == graph.Param && t.moves[id] == 0 }
	switch {
	case !n.Varies:
		return false
	case isAtRest(id):
		t.moves[id] = change
		return change != 0
	case t.isIndicated(id):
		members, indicators := t.family(id)
		if slices.ContainsFunc(members, func(m graph.ID) bool { return !isAtRest(m) }) || !t.coverRows(indicators) {
			return false
		}
		for _, member := range members {
			t.moves[member] = change
		}
		return change != 0
	case n.Op == graph.Add:
		return t.absorb(n.Args[0], change) || t.absorb(n.Args[1], change)
	case n.Op == graph.Mul && t.g.At(n.Args[0]).Op == graph.Const:
		return t.absorb(n.Args[1], change/t.g.At(n.Args[0]).Value())
	case n.Op == graph.Select:
		return t.absorb(n.Args[1], change) // the other branch is matched with it next
	}
	return false
}
