// Package halt abandons an evaluation that would outlast an interrupt or a time limit.
//
// Searches and samplers stop between evaluations. That is not soon enough where a single one takes seconds,
// as nested integrals and large equations do. Those poll a context, and leave by a panic,
// so that no half-made value is ever taken for a real one.
package halt

import (
	"context"
	"time"

	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/parallel"
)

// grace is the time that work has to come to its own end.
const grace = 400 * time.Millisecond

// ErrOutOfTime is the cause of work that was abandoned at its time limit.
var ErrOutOfTime = option.Errorf("TimeLimit", "the time limit passed before there was a result, since each evaluation of this model is slow; allow more with Options.TimeLimit")

// After returns a context that ends a moment after ctx does, or after a time limit unless that is 0. Call release when the work is done.
func After(ctx context.Context, limit time.Duration) (_ context.Context, release func()) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { cancel(ctx.Err()) }) })
	if limit <= 0 {
		return later, func() { stop() }
	}
	timer := time.AfterFunc(limit+grace, func() { cancel(ErrOutOfTime) })
	return later, func() {
		stop()
		timer.Stop()
	}
}

type abandoned struct{ error }

// Check abandons the work in hand if ctx, which may be nil, has ended.
func Check(ctx context.Context) {
	if ctx != nil && ctx.Err() != nil {
		panic(abandoned{context.Cause(ctx)})
	}
}

// Cause returns why some work was abandoned, if that is what a recovered value says, and otherwise nil.
func Cause(recovered any) error {
	if p, ok := recovered.(*parallel.Panic); ok {
		recovered = p.Value
	}
	a, _ := recovered.(abandoned)
	return a.error
}

// Try does some work, and returns the cause if that was abandoned.
func Try(work func()) (cause error) {
	defer func() {
		value := recover()
		cause = Cause(value)
		if value != nil && cause == nil {
			panic(parallel.Recovered(value))
		}
	}()
	work()
	return nil
}
