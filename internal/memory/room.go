package memory

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"unsafe"
)

const (
	// stride is how much may be required between looks at the limits, so a small job never looks.
	stride = 16 << 20
	// spare is kept for the next stride, and for all that is allocated without asking.
	spare = 3 * stride
)

var unseen atomic.Int64 // bytes required since the last look

// governed holds the runtime's memory limit as the user set it, once Govern has been called.
var governed atomic.Pointer[int64]

// Govern lets Require lower the runtime's memory limit to what the system allows, so that
// garbage is collected before it gets the process killed. It is for main, not for a library.
func Govern() { governed.Store(new(debug.SetMemoryLimit(-1))) }

// A Shortage says that a job does not fit in memory.
type Shortage struct {
	Limit       string // what sets it
	Needed, Max int64  // bytes
}

func (s *Shortage) Error() string {
	return fmt.Sprintf("not enough memory: this needs at least %d MiB, and %s is %d MiB", s.Needed>>20+1, s.Limit, s.Max>>20)
}

// Require returns a [*Shortage] unless the process can take so many more bytes, under all
// of the limits on it. Call it just before any allocation that grows with the input.
func Require(bytes int64) error {
	if unseen.Add(bytes) < stride {
		return nil
	}
	unseen.Store(0)
	if shortage(bytes) == nil {
		return nil
	}
	debug.FreeOSMemory() // what is in the way may be garbage
	return shortage(bytes)
}

// Make is [Of], if there is room.
func Make[T any](cells int) ([]T, error) {
	if err := Require(int64(cells)*int64(unsafe.Sizeof(*new(T))) + 4*line); err != nil {
		return nil, err
	}
	return Of[T](cells), nil
}

// Grow makes room in *s for n more elements, if it can.
func Grow[S ~[]T, T any](s *S, n int) error {
	if cap(*s)-len(*s) >= n {
		return nil
	}
	size := int64(len(*s) + max(n, len(*s)/4)) // as append will choose
	err := Require(size * int64(unsafe.Sizeof((*s)[0])))
	if err == nil {
		*s = slices.Grow(*s, n)
	}
	return err
}

// A limit is a ceiling on some measure of the process's memory.
type limit struct {
	name      string
	used, max int64
}

func shortage(bytes int64) error {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	read := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	held, reusable := read(0)-read(1), read(1)
	if bytes > stride {
		reusable = 0 // the heap's gaps may all be too short
	}
	limits := systemLimits(held, reusable)
	chosen := debug.SetMemoryLimit(-1)
	if original := governed.Load(); original != nil {
		chosen = *original
		ceiling := chosen
		for _, l := range limits {
			ceiling = min(ceiling, held+max(l.max-l.used-spare, 0))
		}
		debug.SetMemoryLimit(ceiling)
	}
	for _, l := range append(limits, limit{"GOMEMLIMIT", held, chosen}) {
		if needed := l.used + bytes + spare; needed > l.max {
			return &Shortage{l.name, needed, l.max}
		}
	}
	return nil
}
