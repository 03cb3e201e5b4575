package vm

import (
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
	// Hot says that it will run often enough to be worth machine code, whose sums differ from the tape's in their order.
	Hot bool
	// Transient says that it meets each row about once, so that no column is worth computing beforehand.
	Transient bool
}

// Program is a compiled Spec. It is safe to share; each goroutine runs its own Machine.
type Program struct {
	data      *Data
	dim       int
	stages    []stage
	registers []register
	constants []constant
	memory    int // cells

	columns  []input
	given    []int32 // registers
	outputs  []int32 // registers
	values   []int32 // cells
	partials []partial

	// The results of the prelude are given after the caller's own columns, and those without lanes go to cells.
	prelude, scalarPrelude *prelude
	gives                  int
	scalarCells            []int

	generate func()     // nil unless it is hot
	native   *generated // nil if all is on the tape

	rowCost, fixedCost float64
}

// Cost estimates the nanoseconds of one run over some rows. It is for budgets, which must not read a clock.
func (p *Program) Cost(rows int) float64 {
	return p.ownCost(rows) + p.prelude.cost(rows, p.data.All()) + p.scalarPrelude.cost(1, 1)
}

func (p *Program) ownCost(rows int) float64 { return p.fixedCost + p.rowCost*float64(rows) }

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
}

// A register is a stretch of a machine's memory. One of size 0 points outside it.
type register struct{ offset, size int }

type constant struct {
	offset int
	values []float64
}

type input struct {
	register int32
	column   column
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
	matrix  *Matrix
	cells   [3]int32
	terms   int // that weigh adds
	routine native.Routine
	streams []stream
}

type lookup struct {
	graph.Lookup
	runs int // over a nest: which list of runs in a block
}

type scalarOp struct {
	dst, a, b, c int32
	op           graph.Op
}
