package theory

import (
	"fmt"
	"math"

	"github.com/langevin/langevin/internal/kernel"
)

// radialSlope returns ⟨∇F(x), x⟩, and stores its gradient, ∇F + Hx, unless grad is nil.
func (l *landscape) radialSlope(grad, x []float64) float64 {
	const h = 1e-7
	here := gradient(l.mean, x)
	if here == nil {
		return math.NaN()
	}
	if grad != nil {
		l.mean(grad, scaled(x, 1+h))
		kernel.Sub(grad, grad, here)
		kernel.AddScaled(grad, grad, 1/h, here)
	}
	return kernel.Dot(here, x)
}

// leastDissipation returns the least ⟨∇F(x), x⟩/‖x‖² that it finds on a sphere, and where.
// The point is nil if the bounds leave none of the sphere, or F is nowhere finite on it.
func (l *landscape) leastDissipation(radius float64) (ratio float64, point []float64) {
	ratio = math.Inf(1)
	origin := make([]float64, l.dim)
	// Only the direction of v counts, so that a descent stays on the sphere.
	onSphere := func(grad, v []float64) float64 {
		x := l.at(origin, radius/kernel.Norm(v), v)
		size := kernel.Norm(x)
		if !(size > radius/4) {
			return math.NaN()
		}
		value := l.radialSlope(grad, x) / (size * size)
		if value < ratio {
			ratio, point = value, x
		}
		if grad != nil {
			kernel.AddScaled(grad, x, -kernel.Dot(grad, x)/(size*size), grad)
			copy(grad, scaled(grad, 1/(size*kernel.Norm(v))))
		}
		return value
	}
	tries := afford(l.probeBudget/8, l.cost(l.rows)+l.termCost(), 8, 200)
	onSphere(nil, l.well)
	for try := range tries {
		onSphere(nil, l.direction())
		if try < 2*l.dim {
			axis := make([]float64, l.dim)
			axis[try/2] = float64(1 - 2*(try%2))
			onSphere(nil, axis)
		}
	}
	if point != nil {
		l.descend(onSphere, l.unbounded(), scaled(point, 1/kernel.Norm(point)), 0.1, max(tries, 30))
	}
	return ratio, point
}

// estimateDissipation takes m from far away, where b no longer counts, and then finds the b that goes with it.
func (l *landscape) estimateDissipation(plan *Plan, smoothness float64) {
	c := &plan.Constants
	const farAway, rounding = 1e4, 1e-13
	c.Reach = farAway * c.Region
	nearer, _ := l.leastDissipation(c.Reach / 10)
	far, point := l.leastDissipation(c.Reach)
	// A ratio that shrinks with the radius, or is lost in rounding, tends to 0.
	lostInRounding := func() bool {
		return far < rounding*min(smoothness, l.curvature(l.mean, l.well, shortChord*c.Region, 4).slope)
	}
	if point != nil && (far <= 0 || far < nearer/3 || lostInRounding()) {
		l.warnNotDissipative(plan, far, nearer, point)
		return
	}
	m := min(far, smoothness) / 2
	if b := l.offset(m, c.Region, c.Reach); positive(m) && positive(b) {
		c.Dissipation, c.Offset = &m, &b
	}
}

// offset returns the largest m‖x‖² − ⟨∇F(x), x⟩ that it finds.
func (l *landscape) offset(m, radius, reach float64) float64 {
	b := 1e-12 * m * radius * radius // the assumption wants b > 0
	slack := func(grad, x []float64) float64 {
		value := l.radialSlope(grad, x) - m*kernel.Dot(x, x)
		if grad != nil {
			kernel.AddScaled(grad, x, -2*m, grad)
		}
		if -value > b && kernel.Norm(x) <= reach {
			b = -value
		}
		return value
	}
	tries := afford(l.probeBudget/16, l.cost(l.rows)+l.termCost(), 4, 200)
	for _, scale := range [...]float64{0.01, 0.1, 0.5, 1, 1, 4, 30} {
		from := l.well
		least := slack(nil, from)
		for range tries {
			x := l.within(scale * radius)
			if value := slack(nil, x); value < least {
				from, least = x, value
			}
		}
		l.descend(slack, l.bounds, from, scale*radius/10, max(tries/2, 10))
	}
	return b
}

func (l *landscape) warnNotDissipative(plan *Plan, far, nearer float64, point []float64) {
	w := Warning{Code: NotDissipative, Point: point}
	w.Message = fmt.Sprintf("Assumption 3.2 fails: ⟨∇F, x⟩/‖x‖² does not stay above 0 far from the origin. It is %.3g at the point shown, where ‖x‖ = %.3g. ", far, kernel.Norm(point))
	// The decay w‖x‖² adds 2w to the ratio, and at most w‖x*‖² to F*.
	size := max(kernel.Dot(l.well, l.well), 1)
	decay := round(max(-far, 0) + plan.Epsilon/(10*size))
	superquadratic := far < 3*nearer && nearer < 0 && -far > plan.Epsilon/size
	if superquadratic {
		w.Message += "F falls faster than any quadratic, so weight decay cannot mend that; bounds can."
	} else {
		w.WeightDecay = decay
		w.Message += fmt.Sprintf("A weight decay, %g times the sum of the parameters' squares, mends that and raises F* by at most %.2g.", decay, decay*size+max(l.mean(nil, l.well)-l.best.F, 0))
	}
	plan.Warnings = append(plan.Warnings, w)
}
