package vm

import (
	"maps"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/ode"
)

// dynamics are differential equations, as scalar programs of a point. After the modes that has the inputs, what follows from those alone, and the data of a jump.
type dynamics struct {
	*ode.System
	length, firstInput, firstConstant int

	constants, initial, rates, linearised, modes, coefficients, breaks, conditions *Program
	boundaries, jumps, sets                                                        []*Program
	// inLanes compiles the rates of the states and their sensitivities for so many experiments at once.
	inLanes func(lanes int) *Program
}

// atoms lists what some parts of equations read from outside.
func atoms(g *graph.Graph, roots ...graph.ID) []graph.ID {
	isAtom := func(id graph.ID) bool { return !g.At(id).Op.ElementWise() }
	return slices.DeleteFunc(g.Reach(isAtom, roots...), func(id graph.ID) bool {
		return !isAtom(id) || g.At(id).Op == graph.Const || g.At(id).Op == graph.Variable
	})
}

// inputsOf returns what belongs to an experiment, and the columns that jumps read in their own rows.
func inputsOf(g *graph.Graph, e graph.Equations) (inputs, columns []graph.ID) {
	inputs = atoms(g, g.Settings(e)...)
	for _, j := range e.Jumps {
		for _, id := range atoms(g, j.Time, j.Amount) {
			list := &inputs
			if g.IsByRow(j) && g.At(id).Op == graph.Column {
				list = &columns
			}
			if !slices.Contains(*list, id) {
				*list = append(*list, id)
			}
		}
	}
	return inputs, columns
}

// A systemGraph is the graph in which a system is differentiated, where each part of the point is a parameter.
type systemGraph struct {
	*graph.Graph
	*dynamics
	slots []int // of the parameters that have sensitivities
}

func newDynamics(from *graph.Graph, e graph.Equations, leaves []graph.ID, hot bool) *dynamics {
	inputs, columns := inputsOf(from, e)
	n, g := len(e.Rates), graph.New()
	d := &dynamics{System: &ode.System{States: n, Parameters: len(leaves), Start: e.Start, Size: e.Size}}
	w := systemGraph{Graph: g, dynamics: d}
	// The modes are not yet counted, so the rest have places of their own until all is laid out.
	replace := map[graph.ID]graph.ID{}
	for i := range 1 + n {
		replace[from.Variable(e.Level, i)] = g.Param(i)
	}
	for i, id := range inputs {
		replace[id] = g.Param(1 + n + i)
	}
	ofRow := maps.Clone(replace)
	for i, id := range columns {
		ofRow[id] = g.Param(1 + n + len(inputs) + i)
	}
	for _, leaf := range leaves {
		w.slots = append(w.slots, 1+n+slices.Index(inputs, leaf))
	}
	rates, firstMode := from.Extract(g, replace, e.Rates...), 1+n+len(inputs)+len(columns)
	inits := from.Extract(g, replace, e.Inits...)
	settling := w.Reach(nil, slices.Concat(inits, w.Substitute(map[graph.ID]graph.ID{g.Param(0): g.Const(math.Inf(-1))}, rates...))...)
	forcing := from.Integrand(e.Level, from.Forcings(e)...)
	conditions := from.Extract(g, replace, e.Conditions()...)
	rates, modes, boundaries := w.holdModes(append(rates, conditions...), firstMode)
	rates = rates[:n]
	for _, turn := range from.Extract(g, replace, append(forcing.Turns, from.Crests(e)...)...) { // these change no rate, so their times need no slopes
		modes, boundaries, d.Marks = append(modes, turn), append(boundaries, g.Const(0)), d.Marks+1
	}
	d.Switches, d.length = len(modes), firstMode+len(modes)
	d.Timed = slices.Contains(g.Reach(nil, slices.Concat(rates, w.curved(boundaries))...), g.Param(0))

	linearised := w.linearise(rates)
	parts := [][]graph.ID{w.initialValues(inits), rates, linearised, modes, w.coefficientsOf(linearised, modes), from.Extract(g, replace, forcing.Breaks...), conditions}
	for _, boundary := range boundaries {
		parts = append(parts, w.withSlopes(boundary))
	}
	for _, j := range e.Jumps {
		own := replace
		if from.IsByRow(j) {
			own = ofRow
		}
		parts = append(parts, w.eachWithSlopes(from.Extract(g, own, j.Time, j.Amount)))
	}
	for _, t := range e.Triggers {
		parts, d.Targets = append(parts, w.eachWithSlopes(from.Extract(g, replace, t.Values...))), append(d.Targets, t.States)
	}
	programs := w.compile(parts, len(inputs), len(columns), hot)
	d.initial, d.rates, d.linearised, d.modes, d.coefficients, d.breaks = programs[0], programs[1], programs[2], programs[3], programs[4], programs[5]
	d.conditions, d.boundaries, programs = programs[6], programs[7:][:len(boundaries)], programs[7+len(boundaries):]
	d.jumps, d.sets = programs[:len(e.Jumps)], programs[len(e.Jumps):]
	for i := range inputs {
		if slices.Contains(settling, g.Param(1+n+i)) {
			d.Settling = append(d.Settling, d.firstInput+i)
		}
	}
	d.Prepare()
	return d
}

// moves reports whether a node depends on the time, the states or the modes.
func (w systemGraph) moves(id graph.ID, firstMode int) bool {
	return slices.ContainsFunc(w.Reach(nil, id), func(id graph.ID) bool {
		n := w.At(id)
		return n.Op == graph.Param && (int(n.Ref) <= w.States || int(n.Ref) >= firstMode)
	})
}

// holdModes puts a parameter in place of each condition or whole part that changes on the way, and of the choice that a kink makes.
func (w systemGraph) holdModes(rates []graph.ID, firstMode int) (held, modes, boundaries []graph.ID) {
	image := map[graph.ID]graph.ID{}
	hold := func(value, boundary graph.ID) graph.ID {
		if !slices.Contains(modes, value) {
			modes, boundaries = append(modes, value), append(boundaries, boundary)
		}
		return w.Param(firstMode + slices.Index(modes, value))
	}
	isLess := func(a, b graph.ID) graph.ID { return hold(w.Apply(graph.Less, a, b), w.Sub(a, b)) }
	for _, id := range w.Reach(nil, rates...) {
		n := *w.At(id)
		isKink := n.Op == graph.Abs || n.Op.Is(graph.Extremum)
		if !isKink && !n.Op.Is(graph.Stepping) || !w.moves(id, firstMode) {
			continue
		}
		args := w.Substitute(image, n.Operands()...)
		switch a, b := args[0], args[len(args)-1]; n.Op {
		case graph.Abs:
			image[id] = w.Apply(graph.Select, isLess(a, w.Const(0)), w.Neg(a), a)
		case graph.Min:
			image[id] = w.Apply(graph.Select, isLess(b, a), b, a)
		case graph.Max:
			image[id] = w.Apply(graph.Select, isLess(a, b), b, a)
		case graph.Less, graph.LessEqual:
			image[id] = hold(w.Apply(n.Op, a, b), w.Sub(a, b))
		default:
			image[id] = hold(w.Apply(n.Op, a), a)
		}
	}
	return w.Substitute(image, rates...), modes, boundaries
}

// curved returns the slopes of some boundaries in the time. One that reads the time may be crossed twice within a step.
func (w systemGraph) curved(boundaries []graph.ID) (slopes []graph.ID) {
	for _, boundary := range boundaries {
		slopes = append(slopes, w.Slope(boundary, w.Param(0), graph.Fast))
	}
	return slopes
}

func (w systemGraph) withSlopes(id graph.ID) []graph.ID {
	slopes := w.Graph.Jacobian(id, w.length, graph.Careful)
	values := append([]graph.ID{id}, slopes[:1+w.States]...)
	for _, slot := range w.slots {
		values = append(values, slopes[slot])
	}
	return values
}

func (w systemGraph) eachWithSlopes(ids []graph.ID) (values []graph.ID) {
	for _, id := range ids {
		values = append(values, w.withSlopes(id)...)
	}
	return values
}

func (w systemGraph) initialValues(inits []graph.ID) []graph.ID {
	values := slices.Clone(inits)
	for _, init := range inits {
		values = append(values, w.withSlopes(init)[2+w.States:]...)
	}
	return values
}

func (w systemGraph) linearise(rates []graph.ID) []graph.ID {
	var jacobian, forcing []graph.ID
	for row, rate := range rates {
		slopes := w.Graph.Jacobian(rate, w.length, graph.Fast)
		for column, slope := range slopes[1 : 1+w.States] {
			if !w.Is(slope, 0) {
				jacobian, w.System.Jacobian = append(jacobian, slope), append(w.System.Jacobian, ode.Entry{Row: int32(row), Column: int32(column)})
			}
		}
		for column, slot := range w.slots {
			if !w.Is(slopes[slot], 0) {
				forcing, w.Forcing = append(forcing, slopes[slot]), append(w.Forcing, ode.Entry{Row: int32(row), Column: int32(column)})
			}
		}
	}
	return slices.Concat(rates, jacobian, forcing)
}

// coefficientsOf returns those of linear equations, given what linearise did; or else nil.
func (w systemGraph) coefficientsOf(linearised, modes []graph.ID) (values []graph.ID) {
	const mostStates = 40 // past which eigenvectors cost more than steps
	n, zeros := w.States, map[graph.ID]graph.ID{}
	for i := range n {
		zeros[w.Param(1+i)] = w.Const(0)
	}
	rates, jacobian, forcing := linearised[:n], linearised[n:][:len(w.System.Jacobian)], linearised[n+len(w.System.Jacobian):]
	isState := func(id graph.ID) bool { return zeros[id] != graph.None }
	fixed := slices.Concat(jacobian, modes)
	for _, id := range w.Reach(nil, rates...) { // a test for equality has neither a slope nor a mode
		if n := w.At(id); n.Op == graph.Equal {
			fixed = append(fixed, id)
		} else if n.Op == graph.Select {
			fixed = append(fixed, n.Args[0])
		}
	}
	if n > mostStates || w.Timed || w.repeatsRate(jacobian) || slices.ContainsFunc(w.Reach(nil, fixed...), isState) {
		return nil
	}
	add := func(of graph.ID, row, parameter int32) {
		slopes := w.Graph.Jacobian(of, w.length, graph.Fast)[1:][:n]
		for column, value := range slices.Concat(slopes, w.Substitute(zeros, of)) {
			if !w.Is(value, 0) {
				values, w.Linear = append(values, value), append(w.Linear, ode.Coefficient{Entry: ode.Entry{Row: row, Column: int32(column)}, Parameter: parameter})
			}
		}
	}
	for row, rate := range rates {
		add(rate, int32(row), ode.Itself)
	}
	for k, entry := range w.Forcing {
		add(forcing[k], entry.Row, entry.Column)
	}
	return values
}

// repeatsRate reports whether one state feeds another that decays at the very same rate, which leaves too few eigenvectors.
func (w systemGraph) repeatsRate(jacobian []graph.ID) bool {
	own := make([]graph.ID, w.States)
	for k, entry := range w.System.Jacobian {
		if entry.Row == entry.Column {
			own[entry.Row] = jacobian[k]
		}
	}
	return slices.ContainsFunc(w.System.Jacobian, func(e ode.Entry) bool {
		isExchange := slices.Contains(w.System.Jacobian, ode.Entry{Row: e.Column, Column: e.Row})
		return own[e.Row] != graph.None && own[e.Row] == own[e.Column] && !isExchange
	})
}

// compile lays the point out, and takes the costly functions of the inputs alone out of the programs.
func (w systemGraph) compile(parts [][]graph.ID, inputs, columns int, hot bool) (programs []*Program) {
	const costly = 0.5 // nanoseconds a lane
	first, all := 1+w.States, slices.Concat(parts...)
	isConstant := make([]bool, w.Len())
	var constants []graph.ID
	for _, id := range w.Reach(nil, all...) {
		n := w.At(id)
		isConstant[id] = !slices.ContainsFunc(n.Operands(), func(arg graph.ID) bool { return !isConstant[arg] })
		if n.Op == graph.Param {
			isConstant[id] = first <= int(n.Ref) && int(n.Ref) < first+inputs
		} else if isConstant[id] && (n.Op.Info().Cost >= costly || n.Op == graph.Recip) {
			constants = append(constants, id)
		}
	}
	w.firstInput, w.firstConstant = first+w.Switches, first+w.Switches+inputs
	w.length += len(constants)
	g, replace, slot := graph.New(), map[graph.ID]graph.ID{}, 0
	for _, stretch := range [...]struct{ count, to int }{{first, 0}, {inputs, w.firstInput}, {columns, w.length - columns}, {w.Switches, first}} {
		for i := range stretch.count {
			replace[w.Param(slot)] = g.Param(stretch.to + i)
			slot++
		}
	}
	module := &Module{Graph: g, Data: &Data{Len: 1}, Dim: w.length}
	compile := func(roots []graph.ID, hot bool) *Program {
		return module.compile(Spec{Values: w.Extract(g, replace, roots...), Hot: hot})
	}
	w.constants = compile(constants, false)
	for i, id := range constants {
		replace[id] = g.Param(w.firstConstant + i)
	}
	for i, roots := range parts {
		programs = append(programs, compile(roots, hot && 1 <= i && i <= 3)) // the rates, their slopes and the modes are wanted at every step
	}
	linearised := w.Extract(g, replace, parts[2]...)
	w.inLanes = func(lanes int) *Program { return w.dynamics.compileLanes(g, linearised, lanes) }
	return programs
}

// compileLanes takes the program of a point that gives the rates, the Jacobian and the forcing.
func (d *dynamics) compileLanes(g *graph.Graph, linearised []graph.ID, lanes int) *Program {
	n, p := d.States, d.Parameters
	spec, inputs := Spec{Hot: true}, map[graph.ID]graph.ID{}
	for i := range d.length + n*p {
		spec.Inputs, inputs[g.Param(i)] = append(spec.Inputs, g.Input(i)), g.Input(i)
	}
	values := g.Substitute(inputs, linearised...)
	spec.Lanes = append(values[:n:n], slices.Repeat([]graph.ID{g.Const(0)}, n*p)...)
	slopes := spec.Lanes[n:]
	for k, entry := range d.Forcing {
		slopes[int(entry.Row)*p+int(entry.Column)] = values[n+len(d.Jacobian)+k]
	}
	for k, entry := range d.Jacobian {
		for j := range p {
			cell := &slopes[int(entry.Row)*p+j]
			*cell = g.Add(*cell, g.Mul(values[n+k], g.Input(d.length+int(entry.Column)*p+j)))
		}
	}
	return (&Module{Graph: g, Data: &Data{Len: lanes}}).compile(spec)
}

// scalarProgram runs one that has only values. It makes its machine when it is first called.
func scalarProgram(p *Program) ode.Program {
	var m *Machine
	values := make([]float64, len(p.values))
	return func(point []float64) []float64 {
		if m == nil {
			m = p.NewMachine()
		}
		copy(m.memory[:p.dim], point)
		m.execute(m.code[0], 1)
		for i, cell := range p.values {
			values[i] = m.memory[cell]
		}
		return values
	}
}

// newPrograms returns those that the solvers of one goroutine can share.
func (d *dynamics) newPrograms() ode.Programs {
	each := func(programs []*Program) (all []ode.Program) {
		for _, p := range programs {
			all = append(all, scalarProgram(p))
		}
		return all
	}
	return ode.Programs{Initial: scalarProgram(d.initial), Rates: scalarProgram(d.rates), Linearised: scalarProgram(d.linearised),
		Coefficients: scalarProgram(d.coefficients), Breaks: scalarProgram(d.breaks), Modes: scalarProgram(d.modes), Boundaries: each(d.boundaries), Jumps: each(d.jumps),
		Conditions: scalarProgram(d.conditions), Sets: each(d.sets)}
}

// laneProgram runs one of inLanes.
func laneProgram(p *Program) ode.LaneProgram {
	m := p.NewMachine()
	var all Batch
	all.Range(0, p.data.Len)
	return func(rates, point [][]float64) {
		m.Give(point)
		m.Run(&all, nil, rates)
	}
}
