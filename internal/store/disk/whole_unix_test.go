//go:build !windows

package disk

import (
	"cmp"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFilesKeepTheirFoldersGroup(t *testing.T) {
	const shared, own = 4321, 4322
	folder := t.TempDir()
	if cmp.Or(os.Chown(folder, -1, shared), os.Chmod(folder, 0o770|os.ModeSetgid)) != nil {
		t.Skip("this user cannot give a folder another group")
	}
	path := filepath.Join(folder, "result")
	expect := func(want uint32, err error) {
		t.Helper()
		info, statErr := os.Stat(path)
		if err := cmp.Or(err, statErr); err != nil {
			t.Fatal(err)
		}
		if got := info.Sys().(*syscall.Stat_t).Gid; got != want {
			t.Errorf("the group is %d, want %d", got, want)
		}
	}
	expect(shared, Replace(path, nil))
	expect(own, cmp.Or(os.Chown(path, -1, own), Replace(path, nil)))
	stream := Stream{Path: path}
	_, err := stream.Write([]byte("draws"))
	expect(own, cmp.Or(err, stream.Close()))
}
