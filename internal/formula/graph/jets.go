package graph

import (
	"fmt"
	"maps"
	"slices"
)

// Random effects need a solution's derivatives to the third order. Taken leaf by leaf, those make dozens of systems. But the rates read the
// leaves only through a few coefficients, and all the derivatives in those are the states of one system, in which none comes twice.

// AsJets marks the solutions in some roots for that, where it serves. Once they are differentiated, [Graph.SolveJets] must undo it.
func (g *Graph) AsJets(roots ...ID) []ID {
	const mostCoefficients = 10
	replace := map[ID]ID{}
	for _, id := range g.Reach(nil, roots...) {
		n := *g.At(id)
		if n.Op != Solved || g.At(n.Args[1]).Varies {
			continue
		}
		if e := g.Equations(n.Args[0]); g.isSmoothInParameters(e) && len(g.coefficients(e)) <= mostCoefficients {
			replace[id] = g.procedure(jet, int(n.Ref), n.Args[0], n.Args[1], g.List())
		}
	}
	return g.Substitute(replace, roots...)
}

// isSmoothInParameters reports whether none can move a switch or a jump, nor scale a jump by a state.
func (g *Graph) isSmoothInParameters(e Equations) bool {
	time := g.Variable(e.Level, 0)
	moves := func(id ID) bool {
		return id != time && (g.At(id).Op == Variable || g.At(id).Varies && g.At(id).Free == 0)
	}
	isMovingSwitch := func(id ID) bool {
		return g.At(id).Op.Is(Stepping) && g.Binds(id, e.Level) && slices.ContainsFunc(g.Reach(nil, id), moves)
	}
	isAwkward := func(j Jump) bool { return g.At(j.Time).Varies || g.At(j.Amount).Free != 0 }
	return e.Triggers == nil && !slices.ContainsFunc(e.Jumps, isAwkward) && !slices.ContainsFunc(g.Reach(nil, e.Rates...), isMovingSwitch)
}

// coefficients lists the largest parts of some equations that have parameters, and that are the same at a reading as all through its experiment.
func (g *Graph) coefficients(e Equations) (all []ID) {
	roots := slices.Concat(e.Rates, e.Inits)
	for _, j := range e.Jumps {
		roots = append(roots, j.Amount)
	}
	isColumn := func(id ID) bool { return g.At(id).Op == Column }
	isCoefficient := func(id ID) bool {
		return g.At(id).Varies && g.At(id).Free == 0 && !slices.ContainsFunc(g.Reach(nil, id), isColumn)
	}
	return slices.DeleteFunc(g.Reach(isCoefficient, roots...), func(id ID) bool { return !isCoefficient(id) })
}

// An order lists the coefficients that a derivative is in, by their places, ascending.
type order []int

func (o order) with(place int) order {
	return slices.Sorted(slices.Values(append(slices.Clip(o), place)))
}

func (g *Graph) orderOf(n Node) (o order) {
	for _, item := range g.Items(n.Args[2]) {
		o = append(o, int(g.At(item).Value()))
	}
	return o
}

func jetSlope(d *deriver, id, leaf ID) ID {
	n, sum := *d.At(id), d.Const(0)
	for place, coefficient := range d.coefficients(d.Equations(n.Args[0])) {
		inner := d.forward(coefficient, leaf)
		if d.Is(inner, 0) {
			continue
		}
		var items []ID
		for _, each := range d.orderOf(n).with(place) {
			items = append(items, d.Const(float64(each)))
		}
		sum = d.Add(sum, d.Mul(d.procedure(jet, int(n.Ref), n.Args[0], n.Args[1], d.List(items...)), inner))
	}
	return sum
}

// SolveJets turns the marks of AsJets, and their derivatives, back into solutions.
func (g *Graph) SolveJets(care Care, roots ...ID) []ID {
	bySystem, replace := map[ID][]ID{}, map[ID]ID{}
	for _, id := range g.Reach(nil, roots...) {
		if n := g.At(id); n.Op == jet {
			bySystem[n.Args[0]] = append(bySystem[n.Args[0]], id)
		}
	}
	for _, system := range slices.Sorted(maps.Keys(bySystem)) {
		p, firsts := g.newProlongation(g.Equations(system), care), map[ID]int{}
		for _, id := range bySystem[system] {
			firsts[id] = p.firstState(g.orderOf(*g.At(id)))
		}
		prolonged := p.system()
		for _, id := range bySystem[system] {
			replace[id] = g.Solution(prolonged, firsts[id]+int(g.At(id).Ref), g.At(id).Args[1])
		}
	}
	return g.Substitute(replace, roots...)
}

// A prolongation is some equations with a further set of states for each order of derivative.
type prolongation struct {
	*Graph
	e     Equations // in which a stand-in has the place of each coefficient
	care  Care
	count int // of the states of one order
	// Each order has its place among these, and so its states and its jumps.
	orders   []order
	places   map[string]int
	jumps    int
	standIns []ID
	meanings map[ID]ID
}

func (g *Graph) newProlongation(e Equations, care Care) *prolongation {
	const spare = 1 << 30 // a slot that no model has
	p := &prolongation{Graph: g, care: care, count: len(e.Rates), jumps: len(e.Jumps), orders: []order{nil}, places: map[string]int{fmt.Sprint(order(nil)): 0}, meanings: map[ID]ID{}}
	standIns := map[ID]ID{}
	for place, coefficient := range g.coefficients(e) {
		standIn := g.Param(spare + place)
		standIns[coefficient], p.meanings[standIn], p.standIns = standIn, coefficient, append(p.standIns, standIn)
	}
	p.e = g.Equations(g.Substitute(standIns, g.SystemOf(e))[0])
	return p
}

// firstState returns that of an order, which it adds if it is new.
func (p *prolongation) firstState(o order) int {
	if place, isKnown := p.places[fmt.Sprint(o)]; isKnown {
		return place * p.count
	}
	last := o[len(o)-1]
	lower := p.firstState(o[:len(o)-1])
	place := len(p.orders)
	p.orders, p.places[fmt.Sprint(o)] = append(p.orders, o), place
	for state := lower; state < lower+p.count; state++ {
		p.e.Rates, p.e.Inits = append(p.e.Rates, None), append(p.e.Inits, p.Slope(p.e.Inits[state], p.standIns[last], p.care))
	}
	for _, j := range p.e.Jumps[lower/p.count*p.jumps:][:p.jumps] {
		j.State, j.Amount = j.State-lower+place*p.count, p.Slope(j.Amount, p.standIns[last], p.care)
		p.e.Jumps = append(p.e.Jumps, j)
	}
	for state := range p.count {
		rate := p.totalSlope(p.e.Rates[lower+state], last)
		p.e.Rates[place*p.count+state] = rate
	}
	return place * p.count
}

// totalSlope returns that of a rate in a coefficient, directly and through the states.
func (p *prolongation) totalSlope(rate ID, coefficient int) ID {
	sum := p.Slope(rate, p.standIns[coefficient], p.care)
	for _, id := range p.Reach(nil, rate) {
		if state := int(p.At(id).Ref) - 1; p.At(id).Op == Variable && state >= 0 {
			higher := p.firstState(p.orders[state/p.count].with(coefficient)) + state%p.count
			sum = p.Add(sum, p.Mul(p.Slope(rate, id, p.care), p.Variable(p.e.Level, 1+higher)))
		}
	}
	return sum
}

func (p *prolongation) system() ID {
	e := p.e
	e.Jumps = slices.DeleteFunc(slices.Clone(e.Jumps), func(j Jump) bool { return j.State >= p.count && p.Is(j.Amount, 0) })
	return p.Substitute(p.meanings, p.SystemOf(e))[0]
}
