package memory

import (
	"errors"
	"runtime"
	"runtime/debug"
	"testing"
)

func TestMoreThanAnyMachineHas(t *testing.T) {
	if _, err := Make[float64](1 << 50); !errors.As(err, new(*Shortage)) {
		t.Errorf("got %v", err)
	}
}

func TestSmallRequestsAddUp(t *testing.T) {
	const limit = 160 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	for range 2 { // the first round's pieces are garbage in the second
		var pieces [][]byte
		for len(pieces) <= limit>>20 && Require(1<<20) == nil {
			pieces = append(pieces, make([]byte, 1<<20))
		}
		if held := len(pieces) << 20; held < limit/2 || held >= limit {
			t.Errorf("stopped at %d MiB of %d", held>>20, limit>>20)
		}
		runtime.KeepAlive(pieces)
	}
}

func TestGovern(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 60))
	defer governed.Store(nil)
	Govern()
	if err := Require(stride); err != nil || debug.SetMemoryLimit(-1) >= 1<<50 {
		t.Errorf("got %v, and a limit of %d", err, debug.SetMemoryLimit(-1))
	}
}
