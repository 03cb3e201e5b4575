package engine

import (
	"errors"
	"fmt"
)

// A failure carries an error up through the numerical code, which could do nothing about it.
type failure struct{ err error }

// Must passes an error, unless it is nil, to the Guard of the call that it arose in.
func Must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Guard, when deferred, recovers the error of a Must, and turns a panic in an objective's code into one.
func Guard(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.err
	default:
		*err = fmt.Errorf("the objective panicked: %v", cause)
	}
}

// ErrLapsed says that an objective has begun to give NaNs.
var ErrLapsed = errors.New("the objective is no longer finite at its minimum, where it was before; it must give the same value each time")
