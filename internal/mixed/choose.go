package mixed

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/internal/kernel"
)

// A choice has a rule that is fine enough to find the maximum with, and one for the value there, with about how far off that is. Nil is Laplace's approximation.
type choice struct {
	coarse, fine *rule
	// middling is the finest of importance sampling that a few gradients can afford, or else the first.
	middling *rule
	// gain is what the fine one adds to the sum.
	gain, uncertainty float64
}

// Work is counted in rows times nodes. A large component adds to it, since its nodes are full vectors.
const (
	cheapWork    = 5e4 // which is not worth saving
	gradientWork = 5e5 // which a descent can afford, as it can the nodes of a small rule
	checkWork    = 3e6
	mostWork     = 3e7
)

// settled is a gap in the log likelihood between two rules, at which the finer is true to less.
const settled = 0.01

// mostSampled is the most effects of a component that any rule serves.
const mostSampled = 40

// A rung is a rule with the value that it gives each component, and their gap from those of the last rung of its kind.
type rung struct {
	*rule
	values []float64
	gap    float64
}

// gapTo takes the errors of the components as adding up either in step or at random.
func (r rung) gapTo(other rung) float64 {
	gap := max(math.Abs(kernel.Sum(r.values)-kernel.Sum(other.values)), floats.Distance(r.values, other.values, 2))
	if math.IsNaN(gap) {
		return math.Inf(1)
	}
	return gap
}

// A ladder tries ever finer rules at one point.
type ladder struct {
	*marginal
	fixed []float64
	rungs []rung
}

func (l *ladder) work(r *rule) float64 { return float64(r.count) * l.nodeWork() }

func (l *marginal) nodeWork() float64 {
	const cellsPerRow = 4
	squares := 0
	for _, p := range l.parts {
		squares += p.squares
	}
	return float64(max(l.count, squares/cellsPerRow))
}

func (l *ladder) climb(r *rule, last rung) rung {
	l.use(r)
	l.integrate(nil, l.fixed)
	next := rung{rule: r, gap: math.Inf(1)}
	for _, p := range l.parts {
		for _, c := range p.components {
			next.values = append(next.values, c.value)
		}
	}
	if last.rule != nil {
		next.gap = next.gapTo(last)
	}
	l.rungs = append(l.rungs, next)
	return next
}

// chooseRules keeps the marginal's own rule as the coarse one if that is still good enough, and leaves it in use. No rule takes more than the affordable work.
func (l *marginal) chooseRules(fixed []float64, affordable float64, stop func() bool) choice {
	const exactly = 1e-5
	var sizes []int
	for _, p := range l.parts {
		for _, c := range p.components {
			sizes = append(sizes, c.Size)
		}
	}
	components := len(sizes)
	slices.Sort(sizes)
	switch sizes = slices.Compact(sizes); {
	case l.model.isQuadratic:
		return choice{}
	case stop():
		return choice{l.rule, l.rule, l.rule, 0, math.NaN()}
	case sizes[len(sizes)-1] > mostSampled:
		return choice{uncertainty: l.errorOfLaplace(fixed)}
	}
	own, d := l.rule, &ladder{marginal: l, fixed: fixed}
	defer l.use(own)
	gauss := rung{gap: math.Inf(1)}
	for _, order := range [...]int{3, 5, 9, 15, 25} {
		r := gaussHermite(order, sizes[0])
		if len(sizes) > 1 || r == nil || gauss.rule != nil && d.work(r) > affordable || gauss.gap < exactly || gauss.gap < settled/2 && d.work(r) > cheapWork {
			break
		}
		gauss = d.climb(r, gauss)
	}
	// Such rules can agree with each other and still miss a tail, so importance sampling checks them, and takes over where they fail.
	best, wide, primes := gauss, rung{}, []int{31, 127, 509, 2039, 8191, 32749}
	if sizes[len(sizes)-1] > 1 && float64(primes[2])*l.nodeWork() < checkWork {
		primes = primes[1:]
	}
	var middling *rule
	for _, prime := range primes {
		if best.rule != nil && float64(prime)*l.nodeWork() > affordable || stop() && best.rule != nil {
			break
		}
		const chance = 3
		wide, best = d.climb(importance(prime, sizes), wide), gauss
		if middling == nil || d.work(wide.rule) <= checkWork/2 {
			middling = wide.rule
		}
		if gauss.rule == nil || wide.gap < gauss.gap && gauss.gap > settled || gauss.gapTo(wide) > settled+chance*wide.gap {
			best = wide
		}
		if !math.IsInf(wide.gap, 1) && (best.gap < settled || best.rule == gauss.rule && d.work(wide.rule) > checkWork/4) {
			break
		}
	}
	if !kernel.IsFinite(kernel.Sum(best.values)) {
		return choice{own, own, own, 0, math.NaN()}
	}
	coarse := d.coarsest(own, best, components)
	return choice{coarse.rule, best.rule, middling, kernel.Sum(best.values) - kernel.Sum(coarse.values), best.gap}
}

// coarsest returns the cheapest rule that comes close to the best, or else the closest that a descent can afford.
func (l *ladder) coarsest(own *rule, best rung, components int) rung {
	const ifCheap, ifDear, perComponent, ifInUse, smallRule = 1e-3, 0.05, 1e-3, 3, 130
	allowed := ifCheap
	if l.work(best.rule) > cheapWork {
		allowed = max(ifDear, perComponent*float64(components))
	}
	var inUse rung
	if own != nil {
		if inUse = l.climb(own, rung{}); inUse.gapTo(best) <= ifInUse*allowed {
			return inUse
		}
	}
	slices.SortStableFunc(l.rungs, func(a, b rung) int { return a.count - b.count })
	closest := l.rungs[0]
	for _, r := range l.rungs {
		if closest.gapTo(best) > allowed && (l.work(r.rule) <= gradientWork || r.count <= smallRule) && r.gapTo(best) < closest.gapTo(best) {
			closest = r
		}
	}
	if own != nil && own.count == closest.count {
		return inUse
	}
	return closest
}

// errorOfLaplace estimates it by importance sampling from that very approximation, in opposite pairs.
func (l *marginal) errorOfLaplace(fixed []float64) float64 {
	const fewestPairs, mostPairs, standardErrors = 16, 1000, 2
	pairs := min(max(int(checkWork)/l.count, fewestPairs), mostPairs)
	l.integrate(nil, fixed)
	shifts, variances := make([]float64, len(l.parts)), make([]float64, len(l.parts))
	l.each(fixed, func(w *worker, part int) {
		random, logWeights := rand.New(rand.NewPCG(1, uint64(part))), make([][]float64, len(w.components))
		for range pairs {
			for i := range w.base {
				w.base[i] = random.NormFloat64()
			}
			copy(w.step, w.base)
			for _, c := range w.components {
				c.Colour(c.cellsIn(w.factor), c.effectsIn(w.step))
			}
			for _, side := range [...]float64{1, -1} {
				kernel.AddScaled(w.node, w.step, side, w.z)
				w.setEffects(w.node)
				terms := w.run(termValues, &w.batch)[0]
				for i, c := range w.components {
					if logWeight := c.height - c.heightOf(terms, w.node) + kernel.Dot(c.effectsIn(w.base), c.effectsIn(w.base))/2; kernel.IsFinite(logWeight) {
						logWeights[i] = append(logWeights[i], logWeight)
					}
				}
			}
		}
		for _, own := range logWeights {
			total := floats.LogSumExp(append(own, math.Inf(-1)))
			shifts[part] += total - math.Log(float64(2*pairs))
			for _, logWeight := range own {
				variances[part] += math.Exp(2 * (logWeight - total))
			}
			variances[part] -= 1 / float64(2*pairs)
		}
	})
	return math.Abs(kernel.Sum(shifts)) + standardErrors*math.Sqrt(max(kernel.Sum(variances), 0))
}
