package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

func fitCommand() *cobra.Command {
	var opts fit.Options
	c := searchCommand(&call{fitOptions: &opts}, fit.Fit, &opts)
	c.Use, c.Args = "fit MODEL FILE...", modelAndFile(true)
	c.Short = "Fit a model to a file, with standard errors and goodness of fit"
	c.Example = `  langevin fit 'y ~ a*exp(-b*x) + c' data.csv
  langevin fit 'y ~ c + sum(k=1..3, a[k]*exp(-((x - m[k])/s[k])^2))' spectrum.csv --sigma err
  langevin fit @model.txt data.csv --loss tukey --out result.json
  langevin fit problem.yaml`
	c.Flags().BoolVar(&opts.AbsoluteSigma, "absolute-sigma", false, "take --sigma or --covariance as it stands, and do not rescale the errors by the residuals")
	c.Flags().BoolVar(&opts.Profile, "profile", false, "find intervals from the profile likelihood")
	c.Flags().BoolVar(&opts.REML, "reml", false, "maximise the restricted likelihood of a linear model with random effects")
	return c
}

func minimizeCommand() *cobra.Command {
	c := searchCommand(new(call), fit.Minimize, new(fit.Options))
	c.Use, c.Args = "minimize MODEL [FILE]", modelAndFile(false)
	c.Short = "Find the global minimum of a function, or of a mean over a file's rows"
	c.Example = `  langevin minimize 'sum(i=1..10, x[i]^2 + 10 - 10*cos(2*pi*x[i])); -5.12 < x < 5.12'
  langevin minimize 'sigmoid(-y*dot(w, x1..x123)) + 1e-5*sum(w^2)' data.libsvm`
	return c
}

func searchCommand(k *call, solve func(context.Context, *model.Problem, *fit.Options) (*fit.Result, error), opts *fit.Options) *cobra.Command {
	c := &cobra.Command{RunE: func(c *cobra.Command, args []string) error {
		return k.answer(c, args, func(ctx context.Context, p *model.Problem, s share) (*fit.Result, error) {
			opts := *opts
			if err := k.steer(&opts.Search, p, s); err != nil {
				return nil, err
			}
			return solve(ctx, p, &opts)
		})
	}}
	k.addSearchFlags(c)
	k.out.addCSVFlag(c)
	c.Flags().TextVar(&opts.Search.Method, "method", langevin.Method(0), "force a `method`: gld, sgld or svrg-ld")
	return c
}
