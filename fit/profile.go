package fit

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/model"
)

// addIntervals improves on Student's intervals, where a likelihood needs that or the caller asks for profiles.
// A profile's interval is the values that a likelihood-ratio test, or for least squares an F test, does not reject.
func (s *solution) addIntervals(ctx context.Context, r *Result) error {
	const fewRows, fewQuantities = 1000, 24
	const cheap, affordable = 1e5, 2e7 // nanoseconds for a gradient; the lengths of correlated noise are seldom near normal
	n := s.problem.Rows()
	isLikelihood := s.problem.Kind() == model.Likelihood
	byDefault := isLikelihood && n <= fewRows && !s.problem.IsStreamed() && len(s.quantities) <= fewQuantities && s.Unbounded == nil && !s.Unrepresentable &&
		(s.problem.Describe().Cost(n) < cheap || r.Schema.Kept != nil && s.problem.Describe().Cost(n) < affordable)
	var calibrate func(*quantity) calibration
	if isLikelihood {
		calibrate = s.allowingForCorrelation(s.calibrator())
	}
	var profiled []*quantity
	var targets []assess.Target
	noises := s.noiseSlots()
	for _, q := range s.quantities {
		// Near the minimum F rises by half the square of the distance along the axes.
		reach := float64(q.Stderr) / kernel.Norm(q.root)
		lower, upper := -reach*studentQuantile(q.dof), reach*studentQuantile(q.dof)
		isCalibrated := isLikelihood && (s.options.Profile || !s.isPlain() || slices.Contains(noises, q.slot))
		if isCalibrated {
			c := calibrate(q)
			lower, upper = c.ends()
			s.span(q, c.stretch()*lower, c.stretch()*upper)
			lower, upper = lower/math.Sqrt(float64(n)), upper/math.Sqrt(float64(n))
		}
		if s.options.Profile || isCalibrated && byDefault {
			profiled = append(profiled, q)
			targets = append(targets, assess.Target{Value: s.valueOf(q), Root: q.root, Rises: [2]float64{lower * lower / 2, upper * upper / 2}})
		}
	}
	r.Profiled = s.options.Profile
	if s.options.Profile && s.holdsParameters(targets) {
		count, err := s.profileParameters(ctx, profiled, targets)
		if err != nil {
			return err
		}
		profiled, targets = profiled[count:], targets[count:]
	}
	if err := s.profile(ctx, profiled, targets); err != nil {
		return err
	}
	s.withdrawIfStuck(r, profiled)
	return nil
}

// withdrawIfStuck takes back the errors and the confirmation if most profiles could not leave the minimum to either side.
// F is then no bowl, but a valley too narrow or too ragged for the arithmetic, and the search has merely stalled in it.
// A few may be stuck only in their plain parameters, as the amplitudes of a wave in Julian days are. Those keep Student's intervals.
func (s *solution) withdrawIfStuck(r *Result, profiled []*quantity) {
	const stuck = 0.02 // standard errors
	isStuck := func(q *quantity) bool { return q.slot < len(s.X) && q.Upper-q.Lower < stuck*q.Stderr && !s.isPenned(q) }
	if some := slices.DeleteFunc(slices.Clone(profiled), func(q *quantity) bool { return !isStuck(q) }); len(some) == 0 || 2*len(some) < len(s.X) {
		for _, q := range some {
			s.span(q, -studentQuantile(q.dof), studentQuantile(q.dof))
		}
		return
	}
	for _, q := range s.quantities {
		if isStuck(q) {
			s.AtLimit = append(s.AtLimit, q.slot)
		}
		q.Stderr, q.Lower, q.Upper = missing, missing, missing
	}
	r.Status, r.Covariance = langevin.Unconfirmed, nil
}

// isPenned reports whether a bound or a constraint may be what ends a parameter's interval.
func (s *solution) isPenned(q *quantity) bool {
	bounds := s.problem.Bounds()
	return Number(bounds.Upper[q.slot]-bounds.Lower[q.slot]) < q.Stderr || s.OnEdge != nil || bounds.Ordered != nil
}

// holdsParameters reports whether it is better to hold each parameter still, and descend afresh. That is surer on the curved
// valleys of least squares, cheaper in many dimensions, and lets others leave their bounds; but it has one rise for all, and its descents cannot share passes.
func (s *solution) holdsParameters(targets []assess.Target) bool {
	const manyParameters = 40
	hasOneRise := s.hasOneVariance() && s.problem.Kind() != model.Likelihood && s.problem.Model().Options().SigmaX == nil
	return targets != nil && !s.problem.IsStreamed() && (hasOneRise || len(s.X) > manyParameters)
}

// profileParameters does the parameters, which come first, and returns how many there are.
func (s *solution) profileParameters(ctx context.Context, all []*quantity, targets []assess.Target) (count int, err error) {
	widths, rise := make([]float64, len(s.X)), (targets[0].Rises[0]+targets[0].Rises[1])/2
	for ; count < len(all) && all[count].slot < len(s.X); count++ {
		widths[all[count].slot] = math.Sqrt(2*rise) * kernel.Norm(all[count].root)
	}
	ends, err := langevin.Profile(ctx, s.problem, s.X, widths, rise, &s.options.Search)
	if err != nil {
		return 0, err
	}
	for _, q := range all[:count] {
		q.Lower, q.Upper = Number(ends[q.slot][0]), Number(ends[q.slot][1])
	}
	return count, nil
}

func (s *solution) profile(ctx context.Context, all []*quantity, targets []assess.Target) (err error) {
	if len(targets) == 0 {
		return nil
	}
	defer engine.Guard(&err)
	problem, err := engine.Resolve(s.problem, s.options.Search.Bounds)
	if err != nil {
		return err
	}
	control := assess.Control{Workers: parallel.Workers(s.options.Search.Workers), Stop: func() bool { return ctx.Err() != nil }}
	ends := assess.ProfileTargets(problem, s.X, s.axes, targets, control)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for i, q := range all {
		if q.slot < len(s.X) {
			ends[i] = [2]float64{problem.Bounds.Clamp(q.slot, ends[i][0]), problem.Bounds.Clamp(q.slot, ends[i][1])}
		}
		q.Lower, q.Upper = Number(ends[i][0]), Number(ends[i][1])
	}
	return nil
}

// valueOf returns a quantity as a function of the parameters, which overwrites the gradient.
func (s *solution) valueOf(q *quantity) func(gradient, x []float64) float64 {
	return func(gradient, x []float64) float64 {
		if q.slot < len(x) {
			copy(gradient, q.gradient)
			return x[q.slot]
		}
		d := s.problem.Definitions(x)[q.slot-len(x)]
		copy(gradient, d.Gradient)
		return d.Value
	}
}
