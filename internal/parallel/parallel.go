// Package parallel shares numbered tasks among goroutines.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls do once for each task below count, on up to workers goroutines, of which
// the caller's is number 0. A panic in any of them is raised again in the caller's.
func For(count, workers int, do func(worker, task int)) {
	var next atomic.Int64
	var failure atomic.Value
	var running sync.WaitGroup
	type cause struct{ value any }
	work := func(worker int) {
		defer func() {
			if value := recover(); value != nil {
				next.Store(int64(count))
				failure.CompareAndSwap(nil, &cause{value})
			}
		}()
		for task := next.Add(1) - 1; task < int64(count); task = next.Add(1) - 1 {
			do(worker, int(task))
		}
	}
	for worker := 1; worker < min(workers, count); worker++ {
		running.Go(func() { work(worker) })
	}
	work(0)
	running.Wait()
	if c, ok := failure.Load().(*cause); ok {
		panic(c.value)
	}
}
