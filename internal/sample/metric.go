package sample

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/kernel"
)

// mostDense is the most coordinates for which a metric is a full matrix.
const mostDense = 200

// A metric is a linear map L from whitened coordinates, in which a mode is about a unit normal, to the free ones.
type metric interface {
	// colour sets dst to Lz, whiten to L⁻¹u, and whitenGradient to Lᵀg.
	colour(dst, z []float64)
	whiten(dst, u []float64)
	whitenGradient(dst, g []float64)
	logVolume() float64
	// refit returns the metric under which some draws vary as their gradients do, which is exact for a normal
	// density after a few draws, and a measure of the change. Both have a whitened, centred row for each coordinate.
	refit(draws, gradients kernel.Matrix) (next metric, change float64)
}

type diagonal []float64

func (d diagonal) colour(dst, z []float64)         { kernel.Mul(dst, z, d) }
func (d diagonal) whiten(dst, u []float64)         { kernel.Div(dst, u, d) }
func (d diagonal) whitenGradient(dst, g []float64) { kernel.Mul(dst, g, d) }

func (d diagonal) logVolume() (sum float64) {
	for _, scale := range d {
		sum += math.Log(scale)
	}
	return sum
}

func (d diagonal) refit(draws, gradients kernel.Matrix) (metric, float64) {
	const rmsToWorst = 3 // so that the change compares with a dense metric's
	next, squares := slices.Clone(d), 0.0
	for i := range next {
		z, g := draws.Row(i), gradients.Row(i)
		if growth := math.Log((kernel.Dot(z, z)+1)/(kernel.Dot(g, g)+1)) / 4; kernel.IsFinite(growth) {
			next[i] *= math.Exp(growth)
			squares += growth * growth
		}
	}
	return next, rmsToWorst * math.Sqrt(squares/float64(len(d)))
}

type dense struct {
	root, transposed, inverse *mat.Dense
	logDet                    float64
}

// newDense returns the metric with the given root, or nil if that is singular.
func newDense(root *mat.Dense) *dense {
	// Coordinates come in any units, which must not pass for a singularity.
	dim, _ := root.Dims()
	d, balanced, sizes := &dense{root: root, transposed: mat.DenseCopyOf(root.T()), inverse: new(mat.Dense)}, mat.DenseCopyOf(root), make(diagonal, dim)
	for i := range sizes {
		row := balanced.RawRowView(i)
		sizes[i] = math.Sqrt(kernel.Dot(row, row))
		kernel.Affine(row, row, 1/sizes[i], 0)
	}
	if !kernel.IsFinite(sizes.logVolume()) || d.inverse.Inverse(balanced) != nil {
		return nil
	}
	for i := range sizes {
		sizes.whiten(d.inverse.RawRowView(i), d.inverse.RawRowView(i))
	}
	d.logDet, _ = mat.LogDet(balanced)
	d.logDet += sizes.logVolume()
	return d
}

func view(m *mat.Dense) kernel.Matrix {
	raw := m.RawMatrix()
	return kernel.Matrix{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride}
}

func (d *dense) colour(dst, z []float64)         { kernel.RowDots(dst, view(d.root), nil, z) }
func (d *dense) whiten(dst, u []float64)         { kernel.RowDots(dst, view(d.inverse), nil, u) }
func (d *dense) whitenGradient(dst, g []float64) { kernel.RowDots(dst, view(d.transposed), nil, g) }
func (d *dense) logVolume() float64              { return d.logDet }

// refit solves ΣBΣ = A, for the scatter A of the draws and B of the gradients.
// With B = UᵀU and UAUᵀ = VΛVᵀ, a root of Σ is U⁻¹VΛ^¼.
func (d *dense) refit(draws, gradients kernel.Matrix) (metric, float64) {
	dim := draws.Rows
	var cholesky mat.Cholesky
	if !cholesky.Factorize(scatter(gradients)) {
		return d, math.Inf(1)
	}
	var upper mat.TriDense
	var half, product, vectors, step, root mat.Dense
	var eigen mat.EigenSym
	cholesky.UTo(&upper)
	half.Mul(&upper, scatter(draws))
	product.Mul(&half, upper.T())
	if !kernel.IsFinite(mat.Sum(&product)) || !eigen.Factorize(mat.NewSymDense(dim, product.RawMatrix().Data), true) || upper.InverseTri(&upper) != nil {
		return d, math.Inf(1)
	}
	eigen.VectorsTo(&vectors)
	roots := eigen.Values(nil)
	kernel.Sqrt(roots, roots)
	kernel.Sqrt(roots, roots)
	for i := range dim {
		kernel.Mul(vectors.RawRowView(i), vectors.RawRowView(i), roots)
	}
	step.Mul(&upper, &vectors)
	root.Mul(d.root, &step)
	next, change := newDense(&root), 0.0
	if next == nil {
		return d, math.Inf(1)
	}
	for i := range dim {
		row := step.RawRowView(i)
		change = max(change, math.Abs(math.Log(kernel.Dot(row, row)))/2)
	}
	return next, change
}

// scatter returns the rows' Gram matrix, with a few draws' worth of belief in the metric as it is.
func scatter(rows kernel.Matrix) *mat.SymDense {
	gram := mat.NewDense(rows.Rows, rows.Rows, nil)
	kernel.Dots(view(gram), rows, rows)
	for i := range rows.Rows {
		gram.Set(i, i, gram.At(i, i)+1+float64(rows.Rows)/8)
	}
	return mat.NewSymDense(rows.Rows, gram.RawMatrix().Data)
}
