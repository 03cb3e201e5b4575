package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

// output is the flags that say where a result goes.
type output struct {
	json, csv bool
	strict    bool
	path      string
	pictures  pictures
	// stream is the trace or the draws.
	stream disk.Stream
	// These have a value for each row at each stored draw.
	pointwise, replicates disk.Stream
	// table is what the pictures show.
	table *table.Table
}

func (out *output) addFlags(c *cobra.Command) {
	c.Flags().BoolVar(&out.json, "json", false, "print the result as JSON")
	c.Flags().StringVar(&out.path, "out", "", "save the result as JSON in a `file`, or the table of --csv in one that ends in .parquet")
}

func (out *output) addCSVFlag(c *cobra.Command) {
	c.Flags().BoolVar(&out.csv, "csv", false, "print the parameters as a CSV table")
	c.MarkFlagsMutuallyExclusive("csv", "json")
}

func (out *output) addStrictFlag(c *cobra.Command) {
	c.Flags().BoolVar(&out.strict, "strict", false, "exit with status 3 unless the result is confirmed")
}

func (out *output) addDrawsFlag(c *cobra.Command) {
	c.Flags().StringVar(&out.stream.Path, "save-draws", "", "write all the draws to a CSV `file`")
}

// writerOf returns nil for a stream that was not asked for.
func writerOf(stream *disk.Stream) io.Writer {
	if stream.Path == "" {
		return nil
	}
	return stream
}

// targets returns the names of the files to be written, with "" for one that was not asked for.
func (out *output) targets() []*string {
	return []*string{&out.path, &out.stream.Path, &out.pointwise.Path, &out.replicates.Path, &out.pictures.plot, &out.pictures.report}
}

// checkTargets finds, before any work is done, a target that cannot be written or that would overwrite a source.
func checkTargets(sources []string, targets []*string) error {
	for _, target := range targets {
		if *target == "" {
			continue
		}
		if i := slices.IndexFunc(sources, func(source string) bool { return disk.SameFile(source, *target) }); i >= 0 {
			return blame("output", fmt.Errorf("writing %s would overwrite %s, which this call also uses", *target, sources[i]))
		}
		if err := disk.CheckWritable(*target); err != nil {
			return blame("output", err)
		}
		if !disk.IsSpecial(*target) {
			sources = append(sources, *target)
		}
	}
	return nil
}

// deliver prints and saves a result, and then reports any error that came with it or in its place.
func (out *output) deliver(c *cobra.Command, r *fit.Result, err error) error {
	streamErr := errors.Join(out.stream.Close(), out.pointwise.Close(), out.replicates.Close())
	if r == nil {
		return blame("search", err)
	}
	if errors.Is(err, context.Canceled) {
		err = nil // the status tells of it
	}
	for _, g := range r.FailedGroups() {
		g.Error = asFlags.Replace(g.Error)
	}
	show := namingFlags(func(w io.Writer) error { return report.Text(w, r) })
	switch client := requestOf(c); {
	case client != nil && client.WantsMaps:
		show = func(w io.Writer) error { return writeMaps(w, r) }
	case client != nil:
		show(&client.text) // a builder cannot fail
	}
	if out.csv {
		show = func(w io.Writer) error { return report.CSV(w, r) }
	}
	// Each may fail without losing the others. Drawing comes last, since it may be slow enough to be cut short.
	printResult, saveErr := out.save(c, r.Write, func(w io.Writer) error { return report.Parquet(w, r) }, show)
	if out.pictures.areWanted() {
		signal.Ignore(syscall.SIGPIPE) // or a closed pipe would end the process first
	}
	printErr := printResult()
	if errors.Is(printErr, syscall.EPIPE) {
		printErr = nil
	}
	err = errors.Join(err, streamErr, saveErr, printErr, out.pictures.write(c.Context(), r, out.table))
	switch {
	case err != nil:
		fmt.Fprintln(c.ErrOrStderr(), "langevin:", asFlags.Replace(err.Error()))
		return verdict(exitFailed)
	case r.Status == langevin.Interrupted:
		return verdict(exitInterrupted)
	case out.strict && r.Status != langevin.Confirmed:
		return verdict(exitUnconfirmed)
	}
	return nil
}

// isParquet reports whether a path is for the table of --csv, and not for the result itself.
func isParquet(path string) bool { return strings.EqualFold(filepath.Ext(path), ".parquet") }

// save writes an answer's file if that was asked for. The function that it returns prints either its JSON or what show writes.
func (out *output) save(c *cobra.Command, asJSON, asParquet, show func(io.Writer) error) (printAnswer func() error, err error) {
	switch {
	case isParquet(out.path) && asParquet == nil:
		err = fmt.Errorf("%s has no table to write as Parquet; give --out a name that ends in .json", c.Name())
	case isParquet(out.path):
		err = disk.ReplaceBy(out.path, asParquet)
	case out.path != "":
		err = disk.ReplaceBy(out.path, asJSON)
	}
	if out.json {
		show = asJSON
	}
	return func() error { return show(c.OutOrStdout()) }, err
}
