package fit

import (
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/mixed"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/parallel"
)

// Effects describes the random effects of a fit, which are among its parameters.
type Effects struct {
	// Members lists their places among the parameters, and Groupings names the columns that pick them.
	Members   []int    `json:"members"`
	Groupings []string `json:"groupings"`
	// Nodes is how many the quadrature has for each effect; 1 is Laplace's approximation. Exact says that this is no approximation.
	Nodes int  `json:"nodes"`
	Exact bool `json:"exact,omitempty"`
	// Standard is the parameters again, but with each effect as a standard normal number, and correlations as partial ones.
	Standard []float64 `json:"standard"`
}

func (e *Effects) fits(dim int) bool {
	return e == nil || len(e.Standard) == dim && engine.AllBelow(e.Members, dim)
}

// searchMarginal fits the population first, which needs no starting values, and lets the effects grow from there.
func (s *solution) searchMarginal(ctx context.Context) (err error) {
	if s.options.Profile {
		return option.Errorf("Profile", "a model with random effects has no profiles; its intervals already allow for few groups")
	}
	const finishingShare = 8 // one part in so many of the time is kept for the last evaluations
	began, opts := time.Now(), s.options.Search
	settings := mixed.Settings{Seed: engine.Branch(opts.Seed, opts.Shard.Index), Workers: parallel.Workers(opts.Workers), Bounds: s.problem.Bounds(),
		Stop: func() bool {
			return ctx.Err() != nil || opts.TimeLimit > 0 && time.Since(began) > opts.TimeLimit-opts.TimeLimit/finishingShare
		}}
	if opts.Bounds != nil {
		settings.Bounds = *opts.Bounds
	}
	population, err := s.fitPopulation(ctx, &settings)
	if population == nil {
		return err
	}
	if s.estimate, err = s.marginal.Fit(settings); err != nil {
		return err
	}
	e := s.estimate
	e.Evidence.Unchallenged = population.Status != langevin.Confirmed || !e.Converged || settings.Stop()
	s.Result = &langevin.Result{Minimum: e.Minimum, Others: e.Others, Evidence: e.Evidence, Chains: len(e.Ends), Agreeing: e.Evidence.Agreeing, Ends: e.Ends, Rows: e.Rows,
		AtBound: e.AtBound, Undetermined: e.Undetermined, Descent: langevin.LBFGS, Method: population.Method,
		Steps: population.Steps + e.Steps, GradientEvaluations: population.GradientEvaluations + e.Evaluations}
	if ctx.Err() != nil {
		s.Status = langevin.Interrupted
	} else if e.Evidence.Confirms() {
		s.Status = langevin.Confirmed
	}
	return ctx.Err()
}

func (s *solution) addMarginalStatistics(r *Result) {
	e, st := s.estimate, &r.Statistics
	s.responses, s.count, s.free = s.problem.Responses(), float64(r.Rows), len(s.marginal.Fixed)
	st.Errors, st.LogLikelihood, st.DOF = FromHessian, Number(e.LogLikelihood), r.Rows*len(s.responses)-s.free
	st.AIC, st.BIC = Number(2*s.free)-2*st.LogLikelihood, Number(math.Log(s.count)*float64(s.free))-2*st.LogLikelihood
	if s.isPlain() {
		sums := s.sumResiduals()
		st.RSS, st.RSquared = Number(sums.squares), Number(1-sums.squares/sums.total)
	}
	st.Effects = &Effects{Members: s.marginal.Effects, Groupings: []string{}, Nodes: e.Order, Exact: e.Order == 1 && e.Uncertainty == 0, Standard: e.Standard}
	for _, place := range s.marginal.Groupings {
		st.Effects.Groupings = append(st.Effects.Groupings, s.problem.Table().Names()[place])
	}
	if st.Factored = (*Factored)(e.Covariance); st.Factored == nil {
		return
	}
	s.propagate(r, e.Gradients, s.spanMarginal)
	if dim := len(s.X); dim <= mostDense {
		between := e.Covariance.Between(dim)
		for i, a := range e.Gradients {
			st.Covariance = append(st.Covariance, slices.Repeat([]Number{missing}, dim))
			for j, b := range e.Gradients[:i+1] {
				if (r.Parameters[i].Stderr + r.Parameters[j].Stderr).Exists() {
					st.Covariance[i][j] = Number(between(a, b))
					st.Covariance[j][i] = st.Covariance[i][j]
				}
			}
		}
	}
}

// spanMarginal sets an interval as for a balanced design, where maximum likelihood forgets the degree of freedom that the mean takes.
func (s *solution) spanMarginal(q *quantity) {
	const fewest = 2 // degrees of freedom
	value, stderr := float64(q.Value), float64(q.Stderr)
	_, isSpread := slices.BinarySearch(s.marginal.Spreads, q.slot)
	switch {
	case isSpread:
		ends := func(dof float64) (lower, upper float64) {
			at := func(tail float64) float64 { return math.Sqrt(dof / (2 * mathext.GammaIncRegInv((dof-1)/2, tail))) }
			return at((1 + coverage) / 2), at((1 - coverage) / 2)
		}
		// A scale that is poorly known is so because of the noise beside it, and is not χ² but a difference of two.
		const leastOwn = 4
		dof := value * value / (2 * stderr * stderr)
		lower, upper := ends(max(dof, leastOwn))
		if dof < leastOwn {
			lower, upper = 0, 1+(upper-1)*math.Sqrt(leastOwn/dof)/2
		}
		s.span(q, (lower-1)*value/stderr, (upper-1)*value/stderr)
	case slices.Contains(s.marginal.Correlations, q.slot):
		reach := normalQuantile * stderr / (1 - value*value)
		q.Lower, q.Upper = Number(math.Tanh(math.Atanh(value)-reach)), Number(math.Tanh(math.Atanh(value)+reach))
	case q.slot < len(s.X) && !math.IsInf(s.estimate.DOF[q.slot], 0):
		dof := max(s.estimate.DOF[q.slot], fewest)
		reach := studentQuantile(dof-1) * math.Sqrt(dof/(dof-1))
		s.span(q, -reach, reach)
	default:
		s.span(q, -normalQuantile, normalQuantile)
	}
}

func (s *solution) warnOfEffects(r *Result) {
	const tolerated, perEffect = 0.5, 1e-3
	switch {
	case s.obstacle != nil:
		r.warn(JointMode, nil, "the random effects cannot be integrated out, since %v. So this is the joint mode, whose scales are too small and whose likelihood is not the marginal one; sample has no such limit", s.obstacle)
	case s.estimate != nil && s.estimate.Uncertainty > tolerated+perEffect*float64(len(s.marginal.Effects)):
		r.warn(Approximate, nil, "the integral over the random effects did not settle, so the log likelihood may be off by %.1g, and the values with it; sample has no such limit", s.estimate.Uncertainty)
	}
}
