package ode_test

import (
	"math"
	"testing"

	"github.com/langevin/langevin/internal/ode"
)

// single returns a solver of one state and one parameter. Rate gives its value, and its slopes in both. Jump 0 adds 1 at time 0.
func single(first float64, linear []ode.Coefficient, rate func(y float64) []float64) *ode.Solver {
	system := &ode.System{States: 1, Parameters: 1, Jacobian: []ode.Entry{{}}, Forcing: []ode.Entry{{}}, Linear: linear, Size: 1}
	system.Prepare()
	fixed := func(values ...float64) ode.Program { return func([]float64) []float64 { return values } }
	s := ode.NewSolver(system, ode.Programs{
		Initial:      fixed(first, 0),
		Rates:        func(point []float64) []float64 { return rate(point[1])[:1] },
		Linearised:   func(point []float64) []float64 { return rate(point[1]) },
		Coefficients: fixed(rate(1)[1:]...),
		Modes:        fixed(),
		Jumps:        []ode.Program{fixed(0, 0, 0, 0, 1, 0, 0, 0)},
	}, 2)
	s.Negligible[0] = 1e-6
	return s
}

func check(t *testing.T, s *ode.Solver, events []ode.Event, time, state, slope float64) {
	t.Helper()
	got := []float64{math.NaN(), math.NaN()}
	s.Solve(math.NaN(), events, []ode.Reading{{Time: time, Position: 1}}, 1e-9, func(_ ode.Reading, y []float64) { copy(got, y) })
	if !(math.Abs(got[0]/state-1) < 1e-6 && math.Abs(got[1]/slope-1) < 1e-5) {
		t.Errorf("at %g the state and its slope are %v, want %g and %g", time, got, state, slope)
	}
}

func TestLogisticGrowth(t *testing.T) {
	const k, first = 1.3, 0.01
	s := single(first, nil, func(y float64) []float64 { return []float64{k * y * (1 - y), k * (1 - 2*y), y * (1 - y)} })
	for _, time := range []float64{0.1, 3, 8} {
		y := 1 / (1 + (1/first-1)*math.Exp(-k*time))
		check(t, s, nil, time, y, time*y*(1-y))
	}
}

func TestAStiffEquationAndItsSteadyState(t *testing.T) {
	const k = 1e8 // far more explicit steps than are allowed
	s := single(0, nil, func(y float64) []float64 { return []float64{k - y*y, -2 * y, 1} })
	for _, time := range []float64{1e3, math.Inf(1)} {
		check(t, s, nil, time, math.Sqrt(k), 0.5/math.Sqrt(k))
	}
}

func TestARepeatedJumpSettlesByStepsAndInClosedForm(t *testing.T) {
	const k, period, time = 0.05, 2, 1
	jump := ode.Event{}
	y := math.Exp(-k*time) / (1 - math.Exp(-k*period))
	for _, linear := range [][]ode.Coefficient{nil, {{Parameter: ode.Itself}, {Parameter: 0}}} {
		s := single(0, linear, func(y float64) []float64 { return []float64{-k * y, -k, -y} })
		events := []ode.Event{{Kind: ode.Steady, Cycle: []ode.Event{jump}, Period: period}, jump}
		check(t, s, events, time, y, -y*(time+period/math.Expm1(k*period)))
	}
}
