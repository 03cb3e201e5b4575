package graph

import (
	"math"
	"slices"
)

// An isolator solves equations for the variable of an integral, as far as algebra can.
// It may give too many solutions, or ones that are NaN, but never too few.
type isolator struct {
	*Graph
	level int
	// steps counts the work, which shared parts could make exponential.
	steps int
}

const mostIsolatingSteps = 1 << 12

func (s *isolator) moves(id ID) bool { return s.Binds(id, s.level) }

// solve returns the values of the variable at which a node equals a target, which must not depend on it.
func (s *isolator) solve(id, target ID) (roots []ID, ok bool) {
	n := *s.At(id)
	s.steps++
	switch value, isConstant := s.Constant(target); {
	case !s.moves(id) || isConstant && (math.IsInf(value, 0) || math.IsNaN(value)):
		return nil, true
	case n.Op == Variable:
		return []ID{target}, true
	case s.steps > mostIsolatingSteps:
		return nil, false
	case n.Op == Select:
		return s.solveEach(n.Args[1:], target)
	case n.Op.Is(Extremum), n.Op == Mul && s.Is(target, 0):
		return s.solveEach(n.Operands(), target)
	}
	inner, targets := s.undo(n, target)
	if targets == nil {
		return s.solveRational(id, target)
	}
	return s.solveEach([]ID{inner}, targets...)
}

func (s *isolator) solveEach(ids []ID, targets ...ID) (roots []ID, ok bool) {
	for _, id := range ids {
		for _, target := range targets {
			own, ok := s.solve(id, target)
			if !ok {
				return nil, false
			}
			roots = append(roots, own...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(roots))), true
}

// undo returns the one argument of a node that moves, and the values that make the node equal a target; or none.
func (s *isolator) undo(n Node, target ID) (inner ID, targets []ID) {
	inner, other := n.Args[0], n.Args[1]
	if !s.moves(inner) {
		inner, other = other, inner
	}
	eitherSign := func(size ID) []ID { return []ID{size, s.Neg(size)} }
	switch {
	case n.Op == Mul && inner == other:
		return inner, eitherSign(s.Apply(Sqrt, target))
	case other != None && s.moves(other):
		return None, nil
	}
	switch n.Op {
	case Add:
		targets = []ID{s.Sub(target, other)}
	case Mul, MulZero:
		targets = []ID{s.Mul(target, s.Apply(Recip, other))}
	case Recip:
		targets = []ID{s.Apply(Recip, target)}
	case Abs:
		targets = eitherSign(target)
	case Hypot:
		targets = eitherSign(s.Apply(Sqrt, s.Sub(s.Square(target), s.Square(other))))
	case Sqrt:
		targets = []ID{s.Square(target)}
	case Exp:
		targets = []ID{s.Apply(Log, target)}
	case Log:
		targets = []ID{s.Apply(Exp, target)}
	case Pow:
		targets = []ID{s.Div(s.Apply(Log, target), s.Apply(Log, other))}
		if inner == n.Args[0] {
			targets[0] = s.Apply(Pow, target, s.Apply(Recip, other))
		}
	}
	return inner, targets
}

// A polynomial is its coefficients, from the constant up to the square at most. Nil stands for anything else.
type polynomial []ID

const mostCoefficients = 3

func (s *isolator) plus(p, q polynomial) polynomial {
	if p == nil || q == nil {
		return nil
	}
	if len(p) < len(q) {
		p, q = q, p
	}
	sum := slices.Clone(p)
	for i, c := range q {
		sum[i] = s.Add(sum[i], c)
	}
	return sum
}

func (s *isolator) times(p, q polynomial) polynomial {
	if p == nil || q == nil || len(p)+len(q)-1 > mostCoefficients {
		return nil
	}
	product := slices.Repeat(polynomial{s.Const(0)}, len(p)+len(q)-1)
	for i, a := range p {
		for j, b := range q {
			product[i+j] = s.Add(product[i+j], s.Mul(a, b))
		}
	}
	return product
}

// rational writes a node as a ratio of polynomials in the variable.
func (s *isolator) rational(id ID) (above, below polynomial) {
	n, one := *s.At(id), polynomial{s.Const(1)}
	s.steps++
	switch {
	case !s.moves(id):
		return polynomial{id}, one
	case n.Op == Variable:
		return polynomial{s.Const(0), s.Const(1)}, one
	case s.steps > mostIsolatingSteps || n.Op != Add && n.Op != Mul && n.Op != Recip:
		return nil, nil
	}
	a, b := s.rational(n.Args[0])
	if n.Op == Recip {
		return b, a
	}
	c, d := s.rational(n.Args[1])
	if n.Op == Mul {
		return s.times(a, c), s.times(b, d)
	}
	return s.plus(s.times(a, d), s.times(c, b)), s.times(b, d)
}

func (s *isolator) solveRational(id, target ID) (roots []ID, ok bool) {
	above, below := s.rational(id)
	p := s.plus(above, s.times(polynomial{s.Neg(target)}, below))
	switch len(p) {
	case 0, 1:
		return nil, p != nil
	case 2:
		return []ID{s.Neg(s.Div(p[0], p[1]))}, true
	}
	// This form of the quadratic formula subtracts no like numbers.
	root := s.Apply(Sqrt, s.Sub(s.Square(p[1]), s.Scale(4, s.Mul(p[0], p[2]))))
	q := s.Scale(-0.5, s.Add(p[1], s.Apply(Select, s.Apply(Less, p[1], s.Const(0)), s.Neg(root), root)))
	return []ID{s.Div(q, p[2]), s.Div(p[0], q)}, true
}
