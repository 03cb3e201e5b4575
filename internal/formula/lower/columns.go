package lower

import (
	"maps"
	"slices"

	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/table"
)

// A reading is a way in which a model uses a column.
type reading uint8

const (
	asNumber reading = iota
	asIndex
	againstText
	againstBlank // the text ""
	readings
)

// Needs returns the columns that the model reads, as numbers and as labels.
func (s *Source) Needs(h Header) (needs table.Selection, err error) {
	defer syntax.Recover(s.text, &err)
	places := s.columns(h)
	labels := slices.Concat(places[asIndex:]...)
	slices.Sort(places[asNumber])
	slices.Sort(labels)
	return table.Selection{Numbers: slices.Compact(places[asNumber]), Labels: slices.Compact(labels)}, nil
}

// columns lists the places of those that are read in each way.
func (s *Source) columns(h Header) (places [readings][]int) {
	dots := map[[2]int]bool{}
	// An argument counts as a label if the function uses it as one, so calls are followed.
	type visit struct {
		e  syntax.Expr
		in *scope
		as reading
	}
	seen, inEquations, inRate := map[visit]bool{}, false, false
	var walk func(e syntax.Expr, in *scope, as reading)
	walk = func(e syntax.Expr, in *scope, as reading) {
		e, in = in.resolve(e)
		if seen[visit{e, in, as}] || len(seen) > maxSteps || in.calls() > syntax.MaxNesting {
			return
		}
		seen[visit{e, in, as}] = true
		if name, ok := e.(*syntax.Name); ok && s.rates != nil && (inEquations && s.isState(name.Text) || inRate && name.Text == s.rates[0].Clock) {
			return
		}
		if _, quoted := e.(*syntax.Column); quoted {
			h.require(e, s.text)
		}
		if place, ok := h.lookUp(e); ok {
			places[as] = append(places[as], place)
		} else if name, isName := e.(*syntax.Name); isName && s.definitions[name.Text] == nil {
			h.checkEncoding(name)
		}
		children := syntax.Children(e)
		switch e := e.(type) {
		case *syntax.Name:
			if d := s.definitions[e.Text]; d != nil {
				walk(d.Body, nil, as)
			}
		case *syntax.Member:
			as = asIndex
			if s.dotted[e.Family.Text] {
				children = children[:len(children)-1]
			}
		case *syntax.Named:
			as = asIndex
		case *syntax.Comparison:
			as = s.readingIn(e, in)
		case *syntax.Call:
			as = asNumber
			if d := s.functions[e.Func.Text]; d != nil {
				children, in = []syntax.Expr{d.Body}, in.call(d, e, 0)
			} else if e.Func.Text == "dot" {
				first, last := h.span(e, s.text)
				dots[[2]int{first, last}] = true
				_, children = dotFamily(e)
				as = asIndex
			}
		default:
			as = asNumber
		}
		for _, child := range children {
			walk(child, in, as)
		}
	}
	for _, term := range s.terms {
		walk(term, nil, asNumber)
	}
	for _, d := range s.members { // a rule may read columns
		walk(d.Target, nil, asNumber)
		walk(d.Body, nil, asNumber)
	}
	for _, column := range s.apart {
		walk(column, nil, asIndex)
	}
	for _, e := range s.expressions() {
		_, isRate := e.(*syntax.Rate)
		if !inEquations || inRate != isRate {
			clear(seen)
		}
		inEquations, inRate = true, isRate
		walk(e, nil, asNumber)
	}
	next := 0 // ranges may overlap
	for _, dot := range slices.SortedFunc(maps.Keys(dots), func(a, b [2]int) int { return a[0] - b[0] }) {
		for next = max(next, dot[0]); next <= dot[1]; next++ {
			places[asNumber] = append(places[asNumber], next)
		}
	}
	return places
}

func (s *Source) readingIn(c *syntax.Comparison, in *scope) (as reading) {
	for _, e := range c.Operands {
		if text := s.asText(e, in); text != nil && text.Value == "" {
			return againstBlank
		} else if text != nil {
			as = againstText
		}
	}
	return as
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
	if s == nil || !s.JoinsRows() && !s.StatesExperiments() && !slices.ContainsFunc(s.changes, func(c *syntax.Change) bool { return c.IsJump }) {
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
	rest.doses = nil
	for _, d := range s.doses {
		for _, option := range d.options() {
			amounts = append(amounts, s.columnsOf(option, h).Numbers...)
		}
	}
	if amounts == nil && !s.JoinsRows() && !s.StatesExperiments() {
		return nil, nil
	}
	needs, _ := rest.Needs(h) // it has passed once already
	isNeeded := func(place int) bool {
		return slices.Contains(needs.Numbers, place) || slices.Contains(needs.Labels, place)
	}
	if amounts = slices.DeleteFunc(amounts, isNeeded); len(amounts) == 0 {
		amounts = nil
	}
	return slices.DeleteFunc(responses, isNeeded), amounts
}
