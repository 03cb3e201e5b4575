// Package option holds the error that every package gives for a bad option.
//
// A message spells an option as Options.Name, which is how the command knows to put its flag there.
package option

import "fmt"

// Error says that an option's value cannot be used.
type Error struct {
	// Option is the name of the field, such as "Beta".
	Option string
	Err    error
}

// Errorf returns the Error for the field with a name.
func Errorf(name, format string, args ...any) error {
	return &Error{name, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return fmt.Sprintf("Options.%s: %v", e.Option, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
