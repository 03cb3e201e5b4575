package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	endOfText kind = iota
	endOfStatement
	number
	name
	header // in backticks
	position
	text
	operator
	tilde
	assign
	increase
	dots
	comma
	openParen
	closeParen
	openBracket
	closeBracket
)

type token struct {
	Span
	kind kind
	op   Operator
	text string
}

// symbols lists longer spellings first. Those outside ASCII come with formulas pasted from papers.
var symbols = [...]token{
	{text: "**", kind: operator, op: Power}, {text: "^", kind: operator, op: Power},
	{text: "<=", kind: operator, op: LessEqual}, {text: "≤", kind: operator, op: LessEqual},
	{text: ">=", kind: operator, op: GreaterEqual}, {text: "≥", kind: operator, op: GreaterEqual},
	{text: "==", kind: operator, op: Equal}, {text: "!=", kind: operator, op: NotEqual},
	{text: "<", kind: operator, op: Less}, {text: ">", kind: operator, op: Greater},
	{text: "+=", kind: increase}, {text: "+", kind: operator, op: Plus}, {text: "/", kind: operator, op: Over},
	{text: "-", kind: operator, op: Minus}, {text: "−", kind: operator, op: Minus}, {text: "–", kind: operator, op: Minus},
	{text: "*", kind: operator, op: Times}, {text: "×", kind: operator, op: Times}, {text: "·", kind: operator, op: Times},
	{text: "~", kind: tilde}, {text: "=", kind: assign}, {text: "..", kind: dots}, {text: ",", kind: comma},
	{text: "(", kind: openParen}, {text: ")", kind: closeParen},
	{text: "[", kind: openBracket}, {text: "]", kind: closeBracket},
	{text: ";", kind: endOfStatement}, {text: "\n", kind: endOfStatement},
}

func nextToken(source string, at int) token {
	rest := strings.TrimLeftFunc(source[at:], func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
	if strings.HasPrefix(rest, "#") {
		comment, _, _ := strings.Cut(rest, "\n")
		rest = rest[len(comment):]
	}
	at = len(source) - len(rest)
	take := func(k kind, length int) token { return token{Span{at, at + length}, k, 0, rest[:length]} }
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return take(endOfText, 0)
	case digits(rest) > 0 || first == '.' && digits(rest[1:]) > 0:
		length := numberLength(rest)
		if strings.HasPrefix(rest[length:], "i") && nameLength(rest[length:]) == 1 {
			length++
		}
		return take(number, length)
	case first == '$' && digits(rest[1:]) > 0:
		return take(position, 1+digits(rest[1:]))
	case first == '_' || unicode.IsLetter(first):
		t := take(name, nameLength(rest))
		if op := wordOperator(t.text); op != 0 {
			t.kind, t.op = operator, op
		}
		return t
	case first == '"' || first == '\'' || first == '`':
		inside, _, closed := strings.Cut(rest[1:], rest[:1])
		if !closed {
			Fail(Span{at, at + 1}, "this quote is never closed")
		}
		t := take(text, len(inside)+2)
		t.text = inside
		if first == '`' {
			t.kind = header
		}
		return t
	}
	for _, t := range symbols {
		if strings.HasPrefix(rest, t.text) {
			t.Span = Span{at, at + len(t.text)}
			return t
		}
	}
	Fail(Span{at, at + size}, "unexpected character %q%s", first, characterHint(first))
	return token{}
}

func wordOperator(word string) Operator {
	switch word {
	case "and":
		return And
	case "or":
		return Or
	case "not":
		return Not
	}
	return 0
}

func characterHint(r rune) string {
	switch r {
	case '&':
		return "; write and"
	case '|':
		return "; write or, or abs(x) for |x|. For R's (1 | g), write u[g], with u ~ normal(0, tau)"
	case '!':
		return "; write not, or lgamma(n + 1) for log n!"
	case '{', '}':
		return "; group with ( )"
	case '²', '³':
		return "; write a power as x^2"
	case ':':
		return "; write a range as 1..3, and an interaction as b*x1*x2"
	}
	return "; a header with such characters goes in backticks"
}

func digits(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }

func numberLength(s string) int {
	n := digits(s)
	if strings.HasPrefix(s[n:], ".") && !strings.HasPrefix(s[n:], "..") {
		n += 1 + digits(s[n+1:])
	}
	if n+1 < len(s) && (s[n] == 'e' || s[n] == 'E') {
		exponent := n + 1
		if s[exponent] == '+' || s[exponent] == '-' {
			exponent++
		}
		if d := digits(s[exponent:]); d > 0 {
			return exponent + d
		}
	}
	return n
}

// nameLength allows single dots inside a name, as in R's Sepal.Length.
func nameLength(s string) int {
	inName := func(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	for i, r := range s {
		if next, _ := utf8.DecodeRuneInString(s[i+1:]); !inName(r) && (r != '.' || !inName(next)) {
			return i
		}
	}
	return len(s)
}

// Quote returns a header as a model must spell it.
func Quote(header string) string {
	first, _ := utf8.DecodeRuneInString(header)
	isPosition := first == '$' && digits(header[1:]) == len(header)-1
	isName := unicode.IsLetter(first) && nameLength(header) == len(header) && wordOperator(header) == 0
	if isPosition || isName {
		return header
	}
	return "`" + header + "`"
}
