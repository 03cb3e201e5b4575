package engine

import (
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// Plan is a method with its sizes.
type Plan struct {
	Method       Method
	Batch, Epoch int
}

// Suits reports whether the plan can be followed on n terms.
func (p Plan) Suits(n int) bool {
	return p.Method == GLD || (p.Method == SGLD || p.Method == SVRGLD) && p.Batch >= 1 && p.Batch <= n
}

// Terms are those of a [Sum] or a [StreamedSum].
type Terms interface {
	Rows() Rows
	Eval(grad, x []float64) float64
	Pick(rows Rows) Evaluator
	FirstUndefined(x []float64) int
}

// Estimator gives unbiased estimates of the gradient of their mean.
type Estimator struct {
	Plan
	// Evaluations counts the gradients of single terms.
	Evaluations int64

	sum                    Terms
	batches                *Batches
	stratified             *stratifiedBatch
	stepper                Stepper // nil unless steps are fused
	age                    int     // steps since the snapshot
	snapshot, full, before []float64
}

// NewEstimator returns an estimator that draws its batches from stream.
func NewEstimator(plan Plan, sum Terms, dim int, stream kernel.Stream) *Estimator {
	e := &Estimator{Plan: plan, sum: sum}
	if plan.Method != GLD {
		e.batches = NewBatches(sum.Rows(), plan.Batch, stream)
	}
	if plan.Method == SVRGLD {
		e.snapshot, e.full, e.before = memory.Aligned(dim), memory.Aligned(dim), memory.Aligned(dim)
	}
	return e
}

// Restart begins a new epoch.
func (e *Estimator) Restart() { e.age = 0 }

// Estimate overwrites grad, and returns the mean of the terms that it drew.
func (e *Estimator) Estimate(grad, x []float64) float64 {
	if e.Method == GLD {
		e.Evaluations += int64(e.sum.Rows().Count)
		return e.sum.Eval(grad, x)
	}
	return e.estimateOn(e.batches.Draw(), grad, x)
}

func (e *Estimator) isSnapshotDue() bool {
	return e.Method == SVRGLD && (e.age == 0 || e.age == e.Epoch)
}

func (e *Estimator) estimateOn(rows Rows, grad, x []float64) float64 {
	e.Evaluations += int64(e.Batch)
	if e.Method == SGLD {
		return e.pick(rows, 1).Eval(grad, x)
	}
	e.Evaluations += int64(e.Batch)
	if e.isSnapshotDue() {
		// At the snapshot itself the batch's two gradients cancel. They count all the same, as in the paper.
		e.Evaluations += int64(e.sum.Rows().Count)
		value := e.sum.Eval(e.full, x)
		copy(e.snapshot, x)
		copy(grad, e.full)
		e.age = 1 // only now, so that a snapshot which failed is taken again
		return value
	}
	e.age++
	batch := e.pick(rows, 2)
	value := batch.Eval(grad, x)
	batch.Eval(e.before, e.snapshot)
	kernel.Sub(grad, grad, e.before)
	kernel.Add(grad, grad, e.full)
	return value
}
