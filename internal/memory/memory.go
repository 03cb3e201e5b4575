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

// Of is Aligned for any kind of number.
func Of[T float64 | int32 | int](cells int) []T {
	size, boundary := int(unsafe.Sizeof(T(0))), line
	if size*cells >= 2*hugePage {
		boundary = hugePage
	}
	padded := make([]T, cells+(boundary+line)/size)
	skip := int(-uintptr(unsafe.Pointer(&padded[0]))%uintptr(boundary)) / size
	vector := padded[skip : skip+cells]
	if boundary == hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&vector[0])), size*cells))
	}
	return vector
}
