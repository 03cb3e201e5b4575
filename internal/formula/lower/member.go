package lower

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

func (l *lowerer) member(m *syntax.Member, in *scope) graph.ID {
	name := l.familyName(m.Family, in)
	if rule := l.rules[name.Text]; rule != nil {
		l.applied[rule] = true
		return l.applyRule(rule, m.Indices, m.Span, in)
	}
	return l.access(name, l.indices(m.Indices, l.dotted[name.Text], in))
}

func (l *lowerer) familyName(written *syntax.Name, in *scope) *syntax.Name {
	meant, in := in.resolve(written)
	name, ok := meant.(*syntax.Name)
	if _, isColumn := l.header.lookUp(meant); isColumn {
		syntax.Fail(meant.Where(), "%s is a column of the file, so it cannot be a family; choose another name", l.spelling(meant))
	}
	if !ok || in.find(name) != nil && in.find(name).counter != nil || l.definitions[name.Text] != nil {
		syntax.Fail(written.Span, "%s is not a family of parameters, so it takes no index", written.Text)
	}
	return name
}

// indices lowers what stands in brackets. In a dot's family, the last one is the name of a column.
func (l *lowerer) indices(written []syntax.Expr, endsInHeader bool, in *scope) []index {
	indices := make([]index, len(written))
	for i, e := range written {
		ix := &indices[i]
		ix.Span = e.Where()
		meant, at := l.expand(e, in)
		place, isColumn := l.header.lookUp(meant)
		name, isName := meant.(*syntax.Name)
		switch text := l.asText(meant, at); {
		case isColumn && endsInHeader && i == len(written)-1:
			ix.labels = l.header.Names[place : place+1]
		case isColumn && l.pinned != nil:
			column := l.labelColumn(place, ix.Span)
			ix.labels = []string{column.Levels[pinnedValue(l, column.Codes, place, ix.Span)]}
		case isColumn:
			ix.column = l.labelColumn(place, ix.Span)
		case text != nil:
			ix.labels = []string{text.Value}
		case isName && at.find(name) == nil:
			ix.labels = []string{name.Text}
			if !l.isLabel(name.Text) {
				syntax.Fail(name.Span, "%s is not a counter or a column%s", name.Text, l.header.hint(name.Text))
			}
		case l.mentionsColumn(meant, at):
			syntax.Fail(ix.Span, "a column in an index is a label, so it must stand alone")
		default:
			ix.affine = l.integer(e, in)
			ix.least, ix.most = l.hull(ix.affine)
		}
	}
	return indices
}

// survey notes a use of a family.
func (l *lowerer) survey(name *syntax.Name, indices []index) {
	f := l.families[name.Text]
	if f == nil {
		f = &family{name: name, dimensions: make([]dimension, len(indices))}
		l.families[name.Text], l.order = f, append(l.order, f)
	}
	l.checkRank(f, name.Span, len(indices))
	if len(indices) == 0 {
		f.uses = []use{{}} // a plain parameter exists even if the sums around it are empty
	} else {
		f.uses = append(f.uses, use{indices, l.nest()})
	}
}

func (l *lowerer) checkRank(f *family, at syntax.Span, rank int) {
	if rank != len(f.dimensions) {
		syntax.Fail(at, "%s has %s here, but %s elsewhere", f.name.Text, indexCount(rank), indexCount(len(f.dimensions)))
	}
}

func indexCount(n int) string {
	return [...]string{"no index", "one index", "two indices", "more indices"}[min(n, 3)]
}

// known returns a family that the model's terms use.
func (l *lowerer) known(name *syntax.Name) *family {
	f := l.families[name.Text]
	if f == nil {
		hint := suggest(name.Text, l.header.Names)
		if hint == "" {
			hint = suggest(name.Text, l.familyNames())
		}
		if hint == "" {
			hint = l.header.list()
		}
		syntax.Fail(name.Span, "%s is not a column, nor a parameter that the model uses%s", name.Text, hint)
	}
	return f
}

func (y *layout) familyNames() (names []string) {
	for _, f := range y.order {
		names = append(names, f.name.Text)
	}
	return names
}

// fixedPosition returns the position of a member whose indices are all written out.
func (l *lowerer) fixedPosition(f *family, m *syntax.Member) int {
	l.checkRank(f, m.Span, len(m.Indices))
	a := l.address(f, l.indices(m.Indices, l.dotted[f.name.Text], nil))
	if a.rows != nil {
		syntax.Fail(m.Span, "a rule for every member must use its index, as in half[g] = log(2)/k[g]")
	}
	return a.affine.Base
}

// access returns the members of a family that indices reach.
func (l *lowerer) access(name *syntax.Name, indices []index) graph.ID {
	if r := l.effects[name.Text]; r != nil {
		return l.randomEffect(r, name, indices)
	}
	return l.parameters(name, indices)
}

// parameters is access for members that are what they seem.
func (l *lowerer) parameters(name *syntax.Name, indices []index) graph.ID {
	if l.surveying {
		l.survey(name, indices)
		return l.g.Param(0)
	}
	f := l.known(name)
	l.checkRank(f, name.Span, len(indices))
	a := l.address(f, indices)
	var id graph.ID
	switch {
	case a.rows != nil && l.unrolled:
		id = l.byIndicators(f, a)
	case a.rows == nil && len(a.affine.Steps) == 0:
		if len(l.counters) == 0 && f.slot[a.affine.Base] < 0 && f.defined[a.affine.Base] == nil {
			syntax.Fail(name.Span, "the model does not use %s", f.memberName(a.affine.Base))
		}
		return l.memberAt(f, a.affine.Base)
	default:
		id = l.gather(f, a)
	}
	u := use{indices, l.nest()}
	l.stands[id] = func() (slots []int) {
		used := make([]bool, f.size)
		l.mark(used, f, u)
		return f.slots(slices.DeleteFunc(slices.Clone(f.positions), func(p int32) bool { return !used[p] }))
	}
	return id
}

func (l *lowerer) memberAt(f *family, position int) graph.ID {
	switch {
	case f.defined[position] != nil:
		return l.definition(f.defined[position])
	case position < 0 || position >= f.size || f.slot[position] < 0:
		return l.g.Const(0) // only turns that are masked out reach here
	}
	return l.g.Param(int(f.slot[position]))
}

// allMembers returns a flat vector with an entry for each position of f.
func (l *lowerer) allMembers(f *family) graph.ID {
	if id, ok := l.vectors[f]; ok {
		return id
	}
	g, id := l.g, l.g.Const(0)
	if slots := f.slots(f.positions); len(slots) > 0 {
		table := make([]int32, f.size)
		for position, slot := range f.slot {
			table[position] = max(slot-int32(slots[0]), 0)
		}
		id = g.Take(g.Params(slots[0], len(slots)), table, 0)
	}
	var defined []graph.ID
	var places []int32
	for _, position := range f.positions {
		if d := f.defined[int(position)]; d != nil {
			if g.At(l.real(l.definition(d), d.Body)).HasLanes() {
				syntax.Fail(d.Body.Where(), "a member's definition cannot use a column")
			}
			defined, places = append(defined, l.definition(d)), append(places, position)
		}
	}
	if defined != nil {
		isDefined, which := make([]float64, f.size), make([]int32, f.size)
		for i, position := range places {
			isDefined[position], which[position] = 1, int32(i)
		}
		id = g.Apply(graph.Select, g.Vector(isDefined, 0), g.Take(g.Join(defined), which, 0), id)
	}
	l.vectors[f] = id
	return id
}

func (l *lowerer) gather(f *family, a address) graph.ID {
	g, members := l.g, l.allMembers(f)
	// Turns that are masked out may index past the ends, so the ends are repeated for them.
	least, most := l.hull(a.affine)
	if a.rows != nil {
		most += int(slices.Max(a.rows))
	}
	if least < 0 || most >= f.size {
		least = min(least, 0)
		table := make([]int32, most-least+1)
		for i := range table {
			table[i] = int32(min(max(i+least, 0), f.size-1))
		}
		members, a.affine.Base = g.Take(members, table, 0), a.affine.Base-least
	}
	lanes, planes, axes := l.split(a.affine)
	shift := int32(lanes.Base)
	if len(lanes.Steps) > 0 {
		shift = -slices.Min(planes)
		lanes.Base -= int(shift)
	}
	for i := range planes {
		planes[i] += shift
	}
	switch {
	case len(lanes.Steps) > 0:
		return g.Gather(members, l.space, graph.Lookup{Affine: lanes, Offsets: planes}, axes)
	case a.rows != nil:
		return g.Gather(members, graph.Rows, graph.Lookup{Index: l.indexes[a.key], Offsets: planes}, axes)
	}
	return g.Take(members, planes, axes)
}

// byIndicators writes a member that rows choose as a sum over all of them, each times 0 or 1.
func (l *lowerer) byIndicators(f *family, a address) graph.ID {
	g := l.g
	positions := l.codeColumn(a.key, a.rows)
	sum := g.Const(0)
	for _, offset := range distinct(a.rows, f.size) {
		chosen := g.Apply(graph.Equal, positions, g.Const(float64(offset)))
		sum = g.Add(sum, g.Mul(l.memberAt(f, a.affine.Base+int(offset)), chosen))
	}
	return sum
}

func dotFamily(call *syntax.Call) (*syntax.Name, []syntax.Expr) {
	switch weights := call.Args[0].(type) {
	case *syntax.Name:
		return weights, nil
	case *syntax.Member:
		return weights.Family, weights.Indices
	}
	syntax.Fail(call.Args[0].Where(), "dot starts with the name of its weights, as in dot(w, x1..x24)")
	return nil, nil
}

func (l *lowerer) dot(call *syntax.Call, in *scope) graph.ID {
	g := l.g
	written, leading := dotFamily(call)
	name := l.familyName(written, in)
	first, last := l.header.span(call, l.text)
	indices := l.indices(leading, false, in)
	header := func(from, to int) index {
		return index{Span: call.Args[1].Where(), labels: l.header.Names[from : to+1]}
	}
	perRow := slices.ContainsFunc(indices, func(ix index) bool { return ix.column != nil })
	if l.flat || l.dotsByColumn || perRow || l.effects[name.Text] != nil {
		sum := g.Const(0)
		for place := first; place <= last; place++ {
			one := append(slices.Clip(indices), header(place, place))
			one[len(indices)].isDot = l.surveying
			sum = g.Add(sum, g.Mul(l.access(name, one), l.column(place, call.Span)))
		}
		return sum
	}
	indices = append(indices, header(first, last))
	indices[len(indices)-1].isDot = true
	if l.surveying {
		return g.Mul(l.access(name, indices), g.Column(0))
	}
	f := l.known(name)
	a := l.address(f, indices)
	lanes, planes, axes := l.split(a.affine)
	if a.dot == nil { // it has one column
		a.dot = []int{0}
	}
	var table []int32
	for _, plane := range planes {
		for _, offset := range a.dot {
			table = append(table, int32(min(max(lanes.Base+int(plane)+offset, 0), f.size-1)))
		}
	}
	return g.Dot(g.Take(l.allMembers(f), table, 0), l.matrix(first, last, call.Span), len(a.dot), axes)
}
