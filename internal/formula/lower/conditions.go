package lower

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/syntax"
)

// A condition that stands alone is a bound or a mistake. As a term it would be 0 or 1, and the fit would gain by breaking it.

// findBounds takes the conditions out of the terms.
func (s *Source) findBounds() {
	s.terms = slices.DeleteFunc(s.terms, func(term syntax.Expr) bool {
		if !syntax.IsCondition(s.meaningOf(term)) {
			return false
		}
		s.addBounds(term, 0)
		return true
	})
}

// meaningOf follows a name to its definition.
func (s *Source) meaningOf(e syntax.Expr) syntax.Expr {
	for range syntax.MaxNesting {
		name, ok := e.(*syntax.Name)
		if !ok || s.definitions[name.Text] == nil {
			break
		}
		e = s.definitions[name.Text].Body
	}
	return e
}

// addBounds lists the comparisons that a condition joins with and, through so many definitions so far.
func (s *Source) addBounds(condition syntax.Expr, depth int) {
	meant := s.meaningOf(condition)
	if meant != condition {
		depth++
	}
	if depth > syntax.MaxNesting || len(s.bounds) > maxSteps {
		failTooLong(condition)
	}
	switch e := meant.(type) {
	case *syntax.Comparison:
		s.bounds = append(s.bounds, e)
		return
	case *syntax.Binary:
		if e.Op == syntax.And {
			s.addBounds(e.X, depth)
			s.addBounds(e.Y, depth)
			return
		}
	}
	if syntax.IsCondition(meant) {
		syntax.Fail(meant.Where(), "bounds can be joined with and, but not with or or not. Fit each case by itself, or write one inequality, such as min(a, b) < 1 or abs(a) > 1")
	}
	syntax.Fail(condition.Where(), "this is joined to a bound by and, but is no comparison; write each bound in full, as in a > 0 and b > 0, and separate other statements by ;")
}

// refuseCondition fails for a bare term that is one, or that adds some up, which findBounds cannot see through.
func (l *lowerer) refuseCondition(term syntax.Expr, in *scope) {
	meant, in := l.expand(term, in)
	call, _ := meant.(*syntax.Call)
	switch {
	case l.isMadeOfConditions(meant, in):
		syntax.Fail(term.Where(), "this condition would be added to the objective as 0 or 1. As a bound it must stand alone, as in a > 0, where a may be a whole family; to count it, write if(condition, 1, 0)")
	case isCall(meant, "sum", "prod"):
		if body := call.Args[len(call.Args)-1]; !l.mentionsColumn(body, in) {
			l.refuseCondition(body, in)
		}
	}
}

// isMadeOfConditions reports whether e is one, is a choice of one, or is arithmetic on conditions alone.
func (l *lowerer) isMadeOfConditions(e syntax.Expr, in *scope) bool {
	l.step(e)
	e, in = l.expand(e, in)
	if syntax.IsCondition(e) {
		return true
	}
	switch e := e.(type) {
	case *syntax.Binary:
		return l.isMadeOfConditions(e.X, in) && l.isMadeOfConditions(e.Y, in)
	case *syntax.Call:
		return isCall(e, "if", "min", "max") && len(e.Args) > 1 && (l.isMadeOfConditions(e.Args[1], in) || l.isMadeOfConditions(e.Args[len(e.Args)-1], in))
	}
	return false
}
