package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/table"
)

// bindToGroups binds a model to random columns x1, x2, x3 and y, and to labels g and h.
func bindToGroups(t *testing.T, text string, groups int) *lower.Binding {
	t.Helper()
	random, rows := rand.New(rand.NewPCG(1, 2)), 5*groups
	var columns []table.Column
	add := func(name string, value func(row int) float64) {
		column := table.Column{Name: name}
		for row := range rows {
			column.Numbers = append(column.Numbers, value(row))
		}
		columns = append(columns, column)
	}
	for _, name := range []string{"x1", "x2", "x3", "y"} {
		add(name, func(int) float64 { return random.Float64() })
	}
	add("g", func(row int) float64 { return float64(1 + row%groups) })
	add("h", func(row int) float64 { return float64(1 + row/5) })
	data, err := table.New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	source, err := lower.Parse(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	header := source.Header(data.Names())
	needs, err := source.Needs(header)
	if err != nil {
		t.Fatal(err)
	}
	binding, err := source.Bind(data, header, needs, lower.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return binding
}

func TestRowJacobianMatchesDifferencesAndTheUnrolledOne(t *testing.T) {
	for text, width := range map[string]int{
		"y ~ a*exp(-b*x1)":                                          2,
		"y ~ c + a[g]*exp(-r[g]*x1)":                                3,
		"y ~ a[g] - a[h]^2 + a[2]*x1":                               3,
		"y ~ sum(k=1..3, a[k]*sin(exp(w[k])*x1 + k))":               6,
		"y ~ prod(k=1..3, a[k]*x1 + b[k])":                          6,
		"y ~ x1*sum(k=1..3, a[k]^2)":                                3,
		"y ~ m + sum(k=1..2, u[g,k]*v[h,k])":                        5,
		"y ~ sum(k=1..2, u[g,k]*exp(-r[k]*x1))":                     4,
		"y ~ sum(k=1..2, v[k]*tanh(b[k] + dot(w[k], x1..x3)))":      10,
		"y ~ dot(w[g], x1..x3)":                                     3,
		"y ~ b + exp(a[g]*x1); a[1] = 0":                            2,
		"y ~ b + exp(a[g]*x1); a[1] = -a[2] - a[3]*b; a[4] = 2":     4,
		"y ~ if(x1 > 0.5, a[g]*sqrt(x1 - 0.5), b[h])*(x2 + 1)^p[g]": 3,
	} {
		for _, care := range []graph.Care{graph.Fast, graph.Careful} {
			t.Run(fmt.Sprint(text, " ", care), func(t *testing.T) { checkRowJacobian(t, text, width, care) })
		}
	}
}

func checkRowJacobian(t *testing.T, text string, width int, care graph.Care) {
	binding := bindToGroups(t, text, 4)
	m, root := binding.Looped.Module, binding.Looped.Residuals[0].Difference
	pooled := m.Graph.Pool(1000, root)
	if pooled == nil || len(pooled.Sources) != width {
		t.Fatalf("got %+v, want %d columns", pooled, width)
	}
	random, x := rand.New(rand.NewPCG(3, 4)), make([]float64, m.Dim)
	for i := range x {
		x[i] = 0.5 + random.Float64()
	}
	value, nodes := m.Graph.RowJacobian(pooled, 0, care)
	values, columns := m.Evaluate(x, value, root), m.Evaluate(x, nodes...)
	unrolled := binding.Unroll(10_000)
	want := unrolled.Module.Evaluate(x, unrolled.Module.Graph.Jacobian(unrolled.Residuals[0].Difference, m.Dim, graph.Careful)...)
	for slot := range x {
		const step = 1e-6
		moved := func(by float64) []float64 {
			point := slices.Clone(x)
			point[slot] += by
			return m.Evaluate(point, root)[0]
		}
		above, below := moved(step), moved(-step)
		for row := range m.Data.Len {
			got := 0.0
			for i, source := range pooled.Sources {
				if source.Slot(m.Data.Indices, row) == slot {
					got += columns[i][row]
				}
			}
			difference := (above[row] - below[row]) / (2 * step)
			if !(math.Abs(got-want[slot][row]) < 1e-12 && math.Abs(got-difference) < 1e-7) {
				t.Fatalf("row %d in %s: got %v, unrolled %v, by differences %v", row, binding.Names[slot], got, want[slot][row], difference)
			}
			if !(math.Abs(values[0][row]-values[1][row]) < 1e-12) {
				t.Fatalf("row %d: the value is %v, want %v", row, values[0][row], values[1][row])
			}
		}
	}
}

func TestPoolingDoesNotGrowWithTheGroups(t *testing.T) {
	growth := func(groups int) int {
		looped := bindToGroups(t, "y ~ c + a[g]*exp(-r[g]*x1)", groups).Looped
		g := looped.Module.Graph
		before := g.Len()
		g.RowJacobian(g.Pool(100, looped.Residuals[0].Difference), 0, graph.Fast)
		return g.Len() - before
	}
	if few, many := growth(10), growth(5000); many > few {
		t.Errorf("%d nodes for 10 groups, and %d for 5000", few, many)
	}
}

func TestPoolGivesUpAtItsLimit(t *testing.T) {
	looped := bindToGroups(t, "y ~ sum(k=1..50, a[k]*sin(k*x1))", 4).Looped
	if pooled := looped.Module.Graph.Pool(40, looped.Residuals[0].Difference); pooled != nil {
		t.Errorf("got %d columns within 40 nodes", len(pooled.Sources))
	}
}
