package graph

import (
	"math"
	"slices"
)

// An Integrand is what the formula shows of some bodies of integrals, as functions of their variable.
type Integrand struct {
	// Breaks are the points at which a body may have a step or a kink, or at which a narrow feature begins or ends.
	Breaks []ID
	// Sides and Turns are the marks of the steps and kinks that have no such points.
	Sides, Turns []ID
	// Complete says that none is missing.
	Complete bool
	// Branches says that there is a root, a power or a logarithm, which may be singular at an end.
	Branches bool

	steps, jumps []ID // the nodes that step, and the points where they do
	lacksJumps   bool
}

// Integrand reads the bodies of a level.
func (g *Graph) Integrand(level int, bodies ...ID) Integrand {
	const mostBreaks = 64
	in, isStill := Integrand{Complete: true}, func(id ID) bool { return !g.Binds(id, level) }
	// Where the breaks of an inner integral meet, as at the edge of a disc, its value has a break too.
	for _, id := range g.Reach(isStill, bodies...) {
		if n := *g.At(id); n.Op == Integral && !isStill(id) {
			bodies = slices.Concat(bodies, g.meetings(g.Integrand(int(n.Ref), n.Args[0]).Breaks, level))
		}
	}
	for _, id := range g.Reach(isStill, bodies...) {
		n := *g.At(id)
		if n.Free>>level != 1 { // it does not move, or belongs to an inner procedure
			continue
		}
		points, ok := g.breaksOf(id, level)
		in.Breaks, in.Complete = append(in.Breaks, points...), in.Complete && ok
		if !ok && g.boundaryOf(n) != None {
			in.Sides, in.Turns = append(in.Sides, g.sideOf(id)), append(in.Turns, g.turnsOf(g.boundaryOf(n), level)...)
		}
		if !ok && n.Op.Is(UnitScale) && g.repeats(n.Args[0], level) {
			in.Sides, in.Turns = append(in.Sides, g.Apply(Less, g.Apply(Abs, n.Args[0]), g.Const(saturated))), append(in.Turns, g.turnsOf(n.Args[0], level)...)
		}
		in.Branches = in.Branches || n.Op.Is(Singular) && n.Op != Recip
		if n.Op.Is(Stepping) {
			in.steps, in.jumps, in.lacksJumps = append(in.steps, id), append(in.jumps, points...), in.lacksJumps || !ok
		}
	}
	in.Breaks, in.jumps = slices.Compact(slices.Sorted(slices.Values(in.Breaks))), slices.Compact(slices.Sorted(slices.Values(in.jumps)))
	in.Turns = slices.Compact(slices.Sorted(slices.Values(in.Turns)))
	if len(in.Breaks) > mostBreaks {
		in.Breaks, in.Complete = in.Breaks[:mostBreaks], false
	}
	return in
}

// meetings returns nodes that have a kink wherever two of some points, which are roots, meet and cease to exist.
func (g *Graph) meetings(points []ID, level int) (kinks []ID) {
	for _, id := range g.Reach(nil, points...) {
		if n := *g.At(id); n.Op == Sqrt && n.Free>>level == 1 && g.CanPlace(g.Apply(Abs, n.Args[0]), level) {
			kinks = append(kinks, g.Apply(Abs, n.Args[0]))
		}
	}
	return kinks
}

// CanPlace reports whether the points at which a node steps are known.
func (g *Graph) CanPlace(step ID, level int) bool {
	_, ok := g.breaksOf(step, level)
	return ok
}

// repeats reports whether a node reads the variable of a level through a whole part, as mod does.
func (g *Graph) repeats(id ID, level int) bool {
	return slices.ContainsFunc(g.Reach(nil, id), func(id ID) bool { return (g.At(id).Op == Floor || g.At(id).Op == Round) && g.Binds(id, level) })
}

const (
	saturated = 36  // an argument at which a function of unit scale has no digits left to change
	farOut    = 1e3 // how far a denominator has grown from its least, in the wings of a peak
)

func (g *Graph) breaksOf(id ID, level int) (points []ID, ok bool) {
	s, n := isolator{Graph: g, level: level}, *g.At(id)
	a, b := n.Args[0], n.Args[1]
	switch {
	case n.Op.Is(Threshold) && !s.moves(a):
		return s.solve(b, a)
	case n.Op.Is(Threshold) && !s.moves(b):
		return s.solve(a, b)
	case n.Op.Is(Threshold):
		return s.solve(g.Sub(a, b), g.Const(0))
	case n.Op == Abs || n.Op == Sign:
		return s.solve(a, g.Const(0))
	case n.Op.Is(Stepping):
		return nil, false
	case n.Op.Is(UnitScale) && n.Op != Atan2:
		return s.solveEach([]ID{a}, g.Const(-saturated), g.Const(saturated))
	case n.Op == FaddeevaRe && !s.moves(b):
		wing := g.Shift(math.Sqrt(saturated), g.Scale(math.Sqrt(farOut), g.Apply(Abs, b)))
		return s.solveEach([]ID{a}, g.Neg(wing), wing)
	case n.Op.Is(Transcendental) && !n.Op.Is(Periodic|Oscillating|logarithmic) && n.Op != Log1p && n.Op != Atan2 && n.Op.Info().Whole == nil:
		return s.solveEach(n.Operands()[len(n.Operands())-1:], g.Const(-saturated), g.Const(saturated))
	case n.Op == Pow && !s.moves(a):
		return s.solveEach([]ID{g.Mul(g.Apply(Log, a), b)}, g.Const(-saturated), g.Const(saturated))
	case (n.Op == Recip || n.Op == Pow) && g.At(a).Op == Add:
		sum := *g.At(a)
		for i, least := range sum.Operands() {
			if !s.moves(least) {
				return s.solve(sum.Args[1-i], g.Scale(farOut, least))
			}
		}
	}
	return nil, true
}

// integralSlope is Leibniz's rule, with a term for each step that moves. Where the body may be infinite at a limit that moves,
// the variable is carried along with the limits instead, which keeps the derivative integrable.
func integralSlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	r := leibniz{deriver: d, Integrand: d.Integrand(int(n.Ref), n.Args[0]), level: int(n.Ref), body: n.Args[0], low: n.Args[1], high: n.Args[2]}
	r.lowPace, r.highPace = d.forward(r.low, leaf), d.forward(r.high, leaf)
	variable, inner, sum := d.Variable(r.level, 0), d.forward(r.body, leaf), d.Const(0)
	isCarried := r.Branches && !r.lacksJumps
	if drift := r.drift(variable); isCarried && !d.Is(drift, 0) {
		inner = d.Add(inner, d.forward(d.Mul(r.body, drift), variable))
	} else {
		sum = d.Sub(r.atLimit(r.high, r.highPace, -1), r.atLimit(r.low, r.lowPace, 1))
	}
	for i, point := range r.jumps {
		pace := d.forward(point, leaf)
		if isCarried {
			pace = d.Sub(pace, r.drift(point))
		}
		if !d.Is(pace, 0) {
			jump := d.Sub(r.beside(point, -1), r.beside(point, 1))
			sum = d.Add(sum, d.Apply(Select, r.isInside(point, r.jumps[:i]), d.Mul(pace, jump), d.Const(0)))
		}
	}
	return d.Add(sum, d.Bind(Integral, r.level, inner, r.low, r.high))
}

// leibniz is an integral that is being differentiated. A pace is the slope of a point.
type leibniz struct {
	*deriver
	Integrand
	level             int
	body, low, high   ID
	lowPace, highPace ID
}

func (g *Graph) isInfinite(id ID) bool { return g.Is(id, math.Inf(1)) || g.Is(id, math.Inf(-1)) }

// drift is the pace of a point that keeps its share of the range.
func (r leibniz) drift(point ID) ID {
	if r.isInfinite(r.low) || r.isInfinite(r.high) {
		return r.Add(r.lowPace, r.highPace)
	}
	share := r.Mul(r.Sub(point, r.low), r.Apply(Recip, r.Sub(r.high, r.low)))
	return r.Add(r.lowPace, r.Mul(r.Sub(r.highPace, r.lowPace), share))
}

func (r leibniz) atLimit(limit, pace ID, inward float64) ID {
	if r.Is(pace, 0) {
		return pace
	}
	return r.Apply(MulZero, pace, r.beside(limit, inward))
}

// nudge is a step from low towards high that rounding cannot hide at a point.
func (r leibniz) nudge(point ID) ID {
	const share = 1e-12
	size := r.Shift(math.SmallestNonzeroFloat64/share, r.Apply(Abs, point))
	for _, limit := range [...]ID{r.low, r.high} {
		if !r.isInfinite(limit) {
			size = r.Add(size, r.Apply(Abs, limit))
		}
	}
	return r.Apply(Hold, r.Mul(r.Scale(share, size), r.Apply(Sign, r.Sub(r.high, r.low))))
}

// beside is the body at a point, with its steps as they are just after that, or just before if the side is −1.
func (r leibniz) beside(point ID, side float64) ID {
	replace := map[ID]ID{}
	for i, held := range r.Assign(r.level, []ID{r.Add(point, r.Scale(side, r.nudge(point)))}, r.steps...) {
		replace[r.steps[i]] = held
	}
	replace[r.Variable(r.level, 0)] = point
	return r.substitute(replace, func(id ID) bool { return !r.Binds(id, r.level) }, []ID{r.body})[0]
}

// isInside is 1 where a point lies clear within the limits, and is none of some others.
func (r leibniz) isInside(point ID, others []ID) ID {
	gap := r.Apply(Abs, r.nudge(point))
	least, most := r.Apply(Min, r.low, r.high), r.Apply(Max, r.low, r.high)
	inside := r.Mul(r.Apply(Less, least, r.Sub(point, gap)), r.Apply(Less, r.Add(point, gap), most))
	for _, other := range others {
		inside = r.Mul(inside, r.Complement(r.Apply(LessEqual, r.Apply(Abs, r.Sub(point, other)), gap)))
	}
	return inside
}
