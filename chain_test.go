package langevin_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

var chainMethods = []langevin.Method{langevin.GLD, langevin.SGLD, langevin.SVRGLD}

// overRamp binds a model to n rows in which x runs from 1 down to 0.
func overRamp(t *testing.T, text string, n int) *model.Problem {
	t.Helper()
	x := make([]float64, n)
	for i := range x {
		x[i] = 1 - float64(i)/float64(n-1)
	}
	data, _ := table.New(table.Column{Name: "x", Numbers: x})
	m, err := model.Compile(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestStepAllocatesNothing(t *testing.T) {
	for name, objective := range map[string]langevin.Objective{
		"terms":     springs(50, func(int) float64 { return 1 }, func(i int) float64 { return float64(i) }),
		"formula":   overRamp(t, "sin(x) ~ sum(k=1..3, a[k]*exp(-k*x)); 0 < a < 1; a[1] < a[2]", 300),
		"split sum": overRamp(t, "sin(x) ~ a*x + b", 70_000),
		"long nest": overRamp(t, "sum(i=1..3e5, (a - i/3e5)^2)/3e5", 20),
	} {
		for _, method := range chainMethods {
			c := mustChain(t, objective, langevin.ChainOptions{Method: method, StepSize: 0.01, Beta: 10, Batch: 10, Epoch: 2, Workers: 2})
			mustRun(t, c, 10)
			if allocations := testing.AllocsPerRun(20, func() { mustRun(t, c, 2) }); allocations > 0 {
				t.Errorf("%s, %v: %v allocations", name, method, allocations)
			}
		}
	}
}

func TestOneSeedGivesOneChain(t *testing.T) {
	objective := overRamp(t, "sin(x) ~ a*exp(b*x)", 100_003)
	for _, method := range chainMethods {
		end := func(seed uint64, workers int) []float64 {
			return mustRun(t, mustChain(t, objective, langevin.ChainOptions{Method: method, StepSize: 0.1, Beta: 100, Batch: 33, Epoch: 3, Seed: seed, Workers: workers}), 10)
		}
		if one := end(1, 1); !slices.Equal(one, end(1, 2)) || !slices.Equal(one, end(1, 7)) || slices.Equal(one, end(2, 1)) {
			t.Errorf("%v depends on the workers, or not on the seed", method)
		}
	}
}

func TestChainIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := mustChain(t, langevin.Func(1, func(_, _ []float64) float64 { cancel(); return 0 }), langevin.ChainOptions{Method: langevin.GLD, StepSize: 1, Beta: 1})
	if err := c.Run(ctx, math.MaxInt); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if steps := c.Steps(); !errors.Is(c.Run(ctx, 5), context.Canceled) || c.Steps() != steps {
		t.Error("the chain stepped under a context that had ended")
	}
}

func TestBlowUpNamesItsCause(t *testing.T) {
	for text, says := range map[string]string{
		"100*(a - x)^2":     "probably too large",
		"x + sqrt(a + 1)*9": "undefined where the last step landed",
		"(a + 1)*log(x)":    "line 9 of the file",
		"x + sqrt(rate)":    "the gradient in rate is not finite at the start",
	} {
		c := mustChain(t, overRamp(t, text, 9), langevin.ChainOptions{Method: langevin.GLD, StepSize: 1, Beta: 1e6})
		err := c.Run(t.Context(), 1000)
		var blown *langevin.DivergenceError
		if !errors.As(err, &blown) || blown.Step != c.Steps()+1 || !strings.Contains(err.Error(), says) || math.IsNaN(0*c.X()[0]) {
			t.Errorf("%s: want %q, got %v at %v", text, says, err, c.X())
		}
	}
}

// A faultyObjective fails on as many evaluations as it is told to.
type faultyObjective struct {
	langevin.Objective
	langevin.Evaluator
	failures *int
}

var errFaulty = errors.New("out of order")

func (o faultyObjective) NewEvaluator() langevin.Evaluator {
	o.Evaluator = o.Objective.NewEvaluator()
	return o
}

func (o faultyObjective) Eval(grad, x []float64) (float64, error) {
	*o.failures--
	if *o.failures >= 0 {
		return 0, errFaulty
	}
	return o.Evaluator.Eval(grad, x)
}

func TestChainGoesOnAfterAnError(t *testing.T) {
	for _, method := range chainMethods {
		failures := 1
		objective := faultyObjective{Objective: springs(4, func(int) float64 { return 1 }, func(int) float64 { return 2 }), failures: &failures}
		c := mustChain(t, objective, langevin.ChainOptions{Method: method, StepSize: 0.5, Beta: math.Inf(1), Batch: 2, Epoch: 5})
		if err := c.Step(); !errors.Is(err, errFaulty) || c.X()[0] != 0 || c.Steps() != 0 {
			t.Errorf("%v: %v at %v", method, err, c.X())
		}
		if x := mustRun(t, c, 2)[0]; x != 1.5 {
			t.Errorf("%v went on to %v, want 1.5", method, x)
		}
	}
}

func TestPanicInAWorkerBecomesAnError(t *testing.T) {
	objective := langevin.Terms(100_000, 1, func(i int, _, x []float64) float64 { return x[i/60_000] })
	c := mustChain(t, objective, langevin.ChainOptions{Method: langevin.GLD, StepSize: 1, Beta: 1, Workers: 4})
	_, valueErr := c.Value()
	for _, err := range []error{c.Step(), c.Run(t.Context(), 1), valueErr} {
		if err == nil || !strings.Contains(err.Error(), "panicked: runtime error: index out of range") {
			t.Errorf("got %v", err)
		}
	}
}

func TestChainOptionsAreChecked(t *testing.T) {
	objective := langevin.Terms(5, 2, func(int, []float64, []float64) float64 { return 0 })
	for says, spoil := range map[string]func(*langevin.ChainOptions){
		"needs a method":     func(o *langevin.ChainOptions) { o.Method = 0 },
		"step size":          func(o *langevin.ChainOptions) { o.StepSize = math.NaN() },
		"beta":               func(o *langevin.ChainOptions) { o.Beta = 0 },
		"batch of 1 to 5":    func(o *langevin.ChainOptions) { o.Batch = 6 },
		"epoch":              func(o *langevin.ChainOptions) { o.Epoch = 0 },
		"1 values for 2":     func(o *langevin.ChainOptions) { o.Start = []float64{1} },
		"outside the bounds": func(o *langevin.ChainOptions) { o.Bounds = &langevin.Bounds{Lower: []float64{0, 1}} },
		"no room":            func(o *langevin.ChainOptions) { o.Bounds = &langevin.Bounds{Ordered: [][2]int{{0, 1}, {1, 0}}} },
		"does not exist":     func(o *langevin.ChainOptions) { o.Bounds = &langevin.Bounds{Ordered: [][2]int{{0, 2}}} },
		"listed twice":       func(o *langevin.ChainOptions) { o.Bounds = &langevin.Bounds{Simplexes: [][]int{{0, 1}, {1}}} },
	} {
		opts := langevin.ChainOptions{Method: langevin.SVRGLD, StepSize: 1, Beta: 1, Batch: 1, Epoch: 1}
		spoil(&opts)
		if _, err := langevin.NewChain(objective, opts); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}
