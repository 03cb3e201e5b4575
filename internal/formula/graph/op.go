package graph

import "github.com/langevin/langevin/internal/series"

// Op is the operation of a node: its place in the table of operations. The order means nothing.
type Op uint8

// The operations that code builds or looks for; the table has more. Subtraction, negation and division
// by anything that varies are written with Add, Mul and Recip, which leaves few patterns to simplify and fuse.
const (
	Const Op = iota + 1
	Vector
	Param
	Column
	Input // a value for each row, which the caller of a program gives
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
	Log
	Log1p
	Sin
	Cos
	Sinh
	Cosh
	Sigmoid
	Softplus
	Lgamma
	Digamma
	FaddeevaRe
	FaddeevaIm
	Expm1
	Erf
	Erfc
	Atan2

	Hypot
	Floor
	Round
	TanhRe // of x + iy
	TanhIm
	besselJ
	besselY
	besselI
	besselK

	// These are the procedures, and their parts.
	Variable
	Integral
	Root
	Lag
	Cumulate
	Whole // the sum over the rows, in each of them
	Trapezoids
	Convolve
	Filter // 0 at first, and then the last row's first argument plus its second times its own value
	Interpolate
	interpolatedGradient
	Recurred    // one variable of a recurrence
	Solved      // a state of differential equations, at a time
	Sensitivity // its slope in a leaf
	jet         // one of its derivatives of any order, until those that are wanted are known
	// These are of correlated noise. The slopes are as its inputs change.
	Surprisal // a row's negative log density, given the rows before
	Innovation
	Spread
	InnovationSlope
	SpreadSlope
	Score // the slope of all the rows' surprisal in this one's residual, or in one of its inputs
	correlated
	system
	recurrence
	update
	link
	// Nearby is 1. In a sketch it says that its first argument should be about its second.
	Nearby
	// Pace is tanh. In a sketch it says that its argument is a rate times a time.
	Pace
	// Complex holds a real and an imaginary part, while a model is lowered.
	Complex

	// These are the logarithms of distribution functions.
	NormalBelow
	SkewNormalBelow // of z and the slant
	GammaBelow      // of the shape and x
	GammaAbove
	BetaBelow // of the two shapes and the logit of x
	gammaBelowInShape
	gammaAboveInShape
	betaBelowInA
	betaBelowInB
	LogScaledI0 // log(I₀(x)) − x
	logScaledI0Slope

	erfGap // erf(a) − erf(b), accurate in the tails
	// A capped function stops growing at growthCap, and times restored(excess(·)) is the whole
	// function. Its slope is capped alike, so those two have none.
	cappedExp
	cappedSinh
	cappedCosh
	excess
	restored
	// clearance is what a ratio must gain, to differ from 1 in more than the last digits.
	clearance
)

// Operation is all that is known of an Op.
type Operation struct {
	Name   string // in the model language, if it is a function there
	Usage  string // its arguments, as an error shows them; "(x)" unless given
	Arity  int
	Cost   float64 // nanoseconds for each lane, roughly
	Traits Trait
	// Limits holds the range of each argument that has one, which bounds a parameter that stands there alone.
	Limits map[int][2]float64
	// Inverse, if there is one, returns an argument at which the value is y, or else −y.
	Inverse func(y float64) float64

	// An element-wise operation has the kernel of its arity.
	unary   func(dst, a []float64)
	binary  func(dst, a, b []float64)
	ternary func(dst, a, b, c []float64)
	Inline  Inline
	// One that is a part of a function of x + iy has that instead. Its Part is 0 if it is the real one.
	Whole *ComplexFunction
	Part  int
	// scalar spares the simplest a kernel, whose call would cost several times their work. The rest run theirs on one lane.
	scalar func(x *[3]float64) float64
	// simplify returns a simpler node of the same value, or None.
	simplify func(g *Graph, a, b, c ID) ID

	slopes   slopes                               // of an element-wise operation
	pullback func(d *deriver, n Node, adjoint ID) // of any other; a procedure needs none
	// dimension is nil for a function of pure numbers.
	dimension dimensionRule

	// A procedure has these. It is Linear in each of some arguments, and one across rows has a Series.
	Linear  []int
	Series  func(dst []float64, args *series.Args)
	forward func(d *deriver, id, leaf ID) ID
	sketch  func(g *sketcher, id ID, args [3]ID) ID
}

// A ComplexFunction gives both its parts at once.
type ComplexFunction struct{ Kernel func(re, im, x, y []float64) }

// slopes gives the partial derivative of y = op(a, b, …) in each argument. A missing one is 0.
type slopes [3]func(d *deriver, y, a, b ID) ID

// Trait is a set of properties of an operation.
type Trait uint32

// The traits. Those that speak of one argument mean the first.
const (
	accumulating Trait = 1 << iota // sums over the lanes of its argument
	commutative                    // so its arguments are put in a standard order
	terminal                       // lacks a rule for some slopes, which differences stand in for
	masking                        // routinely has a slope of 0 beside an argument's that is not finite

	Transcendental   // is not algebraic, nor a power
	logarithmic      // is a logarithm
	Periodic         // repeats when 2π is added to its argument
	Oscillating      // is much like a sine wave in its second argument
	Sinusoidal       // is a sine wave
	UnitScale        // rises or saturates where its argument is of the order of 1
	PositiveArgument // is used with an argument above 0
	Increasing       // rises with its one argument, wherever it exists
	Singular         // has a pole or a branch point at 0
	Threshold        // has a kink or a jump where its two arguments cross
	Stepping         // is constant between jumps
	Extremum         // is one of its arguments; the language allows it any number
	Hideable         // a model's own function may have its name

	Procedure // is worked out before the program that reads it
	Implicit  // solves equations, and so is linear in none of their parameters
	Evolving  // follows from a start in time
	Across    // needs all the rows
	Noisy     // its first argument is some correlated noise
	binding   // its Ref is the level of the variables that it binds
	holding   // only holds the arguments of a procedure
)

// Operations returns the table, indexed by Op. It must not be changed.
func Operations() []Operation { return ops }

// Info returns op's entry in the table, which must not be changed.
func (op Op) Info() *Operation { return &ops[op] }

// Is reports whether op has any of the traits.
func (op Op) Is(traits Trait) bool { return ops[op].Traits&traits != 0 }

// ElementWise reports whether op treats each lane and plane alone.
func (op Op) ElementWise() bool { return ops[op].scalar != nil }

// Accumulates reports whether op sums over the lanes of its first argument.
func (op Op) Accumulates() bool { return op.Is(accumulating) }

// Run applies an element-wise op to vectors. Arguments beyond its arity are ignored.
func (op Op) Run(dst, a, b, c []float64) {
	switch o := &ops[op]; o.Arity {
	case 1:
		o.unary(dst, a)
	case 2:
		o.binary(dst, a, b)
	default:
		o.ternary(dst, a, b, c)
	}
}

// Of applies an element-wise op to the numbers in args, which it uses as scratch space.
func (op Op) Of(args *[3]float64) float64 { return ops[op].scalar(args) }

// complete fills in what an entry may leave out.
func (o *Operation) complete() {
	if o.Usage == "" {
		o.Usage = "(x)"
	}
	if o.Whole != nil {
		o.binary = o.Whole.part(o.Part)
	}
	switch {
	case o.scalar != nil:
	case o.unary != nil:
		o.scalar = func(x *[3]float64) float64 { o.unary(x[:1], x[:1]); return x[0] }
	case o.binary != nil:
		o.scalar = func(x *[3]float64) float64 { o.binary(x[:1], x[:1], x[1:2]); return x[0] }
	case o.ternary != nil:
		o.scalar = func(x *[3]float64) float64 { o.ternary(x[:1], x[:1], x[1:2], x[2:]); return x[0] }
	}
}
