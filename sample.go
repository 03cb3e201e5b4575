package langevin

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/langevin/langevin/internal/census"
	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/sample"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/internal/store/checkpoint"
	"github.com/langevin/langevin/internal/store/job"
	"github.com/langevin/langevin/objective"
)

// SampleOptions are all optional.
type SampleOptions struct {
	// Options steer the search from which the chains start. Seed, Workers, Bounds and TimeLimit hold for the
	// sampling too, and Shard for the sampling alone. Method forces one of the paper's chains, which have no Metropolis step.
	Options
	// Beta is the inverse temperature. The default, the number of terms, gives the posterior where F is a mean negative log density.
	// Where F is a mean of squared residuals, the default estimates their noise instead, under a flat prior.
	Beta float64
	// Chains is 4 by default. Each takes Draws, 1000 by default, and more if the diagnostics need them.
	Chains, Draws int
	// Exact keeps full gradients and the Metropolis step however many terms there are.
	Exact bool
	// Drawing is told, one call at a time, how many draws each chain has, and is to have. In the warm-up it has 0.
	Drawing func(drawn, wanted int)
}

// Posterior is draws from exp(−βF), and how far to trust them.
type Posterior struct {
	// Status is Confirmed if the diagnostics pass. Otherwise Reason says why not.
	Status Status
	Reason string
	// Flaws are the parts of Reason that would stand if the draws were pooled with those of other shards.
	Flaws []string
	// Improper lists coordinates along which the mass is infinite. If there are any, there are no draws.
	Improper []int
	// Draws are by chain, then by draw, then by coordinate, and Marginals by coordinate. Both are nil if there are no draws.
	Draws     [][][]float64
	Marginals []Marginal
	// Best is the lowest minimum of F that the search found, and Modes are those with real mass. A forced Method cannot weigh several.
	Best  Minimum
	Modes []Mode
	// Aligned says that F has interchangeable terms, which each draw has in order.
	Aligned bool
	// OnPredictions says that Status rests on how the chains account for the terms, since the parameters of a network or a factorisation never mix.
	OnPredictions bool
	// Normal says that the terms were streamed, and that the draws are independent ones from a normal density, which agrees with the true one.
	Normal bool
	// Divergences counts the moves among the draws that were too unstable to follow.
	Divergences int

	// Method is zero if the chains had a Metropolis step, and Acceptance is NaN if they had none.
	// StepSize is in coordinates where the density is about a unit normal.
	Method                     Method
	Batch, Epoch               int
	Beta, StepSize, Acceptance float64
	Steps                      int64
	GradientEvaluations        int64 // of single terms, the search's included
	Elapsed                    time.Duration
}

// Marginal summarises the draws of one coordinate, with NaN for what they do not define. It has the Mean and SD;
// the quantiles Q025, Q05, Median, Q95 and Q975; RHat, BulkESS and TailESS, as in Vehtari et al. (2021);
// and MCSE, the Monte Carlo error of the mean.
type Marginal = diagnose.Marginal

// Mode is a peak X of the density, and the share Weight of the draws that lie around it.
type Mode = sample.Mode

// Sample draws from the density proportional to exp(−βF) within the bounds. Nil options work.
//
// If ctx ends first, it returns ctx's error together with the draws so far, if the search had ended.
func Sample(ctx context.Context, o Objective, opts *SampleOptions) (posterior *Posterior, err error) {
	defer engine.Guard(&err)
	began := time.Now()
	if opts == nil {
		opts = &SampleOptions{}
	}
	o, release := limited(ctx, o, opts.TimeLimit)
	defer release()
	problem, err := analyse(o, opts.Bounds)
	if err != nil {
		return nil, err
	}
	searching, err := opts.settings(problem.Dim)
	if err = cmp.Or(err, opts.checkAffordable(problem)); err != nil {
		return nil, err
	}
	if opts.MaxCalls != 0 || opts.Target != nil {
		return nil, errors.New("only Minimize takes MaxCalls and Target")
	}
	sampling, err := opts.sampling(problem, began)
	if err != nil {
		return nil, err
	}
	part, end, err := checkpoint.Begin(ctx, func() job.Description {
		return opts.describe("Sample", problem).With("beta", sampling.Beta).With("the number of chains", sampling.Chains).With("the number of draws", sampling.Draws).With("exact", opts.Exact)
	})
	if err != nil {
		return nil, err
	}
	defer end()
	searching.Checkpoint, sampling.Checkpoint = part.Child("modes"), part.Child("draws")
	begunWithModes := !searching.Checkpoint.IsEmpty() || !sampling.Checkpoint.IsEmpty()
	if problem.Whole != nil {
		posterior, err = sampleWhole(ctx, problem, searching, sampling)
	} else if problem.Redundant && !problem.Coupled && opts.Method == 0 && !opts.Exact && problem.N > 1 && !begunWithModes {
		sampling.Checkpoint = part.Child("ensemble")
		posterior, err = sampleEnsemble(ctx, problem, sampling)
	} else {
		posterior, err = sampleModes(ctx, o, problem, searching, sampling)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	posterior.Elapsed = time.Since(began)
	if ctx.Err() != nil {
		posterior.Status, posterior.Reason = Interrupted, "the run was cut short"
	}
	return posterior, ctx.Err()
}

func sampleWhole(ctx context.Context, problem engine.Problem, searching search.Settings, sampling sample.Settings) (*Posterior, error) {
	if sampling.Exact || sampling.Method != 0 || sampling.Freedom > 0 {
		return nil, engine.NeedsAllRows("a chain")
	}
	searching.Shard = 0
	best, err := search.Run(ctx, problem, searching)
	if err != nil {
		return nil, explainUndefined(problem, err)
	}
	r, err := sample.RunNormal(problem, best, sampling)
	if err != nil {
		return nil, err
	}
	posterior := newPosterior(problem, r)
	posterior.Best, posterior.Beta, posterior.Normal = best.Minimum, sampling.Beta, true
	posterior.GradientEvaluations += best.Gradients
	return posterior, nil
}

func sampleEnsemble(ctx context.Context, problem engine.Problem, sampling sample.Settings) (*Posterior, error) {
	r, best, err := sample.RunEnsemble(ctx, problem, sampling)
	if err != nil {
		return nil, err
	}
	posterior := newPosterior(problem, r)
	posterior.Best, posterior.Beta = best, sampling.Beta
	return posterior, nil
}

func sampleModes(ctx context.Context, o Objective, problem engine.Problem, searching search.Settings, sampling sample.Settings) (_ *Posterior, err error) {
	// Shards that took different copies of a mode would seem to disagree, so all make the same search.
	searching.Method, searching.TimeLimit, searching.Shard = 0, (sampling.TimeLimit+2)/3, 0
	searched, beta := problem, sampling.Beta
	if levels := sample.Levels(problem); levels != nil {
		if searched, err = analyse(o, sample.WithScalesHeld(problem, levels)); err != nil {
			return nil, err
		}
	}
	if sampling.Freedom > 0 {
		beta = 0
	}
	best, modes, err := census.Take(ctx, searched, searching, beta)
	if err = cmp.Or(ctx.Err(), explainUndefined(problem, err)); err != nil {
		return nil, err
	}
	if sampling.Freedom > 0 {
		if sampling.Beta = census.BetaOfSquares(problem, best.F); math.IsInf(sampling.Beta, 0) {
			return nil, option.Errorf("Beta", "the fit is exact, so its noise cannot be estimated; for noise of standard deviation σ, set beta to n/2σ²")
		}
	}
	r, err := sample.Run(ctx, problem, best, modes, sampling)
	if err != nil {
		return nil, err
	}
	posterior := newPosterior(problem, r)
	posterior.Best, posterior.Beta = best.Minimum, sampling.Beta
	posterior.GradientEvaluations += best.Gradients
	return posterior, nil
}

func (o *SampleOptions) sampling(p engine.Problem, began time.Time) (sample.Settings, error) {
	const defaultChains, mostChains, defaultDraws = 4, 1024, 1000
	s := sample.Settings{Seed: engine.Branch(o.Seed, o.Shard.Index), Workers: o.Workers, Chains: cmp.Or(o.Chains, defaultChains), Draws: cmp.Or(o.Draws, defaultDraws),
		Beta: cmp.Or(o.Beta, float64(p.Terms())), Method: o.Method, Exact: o.Exact, Progress: o.Drawing, Began: began, TimeLimit: o.TimeLimit}
	if o.Beta == 0 && p.Kind == objective.Residual {
		s.Freedom = float64(max(p.N-1, 1))
	}
	switch unsuited := cmp.Or(p.CheckHasVolume(), checkBatches(p, o.Method)); {
	case unsuited != nil:
		return s, unsuited
	case s.Freedom > 0 && p.Prior != nil:
		return s, errors.New("the noise of a sum of squares cannot be estimated beside a prior; give the log densities, with Terms")
	case s.Freedom > 0 && o.Method != 0 && o.Method != GLD:
		return s, option.Errorf("Beta", "batches cannot estimate the noise of a sum of squares; for noise of standard deviation σ, set beta to n/2σ²")
	case !(s.Beta > 0) || math.IsInf(s.Beta, 0):
		return s, option.Errorf("Beta", "beta must be finite and above 0, not %g", s.Beta)
	case s.Chains < 1 || s.Chains > mostChains:
		return s, option.Errorf("Chains", "there must be from 1 to %d chains, not %d", mostChains, s.Chains)
	case s.Draws < diagnose.FewestDraws:
		return s, option.Errorf("Draws", "a chain needs at least %d draws, not %d", diagnose.FewestDraws, s.Draws)
	case !p.Redundant && s.Draws > sample.MostNumbers/s.Chains/p.Dim:
		return s, option.Errorf("Draws", "%d chains of %d draws of %d parameters are more than the limit of %d numbers; ask for fewer", s.Chains, s.Draws, p.Dim, sample.MostNumbers)
	case o.Exact && o.Method != 0:
		return s, option.Errorf("Exact", "a forced method has no Metropolis step, so it cannot be exact")
	}
	return s, nil
}

func newPosterior(problem engine.Problem, r *sample.Result) *Posterior {
	p := &Posterior{Status: Confirmed, Improper: r.Improper, Aligned: r.Aligned, OnPredictions: r.OnPredictions, Divergences: r.Divergences,
		Method: r.Plan.Method, Batch: r.Plan.Batch, Epoch: r.Plan.Epoch, StepSize: r.StepSize, Acceptance: r.Acceptance,
		Steps: r.Steps, GradientEvaluations: r.Gradients}
	p.Draws, p.Marginals, p.Modes = r.Draws(len(r.Marginals)), r.Marginals, r.Modes
	var reasons, names []string
	for _, doubt := range r.Doubts {
		words := doubt.InWords(problem.ParameterName(doubt.Slot))
		reasons = append(reasons, words)
		if doubt.Lasts() {
			p.Flaws = append(p.Flaws, words)
		}
	}
	for _, slot := range r.Improper {
		names = append(names, problem.ParameterName(slot))
	}
	if names != nil {
		p.Acceptance, reasons = math.NaN(), []string{"the posterior is improper: its mass is infinite along " + strings.Join(names, ", ")}
	}
	if reasons != nil {
		p.Status, p.Reason = Unconfirmed, strings.Join(reasons, "; ")
	}
	return p
}
