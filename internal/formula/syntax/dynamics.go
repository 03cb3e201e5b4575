package syntax

import (
	"slices"
	"strings"
)

type (
	// Reading is a state, which is a Name or a Member, at a time.
	Reading struct {
		Span
		State, Time Expr
	}
	// Rate is the statement dState/dClock = Body.
	Rate struct {
		Span
		State Expr
		Clock string
		Body  Expr
	}
	// Change gives a state its initial value or, if IsJump is set, adds to it.
	Change struct {
		Span
		*Reading
		Body   Expr
		IsJump bool
	}
)

// Where returns the place of the whole statement.
func (c *Change) Where() Span { return c.Span }

// NameOf returns that of a Name, or the family of a Member.
func NameOf(state Expr) *Name {
	if m, ok := state.(*Member); ok {
		return m.Family
	}
	name, _ := state.(*Name)
	return name
}

// findStates looks ahead for the statements that begin dX/dt = or dX[…]/dt =, since X(…) reads differently wherever it stands.
func findStates(tokens []token) (states []string) {
	isDifferential := func(t token) bool { return t.kind == name && len(t.text) > 1 && t.text[0] == 'd' }
	for i, t := range tokens {
		if i > 0 && tokens[i-1].kind != endOfStatement || !isDifferential(t) {
			continue
		}
		rest := tokens[i+1:]
		if end := slices.IndexFunc(rest, func(t token) bool { return t.kind == closeBracket }); rest[0].kind == openBracket && end > 0 {
			rest = rest[end+1:]
		}
		if len(rest) > 2 && rest[0].op == Over && isDifferential(rest[1]) && rest[2].kind == assign {
			states = append(states, t.text[1:])
		}
	}
	return states
}

// asRate returns nil unless a target is that of a rate.
func (p *parser) asRate(target Expr) *Rate {
	quotient, ok := target.(*Binary)
	if !ok || quotient.Op != Over || NameOf(quotient.X) == nil {
		return nil
	}
	written, clock := NameOf(quotient.X), NameOf(quotient.Y)
	if clock == nil || !strings.HasPrefix(clock.Text, "d") || !slices.Contains(p.states, written.Text[1:]) {
		return nil
	}
	written.Text, written.From = written.Text[1:], written.From+1
	return &Rate{State: quotient.X, Clock: clock.Text[1:]}
}

func (p *parser) reading(state Expr, open token) Expr {
	times := p.list(open, closeParen)
	if len(times) > 1 {
		Fail(p.since(state.Where()), "%s is a state, which is read at one time", NameOf(state).Text)
	}
	return &Reading{p.since(state.Where()), state, times[0]}
}
