package sample

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// momentum is the share of a step that the next one repeats. It carries a chain further along valleys, within the same limit of stability.
const momentum = 0.7

// A walker is a chain of SGLD with momentum and a diagonal preconditioner, which it tunes ever more slowly as it goes.
type walker struct {
	*sampler
	potential *potential
	noise     *engine.Noise
	batches   *engine.Batches
	steps     int
	draws     [][]float64

	u, grad, before, velocity []float64
	// root is that of the preconditioner, under which the rows of the Hessian have about unit length.
	root []float64
	// stiffest is the direction of the greatest curvature in those coordinates, and scatter the variance of a batch's gradient there.
	stiffest                    []float64
	curvature, scatter          float64
	stepSize                    float64
	point, slope, change, probe []float64
}

func (s *sampler) newWalker(index int) (*walker, error) {
	const fewestRows, rowsPerRoot, coordinatesPerRow, firstRoot, probes = 64, 1, 8, 0.01, 30
	const settlingBatches = 4
	vector := func() []float64 { return memory.Aligned(s.free) }
	noise, batches := engine.Streams(s.Seed, firstStream+index)
	w := &walker{sampler: s, potential: s.newPotential(1), noise: engine.NewNoise(s.free, noise), u: vector(), grad: vector(), before: vector(), velocity: vector(),
		root: vector(), stiffest: vector(), point: vector(), slope: vector(), change: vector(), probe: vector()}
	batch := min(max(fewestRows, int(rowsPerRoot*math.Sqrt(float64(s.N))), s.free/coordinatesPerRow), s.N)
	w.potential.follow(engine.Plan{Method: engine.SGLD, Batch: batch}, batches)
	_, others := engine.Streams(s.Seed, 2*firstStream-1-index)
	w.batches = engine.NewBatches(engine.Rows{Count: s.N}, batch, others)
	if !w.start() {
		return nil, errors.New("the density is not finite at small random weights, from which the chains of a network or a factorisation start")
	}
	w.settle(min(settlingBatches*batch, s.N))
	kernel.Fill(w.root, firstRoot)
	copy(w.stiffest, w.noise.Next())
	for range probes {
		w.tune(0.5)
	}
	return w, nil
}

// start draws small weights. They are on the scale of the whitened data if that is known, unless the prior rules those out.
func (w *walker) start() bool {
	const spread, tries, ruledOut = 0.5, 20, 10 // in energy for each coordinate
	for range tries {
		kernel.Affine(w.u, w.noise.Next(), spread, 0)
		if form := w.Whitened; form != nil && form.Coordinates != nil {
			x := w.potential.constrain(w.u)
			form.Coordinates.ToPlain(x)
			whitened := w.potential.unconstrain(x)
			if w.potential.eval(nil, whitened) <= w.potential.eval(nil, w.u)+ruledOut*float64(w.free) {
				w.u = whitened
			}
		}
		if kernel.IsFinite(w.potential.eval(w.grad, w.u)) {
			return true
		}
	}
	return false
}

// settle takes a few steps of descent on some rows. That puts right what all rows share, such as an
// intercept and the noise, whose pull would otherwise hold the step down for long.
func (w *walker) settle(count int) {
	const steps = 10
	rows := w.potential.sum.Pick(engine.Stratified(engine.Rows{Count: w.N}, count, rand.New(rand.NewPCG(w.Seed, 1))))
	eval := func(grad, u []float64) float64 { return w.potential.evalOn(rows, count, grad, u) }
	everywhere, _ := region.New(objective.Bounds{}, w.free) // which cannot be at odds
	local.NewLBFGS(eval, everywhere, slices.Repeat([]float64{1}, w.free), steps).Descend(w.u, local.To(0, steps))
}

// advance adds so many draws, each after some steps.
func (w *walker) advance(draws, thinning int) {
	const oftenest, seldomest, forgetting, fastest = 5, 100, 80, 0.2 // steps between tunings
	for range draws {
		for range thinning {
			w.steps++
			if interval := min(oftenest+w.steps/forgetting, seldomest); w.steps%interval == 0 {
				w.tune(min(4*float64(interval)/float64(w.steps), fastest))
			}
			w.step()
		}
		w.draws = append(w.draws, w.potential.constrain(w.u))
	}
}

func (w *walker) thin() {
	for i := range len(w.draws) / 2 {
		w.draws[i] = w.draws[2*i+1]
	}
	w.draws = slices.Clip(w.draws[:len(w.draws)/2])
}

func (w *walker) step() {
	const farthest = 3 // times the noise, so that a steep wall does not throw the chain
	if !kernel.IsFinite(w.potential.eval(w.grad, w.u)) {
		w.retreat()
		return
	}
	kernel.Mul(w.grad, w.grad, w.root)
	spread, length := math.Sqrt(2*w.stepSize*(1-momentum)), math.Sqrt(kernel.Dot(w.grad, w.grad))
	if !kernel.IsFinite(length) {
		w.retreat()
		return
	}
	drift := min(w.stepSize, farthest*spread*math.Sqrt(float64(w.free))/length)
	kernel.Combine(w.grad, w.grad, -drift, w.noise.Next(), spread)
	kernel.AddScaled(w.velocity, w.velocity, momentum, w.grad)
	copy(w.before, w.u)
	kernel.MulAdd(w.u, w.velocity, w.root, w.u)
}

func (w *walker) retreat() {
	copy(w.u, w.before)
	clear(w.velocity)
}

// tune moves the preconditioner and the step by a share of what one more batch suggests.
func (w *walker) tune(share float64) {
	const (
		mostGrowth = 4
		// The step is stable, and the noise of its batch adds at most a share to the energy of the rows and the coordinates.
		stability, heating = 1, 0.06
	)
	kernel.Affine(w.probe, w.stiffest, 1/kernel.Norm(w.stiffest), 0)
	rows := w.potential.sum.Pick(w.batches.Draw())
	if !kernel.IsFinite(w.potential.evalOn(rows, w.potential.estimator.Batch, w.slope, w.u)) || !w.bend(rows, w.probe) {
		return
	}
	curvature := kernel.Norm(w.change)
	kernel.AddScaled(w.stiffest, w.change, 1/curvature, w.probe)
	if !w.bend(rows, w.noise.Next()) || !kernel.IsFinite(w.potential.eval(w.grad, w.u)) {
		return
	}
	kernel.Sub(w.grad, w.grad, w.slope)
	kernel.Mul(w.grad, w.grad, w.root)
	scatter := kernel.Dot(w.grad, w.grad) / 2
	for i, bend := range w.change {
		// The square of a row's length is that of root to the fourth.
		w.root[i] /= math.Sqrt(math.Sqrt(min(1+share*(bend*bend-1), mostGrowth*mostGrowth)))
	}
	w.curvature += max(share, 0.1) * (curvature - w.curvature)
	w.scatter += max(share, 0.1) * (scatter - w.scatter)
	w.stepSize = min(stability/w.curvature, 2*heating*(1-momentum)*float64(w.N+w.free)/w.scatter)
}

// bend sets change to the Hessian of some rows, whose gradient is slope, times a direction; all in the preconditioner's coordinates.
func (w *walker) bend(rows engine.Evaluator, direction []float64) bool {
	const nudge = 0.1
	kernel.Mul(w.point, direction, w.root)
	kernel.AddScaled(w.point, w.point, nudge, w.u)
	value := w.potential.evalOn(rows, w.potential.estimator.Batch, w.change, w.point)
	kernel.Combine(w.change, w.change, 1/nudge, w.slope, -1/nudge)
	kernel.Mul(w.change, w.change, w.root)
	return kernel.IsFinite(value+kernel.Sum(w.change)) && kernel.Norm(w.change) > 0
}
