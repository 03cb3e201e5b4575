package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Result mirrors langevin.Result.
type Result struct {
	Minimum
	Confirmed bool
	Chains    int
	Evidence  Evidence
	Ends      []float64
	Others    []Minimum
	Curvature *assess.Curvature

	AtBound, Undetermined, Unbounded, Collapsed []int

	Plan engine.Plan
	Rows int
	local.Tally
}

func byValue(a, b Minimum) int { return cmp.Compare(a.F, b.F) }

// A finisher descends carefully, in one form, on some rows.
type finisher struct {
	*search
	form    *objective.Form
	rows    engine.Rows
	units   []float64
	squares *local.LevenbergMarquardt // if the form is exact
	descent *local.LBFGS              // otherwise
	meter   *meter
}

// newFinisher returns one for points near z, which is in the chains' coordinates.
func (s *search) newFinisher(stop func() bool, form *objective.Form, rows engine.Rows, z []float64, workers int) *finisher {
	f := &finisher{search: s, form: form, rows: rows, units: s.units}
	newEvaluator := s.evaluator
	if form != s.form {
		newEvaluator, f.units = s.NewEvaluator, s.plainUnits(z)
	}
	f.descent, f.meter = s.newDescent(newEvaluator, rows, f.units, workers)
	if f.descent.Stop = stop; s.exact() {
		f.squares = s.newSquares(form, rows, workers)
		f.squares.Stop = stop
	}
	return f
}

// plainUnits carries the units over from the chains' coordinates.
func (s *search) plainUnits(z []float64) []float64 {
	units := slices.Clone(s.units)
	s.form.Coordinates.Tangent(units, z)
	for i, u := range units {
		if units[i] = math.Abs(u); u == 0 || !kernel.IsFinite(u) {
			units[i] = 1
		}
	}
	return units
}

func (f *finisher) value(x []float64) float64 {
	if f.squares != nil {
		return f.squares.Value(x)
	}
	return f.descent.Value(x)
}

func (f *finisher) settle(x []float64, tolerance float64, effort int) local.Outcome {
	goal := local.Goal{Tolerance: tolerance, Steps: effort, Beat: math.Inf(1)}
	if f.squares != nil {
		return f.squares.Descend(x, goal)
	}
	goal.Steps *= 10
	return f.descent.Descend(x, goal)
}

// settleWith descends with some parameters held where they are.
func (f *finisher) settleWith(x []float64, effort int, slots ...int) float64 {
	if f.squares != nil {
		held := make([]bool, f.Dim)
		for _, slot := range slots {
			held[slot] = true
		}
		f.squares.Hold(held)
		defer f.squares.Hold(nil)
		return f.settle(x, 1e-13, effort).F
	}
	bounds := f.Bounds.Bounds
	bounds.Lower, bounds.Upper = slices.Clone(bounds.Lower), slices.Clone(bounds.Upper)
	for _, slot := range slots {
		bounds.Lower[slot], bounds.Upper[slot] = x[slot], x[slot]
	}
	pinned, err := region.New(bounds, f.Dim)
	if err != nil {
		return math.Inf(1)
	}
	pinned.Project(x)
	d := local.NewLBFGS(f.meter.eval, pinned, f.units, 20)
	d.Floor = f.descent.Floor
	return d.Descend(x, local.Goal{Tolerance: 1e-13, Steps: 10 * effort, Beat: math.Inf(1)}).F
}

func (f *finisher) spent() local.Tally {
	tally := f.meter.used
	if add(&tally, f.descent.Tally); f.squares != nil {
		add(&tally, f.squares.Spent())
	}
	return tally
}

// finish polishes the best ends on all the rows, ranks them there, and judges the winner.
func (s *search) finish(ctx context.Context) (*Result, error) {
	if math.IsInf(s.best.F, 1) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return nil, &UndefinedError{Term: -1, Gradient: kernel.IsFinite(engine.NewSum(s.evaluator, s.rows, s.Dim, 1).Eval(nil, s.best.X))}
	}
	r := &Result{Chains: s.counted, Plan: s.best.Plan, Rows: s.rows.Count, Tally: s.tally}
	diary := &diary{search: s}
	if s.done { // or a later process would finish from other ends
		diary.part = s.Checkpoint.Child("finish")
	}
	on := func(form *objective.Form, rows engine.Rows) *finisher {
		f := s.newFinisher(func() bool { return ctx.Err() != nil }, form, rows, s.best.X, s.Workers)
		diary.follow(f.descent, f.meter)
		return f
	}
	near, plain := on(s.form, s.rows), on(s.Plain, s.rows)
	full := near
	if s.rows.Count < s.N {
		full = on(s.form, engine.Rows{Count: s.N})
		defer func() { add(&r.Tally, full.spent()) }()
	}
	defer func() { add(&r.Tally, near.spent()); add(&r.Tally, plain.spent()) }()

	candidates := s.candidates(near)
	converged := map[*float64]bool{}
	for i := range candidates {
		c := &candidates[i]
		if s.form != nil && ctx.Err() == nil && !s.best.Improper {
			s.toPlain(c.X)
			plain.tidy(c.X)
			s.fromPlain(c.X)
		}
		outcome := full.settle(c.X, 1e-13, s.effortOn(full.rows))
		c.F, converged[&c.X[0]] = outcome.F, outcome.Converged
	}
	slices.SortStableFunc(candidates, byValue)
	candidates = slices.CompactFunc(candidates, func(a, b Minimum) bool { return math.Abs(a.F-b.F) <= s.resolution(a.F) })
	r.Minimum, r.Others = candidates[0], candidates[1:]
	for _, e := range s.ends[:s.counted] {
		r.Ends, r.Collapsed = append(r.Ends, e.F), append(r.Collapsed, e.Collapsed...)
	}
	r.Collapsed = slices.Compact(slices.Sorted(slices.Values(r.Collapsed)))
	if s.best.Improper {
		r.Unbounded = slices.DeleteFunc(slices.Clone(s.best.Collapsed), func(slot int) bool { return r.X[slot] > 1e-3*s.units[slot] })
	} else if ctx.Err() == nil {
		r.Curvature = full.sharpen(r.X)
	}
	for _, c := range candidates {
		s.toPlain(c.X)
		s.wrapPhases(c.X)
	}
	if ctx.Err() == nil && !s.best.Improper {
		plain.judge(r, converged[&r.X[0]])
	}
	whole := engine.NewSum(s.NewEvaluator, engine.Rows{Count: s.N}, s.Dim, s.Workers)
	if f := whole.Eval(nil, r.X); kernel.IsFinite(f) {
		r.F = f
	} else if !kernel.IsFinite(r.F) && s.rows.Count < s.N {
		return nil, &UndefinedError{Term: whole.FirstUndefined(r.X)}
	} else if !kernel.IsFinite(r.F) || s.Plain == nil || !s.Plain.Guided { // a formula may have overflowed in its change of coordinates
		return nil, engine.ErrLapsed
	}
	r.Evidence = Evidence{F: r.F, Agreeing: s.agreeing, Dissenting: s.dissenters, Tolerance: s.tolerance(r.F, s.best.Converged), Margin: s.margin(r.F),
		Squares: s.exact(), Unbounded: r.Unbounded != nil, Collapsed: s.best.Improper}
	r.Confirmed = s.done && r.Evidence.Confirms()
	return r, nil
}

// effortOn is how many steps a final descent may take: hundreds if they are cheap.
func (s *search) effortOn(rows engine.Rows) int {
	return min(max(int(s.budget/100/s.Cost(rows.Count)), 12), 500)
}

// candidates returns the best end, and the few other minima that are close enough to be its rivals.
func (s *search) candidates(near *finisher) []Minimum {
	const most = 4
	best := s.best.Minimum
	var others []Minimum
	for _, e := range s.ends[:s.counted] {
		if !e.Improper {
			others = append(append(others, e.RunnersUp...), e.Minimum)
		}
	}
	slices.SortStableFunc(others, byValue)
	found := []Minimum{{slices.Clone(best.X), best.F}}
	isNew := func(f, slack float64) bool {
		return !slices.ContainsFunc(found, func(m Minimum) bool { return math.Abs(m.F-f) <= slack*s.resolution(m.F) })
	}
	for tries, i := 0, 0; i < len(others) && tries < 3*most && len(found) < most && s.best.Converged; i++ {
		if other := others[i]; other.F <= best.F+2*s.margin(best.F) && isNew(other.F, 10) {
			tries++
			x := slices.Clone(other.X)
			if o := near.settle(x, 1e-10, s.effortOn(s.rows)/4); o.Converged && o.F <= best.F+s.margin(best.F) && isNew(o.F, 1) {
				found = append(found, Minimum{x, o.F})
			}
		}
	}
	return found
}
