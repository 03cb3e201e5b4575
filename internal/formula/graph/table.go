package graph

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/native"
	"github.com/langevin/langevin/internal/series"
	"github.com/langevin/langevin/internal/special"
)

// The classes of Operation.Cost.
const (
	arithmetic   = 0.05
	elementary   = 0.5
	costly       = 3
	iterative    = 8
	unvectorised = 150
)

// ops is the table of operations. It is filled by init, since its rules build nodes and so read it.
var ops []Operation

func init() {
	ops = []Operation{
		Take:     {Arity: 1, dimension: ofPlanes, pullback: (*deriver).pullTake},
		Put:      {Arity: 1, dimension: ofPlanes, pullback: (*deriver).pullPut},
		Total:    {Arity: 1, Traits: accumulating, pullback: (*deriver).pullTotal},
		Gather:   {Arity: 1, pullback: (*deriver).pullGather},
		Scatter:  {Arity: 1, Traits: accumulating},
		Dot:      {Arity: 1, dimension: ofPlanes, pullback: (*deriver).pullDot},
		DotBack:  {Arity: 1, Traits: accumulating},
		PairDot:  {Arity: 2, pullback: (*deriver).pullPairDot},
		PairBack: {Arity: 2, Traits: accumulating},

		Add: {Arity: 2, dimension: ofSum, binary: kernel.Add, Inline: inlined(native.Add), Cost: arithmetic, Traits: commutative, simplify: (*Graph).simplifyAdd,
			scalar: func(x *[3]float64) float64 { return x[0] + x[1] },
			slopes: slopes{unitSlope, unitSlope}},
		Mul: {Arity: 2, dimension: ofProduct, binary: kernel.Mul, Inline: inlined(native.Mul), Cost: arithmetic, Traits: commutative, simplify: (*Graph).simplifyMul,
			scalar: func(x *[3]float64) float64 { return x[0] * x[1] },
			slopes: productRule},
		MulZero: {Arity: 2, dimension: ofProduct, binary: kernel.MulZero, Inline: inlined(native.MulZero), Cost: arithmetic, Traits: commutative, simplify: (*Graph).simplifyMulZero,
			scalar: mulZero,
			slopes: productRule},
		Div: {Arity: 2, dimension: powersOf(1, -1), binary: kernel.Div, Inline: inlined(native.Div), Cost: arithmetic, simplify: (*Graph).simplifyDiv}, // of data alone
		Recip: {Arity: 1, dimension: powersOf(-1), Inline: inlined(native.Recip, 1), Cost: arithmetic, Traits: Singular, simplify: (*Graph).simplifyRecip,
			unary:   func(dst, a []float64) { kernel.Recip(dst, a, 1) },
			scalar:  func(x *[3]float64) float64 { return 1 / x[0] },
			Inverse: func(y float64) float64 { return 1 / y },
			slopes:  slopes{func(d *deriver, y, _, _ ID) ID { return d.Neg(d.Square(y)) }}},
		Pow: {Arity: 2, dimension: ofPower, binary: kernel.Pow, Inline: inlined(native.Pow), Cost: costly, Traits: masking | PositiveArgument | Singular, simplify: (*Graph).simplifyPow,
			slopes: slopes{
				func(d *deriver, y, a, b ID) ID { return d.times(b, d.lowerPower(y, a, b)) },
				func(d *deriver, y, a, _ ID) ID { return d.times(y, d.Apply(Log, a)) }}},
		Min: {Name: "min", Usage: "(a, b)", Arity: 2, dimension: ofAlike, binary: kernel.Min, Inline: inlined(native.Min), Cost: arithmetic, Traits: Threshold | Extremum,
			slopes: slopes{
				func(d *deriver, _, a, b ID) ID { return d.Apply(LessEqual, a, b) },
				func(d *deriver, _, a, b ID) ID { return d.Apply(Less, b, a) }}},
		Max: {Name: "max", Usage: "(a, b)", Arity: 2, dimension: ofAlike, binary: kernel.Max, Inline: inlined(native.Max), Cost: arithmetic, Traits: Threshold | Extremum,
			slopes: slopes{
				func(d *deriver, _, a, b ID) ID { return d.Apply(LessEqual, b, a) },
				func(d *deriver, _, a, b ID) ID { return d.Apply(Less, a, b) }}},
		Less: {Arity: 2, dimension: ofComparison, binary: kernel.Less, Inline: inlined(native.Less), Cost: arithmetic, Traits: Threshold | Stepping,
			scalar: func(x *[3]float64) float64 { return truth(x[0] < x[1]) }},
		LessEqual: {Arity: 2, dimension: ofComparison, binary: kernel.LessEqual, Inline: inlined(native.LessEqual), Cost: arithmetic, Traits: Threshold | Stepping,
			scalar: func(x *[3]float64) float64 { return truth(x[0] <= x[1]) }},
		Equal: {Arity: 2, dimension: anyUnits, binary: kernel.Equal, Inline: inlined(native.Equal), Cost: arithmetic},
		Select: {Name: "if", Usage: "(condition, a, b)", Arity: 3, dimension: ofChoice, ternary: kernel.Select, Inline: inlined(native.Select), Cost: arithmetic, Traits: masking,
			simplify: (*Graph).simplifySelect,
			scalar:   func(x *[3]float64) float64 { return x[2-int(truth(x[0] != 0))] },
			slopes: slopes{
				1: func(d *deriver, _, a, _ ID) ID { return d.Apply(Select, a, d.Const(1), d.Const(0)) },
				2: func(d *deriver, _, a, _ ID) ID { return d.Apply(Select, a, d.Const(0), d.Const(1)) }}},
		Hold: {Arity: 1, dimension: powersOf(1), unary: func(dst, a []float64) { copy(dst, a) }, Cost: arithmetic},
		Abs:  {Name: "abs", Arity: 1, dimension: powersOf(1), unary: kernel.Abs, Inline: inlined(native.Abs), Cost: arithmetic, slopes: slopeIs(Sign)},
		Sign: {Name: "sign", Traits: Hideable | Stepping, Arity: 1, dimension: anyUnits, unary: kernel.Sign, Inline: inlined(native.Sign), Cost: arithmetic},
		Sqrt: {Name: "sqrt", Arity: 1, dimension: powersOf(0.5), unary: kernel.Sqrt, Inline: inlined(native.Sqrt), Cost: elementary, Traits: Increasing | PositiveArgument | Singular,
			simplify: (*Graph).simplifySqrt,
			scalar:   func(x *[3]float64) float64 { return math.Sqrt(x[0]) },
			Inverse:  func(y float64) float64 { return y * y },
			slopes:   slopes{func(d *deriver, y, _, _ ID) ID { return d.Scale(0.5, d.Apply(Recip, y)) }}},
		Exp: {Name: "exp", Arity: 1, dimension: ofExponential, Inline: inlined(native.Exp, 1), Cost: elementary, Traits: Increasing | Transcendental | UnitScale,
			unary:   expKernel,
			Inverse: logOfSize,
			slopes:  slopes{func(_ *deriver, y, _, _ ID) ID { return y }}},
		Log: {Name: "log", Arity: 1, dimension: ofLogarithm, unary: kernel.Log, Inline: inlined(native.Log), Cost: elementary, Traits: Increasing | Transcendental | logarithmic | PositiveArgument | Singular,
			Inverse: math.Exp, simplify: (*Graph).simplifyLog,
			slopes: slopeIs(Recip)},
		Log1p: {Name: "log1p", Arity: 1, unary: kernel.Log1p, Inline: inlined(native.Log1p), Cost: elementary, Traits: Increasing | Transcendental, simplify: (*Graph).simplifyLog1p,
			slopes: slopes{func(d *deriver, _, a, _ ID) ID { return d.Apply(Recip, d.Shift(1, a)) }}},
		Sin: {Name: "sin", Arity: 1, unary: kernel.Sin, Cost: elementary, Traits: Transcendental | Periodic | Sinusoidal,
			slopes: slopeIs(Cos)},
		Cos: {Name: "cos", Arity: 1, unary: kernel.Cos, Cost: elementary, Traits: Transcendental | Periodic | Sinusoidal,
			slopes: slopes{func(d *deriver, _, a, _ ID) ID { return d.Neg(d.Apply(Sin, a)) }}},
		Sinh: {Name: "sinh", Arity: 1, unary: kernel.Sinh, Inline: inlined(native.Sinh), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopeIs(Cosh)},
		Cosh: {Name: "cosh", Arity: 1, unary: kernel.Cosh, Inline: inlined(native.Cosh), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopeIs(Sinh)},
		Sigmoid: {Name: "sigmoid", Arity: 1, unary: kernel.Sigmoid, Inline: inlined(native.Sigmoid), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopes{func(d *deriver, y, _, _ ID) ID { return d.Mul(y, d.Complement(y)) }}},
		Softplus: {Name: "softplus", Arity: 1, unary: kernel.Softplus, Inline: inlined(native.Softplus), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopeIs(Sigmoid)},
		Lgamma: {Name: "lgamma", Arity: 1, unary: kernel.Lgamma, Cost: costly, Traits: Transcendental | PositiveArgument,
			slopes: slopeIs(Digamma)},
		Digamma:    {Arity: 1, unary: kernel.Digamma, Cost: costly, Traits: Transcendental | PositiveArgument | terminal},
		FaddeevaRe: {Arity: 2, Whole: faddeeva, Cost: iterative, Traits: Transcendental, slopes: slopes{faddeevaInX, faddeevaInY}},
		FaddeevaIm: {Arity: 2, Whole: faddeeva, Part: 1, Cost: iterative, Traits: Transcendental,
			slopes: slopes{func(d *deriver, im, x, y ID) ID { return d.Neg(faddeevaInY(d, im, x, y)) }, faddeevaInX}},
		Expm1: {Name: "expm1", Arity: 1, unary: kernel.Expm1, Inline: inlined(native.Expm1), Cost: elementary, Traits: Transcendental, slopes: slopeIs(Exp)},
		Erf: {Name: "erf", Arity: 1, unary: kernel.Erf, Inline: inlined(native.Erf), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: gaussianSlope(2 / math.SqrtPi)},
		Erfc: {Name: "erfc", Arity: 1, unary: kernel.Erfc, Inline: inlined(native.Erfc), Cost: costly, Traits: Transcendental | UnitScale,
			slopes: gaussianSlope(-2 / math.SqrtPi)},
		Atan2: {Name: "atan2", Usage: "(y, x)", Arity: 2, dimension: ofComparison, binary: kernel.Atan2, Inline: inlined(native.Atan2), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopes{
				func(d *deriver, _, a, b ID) ID { return d.Div(b, d.Add(d.Square(a), d.Square(b))) },
				func(d *deriver, _, a, b ID) ID { return d.Neg(d.Div(a, d.Add(d.Square(a), d.Square(b)))) }}},

		Hypot: {Name: "hypot", Usage: "(a, b)", Arity: 2, dimension: ofAlike, binary: hypotKernel, Cost: 2 * elementary, Traits: Hideable,
			slopes: slopes{
				func(d *deriver, y, a, _ ID) ID { return d.Apply(MulZero, a, d.Apply(Recip, y)) },
				func(d *deriver, y, _, b ID) ID { return d.Apply(MulZero, b, d.Apply(Recip, y)) }}},
		Floor:  {Name: "floor", Arity: 1, unary: eachOfOne(math.Floor), Cost: costly, Traits: Hideable | Stepping},
		Round:  {Name: "round", Arity: 1, unary: eachOfOne(math.RoundToEven), Cost: costly, Traits: Hideable | Stepping},
		TanhRe: {Arity: 2, Whole: complexTanh, scalar: scalarTanh(0), Cost: costly, Traits: Transcendental | UnitScale, slopes: slopes{tanhInX, tanhInY}},
		TanhIm: {Arity: 2, Whole: complexTanh, Part: 1, scalar: scalarTanh(1), Cost: costly, Traits: Transcendental | UnitScale,
			slopes: slopes{func(d *deriver, im, x, y ID) ID { return d.Neg(tanhInY(d, im, x, y)) }, tanhInX}},
		besselJ: {Name: "besselj", Usage: "(order, x)", Arity: 2, binary: eachOfTwo(special.BesselJ), Cost: 2 * iterative, Traits: Transcendental | Oscillating | Hideable | terminal,
			slopes: besselSlope(besselJ, 0.5, -0.5)},
		besselY: {Name: "bessely", Usage: "(order, x)", Arity: 2, binary: eachOfTwo(special.BesselY), Cost: unvectorised, Traits: Transcendental | Oscillating | Hideable | terminal,
			slopes: besselSlope(besselY, 0.5, -0.5)},
		besselI: {Name: "besseli", Usage: "(order, x)", Arity: 2, binary: eachOfTwo(special.BesselI), Cost: unvectorised, Traits: Transcendental | Hideable | terminal,
			slopes: besselSlope(besselI, 0.5, 0.5)},
		besselK: {Name: "besselk", Usage: "(order, x)", Arity: 2, binary: eachOfTwo(special.BesselK), Cost: 5 * unvectorised, Traits: Transcendental | Hideable | terminal,
			slopes: besselSlope(besselK, -0.5, -0.5)},

		Integral:             {Arity: 3, dimension: ofIntegral, Traits: Procedure | binding, Linear: []int{0}, forward: integralSlope, sketch: sketchBody},
		Root:                 {Arity: 3, dimension: ofRoot, Traits: Procedure | Implicit | binding, forward: rootSlope, sketch: sketchBody},
		Lag:                  {Arity: 2, dimension: ofAlike, Traits: Procedure | Across, Cost: elementary, Series: series.Lag, forward: lagSlope, sketch: sketchLag},
		Cumulate:             {Arity: 1, dimension: powersOf(1), Traits: Procedure | Across, Cost: costly, Linear: []int{0}, Series: series.Cumulate, forward: multilinearSlope, sketch: sketchFirst},
		Whole:                {Arity: 1, dimension: powersOf(1), Traits: Procedure | Across, Cost: elementary, Linear: []int{0}, Series: series.Total, forward: multilinearSlope, sketch: sketchFirst},
		Trapezoids:           {Arity: 2, dimension: powersOf(1, 1), Traits: Procedure | Across, Cost: costly, Linear: []int{0, 1}, Series: series.Trapezoids, forward: multilinearSlope, sketch: sketchTrapezoids},
		Convolve:             {Arity: 2, dimension: powersOf(1, 1), Traits: Procedure | Across, Cost: 5 * iterative, Linear: []int{0, 1}, Series: series.Convolve, forward: multilinearSlope, sketch: sketchProduct},
		Filter:               {Arity: 2, Traits: Procedure | Across, Cost: iterative / 4, Linear: []int{0}, Series: series.Filter, forward: filterSlope},
		Interpolate:          {Arity: 3, dimension: ofInterpolation, Traits: Procedure | Across, Cost: iterative, Linear: []int{2}, Series: series.Interpolate, forward: interpolationSlope, sketch: sketchInterpolation},
		interpolatedGradient: {Arity: 3, Traits: Procedure | Across, Cost: iterative, Linear: []int{2}, Series: series.Gradient, forward: interpolationSlope},
		Recurred:             {Arity: 1, dimension: ofRecurred, Traits: Procedure | Across | Implicit, forward: recurrenceSlope, sketch: sketchRecurred},
		Solved:               {Arity: 2, dimension: ofSolution, Traits: Procedure | Implicit | Evolving, forward: solutionSlope, sketch: sketchSolution},
		Sensitivity:          {Arity: 3, Traits: Procedure | Implicit | Evolving, forward: sensitivitySlope},
		jet:                  {Arity: 3, Traits: Procedure | Implicit | Evolving, forward: jetSlope},
		Surprisal:            {Arity: 2, dimension: ofSurprisal, Traits: Procedure | Across | Noisy, forward: surprisalSlope, pullback: pullSurprisal, sketch: sketchSurprisal},
		Innovation:           {Arity: 2, dimension: ofInnovation, Traits: Procedure | Across | Noisy, Linear: []int{1}, forward: innovationSlope, sketch: sketchSecond},
		Spread:               {Arity: 1, dimension: ofSpread, Traits: Procedure | Across | Noisy | Implicit, forward: spreadSlope, sketch: sketchSpread},
		InnovationSlope:      {Arity: 3, Traits: Procedure | Across | Noisy, Linear: []int{1}, forward: slopeOfNoiseSlope},
		SpreadSlope:          {Arity: 2, Traits: Procedure | Across | Noisy, forward: slopeOfNoiseSlope},
		Score:                {Arity: 2, Traits: Procedure | Across | Noisy},
		correlated:           {Arity: 2, Traits: holding},
		system:               {Arity: 1, Traits: holding | binding},
		Pace:                 {Arity: 1, unary: kernel.Tanh, Cost: elementary, Traits: Transcendental},
		recurrence:           {Arity: 1, Traits: holding | binding},
		update:               {Arity: 2, Traits: holding},
		link:                 {Arity: 2, Traits: holding},
		Complex:              {Arity: 2, Traits: holding},
		Nearby:               {Arity: 2, binary: func(dst, _, _ []float64) { kernel.Fill(dst, 1) }, Cost: arithmetic},

		NormalBelow: {Arity: 1, unary: special.LogNormalCDF, Cost: 2 * costly, Traits: Transcendental | UnitScale,
			slopes: slopes{func(d *deriver, y, z, _ ID) ID { return d.overTail(z, y) }}},
		SkewNormalBelow: {Arity: 2, binary: eachOfTwo(special.LogSkewNormal), Cost: 10 * unvectorised, Traits: Transcendental | UnitScale,
			slopes: skewTailSlopes()},
		GammaBelow: {Arity: 2, binary: gammaTail(false, 0), Cost: unvectorised, Traits: Transcendental | PositiveArgument,
			slopes: gammaTailSlopes(gammaBelowInShape, 1)},
		GammaAbove: {Arity: 2, binary: gammaTail(true, 0), Cost: unvectorised, Traits: Transcendental | PositiveArgument,
			slopes: gammaTailSlopes(gammaAboveInShape, -1)},
		BetaBelow: {Arity: 3, ternary: betaTail(0), Cost: unvectorised, Traits: Transcendental | PositiveArgument,
			slopes: betaTailSlopes()},
		gammaBelowInShape: {Arity: 2, binary: gammaTail(false, 1), Cost: unvectorised, Traits: PositiveArgument | terminal},
		gammaAboveInShape: {Arity: 2, binary: gammaTail(true, 1), Cost: unvectorised, Traits: PositiveArgument | terminal},
		betaBelowInA:      {Arity: 3, ternary: betaTail(1), Cost: unvectorised, Traits: PositiveArgument | terminal},
		betaBelowInB:      {Arity: 3, ternary: betaTail(2), Cost: unvectorised, Traits: PositiveArgument | terminal},
		LogScaledI0: {Arity: 1, unary: scaledI0(0), Cost: unvectorised, Traits: Transcendental | PositiveArgument,
			slopes: slopeIs(logScaledI0Slope)},
		logScaledI0Slope: {Arity: 1, unary: scaledI0(1), Cost: unvectorised, Traits: PositiveArgument | terminal},

		erfGap: {Arity: 2, binary: erfGapKernel, Cost: 2 * costly, Traits: Transcendental | UnitScale,
			slopes: slopes{
				func(d *deriver, _, a, _ ID) ID { return d.gaussian(2/math.SqrtPi, a) },
				func(d *deriver, _, _, b ID) ID { return d.gaussian(-2/math.SqrtPi, b) }}},
		cappedExp: {Arity: 1, dimension: ofExponential, unary: capped(expKernel, math.Inf(-1)), Inline: inlined(native.Min, growthCap).then(inlined(native.Exp, 1)), Cost: elementary, Traits: Transcendental | UnitScale,
			Inverse: logOfSize,
			slopes:  slopeIs(cappedExp)},
		cappedSinh: {Arity: 1, unary: capped(kernel.Sinh, -growthCap), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopeIs(cappedCosh)},
		cappedCosh: {Arity: 1, unary: capped(kernel.Cosh, -growthCap), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopeIs(cappedSinh)},
		excess:    {Arity: 1, unary: excessKernel, Inline: inlined(native.Sub, growthCap).then(inlined(native.Max, 0)), Cost: arithmetic},
		restored:  {Arity: 1, unary: expKernel, Inline: inlined(native.Exp, 1), Cost: elementary, Traits: terminal},
		clearance: {Arity: 1, dimension: anyUnits, unary: eachOfOne(clearanceOf), Inline: Inline{8, inlineClearance}, Cost: 4 * arithmetic},

		// A function that only the language names needs no constant.

		{Name: "log10", Arity: 1, dimension: ofLogarithm, unary: kernel.Log10, Inline: inlined(native.Log10), Cost: elementary, Traits: Increasing | Transcendental | logarithmic | PositiveArgument | Singular,
			slopes: slopes{func(d *deriver, _, a, _ ID) ID { return d.Scale(1/math.Ln10, d.Apply(Recip, a)) }}},
		{Name: "tan", Arity: 1, unary: kernel.Tan, Cost: elementary, Traits: Transcendental | Periodic,
			slopes: slopes{func(d *deriver, y, _, _ ID) ID { return d.Shift(1, d.Square(y)) }}},
		{Name: "atan", Arity: 1, unary: kernel.Atan, Inline: inlined(native.Atan), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopes{func(d *deriver, _, a, _ ID) ID { return d.Apply(Recip, d.Shift(1, d.Square(a))) }}},
		{Name: "tanh", Arity: 1, unary: kernel.Tanh, Inline: inlined(native.Tanh), Cost: elementary, Traits: Transcendental | UnitScale,
			slopes: slopes{func(d *deriver, y, _, _ ID) ID { return d.Complement(d.Square(y)) }}},
		{Name: "tgamma", Arity: 1, unary: eachOfOne(math.Gamma), Cost: 3 * iterative, Traits: Transcendental | PositiveArgument | Hideable,
			slopes: slopes{func(d *deriver, y, a, _ ID) ID { return d.Mul(y, d.Apply(Digamma, a)) }}},
		{Name: "expint", Arity: 1, unary: eachOfOne(special.ExponentialIntegral), Cost: unvectorised, Traits: Transcendental | PositiveArgument | Hideable,
			slopes: slopes{func(d *deriver, _, a, _ ID) ID { return d.Neg(d.Div(d.Apply(Exp, d.Neg(a)), a)) }}},
		{Name: "lambertw", Arity: 1, unary: eachOfOne(special.LambertW), Cost: unvectorised, Traits: Transcendental | PositiveArgument | Hideable,
			slopes: slopes{func(d *deriver, y, _, _ ID) ID { return d.Div(d.Apply(Exp, d.Neg(y)), d.Shift(1, y)) }}},
		{Name: "kepler", Usage: "(M, e)", Arity: 2, binary: kernel.TrueAnomaly, Cost: iterative, Traits: Transcendental | Periodic,
			Limits: map[int][2]float64{1: {0, 1}},
			slopes: keplerSlopes()},
	}
	for op := range ops {
		ops[op].complete()
	}
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func mulZero(x *[3]float64) float64 {
	if x[0] == 0 || x[1] == 0 {
		return 0
	}
	return x[0] * x[1]
}

func unitSlope(d *deriver, _, _, _ ID) ID { return d.Const(1) }

var productRule = slopes{
	func(_ *deriver, _, _, b ID) ID { return b },
	func(_ *deriver, _, a, _ ID) ID { return a },
}

// slopeIs is the rule of a function whose derivative is another.
func slopeIs(op Op) slopes {
	return slopes{func(d *deriver, _, a, _ ID) ID { return d.Apply(op, a) }}
}

func gaussianSlope(height float64) slopes {
	return slopes{func(d *deriver, _, a, _ ID) ID { return d.gaussian(height, a) }}
}

func (g *Graph) gaussian(height float64, a ID) ID {
	return g.Scale(height, g.Apply(Exp, g.Neg(g.Square(a))))
}

func logOfSize(y float64) float64 { return math.Log(math.Abs(y)) }

// The slopes of the real part follow from w′(z) = 2i/√π − 2z·w(z), and those of the imaginary from these, since w is analytic.

func faddeevaInX(d *deriver, _, x, y ID) ID {
	return d.Scale(2, d.Sub(d.Mul(y, d.Apply(FaddeevaIm, x, y)), d.Mul(x, d.Apply(FaddeevaRe, x, y))))
}

func faddeevaInY(d *deriver, _, x, y ID) ID {
	return d.Scale(2, d.Shift(-1/math.SqrtPi, d.Add(d.Mul(x, d.Apply(FaddeevaIm, x, y)), d.Mul(y, d.Apply(FaddeevaRe, x, y)))))
}

// keplerSlopes differentiates the true anomaly ν in the mean anomaly and in the eccentricity e.
func keplerSlopes() slopes {
	// These are 1 + e·cos ν and 1/(1 − e²).
	factors := func(d *deriver, nu, e ID) (closeness, inverse ID) {
		return d.Shift(1, d.Mul(e, d.Apply(Cos, nu))), d.Apply(Recip, d.Complement(d.Square(e)))
	}
	return slopes{
		func(d *deriver, nu, _, e ID) ID {
			closeness, inverse := factors(d, nu, e)
			return d.Mul(d.Square(closeness), d.Apply(Pow, inverse, d.Const(1.5)))
		},
		func(d *deriver, nu, _, e ID) ID {
			closeness, inverse := factors(d, nu, e)
			return d.Mul(d.Mul(d.Apply(Sin, nu), d.Shift(1, closeness)), inverse)
		},
	}
}
