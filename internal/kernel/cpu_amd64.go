//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func best() instructionSet {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return portable
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasBMI2:
		return avx512
	default:
		return avx2
	}
}
