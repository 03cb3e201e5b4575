package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/store/job"
	"github.com/langevin/langevin/model"
)

// A call is what fit, minimize, sample and run have in common: a problem in, and a result out.
type call struct {
	in          input
	task        task
	out         output
	timeLimit   time.Duration
	printsModel bool
	// fitOptions are set for fit, whose groups the library can then take side by side.
	fitOptions *fit.Options
}

func (k *call) addFlags(c *cobra.Command, startUsage string) {
	k.in.addFlags(c, startUsage)
	k.task.addFlags(c)
	k.out.addFlags(c)
	addStreamFlag(c, &k.in.streams)
}

// addSearchFlags is addFlags for the commands that begin with a search.
func (k *call) addSearchFlags(c *cobra.Command) {
	k.addFlags(c, "a hint for the search")
	k.out.addStrictFlag(c)
	k.out.pictures.addFlags(c)
	c.Flags().BoolVar(&k.printsModel, "print-model", false, "print the model, such as the translation of a PEtab problem, and stop")
	c.Flags().StringVar(&k.in.by, "by", "", "give a separate result for each value of a `column`")
	c.Flags().DurationVar(&k.timeLimit, "time-limit", 0, "work for up to this long, such as 30s, in place of the default budget")
}

// A share is the means for solving one problem: the whole, or one of its groups.
type share struct {
	workers   int
	timeLimit time.Duration
	shard     langevin.Shard
	line      *progressLine
}

// steer completes the options of a search.
func (k *call) steer(opts *langevin.Options, p *model.Problem, s share) (err error) {
	opts.Seed, opts.Workers, opts.Shard, opts.Progress = k.in.seed, s.workers, s.shard, s.line.searching()
	opts.TimeLimit = s.timeLimit
	opts.Start, err = k.in.startingPoint(p, math.NaN())
	return err
}

type solver func(context.Context, *model.Problem, share) (*fit.Result, error)

// answer checks the outputs, loads the problem, solves it, and delivers the result.
func (k *call) answer(c *cobra.Command, args []string, solve solver) error {
	if k.timeLimit < 0 {
		return errors.New("--time-limit cannot be negative")
	}
	targets := append(k.out.targets(), &k.task.checkpoint)
	if err := cmp.Or(k.task.prepare(targets), k.task.checkVacant(k.out.path), k.out.pictures.check()); err != nil {
		return err
	}
	if isParquet(k.out.path) && k.task.shardText != "" {
		return blame("output", errors.New("merge needs each shard as JSON; give the name that ends in .parquet to the --out of merge"))
	}
	if err := checkTargets(k.in.sources(args), targets); err != nil {
		return err
	}
	line := newProgressLine(c.ErrOrStderr())
	defer line.close()
	l, err := k.loadProblem(c, args, line)
	if err != nil {
		return err
	}
	if k.printsModel {
		line.close()
		_, err := fmt.Fprintln(c.OutOrStdout(), strings.TrimSpace(l.model.String()))
		return err
	}
	r, err := k.task.do(c.Context(), func() job.Description { return k.in.describe(c, l) }, func(ctx context.Context) (*fit.Result, error) {
		if k.in.by != "" && l.cluster != nil {
			return k.solveSpreadGroups(ctx, c, l)
		}
		if k.in.by != "" {
			return k.solveGroups(ctx, l, line, solve)
		}
		k.out.table = l.problem.Seen()
		return solve(ctx, l.problem, share{k.in.workers, k.timeLimit, k.task.shard, line})
	})
	line.close()
	return k.out.deliver(c, r, err)
}

func (k *call) solveGroups(ctx context.Context, l loaded, line *progressLine, solve solver) (*fit.Result, error) {
	m, t := l.model, l.table
	if t != nil && t.Len() < manyGroupedRows {
		allowGrowth(growthWithGroups)
	}
	k.out.table = t
	opts := fit.GroupOptions{By: k.in.by, Compact: true, Workers: k.in.workers, Shard: k.task.shard, Progress: line.counting()}
	opts.Options = new(fit.Options)
	if k.fitOptions != nil {
		*opts.Options, opts.Start = *k.fitOptions, k.in.startValues
	} else {
		opts.Solve = func(ctx context.Context, p *model.Problem, workers int) (*fit.Result, error) {
			return solve(ctx, p, share{workers: workers, timeLimit: halt.Share(ctx), line: new(progressLine)})
		}
	}
	opts.Options.Search.Seed, opts.Options.Search.TimeLimit = k.in.seed, k.timeLimit
	if l.stream != nil {
		opts.Progress = nil // the pass shows how far it is
		return fit.ByGroupOfStream(ctx, m, l.stream, opts)
	}
	return fit.ByGroup(ctx, m, t, opts)
}
