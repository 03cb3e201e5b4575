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
	// Start is the time of the Inits, and Size is about that of the states.
	Start, Size float64
	// These are columns: a number for each row's experiment, and its place in the file.
	Experiment, Position ID
}

// A Jump adds an amount to a state. If its time reads columns, there is one for each row in which all its columns have values; and else one in each experiment.
type Jump struct {
	State        int
	Time, Amount ID
}

// SystemOf returns the node that holds some equations.
func (g *Graph) SystemOf(e Equations) ID {
	var jumps []ID
	for _, j := range e.Jumps {
		jumps = append(jumps, g.Const(float64(j.State)), j.Time, j.Amount)
	}
	return g.procedure(system, e.Level, g.List(g.List(e.Rates...), g.List(e.Inits...), g.List(jumps...), g.Const(e.Start), g.Const(e.Size), e.Experiment, e.Position))
}

// Equations undoes SystemOf.
func (g *Graph) Equations(system ID) Equations {
	parts := g.Items(g.At(system).Args[0])
	e := Equations{Level: int(g.At(system).Ref), Rates: g.Items(parts[0]), Inits: g.Items(parts[1]),
		Start: g.At(parts[3]).Value(), Size: g.At(parts[4]).Value(), Experiment: parts[5], Position: parts[6]}
	for jump := range slices.Chunk(g.Items(parts[2]), 3) {
		e.Jumps = append(e.Jumps, Jump{int(g.At(jump[0]).Value()), jump[1], jump[2]})
	}
	return e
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

// sensitivitySlope makes the sensitivities states of a larger system. It is NaN if their parameter moves a jump or a switch.
func sensitivitySlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	e, first := d.Equations(n.Args[0]), n.Args[2]
	count := len(e.Rates)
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
		if !d.Is(total(j.Time), 0) {
			return d.Const(math.NaN())
		}
		if gain := total(j.Amount); !d.Is(gain, 0) {
			jumps = append(jumps, Jump{count + j.State, j.Time, d.Add(gain, d.Apply(Select, d.Apply(Equal, j.Amount, j.Amount), d.Const(0), j.Amount))})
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

// Settings lists the parts of equations whose columns must be the same throughout an experiment.
func (g *Graph) Settings(e Equations) []ID {
	parts := slices.Concat(e.Rates, e.Inits)
	for _, j := range e.Jumps {
		if !slices.ContainsFunc(g.Reach(nil, j.Time), func(id ID) bool { return g.At(id).Op == Column }) {
			parts = append(parts, j.Time, j.Amount)
		}
	}
	return parts
}
