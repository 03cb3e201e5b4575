package theory

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

func (l *landscape) estimateConstants(plan *Plan) {
	c := &plan.Constants
	*c = Constants{N: l.n, Dim: l.dim, Minimum: l.best.F, Minimizer: l.best.X, Region: 2 * max(kernel.Norm(l.well), kernel.Norm(l.start), 1)}
	largest, noise := l.gradientsAtMinimum(l.rows)
	c.LargestGradient, c.GradientNoise = ifFinite(largest), ifFinite(noise)
	smoothness := l.estimateSmoothness(plan)
	l.estimateDissipation(plan, smoothness)
}

// gradientsAtMinimum returns the largest ‖∇fᵢ‖ and the root mean square of ‖∇fᵢ − ∇F‖, over up to count terms.
func (l *landscape) gradientsAtMinimum(count int) (largest, noise float64) {
	full, grad := make([]float64, l.dim), make([]float64, l.dim)
	l.mean(full, l.well)
	count = min(count, l.n)
	for i := range count {
		l.term(l.spacedTerm(i, count))(grad, l.well)
		largest = max(largest, kernel.Norm(grad))
		kernel.Sub(grad, grad, full)
		noise += kernel.Dot(grad, grad)
	}
	return largest, math.Sqrt(noise / float64(count))
}

// spacedTerm returns the i'th of count terms that are spaced evenly.
func (l *landscape) spacedTerm(i, count int) int { return int(int64(i) * int64(l.n) / int64(count)) }

func (l *landscape) termCost() float64 {
	const perCall, perParameter = 200, 10
	return l.cost(1) + perCall + perParameter*float64(l.dim)
}

// within returns a random point of the region of some radius. Half of them lie on its rim.
func (l *landscape) within(radius float64) []float64 {
	return l.at(make([]float64, l.dim), radius*min(1, 2*l.random.Float64()), l.direction())
}

// estimateSmoothness returns the steepest chord's slope, even if Assumption 3.1 fails.
func (l *landscape) estimateSmoothness(plan *Plan) float64 {
	c := &plan.Constants
	c.Terms = min(l.n, afford(4*l.probeBudget, 12*l.termCost(), 64, l.n))
	suspects := l.sharpestTerms(c.Terms, c.Region)
	inner, term := l.steepestChord(suspects, c.Region)
	if x := l.undefinedPoint(c.Region); x != nil {
		plan.warn(NotSmooth, x, "Assumption 3.1 fails: F or its gradient is not finite at the point shown. Weight decay cannot mend that; bounds that exclude such points can.")
		return inner.slope
	}
	if x := l.kink(suspects, c.Region, inner.slope); x != nil {
		plan.warn(NotSmooth, x, "Assumption 3.1 fails: the gradient jumps at the point shown, so no M exists. Weight decay cannot mend that; rounding the corner can, as sqrt(u^2 + 1e-4) does for abs(u).")
		return inner.slope
	}
	c.Smoothness = ifFinite(inner.slope)
	const wider, steeperOutside = 8, 3
	if outer, _ := l.steepestChord(suspects, wider*c.Region); outer.slope > steeperOutside*inner.slope {
		plan.warn(NotSmooth, outer.from, "Assumption 3.1 holds only locally: the curvature is up to %.3g (%s) within radius %.3g, but %.3g at the point shown, within radius %.3g. Weight decay cannot mend that; bounds can.",
			inner.slope, l.termName(term), c.Region, outer.slope, wider*c.Region)
	}
	return inner.slope
}

func (l *landscape) termName(i int) string {
	if l.n == 1 {
		return "in F"
	}
	if lined, ok := l.objective.(interface{ Line(row int) int }); ok {
		return fmt.Sprintf("at line %d of the file", lined.Line(i))
	}
	return fmt.Sprintf("in term %d", i)
}

// sharpestTerms screens count terms at three points, and returns the few that curve most.
func (l *landscape) sharpestTerms(count int, radius float64) []int {
	const keep = 8
	type screened struct {
		term  int
		slope float64
	}
	var top []screened
	points := [...][]float64{l.well, l.start, l.within(radius)}
	for i := range count {
		s := screened{term: l.spacedTerm(i, count)}
		f := l.term(s.term)
		for _, x := range points {
			s.slope = max(s.slope, l.curvature(f, x, shortChord*radius, 3).slope)
		}
		place, _ := slices.BinarySearchFunc(top, s, func(a, b screened) int { return cmp.Compare(b.slope, a.slope) })
		top = slices.Insert(top, place, s)[:min(len(top)+1, keep)]
	}
	var terms []int
	for _, s := range top {
		terms = append(terms, s.term)
	}
	return terms
}

// steepestChord looks at random points of a region, and then ever closer round the best.
func (l *landscape) steepestChord(terms []int, radius float64) (best chord, term int) {
	const iterations, closest = 12, 1e-3
	tries := afford(l.probeBudget/4, float64(len(terms)*iterations)*l.termCost(), 16, 400)
	length := shortChord * radius
	for _, i := range terms {
		f := l.term(i)
		own := steeper(l.curvature(f, l.well, length, iterations), l.curvature(f, l.start, length, iterations))
		for try := range tries {
			x := l.within(radius)
			if late := 2*float64(try)/float64(tries) - 1; late > 0 && own.from != nil {
				x = l.at(own.from, radius*math.Pow(closest, late), l.direction())
				x = l.at(x, min(0, radius/max(kernel.Norm(x), radius)-1), x)
			}
			own = steeper(own, l.curvature(f, x, length, iterations))
		}
		if own.slope > best.slope {
			best, term = own, i
		}
	}
	return best, term
}

func (l *landscape) undefinedPoint(radius float64) []float64 {
	for range afford(l.probeBudget/4, l.cost(l.rows), 4, 200) {
		if x := l.within(radius); gradient(l.mean, x) == nil {
			return x
		}
	}
	return nil
}

// kink halves chords towards the greater change in the gradient. If a chord's slope then
// grows far past the steepest one that a smooth stretch showed, the gradient jumps.
func (l *landscape) kink(terms []int, radius, steepest float64) []float64 {
	const halvings, shortest, steeperThanSmooth, leastJump = 44, 1e-12, 1e4, 1e-6
	for try := range afford(l.probeBudget/4, halvings*l.termCost(), 8, 64) {
		f := l.term(terms[try%len(terms)])
		a, b := l.within(radius), l.within(radius)
		ga, gb := gradient(f, a), gradient(f, b)
		for i := 0; i < halvings && ga != nil && gb != nil && distance(a, b) > shortest*radius; i++ {
			middle := l.at(a, 0.5, difference(b, a))
			if gm := gradient(f, middle); gm == nil || distance(ga, gm) > distance(gm, gb) {
				b, gb = middle, gm
			} else {
				a, ga = middle, gm
			}
		}
		if ga == nil || gb == nil {
			continue
		}
		if jump := distance(ga, gb); jump > steeperThanSmooth*steepest*distance(a, b) && jump > leastJump*kernel.Norm(ga) {
			return a
		}
	}
	return nil
}
