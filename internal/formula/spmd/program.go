// Package spmd runs one program on many small problems at once, with a problem in each lane of a vector.
//
// In its graphs a parameter stands for a vector, a column for the rows of each lane's own problem, and a
// total for a sum over those rows. A program owns no data, and nothing in one lane affects another.
package spmd

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/native"
)

// Spec says what a program computes.
type Spec struct {
	// Vectors counts those that the caller reads and writes. Param(i) is the i'th.
	Vectors int
	// Sources are the nodes that a [Table] has columns for, in its order.
	Sources []graph.ID
	// Updates all read the vectors as they were before the run.
	Updates []Update
	// Kept are nodes whose value in each row is wanted.
	Kept []graph.ID
	// Ragged says that problems may differ in their numbers of rows.
	Ragged bool
	// Common lists sources that have the same values in every problem.
	Common []graph.ID
}

// An Update gives a vector the value of a node, which must not be just a vector that is updated too.
type Update struct {
	Vector int
	Value  graph.ID
}

// Program is a compiled Spec. It is safe to share; each goroutine runs its own Machine.
type Program struct {
	lanes            int
	vectors, columns int
	stages           []stage
	code             *native.Code // nil if kernels do it all
	constants        []constant
	inputs           []input
	kept             []place
	copies           []transfer // the updates that no routine makes
	// count is the vector of the numbers of rows. Present is the column that is 1 within them, or nowhere.
	count, present place
}

// A place is a vector or a column of a machine.
type place struct {
	area  area
	index int
}

type area uint8

const (
	nowhere area = iota
	inVector
	inColumn
)

type constant struct {
	place
	value float64
}

// An input is a column that is loaded from one of a table's.
type input struct{ column, source int }

type transfer struct{ to, from place }

// A stage is a routine on vectors, then one along the rows, and then the kernels that need their results. Any may be absent.
type stage struct {
	once, eachRow native.Routine
	cleared       []place // the vectors that eachRow adds to, or carries from row to row
	calls         []call
}

const noRoutine native.Routine = -1

// A call is a node that has no machine code.
type call struct {
	op   graph.Op
	to   place
	args [3]place
	lag  int // of an operation across rows
	// sharesFirst says that the first argument is the same in every lane.
	sharesFirst bool
}

// portableLanes is the length of a vector without machine code.
const portableLanes = 16

// Supports reports whether a program could compute some nodes from its sources.
func Supports(g *graph.Graph, sources []graph.ID, roots ...graph.ID) bool {
	isSource := func(id graph.ID) bool { return slices.Contains(sources, id) }
	return !slices.ContainsFunc(g.Reach(isSource, roots...), func(id graph.ID) bool {
		n := g.At(id)
		isKnown := isSource(id) || n.Op.ElementWise() || slices.Contains(leaves, n.Op) || n.Op == graph.Total
		isKnown = isKnown || n.Op.Info().Series != nil && g.Spans[n.Ref].By == graph.Plain
		return !isKnown || n.Size > 1 || n.Space > graph.Rows
	})
}

var leaves = []graph.Op{graph.Const, graph.Param, graph.Ones, graph.Count}

// Compile returns the program for a spec that it [Supports].
func Compile(g *graph.Graph, spec Spec) *Program {
	if native.Available() {
		c := plan(g, spec, true)
		if c.assemble() {
			return c.Program
		}
	}
	return plan(g, spec, false).Program
}
