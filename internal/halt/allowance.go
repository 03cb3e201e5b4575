package halt

import (
	"context"
	"sync/atomic"
	"time"
)

// An Allowance shares the time until a deadline among some tasks. What one leaves goes to those that follow.
type Allowance struct {
	deadline time.Time
	workers  int64
	left     atomic.Int64
}

// NewAllowance returns one for so many tasks, which so many workers do. A zero deadline is none.
func NewAllowance(deadline time.Time, tasks, workers int) *Allowance {
	a := &Allowance{deadline: deadline, workers: int64(workers)}
	a.left.Store(int64(tasks))
	return a
}

type shareKey struct{}

// Next returns a context that tells the next task its [Share]. It reports false if the time is up.
func (a *Allowance) Next(ctx context.Context) (_ context.Context, ok bool) {
	if a.deadline.IsZero() {
		return ctx, true
	}
	turns := (a.left.Add(-1) + a.workers) / a.workers
	share := time.Until(a.deadline) / time.Duration(turns)
	return context.WithValue(ctx, shareKey{}, share), share > 0
}

// Share returns a task's time limit, or 0 if it has none.
func Share(ctx context.Context) time.Duration {
	share, _ := ctx.Value(shareKey{}).(time.Duration)
	return share
}
