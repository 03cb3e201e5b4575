package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
)

// A quantity is a parameter or a definition that is to have an error.
type quantity struct {
	*Parameter
	// slot is that of a parameter. The definitions follow them.
	slot     int
	gradient []float64
	// root is the gradient along the curvature's axes.
	root []float64
	// dof is the degrees of freedom of its variance.
	dof float64
}

// A source of error gives a covariance along the curvature's axes, which is known to so many degrees of freedom.
type source struct {
	covariance mat.Matrix
	dof        float64
}

// isotropic returns the source whose covariance is a multiple of the inverse Hessian of F.
func (s *solution) isotropic(factor, dof float64) []source {
	return []source{{mat.DenseCopyOf(mat.NewDiagDense(len(s.axes), slices.Repeat([]float64{factor}, len(s.axes)))), dof}}
}

// along returns the slopes of a gradient along the curvature's axes.
func (s *solution) along(root, gradient []float64) []float64 {
	root = root[:0]
	sparse := linalg.Sparsen(gradient)
	for _, axis := range s.axes {
		root = append(root, sparse.Dot(axis))
	}
	return root
}

// determined returns the quantities that the data fix.
func (s *solution) determined(r *Result) (all []*quantity) {
	dim := len(s.X)
	var gradients [][]float64
	for i := range dim {
		gradients = append(gradients, make([]float64, dim))
		gradients[i][i] = 1
	}
	for _, d := range s.problem.Definitions(s.X) {
		gradients = append(gradients, d.Gradient)
	}
	for i, gradient := range gradients {
		_, isFixed := s.Curvature.Inverse(gradients[i : i+1])
		leansOn := func(slot int) bool { return gradient[slot] != 0 }
		q := &quantity{slot: i, gradient: gradient, root: s.along(nil, gradient)}
		if !isFixed[0] || slices.ContainsFunc(s.Unbounded, leansOn) || s.isHeld(i) || !(kernel.Norm(q.root) > 0) {
			continue
		}
		if i < dim {
			q.Parameter = &r.Parameters[i]
		} else {
			q.Parameter = &r.Definitions[i-dim]
		}
		all = append(all, q)
	}
	return all
}

// addErrors gives standard errors and Student's intervals, with Satterthwaite's degrees of freedom where there are several sources.
func (s *solution) addErrors(r *Result, sources func() []source) {
	dim := len(s.X)
	for range dim {
		r.Covariance = append(r.Covariance, slices.Repeat([]Number{missing}, dim))
	}
	s.axes = s.Curvature.Axes()
	if s.quantities = s.determined(r); s.quantities == nil {
		return
	}
	roots := mat.NewDense(len(s.quantities), len(s.axes), nil)
	for i, q := range s.quantities {
		roots.SetRow(i, q.root)
	}
	images, uncertainty := mat.NewDense(len(s.quantities), len(s.axes), nil), make([]float64, len(s.quantities))
	for _, source := range sources() {
		var own mat.Dense
		own.Mul(roots, source.covariance)
		images.Add(images, &own)
		for i, q := range s.quantities {
			variance := kernel.Dot(own.RawRowView(i), q.root)
			uncertainty[i] += variance * variance / source.dof
		}
	}
	for i, q := range s.quantities {
		variance := kernel.Dot(images.RawRowView(i), q.root)
		if !(variance >= 0) || math.IsInf(variance, 0) {
			continue
		}
		q.Stderr, q.dof = Number(math.Sqrt(variance)), math.Inf(1)
		if uncertainty[i] > 0 {
			q.dof = variance * variance / uncertainty[i]
		}
		quantile := studentQuantile(q.dof)
		s.span(q, -quantile, quantile)
		for _, other := range s.quantities {
			if q.slot < dim && other.slot < dim {
				r.Covariance[q.slot][other.slot] = Number(kernel.Dot(images.RawRowView(i), other.root))
			}
		}
	}
	s.quantities = slices.DeleteFunc(s.quantities, func(q *quantity) bool { return !(q.Stderr > 0) })
}

// span sets an interval by its ends in standard errors, and stops it at the bounds.
func (s *solution) span(q *quantity, lower, upper float64) {
	q.Lower, q.Upper = q.Value+Number(lower)*q.Stderr, q.Value+Number(upper)*q.Stderr
	if bounds := s.problem.Bounds(); q.slot < len(s.X) {
		q.Lower, q.Upper = max(q.Lower, Number(bounds.Lower[q.slot])), min(q.Upper, Number(bounds.Upper[q.slot]))
	}
}

// A gram adds up the outer products of gradients along the curvature's axes, a batch at a time.
type gram struct {
	axes, batch, roots, part, sum kernel.Matrix
	held                          int
}

func newGram(axes [][]float64, dim int) *gram {
	const batch = 64
	matrix := func(rows, cols int) kernel.Matrix {
		return kernel.Matrix{Data: make([]float64, rows*cols), Rows: rows, Cols: cols, Stride: cols}
	}
	k := len(axes)
	return &gram{axes: kernel.Matrix{Data: slices.Concat(axes...), Rows: k, Cols: dim, Stride: dim},
		batch: matrix(batch, dim), roots: matrix(k, batch), part: matrix(k, k), sum: matrix(k, k)}
}

func (g *gram) add(gradient []float64) {
	copy(g.batch.Row(g.held), gradient)
	if g.held++; g.held == g.batch.Rows {
		g.flush()
	}
}

func (g *gram) flush() {
	clear(g.batch.Data[g.held*g.batch.Stride:])
	kernel.Dots(g.roots, g.axes, g.batch)
	kernel.Dots(g.part, g.roots, g.roots)
	kernel.Add(g.sum.Data, g.sum.Data, g.part.Data)
	g.held = 0
}

func (g *gram) total() *mat.Dense {
	g.flush()
	return mat.NewDense(g.sum.Rows, g.sum.Cols, g.sum.Data)
}
