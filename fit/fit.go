package fit

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/mixed"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/spell"
	"github.com/langevin/langevin/model"
)

// Options are all optional.
type Options struct {
	// Search steers the search. [Start] builds its starting point from names.
	Search langevin.Options
	// AbsoluteSigma takes the model's Sigma column as it stands, and does not rescale the errors by the residuals.
	AbsoluteSigma bool
	// Profile finds each parameter's interval from the profile of the likelihood, and not from its curvature.
	Profile bool
	// REML maximises the restricted likelihood of a linear model with random effects.
	REML bool
}

// Start returns a point with the named values, and fill in its other coordinates.
func Start(p *model.Problem, values map[string]float64, fill float64) ([]float64, error) {
	names := p.Parameters()
	x, unused := slices.Repeat([]float64{fill}, len(names)), maps.Clone(values)
	for i, name := range names {
		if value, ok := values[name]; ok {
			x[i] = value
			delete(unused, name)
		}
	}
	if len(unused) > 0 {
		name, hint := slices.Min(slices.Collect(maps.Keys(unused))), "the parameters are "+list(names)
		if nearest := spell.Nearest(name, names); nearest != "" {
			hint = "did you mean " + nearest + "?"
		}
		return nil, option.Errorf("Start", "the start names %s, which is not a parameter; %s", name, hint)
	}
	return x, nil
}

// Minimize finds the global minimum of a problem, without the statistics of a fit.
// Nil options work. If ctx ends first, it returns ctx's error with the best so far, if any.
func Minimize(ctx context.Context, p *model.Problem, opts *Options) (*Result, error) {
	return solve(ctx, p, opts, false)
}

// Fit finds the global minimum of a problem, with standard errors, intervals and goodness of fit.
// Nil options work. If ctx ends first, it returns ctx's error with the best so far, if any.
func Fit(ctx context.Context, p *model.Problem, opts *Options) (*Result, error) {
	if p.Table() == nil {
		return nil, errors.New("a fit needs data; to minimise a function, use minimize")
	}
	return solve(ctx, p, opts, true)
}

// A solution is a minimum with the problem that it belongs to, whose robust scale is settled.
type solution struct {
	*langevin.Result
	problem        *model.Problem
	options        Options
	estimatesScale bool // of a robust loss

	// A fit with random effects has a marginal and an estimate, whose fixed parameters are those of its axes.
	marginal *mixed.Model
	estimate *mixed.Estimate
	fixed    []float64

	// These are set with the statistics.
	responses  []model.Response
	totals     *rowTotals
	count      float64     // of observations
	free       int         // parameters that the data determine
	axes       [][]float64 // of the curvature
	quantities []*quantity // that have errors
}

func solve(ctx context.Context, p *model.Problem, opts *Options, withStatistics bool) (_ *Result, err error) {
	defer engine.Guard(&err) // a pass over a stream can fail
	began := time.Now()
	s := solution{problem: p}
	if opts != nil {
		s.options = *opts
	}
	setup := p.Model().Options()
	if s.options.AbsoluteSigma && (!setup.StatesNoise() || setup.Loss != model.Squares) {
		return nil, option.Errorf("AbsoluteSigma", "absolute sigma needs a sigma column or a covariance, and no robust loss")
	}
	if s.options.Profile && p.Kind() == model.Expression {
		return nil, option.Errorf("Profile", "a profile needs a likelihood, so it cannot be made of a bare expression")
	}
	if withStatistics && setup.StatesNoise() && !s.options.AbsoluteSigma && !setup.Posterior && p.Kind() == model.Likelihood {
		if p, err = s.scaleSigmas(); err != nil {
			return nil, err
		}
	}
	s.estimatesScale = setup.Loss != model.Squares && setup.Scale == 0
	until, release := halt.After(ctx, s.options.Search.TimeLimit)
	defer release()
	s.problem = p.Describe().Until(until).(*model.Problem)
	if cause := halt.Try(func() { err = s.search(ctx, withStatistics) }); cause != nil {
		return nil, cause
	}
	if s.Result == nil {
		return nil, err
	}
	if err == nil && p.Table() != nil {
		if err := s.checkSwamping(); err != nil {
			return nil, err
		}
	}
	r := newResult("minimize", p, s.Minimum)
	r.Status, r.Options.Scale = s.Status, s.problem.Model().Options().Scale
	if withStatistics {
		r.Command = "fit"
	}
	err = s.describe(ctx, r, err)
	r.Search = Search{Descent: s.Descent, Method: s.Method, Forced: s.options.Search.Method != 0, Batch: s.Batch, Epoch: s.Epoch,
		Seed: s.options.Search.Seed, Chains: s.Chains, Agreeing: s.Agreeing,
		Steps: s.Steps, GradientEvaluations: s.GradientEvaluations, Seconds: time.Since(began).Seconds(), Ends: numbers(s.Ends[:min(len(s.Ends), mostEnds)])}
	r.Search.Passes, r.Shard.Shard = p.Passes(), s.options.Search.Shard
	if r.IsShard() && r.Status != langevin.Interrupted {
		r.Shard.Evidence = s.Evidence
	}
	if s.Rows < r.Rows {
		r.Search.Rows = s.Rows
	}
	return r, err
}

func (s *solution) search(ctx context.Context, withStatistics bool) (err error) {
	if withStatistics {
		s.marginal, err = s.problem.Marginal(s.options.Search.Bounds)
	}
	switch {
	case s.problem.IsStreamed() && (s.marginal != nil || err != nil):
		return engine.NeedsAllRows("a model with random effects")
	case err != nil:
		return err
	case s.marginal != nil:
		return s.searchMarginal(ctx)
	case s.options.REML:
		return option.Errorf("REML", "REML is for a fit with random effects, and this has none")
	case s.estimatesScale:
		return s.searchWithScale(ctx)
	}
	s.Result, err = langevin.Minimize(ctx, s.problem, &s.options.Search)
	return err
}

// describe adds the statistics and the warnings. It returns the error that cut the search short, or that cuts this short.
func (s *solution) describe(ctx context.Context, r *Result, err error) error {
	bare := *r
	bare.Parameters, bare.Definitions = slices.Clone(r.Parameters), slices.Clone(r.Definitions)
	cause := halt.Try(func() {
		if r.Command == "fit" {
			s.addStatistics(r)
		}
		if err == nil && s.estimate != nil {
			err = s.profileMarginal(ctx, r)
		} else if err == nil && s.quantities != nil {
			err = s.addIntervals(ctx, r)
		}
		if err == nil {
			s.warn(ctx, r)
		}
	})
	if cause != nil || errors.Is(err, halt.ErrOutOfTime) {
		*r, err = bare, ctx.Err()
		r.Status = langevin.Unconfirmed
		r.warn(NoErrors, nil, "the time ran out before the standard errors and intervals were found")
	}
	if err != nil {
		r.Status = langevin.Interrupted
	}
	return err
}

// scaleSigmas keeps the sigmas relative beside a prior, as they are without one. It carries any start over.
func (s *solution) scaleSigmas() (*model.Problem, error) {
	p, err := s.problem.WithRelativeSigma()
	if err != nil {
		return nil, err
	}
	if start, names := s.options.Search.Start, s.problem.Parameters(); len(start) == len(names) {
		values := map[string]float64{}
		for i, name := range names {
			values[name] = start[i]
		}
		s.options.Search.Start, err = Start(p, values, math.NaN())
	}
	s.problem = p
	return p, err
}

// residuals returns the weighted residuals of a curve over rows.
func residuals(p *model.Problem, c model.Curve, rows langevin.Rows) []float64 {
	r, weights := make([]float64, len(c.Observed)), p.Weights()
	for i := range r {
		r[i] = c.Observed[i] - c.Expected[i]
		if weights != nil {
			r[i] *= math.Sqrt(weights[rows.At(i)])
		}
	}
	return r
}
