package mixed

import (
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
)

// A restriction integrates the fixed effects out too, under a flat prior. The sum is quadratic in them,
// so that adds half the logarithm of its Hessian's determinant, and differences give that Hessian exactly.
type restriction struct {
	// steps is a triangular basis of the fixed effects, and logSteps has the logarithm of its diagonal.
	steps    [][]float64
	logSteps []float64
	// kept lists the steps that the earlier ones do not repeat. It is nil until the first evaluation.
	kept []int
}

// checkRestriction says why the likelihood cannot be restricted, if that is asked for.
func (j *job) checkRestriction() error {
	const need = "REML needs a model that is linear in its fixed and random effects, with normal noise"
	switch {
	case !j.Restricted:
		return nil
	case !j.isQuadratic || j.FixedEffects() == nil:
		return fmt.Errorf("%s; leave it out, for maximum likelihood", need)
	case j.domain.equalities != nil || j.prior != nil:
		return fmt.Errorf("%s, and with no prior, penalty, equation or bound by a formula; fix a parameter with =", need)
	}
	for _, i := range j.Centred {
		if !slices.Contains(j.FixedEffects(), i) && !j.joinsRows { // as the correlation of a lagged residual is no part of the mean
			return fmt.Errorf("%s, but it is not linear in %s; leave it out, for maximum likelihood", need, j.names[i])
		}
	}
	for _, i := range j.FixedEffects() {
		if j.bounds.Limits(i) || j.bounds.Ties(i) {
			return fmt.Errorf("REML integrates the fixed effects out, so %s cannot be bounded", j.names[i])
		}
	}
	return nil
}

func (j *job) newRestriction() *restriction {
	if !j.Restricted {
		return nil
	}
	r := new(restriction)
	for _, step := range scaled(j.frame.directions(j.bounds), 1/math.Sqrt(float64(j.rows))) {
		if lead := landscape.Involved(step)[0]; slices.Contains(j.FixedEffects(), lead) {
			for i := range step {
				if !slices.Contains(j.FixedEffects(), i) {
					step[i] = 0
				}
			}
			r.steps, r.logSteps = append(r.steps, step), append(r.logSteps, math.Log(math.Abs(step[lead])))
		}
	}
	return r
}

// eval is that of the marginal, restricted.
func (r *restriction) eval(l *marginal, grad, x []float64) float64 {
	const repeats = 1e-8 // the share of a step's curvature that is its own
	vector := func() []float64 { return make([]float64, len(x)) }
	centre, point := vector(), vector()
	value := l.eval(centre, x)
	// change returns that of the gradient over a step.
	change := func(step []float64, side float64) []float64 {
		there := vector()
		kernel.AddScaled(point, step, side, x)
		if !kernel.IsFinite(l.integrate(there, point)) {
			value = math.Inf(1)
		}
		kernel.Sub(there, there, centre)
		return there
	}
	copy(grad, centre)
	var axes, images [][]float64 // of unit curvature, with none between them; and the Hessian times each
	var kept []int
	for k, step := range r.steps {
		if r.kept != nil && !slices.Contains(r.kept, k) || math.IsInf(value, 1) {
			continue
		}
		axis := slices.Clone(step)
		whole := 0.0
		for i, earlier := range axes {
			along := kernel.Dot(images[i], axis)
			kernel.AddScaled(axis, earlier, -along, axis)
			whole += along * along
		}
		ahead := change(axis, 1)
		curvature := kernel.Dot(ahead, axis)
		if r.kept == nil && !(curvature > repeats*whole) {
			continue
		}
		value += math.Log(curvature/(2*math.Pi))/2 - r.logSteps[k]
		if grad != nil { // the second difference of the gradient is the gradient of the curvature
			kernel.AddScaled(grad, ahead, 1/(2*curvature), grad)
			kernel.AddScaled(grad, change(axis, -1), 1/(2*curvature), grad)
		}
		kernel.Affine(axis, axis, 1/math.Sqrt(curvature), 0)
		kernel.Affine(ahead, ahead, 1/math.Sqrt(curvature), 0)
		axes, images, kept = append(axes, axis), append(images, ahead), append(kept, k)
	}
	if !kernel.IsFinite(value) {
		return math.Inf(1)
	}
	if r.kept == nil {
		r.kept = kept
	}
	return value
}
