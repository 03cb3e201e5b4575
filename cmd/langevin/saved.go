package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

func predictCommand() *cobra.Command {
	var files fileFlags
	var where, solve, outPath string
	c := &cobra.Command{
		Use:   "predict RESULT FILE...",
		Short: "Evaluate a saved result on new rows, with 95% bands, as CSV",
		Example: `  langevin fit 'y ~ a*exp(-b*x) + c' data.csv --where 'x < 8' --out result.json
  langevin predict result.json data.csv --where 'x >= 8'
  langevin predict result.json readings.csv --solve x`,
		Args: cobra.MinimumNArgs(2),
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := files.check(); err != nil {
			return err
		}
		if err := checkTargets(expanded(args), []*string{&outPath}); err != nil {
			return err
		}
		r, err := readResult(args[0])
		if err != nil {
			return blame("result", err)
		}
		t, err := readForPrediction(c, &files, args[1:], r, where)
		if err != nil {
			return blame("data", err)
		}
		if skipped := t.Skipped() + len(t.Summaries()); skipped > 0 {
			fmt.Fprintf(c.ErrOrStderr(), "lines passed over as titles, units, comments or statistics: %d\n", skipped)
		}
		var write func(io.Writer) error
		err = untilInterrupted(c.Context(), func() (err error) {
			write, err = predict(c, r, t, solve)
			return err
		})
		if err != nil {
			return blame("data", err)
		}
		if outPath == "" {
			return blame("output", write(c.OutOrStdout()))
		}
		var text bytes.Buffer
		write(&text) // a buffer cannot fail
		return blame("output", disk.Replace(outPath, text.Bytes()))
	}
	files.addFlags(c)
	c.Flags().StringVar(&where, "where", "", "predict only the rows that meet a `condition`")
	c.Flags().StringVar(&solve, "solve", "", "from each row's response, find the value of a `column`, with its interval")
	c.Flags().StringVar(&outPath, "out", "", "write the CSV to a `file`")
	return c
}

// predict tells of any rows that have no answer, and returns a way to write the CSV.
func predict(c *cobra.Command, r *fit.Result, t *table.Table, solve string) (write func(io.Writer) error, err error) {
	if solve != "" {
		readings, err := fit.Solve(c.Context(), r, t, solve)
		if unsolved := slices.DeleteFunc(slices.Clone(readings), func(r fit.Reading) bool { return r.Outcome == fit.Solved }); len(unsolved) > 0 {
			fmt.Fprintf(c.ErrOrStderr(), "%d of %d rows have no single solution among the fitted values; see the column outcome\n", len(unsolved), len(readings))
		}
		return func(w io.Writer) error { return report.ReadingsCSV(w, r, t, solve, readings) }, err
	}
	p, err := fit.Predict(c.Context(), r, t)
	if err != nil {
		return nil, err
	}
	if left := t.Len() - len(p.Rows); left > 0 {
		fmt.Fprintf(c.ErrOrStderr(), "%d of %d rows lack a predictor or a fit, and were left out\n", left, t.Len())
	}
	for _, curve := range p.Curves {
		if curve.Meaning != "" || strings.HasPrefix(curve.Name, "log(") {
			fmt.Fprintf(c.ErrOrStderr(), "the curve is that of %s, and is its %s\n", curve.Name, cmp.Or(curve.Meaning, "mean"))
		}
	}
	if p.Classes != nil && !math.IsNaN(p.Classes.Accuracy) {
		fmt.Fprintf(c.ErrOrStderr(), "accuracy %.4f\n", p.Classes.Accuracy)
	}
	return func(w io.Writer) error { return report.PredictionCSV(w, r, t, p) }, nil
}

func readForPrediction(c *cobra.Command, files *fileFlags, paths []string, r *fit.Result, where string) (*table.Table, error) {
	opts, byFile := r.TableOptions(), usesFileColumn(r)
	if where == "" {
		return files.readAll(c, paths, opts, byFile)
	}
	if r.Schema.Joined && where != r.Options.Where {
		return nil, errors.New("the model's rows depend on one another, so --where would change those that it keeps; predict them all, and choose among the output")
	}
	condition, err := model.CompileCondition(where)
	if err != nil {
		return nil, err
	}
	forResult := opts.Select
	opts.Select = func(names []string) (table.Selection, error) {
		first, _ := forResult(names)
		return condition.Select(names, first)
	}
	t, err := files.readAll(c, paths, opts, byFile)
	if err != nil {
		return nil, err
	}
	return condition.Filter(t)
}

func compareCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "compare RESULT...",
		Short: "Rank fits to the same rows by AIC and BIC, with an F test where it applies",
		Example: `  langevin fit @peaks.txt data.csv --set N=2 --out two.json
  langevin fit @peaks.txt data.csv --set N=3 --out three.json
  langevin compare two.json three.json`,
		Args: cobra.MinimumNArgs(2),
	}
	c.RunE = func(c *cobra.Command, paths []string) error {
		results, err := readResults(paths)
		if err != nil {
			return err
		}
		comparison, err := fit.Compare(paths, results)
		if err != nil {
			return blame("result", err)
		}
		if client := requestOf(c); client != nil {
			report.Comparison(&client.text, comparison) // a builder cannot fail
		}
		if asJSON {
			return blame("output", comparison.Write(c.OutOrStdout()))
		}
		return blame("output", report.Comparison(c.OutOrStdout(), comparison))
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	return c
}

func readResults(paths []string) ([]*fit.Result, error) {
	results, failures := make([]*fit.Result, len(paths)), make([]error, len(paths))
	parallel.For(len(paths), parallel.Workers(0), func(_, i int) { results[i], failures[i] = readResult(paths[i]) })
	if err := cmp.Or(failures...); err != nil {
		return nil, blame("result", err)
	}
	return results, nil
}

func readResult(path string) (*fit.Result, error) {
	const limit = 1 << 30
	if isParquet(path) {
		return nil, fmt.Errorf("%s: a Parquet file holds only a table of numbers; to use a result again, save it under a name that ends in .json", path)
	}
	text, err := readText(path, limit)
	if err != nil {
		return nil, err
	}
	saved, err := fit.Read(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return saved, nil
}
