package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A Reading is the value of a predictor at which a fitted curve gives one row's response.
type Reading struct {
	Row      int
	Response float64
	// Value is NaN unless the Outcome is Solved or Extrapolated. Between Lower and Upper the
	// 95% band for a new observation holds the response; an end that it never leaves is infinite.
	Value, Lower, Upper float64
	Outcome             Outcome
	// Solutions lists all that were found among the fitted values of the predictor, or else beyond them.
	Solutions []float64
}

// Outcome says whether a reading has a value.
type Outcome string

// The outcomes.
const (
	Solved       Outcome = "solved"
	Extrapolated Outcome = "extrapolated" // beyond the values that were fitted
	NoSolution   Outcome = "no_solution"  // the curve never reaches the response, or the row lacks a value
	Ambiguous    Outcome = "several_solutions"
)

// Solve reads a predictor off a fitted curve, for each row of a table that has the response and any other predictors.
func Solve(ctx context.Context, r *Result, t *table.Table, predictor string) ([]Reading, error) {
	readings := make([]Reading, t.Len())
	for row := range readings {
		readings[row] = Reading{Row: row, Response: math.NaN(), Value: math.NaN(), Lower: math.NaN(), Upper: math.NaN(), Outcome: NoSolution}
	}
	if !r.HasGroups() {
		return readings, readAll(ctx, r, t, predictor, readings)
	}
	return readings, eachGroup(r, t, func(g *Result, rows []int) error {
		own := make([]Reading, len(rows))
		for i, row := range rows {
			own[i] = readings[row]
		}
		err := readAll(ctx, g, t, predictor, own)
		for i, row := range rows {
			readings[row] = own[i]
		}
		return err
	})
}

// readAll fills in some readings, each from its row.
func readAll(ctx context.Context, r *Result, t *table.Table, predictor string, readings []Reading) error {
	const rowsAtOnce = 64
	s, err := newSolver(r, t, predictor)
	for some := range slices.Chunk(readings, rowsAtOnce) {
		if err == nil {
			err = s.read(ctx, some)
		}
	}
	return err
}

type solver struct {
	result    *Result
	table     *table.Table
	predictor string
	// The fitted values lie from low to high, and the grid covers those finely, and all others coarsely.
	low, high float64
	grid      []float64
}

func newSolver(r *Result, t *table.Table, predictor string) (*solver, error) {
	names := r.Predictors()
	if r.Schema.Joined || r.Schema.Kept != nil || slices.ContainsFunc(r.Schema.Columns, func(use ColumnUse) bool { return use.Amount }) {
		return nil, errors.New("the model's rows depend on one another, so none can be solved for by itself")
	}
	place, err := model.FindColumn(names, predictor)
	if err != nil {
		return nil, fmt.Errorf("only a predictor of the model can be solved for: %w", err)
	}
	s := &solver{result: r, table: t, predictor: names[place], low: math.Inf(1), high: math.Inf(-1)}
	if i := slices.Index(r.Columns, s.predictor); i >= 0 && i < len(r.Schema.Columns) && len(r.Schema.Columns[i].Range) == 2 {
		s.low, s.high = r.Schema.Columns[i].Range[0], r.Schema.Columns[i].Range[1]
	}
	for i, use := range r.Schema.Columns {
		switch name := r.Columns[i]; {
		case name == s.predictor && use.Labels != nil:
			return nil, fmt.Errorf("%s holds labels, so it cannot be solved for", name)
		case use.Response && !slices.Contains(t.Names(), name):
			return nil, fmt.Errorf("to solve for %s, the file needs the response %s", s.predictor, model.Quote(name))
		}
	}
	s.layGrid()
	return s, nil
}

func (s *solver) layGrid() {
	const inside, decades, perDecade = 400, 12, 8
	centres, unit := []float64{0, s.low, s.high}, s.high-s.low
	if !(unit > 0) { // the range is not known
		s.low, s.high, centres, unit = math.Inf(-1), math.Inf(1), centres[:1], 1
	} else {
		for i := range inside + 1 {
			s.grid = append(s.grid, s.low+unit*float64(i)/inside)
		}
	}
	for _, centre := range centres {
		s.grid = append(s.grid, centre)
		for i := -decades * perDecade; i <= decades*perDecade; i++ {
			if step := unit * math.Pow(10, float64(i)/perDecade); centre == 0 || step > unit/inside {
				s.grid = append(s.grid, centre-step, centre+step)
			}
		}
	}
	s.grid = slices.Compact(slices.Sorted(slices.Values(s.grid)))
}

// A gap is how far the curve, and the two edges of its band, lie above the response.
type gap struct {
	response float64
	of       [3]float64
}

const curveEdge = 0 // the others are the band's

// gaps evaluates each of some rows at a value of the predictor.
func (s *solver) gaps(ctx context.Context, rows []int, values []float64) ([]gap, error) {
	t, err := s.table.Subset(rows).With(s.predictor, values)
	if err != nil {
		return nil, err
	}
	nan := math.NaN()
	gaps := slices.Repeat([]gap{{nan, [3]float64{nan, nan, nan}}}, len(rows))
	p, err := Predict(ctx, s.result, t)
	if errors.Is(err, model.ErrNoRows) {
		return gaps, nil
	} else if err != nil {
		return nil, err
	}
	if len(p.Curves) != 1 {
		return nil, fmt.Errorf("to solve for %s, the model needs one ~ statement with a curve, but it has %d", s.predictor, len(p.Curves))
	}
	c := p.Curves[0]
	for i, y := range c.Observed {
		gaps[p.Rows[i]] = gap{y, [3]float64{c.Fitted[i] - y, c.PredictionLower[i] - y, c.PredictionUpper[i] - y}}
	}
	return gaps, nil
}

// A crossing lies between two values of the predictor, at which one edge is on opposite sides of the response.
type crossing struct {
	reading   *Reading
	edge      int
	low, high float64
	// before and after are the gaps at those.
	before, after float64
}

func crosses(before, after float64) bool { return before <= 0 && after > 0 || before >= 0 && after < 0 }

func (s *solver) read(ctx context.Context, readings []Reading) error {
	var rows []int
	for _, reading := range readings {
		rows = append(rows, slices.Repeat([]int{reading.Row}, len(s.grid))...)
	}
	all, err := s.gaps(ctx, rows, slices.Repeat(s.grid, len(readings)))
	if err != nil {
		return err
	}
	var crossings []*crossing
	for i := range readings {
		gaps := all[i*len(s.grid):][:len(s.grid)]
		readings[i].Response = gaps[0].response
		for k, g := range gaps[1:] {
			for edge, after := range g.of {
				if before := gaps[k].of[edge]; crosses(before, after) {
					crossings = append(crossings, &crossing{&readings[i], edge, s.grid[k], s.grid[k+1], before, after})
				}
			}
		}
	}
	if crossings, err = s.narrow(ctx, crossings); err != nil {
		return err
	}
	for i := range readings {
		own := slices.DeleteFunc(slices.Clone(crossings), func(c *crossing) bool { return c.reading != &readings[i] })
		s.conclude(&readings[i], own, all[i*len(s.grid):][:len(s.grid)])
	}
	return nil
}

// narrow closes in on each crossing, and drops those that turn out to be a pole.
func (s *solver) narrow(ctx context.Context, crossings []*crossing) ([]*crossing, error) {
	const rounds, sections = 10, 32
	first := map[*crossing]float64{}
	for _, c := range crossings {
		first[c] = math.Abs(c.before - c.after)
	}
	for round := 0; round < rounds && len(crossings) > 0; round++ {
		var rows []int
		var values []float64
		for _, c := range crossings {
			for k := 1.0; k < sections; k++ {
				rows, values = append(rows, c.reading.Row), append(values, c.low+(c.high-c.low)*k/sections)
			}
		}
		gaps, err := s.gaps(ctx, rows, values)
		if err != nil {
			return nil, err
		}
		for i, c := range crossings {
			for k := i * (sections - 1); k < (i+1)*(sections-1); k++ {
				g := gaps[k].of[c.edge]
				if crosses(c.before, g) {
					c.high, c.after = values[k], g
					break
				}
				c.low, c.before = values[k], g
			}
		}
	}
	return slices.DeleteFunc(crossings, func(c *crossing) bool { return !(math.Abs(c.before-c.after) <= first[c]) }), nil
}

// conclude chooses among a reading's crossings, which ascend. Gaps are those on the grid.
func (s *solver) conclude(r *Reading, crossings []*crossing, gaps []gap) {
	const slack = 1e-9
	var inside, outside []float64
	for _, c := range crossings {
		switch margin := slack * (s.high - s.low); {
		case c.edge != curveEdge:
		case s.low-margin <= c.low && c.low <= s.high+margin:
			inside = append(inside, c.low)
		default:
			outside = append(outside, c.low)
		}
	}
	r.Outcome, r.Solutions = Solved, inside
	if inside == nil {
		r.Outcome, r.Solutions = Extrapolated, outside
	}
	switch {
	case len(r.Solutions) == 0:
		r.Outcome = NoSolution
		return
	case len(r.Solutions) > 1:
		r.Outcome = Ambiguous
		return
	}
	r.Value = r.Solutions[0]
	at, _ := slices.BinarySearch(s.grid, r.Value)
	if math.IsNaN(gaps[min(at, len(gaps)-1)].of[1]) {
		return // there is no band
	}
	r.Lower, r.Upper = math.Inf(-1), math.Inf(1)
	for _, c := range crossings {
		switch {
		case c.edge == curveEdge:
		case c.low <= r.Value:
			r.Lower = max(r.Lower, c.low)
		default:
			r.Upper = min(r.Upper, c.low)
		}
	}
}
