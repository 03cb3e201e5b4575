//go:build !purego

package kernel

func best() instructionSet { return neon }
