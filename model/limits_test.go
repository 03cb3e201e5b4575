package model_test

import (
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/memory/memorytest"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func TestMemoryDoesNotGrowWithCounters(t *testing.T) {
	for _, n := range []float64{1e6, 1e8} {
		var value float64
		grad := make([]float64, 1)
		used := memorytest.Allocated(func() {
			value = evalAt(t, bind(t, fmt.Sprintf("N = %g; sum(i=1..N, (a - i/N)^2)/N", n), nil), grad, []float64{1})
		})
		if want := (n - 1) * (2*n - 1) / (6 * n * n); !near(value, want, 1e-10) || !near(grad[0], (n-1)/n, 1e-10) || used > 1<<20 {
			t.Errorf("%g terms: F = %v, want %v; slope %v; %d bytes", n, value, want, grad[0], used)
		}
	}
	const atoms = 3000
	x, grad := make([]float64, 3*atoms), make([]float64, 3*atoms)
	for i := range atoms {
		x[3*i] = float64(i)
	}
	var value float64
	used := memorytest.Allocated(func() {
		value = evalAt(t, bind(t, "sum(i=1..3000, sum(j=i+1..3000, sum(k=1..3, (x[i,k] - x[j,k])^2)^0.5))", nil), grad, x)
	})
	if !near(value, (atoms*atoms*atoms-atoms)/6, 1e-12) || !near(grad[0], 1-atoms, 1e-12) || used > 8<<20 {
		t.Errorf("pair sum: F = %v, slope %v, %d bytes", value, grad[0], used)
	}
}

// lines repeats format with each number from 1 to count, and the one before it.
func lines(count int, format string) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&text, format+"\n", i, i-1)
	}
	return text.String()
}

func TestInputPastALimitIsRefused(t *testing.T) {
	data := readTable(t, smallFile)
	for _, c := range []struct{ text, says string }{
		{strings.Repeat("(", 1e5) + "a", "nested"},
		{strings.Repeat("-", 1e5) + "a", "nested"},
		{strings.Repeat("a^", 1e5) + "a", "nested"},
		{strings.Repeat("a+", 1e6) + "a", "bytes long"},
		{"sum(i=1..1e12, a*i)", "limit"},
		{"sum(i=1..1e6, sum(j=1..1e6, a*i*j))", "limit"},
		{"sum(i=1..1e8, a*x*i)", "limit"},
		{"prod(i=1..1e8, a*i)", "limit"},
		{"sum(i=1..1e9, a[i])", "places"},
		{"sum(i=1..3e7, a[i])", "parameters"},
		{"a[1,1,1] + a[1e9,1e9,1e9]", "places"},
		{lines(5, "a%d[1] + a%[1]d[3e7] + %d"), "all families"},
		{"f0(t) = t\n" + lines(60, "f%d(t) = f%d(t) + f%[2]d(2*t)") + "f60(a)", "operations"},
		{"f0(k) = a[k]\n" + lines(60, "f%d(k) = f%d(k + k - k)") + "sum(i=1..2, f60(i))", "operations"},
		{"d0 = normal(a, 1)\n" + lines(60, "d%d = d%d + d%[2]d") + "y ~ d60", "distributions"},
		{"d0 = normal(a, 1)\n" + lines(60, "d%d = if(x > 1, d%d, d%[2]d)") + "y ~ d60", "operations"},
		{"f0(t) = t\n" + lines(300, "f%d(t) = f%d(t)") + "f300(a)", "deep"},
	} {
		var err error
		used := memorytest.Allocated(func() { _, err = tryBind(c.text, nil, data) })
		if err == nil || !strings.Contains(err.Error(), c.says) || len(err.Error()) > 600 || used > 400<<20 {
			t.Errorf("%.50q: want %q, got %v after %d MB", c.text, c.says, err, used>>20)
		}
	}
}

func TestLongModelsWrittenOut(t *testing.T) {
	const n = 5000
	for _, c := range []struct {
		text        string
		value, grad float64
	}{
		{strings.Repeat("a + ", n) + "0", n, n},
		{strings.Repeat("a*", n) + "1", 1, n},
		{lines(n, "a^2*%[1]d + %[2]d +") + "0", n * n, n * (n + 1)},
		{lines(n, "b[%d]*(b[%d] - 1) +") + "0", 0, 1},
		{"d0 = a\n" + lines(n, "d%d = d%d + 1") + fmt.Sprint("d", n), n + 1, 1},
		{"d0 = a\n" + lines(60, "d%d = (d%d + sqrt(d%[2]d^2))/2") + "d60", 1, 1},
		{"sum(i=1..5e4, a[i]*b[i]); a < b", 5e4, 1},
	} {
		p := bind(t, c.text, nil)
		_, dim := p.Size()
		x, grad := make([]float64, dim), make([]float64, dim)
		for i := range x {
			x[i] = 1
		}
		if value := evalAt(t, p, grad, x); !near(value, c.value, 1e-12) || !near(grad[0], c.grad, 1e-12) {
			t.Errorf("%.30q: F = %v with slope %v, want %v and %v", c.text, value, grad[0], c.value, c.grad)
		}
	}
}

func TestCostGrowsWithTheModel(t *testing.T) {
	for name, text := range map[string]func(n int) string{
		"terms":       func(n int) string { return lines(n, "(a%d - %d)^2") },
		"definitions": func(n int) string { return lines(n, "d%d = a + %d") + "a^2" },
		"chain":       func(n int) string { return "d0 = a\n" + lines(n, "d%d = sin(d%d)") + "a^2" },
		"fixed":       func(n int) string { return fmt.Sprintf("sum(i=0..%d, a[i]^2)\n", n) + lines(n, "a[%d] = %d") },
		"windows":     func(n int) string { return lines(n, "sum(k=1..2, a[k + %d]^2) + %d") },
	} {
		cost := func(n int) uint64 {
			return memorytest.Allocated(func() {
				p := bind(t, text(n), nil)
				_, dim := p.Size()
				evalAt(t, p, make([]float64, dim), make([]float64, dim))
				p.Definitions(make([]float64, dim))
			})
		}
		if usual, tenfold := cost(300), cost(3000); tenfold > 20*usual {
			t.Errorf("%s: %d bytes, and %d at ten times the size", name, usual, tenfold)
		}
	}
}

func TestManyDefinitionsKeepToThemselves(t *testing.T) {
	p := bind(t, "bad = sqrt(-a)\n"+lines(50, "d%d = a^%[1]d + %d*b")+"a^2 + b^2", nil)
	for i, d := range p.Definitions([]float64{2, 3})[1:] {
		power := math.Ldexp(1, i)
		if !near(d.Value, 2*power+3*float64(i), 1e-14) || !near(d.Gradient[0], float64(i+1)*power, 1e-14) || d.Gradient[1] != float64(i) {
			t.Errorf("got %v", d)
		}
	}
}

func TestColumnBehindADefinitionThatIsAlsoAnArgument(t *testing.T) {
	bind(t, "f(t) = t + x; d = f(a); y ~ f(d); conc ~ d", readTable(t, smallFile))
}

func TestRowsFarDownALongTable(t *testing.T) {
	y := make([]float64, 50000)
	y[40000], y[49999] = -3, 2
	data := newTable(t, table.Column{Name: "y", Numbers: y})
	if _, err := tryBind("y ~ poisson(a)", nil, data); err == nil || !strings.Contains(err.Error(), "-3 on line 40001") {
		t.Errorf("got %v", err)
	}
	if b := bind(t, "y ~ uniform(a, b)", data).Bounds(); b.Upper[0] != -3 || b.Lower[1] != 2 {
		t.Errorf("got %v", b)
	}
	if p, err := tryBind("(y - a)^2", &model.Options{Where: "y != 0"}, data); err != nil || p.Line(0) != 40001 || p.Line(1) != 50000 {
		t.Errorf("the condition kept other rows, or failed: %v", err)
	}
}

func TestFewMembersOfALongFamily(t *testing.T) {
	p := bind(t, "sum(i=1..2000, a[i]) + sum(k=1..2, k*a[10 - 3*k]^2) + sum(i=1..5, i*b[i]); b[1] = a[1]; b[2] = 7; b[4] = a[2]^2", nil)
	x, grad := make([]float64, 2002), make([]float64, 2002)
	x[0], x[1], x[3], x[6] = 1, 3, 5, 2
	if value := evalAt(t, p, grad, x); value != 11+54+51 || !slices.Equal(grad[:8], []float64{2, 25, 1, 21, 1, 1, 5, 1}) || grad[2001] != 5 {
		t.Errorf("F = %v, with slopes %v", value, grad[:8])
	}
}

func TestColumnsNamedLikeTheirPlaces(t *testing.T) {
	m, _ := model.Compile("x2 ~ a*x1 + b*x9 + x3*x02", nil)
	needs, err := m.Select([]string{"x2", "x1", "x2", "x9", "x1", "x3", "x03"})
	if err != nil || !slices.Equal(needs.Numbers, []int{0, 1, 3, 5}) {
		t.Errorf("got %v, %v", needs, err)
	}
}

func TestBindingThatOutgrowsTheMemory(t *testing.T) {
	ones := slices.Repeat([]float64{1}, 3<<20)
	data := newTable(t, table.Column{Name: "x", Numbers: ones}, table.Column{Name: "y", Numbers: ones})
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(80 << 20))
	bind(t, "y ~ poisson(a*x)", data)
	for text, opts := range map[string]*model.Options{
		"y ~ a*x":             {Where: "x > 0"},
		"y ~ b*x":             {Weights: "x"},
		"y ~ dot(w, x..y)":    nil,
		"sum(i=1..2e6, a[i])": nil,
	} {
		if _, err := tryBind(text, opts, data); err == nil || !strings.Contains(err.Error(), "not enough memory") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	m, err := model.Compile("half = a[north]/2; y ~ a[site]*exp(-b*log1p(x)) + dot(w, conc..x)", &model.Options{Where: "x > 1"})
	if err != nil {
		t.Fatal(err)
	}
	data := readTable(t, smallFile)
	shared, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	x, results := []float64{1, 2, 3, 4, 5, 6}, make([]string, 8)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() {
			own, _ := m.Bind(data)
			for _, p := range []*model.Problem{shared, own} {
				grad := make([]float64, len(x))
				unrolled, _ := p.EvalUnrolled(nil, x)
				results[i] += fmt.Sprint(evalAt(t, p, grad, x), grad, unrolled, p.RowSum(x), p.Definitions(x), p.Curves(x, langevin.Rows{Count: 3}))
			}
		})
	}
	group.Wait()
	for _, result := range results {
		if result != results[0] || result[:len(result)/2] != result[len(result)/2:] {
			t.Fatalf("results differ:\n%s\n%s", result, results[0])
		}
	}
}
