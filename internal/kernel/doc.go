// Package kernel is vector arithmetic, elementary and special functions, matrix
// products and random noise on float64 slices.
//
// Every kernel has versions for AVX-512, AVX2 and NEON, generated from one
// description in tools/kernelgen, and a twin in plain Go. The best that the
// processor runs is chosen at start-up; GODEBUG=cpu.avx512f=off or cpu.avx2=off
// lowers the choice, and the build tag purego leaves only the twins.
//
// An element-wise kernel works on len(dst) elements, at any alignment. Its output
// may be the very same slice as an input, but must not overlap one otherwise; the
// outputs of the other kernels must not overlap their inputs at all. No kernel
// allocates. Element-wise results, noise and Product are the same to the bit on
// every instruction set (NaN payloads aside); other sums differ in their order.
//
// Exp, Log, Pow, Sin, Cos and Tanh are within 2 ulp everywhere, and the other
// functions within a few, with the special cases of C99. Near the zeros of Lgamma
// and Digamma that error is absolute.
//
// Lengths and shapes are checked, but row indices and runs are trusted: the
// caller validates them once, and one out of range corrupts memory.
package kernel

//go:generate go run -C ../../tools ./kernelgen ../internal/kernel
