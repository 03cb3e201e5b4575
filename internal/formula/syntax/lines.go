package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// scan splits source into tokens, without the line ends that do not end a statement.
func scan(source string) (tokens []token) {
	start := 0 // of the last statement
	for _, next := range splitLines(source) {
		if above := line(tokens[start:]); above.endsLine() && next.goesOnFrom(above, source) {
			tokens = tokens[:len(tokens)-1]
		} else {
			start = len(tokens)
		}
		tokens = append(tokens, next...)
	}
	return tokens
}

// A line is some tokens, of which the last is a line end, a ; or the end of the text.
type line []token

// splitLines passes over the line ends inside brackets and after an operator.
func splitLines(source string) (lines []line) {
	var open line
	depth := 0
	for at := 0; ; {
		t := nextToken(source, at)
		at = t.To
		depth += t.nesting()
		if t.isLineEnd() && (depth > 0 || len(open) == 0 || open[len(open)-1].joins()) {
			continue
		}
		open = append(open, t)
		switch t.kind {
		case endOfText:
			return append(lines, open)
		case endOfStatement:
			lines, open = append(lines, open), nil
		}
	}
}

func (l line) endsLine() bool { return len(l) > 0 && l[len(l)-1].isLineEnd() }

// goesOnFrom reports whether a line is more of the statement above. One that opens with a sign may instead be a statement of its own.
func (l line) goesOnFrom(above line, source string) bool {
	first := l[0]
	if first.op != Plus && first.op != Minus {
		return first.joins() && first.op != Not
	}
	isSign := l[1].From == first.To // as in -5, and not - 5
	isIndented := column(source, first) > column(source, above[0])
	relation := l.find(token.relates)
	switch {
	case relation < 0:
		if !isSign || isIndented || above.find(token.states) >= 0 || above.find(token.relates) < 0 {
			return true
		}
	case above.find(func(t token) bool { return t.kind == tilde }) >= 0:
		return false
	case l[relation].states() && above.find(token.relates) >= 0:
		return false
	case isSign && (!isIndented || l[:relation].isConstant()):
		return false
	case !isSign && isIndented:
		return true
	}
	Fail(first.Span, "this line could go on from the one above, or be a statement of its own; end the line above with %s to join them, or with ; to keep them apart", first.text)
	return false
}

// find returns the place of the first token outside brackets that passes a test, or -1.
func (l line) find(test func(token) bool) int {
	depth := 0
	return slices.IndexFunc(l, func(t token) bool {
		depth += t.nesting()
		return depth == 0 && test(t)
	})
}

func (l line) isConstant() bool {
	return !slices.ContainsFunc(l, func(t token) bool { return t.kind == name && t.text != "pi" && t.text != "inf" })
}

// column counts the characters before a token on its line.
func column(source string, t token) int {
	return utf8.RuneCountInString(source[strings.LastIndexByte(source[:t.From], '\n')+1 : t.From])
}

func (t token) isLineEnd() bool { return t.kind == endOfStatement && t.text == "\n" }

// states reports whether a token parts the two sides of a statement that is no bound.
func (t token) states() bool { return t.kind == tilde || t.kind == assign || t.kind == increase }

func (t token) relates() bool { return t.states() || precedence[t.op] == bindsComparison }

func (t token) joins() bool { return t.kind == operator || t.states() }

func (t token) nesting() int {
	switch t.kind {
	case openParen, openBracket:
		return 1
	case closeParen, closeBracket:
		return -1
	}
	return 0
}
