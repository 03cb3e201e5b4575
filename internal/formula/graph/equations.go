package graph

import (
	"math"
	"slices"
)

// Equations are differential ones. Their level's first variable is the time, and the states follow.
type Equations struct {
	Level        int
	Rates, Inits []ID
	Jumps        []Jump
	Triggers     []Trigger
	// Start is the time of the Inits, and Size is about that of the states.
	Start, Size float64
	// These are columns: a number for each row's experiment, and its place in the file.
	Experiment, Position ID
	Records
}

// Records are columns too, or else the constant 0.
type Records struct {
	// Clock has each row's time. The columns of the equations hold their values from there until the next row.
	Clock ID
	// Origin has the time at which a row's experiment starts, or NaN for the usual one.
	Origin ID
	// Interval is the time between the repeats of a row's jumps. Steady is 1 or 2 where they have gone on for ever: it replaces the states, or adds to them.
	Interval, Steady ID
}

// A Trigger gives some states new values whenever its condition becomes true.
type Trigger struct {
	Condition ID
	States    []int
	Values    []ID
}

// A Jump adds an amount to a state. Count is a column that says how often it does so for each row, by that row's
// own columns; or else the constant 0, for once in each experiment.
type Jump struct {
	State               int
	Time, Amount, Count ID
}

// IsByRow reports whether a jump has a column of counts.
func (g *Graph) IsByRow(j Jump) bool { return g.At(j.Count).Op != Const }

// SystemOf returns the node that holds some equations.
func (g *Graph) SystemOf(e Equations) ID {
	var jumps, triggers []ID
	for _, j := range e.Jumps {
		jumps = append(jumps, g.Const(float64(j.State)), j.Time, j.Amount, j.Count)
	}
	for _, t := range e.Triggers {
		parts := []ID{t.Condition}
		for i, state := range t.States {
			parts = append(parts, g.Const(float64(state)), t.Values[i])
		}
		triggers = append(triggers, g.List(parts...))
	}
	return g.procedure(system, e.Level, g.List(g.List(e.Rates...), g.List(e.Inits...), g.List(jumps...), g.Const(e.Start), g.Const(e.Size), e.Experiment, e.Position,
		e.Clock, e.Origin, e.Interval, e.Steady, g.List(triggers...)))
}

// Equations undoes SystemOf.
func (g *Graph) Equations(system ID) Equations {
	parts := g.Items(g.At(system).Args[0])
	e := Equations{Level: int(g.At(system).Ref), Rates: g.Items(parts[0]), Inits: g.Items(parts[1]),
		Start: g.At(parts[3]).Value(), Size: g.At(parts[4]).Value(), Experiment: parts[5], Position: parts[6], Records: Records{parts[7], parts[8], parts[9], parts[10]}}
	for jump := range slices.Chunk(g.Items(parts[2]), 4) {
		e.Jumps = append(e.Jumps, Jump{int(g.At(jump[0]).Value()), jump[1], jump[2], jump[3]})
	}
	for _, trigger := range g.Items(parts[11]) {
		items := g.Items(trigger)
		t := Trigger{Condition: items[0]}
		for set := range slices.Chunk(items[1:], 2) {
			t.States, t.Values = append(t.States, int(g.At(set[0]).Value())), append(t.Values, set[1])
		}
		e.Triggers = append(e.Triggers, t)
	}
	return e
}

// Conditions lists those of the triggers.
func (e Equations) Conditions() (conditions []ID) {
	for _, t := range e.Triggers {
		conditions = append(conditions, t.Condition)
	}
	return conditions
}

// Solution returns a state of a system at a time.
func (g *Graph) Solution(system ID, state int, time ID) ID {
	return g.procedure(Solved, state, system, time)
}

// solutionSlope has a part through the equations, and one through the time of the reading.
func solutionSlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	e, time, slope := d.Equations(n.Args[0]), n.Args[1], d.Const(0)
	if slices.Contains(d.Leaves(n.Args[0]), leaf) {
		slope = d.procedure(Sensitivity, int(n.Ref), n.Args[0], time, leaf)
	}
	if pace := d.forward(time, leaf); !d.Is(pace, 0) {
		point := []ID{time}
		for state := range e.Rates {
			point = append(point, d.Solution(n.Args[0], state, time))
		}
		rate := d.Apply(Select, d.Apply(Less, d.Const(e.Start), time), d.Assign(e.Level, point, e.Rates[n.Ref])[0], d.Const(0))
		slope = d.Add(slope, d.Mul(pace, rate))
	}
	return slope
}

// sensitivitySlope makes the sensitivities states of a larger system. It is NaN if their parameter moves a switch, or if there are triggers.
func sensitivitySlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	e, first := d.Equations(n.Args[0]), n.Args[2]
	count := len(e.Rates)
	if e.Triggers != nil {
		return d.Const(math.NaN())
	}
	total := func(id ID) ID {
		sum := d.forward(id, first)
		for state := range count {
			sum = d.Add(sum, d.Mul(d.forward(id, d.Variable(e.Level, 1+state)), d.Variable(e.Level, 1+count+state)))
		}
		return sum
	}
	for _, part := range d.Reach(nil, e.Rates...) {
		if switcher := *d.At(part); (switcher.Op == Less || switcher.Op == LessEqual || switcher.Op == Floor) && d.Binds(part, e.Level) {
			if slices.ContainsFunc(switcher.Operands(), func(side ID) bool { return !d.Is(total(side), 0) }) {
				return d.Const(math.NaN())
			}
		}
	}
	for state := range count {
		e.Rates, e.Inits = append(e.Rates, total(e.Rates[state])), append(e.Inits, total(e.Inits[state]))
	}
	var jumps []Jump
	for _, j := range e.Jumps {
		// If it comes later, the states keep their old rates for longer.
		delay, gain, moved := total(j.Time), total(j.Amount), []ID{d.Variable(e.Level, 0)}
		pace := d.forward(j.Amount, moved[0])
		for state, rate := range e.Rates[:count] {
			moved = append(moved, d.Variable(e.Level, 1+state))
			pace = d.Add(pace, d.Mul(rate, d.forward(j.Amount, moved[1+state])))
		}
		moved[1+j.State] = d.Add(moved[1+j.State], j.Amount)
		add := func(state int, amount ID) {
			if !d.Is(amount, 0) {
				jumps = append(jumps, Jump{count + state, j.Time, amount, j.Count})
			}
		}
		add(j.State, d.Add(gain, d.Mul(delay, pace)))
		for state, after := range d.Assign(e.Level, moved, e.Rates[:count]...) {
			add(state, d.Mul(delay, d.Sub(e.Rates[state], after)))
		}
		jumps = append(jumps, j)
	}
	e.Jumps = jumps
	return d.forward(d.Solution(d.SystemOf(e), count+int(n.Ref), n.Args[1]), leaf)
}

// sketchSolution makes each term of the rates the argument of a function that does its work near 1, once it is taken over the time and the states' size.
func sketchSolution(g *sketcher, id ID, args [3]ID) ID {
	e, time := g.Equations(args[0]), args[1]
	sizeOf := func(variable int) float64 { return g.sizes.ofVariable(g.At(id).Args[0], variable) }
	if !g.At(time).HasLanes() {
		time = g.Const(sizeOf(0))
	}
	// Each state counts in units of the one that is read.
	point, sum, own := []ID{time}, g.Const(0), sizeOf(1+int(g.At(id).Ref))
	for state, init := range e.Inits {
		point = append(point, g.Const(sizeOf(1+state)*(0.5+0.2*math.Sin(float64(state)))))
		sum = g.Add(sum, g.Scale(own/sizeOf(1+state), init))
	}
	for state, rate := range g.Assign(e.Level, point, e.Rates...) {
		for _, term := range g.summands(rate) {
			sum = g.Add(sum, g.Scale(own, g.Apply(Pace, g.Mul(term, g.Scale(1/sizeOf(1+state), g.Apply(Hold, time))))))
		}
	}
	for _, j := range e.Jumps {
		parts, size := g.Assign(e.Level, point, j.Time, j.Amount), sizeOf(1+j.State)
		sum = g.Add(sum, g.Scale(own/size, g.withColumns(parts[1], size)))
		sum = g.Add(sum, g.Scale(own, g.Apply(Less, g.withColumns(parts[0], 0), time)))
	}
	for _, t := range e.Triggers {
		sum = g.Add(sum, g.Scale(own, g.Assign(e.Level, point, t.Condition)[0]))
		for i, value := range g.Assign(e.Level, point, t.Values...) {
			sum = g.Add(sum, g.Scale(own/sizeOf(1+t.States[i]), value))
		}
	}
	return g.Add(sum, g.Scale(own, g.Apply(Less, args[1], g.Const(sizeOf(0)))))
}

// summands multiplies sums out, as far as a few terms.
func (g *Graph) summands(id ID) (terms []ID) {
	const most = 32
	switch n := *g.At(id); {
	case !n.Varies:
	case n.Op == Add:
		return append(g.summands(n.Args[0]), g.summands(n.Args[1])...)
	case n.Op == Mul:
		for i, arg := range n.Operands() {
			if parts := g.summands(arg); len(parts) > 1 && len(parts) < most {
				for _, part := range parts {
					terms = append(terms, g.Mul(part, n.Args[1-i]))
				}
				return terms
			}
		}
	}
	return []ID{id}
}

// withColumns puts a number in place of each column, since those of a jump are mostly missing.
func (g *Graph) withColumns(id ID, value float64) ID {
	replace := map[ID]ID{}
	for _, part := range g.Reach(nil, id) {
		if g.At(part).Op == Column {
			replace[part] = g.Const(value)
		}
	}
	return g.Substitute(replace, id)[0]
}

// Extract copies roots to another graph, in which the keys of replace are its values. What lies above those must be element-wise.
func (g *Graph) Extract(to *Graph, replace map[ID]ID, roots ...ID) (copies []ID) {
	image := make([]ID, len(g.nodes))
	for _, id := range g.Reach(func(id ID) bool { return replace[id] != None }, roots...) {
		n := g.nodes[id]
		switch args := [3]ID{image[n.Args[0]], image[n.Args[1]], image[n.Args[2]]}; {
		case replace[id] != None:
			image[id] = replace[id]
		case n.Op == Const:
			image[id] = to.Const(n.Value())
		default:
			image[id] = to.Apply(n.Op, args[:ops[n.Op].Arity]...)
		}
	}
	for _, root := range roots {
		copies = append(copies, image[root])
	}
	return copies
}

// Settings lists the parts of equations whose columns are those of the experiment, and not of a row.
func (g *Graph) Settings(e Equations) []ID {
	parts := slices.Concat(e.Rates, e.Inits)
	for _, j := range e.Jumps {
		if !g.IsByRow(j) {
			parts = append(parts, j.Time, j.Amount)
		}
	}
	for _, t := range e.Triggers {
		parts = append(append(parts, t.Condition), t.Values...)
	}
	return parts
}
