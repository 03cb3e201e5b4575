package lower

import (
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// Limits on parameters.
const (
	maxParameters   = 1 << 22
	maxPositions    = 1 << 25 // of the box around one family's indices
	maxAllPositions = 1 << 27 // of all those boxes
)

// A family is a parameter with its indices, of which it may have none. Its
// members are those positions, in the box around the indices, that the model uses.
type family struct {
	name       *syntax.Name // where it first appears
	dimensions []dimension
	uses       []use

	size      int     // of the box
	positions []int32 // of the members, in order
	slot      []int32 // for each position, its parameter, or -1
	defined   map[int]*syntax.Definition
}

// A dimension is a range of whole numbers or, if labels is set, a list of texts.
type dimension struct {
	least, size, stride int
	labels              []string
	places              map[string]int
}

// A use is one place where the model indexes a family.
type use struct {
	indices []index
	nest    graph.Nest
}

// An index is a column, a list of labels, or else an affine function of counters.
type index struct {
	syntax.Span
	column      *labelColumn
	labels      []string // one that is written out, or the columns of a dot
	isDot       bool
	affine      graph.Affine
	least, most int
}

// measureFamilies finds the box around the indices of each.
func (y *layout) measureFamilies() {
	total := 0
	for _, f := range y.order {
		f.measure()
		total += f.size
		if total > maxAllPositions {
			syntax.Fail(f.name.Span, "with %s the indices of all families span more than %d places", f.name.Text, maxAllPositions)
		}
	}
}

func (f *family) measure() {
	f.size = 1
	for i := range slices.Backward(f.dimensions) {
		d := &f.dimensions[i]
		d.measure(f.uses, i)
		d.stride = f.size
		f.size *= d.size
		if f.size > maxPositions {
			syntax.Fail(f.name.Span, "the indices of %s span more than %d places", f.name.Text, maxPositions)
		}
	}
}

// layOut finds the members of f and numbers the free ones.
func (l *lowerer) layOut(f *family) {
	first := l.dim
	const perPosition, perParameter = 12, 256 // bytes; a parameter has a name and bounds
	require(perPosition*f.size, f.name.Span)
	used := make([]bool, f.size)
	for _, u := range f.uses {
		l.mark(used, f, u)
	}
	f.defined = map[int]*syntax.Definition{}
	for _, d := range l.members {
		if target := d.Target.(*syntax.Member); target.Family.Text == f.name.Text {
			position := l.fixedPosition(f, target)
			if f.defined[position] != nil {
				syntax.Fail(target.Span, "%s is defined twice", l.spelling(target))
			}
			f.defined[position] = d
		}
	}
	l.markFitted(used, f)
	f.slot = slices.Repeat([]int32{-1}, f.size)
	for position, isMember := range used {
		if !isMember {
			continue
		}
		f.positions = append(f.positions, int32(position))
		if f.defined[position] == nil {
			f.slot[position] = int32(first)
			first++
		}
		if first > maxParameters {
			syntax.Fail(f.name.Span, "with %s the model has more than %d parameters", f.name.Text, maxParameters)
		}
	}
	require(perParameter*(first-l.dim), f.name.Span)
	l.dim = first
}

// measure finds the values that index i takes over all uses.
func (d *dimension) measure(uses []use, i int) {
	counted := slices.ContainsFunc(uses, func(u use) bool { return len(u.indices[i].affine.Steps) > 0 })
	least, most := maxCounter, -maxCounter
	for _, u := range uses {
		ix := u.indices[i]
		labels := ix.labels
		switch {
		case ix.column != nil:
			labels = ix.column.Levels
		case labels == nil:
			least, most = min(least, ix.least), max(most, ix.most)
		case !ix.isDot:
			continue // a label that is written out must come from elsewhere
		}
		const perLabel = 80 // bytes
		require(perLabel*len(labels), ix.Span)
		for _, label := range labels {
			if counted {
				value, err := strconv.ParseInt(label, 10, 31)
				if err != nil || strconv.Itoa(int(value)) != label {
					syntax.Fail(ix.Span, "this index is also run by a counter, so it needs whole numbers, but has %q", label)
				}
				least, most = min(least, int(value)), max(most, int(value))
			} else if _, known := d.places[label]; !known {
				if d.places == nil {
					d.places = make(map[string]int, len(labels))
				}
				d.places[label], d.labels = len(d.labels), append(d.labels, label)
			}
		}
	}
	d.least, d.size = least, max(most-least+1, 0)
	if d.labels != nil {
		d.least, d.size = 0, len(d.labels)
	}
}

// place returns where a label comes along the dimension.
func (d *dimension) place(label string) (place int, ok bool) {
	if d.labels != nil {
		place, ok = d.places[label]
		return place, ok
	}
	value, err := strconv.Atoi(label)
	return value - d.least, err == nil && d.least <= value && value < d.least+d.size
}

// values spells the indices along the dimension.
func (d *dimension) values() []string {
	values := slices.Clone(d.labels)
	for place := len(values); place < d.size; place++ {
		values = append(values, strconv.Itoa(d.least+place))
	}
	return values
}

// offset returns the part of a position that a label gives.
func (d *dimension) offset(label string, at syntax.Span) int {
	place, ok := d.place(label)
	if ok {
		return place * d.stride
	}
	if _, err := strconv.Atoi(label); d.labels == nil && err != nil {
		syntax.Fail(at, "%s is not a counter or a column; a counter comes from sum(%[1]s=1..3, …)", label)
	}
	syntax.Fail(at, "the family has no member for %s%s", label, suggest(label, d.labels))
	return 0
}

// An address gives positions in a family: an affine part, a part for each row, and one for each column of a dot.
type address struct {
	affine graph.Affine
	rows   []int32
	key    string // equal for equal rows
	dot    []int
}

func (l *lowerer) address(f *family, indices []index) (a address) {
	for i, ix := range indices {
		switch d := &f.dimensions[i]; {
		case ix.column != nil:
			a.key += strconv.Itoa(ix.column.place) + ":" + strconv.Itoa(i) + " "
		case ix.isDot && len(ix.labels) > 1:
			for _, label := range ix.labels {
				a.dot = append(a.dot, d.offset(label, ix.Span))
			}
		case ix.labels != nil:
			a.affine.Base += d.offset(ix.labels[0], ix.Span)
		case len(ix.affine.Steps) == 0 && (d.labels != nil || len(l.counters) == 0):
			a.affine.Base += d.offset(strconv.Itoa(ix.affine.Base), ix.Span)
		default:
			a.affine = a.affine.Plus(d.stride, ix.affine.Plus(-1, graph.Affine{Base: d.least}))
		}
	}
	if a.key != "" {
		a.key += f.name.Text
		a.rows = l.rowPositions(f, indices, a.key)
	}
	return a
}

func (l *lowerer) rowPositions(f *family, indices []index, key string) []int32 {
	if known, ok := l.indexes[key]; ok {
		return l.Data.Indices[known]
	}
	require(4*l.Data.All(), f.name.Span)
	rows := make([]int32, l.Data.All())
	for i, ix := range indices {
		if ix.column == nil {
			continue
		}
		offsets := make([]int32, len(ix.column.Levels))
		for code, label := range ix.column.Levels {
			offsets[code] = int32(f.dimensions[i].offset(label, ix.Span))
		}
		for row, code := range ix.column.Codes {
			rows[row] += offsets[max(code, 0)] // only a response can be missing, and then the row has no term
		}
	}
	l.indexes[key], l.Data.Indices = len(l.Data.Indices), append(l.Data.Indices, rows)
	return rows
}

// mark sets used at each position that u reaches.
func (l *lowerer) mark(used []bool, f *family, u use) {
	a := l.address(f, u.indices)
	rows, columns := []int32{0}, []int{0}
	if a.rows != nil {
		rows = distinct(a.rows, f.size)
	}
	if a.dot != nil {
		columns = a.dot
	}
	var offsets []int
	for _, row := range rows {
		for _, column := range columns {
			offsets = append(offsets, int(row)+column)
		}
	}
	nest := u.nest
	if len(nest) == 0 {
		nest = graph.Nest{{}}
	}
	counters, step := make([]int, len(nest)), a.affine.Step(len(nest)-1)
	doneFrom, doneTo := 0, -1 // a stretch already marked, which spares a pair sum its square
	nest.Walk(counters, func(length int) bool {
		if step == 0 {
			length = 1
		}
		first := a.affine.At(counters)
		for i := 0; i < length; i++ {
			if position := first + i*step; step == 1 && doneFrom <= position && position <= doneTo {
				i = doneTo - first
			} else {
				for _, offset := range offsets {
					used[position+offset] = true
				}
			}
		}
		doneFrom, doneTo = first, first+length-1
		return true
	})
}

// distinct returns the different values, all below limit, in order of appearance.
func distinct(values []int32, limit int) (found []int32) {
	seen := make([]bool, limit)
	for _, v := range values {
		if !seen[v] {
			seen[v], found = true, append(found, v)
		}
	}
	return found
}

// slots returns the parameters at positions.
func (f *family) slots(positions []int32) (slots []int) {
	for _, position := range positions {
		if slot := f.slot[position]; slot >= 0 {
			slots = append(slots, int(slot))
		}
	}
	return slots
}

// memberName spells the member at a position, as in u[17,3].
func (f *family) memberName(position int) string {
	if len(f.dimensions) == 0 {
		return f.name.Text
	}
	var name strings.Builder
	name.WriteString(f.name.Text)
	separator := byte('[')
	for _, d := range f.dimensions {
		name.WriteByte(separator)
		if place := position / d.stride % d.size; d.labels != nil {
			name.WriteString(d.labels[place])
		} else {
			name.WriteString(strconv.Itoa(d.least + place))
		}
		separator = ','
	}
	name.WriteByte(']')
	return name.String()
}
