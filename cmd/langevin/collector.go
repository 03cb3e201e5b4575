package main

import (
	"os"
	"runtime/debug"
)

// How far the heap may grow between collections, in percent.
const (
	// A small fit then ends before the first collection, which would take a quarter of its time.
	usualGrowth = 200
	// Each group leaves garbage, and little stays live.
	growthWithGroups = 600
	// Long columns hold no pointers, so collecting often is cheap, and garbage never doubles them.
	growthWithLongColumns = 25
)

// allowGrowth sets that, unless the user has.
func allowGrowth(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// With so many rows, the data and the results of groups stay live, and the garbage must not be several times those.
const manyGroupedRows = 1 << 17
