package lower

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/region"
)

// standing returns the parameters that id is, if it is nothing else.
func (l *lowerer) standing(id graph.ID) []int {
	if slots := l.stands[id]; slots != nil {
		return slots()
	}
	if n := l.g.At(id); n.Op == graph.Param {
		return []int{int(n.Ref)}
	}
	return nil
}

// confine bounds id, if it is a parameter standing alone.
func (l *lowerer) confine(id graph.ID, lower, upper float64) {
	if l.bounds != nil && (!math.IsInf(lower, 0) || !math.IsInf(upper, 0)) {
		l.limit(l.standing(id), lower, upper)
	}
}

func (l *lowerer) noteSpread(id graph.ID) {
	if l.bounds != nil {
		l.spreads = append(l.spreads, l.standing(id)...)
	}
}

func (l *lowerer) limit(slots []int, lower, upper float64) {
	for _, slot := range slots {
		l.bounds.Lower[slot] = max(l.bounds.Lower[slot], lower)
		l.bounds.Upper[slot] = min(l.bounds.Upper[slot], upper)
	}
}

func (l *lowerer) constantOr(id graph.ID, otherwise float64) float64 {
	if value, ok := l.g.Constant(id); ok {
		return value
	}
	return otherwise
}

// enclose keeps a parameter between constant limits, or limits that are parameters outside their data.
func (l *lowerer) enclose(y, low, high graph.ID) {
	l.confine(y, l.constantOr(low, math.Inf(-1)), l.constantOr(high, math.Inf(1)))
	isData := !l.g.At(y).Varies && l.g.At(y).HasLanes()
	hasFreeLimit := l.g.At(low).Op == graph.Param || l.g.At(high).Op == graph.Param
	if l.bounds == nil || !isData || !hasFreeLimit {
		return
	}
	l.boundsByRows = true
	least, most := math.Inf(1), math.Inf(-1)
	for _, values := range l.out.Module.Stretches(y) {
		least, most = min(least, slices.Min(values)), max(most, slices.Max(values))
	}
	if l.g.At(low).Op == graph.Param {
		l.confine(low, math.Inf(-1), least)
	}
	if l.g.At(high).Op == graph.Param {
		l.confine(high, most, math.Inf(1))
	}
}

// A demand is a condition on the data alone, and the value to show where it fails.
type demand struct {
	holds, value graph.ID
	at           syntax.Span
	text         string
}

// check fails at the first row in which holds is 0. Value, unless None, is shown for that row.
// It reports whether it could tell, which it cannot if parameters matter.
func (l *lowerer) check(holds, value graph.ID, at syntax.Span, text string) bool {
	if n := l.g.At(holds); n.Varies || n.Size > 1 || n.Space > graph.Rows {
		return false
	}
	if l.bounds != nil && !l.g.Is(holds, 1) {
		d := demand{holds, value, at, text}
		l.demands = append(l.demands, d)
		l.enforce(d, l.out.Module)
	}
	return true
}

func (y *layout) enforce(d demand, m *vm.Module) {
	for first, values := range m.Stretches(d.holds) {
		for i, holds := range values {
			if holds != 0 || y.unobserved != nil && y.unobserved[first+i] {
				continue
			}
			if !m.Graph.At(d.holds).HasLanes() || d.value == graph.None {
				syntax.Fail(d.at, "%s", d.text)
			}
			var culprit vm.Batch
			culprit.Range(first+i, 1)
			place := y.table.Place(first + i)
			place.File = cmp.Or(place.File, "the file")
			syntax.Fail(d.at, "%s, but it is %g on %v", d.text, m.Sample(d.value, &culprit)[0], place)
		}
	}
}

// A side of a bound is some parameters, a number, or else a formula.
type side struct {
	slots     []int
	value     float64
	isFormula bool
}

func (l *lowerer) side(e syntax.Expr) side {
	if name, ok := e.(*syntax.Name); ok && l.families[name.Text] != nil {
		f := l.families[name.Text]
		return side{slots: f.slots(f.positions)}
	}
	id := l.limitValue(e, nil)
	if value, ok := l.g.Constant(id); ok {
		return side{value: value}
	}
	slots := l.standing(id)
	return side{slots: slots, isFormula: slots == nil}
}

func (l *lowerer) bound(c *syntax.Comparison) {
	for i, op := range c.Ops {
		low, high := l.side(c.Operands[i]), l.side(c.Operands[i+1])
		switch op {
		case syntax.Greater, syntax.GreaterEqual:
			low, high = high, low
		case syntax.NotEqual:
			syntax.Fail(c.Span, "a bound uses <, > or ==")
		}
		switch {
		case isConstraint(op, low, high):
		case op == syntax.Equal:
			syntax.Fail(c.Span, "== ties parameters together; fix one with a single =")
		case low.slots == nil && high.slots == nil:
			if low.value > high.value {
				syntax.Fail(c.Span, "this never holds: %g is above %g", low.value, high.value)
			}
		case low.slots == nil:
			l.limit(high.slots, low.value, math.Inf(1))
		case high.slots == nil:
			l.limit(low.slots, math.Inf(-1), high.value)
		case len(low.slots) != len(high.slots) && len(low.slots) > 1 && len(high.slots) > 1:
			syntax.Fail(c.Span, "these families differ in size, so their members cannot be compared")
		default:
			for k := range max(len(low.slots), len(high.slots)) {
				l.bounds.Ordered = append(l.bounds.Ordered, [2]int{low.slots[k%len(low.slots)], high.slots[k%len(high.slots)]})
			}
		}
	}
}

// region applies the written bounds on top of those that the distributions imply.
func (l *lowerer) region(names []string) *region.Region {
	at := l.terms[0].Where()
	for _, c := range l.otherBounds() {
		switch l.Treatment {
		case Jointly:
			l.bound(c)
		case AtCentre: // it may be that of a parameter that is gone
			attempt(func() graph.ID { l.bound(c); return graph.None })
		}
		at = c.Span
	}
	l.bounds.Simplexes = slices.DeleteFunc(l.bounds.Simplexes, func(merged []int) bool { return merged == nil })
	r, err := region.New(*l.bounds, l.dim)
	if empty := (*region.EmptyError)(nil); errors.As(err, &empty) {
		for _, c := range l.Source.bounds {
			if slices.ContainsFunc(c.Operands, func(e syntax.Expr) bool { return slices.Contains(l.side(e).slots, empty.Coordinate) }) {
				at = c.Span
			}
		}
		syntax.Fail(at, "the bounds leave no room for %s", names[empty.Coordinate])
	}
	return r
}
