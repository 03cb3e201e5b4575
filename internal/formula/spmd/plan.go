package spmd

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/native"
)

// A compiler decides in which stage each node is computed, and which must be kept in memory.
type compiler struct {
	*Program
	spec     Spec
	g        *graph.Graph
	isNative bool
	order    []graph.ID
	nodes    []node
	direct   []Update // that the last routine makes
}

type node struct {
	kind  kind
	stage int
	uses  int
	home  place // nowhere if it lives in registers
	carry place // the vector in which a filter hands its value on to the next row
}

// A kind is how a node is computed.
type kind uint8

const (
	given   kind = iota
	once         // in its stage's routine on vectors
	eachRow      // in that along the rows
	summed       // by that, for the next stage
	called       // by a kernel, for the next stage
)

func plan(g *graph.Graph, spec Spec, isNative bool) *compiler {
	p := &Program{lanes: portableLanes, vectors: spec.Vectors}
	if isNative {
		p.lanes = native.VectorLength()
	}
	c := &compiler{Program: p, spec: spec, g: g, isNative: isNative, nodes: make([]node, g.Len())}
	c.count = c.newPlace(false)
	if spec.Ragged {
		c.present = c.newPlace(true)
	}
	roots := slices.Clone(spec.Kept)
	for _, u := range spec.Updates {
		roots = append(roots, u.Value)
	}
	c.order = g.Reach(c.isSource, roots...)
	for _, id := range c.order {
		c.schedule(id)
	}
	for _, id := range roots {
		c.nodes[id].uses++
	}
	for _, id := range spec.Kept {
		c.kept = append(c.kept, c.house(id))
	}
	c.planUpdates()
	return c
}

func (c *compiler) isSource(id graph.ID) bool { return slices.Contains(c.spec.Sources, id) }

func (c *compiler) newPlace(hasRows bool) place {
	if hasRows {
		c.columns++
		return place{inColumn, c.columns - 1}
	}
	c.vectors++
	return place{inVector, c.vectors - 1}
}

// house gives a node a place in memory, unless it has one.
func (c *compiler) house(id graph.ID) place {
	state, n := &c.nodes[id], c.g.At(id)
	if state.home.area != nowhere {
		return state.home
	}
	if value, isConstant := c.constantOf(id); isConstant {
		state.home = c.newPlace(false)
		c.constants = append(c.constants, constant{state.home, value})
	} else {
		state.home = c.newPlace(n.HasLanes())
	}
	return state.home
}

func (c *compiler) constantOf(id graph.ID) (value float64, isConstant bool) {
	if c.g.At(id).Op == graph.Ones {
		return 1, true
	}
	return c.g.Constant(id)
}

func (c *compiler) schedule(id graph.ID) {
	state, n := &c.nodes[id], c.g.At(id)
	switch {
	case c.isSource(id):
		c.inputs = append(c.inputs, input{c.house(id).index, slices.Index(c.spec.Sources, id)})
	case n.Op == graph.Param:
		state.home = place{inVector, int(n.Ref)}
	case n.Op == graph.Count:
		state.home = c.count
	case len(n.Operands()) > 0:
		c.scheduleOperation(id)
	}
}

func (c *compiler) kindOf(n *graph.Node) kind {
	switch {
	case !c.isNative:
		return called
	case n.Op == graph.Total:
		return summed
	case n.Op == graph.Filter:
		return eachRow
	case n.Op.Info().Inline.Size == 0:
		return called
	case n.HasLanes():
		return eachRow
	}
	return once
}

// readyAt is the first stage whose routines can read the node.
func (n *node) readyAt() int {
	if n.kind >= summed {
		return n.stage + 1
	}
	return n.stage
}

func (c *compiler) scheduleOperation(id graph.ID) {
	state, n := &c.nodes[id], c.g.At(id)
	state.kind = c.kindOf(n)
	for _, arg := range n.Operands() {
		state.stage = max(state.stage, c.nodes[arg].readyAt())
	}
	for len(c.stages) <= state.stage {
		c.stages = append(c.stages, stage{once: noRoutine, eachRow: noRoutine})
	}
	var args [3]place
	for i, arg := range n.Operands() {
		c.nodes[arg].uses++
		if !c.sharesRoutine(state, arg) {
			args[i] = c.house(arg)
		}
	}
	switch s := &c.stages[state.stage]; {
	case state.kind == summed:
		s.cleared = append(s.cleared, c.house(id))
	case state.kind == eachRow && n.Op == graph.Filter:
		state.carry = c.newPlace(false)
		s.cleared = append(s.cleared, state.carry)
	case state.kind == called:
		s.calls = append(s.calls, c.newCall(id, args))
	}
}

func (c *compiler) newCall(id graph.ID, args [3]place) call {
	n := c.g.At(id)
	k := call{op: n.Op, to: c.house(id), args: args}
	if n.Op.Is(graph.Across) {
		k.lag = c.g.Spans[n.Ref].Lag
	}
	if n.Op == graph.Convolve && c.isCommon(n.Args[1]) {
		k.args[0], k.args[1] = args[1], args[0]
	}
	k.sharesFirst = n.Op == graph.Convolve && slices.ContainsFunc(n.Operands(), c.isCommon)
	return k
}

func (c *compiler) isCommon(id graph.ID) bool {
	return !c.spec.Ragged && !slices.ContainsFunc(c.g.Reach(c.isSource, id), func(id graph.ID) bool {
		return c.g.At(id).Varies || c.isSource(id) && !slices.Contains(c.spec.Common, id)
	})
}

// sharesRoutine reports whether an argument can reach its user in a register.
func (c *compiler) sharesRoutine(user *node, arg graph.ID) bool {
	if _, isConstant := c.constantOf(arg); isConstant {
		return user.kind != called
	}
	from := &c.nodes[arg]
	isInLoop := user.kind == eachRow || user.kind == summed
	return from.stage == user.stage && (from.kind == once && user.kind == once || from.kind == eachRow && isInLoop)
}

// planUpdates leaves to the last routine those that it computes, if nothing runs after it. The rest are copied at the end.
func (c *compiler) planUpdates() {
	last := len(c.stages) - 1
	runsLater := slices.ContainsFunc(c.order, func(id graph.ID) bool { return c.nodes[id].stage == last && c.nodes[id].kind > once })
	for _, u := range c.spec.Updates {
		if state := c.nodes[u.Value]; state.kind == once && state.stage == last && !runsLater {
			c.direct = append(c.direct, u)
		} else {
			c.copies = append(c.copies, transfer{place{inVector, u.Vector}, c.house(u.Value)})
		}
	}
}
