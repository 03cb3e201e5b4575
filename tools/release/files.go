package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// files holds contents by their paths, which have slashes.
type files map[string][]byte

// stamp is the time of every file in an archive, so that archives are reproducible.
var stamp = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// add reads the file or folder root/name, and keeps it as prefix/name.
func (f files) add(prefix, root, name string) error {
	source := os.DirFS(root)
	return fs.WalkDir(source, name, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			f[path.Join(prefix, name)], err = fs.ReadFile(source, name)
		}
		return err
	})
}

func (f files) save(folder string) error {
	for name, data := range f {
		name = filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, data, 0o666)); err != nil {
			return err
		}
	}
	return nil
}

// tarGzip packs the files inside one folder.
func (f files) tarGzip(folder string) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &tar.Header{Name: path.Join(folder, name), Size: int64(len(f[name])), Mode: 0o644, ModTime: stamp}
		if name == path.Base(command) {
			header.Mode = 0o755
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return packed.Bytes(), err
}

// zip is tarGzip for Windows.
func (f files) zip(folder string) ([]byte, error) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &zip.FileHeader{Name: path.Join(folder, name), Method: zip.Deflate, Modified: stamp}
		if path.Base(name) == path.Base(command) {
			header.SetMode(0o755)
		}
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f[name]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return packed.Bytes(), err
}
