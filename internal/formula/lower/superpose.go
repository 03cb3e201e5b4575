package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// Random effects need three derivatives of a solution, at many points. For a small linear system, that is far cheaper as a
// formula: a sum over its modes, and over the jumps before each row.

// Limits on such a formula.
const mostModes, mostSuperposed = 4, 128

// A linearSystem is y′ = Ay, whose last state is a constant 1.
type linearSystem struct {
	algebra
	a [][]graph.ID
}

// inClosedForm returns a state at a time, or None if the solver must find it.
func (l *lowerer) inClosedForm(read int, time graph.ID) graph.ID {
	eq, g := l.equations, l.g
	isEndless := func(v float64) bool { return math.IsInf(v, 0) }
	if l.Treatment == Jointly || l.surveying || eq.Triggers != nil || isEndless(eq.Start) || g.At(time).Op != graph.Column ||
		slices.ContainsFunc(l.Data.Columns[g.At(time).Ref], isEndless) || l.changesInTime() {
		return graph.None
	}
	system := l.linearSystem()
	if system == nil {
		return graph.None
	}
	origin := g.Const(eq.Start)
	if !g.Is(eq.Origin, 0) {
		origin = g.Apply(graph.Select, g.Apply(graph.Equal, eq.Origin, eq.Origin), eq.Origin, origin)
	}
	sum, terms, elapsed := g.Const(0), 0, g.Apply(graph.Max, g.Sub(time, origin), g.Const(0))
	add := func(from int, ofRate func(rate graph.ID) graph.ID, count int) bool {
		rates, weights, ok := system.modes(from, read)
		if terms += count * len(rates); !ok || terms > mostSuperposed {
			return false
		}
		for m, rate := range rates {
			sum = g.Add(sum, g.Mul(weights[m], ofRate(rate)))
		}
		return true
	}
	for from, first := range append(slices.Clip(eq.Inits), g.Const(1)) {
		if !g.Is(first, 0) && !add(from, func(rate graph.ID) graph.ID { return g.Mul(first, g.Apply(graph.Exp, g.Mul(rate, elapsed))) }, 1) {
			return graph.None
		}
	}
	for _, j := range eq.Jumps {
		series, ok := l.seriesBefore(j, time, origin)
		ofRate := func(rate graph.ID) graph.ID {
			left := g.Const(0)
			for _, s := range series {
				left = g.Add(left, s.leftAt(algebra{g}, rate))
			}
			return left
		}
		if !ok || !add(j.State, ofRate, len(series)) {
			return graph.None
		}
	}
	return sum
}

func (l *lowerer) changesInTime() bool {
	return slices.ContainsFunc(l.columnsIn(l.g.Settings(l.equations.Equations)...), func(id graph.ID) bool {
		return slices.Max(refined(l.equations.experiments, l.Data.Columns[l.g.At(id).Ref])) > slices.Max(l.equations.experiments)
	})
}

// linearSystem returns nil unless the equations are one, with coefficients that do not change.
func (l *lowerer) linearSystem() *linearSystem {
	eq, g := l.equations, l.g
	n, zeros := len(eq.Rates), make([]graph.ID, 1+len(eq.Rates))
	for i := range zeros {
		zeros[i] = g.Const(0)
	}
	s := &linearSystem{algebra: algebra{g}}
	for _, rate := range eq.Rates {
		if n > 2*mostModes || !g.IsAffine(rate, eq.Level) || slices.Contains(g.Reach(nil, rate), g.Variable(eq.Level, 0)) {
			return nil
		}
		var row []graph.ID
		for state := range n {
			row = append(row, g.Slope(rate, g.Variable(eq.Level, 1+state), graph.Fast))
		}
		s.a = append(s.a, append(row, g.Assign(eq.Level, zeros, rate)[0]))
	}
	s.a = append(s.a, zeros)
	return s
}

// feeds says which states one reaches, itself included.
func (s *linearSystem) feeds(from int) []bool {
	reached := make([]bool, len(s.a))
	var visit func(state int)
	visit = func(state int) {
		reached[state] = true
		for next, row := range s.a {
			if !reached[next] && !s.Is(row[state], 0) {
				visit(next)
			}
		}
	}
	visit(from)
	return reached
}

// modes returns rates and weights such that a unit of one state leaves Σ weight·exp(rate·t) in another. It reports
// false if the states between them are too many, share a rate, or exchange other than as pairs of compartments do.
func (s *linearSystem) modes(from, to int) (rates, weights []graph.ID, ok bool) {
	var between []int
	for state, isFed := range s.feeds(from) {
		if isFed && s.feeds(state)[to] {
			between = append(between, state)
		}
	}
	for _, i := range between {
		partners := slices.DeleteFunc(slices.Clone(between), func(j int) bool { return j == i || !s.feeds(i)[j] || !s.feeds(j)[i] })
		if len(partners) > 1 || len(partners) == 1 && !s.exchange(i, partners[0]) {
			return nil, nil, false
		} else if len(partners) == 0 {
			rates = append(rates, s.a[i][i])
		} else if i < partners[0] {
			rates = append(rates, s.ratesOfPair(i, partners[0])...)
		}
	}
	for m, rate := range rates {
		for _, earlier := range rates[:m] {
			if s.sample(rate) == s.sample(earlier) || len(rates) > mostModes {
				return nil, nil, false
			}
			rates[m] = s.ApartFrom(rates[m], earlier)
		}
	}
	// Sylvester's formula: a mode's part of a vector is what the other modes' factors leave of it.
	for m, rate := range rates {
		v := map[int]graph.ID{from: s.Const(1)}
		for _, other := range slices.Delete(slices.Clone(rates), m, m+1) {
			next := map[int]graph.ID{}
			for _, i := range between {
				next[i] = s.Mul(s.Sub(s.a[i][i], other), cmp.Or(v[i], s.Const(0)))
				for _, j := range between {
					if j != i {
						next[i] = s.Add(next[i], s.Mul(s.a[i][j], cmp.Or(v[j], s.Const(0))))
					}
				}
				next[i] = s.Div(next[i], s.Sub(rate, other))
			}
			v = next
		}
		weights = append(weights, cmp.Or(v[to], s.Const(0)))
	}
	return rates, weights, true
}

// sample returns a coefficient's value where all that it reads is positive.
func (s *linearSystem) sample(id graph.ID) float64 {
	replace := map[graph.ID]graph.ID{}
	for _, part := range s.Reach(nil, id) {
		if op := s.At(part).Op; !op.ElementWise() && op != graph.Const {
			replace[part] = s.Const(1 + math.Sin(float64(part))/3)
		}
	}
	if value, ok := s.Constant(s.Substitute(replace, id)[0]); ok {
		return value
	}
	return math.NaN()
}

// exchange reports whether two states lose what each other gains, and so cannot oscillate.
func (s *linearSystem) exchange(i, j int) bool {
	return s.sample(s.a[i][j]) > 0 && s.sample(s.a[j][i]) > 0 && s.sample(s.a[i][i]) < 0 && s.sample(s.a[j][j]) < 0
}

// ratesOfPair finds the slower from their product, in which nothing cancels but what the model itself subtracts.
func (s *linearSystem) ratesOfPair(i, j int) []graph.ID {
	a, d, cross := s.a[i][i], s.a[j][j], s.Mul(s.a[i][j], s.a[j][i])
	fast := s.Scale(0.5, s.Sub(s.Add(a, d), s.Apply(graph.Sqrt, s.Add(s.Square(s.Sub(a, d)), s.Scale(4, cross)))))
	return []graph.ID{fast, s.Div(s.Sub(s.Mul(a, d), cross), fast)}
}

// A series is the jumps of one earlier row, as each row sees them.
type series struct {
	amount, elapsed graph.ID
	// Count is 0 in a row that has no such series. The others are None unless some have them.
	count, interval, isSteady, isLagged graph.ID
}

// leftAt returns what is left of it in a mode.
func (s series) leftAt(g algebra, rate graph.ID) graph.ID {
	zero, one := g.Const(0), g.Const(1)
	begun := g.atMost(zero, s.elapsed)
	if s.interval == graph.None {
		return g.Mul(g.Mul(g.Mul(s.count, begun), s.amount), g.Apply(graph.Exp, g.Mul(rate, g.Apply(graph.Max, s.elapsed, zero))))
	}
	// A repeat at the very time of a reading has not yet been given, however that time is rounded, unless a lag has brought it there.
	const slack = 1e-9 // of an interval
	tie := g.choose(s.isLagged, g.Const(-slack), g.Const(slack))
	given := g.Apply(graph.Hold, g.Neg(g.Apply(graph.Floor, g.Sub(tie, g.Div(s.elapsed, s.interval)))))
	given = g.Apply(graph.Min, g.choose(begun, g.Apply(graph.Max, given, one), g.Mul(given, s.isSteady)), s.count)
	amount := g.Mul(s.amount, g.less(zero, s.count))
	if g.Is(rate, 0) { // the endless past of an infusion's starts cancels that of its ends
		return g.Mul(amount, given)
	}
	since, period := g.Apply(graph.Max, g.Sub(s.elapsed, g.Mul(g.Shift(-1, given), s.interval)), zero), g.Mul(rate, s.interval)
	whole := g.choose(s.isSteady, g.Const(-1), g.Apply(graph.Expm1, g.Mul(period, g.Apply(graph.Max, given, zero))))
	return g.Mul(g.Mul(amount, g.Div(whole, g.Apply(graph.Expm1, period))), g.Apply(graph.Exp, g.Mul(rate, since)))
}

// seriesBefore returns the first, the second and so on of the series that a jump has made before each row. It reports false if they have no closed form.
func (l *lowerer) seriesBefore(j graph.Jump, time, origin graph.ID) (all []series, ok bool) {
	eq, g := l.equations, l.g
	column := func(id graph.ID) []float64 { return l.Data.Columns[g.At(id).Ref] }
	if g.At(j.Amount).Free != 0 || !g.IsByRow(j) {
		return []series{{amount: j.Amount, elapsed: g.Sub(time, g.Apply(graph.Max, j.Time, origin)), count: g.Const(1)}}, g.At(j.Amount).Free == 0
	}
	isRepeated, isSteady := !g.Is(eq.Interval, 0), !g.Is(eq.Steady, 0)
	if !slices.ContainsFunc(l.columnsIn(j.Time), func(id graph.ID) bool { return slices.Equal(column(id), column(time)) }) ||
		isSteady && slices.ContainsFunc(eq.Inits, func(id graph.ID) bool { return !g.Is(id, 0) }) {
		return nil, false
	}
	var sources [][]int // by turn, and then by row; -1 for none
	for _, rows := range byNumber(eq.experiments, l.Data.Order) {
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(column(time)[a], column(time)[b]) })
		var earlier []int
		for _, row := range rows {
			for k := 0; k < len(earlier) && row < l.Data.Len; k++ {
				if k == len(sources) {
					sources = append(sources, slices.Repeat([]int{-1}, l.Data.All()))
				}
				sources[k][row] = earlier[k]
			}
			if column(j.Count)[row] > 0 {
				earlier = append(earlier, row)
			}
			if len(earlier) > mostSuperposed || isSteady && column(eq.Steady)[row] != 0 && column(eq.Interval)[row] == 0 {
				return nil, false
			}
		}
	}
	anyDose := slices.IndexFunc(column(j.Count), func(count float64) bool { return count > 0 })
	for _, from := range sources {
		// A row with no such series takes any dose's columns, at which all is finite.
		moved := func(id graph.ID, change func(v float64, exists bool) float64) graph.ID {
			values := make([]float64, len(from))
			for row, source := range from {
				if source < 0 {
					values[row] = change(column(id)[anyDose], false)
				} else {
					values[row] = change(column(id)[source], true)
				}
			}
			return g.Column(l.add(values))
		}
		replace := map[graph.ID]graph.ID{}
		for _, id := range l.columnsIn(j.Time, j.Amount) {
			replace[id] = moved(id, func(v float64, _ bool) float64 { return v })
		}
		own := g.Substitute(replace, j.Time, j.Amount)
		s := series{amount: own[1], elapsed: g.Sub(time, g.Apply(graph.Max, own[0], origin))}
		s.count = moved(j.Count, func(count float64, exists bool) float64 { return map[bool]float64{true: count}[exists] })
		if isRepeated {
			s.interval, s.isSteady = moved(eq.Interval, func(v float64, _ bool) float64 { return cmp.Or(v, 1) }), g.Const(0)
			due := moved(time, func(v float64, _ bool) float64 { return v })
			s.isLagged = g.Apply(graph.Less, due, own[0])
		}
		if isSteady {
			s.isSteady = moved(eq.Steady, func(v float64, _ bool) float64 { return min(v, 1) })
		}
		all = append(all, s)
	}
	return all, true
}
