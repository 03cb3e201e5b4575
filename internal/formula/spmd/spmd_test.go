package spmd

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/langevin/langevin/internal/formula/graph"
)

func TestAConvolutionWithACommonResponse(t *testing.T) {
	const rows, problems = 53, 5
	g := graph.New()
	response, series := g.Column(0), g.Column(1)
	convolved := g.Across(graph.Convolve, graph.Span{By: graph.Plain}, g.Apply(graph.Exp, g.Mul(g.Param(0), series)), response)
	m := Compile(g, Spec{Vectors: 1, Sources: []graph.ID{response, series}, Common: []graph.ID{response}, Kept: []graph.ID{convolved}}).NewMachine()
	table := Table{Columns: make([][]float64, 2), Starts: []int{0}}
	for i := range rows * problems {
		table.Columns[0], table.Columns[1] = append(table.Columns[0], math.Cos(float64(i%rows))), append(table.Columns[1], math.Sin(float64(i)))
		if (i+1)%rows == 0 {
			table.Starts = append(table.Starts, i+1)
		}
	}
	table.Seal()
	const lane = 1
	m.Load(lane, &table, 3)
	m.Vector(0)[lane] = 0.5
	m.Run()
	got := make([]float64, rows)
	m.Collect(got, m.Kept(0), lane)
	for i := range got {
		want := 0.0
		for j := range i + 1 {
			want += table.Column(0, 3)[j] * math.Exp(0.5*table.Column(1, 3)[i-j])
		}
		if !(math.Abs(got[i]-want) < 1e-12) {
			t.Fatalf("row %d has %v, want %v", i, got[i], want)
		}
	}
}

// The program has two passes over the rows, a function without machine code, a running sum, and a vector that it both reads and updates.
func TestEachLaneHasItsOwnProblem(t *testing.T) {
	g := graph.New()
	x, y, rate, before := g.Column(0), g.Column(1), g.Param(0), g.Param(1)
	curve := g.Apply(graph.Exp, g.Neg(g.Mul(rate, x)))
	mean := g.Div(g.Total(g.Mul(curve, y), graph.Rows), g.Count(graph.Rows))
	running := g.Across(graph.Cumulate, graph.Span{By: graph.Plain}, g.Apply(graph.Sin, g.Sub(curve, mean)))
	spec := Spec{Vectors: 3, Sources: []graph.ID{x, y}, Ragged: true, Kept: []graph.ID{running},
		Updates: []Update{{1, g.Add(before, g.Total(g.Square(running), graph.Rows))}, {2, g.Sub(mean, before)}}}

	random := rand.New(rand.NewPCG(1, 2))
	table := Table{Columns: make([][]float64, 2), Starts: []int{0}}
	for range 40 {
		for range 1 + random.IntN(9) {
			table.Columns[0], table.Columns[1] = append(table.Columns[0], random.Float64()), append(table.Columns[1], random.NormFloat64())
		}
		table.Starts = append(table.Starts, len(table.Columns[0]))
	}
	table.Seal()
	plain := func(problem int, rate float64) (mean, squares, last float64) {
		xs, ys := table.Column(0, problem), table.Column(1, problem)
		for i := range xs {
			mean += math.Exp(-rate*xs[i]) * ys[i] / float64(len(xs))
		}
		for _, x := range xs {
			last += math.Sin(math.Exp(-rate*x) - mean)
			squares += last * last
		}
		return mean, squares, last
	}

	for name, p := range map[string]*Program{"as compiled": Compile(g, spec), "by kernels": plan(g, spec, false).Program} {
		m := p.NewMachine()
		for turn := range 3 { // so that lanes take problems of other lengths
			problemOf := func(lane int) int { return (lane + 13*turn) % table.Len() }
			for lane := range m.Lanes() {
				m.Load(lane, &table, problemOf(lane))
				m.Vector(0)[lane], m.Vector(1)[lane] = float64(lane)/8, 5
			}
			m.Run()
			for lane := range m.Lanes() {
				mean, squares, last := plain(problemOf(lane), float64(lane)/8)
				kept := make([]float64, table.Rows(problemOf(lane)))
				m.Collect(kept, m.Kept(0), lane)
				got, want := [...]float64{m.Vector(1)[lane], m.Vector(2)[lane], kept[len(kept)-1]}, [...]float64{5 + squares, mean - 5, last}
				for i := range want {
					if !(math.Abs(got[i]-want[i]) < 1e-12*(1+math.Abs(want[i]))) {
						t.Fatalf("%s, lane %d has %v, want %v", name, lane, got, want)
					}
				}
			}
		}
	}
}
