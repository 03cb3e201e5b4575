package spmd

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/langevin/langevin/internal/formula/graph"
)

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
