package anatomy_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/objective"
	"github.com/langevin/langevin/table"
)

type analysis struct {
	*model.Problem
	plain, whitened *objective.Form
}

// analyse binds a model to ten rows for each label of g. The labels of h cross those, and year lies far from 0.
func analyse(t *testing.T, text string, groups int) analysis {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	column := func(name string, value func(row int) float64) table.Column {
		c := table.Column{Name: name}
		for row := range 10 * groups {
			c.Numbers = append(c.Numbers, value(row))
		}
		return c
	}
	uniform := func(int) float64 { return random.Float64() }
	data, err := table.New(column("x", uniform), column("x2", uniform), column("y", uniform), column("z", uniform),
		column("year", func(int) float64 { return 2000 + 20*random.Float64() }),
		column("g", func(row int) float64 { return float64(1 + row/10) }),
		column("h", func(row int) float64 { return float64(1 + row%3) }),
		column("item", func(int) float64 { return float64(random.IntN(groups)) }))
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Compile(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	plain, whitened := p.Describe().Forms(p.Bounds())
	return analysis{p, plain, whitened}
}

func (a analysis) names(slots []int) string {
	var names []string
	for _, slot := range slots {
		names = append(names, a.Parameters()[slot])
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (a analysis) randomPoint() []float64 {
	random, x := rand.New(rand.NewPCG(3, 4)), make([]float64, len(a.Parameters()))
	for i := range x {
		x[i] = 0.5 + random.Float64()
	}
	return x
}

func TestFindsLinearParameters(t *testing.T) {
	for text, want := range map[string]string{
		"y ~ a + b*x":                           "a b",
		"y ~ c + a*exp(-r*x)":                   "a c",
		"y ~ (a + b*x)/(1 + d*x)":               "a b",
		"y ~ exp(a + b*x)":                      "",
		"y ~ sum(k=1..2, a[k]*exp(-r[k]*x))":    "a[1] a[2]",
		"y ~ c + a[h]*x/(k + x); z ~ c + k^2*x": "a[1] a[2] a[3] c",
	} {
		a := analyse(t, text, 5)
		if got := a.names(a.plain.Linear); got != want || !a.plain.Exact {
			t.Errorf("%s: got %q, want %q; exact: %v", text, got, want, a.plain.Exact)
		}
	}
}

func TestFindsTerms(t *testing.T) {
	a := analyse(t, "y ~ c + sum(k=1..2, a[k]*exp(-((x - m[k])/s[k])^2))", 5)
	var got []string
	for _, b := range a.plain.Blocks {
		got = append(got, a.names(b.Amplitudes)+" times "+a.names(b.Shape)+" at "+a.names([]int{b.Position}))
	}
	want := []string{"a[1] times m[1] s[1] at m[1]", "a[2] times m[2] s[2] at m[2]"}
	if !slices.Equal(got, want) || a.plain.Blocks[0].Kind != a.plain.Blocks[1].Kind {
		t.Errorf("got %q, want %q, of one kind", got, want)
	}
}

func TestFindsWaves(t *testing.T) {
	a := analyse(t, "y ~ a*sin(w*x + 2*p)", 5)
	if len(a.plain.Waves) != 1 || a.plain.Warped {
		t.Fatalf("got %+v", a.plain)
	}
	if wave := a.plain.Waves[0]; a.names([]int{wave.Phase}) != "p" || wave.Turn(nil) != 2 || !wave.Free {
		t.Errorf("got %+v", wave)
	}
	if chirp := analyse(t, "y ~ a*sin(w*x + k*x^2)", 5); !chirp.plain.Warped {
		t.Error("a chirp is not warped")
	}
}

// checkForm compares the mean square of a form's residuals, and its gradient, with the problem's own at x.
func checkForm(t *testing.T, a analysis, form *objective.Form, x []float64) {
	t.Helper()
	n, dim := a.Size()
	grad, z := make([]float64, dim), slices.Clone(x)
	f, err := a.NewEvaluator().Eval(grad, x)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(what string, got, want float64) {
		t.Helper()
		if !(math.Abs(got-want) <= 1e-7*max(math.Abs(want), 1)) {
			t.Fatalf("%s is %v, want %v", what, got, want)
		}
	}
	if c := form.Coordinates; c != nil {
		c.FromPlain(z)
		c.PullBack(grad, x)
		back := slices.Clone(z)
		c.ToPlain(back)
		for i := range x {
			expect("a parameter after the round trip", back[i], x[i])
		}
	}
	j := local.NewJacobian(form, form.NewProbe(), dim)
	j.Select(objective.Rows{Count: n})
	for want, slots := range map[objective.Want][]int{objective.LinearColumns: form.Linear, objective.AllColumns: form.Fitted, objective.CarefulColumns: form.Fitted} {
		cells := j.Fill(z, slots, want)
		r := cells.Row(len(slots))
		expect("F", kernel.Dot(r, r)/float64(n), f)
		for i, slot := range slots {
			expect("the slope in "+a.Parameters()[slot], 2*kernel.Dot(r, cells.Row(i))/float64(n), grad[slot])
		}
	}
}

func TestWhiteningKeepsF(t *testing.T) {
	for _, text := range []string{"y ~ a + b*year + c*x", "y ~ a*sin(p + year/period)", "y ~ a + b*year; 0.1*b^2"} {
		a := analyse(t, text, 5)
		if a.whitened.Coordinates == nil {
			t.Fatalf("%s is not whitened", text)
		}
		checkForm(t, a, a.plain, a.randomPoint())
		checkForm(t, a, a.whitened, a.randomPoint())
	}
}

func TestWhiteningMakesColumnsOrthonormal(t *testing.T) {
	a := analyse(t, "y ~ a + b*year + c*year^2", 5)
	j := local.NewJacobian(a.whitened, a.whitened.NewProbe(), 3)
	j.Select(objective.Rows{Count: 50})
	cells := j.Fill(make([]float64, 3), a.whitened.Fitted, objective.AllColumns)
	for p := range 3 {
		for q, want := range []float64{0, 0, 1}[2-p:] {
			if got := kernel.Dot(cells.Row(p), cells.Row(q)) / 50; !(math.Abs(got-want) < 1e-8) {
				t.Errorf("columns %d and %d have a mean product of %v", p, q, got)
			}
		}
	}
}

func TestGroupedFormsAreSparseAndExact(t *testing.T) {
	const groups = 300
	for text, want := range map[string]struct{ indexed, linear, blocks int }{
		"y ~ c + a[g]*exp(-r[g]*x)":                        {2, groups + 1, groups},
		"y ~ c + b*year + a[g]*exp(-((x - m[g])/s)^2)":     {2, groups + 2, groups + 1},
		"y ~ a[g] + u[h]*x":                                {2, groups + 3, 0},
		"y ~ a[g] + exp(a[1]*x)":                           {1, groups - 1, 1},
		"y ~ c + a[g]*x^p; a[1] = 0; a[2] = -a[3]":         {1, groups - 1, 1},
		"y ~ a[g] + dot(w, x..x2)":                         {1, groups + 2, 0},
		"y ~ sum(k=1..2, a[g,k]*exp(-r[k]*x))":             {2, 2 * groups, 2},
		"y ~ a[g]*exp(-r*x); z ~ b[item]*(1 - exp(-r*x2))": {2, 2 * groups, 1},
	} {
		t.Run(text, func(t *testing.T) {
			a := analyse(t, text, groups)
			form := a.whitened
			if form == nil || form.Sparsity == nil || !form.Exact {
				t.Fatalf("got %+v", form)
			}
			if len(form.Sparsity.Indexed) != want.indexed || len(form.Linear) != want.linear || len(form.Blocks) != want.blocks {
				t.Errorf("%d indexed columns, %d linear parameters and %d blocks, want %+v", len(form.Sparsity.Indexed), len(form.Linear), len(form.Blocks), want)
			}
			checkForm(t, a, a.plain, a.randomPoint())
			checkForm(t, a, form, a.randomPoint())
		})
	}
}

func TestAGroupIsDrawnAmongItsOwnRows(t *testing.T) {
	const groups, draws = 300, 200
	a := analyse(t, "y ~ a[g]*exp(-(x + 10*g - m[g])^2)", groups)
	probe, random, x := a.plain.NewProbe(), rand.New(rand.NewPCG(5, 6)), a.randomPoint()
	block, near := a.plain.Blocks[199], 0
	for range draws {
		probe.Draw(x, block.Shape, 0, random)
		if math.Abs(x[block.Shape[0]]-2000) < 10 {
			near++
		}
	}
	if a.names(block.Shape) != "m[200]" || near < draws/2 {
		t.Errorf("%d of %d draws of %s lie near its rows", near, draws, a.names(block.Shape))
	}
}

func TestSomeLargeModelsAreLeftToGradients(t *testing.T) {
	for _, text := range []string{"y ~ sum(k=1..2, u[g,k]*v[item,k])", "h ~ poisson(exp(a[g] + b*x))", "y ~ a[g] + b*x; sum(a^2)"} {
		if a := analyse(t, text, 300); a.plain != nil {
			t.Errorf("%s has a form, with %d statements", text, a.plain.Statements)
		}
	}
}

// Jᵀr is the gradient of the negative log likelihood, and JᵀJ the information, whose trace has a closed form.
func TestScoringHasTheGradientAndTheInformation(t *testing.T) {
	for text, trace := range map[string]func(a, b, x float64) float64{
		"h ~ poisson(a + b*x)":           func(a, b, x float64) float64 { return (1 + x*x) / (a + b*x) },
		"h ~ binomial_logit(5, a + b*x)": func(a, b, x float64) float64 { return (1 + x*x) * 5 / (2 + 2*math.Cosh(a+b*x)) },
		"y ~ normal(a*x, b)":             func(_, b, x float64) float64 { return (x*x + 2) / (b * b) },
	} {
		a := analyse(t, text, 3)
		n, dim := a.Size()
		form, point, grad := a.plain.Scoring, a.randomPoint(), make([]float64, dim)
		if _, err := a.NewEvaluator().Eval(grad, point); err != nil || form == nil {
			t.Fatalf("%s: got the form %v, and %v", text, form, err)
		}
		jacobian := local.NewJacobian(form, form.NewProbe(), dim)
		jacobian.Select(objective.Rows{Count: n})
		cells := jacobian.FillAll(point)
		var got, want float64
		for i, slot := range form.Fitted {
			got += kernel.Dot(cells.Row(i), cells.Row(i))
			if slope := kernel.Dot(cells.Row(i), cells.Row(dim)) / float64(n); math.Abs(slope-grad[slot]) > 1e-9 {
				t.Errorf("%s: a slope is %v, not %v", text, slope, grad[slot])
			}
		}
		column, _ := a.Table().Column("x")
		for _, x := range column.Numbers {
			want += trace(point[0], point[1], x)
		}
		if math.Abs(got/want-1) > 1e-9 {
			t.Errorf("%s: the trace is %v, not %v", text, got, want)
		}
	}
}
