package lower

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/table"
)

var xs, ys = []float64{0.5, 1.5, 4}, []float64{0, 2, 1}

// bindToXY takes a model from its text to its graph, over the columns xs and ys.
func bindToXY(text string) (*Binding, error) {
	source, err := Parse(text, nil)
	if err != nil {
		return nil, err
	}
	header := source.Header([]string{"x", "y"})
	needs, err := source.Needs(header)
	if err != nil {
		return nil, err
	}
	rows, err := table.New(table.Column{Name: "x", Numbers: xs}, table.Column{Name: "y", Numbers: ys})
	if err != nil {
		return nil, err
	}
	return source.Bind(rows, header, needs, Settings{})
}

func TestObjectives(t *testing.T) {
	const a, b, c = 0.3, 1.7, 0.9
	logGaussian := func(y, mean, sd float64) float64 {
		return -math.Pow((y-mean)/sd, 2)/2 - math.Log(sd*math.Sqrt(2*math.Pi))
	}
	for _, model := range []struct {
		text, names string
		term        func(x, y float64) float64 // whose mean is F
	}{
		{"y ~ a*x + b", "a b", func(x, y float64) float64 { return math.Pow(a*x+b-y, 2) }},
		{"f(u) = tanh(a*u); abs(y - f(x)) + b^2", "a b", func(x, y float64) float64 { return math.Abs(y-math.Tanh(a*x)) + b*b }},
		{"max(a, x, b) + if(0 < y < 2, c, 0)", "a b c", func(x, y float64) float64 { return max(a, x, b) + c*y*(2-y) }},
		{"sum(k=1..3, w[k]*x^k)", "w[1] w[2] w[3]", func(x, _ float64) float64 { return a*x + b*x*x + c*x*x*x }},
		{"x*prod(k=1..2, w[k] + k)", "w[1] w[2]", func(x, _ float64) float64 { return x * (a + 1) * (b + 2) }},
		{"y ~ normal(a*x, b); a ~ normal(0, 2)", "a b", func(x, y float64) float64 {
			return -logGaussian(y, a*x, b) - logGaussian(a, 0, 2)/float64(len(xs))
		}},
		{"y ~ a*normal(x, b) + (1 - a)*uniform(0.5, 3)", "a b", func(x, y float64) float64 {
			return -math.Log(a*math.Exp(logGaussian(y, x, b)) + (1-a)*min(y, 1)/2.5)
		}},
		{"y ~ categorical_logit(k=0..2, w[k]*x)", "w[0] w[1] w[2]", func(x, y float64) float64 {
			return math.Log(math.Exp(a*x)+math.Exp(b*x)+math.Exp(c*x)) - []float64{a, b, c}[int(y)]*x
		}},
	} {
		binding, err := bindToXY(model.text)
		if err != nil {
			t.Fatal(err)
		}
		if names := strings.Join(binding.Names, " "); names != model.names {
			t.Fatalf("%s: the parameters are %s, want %s", model.text, names, model.names)
		}
		want := 0.0
		for i := range xs {
			want += model.term(xs[i], ys[i]) / float64(len(xs))
		}
		var rows vm.Batch
		rows.Range(0, len(xs))
		for form, lowered := range map[string]*Lowered{"looped": binding.Looped, "unrolled": binding.Unroll(maxSteps)} {
			got := lowered.Module.NewFunction(lowered.F).NewEvaluator().Eval(&rows, nil, []float64{a, b, c})
			if !near(got, want, 1e-12) {
				t.Errorf("%s, %s: F = %v, want %v", model.text, form, got, want)
			}
		}
	}
}

func TestEveryNamedOperationIsAFunction(t *testing.T) {
	for op, info := range graph.Operations() {
		if info.Name == "" {
			continue
		}
		call := info.Name + "(" + strings.Join([]string{"a", "b", "c"}[:info.Arity], ", ") + ")"
		binding, err := bindToXY(call)
		if err != nil {
			t.Fatal(err)
		}
		if got := binding.Looped.Module.Graph.At(binding.Looped.F).Op; got != graph.Op(op) {
			t.Errorf("%s lowers to operation %d, want %d", call, got, op)
		}
	}
}

func TestArgumentsBoundTheirParameters(t *testing.T) {
	inf := math.Inf(1)
	for text, want := range map[string][]float64{ // the lower bounds, and then the upper
		"y ~ normal(m, s)":                 {-inf, 0, inf, inf},
		"y ~ uniform(a, b)":                {-inf, 2, 0, inf},
		"y ~ binomial(n, p)":               {2, 0, inf, 1},
		"y ~ kepler(x, e)":                 {0, 1},
		"y ~ poisson(r); r ~ uniform(1,5)": {1, 5},
	} {
		binding, err := bindToXY(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Concat(binding.Region.Lower, binding.Region.Upper); !slices.Equal(got, want) {
			t.Errorf("%s: the bounds are %v, want %v", text, got, want)
		}
	}
}

func TestMistakesInCalls(t *testing.T) {
	for text, want := range map[string]string{
		"y ~ atan2(a*x)":         "write atan2(y, x)",
		"y ~ exp(a, x)":          "write exp(x)",
		"y ~ student_t(a, b)":    "write student_t(nu, centre, scale)",
		"y ~ normal(a, -1)":      "this argument of normal must be above 0",
		"x ~ poisson(a)":         "must be a whole number, 0 or more, but it is 0.5",
		"y ~ binomial(1, p)":     "must be a whole number from 0 to the trials, but it is 2",
		"x*exp(normal(a, 1))":    "normal is a distribution",
		"y ~ normal(a, 1) + b*x": "this is not a distribution",
	} {
		if _, err := bindToXY(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
