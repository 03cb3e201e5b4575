package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
)

// Plain statements each have a variance of their own. The estimate answers to the noise in one of them through the inverse of
// the whole curvature, so each adds a sandwich to the covariance. A prior adds one more, which is known exactly.

// A plainResponse is a statement y ~ e at the minimum.
type plainResponse struct {
	model.Response
	squares float64
	// jacobian is JᵀJ along the curvature's axes.
	jacobian *mat.Dense
	// A row adds stiffness times its share of that to the curvature, and scatter times it to the variance of the gradient.
	stiffness, scatter float64
	// rows is how many its variance is as good as based on, before the parameters take theirs.
	rows float64
}

func (s *solution) measure(k int) *plainResponse {
	n := float64(s.problem.Rows())
	p := &plainResponse{Response: s.responses[k], stiffness: 1, rows: n}
	t := &residualTally{cutter: s.cutter(), X: s.X, Axes: s.axes, Response: k, Gram: make([]float64, len(s.axes)*len(s.axes))}
	if s.problem.Kind() == model.Robust {
		t.Loss = s.newLossSums(p)
	}
	s.tally(t)
	p.squares, p.scatter = t.Squares, t.Squares/n
	p.jacobian = mat.NewDense(len(s.axes), len(s.axes), t.Gram)
	switch {
	case s.options.AbsoluteSigma:
		p.scatter, p.rows = 1, math.Inf(1)
	case p.Noise != nil:
		s.weighByNoise(p)
	case t.Loss != nil:
		t.Loss.weigh(p, float64(s.free)/s.count)
	}
	return p
}

// weighByNoise is for a statement beside a prior, whose noise is a parameter.
func (s *solution) weighByNoise(p *plainResponse) {
	noise := p.Noise.At(s.X, langevin.Rows{Count: 1})[0]
	p.stiffness, p.scatter = 1/(noise*noise), 1/(noise*noise)
	if root := s.widthRoot(p.Response); root == nil {
		p.rows = math.Inf(1)
	} else {
		p.rows /= 2 * kernel.Dot(root, root)
	}
}

// widthRoot returns the slopes of the logarithm of a plain statement's noise along the axes, or nil if that is fixed.
func (s *solution) widthRoot(response model.Response) (root []float64) {
	if response.LogWidth != nil {
		root = s.along(nil, response.LogWidth.Gradient(s.X, 0))
	}
	if kernel.Norm(root) == 0 {
		return nil
	}
	return root
}

// penaltyCurvature is the Hessian of the priors and the penalties along the axes.
func (s *solution) penaltyCurvature() *mat.Dense {
	const ofMargin = 1e-3
	dim := len(s.X)
	hessian, step := mat.NewDense(len(s.axes), len(s.axes), nil), ofMargin*math.Sqrt(s.Evidence.Margin)
	point, ahead, behind := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	for i, axis := range s.axes {
		kernel.AddScaled(point, axis, step, s.X)
		s.problem.Penalty(ahead, point)
		kernel.AddScaled(point, axis, -step, s.X)
		s.problem.Penalty(behind, point)
		kernel.Combine(ahead, ahead, 0.5/step, behind, -0.5/step)
		if row := s.along(nil, ahead); kernel.IsFinite(kernel.Sum(row)) {
			hessian.SetRow(i, row)
		}
	}
	return hessian
}

// separateSources returns the sources of error of a model made of plain statements, and describes each in the statistics.
func (s *solution) separateSources(st *Statistics) []source {
	const rounds = 3 // between the variances, and the share of the parameters that a prior leaves to the rows
	var responses []*plainResponse
	for k := range s.responses {
		responses = append(responses, s.measure(k))
	}
	underPrior := s.problem.Kind() == model.Likelihood
	exact := s.penaltyCurvature()
	if underPrior {
		s.addNoiseCurvature(exact, responses)
	} else {
		exact.Scale(0.5, exact) // as the squares' own curvature is twice JᵀJ
	}
	inflation, dofs := slices.Repeat([]float64{1}, len(responses)), make([]float64, len(responses))
	stiffness := func(k int) float64 {
		if underPrior {
			return responses[k].stiffness / inflation[k]
		}
		return responses[k].stiffness
	}
	var bread, product mat.Dense
	for range rounds {
		curvature := mat.DenseCopyOf(exact)
		for k, p := range responses {
			product.Scale(stiffness(k), p.jacobian)
			curvature.Add(curvature, &product)
		}
		if bread.Inverse(curvature) != nil {
			return []source{{mat.NewDiagDense(len(s.axes), slices.Repeat([]float64{math.NaN()}, len(s.axes))), 1}}
		}
		for k, p := range responses {
			product.Mul(&bread, p.jacobian)
			taken := stiffness(k) * mat.Trace(&product)
			dofs[k], inflation[k] = p.rows-taken, 1/(1-taken/p.rows)
		}
	}
	sandwich := func(factor float64, filling mat.Matrix) *mat.Dense {
		var m mat.Dense
		m.Product(&bread, filling, &bread)
		m.Scale(factor, &m)
		return &m
	}
	var sources []source
	pooled := 0.0
	for k, p := range responses {
		scatter := p.scatter * inflation[k]
		if underPrior {
			scatter = stiffness(k)
		}
		pooled += scatter / float64(len(responses))
		sources = append(sources, source{sandwich(scatter, p.jacobian), dofs[k]})
		if n := s.problem.Rows(); len(responses) > 1 && st.Errors == FromResiduals && !math.IsInf(dofs[k], 0) {
			variance := p.squares / float64(n) * inflation[k]
			st.Responses = append(st.Responses, Response{p.Name, Number(p.squares), Number(dofs[k]), Number(math.Sqrt(variance))})
		}
	}
	if underPrior {
		pooled = 1
	}
	return append(sources, source{sandwich(pooled, exact), math.Inf(1)})
}

// addNoiseCurvature adds what the rows say of the noise itself.
func (s *solution) addNoiseCurvature(curvature *mat.Dense, responses []*plainResponse) {
	n := s.problem.Rows()
	for _, p := range responses {
		if root := s.widthRoot(p.Response); root != nil {
			slopes := mat.NewVecDense(len(root), root)
			curvature.RankOne(curvature, 2*float64(n), slopes, slopes)
		}
	}
}

// sandwichSource is H⁻¹BH⁻¹, where B is the covariance of the rows' gradients. It holds for any smooth term.
func (s *solution) sandwichSource(dof int) []source {
	const mostRows = 1 << 17
	n, dim := s.problem.Size()
	g, e, gradient, used := newGram(s.axes, len(s.X)), s.problem.NewEvaluator(), make([]float64, dim), 0
	for row := 0; row < n; row += (n + mostRows - 1) / mostRows {
		e.Select(langevin.Rows{First: row, Count: 1})
		e.Eval(gradient, s.X) // cannot fail on a row in range
		g.add(gradient)
		used++
	}
	scatter := g.total()
	scatter.Scale(1/float64(used*max(s.problem.Rows()-dim, 1)), scatter)
	return []source{{scatter, float64(dof)}}
}
