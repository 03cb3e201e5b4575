package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/model"
)

func runCommand() *cobra.Command {
	k := call{in: input{mayStartAtRandom: true}}
	var opts fit.RunOptions
	c := &cobra.Command{
		Use:   "run MODEL [FILE] --method M --step-size η --beta β --steps K",
		Short: "Run one chain of GLD, SGLD or SVRG-LD exactly as the paper prints it",
		Example: `  langevin run '(x^2 - 1)^2' --method gld --step-size 0.01 --beta 4 --steps 10000 --trace trace.csv
  langevin run 'y ~ a*x + b' data.csv --method svrg-ld --step-size 1e-3 --beta 1e4 --steps 5000 --batch 32 --epoch 50`,
		Args: modelAndFile(false),
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := checkRunFlags(c, opts, k.out.stream.Path, k.task.checkpoint); err != nil {
			return err
		}
		return k.answer(c, args, func(ctx context.Context, p *model.Problem, s share) (_ *fit.Result, err error) {
			s.line.close()
			if opts.Chain.Start, err = k.in.startingPoint(p, 0); err != nil {
				return nil, err
			}
			opts.Chain.RandomStart = k.in.startsAtRandom
			opts.Chain.Seed, opts.Chain.Workers, opts.Chain.Shard, opts.Trace = k.in.seed, s.workers, s.shard, writerOf(&k.out.stream)
			return fit.Run(ctx, p, opts)
		})
	}
	k.addFlags(c, "the first point (default: 0): random, or values")
	flags := c.Flags()
	flags.TextVar(&opts.Chain.Method, "method", langevin.Method(0), "the `algorithm`: gld, sgld or svrg-ld")
	flags.Lookup("method").DefValue = ""
	flags.Float64Var(&opts.Chain.StepSize, "step-size", 0, "the step size η")
	flags.Float64Var(&opts.Chain.Beta, "beta", 0, "the inverse temperature β; inf turns the noise off")
	flags.IntVar(&opts.Steps, "steps", 0, "the number of steps K")
	flags.IntVar(&opts.Chain.Batch, "batch", 0, "the batch size B, for sgld and svrg-ld")
	flags.IntVar(&opts.Chain.Epoch, "epoch", 0, "the steps L between snapshots, for svrg-ld")
	flags.StringVar(&k.out.stream.Path, "trace", "", "write the steps to a CSV `file`")
	flags.IntVar(&opts.Every, "every", 1, "trace only every `N`th step")
	for _, name := range [...]string{"method", "step-size", "beta", "steps"} {
		c.MarkFlagRequired(name)
	}
	return c
}

// checkRunFlags refuses a flag that would have no effect, and the lack of one that the method needs.
func checkRunFlags(c *cobra.Command, opts fit.RunOptions, tracePath, checkpoint string) error {
	given, method := c.Flags().Changed, opts.Chain.Method
	switch {
	case given("batch") != (method == langevin.SGLD || method == langevin.SVRGLD):
		return errors.New("--batch goes with sgld and svrg-ld, which need it")
	case given("epoch") != (method == langevin.SVRGLD):
		return errors.New("--epoch goes with svrg-ld, which needs it")
	case given("every") && (tracePath == "" || opts.Every < 1):
		return errors.New("--every goes with --trace, and is at least 1")
	case checkpoint != "" && disk.IsSpecial(tracePath):
		return errors.New("with --checkpoint, the trace must go to an ordinary file")
	}
	return nil
}
