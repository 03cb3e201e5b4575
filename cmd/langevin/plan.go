package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/theory"
)

// savedPlan is the JSON of a plan. Points in it are in the order of Names.
type savedPlan struct {
	Format  int      `json:"format"`
	Command string   `json:"command"`
	Model   string   `json:"model"`
	Names   []string `json:"names"`
	Run     string   `json:"run,omitempty"`
	*theory.Plan
}

func planCommand() *cobra.Command {
	in := input{mayStartAtRandom: true}
	var out output
	var opts theory.Options
	var epsilon float64
	c := &cobra.Command{
		Use:   "plan MODEL [FILE] --epsilon ε",
		Short: "Estimate the paper's constants, and find settings with which run ends within ε of the minimum",
		Example: `  langevin plan '(x^2 - 1)^2 + 0.3*x' --epsilon 0.2
  langevin plan 'y ~ a*x + b' data.csv --epsilon 0.01 --method svrg-ld`,
		Args: modelAndFile(false),
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		switch {
		case !(epsilon > 0 && opts.Effort > 0) || math.IsInf(epsilon+opts.Effort, 0):
			return errors.New("--epsilon and --effort must be finite and above 0")
		case in.options.Loss != model.Squares && in.options.Scale == 0:
			return errors.New("run tunes nothing, so a plan with a robust --loss needs its --scale")
		}
		if err := checkTargets(in.sources(args), out.targets()); err != nil {
			return err
		}
		line := newProgressLine(c.ErrOrStderr())
		defer line.close()
		m, t, err := in.load(c, args, line)
		if err != nil {
			return err
		}
		p, err := m.Bind(t)
		if err != nil {
			return blame("model", err)
		}
		if opts.Start, err = in.startingPoint(p, 0); err != nil {
			return err
		}
		opts.Seed, opts.Workers, opts.RandomStart = in.seed, in.workers, in.startsAtRandom
		line.set(func() string { return "running pilot chains" })
		var plan *theory.Plan
		err = untilInterrupted(c.Context(), func() (err error) {
			plan, err = theory.NewPlan(c.Context(), p, epsilon, &opts)
			return err
		})
		line.close()
		if err != nil {
			return blame("search", err)
		}
		saved := savedPlan{Format: 1, Command: "plan", Model: p.Model().String(), Names: p.Parameters(), Plan: plan}
		if plan.Settings != nil {
			saved.Run = runLine(c, args, plan, saved.Names)
		}
		printPlan, err := out.save(c, saved.write, nil, saved.show)
		return blame("output", errors.Join(err, printPlan()))
	}
	in.addFlags(c, "the first point of the run (default: 0): random, or values")
	out.addFlags(c)
	flags := c.Flags()
	flags.Float64Var(&epsilon, "epsilon", 0, "the `gap` E F − F* to end within")
	flags.TextVar(&opts.Method, "method", langevin.Method(0), "force a `method`: gld, sgld or svrg-ld")
	flags.Float64Var(&opts.Effort, "effort", 1, "multiply the pilot chains' budget by a `factor`")
	c.MarkFlagRequired("epsilon")
	return c
}

func (s savedPlan) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(s)
}

func (s savedPlan) show(w io.Writer) error { return report.Plan(w, s.Plan, s.Names, s.Run) }

// runLine writes, for a POSIX shell, the call of run that carries out a plan on the same problem.
func runLine(c *cobra.Command, args []string, plan *theory.Plan, names []string) string {
	given := c.Flags()
	var flags []string
	add := func(name string, value any) { flags = append(flags, "--"+name, fmt.Sprint(value)) }
	var shared cobra.Command
	new(input).addFlags(&shared, "")
	given.Visit(func(flag *pflag.Flag) {
		if shared.Flag(flag.Name) != nil && !slices.Contains([]string{"set", "start", "seed", "workers"}, flag.Name) {
			add(flag.Name, flag.Value)
		}
	})
	sets, _ := given.GetStringArray("set")
	for _, set := range sets {
		add("set", set)
	}
	var start []string
	for i, v := range plan.Start {
		start = append(start, fmt.Sprint(names[i], "=", v))
	}
	if start != nil {
		add("start", strings.Join(start, ","))
	}
	s := plan.Settings
	add("method", s.Method)
	add("step-size", s.StepSize)
	add("beta", s.Beta)
	add("steps", s.Steps)
	if s.Batch > 0 {
		add("batch", s.Batch)
	}
	if s.Epoch > 0 {
		add("epoch", s.Epoch)
	}

	words := slices.Concat(args, flags)
	if slices.ContainsFunc(args, func(arg string) bool { return len(arg) > 1 && arg[0] == '-' }) {
		words = slices.Concat(flags, []string{"--"}, args)
	}
	plain := regexp.MustCompile(`^[\w@+,./-][\w@+,./=-]*$`)
	for i, word := range words {
		if !plain.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return "langevin run " + strings.Join(words, " ")
}
