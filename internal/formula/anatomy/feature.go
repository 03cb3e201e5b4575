package anatomy

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
)

// A feature describes the values of a node that depends on the data alone.
type feature struct {
	id              graph.ID
	lowRow, highRow int
	// distinct counts the different values among the measured rows.
	distinct float64
	measured int
	// cells is the range over the usual gap between neighbours.
	cells float64
	// steps is the range over the step of an even grid that the values lie on, or 0.
	steps float64
	// rows lists those where an indicator is 1.
	rows []int
}

func (s *analysis) feature(id graph.ID) *feature {
	if f := s.features[id]; f != nil {
		return f
	}
	f := &feature{id: id, distinct: 1, cells: 1}
	s.features[id] = f
	values := s.Module.Sample(id, &s.sample)
	low, high := math.Inf(1), math.Inf(-1)
	for i, v := range values {
		if v == 1 && s.g.At(id).Op == graph.Equal {
			f.rows = append(f.rows, s.sample.Row(i))
		}
		if v < low && !math.IsInf(v, 0) {
			low, f.lowRow = v, s.sample.Row(i)
		}
		if v > high && !math.IsInf(v, 0) {
			high, f.highRow = v, s.sample.Row(i)
		}
	}
	f.measure(values)
	return f
}

// column returns data on all the rows.
func (s *analysis) column(id graph.ID) []float64 {
	if kept := s.Module.Keep(id); kept != nil {
		return kept
	}
	var all vm.Batch
	all.Range(0, s.Module.Data.Len)
	return s.Module.Sample(id, &all)
}

// measureSpacing reads a feature's grid and its ends from a whole column, since the sample of a long table is too sparse to show it.
func (s *analysis) measureSpacing(f *feature, column []float64) {
	if f.measured < len(column) {
		f.measure(slices.Clone(column))
		low, high := rank.Extremes(column)
		f.lowRow, f.highRow = max(slices.Index(column, low), 0), max(slices.Index(column, high), 0)
	}
}

// measure reads the spacing of some values, which it takes over.
func (f *feature) measure(values []float64) {
	f.measured = len(values)
	values = slices.DeleteFunc(values, func(v float64) bool { return !kernel.IsFinite(v) })
	if !slices.IsSorted(values) {
		new(rank.Sorter).Values(values)
	}
	values = slices.Compact(values)
	if len(values) < 2 {
		return
	}
	gaps := make([]float64, len(values)-1)
	for i := range gaps {
		gaps[i] = values[i+1] - values[i]
	}
	f.distinct = float64(len(values))
	f.steps = gridSteps(values, slices.Min(gaps))
	// Uneven rows can tell apart frequencies well above the limit of even ones.
	const unevenGain, mostPerValue = 2, 1e3
	f.cells = min(unevenGain*(values[len(gaps)]-values[0])/rank.Select(gaps, len(gaps)/2), cmp.Or(f.steps, math.Inf(1)), mostPerValue*f.distinct)
}

// gridSteps finds the coarsest even grid that the sorted values lie on, give or take the
// rounding of a file, and returns how many steps it spans; or 0 if there is none.
func gridSteps(values []float64, leastGap float64) float64 {
	const finest = 200                 // parts of the least gap
	const slack, gapSlack = 0.02, 0.08 // in steps, of a value and of a gap
	span := values[len(values)-1] - values[0]
	for parts := 1.0; parts <= finest; parts++ {
		// Counting gap by gap keeps a rounded step from drifting.
		step, steps := leastGap/parts, 0.0
		for i := 1; i < len(values) && steps >= 0; i++ {
			count := math.Round((values[i] - values[i-1]) / step)
			if math.Abs(values[i]-values[i-1]-count*step) > gapSlack*step {
				steps = -1
			} else {
				steps += count
				step = (values[i] - values[0]) / steps
			}
		}
		off := func(v float64) bool {
			place := (v - values[0]) * steps / span
			return math.Abs(place-math.RoundToEven(place)) > slack/(parts*parts) // math.Remainder takes a hundred times as long
		}
		if steps > 0 && !slices.ContainsFunc(values, off) {
			return steps
		}
	}
	return 0
}

// mainFeature returns the data under a node that takes the most values, or nil if it has none.
func (s *analysis) mainFeature(id graph.ID) (main *feature) {
	for _, data := range s.g.Frontier(func(id graph.ID) bool { return !s.g.At(id).Varies }, id) {
		if f := s.feature(data); main == nil || f.distinct > main.distinct {
			main = f
		}
	}
	return main
}

// neighbours lists the sample's rows in order of the data that an expression depends on most finely.
func (s *analysis) neighbours(id graph.ID) []int {
	main := s.mainFeature(id)
	if main == nil {
		return nil
	}
	values, rows := s.Module.Sample(main.id, &s.sample), make([]int, s.sample.Len())
	for k, e := range new(rank.Sorter).Sort(values) {
		rows[k] = s.sample.Row(int(e.Index))
	}
	return rows
}

// A script evaluates one node at one row.
type script []line

type line struct {
	op      graph.Op
	args    [3]int32 // earlier lines; for a Param, its slot
	value   float64
	columns []float64
}

func (s *analysis) script(id graph.ID) script {
	g := s.g
	kept := func(id graph.ID) []float64 {
		if n := g.At(id); n.HasLanes() && !n.Varies {
			return s.Module.Keep(id)
		}
		return nil
	}
	nodes := g.Reach(func(id graph.ID) bool { return kept(id) != nil }, id)
	lines := make(script, len(nodes))
	for i, id := range nodes {
		n := *g.At(id)
		lines[i] = line{op: n.Op, value: n.Value(), args: [3]int32{n.Ref}, columns: kept(id)}
		if lines[i].columns != nil {
			lines[i].op = graph.Column
			continue
		}
		for k, arg := range n.Operands() {
			at, _ := slices.BinarySearch(nodes, arg)
			lines[i].args[k] = int32(at)
		}
	}
	return lines
}

// A reader runs scripts.
type reader struct {
	values []float64
	args   [3]float64
	lines  int // read so far
}

func (r *reader) read(s script, x []float64, row int) float64 {
	r.values = slices.Grow(r.values[:0], len(s))[:len(s)]
	v := r.values
	r.lines += len(s)
	for i := range s {
		switch l := &s[i]; l.op {
		case graph.Const:
			v[i] = l.value
		case graph.Param:
			v[i] = x[l.args[0]]
		case graph.Column:
			v[i] = l.columns[row]
		default:
			r.args = [3]float64{v[l.args[0]], v[l.args[1]], v[l.args[2]]}
			v[i] = l.op.Of(&r.args)
		}
	}
	return v[len(v)-1]
}
