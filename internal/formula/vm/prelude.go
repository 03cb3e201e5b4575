package vm

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// A prelude works out a program's procedures before it runs, and their results then serve it as columns.
// It goes by levels: a program for the arguments of some procedures, and then those procedures.
type prelude struct {
	levels []level
	// whole says that some go across rows, so that all the levels run on all the rows.
	whole bool
	// results are those of all the levels, in order.
	results []graph.ID
	// given counts the columns of the program's own that the levels are given too.
	given int
}

type level struct {
	arguments *Program
	tasks     []task
}

// A task is some procedures that share their work.
type task struct {
	arguments, results []graph.ID
	// places has that of each argument among the level's.
	places []int
	// cost estimates the nanoseconds for a row.
	cost  float64
	start func() worker
}

// A worker does a task for one machine, and returns the estimated nanoseconds that it took.
type worker func(results, arguments [][]float64, at setting) (work float64)

// A setting is the parameters, and the Slack of the batch.
type setting struct {
	x     []float64
	slack float64
}

// procedures lists those that roots read directly, with lanes or without.
func (m *Module) procedures(roots []graph.ID, isKnown func(graph.ID) bool, hasLanes bool) []graph.ID {
	isProcedure := func(id graph.ID) bool { return m.Graph.At(id).Op.Is(graph.Procedure) }
	return slices.DeleteFunc(m.Graph.Reach(func(id graph.ID) bool { return isKnown(id) || isProcedure(id) }, roots...), func(id graph.ID) bool {
		return isKnown(id) || !isProcedure(id) || m.Graph.At(id).HasLanes() != hasLanes
	})
}

// newPrelude returns nil if roots have no procedures with lanes, or else without.
func (m *Module) newPrelude(spec Spec, roots []graph.ID, hasLanes bool) *prelude {
	if !m.Graph.HasProcedures() {
		return nil
	}
	isKnown := func(id graph.ID) bool {
		_, isColumn := m.column(id)
		return isColumn && spec.Given == nil || slices.Contains(spec.Given, id) || slices.Contains(spec.Inputs, id)
	}
	wanted := m.procedures(roots, isKnown, hasLanes)
	if len(wanted) == 0 {
		return nil
	}
	p := &prelude{whole: slices.ContainsFunc(m.Graph.Reach(isKnown, wanted...), func(id graph.ID) bool { return m.Graph.At(id).Op.Is(graph.Across) && !isKnown(id) })}
	if p.whole && !spec.Throughout || !hasLanes {
		spec.Given, spec.Inputs = nil, nil
	}
	p.given = len(spec.Given) + len(spec.Inputs)
	var byDepth [][]graph.ID
	depths := map[graph.ID]int{}
	var place func(id graph.ID) int
	place = func(id graph.ID) int {
		depth, isPlaced := depths[id]
		if isPlaced {
			return depth
		}
		for _, earlier := range m.procedures(m.argumentsOf(id), isKnown, true) {
			depth = max(depth, 1+place(earlier))
		}
		depths[id] = depth
		if depth == len(byDepth) {
			byDepth = append(byDepth, nil)
		}
		byDepth[depth] = append(byDepth[depth], id)
		return depth
	}
	for _, id := range wanted {
		place(id)
	}
	for _, ids := range byDepth {
		l, arguments := level{tasks: m.tasks(ids, spec.Hot)}, []graph.ID{}
		if hasLanes {
			l.tasks = append(l.tasks, m.carry(l.tasks, roots, func(id graph.ID) bool { return isKnown(id) || slices.Contains(p.results, id) })...)
		}
		own := Spec{Seeds: spec.Seeds, Given: spec.Given, Inputs: slices.Concat(spec.Inputs, p.results), Hot: spec.Hot}
		for i := range l.tasks {
			e := &l.tasks[i]
			for _, argument := range e.arguments {
				if !slices.Contains(arguments, argument) {
					arguments = append(arguments, argument)
				}
				e.places = append(e.places, slices.Index(arguments, argument))
			}
			p.results = append(p.results, e.results...)
		}
		own.Lanes = arguments
		l.arguments = m.compile(own)
		p.levels = append(p.levels, l)
	}
	return p
}

// wanted returns the results of a prelude, which may be nil.
func (p *prelude) wanted() []graph.ID {
	if p == nil {
		return nil
	}
	return p.results
}

// carry returns tasks that hand on the costly values which both some arguments and the program itself need.
func (m *Module) carry(tasks []task, roots []graph.ID, isKnown func(graph.ID) bool) (copies []task) {
	const costly = 0.5 // nanoseconds a row
	stop := func(id graph.ID) bool { return isKnown(id) || m.Graph.At(id).Op.Is(graph.Procedure) }
	var arguments []graph.ID
	for _, e := range tasks {
		arguments = append(arguments, e.arguments...)
	}
	wanted := m.Graph.Reach(stop, roots...)
	for _, id := range m.Graph.Reach(stop, arguments...) {
		n := m.Graph.At(id)
		if _, isWanted := slices.BinarySearch(wanted, id); isWanted && !stop(id) && n.Space == graph.Rows && n.Size == 1 && n.Op.Info().Cost >= costly {
			copies = append(copies, task{arguments: []graph.ID{id}, results: []graph.ID{id}, start: func() worker { return handOn }})
		}
	}
	return copies
}

func handOn(results, arguments [][]float64, _ setting) float64 {
	copy(results[0], arguments[0])
	return 0
}

// cost estimates the nanoseconds for so many rows, of all in the data.
func (p *prelude) cost(rows, all int) (total float64) {
	if p == nil {
		return 0
	}
	if p.whole {
		rows = all
	}
	for _, l := range p.levels {
		total += l.arguments.Cost(rows)
		for _, e := range l.tasks {
			total += e.cost * float64(rows)
		}
	}
	return total
}

// A preludeRunner runs a prelude for one machine.
type preludeRunner struct {
	*prelude
	machines []*Machine
	workers  [][]worker
	all      Batch
	// point is that for which the results on all the rows were last found.
	point                     []float64
	arguments, own, supplied  [][]float64
	results, picked, selected [][]float64
}

func (p *prelude) newRunner(data *Data) *preludeRunner {
	if p == nil {
		return nil
	}
	o := &preludeRunner{prelude: p}
	o.all.Range(0, data.All())
	for _, l := range p.levels {
		var workers []worker
		for _, e := range l.tasks {
			workers = append(workers, e.start())
		}
		o.machines, o.workers = append(o.machines, l.arguments.NewMachine()), append(o.workers, workers)
	}
	return o
}

// columns returns so many from a list, which grows to hold them.
func columns(list *[][]float64, count, rows int) [][]float64 {
	for len(*list) < count {
		*list = append(*list, nil)
	}
	for i, column := range (*list)[:count] {
		if cap(column) < rows {
			column = memory.Aligned(rows)
		}
		(*list)[i] = column[:rows]
	}
	return (*list)[:count]
}

// play returns the results for the rows of a batch.
func (o *preludeRunner) play(batch *Batch, x []float64, given [][]float64) [][]float64 {
	if !o.whole {
		o.run(batch, x, given)
		return o.results
	}
	if o.results == nil || o.given > 0 || !slices.Equal(x, o.point) || batch.Slack != o.all.Slack {
		o.point, o.all.Work, o.all.Slack = append(o.point[:0], x...), 0, batch.Slack
		o.run(&o.all, x, batch.Throughout)
		batch.Work += o.all.Work
	}
	if batch.pick != nil {
		for i, column := range columns(&o.picked, len(o.results), batch.count) {
			kernel.Gather(column, o.results[i], batch.pick)
		}
		return o.picked
	}
	o.selected = o.selected[:0]
	for _, column := range o.results {
		o.selected = append(o.selected, column[batch.first:][:batch.count])
	}
	return o.selected
}

func (o *preludeRunner) run(batch *Batch, x []float64, given [][]float64) {
	results := columns(&o.results, len(o.prelude.results), batch.count)
	o.supplied = append(append(o.supplied[:0], given[:o.given]...), results...)
	for i, l := range o.levels {
		arguments := columns(&o.arguments, l.arguments.Lanes(), batch.count)
		o.machines[i].Give(o.supplied)
		o.machines[i].Run(batch, x, arguments)
		for k, e := range l.tasks {
			o.own = o.own[:0]
			for _, place := range e.places {
				o.own = append(o.own, arguments[place])
			}
			batch.Work += o.workers[i][k](results[:len(e.results)], o.own, setting{x, batch.Slack})
			results = results[len(e.results):]
		}
	}
}
