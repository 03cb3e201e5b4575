package anatomy

import (
	"cmp"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// An anchor is a place in a formula where sensible values are known, whatever the
// data's units: a sine's argument sweeps some turns, a peak lies among the rows.
// They are listed from the least telling to the most.
type anchor uint8

const (
	unanchored anchor = iota // nothing is known
	balance                  // a term of a sum, comparable with the others
	base                     // of a power or a logarithm
	exponent                 // of a power
	unit                     // an argument that does its work near 1, as exp's does
	phase                    // added inside a sine
	location                 // added to data, which it cancels at some row
	frequency                // multiplies data inside a sine
)

// A route leads from a parameter, through steps that can be undone, to an anchor.
// A draw picks a value for the anchor, and undoes the steps.
type route struct {
	slot   int
	steps  []step // from the parameter up
	anchor anchor
	at     graph.ID // the anchor's node
	size   float64  // the magnitude of the last step's value
	turn   float64  // radians for each unit of the last step's value, in a sine
	wave   graph.ID // that sine's argument

	argument script   // of that sine, for a frequency
	tone     *tone    // of a frequency, if it has one
	others   script   // the rest of the sum, for a location or a balance
	data     *feature // that the value varies with
	group    *feature // the indicator of the rows that use this parameter, if any
	degree   float64  // of the steps' product in the data
	fades    bool     // the rest of the sum has a shape, which may be next to nothing in most rows
	located  bool     // that product holds a location, so this is a width
	shaped   bool     // that product is a bump or a wave, and no polynomial, so this is its height
	paced    bool     // the unit is that of a rate
	slight   bool     // the location is a shift of a whole column against itself
	pole     bool     // the sum must not be 0, so a location is likelier outside the data
}

type step struct {
	op      graph.Op // Mul, Add, one with an inverse; or Pow, for a square
	sibling script
	laned   bool // whether the sibling varies from row to row
}

const (
	maxRoutes = 16
	maxSteps  = 24
)

func (b *body) findRoutes() {
	b.routes = make([][]*route, b.dim)
	for slot := range b.dim {
		var found []*route
		b.trace(b.g.Param(slot), route{slot: slot, turn: 1}, &found)
		found = append(found, &route{slot: slot})
		best := slices.MaxFunc(found, func(p, q *route) int { return cmp.Compare(p.anchor, q.anchor) }).anchor
		b.routes[slot] = slices.DeleteFunc(found, func(r *route) bool { return r.anchor < best })
		if r := b.routes[slot][0]; r.anchor == frequency {
			r.argument = b.script(r.wave)
			r.tone = b.findTone(r)
		}
	}
}

func (r route) then(op graph.Op, sibling script, laned bool) route {
	r.steps = append(slices.Clip(r.steps), step{op, sibling, laned})
	return r
}

func (b *body) trace(id graph.ID, r route, found *[]*route) {
	g := b.g
	for _, user := range b.users[id] {
		if len(*found) >= maxRoutes || len(r.steps) >= maxSteps {
			return
		}
		n, r := *g.At(user), r
		other, laned := n.Args[0], g.At(id).HasLanes()
		if other == id {
			other = n.Args[1]
		}
		end := func(a anchor) {
			r.anchor, r.at, r.size = a, user, b.magnitudes.Of(id)
			*found = append(*found, &r)
		}
		switch op := n.Op; {
		case op == graph.Mul, op == graph.MulZero:
			b.traceProduct(id, other, user, r, found)
		case op == graph.Add:
			b.traceSum(id, other, user, r, found)
		case op == graph.Pace:
			r.paced = true
			end(unit)
		case op == graph.Hypot, op == graph.Nearby:
			r.others = b.script(other)
			end(balance)
		case op.Is(graph.Oscillating) && id == n.Args[1] && r.data != nil:
			r.wave = id
			end(frequency)
		case op == graph.Recip:
			b.trace(user, r.then(op, nil, false), found)
		case op.Info().Inverse != nil:
			before := len(*found)
			if !laned {
				b.trace(user, r.then(op, nil, false), found)
			}
			if len(*found) == before {
				end(anchorAt(n, id, r.data != nil))
			}
		case op.Is(graph.Threshold) && !laned && g.At(other).HasLanes():
			r.others, r.data = b.script(g.Neg(other)), b.mainFeature(other)
			end(location)
		case op == graph.Abs, op.Is(graph.Extremum), op == graph.Select && id != n.Args[0]:
			b.trace(user, r, found)
		case op == graph.Select, op.Is(graph.Threshold): // a condition says nothing of size
		default:
			if op.Is(graph.Periodic) {
				r.wave = id
			}
			end(anchorAt(n, id, r.data != nil))
		}
	}
}

// anchorAt returns the anchor that an argument of n is, given whether it varies with the data.
func anchorAt(n graph.Node, argument graph.ID, hasData bool) anchor {
	periodic := n.Op.Is(graph.Periodic)
	switch {
	case n.Op == graph.Pow && argument != n.Args[0]:
		return exponent
	case n.Op.Is(graph.PositiveArgument), periodic && argument != n.Args[0]:
		return base
	case periodic && hasData:
		return frequency
	case periodic:
		return phase
	}
	return unit
}

func (b *body) traceProduct(id, other, user graph.ID, r route, found *[]*route) {
	n := *b.g.At(other)
	switch {
	case other == id:
		r.degree *= 2
		r = r.then(graph.Pow, nil, false)
	case n.Op == graph.Equal && !n.Varies && r.data == nil:
		r.group = b.feature(other)
	case b.parameters(other).has(r.slot):
		return
	default:
		r = r.then(graph.Mul, b.script(other), n.HasLanes())
		if n.HasLanes() {
			if r.data == nil {
				r.data = b.mainFeature(other)
			}
			r.degree += b.degree(other)
			r.shaped = r.shaped || !b.isPolynomial(other)
			r.located = r.located || b.holdsLocation(other)
		}
	}
	b.trace(user, r, found)
}

// traceSum ends a route at the whole sum that id is a term of, unless that sum only stands for one parameter.
func (b *body) traceSum(id, other, sum graph.ID, r route, found *[]*route) {
	g := b.g
	if r.group != nil && b.isIndicated(other) && b.isIndicated(id) {
		b.trace(sum, r, found)
		return
	}
	if !g.At(sum).HasLanes() && !b.parameters(other).has(r.slot) {
		b.trace(sum, r.then(graph.Add, b.script(other), false), found)
		return
	}
	rest := other
	for len(b.users[sum]) > 0 && g.At(b.users[sum][0]).Op == graph.Add {
		above := *g.At(b.users[sum][0])
		rest, sum = g.Add(rest, above.Args[0]+above.Args[1]-sum), b.users[sum][0]
	}
	consumer, argument, factor, constant := b.consumer(sum)
	r.at, r.others, r.turn, r.size = sum, b.script(rest), factor, b.magnitudes.Of(sum)
	r.fades = !b.isPolynomial(rest)
	waves := constant && consumer.Is(graph.Periodic)
	switch {
	case waves && r.data == nil:
		r.anchor, r.wave = phase, argument
	case waves:
		r.anchor, r.wave = frequency, argument
	case slices.ContainsFunc(r.steps, func(s step) bool { return s.op == graph.Log }) && r.data == nil:
		return // a scale that normalises a density is drawn where it acts as a width
	case r.data == nil && g.At(rest).HasLanes() && consumer != 0:
		r.anchor, r.data = location, b.mainFeature(rest)
		r.pole, r.slight = consumer.Is(graph.Singular), consumer == graph.Nearby
		if consumer.Is(graph.Periodic) {
			r.wave = argument
		}
	case constant && r.data != nil && consumer.Is(graph.UnitScale) && !b.parameters(rest).empty():
		r.anchor = unit
	default:
		r.anchor = balance
	}
	*found = append(*found, &r)
}

// consumer returns the function that takes a sum, past any factors without lanes, and
// its argument. If those factors are constant, it returns their product too.
func (b *body) consumer(id graph.ID) (op graph.Op, argument graph.ID, factor float64, constant bool) {
	factor, constant = 1, true
	for len(b.users[id]) > 0 {
		user := b.users[id][0]
		n := b.g.At(user)
		if n.Op != graph.Mul || b.g.At(n.Args[0]).HasLanes() {
			return n.Op, id, factor, constant
		}
		if value, ok := b.g.Constant(n.Args[0]); ok {
			factor *= value
		} else {
			constant = false
		}
		id = user
	}
	return 0, id, factor, constant
}

// isIndicated reports whether id is a sum of members, each times the indicator of its rows.
func (s *analysis) isIndicated(id graph.ID) bool {
	n := s.g.At(id)
	if n.Op == graph.Add {
		answer, isKnown := s.indicated[id]
		if !isKnown {
			answer = s.isIndicated(n.Args[0]) && s.isIndicated(n.Args[1])
			s.indicated[id] = answer
		}
		return answer
	}
	_, rest := s.g.Factor(id)
	return s.g.At(rest).Op == graph.Equal
}

// degree returns how fast a node grows with the data, as a power; any function but a polynomial counts as 1.
func (b *body) degree(id graph.ID) float64 {
	const deepest, highest = 4, 4
	var of func(id graph.ID, depth int) float64
	of = func(id graph.ID, depth int) float64 {
		switch n := b.g.At(id); {
		case !n.HasLanes():
			return 0
		case n.Op == graph.Mul && depth > 0:
			return of(n.Args[0], depth-1) + of(n.Args[1], depth-1)
		case n.Op == graph.Add && depth > 0:
			return max(of(n.Args[0], depth-1), of(n.Args[1], depth-1))
		}
		return 1
	}
	return min(of(id, deepest), highest)
}

// isPolynomial reports whether the parameters in id meet the rows only through sums and products.
func (s *analysis) isPolynomial(id graph.ID) bool {
	return !slices.ContainsFunc(s.g.Reach(nil, id), func(id graph.ID) bool {
		n := s.g.At(id)
		return n.HasLanes() && n.Varies && n.Op != graph.Add && n.Op != graph.Mul
	})
}

// holdsLocation reports whether a parameter is added to data somewhere in id.
func (b *body) holdsLocation(id graph.ID) bool {
	return slices.ContainsFunc(b.g.Reach(nil, id), func(id graph.ID) bool {
		n := b.g.At(id)
		if n.Op != graph.Add || !n.HasLanes() {
			return false
		}
		first, second := b.g.At(n.Args[0]), b.g.At(n.Args[1])
		if !first.Varies {
			return second.Varies
		}
		return !first.HasLanes() || b.isIndicated(n.Args[0]) || second.Varies && b.isIndicated(n.Args[1])
	})
}
