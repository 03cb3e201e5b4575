//go:build unix

package main

import (
	"math"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/langevin/langevin/bench/internal/command"
)

// cpuTime is that of all threads, so collecting garbage and spinning count.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// seconds returns the CPU time of one call, in the quickest of some batches of calls.
func seconds(work func(), patience time.Duration) float64 {
	runtime.GC()
	best, calls := math.Inf(1), 1
	for spent := time.Duration(0); spent <= patience; {
		began := cpuTime()
		for range calls {
			work()
		}
		took := cpuTime() - began
		spent += took
		if took <= patience/8 {
			calls *= 2 // too short to trust the clock
		} else {
			best = min(best, took.Seconds()/float64(calls))
		}
		if math.IsInf(best, 1) {
			spent = 0
		}
	}
	return best
}

// processSeconds returns the median CPU time of some runs of a program.
func processSeconds(program command.Program, args []string, patience time.Duration) float64 {
	var runs []time.Duration
	for spent := time.Duration(0); spent <= patience; spent += runs[len(runs)-1] {
		runs = append(runs, must(program.Run(nil, args...)))
	}
	slices.Sort(runs)
	return runs[(len(runs)-1)/2].Seconds()
}
