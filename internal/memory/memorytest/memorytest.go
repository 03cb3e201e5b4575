// Package memorytest measures memory for tests.
package memorytest

import "runtime"

// Allocated returns the bytes that the whole process allocates while do runs, garbage included.
func Allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
