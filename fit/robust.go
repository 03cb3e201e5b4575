package fit

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/model"
)

// highBreakdown is the multiple of the scale at which Tukey's loss withstands outliers in half the rows.
const highBreakdown = 1.547645

// normalMAD is the median absolute value of a standard normal variable.
const normalMAD = 0.6744897501960817

// searchWithScale estimates the scale of a robust loss, and then minimises with it.
//
// Huber's loss and soft_l1 take the median absolute residual of their own fit, as R's rlm
// does. Cauchy's and Tukey's, which can reject outliers of high leverage, take the least
// scale that any parameters reach (an S-estimate), as robustbase's lmrob does.
func (s *solution) searchWithScale(ctx context.Context) error {
	began, original := time.Now(), s.problem
	loss := original.Model().Options().Loss
	// The residuals are held whole, with three curves of the loss beside them.
	n, _ := original.Size()
	if err := memory.Require(5 * 8 * int64(n)); err != nil {
		return err
	}
	// Every shard must come to the same scale, so they part only for the last search.
	shard := s.options.Search.Shard
	s.options.Search.Shard = langevin.Shard{}
	defer func() { s.options.Search.Shard = shard }()
	isLate := func() bool { return s.options.Search.TimeLimit > 0 && time.Since(began) > s.options.Search.TimeLimit/2 }
	stages := []*model.Problem{original}
	if original.IsStreamed() { // most rounds then need no pass
		sample, err := original.OfSample()
		if err != nil {
			return err
		}
		stages = []*model.Problem{sample, original}
	}
	scale := 0.0
	for _, p := range stages {
		var err error
		if scale, err = s.settleScale(ctx, p, scale, isLate); err != nil {
			if p != original { // the best so far is only the sample's
				s.Result = nil
			}
			return err
		}
	}
	s.options.Search.Shard = shard
	return s.searchAs(ctx, original, loss, scale)
}

// scaleSettled is the change in a scale, as a share of it, that is not worth another fit.
const scaleSettled = 1e-4

// settleScale fits and finds the scale by turns. It begins with a guess at that or, if this is 0, with least squares.
func (s *solution) settleScale(ctx context.Context, p *model.Problem, guess float64, isLate func() bool) (scale float64, err error) {
	const rounds = 30
	scale = math.Inf(1)
	for round := range rounds {
		loss, threshold := lossForScale(p, guess)
		if err := s.searchAs(ctx, p, loss, threshold); err != nil {
			return 0, err
		}
		next, err := s.scaleOfResiduals(p)
		if err != nil {
			s.Result = nil
			return 0, err
		}
		// A search that spends its whole budget is too dear to repeat for the last digits of a scale.
		tooDear := round >= 2 && s.Status != langevin.Confirmed || isLate()
		if converged := math.Abs(next-scale) < scaleSettled*next || redescends(p) && next > scale; converged || tooDear {
			return min(scale, next), nil
		}
		scale = s.followScale(ctx, p, next, isLate)
		guess = scale
	}
	return scale, nil
}

func redescends(p *model.Problem) bool {
	loss := p.Model().Options().Loss
	return loss == model.Cauchy || loss == model.Tukey
}

// lossForScale returns the loss, and its own scale, by whose fit a guess at the residuals' is improved.
func lossForScale(p *model.Problem, guess float64) (model.Loss, float64) {
	switch {
	case guess == 0:
		return model.Squares, 0
	case redescends(p):
		return model.Tukey, highBreakdown / model.Tukey.Constant() * guess
	}
	return p.Model().Options().Loss, guess
}

// followScale takes those turns by descents alone, which cost far less than searches, and returns the scale that they settle on.
// The next search then has only to find no other minimum.
func (s *solution) followScale(ctx context.Context, p *model.Problem, scale float64, isLate func() bool) float64 {
	const rounds = 100
	if s.Curvature == nil || p.IsStreamed() {
		return scale
	}
	near, axes := *s, s.Curvature.Axes()
	near.Result = &langevin.Result{Minimum: langevin.Minimum{X: slices.Clone(s.X)}}
	for round := 0; round < rounds && !isLate() && ctx.Err() == nil; round++ {
		var err error
		if near.problem, err = p.WithLoss(lossForScale(p, scale)); err != nil {
			break
		}
		problem, err := engine.Resolve(near.problem, s.options.Search.Bounds)
		if err != nil {
			break
		}
		assess.Follow(problem, near.X, axes, func() bool { return ctx.Err() != nil })
		next, err := near.scaleOfResiduals(p)
		if err != nil { // which a search will find too, unless this minimum is not the lowest
			break
		}
		copy(s.X, near.X)
		if math.Abs(next-scale) < scaleSettled/10*next {
			return next
		}
		scale = next
	}
	return scale
}

// scaleOfResiduals estimates it at the solution's point, as suits the loss of the original problem.
func (s *solution) scaleOfResiduals(original *model.Problem) (float64, error) {
	const rounding = 1e-13
	r, size := s.allResiduals()
	scale := medianSize(r) / normalMAD
	if redescends(original) {
		free := len(s.X) - len(original.Bounds().Simplexes) - len(original.Describe().Equalities)
		rows, _ := original.Size()
		scale = tukeyScale(r, scale, float64(free*rows)/float64(original.Rows()))
	}
	if !(scale > rounding*size) {
		return 0, errors.New("half the rows or more fit exactly, so the residual scale is 0; give a scale, or use no robust loss")
	}
	return scale, nil
}

// searchAs minimises the original problem under another loss, with the last answer as a hint.
func (s *solution) searchAs(ctx context.Context, original *model.Problem, loss model.Loss, scale float64) error {
	problem, err := original.WithLoss(loss, scale)
	if err != nil {
		return err
	}
	s.problem = problem
	const timeShares = 8 // each round gets one
	last, search := s.Result, s.options.Search
	search.TimeLimit /= timeShares
	if last != nil {
		search.Start = last.X
	}
	s.Result, err = langevin.Minimize(ctx, s.problem, &search)
	if last != nil && s.Result != nil {
		s.Steps, s.GradientEvaluations = s.Steps+last.Steps, s.GradientEvaluations+last.GradientEvaluations
	}
	return err
}

// allResiduals returns the weighted residuals, and the typical size of what they are differences of.
// For a stream it returns as many as the sample has, at even quantiles of the sizes of them all.
func (s *solution) allResiduals() (all []float64, size float64) {
	n, _ := s.problem.Size()
	for _, part := range s.cutter().stretches(s.problem, langevin.Rows{Count: n}) {
		for _, c := range part.Curves(s.X, part.rows) {
			all = append(all, residuals(part.Problem, c, part.rows)...)
			clear(c.Expected)
			size = max(size, medianSize(residuals(part.Problem, c, part.rows)))
		}
	}
	if s.problem.IsStreamed() {
		sizes := newHistogram(s.X, medianSize(all))
		s.tally(sizes)
		sizes.quantiles(all)
	}
	return all, size
}

func medianSize(r []float64) float64 {
	sizes := make([]float64, len(r))
	kernel.Abs(sizes, r)
	return rank.Median(sizes)
}

// tukeyScale finds, from a guess, the scale at which Tukey's loss averages half its maximum over the degrees of freedom.
func tukeyScale(r []float64, scale, parameters float64) float64 {
	const rounds, settled = 200, 1e-7
	for range rounds {
		threshold := highBreakdown * scale
		rho, _, _ := model.Tukey.Curves(r, threshold)
		factor := math.Sqrt(kernel.Sum(rho) / (threshold * threshold / 6) / max(float64(len(r))-parameters, 1))
		scale *= factor
		if !(math.Abs(factor-1) > settled) {
			break
		}
	}
	return scale
}

// describeLoss fills in what depends on the loss.
func (s *solution) describeLoss(st *Statistics) {
	setup := s.problem.Model().Options()
	loss, threshold := setup.Loss, setup.Scale*setup.Loss.Constant()
	st.Errors, st.ResidualError, st.RSS, st.RSquared = FromLoss, Number(setup.Scale), Number(s.rowSum()), missing

	// The density is exp(−loss/2s²), normalised by quadrature. Tukey's would not be proper, so it is normalised where the loss still rises.
	const points = 4000
	grid, widths := make([]float64, points), make([]float64, points)
	for i := range grid {
		u := (float64(i) + 0.5) / points
		grid[i], widths[i] = threshold*u, threshold/points
		if setup.Loss != model.Tukey {
			grid[i], widths[i] = grid[i]/(1-u), widths[i]/((1-u)*(1-u))
		}
	}
	rho, _, _ := loss.Curves(grid, threshold)
	spread := 2 * setup.Scale * setup.Scale
	kernel.Exp(rho, rho, -1/spread)
	st.LogLikelihood = -st.RSS/Number(spread) - Number(s.count*math.Log(2*kernel.Dot(rho, widths)))
}

// lossSums are those over the rows that the errors of a robust loss need, as in Huber's Robust Statistics.
type lossSums struct {
	Loss      model.Loss
	Threshold float64
	// Of ψ′, its square, the square of ψ, and the rows' weights ψ/r.
	Slopes, SquareSlopes, Squares, Weights float64
}

// newLossSums returns empty ones.
//
// A scale that is estimated from few rows comes out too small, since the fit can meet some of them exactly, and good rows
// then pass for outliers. So the errors are found at a wider one, by an allowance that simulation shows to be enough.
func (s *solution) newLossSums(p *plainResponse) *lossSums {
	const allowance = 80 // over the square of the degrees of freedom
	setup := s.problem.Model().Options()
	scale := setup.Scale
	if dof := s.count - float64(s.free); s.estimatesScale {
		if len(s.responses) == 1 {
			sizes, _ := s.allResiduals()
			kernel.Abs(sizes, sizes)
			scale = max(scale, rank.Select(sizes, int(float64(len(sizes))*(1+float64(s.free)/s.count)/2))/normalMAD)
		}
		scale *= 1 + allowance/(dof*dof)
	}
	return &lossSums{Loss: setup.Loss, Threshold: scale * setup.Loss.Constant()}
}

// add counts some residuals, and returns the root of each one's weight.
func (l *lossSums) add(r []float64) (roots []float64) {
	_, psi, slope := l.Loss.Curves(r, l.Threshold)
	l.Slopes += kernel.Sum(slope)
	l.SquareSlopes += kernel.Dot(slope, slope)
	l.Squares += kernel.Dot(psi, psi)
	weights := slices.Repeat([]float64{1}, len(r))
	for i, residual := range r {
		if residual != 0 {
			weights[i] = psi[i] / residual
		}
	}
	l.Weights += kernel.Sum(weights)
	kernel.Sqrt(weights, weights)
	return weights
}

func (l *lossSums) join(next *lossSums) {
	l.Slopes += next.Slopes
	l.SquareSlopes += next.SquareSlopes
	l.Squares += next.Squares
	l.Weights += next.Weights
}

// weigh is given the share of the rows that the parameters take.
func (l *lossSums) weigh(p *plainResponse, share float64) {
	p.stiffness = l.Slopes / p.rows
	correction := 1 + share*(l.SquareSlopes/p.rows/(p.stiffness*p.stiffness)-1)
	p.scatter = correction * correction * l.Squares / p.rows
	p.jacobian.Scale(p.rows/l.Weights, p.jacobian)
}
