package assess

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
)

// A test for a saddle takes about SaddleGradients gradients, of at most SaddleRows rows.
const SaddleGradients, SaddleRows = 40, 1 << 14

// StaysOnSaddle reports whether F falls by more than some amount on both sides of end, along a direction in which that is still beside start.
func StaysOnSaddle(p engine.Problem, start, end []float64, fall float64) bool {
	const nearest, growth, tries, beside = 1e-3, 3, 9, 0.01
	random, rows := rand.New(rand.NewPCG(0, 0)), engine.Rows{Count: p.N}
	if p.N > SaddleRows && !p.Coupled {
		rows = engine.Stratified(rows, SaddleRows, random)
	}
	sum := engine.NewSum(p.NewEvaluator, rows, p.Dim, 1)
	size := max(kernel.Norm(end), 1)
	direction := mostConcave(sum, end, size, random)
	if direction == nil {
		return false
	}
	f, point := sum.Eval(nil, end), make([]float64, p.Dim)
	if rows.Count < p.N { // by which a sample falls where the whole does not
		fall += math.Abs(f) * float64(p.Dim) / float64(rows.Count)
	}
	fallsAt := func(distance float64) bool {
		kernel.AddScaled(point, direction, distance, end)
		return p.Bounds.Outside(point) < 0 && sum.Eval(nil, point) < f-fall-1e-9*math.Abs(f)
	}
	moved := math.Abs(kernel.Dot(direction, end) - kernel.Dot(direction, start))
	for try := range tries {
		if distance := nearest * size * math.Pow(growth, float64(try)); moved < beside*distance && fallsAt(distance) && fallsAt(-distance) {
			return true
		}
	}
	return false
}

// mostConcave returns the unit vector along which F curves down most at x, by Lanczos's method; or nil if it finds none.
func mostConcave(sum *engine.Sum, x []float64, size float64, random *rand.Rand) []float64 {
	const mostSteps, nudge = 20, 1e-6
	dim := len(x)
	centre, point, next := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	sum.Eval(centre, x)
	for i := range next {
		next[i] = random.NormFloat64()
	}
	var basis, images [][]float64
	for len(basis) < min(dim, mostSteps) {
		before := kernel.Norm(next)
		for range 2 {
			linalg.Orthogonalise(next, basis, 1, make([]float64, len(basis)))
		}
		length := kernel.Norm(next)
		if !(length > nudge*before) || math.IsInf(length, 0) {
			break
		}
		kernel.Affine(next, next, 1/length, 0)
		basis = append(basis, slices.Clone(next))
		kernel.AddScaled(point, next, nudge*size, x)
		sum.Eval(next, point)
		kernel.Sub(next, next, centre)
		images = append(images, slices.Clone(next))
	}
	projected := mat.NewSymDense(len(basis), nil)
	for i := range basis {
		for j := range i + 1 {
			projected.SetSym(i, j, kernel.Dot(basis[j], images[i]))
		}
	}
	var eigen mat.EigenSym
	if !kernel.IsFinite(mat.Sum(projected)) || !eigen.Factorize(projected, true) || !(eigen.Values(nil)[0] < 0) {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	direction := make([]float64, dim)
	for j, v := range basis {
		kernel.AddScaled(direction, v, vectors.At(j, 0), direction)
	}
	return direction
}
