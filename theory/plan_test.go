package theory_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/theory"
)

func formula(t *testing.T, text string) *model.Problem {
	t.Helper()
	m, err := model.Compile(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Bind(nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func quickPlan(t *testing.T, objective langevin.Objective, epsilon float64, opts theory.Options) *theory.Plan {
	t.Helper()
	opts.Effort = 0.03
	plan, err := theory.NewPlan(t.Context(), objective, epsilon, &opts)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func warning(t *testing.T, plan *theory.Plan, code theory.Code) theory.Warning {
	t.Helper()
	for _, w := range plan.Warnings {
		if w.Code == code {
			return w
		}
	}
	t.Fatalf("no %s among %v", code, plan.Warnings)
	return theory.Warning{}
}

// springs has the terms ½kᵢ(x − 3)² ± x, where one k is 101 and the other 99 are 1. So F = (x − 3)².
func springs() langevin.Objective {
	return langevin.Terms(100, 1, func(i int, grad, x []float64) float64 {
		k, tilt := 1.0, float64(1-2*(i%2))
		if i == 37 {
			k = 101
		}
		if grad != nil {
			grad[0] = k*(x[0]-3) + tilt
		}
		return k*(x[0]-3)*(x[0]-3)/2 + tilt*x[0]
	})
}

func TestConstantsOfAQuadratic(t *testing.T) {
	plan := quickPlan(t, springs(), 0.01, theory.Options{Method: langevin.GLD})
	p, ok := plan.Constants.Problem()
	if !ok || len(plan.Warnings) > 0 {
		t.Fatalf("both assumptions hold, but got %+v", plan)
	}
	// m x² − 2x(x − 3) peaks at 9/(2 − m).
	if !near(p.Smoothness, 101, 1e-5) || !near(p.Dissipation, 1, 1e-3) || !near(p.Offset, 9/(2-p.Dissipation), 1e-6) ||
		!near(p.LargestGradient, 1, 1e-4) || !near(*plan.Constants.GradientNoise, 1, 1e-4) {
		t.Errorf("got %+v", p)
	}
	s, m := plan.Settings, plan.Measured
	gibbs := 1 / (2 * s.Beta)
	if bias := gibbs/(1-s.StepSize) - gibbs; !near(m.GibbsGap.Mean, gibbs, 0.2) || math.Abs(m.StepBias.Mean-bias) > 4*m.StepBias.Stderr+gibbs/10 {
		t.Errorf("measured the gap %v and the bias %v, want %g and %g", m.GibbsGap, m.StepBias, gibbs, bias)
	}
}

func TestSpectralGapIsThatOfTheSlowDirection(t *testing.T) {
	plan := quickPlan(t, formula(t, "50*(x - 1)^2 + (y - 5)^2/2"), 0.01, theory.Options{})
	if got := plan.Measured.SpectralGap; got == nil || !near(*got, 2, 0.2) {
		t.Errorf("F decays at twice the least curvature, but got %+v", plan.Measured)
	}
}

func TestForcedMethodsMeetEpsilon(t *testing.T) {
	for _, method := range []langevin.Method{langevin.SGLD, langevin.SVRGLD} {
		plan := quickPlan(t, springs(), 0.05, theory.Options{Method: method})
		opts, gap := plan.Settings.ChainOptions(), 0.0
		for opts.Seed = range 100 {
			chain, err := langevin.NewChain(springs(), opts)
			if err != nil || chain.Run(t.Context(), plan.Settings.Steps) != nil {
				t.Fatalf("%+v does not run: %v", opts, err)
			}
			gap += math.Pow(chain.X()[0]-3, 2) / 100
		}
		if opts.Method != method || gap > 0.05 {
			t.Errorf("%v: %+v leaves a gap of %g", method, plan.Settings, gap)
		}
	}
}

func TestWeightDecayMendsDissipativity(t *testing.T) {
	for _, text := range []string{"(a + 2*b - 1)^2", "softplus(a) + softplus(1 - a) + b^2", "sigmoid(a - 1) + b^2", "100*(b - a^2)^2 + (1 - a)^2"} {
		plan := quickPlan(t, formula(t, text), 0.1, theory.Options{})
		w := warning(t, plan, theory.NotDissipative)
		if plan.Proved != nil || len(w.Point) != 2 || w.WeightDecay <= 0 {
			t.Fatalf("%s: got %+v and %+v", text, w, plan.Proved)
		}
		mended := quickPlan(t, formula(t, fmt.Sprintf("%s + %g*(a^2 + b^2)", text, w.WeightDecay)), 0.1, theory.Options{})
		if mended.Constants.Dissipation == nil {
			t.Errorf("%s: a decay of %g leaves %v", text, w.WeightDecay, mended.Warnings)
		}
	}
}

func TestFailuresOfSmoothness(t *testing.T) {
	kinked := quickPlan(t, formula(t, "abs(x - 0.7) + x^2"), 0.1, theory.Options{})
	if w := warning(t, kinked, theory.NotSmooth); !near(w.Point[0], 0.7, 1e-6) || kinked.Constants.Smoothness != nil {
		t.Errorf("the kink is at 0.7, but got %+v", w)
	}
	quartic := quickPlan(t, formula(t, "x^4"), 0.1, theory.Options{})
	if c := quartic.Constants; !near(*c.Smoothness, 12*c.Region*c.Region, 1e-3) || math.Abs(warning(t, quartic, theory.NotSmooth).Point[0]) <= c.Region {
		t.Errorf("M is 12x² on the rim and more outside, but got %g", *c.Smoothness)
	}
}

func TestBarrierIsReported(t *testing.T) {
	plan := quickPlan(t, formula(t, "(x - 6)^2/8 + 5 - 5*cos(pi*x)"), 0.01, theory.Options{})
	if w := warning(t, plan, theory.Unreachable); plan.Settings != nil || len(w.Point) != 1 || math.Abs(w.Point[0]-6) < 1 {
		t.Errorf("got %+v and %+v", plan.Settings, w)
	}
}

func TestSlowProblemIsExtrapolated(t *testing.T) {
	plan := quickPlan(t, formula(t, "1e6*x^2 + (y - 5)^2"), 0.01, theory.Options{})
	warning(t, plan, theory.Extrapolated)
	s := plan.Settings
	if needed := math.Log(25/0.005) / (4 * s.StepSize); float64(s.Steps) < needed || float64(s.Steps) > 30*needed {
		t.Errorf("%+v needs about %.0f steps", s, needed)
	}
}

func TestPlanGivesAStartWithinBounds(t *testing.T) {
	plan := quickPlan(t, formula(t, "x - 3*log(x); 2 < x < 9"), 0.01, theory.Options{})
	warning(t, plan, theory.OutsideTheory)
	if len(plan.Start) != 1 || plan.Start[0] < 2 || plan.Start[0] > 9 || plan.Settings == nil {
		t.Errorf("got %+v", plan)
	}
}

func TestOneSeedGivesOnePlan(t *testing.T) {
	one, three := quickPlan(t, springs(), 0.01, theory.Options{Workers: 1}), quickPlan(t, springs(), 0.01, theory.Options{Workers: 3})
	if !reflect.DeepEqual(one, three) {
		t.Errorf("%+v differs from %+v", one, three)
	}
}

func TestRefusals(t *testing.T) {
	for _, epsilon := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		if _, err := theory.NewPlan(t.Context(), springs(), epsilon, nil); err == nil {
			t.Errorf("ε = %g was accepted", epsilon)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := theory.NewPlan(ctx, springs(), 0.1, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancellation: %v", err)
	}
}

func TestAPlanForAVastSumKeepsItsWord(t *testing.T) {
	const epsilon = 0.05
	kind := planted.VastKinds[2]
	kind.Formula, kind.Width = "y ~ dot(w, x1..x24)^2", 24
	columns, truth := kind.Generate(50_000, 1)
	data, err := table.New(columns...)
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Compile(kind.Formula, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := theory.NewPlan(t.Context(), p, epsilon, nil)
	if err != nil || plan.Settings == nil {
		t.Fatalf("the plan is %+v, with the error %v", plan, err)
	}
	opts := plan.Settings.ChainOptions()
	opts.Start = plan.Start
	var gap float64
	for opts.Seed = range 5 {
		chain, err := langevin.NewChain(p, opts)
		if err != nil || chain.Run(t.Context(), plan.Settings.Steps) != nil {
			t.Fatalf("the chain of seed %d failed", opts.Seed)
		}
		f, _ := chain.Value()
		gap += (f - truth) / 5
	}
	if !(gap < epsilon) {
		t.Errorf("%+v leaves a gap of %v", plan.Settings, gap)
	}
}
