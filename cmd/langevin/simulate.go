package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/report"
)

// A simulator is one call of simulate.
type simulator struct {
	files   fileFlags
	options fit.SimulateOptions
	outPath string
}

func simulateCommand() *cobra.Command {
	var s simulator
	c := &cobra.Command{
		Use:   "simulate RESULT FILE...",
		Short: "Draw new data from a saved fit or posterior, at the rows of a file, as CSV",
		Example: `  langevin fit 'y ~ u[site] + b*x; u ~ normal(m, s)' data.csv --out result.json
  langevin simulate result.json data.csv --count 200`,
		Args: cobra.MinimumNArgs(2),
		RunE: s.run,
	}
	s.files.addFlags(c)
	c.Flags().IntVar(&s.options.Count, "count", 1, "draw this `number` of data sets")
	c.Flags().BoolVar(&s.options.SameGroups, "same-groups", false, "keep the random effects of the groups that the fit saw")
	c.Flags().Uint64Var(&s.options.Seed, "seed", 1, "the `number` that picks the random draws")
	c.Flags().StringVar(&s.outPath, "out", "", "write the CSV to a `file`")
	return c
}

func (s *simulator) run(c *cobra.Command, args []string) error {
	if s.options.Count < 1 {
		return fmt.Errorf("--count must be 1 or more, but is %d", s.options.Count)
	}
	if err := cmp.Or(s.files.check(), checkTargets(expanded(args), []*string{&s.outPath})); err != nil {
		return err
	}
	result, err := readResult(args[0])
	if err != nil {
		return blame("result", err)
	}
	t, err := s.files.readAll(c, args[1:], result.TableOptions(), usesFileColumn(result))
	if err != nil {
		return blame("data", err)
	}
	var simulation *fit.Simulation
	err = untilInterrupted(c.Context(), func() (err error) {
		simulation, err = fit.Simulate(c.Context(), result, t, &s.options)
		return err
	})
	if err != nil {
		return blame("data", err)
	}
	write := func(w io.Writer) error { return report.SimulationCSV(w, result, t, simulation) }
	if s.outPath == "" {
		err = write(c.OutOrStdout())
	} else {
		err = disk.ReplaceBy(s.outPath, write)
	}
	notes := predictionNotes{rows: t.Len(), leftOut: t.Len() - len(simulation.Rows), skipped: t.Skipped() + len(t.Summaries())}
	for _, response := range simulation.Responses {
		if response.Censored {
			notes.meanings = append(notes.meanings, response.Name+" is drawn as it would be before any censoring")
		}
	}
	if err == nil {
		notes.tell(c.ErrOrStderr())
	}
	return blame("output", err)
}
