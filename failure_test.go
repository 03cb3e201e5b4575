package langevin_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/theory"
)

func leavesNoGoroutine(t *testing.T) (check func()) {
	before := runtime.NumGoroutine()
	return func() {
		for wait := 0; runtime.NumGoroutine() > before; wait++ {
			time.Sleep(10 * time.Millisecond)
			if wait > 500 {
				t.Fatalf("%d goroutines are left of %d", runtime.NumGoroutine(), before)
			}
		}
	}
}

// A breaking objective works for some evaluations, and then goes wrong for good.
type breaking struct {
	alike
	left  *atomic.Int64
	fault func(grad []float64, f float64) (float64, error)
}

func (b breaking) NewEvaluator() langevin.Evaluator { return b }

func (b breaking) Eval(grad, x []float64) (float64, error) {
	f, _ := b.alike.Eval(grad, x)
	if b.left.Add(-1) < 0 {
		return b.fault(grad, f)
	}
	return f, nil
}

func TestAnObjectiveMayFailAtAnyMoment(t *testing.T) {
	defer leavesNoGoroutine(t)()
	opts := langevin.Options{Workers: 3}
	calls := map[string]func(context.Context, langevin.Objective) error{
		"Minimize": func(ctx context.Context, o langevin.Objective) error {
			_, err := langevin.Minimize(ctx, o, &opts)
			return err
		},
		"Sample": func(ctx context.Context, o langevin.Objective) error {
			_, err := langevin.Sample(ctx, o, &langevin.SampleOptions{Options: opts})
			return err
		},
		"Profile": func(ctx context.Context, o langevin.Objective) error {
			_, err := langevin.Profile(ctx, o, []float64{0, 0}, []float64{1, 1}, 1, &opts)
			return err
		},
		"Chain": func(ctx context.Context, o langevin.Objective) error {
			chain, _ := langevin.NewChain(o, langevin.ChainOptions{Method: langevin.GLD, StepSize: 0.1, Beta: 1})
			return chain.Run(ctx, 100)
		},
		"NewPlan": func(ctx context.Context, o langevin.Objective) error {
			_, err := theory.NewPlan(ctx, o, 0.5, &theory.Options{Workers: 3, Effort: 0.01})
			return err
		},
	}
	gone := errors.New("the disk is gone")
	for want, fault := range map[string]func([]float64, float64) (float64, error){
		gone.Error():     func([]float64, float64) (float64, error) { return 0, gone },
		"panicked: boom": func([]float64, float64) (float64, error) { panic("boom") },
		"":               func([]float64, float64) (float64, error) { return math.NaN(), nil },
	} {
		for name, call := range calls {
			left := new(atomic.Int64)
			left.Store(math.MaxInt64)
			objective := breaking{alike{1, 2, bowl}, left, fault}
			if err := call(t.Context(), objective); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			total := math.MaxInt64 - left.Load()
			for _, share := range [...]float64{0, 0.01, 0.2, 0.5, 0.7} {
				left.Store(int64(share * float64(total)))
				if err := call(t.Context(), objective); err == nil || !strings.Contains(err.Error(), want) || want == "" && strings.Contains(err.Error(), "panicked") {
					t.Errorf("%s, failing after %g of its evaluations: got %v, want an error with %q", name, share, err, want)
				}
			}
		}
	}
}

func TestAGradientOfNaNIsAnError(t *testing.T) {
	objective := langevin.Func(2, func(grad, x []float64) float64 {
		if grad != nil {
			grad[0], grad[1] = 2*x[0], math.NaN()
		}
		return x[0]*x[0] + x[1]*x[1]
	})
	if _, err := langevin.Minimize(t.Context(), objective, nil); err == nil || !strings.Contains(err.Error(), "gradient") {
		t.Errorf("got %v, want an error about the gradient", err)
	}
}
