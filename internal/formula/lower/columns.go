package lower

import (
	"maps"
	"slices"

	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/table"
)

// Needs returns the columns that the model reads, as numbers and as labels.
func (s *Source) Needs(h Header) (needs table.Selection, err error) {
	defer syntax.Recover(s.text, &err)
	dots := map[[2]int]bool{}
	// An argument counts as a label if the function uses it as one, so calls are followed.
	type visit struct {
		e       syntax.Expr
		in      *scope
		asLabel bool
	}
	seen, inEquations, inRate := map[visit]bool{}, false, false
	var walk func(e syntax.Expr, in *scope, asLabel bool)
	walk = func(e syntax.Expr, in *scope, asLabel bool) {
		e, in = in.resolve(e)
		if seen[visit{e, in, asLabel}] || len(seen) > maxSteps || in.calls() > syntax.MaxNesting {
			return
		}
		seen[visit{e, in, asLabel}] = true
		if name, ok := e.(*syntax.Name); ok && s.rates != nil && (inEquations && s.isState(name.Text) || inRate && name.Text == s.rates[0].Clock) {
			return
		}
		if _, quoted := e.(*syntax.Column); quoted {
			h.require(e, s.text)
		}
		if place, ok := h.lookUp(e); ok && asLabel {
			needs.Labels = append(needs.Labels, place)
		} else if ok {
			needs.Numbers = append(needs.Numbers, place)
		} else if name, isName := e.(*syntax.Name); isName && s.definitions[name.Text] == nil {
			h.checkEncoding(name)
		}
		children := syntax.Children(e)
		switch e := e.(type) {
		case *syntax.Name:
			if d := s.definitions[e.Text]; d != nil {
				walk(d.Body, nil, asLabel)
			}
		case *syntax.Member:
			asLabel = true
			if s.dotted[e.Family.Text] {
				children = children[:len(children)-1]
			}
		case *syntax.Named:
			asLabel = true
		case *syntax.Comparison:
			asLabel = slices.ContainsFunc(e.Operands, func(e syntax.Expr) bool { return s.asText(e, in) != nil })
		case *syntax.Call:
			asLabel = false
			if d := s.functions[e.Func.Text]; d != nil {
				children, in = []syntax.Expr{d.Body}, in.call(d, e, 0)
			} else if e.Func.Text == "dot" {
				first, last := h.span(e, s.text)
				dots[[2]int{first, last}] = true
				_, children = dotFamily(e)
				asLabel = true
			}
		default:
			asLabel = false
		}
		for _, child := range children {
			walk(child, in, asLabel)
		}
	}
	for _, term := range s.terms {
		walk(term, nil, false)
	}
	for _, d := range s.members { // a rule may read columns
		walk(d.Target, nil, false)
		walk(d.Body, nil, false)
	}
	for _, column := range s.apart {
		walk(column, nil, true)
	}
	for _, e := range s.expressions() {
		_, isRate := e.(*syntax.Rate)
		if !inEquations || inRate != isRate {
			clear(seen)
		}
		inEquations, inRate = true, isRate
		walk(e, nil, false)
	}
	next := 0 // ranges may overlap
	for _, dot := range slices.SortedFunc(maps.Keys(dots), func(a, b [2]int) int { return a[0] - b[0] }) {
		for next = max(next, dot[0]); next <= dot[1]; next++ {
			needs.Numbers = append(needs.Numbers, next)
		}
	}
	slices.Sort(needs.Numbers)
	slices.Sort(needs.Labels)
	return table.Selection{Numbers: slices.Compact(needs.Numbers), Labels: slices.Compact(needs.Labels)}, nil
}

// asText returns the quoted text that e stands for, or nil.
func (s *Source) asText(e syntax.Expr, in *scope) *syntax.Text {
	e, _ = in.resolve(e)
	if name, ok := e.(*syntax.Name); ok && s.definitions[name.Text] != nil {
		e = s.definitions[name.Text].Body
	}
	text, _ := e.(*syntax.Text)
	return text
}

// checkShadows refuses a definition, a bound or a counter with a column's name.
func (s *Source) checkShadows(h Header) {
	refuse := func(e syntax.Expr, advice string) {
		if place, ok := h.lookUp(e); ok {
			syntax.Fail(e.Where(), "%s is a column of the file, %s", h.Names[place], advice)
		}
	}
	for _, statement := range s.statements {
		if d, ok := statement.(*syntax.Definition); ok {
			refuse(d.Target, "so it cannot be defined; to fit it write ~ for =, or else choose another name")
		}
		syntax.Walk(statement, func(e syntax.Expr) {
			if r, ok := e.(*syntax.Range); ok && r.Counter != nil {
				refuse(r.Counter, "so it cannot be a counter; choose another name")
			}
		})
	}
	for _, bound := range s.bounds {
		for _, operand := range bound.Operands {
			refuse(operand, "so it cannot have a bound; choose rows with Options.Where, or give the parameter another name")
		}
	}
}

// Spared returns the columns in which a row may lack a value and still be seen: the responses that nothing else reads, and the amounts of jumps, likewise.
// Both are nil if rows have no effect on one another.
func (s *Source) Spared(h Header) (responses, amounts []int) {
	if s == nil || !s.JoinsRows() && !slices.ContainsFunc(s.changes, func(c *syntax.Change) bool { return c.IsJump }) {
		return nil, nil
	}
	rest := *s
	rest.terms, rest.changes = nil, nil
	for _, term := range s.terms {
		if r, ok := term.(*syntax.Relation); ok {
			responses, term = append(responses, placesIn(s.columnsOf(r.Left, h))...), r.Right
		}
		rest.terms = append(rest.terms, term)
	}
	for _, c := range s.changes {
		own := *c
		if c.IsJump && len(s.columnsOf(c.Time, h).Numbers) > 0 {
			amounts = append(amounts, s.columnsOf(c, h).Numbers...)
			own.Body = &syntax.Number{}
		}
		rest.changes = append(rest.changes, &own)
	}
	if amounts == nil && !s.JoinsRows() {
		return nil, nil
	}
	needs, _ := rest.Needs(h) // it has passed once already
	isNeeded := func(place int) bool {
		return slices.Contains(needs.Numbers, place) || slices.Contains(needs.Labels, place)
	}
	return slices.DeleteFunc(responses, isNeeded), slices.DeleteFunc(amounts, isNeeded)
}
