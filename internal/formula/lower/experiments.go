package lower

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/formula/vm"
)

// A separation sorts the rows into experiments, each of which is solved by itself.
type separation struct {
	*lowerer
	at          syntax.Span
	experiments []int32
	clock       []float64 // nil if the rows' times are not known
	// isStated says that the model tells which rows belong together.
	isStated bool
}

// refined numbers the sets of rows that agree in a numbering and in some values.
func refined(numbers []int32, values []float64) []int32 {
	type key struct {
		number int32
		value  uint64
	}
	known, finer := map[key]int32{}, make([]int32, len(numbers))
	for row, number := range numbers {
		k := key{number, math.Float64bits(values[row] + 0)}
		if _, isKnown := known[k]; !isKnown {
			known[k] = int32(len(known))
		}
		finer[row] = known[k]
	}
	return finer
}

func asNumbers(codes []int32) []float64 {
	values := make([]float64, len(codes))
	for row, code := range codes {
		values[row] = float64(code)
	}
	return values
}

// byNumber lists the rows that have each, in the order of the file. That is their own if order is nil.
func byNumber(numbers, order []int32) [][]int {
	rows := make([][]int, 1+slices.Max(numbers))
	for row := range numbers {
		if order != nil {
			row = int(order[row])
		}
		rows[numbers[row]] = append(rows[numbers[row]], row)
	}
	return rows
}

func (s *separation) members() [][]int { return byNumber(s.experiments, s.Data.Order) }

// separateExperiments completes the equations, given the time of their first reading.
func (l *lowerer) separateExperiments(at syntax.Span, time graph.ID) {
	eq, g := l.equations, l.g
	s := &separation{lowerer: l, at: at, experiments: make([]int32, l.Data.All()), isStated: l.apart != nil || l.doses != nil}
	for _, column := range l.apart {
		if _, isAll := column.(*syntax.Number); !isAll {
			s.experiments = refined(s.experiments, asNumbers(l.labelColumn(l.header.require(column, l.text), column.Where()).Codes))
		}
	}
	if eq.records != nil {
		s.followRecords()
	} else if n := g.At(time); !n.Varies && n.Free == 0 {
		var all vm.Batch
		all.Range(0, l.Data.All())
		s.clock = l.out.Module.Sample(g.Mul(time, g.Ones(graph.Rows)), &all)
	}
	if s.splitSideBySide() && eq.records == nil {
		eq.Clock = g.Column(l.add(s.clock))
	}
	s.checkPooling()
	s.localise()
	s.hold()
	positions := make([]int32, l.Data.All())
	for i := range positions {
		if l.Data.Order == nil {
			positions[i] = int32(i)
		} else {
			positions[l.Data.Order[i]] = int32(i)
		}
	}
	eq.experiments, eq.Experiment, eq.Position = s.experiments, g.Column(l.add(asNumbers(s.experiments))), l.codeColumn("positions", positions)
}

// followRecords begins an experiment with each subject, and again wherever a record empties the states.
func (s *separation) followRecords() {
	r, t := s.equations.records, s.rawTable()
	if place := findRecord(t.Names(), idColumn); place >= 0 {
		labels, err := t.Labels(place)
		if row := slices.Index(labels.Codes, -1); err != nil || row >= 0 {
			syntax.Fail(s.doses[0].Span, "%v has no %s", t.Place(max(row, 0)), t.Names()[place])
		}
		s.experiments = refined(s.experiments, asNumbers(labels.Codes))
	}
	s.clock = r.time
	restarts, origins := make([]float64, len(r.time)), make([]float64, len(r.time))
	for _, rows := range s.members() {
		count, origin := 0.0, math.NaN()
		for i, row := range rows {
			switch {
			case r.restarts(row) && (i > 0 || r.steady[row] == 1 || r.time[row] < s.equations.Start):
				count, origin = count+1, r.time[row]
			case i == 0 && r.time[row] < s.equations.Start:
				origin = r.time[row]
			case i > 0 && r.time[row] < r.time[rows[i-1]]:
				syntax.Fail(s.doses[0].Span, "%v: TIME goes back, with no reset. Give each subject an ID of its own, or name its column in experiment(…); and put its rows in order of time", t.Place(row))
			}
			restarts[row], origins[row] = count, origin
		}
	}
	s.experiments, s.equations.Origin = refined(s.experiments, restarts), s.g.Column(s.add(origins))
}

// A setting is a column that the equations read, or by which they pick members.
type setting struct {
	values []float64
	// isInitial says that only first values read it.
	isInitial bool
}

func (s *separation) settings() (all []setting) {
	eq, g := s.equations, s.g
	later := eq.Equations
	later.Inits = nil
	isLater := g.Reach(nil, g.Settings(later)...)
	for _, id := range g.Reach(nil, g.Settings(eq.Equations)...) {
		_, lasts := slices.BinarySearch(isLater, id)
		switch n := g.At(id); n.Op {
		case graph.Column:
			all = append(all, setting{s.Data.Columns[n.Ref], !lasts})
		case graph.Gather:
			all = append(all, setting{asNumbers(s.Data.Indices[g.Lookups[n.Ref].Index]), !lasts})
		}
	}
	for _, column := range eq.groupings {
		all = append(all, setting{values: asNumbers(column.Codes)})
	}
	return all
}

// splitSideBySide parts the rows by each setting whose values run side by side in time. It reports whether any is left that changes as time goes on.
func (s *separation) splitSideBySide() (changes bool) {
	left := s.settings()
	for i := 0; i < len(left); i++ {
		if course := s.courseOf(left[i].values); course == sideBySide || course == inTurn && left[i].isInitial && !s.isStated {
			if row := slices.IndexFunc(left[i].values, math.IsNaN); row >= 0 {
				syntax.Fail(s.at, "%v lacks %s, so it is not clear which experiment it belongs to", s.table.Place(row), s.nameOfValues(left[i].values))
			}
			s.experiments, left, i = refined(s.experiments, left[i].values), slices.Delete(left, i, i+1), -1
		}
	}
	for _, own := range left {
		switch course, name := s.courseOf(own.values), s.nameOfValues(own.values); {
		case course == inTurn && !s.isStated:
			syntax.Fail(s.at, "the values of %s follow one another in time, so they could belong to one experiment or to several. For several, write experiment(%[1]s). "+
				"If they change within one, name the subjects' column in experiment(…), or write experiment(1) if there is only one", name)
		case course == tangled:
			syntax.Fail(s.at, "%s differs within an experiment whose rows are not in order of time. Put them in order if it changes with time, or else add it to experiment(…)", name)
		case course == inTurn:
			changes = true
		}
	}
	return changes
}

// nameOfValues returns that of a column which parts the rows as some values do.
func (s *separation) nameOfValues(values []float64) string {
	none := make([]int32, len(values))
	parts := refined(none, values)
	for place, name := range s.header.Names {
		i, isNumeric := s.numbers[place]
		if isNumeric && slices.Equal(parts, refined(none, s.Data.Columns[i])) || s.labels[place] != nil && slices.Equal(parts, refined(none, asNumbers(s.labels[place].Codes))) {
			return syntax.Quote(name)
		}
	}
	return "a column of the equations"
}

// A course is how the values of a setting lie in time, within the experiments.
type course uint8

const (
	unchanging course = iota
	inTurn
	tangled
	sideBySide
)

func (s *separation) courseOf(values []float64) (worst course) {
	for _, rows := range s.members() {
		rows = slices.DeleteFunc(rows, func(row int) bool { return math.IsNaN(values[row]) })
		if slices.ContainsFunc(rows, func(row int) bool { return values[row] != values[rows[0]] }) {
			worst = max(worst, s.courseIn(rows, values))
		}
	}
	return worst
}

func (s *separation) courseIn(rows []int, values []float64) course {
	if s.equations.records != nil {
		return inTurn
	} else if s.clock == nil {
		return sideBySide
	}
	byTime := func(a, b int) int { return cmp.Compare(s.clock[a], s.clock[b]) }
	isInOrder, isInBlocks := slices.IsSortedFunc(rows, byTime), comesInBlocks(rows, values)
	sorted := slices.SortedStableFunc(slices.Values(rows), byTime)
	times, clashes := 1, 0
	for i, clashed := 1, false; i < len(sorted); i++ {
		if s.clock[sorted[i]] != s.clock[sorted[i-1]] {
			times, clashed = times+1, false
		} else if !clashed && values[sorted[i]] != values[sorted[i-1]] {
			clashes, clashed = clashes+1, true
		}
	}
	switch {
	case !s.isStated && s.changesAlongSeries(rows, values):
		return inTurn
	case 2*clashes > times:
		return sideBySide
	case isInOrder || comesInBlocks(sorted, values):
		return inTurn
	case isInBlocks || !s.isStated:
		return sideBySide
	}
	return tangled
}

// changesAlongSeries reports whether the rows are one time course after another, within some of which a value changes.
func (s *separation) changesAlongSeries(rows []int, values []float64) (changes bool) {
	const fewestRows = 4 // on average, which those of a shuffled file are not
	series := 1
	for i := 1; i < len(rows); i++ {
		if s.clock[rows[i]] <= s.clock[rows[i-1]] {
			series++
		} else {
			changes = changes || values[rows[i]] != values[rows[i-1]]
		}
	}
	return changes && len(rows) >= fewestRows*series
}

// comesInBlocks reports whether no value comes back after another.
func comesInBlocks(rows []int, values []float64) bool {
	isPast := map[float64]bool{}
	for i := 1; i < len(rows); i++ {
		if last := values[rows[i-1]]; values[rows[i]] != last {
			isPast[last] = true
			if isPast[values[rows[i]]] {
				return false
			}
		}
	}
	return true
}

// checkPooling refuses an experiment that seems to get the doses of several subjects.
func (s *separation) checkPooling() {
	g, t := s.g, s.rawTable()
	place, subjects := findRecord(t.Names(), subjectColumns...), []int32(nil)
	if labels, err := t.Labels(max(place, 0)); place >= 0 && err == nil && s.apart == nil {
		subjects = labels.Codes
	}
	for _, j := range s.equations.Jumps {
		if !g.IsByRow(j) {
			continue
		}
		isDose := func(row int) bool { return s.Data.Columns[g.At(j.Count).Ref][row] > 0 }
		times := s.Data.Columns[g.At(s.columnsIn(j.Time)[0]).Ref]
		for row, time := range times {
			if isDose(row) && time < s.equations.Start && s.equations.records == nil && g.At(j.Time).Op == graph.Column {
				syntax.Fail(s.at, "%v gives a dose at %g, before the states start at %g; start them earlier, as in X(%[2]g) = 0", t.Place(row), time, s.equations.Start)
			}
		}
		for _, rows := range s.members() {
			doses := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !isDose(row) })
			if i := slices.IndexFunc(rows, func(row int) bool { return subjects != nil && subjects[row] != subjects[rows[0]] }); i >= 0 && len(doses) > 0 {
				syntax.Fail(s.at, "the rows are those of several subjects, who would all get each other's doses; write experiment(%s), or experiment(1) if they are one", syntax.Quote(t.Names()[place]))
			}
			if s.equations.records != nil {
				continue
			}
			if series := seriesIn(rows, times, isDose); series != nil {
				syntax.Fail(s.at, "the time starts again on %v, so the rows look like several subjects or periods, which would all get each other's doses; name their column in experiment(…)", t.Place(series[1][0]))
			}
			slices.SortStableFunc(doses, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
			for i := 1; i < len(doses) && !s.isStated; i++ {
				if times[doses[i]] == times[doses[i-1]] && g.At(j.Amount).Op == graph.Column {
					syntax.Fail(s.at, "%v and %v give doses at one time. If they are for different subjects, name their column in experiment(…); if not, write experiment(1)", t.Place(doses[i-1]), t.Place(doses[i]))
				}
			}
		}
	}
}

// substitute changes all the parts of the equations.
func (s *separation) substitute(replace map[graph.ID]graph.ID) {
	eq := s.equations
	in := func(ids ...graph.ID) []graph.ID { return s.g.Substitute(replace, ids...) }
	eq.Rates, eq.Inits = in(eq.Rates...), in(eq.Inits...)
	for i, j := range eq.Jumps {
		eq.Jumps[i].Time, eq.Jumps[i].Amount = in(j.Time)[0], in(j.Amount)[0]
	}
	for i, t := range eq.Triggers {
		eq.Triggers[i].Condition, eq.Triggers[i].Values = in(t.Condition)[0], in(t.Values...)
	}
}

func (s *separation) parts() []graph.ID {
	roots := s.g.Settings(s.equations.Equations)
	for _, j := range s.equations.Jumps {
		roots = append(roots, j.Time, j.Amount)
	}
	return roots
}

// localise writes out a family whose members differ within an experiment as its first there, its second and so on, of which a column picks one.
func (s *separation) localise() {
	const most = 200
	g, replace := s.g, map[graph.ID]graph.ID{}
	for _, id := range g.Reach(nil, s.parts()...) {
		n := *g.At(id)
		if n.Op != graph.Gather || isConstantWithin(s.Data.Indices[g.Lookups[n.Ref].Index], s.experiments) {
			continue
		}
		lookup, turns, members, count := g.Lookups[n.Ref], make([]float64, len(s.experiments)), make([][]int32, 1+slices.Max(s.experiments)), 0
		for row, member := range s.Data.Indices[lookup.Index] {
			own := &members[s.experiments[row]]
			if !slices.Contains(*own, member) {
				if *own = append(*own, member); len(*own) > most {
					syntax.Fail(s.at, "one experiment can use up to %d members of a family", most)
				}
			}
			turns[row], count = float64(slices.Index(*own, member)), max(count, len(*own))
		}
		turn := g.Column(s.add(turns))
		replace[id] = g.Const(0)
		for k := range count {
			index := make([]int32, len(turns))
			for row, experiment := range s.experiments {
				index[row] = members[experiment][min(k, len(members[experiment])-1)]
			}
			lookup.Index, s.Data.Indices = len(s.Data.Indices), append(s.Data.Indices, index)
			replace[id] = g.Add(replace[id], g.Mul(g.Apply(graph.Equal, turn, g.Const(float64(k))), g.Gather(n.Args[0], graph.Rows, lookup, 0)))
		}
	}
	s.substitute(replace)
}

// hold fills each blank in a setting with its last value in the experiment, or else its first. A jump cannot lack what is its own.
func (s *separation) hold() {
	g, replace := s.g, map[graph.ID]graph.ID{}
	for _, id := range s.columnsIn(g.Settings(s.equations.Equations)...) {
		values := s.Data.Columns[g.At(id).Ref]
		if !slices.ContainsFunc(values, math.IsNaN) {
			continue
		}
		values = slices.Clone(values)
		for _, rows := range s.members() {
			if s.clock != nil {
				slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(s.clock[a], s.clock[b]) })
			}
			last := math.NaN()
			if i := slices.IndexFunc(rows, func(row int) bool { return !math.IsNaN(values[row]) }); i >= 0 {
				last = values[rows[i]]
			}
			for _, row := range rows {
				if math.IsNaN(values[row]) {
					values[row] = last
				}
				last = values[row]
			}
		}
		replace[id] = g.Column(s.add(values))
	}
	s.substitute(replace)
	for _, j := range s.equations.Jumps {
		for _, id := range s.columnsIn(j.Time, j.Amount) {
			values := s.Data.Columns[g.At(id).Ref]
			for row := 0; g.IsByRow(j) && row < len(values); row++ {
				if s.Data.Columns[g.At(j.Count).Ref][row] > 0 && math.IsNaN(values[row]) {
					syntax.Fail(s.at, "%v gives a dose, but lacks %s", s.table.Place(row), s.nameOfValues(values))
				}
			}
		}
	}
}
