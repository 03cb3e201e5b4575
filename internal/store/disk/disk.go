// Package disk writes files so that a crash or a full disk costs nothing that was there before.
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes a file whole or not at all. A device or a pipe is simply written to.
func Replace(path string, data []byte) error {
	return ReplaceBy(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// ReplaceBy is Replace for what a function writes.
func ReplaceBy(path string, write func(io.Writer) error) error {
	if IsSpecial(path) {
		stream := Stream{Path: path}
		err := write(&stream)
		return cmp.Or(err, stream.Close())
	}
	return cannotWrite(path, writeWhole(resolve(path), write))
}

// IsSpecial reports whether path names something other than an ordinary file, such as a device.
func IsSpecial(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() || standard(path) != nil
}

// standard returns the process's output or error stream, if path names it. Whatever lies behind that must be neither opened afresh nor replaced.
func standard(path string) *os.File {
	if path == "-" {
		return os.Stdout
	}
	info, _ := os.Stat(path)
	for _, file := range [...]*os.File{os.Stdout, os.Stderr} {
		if own, err := file.Stat(); err == nil && os.SameFile(info, own) {
			return file
		}
	}
	return nil
}

// CheckWritable finds out whether a file could be written, and changes nothing.
func CheckWritable(path string) error {
	switch info, err := os.Stat(path); {
	case standard(path) != nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return cannotWrite(path, err)
	case info.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder", path)
	case !info.Mode().IsRegular():
		return nil
	case info.Mode().Perm()&0o222 == 0: // a rename would get past this
		return fmt.Errorf("cannot write %s: it is read-only", path)
	}
	folder, name := filepath.Split(resolve(path))
	probe, err := os.CreateTemp(filepath.Clean(folder), "."+name)
	if err != nil {
		return cannotWrite(path, err)
	}
	probe.Close()
	return os.Remove(probe.Name())
}

// SameFile reports whether two paths name one file, which need not exist yet.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	if firstErr == nil || secondErr == nil || filepath.Dir(a) == a {
		return os.SameFile(first, second)
	}
	return filepath.Base(a) == filepath.Base(b) && SameFile(filepath.Dir(a), filepath.Dir(b))
}

// resolve follows links, so that a rename replaces what they point to, or creates it.
func resolve(path string) string {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, _ := filepath.EvalSymlinks(filepath.Dir(path)); !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return path
}

// cannotWrite names the file that the user knows, in place of a temporary one.
func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner := (*fs.PathError)(nil); errors.As(err, &inner) {
		err = inner.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
