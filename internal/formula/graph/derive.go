package graph

import "slices"

// Care says how derivatives treat a zero that meets an infinity or a NaN.
type Care bool

const (
	// Fast derivatives multiply as IEEE does, which lets products be regrouped and fused. They let a zero win only
	// where that is routine: between rows' values within an if or a power, as for an untaken branch or a zero dose.
	Fast Care = false
	// Careful derivatives always let a zero win, as is also right for an exp that overflows in a denominator.
	Careful Care = true
)

// Partial is the derivative in the parameters that start at Slot. A Node with one plane stands for all Count.
type Partial struct {
	Slot, Count int
	Node        ID
}

// Gradient differentiates a scalar. Partials that overlap add up.
func (g *Graph) Gradient(root ID, care Care) []Partial {
	d := deriver{Graph: g, care: care, overLanes: true}
	return d.sweep(root)
}

// SeededGradient differentiates the sum of some scalars, each times a seed. The seeds
// are the parameters from slot first on, and a seed of 0 silences even a NaN.
func (g *Graph) SeededGradient(roots []ID, first int) []Partial {
	d := deriver{Graph: g, care: Careful, overLanes: true, adjoints: make([]ID, slices.Max(roots)+1)}
	for i, root := range roots {
		d.accumulate(root, g.Param(first+i))
	}
	return d.propagate()
}

// Jacobian differentiates an element-wise expression lane by lane, and returns a node for each of dim parameters.
func (g *Graph) Jacobian(root ID, dim int, care Care) []ID {
	columns := make([]ID, dim)
	for slot := range columns {
		columns[slot] = g.Const(0)
	}
	d := deriver{Graph: g, care: care}
	for _, p := range d.sweep(root) {
		columns[p.Slot] = p.Node
	}
	return columns
}

// deriver does reverse-mode differentiation. An adjoint may lack lanes or planes
// that its node has, where it is the same across them.
type deriver struct {
	*Graph
	care      Care
	overLanes bool // whether a parameter's adjoint is summed over lanes
	adjoints  []ID
	wary      bool // whether the node in hand is an if or a power, or lies within one
}

func (d *deriver) sweep(root ID) []Partial {
	d.adjoints = make([]ID, root+1)
	d.adjoints[root] = d.Const(1)
	return d.propagate()
}

func (d *deriver) propagate() (partials []Partial) {
	within := make([]bool, len(d.adjoints))
	for id := ID(len(d.adjoints) - 1); id > None; id-- {
		n, adjoint := *d.At(id), d.adjoints[id]
		if adjoint == None || !n.Varies || d.Is(adjoint, 0) {
			continue
		}
		d.wary = within[id] || n.Op.Is(masking)
		for _, arg := range n.Operands() {
			within[arg] = within[arg] || d.wary
		}
		switch {
		case n.Op == Param:
			partials = append(partials, Partial{int(n.Ref), n.Size, adjoint})
		case n.Op.ElementWise():
			d.elementWise(id, n, adjoint)
		case n.Op.Is(Procedure) && (!d.overLanes || ops[n.Op].pullback == nil):
			d.pullProcedure(id, adjoint)
		case ops[n.Op].pullback != nil:
			ops[n.Op].pullback(d, n, adjoint)
		}
	}
	return partials
}

func (d *deriver) accumulate(id, term ID) {
	if d.adjoints[id] != None {
		term = d.Add(d.adjoints[id], term)
	}
	d.adjoints[id] = term
}

func (d *deriver) times(a, b ID) ID {
	switch {
	case d.care == Careful || d.wary && !d.At(a).HasLanes() && !d.At(b).HasLanes():
		return d.Apply(MulZero, a, b)
	case !d.wary || !d.At(a).HasLanes() || !d.At(b).HasLanes():
		return d.Mul(a, b)
	}
	s, u := d.Factor(a)
	t, v := d.Factor(b)
	return d.Mul(d.Mul(s, t), d.Apply(MulZero, u, v))
}

func (d *deriver) elementWise(id ID, n Node, adjoint ID) {
	if base, power, ok := d.asPower(id, powerDepth); ok && power > 2 {
		d.accumulate(base, d.times(adjoint, d.Scale(power, d.Apply(Pow, base, d.Const(power-1)))))
		return
	}
	for i, arg := range n.Operands() {
		if !d.At(arg).Varies {
			continue
		}
		slope := d.slope(id, n, i)
		if d.Is(slope, 0) {
			continue // even where the adjoint is infinite
		}
		term := d.times(adjoint, slope)
		if d.Is(term, 0) {
			continue
		}
		shape := d.At(arg).Shape
		if d.overLanes && n.HasLanes() && !shape.HasLanes() {
			term = d.Total(term, n.Space)
		}
		if shape.Size < n.Size {
			term = d.SumAll(term, n.Size)
		}
		d.accumulate(arg, term)
	}
}

// powerDepth is how deep expandPower nests its products.
const powerDepth = 10

// asPower recognises the products that expandPower makes: the power rule is cheaper than the product rule.
func (d *deriver) asPower(id ID, depth int) (base ID, power float64, ok bool) {
	n := d.At(id)
	if n.Op != Mul || depth == 0 {
		return id, 1, false
	}
	a, p, _ := d.asPower(n.Args[0], depth-1)
	if n.Args[0] == n.Args[1] && 2*p <= largestExpanded {
		return a, 2 * p, true
	}
	if m := d.At(n.Args[1]); p == 1 && m.Op == Mul && m.Args[0] == m.Args[1] {
		if b, q, _ := d.asPower(n.Args[1], depth-1); b == a && q < largestExpanded {
			return a, q + 1, true
		}
	}
	return id, 1, false
}

// slope returns the derivative of the element-wise node y in its argument i.
func (d *deriver) slope(y ID, n Node, i int) ID {
	if rule := ops[n.Op].slopes[i]; rule != nil {
		return rule(d, y, n.Args[0], n.Args[1])
	}
	if n.Op.Is(terminal) {
		return d.difference(n, i)
	}
	return d.Const(0)
}

// difference stands in for a slope, to eight digits. Only second and third derivatives need it, and that of a Bessel function in its order.
func (d *deriver) difference(n Node, i int) ID {
	const share, shapes = 1e-4, 2 // the arguments that are positive, if any are
	size := d.Apply(Abs, n.Args[i])
	if !n.Op.Is(PositiveArgument) || i >= shapes {
		size = d.Shift(1, size)
	}
	step := d.Apply(Hold, d.Scale(share, size))
	at := func(side float64) ID {
		args := slices.Clone(n.Operands())
		args[i] = d.Add(args[i], d.Scale(side, step))
		return d.Apply(n.Op, args...)
	}
	return d.Div(d.Sub(at(1), at(-1)), d.Scale(2, step))
}

// lowerPower returns a^(b−1), given y = a^b. A division is far cheaper than a second power of every row.
func (d *deriver) lowerPower(y, a, b ID) ID {
	zero, lower := d.Const(0), d.Shift(-1, b)
	if d.care == Careful || !d.At(a).HasLanes() || d.At(b).HasLanes() {
		return d.Apply(Pow, a, lower)
	}
	return d.Apply(Select, a, d.Div(y, a), d.Apply(Pow, zero, lower))
}

// The pullbacks pass an adjoint back through an operation that moves values about.

func (d *deriver) pullTake(n Node, adjoint ID) {
	from := d.At(n.Args[0]).Shape
	d.accumulate(n.Args[0], d.put(d.expand(adjoint, n.Shape), d.Tables[n.Ref], from.Axes, from.Size))
}

func (d *deriver) pullPut(n Node, adjoint ID) {
	d.accumulate(n.Args[0], d.Take(adjoint, d.Tables[n.Ref], d.At(n.Args[0]).Axes))
}

func (d *deriver) pullTotal(n Node, adjoint ID) { d.accumulate(n.Args[0], adjoint) }

func (d *deriver) pullGather(n Node, adjoint ID) {
	s, v := d.spread(adjoint, n.Shape, false)
	d.accumulate(n.Args[0], d.times(s, d.add(Scatter, Shape{Size: d.At(n.Args[0]).Size}, int(n.Ref), v)))
}

func (d *deriver) pullDot(n Node, adjoint ID) {
	s, v := d.spread(adjoint, n.Shape, true)
	size := d.At(n.Args[0]).Size
	planeOf := make([]int32, size)
	for i := range planeOf {
		planeOf[i] = int32(i / (size / n.Size))
	}
	d.accumulate(n.Args[0], d.times(d.Take(s, planeOf, 0), d.add(DotBack, Shape{Size: size}, int(n.Ref), v)))
}

func (d *deriver) pullPairDot(n Node, adjoint ID) {
	s, v := d.spread(adjoint, n.Shape, false)
	p := d.Pairings[n.Ref]
	for i, arg := range n.Operands() {
		flat := Shape{Size: d.At(arg).Size}
		d.accumulate(arg, d.times(s, d.add(PairBack, flat, d.pairing(Pairing{p[i], p[1-i]}), v, n.Args[1-i])))
	}
}

// spread writes an adjoint as a factor without lanes times a value with every lane and plane of shape.
func (d *deriver) spread(adjoint ID, shape Shape, factorHasPlanes bool) (factor, full ID) {
	if !d.At(adjoint).HasLanes() {
		adjoint = d.Mul(adjoint, d.Ones(shape.Space))
	}
	factor, full = d.Factor(adjoint)
	if d.At(factor).Size > 1 && !factorHasPlanes {
		factor, full = d.Const(1), adjoint
	}
	return factor, d.expand(full, shape)
}
