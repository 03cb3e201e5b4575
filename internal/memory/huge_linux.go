package memory

import "syscall"

func adviseHuge(pages []byte) {
	_ = syscall.Madvise(pages, syscall.MADV_HUGEPAGE) // only a hint
}
