package vm

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/native"
)

// Spec says what a program computes.
type Spec struct {
	// Seeds counts the inputs that follow the parameters in x.
	Seeds    int
	Values   []graph.ID      // scalars, read with Machine.Value
	Partials []graph.Partial // read with Machine.Gradient
	Lanes    []graph.ID      // written out for each row
	// Given are not computed, but supplied with Machine.Give, and nothing else is read of the data.
	// Inputs are supplied so too, but beside the data.
	Given, Inputs []graph.ID
	// Throughout says that a batch also has the Inputs for all the rows, so that they can pass through operations across rows.
	Throughout bool
	// Hot says that it will run often enough to be worth machine code, whose sums differ from the tape's in their order.
	Hot bool
	// Transient says that it meets each row about once, so that no column is worth computing beforehand.
	Transient bool
}

func (s *Spec) roots() []graph.ID {
	roots := slices.Concat(s.Values, s.Lanes)
	for _, p := range s.Partials {
		roots = append(roots, p.Node)
	}
	return roots
}

// Program is a compiled Spec, with the data and the constants that it runs on. It is safe to share; each goroutine runs its own Machine.
type Program struct {
	*tape
	data     *Data
	columns  []column   // for the tape's inputs
	literals []constant // the graph's

	// The results of the prelude are given after so many columns of the caller's own, and those without lanes go to cells.
	prelude, scalarPrelude *prelude
	gives                  int

	interleaving interleaving
}

// A tape is what the compiler makes. It owns no data, and serves all the graphs that have one outline.
type tape struct {
	dim       int
	stages    []stage
	registers []register
	constants []constant // the compiler's own
	memory    int        // cells

	inputs      []socket // the registers that point at columns
	blanks      []socket // the cells that the graph's constants fill
	given       []int32  // registers
	scalarCells []int    // for the results of procedures without lanes
	outputs     []int32  // registers
	values      []int32  // cells
	partials    []partial

	generate func()     // nil unless it is hot
	native   *generated // nil if all is on the tape
	plain    []stage    // as they were before that

	rowCost, fixedCost float64
}

// A socket is a register or a cell, and the place in an outline of the node that fills it.
type socket struct{ at, place int32 }

// Cost estimates the nanoseconds of one run over some rows. It is for budgets, which must not read a clock.
func (p *Program) Cost(rows int) float64 {
	return p.ownCost(rows) + p.prelude.cost(rows, p.data.All()) + p.scalarPrelude.cost(1, 1)
}

func (p *tape) ownCost(rows int) float64 { return p.fixedCost + p.rowCost*float64(rows) }

// Lanes returns the length of Spec.Lanes.
func (p *Program) Lanes() int { return len(p.outputs) }

// A stage computes values without lanes, and then runs loops that need only those.
type stage struct {
	code  []instruction
	loops []*loop
}

// A loop runs its code on each block of a space's lanes.
type loop struct {
	space   graph.Space
	code    []instruction
	block   int
	sums    []register // cleared before the first block
	outputs bool
	nest    *nestPlan // nil for rows
	// planes has those of each register that lives only within a block.
	planes map[int32]int
}

// A register is a stretch of a machine's memory. One of size 0 points outside it.
type register struct{ offset, size int }

type constant struct {
	offset int
	values []float64
}

// partial adds a cell times a stretch of cells to the gradient.
type partial struct{ slot, count, factor, cell, size int32 }

type opcode uint8

// In the comments a, b and c are vectors, and s and t are numbers.
const (
	scalars      opcode = iota // a run of scalar operations
	apply                      // any element-wise graph.Op
	fill                       // s
	add                        // a + b
	mul                        // a·b
	affine                     // s·a + t
	addScaled                  // s·a + b
	combine                    // s·a + t·b
	mulAdd                     // a·b + c
	squareAffine               // s·a² + t
	exp                        // exp(s·a)
	sum                        // adds Σa to a cell
	dot                        // adds Σa·b to a cell
	moments                    // adds Σa·b, Σa·b·c and Σa·b·dst to three cells

	// The rest handle all their planes themselves, and never work in place.

	planeDots // adds Σa·b to a cell for each plane of a
	weigh     // the sum of the planes of a, each times a cell of b
	take
	put
	counter
	gather
	scatter
	matrixDot
	matrixBack
	pairDot
	pairBack
	bothParts // of a complex function: the real to dst, and the imaginary to c

	routine // of machine code, in place of a run of the others

	// These stand around an instruction that runs plane by plane.

	firstPlane
	nextPlane
)

// spansPlanes reports whether the instruction handles all its planes itself.
func (o opcode) spansPlanes() bool { return o >= planeDots }

// An operand is a register or a cell. It moves on from plane to plane if step is 1.
type operand struct{ at, step int32 }

type instruction struct {
	opcode opcode
	op     graph.Op // of apply, exp and bothParts
	// The kernel is called repeat times, each on width planes.
	repeat, width      int32
	dst, a, b, c, s, t operand
	*detail
}

// detail is what only the rarer instructions need.
type detail struct {
	scalars []scalarOp
	table   []int32
	repeats []kernel.Run // the table again, if it is made of long runs
	lookups [2]lookup
	matrix  matrixForm
	cells   [3]int32
	terms   int // that weigh adds
	routine native.Routine
	streams []stream
}

// A matrixForm is what the compiler knows of one of the data's matrices.
type matrixForm struct {
	index, cols int
	isSparse    bool
	cellsPerRow int // if it is
}

type lookup struct {
	graph.Lookup
	runs int // over a nest: which list of runs in a block
}

type scalarOp struct {
	dst, a, b, c int32
	op           graph.Op
}
