package vm

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/calculus"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
)

// A planner says how the procedures of one operation are carried out.
type planner struct {
	// key is equal for those that can share a task.
	key func(g *graph.Graph, id graph.ID) [3]graph.ID
	// arguments lists the columns that some of them need.
	arguments func(g *graph.Graph, ids []graph.ID) []graph.ID
	// complete gives a task its workers, and may add to its results.
	complete func(m *Module, e *task, hot bool)
}

func plannerOf(op graph.Op) planner {
	if op.Is(graph.Noisy) {
		return planner{sameFirst, noiseArguments, (*Module).planNoise}
	}
	switch op {
	case graph.Integral:
		return planner{sameLimits, integralArguments, (*Module).planIntegrals}
	case graph.Root:
		return planner{alone, rootArguments, (*Module).planRoot}
	case graph.Solved, graph.Sensitivity:
		return planner{sameFirst, solutionArguments, (*Module).planSolutions}
	case graph.Recurred:
		return planner{sameSystem, recurrenceArguments, (*Module).planRecurrence}
	}
	return planner{sameSpan, acrossArguments, (*Module).planAcross}
}

func alone(_ *graph.Graph, id graph.ID) [3]graph.ID { return [3]graph.ID{id} }

func sameSystem(g *graph.Graph, id graph.ID) [3]graph.ID { return g.At(id).Args }

func sameLimits(g *graph.Graph, id graph.ID) [3]graph.ID {
	n := g.At(id)
	return [3]graph.ID{graph.ID(n.Ref), n.Args[1], n.Args[2]}
}

func (m *Module) argumentsOf(id graph.ID) []graph.ID {
	return plannerOf(m.Graph.At(id).Op).arguments(m.Graph, []graph.ID{id})
}

func (m *Module) tasks(ids []graph.ID, hot bool) (tasks []task) {
	type key struct {
		op   graph.Op
		rest [3]graph.ID
	}
	places := map[key]int{}
	for _, id := range ids {
		op := m.Graph.At(id).Op
		if op == graph.Sensitivity {
			op = graph.Solved
		} else if op.Is(graph.Noisy) {
			op = graph.Surprisal
		}
		k := key{op, plannerOf(op).key(m.Graph, id)}
		if _, known := places[k]; !known {
			places[k], tasks = len(tasks), append(tasks, task{})
		}
		tasks[places[k]].results = append(tasks[places[k]].results, id)
	}
	for i := range tasks {
		e := &tasks[i]
		p := plannerOf(m.Graph.At(e.results[0]).Op)
		e.arguments = p.arguments(m.Graph, e.results)
		p.complete(m, e, hot)
	}
	return tasks
}

// bodiesOf returns those of integrals with the same limits, and then their marks; or that of a root, and its slope.
func bodiesOf(g *graph.Graph, ids []graph.ID) (level int, bodies []graph.ID) {
	first := *g.At(ids[0])
	for _, id := range ids {
		bodies = append(bodies, g.At(id).Args[0])
	}
	level = int(first.Ref)
	if first.Op == graph.Root {
		return level, append(bodies, g.Slope(bodies[0], g.Variable(level, 0), graph.Fast))
	}
	integrand := g.Integrand(level, bodies...)
	return level, slices.Concat(bodies, integrand.Sides, integrand.Turns)
}

// rootArguments are the limits, and what the bodies read from outside.
func rootArguments(g *graph.Graph, ids []graph.ID) []graph.ID {
	level, bodies := bodiesOf(g, ids)
	return slices.Concat(g.At(ids[0]).Args[1:], g.Outside(level, bodies...))
}

// integralArguments are those, and then the breaks.
func integralArguments(g *graph.Graph, ids []graph.ID) []graph.ID {
	return append(rootArguments(g, ids), integrandOf(g, ids).Breaks...)
}

func integrandOf(g *graph.Graph, ids []graph.ID) graph.Integrand {
	level, bodies := bodiesOf(g, ids)
	return g.Integrand(level, bodies[:len(ids)]...)
}

// compileBodies returns a program that is given some variables of a level, and then what lies outside it, on up to so many lanes.
func (m *Module) compileBodies(level, variables int, bodies []graph.ID, lanes int, hot bool) *Program {
	spec := Spec{Lanes: bodies, Hot: hot}
	for i := range variables {
		spec.Given = append(spec.Given, m.Graph.Variable(level, i))
	}
	spec.Given = append(spec.Given, m.Graph.Outside(level, bodies...)...)
	data := *m.Data
	data.Len, data.Order = lanes, nil
	return (&Module{Graph: m.Graph, Data: &data, Dim: m.Dim}).compile(spec)
}

// A body is a function of one variable, for one machine.
type body struct {
	machine       *Machine
	batch         Batch
	x             []float64
	outside       [][]float64 // by row
	given, values [][]float64
	// spread has the outside values at each point, as some runs of rows last asked for them.
	spread [][]float64
	rows   []int32
	runs   []kernel.Run
}

func (b *body) at(points []float64, rows []int32) [][]float64 {
	if len(points) != b.batch.Len() || !slices.Equal(rows, b.rows) {
		b.spreadOver(rows, len(points))
	}
	b.given = append(append(b.given[:0], points), b.spread[:len(b.outside)]...)
	b.batch.Range(0, len(points))
	b.machine.Give(b.given)
	b.machine.Run(&b.batch, b.x, columns(&b.values, b.machine.program.Lanes(), len(points)))
	return b.values
}

func (b *body) spreadOver(rows []int32, points int) {
	b.rows, b.runs = append(b.rows[:0], rows...), b.runs[:0]
	for i := 0; i < len(rows) && len(rows) < points; i++ {
		b.runs = append(b.runs, kernel.Run{Start: rows[i], Len: int32(points / len(rows))})
	}
	for i, spread := range columns(&b.spread, len(b.outside), points) {
		if len(rows) < points {
			kernel.FillRuns(spread, b.outside[i], b.runs)
		} else {
			kernel.Gather(spread, b.outside[i], rows)
		}
	}
}

func (b *body) undefined(points int) [][]float64 {
	for _, values := range columns(&b.values, b.machine.program.Lanes(), points) {
		kernel.Fill(values, math.NaN())
	}
	return b.values
}

// The limits of procedures within one another would multiply. So together they are given up
// past so many times their usual work, unless that is under so many estimated nanoseconds.
const dearestNest, trifling = 30, 2e7

// planBodies completes a task whose first arguments are limits. Usual is how many points a row takes.
func (m *Module) planBodies(e *task, hot bool, usual float64, start func() func(results, limits [][]float64, f calculus.Function, slack float64)) {
	const pointCost = 0.7 // for each body, to weigh or judge it
	level, bodies := bodiesOf(m.Graph, e.results)
	program, outside := m.compileBodies(level, 1, bodies, calculus.MostPoints, hot), len(m.Graph.Outside(level, bodies...))
	e.cost = usual * (program.Cost(calculus.MostPoints)/calculus.MostPoints + pointCost*float64(1+len(bodies)))
	cost := e.cost
	e.start = func() worker {
		b, perform, points, allowed := &body{machine: program.NewMachine()}, start(), 0, math.Inf(1)
		f := func(at []float64, rows []int32) [][]float64 {
			points += len(at)
			if b.batch.Work > allowed {
				return b.undefined(len(at))
			}
			return b.at(at, rows)
		}
		return func(results, arguments [][]float64, at setting) float64 {
			b.x, b.outside, b.batch.Work, points = at.x, arguments[2:][:outside], 0, 0
			b.batch.Slack, b.rows = at.slack, b.rows[:0]
			if program.prelude != nil {
				allowed = max(dearestNest*cost*float64(len(results[0])), trifling)
			}
			perform(results, arguments, f, at.slack)
			return b.batch.Work + pointCost*float64(points*(1+len(bodies)))
		}
	}
}

func (m *Module) planIntegrals(e *task, hot bool) {
	const usual = 80
	integrand := integrandOf(m.Graph, e.results)
	m.planBodies(e, hot, usual, func() func(results, arguments [][]float64, f calculus.Function, slack float64) {
		integrator := new(calculus.Integrator)
		return func(results, arguments [][]float64, f calculus.Function, slack float64) {
			breaks := arguments[len(arguments)-len(integrand.Breaks):]
			ranges := calculus.Ranges{Low: arguments[0], High: arguments[1], Breaks: breaks, Complete: integrand.Complete, Singular: integrand.Branches,
				Marks: len(integrand.Sides) + len(integrand.Turns), Slack: slack}
			if slack >= Rough {
				integrator.Estimate(results, ranges, f)
			} else {
				integrator.Integrate(results, ranges, f)
			}
		}
	})
}

func (m *Module) planRoot(e *task, hot bool) {
	const usual = 15
	m.planBodies(e, hot, usual, func() func(results, limits [][]float64, f calculus.Function, slack float64) {
		solver := new(calculus.Solver)
		return func(results, limits [][]float64, f calculus.Function, slack float64) {
			solver.Solve(results[0], limits[0], limits[1], f)
		}
	})
}
