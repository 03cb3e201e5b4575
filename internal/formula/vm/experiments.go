package vm

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/ode"
)

func sameFirst(g *graph.Graph, id graph.ID) [3]graph.ID { return [3]graph.ID{g.At(id).Args[0]} }

// timesOf lists those at which some solutions are read, and the leaves that they have sensitivities to.
func timesOf(g *graph.Graph, ids []graph.ID) (times, leaves []graph.ID) {
	for _, id := range ids {
		times = append(times, g.At(id).Args[1])
		if g.At(id).Op == graph.Sensitivity {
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

// An output is one result of a task, and where the solver has it.
type output struct{ result, cell int }

// A study is the plan for solving the experiments of some rows.
type study struct {
	*dynamics
	outputs [][]output // by time
	leaves  []int      // among the inputs
	*timetable
	// callCost estimates the nanoseconds of a call of the rates with all that goes with it, and factorCost those of a factorisation.
	callCost, factorCost float64
	// abreast is nil unless the experiments are solved in lanes.
	abreast func() *Program
}

// sharedCost is that of a call in lanes, over that of one alone.
const sharedCost = 0.3

// lanesFor returns how many experiments to solve at once, or 0 if one by one is better.
// Closed forms take no steps, and a steady start is found once for all.
func (s *study) lanesFor(experiments int) int {
	const (
		fewest, most = 5, 32
		vector       = 8
		mostEntries  = 96 // past which those of one experiment fill the vectors
	)
	if experiments < fewest || s.Linear != nil || math.IsInf(s.Start, -1) || s.States*(1+s.Parameters) > mostEntries {
		return 0
	}
	return min((experiments+vector-1)/vector*vector, most)
}

func (m *Module) planSolutions(task *task, hot bool) {
	const perCall, perProduct, usualCalls, likeClosedForm, ofStretch = 40, 0.3, 500, 50, 0.2
	g := m.Graph
	e := g.Equations(g.At(task.results[0]).Args[0])
	times, leaves := timesOf(g, task.results)
	inputs, _ := inputsOf(g, e)
	s := &study{dynamics: newDynamics(g, e, leaves, hot), outputs: make([][]output, len(times)), timetable: m.newTimetable(e)}
	for _, leaf := range leaves {
		s.leaves = append(s.leaves, slices.Index(inputs, leaf))
	}
	for i, id := range task.results {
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
	task.cost = calls * s.callCost * stretches / float64(m.Data.Len)
	if lanes := s.lanesFor(len(s.courses)); lanes > 0 && hot {
		s.abreast = sync.OnceValue(func() *Program { return s.inLanes(lanes) })
		task.cost *= sharedCost
	}
	task.start = func() worker {
		x := &experimenter{study: s, programs: s.newPrograms(), constants: scalarProgram(s.constants), until: m.Data.Until}
		x.alone = x.newSolver()
		return x.perform
	}
}

// whole returns a column on all the rows.
func (m *Module) whole(id graph.ID) []float64 { return m.Data.Columns[m.Graph.At(id).Ref] }

// An experimenter does a study for one machine.
type experimenter struct {
	*study
	programs  ode.Programs
	constants ode.Program
	until     context.Context
	alone     *ode.Solver
	lanes     *ode.Abreast // made when first wanted
	// The readings are in order of experiment, for the columns that are known. A Place is a row, plus the rows times which time it is.
	readings     []ode.Reading
	byExperiment [][]ode.Reading
	known        [][]float64
	events       [][]ode.Event // room for each lane's
}

func (x *experimenter) newSolver() *ode.Solver {
	s := ode.NewSolver(x.System, x.programs, x.length)
	s.Until = x.until
	s.Change = func(values []float64) { // of the inputs that vary in time
		for i, value := range values {
			s.Point[x.firstInput+x.varying[i]] = value
		}
		copy(s.Point[x.firstConstant:], x.constants(s.Point))
	}
	x.events = append(x.events, nil)
	return s
}

// solvers returns those for the experiments at hand, and a way to share these out among them.
func (x *experimenter) solvers() ([]*ode.Solver, func(count int, solve func(lane, experiment int))) {
	if x.abreast == nil || x.lanesFor(len(x.byExperiment)) == 0 {
		return []*ode.Solver{x.alone}, func(count int, solve func(lane, experiment int)) {
			for i := range count {
				solve(0, i)
			}
		}
	}
	if x.lanes == nil {
		solvers := make([]*ode.Solver, x.abreast().data.Len)
		for lane := range solvers {
			solvers[lane] = x.newSolver()
		}
		x.lanes = ode.NewAbreast(solvers, laneProgram(x.abreast()))
	}
	return x.lanes.Solvers, x.lanes.Each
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
	x.byExperiment = x.byExperiment[:0]
	for rest := x.readings; len(rest) > 0; {
		count := 1
		for count < len(rest) && experiments[rest[count].Place%rows] == experiments[rest[0].Place%rows] {
			count++
		}
		x.byExperiment, rest = append(x.byExperiment, rest[:count]), rest[count:]
	}
}

func (x *experimenter) perform(results, arguments [][]float64, at setting) (work float64) {
	const readingCost, negligible = 30, 1e-3
	experiments, inputs, rows := arguments[0], arguments[2+len(x.outputs):], len(arguments[0])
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
	solvers, each := x.solvers()
	for _, s := range solvers {
		s.Calls, s.SharedCalls, s.Factorisations, s.Work = 0, 0, 0, 0
		s.Forget()
	}
	each(len(x.byExperiment), func(lane, experiment int) {
		s, readings := solvers[lane], x.byExperiment[experiment]
		row := readings[0].Place % rows
		for i, column := range inputs {
			s.Point[x.firstInput+i] = column[row]
		}
		for j, input := range x.leaves {
			s.Negligible[j] = negligible / cmp.Or(math.Abs(inputs[input][row]), 1)
		}
		c := &x.courses[int(experiments[row])]
		s.Change(c.first)
		x.events[lane] = append(x.events[lane][:0], c.events...)
		s.Solve(c.origin, x.events[lane], readings, at.slack, visit)
	})
	for _, s := range solvers {
		work += s.Work + x.callCost*(float64(s.Calls)+sharedCost*float64(s.SharedCalls)) + x.factorCost*float64(s.Factorisations)
	}
	return work + readingCost*float64(len(x.readings))
}
