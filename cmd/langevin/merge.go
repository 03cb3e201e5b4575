package main

import (
	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
)

func mergeCommand() *cobra.Command {
	var out output
	var opts fit.MergeOptions
	c := &cobra.Command{
		Use:   "merge RESULT...",
		Short: "Combine the shards of one job into one result",
		Example: `  mpirun -np 8 langevin fit @model.txt data.csv --shard auto --out 'part-{shard}.json'
  langevin merge part-*.json --out result.json`,
		Args: cobra.MinimumNArgs(1),
	}
	c.RunE = func(c *cobra.Command, paths []string) error {
		if err := checkTargets(paths, out.targets()); err != nil {
			return err
		}
		shards, err := readResults(paths)
		if err != nil {
			return err
		}
		opts.Save = writerOf(&out.stream)
		r, err := fit.Merge(paths, shards, &opts)
		return out.deliver(c, r, blame("result", err))
	}
	out.addFlags(c)
	out.addCSVFlag(c)
	out.addStrictFlag(c)
	out.addDrawsFlag(c)
	c.Flags().BoolVar(&opts.Partial, "partial", false, "go on although some shards are missing or unfinished")
	return c
}
