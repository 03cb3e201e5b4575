package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

// output is the flags that say where a result goes.
type output struct {
	json, csv bool
	strict    bool
	path      string
	pictures  pictures
	// table is what the pictures show.
	table *table.Table
}

func (out *output) addFlags(c *cobra.Command) {
	c.Flags().BoolVar(&out.json, "json", false, "print the result as JSON")
	c.Flags().StringVar(&out.path, "out", "", "save the result as JSON in a `file`")
}

// check refuses, before any work is done, outputs that could not be delivered.
func (out *output) check(sources []string, others ...string) error {
	if err := out.pictures.check(); err != nil {
		return err
	}
	return checkTargets(sources, slices.Concat([]string{out.path}, out.pictures.targets(), others)...)
}

// checkTargets finds, before any work is done, a target that cannot be written or that would overwrite a source.
func checkTargets(sources []string, targets ...string) error {
	for _, target := range targets {
		if target == "" {
			continue
		}
		existing, err := os.Stat(target)
		for _, source := range sources {
			if info, _ := os.Stat(source); err == nil && os.SameFile(existing, info) || filepath.Clean(source) == filepath.Clean(target) {
				return blame("output", fmt.Errorf("writing %s would overwrite %s, which this call also uses", target, source))
			}
		}
		sources = append(sources, target)
		if err == nil && existing.IsDir() {
			return blame("output", fmt.Errorf("cannot write %s: it is a folder", target))
		}
		if err == nil && !existing.Mode().IsRegular() {
			continue
		}
		probe, err := os.CreateTemp(filepath.Dir(target), ".langevin")
		if err != nil {
			return blame("output", fmt.Errorf("cannot write %s: %w", target, errors.Unwrap(err)))
		}
		probe.Close()
		os.Remove(probe.Name())
	}
	return nil
}

// save replaces a file whole or not at all. A device or a pipe is simply written to.
func save(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return maybe.WriteFile(path, data, 0o666)
}

// deliver prints and saves a result, or else passes on the error that there is in its place.
func (out *output) deliver(c *cobra.Command, r *fit.Result, err error) error {
	if r == nil {
		return blame("search", err)
	}
	var saved bytes.Buffer
	if out.json || out.path != "" {
		if err := r.Write(&saved); err != nil {
			return blame("output", err)
		}
	}
	// Either may fail without losing the other.
	var saveErr error
	if out.path != "" {
		saveErr = save(out.path, saved.Bytes())
	}
	switch {
	case out.json:
		_, err = saved.WriteTo(c.OutOrStdout())
	case out.csv:
		err = report.CSV(c.OutOrStdout(), r)
	default:
		err = report.Text(c.OutOrStdout(), r)
	}
	switch err = errors.Join(saveErr, err, out.pictures.write(r, out.table)); {
	case err != nil:
		fmt.Fprintln(c.ErrOrStderr(), "langevin:", err)
		return verdict(exitFailed)
	case r.Status == langevin.Interrupted:
		return verdict(exitInterrupted)
	case out.strict && r.Status != langevin.Confirmed:
		return verdict(exitUnconfirmed)
	}
	return nil
}
