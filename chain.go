package langevin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/langevin/langevin/internal/cooling"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/region"
)

// ChainOptions are the inputs of the paper's algorithms.
type ChainOptions struct {
	Method   Method
	StepSize float64 // η
	Beta     float64 // β, the inverse temperature; +Inf turns the noise off
	Batch    int     // B, for SGLD and SVRG-LD
	Epoch    int     // L, the steps between SVRG-LD's snapshots

	Start       []float64 // nil: the origin
	RandomStart bool      // draws it from the seed instead, on the scale of the data
	Bounds      *Bounds   // nil: the objective's own, if it is Bounded
	Seed        uint64
	Shard       Shard // picks other random streams for each task of a job
	Workers     int   // threads that share a long full gradient; 0: all. The chain is the same for any number.
}

// Chain takes the steps
//
//	x ← x − η g + √(2η/β) ξ
//
// where g estimates the gradient of F, and ξ is standard normal. It reflects off any bounds.
// One goroutine may use it at a time.
type Chain struct {
	problem       engine.Problem
	sum           engine.Terms
	estimator     *engine.Estimator
	noise         *engine.Noise
	region        *region.Region
	size, spread  float64
	x, next, grad []float64
	steps         int
}

// NewChain returns a chain at its start.
func NewChain(objective Objective, opts ChainOptions) (c *Chain, err error) {
	defer engine.Guard(&err)
	problem, err := engine.Resolve(objective, opts.Bounds)
	if err != nil {
		return nil, err
	}
	n, dim, bounds := problem.Terms(), problem.Dim, problem.Bounds
	if err := cmp.Or(problem.CheckHasVolume(), checkBatches(problem, opts.Method), checkKept(problem, opts), opts.check(n, dim)); err != nil {
		return nil, err
	}
	plan := engine.Plan{Method: opts.Method, Batch: opts.Batch, Epoch: opts.Epoch}
	noise, batches := engine.Streams(engine.Branch(opts.Seed, opts.Shard.Index), 0)
	c = &Chain{
		problem: problem,
		noise:   engine.NewNoise(dim, noise),
		region:  bounds,
		size:    opts.StepSize,
		spread:  math.Sqrt(2 * opts.StepSize / opts.Beta),
		x:       memory.Aligned(dim), next: memory.Aligned(dim), grad: memory.Aligned(dim),
	}
	if workers := parallel.Workers(opts.Workers); problem.Whole != nil {
		c.estimator, c.sum = engine.NewStreamedEstimator(plan, problem, batches, workers)
	} else {
		c.sum = engine.NewSum(problem.NewEvaluator, engine.Rows{Count: n}, dim, workers)
		c.estimator = engine.NewEstimator(plan, c.sum, dim, batches)
		c.estimator.Fuse(problem)
	}
	copy(c.x, opts.Start)
	if opts.RandomStart {
		if err := cooling.Draw(c.x, problem, engine.Branch(opts.Seed, opts.Shard.Index)); err != nil {
			return nil, explainUndefined(problem, err)
		}
	}
	if i := bounds.Outside(c.x); i >= 0 {
		return nil, option.Errorf("Start", "the start is outside the bounds at %s = %g; give one inside them", problem.ParameterName(i), c.x[i])
	}
	return c, nil
}

func (o *ChainOptions) check(n, dim int) error {
	switch {
	case o.Method < GLD || o.Method > SVRGLD:
		return option.Errorf("Method", "a chain needs a method: gld, sgld or svrg-ld")
	case !(o.StepSize > 0) || math.IsInf(o.StepSize, 0):
		return option.Errorf("StepSize", "the step size must be above 0, not %g", o.StepSize)
	case !(o.Beta > 0):
		return option.Errorf("Beta", "beta must be above 0, not %g", o.Beta)
	case o.Method != GLD && (o.Batch < 1 || o.Batch > n):
		return option.Errorf("Batch", "%v needs a batch of 1 to %d terms, not %d", o.Method, n, o.Batch)
	case o.RandomStart && o.Start != nil:
		return option.Errorf("Start", "give either a start or a random one, not both")
	case o.Method == SVRGLD && o.Epoch < 1:
		return option.Errorf("Epoch", "%v needs an epoch of at least 1 step, not %d", o.Method, o.Epoch)
	}
	return cmp.Or(o.Shard.check(), checkStart(o.Start, dim))
}

func checkBatches(p engine.Problem, method Method) error {
	if p.Coupled && (method == SGLD || method == SVRGLD) {
		return option.Errorf("Method", "the rows depend on one another, so a batch of them costs as much as all, and %v cannot serve; use gld", method)
	}
	return nil
}

func checkKept(p engine.Problem, opts ChainOptions) error {
	if p.Whole != nil && opts.Method != GLD && opts.Batch > p.MostKept() {
		return option.Errorf("Batch", "a batch of this stream may have %d terms, not %d", p.MostKept(), opts.Batch)
	}
	return nil
}

func checkStart(start []float64, dim int) error {
	if start != nil && len(start) != dim {
		return option.Errorf("Start", "the start has %d values for %d parameters", len(start), dim)
	}
	return nil
}

// X returns the current point, which is valid until the next step and must not be changed.
func (c *Chain) X() []float64 { return c.x }

// Steps returns the number of steps taken.
func (c *Chain) Steps() int { return c.steps }

// GradientEvaluations counts the gradients of single terms so far, as the paper does.
func (c *Chain) GradientEvaluations() int64 { return c.estimator.Evaluations }

// Value returns F, over all terms, at the current point.
func (c *Chain) Value() (value float64, err error) {
	defer engine.Guard(&err)
	return c.sum.Eval(nil, c.x), nil
}

// Step takes one step, and allocates nothing unless the sum is streamed. After an error the chain is where it was.
// A step that blows up returns a *[DivergenceError].
func (c *Chain) Step() (err error) {
	defer engine.Guard(&err)
	return c.step()
}

// Run takes the given number of steps, unless one fails or ctx ends first.
func (c *Chain) Run(ctx context.Context, steps int) (err error) {
	defer engine.Guard(&err)
	var ended atomic.Bool // far cheaper to ask than ctx
	defer context.AfterFunc(ctx, func() { ended.Store(true) })()
	for err = ctx.Err(); steps > 0 && err == nil; steps-- {
		if ended.Load() {
			return ctx.Err()
		}
		err = c.step()
	}
	return err
}

// Draw returns count points, each so many steps after the last. After an error it returns those that there are.
func (c *Chain) Draw(ctx context.Context, count, steps int) (draws [][]float64, err error) {
	if steps < 1 {
		return nil, fmt.Errorf("draws must be at least one step apart, not %d", steps)
	}
	for range count {
		if err := c.Run(ctx, steps); err != nil {
			return draws, err
		}
		draws = append(draws, slices.Clone(c.x))
	}
	return draws, nil
}

func (c *Chain) step() error {
	value, isFinite := c.estimator.Step(c.next, c.x, c.grad, c.size, c.spread, c.noise)
	if !kernel.IsFinite(value) || !isFinite && firstNotFinite(c.next) >= 0 {
		return c.diagnose(value)
	}
	c.region.Reflect(c.next)
	c.x, c.next = c.next, c.x
	c.steps++
	return nil
}

// chainState is stored in checkpoints, by the names of its fields.
type chainState struct {
	X         []float64
	Steps     int
	Noise     engine.NoiseState
	Estimator engine.EstimatorState
}

// MarshalBinary returns the chain's state.
func (c *Chain) MarshalBinary() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(chainState{c.x, c.steps, c.noise.State(), c.estimator.State()})
	return data.Bytes(), err
}

// UnmarshalBinary takes up the state of a chain with the same objective and options, and so goes on as that would have.
func (c *Chain) UnmarshalBinary(data []byte) error {
	var s chainState
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&s) != nil || c.sum == nil || len(s.X) != len(c.x) || s.Steps < 0 ||
		!c.estimator.Restore(s.Estimator) || !c.noise.Restore(s.Noise) {
		return errors.New("the state is damaged, or of a chain with other options")
	}
	copy(c.x, s.X)
	c.steps = s.Steps
	return nil
}

// DivergenceError says that a step led to an infinity or a NaN.
type DivergenceError struct {
	Step  int // from 1
	cause string
}

func (e *DivergenceError) Error() string { return fmt.Sprintf("step %d blew up: %s", e.Step, e.cause) }

func (c *Chain) diagnose(value float64) error {
	what := "F"
	if i := firstNotFinite(c.next); kernel.IsFinite(value) {
		what = "the gradient in " + c.problem.ParameterName(i)
	}
	var cause string
	switch size := math.Sqrt(kernel.Dot(c.x, c.x)); {
	case c.steps == 0:
		cause = what + " is not finite at the start; start where the model is defined"
		if row := c.sum.FirstUndefined(c.x); row >= 0 && c.sum.Rows().Count > 1 {
			cause += " (it first fails at " + c.problem.TermName(row) + ")"
		}
	case size > 1e12 || !math.IsNaN(value):
		cause = fmt.Sprintf("%s overflowed with |x| at %.3g, so the step size %g is probably too large, or F has no minimum; try one a tenth as large", what, size, c.size)
	default:
		cause = fmt.Sprintf("%s is undefined where the last step landed, perhaps by a log or a root of a negative number; add bounds, or use a step size below %g", what, c.size)
	}
	return &DivergenceError{c.steps + 1, cause}
}
