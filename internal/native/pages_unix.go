//go:build unix && (amd64 || arm64) && !purego

package native

import "golang.org/x/sys/unix"

const hasPages = true

// executable returns pages that hold some constants and then some code, or nil.
func executable(pool, text []byte) []byte {
	pages, err := unix.Mmap(-1, 0, len(pool)+len(text), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil
	}
	copy(pages[copy(pages, pool):], text)
	if unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC) != nil { // on Arm this also brings the cache of instructions up to date
		release(pages)
		return nil
	}
	return pages
}

func release(pages []byte) { unix.Munmap(pages) }

// call jumps to a routine, which returns to the caller of call.
//
//go:noescape
func call(routine, pool uintptr, cells *float64, ends *uintptr, frame *float64, left int)
