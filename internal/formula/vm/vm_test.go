package vm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
)

func Example() {
	g := graph.New()
	residual := g.Sub(g.Mul(g.Param(0), g.Column(0)), g.Column(1))
	module := &vm.Module{Graph: g, Dim: 1, Data: &vm.Data{Len: 3, Columns: [][]float64{{1, 2, 3}, {2, 4, 7}}}}
	squares := module.NewFunction(g.Total(g.Square(residual), graph.Rows))

	var rows vm.Batch
	rows.Range(0, 3)
	x, gradient := []float64{2}, []float64{0}
	fmt.Println(squares.NewEvaluator().Eval(&rows, gradient, x), gradient, module.Evaluate(x, residual))
	// Output: 1 [-6] [[0 0 -1]]
}

const (
	rows  = 2500 // several blocks, and a part of one
	width = 6    // of the matrices, and the number of parameters
)

// newData returns two columns, an index of three groups, and one matrix both dense and sparse.
func newData() *vm.Data {
	random := rand.New(rand.NewPCG(1, 2))
	u, v, groups := make([]float64, rows), make([]float64, rows), make([]int32, rows)
	dense := kernel.Matrix{Data: make([]float64, rows*width), Rows: rows, Cols: width, Stride: width}
	sparse := vm.NewSparse(width, rows, 0)
	for i := range rows {
		u[i], v[i], groups[i] = random.Float64(), random.NormFloat64(), random.Int32N(3)
		for j := range width {
			dense.Row(i)[j] = max(random.NormFloat64(), 0)
			sparse.Append(j, dense.Row(i)[j])
		}
		sparse.EndRow()
	}
	sparse.Finish()
	return &vm.Data{Len: rows, Columns: [][]float64{u, v}, Indices: [][]int32{groups}, Matrices: []vm.Matrix{{Dense: dense}, sparse}}
}

// A rowTerm is one expression as a graph and as plain Go.
type rowTerm struct {
	build func(g *graph.Graph) graph.ID
	at    func(x []float64, row int) float64
}

func rowTerms(data *vm.Data) map[string]rowTerm {
	u, v, groups := data.Columns[0], data.Columns[1], data.Indices[0]
	linked := func(matrix int) rowTerm {
		return rowTerm{
			func(g *graph.Graph) graph.ID {
				return g.Apply(graph.Softplus, g.Dot(g.Params(0, width), matrix, width, 0))
			},
			func(x []float64, i int) float64 {
				return math.Log1p(math.Exp(floats.Dot(x, data.Matrices[0].Dense.Row(i))))
			}}
	}
	// three returns three parameters along an axis.
	three := func(g *graph.Graph, first int32) (graph.ID, graph.Axes) {
		axis, _ := g.Axis(0, 3)
		return g.Take(g.Params(0, width), []int32{first, first + 1, first + 2}, axis), axis
	}
	return map[string]rowTerm{
		"dense matrix": linked(0), "sparse matrix": linked(1),
		"fused kernels": {
			func(g *graph.Graph) graph.ID {
				decay := g.Mul(g.Param(0), g.Apply(graph.Exp, g.Mul(g.Param(1), g.Column(0))))
				return g.Square(g.Sub(g.Add(decay, g.Param(2)), g.Column(1)))
			},
			func(x []float64, i int) float64 { return math.Pow(x[0]*math.Exp(x[1]*u[i])+x[2]-v[i], 2) }},
		"sum over planes": {
			func(g *graph.Graph) graph.ID {
				heights, axis := three(g, 0)
				rates, _ := three(g, 3)
				return g.Square(g.Sum(g.Mul(heights, g.Apply(graph.Sin, g.Mul(rates, g.Column(0)))), axis))
			},
			func(x []float64, i int) float64 {
				return math.Pow(x[0]*math.Sin(x[3]*u[i])+x[1]*math.Sin(x[4]*u[i])+x[2]*math.Sin(x[5]*u[i]), 2)
			}},
		"fold over planes": {
			func(g *graph.Graph) graph.ID {
				shifts, axis := three(g, 1)
				return g.Fold(graph.Mul, g.Add(shifts, g.Column(0)), axis)
			},
			func(x []float64, i int) float64 { return (x[1] + u[i]) * (x[2] + u[i]) * (x[3] + u[i]) }},
		"members by group": {
			func(g *graph.Graph) graph.ID {
				member := g.Gather(g.Params(0, width), graph.Rows, graph.Lookup{Offsets: []int32{2}}, 0)
				return g.Square(g.Sub(member, g.Column(1)))
			},
			func(x []float64, i int) float64 { return math.Pow(x[2+groups[i]]-v[i], 2) }},
		"overflow in a denominator": {
			func(g *graph.Graph) graph.ID {
				return g.Apply(graph.Recip, g.Shift(1, g.Apply(graph.Exp, g.Mul(g.Param(0), g.Scale(1e3, g.Column(1))))))
			},
			func(x []float64, i int) float64 { return 1 / (1 + math.Exp(x[0]*1e3*v[i])) }},
	}
}

var point = []float64{0.5, -1.2, 0.3, 2, -0.7, 1.1}

// checkFunction compares a scalar node and its gradient with plain Go and its differences.
func checkFunction(t *testing.T, e *vm.Evaluator, batch *vm.Batch, plain func(x []float64) float64) {
	t.Helper()
	got, want := make([]float64, 2+width), make([]float64, 2+width)
	got[0], got[1] = e.Eval(batch, nil, point), e.Eval(batch, got[2:], point)
	want[0], want[1] = plain(point), plain(point)
	fd.Gradient(want[2:], plain, point, &fd.Settings{Formula: fd.Central})
	if !floats.EqualApprox(got[:2], want[:2], 1e-12) || !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("over %d rows, the values and gradient are %v, want %v", batch.Len(), got, want)
	}
	if allocations := testing.AllocsPerRun(3, func() { e.Eval(batch, got[2:], point) }); allocations > 0 {
		t.Errorf("a warm run allocates %v times", allocations)
	}
}

func TestMeansOverRowsMatchPlainLoops(t *testing.T) {
	data := newData()
	for name, term := range rowTerms(data) {
		t.Run(name, func(t *testing.T) {
			g := graph.New()
			module := &vm.Module{Graph: g, Data: data, Dim: width}
			e := module.NewFunction(g.Div(g.Total(term.build(g), graph.Rows), g.Count(graph.Rows))).NewEvaluator()
			var batch vm.Batch
			mean := func(x []float64) (sum float64) {
				for i := range batch.Len() {
					sum += term.at(x, batch.Row(i))
				}
				return sum / float64(batch.Len())
			}
			for _, stretch := range [][2]int{{0, rows}, {7, 1}, {1000, 1033}} {
				batch.Range(stretch[0], stretch[1])
				checkFunction(t, e, &batch, mean)
			}
			for _, list := range [][]int{{5, 2499, 5, 0}, {9, 8, 7, 6}} {
				batch.List(list, rows)
				checkFunction(t, e, &batch, mean)
			}
		})
	}
}

func TestEvaluateWritesEachRow(t *testing.T) {
	data := newData()
	for name, term := range rowTerms(data) {
		g := graph.New()
		module := &vm.Module{Graph: g, Data: data, Dim: width}
		for i, got := range module.Evaluate(point, term.build(g))[0] {
			if want := term.at(point, i); !(math.Abs(got-want) <= 1e-12*(1+math.Abs(want))) {
				t.Fatalf("%s: row %d is %v, want %v", name, i, got, want)
			}
		}
	}
}

func TestSumOverPairsOfCounters(t *testing.T) {
	g := graph.New()
	i, j := graph.Affine{Steps: []int{1}}, graph.Affine{Steps: []int{0, 1}}
	last := graph.Affine{Base: width - 1}
	pairs := g.NewSpace(graph.Nest{{Last: last}, {First: i.Plus(1, graph.Affine{Base: 1}), Last: last}})
	member := func(index graph.Affine) graph.ID {
		return g.Gather(g.Params(0, width), pairs, graph.Lookup{Affine: index, Offsets: []int32{0}}, 0)
	}
	energy := g.Total(g.Mul(g.Counter(pairs, j), g.Apply(graph.Cos, g.Sub(member(i), member(j)))), pairs)
	module := &vm.Module{Graph: g, Data: &vm.Data{}, Dim: width}
	checkFunction(t, module.NewFunction(energy).NewEvaluator(), new(vm.Batch), func(x []float64) (sum float64) {
		for i := range x {
			for j := i + 1; j < len(x); j++ {
				sum += float64(j) * math.Cos(x[i]-x[j])
			}
		}
		return sum
	})
}

func TestQuantitiesKeepTheirOwnGradients(t *testing.T) {
	const count = 40 // so that several share a program
	g := graph.New()
	var powers []graph.ID
	for p := range count {
		powers = append(powers, g.Mul(g.Param(0), g.Apply(graph.Pow, g.Param(1), g.Const(float64(p)))))
	}
	module := &vm.Module{Graph: g, Data: &vm.Data{}, Dim: 2}
	p := 0.0
	for value, gradient := range module.NewQuantities(powers).At([]float64{3, 2}) {
		want := []float64{3 * math.Exp2(p), math.Exp2(p), 3 * p * math.Exp2(p-1)}
		if got := append([]float64{value}, gradient...); !floats.EqualApprox(got, want, 1e-13) {
			t.Errorf("a·b^%v and its gradient are %v, want %v", p, got, want)
		}
		p++
	}
	if p != count {
		t.Errorf("got %v quantities, want %d", p, count)
	}
}

func TestCostReadsTheTableOfOperations(t *testing.T) {
	data, cheaper := newData(), 0.0
	for _, op := range []graph.Op{graph.Abs, graph.Exp, graph.Lgamma} {
		g := graph.New()
		module := &vm.Module{Graph: g, Data: data, Dim: 1}
		cost := module.Compile(vm.Spec{Lanes: []graph.ID{g.Apply(op, g.Add(g.Param(0), g.Column(0)))}}).Cost(rows)
		if cost <= cheaper || cost < rows*op.Info().Cost {
			t.Errorf("%s costs %v, and a cheaper function %v", op.Info().Name, cost, cheaper)
		}
		cheaper = cost
	}
}

func TestListRefusesRowsOutsideTheData(t *testing.T) {
	var batch vm.Batch
	if batch.List([]int{0, rows}, rows) || batch.List([]int{-1}, rows) || batch.Len() != 0 {
		t.Error("a batch took a row that the data lacks")
	}
}

func TestMachineCodeMatchesTheTape(t *testing.T) {
	data, random := newData(), rand.New(rand.NewPCG(3, 4))
	for name, term := range rowTerms(data) {
		g := graph.New()
		module := &vm.Module{Graph: g, Dim: width, Data: data}
		row := term.build(g)
		total := g.Total(row, graph.Rows)
		spec := vm.Spec{Values: []graph.ID{total}, Partials: g.Gradient(total, graph.Fast), Lanes: []graph.ID{row}}
		tape := module.Compile(spec).NewMachine()
		spec.Hot = true
		generated := module.Compile(spec).NewMachine()
		for _, count := range []int{1, 2, 3, 7, 12, 33, rows - 5} {
			var batch vm.Batch
			batch.Range(5, count)
			x := []float64{random.Float64(), 0.3, -0.2, 0.5, random.Float64(), 0.1}
			run := func(m *vm.Machine) []float64 {
				all := make([]float64, width+count)
				m.Run(&batch, x, [][]float64{all[width:]})
				m.Gradient(all[:width])
				return append(all, m.Value(0))
			}
			if got, want := run(generated), run(tape); !floats.EqualApprox(got, want, 1e-11) && !floats.Same(got[:width], want[:width]) {
				t.Errorf("%s on %d rows: %v, want %v", name, count, got[:width], want[:width])
			}
		}
	}
}

func TestOneTapeServesAnyDataAndConstants(t *testing.T) {
	// compile returns a line about a centre, on a graph that has been used for other things or not.
	compile := func(xs []float64, centre float64, isUsed bool) *vm.Program {
		g := graph.New()
		if isUsed {
			g.Apply(graph.Sin, g.Param(1))
		}
		line := g.Mul(g.Param(0), g.Shift(-centre, g.Column(0)))
		module := &vm.Module{Graph: g, Dim: 2, Data: &vm.Data{Len: len(xs), Columns: [][]float64{xs}}}
		return module.Compile(vm.Spec{Lanes: []graph.ID{line}, Hot: true, Transient: true})
	}
	run := func(p *vm.Program, count int) []float64 {
		var batch vm.Batch
		batch.Range(0, count)
		values := make([]float64, count)
		p.NewMachine().Run(&batch, []float64{10, 0}, [][]float64{values})
		return values
	}
	first, second := compile([]float64{1, 2, 3}, 2, false), compile([]float64{20, 40}, 30, true)
	if !first.SharesTape(second) {
		t.Error("the second line was compiled anew")
	}
	if a, b := run(first, 3), run(second, 2); !floats.Equal(a, []float64{-10, 0, 10}) || !floats.Equal(b, []float64{-100, 100}) {
		t.Errorf("got %v and %v", a, b)
	}
}
