package lower

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

func procedures() map[string]function {
	of := func(r reach, usage string, lower func(*lowerer, *syntax.Call, *scope) graph.ID) function {
		f := hideable(usage, lower)
		f.reach = r
		return f
	}
	across := func(usage string, op graph.Op) function {
		return of(ofAllRows, usage, func(l *lowerer, call *syntax.Call, in *scope) graph.ID { return l.across(op, call, in) })
	}
	return map[string]function{
		"integral": of(ofVariable, "(u=a..b, e)", (*lowerer).integral),
		"solve":    of(ofVariable, "(u=a..b, e)", (*lowerer).solve),
		"lag":      of(ofAllRows, "(e, rows, first)", (*lowerer).lag),
		"cumsum":   across("(e)", graph.Cumulate),
		"total":    across("(e)", graph.Whole),
		"cumint":   across("(e, x)", graph.Trapezoids),
		"conv":     across("(a, b)", graph.Convolve),
		"interp":   across("(at, x, y)", graph.Interpolate),
	}
}

// openLevel returns the next level of variables, which is in use until done is called.
func (l *lowerer) openLevel(at syntax.Span) (level int, done func()) {
	if l.levels == graph.MaxLevels || len(l.counters) > 0 {
		syntax.Fail(at, "integrals, roots and recurrences can lie %d deep, and not within a sum over a whole family", graph.MaxLevels)
	}
	l.levels++
	return l.levels - 1, func() { l.levels-- }
}

// bindVariable lowers the limits and the body of an integral or a root.
func (l *lowerer) bindVariable(call *syntax.Call, in *scope) (level int, body, low, high graph.ID) {
	r, ok := call.Args[0].(*syntax.Range)
	if !ok || r.Counter == nil {
		syntax.Fail(call.Args[0].Where(), "expected a variable and its range, such as u=0..1")
	}
	low, high = l.limitValue(r.First, in), l.limitValue(r.Last, in)
	level, done := l.openLevel(call.Span)
	defer done()
	return level, l.number(call.Args[1], in.with(scope{name: r.Counter.Text, value: l.g.Variable(level, 0), isVariable: true})), low, high
}

func (l *lowerer) integral(call *syntax.Call, in *scope) graph.ID {
	l.integrating |= 1 << l.levels
	defer func() { l.integrating &^= 1 << l.levels }()
	level, body, low, high := l.bindVariable(call, in)
	return l.eachPart(body, func(part graph.ID) graph.ID { return l.g.Bind(graph.Integral, level, part, low, high) })
}

// checkStep refuses a step that parameters move within an integral, if its place cannot be worked out. Its slope would be missed.
func (l *lowerer) checkStep(id graph.ID, e syntax.Expr) graph.ID {
	n := l.g.At(id)
	level := bits.Len8(n.Free) - 1
	if n.Op.Is(graph.Stepping) && level >= 0 && l.integrating&(1<<level) != 0 && len(l.g.Leaves(id)) > 0 && !l.g.CanPlace(id, level) {
		syntax.Fail(e.Where(), "the parameters move this step, and its place in the integral cannot be worked out; "+
			"end the integral there instead, finding the point with solve(…) if need be. For a mere kink, write max, min or abs")
	}
	return id
}

func (l *lowerer) solve(call *syntax.Call, in *scope) graph.ID {
	level, body, low, high := l.bindVariable(call, in)
	switch {
	case math.IsInf(l.constantOr(low, 0)-l.constantOr(high, 0), 0):
		syntax.Fail(call.Args[0].Where(), "solve needs finite limits, between which the expression changes its sign")
	case !l.g.Binds(l.real(body, call.Args[1]), level) && !l.surveying:
		syntax.Fail(call.Args[1].Where(), "this does not depend on the variable that is solved for")
	}
	return l.g.Bind(graph.Root, level, body, low, high)
}

// grouping returns a call's arguments without any by=, and the index column of that.
func (l *lowerer) grouping(call *syntax.Call, in *scope) (args []syntax.Expr, by int) {
	if l.table == nil || l.pinned != nil || len(l.counters) > 0 {
		syntax.Fail(call.Span, "%s goes across the rows of a data file, so it cannot stand here", call.Func.Text)
	}
	named, ok := call.Args[len(call.Args)-1].(*syntax.Named)
	if !ok {
		return call.Args, graph.Plain
	}
	meant, _ := l.expand(named.Value, in)
	place := l.header.require(meant, l.text)
	key := "by " + strconv.Itoa(place)
	if _, known := l.indexes[key]; !known {
		l.indexes[key], l.Data.Indices = len(l.Data.Indices), append(l.Data.Indices, l.labelColumn(place, named.Span).Codes)
	}
	return call.Args[:len(call.Args)-1], l.indexes[key]
}

func (l *lowerer) across(op graph.Op, call *syntax.Call, in *scope) graph.ID {
	written, by := l.grouping(call, in)
	var args []graph.ID
	for _, e := range written {
		args = append(args, l.separable(l.closed(e, in), by, call.Span))
	}
	return l.g.Across(op, graph.Span{By: by}, args...)
}

// closed lowers an argument that must be known in all rows before any is worked out.
func (l *lowerer) closed(e syntax.Expr, in *scope) graph.ID {
	id := l.value(e, in)
	if l.g.At(id).Free != 0 {
		syntax.Fail(e.Where(), "this goes across rows, so it cannot use the variable of an integral or a root, nor a recurrence that it is part of")
	}
	return id
}

// separable writes out the families whose members differ within a group. A slope in "the row's own member" would mix them up.
func (l *lowerer) separable(id graph.ID, by int, at syntax.Span) graph.ID {
	const mostMembers = 200
	g, replace := l.g, map[graph.ID]graph.ID{}
	for _, leaf := range g.Leaves(id) {
		n := *g.At(leaf)
		if n.Op != graph.Gather || by != graph.Plain && isConstantWithin(l.Data.Indices[g.Lookups[n.Ref].Index], l.Data.Indices[by]) {
			continue
		}
		lookup := g.Lookups[n.Ref]
		rows := l.Data.Indices[lookup.Index]
		members := distinct(rows, int(slices.Max(rows))+1)
		if len(members) > mostMembers {
			syntax.Fail(at, "this joins rows that use over %d members of a family; keep its groups apart with by=", mostMembers)
		}
		positions := l.codeColumn("index "+strconv.Itoa(lookup.Index), rows)
		replace[leaf] = g.Const(0)
		for _, member := range members {
			chosen := g.Apply(graph.Equal, positions, g.Const(float64(member)))
			replace[leaf] = g.Add(replace[leaf], g.Mul(g.Take(n.Args[0], []int32{member + lookup.Offsets[0]}, 0), chosen))
		}
	}
	return g.Substitute(replace, id)[0]
}

func isConstantWithin(values, groups []int32) bool {
	first := slices.Repeat([]int32{-1}, int(slices.Max(groups))+1)
	for row, group := range groups {
		if first[group] >= 0 && first[group] != values[row] {
			return false
		}
		first[group] = values[row]
	}
	return true
}

// A system is a recurrence that is being lowered. Each lag on its cycles is a variable.
type system struct {
	first   *syntax.Call
	level   int
	keys    []lagKey
	updates []graph.Update
	pending []func()
}

// A lagKey tells apart the uses of one lag in a rule or a function, by the values of the names around it.
type lagKey struct {
	call   *syntax.Call
	values string
}

func (l *lowerer) lag(call *syntax.Call, in *scope) graph.ID {
	args, by := l.grouping(call, in)
	span := graph.Span{By: by, Lag: l.integer(args[1], in).Base}
	if span.Lag < 1 {
		syntax.Fail(args[1].Where(), "a lag is 1 row or more")
	}
	first := func() graph.ID { return l.separable(l.closed(args[2], in), by, call.Span) }
	leadsTo := func(target *syntax.Call) bool {
		return l.mentions(args[0], in, func(e syntax.Expr, _ *scope) bool { return e == syntax.Expr(target) })
	}
	if !leadsTo(call) {
		return l.g.Across(graph.Lag, span, l.separable(l.closed(args[0], in), by, call.Span), first())
	}
	key := lagKey{call: call}
	syntax.Walk(call, func(e syntax.Expr) {
		if in.find(e) != nil {
			key.values += fmt.Sprint(" ", attempt(func() graph.ID { return l.number(e, in) }))
		}
	})
	if solved, ok := l.recurred[key]; ok {
		return solved
	}
	variable := func() graph.ID {
		return l.variableOf(key, span, func() graph.ID { return l.value(args[0], in) }, first)
	}
	if l.system != nil && leadsTo(l.system.first) {
		return variable()
	}
	l.recur(call, variable)
	return l.recurred[key]
}

// variableOf returns the one that stands for a lag in the open system. Its update is lowered later.
func (l *lowerer) variableOf(key lagKey, span graph.Span, next, first func() graph.ID) graph.ID {
	const mostVariables = 64
	s := l.system
	i := slices.Index(s.keys, key)
	switch {
	case i >= 0:
	case len(s.keys) == mostVariables || len(s.keys) > 0 && s.updates[0].By != span.By:
		syntax.Fail(key.call.Span, "a recurrence can have %d lags, which must all have the same by=", mostVariables)
	default:
		i, s.keys, s.updates = len(s.keys), append(s.keys, key), append(s.updates, graph.Update{Span: span})
		s.pending = append(s.pending, func() {
			u := graph.Update{Next: l.separable(next(), span.By, key.call.Span), First: first(), Span: span}
			s.updates[i] = u
		})
	}
	return l.g.Variable(s.level, i)
}

// recur lowers the whole recurrence that a lag belongs to. The definitions on its cycles are lowered afresh, in terms of its variables.
func (l *lowerer) recur(call *syntax.Call, open func() graph.ID) {
	level, done := l.openLevel(call.Span)
	defer done()
	outer, defined := l.system, l.defined
	defer func() { l.system, l.defined = outer, defined }()
	s := &system{first: call, level: level}
	l.system, l.defined = s, map[*syntax.Definition]graph.ID{}
	open()
	for i := 0; i < len(s.pending); i++ {
		s.pending[i]()
	}
	if l.recurred == nil {
		l.recurred = map[lagKey]graph.ID{}
	}
	for i, solved := range l.g.Recurrence(level, s.updates) {
		l.recurred[s.keys[i]] = solved
		if l.g.At(solved).Free != 0 {
			syntax.Fail(call.Span, "a recurrence cannot use the variable of an integral or a root")
		}
	}
}
