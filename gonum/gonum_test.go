package gonum_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/gonum"
)

func ExampleObjective() {
	beale := optimize.Problem{Func: functions.Beale{}.Func, Grad: functions.Beale{}.Grad}
	result, err := langevin.Minimize(context.Background(), gonum.Objective(beale, 2), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f %v\n", result.X, result.Status)
	// Output: [3.0000 0.5000] confirmed
}

func TestWithoutAGradient(t *testing.T) {
	bounds := &langevin.Bounds{Lower: []float64{-512, -512}, Upper: []float64{512, 512}}
	r, err := langevin.Minimize(t.Context(), gonum.Objective(optimize.Problem{Func: functions.Eggholder{}.Func}, 2), &langevin.Options{Bounds: bounds})
	if err != nil || math.Abs(r.F+959.6407) > 1e-3 {
		t.Errorf("got %+v, %v; want -959.6407", r, err)
	}
}

func TestStatusEndsTheSearch(t *testing.T) {
	stop := errors.New("stop")
	p := optimize.Problem{Func: functions.Beale{}.Func, Status: func() (optimize.Status, error) { return optimize.Failure, stop }}
	if _, err := langevin.Minimize(t.Context(), gonum.Objective(p, 2), nil); !errors.Is(err, stop) {
		t.Errorf("got %v, want the problem's error", err)
	}
}
