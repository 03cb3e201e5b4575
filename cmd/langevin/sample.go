package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

func sampleCommand() *cobra.Command {
	var in input
	var out output
	var opts fit.SampleOptions
	var draws lateFile
	sampler := &opts.Sampler
	c := &cobra.Command{
		Use:   "sample MODEL [FILE]",
		Short: "Draw from a model's posterior, or from exp(−βF)",
		Example: `  langevin sample 'y ~ a*exp(-b*x) + c; b ~ lognormal(0, 1)' data.csv --save-draws draws.csv
  langevin sample '(x^2 - 1)^2' --beta 8`,
		Args: modelAndFile(false),
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := checkSampleFlags(c, sampler); err != nil {
			return err
		}
		if err := out.check(in.sources(args), draws.path); err != nil {
			return err
		}
		if in.options.Posterior = sampler.Beta == 0; draws.path != "" {
			opts.Save = &draws
		}
		result, t, err := in.answer(c, args, func(ctx context.Context, p *model.Problem, workers int, line *progressLine) (r *fit.Result, err error) {
			opts := opts
			s := &opts.Sampler
			s.Seed, s.Workers, s.Progress, s.Drawing = in.seed, workers, line.searching(), line.drawing()
			if s.Start, err = in.startingPoint(p, math.NaN()); err != nil {
				return nil, err
			}
			return fit.Sample(ctx, p, &opts)
		})
		if closeErr := draws.Close(); closeErr != nil {
			return blame("output", closeErr)
		}
		out.table = t
		return out.deliver(c, result, err)
	}
	in.addFlags(c, "a hint for the search")
	in.addGroupFlag(c)
	out.addFlags(c)
	out.pictures.addFlags(c)
	flags := c.Flags()
	flags.Float64Var(&sampler.Beta, "beta", 0, "draw from exp(−βF) at this β (default: the posterior)")
	flags.IntVar(&sampler.Chains, "chains", 4, "the number of chains")
	flags.IntVar(&sampler.Draws, "draws", 1000, "the draws of each chain; more are taken if the diagnostics need them")
	flags.StringVar(&draws.path, "save-draws", "", "write all the draws to a CSV `file`")
	flags.BoolVar(&sampler.Exact, "exact", false, "keep full gradients and the Metropolis step on a long table")
	flags.TextVar(&sampler.Method, "method", langevin.Method(0), "force an unadjusted `method`: gld, sgld or svrg-ld")
	flags.DurationVar(&sampler.TimeLimit, "time-limit", 0, "run for up to this long, such as 30s, in place of the default budget")
	flags.BoolVar(&out.strict, "strict", false, "exit with status 3 unless the result is confirmed")
	c.MarkFlagsMutuallyExclusive("exact", "method")
	c.MarkFlagsMutuallyExclusive("by", "save-draws")
	return c
}

// checkSampleFlags refuses a 0, which the library would take for its default.
func checkSampleFlags(c *cobra.Command, opts *langevin.SampleOptions) error {
	switch {
	case c.Flags().Changed("beta") && (!(opts.Beta > 0) || math.IsInf(opts.Beta, 0)):
		return errors.New("--beta must be finite and above 0")
	case opts.Chains < 1 || opts.Draws < 1:
		return errors.New("--chains and --draws must be above 0")
	case opts.TimeLimit < 0:
		return errors.New("--time-limit cannot be negative")
	}
	return nil
}

// drawing returns the sampler's callback, or nil if nobody is watching.
func (p *progressLine) drawing() func(drawn, wanted int) {
	if p.terminal == nil {
		return nil
	}
	began := time.Now()
	return func(drawn, wanted int) {
		now := time.Now()
		if drawn == 0 {
			began = now
			p.set(func() string { return "Warming up" })
			return
		}
		since := began
		p.set(func() string {
			return fmt.Sprintf("Drawing: %d of %d, about %v left", drawn, wanted, remaining(since, now, float64(drawn)/float64(wanted)))
		})
	}
}
