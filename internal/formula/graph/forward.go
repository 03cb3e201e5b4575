package graph

import "slices"

// Procedures are differentiated forwards: the slope of one is more procedures of the same kind, so it too can be differentiated.

// Leaves lists what a node is differentiated in: the parameters under it, and the members that rows pick.
func (g *Graph) Leaves(id ID) []ID {
	if g.leaves == nil {
		g.leaves = map[ID][]ID{}
	}
	if g.leaves[id] == nil {
		g.leaves[id] = g.findLeaves(id)
	}
	return g.leaves[id]
}

func (g *Graph) findLeaves(id ID) []ID {
	isLeaf := func(id ID) bool { return !g.At(id).Op.ElementWise() && !g.At(id).Op.Is(Procedure|holding) }
	stop := func(id ID) bool { return isLeaf(id) || !g.At(id).Varies }
	return slices.DeleteFunc(g.Reach(stop, id), func(id ID) bool { return !isLeaf(id) || !g.At(id).Varies || g.At(id).Op == Variable })
}

// Slope returns the derivative of a node in a leaf or a variable.
func (g *Graph) Slope(id, leaf ID, care Care) ID {
	d := deriver{Graph: g, care: care}
	return d.forward(id, leaf)
}

type slopeKey struct {
	of, in ID
	care   Care
}

func (d *deriver) forward(id, leaf ID) ID {
	n, key := *d.At(id), slopeKey{id, leaf, d.care}
	switch free := d.At(leaf).Free; {
	case id == leaf:
		return d.Const(1)
	case !n.Varies || n.Free&free != free:
		return d.Const(0)
	case d.slopes[key] != None:
		return d.slopes[key]
	}
	sum := d.Const(0)
	if rule := ops[n.Op].forward; rule != nil {
		sum = rule(d, id, leaf)
	}
	for i := 0; n.Op.ElementWise() && i < len(n.Operands()); i++ {
		if inner := d.forward(n.Args[i], leaf); !d.Is(inner, 0) {
			d.wary = n.Op.Is(masking)
			sum = d.Add(sum, d.chain(d.slope(id, n, i), inner))
		}
	}
	if d.slopes == nil {
		d.slopes = map[slopeKey]ID{}
	}
	d.slopes[key] = sum
	return sum
}

func (d *deriver) chain(outer, inner ID) ID {
	switch {
	case d.Is(outer, 0):
		return outer
	case d.wary:
		return d.Apply(MulZero, outer, inner)
	}
	return d.times(outer, inner)
}

// pullProcedure passes an adjoint straight to the leaves.
func (d *deriver) pullProcedure(id, adjoint ID) {
	wary, n := d.wary, *d.At(id)
	for _, leaf := range d.Leaves(id) {
		slope := d.forward(id, leaf)
		d.wary = wary
		if d.Is(slope, 0) {
			continue
		}
		term := d.times(adjoint, slope)
		if d.overLanes && n.HasLanes() && !d.At(leaf).HasLanes() {
			term = d.Total(term, n.Space)
		}
		d.accumulate(leaf, term)
	}
}

// slopeIn returns a procedure with the slope of one argument in its place.
func (d *deriver) slopeIn(n Node, i int, leaf ID) ID {
	n.Args[i] = d.forward(n.Args[i], leaf)
	return d.rebuild(n, n.Operands())
}

// multilinearSlope is for a procedure that is linear in each of its arguments.
func multilinearSlope(d *deriver, id, leaf ID) ID {
	n, sum := *d.At(id), d.Const(0)
	for _, i := range ops[n.Op].Linear {
		sum = d.Add(sum, d.slopeIn(n, i, leaf))
	}
	return sum
}

func lagSlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	return d.procedure(Lag, int(n.Ref), d.forward(n.Args[0], leaf), d.forward(n.Args[1], leaf))
}

// interpolationSlope serves that and its gradient. Moving the points is moving the place at which they are read, the other way.
func interpolationSlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	moved := n
	moved.Args[2] = d.forward(n.Args[1], leaf)
	shift := d.Neg(d.rebuild(moved, moved.Operands()))
	if n.Op == Interpolate {
		shift = d.Add(shift, d.forward(n.Args[0], leaf))
	}
	return d.Add(d.slopeIn(n, 2, leaf), d.Mul(shift, d.procedure(interpolatedGradient, int(n.Ref), n.Operands()...)))
}

// rootSlope is the implicit function theorem.
func rootSlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	level := int(n.Ref)
	slopes := d.Assign(level, []ID{id}, d.forward(n.Args[0], leaf), d.forward(n.Args[0], d.Variable(level, 0)))
	return d.Neg(d.Div(slopes[0], slopes[1]))
}

// recurrenceSlope is a linear recurrence, whose coefficients are read along the solution.
func recurrenceSlope(d *deriver, id, leaf ID) ID {
	n := *d.At(id)
	level, updates := d.Updates(n.Args[0])
	solved, isStill := d.Recurrence(level, updates), true
	for i, u := range updates {
		next := d.Assign(level, solved, d.forward(u.Next, leaf))[0]
		updates[i].First = d.forward(u.First, leaf)
		isStill = isStill && d.Is(next, 0) && d.Is(updates[i].First, 0)
		for j := range updates {
			variable := d.Variable(level, j)
			next = d.Add(next, d.Mul(d.Assign(level, solved, d.forward(u.Next, variable))[0], variable))
		}
		updates[i].Next = next
	}
	if isStill {
		return d.Const(0)
	}
	return d.Recurrence(level, updates)[n.Ref]
}
