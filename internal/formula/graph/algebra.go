package graph

import (
	"math"
)

// Apply returns an element-wise operation on args, simplified.
func (g *Graph) Apply(op Op, args ...ID) ID {
	if value, ok := g.fold(op, args); ok {
		return g.Const(value)
	}
	if simplify := ops[op].simplify; simplify != nil {
		var all [3]ID
		copy(all[:], args)
		if id := simplify(g, all[0], all[1], all[2]); id != None {
			return id
		}
	}
	return g.elementWise(op, args...)
}

// Add returns a + b.
func (g *Graph) Add(a, b ID) ID { return g.Apply(Add, a, b) }

// Sub returns a − b.
func (g *Graph) Sub(a, b ID) ID { return g.Add(a, g.Neg(b)) }

// Mul returns a·b.
func (g *Graph) Mul(a, b ID) ID { return g.Apply(Mul, a, b) }

// Div returns a/b.
func (g *Graph) Div(a, b ID) ID { return g.Apply(Div, a, b) }

// Neg returns −a.
func (g *Graph) Neg(a ID) ID { return g.Scale(-1, a) }

// Scale returns s·a.
func (g *Graph) Scale(s float64, a ID) ID { return g.Mul(g.Const(s), a) }

// Shift returns s + a.
func (g *Graph) Shift(s float64, a ID) ID { return g.Add(g.Const(s), a) }

// Complement returns 1 − a.
func (g *Graph) Complement(a ID) ID { return g.Shift(1, g.Neg(a)) }

// Square returns a².
func (g *Graph) Square(a ID) ID { return g.Mul(a, a) }

// InnerProduct returns Σ aᵢ·bᵢ, over the length of a.
func (g *Graph) InnerProduct(a, b []ID) ID {
	sum := g.Const(0)
	for i := range a {
		sum = g.Add(sum, g.Mul(a[i], b[i]))
	}
	return sum
}

func (g *Graph) fold(op Op, args []ID) (float64, bool) {
	for _, arg := range args {
		if g.At(arg).Op != Const {
			return 0, false
		}
	}
	var values [3]float64
	for i, arg := range args {
		values[i] = g.At(arg).Value()
	}
	return op.Of(&values), true
}

// elementWise adds the node as it stands, once its arguments agree in their planes.
func (g *Graph) elementWise(op Op, operands ...ID) ID {
	var buffer [3]ID
	args := append(buffer[:0], operands...)
	if op.Is(commutative) && g.precedes(args[1], args[0]) {
		args[0], args[1] = args[1], args[0]
	}
	shape := scalar
	for _, arg := range args {
		n := g.At(arg)
		shape = Shape{shape.Axes | n.Axes, max(shape.Size, n.Size), max(shape.Space, n.Space)}
	}
	if shape.Axes != 0 {
		shape.Size = g.Planes(shape.Axes)
		for i, arg := range args {
			if g.At(arg).Size > 1 {
				args[i] = g.expand(arg, shape)
			}
		}
	}
	return g.add(op, shape, 0, args...)
}

// precedes orders the arguments of a commutative operation: constants, then
// scalars, then vectors, then what has lanes.
func (g *Graph) precedes(a, b ID) bool {
	rank := func(id ID) int {
		switch n := g.At(id); {
		case n.HasLanes():
			return 3
		case n.Size > 1:
			return 2
		case n.Op != Const:
			return 1
		}
		return 0
	}
	return rank(a) < rank(b) || rank(a) == rank(b) && a < b
}

// Uniform reports whether arg is one number across each vector that the VM computes for a node of that shape.
func (g *Graph) Uniform(arg ID, within Shape) bool {
	n := g.At(arg)
	return !n.HasLanes() && (within.HasLanes() || n.Size < within.Size)
}

// Factor splits id into a cheap factor, 1 if it has none, and the rest. Keeping such
// factors outermost lets them multiply a sum once instead of each of its lanes.
func (g *Graph) Factor(id ID) (factor, rest ID) {
	if n := g.At(id); n.Op == Mul && (g.Uniform(n.Args[0], n.Shape) || g.At(n.Args[0]).Op == Const) {
		return n.Args[0], n.Args[1]
	}
	return g.Const(1), id
}

func (g *Graph) simplifyAdd(a, b, _ ID) ID {
	switch {
	case g.Is(a, 0):
		return b
	case g.Is(b, 0):
		return a
	}
	s, u := g.Factor(a)
	t, v := g.Factor(b)
	if u == v && (g.At(a).Varies || g.At(b).Varies) {
		return g.Mul(g.Add(s, t), u)
	}
	return None
}

func (g *Graph) simplifyMul(a, b, _ ID) ID {
	if g.precedes(b, a) {
		a, b = b, a
	}
	na, nb := *g.At(a), *g.At(b)
	switch {
	case g.Is(a, 1), na.Op == Ones:
		return b
	case g.Is(a, 0):
		return a
	case nb.Op == Ones && na.HasLanes():
		return a
	case !na.Varies && !nb.Varies && !g.Is(a, -1):
		return None // data is computed as written, so that conditions on it are exact
	}
	t, v := g.Factor(b)
	if na.Op == Const || g.Uniform(a, nb.Shape) {
		if g.Is(t, 1) {
			return None
		}
		return g.Mul(g.Mul(a, t), v)
	}
	if s, u := g.Factor(a); !g.Is(s, 1) || !g.Is(t, 1) {
		return g.Mul(g.Mul(s, t), g.Mul(u, v))
	}
	return None
}

func (g *Graph) simplifyMulZero(a, b, _ ID) ID {
	if g.precedes(b, a) {
		a, b = b, a
	}
	value, constant := g.Constant(a)
	finite := constant && !math.IsInf(value, 0)
	if finite || g.At(a).Op == Ones || g.At(b).Op == Ones {
		return g.Mul(a, b)
	}
	return None
}

func (g *Graph) simplifyDiv(a, b, _ ID) ID {
	if !g.At(a).Varies && !g.At(b).Varies {
		return None
	}
	if ratio := g.ratioOfGrowths(a, b); ratio != None {
		return ratio
	}
	return g.Mul(a, g.Apply(Recip, b))
}

func (g *Graph) simplifyRecip(a, _, _ ID) ID {
	if n := g.At(a); n.Op == Recip {
		return n.Args[0]
	}
	if s, v := g.Factor(a); !g.Is(s, 1) {
		return g.Mul(g.Apply(Recip, s), g.Apply(Recip, v))
	}
	return None
}

// simplifySqrt shows the kink in the root of a square.
func (g *Graph) simplifySqrt(a, _, _ ID) ID {
	if n := g.At(a); n.Varies && n.Op == Mul && n.Args[0] == n.Args[1] {
		return g.Apply(Abs, n.Args[0])
	}
	return None
}

func (g *Graph) simplifyPow(base, exponent, _ ID) ID {
	if p, ok := g.Constant(exponent); ok {
		return g.expandPower(base, p)
	}
	return None
}

// largestExpanded is the largest power that is written as products.
const largestExpanded = 32

// expandPower writes a small whole or half power as products, and returns None for any other.
func (g *Graph) expandPower(base ID, p float64) ID {
	switch {
	case math.Abs(p) > largestExpanded || 2*p != math.Trunc(2*p):
		return None
	case p == 0:
		return g.Const(1)
	case p == 1:
		return base
	case p != math.Trunc(p):
		return g.expandPower(g.Apply(Sqrt, base), 2*p)
	case p < 0:
		return g.expandPower(g.Apply(Recip, base), -p)
	case math.Mod(p, 2) == 0:
		return g.Square(g.expandPower(base, p/2))
	}
	return g.Mul(base, g.expandPower(base, p-1))
}

func (g *Graph) simplifySelect(condition, a, b ID) ID {
	switch value, ok := g.Constant(condition); {
	case a == b, ok && value != 0:
		return a
	case ok:
		return b
	}
	return None
}

// Terms returns what is added up to make id. A constant factor on a sum is carried into its terms.
func (g *Graph) Terms(id ID) []ID {
	var terms []ID
	var collect func(id, factor ID)
	collect = func(id, factor ID) {
		switch n := *g.At(id); {
		case n.Op == Add && n.Varies && len(terms) < g.Len():
			collect(n.Args[0], factor)
			collect(n.Args[1], factor)
		case n.Op == Mul && n.Varies && g.At(n.Args[0]).Op == Const && g.At(n.Args[1]).Op == Add:
			collect(n.Args[1], g.Mul(factor, n.Args[0]))
		default:
			terms = append(terms, g.Mul(factor, id))
		}
	}
	collect(id, g.Const(1))
	return terms
}
