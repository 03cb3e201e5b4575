package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func plotCommand() *cobra.Command {
	var files fileFlags
	var wanted pictures
	var out string
	c := &cobra.Command{
		Use:     "plot RESULT [FILE...]",
		Short:   "Draw a saved result with its data",
		Example: `  langevin plot result.json data.csv --plot fit.pdf --log y --title 'Run 12'`,
		Args:    cobra.MinimumNArgs(1),
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		if isPage(out) {
			wanted.report = cmp.Or(out, wanted.report)
		} else {
			wanted.plot = out
		}
		if wanted.plot == "" && wanted.report == "" {
			return errors.New("name a file to draw in, with --plot or --report")
		}
		if err := cmp.Or(files.check(), wanted.check(), checkTargets(args, []*string{&wanted.plot, &wanted.report})); err != nil {
			return err
		}
		r, err := readResult(args[0])
		if err != nil {
			return blame("result", err)
		}
		t, err := readFitted(c, &files, args[1:], r)
		if err != nil {
			return blame("data", err)
		}
		return blame("output", wanted.write(c.Context(), r, t))
	}
	files.addFlags(c)
	wanted.addFlags(c)
	c.Flags().StringVar(&out, "out", "", "as --plot or --report, by the ending of the `file`")
	c.MarkFlagsMutuallyExclusive("out", "plot")
	c.MarkFlagsMutuallyExclusive("out", "report")
	return c
}

// readFitted reads all that a result's fit read, or nothing if that had no data.
func readFitted(c *cobra.Command, files *fileFlags, paths []string, r *fit.Result) (*table.Table, error) {
	switch {
	case len(r.Columns) == 0:
		return nil, nil
	case len(paths) == 0:
		return nil, errors.New("a result does not hold its data, so name the file that was fitted too")
	}
	m, err := model.Compile(r.Model, new(model.Options(r.Options)))
	if err != nil {
		return nil, err
	}
	opts := r.TableOptions()
	opts.Select = fit.Select(m, r.By)
	return files.readAll(c, paths, opts, usesFileColumn(r))
}
