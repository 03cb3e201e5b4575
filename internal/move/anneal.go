package move

import (
	"math"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// A schedule is some Langevin steps, over which the temperature falls from hot to cold.
type schedule struct {
	steps               int
	stepSize, hot, cold float64
}

// A preconditioner fills drift at x, colours noise by the metric's root, and returns false where F is not finite.
type preconditioner func(drift, noise, x []float64) bool

// anneal follows a schedule from x, in place.
func (e *Explorer) anneal(x []float64, s schedule, precondition preconditioner) {
	const backOff = 4
	if e.estimator != nil {
		e.estimator.Restart()
	}
	copy(e.next, x)
	for step := 0; step < s.steps && !e.Halted(); step++ {
		noise := e.noise.Next()
		if !precondition(e.pull, noise, e.next) {
			copy(e.next, x)
			s.stepSize /= backOff
			continue
		}
		temperature := s.hot * math.Pow(s.cold/s.hot, float64(step)/float64(max(s.steps-1, 1)))
		copy(x, e.next)
		engine.Advance(e.next, x, s.stepSize, e.pull, math.Sqrt(2*s.stepSize*temperature), noise)
		e.Bounds.Reflect(e.next)
	}
}

// choosePlan picks the estimator of an anneal: all the rows if they are few,
// a plain batch if its noise is below the thermal noise, and else a batch against a snapshot.
func (e *Explorer) choosePlan(batch int, noisy func() bool) {
	const fewRows, fewBatches = 2000, 8
	n := e.rows.Count
	plan := engine.Plan{Method: e.Method, Batch: min(batch, max(n/2, 1))}
	switch {
	case e.Method != 0:
	case n < max(fewBatches*batch, fewRows):
		plan.Method = engine.GLD
	case noisy():
		plan.Method = engine.SVRGLD
	default:
		plan.Method = engine.SGLD
	}
	switch plan.Method {
	case engine.GLD:
		plan.Batch = 0
	case engine.SVRGLD:
		plan.Epoch = max(n/plan.Batch, 1)
	}
	e.Plan = plan
}

func (e *Explorer) annealSquares(x []float64, _ float64) bool {
	const coolest, hottest = 0.03, 3
	e.annealInGaussNewton(x, e.LogUniform(coolest, hottest))
	return true
}

// annealInGaussNewton takes steps in that metric. At a heat of 1 the thermal energy is about F itself.
func (e *Explorer) annealInGaussNewton(x []float64, heat float64) {
	const steps, cooling = 4, 3
	const stepSize, damping, highest = 0.7, 0.1, 30
	s := e.squares
	f := s.quick.Value(x)
	if s.quick.Searched() == 0 || !kernel.IsFinite(f) {
		return
	}
	solver := s.quick
	if s.batches == nil {
		solver = s.full
	}
	hot := heat * f / float64(s.quick.Searched())
	e.anneal(x, schedule{steps, stepSize, hot, hot / cooling}, func(drift, noise, x []float64) bool {
		if s.batches != nil {
			solver.Select(s.batches.Draw())
		}
		if e.estimator != nil {
			e.estimator.Estimate(s.grad, x)
		} else if !(solver.Value(x) < highest*f) {
			return false
		}
		return kernel.IsFinite(solver.Precondition(drift, noise, x, s.grad, damping))
	})
	s.quick.Select(s.quickRows)
}

// The anneal on gradients:
const (
	gradientStep          = 0.3
	usualSteps            = 2
	longChance            = 0.15
	shortLong, longestRun = 3, 16
	hottestOfSize         = 1e3
	// A steep wall would throw the chain far, so the drift is held to a few times the noise.
	driftOverNoise = 3
)

// annealGradient is a short anneal, just hot enough to leave the basin.
func (e *Explorer) annealGradient(x []float64, f float64) bool {
	e.prepareSteps(x, f)
	hot, steps := e.Temperature*e.LogUniform(0.5, 2), usualSteps
	if e.Chance(longChance) || e.Plan.Method != engine.GLD {
		steps = int(e.LogUniform(shortLong, longestRun))
	}
	e.annealInMetric(x, hot, steps)
	return true
}

// prepareSteps readies the metric, the temperature and the estimator, at a minimum of value f.
func (e *Explorer) prepareSteps(x []float64, f float64) {
	const floorOfSize, firstShare = 1e-3, 1.0 / 3
	kernel.Sqrt(e.root, e.Slope.Metric())
	if e.Temperature == 0 {
		e.Temperature = firstShare * min(e.Size, math.Abs(f)+floorOfSize*e.Size) / float64(e.Dim)
	}
	e.Temperature = min(e.Temperature, hottestOfSize*e.Size)
	if e.estimator == nil {
		e.choosePlan(e.batchSize(), func() bool { return e.isNoisy(x) })
		e.estimator = engine.NewEstimator(e.Plan, e.Slope.Sum, e.Dim, e.batches)
	}
}

// annealInMetric takes steps in the metric that the descents have learnt.
func (e *Explorer) annealInMetric(x []float64, hot float64, steps int) {
	const cooling = 2
	limit := driftOverNoise * math.Sqrt(2*hot*float64(e.Dim)/gradientStep)
	e.anneal(x, schedule{steps, gradientStep, hot, hot / cooling}, func(drift, noise, x []float64) bool {
		e.Slope.Steps++
		value := e.estimator.Estimate(drift, x)
		kernel.Mul(drift, drift, e.root)
		length := math.Sqrt(kernel.Dot(drift, drift))
		kernel.Mul(drift, drift, e.root)
		kernel.Affine(drift, drift, min(1, limit/length), 0)
		kernel.Mul(noise, noise, e.root)
		return kernel.IsFinite(value + length)
	})
}

func (e *Explorer) batchSize() int {
	const fewest = 64
	return max(fewest, int(2*math.Sqrt(float64(e.rows.Count))), e.Dim/4)
}

// isNoisy reports whether the gradients of two batches differ by more than the thermal noise of a step would hide.
func (e *Explorer) isNoisy(x []float64) bool {
	batches := engine.NewBatches(e.rows, e.batchSize(), e.batches)
	e.Slope.Sum.Pick(batches.Draw()).Eval(e.point, x)
	e.Slope.Sum.Pick(batches.Draw()).Eval(e.best, x)
	kernel.Sub(e.point, e.point, e.best)
	kernel.Mul(e.point, e.point, e.root)
	return gradientStep*kernel.Dot(e.point, e.point)/2 > 2*e.Temperature*float64(e.Dim)
}

func (e *Explorer) adaptTemperature(gain float64) {
	const ifReturned, ifLeft = 1.5, 0.5
	if math.Abs(gain) <= 1 {
		e.Temperature *= ifReturned
	} else {
		e.Temperature *= ifLeft
	}
	if gain > 1 {
		e.AnnealGains++
	}
}
