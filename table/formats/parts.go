package formats

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/langevin/langevin/table"
)

// Parts lists the files of one table, in order of name: a file, all those in and below a folder, or all that match a pattern.
// In a folder it passes over names that start with _ or a dot. Each subfolder named key=value gives its files a column.
func Parts(path string) (parts []table.Part, err error) {
	matches, root := []string{path}, path
	if _, err := os.Stat(path); err != nil {
		wildcard := strings.IndexAny(path, "*?[")
		if wildcard < 0 {
			return nil, err
		}
		if matches, err = filepath.Glob(path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		root = filepath.Dir(path[:wildcard] + "*")
	}
	for _, match := range matches {
		if match != path && isHidden(filepath.Base(match)) && !isHidden(filepath.Base(path)) {
			continue
		}
		if parts, err = appendParts(parts, root, match); err != nil {
			return nil, err
		}
	}
	if parts == nil {
		return nil, fmt.Errorf("%s has no files", path)
	}
	return parts, nil
}

func isHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// appendParts follows links, as far as the system will.
func appendParts(parts []table.Part, root, path string) ([]table.Part, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		read := func(ctx context.Context, opts *table.Options) (*table.Table, error) { return ReadFile(ctx, path, opts) }
		return append(parts, table.Part{Name: path, Constants: constantsOf(root, path), Read: read}), nil
	}
	var entries []fs.DirEntry
	if entries, err = os.ReadDir(path); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		if parts, err = appendParts(parts, root, filepath.Join(path, entry.Name())); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// constantsOf reads the folders between a root and a file as Hive and Arrow write them.
func constantsOf(root, path string) (constants []table.Constant) {
	const null = "__HIVE_DEFAULT_PARTITION__"
	below, err := filepath.Rel(root, filepath.Dir(path))
	if err != nil {
		return nil
	}
	for folder := range strings.SplitSeq(filepath.ToSlash(below), "/") {
		key, value, isPair := strings.Cut(folder, "=")
		if !isPair || key == "" {
			continue
		}
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == null {
			value = ""
		}
		constants = append(constants, table.Constant{Name: key, Value: value})
	}
	return constants
}
