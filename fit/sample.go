package fit

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/model"
)

// Marginal summarises the draws of one parameter or definition.
// The Parameter that holds it has their median, standard deviation, and 2.5% and 97.5% quantiles.
type Marginal struct {
	Mean Number `json:"mean"`
	SD   Number `json:"sd"`
	// Q5 and Q95 are the 5% and 95% quantiles.
	Q5      Number `json:"q5"`
	Q95     Number `json:"q95"`
	RHat    Number `json:"rhat"`
	BulkESS Number `json:"ess_bulk"`
	TailESS Number `json:"ess_tail"`
	MCSE    Number `json:"mcse"`
}

// Sampling describes a set of draws.
type Sampling struct {
	// Reason says why the status is not confirmed.
	Reason string `json:"reason,omitempty"`
	// Length is the number of draws in each chain, before thinning. It is 0 if the posterior is improper.
	Length      int `json:"length"`
	Divergences int `json:"divergences"`
	// Adjusted says that the chains had a Metropolis step, which accepted a share Acceptance of their moves.
	Adjusted   bool   `json:"adjusted"`
	Acceptance Number `json:"acceptance"`
	// Normal says that the table was streamed, and that the draws are from a normal density, which agrees with the true one.
	Normal bool `json:"normal,omitempty"`
	// Aligned says that the model has interchangeable terms, which each draw has in order.
	Aligned bool `json:"aligned,omitempty"`
	// OnPredictions says that those were judged, and not the parameters, which in a network or a factorisation never mix.
	OnPredictions bool `json:"on_predictions,omitempty"`
	// Modes lists those with real mass, if there is more than one.
	Modes []Mode `json:"modes,omitempty"`
	// Draws is an evenly thinned part of them, by chain, then by draw, then in the order of the parameters.
	Draws [][][]float64 `json:"draws"`
}

// Mode is a peak of the posterior, and the share of the draws that lie around it.
type Mode struct {
	Weight float64 `json:"weight"`
	// Values are in the order of the result's parameters.
	Values []float64 `json:"values"`
}

// The codes that only Sample gives.
const (
	Improper    Code = "improper"    // the posterior has infinite mass
	Divergences Code = "divergences" // some moves were too unstable to follow
)

// SampleOptions are all optional.
type SampleOptions struct {
	// Sampler steers langevin.Sample.
	Sampler langevin.SampleOptions
	// Save, if set, gets all the draws as CSV: .chain, .iteration, .draw, the parameters and the definitions.
	Save io.Writer
	// LOO asks for leave-one-out densities on any number of rows. Up to 1,000 they are found anyway.
	LOO bool
	// Pointwise, if set, gets each row's log likelihood at each stored draw as CSV: .chain, .iteration, log_lik[1] and so on.
	Pointwise io.Writer
	// Replicates, if set, gets new data from each stored draw in the same form, as y[1] and so on for a response y.
	Replicates io.Writer
}

// Sample draws from the posterior of a problem, whose model must be compiled with the option Posterior,
// or from exp(−βF) if Beta is set. Nil options work. If ctx ends first, it returns ctx's error with the draws so far, if any.
// If the draws cannot be saved, it returns that error with the result.
func Sample(ctx context.Context, p *model.Problem, opts *SampleOptions) (_ *Result, err error) {
	defer engine.Guard(&err) // a pass over a stream can fail
	if opts == nil {
		opts = &SampleOptions{}
	}
	hasLikelihood := opts.Sampler.Beta == 0 && p.Kind() == model.Likelihood && p.Table() != nil
	switch setup := p.Model().Options(); {
	case opts.Sampler.Beta == 0 && setup.Loss != model.Squares:
		return nil, option.Errorf("Loss", "a robust loss has no posterior; for heavy tails, write y ~ student_t(4, …, sigma)")
	case opts.Sampler.Beta == 0 && p.Kind() == model.LeastSquares:
		return nil, option.Errorf("Posterior", "a sum of squares has no posterior; compile the model with the option Posterior, or set Beta")
	case setup.Loss != model.Squares && setup.Scale == 0:
		return nil, option.Errorf("Scale", "to be sampled, a robust loss needs its scale")
	case p.IsStreamed() && (opts.LOO || opts.Pointwise != nil || opts.Replicates != nil):
		return nil, engine.NeedsAllRows("a figure for each row")
	case opts.Pointwise != nil && !hasLikelihood:
		return nil, option.Errorf("Pointwise", "only the posterior of a likelihood with data has a log likelihood for each row")
	case opts.Replicates != nil && !hasLikelihood:
		return nil, option.Errorf("Replicates", "only the posterior of a likelihood with data can replicate them")
	}
	until, release := halt.After(ctx, opts.Sampler.TimeLimit)
	defer release()
	limited := p.Describe().Until(until).(*model.Problem)
	posterior, err := langevin.Sample(ctx, limited, &opts.Sampler)
	if posterior == nil {
		return nil, err
	}
	r := newResult("sample", p, posterior.Best)
	r.Status, r.Sampling = posterior.Status, newSampling(posterior)
	r.Search = Search{Method: posterior.Method, Batch: posterior.Batch, Epoch: posterior.Epoch, StepSize: posterior.StepSize, Beta: Number(posterior.Beta),
		Seed: opts.Sampler.Seed, Steps: posterior.Steps, GradientEvaluations: posterior.GradientEvaluations, Seconds: posterior.Elapsed.Seconds()}
	r.warnOfImproper(posterior.Improper)
	r.warnOfDivergences()
	all := withDefinitions(p, posterior.Draws, len(r.Definitions))
	r.keepSome(all)
	marginals := slices.Repeat([]diagnose.Marginal{diagnose.Unknown()}, len(r.Parameters)+len(r.Definitions))
	copy(marginals, posterior.Marginals)
	copy(marginals[len(r.Parameters):], diagnose.Summarize(all.definitions, opts.Sampler.Workers))
	r.describe(marginals)
	if opts.Sampler.Shard.Count > 0 {
		r.Shard = Shard{Shard: opts.Sampler.Shard, Flaws: posterior.Flaws, Draws: pack(all)}
	}
	saveErr := r.saveDraws(opts.Save, all)
	if err == nil && r.Sampling.Length > 0 && hasLikelihood {
		if opts.LOO || opts.Pointwise != nil || opts.Replicates != nil { // what was asked for is worth the wait
			err = r.checkModel(ctx, p, posterior, opts)
		} else {
			halt.Try(func() { r.checkModel(until, limited, posterior, opts) })
			err = ctx.Err()
		}
	}
	r.Search.Passes = p.Passes()
	return r, cmp.Or(saveErr, err)
}

// checkModel gives the warnings of misfit that a fit would, and the leave-one-out densities.
func (r *Result) checkModel(ctx context.Context, p *model.Problem, posterior *langevin.Posterior, opts *SampleOptions) error {
	const fewRows = 1000
	if len(posterior.Modes) > 0 {
		heaviest := slices.MaxFunc(posterior.Modes, func(a, b langevin.Mode) int { return cmp.Compare(a.Weight, b.Weight) })
		s := solution{Result: &langevin.Result{Minimum: langevin.Minimum{X: heaviest.X}}, problem: p}
		as := *r
		as.Warnings = nil
		s.addStatistics(&as)
		if p.Describe().Levels == nil {
			as.warnOfMisfit(s.goodnessDOF(&as.Statistics), s.sparseness)
		} else {
			as.warnOfMisfitAt(p, posterior.Draws[0][len(posterior.Draws[0])-1])
		}
		s.checkResiduals(&as)
		r.Warnings = append(r.Warnings, as.Warnings...)
	}
	var err error
	if (opts.LOO || r.Rows <= fewRows) && !r.IsShard() && p.HasLeftOut() && !p.IsStreamed() {
		err = r.addLOO(ctx, p)
	}
	if opts.Pointwise != nil && err == nil {
		err = r.savePointwise(ctx, opts.Pointwise, p)
	}
	if opts.Replicates != nil && err == nil {
		err = r.saveReplicates(ctx, opts.Replicates, p.Seen())
	}
	return err
}

// warnOfMisfitAt is for a hierarchy, whose members use up no whole degrees of freedom. A draw leaves residuals like those of the truth.
func (r *Result) warnOfMisfitAt(p *model.Problem, draw []float64) {
	s := solution{Result: &langevin.Result{Minimum: langevin.Minimum{X: draw}}, problem: p}
	s.addStatistics(r)
	dof := s.goodnessDOF(&r.Statistics) + float64(s.free)
	r.ReducedChiSquared = r.Pearson / Number(dof)
	r.warnOfMisfit(dof, s.sparseness)
}

func newSampling(posterior *langevin.Posterior) Sampling {
	s := Sampling{Reason: posterior.Reason, Divergences: posterior.Divergences, Adjusted: posterior.Method == 0 && !posterior.Normal, Normal: posterior.Normal,
		Acceptance: Number(posterior.Acceptance), Aligned: posterior.Aligned, OnPredictions: posterior.OnPredictions}
	if len(posterior.Modes) > 1 {
		for _, m := range posterior.Modes {
			s.Modes = append(s.Modes, Mode{m.Weight, m.X})
		}
	}
	return s
}

func (r *Result) warnOfImproper(slots []int) {
	if names := r.names(slots); names != nil {
		r.warn(Improper, names, "the posterior is improper, so it has no summary; a prior or bounds on %s would give it one", list(names))
	}
}

func (r *Result) warnOfDivergences() {
	if count := r.Sampling.Divergences; count > 0 {
		r.warn(Divergences, nil, "%d %s; if a family has a prior other than normal whose scale is estimated, write each member as a mean plus that scale times z, with a prior on z",
			count, pick(count, "move diverged", "moves diverged"))
	}
}

// describe gives the parameters, and then the definitions, their marginals.
func (r *Result) describe(marginals []diagnose.Marginal) {
	for i := range r.Parameters {
		r.Parameters[i].describe(marginals[i])
	}
	for i := range r.Definitions {
		r.Definitions[i].describe(marginals[len(r.Parameters)+i])
	}
}

func (p *Parameter) describe(m diagnose.Marginal) {
	p.Value, p.Stderr, p.Lower, p.Upper = Number(m.Median), Number(m.SD), Number(m.Q025), Number(m.Q975)
	p.Marginal = Marginal{Mean: Number(m.Mean), SD: Number(m.SD), Q5: Number(m.Q05), Q95: Number(m.Q95),
		RHat: Number(m.RHat), BulkESS: Number(m.BulkESS), TailESS: Number(m.TailESS), MCSE: Number(m.MCSE)}
}
