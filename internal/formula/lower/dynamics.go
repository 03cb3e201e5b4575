package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

const (
	mostStates = 1000
	// experimentName is that of the statement which keeps rows apart.
	experimentName = "experiment"
)

// dynamics are the statements of differential equations.
type dynamics struct {
	rates    []*syntax.Rate
	changes  []*syntax.Change
	doses    []*dosing
	triggers []*trigger
	// apart lists the columns of experiment(…), or has a number if all the rows are one.
	apart []syntax.Expr
}

// findExperiments takes the statements experiment(…) out of the terms.
func (s *Source) findExperiments() {
	isExperiment := func(statement syntax.Statement) bool { return isCall(statement, experimentName) }
	for _, term := range s.terms {
		if isExperiment(term) {
			s.apart = append(s.apart, term.(*syntax.Call).Args...)
		}
	}
	s.terms, s.statements = slices.DeleteFunc(s.terms, isExperiment), slices.DeleteFunc(slices.Clone(s.statements), isExperiment)
	for _, r := range s.rates {
		if name := syntax.NameOf(r.State); s.definitions[name.Text] != nil {
			syntax.Fail(name.Span, "%s is a state, so it cannot be defined too; its initial value is %[1]s(0) = …", name.Text)
		}
	}
}

// expressions lists all that the equations read. What can read the time is a Rate.
func (d dynamics) expressions() (all []syntax.Expr) {
	for _, r := range d.rates {
		all = append(all, r)
	}
	for _, c := range d.changes {
		all = append(all, c)
	}
	for _, dosing := range d.doses {
		all = append(all, dosing.options()...)
	}
	for _, t := range d.triggers {
		all = append(all, &syntax.Rate{Body: t.condition})
		for _, set := range t.sets {
			all = append(all, &syntax.Rate{Body: set.Value})
		}
	}
	return all
}

// StatesExperiments reports whether the model tells which rows belong together.
func (d dynamics) StatesExperiments() bool { return d.apart != nil || d.doses != nil }

// HasRecords reports whether it reads NONMEM's.
func (d dynamics) HasRecords() bool { return d.doses != nil }

func (d dynamics) isState(name string) bool {
	return slices.ContainsFunc(d.rates, func(r *syntax.Rate) bool { return syntax.NameOf(r.State).Text == name })
}

// A state is one of a family if it has an index.
type state struct {
	name    string
	index   int
	indexed bool
}

// equations are a model's, as far as they have been lowered. A state joins them when it is first read.
type equations struct {
	graph.Equations
	states []state
	system graph.ID // None while they are open
	// pumps has the place of the rate of infusion into each state that has one. Those follow the model's own.
	pumps       map[int]int
	records     *records // nil without doses(…)
	experiments []int32
	// groupings pick random effects that have been put at their centres.
	groupings []*labelColumn
}

// stateOf resolves a name or a member.
func (l *lowerer) stateOf(e syntax.Expr, in *scope) state {
	s := state{name: syntax.NameOf(e).Text}
	if m, ok := e.(*syntax.Member); ok {
		if len(m.Indices) > 1 || l.mentionsColumn(m.Indices[0], in) {
			syntax.Fail(m.Span, "a state has one index, which is a whole number; to solve for each group, use its columns in the rates, or write experiment(…)")
		}
		s.index, s.indexed = l.integer(m.Indices[0], in).Base, true
	}
	return s
}

// matches reports whether a statement's target is a state, and returns the scope of its body. A target with a counter is every member, and yields to one with a number.
func (l *lowerer) matches(target syntax.Expr, s state, general bool) (*scope, bool) {
	m, isMember := target.(*syntax.Member)
	if syntax.NameOf(target).Text != s.name || isMember != s.indexed {
		return nil, false
	}
	if isMember {
		if counter, ok := m.Indices[0].(*syntax.Name); ok && l.definitions[counter.Text] == nil && !l.mentionsColumn(counter, nil) {
			return (*scope)(nil).with(scope{name: counter.Text, counter: &graph.Affine{Base: s.index}}), general
		}
	}
	return nil, !general && l.stateOf(target, nil) == s
}

func find[S any](l *lowerer, statements []*S, target func(*S) syntax.Expr, s state) (found *S, in *scope) {
	for _, general := range [...]bool{false, true} {
		for _, statement := range statements {
			if own, ok := l.matches(target(statement), s, general); ok && found != nil {
				syntax.Fail(target(statement).Where(), "this is said of %s twice", s.name)
			} else if ok {
				found, in = statement, own
			}
		}
		if found != nil {
			break
		}
	}
	return found, in
}

func rateTarget(r *syntax.Rate) syntax.Expr     { return r.State }
func changeTarget(c *syntax.Change) syntax.Expr { return c.State }

// placeOf returns that of a state among the equations, which it joins if they are open.
func (l *lowerer) placeOf(e syntax.Expr, in *scope) int {
	s, eq := l.stateOf(e, in), l.equations
	i := slices.Index(eq.states, s)
	switch rate, _ := find(l, l.rates, rateTarget, s); {
	case i >= 0:
		return i
	case rate == nil:
		syntax.Fail(e.Where(), "there is no rate for this state")
	case len(eq.states) == mostStates:
		syntax.Fail(e.Where(), "this makes more than %d states; a family needs a rate of its own for the member at each end", mostStates)
	}
	eq.states = append(eq.states, s)
	return len(eq.states) - 1
}

// inEquations returns what a name or a member stands for within a rate or a jump, or None.
func (l *lowerer) inEquations(e syntax.Expr, in *scope) graph.ID {
	name := syntax.NameOf(e)
	switch isOpen := l.equations != nil && l.equations.system == graph.None; {
	case len(l.rates) == 0 || in.find(name) != nil:
	case l.isState(name.Text) && !isOpen:
		syntax.Fail(e.Where(), "%s is a state, so outside the rates it is read at a time, as in %s(time)", name.Text, l.spelling(e))
	case l.isState(name.Text):
		return l.g.Variable(l.equations.Level, 1+l.placeOf(e, in))
	case isOpen && l.readsClock && name.Text == l.rates[0].Clock:
		return l.g.Variable(l.equations.Level, 0)
	}
	return graph.None
}

func (l *lowerer) reading(r *syntax.Reading, in *scope) graph.ID {
	if l.equations != nil && l.equations.system == graph.None {
		syntax.Fail(r.Span, "within the equations a state is its present value, so write %s alone", l.spelling(r.State))
	}
	if l.table == nil || l.pinned != nil || len(l.counters) > 0 {
		syntax.Fail(r.Span, "a state is read in the rows of a data file, so it cannot stand here")
	}
	if l.equations == nil {
		l.equations = &equations{states: slices.Clone(l.states)}
	}
	isNew := l.equations.system == graph.None
	l.equations.system = cmp.Or(l.equations.system, l.g.Const(0)) // so that the time cannot read a state
	time, known := l.limitValue(r.Time, in), len(l.equations.states)
	if l.placeOf(r.State, in) >= known || isNew {
		l.lowerEquations(r.Span, time)
	}
	if l.g.At(time).Op == graph.Column && slices.Contains(l.g.Reach(nil, l.equations.Rates...), time) {
		syntax.Fail(r.Time.Where(), "a rate uses this column too, where it would stand still at each row's value; for the time in a rate, write %s", l.rates[0].Clock)
	}
	if closed := l.inClosedForm(l.placeOf(r.State, in), time); closed != graph.None {
		return closed
	}
	return l.g.Solution(l.equations.system, l.placeOf(r.State, in), time)
}

// lowerEquations lowers the rates of the states that are known, and of any that those read.
func (l *lowerer) lowerEquations(at syntax.Span, reading graph.ID) {
	level, done := l.openLevel(at)
	defer done()
	eq, defined, hidden := l.equations, l.defined, l.hidden
	defer func() { l.defined, l.hidden, l.readsClock = defined, hidden, false }()
	eq.Equations, eq.system, l.hidden = graph.Equations{Level: level, Start: math.NaN()}, graph.None, nil
	none := l.g.Const(0)
	eq.Records, eq.pumps = graph.Records{Clock: none, Origin: none, Interval: none, Steady: none}, map[int]int{}
	// A definition that reads a state means one thing in a rate, and another at the start.
	within := func(readsClock bool, lower func() graph.ID) graph.ID {
		l.defined, l.readsClock = map[*syntax.Definition]graph.ID{}, readsClock
		return lower()
	}
	inRates, initials := map[*syntax.Definition]graph.ID{}, slices.DeleteFunc(slices.Clone(l.changes), func(c *syntax.Change) bool { return c.IsJump })
	for i := 0; i < len(eq.states); i++ {
		rate, in := find(l, l.rates, rateTarget, eq.states[i])
		l.defined, l.readsClock = inRates, true
		eq.Rates, eq.Inits = append(eq.Rates, l.ofEquations(rate.Body, in)), append(eq.Inits, l.g.Const(0))
		if initial, in := find(l, initials, changeTarget, eq.states[i]); initial != nil {
			if eq.Inits[i] = within(false, func() graph.ID { return l.ofEquations(initial.Body, in) }); l.g.At(eq.Inits[i]).Free != 0 {
				syntax.Fail(initial.Body.Where(), "an initial value cannot use a state")
			}
		}
	}
	for _, c := range l.changes {
		if _, ok := c.State.(*syntax.Member); !ok && !l.hasRate(state{name: syntax.NameOf(c.State).Text}) {
			syntax.Fail(c.State.Where(), "this state is a family, so it needs an index")
		}
		time := within(false, func() graph.ID { return l.limitValue(c.Time, nil) })
		if !c.IsJump {
			start, isConstant := l.g.Constant(time)
			if !isConstant || start > math.MaxFloat64 || start != eq.Start && !math.IsNaN(eq.Start) {
				syntax.Fail(c.Time.Where(), "all states start at one time, which is a number; for a later or an estimated one, write += for =")
			}
			eq.Start = start
		} else if l.g.At(time).Free != 0 {
			syntax.Fail(c.Time.Where(), "the time of a jump cannot use a state")
		}
		for i := 0; c.IsJump && i < len(eq.states); i++ {
			if _, in := find(l, []*syntax.Change{c}, changeTarget, eq.states[i]); in != nil || l.isTarget(c.State, eq.states[i]) {
				j := graph.Jump{State: i, Time: time, Amount: within(false, func() graph.ID { return l.ofEquations(c.Body, in) }), Count: none}
				if len(l.columnsIn(time)) > 0 {
					j.Count = l.countsOf(j)
				}
				eq.Jumps = append(eq.Jumps, j)
			}
		}
	}
	l.defined, l.readsClock = inRates, true
	l.lowerTriggers()
	l.defined, l.readsClock = map[*syntax.Definition]graph.ID{}, false
	l.lowerDoses()
	if len(eq.Rates) < len(eq.states) { // a jump has read a new one
		done()
		l.lowerEquations(at, reading)
		l.levels++
		return
	}
	if math.IsNaN(eq.Start) {
		eq.Start = 0
	}
	l.addPumps()
	eq.Experiment, eq.Position = none, none
	if l.surveying {
		l.states = eq.states
	} else {
		l.separateExperiments(at, reading)
	}
	eq.Size = l.sizeOfStates()
	eq.system = l.g.SystemOf(eq.Equations)
}

// isOfRates reports whether a definition means something only within the equations.
func (l *lowerer) isOfRates(d *syntax.Definition) bool {
	return len(l.rates) > 0 && l.mentions(d.Body, nil, func(e syntax.Expr, _ *scope) bool {
		name := syntax.NameOf(e)
		return name != nil && (l.isState(name.Text) || name.Text == l.rates[0].Clock)
	})
}

func (l *lowerer) hasRate(s state) bool {
	rate, _ := find(l, l.rates, rateTarget, s)
	return rate != nil
}

func (l *lowerer) isTarget(target syntax.Expr, s state) bool {
	_, ok := l.matches(target, s, false)
	return ok
}

// ofEquations lowers a part of them. Whatever no scalar program can do must be the same throughout an experiment.
func (l *lowerer) ofEquations(e syntax.Expr, in *scope) graph.ID {
	id := l.value(e, in)
	for _, part := range l.g.Reach(nil, id) {
		if n := l.g.At(part); n.Op.Is(graph.Procedure) || n.Op == graph.Variable && !l.g.Binds(part, l.equations.Level) {
			syntax.Fail(e.Where(), "differential equations cannot hold an integral, a root or an operation across rows, nor use their variables")
		}
	}
	return id
}

// sizeOfStates is the largest number in the initial values and the amounts, or else in the first response.
func (l *lowerer) sizeOfStates() (size float64) {
	eq, g := l.equations, l.g
	include := func(values ...float64) {
		for _, v := range values {
			if math.Abs(v) > size && !math.IsInf(v, 0) {
				size = math.Abs(v)
			}
		}
	}
	given := slices.Clone(eq.Inits)
	for _, j := range eq.Jumps {
		given = append(given, j.Amount)
	}
	for _, id := range g.Reach(nil, given...) {
		if n := g.At(id); n.Op == graph.Column {
			include(l.Data.Columns[n.Ref]...)
		} else if n.Op == graph.Const && slices.Contains(given, id) {
			include(n.Value())
		}
	}
	for _, term := range l.terms {
		if r, ok := term.(*syntax.Relation); ok && size == 0 {
			for _, place := range l.columnsOf(r.Left, l.header).Numbers {
				include(l.read(place, r.Span)...)
			}
		}
	}
	if size == 0 {
		return 1
	}
	return size
}
