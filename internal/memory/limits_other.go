//go:build !linux

package memory

import system "github.com/pbnjay/memory"

func systemLimits(held, _ int64) []limit {
	if total := system.TotalMemory(); total > 0 {
		return []limit{{"the machine's memory", held, int64(total)}}
	}
	return nil
}
