//go:build !unix || !(amd64 || arm64) || purego

package native

const hasPages = false

func executable(_, _ []byte) []byte { return nil }

func release([]byte) {}

func call(_, _ uintptr, _ *float64, _ *uintptr, _ *float64, _ int) {}
