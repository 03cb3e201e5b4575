package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Error is a mistake at a known place in a model.
type Error struct {
	Source  string
	Span    Span
	Message string
	cause   error
}

// Unwrap returns the error that FailFor was given, if any.
func (e *Error) Unwrap() error { return e.cause }

// Error shows the message above the offending line, with carets under the place.
func (e *Error) Error() string {
	const context = 60 // characters kept on each side of a long line
	start := strings.LastIndexByte(e.Source[:e.Span.From], '\n') + 1
	rest, _, _ := strings.Cut(e.Source[e.Span.From:], "\n")
	before, after := []rune(e.Source[start:e.Span.From]), []rune(rest)
	width := utf8.RuneCountInString(rest[:min(len(rest), e.Span.To-e.Span.From)])
	if len(before) > context {
		before = append([]rune("…"), before[len(before)-context:]...)
	}
	if len(after) > context {
		after = append(after[:context], '…')
	}
	line := strings.Map(blankControl, string(before)+string(after))
	message := e.Message
	if strings.Contains(strings.TrimSpace(e.Source), "\n") {
		message = fmt.Sprintf("line %d: %s", 1+strings.Count(e.Source[:start], "\n"), message)
	}
	carets := strings.Repeat(" ", len(before)) + strings.Repeat("^", min(max(width, 1), context))
	return fmt.Sprintf("%s\n    %s\n    %s", message, strings.TrimRight(line, " "), carets)
}

func blankControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// Fail abandons the work under a deferred Recover. Recursive descent reads far
// better without an error check after each step.
func Fail(at Span, format string, args ...any) {
	panic(&Error{Span: at, Message: fmt.Sprintf(format, args...)})
}

// FailFor is Fail for a cause that is no mistake in the model.
func FailFor(at Span, cause error) { panic(&Error{Span: at, Message: cause.Error(), cause: cause}) }

// Recover, when deferred, stores the error of a Fail in *err.
func Recover(source string, err *error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		failure.Source = source
		*err = failure
	default:
		panic(failure)
	}
}
