package lanes

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/spmd"
	"github.com/langevin/langevin/internal/formula/vm"
)

// Workspace holds some problems, and the machines of one goroutine. Once warm, it allocates nothing.
type Workspace struct {
	*Model
	// Surveys has one for each problem.
	Surveys []Survey

	table    spmd.Table
	rows     []int
	batch    vm.Batch
	gatherer *vm.Machine
	machines map[*spmd.Program]*spmd.Machine
	queues   []queue

	dictionary dictionary
	cutter     cutter
}

// NewWorkspace returns one without problems.
func (m *Model) NewWorkspace() *Workspace {
	w := &Workspace{Model: m, gatherer: m.gather().NewMachine(), machines: map[*spmd.Program]*spmd.Machine{}}
	w.table.Columns = make([][]float64, len(m.sources))
	return w
}

// Load replaces the problems. Each is some rows of the model's data.
func (w *Workspace) Load(problems [][]int) {
	t := &w.table
	w.rows, t.Starts = w.rows[:0], append(t.Starts[:0], 0)
	for _, rows := range problems {
		w.rows = append(w.rows, rows...)
		t.Starts = append(t.Starts, len(w.rows))
	}
	for i, column := range t.Columns {
		t.Columns[i] = slices.Grow(column[:0], len(w.rows))[:len(w.rows)]
	}
	if last := len(w.rows) - 1; w.rows[last]-w.rows[0] == last && slices.IsSorted(w.rows) {
		w.batch.Range(w.rows[0], len(w.rows))
	} else {
		w.batch.List(w.rows, w.module.Data.Len)
	}
	w.gatherer.Run(&w.batch, nil, t.Columns)
	t.Seal()
	w.survey()
}

// Len returns the number of problems.
func (w *Workspace) Len() int { return w.table.Len() }

// Rows returns the number that a problem has.
func (w *Workspace) Rows(problem int) int { return w.table.Rows(problem) }

func (w *Workspace) machine(p *spmd.Program) *spmd.Machine {
	if w.machines[p] == nil {
		w.machines[p] = p.NewMachine()
	}
	return w.machines[p]
}

// loadAll puts some problems in the first lanes, and leaves the rest vacant.
func (w *Workspace) loadAll(m *spmd.Machine, problems []int) {
	for lane := range m.Lanes() {
		if lane < len(problems) {
			m.Load(lane, &w.table, problems[lane])
		} else {
			m.Vacate(lane)
		}
	}
}

// A queue is the tasks that a lane has taken, from the one in hand.
type queue struct{ task, end, runs int }

// flow takes tasks through a machine. Begin puts one in a lane, and after each run isDone is asked of it, with the number
// of its runs. A lane that is done takes the next task.
func (w *Workspace) flow(m *spmd.Machine, count int, begin func(lane, task int), isDone func(lane, task, runs int) bool) {
	w.queues = slices.Grow(w.queues[:0], m.Lanes())[:m.Lanes()]
	clear(w.queues)
	next, busy := 0, 0
	refill := func(lane int) {
		q := &w.queues[lane]
		if q.task++; q.task >= q.end {
			// Neighbouring tasks tend to have one problem, so a lane takes several while many are left.
			const turns = 4
			q.task, q.end = next, min(next+1+(count-next)/(turns*m.Lanes()), count)
			next = q.end
		}
		q.runs = 0
		if q.task == q.end {
			m.Vacate(lane)
			return
		}
		begin(lane, q.task)
		busy++
	}
	for lane := range w.queues {
		refill(lane)
	}
	for busy > 0 {
		m.Run()
		for lane := range w.queues {
			q := &w.queues[lane]
			if q.runs++; q.task < q.end && isDone(lane, q.task, q.runs) {
				busy--
				refill(lane)
			}
		}
	}
}

// put writes numbers to one lane of consecutive vectors, and get reads them.
func put(m *spmd.Machine, first, lane int, values []float64) {
	stride := m.Lanes()
	cells := m.Vectors[first*stride+lane:]
	for i, v := range values {
		cells[i*stride] = v
	}
}

func get(m *spmd.Machine, first, lane int, values []float64) {
	m.Collect(values, m.Vectors[first*m.Lanes():], lane)
}
