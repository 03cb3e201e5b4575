package disk

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
)

// writeWhole drafts the file in its own folder, and renames it. renameio offers nothing on Windows.
func writeWhole(path string, write func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	err = write(draft)
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func keepGroup(*os.File, string) {}
