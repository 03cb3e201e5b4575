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

func fitCommand() *cobra.Command {
	var opts fit.Options
	c := searchCommand(fit.Fit, &opts)
	c.Use, c.Args = "fit MODEL FILE", modelAndFile(true)
	c.Short = "Fit a model to a file, with standard errors and goodness of fit"
	c.Example = `  langevin fit 'y ~ a*exp(-b*x) + c' data.csv
  langevin fit 'y ~ c + sum(k=1..3, a[k]*exp(-((x - m[k])/s[k])^2))' spectrum.csv --sigma err
  langevin fit @model.txt data.csv --loss tukey --out result.json`
	c.Flags().BoolVar(&opts.AbsoluteSigma, "absolute-sigma", false, "take --sigma as it stands, and do not rescale the errors by the residuals")
	c.Flags().BoolVar(&opts.Profile, "profile", false, "find intervals from the profile likelihood")
	return c
}

func minimizeCommand() *cobra.Command {
	c := searchCommand(fit.Minimize, new(fit.Options))
	c.Use, c.Args = "minimize MODEL [FILE]", modelAndFile(false)
	c.Short = "Find the global minimum of a function, or of a mean over a file's rows"
	c.Example = `  langevin minimize 'sum(i=1..10, x[i]^2 + 10 - 10*cos(2*pi*x[i])); -5.12 < x < 5.12'
  langevin minimize 'sigmoid(-y*dot(w, x1..x123)) + 1e-5*sum(w^2)' data.libsvm`
	return c
}

type solver func(context.Context, *model.Problem, *fit.Options) (*fit.Result, error)

func searchCommand(solve solver, opts *fit.Options) *cobra.Command {
	var in input
	var out output
	c := &cobra.Command{RunE: func(c *cobra.Command, args []string) error {
		if opts.Search.TimeLimit < 0 {
			return errors.New("--time-limit cannot be negative")
		}
		if err := out.check(in.sources(args)); err != nil {
			return err
		}
		result, t, err := in.answer(c, args, func(ctx context.Context, p *model.Problem, workers int, line *progressLine) (r *fit.Result, err error) {
			opts := *opts
			opts.Search.Seed, opts.Search.Workers, opts.Search.Progress = in.seed, workers, line.searching()
			if opts.Search.Start, err = in.startingPoint(p, math.NaN()); err != nil {
				return nil, err
			}
			return solve(ctx, p, &opts)
		})
		out.table = t
		return out.deliver(c, result, err)
	}}
	in.addFlags(c, "a hint for the search")
	in.addGroupFlag(c)
	out.addFlags(c)
	out.pictures.addFlags(c)
	c.Flags().BoolVar(&out.csv, "csv", false, "print the parameters as a CSV table")
	c.MarkFlagsMutuallyExclusive("csv", "json")
	c.Flags().BoolVar(&out.strict, "strict", false, "exit with status 3 unless the result is confirmed")
	c.Flags().DurationVar(&opts.Search.TimeLimit, "time-limit", 0, "search for up to this long, such as 30s, in place of the default budget")
	c.Flags().TextVar(&opts.Search.Method, "method", langevin.Method(0), "force a `method`: gld, sgld or svrg-ld")
	return c
}
