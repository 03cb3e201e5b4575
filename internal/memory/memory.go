// Package memory allocates vectors the way the kernels like them, and says when there is no room for more.
package memory

import "unsafe"

const (
	line     = 64
	hugePage = 2 << 20
)

// Aligned returns zeros that start on a cache line and share none with other data.
// A long vector gets huge pages, where the system has them, since a batch of
// scattered rows otherwise misses the address cache on every one.
func Aligned(cells int) []float64 { return Of[float64](cells) }

// Of is Aligned for any kind of cell. Only one whose size is a power of two is aligned exactly.
func Of[T any](cells int) []T {
	size, boundary := int(unsafe.Sizeof(*new(T))), line
	if size*cells >= 2*hugePage {
		boundary = hugePage
	}
	padded := make([]T, cells+(boundary+line)/size)
	start := unsafe.Pointer(&padded[0])
	gap := int(-uintptr(start) % uintptr(boundary))
	if boundary == hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Add(start, gap)), size*cells))
	}
	return padded[gap/size:][:cells]
}
