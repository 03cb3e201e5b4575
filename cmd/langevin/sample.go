package main

import (
	"context"
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

func sampleCommand() *cobra.Command {
	var k call
	var opts fit.SampleOptions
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
		k.in.options.Posterior = sampler.Beta == 0
		return k.answer(c, args, func(ctx context.Context, p *model.Problem, s share) (*fit.Result, error) {
			opts := opts
			if err := k.steer(&opts.Sampler.Options, p, s); err != nil {
				return nil, err
			}
			opts.Save, opts.Sampler.Drawing = writerOf(&k.out.stream), s.line.drawing()
			opts.Pointwise, opts.Replicates = writerOf(&k.out.pointwise), writerOf(&k.out.replicates)
			return fit.Sample(ctx, p, &opts)
		})
	}
	k.addSearchFlags(c)
	k.out.addDrawsFlag(c)
	flags := c.Flags()
	flags.Float64Var(&sampler.Beta, "beta", 0, "draw from exp(−βF) at this β (default: the posterior)")
	flags.IntVar(&sampler.Chains, "chains", 4, "the number of chains")
	flags.IntVar(&sampler.Draws, "draws", 1000, "the draws of each chain; more are taken if the diagnostics need them")
	flags.BoolVar(&opts.LOO, "loo", false, "find leave-one-out densities, for compare, even on more than 1,000 rows")
	flags.StringVar(&k.out.pointwise.Path, "save-log-lik", "", "write each row's log likelihood at each stored draw to a CSV `file`")
	flags.StringVar(&k.out.replicates.Path, "save-replicates", "", "write new data, simulated from each stored draw, to a CSV `file`")
	flags.BoolVar(&sampler.Exact, "exact", false, "keep full gradients and the Metropolis step on a long table")
	flags.TextVar(&sampler.Method, "method", langevin.Method(0), "force an unadjusted `method`: gld, sgld or svrg-ld")
	c.MarkFlagsMutuallyExclusive("exact", "method")
	for _, byRow := range []string{"save-log-lik", "save-replicates"} {
		c.MarkFlagsMutuallyExclusive(byRow, "by")
		c.MarkFlagsMutuallyExclusive(byRow, "beta")
	}
	return c
}

// checkSampleFlags refuses a 0, which the library would take for its default.
func checkSampleFlags(c *cobra.Command, opts *langevin.SampleOptions) error {
	switch {
	case c.Flags().Changed("beta") && (!(opts.Beta > 0) || math.IsInf(opts.Beta, 0)):
		return errors.New("--beta must be finite and above 0")
	case c.Flags().Changed("by") && c.Flags().Changed("save-draws"):
		return errors.New("--save-draws holds one sample, so it cannot go with --by; pick a group with --where")
	case opts.Chains < 1 || opts.Draws < 1:
		return errors.New("--chains and --draws must be above 0")
	}
	return nil
}
