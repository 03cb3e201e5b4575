package langevin_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
)

type function = func(x []float64) float64

// A program is a problem with constraints, and its known minimum.
type program struct {
	name                     string
	lower, upper             []float64
	f                        function
	inequalities, equalities []function
	least                    float64
}

func square(v float64) float64 { return v * v }

// The first have closed forms. The rest are from Hock and Schittkowski (1981), and from Liang and others (2006).
var programs = []program{
	{"line", []float64{-9, -9}, []float64{9, 9}, func(x []float64) float64 { return square(x[0]) + 3*square(x[1]) },
		nil, []function{func(x []float64) float64 { return x[0] + x[1] - 2 }}, 3},
	{"circle", []float64{-9, -9}, []float64{9, 9}, func(x []float64) float64 { return 3*x[0] + 4*x[1] },
		nil, []function{func(x []float64) float64 { return square(x[0]) + square(x[1]) - 1 }}, -5},
	{"disc", []float64{-9, -9}, []float64{9, 9}, func(x []float64) float64 { return 3*x[0] + 4*x[1] },
		[]function{func(x []float64) float64 { return square(x[0]) + square(x[1]) - 1 }}, nil, -5},
	{"two branches", []float64{-9, -9}, []float64{9, 9}, func(x []float64) float64 { return square(x[0]+0.1) + square(x[1]+0.1) },
		nil, []function{func(x []float64) float64 { return x[0]*x[1] - 1 }}, 1.62},
	{"repeated", []float64{-9, -9, -9}, []float64{9, 9, 9}, func(x []float64) float64 { return square(x[0]) + square(x[1]) + square(x[2]) },
		nil, []function{func(x []float64) float64 { return x[0] + x[1] + x[2] - 3 }, func(x []float64) float64 { return 2 - (x[0]+x[1]+x[2])/1.5 }}, 3},
	{"HS71", []float64{1, 1, 1, 1}, []float64{5, 5, 5, 5}, func(x []float64) float64 { return x[0]*x[3]*(x[0]+x[1]+x[2]) + x[2] },
		[]function{func(x []float64) float64 { return 25 - x[0]*x[1]*x[2]*x[3] }},
		[]function{func(x []float64) float64 { return square(x[0]) + square(x[1]) + square(x[2]) + square(x[3]) - 40 }}, 17.01401728916},
	{"g06", []float64{13, 0}, []float64{100, 100}, func(x []float64) float64 { return math.Pow(x[0]-10, 3) + math.Pow(x[1]-20, 3) },
		[]function{
			func(x []float64) float64 { return 100 - square(x[0]-5) - square(x[1]-5) },
			func(x []float64) float64 { return square(x[0]-6) + square(x[1]-5) - 82.81 },
		}, nil, -6961.81387558015},
	{"g08", []float64{0.01, 0.01}, []float64{10, 10},
		func(x []float64) float64 {
			return -math.Pow(math.Sin(2*math.Pi*x[0])/x[0], 3) * math.Sin(2*math.Pi*x[1]) / (x[0] + x[1])
		},
		[]function{func(x []float64) float64 { return square(x[0]) - x[1] + 1 }, func(x []float64) float64 { return 1 - x[0] + square(x[1]-4) }}, nil, -0.0958250414180359},
	{"g13", []float64{-2.3, -2.3, -3.2, -3.2, -3.2}, []float64{2.3, 2.3, 3.2, 3.2, 3.2}, func(x []float64) float64 { return math.Exp(x[0] * x[1] * x[2] * x[3] * x[4]) },
		nil, []function{
			func(x []float64) float64 {
				return square(x[0]) + square(x[1]) + square(x[2]) + square(x[3]) + square(x[4]) - 10
			},
			func(x []float64) float64 { return x[1]*x[2] - 5*x[3]*x[4] },
			func(x []float64) float64 { return math.Pow(x[0], 3) + math.Pow(x[1], 3) + 1 },
		}, 0.0539498478},
}

func byValues(f function) func(_, x []float64) float64 {
	return func(_, x []float64) float64 { return f(x) }
}

// withDifferences gives f a gradient.
func withDifferences(f function) func(grad, x []float64) float64 {
	const step = 1e-5
	return func(grad, x []float64) float64 {
		for i := range grad {
			above, below := slices.Clone(x), slices.Clone(x)
			above[i], below[i] = x[i]+step, x[i]-step
			grad[i] = (f(above) - f(below)) / (2 * step)
		}
		return f(x)
	}
}

func (p program) constrain(o langevin.Objective) langevin.Objective {
	for _, g := range p.inequalities {
		o = langevin.WithInequality(o, byValues(g))
	}
	for _, h := range p.equalities {
		o = langevin.WithEquality(o, byValues(h))
	}
	return o
}

func (p program) allows(x []float64) bool {
	return !slices.ContainsFunc(p.inequalities, func(g function) bool { return g(x) > 0 }) &&
		!slices.ContainsFunc(p.equalities, func(h function) bool { return math.Abs(h(x)) > 1e-10 })
}

func TestConstrainedMinimaAreExactAndConfirmed(t *testing.T) {
	for _, p := range programs {
		check := func(x []float64) {
			if !p.allows(x) {
				t.Errorf("%s was evaluated at %v, beyond a constraint", p.name, x)
			}
		}
		objectives := map[string]langevin.Objective{
			"Func":     langevin.Func(len(p.lower), func(grad, x []float64) float64 { check(x); return withDifferences(p.f)(grad, x) }),
			"BlackBox": langevin.BlackBox(len(p.lower), func(x []float64) float64 { check(x); return p.f(x) }),
		}
		for kind, o := range objectives {
			for seed := range uint64(2) {
				r, err := langevin.Minimize(t.Context(), p.constrain(o), &langevin.Options{Seed: seed, Bounds: &langevin.Bounds{Lower: p.lower, Upper: p.upper}})
				if err != nil {
					t.Fatalf("%s as a %s: %v", p.name, kind, err)
				}
				if r.Status != langevin.Confirmed || math.Abs(r.F/p.least-1) > 2e-9 || !p.allows(r.X) || r.Undetermined != nil {
					t.Errorf("%s as a %s, seed %d: %v at %.12g, undetermined %v; want %.12g", p.name, kind, seed, r.Status, r.F, r.Undetermined, p.least)
				}
				if isPressed := p.inequalities != nil && p.name != "g08"; isPressed != (r.OnEdge != nil) {
					t.Errorf("%s as a %s: %v are on an edge", p.name, kind, r.OnEdge)
				}
			}
		}
	}
}

func TestConstraintsThatCannotBeUsedAreRefused(t *testing.T) {
	line := programs[0]
	bowl := langevin.Func(2, withDifferences(line.f))
	for _, o := range []langevin.Objective{bowl, langevin.BlackBox(2, line.f)} {
		apart := langevin.WithEquality(line.constrain(o), func(_, x []float64) float64 { return x[0] + x[1] })
		if _, err := langevin.Minimize(t.Context(), apart, nil); err == nil || !strings.Contains(err.Error(), "contradict") {
			t.Errorf("parallel lines gave %v", err)
		}
	}
	_, sampling := langevin.Sample(t.Context(), line.constrain(bowl), nil)
	_, stepping := langevin.NewChain(line.constrain(bowl), langevin.ChainOptions{StepSize: 0.1, Beta: 1})
	for _, err := range []error{sampling, stepping} {
		if err == nil || !strings.Contains(err.Error(), "equation between parameters") {
			t.Errorf("a chain on a line gave %v", err)
		}
	}
}

// Two means that must be equal are one mean of all the values.
func TestEstimatesKeepToAnEquality(t *testing.T) {
	values := []float64{1, 4, 2, 7, 3, 7}
	means := langevin.LeastSquares(len(values), 2, func(i int, grad, x []float64) float64 {
		if grad != nil {
			grad[i%2] = 1
		}
		return x[i%2] - values[i]
	})
	r, err := langevin.Minimize(t.Context(), langevin.WithEquality(means, func(_, x []float64) float64 { return x[0] - x[1] }), nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, e := range r.Estimates {
		if want := math.Sqrt(32.0 / 5 / 6); math.Abs(r.X[i]-4) > 1e-9 || !(math.Abs(e.Stderr-want) < 1e-6) {
			t.Errorf("mean %d is %g ± %g, want 4 ± %g", i, r.X[i], e.Stderr, want)
		}
	}
	if len(r.Estimates) != 2 {
		t.Errorf("there are %d estimates", len(r.Estimates))
	}
}
