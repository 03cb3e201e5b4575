package lower

import (
	"cmp"
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A Peak is one use of a continuous distribution that parameters can narrow without limit.
type Peak struct {
	// LogDensity is that at Observed. Room is the distance from there to an open end of the support.
	Observed, LogDensity, Room graph.ID
	// Widths is the sum of the arguments that narrow it.
	Widths graph.ID
}

// onlyIf makes what is lowered until restore is called count only where a condition holds.
func (l *lowerer) onlyIf(condition graph.ID) (restore func()) {
	before := l.conditions
	l.conditions = append(l.conditions, condition)
	return func() { l.conditions = before }
}

// where is id under the conditions in force, and a constant elsewhere.
func (l *lowerer) where(id graph.ID, otherwise float64) graph.ID {
	for _, condition := range l.conditions {
		id = l.g.Apply(graph.Select, condition, id, l.g.Const(otherwise))
	}
	return id
}

// planes splits a node that has a value for each row, or one for all. It returns nil for any other, or if there are too many.
func (l *lowerer) planes(id graph.ID) (planes []graph.ID) {
	const most = 64
	n := *l.g.At(id)
	for plane := 0; plane < n.Size && n.Size <= most && n.Space <= graph.Rows; plane++ {
		planes = append(planes, l.g.Take(id, []int32{int32(plane)}, 0))
	}
	return planes
}

// constrain notes that low ≤ high, unless a bound says so, or their form.
func (l *lowerer) constrain(low, high graph.ID) {
	if l.bounds == nil || l.holdsAlready(low, high) {
		return
	}
	l.out.Constraints = append(l.out.Constraints, l.planes(l.where(l.g.Sub(low, high), -1))...)
}

func (l *lowerer) holdsAlready(low, high graph.ID) bool {
	below, above := l.g.At(low), l.g.At(high)
	switch {
	case !below.Varies && !above.Varies, l.g.Is(low, math.Inf(-1)), l.g.Is(high, math.Inf(1)):
		return true
	case l.g.Is(low, 0) && (above.Op == graph.Exp || above.Op == graph.Sigmoid), l.g.Is(high, 1) && below.Op == graph.Sigmoid:
		return true
	}
	isBound := func(limit, id graph.ID) bool {
		return l.g.At(limit).Op == graph.Const && l.standing(id) != nil || !l.g.At(limit).Varies && l.g.At(id).Op == graph.Param
	}
	return isBound(low, high) || isBound(high, low)
}

// keepWithin holds id in a range: by bounds if it is a parameter, and else by constraints.
func (l *lowerer) keepWithin(id graph.ID, lower, upper float64) {
	l.confine(id, lower, upper)
	if l.g.At(id).Op == graph.Sqrt && lower == 0 { // the root's own domain ends there
		l.constrain(l.g.Const(0), l.g.At(id).Args[0])
	} else {
		l.constrain(l.g.Const(lower), id)
	}
	l.constrain(id, l.g.Const(upper))
}

// notePeak lists a use of d, if its density can grow without limit.
func (l *lowerer) notePeak(d *distribution, q question, arguments []graph.ID, logDensity graph.ID) {
	g, y := l.g, cmp.Or(q.datum, q.y)
	if l.bounds == nil || d.support.whole || g.At(y).Varies || g.At(y).Space != graph.Rows {
		return
	}
	widths, room := g.Const(0), g.Const(math.Inf(1))
	for i, a := range d.arguments {
		isCentre := a.role == locationRole || d.centre != nil && d.centre(algebra{g}, arguments) == arguments[i]
		if !isCentre && g.At(arguments[i]).Varies {
			widths = g.Add(widths, g.Scale(math.Sqrt(float64(i+1)), arguments[i])) // unlike factors, so that no slopes cancel
		}
	}
	if q.shift != graph.None {
		widths = g.Add(widths, g.Scale(math.Pi, q.shift))
	} else if d.support.open {
		room = g.Apply(graph.Min, g.Shift(-d.support.lower, y), g.Shift(d.support.upper, g.Neg(y)))
	}
	if !g.At(widths).Varies {
		return
	}
	logDensity = l.where(logDensity, math.Inf(-1))
	// Adding the density without its slope gives the widths the same planes.
	widthOf := l.planes(g.Add(widths, g.Apply(graph.Hold, logDensity)))
	for i, plane := range l.planes(logDensity) {
		l.out.Peaks = append(l.out.Peaks, Peak{y, plane, room, widthOf[i]})
	}
}
