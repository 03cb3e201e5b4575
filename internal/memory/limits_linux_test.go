package memory

import (
	"strings"
	"syscall"
	"testing"
)

func TestAddressSpace(t *testing.T) {
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &before); err != nil {
		t.Fatal(err)
	}
	mapped := readSizes("/proc/self/status").size("VmSize")
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: uint64(mapped) + 1<<30, Max: before.Max}); err != nil {
		t.Skip(err)
	}
	defer syscall.Setrlimit(syscall.RLIMIT_AS, &before)
	if _, err := Make[float64](1 << 23); err != nil {
		t.Error(err)
	}
	if _, err := Make[float64](1 << 27); err == nil || !strings.Contains(err.Error(), "ulimit -v") {
		t.Errorf("got %v", err)
	}
}
