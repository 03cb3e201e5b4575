// Package parallel shares numbered tasks among goroutines.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns asked, or the number of cores if that is not positive.
func Workers(asked int) int {
	if asked <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return asked
}

// For calls do once for each task below count, on up to workers goroutines, of which
// the caller's is number 0. A panic in any of them is raised again in the caller's, as a *Panic.
func For(count, workers int, do func(worker, task int)) { NewTeam(min(count, workers), do).Run(count) }

// Team is For, prepared so that it can be repeated without allocating.
type Team struct {
	do      func(worker, task int)
	helpers []func()
	count   int64
	next    atomic.Int64
	failure atomic.Pointer[Panic]
	running sync.WaitGroup
}

// NewTeam returns a team, which holds no goroutine between runs.
func NewTeam(workers int, do func(worker, task int)) *Team {
	t := &Team{do: do}
	for worker := 1; worker < workers; worker++ {
		t.helpers = append(t.helpers, func() { defer t.running.Done(); t.work(worker) })
	}
	return t
}

// Run does the tasks below count.
func (t *Team) Run(count int) {
	t.count = int64(count)
	t.next.Store(0)
	t.running.Add(len(t.helpers))
	for _, helper := range t.helpers {
		go helper()
	}
	t.work(0)
	t.running.Wait()
	if p := t.failure.Swap(nil); p != nil {
		panic(p)
	}
}

func (t *Team) work(worker int) {
	defer func() {
		if value := recover(); value != nil {
			t.next.Store(t.count)
			t.failure.CompareAndSwap(nil, Recovered(value))
		}
	}()
	for task := t.next.Add(1) - 1; task < t.count; task = t.next.Add(1) - 1 {
		t.do(worker, int(task))
	}
}
