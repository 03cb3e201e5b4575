package lower

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/table"
)

const dosesName, whenName = "doses", "when"

// A dosing is the statement doses(…). What it does not say is nil.
type dosing struct {
	syntax.Span
	state                                      syntax.Expr
	compartment, lag, fraction, rate, duration syntax.Expr
}

func newDosing(call *syntax.Call) *dosing {
	d := &dosing{Span: call.Span, state: call.Args[0]}
	options := map[string]*syntax.Expr{"cmt": &d.compartment, "lag": &d.lag, "fraction": &d.fraction, "rate": &d.rate, "duration": &d.duration}
	for _, arg := range call.Args[1:] {
		named, ok := arg.(*syntax.Named)
		if !ok || options[named.Name.Text] == nil || *options[named.Name.Text] != nil {
			syntax.Fail(arg.Where(), "after its state, doses takes cmt=, lag=, fraction=, rate= and duration=, once each")
		}
		*options[named.Name.Text] = named.Value
	}
	return d
}

func (d *dosing) options() []syntax.Expr {
	return slices.DeleteFunc([]syntax.Expr{d.compartment, d.lag, d.fraction, d.rate, d.duration}, func(e syntax.Expr) bool { return e == nil })
}

// A trigger is the statement when(…).
type trigger struct {
	condition syntax.Expr
	sets      []*syntax.Named
}

func newTrigger(call *syntax.Call) *trigger {
	t := &trigger{condition: call.Args[0]}
	for _, arg := range call.Args[1:] {
		if named, ok := arg.(*syntax.Named); ok {
			t.sets = append(t.sets, named)
		}
	}
	if _, isNamed := t.condition.(*syntax.Named); isNamed || t.sets == nil || len(t.sets) < len(call.Args)-1 {
		syntax.Fail(call.Span, "when takes a condition and new values for states, as in when(V > 30, V = -65)")
	}
	return t
}

// findEvents takes the statements doses(…) and when(…) out of the terms. Their expressions stay among the statements.
func (s *Source) findEvents() {
	s.statements = slices.Clone(s.statements)
	for i, statement := range s.statements {
		call, ok := statement.(*syntax.Call)
		if !ok || !isCall(call, dosesName, whenName) || s.functions[call.Func.Text] != nil {
			continue
		}
		parts, targets := new(syntax.Tuple), []syntax.Expr(nil)
		if call.Func.Text == dosesName {
			d := newDosing(call)
			s.doses, parts.Items, targets = append(s.doses, d), d.options(), []syntax.Expr{d.state}
		} else {
			t := newTrigger(call)
			s.triggers, parts.Items = append(s.triggers, t), []syntax.Expr{t.condition}
			for _, set := range t.sets {
				parts.Items, targets = append(parts.Items, set.Value), append(targets, set.Name)
			}
		}
		for _, target := range targets {
			if name := syntax.NameOf(target); name == nil || !s.isState(name.Text) {
				syntax.Fail(target.Where(), "this is no state; a state has a rate, as in dX/dt = -k*X, which may be 0")
			}
		}
		s.statements[i], s.terms = parts, slices.DeleteFunc(s.terms, func(term syntax.Statement) bool { return term == statement })
	}
}

// lowerTriggers adds those that set any of the states.
func (l *lowerer) lowerTriggers() {
	eq := l.equations
	for _, t := range l.triggers {
		var lowered graph.Trigger
		for _, set := range t.sets {
			if i := slices.Index(eq.states, state{name: set.Name.Text}); i >= 0 {
				lowered.States, lowered.Values = append(lowered.States, i), append(lowered.Values, l.ofEquations(set.Value, nil))
			}
		}
		if lowered.States == nil {
			continue
		}
		lowered.Condition = l.ofEquations(t.condition, nil)
		if l.mentions(t.condition, nil, l.equatesTime) {
			syntax.Fail(t.condition.Where(), "the time is equal to a value for no time at all; write >= for ==")
		}
		eq.Triggers = append(eq.Triggers, lowered)
	}
}

func (l *lowerer) equatesTime(e syntax.Expr, in *scope) bool {
	c, ok := e.(*syntax.Comparison)
	return ok && slices.Contains(c.Ops, syntax.Equal) && l.mentions(c, in, func(e syntax.Expr, _ *scope) bool {
		name, ok := e.(*syntax.Name)
		return ok && name.Text == l.rates[0].Clock
	})
}

// rawTable returns the rows with all their columns, and not only those that a fit named.
func (l *lowerer) rawTable() *table.Table {
	if viewed, ok := l.table.(interface{ Raw() *table.Table }); ok {
		return viewed.Raw()
	}
	return l.table.(*table.Table)
}

// lowerDoses adds the jumps of each dosing. An infusion has a state of its own, which is its rate.
func (l *lowerer) lowerDoses() {
	eq := l.equations
	if l.doses == nil {
		return
	}
	r, err := readRecords(l.rawTable())
	if err != nil {
		syntax.FailFor(l.doses[0].Span, err)
	}
	column := func(values []float64) graph.ID { return l.g.Column(l.add(values)) }
	eq.records, eq.Clock = r, column(r.time)
	if slices.Max(r.repeats) > 0 || slices.Max(r.steady) > 0 {
		eq.Interval = column(r.interval)
	}
	if slices.Max(r.steady) > 0 {
		if slices.Contains(l.g.Reach(nil, eq.Rates...), l.g.Variable(eq.Level, 0)) {
			syntax.Fail(l.doses[0].Span, "the rates read the time, so a dose with SS has no steady state; write out the earlier doses with ADDL")
		}
		eq.Steady = column(r.steady)
	}
	isTaken := make([]bool, len(r.time))
	for _, d := range l.doses {
		compartment := math.NaN()
		if d.compartment != nil {
			if compartment = l.numberIn(d.compartment, nil); math.IsNaN(compartment) || findRecord(l.rawTable().Names(), compartmentColumn) < 0 {
				syntax.Fail(d.compartment.Where(), "cmt is a number, and needs a column CMT")
			}
		}
		var rows []int
		for row := range r.time {
			if r.isDose(row) && (d.compartment == nil || r.compartment[row] == compartment) {
				rows, isTaken[row] = append(rows, row), true
			}
		}
		l.lowerDosing(d, rows)
	}
	for row, taken := range isTaken {
		if r.isDose(row) && !taken {
			syntax.Fail(l.doses[0].Span, "%v is a dose into CMT %g, which no doses(…) takes", l.table.Place(row), r.compartment[row])
		}
	}
}

func (l *lowerer) lowerDosing(d *dosing, rows []int) {
	eq, r, g := l.equations, l.equations.records, l.g
	if target, ok := d.state.(*syntax.Name); ok && !l.hasRate(state{name: target.Text}) {
		syntax.Fail(target.Span, "this state is a family, so it needs an index")
	}
	target := slices.Index(eq.states, l.stateOf(d.state, nil))
	if target < 0 { // nothing reads it
		return
	}
	option := func(e syntax.Expr, otherwise float64) graph.ID {
		if e == nil {
			return g.Const(otherwise)
		}
		id := l.ofEquations(e, nil)
		l.confine(id, 0, math.Inf(1))
		if g.At(id).Free != 0 {
			syntax.Fail(e.Where(), "this cannot use a state")
		}
		if n := g.At(id); n.Op == graph.Const && n.Value() < 0 || n.Op == graph.Column && slices.ContainsFunc(rows, func(row int) bool { return l.Data.Columns[n.Ref][row] < 0 }) {
			syntax.Fail(e.Where(), "this cannot be negative")
		}
		return id
	}
	if infusion := cmp.Or(d.rate, d.duration); infusion != nil && findRecord(l.rawTable().Names(), rateColumn) < 0 {
		syntax.Fail(infusion.Where(), "this is for the doses with RATE = -1 (a rate) or -2 (a duration), but there is no column RATE")
	}
	start, amount := g.Add(eq.Clock, option(d.lag, 0)), g.Mul(g.Column(l.add(r.amount)), option(d.fraction, 1))
	ownRate, duration := option(d.rate, 0), option(d.duration, 0)
	// counts has those of the rows that pass a test.
	counts := func(passes func(row int) bool) graph.ID {
		values := make([]float64, len(r.time))
		for _, row := range rows {
			if passes(row) {
				values[row] = 1 + r.repeats[row]
			}
		}
		if slices.Max(values) == 0 {
			return graph.None
		}
		return g.Column(l.add(values))
	}
	if count := counts(func(row int) bool { return r.rate[row] == 0 && r.amount[row] != 0 }); count != graph.None {
		eq.Jumps = append(eq.Jumps, graph.Jump{State: target, Time: start, Amount: amount, Count: count})
	}
	givenRate := g.Column(l.add(r.rate))
	var starts, ends []graph.Jump
	for _, kind := range [...]struct {
		sign         float64 // or the code
		needs        syntax.Expr
		name         string
		rate, length graph.ID
	}{
		{1, d.state, "", givenRate, g.Div(amount, givenRate)},
		{modelledRate, d.rate, "rate", ownRate, g.Div(amount, ownRate)},
		{modelledDuration, d.duration, "duration", g.Div(amount, duration), duration},
	} {
		isOfKind := func(row int) bool { return r.rate[row] == kind.sign || kind.sign > 0 && r.rate[row] > 0 }
		if i := slices.IndexFunc(rows, isOfKind); i < 0 {
			continue
		} else if kind.needs == nil {
			syntax.Fail(d.Span, "%v has RATE = %g, so this needs %s=", l.table.Place(rows[i]), kind.sign, kind.name)
		}
		pump, count := l.pumpOf(target), counts(isOfKind)
		starts = append(starts, graph.Jump{State: pump, Time: start, Amount: kind.rate, Count: count})
		ends = append(ends, graph.Jump{State: pump, Time: g.Add(start, kind.length), Amount: g.Neg(kind.rate), Count: count})
	}
	eq.Jumps = slices.Concat(eq.Jumps, starts, ends)
}

// pumpOf returns the place of the state that is the rate of infusion into another. It is one that no model can name.
func (l *lowerer) pumpOf(target int) int {
	eq := l.equations
	if _, known := eq.pumps[target]; !known {
		eq.pumps[target] = len(eq.states) + len(eq.pumps)
	}
	return eq.pumps[target]
}

// addPumps must come once all the states are known.
func (l *lowerer) addPumps() {
	eq := l.equations
	for range eq.pumps {
		eq.Rates, eq.Inits = append(eq.Rates, l.g.Const(0)), append(eq.Inits, l.g.Const(0))
	}
	for target := range eq.states {
		if pump, has := eq.pumps[target]; has {
			eq.Rates[target] = l.g.Add(eq.Rates[target], l.g.Variable(eq.Level, 1+pump))
		}
	}
}

// countsOf returns the column that says which rows make a jump: those that have all its amounts. One of nothing is none.
func (l *lowerer) countsOf(j graph.Jump) graph.ID {
	g, counts := l.g, slices.Repeat([]float64{1}, l.Data.All())
	_, places := l.Spared(l.header)
	own, zeros := l.columnsIn(j.Time, j.Amount), map[graph.ID]graph.ID{}
	amounts := slices.DeleteFunc(slices.Clone(own), func(id graph.ID) bool {
		return !slices.ContainsFunc(places, func(place int) bool { i, ok := l.numbers[place]; return ok && i == int(g.At(id).Ref) })
	})
	if len(amounts) == 0 {
		amounts = own
	}
	for _, id := range amounts {
		clear(zeros)
		zeros[id] = g.Const(0)
		vanishes := g.Is(g.Substitute(zeros, j.Amount)[0], 0)
		for row, v := range l.Data.Columns[g.At(id).Ref] {
			if math.IsNaN(v) || v == 0 && vanishes {
				counts[row] = 0
			}
		}
	}
	return g.Column(l.add(counts))
}

func (l *lowerer) columnsIn(roots ...graph.ID) []graph.ID {
	return slices.DeleteFunc(l.g.Reach(nil, roots...), func(id graph.ID) bool { return l.g.At(id).Op != graph.Column })
}

// IsDosed reports whether rows of a file make jumps.
func (s *Source) IsDosed(h Header) bool {
	_, amounts := s.Spared(h)
	return s.doses != nil || amounts != nil
}

// HasHistory reports whether a subject's earlier rows bear on its readings.
func (s *Source) HasHistory(h Header) bool {
	return s != nil && !s.JoinsRows() && (s.apart != nil || s.IsDosed(h))
}

// LeftColumns returns the columns of numbers on the left sides: those that nothing else reads, if there are any.
func (s *Source) LeftColumns(h Header) (places []int) {
	if responses, _ := s.Spared(h); len(responses) > 0 {
		return responses
	}
	for _, term := range s.terms {
		if r, ok := term.(*syntax.Relation); ok {
			places = append(places, s.columnsOf(r.Left, h).Numbers...)
		}
	}
	return places
}

// DoseRows says which rows give a dose or make another event. It returns nil if none can.
func (s *Source) DoseRows(t *table.Table, h Header) (are []bool) {
	if s.doses != nil {
		r, _ := readRecords(t) // any mistake is told elsewhere
		for row := 0; r != nil && row < t.Len(); row++ {
			are = append(are, r.event[row] != 0)
		}
		return are
	}
	_, amounts := s.Spared(h)
	for _, place := range amounts {
		values, _ := t.Numbers(place)
		if are == nil {
			are = make([]bool, t.Len())
		}
		for row, v := range values {
			are[row] = are[row] || math.Abs(v) > 0
		}
	}
	return are
}

// Subjects numbers the rows' series: by the columns that tell subjects apart, and by each new start of the time.
func (s *Source) Subjects(t *table.Table, h Header) []int32 {
	subjects, places := make([]int32, t.Len()), []int{findRecord(t.Names(), subjectColumns...)}
	for _, column := range s.apart {
		if place, ok := h.lookUp(column); ok {
			places = append(places, place)
		}
	}
	for _, place := range places {
		if labels, err := t.Labels(max(place, 0)); err == nil && place >= 0 {
			subjects = refined(subjects, asNumbers(labels.Codes))
		}
	}
	clock := findRecord(t.Names(), timeColumn)
	for _, c := range s.changes {
		if own := s.columnsOf(c.Time, h).Numbers; c.IsJump && own != nil && s.doses == nil {
			clock = own[0]
		}
	}
	times, err := t.Numbers(max(clock, 0))
	isDose := s.DoseRows(t, h)
	if err != nil || clock < 0 || isDose == nil {
		return subjects
	}
	starts := make([]float64, t.Len())
	for _, rows := range byNumber(subjects, nil) {
		for k, run := range seriesIn(rows, times, func(row int) bool { return isDose[row] }) {
			for _, row := range run {
				starts[row] = float64(k)
			}
		}
	}
	return refined(subjects, starts)
}

// PartedRow returns the first at which a column changes within a series that has doses, or -1. If nothing else tells the subjects apart, a column
// whose values run side by side, each with doses, is taken to do so.
func (s *Source) PartedRow(t *table.Table, h Header, place int) int {
	labels, err := t.Labels(place)
	isDose := s.DoseRows(t, h)
	if err != nil || isDose == nil {
		return -1
	}
	values, isNamed := asNumbers(labels.Codes), findRecord(t.Names(), subjectColumns...) >= 0 || s.apart != nil
	for _, rows := range byNumber(s.Subjects(t, h), nil) {
		i, isDosed := slices.IndexFunc(rows, func(row int) bool { return values[row] != values[rows[0]] }), map[float64]bool{}
		for _, row := range rows {
			isDosed[values[row]] = isDosed[values[row]] || isDose[row]
		}
		dosed := slices.Collect(maps.Values(isDosed))
		if i >= 0 && slices.Contains(dosed, true) && (isNamed || comesInBlocks(rows, values) || slices.Contains(dosed, false)) {
			return rows[i]
		}
	}
	return -1
}

// seriesIn cuts some rows wherever the time starts again, if each part then looks like a subject's, with doses and other rows. Otherwise it returns nil.
func seriesIn(rows []int, times []float64, isDose func(row int) bool) (series [][]int) {
	const fewestRows = 3 // on average, which those of a shuffled file are not
	first := 0
	for i := range len(rows) + 1 {
		if i == len(rows) || i > 0 && cmp.Less(times[rows[i]], times[rows[i-1]]) {
			series, first = append(series, rows[first:i]), i
		}
	}
	isPartial := func(run []int) bool {
		return !slices.ContainsFunc(run, isDose) || !slices.ContainsFunc(run, func(row int) bool { return !isDose(row) })
	}
	if len(series) < 2 || len(rows) < fewestRows*len(series) || slices.ContainsFunc(series, isPartial) {
		return nil
	}
	return series
}
