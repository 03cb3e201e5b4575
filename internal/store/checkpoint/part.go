// Package checkpoint keeps the progress of a job in a file, so that another process can go on from it.
//
// The file is a tree of parts. Each piece of work finds its part in its context, loads the state
// that it left there, and stores new ones as it goes. States are encoded by package gob, so the
// names of their exported fields are a stored format: a field may be added, but never renamed.
package checkpoint

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/store/job"
)

// A Part holds the state of one piece of work, and the parts of the pieces within it.
// The nil Part holds nothing and saves nothing.
type Part struct {
	file     *File
	state    *state
	children map[string]*Part

	calls  int  // that Begin has numbered
	busy   bool // with the last of them
	offers int64
	stored time.Time // or made
}

// A state is encoded only if it is still current when the file is next written.
type state struct {
	value   any // nil if the state came from the file
	encoded []byte
}

type contextKey struct{}

// Attach returns a context that carries p.
func (p *Part) Attach(ctx context.Context) context.Context {
	if p == nil {
		return ctx
	}
	return context.WithValue(ctx, contextKey{}, p)
}

// Begin returns the part for the next call made with ctx, once it has checked that this is the
// call that the part was saved by. Calls are told apart by their order, so each must end before the next.
func Begin(ctx context.Context, describe func() job.Description) (call *Part, end func(), err error) {
	p, _ := ctx.Value(contextKey{}).(*Part)
	if p == nil {
		return nil, func() {}, nil
	}
	p.file.mutex.Lock()
	defer p.file.mutex.Unlock()
	if p.busy {
		return nil, nil, errors.New("a checkpoint serves one call at a time")
	}
	p.calls++
	call = p.child(strconv.Itoa(p.calls))
	if err := call.require(describe()); err != nil {
		return nil, nil, err
	}
	p.busy = true
	return call.child("work"), func() {
		p.file.mutex.Lock()
		defer p.file.mutex.Unlock()
		p.busy = false
	}, nil
}

// require ties p to a job, or refuses if it is tied to another. That alone is no reason to write the file.
func (p *Part) require(wanted job.Description) error {
	label := p.child("job")
	if label.state == nil {
		label.state = &state{value: wanted}
		return nil
	}
	var saved job.Description
	if _, err := label.decode(label.state, &saved); err != nil {
		return err
	}
	if difference := wanted.Difference(saved, "in the checkpoint"); difference != "" {
		return p.file.refuse(fmt.Errorf("it is of another job: %s", difference))
	}
	return nil
}

// Child returns the part of that name within p.
func (p *Part) Child(name string) *Part {
	if p == nil {
		return nil
	}
	p.file.mutex.Lock()
	defer p.file.mutex.Unlock()
	return p.child(name)
}

func (p *Part) child(name string) *Part {
	if p.children == nil {
		p.children = map[string]*Part{}
	}
	if p.children[name] == nil {
		p.children[name] = &Part{file: p.file, offers: p.file.requests.Load(), stored: time.Now()}
	}
	return p.children[name]
}

// Load fills in the state that the file held for p, and reports whether there was one.
func (p *Part) Load(into any) (bool, error) {
	if p == nil {
		return false, nil
	}
	p.file.mutex.Lock()
	s := p.state
	p.file.mutex.Unlock()
	return p.decode(s, into)
}

// IsEmpty reports whether no part within p has a state.
func (p *Part) IsEmpty() bool {
	if p == nil {
		return true
	}
	p.file.mutex.Lock()
	defer p.file.mutex.Unlock()
	states := map[string]*state{}
	p.gather(states, "")
	return len(states) == 0
}

func (p *Part) decode(s *state, into any) (bool, error) {
	if s == nil || s.value != nil {
		return false, nil
	}
	if err := gob.NewDecoder(bytes.NewReader(s.encoded)).Decode(into); err != nil {
		return false, p.Damaged()
	}
	return true, nil
}

// Damaged returns the error for a state that makes no sense.
func (p *Part) Damaged() error { return p.file.refuse(errDamaged) }

// Store makes value, which must never change again, the state of p.
func (p *Part) Store(value any) { p.store(value, false) }

// Conclude is Store for a state that makes the parts within p needless.
func (p *Part) Conclude(value any) { p.store(value, true) }

func (p *Part) store(value any, prune bool) {
	if p == nil {
		return
	}
	p.file.mutex.Lock()
	defer p.file.mutex.Unlock()
	p.state, p.stored = (&state{value: value}), time.Now()
	if prune {
		p.children = nil
	}
	select {
	case p.file.changed <- struct{}{}:
	default:
	}
}

// Due reports whether the file is waiting for a new state from p. It costs next to nothing.
func (p *Part) Due() bool { return p != nil && p.offers != p.file.requests.Load() }

// Affords reports whether enough work has been done since the last state to be worth saving one of so many bytes.
// The file learns what saving costs only afterwards, which is too late for a state that grows fast.
func (p *Part) Affords(size int64) bool {
	const perByte, trifle = 10 * time.Nanosecond, 20 * time.Millisecond
	cost := time.Duration(size) * perByte
	return p != nil && (cost < trifle || thrift*cost < time.Since(p.stored)) && p.Fits(size)
}

// Fits reports whether there is the memory to save a state of so many bytes.
func (p *Part) Fits(size int64) bool {
	const copies = 6
	return memory.Require(copies*size) == nil
}

// Offer stores a state that is costly to take, and counts that cost as part of saving. Take returns nil if it cannot.
func (p *Part) Offer(take func() any) {
	if p == nil {
		return
	}
	began := time.Now()
	p.offers = p.file.requests.Load()
	if value := take(); value != nil {
		p.Store(value)
	}
	p.file.offering.Add(int64(time.Since(began)))
}
