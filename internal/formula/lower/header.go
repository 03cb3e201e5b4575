package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/langevin/langevin/internal/formula/syntax"
)

// Header finds a table's columns by name.
type Header struct {
	Names  []string
	places map[string]int // of the names that do not end in their own place
}

// NewHeader indexes names.
func NewHeader(names []string) Header {
	h := Header{names, map[string]int{}}
	for place, name := range slices.Backward(names) {
		if n := serial(name); place < n-1 || place > n+1 {
			h.places[name] = place
		}
	}
	return h
}

// serial returns the number that ends a name, or 0. Most of a wide table's names, such as
// x17, are within one place of it, and so need no index.
func serial(name string) (n int) {
	for i, unit := len(name)-1, 1; i >= 0 && unit < 1e9 && '0' <= name[i] && name[i] <= '9'; i, unit = i-1, 10*unit {
		n += unit * int(name[i]-'0')
	}
	return n
}

// Place returns the first column with a name.
func (h Header) Place(name string) (place int, ok bool) {
	place, ok = h.places[name]
	n := serial(name)
	for near := max(n-1, 0); near <= n+1 && near < len(h.Names) && (!ok || near < place); near++ {
		if h.Names[near] == name {
			return near, true
		}
	}
	return place, ok
}

// Header is NewHeader, except that a file in which the model finds none of its names may have them in
// other letter case. A single letter other than x or y must still match exactly: A is often not a.
func (s *Source) Header(names []string) Header {
	h, spellings := NewHeader(names), map[string]bool{}
	exact := false
	for _, statement := range s.statements {
		syntax.Walk(statement, func(e syntax.Expr) {
			_, found := h.lookUp(e)
			exact = exact || found
			if name, ok := e.(*syntax.Name); ok && !exact && s.mayChangeCase(name.Text) {
				spellings[name.Text] = true
			}
		})
	}
	if exact || len(names) == 0 {
		return h
	}
	for name := range spellings {
		if place := h.inAnyCase(name); place >= 0 {
			h.places[name] = place
		}
	}
	return h
}

func (s *Source) mayChangeCase(name string) bool {
	return s.definitions[name] == nil && (utf8.RuneCountInString(name) > 1 || strings.Contains("xyXY", name))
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
	if place, ok := h.Place(name); ok {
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
		place, ok = h.Place(e.Text)
	case *syntax.Column:
		place, ok = h.Place(e.Header)
		if e.Position > 0 {
			place, ok = e.Position-1, e.Position <= len(h.Names) && h.Names[e.Position-1] != syntax.RowNumber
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
	if hint := cmp.Or(h.encodingHint(), suggest(name, h.Names)); hint != "" {
		return hint
	}
	return h.list()
}

// encodingHint is empty unless a name is not UTF-8, and so can match nothing that is typed.
func (h Header) encodingHint() string {
	i := slices.IndexFunc(h.Names, func(name string) bool { return !utf8.ValidString(name) })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("; the header %q is not UTF-8, so name the file's encoding, such as windows-1252, with Options.Encoding", h.Names[i])
}

// checkEncoding refuses a name that may be a column in another encoding, and would become a parameter.
func (h Header) checkEncoding(name *syntax.Name) {
	isWide := func(r rune) bool { return r >= utf8.RuneSelf }
	if !strings.ContainsFunc(name.Text, isWide) {
		return
	}
	narrow := func(s string) string { return strings.Join(strings.FieldsFunc(s, isWide), "") }
	if slices.ContainsFunc(h.Names, func(header string) bool {
		return !utf8.ValidString(header) && strings.Contains(narrow(header), narrow(name.Text))
	}) {
		syntax.Fail(name.Span, "%s may be a column%s", name.Text, h.encodingHint())
	}
}

func (h Header) list() string {
	const shown = 12
	if len(h.Names) == 0 {
		return "; there is no data file"
	}
	if hint := h.encodingHint(); hint != "" {
		return hint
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
	if last-first >= maxParameters {
		syntax.Fail(r.Span, "with this dot the model has more than %d parameters", maxParameters)
	}
	return first, last
}
