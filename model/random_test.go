package model_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

var formulas = flag.Int("formulas", 600, "how many random formulas to try")

func readTable(tb testing.TB, text string) *table.Table {
	tb.Helper()
	t, err := table.Read(tb.Context(), strings.NewReader(text), nil)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

// randomRows returns rows of y, four features and two labels, as a dense or a sparse table.
func randomRows(t *testing.T, r *rand.Rand) (rows [][]float64, _ *table.Table) {
	sparse, ones := r.IntN(3) == 0, r.IntN(2) == 0
	var text strings.Builder
	if !sparse {
		text.WriteString("y,x1,x2,x3,x4,x5,x6\n")
	}
	for range choose(r, 2, 3, 7, 9, 17, 33, 33, 131, 1100) {
		row := append(randomPoint(r, 5, 1), float64(1+r.IntN(3)), float64(1+r.IntN(4)))
		fmt.Fprint(&text, row[0])
		for c := 1; c < len(row); c++ {
			if sparse && c < 5 && (ones || r.IntN(2) == 0) {
				row[c] = truth(ones && r.IntN(2) == 0)
			}
			if !sparse {
				fmt.Fprint(&text, ",", row[c])
			} else if row[c] != 0 {
				fmt.Fprintf(&text, " %d:%v", c, row[c])
			}
		}
		rows = append(rows, row)
		text.WriteByte('\n')
	}
	return rows, readTable(t, text.String())
}

func evalAt(tb testing.TB, p *model.Problem, grad, x []float64) float64 {
	tb.Helper()
	value, err := p.NewEvaluator().Eval(grad, x)
	if err != nil {
		tb.Fatal(err)
	}
	return value
}

func agree(a, b, tolerance float64) bool {
	return math.Abs(a-b) <= tolerance*max(1, math.Abs(a), math.Abs(b))
}

func TestRandomFormulas(t *testing.T) {
	for seed := range *formulas {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, uint64(seed)))
			rows, data := [][]float64{nil}, (*table.Table)(nil)
			if seed%4 != 0 {
				rows, data = randomRows(t, r)
			}
			f := invent(r, data != nil)
			defer func() {
				if failure := recover(); failure != nil {
					t.Errorf("%v\n%s", failure, debug.Stack())
				}
				if t.Failed() {
					t.Log(f.text)
				}
			}()
			checkFormula(t, r, f, bind(t, f.text, data), rows)
		})
	}
}

func checkFormula(t *testing.T, r *rand.Rand, f formula, p *model.Problem, rows [][]float64) {
	n, dim := p.Size()
	slots := map[string]int{}
	for slot, name := range p.Parameters() {
		slots[name] = slot
	}
	x, grad := randomPoint(r, dim, 0.7), make([]float64, dim)
	direction := randomPoint(r, dim, 1/math.Sqrt(float64(dim)))
	plain := func(chosen langevin.Rows, step float64) (mean float64) {
		w := world{parameter: func(name string) float64 {
			slot, ok := slots[name]
			if !ok {
				t.Fatalf("%s is not among the parameters", name)
			}
			return x[slot] + step*direction[slot]
		}}
		for i := range chosen.Len() {
			w.cells = rows[chosen.At(i)]
			mean += f.eval(&w) / float64(chosen.Len())
		}
		return mean
	}
	first := r.IntN(n)
	e := p.NewEvaluator()
	for _, chosen := range []langevin.Rows{{First: first, Count: 1 + r.IntN(min(n-first, 40))}, {List: r.Perm(n)[:1+r.IntN(min(n, 150))]}, {First: first, Count: 1}, {Count: n}} {
		e.Select(chosen)
		want := plain(chosen, 0)
		for _, g := range [][]float64{nil, grad} {
			if got, err := e.Eval(g, x); err != nil || !agree(got, want, 1e-10) {
				t.Fatalf("on %d rows F = %v, %v; want %v", chosen.Len(), got, err, want)
			}
		}
		slope := 0.0
		for i, d := range direction {
			slope += d * grad[i]
		}
		// A kink may lie within one of the steps.
		difference := func(h float64) float64 { return (plain(chosen, h) - plain(chosen, -h)) / (2 * h) }
		matches := func(h float64) bool { return agree(slope, difference(h), 1e-6+1e-14*math.Abs(want)/h) }
		if !matches(1e-6) && !matches(1e-8) && !matches(1e-10) {
			t.Fatalf("on %d rows the slope is %v; differences give %v", chosen.Len(), slope, difference(1e-7))
		}
	}
	unrolledGrad := make([]float64, dim)
	if value, ok := p.EvalUnrolled(unrolledGrad, x); ok {
		if looped := evalAt(t, p, grad, x); !agree(value, looped, 1e-10) {
			t.Fatalf("unrolled F = %v, looped %v", value, looped)
		}
		for i := range grad {
			if !agree(grad[i], unrolledGrad[i], 1e-8) {
				t.Fatalf("in %s the unrolled slope is %v, the looped %v", p.Parameters()[i], unrolledGrad[i], grad[i])
			}
		}
	}
}
