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
}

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

// Nearest returns the candidate that name is most likely a misspelling of, or "".
func Nearest(name string, candidates []string) string {
	target := simplify(nil, name)
	var letters []rune
	best, least := "", min(len(target)/3, 2)+1
	for _, candidate := range candidates {
		letters = simplify(letters[:0], candidate)
		if d := editDistance(target, letters, least); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// simplify fills letters with a name less its case, punctuation and trailing unit, so that "Time (s)" is "time".
func simplify(letters []rune, name string) []rune {
	for _, r := range name {
		if (r == '(' || r == '[') && len(letters) > 0 {
			break
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			letters = append(letters, unicode.ToLower(r))
		}
	}
	return letters
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours, up to limit.
func editDistance(a, b []rune, limit int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || limit == 0 {
		return min(len(a)+len(b), limit)
	}
	limit--
	d := min(editDistance(a[1:], b, limit), editDistance(a, b[1:], limit), editDistance(a[1:], b[1:], limit))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		d = min(d, editDistance(a[2:], b[2:], limit))
	}
	return d + 1
}
