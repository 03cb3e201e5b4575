package main

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

func predictCommand() *cobra.Command {
	var files fileFlags
	var where, outPath string
	c := &cobra.Command{
		Use:   "predict RESULT FILE",
		Short: "Evaluate a saved result on new rows, with 95% bands, as CSV",
		Example: `  langevin fit 'y ~ a*exp(-b*x) + c' data.csv --where 'x < 8' --out result.json
  langevin predict result.json data.csv --where 'x >= 8'`,
		Args: cobra.ExactArgs(2),
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := files.check(); err != nil {
			return err
		}
		if err := checkTargets(args, []*string{&outPath}); err != nil {
			return err
		}
		r, err := readResult(args[0])
		if err != nil {
			return blame("result", err)
		}
		t, err := readForPrediction(c, &files, args[1], r, where)
		if err != nil {
			return blame("data", err)
		}
		p, err := fit.Predict(c.Context(), r, t)
		if err != nil {
			return blame("data", err)
		}
		if left := t.Len() - len(p.Rows); left > 0 {
			fmt.Fprintf(c.ErrOrStderr(), "%d of %d rows lack a predictor or a fit, and were left out\n", left, t.Len())
		}
		if p.Classes != nil && !math.IsNaN(p.Classes.Accuracy) {
			fmt.Fprintf(c.ErrOrStderr(), "accuracy %.4f\n", p.Classes.Accuracy)
		}
		if outPath == "" {
			return blame("output", report.PredictionCSV(c.OutOrStdout(), r, t, p))
		}
		var text bytes.Buffer
		report.PredictionCSV(&text, r, t, p) // a buffer cannot fail
		return blame("output", disk.Replace(outPath, text.Bytes()))
	}
	files.addFlags(c)
	c.Flags().StringVar(&where, "where", "", "predict only the rows that meet a `condition`")
	c.Flags().StringVar(&outPath, "out", "", "write the CSV to a `file`")
	return c
}

func readForPrediction(c *cobra.Command, files *fileFlags, path string, r *fit.Result, where string) (*table.Table, error) {
	opts := r.TableOptions()
	if where == "" {
		return files.read(c, path, opts)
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
	t, err := files.read(c, path, opts)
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
		if asJSON {
			return blame("output", comparison.Write(c.OutOrStdout()))
		}
		return blame("output", report.Comparison(c.OutOrStdout(), comparison))
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	return c
}

func readResults(paths []string) (results []*fit.Result, err error) {
	for _, path := range paths {
		r, err := readResult(path)
		if err != nil {
			return nil, blame("result", err)
		}
		results = append(results, r)
	}
	return results, nil
}

func readResult(path string) (*fit.Result, error) {
	const limit = 1 << 30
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
