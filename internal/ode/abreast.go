package ode

import (
	"iter"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// A LaneProgram sets the rates of the states and their sensitivities, for a point in each lane of a vector.
// It is given a vector for each entry of a point, and then for each sensitivity.
type LaneProgram func(rates, point [][]float64)

// Abreast solves many experiments at once, with one in each lane of a vector. Each has a solver and steps of its own,
// and runs as a coroutine that waits for the stages of its next explicit step. Those are taken for all the lanes together.
type Abreast struct {
	// Solvers has that of each lane.
	Solvers []*Solver

	program LaneProgram
	// byLane has a row for each lane with all its stages, and byEntry is the same, transposed.
	byLane, byEntry kernel.Matrix
	rates           [][][]float64 // the rows of byEntry, by stage

	point            [][]float64
	at               []float64 // the states and the sensitivities of that
	began            []float64
	lengths, scratch []float64 // repeated for each of those
}

// NewAbreast takes over some new solvers of one system.
func NewAbreast(solvers []*Solver, program LaneProgram) *Abreast {
	lanes, states, size := len(solvers), solvers[0].States, len(solvers[0].y)
	matrix := func(rows, cols int) kernel.Matrix {
		return kernel.Matrix{Data: memory.Aligned(rows * cols), Rows: rows, Cols: cols, Stride: cols}
	}
	a := &Abreast{Solvers: solvers, program: program, byLane: matrix(lanes, stageRows*size), byEntry: matrix(stageRows*size, lanes)}
	for lane, s := range solvers {
		s.explicit = newExplicit(s, a.byLane.Row(lane))
	}
	a.rates = make([][][]float64, mostStages)
	for stage := range a.rates {
		for entry := range size {
			a.rates[stage] = append(a.rates[stage], a.byEntry.Row((1+stage)*size+entry))
		}
	}
	at := matrix(size, lanes)
	for range solvers[0].Point {
		a.point = append(a.point, memory.Aligned(lanes))
	}
	for entry := range size {
		if entry < states {
			a.point[1+entry] = at.Row(entry)
		} else {
			a.point = append(a.point, at.Row(entry))
		}
	}
	a.at, a.began, a.lengths, a.scratch = at.Data, memory.Aligned(lanes), memory.Aligned(size*lanes), memory.Aligned(size*lanes)
	return a
}

// Each calls solve for so many experiments, each on the solver of a lane that is free. The calls interleave, but only where they step.
func (a *Abreast) Each(count int, solve func(lane, experiment int)) {
	next, resumes := 0, make([]func() (struct{}, bool), min(count, len(a.Solvers)))
	for lane := range resumes {
		resume, stop := iter.Pull(func(yield func(struct{}) bool) {
			isWanted := true
			a.Solvers[lane].explicit.await = func() bool {
				isWanted = isWanted && yield(struct{}{})
				return isWanted
			}
			for isWanted && next < count {
				next++
				solve(lane, next-1)
			}
		})
		defer stop()
		resumes[lane] = resume
	}
	for {
		var method *tableau
		for lane, resume := range resumes {
			if _, isWaiting := resume(); isWaiting {
				method = a.load(lane)
			}
		}
		if method == nil {
			return
		}
		a.takeStages(method)
	}
}

// load takes in the step that a lane is waiting for, and returns its method.
func (a *Abreast) load(lane int) *tableau {
	e := a.Solvers[lane].explicit
	a.began[lane], a.lengths[lane] = e.began, e.trying
	for i := 1 + e.States; i < len(e.Point); i++ {
		a.point[i][lane] = e.Point[i]
	}
	e.SharedCalls += len(e.nodes) - 1
	return e.tableau
}

func (a *Abreast) takeStages(method *tableau) {
	lanes, width := len(a.Solvers), len(a.at)
	for filled := lanes; filled < width; filled *= 2 {
		copy(a.lengths[filled:], a.lengths[:filled])
	}
	to, from := a.byEntry, a.byLane
	to.Rows, from.Cols = 2*width/lanes, 2*width/lanes // the start, and the slope there
	kernel.Transpose(to, from, nil)
	rows := kernel.Matrix{Data: a.byEntry.Data, Rows: stageRows, Cols: width, Stride: width}
	slopes := kernel.Matrix{Data: rows.Data[width:], Rows: mostStages, Cols: width, Stride: width}
	for i := 1; i < len(method.nodes); i++ {
		kernel.Product(asRow(a.scratch), asRow(method.weights[i]), slopes, nil)
		kernel.MulAdd(a.at, a.scratch, a.lengths, rows.Row(0))
		kernel.AddScaled(a.point[0], a.lengths, method.nodes[i], a.began)
		a.program(a.rates[i], a.point)
		if fromEnd := method.stages - i; fromEnd == 1 || fromEnd == 2 { // trial and before
			copy(rows.Row(stageRows-fromEnd), a.at)
		}
	}
	kernel.Transpose(a.byLane, a.byEntry, nil)
}
