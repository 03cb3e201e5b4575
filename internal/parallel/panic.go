package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Panic is one that has been recovered, with the place where it arose.
type Panic struct {
	Value any
	// Function is the innermost one outside the standard library.
	Function string
	Stack    []byte
}

func (p *Panic) Error() string {
	return fmt.Sprintf("%s panicked: %v\n\n%s", p.Function, p.Value, p.Stack)
}

// Recovered describes what recover returned. The deferred function must call it, while the stack still stands.
func Recovered(value any) *Panic {
	if p, ok := value.(*Panic); ok {
		return p
	}
	p := &Panic{Value: value, Stack: debug.Stack()}
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for raised, more := false, true; more && p.Function == ""; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if raised && !isStandard(frame.Function) {
			p.Function = frame.Function
		}
		raised = raised || frame.Function == "runtime.gopanic"
	}
	return p
}

// isStandard reports whether a function's package has no host in its path, and is not main.
func isStandard(function string) bool {
	if first, _, nested := strings.Cut(function, "/"); nested {
		return !strings.Contains(first, ".")
	}
	return !strings.HasPrefix(function, "main.")
}
