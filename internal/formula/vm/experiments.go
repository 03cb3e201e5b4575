package vm

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/ode"
)

func sameEquations(g *graph.Graph, id graph.ID) [3]graph.ID { return [3]graph.ID{g.At(id).Args[0]} }

// timesOf lists those at which some solutions are read, and the leaves that they have sensitivities to.
func timesOf(g *graph.Graph, ids []graph.ID) (times, leaves []graph.ID) {
	for _, id := range ids {
		if times = append(times, g.At(id).Args[1]); g.At(id).Op == graph.Sensitivity {
			leaves = append(leaves, g.At(id).Args[2])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(times))), slices.Compact(slices.Sorted(slices.Values(leaves)))
}

// solutionArguments are the experiments, the positions, the times, and the inputs.
func solutionArguments(g *graph.Graph, ids []graph.ID) []graph.ID {
	e := g.Equations(g.At(ids[0]).Args[0])
	times, _ := timesOf(g, ids)
	inputs, _ := inputsOf(g, e)
	return slices.Concat([]graph.ID{e.Experiment, e.Position}, times, inputs)
}

// An output is one result of an errand, and where the solver has it.
type output struct{ result, cell int }

// A study is the plan for solving the experiments of some rows.
type study struct {
	*dynamics
	outputs [][]output // by time
	leaves  []int      // among the inputs
	*timetable
	// callCost estimates the nanoseconds of a call of the rates with all that goes with it, and factorCost those of a factorisation.
	callCost, factorCost float64
}

func (m *Module) planSolutions(errand *errand, hot bool) {
	const perCall, perProduct, usualCalls, likeClosedForm, ofStretch = 40, 0.3, 500, 50, 0.2
	g := m.Graph
	e := g.Equations(g.At(errand.results[0]).Args[0])
	times, leaves := timesOf(g, errand.results)
	inputs, _ := inputsOf(g, e)
	s := &study{dynamics: newDynamics(g, e, leaves, hot), outputs: make([][]output, len(times)), timetable: m.newTimetable(e)}
	for _, leaf := range leaves {
		s.leaves = append(s.leaves, slices.Index(inputs, leaf))
	}
	for i, id := range errand.results {
		n, time := g.At(id), slices.Index(times, g.At(id).Args[1])
		o := output{i, int(n.Ref)}
		if n.Op == graph.Sensitivity {
			o.cell = s.States + o.cell*len(leaves) + slices.Index(leaves, n.Args[2])
		}
		s.outputs[time] = append(s.outputs[time], o)
	}
	entries := float64(len(s.System.Jacobian) + 4*s.States)
	s.callCost, s.factorCost = perCall+entries*(1+perProduct*float64(len(leaves))), 4*perCall+entries*(4+perProduct*float64(len(leaves)))
	calls := float64(usualCalls)
	if s.Linear != nil {
		calls = likeClosedForm
	}
	stretches := float64(len(s.courses))
	for _, c := range s.courses {
		stretches += float64(len(c.events)) * ofStretch
	}
	errand.cost = calls * s.callCost * stretches / float64(m.Data.Len)
	errand.start = func() performer {
		solver := s.newSolver()
		solver.Until = m.Data.Until
		x := &experimenter{study: s, solver: solver, constants: scalarProgram(s.constants)}
		solver.Change = x.change
		return x.perform
	}
}

// whole returns a column on all the rows.
func (m *Module) whole(id graph.ID) []float64 { return m.Data.Columns[m.Graph.At(id).Ref] }

// An experimenter does a study for one machine.
type experimenter struct {
	*study
	solver    *ode.Solver
	constants ode.Program
	// The readings are in order of experiment, for the columns that are known. A Place is a row, plus the rows times which time it is.
	readings []ode.Reading
	known    [][]float64
	events   []ode.Event
}

func (x *experimenter) sort(arguments [][]float64) {
	if slices.EqualFunc(x.known, arguments, slices.Equal) {
		return
	}
	experiments, rows := arguments[0], len(arguments[0])
	for i, column := range columns(&x.known, len(arguments), rows) {
		copy(column, arguments[i])
	}
	x.readings = x.readings[:0]
	for k, times := range arguments[2:] {
		for row, time := range times {
			if !math.IsNaN(time) {
				x.readings = append(x.readings, ode.Reading{Time: time, Position: arguments[1][row], Place: k*rows + row})
			}
		}
	}
	slices.SortFunc(x.readings, func(a, b ode.Reading) int {
		return cmp.Or(cmp.Compare(experiments[a.Place%rows], experiments[b.Place%rows]), cmp.Compare(a.Time, b.Time), cmp.Compare(a.Position, b.Position))
	})
}

// change gives the inputs that vary in time their values.
func (x *experimenter) change(values []float64) {
	point := x.solver.Point
	for i, value := range values {
		point[x.firstInput+x.varying[i]] = value
	}
	copy(point[x.firstConstant:], x.constants(point))
}

func (x *experimenter) perform(results, arguments [][]float64, at setting) float64 {
	const readingCost, negligible = 30, 1e-3
	experiments, inputs, rows, s := arguments[0], arguments[2+len(x.outputs):], len(arguments[0]), x.solver
	x.sort(arguments[:2+len(x.outputs)])
	for _, column := range results {
		kernel.Fill(column, math.NaN())
	}
	visit := func(r ode.Reading, y []float64) {
		row := r.Place % rows
		for _, o := range x.outputs[r.Place/rows] {
			results[o.result][row] = y[o.cell]
		}
	}
	s.Calls, s.Factorisations, s.Work = 0, 0, 0
	s.Forget()
	for rest := x.readings; len(rest) > 0; {
		row, count := rest[0].Place%rows, 1
		for count < len(rest) && experiments[rest[count].Place%rows] == experiments[row] {
			count++
		}
		for i, column := range inputs {
			s.Point[x.firstInput+i] = column[row]
		}
		for j, input := range x.leaves {
			s.Negligible[j] = negligible / cmp.Or(math.Abs(inputs[input][row]), 1)
		}
		c := &x.courses[int(experiments[row])]
		x.change(c.first)
		x.events = append(x.events[:0], c.events...)
		s.Solve(c.origin, x.events, rest[:count], at.slack, visit)
		rest = rest[count:]
	}
	return s.Work + x.callCost*float64(s.Calls) + x.factorCost*float64(s.Factorisations) + readingCost*float64(len(x.readings))
}
