package lower

import (
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A rule defines every member of a family at once, as area[k] = a[k]*s[k] and CL[subject] = ke[subject]*V do.

// mostReported is how many members a rule may have, and still be reported.
const mostReported = 2000

func targetOf(d *syntax.Definition) *syntax.Member { return d.Target.(*syntax.Member) }

// findRules sorts the definitions of members into rules, and those of one member each.
func (l *lowerer) findRules() {
	l.rules, l.members = map[string]*syntax.Definition{}, nil
	counts := map[string]int{}
	for _, d := range l.Source.members {
		name := targetOf(d).Family
		counts[name.Text]++
		if l.isRule(d) {
			l.rules[name.Text] = d
		} else {
			l.members = append(l.members, d)
		}
		if l.rules[name.Text] != nil && (counts[name.Text] > 1 || l.definitions[name.Text] != nil) {
			syntax.Fail(name.Span, "%s is defined twice", name.Text)
		}
	}
	clear(l.withColumn) // which knew of no rules
}

// isRule reports whether each index is a column, or a name that is no label and that the body uses.
func (l *lowerer) isRule(d *syntax.Definition) bool {
	return !l.dotted[targetOf(d).Family.Text] && !slices.ContainsFunc(targetOf(d).Indices, func(index syntax.Expr) bool {
		if _, isColumn := l.header.lookUp(index); isColumn {
			return !l.mentionsColumn(d.Body, nil)
		}
		name, isName := index.(*syntax.Name)
		return !isName || l.definitions[name.Text] != nil || l.isLabel(name.Text) || !l.mentions(d.Body, nil, func(e syntax.Expr, _ *scope) bool {
			used, ok := e.(*syntax.Name)
			return ok && used.Text == name.Text
		})
	})
}

// applyRule lowers a rule's body for some indices.
func (l *lowerer) applyRule(rule *syntax.Definition, indices []syntax.Expr, at syntax.Span, in *scope) graph.ID {
	formals := targetOf(rule).Indices
	switch name := targetOf(rule).Family.Text; {
	case len(indices) != len(formals):
		syntax.Fail(at, "%s has %s here, but %s elsewhere", name, indexCount(len(indices)), indexCount(len(formals)))
	case in.calls() >= syntax.MaxNesting:
		syntax.Fail(at, "%s is defined in terms of itself", name)
	}
	body := &scope{depth: in.calls() + 1}
	labels := map[*labelColumn]string{}
	for i, formal := range formals {
		place, isColumn := l.header.lookUp(formal)
		if !isColumn {
			body = body.with(scope{name: formal.(*syntax.Name).Text, argument: indices[i], caller: in, counters: len(l.counters)})
			continue
		}
		switch ix, column := l.indices(indices[i:i+1], false, in)[0], l.labelColumn(place, at); {
		case ix.column == column:
		case ix.labels != nil:
			labels[column] = ix.labels[0]
		case ix.column == nil && len(ix.affine.Steps) == 0:
			labels[column] = strconv.Itoa(ix.affine.Base)
		default:
			syntax.Fail(ix.Span, "this index must be %s, or one of its labels", l.spelling(formal))
		}
	}
	if len(labels) > 0 {
		defer l.pin(labels, at)()
	}
	defer l.hide(in)()
	return l.number(rule.Body, body)
}

// pin makes each column stand for its one value in the rows that have some labels, until restore is called.
func (l *lowerer) pin(labels map[*labelColumn]string, at syntax.Span) (restore func()) {
	before, defined := l.pinned, l.defined
	var rows []int
	for column, label := range labels {
		own := column.rowsOf(label)
		if rows != nil {
			own = slices.DeleteFunc(slices.Clone(own), func(row int) bool { _, shared := slices.BinarySearch(rows, row); return !shared })
		}
		if len(own) == 0 {
			syntax.Fail(at, "no row has these labels")
		}
		rows = own
	}
	l.pinned, l.defined = rows, map[*syntax.Definition]graph.ID{}
	return func() { l.pinned, l.defined = before, defined }
}

// pinnedValue returns the one value of a column in the pinned rows.
func pinnedValue[T comparable](l *lowerer, column []T, place int, at syntax.Span) T {
	value := column[l.pinned[0]]
	if i := slices.IndexFunc(l.pinned, func(row int) bool { return column[row] != value }); i >= 0 {
		syntax.Fail(at, "%s differs between %v and %v, which belong to one member", l.header.Names[place], l.table.Place(l.pinned[0]), l.table.Place(l.pinned[i]))
	}
	return value
}

// reportRule lists a rule's members. It passes over those that do not exist, but a rule that has none and serves nothing else is a mistake.
func (l *lowerer) reportRule(rule *syntax.Definition) {
	target := targetOf(rule)
	members := [][]string{nil}
	for _, formal := range target.Indices {
		values := l.valuesOfIndex(rule, formal)
		if len(members)*len(values) > mostReported {
			return
		}
		var longer [][]string
		for _, member := range members {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(member), value))
			}
		}
		members = longer
	}
	lower := func(member []string) graph.ID {
		var indices []syntax.Expr
		for _, value := range member {
			index := syntax.Expr(&syntax.Text{Span: target.Span, Value: value})
			if whole, err := strconv.Atoi(value); err == nil && strconv.Itoa(whole) == value {
				index = &syntax.Number{Span: target.Span, Value: float64(whole)}
			}
			indices = append(indices, index)
		}
		return l.applyRule(rule, indices, target.Span, nil)
	}
	exists := l.applied[rule]
	for _, member := range members {
		id := attempt(func() graph.ID { return lower(member) })
		exists = exists || id != graph.None
		l.report(target.Family.Text+"["+strings.Join(member, ",")+"]", id)
	}
	if !exists && members != nil {
		lower(members[0])
	}
}

// valuesOfIndex returns the labels of a column, or else the indices of the first family that a rule's body indexes by a name.
func (l *lowerer) valuesOfIndex(rule *syntax.Definition, formal syntax.Expr) (values []string) {
	if place, isColumn := l.header.lookUp(formal); isColumn {
		return l.labelColumn(place, formal.Where()).Levels
	}
	l.mentions(rule.Body, nil, func(e syntax.Expr, in *scope) bool {
		m, isMember := e.(*syntax.Member)
		if !isMember || l.rules[m.Family.Text] != nil {
			return false
		}
		f := l.known(l.familyName(m.Family, in))
		for i, index := range m.Indices[:min(len(m.Indices), len(f.dimensions))] {
			meant, _ := in.resolve(index)
			if name, ok := meant.(*syntax.Name); ok && name.Text == formal.(*syntax.Name).Text {
				values = f.dimensions[i].values()
			}
		}
		return values != nil
	})
	return values
}

// attempt returns None if lowering fails.
func attempt(lower func() graph.ID) graph.ID {
	var failure error
	defer syntax.Recover("", &failure)
	return lower()
}

func (l *lowerer) usesRule(e syntax.Expr) bool {
	return len(l.rules) > 0 && l.mentions(e, nil, func(e syntax.Expr, _ *scope) bool {
		m, ok := e.(*syntax.Member)
		return ok && l.rules[m.Family.Text] != nil
	})
}
