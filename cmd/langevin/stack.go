package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/table/formats"
)

// fileColumn holds, for each row, the name of its file.
const fileColumn = "file"

func usesFileColumn(r *fit.Result) bool {
	return r.By == fileColumn || slices.Contains(r.Columns, fileColumn)
}

// isOneFile reports whether some arguments name neither several files, nor a folder or a pattern.
func isOneFile(paths []string) bool { return len(paths) == 1 && !hasParts(paths[0]) }

func hasParts(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || err != nil && strings.ContainsAny(path, "*?[")
}

// readAll reads files as one table. Several get a fileColumn. A single one gets that only if it is wanted, and not there already.
func (f *fileFlags) readAll(c *cobra.Command, paths []string, opts table.Options, wanted bool) (*table.Table, error) {
	if !isOneFile(paths) {
		rows, err := f.open(c, paths, opts)
		if err != nil {
			return nil, err
		}
		return rows.ReadAll(c.Context())
	}
	choose := opts.Select
	opts.Select = func(names []string) (table.Selection, error) {
		if wanted = wanted && !slices.Contains(names, fileColumn); !wanted {
			return choose(names)
		}
		kept, err := choose(append(slices.Clip(names), fileColumn))
		isAdded := func(place int) bool { return place == len(names) }
		return table.Selection{Numbers: slices.DeleteFunc(kept.Numbers, isAdded), Labels: slices.DeleteFunc(kept.Labels, isAdded)}, err
	}
	t, err := f.read(c, paths[0], opts)
	if err != nil || !wanted {
		return t, err
	}
	return table.Stack(fileColumn, fileLabels(paths), []*table.Table{t})
}

// open returns the parts of one folder, pattern or file, or else several files with a fileColumn.
func (f *fileFlags) open(c *cobra.Command, paths []string, opts table.Options) (*table.Stream, error) {
	if err := f.apply(&opts); err != nil {
		return nil, err
	}
	if len(paths) == 1 {
		parts, err := formats.Parts(paths[0])
		if err != nil {
			return nil, err
		}
		return table.NewStream(parts, opts)
	}
	var parts []table.Part
	for i, label := range fileLabels(paths) {
		if hasParts(paths[i]) {
			return nil, fmt.Errorf("%s is a folder or a pattern, which must be the only data; name its files instead", paths[i])
		}
		read := func(_ context.Context, opts *table.Options) (*table.Table, error) { return f.read(c, paths[i], *opts) }
		parts = append(parts, table.Part{Name: paths[i], Constants: []table.Constant{{Name: fileColumn, Value: label}}, Read: read})
	}
	rows, err := table.NewStream(parts, opts)
	if err == nil {
		rows.Separate = true
	}
	return rows, err
}

// canReadAgain reports whether no argument is a pipe.
func canReadAgain(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return path == "-" || disk.IsSpecial(path) && !hasParts(path) })
}

// expanded replaces each folder or pattern by its files.
func expanded(paths []string) (files []string) {
	for _, path := range paths {
		if !hasParts(path) {
			files = append(files, path)
			continue
		}
		parts, _ := formats.Parts(path) // any fault is told when they are read
		for _, part := range parts {
			files = append(files, part.Name)
		}
	}
	return files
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
