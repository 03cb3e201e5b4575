package graph

import (
	"maps"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// The rewrites here keep a value finite and accurate where its parts, as written, would overflow, underflow or cancel.

const (
	// rewriteDepth is how far into an expression they look.
	rewriteDepth = 6
	// growthCap is the argument at which a capped function stops growing. A sine or a constant up to
	// mostBounded is lost in its rounding there, and several of its powers still fit in float64.
	growthCap, mostBounded = 60, 1e4
)

// simplifyLog takes the logarithm of exponentials and powers without forming them.
func (g *Graph) simplifyLog(a, _, _ ID) ID {
	if !g.At(a).Varies {
		return None
	}
	logs, rest := g.splitLog(a, rewriteDepth)
	if rest == a {
		return None
	}
	return g.Add(logs, g.Apply(Log, rest))
}

// SplitLog writes id as exp(logs) times rest.
func (g *Graph) SplitLog(id ID) (logs, rest ID) { return g.splitLog(id, rewriteDepth) }

func (g *Graph) splitLog(id ID, depth int) (logs, rest ID) {
	n, zero, one := *g.At(id), g.Const(0), g.Const(1)
	switch {
	case !n.Varies || depth == 0:
	case n.Op == Exp:
		return n.Args[0], one
	case n.Op == Pow && g.At(n.Args[1]).Varies: // so the base cannot be negative
		return g.Mul(n.Args[1], g.Apply(Log, n.Args[0])), one
	case n.Op == Sigmoid:
		return g.Neg(g.Apply(Softplus, g.Neg(n.Args[0]))), one
	case n.Op == Recip:
		if logs, rest := g.splitLog(n.Args[0], depth-1); rest != n.Args[0] {
			return g.Neg(logs), g.Apply(Recip, rest)
		}
	case n.Op == Mul:
		s, u := g.splitLog(n.Args[0], depth-1)
		t, v := g.splitLog(n.Args[1], depth-1)
		if u != n.Args[0] || v != n.Args[1] {
			return g.Add(s, t), g.Mul(u, v)
		}
	case n.Op == Add && g.Is(n.Args[0], 1) && g.At(n.Args[1]).Op == Exp:
		return g.Apply(Softplus, g.At(n.Args[1]).Args[0]), one
	case n.Op == Add:
		return zero, g.withoutCancelling(id)
	}
	return zero, id
}

func (g *Graph) simplifyLog1p(a, _, _ ID) ID {
	if n := g.At(a); n.Op == Exp && n.Varies {
		return g.Apply(Softplus, n.Args[0])
	}
	return None
}

// A multiple is a constant times a node.
type multiple struct {
	factor float64
	Node
}

// combination writes id as a constant plus multiples of nodes.
func (g *Graph) combination(id ID, factor float64, depth int) (constant float64, terms []multiple) {
	switch n := *g.At(id); {
	case n.Op == Const:
		return factor * n.Value(), nil
	case n.Op == Add && depth > 0:
		c, left := g.combination(n.Args[0], factor, depth-1)
		d, right := g.combination(n.Args[1], factor, depth-1)
		return c + d, append(left, right...)
	case n.Op == Mul && depth > 0 && g.At(n.Args[0]).Op == Const:
		return g.combination(n.Args[1], factor*g.At(n.Args[0]).Value(), depth-1)
	default:
		return 0, []multiple{{factor, n}}
	}
}

// withoutCancelling rewrites a sum that is a tail of a distribution, or the gap between two, and returns any other as it is.
func (g *Graph) withoutCancelling(sum ID) ID {
	constant, terms := g.combination(sum, 1, rewriteDepth)
	for i, t := range terms {
		if t.Op == Erfc {
			constant, terms[i].factor, terms[i].Op = constant+t.factor, -t.factor, Erf
		}
	}
	if len(terms) == 2 {
		a, b := terms[0], terms[1]
		if a.Op == Erf && b.Op == Erf && constant == 0 && a.factor == -b.factor {
			return g.Scale(a.factor, g.Apply(erfGap, a.Args[0], b.Args[0]))
		}
	}
	if len(terms) != 1 || math.Abs(terms[0].factor) != math.Abs(constant) {
		return sum
	}
	switch t := terms[0]; {
	case t.Op == Erf:
		return g.Scale(constant, g.Apply(Erfc, g.Scale(-t.factor/constant, t.Args[0])))
	case t.Op == Sigmoid && t.factor == -constant:
		return g.Scale(constant, g.Apply(Sigmoid, g.Neg(t.Args[0])))
	case t.Op == Exp && t.factor == -constant:
		return g.Scale(t.factor, g.Apply(Expm1, t.Args[0]))
	}
	return sum
}

// erfGapKernel computes erf(a) − erf(b) from the tail that the two are nearer to.
func erfGapKernel(dst, a, b []float64) {
	const nearZero, subnormal = 0.01, 1e-305
	var tails [2][128]float64
	for block := range slices.Chunk(dst, len(tails[0])) {
		n := len(block)
		upper, lower := tails[0][:n], tails[1][:n]
		for i := range block {
			upper[i], lower[i] = b[i], a[i]
			if a[i]+b[i] < 0 {
				upper[i], lower[i] = -a[i], -b[i]
			}
		}
		kernel.Erfc(upper, upper)
		kernel.Erfc(lower, lower)
		for i := range block {
			switch gap := upper[i] - lower[i]; {
			case math.Abs(a[i])+math.Abs(b[i]) < nearZero:
				block[i] = math.Erf(a[i]) - math.Erf(b[i])
			case math.Abs(gap) < subnormal: // its few digits would make steps in a logarithm
				block[i] = 0
			default:
				block[i] = gap
			}
		}
		a, b = a[n:], b[n:]
	}
}

// capped returns the kernel of f with its argument held between low and growthCap.
func capped(f func(dst, a []float64), low float64) func(dst, a []float64) {
	return func(dst, a []float64) {
		for i, v := range a[:len(dst)] {
			switch {
			case v > growthCap:
				v = growthCap
			case v < low:
				v = low
			}
			dst[i] = v
		}
		f(dst, dst)
	}
}

func excessKernel(dst, a []float64) {
	for i := range dst {
		dst[i] = max(a[i]-growthCap, 0)
	}
}

func expKernel(dst, a []float64) { kernel.Exp(dst, a, 1) }

// A growth is a value written as mantissa times the product of exp(excess(u))^power, where the mantissa cannot overflow through any u.
type growth struct {
	mantissa ID
	powers   map[ID]float64 // by u
}

func (a growth) timesPowers(b growth, sign float64) map[ID]float64 {
	powers := map[ID]float64{}
	maps.Copy(powers, a.powers)
	for u, power := range b.powers {
		powers[u] += sign * power
	}
	return powers
}

// ratioOfGrowths returns a/b with the growth that the two share taken out, or None if either has none.
func (g *Graph) ratioOfGrowths(a, b ID) ID {
	below := g.growthOf(b, rewriteDepth)
	if below.powers == nil {
		return None
	}
	above := g.growthOf(a, rewriteDepth)
	if above.powers == nil {
		return None
	}
	exponent, powers := g.Const(0), above.timesPowers(below, -1)
	for _, u := range slices.Sorted(maps.Keys(powers)) {
		// Unrelated exponentials, such as a decay over a logistic's denominator, are not worth the work.
		if above.powers[u]*below.powers[u] == 0 && g.At(u).Op != Abs {
			return None
		}
		exponent = g.Add(exponent, g.Scale(powers[u], g.Apply(excess, u)))
	}
	return g.Mul(g.Mul(above.mantissa, g.Apply(Recip, below.mantissa)), g.Apply(restored, exponent))
}

func (g *Graph) growthOf(id ID, depth int) growth {
	n := *g.At(id)
	if !n.Varies || depth == 0 {
		return growth{mantissa: id}
	}
	switch n.Op {
	case Exp:
		return growth{g.Apply(cappedExp, n.Args[0]), map[ID]float64{n.Args[0]: 1}}
	case Sinh:
		return growth{g.Apply(cappedSinh, n.Args[0]), map[ID]float64{g.Apply(Abs, n.Args[0]): 1}}
	case Cosh:
		return growth{g.Apply(cappedCosh, n.Args[0]), map[ID]float64{g.Apply(Abs, n.Args[0]): 1}}
	case Mul, Add:
		a, b := g.growthOf(n.Args[0], depth-1), g.growthOf(n.Args[1], depth-1)
		switch {
		case a.powers == nil && b.powers == nil:
		case n.Op == Mul:
			return growth{g.Mul(a.mantissa, b.mantissa), a.timesPowers(b, 1)}
		case maps.Equal(a.powers, b.powers), g.drowns(n.Args[0], n.Args[1]):
			return growth{g.Add(a.mantissa, b.mantissa), a.powers}
		case g.drowns(n.Args[1], n.Args[0]):
			return growth{g.Add(a.mantissa, b.mantissa), b.powers}
		}
	}
	return growth{mantissa: id}
}

// drowns reports whether large is an exponential beside which, from growthCap on, small is sure to be lost in rounding.
func (g *Graph) drowns(large, small ID) bool {
	_, grows := g.combination(large, 1, 1)
	if len(grows) != 1 || !slices.Contains([]Op{Exp, Sinh, Cosh}, grows[0].Op) {
		return false
	}
	constant, terms := g.combination(small, 1, rewriteDepth)
	bound := math.Abs(constant)
	for _, t := range terms {
		if !t.Op.Is(Sinusoidal) {
			return false
		}
		bound += math.Abs(t.factor)
	}
	return bound <= mostBounded*math.Abs(grows[0].factor)
}
