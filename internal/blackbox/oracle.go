package blackbox

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

type point = landscape.Minimum

// An oracle makes and counts every call, and keeps the lowest.
type oracle struct {
	ctx        context.Context
	bounds     *region.Region
	edge       *landscape.Edge // nil if there are no constraints
	evaluators []engine.Evaluator
	mostCalls  int
	target     float64
	part       *checkpoint.Part

	calls   int
	misses  int // points that could not be moved to meet the constraints
	best    point
	history record
}

// A record is the calls so far. The search depends on nothing else, so a later process replays it.
type record struct {
	Values []float64
	// Points has a hash of each, since another processor may round differently, and go another way.
	Points []uint64
}

func hash(x []float64) (sum uint64) {
	const prime = 1099511628211
	for _, v := range x {
		sum = (sum ^ math.Float64bits(v) ^ sum>>32) * prime
	}
	return sum
}

func (o *oracle) isSpent() bool {
	const freeMisses, missesPerCall = 2000, 100
	return o.calls >= o.mostCalls || o.best.F <= o.target || o.misses > freeMisses+missesPerCall*o.calls || o.ctx.Err() != nil
}

// at is evaluate for one point.
func (o *oracle) at(x []float64) point {
	one := []point{{X: x}}
	o.evaluate(one)
	return one[0]
}

// evaluate moves points within the bounds and the constraints, and fills in their values. One that is undefined, or past the budget, gets +Inf.
func (o *oracle) evaluate(points []point) {
	for i := range points {
		o.bounds.Project(points[i].X)
		points[i].F = math.Inf(1)
	}
	if o.isSpent() {
		return
	}
	var feasible []point
	var places []int
	for i, p := range points {
		if o.edge == nil || o.edge.Restore(p.X) {
			feasible, places = append(feasible, p), append(places, i)
		}
	}
	o.misses += len(points) - len(feasible)
	o.call(feasible[:min(len(feasible), o.mostCalls-o.calls)])
	for k, i := range places {
		points[i].F = feasible[k].F
	}
}

func (o *oracle) call(points []point) {
	fresh := points[o.replay(points):]
	parallel.For(len(fresh), len(o.evaluators), func(worker, i int) {
		if o.ctx.Err() != nil || o.bounds.Outside(fresh[i].X) >= 0 {
			return
		}
		if value := o.evaluators[worker].Eval(nil, slices.Clone(fresh[i].X)); !math.IsNaN(value) {
			fresh[i].F = value
		}
	})
	for _, p := range points {
		o.calls++
		if p.F < o.best.F {
			o.best = p.Clone()
		}
	}
	if o.part == nil || o.ctx.Err() != nil {
		return
	}
	for _, p := range fresh {
		o.history.Values, o.history.Points = append(o.history.Values, p.F), append(o.history.Points, hash(p.X))
	}
	if o.part.Due() {
		o.part.Offer(func() any { return o.history })
	}
}

// replay returns how many of the points the history has.
func (o *oracle) replay(points []point) int {
	h := &o.history
	for i := range points {
		switch call := o.calls + i; {
		case call >= len(h.Values):
			return i
		case h.Points[call] != hash(points[i].X):
			h.Values, h.Points = slices.Clone(h.Values[:call]), slices.Clone(h.Points[:call])
			return i
		default:
			points[i].F = h.Values[call]
		}
	}
	return len(points)
}
