package fit

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
)

// RunOptions say how to run one chain.
type RunOptions struct {
	Chain langevin.ChainOptions
	Steps int
	// Trace, if set, gets a CSV line for the start, for each step that is a multiple of Every (0 means 1), and for the last.
	Trace io.Writer
	Every int
}

// Run takes the steps of one of the paper's algorithms, and reports where they end.
// If ctx ends first, it returns ctx's error with the point reached.
func Run(ctx context.Context, p *model.Problem, opts RunOptions) (*Result, error) {
	if setup := p.Model().Options(); setup.Loss != model.Squares && setup.Scale == 0 {
		return nil, errors.New("a chain tunes nothing, so a robust loss needs its scale")
	}
	if opts.Steps < 0 || opts.Every < 0 {
		return nil, errors.New("a number of steps cannot be negative")
	}
	began := time.Now()
	chain, err := langevin.NewChain(p, opts.Chain)
	if err != nil {
		return nil, err
	}
	if opts.Trace == nil {
		err = chain.Run(ctx, opts.Steps)
	} else {
		err = trace(ctx, chain, p, opts)
	}
	seconds := time.Since(began).Seconds()
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	f, _ := chain.Value() // a model's evaluator fails only on wrong sizes
	r := newResult("run", p, langevin.Minimum{X: chain.X(), F: f})
	if r.Status = langevin.Done; err != nil {
		r.Status = langevin.Interrupted
	}
	c := opts.Chain
	r.Search = Search{Method: c.Method, Batch: c.Batch, Epoch: c.Epoch, StepSize: c.StepSize, Beta: Number(c.Beta), Seed: c.Seed, Chains: 1,
		Steps: int64(chain.Steps()), GradientEvaluations: chain.GradientEvaluations(), Seconds: seconds}
	return r, err
}

func trace(ctx context.Context, chain *langevin.Chain, p *model.Problem, opts RunOptions) (err error) {
	w := csv.NewWriter(opts.Trace)
	defer func() {
		if w.Flush(); w.Error() != nil {
			err = fmt.Errorf("writing the trace: %w", w.Error())
		}
	}()
	record := append([]string{"step", "gradient_evaluations", "objective"}, p.Parameters()...)
	for err = w.Write(record); err == nil; err = chain.Run(ctx, min(cmp.Or(opts.Every, 1), opts.Steps-chain.Steps())) {
		f, _ := chain.Value()
		record = append(record[:0], strconv.Itoa(chain.Steps()), strconv.FormatInt(chain.GradientEvaluations(), 10), strconv.FormatFloat(f, 'g', -1, 64))
		for _, v := range chain.X() {
			record = append(record, strconv.FormatFloat(v, 'g', -1, 64))
		}
		if err := w.Write(record); err != nil || chain.Steps() == opts.Steps {
			return err
		}
	}
	return err
}
