package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// Limits on counters.
const (
	maxCounter   = 1 << 30 // any limit or index, and the turns of a sum that is walked in blocks
	maxPlanes    = 1 << 20 // the turns of nested sums that are held at once
	shortSum     = 1 << 12 // a sum up to this long with no rows is one vector
	maxOuterTurn = 1 << 24
)

// A counter is open while the body of its sum is lowered.
type counter struct {
	graph.Limits
	least, most int        // over all turns of the outer counters
	axis        graph.Axes // 0 if it runs along the lanes
}

func (c counter) extent() int { return c.most - c.least + 1 }

// closeCounters hides all but the first count counters, until restore is called.
func (l *lowerer) closeCounters(count int) (restore func()) {
	open, space := l.counters, l.space
	l.counters = slices.Clip(open[:count])
	if count == 0 {
		l.space = graph.NoLanes
	}
	return func() { l.counters, l.space = open, space }
}

func (l *lowerer) nest() (nest graph.Nest) {
	for _, c := range l.counters {
		nest = append(nest, c.Limits)
	}
	return nest
}

// hull returns the range of a over the box around the open counters.
func (l *lowerer) hull(a graph.Affine) (least, most int) {
	least, most = a.Base, a.Base
	for i, step := range a.Steps {
		low, high := step*l.counters[i].least, step*l.counters[i].most
		least, most = least+min(low, high), most+max(low, high)
	}
	return least, most
}

// integer lowers an index or a limit.
func (l *lowerer) integer(e syntax.Expr, in *scope) (a graph.Affine) {
	written := e
	l.step(e)
	e, in = l.expand(e, in)
	isCounter := func(e syntax.Expr, in *scope) bool { return in.find(e) != nil && in.find(e).counter != nil }
	binary, _ := e.(*syntax.Binary)
	unary, _ := e.(*syntax.Unary)
	switch {
	case isCounter(e, in):
		a = *in.find(e).counter
	case l.flat && len(l.counters) == 0 || !l.mentions(e, in, isCounter):
		value, ok := l.g.Constant(l.value(e, in))
		if !ok || value != math.Trunc(value) {
			syntax.Fail(written.Where(), "%s must be a whole number, or made of counters and constants such as N = 3", l.spelling(written))
		}
		a.Base = int(min(max(value, -2*maxCounter), 2*maxCounter))
	case unary != nil && unary.Op == syntax.Minus:
		a = a.Plus(-1, l.integer(unary.X, in))
	case binary != nil && binary.Op == syntax.Plus:
		a = l.integer(binary.X, in).Plus(1, l.integer(binary.Y, in))
	case binary != nil && binary.Op == syntax.Minus:
		a = l.integer(binary.X, in).Plus(-1, l.integer(binary.Y, in))
	case binary != nil && binary.Op == syntax.Times && !l.mentions(binary.X, in, isCounter):
		a = a.Plus(l.integer(binary.X, in).Base, l.integer(binary.Y, in))
	case binary != nil && binary.Op == syntax.Times && !l.mentions(binary.Y, in, isCounter):
		a = a.Plus(l.integer(binary.Y, in).Base, l.integer(binary.X, in))
	default:
		syntax.Fail(written.Where(), "an index or a limit can only add counters, and multiply them by constants")
	}
	if least, most := l.hull(a); max(-least, most) > maxCounter {
		syntax.Fail(written.Where(), "%s goes past %d, the limit for a counter or an index", l.spelling(written), maxCounter)
	}
	return a
}

// split divides a into its part along the lanes, with the base, and a table of its part over the planes.
func (l *lowerer) split(a graph.Affine) (lanes graph.Affine, planes []int32, axes graph.Axes) {
	steps, first := map[graph.Axes]int{}, 0
	for i, step := range a.Steps {
		if c := l.counters[i]; c.axis == 0 {
			lanes.Steps = append(lanes.Steps, step) // these counters come first
		} else if step != 0 {
			steps[c.axis], axes, first = step, axes|c.axis, first+step*c.least
		}
	}
	lanes = lanes.Plus(1, graph.Affine{Base: a.Base})
	return lanes, l.g.Tabulate(axes, first, func(axis graph.Axes) int { return steps[axis] }), axes
}

func (l *lowerer) counterValue(a graph.Affine) graph.ID {
	lanes, planes, axes := l.split(a)
	values := make([]float64, len(planes))
	for i, offset := range planes {
		values[i] = float64(lanes.Base + int(offset))
	}
	value := l.g.Vector(values, axes)
	lanes.Base = 0
	if len(lanes.Steps) > 0 {
		value = l.g.Add(value, l.g.Counter(l.space, lanes))
	}
	return value
}

func (l *lowerer) rangeOf(e syntax.Expr, in *scope) (r *syntax.Range, c counter) {
	r, ok := e.(*syntax.Range)
	if !ok || r.Counter == nil {
		syntax.Fail(e.Where(), "expected a counter and its range, such as k=1..3")
	}
	c.First, c.Last = l.integer(r.First, in), l.integer(r.Last, in)
	c.least, _ = l.hull(c.First)
	_, c.most = l.hull(c.Last)
	return r, c
}

// push opens a counter, and returns it as an affine function of those open.
func (l *lowerer) push(c counter) *graph.Affine {
	l.counters = append(l.counters, c)
	return &graph.Affine{Steps: append(make([]int, len(l.counters)-1), 1)}
}

// A turn is one pass of a body: for one value of its counter or, along an axis, for all.
type turn struct {
	counter *graph.Affine
	axis    graph.Axes
	live    graph.ID // 0 in the planes that lie outside limits which depend on outer counters
}

// turns calls body for the values of c: once for each when unrolling, and else once for all.
func (l *lowerer) turns(c counter, at syntax.Span, body func(turn)) {
	g, extent := l.g, c.extent()
	live := func(k *graph.Affine) graph.ID {
		inside := g.Const(1)
		for _, margin := range [...]graph.Affine{k.Plus(-1, c.First), c.Last.Plus(-1, *k)} {
			if least, _ := l.hull(margin); least < 0 {
				inside = g.Mul(inside, g.Apply(graph.LessEqual, g.Const(0), l.counterValue(margin)))
			}
		}
		return inside
	}
	if l.flat || extent <= 1 {
		for value := c.least; value <= c.most; value++ {
			k := &graph.Affine{Base: value}
			body(turn{k, 0, live(k)})
		}
		return
	}
	held, ok := extent, false
	for _, outer := range l.counters {
		held *= g.Planes(outer.axis)
	}
	if c.axis, ok = g.Axis(len(l.counters), extent); !ok {
		syntax.Fail(at, "the model has more than %d different ranges of counters", graph.MaxAxes)
	}
	if held > maxPlanes {
		syntax.Fail(at, "this needs %d terms at once; the limit is %d, but for sums without columns that stand directly in one another", held, maxPlanes)
	}
	defer l.closeCounters(len(l.counters))()
	k := l.push(c)
	body(turn{k, c.axis, live(k)})
}

// reduce combines x over a turn with Add, Mul or Max.
func (l *lowerer) reduce(op graph.Op, x graph.ID, t turn) graph.ID {
	x = l.g.Apply(graph.Select, t.live, x, l.identity(op))
	switch {
	case t.axis == 0:
		return x
	case op == graph.Add:
		return l.g.Sum(x, t.axis)
	}
	return l.g.Fold(op, x, t.axis)
}

func (l *lowerer) identity(op graph.Op) graph.ID {
	switch op {
	case graph.Add:
		return l.g.Const(0)
	case graph.Mul:
		return l.g.Const(1)
	}
	return l.g.Const(math.Inf(-1))
}

// repeat lowers sum or prod.
func (l *lowerer) repeat(op graph.Op, call *syntax.Call, in *scope) graph.ID {
	body := call.Args[len(call.Args)-1]
	if len(call.Args) == 1 {
		return l.overFamily(op, body, in, func(in *scope) graph.ID { return l.value(body, in) })
	}
	r, c := l.rangeOf(call.Args[0], in)
	if op == graph.Add && l.suitsLanes(c, body, in) {
		return l.sumAlongLanes(call, in)
	}
	result := l.identity(op)
	l.turns(c, r.Span, func(t turn) {
		term := l.number(body, in.with(scope{name: r.Counter.Text, counter: t.counter}))
		switch g := (algebra{l.g}); {
		case !l.isComplex(term) && !l.isComplex(result) || t.axis != 0:
			result = l.g.Apply(op, result, l.reduce(op, l.real(term, body), t))
		case op == graph.Add:
			result = l.packed(g.plus(l.unpacked(result), l.unpacked(term)))
		default:
			result = l.packed(g.times(l.unpacked(result), l.unpacked(term)))
		}
	})
	return result
}

// suitsLanes reports whether a sum is an outermost one without rows, and is long or holds another.
func (l *lowerer) suitsLanes(c counter, body syntax.Expr, in *scope) bool {
	if l.flat || len(l.counters) > 0 || l.mentionsColumn(body, in) {
		return false
	}
	return c.extent() > shortSum || l.mentions(body, in, func(e syntax.Expr, _ *scope) bool { return isCall(e, "sum") })
}

// sumAlongLanes lowers sums without rows, each directly inside the last, as one loop over all their turns.
func (l *lowerer) sumAlongLanes(call *syntax.Call, in *scope) graph.ID {
	defer l.closeCounters(0)()
	body, outer, all := syntax.Expr(call), 1.0, 1.0
	for isCall(body, "sum") && len(body.(*syntax.Call).Args) == 2 {
		args := body.(*syntax.Call).Args
		r, c := l.rangeOf(args[0], in)
		outer, all = all, all*float64(c.extent())
		if c.extent() <= 0 {
			return l.g.Const(0)
		}
		if all > maxCounter || outer > maxOuterTurn {
			syntax.Fail(r.Span, "these sums have up to %.3g terms; the limit is %d, and %d without the innermost", all, maxCounter, maxOuterTurn)
		}
		body, in = args[1], in.with(scope{name: r.Counter.Text, counter: l.push(c)})
	}
	space := l.g.NewSpace(l.nest())
	l.space = space
	return l.g.Total(l.value(body, in), space)
}

// overFamily combines body over the members of the one family that e names without an index.
func (l *lowerer) overFamily(op graph.Op, e syntax.Expr, in *scope, body func(*scope) graph.ID) graph.ID {
	if l.surveying && !l.deferring {
		// The family may not have been met yet.
		open, space := l.counters, l.space
		l.deferred = append(l.deferred, func() {
			l.counters, l.space = open, space
			l.overFamily(op, e, in, body)
		})
		return l.g.Param(0)
	}
	name, f := l.wholeFamily(e, in)
	if f == nil {
		syntax.Fail(e.Where(), "with no counter, this must name a family without its index, as in sum(w^2); or else write sum(k=1..3, …)")
	}
	if l.surveying {
		return body(in.with(scope{name: name, value: l.g.Param(0)}))
	}
	return l.overMembers(op, e.Where(), []*family{f}, func(members []graph.ID) graph.ID {
		return body(in.with(scope{name: name, value: members[0]}))
	})
}

// overMembers combines body over the positions of some families, which have the same ones.
func (l *lowerer) overMembers(op graph.Op, at syntax.Span, families []*family, body func(members []graph.ID) graph.ID) graph.ID {
	result := l.identity(op)
	last := graph.Affine{Base: len(families[0].positions) - 1}
	defer func(flat bool) { l.flat = flat }(l.flat)
	l.flat = l.unrolled
	l.turns(counter{Limits: graph.Limits{Last: last}, most: last.Base}, at, func(t turn) {
		members := make([]graph.ID, len(families))
		for i, f := range families {
			if t.axis == 0 {
				members[i] = l.memberAt(f, int(f.positions[t.counter.Base]))
				continue
			}
			members[i] = l.g.Take(l.allMembers(f), f.positions, t.axis)
			l.stands[members[i]] = func() []int { return f.slots(f.positions) }
		}
		result = l.g.Apply(op, result, l.reduce(op, body(members), t))
	})
	return result
}

// wholeFamily finds the family that e names without an index, and the name that it goes by there.
func (l *lowerer) wholeFamily(e syntax.Expr, in *scope) (name string, found *family) {
	if isCall(e, "dot") || isCall(e, "sum", "prod") && len(e.(*syntax.Call).Args) == 1 {
		return "", nil // these have their own
	}
	if written, ok := e.(*syntax.Name); ok {
		meant, _ := in.resolve(e)
		if meant, ok := meant.(*syntax.Name); ok && l.families[meant.Text] != nil && len(l.families[meant.Text].dimensions) > 0 {
			return written.Text, l.families[meant.Text]
		}
	}
	for _, child := range syntax.Children(e) {
		if childName, f := l.wholeFamily(child, in); f != nil {
			if found != nil && f != found {
				syntax.Fail(child.Where(), "this can run over only one family, but names both %s and %s; give it a counter", found.name.Text, f.name.Text)
			}
			name, found = childName, f
		}
	}
	return name, found
}
