package langevin

import (
	"errors"
	"fmt"
	"math"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/region"
)

// Objective is F(x) = (1/n) Σ fᵢ(x). It must be safe to share between goroutines.
type Objective interface {
	// Size returns the number of terms, and the length of x.
	Size() (n, dim int)
	// NewEvaluator returns an evaluator with its own scratch space, for one goroutine.
	NewEvaluator() Evaluator
}

// Evaluator computes the mean of some terms of an Objective.
type Evaluator interface {
	// Select picks the terms. A list stays unchanged until the next Select, so a
	// batch need be gathered only once, though SVRG-LD evaluates it twice.
	Select(rows Rows)
	// Eval returns their mean at x, and overwrites grad with its gradient unless grad is nil.
	// Where F is undefined it should return NaN or +Inf; an error ends the whole run.
	Eval(grad, x []float64) (float64, error)
}

// Rows picks terms, numbered from 0: those in List or, if that is nil, Count of them from First.
type Rows struct {
	First, Count int
	List         []int
}

// Len returns the number of terms picked.
func (r Rows) Len() int {
	if r.List != nil {
		return len(r.List)
	}
	return r.Count
}

// At returns the i'th term picked.
func (r Rows) At(i int) int {
	if r.List != nil {
		return r.List[i]
	}
	return r.First + i
}

// Bounds confine x. The limits themselves are allowed, so a minimum may lie on one.
type Bounds struct {
	// Lower and Upper are nil, or have a limit for each coordinate, which may be infinite.
	Lower, Upper []float64
	// Ordered lists pairs {i, j} for which x[i] ≤ x[j].
	Ordered [][2]int
	// Simplexes lists sets of coordinates that are never negative, and sum to 1.
	Simplexes [][]int
}

// Bounded is an Objective that has bounds of its own.
type Bounded interface {
	Objective
	Bounds() Bounds
}

// regionOf checks an objective's size, and returns its bounds or those that replace them.
func regionOf(objective Objective, replacement *Bounds) (*region.Region, error) {
	if objective == nil {
		return nil, errors.New("the objective is nil")
	}
	n, dim := objective.Size()
	if n < 1 || n > math.MaxInt32 || dim < 1 {
		return nil, fmt.Errorf("the objective has %d terms and %d parameters; it needs at least one of each, and under 2³¹ terms", n, dim)
	}
	var bounds Bounds
	if bounded, ok := objective.(Bounded); replacement != nil {
		bounds = *replacement
	} else if ok {
		bounds = bounded.Bounds()
	}
	return region.New(region.Bounds(bounds), dim)
}

// Func returns the Objective whose one term is f. Unless grad is nil, f must store
// its gradient there, where it finds zeros. It is called from several goroutines at once.
func Func(dim int, f func(grad, x []float64) float64) Objective {
	return Terms(1, dim, func(_ int, grad, x []float64) float64 { return f(grad, x) })
}

// Terms returns the mean of term(i, …) for i from 0 to n−1. Each is called as the function of [Func] is.
func Terms(n, dim int, term func(i int, grad, x []float64) float64) Objective {
	return terms{n, dim, term}
}

type terms struct {
	n, dim int
	term   func(i int, grad, x []float64) float64
}

func (t terms) Size() (n, dim int) { return t.n, t.dim }

func (t terms) NewEvaluator() Evaluator {
	return &termEvaluator{terms: t, rows: Rows{Count: t.n}, one: make([]float64, t.dim)}
}

type termEvaluator struct {
	terms
	rows Rows
	one  []float64
}

func (e *termEvaluator) Select(rows Rows) { e.rows = rows }

func (e *termEvaluator) Eval(grad, x []float64) (float64, error) {
	clear(grad)
	count := e.rows.Len()
	if count == 1 {
		return e.term(e.rows.At(0), grad, x), nil
	}
	sum, share := 0.0, 1/float64(count)
	for i := range count {
		if grad == nil {
			sum += e.term(e.rows.At(i), nil, x)
			continue
		}
		clear(e.one)
		sum += e.term(e.rows.At(i), e.one, x)
		kernel.AddScaled(grad, e.one, share, grad)
	}
	return sum / float64(count), nil
}

// evaluators returns a source of the objective's evaluators, as the engine takes them.
func evaluators(objective Objective) func() engine.Evaluator {
	return func() engine.Evaluator { return failing{objective.NewEvaluator()} }
}

type failing struct{ inner Evaluator }

func (e failing) Select(rows engine.Rows) { e.inner.Select(Rows(rows)) }

func (e failing) Eval(grad, x []float64) float64 {
	value, err := e.inner.Eval(grad, x)
	if err != nil {
		engine.Must(fmt.Errorf("evaluating the objective: %w", err))
	}
	return value
}

// firstNotFinite returns the place of an infinity or a NaN in v, or -1.
func firstNotFinite(v []float64) int {
	if !kernel.IsFinite(kernel.Sum(v)) {
		for i := range v {
			if !kernel.IsFinite(v[i]) {
				return i
			}
		}
	}
	return -1
}
