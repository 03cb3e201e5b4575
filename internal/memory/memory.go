// Package memory allocates vectors the way the kernels like them.
package memory

import "unsafe"

const (
	line     = 64
	hugePage = 2 << 20
)

// Aligned returns zeros that start on a cache line and share none with other data.
// A long vector gets huge pages, where the system has them, since a batch of
// scattered rows otherwise misses the address cache on every one.
func Aligned(cells int) []float64 {
	boundary := uintptr(line)
	if 8*cells >= 2*hugePage {
		boundary = hugePage
	}
	padded := make([]float64, cells+int(boundary+line)/8)
	skip := int(-uintptr(unsafe.Pointer(&padded[0])) % boundary / 8)
	vector := padded[skip : skip+cells]
	if boundary == hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&vector[0])), 8*cells))
	}
	return vector
}
