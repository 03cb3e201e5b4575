package disk

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
)

// A Stream is a file that is written over a long time. If an earlier file has its name, it
// grows under that name plus ".langevin-part" until Close. It is opened at its first use: a write
// begins it afresh, and a read takes up the one that an earlier process left.
type Stream struct {
	Path string
	file *os.File
	err  error // the first failure
	ours bool  // it has been written or cut, and not only looked at
}

func (s *Stream) draft() string { return resolve(s.Path) + ".langevin-part" }

func (s *Stream) create() (*os.File, error) {
	if file := standard(s.Path); file != nil {
		return file, nil
	}
	info, err := os.Stat(s.Path)
	if err == nil && !info.Mode().IsRegular() {
		return os.OpenFile(s.Path, os.O_WRONLY, 0)
	}
	os.Remove(s.draft()) // or it would be taken for this run's
	if err != nil {
		return os.Create(s.Path)
	}
	file, err := os.OpenFile(s.draft(), os.O_RDWR|os.O_CREATE, info.Mode().Perm())
	if err == nil {
		keepGroup(file, s.Path)
	}
	return file, err
}

func (s *Stream) reopen() (*os.File, error) {
	file, err := os.OpenFile(s.draft(), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return os.OpenFile(s.Path, os.O_RDWR, 0)
	}
	return file, err
}

func (s *Stream) Write(data []byte) (n int, err error) {
	if s.file == nil && s.err == nil {
		s.file, s.err = s.create()
	}
	if s.err == nil {
		s.ours = true
		n, s.err = s.file.Write(data)
	}
	return n, cannotWrite(s.Path, s.err)
}

func (s *Stream) Read(data []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = s.reopen(); err != nil {
			return 0, err
		}
	}
	return s.file.Read(data)
}

// Truncate cuts off what follows the part that was read.
func (s *Stream) Truncate(size int64) error {
	s.ours, s.err = true, s.file.Truncate(size)
	return cannotWrite(s.Path, s.err)
}

// Sync waits until what was written is on the disk.
func (s *Stream) Sync() error {
	if s.err == nil && !IsSpecial(s.Path) {
		s.err = s.file.Sync()
	}
	return cannotWrite(s.Path, s.err)
}

// Close gives the file its name, unless a write failed. It does not repeat that failure.
func (s *Stream) Close() error {
	if s.file == nil || s.file == os.Stdout || s.file == os.Stderr {
		return nil
	}
	if s.err != nil || !s.ours || s.file.Name() != s.draft() {
		return cannotWrite(s.Path, s.file.Close())
	}
	if err := cmp.Or(s.file.Sync(), s.file.Close()); err != nil {
		return cannotWrite(s.Path, err)
	}
	return cannotWrite(s.Path, os.Rename(s.draft(), resolve(s.Path)))
}
