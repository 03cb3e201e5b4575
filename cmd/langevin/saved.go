package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/report"
)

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
