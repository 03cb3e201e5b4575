//go:build !windows

package disk

import (
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// writeWhole drafts the file in its own folder, from which it may inherit a group and access lists.
func writeWhole(path string, write func(io.Writer) error) error {
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer draft.Cleanup()
	keepGroup(draft.File, path)
	if err := write(draft); err != nil {
		return err
	}
	return draft.CloseAtomicallyReplace()
}

// keepGroup gives a draft the group of the file that it will replace, if the user is in that group.
func keepGroup(draft *os.File, path string) {
	if info, err := os.Stat(path); err == nil {
		draft.Chown(-1, int(info.Sys().(*syscall.Stat_t).Gid))
	}
}
