//go:build !(amd64 || arm64) || purego

package kernel

func best() instructionSet { return portable }
