package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
)

func runCommand() *cobra.Command {
	var in input
	var out output
	var opts fit.RunOptions
	var tracePath string
	c := &cobra.Command{
		Use:   "run MODEL [FILE] --method M --step-size η --beta β --steps K",
		Short: "Run one chain of GLD, SGLD or SVRG-LD exactly as the paper prints it",
		Example: `  langevin run '(x^2 - 1)^2' --method gld --step-size 0.01 --beta 4 --steps 10000 --trace trace.csv
  langevin run 'y ~ a*x + b' data.csv --method svrg-ld --step-size 1e-3 --beta 1e4 --steps 5000 --batch 32 --epoch 50`,
		Args: modelAndFile(false),
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := checkRunFlags(c, opts, tracePath); err != nil {
			return err
		}
		if err := checkTargets(in.sources(args), out.path, tracePath); err != nil {
			return err
		}
		line := newProgressLine(c.ErrOrStderr())
		p, err := in.problem(c, args, line)
		if line.close(); err != nil {
			return err
		}
		if opts.Chain.Start, err = in.startingPoint(p, 0); err != nil {
			return err
		}
		opts.Chain.Seed, opts.Chain.Workers = in.seed, in.workers
		trace := &lateFile{path: tracePath}
		if tracePath != "" {
			opts.Trace = trace
		}
		result, err := fit.Run(c.Context(), p, opts)
		if closeErr := trace.Close(); closeErr != nil {
			return blame("output", closeErr)
		}
		return out.deliver(c, result, err)
	}
	in.addFlags(c, "the first point (default: 0)")
	out.addFlags(c)
	flags := c.Flags()
	flags.TextVar(&opts.Chain.Method, "method", langevin.Method(0), "the `algorithm`: gld, sgld or svrg-ld")
	flags.Lookup("method").DefValue = ""
	flags.Float64Var(&opts.Chain.StepSize, "step-size", 0, "the step size η")
	flags.Float64Var(&opts.Chain.Beta, "beta", 0, "the inverse temperature β; inf turns the noise off")
	flags.IntVar(&opts.Steps, "steps", 0, "the number of steps K")
	flags.IntVar(&opts.Chain.Batch, "batch", 0, "the batch size B, for sgld and svrg-ld")
	flags.IntVar(&opts.Chain.Epoch, "epoch", 0, "the steps L between snapshots, for svrg-ld")
	flags.StringVar(&tracePath, "trace", "", "write the steps to a CSV `file`")
	flags.IntVar(&opts.Every, "every", 1, "trace only every `N`th step")
	for _, name := range [...]string{"method", "step-size", "beta", "steps"} {
		c.MarkFlagRequired(name)
	}
	return c
}

// checkRunFlags refuses a flag that would have no effect, and the lack of one that the method needs.
func checkRunFlags(c *cobra.Command, opts fit.RunOptions, tracePath string) error {
	given, method := c.Flags().Changed, opts.Chain.Method
	switch {
	case given("batch") != (method == langevin.SGLD || method == langevin.SVRGLD):
		return errors.New("--batch goes with sgld and svrg-ld, which need it")
	case given("epoch") != (method == langevin.SVRGLD):
		return errors.New("--epoch goes with svrg-ld, which needs it")
	case given("every") && (tracePath == "" || opts.Every < 1):
		return errors.New("--every goes with --trace, and is at least 1")
	}
	return nil
}

// A lateFile is created at its first write, so that a call which is refused leaves an earlier file whole.
type lateFile struct {
	path string
	file *os.File
}

func (f *lateFile) Write(data []byte) (n int, err error) {
	if f.file == nil {
		if f.file, err = os.Create(f.path); err != nil {
			return 0, err
		}
	}
	return f.file.Write(data)
}

func (f *lateFile) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}
