package vm

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/series"
)

// acrossCost estimates the nanoseconds for a row of a simple operation.
const acrossCost = 2

func sameSpan(g *graph.Graph, id graph.ID) [3]graph.ID { return [3]graph.ID{graph.ID(g.At(id).Ref)} }

func acrossArguments(g *graph.Graph, ids []graph.ID) (arguments []graph.ID) {
	for _, id := range ids {
		arguments = append(arguments, g.At(id).Operands()...)
	}
	return arguments
}

// bySequence makes a worker for all the rows out of one for a sequence of them.
func (d *Data) bySequence(by int, start func() worker) func() worker {
	sequences := d.Sequences(by)
	if sequences == nil {
		return start
	}
	return func() worker {
		perform := start()
		var ins, outs [][]float64
		return func(results, arguments [][]float64, at setting) (work float64) {
			for _, rows := range sequences {
				for i, column := range columns(&ins, len(arguments), len(rows)) {
					kernel.Gather(column, arguments[i], rows)
				}
				work += perform(columns(&outs, len(results), len(rows)), ins, at)
				for i, column := range outs {
					for k, row := range rows {
						results[i][row] = column[k]
					}
				}
			}
			return work
		}
	}
}

// Sequences lists, for each value of an index column, its rows in the order of the file. It is nil if that is all of them as they stand.
func (d *Data) Sequences(by int) (sequences [][]int32) {
	switch {
	case by == graph.Plain && d.Order == nil:
		return nil
	case by == graph.Plain:
		return [][]int32{d.Order}
	}
	sequences = make([][]int32, slices.Max(d.Indices[by])+1)
	for i := range int32(d.All()) {
		if d.Order != nil {
			i = d.Order[i]
		}
		sequences[d.Indices[by][i]] = append(sequences[d.Indices[by][i]], i)
	}
	return slices.DeleteFunc(sequences, func(rows []int32) bool { return rows == nil })
}

func (m *Module) planAcross(e *task, _ bool) {
	n := m.Graph.At(e.results[0])
	info, span := n.Op.Info(), m.Graph.Spans[n.Ref]
	e.cost = info.Cost * float64(len(e.results))
	e.start = m.Data.bySequence(span.By, func() worker {
		args := &series.Args{Lag: span.Lag}
		return func(results, arguments [][]float64, at setting) float64 {
			args.Work, args.IsRough = 0, at.slack >= Rough
			for i, dst := range results {
				var own [3][]float64
				copy(own[:], arguments[i*info.Arity:][:info.Arity])
				args.A, args.B, args.C = own[0], own[1], own[2]
				info.Series(dst, args)
			}
			return args.Work + acrossCost*float64(len(results)*len(results[0]))
		}
	})
}

// A term is a coefficient of a linear recurrence that is not always 0: that of one variable in the update of another.
type term struct{ of, in int }

// linearTerms returns the updates with all variables at 0, and then the coefficients; or nil if the recurrence is not linear.
func linearTerms(g *graph.Graph, level int, updates []graph.Update) (columns []graph.ID, terms []term) {
	zeros := slices.Repeat([]graph.ID{g.Const(0)}, len(updates))
	var coefficients []graph.ID
	for i, u := range updates {
		if !g.IsAffine(u.Next, level) {
			return nil, nil
		}
		columns = append(columns, g.Assign(level, zeros, u.Next)...)
		for j := range updates {
			if slope := g.Slope(u.Next, g.Variable(level, j), graph.Fast); !g.Is(slope, 0) {
				coefficients, terms = append(coefficients, slope), append(terms, term{i, j})
			}
		}
	}
	return append(columns, coefficients...), terms
}

func nextsOf(updates []graph.Update) (nexts []graph.ID) {
	for _, u := range updates {
		nexts = append(nexts, u.Next)
	}
	return nexts
}

// recurrenceArguments are the first values, and then the terms or the columns of the updates.
func recurrenceArguments(g *graph.Graph, ids []graph.ID) (arguments []graph.ID) {
	level, updates := g.Updates(g.At(ids[0]).Args[0])
	for _, u := range updates {
		arguments = append(arguments, u.First)
	}
	if columns, _ := linearTerms(g, level, updates); columns != nil {
		return append(arguments, columns...)
	}
	return append(arguments, g.Outside(level, nextsOf(updates)...)...)
}

func (m *Module) planRecurrence(e *task, hot bool) {
	level, updates := m.Graph.Updates(m.Graph.At(e.results[0]).Args[0])
	count, wanted := len(updates), make([]int32, len(e.results))
	for i, id := range e.results {
		wanted[i] = m.Graph.At(id).Ref
	}
	linear, terms := linearTerms(m.Graph, level, updates)
	var program *Program
	e.cost = acrossCost * float64(count+len(terms))
	if linear == nil {
		program = m.compileBodies(level, count, nextsOf(updates), 1, hot)
		e.cost += program.Cost(1)
	}
	cost := e.cost
	e.start = m.Data.bySequence(updates[0].By, func() worker {
		r := &recurrence{updates: updates, terms: terms}
		if program != nil {
			r.machine = program.NewMachine()
		}
		return func(results, arguments [][]float64, at setting) float64 {
			r.solve(arguments[:count], arguments[count:], at.x)
			for i, state := range wanted {
				copy(results[i], r.states[state])
			}
			return cost * float64(len(results[0]))
		}
	})
}

// A recurrence is solved row after row. Each row's updates go straight to the rows that will read them.
type recurrence struct {
	updates []graph.Update
	terms   []term
	machine *Machine // nil if it is linear
	one     Batch

	states, given, nexts [][]float64
}

func (r *recurrence) solve(firsts, rest [][]float64, x []float64) {
	rows, count, longest := len(firsts[0]), len(firsts), 0
	for _, u := range r.updates {
		longest = max(longest, min(u.Lag, rows))
	}
	r.nexts = r.nexts[:0]
	for i, state := range columns(&r.states, count, rows+longest) {
		lag := min(r.updates[i].Lag, rows)
		copy(state[:lag], firsts[i])
		r.nexts = append(r.nexts, state[lag:][:rows])
	}
	if r.machine == nil {
		r.solveLinear(rest[:count], rest[count:])
		return
	}
	r.one.Range(0, 1)
	r.given = append(append(r.given[:0], r.states...), rest...)
	r.machine.Give(r.given)
	for row := range rows {
		r.machine.Run(&r.one, x, r.nexts)
		for _, list := range [...][][]float64{r.given, r.nexts} {
			for i := 0; i < len(list) && row+1 < rows; i++ {
				list[i] = list[i][1:]
			}
		}
	}
}

func (r *recurrence) solveLinear(constants, coefficients [][]float64) {
	if len(r.updates) == 1 && len(r.terms) == 1 && r.updates[0].Lag == 1 { // the commonest, which stays in a register
		state, next, coefficient := r.states[0][0], r.nexts[0], coefficients[0]
		for row, constant := range constants[0] {
			state = constant + coefficient[row]*state
			next[row] = state
		}
		return
	}
	for i, next := range r.nexts {
		copy(next, constants[i])
	}
	for row := range constants[0] {
		for k, t := range r.terms {
			r.nexts[t.of][row] += coefficients[k][row] * r.states[t.in][row]
		}
	}
}
