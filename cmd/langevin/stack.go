package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/table"
)

// fileColumn holds, for each row, the name of its file.
const fileColumn = "file"

func usesFileColumn(r *fit.Result) bool {
	return r.By == fileColumn || slices.Contains(r.Columns, fileColumn)
}

// readAll reads several files as one table, with a fileColumn. A single file gets that only if it is wanted, and not there already.
func (f *fileFlags) readAll(c *cobra.Command, paths []string, opts table.Options, wanted bool) (*table.Table, error) {
	isStacked, choose := len(paths) > 1, opts.Select
	var kept table.Selection
	opts.Select = func(names []string) (_ table.Selection, err error) {
		if isStacked = isStacked || wanted && !slices.Contains(names, fileColumn); !isStacked {
			return choose(names)
		}
		kept, err = choose(append(slices.Clip(names), fileColumn))
		kept = matching(kept, names, names)
		return kept, err
	}
	first, err := f.read(c, paths[0], opts)
	if err != nil || !isStacked {
		return first, err
	}
	opts.Select = func(names []string) (table.Selection, error) { return matching(kept, first.Names(), names), nil }
	opts.Axes = map[string]table.TimeAxis{}
	for col, name := range first.Names() {
		if axis, dated := first.Axis(col); dated {
			opts.Axes[name] = axis
		}
	}
	tables := []*table.Table{first}
	for _, path := range paths[1:] {
		t, err := f.read(c, path, opts)
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return table.Stack(fileColumn, fileLabels(paths), tables)
}

// matching returns the columns of one header that have the names of a selection from another.
func matching(s table.Selection, from, to []string) table.Selection {
	places := func(selected []int) (found []int) {
		for _, place := range selected {
			if place < len(from) && slices.Contains(to, from[place]) {
				found = append(found, slices.Index(to, from[place]))
			}
		}
		return slices.Sorted(slices.Values(found))
	}
	return table.Selection{Numbers: places(s.Numbers), Labels: places(s.Labels)}
}

// fileLabels returns the files' names without folder or ending, or their whole paths if that would make two alike.
func fileLabels(paths []string) (labels []string) {
	for _, path := range paths {
		name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".zst")
		name = strings.TrimSuffix(name, filepath.Ext(name))
		if slices.Contains(labels, name) {
			return paths
		}
		labels = append(labels, name)
	}
	return labels
}
