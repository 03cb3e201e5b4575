package search_test

import (
	"math"
	"slices"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/move"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/objective"
)

func analyse(tb testing.TB, o objective.Objective) engine.Problem {
	tb.Helper()
	p, err := engine.Resolve(o, nil)
	if err == nil {
		err = p.Analyse()
	}
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func run(tb testing.TB, p engine.Problem, settings search.Settings) *search.Result {
	tb.Helper()
	r, err := search.Run(tb.Context(), p, settings)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func formula(tb testing.TB, text string) engine.Problem {
	tb.Helper()
	p, err := planted.Analyse(text, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// only returns the default strategy with one kind of move, or none.
func only(name string) *search.Strategy {
	s := search.Default
	s.Moves = slices.DeleteFunc(slices.Clone(s.Moves), func(m move.Move) bool { return m.Name != name })
	return &s
}

func TestScansAloneSolveASeparableFunction(t *testing.T) {
	p := formula(t, planted.Functions[0].Formula)
	with := run(t, p, search.Settings{Strategy: only("scan"), Work: 1e8})
	without := run(t, p, search.Settings{Strategy: only(""), Work: 1e8})
	if with.F > 1e-9 || !with.Confirmed || without.F < 1 || without.Confirmed {
		t.Errorf("with scans F = %g (%v), and with no moves %g (%v)", with.F, with.Confirmed, without.F, without.Confirmed)
	}
}

func TestTheBudgetEndsASearchThatCannotAgree(t *testing.T) {
	const budget = 5e7
	r := run(t, formula(t, planted.Hard.Formula), search.Settings{Work: budget})
	if r.Confirmed || r.Work < budget || r.Work > 2*budget {
		t.Errorf("confirmed is %v after work of %g, with a budget of %g", r.Confirmed, r.Work, budget)
	}
}

func TestAPlateauConfirmsNothing(t *testing.T) {
	// No draw or scan lands in so narrow a well, though the slope far from it is not quite 0.
	well := langevin.Func(3, func(grad, x []float64) (f float64) {
		far := math.Exp(-math.Abs(x[1]-7e9)/1e8 - math.Abs(x[2]+3e9)/1e8)
		if grad != nil {
			grad[0], grad[1], grad[2] = 2*x[0], math.Copysign(far, x[1]-7e9)/1e8, math.Copysign(far, x[2]+3e9)/1e8
		}
		return 1 + x[0]*x[0] - math.Floor(2*far)
	})
	if r := run(t, analyse(t, well), search.Settings{}); r.Confirmed || !r.Evidence.Plateau {
		t.Errorf("a level F of %g has the evidence %+v", r.F, r.Evidence)
	}
	for _, text := range []string{"(x - 1)^2 + 0*y", "max(abs(x) - 1, 0)", "(x/1e9)^2"} {
		if r := run(t, formula(t, text), search.Settings{}); !r.Confirmed || r.F > 1e-12 {
			t.Errorf("%s: F = %g has the evidence %+v", text, r.F, r.Evidence)
		}
	}
}

func TestPoolCountsChainsAsOneSearch(t *testing.T) {
	pooled, best := search.Pool([]search.Evidence{
		{F: 2, Agreeing: 4, Tolerance: 0.1, Squares: true},
		{F: -9, Agreeing: 1, Collapsed: true, Unbounded: true},
		{F: 1, Agreeing: 3, Dissenting: 1, Tolerance: 0.1, Squares: true},
		{F: 1.05, Agreeing: 4, Tolerance: 0.1, Squares: true},
	})
	if best != 2 || pooled.F != 1 || pooled.Agreeing != 7 || pooled.Dissenting != 6 {
		t.Errorf("got %+v from search %d", pooled, best)
	}
}
