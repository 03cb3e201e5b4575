package vm

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/ode"
)

// A timetable is what the rows say will happen in each experiment.
type timetable struct {
	courses []course
	// varying lists the inputs that are columns, if those may change in time.
	varying []int
}

type course struct {
	origin float64
	first  []float64 // the values of the varying inputs
	events []ode.Event
}

// optional returns a column, or nil for the constant 0.
func (m *Module) optional(id graph.ID) []float64 {
	if m.Graph.At(id).Op == graph.Const {
		return nil
	}
	return m.whole(id)
}

func (m *Module) valuesIn(row int, columns []graph.ID) []float64 {
	values := make([]float64, len(columns))
	for i, id := range columns {
		values[i] = m.whole(id)[row]
	}
	return values
}

func (m *Module) newTimetable(e graph.Equations) *timetable {
	experiments, positions, clock, origins := m.whole(e.Experiment), m.whole(e.Position), m.optional(e.Clock), m.optional(e.Origin)
	t := &timetable{courses: make([]course, 1+int(slices.Max(experiments)))}
	inputs, columns := inputsOf(m.Graph, e)
	var held []graph.ID
	for i, id := range inputs {
		if m.Graph.At(id).Op == graph.Column && clock != nil {
			t.varying, held = append(t.varying, i), append(held, id)
		}
	}
	rows := make([][]int, len(t.courses))
	for row, experiment := range experiments {
		rows[int(experiment)] = append(rows[int(experiment)], row)
	}
	for k, own := range rows {
		c := &t.courses[k]
		c.origin = math.NaN()
		if own == nil {
			continue
		}
		if origins != nil {
			c.origin = origins[own[0]]
		}
		if clock != nil {
			slices.SortFunc(own, func(a, b int) int {
				return cmp.Or(cmp.Compare(clock[a], clock[b]), cmp.Compare(positions[a], positions[b]))
			})
		}
		c.first = m.valuesIn(own[0], held)
		last := c.first
		for _, row := range own {
			if values := m.valuesIn(row, held); !slices.Equal(values, last) {
				last, c.events = values, append(c.events, ode.Event{Kind: ode.Change, Data: values, Offset: clock[row], Position: positions[row]})
			}
			c.events = m.addJumps(c.events, e, row, columns)
		}
		for i, j := range e.Jumps {
			if !m.Graph.IsByRow(j) {
				c.events = append(c.events, ode.Event{Jump: i, State: j.State, Position: -1})
			}
		}
	}
	return t
}

// addJumps adds those of a row.
func (m *Module) addJumps(events []ode.Event, e graph.Equations, row int, columns []graph.ID) []ode.Event {
	var firsts, repeats []ode.Event
	var interval float64
	if intervals := m.optional(e.Interval); intervals != nil {
		interval = intervals[row]
	}
	for i, j := range e.Jumps {
		if !m.Graph.IsByRow(j) || m.whole(j.Count)[row] == 0 {
			continue
		}
		event := ode.Event{Jump: i, State: j.State, Data: m.valuesIn(row, columns), Position: m.whole(e.Position)[row]}
		firsts = append(firsts, event)
		for k := 1.0; k < m.whole(j.Count)[row]; k++ {
			event.Offset, event.IsRepeat, event.Due = k*interval, true, m.whole(e.Clock)[row]+k*interval
			repeats = append(repeats, event)
		}
	}
	if steady := m.optional(e.Steady); steady != nil && steady[row] != 0 && firsts != nil {
		kind := map[float64]ode.Kind{1: ode.Steady, 2: ode.AddedSteady}[steady[row]]
		events = append(events, ode.Event{Kind: kind, Cycle: firsts, Period: interval, Offset: m.whole(e.Clock)[row], Position: firsts[0].Position - 0.5}) // so that its own row shows the trough
		if interval == 0 {                                                                                                                                 // a steady infusion ends at its row
			return events
		}
	}
	return append(append(events, firsts...), repeats...)
}
