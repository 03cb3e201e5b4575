package graph

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Op is the operation of a node.
type Op uint8

// The operations. Subtraction, negation and division by anything that varies are
// written with Add, Mul and Recip, which leaves few patterns to simplify and fuse.
const (
	Const Op = iota + 1
	Vector
	Param
	Column
	Ones
	Count
	Counter // an affine function of a space's counters

	Take     // picks or repeats planes
	Put      // adds planes together; the adjoint of Take
	Total    // sums over lanes
	Gather   // picks members lane by lane
	Scatter  // the adjoint of Gather
	Dot      // multiplies weights by a matrix of the data
	DotBack  // the adjoint of Dot
	PairDot  // the inner product of two gathered stretches of members
	PairBack // the adjoint of PairDot

	// The rest are element-wise.

	Add
	Mul
	MulZero // Mul, but 0 if either factor is
	Div
	Recip
	Pow
	Min
	Max
	Less
	LessEqual
	Equal
	Select
	Hold // its argument, but with no derivative
	Abs
	Sign
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Log10
	Sin
	Cos
	Tan
	Atan
	Atan2
	Sinh
	Cosh
	Tanh
	Sigmoid
	Softplus
	Erf
	Erfc
	Lgamma
	Digamma
	FaddeevaRe
	FaddeevaIm
	Kepler
	opCount
)

// ElementWise reports whether op treats each lane and plane alone.
func (op Op) ElementWise() bool { return op >= Add }

// Accumulates reports whether op sums over the lanes of its first argument.
func (op Op) Accumulates() bool {
	return op == Total || op == Scatter || op == DotBack || op == PairBack
}

// Arity returns the number of arguments.
func (op Op) Arity() int { return ops[op].arity }

// Run applies an element-wise op to vectors. Arguments beyond its arity are ignored.
func (op Op) Run(dst, a, b, c []float64) {
	switch info := &ops[op]; info.arity {
	case 1:
		info.unary(dst, a)
	case 2:
		info.binary(dst, a, b)
	default:
		kernel.Select(dst, a, b, c)
	}
}

// Of applies an element-wise op to the numbers in args, which it uses as scratch space.
// It spares the simplest a kernel, whose call would cost several times their work.
func (op Op) Of(args *[3]float64) float64 {
	switch op {
	case Add:
		return args[0] + args[1]
	case Mul:
		return args[0] * args[1]
	case Recip:
		return 1 / args[0]
	case Sqrt:
		return math.Sqrt(args[0])
	case Less:
		return truth(args[0] < args[1])
	case LessEqual:
		return truth(args[0] <= args[1])
	case Select:
		return args[2-int(truth(args[0] != 0))]
	case MulZero:
		if args[0] == 0 || args[1] == 0 {
			return 0
		}
		return args[0] * args[1]
	}
	op.Run(args[:1], args[:1], args[1:2], args[2:])
	return args[0]
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

type opInfo struct {
	arity  int
	unary  func(dst, a []float64)
	binary func(dst, a, b []float64)
}

var ops = [opCount]opInfo{
	Take: {arity: 1}, Put: {arity: 1}, Total: {arity: 1}, Gather: {arity: 1}, Scatter: {arity: 1},
	Dot: {arity: 1}, DotBack: {arity: 1}, PairDot: {arity: 2}, PairBack: {arity: 2}, Select: {arity: 3},

	Add: {2, nil, kernel.Add}, Mul: {2, nil, kernel.Mul}, MulZero: {2, nil, kernel.MulZero}, Div: {2, nil, kernel.Div},
	Pow: {2, nil, kernel.Pow}, Min: {2, nil, kernel.Min}, Max: {2, nil, kernel.Max}, Atan2: {2, nil, kernel.Atan2},
	Less: {2, nil, kernel.Less}, LessEqual: {2, nil, kernel.LessEqual}, Equal: {2, nil, kernel.Equal},
	FaddeevaRe: {2, nil, faddeevaRe}, FaddeevaIm: {2, nil, faddeevaIm}, Kepler: {2, nil, kernel.TrueAnomaly},

	Hold:  {1, func(dst, a []float64) { copy(dst, a) }, nil},
	Recip: {1, func(dst, a []float64) { kernel.Recip(dst, a, 1) }, nil},
	Exp:   {1, func(dst, a []float64) { kernel.Exp(dst, a, 1) }, nil},
	Abs:   {1, kernel.Abs, nil}, Sign: {1, kernel.Sign, nil}, Sqrt: {1, kernel.Sqrt, nil},
	Expm1: {1, kernel.Expm1, nil}, Log: {1, kernel.Log, nil}, Log1p: {1, kernel.Log1p, nil}, Log10: {1, kernel.Log10, nil},
	Sin: {1, kernel.Sin, nil}, Cos: {1, kernel.Cos, nil}, Tan: {1, kernel.Tan, nil}, Atan: {1, kernel.Atan, nil},
	Sinh: {1, kernel.Sinh, nil}, Cosh: {1, kernel.Cosh, nil}, Tanh: {1, kernel.Tanh, nil},
	Sigmoid: {1, kernel.Sigmoid, nil}, Softplus: {1, kernel.Softplus, nil},
	Erf: {1, kernel.Erf, nil}, Erfc: {1, kernel.Erfc, nil}, Lgamma: {1, kernel.Lgamma, nil}, Digamma: {1, kernel.Digamma, nil},
}

func faddeevaRe(dst, x, y []float64) { faddeeva(dst, x, y, 0) }
func faddeevaIm(dst, x, y []float64) { faddeeva(dst, x, y, 1) }

func faddeeva(dst, x, y []float64, part int) {
	var parts [2][128]float64
	for block := range slices.Chunk(dst, len(parts[0])) {
		n := len(block)
		kernel.Faddeeva(parts[0][:n], parts[1][:n], x[:n], y[:n])
		copy(block, parts[part][:n])
		x, y = x[n:], y[n:]
	}
}
