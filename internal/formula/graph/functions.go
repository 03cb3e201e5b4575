package graph

import (
	"math"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/kernel"
)

func eachOfOne(f func(float64) float64) func(dst, a []float64) {
	return func(dst, a []float64) {
		for i := range dst {
			dst[i] = f(a[i])
		}
	}
}

// scratchLanes is how many a kernel that is made of others works on at once.
const scratchLanes = 128

var scratches = sync.Pool{New: func() any { return new([3][scratchLanes]float64) }}

func borrow() *[3][scratchLanes]float64 { return scratches.Get().(*[3][scratchLanes]float64) }

// hypotKernel takes the plain root wherever the squares neither overflow nor lose digits.
func hypotKernel(dst, a, b []float64) {
	const least, most = 1e-145, 1e145
	scratch := borrow()
	defer scratches.Put(scratch)
	for block := range slices.Chunk(dst, scratchLanes) {
		roots := scratch[0][:len(block)]
		kernel.Mul(roots, a, a)
		kernel.MulAdd(roots, b, b, roots)
		kernel.Sqrt(roots, roots)
		for i, root := range roots {
			if !(least < root && root < most) {
				root = math.Hypot(a[i], b[i])
			}
			block[i] = root
		}
		a, b = a[len(block):], b[len(block):]
	}
}

// complexTanh returns the kernel for the real (0) or the imaginary (1) part of tanh(x + iy), in Kahan's form, which cannot overflow.
func complexTanh(part int) func(dst, x, y []float64) {
	return func(dst, x, y []float64) {
		const flat = 20 // past which y makes no difference
		scratch := borrow()
		defer scratches.Put(scratch)
		for block := range slices.Chunk(dst, scratchLanes) {
			tanh, sin, cos := scratch[0][:len(block)], scratch[1][:len(block)], scratch[2][:len(block)]
			for i := range block {
				sin[i] = truth(!(math.Abs(x[i]) > flat)) * y[i]
			}
			kernel.Tanh(tanh, x)
			kernel.Cos(cos, sin)
			kernel.Sin(sin, sin)
			for i, t := range tanh {
				s, c := sin[i], cos[i]
				block[i] = [...]float64{t, s * c * (1 - t*t)}[part] / (c*c + t*t*s*s)
			}
			x, y = x[len(block):], y[len(block):]
		}
	}
}

// The derivative of tanh z is 1 − tanh² z. These are the slopes of its real part.

func tanhInX(d *deriver, _, x, y ID) ID {
	return d.Complement(d.Sub(d.Square(d.Apply(TanhRe, x, y)), d.Square(d.Apply(TanhIm, x, y))))
}

func tanhInY(d *deriver, _, x, y ID) ID {
	return d.Scale(2, d.Mul(d.Apply(TanhRe, x, y), d.Apply(TanhIm, x, y)))
}

// besselSlope is the rule in x of a Bessel function: some multiples of the two orders beside its own.
func besselSlope(op Op, below, above float64) slopes {
	return slopes{1: func(d *deriver, _, order, x ID) ID {
		higher := d.Apply(op, d.Shift(1, order), x)
		if d.Is(order, 0) {
			return d.Scale(2*above, higher)
		}
		return d.Add(d.Scale(below, d.Apply(op, d.Shift(-1, order), x)), d.Scale(above, higher))
	}}
}
