package langevin_test

import (
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin"
)

var (
	boxOf3    = &langevin.Bounds{Lower: []float64{-5, -5, -5}, Upper: []float64{5, 5, 5}}
	bowlFloor = []float64{1, -2, 0.5}
)

func tiltedBowl(x []float64) float64 {
	return math.Pow(floats.Distance(x, bowlFloor, 2), 2) + 9*math.Pow(x[0]+x[1]+1, 2)
}

func rippledBowl(x []float64) (f float64) {
	for i, v := range x {
		f += (v-bowlFloor[i])*(v-bowlFloor[i]) + 10 - 10*math.Cos(2*math.Pi*(v-bowlFloor[i]))
	}
	return f
}

func minimizeBox(ctx context.Context, t *testing.T, f func([]float64) float64, opts langevin.Options) *langevin.Result {
	t.Helper()
	r, err := langevin.Minimize(ctx, langevin.BlackBox(3, f), &opts)
	if err != nil && ctx.Err() == nil {
		t.Fatal(err)
	}
	return r
}

func TestBlackBoxIsNotDefeated(t *testing.T) {
	noise := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		f      func([]float64) float64
		within float64
	}{
		"bowl":    {tiltedBowl, 1e-4},
		"ripples": {rippledBowl, 1e-4},
		"noise":   {func(x []float64) float64 { return tiltedBowl(x) + 0.01*noise.NormFloat64() }, 0.2},
		"steps":   {func(x []float64) float64 { return math.Floor(25 * tiltedBowl(x)) }, 0.2},
		"kinks":   {func(x []float64) float64 { return floats.Distance(x, bowlFloor, math.Inf(1)) }, 1e-6},
		"failures": {func(x []float64) float64 {
			if x[0] > 1 || x[1] > -1 {
				return [...]float64{math.NaN(), math.Inf(1)}[int(math.Abs(x[2]))%2]
			}
			return tiltedBowl(x)
		}, 1e-3},
	} {
		calls := 0
		r := minimizeBox(t.Context(), t, func(x []float64) float64 {
			calls++
			if !(floats.Norm(x, math.Inf(1)) <= 5) {
				t.Errorf("%s was called at %v", name, x)
			}
			return c.f(x)
		}, langevin.Options{Bounds: boxOf3, Workers: 1, MaxCalls: 4000})
		if !(floats.Distance(r.X, bowlFloor, 2) < c.within) || r.Calls != calls || calls > 4000 {
			t.Errorf("%s: %v after %d calls, of which %d were counted", name, r.X, calls, r.Calls)
		}
	}
}

func TestBlackBoxStops(t *testing.T) {
	if r := minimizeBox(t.Context(), t, tiltedBowl, langevin.Options{}); r.Status != langevin.Confirmed || r.Calls > 2500 || r.F > 1e-8 {
		t.Errorf("with no bounds: %v at %v after %d calls", r.Status, r.F, r.Calls)
	}
	if r := minimizeBox(t.Context(), t, tiltedBowl, langevin.Options{Bounds: boxOf3, Target: new(1e-8)}); r.Calls > 40 || r.F > 1e-8 {
		t.Errorf("with a target: %v after %d calls", r.F, r.Calls)
	}
	if r := minimizeBox(t.Context(), t, floats.Sum, langevin.Options{Bounds: boxOf3}); r.Status != langevin.Confirmed || r.F != -15 || len(r.AtBound) != 3 {
		t.Errorf("in a corner: %+v", r)
	}
	for name, f := range map[string]func([]float64) float64{
		"a slope": floats.Sum, "a plain": func([]float64) float64 { return 1 },
		"a decay": func(x []float64) float64 { return math.Exp(-x[0]) + x[1]*x[1] + x[2]*x[2] },
	} {
		if r := minimizeBox(t.Context(), t, f, langevin.Options{MaxCalls: 8000}); r.Status == langevin.Confirmed {
			t.Errorf("%s was confirmed at %v", name, r.X)
		}
	}
}

func TestBlackBoxIsNotConfirmedTooSoon(t *testing.T) {
	for name, c := range map[string]struct {
		f     func([]float64) float64
		reach float64
	}{
		"far below its walls": {func(x []float64) float64 { return square(x[0]*x[0]-1) + square(x[1]*x[1]-2) + square(x[2]*x[2]-3) }, 1000},
		"one of many like minima": {func(x []float64) float64 {
			return 0.1 + square(math.Sin(x[0])) + square(math.Sin(x[1])) + square(x[2]) - 0.1*math.Exp(-9*(square(x[0]-2*math.Pi)+square(x[1]+math.Pi)))
		}, 8},
	} {
		box := &langevin.Bounds{Lower: slices.Repeat([]float64{-c.reach}, 3), Upper: slices.Repeat([]float64{c.reach}, 3)}
		for seed := range uint64(4) {
			if r := minimizeBox(t.Context(), t, c.f, langevin.Options{Seed: seed, Bounds: box, Target: new(1e-7)}); r.F > 1e-7 {
				t.Errorf("%s, seed %d: %v at %g after %d calls", name, seed, r.Status, r.F, r.Calls)
			}
		}
	}
}

func TestBlackBoxGoesOnFromACheckpointOnAnyWorkers(t *testing.T) {
	opts, path := langevin.Options{Bounds: boxOf3, MaxCalls: 900, Workers: 1}, filepath.Join(t.TempDir(), "progress")
	want := minimizeBox(t.Context(), t, rippledBowl, opts)
	var calls atomic.Int64
	var got *langevin.Result
	for opts.Workers = 2; opts.Workers <= 3; opts.Workers++ {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ctx, finish, err := langevin.WithCheckpoint(ctx, path, nil)
		if err != nil {
			t.Fatal(err)
		}
		got = minimizeBox(ctx, t, func(x []float64) float64 {
			if calls.Add(1) == 500 {
				cancel()
			}
			return rippledBowl(x)
		}, opts)
		if err := finish(); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got.X, want.X) || !slices.Equal(got.Ends, want.Ends) || calls.Load() > 950 {
		t.Errorf("got %v in %d calls, want %v", got.X, calls.Load(), want.X)
	}
}

func TestAGradientThatIsNeverSetIsRefused(t *testing.T) {
	_, err := langevin.Minimize(t.Context(), langevin.Func(3, func(_, x []float64) float64 { return tiltedBowl(x) }), nil)
	if err == nil || !strings.Contains(err.Error(), "BlackBox") {
		t.Errorf("got %v", err)
	}
}

// offsets are the residuals of some values about x[0].
func offsets(values []float64, power float64) func(int, []float64, []float64) float64 {
	return func(i int, grad, x []float64) float64 {
		if grad != nil {
			grad[0] = math.Pow(x[0]-values[i], power-1)
		}
		return math.Pow(x[0]-values[i], power) / power
	}
}

func TestLeastSquaresHasTheErrorOfAMean(t *testing.T) {
	values := []float64{1, 4, 2, 8, 5}
	r, err := langevin.Minimize(t.Context(), langevin.LeastSquares(5, 1, offsets(values, 1)), nil)
	if err != nil {
		t.Fatal(err)
	}
	stderr := stat.StdDev(values, nil) / math.Sqrt(5)
	if e := r.Estimates[0]; !floats.EqualApprox([]float64{e.Stderr, e.Upper}, []float64{stderr, 4 + 2.7764451*stderr}, 1e-7) {
		t.Errorf("got %+v, want an error of %v", e, stderr)
	}
}

func TestAPriorCountsOnceInAChainsDraws(t *testing.T) {
	prior := func(grad, x []float64) float64 { return offsets([]float64{10}, 2)(0, grad, x) }
	posterior := langevin.WithPrior(langevin.Terms(3, 1, offsets([]float64{1, 2, 3}, 2)), prior)
	chain, err := langevin.NewChain(posterior, langevin.ChainOptions{Method: langevin.GLD, StepSize: 0.02, Beta: 3, Start: []float64{4}})
	if err != nil {
		t.Fatal(err)
	}
	draws, err := chain.Draw(t.Context(), 2000, 100)
	if mean, sd := stat.MeanStdDev(slices.Concat(draws...), nil); err != nil || math.Abs(mean-4) > 0.04 || math.Abs(sd-0.5) > 0.03 {
		t.Errorf("got %v ± %v and %v, want 4 ± 0.5", mean, sd, err)
	}
}
