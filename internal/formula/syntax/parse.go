package syntax

import (
	"slices"
	"strconv"
	"strings"
)

// Limits on a model, far above real use, that keep later recursion and work bounded.
const (
	MaxLength  = 1 << 20
	MaxNesting = 200
)

// Parse splits source into statements. Its error is an *Error.
func Parse(source string) (statements []Statement, err error) {
	defer Recover(source, &err)
	if len(source) > MaxLength {
		Fail(Span{}, "the model is %d bytes long; the limit is %d", len(source), MaxLength)
	}
	p := parser{source: source, tokens: scan(source)}
	p.states = findStates(p.tokens)
	for p.peek().kind != endOfText {
		if p.accept(endOfStatement) {
			continue
		}
		statements = append(statements, p.statement())
		if p.peek().kind != endOfText && !p.accept(endOfStatement) {
			p.unexpected()
		}
	}
	if len(statements) == 0 {
		Fail(Span{}, "the model is empty; one looks like y ~ a*exp(-b*x) + c")
	}
	return statements, nil
}

type parser struct {
	source string
	tokens []token
	at     int
	depth  int
	states []string
}

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) next() token {
	p.at++
	return p.tokens[p.at-1]
}

func (p *parser) accept(k kind) bool {
	if p.peek().kind != k {
		return false
	}
	p.at++
	return true
}

// since spans from start to the last token taken.
func (p *parser) since(start Span) Span { return Span{start.From, p.tokens[p.at-1].To} }

func (p *parser) statement() Statement {
	start := p.peek().Span
	left := p.expression(0)
	switch reading, isReading := left.(*Reading); {
	case isReading && (p.peek().kind == assign || p.peek().kind == increase):
		isJump := p.next().kind == increase
		body := p.rightSide()
		return &Change{p.since(start), reading, body, isJump}
	case p.accept(increase):
		Fail(left.Where(), "+= makes a state jump, as in gut(time) += amount, where dgut/dt = … gives its rate")
	case p.accept(tilde):
		right := p.rightSide()
		return &Relation{p.since(start), left, right}
	case p.accept(assign):
		if rate := p.asRate(left); rate != nil {
			rate.Body = p.rightSide()
			rate.Span = p.since(start)
			return rate
		}
		checkTarget(left)
		body := p.expression(0)
		checkOperands(body)
		return &Definition{p.since(start), left, body}
	}
	return left
}

// rightSide parses an expression that is a quantity. A condition there is a bound that has lost its ;, unless it has brackets.
func (p *parser) rightSide() Expr {
	right := p.expression(bindsComparison)
	if t := p.peek(); precedence[t.op] != 0 {
		Fail(t.Span, "this would make the right side a condition, worth 0 or 1; a bound is a statement of its own, as in y ~ a*x; a > 0. For a step, write if(condition, 1, 0)")
	}
	return right
}

// checkOperands refuses k = 2 and c > 0, which would make k 0 or 1.
func checkOperands(body Expr) {
	joined, ok := body.(*Binary)
	if !ok || !IsCondition(joined) {
		return
	}
	switch first := joined.X.(type) {
	case *Number, *Unary, *Binary:
		if !IsCondition(first) {
			Fail(first.Where(), "this is a number, where a condition is needed; statements are separated by ;")
		}
	}
	checkOperands(joined.X)
}

func checkTarget(target Expr) {
	switch target := target.(type) {
	case *Name, *Member:
		return
	case *Call:
		for _, arg := range target.Args {
			if _, ok := arg.(*Name); !ok {
				Fail(arg.Where(), "a function's arguments must be plain names; to fit the left side to the right, write ~ for =")
			}
		}
		return
	}
	Fail(target.Where(), "only a name can be defined; to fit the left side to the right, write ~ for =, and to tie parameters together, ==")
}

// Levels of precedence, loosest first.
const (
	bindsOr = iota + 1
	bindsAnd
	bindsNot
	bindsComparison
	bindsSum
	bindsProduct
	bindsSign
	bindsPower
)

var precedence = [...]int{
	Or: bindsOr, And: bindsAnd, Not: 0, Plus: bindsSum, Minus: bindsSum, Times: bindsProduct, Over: bindsProduct, Power: bindsPower,
	Less: bindsComparison, LessEqual: bindsComparison, Greater: bindsComparison, GreaterEqual: bindsComparison,
	Equal: bindsComparison, NotEqual: bindsComparison,
}

// expression parses operators that bind more tightly than floor.
func (p *parser) expression(floor int) Expr {
	p.depth++
	if p.depth > MaxNesting {
		Fail(p.peek().Span, "the model is nested more than %d deep", MaxNesting)
	}
	defer func() { p.depth-- }()
	start := p.peek().Span
	left := p.operand()
	for {
		op := p.peek().op
		switch binds := precedence[op]; {
		case binds <= floor:
			return left
		case binds == bindsComparison:
			chain := &Comparison{Operands: []Expr{left}}
			for precedence[p.peek().op] == bindsComparison {
				chain.Ops = append(chain.Ops, p.next().op)
				chain.Operands = append(chain.Operands, p.expression(bindsComparison))
			}
			chain.Span, left = p.since(start), chain
		default:
			p.next()
			if op == Power {
				binds-- // ^ groups to the right
			}
			right := p.expression(binds)
			left = &Binary{p.since(start), op, left, right}
		}
	}
}

func (p *parser) operand() Expr {
	t := p.next()
	switch {
	case t.op == Plus:
		return p.expression(bindsSign)
	case t.op == Minus || t.op == Not:
		binds := bindsSign
		if t.op == Not {
			binds = bindsNot
		}
		x := p.expression(binds)
		return &Unary{p.since(t.Span), t.op, x}
	case t.kind == number:
		digits, isImaginary := strings.CutSuffix(t.text, "i")
		value, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			Fail(t.Span, "%s is too large for a float64", t.text)
		}
		if isImaginary {
			return &Imaginary{t.Span, value}
		}
		return &Number{t.Span, value}
	case t.kind == text:
		return &Text{t.Span, t.text}
	case t.kind == header:
		return &Column{Span: t.Span, Header: t.text}
	case t.kind == position:
		place, _ := strconv.ParseFloat(t.text[1:], 64) // all digits
		return columnAt(t.Span, place)
	case t.kind == name:
		return p.named(&Name{t.Span, t.text})
	case t.kind == openParen:
		items := []Expr{p.expression(0)}
		for p.accept(comma) {
			items = append(items, p.expression(0))
		}
		p.close(t, closeParen)
		if len(items) == 1 {
			return items[0]
		}
		return &Tuple{p.since(t.Span), items}
	case t.kind == openBracket:
		Fail(t.Span, "[ ] only index a family; group with ( )")
	case t.kind == endOfText || t.kind == endOfStatement:
		last := p.tokens[p.at-2]
		Fail(last.Span, "a number or a name must follow %s", last.text)
	}
	Fail(t.Span, "expected a number or a name before %s", t.text)
	return nil
}

func (p *parser) named(n *Name) Expr {
	open := p.peek()
	switch {
	case p.accept(openBracket):
		indices := p.list(open, closeBracket)
		member := &Member{p.since(n.Span), n, indices}
		open = p.peek()
		if slices.Contains(p.states, n.Text) && p.accept(openParen) {
			return p.reading(member, open)
		}
		return member
	case !p.accept(openParen):
		return n
	case slices.Contains(p.states, n.Text):
		return p.reading(n, open)
	}
	args := p.list(open, closeParen)
	if n.Text != "col" {
		return &Call{p.since(n.Span), n, args}
	}
	if len(args) == 1 {
		switch arg := args[0].(type) {
		case *Text:
			return &Column{Span: p.since(n.Span), Header: arg.Value}
		case *Number:
			return columnAt(p.since(n.Span), arg.Value)
		}
	}
	Fail(p.since(n.Span), `col takes a quoted header or a position: col("Time (s)") or col(2)`)
	return nil
}

// RowNumber is the header of the column that counts a table's rows.
const RowNumber = "$0"

func columnAt(at Span, place float64) *Column {
	if place < 0 || place != float64(int32(place)) {
		Fail(at, "columns are counted in whole numbers from 1, and $0 is the row's number")
	}
	if place == 0 {
		return &Column{Span: at, Header: RowNumber}
	}
	return &Column{Span: at, Position: int(place)}
}

func (p *parser) list(open token, end kind) []Expr {
	items := []Expr{p.argument()}
	for p.accept(comma) {
		items = append(items, p.argument())
	}
	p.close(open, end)
	return items
}

func (p *parser) argument() Expr {
	start := p.peek()
	var counter *Name
	if start.kind == name && p.tokens[p.at+1].kind == assign {
		counter = &Name{start.Span, start.text}
		p.at += 2
	}
	first := p.expression(0)
	if p.accept(dots) {
		last := p.expression(0)
		return &Range{p.since(start.Span), counter, first, last}
	}
	if counter != nil {
		return &Named{p.since(start.Span), counter, first}
	}
	return first
}

func (p *parser) close(open token, end kind) {
	switch {
	case p.accept(end):
	case p.peek().kind == endOfText || p.peek().kind == endOfStatement:
		Fail(open.Span, "this %s is never closed", open.text)
	case p.peek().kind == closeParen || p.peek().kind == closeBracket:
		Fail(p.peek().Span, "this %s does not match the %s before it", p.peek().text, open.text)
	default:
		p.unexpected()
	}
}

// unexpected explains a token that cannot follow a complete expression.
func (p *parser) unexpected() {
	t, last := p.peek(), p.tokens[p.at-1]
	spelling := p.source[t.From:t.To]
	switch t.kind {
	case number, name, header, position, openParen:
		hint := ""
		if last.kind == name && t.kind == name {
			hint = ", or `" + last.text + " " + t.text + "` in backticks for a header"
		}
		Fail(t.Span, "an operator is missing before %s; write %s*%s to multiply%s", spelling, last.text, spelling, hint)
	case closeParen, closeBracket:
		Fail(t.Span, "this %s has nothing to close", spelling)
	case comma:
		Fail(t.Span, "unexpected comma; decimals take a point, and statements are separated by ;")
	case tilde, assign:
		Fail(t.Span, "a statement has only one ~ or =; separate statements by ;, and compare with ==")
	}
	Fail(t.Span, "unexpected %s", spelling)
}

// CountsRows reports whether a source, if it is free of mistakes, reads the RowNumber.
func CountsRows(source string) (found bool) {
	if !strings.Contains(source, RowNumber) && !strings.Contains(source, "col(") {
		return false
	}
	statements, _ := Parse(source)
	for _, statement := range statements {
		Walk(statement, func(e Expr) {
			column, ok := e.(*Column)
			found = found || ok && column.Header == RowNumber
		})
	}
	return found
}
