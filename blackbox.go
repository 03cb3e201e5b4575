package langevin

import (
	"context"
	"fmt"
	"math"

	"github.com/langevin/langevin/internal/blackbox"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/objective"
)

// BlackBox returns the Objective whose one term is f, which has no gradient and may be noisy or stepped.
// [Minimize] calls it as seldom as it can, only within the bounds, and from several goroutines at once.
// Where it fails, it should return NaN or +Inf.
func BlackBox(dim int, f func(x []float64) float64) Objective { return blackBox{dim, f} }

type blackBox struct {
	dim int
	f   func(x []float64) float64
}

func (b blackBox) Size() (n, dim int)                   { return 1, b.dim }
func (b blackBox) NewEvaluator() Evaluator              { return b }
func (blackBox) Select(Rows)                            {}
func (b blackBox) Eval(_, x []float64) (float64, error) { return b.f(x), nil }

func (blackBox) Describe() objective.Description {
	return objective.Description{NoGradient: true, CountsCalls: true}
}

// checkLimits refuses those that would be ignored.
func (o *Options) checkLimits(p engine.Problem) error {
	switch {
	case o.MaxCalls < 0:
		return option.Errorf("MaxCalls", "the number of calls, %d, is negative", o.MaxCalls)
	case o.Target != nil && math.IsNaN(*o.Target):
		return option.Errorf("Target", "the target is NaN")
	case !p.CountsCalls && o.MaxCalls > 0:
		return option.Errorf("MaxCalls", "only a BlackBox counts its calls; give a TimeLimit")
	case !p.CountsCalls && o.Target != nil:
		return option.Errorf("Target", "only the search of a BlackBox stops at a target")
	case p.CountsCalls && p.Dim > blackbox.MostParameters:
		return fmt.Errorf("a BlackBox may have %d parameters, but this has %d; give a gradient, with Func", blackbox.MostParameters, p.Dim)
	}
	return nil
}

// search runs the one that suits a problem, and returns the number of calls if that counts them.
func (o *Options) search(ctx context.Context, p engine.Problem, settings search.Settings) (_ *search.Result, calls int, _ error) {
	if !p.CountsCalls {
		found, err := search.Run(ctx, p, settings)
		return found, 0, err
	}
	limits := blackbox.Limits{MostCalls: o.MaxCalls, Target: math.Inf(-1)}
	if o.Target != nil {
		limits.Target = *o.Target
	}
	return blackbox.Run(ctx, p, settings, limits)
}
