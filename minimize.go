package langevin

import (
	"cmp"
	"context"
	"time"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/internal/store/checkpoint"
	"github.com/langevin/langevin/internal/store/job"
	"github.com/langevin/langevin/objective"
)

// Options are all optional.
type Options struct {
	// Seed picks the random streams. One seed gives one result on any number of
	// workers, unless the search is cut short by time.
	Seed uint64
	// Workers is the number of threads; 0 means all.
	Workers int
	// TimeLimit replaces the default budget, which is counted in work.
	TimeLimit time.Duration
	// MaxCalls limits those of a [BlackBox]. Without it or a TimeLimit, there may be 10,000 for each parameter.
	MaxCalls int
	// Target, unless nil, ends the search of a BlackBox at the first value that is as low.
	Target *float64
	// Method forces one gradient estimator. GLD also keeps the search from working on a sample of the terms.
	Method Method
	// Start is a hint, from which one chain begins. A NaN leaves that coordinate open.
	Start []float64
	// Bounds replace the objective's own, if it is Bounded.
	Bounds *Bounds
	// Shard makes this one task of several, whose results [Pool] combines. Only shard 0 takes the hint.
	Shard Shard
	// Progress is called, one call at a time, when a chain ends or finds a new low. It should be quick.
	Progress func(Progress)
}

// Progress is the state of a running search: the lowest F so far, which is +Inf at first; the Chains that
// have ended, and those Agreeing on the best minimum; and the share of the budget Spent, from 0 to 1.
type Progress = search.Progress

// Minimize searches for the global minimum of an objective. Nil options work.
//
// If ctx ends first, it returns ctx's error together with the best point so far, if there is one.
func Minimize(ctx context.Context, objective Objective, opts *Options) (result *Result, err error) {
	defer engine.Guard(&err)
	began := time.Now()
	if opts == nil {
		opts = &Options{}
	}
	objective, release := limited(ctx, objective, opts.TimeLimit)
	defer release()
	problem, err := analyse(objective, opts.Bounds)
	if err != nil {
		return nil, err
	}
	settings, err := opts.settings(problem.Dim)
	if err = cmp.Or(err, checkBatches(problem, opts.Method), opts.checkAffordable(problem), opts.checkLimits(problem)); err != nil {
		return nil, err
	}
	part, end, err := checkpoint.Begin(ctx, func() job.Description { return opts.describe("Minimize", problem) })
	if err != nil {
		return nil, err
	}
	defer end()
	settings.Checkpoint = part
	found, calls, err := opts.search(ctx, problem, settings)
	if err != nil {
		return nil, explainUndefined(problem, err)
	}
	result = newResult(found, time.Since(began))
	result.Calls = calls
	if problem.CountsCalls {
		result.Descent = TrustRegion
	}
	if _, ok := original(objective).(leastSquares); ok && problem.Prior == nil {
		result.Estimates = estimates(result, problem.N)
	}
	if ctx.Err() != nil {
		result.Status = Interrupted
	}
	return result, ctx.Err()
}

func (o *Options) settings(dim int) (search.Settings, error) {
	s := search.Settings{Seed: o.Seed, Workers: o.Workers, TimeLimit: o.TimeLimit, Method: o.Method, Start: o.Start, Shard: o.Shard.Index, Progress: o.Progress}
	switch {
	case o.Method > SVRGLD:
		return s, option.Errorf("Method", "unknown method %d", o.Method)
	case o.TimeLimit < 0:
		return s, option.Errorf("TimeLimit", "the time limit %v is negative", o.TimeLimit)
	}
	return s, cmp.Or(o.Shard.check(), checkStart(o.Start, dim))
}

// checkAffordable refuses nested integrals and the like, if the default budget could not pay for one descent.
func (o *Options) checkAffordable(p engine.Problem) error {
	const fewestGradients, fewestRows = 50, 1 << 14
	cost := p.Cost(min(p.N, fewestRows))
	if o.TimeLimit > 0 || fewestGradients*cost <= landscape.MostBudget || !engine.NewSum(p.NewEvaluator, Rows{Count: 1}, p.Dim, 1).IsApproximate() {
		return nil
	}
	return option.Errorf("TimeLimit", "one gradient of this model may take %.0f s, which is too long for the default budget; "+
		"use fewer rows or a closed form, or give Options.TimeLimit", cost/1e9)
}

// describe tells a call from any other with which it could not share a checkpoint.
func (o *Options) describe(call string, p engine.Problem) job.Description {
	d := job.Description{"the call": call}.With("the number of terms", p.N).With("the number of parameters", p.Dim)
	return d.With("the seed", o.Seed).With("the method", o.Method).With("the shard", o.Shard).With("the bounds", o.Bounds)
}

// limited returns an objective that gives up an evaluation soon after ctx or a time limit ends, if it can do that.
func limited(ctx context.Context, o Objective, limit time.Duration) (_ Objective, release func()) {
	described, ok := o.(objective.Described)
	if !ok || ctx.Done() == nil && limit == 0 {
		return o, func() {}
	}
	d := described.Describe()
	if d.Until == nil || engine.IsInherited(d, o) {
		return o, func() {}
	}
	until, release := halt.After(ctx, limit)
	return d.Until(until), release
}

// analyse resolves an objective, with its structure.
func analyse(o Objective, bounds *Bounds) (engine.Problem, error) {
	p, err := engine.Resolve(o, bounds)
	if err == nil {
		err = cmp.Or(checkGradientIsSet(o, p), p.Analyse())
	}
	return p, err
}
