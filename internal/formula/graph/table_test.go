package graph

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin/internal/special"
)

type twin func(a, b, c float64) float64

func ofOne(f func(float64) float64) twin { return func(a, _, _ float64) float64 { return f(a) } }

func ofTwo(f func(a, b float64) float64) twin {
	return func(a, b, _ float64) float64 { return f(a, b) }
}

// namedTwins and otherTwins compute each element-wise operation without the kernels.
var namedTwins = map[string]twin{
	"min": ofTwo(math.Min), "max": ofTwo(math.Max), "atan2": ofTwo(math.Atan2), "abs": ofOne(math.Abs), "sqrt": ofOne(math.Sqrt),
	"exp": ofOne(math.Exp), "expm1": ofOne(math.Expm1), "log": ofOne(math.Log), "log1p": ofOne(math.Log1p), "log10": ofOne(math.Log10),
	"sin": ofOne(math.Sin), "cos": ofOne(math.Cos), "tan": ofOne(math.Tan), "atan": ofOne(math.Atan),
	"sinh": ofOne(math.Sinh), "cosh": ofOne(math.Cosh), "tanh": ofOne(math.Tanh), "erf": ofOne(math.Erf), "erfc": ofOne(math.Erfc),
	"sigmoid":  ofOne(func(a float64) float64 { return 1 / (1 + math.Exp(-a)) }),
	"softplus": ofOne(func(a float64) float64 { return math.Log1p(math.Exp(a)) }),
	"lgamma":   ofOne(func(a float64) float64 { return math.Log(math.Abs(math.Gamma(a))) }),
	"if":       func(a, b, c float64) float64 { return truth(a != 0)*b + truth(a == 0)*c },
	"sign":     ofOne(func(a float64) float64 { return math.Copysign(1, a) }),
	"hypot":    ofTwo(math.Hypot), "floor": ofOne(math.Floor), "round": ofOne(math.RoundToEven), "tgamma": ofOne(math.Gamma),
	"expint": ofOne(func(a float64) float64 {
		return quad.Fixed(func(t float64) float64 { return math.Exp(-a * math.Exp(t)) }, 0, 7, 200, nil, 0)
	}),
	"lambertw": ofOne(func(a float64) (w float64) {
		for range 200 {
			w = (w + a*math.Exp(-w)) / 2
		}
		return w
	}),
	// Package special tests these against their integrals.
	"besselj": ofTwo(special.BesselJ), "bessely": ofTwo(special.BesselY), "besseli": ofTwo(special.BesselI), "besselk": ofTwo(special.BesselK),
	"kepler": ofTwo(func(mean, e float64) float64 {
		eccentric := mean
		for range 500 {
			eccentric = mean + e*math.Sin(eccentric)
		}
		return 2 * math.Atan(math.Sqrt((1+e)/(1-e))*math.Tan(eccentric/2))
	}),
}

var otherTwins = map[Op]twin{
	Add:       func(a, b, _ float64) float64 { return a + b },
	Mul:       func(a, b, _ float64) float64 { return a * b },
	MulZero:   func(a, b, _ float64) float64 { return a * b },
	Div:       func(a, b, _ float64) float64 { return a / b },
	Recip:     func(a, _, _ float64) float64 { return 1 / a },
	Less:      func(a, b, _ float64) float64 { return truth(a < b) },
	LessEqual: func(a, b, _ float64) float64 { return truth(a <= b) },
	Equal:     func(a, b, _ float64) float64 { return truth(a == b) },
	Hold:      func(a, _, _ float64) float64 { return a },
	Nearby:    func(_, _, _ float64) float64 { return 1 },
	Pace:      ofOne(math.Tanh),
	TanhRe:    func(a, b, _ float64) float64 { return real(cmplx.Tanh(complex(a, b))) },
	TanhIm:    func(a, b, _ float64) float64 { return imag(cmplx.Tanh(complex(a, b))) },
	Pow:       ofTwo(math.Pow), Digamma: ofOne(mathext.Digamma),
	erfGap:    func(a, b, _ float64) float64 { return math.Erf(a) - math.Erf(b) },
	cappedExp: ofOne(math.Exp), cappedSinh: ofOne(math.Sinh), cappedCosh: ofOne(math.Cosh), restored: ofOne(math.Exp),
	clearance: ofOne(func(ratio float64) float64 {
		if math.Abs(ratio-1) >= leastGap {
			return 0
		}
		return 1 + math.Copysign(leastGap, ratio-1) - ratio
	}),
	excess:     func(a, _, _ float64) float64 { return math.Max(a-growthCap, 0) },
	FaddeevaRe: faddeevaIntegral(math.Cos), FaddeevaIm: faddeevaIntegral(math.Sin),

	NormalBelow: ofOne(func(z float64) float64 { return math.Log(math.Erfc(-z/math.Sqrt2) / 2) }),
	SkewNormalBelow: ofTwo(func(z, slant float64) float64 {
		density := func(t float64) float64 {
			return math.Exp(-t*t/2) * math.Erfc(-slant*t/math.Sqrt2) / math.Sqrt(2*math.Pi)
		}
		return math.Log(quad.Fixed(density, -12, z, 200, nil, 0))
	}),
	GammaBelow: gammaBelow, gammaBelowInShape: slopeOf(gammaBelow, 0),
	GammaAbove: gammaAbove, gammaAboveInShape: slopeOf(gammaAbove, 0),
	BetaBelow: betaBelow, betaBelowInA: slopeOf(betaBelow, 0), betaBelowInB: slopeOf(betaBelow, 1),
	LogScaledI0: logScaledI0, logScaledI0Slope: slopeOf(logScaledI0, 0),
}

func gammaBelow(a, x, _ float64) float64 { return math.Log(mathext.GammaIncReg(a, x)) }
func gammaAbove(a, x, _ float64) float64 { return math.Log(mathext.GammaIncRegComp(a, x)) }
func betaBelow(a, b, logit float64) float64 {
	return math.Log(mathext.RegIncBeta(a, b, 1/(1+math.Exp(-logit))))
}

func logScaledI0(x, _, _ float64) float64 {
	return math.Log(quad.Fixed(func(t float64) float64 { return math.Exp(x * (math.Cos(t) - 1)) }, 0, math.Pi, 100, nil, 0) / math.Pi)
}

// slopeOf differentiates in one argument, to the sixth order.
func slopeOf(f twin, argument int) twin {
	const step = 1e-3
	return func(a, b, c float64) (slope float64) {
		for k, weight := range []float64{-1, 9, -45, 0, 45, -9, 1} {
			x := [3]float64{a, b, c}
			x[argument] += step * float64(k-3)
			slope += weight * f(x[0], x[1], x[2]) / (60 * step)
		}
		return slope
	}
}

// faddeevaIntegral is one part of w(z) = ∫ exp(−t²/4 + izt) dt/√π, over t > 0.
func faddeevaIntegral(part func(float64) float64) twin {
	return func(x, y, _ float64) float64 {
		return quad.Fixed(func(t float64) float64 { return math.Exp(-t*t/4-y*t) * part(x*t) }, 0, 15, 200, nil, 0) / math.SqrtPi
	}
}

// eachOperation calls check for every element-wise entry of the table, at points inside its domain and off its kinks.
func eachOperation(t *testing.T, check func(op Op, want twin, x [3]float64)) {
	for i, info := range Operations() {
		op, want := Op(i), namedTwins[info.Name]
		if !op.ElementWise() {
			continue
		}
		if want == nil {
			want = otherTwins[op]
		}
		if want == nil {
			t.Fatalf("operation %d (%s) has no twin to be checked against", op, info.Name)
		}
		for _, x := range [][3]float64{{0.3, 0.7, -2}, {2.4, 0.2, 5}, {-0.6, 0.4, 1}} {
			if x[0] > 0 || !op.Is(PositiveArgument) {
				check(op, want, x)
			}
		}
	}
}

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*(1+math.Abs(want))
}

// evaluate interprets a node made of scalar parameters and element-wise operations.
func evaluate(g *Graph, id ID, x []float64) float64 {
	n := g.At(id)
	switch n.Op {
	case Const:
		return n.Value()
	case Param:
		return x[n.Ref]
	}
	var args [3]float64
	for i, arg := range n.Operands() {
		args[i] = evaluate(g, arg, x)
	}
	return n.Op.Of(&args)
}

func TestValuesOfEveryOperation(t *testing.T) {
	const lanes = 131 // whole vectors and a tail
	eachOperation(t, func(op Op, twin twin, x [3]float64) {
		want, vector := twin(x[0], x[1], x[2]), make([]float64, lanes)
		op.Run(vector, slices.Repeat(x[:1], lanes), slices.Repeat(x[1:2], lanes), slices.Repeat(x[2:], lanes))
		scratch := x
		for _, got := range append(vector, op.Of(&scratch)) {
			if !near(got, want, 1e-10) {
				t.Fatalf("operation %d (%s) at %v = %v, want %v", op, op.Info().Name, x, got, want)
			}
		}
	})
}

func TestSlopesOfEveryOperation(t *testing.T) {
	eachOperation(t, func(op Op, twin twin, x [3]float64) {
		if op == Hold || op == Pace || op.Is(terminal) {
			return // never differentiated
		}
		want := fd.Gradient(nil, func(x []float64) float64 { return twin(x[0], x[1], x[2]) }, x[:], &fd.Settings{Formula: fd.Central})
		for _, care := range []Care{Fast, Careful} {
			g := New()
			y := g.Apply(op, []ID{g.Param(0), g.Param(1), g.Param(2)}[:op.Info().Arity]...)
			for i, column := range g.Jacobian(y, len(x), care) {
				if got := evaluate(g, column, x[:]); !near(got, want[i], 1e-7) {
					t.Errorf("operation %d (%s) at %v: slope %d = %v, want %v", op, op.Info().Name, x, i, got, want[i])
				}
			}
		}
	})
}

func TestTraitsOfEveryOperation(t *testing.T) {
	eachOperation(t, func(op Op, f twin, x [3]float64) {
		a, b, c := x[0], x[1], x[2]
		y, info := f(a, b, c), op.Info()
		for claim, holds := range map[string]bool{
			"has a cost":       info.Cost > 0,
			"is commutative":   !op.Is(commutative) || f(b, a, c) == y,
			"is periodic":      op.Is(Periodic) == near(f(a+2*math.Pi, b, c), y, 1e-10) || !op.Is(Transcendental),
			"is sinusoidal":    !op.Is(Sinusoidal) || near(f(a+math.Pi, b, c), -y, 1e-10),
			"is an extremum":   !op.Is(Extremum) || y == a || y == b,
			"is singular at 0": !op.Is(Singular) || math.Abs(f(2e-12, b, c)-f(1e-12, b, c)) > 1e-10,
			"has that inverse": info.Inverse == nil || near(info.Inverse(y), a, 1e-12),
		} {
			if !holds {
				t.Errorf("operation %d (%s) at %v: the table is wrong on whether it %s", op, info.Name, x, claim)
			}
		}
	})
}
