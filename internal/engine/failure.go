package engine

import (
	"cmp"
	"errors"

	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/parallel"
)

// A failure carries an error up through the numerical code, which could do nothing about it.
type failure struct{ err error }

// Must passes an error, unless it is nil, to the Guard of the call that it arose in.
func Must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Guard, when deferred, recovers the error of a Must, and turns any other panic into a *parallel.Panic.
func Guard(err *error) {
	value := recover()
	if value == nil {
		return
	}
	p := parallel.Recovered(value)
	*err = p
	if f, ok := p.Value.(failure); ok {
		*err = f.err
	}
	*err = cmp.Or(halt.Cause(p), *err)
}

// ErrLapsed says that an objective has begun to give NaNs.
var ErrLapsed = errors.New("the objective is no longer finite at its minimum, where it was before; it must give the same value each time")
