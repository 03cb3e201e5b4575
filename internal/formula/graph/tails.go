package graph

import (
	"math"

	"github.com/langevin/langevin/internal/special"
)

// These are the kernels and the slopes of the logarithms of distribution functions.

// eachOfTwo and eachOfThree make kernels of functions that iterate, and so have no vector form.
func eachOfTwo(f func(a, b float64) float64) func(dst, a, b []float64) {
	return func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = f(a[i], b[i])
		}
	}
}

func eachOfThree(f func(a, b, c float64) float64) func(dst, a, b, c []float64) {
	return func(dst, a, b, c []float64) {
		for i := range dst {
			dst[i] = f(a[i], b[i], c[i])
		}
	}
}

// gammaTail gives a tail's logarithm (part 0), or the slope of that in the shape (1).
func gammaTail(above bool, part int) func(dst, a, b []float64) {
	return eachOfTwo(func(shape, x float64) float64 {
		value, slope := special.LogGamma(shape, x, above)
		return [...]float64{value, slope}[part]
	})
}

func gammaTailSlopes(inShape Op, sign float64) slopes {
	return slopes{
		func(d *deriver, _, a, x ID) ID { return d.Apply(inShape, a, x) },
		func(d *deriver, y, a, x ID) ID {
			logDensity := d.Sub(d.Apply(MulZero, d.Shift(-1, a), d.Apply(Log, x)), d.Add(x, d.Apply(Lgamma, a)))
			return d.Scale(sign, d.Apply(Exp, d.Sub(logDensity, y)))
		},
	}
}

// betaTail gives the lower tail's logarithm (part 0), or the slope of that in a shape (1 and 2).
func betaTail(part int) func(dst, a, b, c []float64) {
	return eachOfThree(func(a, b, logit float64) float64 {
		value, inA, inB := special.LogBeta(a, b, logit)
		return [...]float64{value, inA, inB}[part]
	})
}

func betaTailSlopes() slopes {
	inShape := func(op Op) func(d *deriver, y, a, b ID) ID {
		return func(d *deriver, y, a, b ID) ID { return d.Apply(op, a, b, d.At(y).Args[2]) }
	}
	return slopes{inShape(betaBelowInA), inShape(betaBelowInB), func(d *deriver, y, a, b ID) ID {
		logit := d.At(y).Args[2]
		logBeta := d.Sub(d.Add(d.Apply(Lgamma, a), d.Apply(Lgamma, b)), d.Apply(Lgamma, d.Add(a, b)))
		rarity := d.Add(d.Mul(a, d.Apply(Softplus, d.Neg(logit))), d.Mul(b, d.Apply(Softplus, logit)))
		return d.Apply(Exp, d.Neg(d.Add(d.Add(rarity, logBeta), y)))
	}}
}

// overTail is φ(z) over the probability whose logarithm is y.
func (g *Graph) overTail(z, y ID) ID {
	return g.Scale(1/math.Sqrt(2*math.Pi), g.Apply(Exp, g.Sub(g.Scale(-0.5, g.Square(z)), y)))
}

func skewTailSlopes() slopes {
	return slopes{
		func(d *deriver, y, z, slant ID) ID {
			return d.Scale(2, d.overTail(z, d.Sub(y, d.Apply(NormalBelow, d.Mul(slant, z)))))
		},
		func(d *deriver, y, z, slant ID) ID {
			stretch := d.Shift(1, d.Square(slant))
			return d.Div(d.Scale(-math.Sqrt(2/math.Pi), d.overTail(d.Mul(z, d.Apply(Sqrt, stretch)), y)), stretch)
		},
	}
}

// scaledI0 gives log(I₀(x)) − x (part 0), or its slope (1).
func scaledI0(part int) func(dst, a []float64) {
	return func(dst, a []float64) {
		for i := range dst {
			value, slope := special.LogScaledI0(a[i])
			dst[i] = [...]float64{value, slope}[part]
		}
	}
}
