package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
)

func (s *solution) addStatistics(r *Result) {
	p := s.problem
	st := &r.Statistics
	free := len(s.X) - len(p.Bounds().Simplexes)
	if s.Curvature != nil && s.Undetermined != nil {
		free = min(free, s.Curvature.Rank()+len(s.AtBound)+len(s.Unbounded))
	}
	st.DOF = r.Rows - free

	// The covariance is factor times the inverse Hessian of F.
	n := float64(r.Rows)
	count, estimated, factor, quantile := n, float64(free), 1/n, normalQuantile
	switch p.Kind() {
	case model.Expression:
		st.Errors = FromSandwich
	case model.Likelihood:
		st.Errors, st.LogLikelihood = FromHessian, Number(-s.rowSum())
	default:
		sums := s.sumResiduals()
		if s.Unrepresentable {
			sums.squares = s.rowSum()
		}
		count, st.DOF = float64(sums.count), sums.count-free
		st.RSS, st.RSquared = Number(sums.squares), Number(1-sums.squares/sums.total)
		variance := sums.squares / float64(max(st.DOF, 0))
		st.Errors, st.ResidualError = FromResiduals, Number(math.Sqrt(variance))
		switch {
		case s.options.AbsoluteSigma:
			st.Errors, factor = FromSigma, 2/n
			st.LogLikelihood = Number(-(count*math.Log(2*math.Pi) + sums.squares) / 2)
		case p.Kind() == model.Robust:
			st.RSS, st.RSquared = Number(s.rowSum()), missing
			factor, quantile = s.robustStatistics(st, count, estimated), studentQuantile(st.DOF)
			estimated++
		default:
			factor, quantile = 2*variance/n, studentQuantile(st.DOF)
			st.LogLikelihood = Number(-count / 2 * (math.Log(2*math.Pi*sums.squares/count) + 1))
			estimated++
		}
		st.LogLikelihood += Number(sums.logWeights / 2)
	}
	if s.Evidence.Collapsed {
		st.LogLikelihood = missing // it has no maximum
	}
	st.AIC = Number(2*estimated) - 2*st.LogLikelihood
	st.BIC = Number(math.Log(count)*estimated) - 2*st.LogLikelihood
	hasScale := st.DOF > 0 || st.Errors == FromSigma || st.Errors == FromHessian
	if s.Curvature != nil && hasScale && factor >= 0 && !math.IsInf(factor, 0) {
		s.factor, s.quantile = factor, quantile
		s.addErrors(r)
	}
}

// rowSum is that of the rows' terms at the minimum, which the values shown may have too few digits to reach.
func (s *solution) rowSum() float64 {
	if n, _ := s.problem.Size(); s.Unrepresentable {
		return float64(n) * s.F
	}
	return s.problem.RowSum(s.X)
}

// An interval has this coverage. It spans normalQuantile standard errors each way, when their scale is known.
const coverage, normalQuantile = 0.95, 1.959963984540054

// studentQuantile is normalQuantile for a scale that was estimated.
func studentQuantile(dof int) float64 {
	const nearlyNormal = 1e5 // degrees of freedom, past which one term of the series in 1/ν is enough
	nu := float64(dof)
	if dof <= 0 {
		return math.NaN()
	}
	if dof > nearlyNormal {
		return normalQuantile * (1 + (normalQuantile*normalQuantile+1)/(4*nu))
	}
	share := mathext.InvRegIncBeta(0.5, nu/2, coverage)
	return math.Sqrt(nu * share / (1 - share))
}

type residualSums struct {
	count                      int
	squares, total, logWeights float64
}

// sumResiduals adds up the weighted squares of the residuals, and those of the observations about their mean.
func (s *solution) sumResiduals() (sums residualSums) {
	var means, masses []float64 // for each statement, updated a row at a time
	weights := s.problem.Weights()
	eachPart(s.problem, s.X, func(first int, curves []model.Curve) {
		if means == nil {
			means, masses = make([]float64, len(curves)), make([]float64, len(curves))
		}
		for k, c := range curves {
			w := make([]float64, len(c.Observed))
			kernel.Fill(w, 1)
			if weights != nil {
				copy(w, weights[first:])
			}
			weighted := func(v []float64) float64 {
				kernel.Mul(v, v, v)
				return kernel.Dot(v, w)
			}
			kernel.Sub(c.Expected, c.Expected, c.Observed)
			sums.count, sums.squares = sums.count+len(w), sums.squares+weighted(c.Expected)

			mass := kernel.Sum(w)
			mean := kernel.Dot(c.Observed, w) / mass
			kernel.Affine(c.Observed, c.Observed, 1, -mean)
			shift, share := mean-means[k], mass/(masses[k]+mass)
			sums.total += weighted(c.Observed) + shift*shift*share*masses[k]
			means[k], masses[k] = means[k]+shift*share, masses[k]+mass

			kernel.Log(w, w)
			sums.logWeights += kernel.Sum(w)
		}
	})
	return sums
}

// addErrors gives errors to the parameters and definitions that the data determine.
func (s *solution) addErrors(r *Result) {
	dim := len(s.X)
	gradients := make([][]float64, dim)
	for i := range gradients {
		gradients[i] = make([]float64, dim)
		gradients[i][i] = 1
	}
	for _, d := range s.problem.Definitions(s.X) {
		gradients = append(gradients, d.Gradient)
	}
	covariance, determined := s.Curvature.Inverse(gradients)
	if r.Errors == FromSandwich {
		covariance = s.sandwich(covariance)
	}
	for i, gradient := range gradients {
		leansOn := func(slot int) bool { return gradient[slot] != 0 }
		if slices.ContainsFunc(s.Unbounded, leansOn) || slices.Contains(s.AtBound, i) || !(covariance[i][i] > 0) {
			determined[i] = false
		}
	}
	bounds := s.problem.Bounds()
	for i, row := range covariance {
		var p *Parameter
		lower, upper := math.Inf(-1), math.Inf(1)
		if i >= dim {
			p = &r.Definitions[i-dim]
		} else {
			p, lower, upper = &r.Parameters[i], bounds.Lower[i], bounds.Upper[i]
			r.Covariance = append(r.Covariance, slices.Repeat([]Number{missing}, dim))
		}
		if !determined[i] {
			continue
		}
		stderr := math.Sqrt(s.factor * row[i])
		p.Stderr = Number(stderr)
		p.Lower, p.Upper = max(p.Value-Number(s.quantile*stderr), Number(lower)), min(p.Value+Number(s.quantile*stderr), Number(upper))
		for j := 0; i < dim && j < dim; j++ {
			if determined[j] {
				r.Covariance[i][j] = Number(s.factor * row[j])
			}
		}
	}
}

// sandwich returns H⁻¹BH⁻¹, where B is the covariance of the rows' gradients. It holds for any smooth term.
// Inverse has a row and a column for each parameter, and then for each definition.
func (s *solution) sandwich(inverse [][]float64) [][]float64 {
	const batch, mostRows = 64, 1 << 17
	n, dim := s.problem.Size()
	k, stride := len(inverse), (n+mostRows-1)/mostRows
	square := func(rows, cols int) kernel.Matrix {
		return kernel.Matrix{Data: make([]float64, rows*cols), Rows: rows, Cols: cols, Stride: cols}
	}
	bread, grads, effects, part, sum := square(k, dim), square(batch, dim), square(k, batch), square(k, k), square(k, k)
	for i := range inverse {
		copy(bread.Row(i), inverse[i])
	}
	e, used := s.problem.NewEvaluator(), 0
	for row := 0; row < n; {
		clear(grads.Data)
		for i := 0; i < batch && row < n; i, row, used = i+1, row+stride, used+1 {
			e.Select(langevin.Rows{First: row, Count: 1})
			e.Eval(grads.Row(i), s.X) // cannot fail on a row in range
		}
		kernel.Dots(effects, bread, grads)
		kernel.Dots(part, effects, effects)
		kernel.Add(sum.Data, sum.Data, part.Data)
	}
	kernel.Affine(sum.Data, sum.Data, float64(n)/float64(used*max(n-dim, 1)), 0)
	return slices.Collect(slices.Chunk(sum.Data, k))
}
