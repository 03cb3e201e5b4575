package lower

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/langevin/langevin/internal/syntax"
	"github.com/langevin/langevin/table"
)

// Header finds a table's columns by name.
type Header struct {
	Names  []string
	places map[string]int
}

// NewHeader indexes names.
func NewHeader(names []string) Header {
	h := Header{names, make(map[string]int, len(names))}
	for place, name := range slices.Backward(names) {
		h.places[name] = place
	}
	return h
}

// Header is NewHeader, except that a file in which the model finds none of its names may have them in
// other letter case. A single letter other than x or y must still match exactly: A is often not a.
func (s *Source) Header(names []string) Header {
	h, aliases := NewHeader(names), map[string]int{}
	exact := false
	for _, statement := range s.statements {
		syntax.Walk(statement, func(e syntax.Expr) {
			_, found := h.lookUp(e)
			exact = exact || found
			if name, ok := e.(*syntax.Name); ok && !exact && s.definitions[name.Text] == nil && (utf8.RuneCountInString(name.Text) > 1 || strings.Contains("xyXY", name.Text)) {
				if _, known := aliases[name.Text]; !known {
					aliases[name.Text] = h.inAnyCase(name.Text)
				}
			}
		})
	}
	for name, place := range aliases {
		if !exact && place >= 0 {
			h.places[name] = place
		}
	}
	return h
}

// inAnyCase returns the place of the one column that name spells, letter case aside, or -1.
func (h Header) inAnyCase(name string) int {
	matches := func(header string) bool { return strings.EqualFold(header, name) }
	place := slices.IndexFunc(h.Names, matches)
	if slices.ContainsFunc(h.Names[place+1:], matches) {
		return -1
	}
	return place
}

// Find returns the place of a column that a flag names, by header or as $2.
func (h Header) Find(name string) (int, error) {
	if place, ok := h.places[name]; ok {
		return place, nil
	}
	if place := h.inAnyCase(name); place >= 0 {
		return place, nil
	}
	if statements, err := syntax.Parse(name); err == nil {
		if column, ok := statements[0].(*syntax.Column); ok && len(statements) == 1 {
			if place, ok := h.lookUp(column); ok {
				return place, nil
			}
		}
	}
	return 0, fmt.Errorf("there is no column %s%s", name, h.hint(name))
}

// lookUp returns the place of the column that e spells, if it spells one.
func (h Header) lookUp(e syntax.Expr) (place int, ok bool) {
	switch e := e.(type) {
	case *syntax.Name:
		place, ok = h.places[e.Text]
	case *syntax.Column:
		if place, ok = h.places[e.Header]; e.Position > 0 {
			place, ok = e.Position-1, e.Position <= len(h.Names)
		}
	}
	return place, ok
}

// require is lookUp for a place where nothing but a column will do.
func (h Header) require(e syntax.Expr, text string) int {
	place, ok := h.lookUp(e)
	if !ok {
		spelling := text[e.Where().From:e.Where().To]
		name := spelling
		if column, quoted := e.(*syntax.Column); quoted {
			name = column.Header
		}
		syntax.Fail(e.Where(), "%s is not a column%s", spelling, h.hint(name))
	}
	return place
}

// hint suggests the column meant by name, or else lists them.
func (h Header) hint(name string) string {
	if hint := suggest(name, h.Names); hint != "" {
		return hint
	}
	return h.list()
}

func (h Header) list() string {
	const shown = 12
	if len(h.Names) == 0 {
		return "; there is no data file"
	}
	var quoted []string
	for _, name := range h.Names[:min(len(h.Names), shown)] {
		quoted = append(quoted, syntax.Quote(name))
	}
	if len(h.Names) > shown {
		quoted = append(quoted, "…")
	}
	return "; the columns are " + strings.Join(quoted, ", ")
}

// span returns the first and last columns of a dot.
func (h Header) span(call *syntax.Call, text string) (first, last int) {
	r, ok := call.Args[1].(*syntax.Range)
	if !ok || r.Counter != nil {
		syntax.Fail(call.Args[1].Where(), "dot needs a range of columns, as in dot(w, x1..x24)")
	}
	if first, last = h.require(r.First, text), h.require(r.Last, text); last < first {
		syntax.Fail(r.Span, "%s comes after %s in the file", h.Names[first], h.Names[last])
	}
	return first, last
}

// Needs returns the columns that the model reads, as numbers and as labels.
func (s *Source) Needs(h Header) (needs table.Selection, err error) {
	defer syntax.Recover(s.text, &err)
	numbers, labels := map[int]bool{}, map[int]bool{}
	// An argument counts as a label if the function uses it as one, so calls are followed.
	type visit struct {
		e       syntax.Expr
		in      *scope
		asLabel bool
	}
	seen := map[visit]bool{}
	var walk func(e syntax.Expr, in *scope, asLabel bool)
	walk = func(e syntax.Expr, in *scope, asLabel bool) {
		e, in = in.resolve(e)
		if seen[visit{e, in, asLabel}] || len(seen) > maxSteps || in.calls() > syntax.MaxNesting {
			return
		}
		seen[visit{e, in, asLabel}] = true
		if _, quoted := e.(*syntax.Column); quoted {
			h.require(e, s.text)
		}
		if place, ok := h.lookUp(e); ok && asLabel {
			labels[place] = true
		} else if ok {
			numbers[place] = true
		}
		children := syntax.Children(e)
		switch e := e.(type) {
		case *syntax.Name:
			if d := s.definitions[e.Text]; d != nil {
				walk(d.Body, nil, asLabel)
			}
		case *syntax.Member:
			if asLabel = true; s.dotted[e.Family.Text] {
				children = children[:len(children)-1]
			}
		case *syntax.Comparison:
			asLabel = slices.ContainsFunc(e.Operands, func(e syntax.Expr) bool { return s.asText(e, in) != nil })
		case *syntax.Call:
			asLabel = false
			if d := s.functions[e.Func.Text]; d != nil {
				children, in = []syntax.Expr{d.Body}, in.call(d, e, 0)
			} else if e.Func.Text == "dot" {
				first, last := h.span(e, s.text)
				for place := first; place <= last; place++ {
					numbers[place] = true
				}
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
	return table.Selection{Numbers: slices.Sorted(maps.Keys(numbers)), Labels: slices.Sorted(maps.Keys(labels))}, nil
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
			refuse(operand, "so it cannot have a bound; choose rows with --where, or give the parameter another name")
		}
	}
}
