package kernel

// A Run is a stretch of a vector. A packed vector is some runs laid end to end.
// Neither the runs nor the length of the packed vector are checked.
type Run struct{ Start, Len int32 }

// Gather sets dst[i] = src[index[i]].
func Gather(dst, src []float64, index []int32) {
	for i, j := range index[:len(dst)] {
		dst[i] = src[j]
	}
}

// ScatterAdd adds src[i] to dst[index[i]], for each i in order. It is the adjoint of Gather.
func ScatterAdd(dst, src []float64, index []int32) {
	for i, j := range index[:len(src)] {
		dst[j] += src[i]
	}
}
