//go:build cgo

package main

import (
	"math"
	"os"
	"syscall"
)

// Where a C compiler is installed, Go links the C library for package net, which pflag imports. That library takes 64 MiB of
// address space for each thread while it can, and leaves none for the next one's stack. It reads its setting only as a process starts.
func init() {
	const arenas = "MALLOC_ARENA_MAX"
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) == nil && limit.Cur < math.MaxInt64 && os.Getenv(arenas) == "" {
		syscall.Exec("/proc/self/exe", os.Args, append(os.Environ(), arenas+"=1")) // if that fails, this process goes on
	}
}
