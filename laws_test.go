package langevin_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin"
)

func mustChain(tb testing.TB, objective langevin.Objective, opts langevin.ChainOptions) *langevin.Chain {
	tb.Helper()
	c, err := langevin.NewChain(objective, opts)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func mustRun(tb testing.TB, c *langevin.Chain, steps int) []float64 {
	tb.Helper()
	for range steps {
		if err := c.Step(); err != nil {
			tb.Fatal(err)
		}
	}
	return c.X()
}

// checkMean compares the mean of f along a chain with want, in units of its error from the means of long stretches.
func checkMean(t *testing.T, c *langevin.Chain, f func(x []float64) float64, want, bias float64) {
	t.Helper()
	const stretches, length = 40, 10_000
	mustRun(t, c, length)
	means := make([]float64, stretches)
	for i := range means {
		for range length {
			means[i] += f(mustRun(t, c, 1)) / length
		}
	}
	got, spread := stat.MeanStdDev(means, nil)
	if doubt := spread / math.Sqrt(stretches); math.Abs(got-want) > 4*doubt+bias || doubt > 0.03*math.Abs(want) {
		t.Errorf("the mean is %.5g ± %.2g, want %.5g", got, doubt, want)
	}
}

// springs has the terms stiffness(i)·(x − centre(i))²/2.
func springs(n int, stiffness, centre func(i int) float64) langevin.Objective {
	return langevin.Terms(n, 1, func(i int, grad, x []float64) float64 {
		if grad != nil {
			grad[0] = stiffness(i) * (x[0] - centre(i))
		}
		return stiffness(i) * (x[0] - centre(i)) * (x[0] - centre(i)) / 2
	})
}

func TestStationaryVariance(t *testing.T) {
	const n, batch, eta, beta, a = 5, 3, 0.2, 4.0, 2.0
	objective := springs(n, func(int) float64 { return a }, func(i int) float64 { return float64(i - 2) })
	const centreVariance = 2.0
	for method, gradientVariance := range map[langevin.Method]float64{
		langevin.GLD:    0,
		langevin.SGLD:   a * a * centreVariance * (n - batch) / (batch * (n - 1)),
		langevin.SVRGLD: 0, // with equal curvatures the snapshot cancels all of it
	} {
		t.Run(method.String(), func(t *testing.T) {
			c := mustChain(t, objective, langevin.ChainOptions{Method: method, StepSize: eta, Beta: beta, Batch: batch, Epoch: 7, Seed: 1})
			want := (2*eta/beta + eta*eta*gradientVariance) / (1 - (1-eta*a)*(1-eta*a))
			checkMean(t, c, func(x []float64) float64 { return x[0] * x[0] }, want, 0)
		})
	}
}

// Without noise a step shows the estimate itself, and many seeds show it for each batch.
func TestEstimatesAverageToTheGradient(t *testing.T) {
	const n, batch, subsets, eta = 5, 2, 10, 0.01
	stiffness, centre := func(i int) float64 { return float64(int(1) << i) }, func(i int) float64 { return math.Sqrt(float64(i + 2)) }
	objective := springs(n, stiffness, centre)
	for method, before := range map[langevin.Method]int{langevin.SGLD: 0, langevin.SVRGLD: 1} {
		var x float64
		estimates := map[string]float64{}
		for seed := range uint64(200) {
			c := mustChain(t, objective, langevin.ChainOptions{Method: method, StepSize: eta, Beta: math.Inf(1), Batch: batch, Epoch: 3, Seed: seed})
			x = mustRun(t, c, before)[0]
			estimate := (x - mustRun(t, c, 1)[0]) / eta
			estimates[fmt.Sprintf("%.8f", estimate)] = estimate
		}
		var mean, want float64
		for _, estimate := range estimates {
			mean += estimate / subsets
		}
		for i := range n {
			want += stiffness(i) * (x - centre(i)) / n
		}
		if len(estimates) != subsets || math.Abs(mean-want) > 1e-10 {
			t.Errorf("%v: %d estimates average %v, want %d that average %v", method, len(estimates), mean, subsets, want)
		}
	}
}

func TestMethodsCoincideOnAFullBatch(t *testing.T) {
	objective := springs(9, func(i int) float64 { return float64(1 + i) }, func(i int) float64 { return math.Sin(float64(i)) })
	var ends []float64
	for method, cost := range map[langevin.Method]int64{langevin.GLD: 900, langevin.SGLD: 900, langevin.SVRGLD: 1800 + 25*9} {
		c := mustChain(t, objective, langevin.ChainOptions{Method: method, StepSize: 0.01, Beta: 2, Batch: 9, Epoch: 4, Seed: 3})
		ends = append(ends, mustRun(t, c, 100)[0])
		if c.GradientEvaluations() != cost || c.Steps() != 100 {
			t.Errorf("%v took %d gradients in %d steps, want %d", method, c.GradientEvaluations(), c.Steps(), cost)
		}
	}
	if slices.Max(ends)-slices.Min(ends) > 1e-13 {
		t.Errorf("the chains end at %v", ends)
	}
}

func TestDoubleWellHasGibbsProportions(t *testing.T) {
	const beta = 1.5
	f := func(x float64) float64 { return (x*x-1)*(x*x-1) + 0.3*x }
	objective := langevin.Func(1, func(grad, x []float64) float64 {
		grad[0] = 4*x[0]*(x[0]*x[0]-1) + 0.3
		return f(x[0])
	})
	mass := func(from, to float64) float64 {
		return quad.Fixed(func(x float64) float64 { return math.Exp(-beta * f(x)) }, from, to, 100, nil, 1)
	}
	c := mustChain(t, objective, langevin.ChainOptions{Method: langevin.GLD, StepSize: 0.02, Beta: beta, Seed: 1})
	checkMean(t, c, func(x []float64) float64 { return (1 - math.Copysign(1, x[0])) / 2 }, mass(-3, 0)/mass(-3, 3), 0.005)
}

// Under F = x₀ and β = 2, the density of x₀ is exp(−2x₀) times the volume left to the other coordinates.
func TestReflectionKeepsTheGibbsMeasure(t *testing.T) {
	zeros, ones := []float64{0, 0, 0, 0}, []float64{1, 1, 1, 1}
	slope := langevin.Func(4, func(grad, x []float64) float64 { grad[0] = 1; return x[0] })
	for name, c := range map[string]struct {
		bounds langevin.Bounds
		volume func(x float64) float64
	}{
		"box":      {langevin.Bounds{Lower: zeros, Upper: ones}, func(float64) float64 { return 1 }},
		"ordering": {langevin.Bounds{Lower: zeros, Upper: ones, Ordered: [][2]int{{0, 2}, {2, 3}, {1, 0}}}, func(x float64) float64 { return x * (1 - x) * (1 - x) }},
		"simplex":  {langevin.Bounds{Simplexes: [][]int{{0, 1, 2, 3}}}, func(x float64) float64 { return (1 - x) * (1 - x) }},
	} {
		t.Run(name, func(t *testing.T) {
			moment := func(power float64) float64 {
				return quad.Fixed(func(x float64) float64 { return math.Pow(x, power) * math.Exp(-2*x) * c.volume(x) }, 0, 1, 30, nil, 1)
			}
			chain := mustChain(t, slope, langevin.ChainOptions{Method: langevin.GLD, StepSize: 0.004, Beta: 2, Start: []float64{0.25, 0.25, 0.25, 0.25}, Bounds: &c.bounds})
			checkMean(t, chain, func(x []float64) float64 {
				if slices.Min(x) < 0 || slices.Max(x) > 1 {
					t.Fatalf("the chain is at %v", x)
				}
				return x[0]
			}, moment(1)/moment(0), 0.002)
		})
	}
}
