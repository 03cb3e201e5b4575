package fit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/store/checkpoint"
	"github.com/langevin/langevin/internal/store/job"
	"github.com/langevin/langevin/model"
)

// RunOptions say how to run one chain.
type RunOptions struct {
	Chain langevin.ChainOptions
	Steps int
	// Trace, if set, gets a CSV line for the start, for each step that is a multiple of Every (0 means 1), and for the last.
	// Under [langevin.WithCheckpoint] it must be a file, open at its start for reading and writing.
	Trace io.Writer
	Every int
}

// Run takes the steps of one of the paper's algorithms, and reports where they end.
// If ctx ends first, or the trace cannot be written, it returns that error with the point reached.
func Run(ctx context.Context, p *model.Problem, opts RunOptions) (*Result, error) {
	if setup := p.Model().Options(); setup.Loss != model.Squares && setup.Scale == 0 {
		return nil, option.Errorf("Scale", "a chain tunes nothing, so a robust loss needs its scale")
	}
	if opts.Steps < 0 {
		return nil, option.Errorf("Steps", "a number of steps cannot be negative")
	}
	if opts.Every < 0 {
		return nil, option.Errorf("Every", "a number of steps cannot be negative")
	}
	began, c := time.Now(), opts.Chain
	until, release := halt.After(ctx, 0)
	defer release()
	chain, err := langevin.NewChain(p.Describe().Until(until), c)
	if err != nil {
		return nil, err
	}
	part, end, err := checkpoint.Begin(ctx, opts.describe)
	if err != nil {
		return nil, err
	}
	defer end()
	start := slices.Clone(chain.X())
	run := runner{opts, chain, part, tracer{to: opts.Trace}}
	if err := run.start(p.Parameters()); err != nil {
		return nil, err
	}
	if err := run.takeSteps(ctx); err != nil {
		return nil, err
	}
	seconds := time.Since(began).Seconds()
	f, cause := chain.Value()
	if cause != nil && p.IsStreamed() && ctx.Err() == nil {
		return nil, cause
	} else if cause != nil { // it was abandoned
		f = math.NaN()
	}
	r := newResult("run", p, langevin.Minimum{X: chain.X(), F: f})
	r.Status, r.Shard.Shard = langevin.Done, c.Shard
	r.Search = Search{Method: c.Method, Batch: c.Batch, Epoch: c.Epoch, StepSize: c.StepSize, Beta: Number(c.Beta), Seed: c.Seed, Chains: 1,
		Steps: int64(chain.Steps()), GradientEvaluations: chain.GradientEvaluations(), Seconds: seconds}
	r.Search.Passes = p.Passes()
	if chain.Steps() < opts.Steps {
		r.Status, err = langevin.Interrupted, ctx.Err()
	}
	if r.Status == langevin.Done && opts.Steps > 0 && !c.RandomStart {
		r.warnOfSaddle(p.Describe().Until(until), c, start, chain)
	}
	if run.trace.err != nil {
		err = fmt.Errorf("writing the trace: %w", run.trace.err)
	}
	return r, err
}

// warnOfSaddle looks only if that adds little to the run.
func (r *Result) warnOfSaddle(o langevin.Objective, opts langevin.ChainOptions, start []float64, chain *langevin.Chain) {
	const unnoticed, thermal = 2e8, 10 // estimated nanoseconds, and temperatures
	var abandoned error
	defer engine.Guard(&abandoned)
	p, err := engine.Resolve(o, opts.Bounds)
	engine.Must(err)
	spent := p.Cost(p.N) * float64(chain.GradientEvaluations()) / float64(p.N)
	if assess.SaddleGradients*p.Cost(min(p.N, assess.SaddleRows)) > max(spent, unnoticed) {
		return
	}
	if assess.StaysOnSaddle(p, start, chain.X(), thermal/opts.Beta) {
		r.warn(Saddle, nil, "the chain began on a saddle and is still there: F falls on both sides, but the gradient along that line is 0, "+
			"and the noise is too weak. Use --start random, or a smaller beta")
	}
}

func (o RunOptions) describe() job.Description {
	c := o.Chain
	return job.Description{"the call": "Run"}.With("the method", c.Method).With("the step size", c.StepSize).With("beta", c.Beta).
		With("the batch", c.Batch).With("the epoch", c.Epoch).With("the start", c.Start).With("a random start", c.RandomStart).
		With("the bounds", c.Bounds).With("the seed", c.Seed).
		With("the shard", c.Shard).With("the number of steps", o.Steps).With("the trace's spacing", o.Every)
}

type runner struct {
	RunOptions
	chain *langevin.Chain
	part  *checkpoint.Part
	trace tracer
}

// start goes on from the checkpoint, or else begins the trace.
func (r *runner) start(names []string) error {
	if _, ok := r.Trace.(resumable); !ok && r.Trace != nil && r.part != nil {
		return option.Errorf("Trace", "with a checkpoint, the trace must go to a file")
	}
	var saved runRecord
	switch resumed, err := r.part.Load(&saved); {
	case err != nil:
		return err
	case resumed && (r.chain.UnmarshalBinary(saved.Chain) != nil || r.chain.Steps() > r.Steps):
		return r.part.Damaged()
	case resumed:
		return r.trace.rewind(saved.Trace)
	case r.Trace != nil:
		r.trace.pending = heading(append([]string{"step", "gradient_evaluations", "objective"}, names...)...)
		r.trace.add(r.chain)
	}
	return nil
}

func (r *runner) takeSteps(ctx context.Context) error {
	var ended atomic.Bool // far cheaper to ask than ctx
	ended.Store(ctx.Err() != nil)
	defer context.AfterFunc(ctx, func() { ended.Store(true) })()
	defer r.trace.flush()
	every := cmp.Or(r.Every, 1)
	for step := r.chain.Steps() + 1; step <= r.Steps && !ended.Load(); step++ {
		if err := r.chain.Step(); err != nil {
			return err
		}
		if r.Trace != nil && r.trace.err == nil && (step%every == 0 || step == r.Steps) {
			r.trace.add(r.chain)
		}
		if r.part.Due() {
			r.part.Offer(r.save)
		}
	}
	r.part.Offer(r.save)
	return nil
}

// save returns nothing once the trace has failed, so that a later run can still complete that.
func (r *runner) save() any {
	state, err := r.chain.MarshalBinary()
	if err != nil || !r.trace.secure() {
		return nil
	}
	return runRecord{state, r.trace.written}
}
