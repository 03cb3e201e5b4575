package langevin_test

import (
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/objective"
)

// A wrapper embeds a formula, and adds a penalty on x[0] to its values.
type wrapper struct {
	*model.Problem
	weight float64
}

func (w wrapper) NewEvaluator() langevin.Evaluator {
	return penalised{w.Problem.NewEvaluator(), w.weight}
}

type penalised struct {
	langevin.Evaluator
	weight float64
}

func (p penalised) Eval(grad, x []float64) (float64, error) {
	f, err := p.Evaluator.Eval(grad, x)
	if grad != nil {
		grad[0] += 2 * p.weight * x[0]
	}
	return f + p.weight*x[0]*x[0], err
}

func TestAWrapperIsGuidedByItsFormulaButKeepsItsOwnValues(t *testing.T) {
	const peaks = "y ~ c + sum(k=1..3, a[k]*exp(-((x - m[k])/s[k])^2))"
	columns := must(planted.Case{Formula: peaks, Truth: []float64{2, 9, 14, 6, 23, 55, 68, 4, 7, 3}, Noise: 0.1}.Columns(300, 1))(t)
	for i := range columns[1].Numbers {
		columns[1].Numbers[i] = 400 + 3*columns[1].Numbers[i]
	}
	p := must(planted.Bind(peaks, columns))(t)
	for weight, text := range map[float64]string{0: peaks, 0.01: peaks + "; 0.01*c^2"} {
		want := minimize(t, must(planted.Bind(text, columns))(t), nil).F
		for seed := range uint64(2) {
			if r := minimize(t, wrapper{p, weight}, &langevin.Options{Seed: seed}); math.Abs(r.F/want-1) > 1e-7 || r.Status != langevin.Confirmed {
				t.Errorf("weight %g, seed %d: %v at %g, want %g", weight, seed, r.Status, r.F, want)
			}
		}
	}
	// With all but its gradients hidden the search may fail, but must then say so.
	want := minimize(t, p, nil).F
	for seed := range uint64(2) {
		if r := minimize(t, plain{p}, &langevin.Options{Seed: seed}); r.Status == langevin.Confirmed && r.F > 1.001*want {
			t.Errorf("seed %d: confirmed at %g, but the minimum is %g", seed, r.F, want)
		}
	}
}

type described struct {
	langevin.Objective
	description objective.Description
}

func (d described) Describe() objective.Description { return d.description }

func TestAPriorCountsOnce(t *testing.T) {
	// Ten observations of mean 4.5 and unit variance, with a unit normal prior, have the posterior N(45/11, 1/11).
	terms := langevin.Terms(10, 1, func(i int, grad, x []float64) float64 { return bowlAt(grad, x, float64(i)) })
	prior := func(grad, x []float64) float64 { return bowlAt(grad, x, 0) }
	m := must(langevin.Sample(t.Context(), described{terms, objective.Description{Prior: prior}}, nil))(t).Marginals[0]
	if math.Abs(m.Mean-45.0/11) > 0.03 || math.Abs(m.SD*math.Sqrt(11)-1) > 0.06 {
		t.Errorf("got a mean of %g and an sd of %g", m.Mean, m.SD)
	}
}

func bowlAt(grad, x []float64, centre float64) float64 {
	if grad != nil {
		grad[0] = x[0] - centre
	}
	return (x[0] - centre) * (x[0] - centre) / 2
}

func TestDifferencesStayWithinTheBounds(t *testing.T) {
	var strays atomic.Int64
	values := langevin.Func(2, func(grad, x []float64) float64 {
		if grad != nil || x[0] < 0 || x[0] > 1 {
			strays.Add(1)
		}
		return math.Pow(x[0]+1, 2) + math.Pow(x[1]-x[0]-3, 2)
	})
	bounds := &langevin.Bounds{Lower: []float64{0, -9}, Upper: []float64{1, 9}}
	r := minimize(t, described{values, objective.Description{NoGradient: true}}, &langevin.Options{Bounds: bounds})
	if strays.Load() > 0 || r.X[0] != 0 || math.Abs(r.X[1]-3) > 1e-7 {
		t.Errorf("got %v, with %d calls out of bounds or for a gradient", r.X, strays.Load())
	}
}

func TestAWrongDescriptionIsAnError(t *testing.T) {
	forms := func(form objective.Form) objective.Description {
		return objective.Description{Forms: func(langevin.Bounds) (_, _ *objective.Form) { return &form, nil }}
	}
	for want, d := range map[string]objective.Description{
		"3 names for 2":    {Parameters: []string{"a", "b", "c"}},
		"a scale names":    {Scales: []int{2}},
		"a group names":    {Groups: [][]int{{-1}}},
		"form names":       forms(objective.Form{Fitted: []int{5}}),
		"no NewProbe":      forms(objective.Form{Statements: 1}),
		"has no residuals": forms(objective.Form{Exact: true}),
	} {
		if _, err := langevin.Minimize(t.Context(), described{alike{1, 2, bowl}, d}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func faultyProgress(langevin.Progress) { panic("boom") }

func TestAPanicNamesItsPlace(t *testing.T) {
	for _, workers := range []int{1, 4} {
		_, err := langevin.Minimize(t.Context(), alike{1, 2, bowl}, &langevin.Options{Workers: workers, Progress: faultyProgress})
		p, ok := errors.AsType[*langevin.PanicError](err)
		if !ok || !strings.HasSuffix(p.Function, ".faultyProgress") || !strings.Contains(string(p.Stack), "contract_test.go") || strings.Contains(err.Error(), "objective panicked") {
			t.Errorf("got %v", err)
		}
	}
}
