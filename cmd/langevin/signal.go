package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// untilSignalled returns a context that a signal ends. A later signal ends the process at once.
func untilSignalled() context.Context {
	// GNU timeout signals a process and then its group, so what follows closely is the same request.
	const echo = 500 * time.Millisecond
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
	// To listen for a hangup would undo nohup.
	signals = slices.DeleteFunc(signals, func(s os.Signal) bool { return s == syscall.SIGHUP && signal.Ignored(s) })
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(echo, stop) })
	return ctx
}

// untilInterrupted does some work that has no best so far, and returns at once if ctx ends meanwhile. The process is then about to exit.
func untilInterrupted(ctx context.Context, work func() error) error {
	if ctx.Err() != nil { // the signal was meant for earlier work
		return work()
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
