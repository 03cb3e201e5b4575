// Package graph holds a model as a hash-consed expression graph, which it
// simplifies as it is built and differentiates symbolically.
//
// A value varies in up to two ways. Its lanes are the rows of the table, or the
// turns of a long sum; the VM visits them a block at a time. Its planes are the
// members of a family, or the turns of the sums around it, and are all held at once.
package graph

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/noise"
)

// ID names a node. Arguments always have lower IDs than their users.
type ID int32

// None stands for an absent argument.
const None ID = 0

// Space is what a node's lanes run over.
type Space int32

// A node has no lanes, or a lane for each row; higher spaces come from NewSpace.
const (
	NoLanes Space = iota
	Rows
)

// Shape says how a node's value varies.
type Shape struct {
	Axes  Axes // the counters behind the planes; none for a scalar or a flat vector
	Size  int  // planes
	Space Space
}

// HasLanes reports whether the value differs from lane to lane.
func (s Shape) HasLanes() bool { return s.Space != NoLanes }

var scalar = Shape{Size: 1}

// Node is one operation.
type Node struct {
	Shape
	Args [3]ID
	Ref  int32 // a parameter's slot, a column's place, or an entry in one of the graph's lists
	Op   Op
	// Varies is false where the value is the same for all parameters.
	Varies bool
	// Batched is true where the value depends on which rows are selected, as their count does.
	Batched bool
	// Free has a bit for each level whose variables the value depends on.
	Free uint8
	bits uint64 // of a constant; floats make poor map keys
}

// Value returns the value of a Const.
func (n *Node) Value() float64 { return math.Float64frombits(n.bits) }

// Operands returns the arguments that are present.
func (n *Node) Operands() []ID { return n.Args[:ops[n.Op].Arity] }

// Graph is a growing set of nodes. It is not safe for concurrent use.
type Graph struct {
	nodes         []Node
	known         map[Node]ID
	axes          []axis
	cells         int64
	hasProcedures bool
	leaves        map[ID][]ID
	slopes        map[slopeKey]ID // that were taken forwards

	processes []*noise.Process // of correlated noise

	Spans    []Span      // of operations across rows
	Vectors  [][]float64 // of Vector nodes
	Tables   [][]int32   // of Take and Put nodes
	Lookups  []Lookup    // of Counter, Gather and Scatter nodes
	Pairings []Pairing   // of PairDot and PairBack nodes
	Nests    []Nest      // of the spaces above Rows
}

// New returns an empty graph.
func New() *Graph {
	return &Graph{nodes: make([]Node, 1, 24), known: make(map[Node]ID, 24)}
}

// Len returns one more than the highest ID.
func (g *Graph) Len() int { return len(g.nodes) }

// Cells returns the number of planes in all nodes.
func (g *Graph) Cells() int64 { return g.cells }

// At returns a node, which must not be changed.
func (g *Graph) At(id ID) *Node { return &g.nodes[id] }

func (g *Graph) add(op Op, shape Shape, ref int, args ...ID) ID {
	n := Node{Op: op, Shape: shape, Ref: int32(ref), Varies: op == Param || op == Input}
	n.Batched = op == Count && Space(ref) == Rows || op.Accumulates() && g.nodes[args[0]].Space == Rows
	for i, arg := range args {
		n.Args[i] = arg
		n.Varies = n.Varies || g.nodes[arg].Varies
		n.Free |= g.nodes[arg].Free
		n.Batched = n.Batched || g.nodes[arg].Batched
	}
	return g.intern(n)
}

func (g *Graph) intern(n Node) ID {
	id, ok := g.known[n]
	if !ok {
		id = ID(len(g.nodes))
		g.nodes = append(g.nodes, n)
		g.known[n] = id
		g.cells += int64(n.Size)
	}
	return id
}

// Const returns a number.
func (g *Graph) Const(value float64) ID {
	return g.intern(Node{Op: Const, Shape: scalar, bits: math.Float64bits(value)})
}

// Constant returns the value of id, if it is a plain number.
func (g *Graph) Constant(id ID) (value float64, ok bool) {
	return g.nodes[id].Value(), g.nodes[id].Op == Const
}

// Is reports whether id is exactly the given number.
func (g *Graph) Is(id ID, value float64) bool {
	v, ok := g.Constant(id)
	return ok && v == value
}

// Vector returns constants, one for each plane of axes, or as a flat vector if there are none.
func (g *Graph) Vector(values []float64, axes Axes) ID {
	if len(values) == 1 {
		return g.Const(values[0])
	}
	return g.add(Vector, Shape{Axes: axes, Size: len(values)}, enlist(&g.Vectors, values, slices.Equal))
}

// Param returns one parameter.
func (g *Graph) Param(slot int) ID { return g.Params(slot, 1) }

// Params returns consecutive parameters as a flat vector.
func (g *Graph) Params(slot, count int) ID { return g.add(Param, Shape{Size: count}, slot) }

// Column returns a column of the data.
func (g *Graph) Column(place int) ID { return g.add(Column, Shape{Size: 1, Space: Rows}, place) }

// Input returns the ith of the values that a program is given for each row.
func (g *Graph) Input(i int) ID { return g.add(Input, Shape{Size: 1, Space: Rows}, i) }

// Ones returns 1 in each lane of a space.
func (g *Graph) Ones(space Space) ID { return g.add(Ones, Shape{Size: 1, Space: space}, 0) }

// Count returns the number of lanes in a space; for Rows, of those selected.
func (g *Graph) Count(space Space) ID { return g.add(Count, scalar, int(space)) }

// Reach lists, in increasing order, the nodes that roots need. It does not look
// inside those for which stop, which may be nil, returns true.
func (g *Graph) Reach(stop func(ID) bool, roots ...ID) []ID {
	seen := make([]bool, len(g.nodes))
	for _, root := range roots {
		seen[root] = true
	}
	count := 0
	for id := ID(len(seen) - 1); id > None; id-- {
		if !seen[id] {
			continue
		}
		count++
		if stop == nil || !stop(id) {
			for _, arg := range g.nodes[id].Operands() {
				seen[arg] = true
			}
		}
	}
	reached := make([]ID, 0, count)
	for id := None + 1; int(id) < len(seen); id++ {
		if seen[id] {
			reached = append(reached, id)
		}
	}
	return reached
}

// Frontier lists the largest parts of roots that have a lane for each row and are settled:
// what can be computed once and then read as columns.
func (g *Graph) Frontier(settled func(ID) bool, roots ...ID) []ID {
	isColumn := func(id ID) bool {
		n := g.At(id)
		return n.Space == Rows && n.Size == 1 && n.Op != Ones && n.Free == 0 && !n.Op.Is(holding) && settled(id)
	}
	var frontier []ID
	for _, id := range g.Reach(isColumn, roots...) {
		if isColumn(id) {
			frontier = append(frontier, id)
		}
	}
	return frontier
}

// Substitute rebuilds roots, which must be made of element-wise operations and procedures,
// with each key of replace swapped for its value.
func (g *Graph) Substitute(replace map[ID]ID, roots ...ID) []ID {
	return g.substitute(replace, func(ID) bool { return false }, roots)
}

func (g *Graph) substitute(replace map[ID]ID, isKept func(ID) bool, roots []ID) []ID {
	nodes := g.Reach(func(id ID) bool { return replace[id] != None || isKept(id) }, roots...)
	return g.rewrite(nodes, roots, func(id ID, _ [3]ID) ID {
		if replace[id] == None && isKept(id) {
			return id
		}
		return replace[id]
	})
}

// rewrite returns the images of roots, given the nodes that they reach. A node's image is
// what change makes of it and the images of its operands or, if that is None, its own operation on those.
func (g *Graph) rewrite(nodes, roots []ID, change func(id ID, args [3]ID) ID) []ID {
	image := make([]ID, len(g.nodes))
	for _, id := range nodes {
		n := g.nodes[id]
		args := [3]ID{image[n.Args[0]], image[n.Args[1]], image[n.Args[2]]}
		switch changed := change(id, args); {
		case changed != None:
			image[id] = changed
		case args == n.Args:
			image[id] = id
		default:
			image[id] = g.rebuild(n, args[:ops[n.Op].Arity])
		}
	}
	rebuilt := make([]ID, len(roots))
	for i, root := range roots {
		rebuilt[i] = image[root]
	}
	return rebuilt
}
