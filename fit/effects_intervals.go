package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/parallel"
)

// fewestDOF is the least that an interval is given.
const fewestDOF = 2

// forgotten is the degree of freedom that a mean takes, which maximum likelihood does not allow for, and REML does.
func (s *solution) forgotten() float64 {
	if s.options.REML {
		return 0
	}
	return 1
}

func (s *solution) isSpread(slot int) bool {
	_, is := slices.BinarySearch(s.marginal.Spreads, slot)
	return is
}

// spanMarginal sets an interval as for a balanced design.
func (s *solution) spanMarginal(q *quantity) {
	value, stderr := float64(q.Value), float64(q.Stderr)
	switch {
	case s.isSpread(q.slot):
		ends := func(dof float64) (lower, upper float64) {
			at := func(tail float64) float64 {
				return math.Sqrt(dof / (2 * mathext.GammaIncRegInv((dof-s.forgotten())/2, tail)))
			}
			return at((1 + coverage) / 2), at((1 - coverage) / 2)
		}
		// A scale that is poorly known is so because of the noise beside it, and is not χ² but a difference of two.
		const leastOwn = 4
		dof := value * value / (2 * stderr * stderr)
		lower, upper := ends(max(dof, leastOwn))
		if dof < leastOwn {
			lower, upper = 0, 1+(upper-1)*math.Sqrt(leastOwn/dof)/2
		}
		s.span(q, (lower-1)*value/stderr, (upper-1)*value/stderr)
	case slices.Contains(s.marginal.Correlations, q.slot):
		reach := normalQuantile * stderr / (1 - value*value)
		q.Lower, q.Upper = Number(math.Tanh(math.Atanh(value)-reach)), Number(math.Tanh(math.Atanh(value)+reach))
	case q.slot < len(s.X) && !math.IsInf(s.estimate.DOF[q.slot], 0):
		dof := max(s.estimate.DOF[q.slot], fewestDOF)
		reach := studentQuantile(dof-s.forgotten()) * math.Sqrt(dof/(dof-s.forgotten()))
		s.span(q, -reach, reach)
	default:
		s.span(q, -normalQuantile, normalQuantile)
	}
}

// calibrateMarginal returns the allowance for few groups that a fixed parameter's profile gets.
func (s *solution) calibrateMarginal(p Parameter, slot int) calibration {
	rows, correlation := s.estimate.DOF[slot], 0.0
	if s.isSpread(slot) && p.Stderr > 0 {
		rows = float64(p.Value * p.Value / (2 * p.Stderr * p.Stderr))
	}
	for _, family := range s.marginal.Families {
		isAbove := slices.Contains(family.Above, slot) || slices.Contains(s.marginal.Correlations, slot)
		if isAbove && slices.Contains(s.estimate.Variances, slot) {
			place, _ := slices.BinarySearch(s.marginal.Fixed, slot)
			rows, correlation = float64(len(family.Members)), s.estimate.Objective.Widens(place)
		}
	}
	if s.isSpread(slot) {
		correlation = 1
	}
	rows = max(rows, fewestDOF)
	return calibration{rows, rows - s.forgotten(), correlation}
}

// profileMarginal finds intervals from the profile of the marginal likelihood: all that it can if the caller asks; and
// otherwise those of the parameters of variance, and of what is defined by them, where no closed form serves.
func (s *solution) profileMarginal(ctx context.Context, r *Result) (err error) {
	const accuracy, gradientsEach, mostWork, plenty = 2e-3, 25, 2e9, 500 // the last in members
	defer engine.Guard(&err)
	problem, err := engine.Resolve(s.estimate.Objective, nil)
	if err != nil || s.axes == nil {
		return err
	}
	fewest := math.MaxInt
	for _, family := range s.marginal.Families {
		fewest = min(fewest, len(family.Members))
	}
	isAffordable := gradientsEach*problem.Cost(problem.N)*float64(len(s.estimate.Variances)) < mostWork && s.Unbounded == nil
	byDefault := isAffordable && fewest <= plenty
	axes, root := slices.Clone(s.axes), math.Sqrt(float64(problem.N))
	var profiled []*Parameter
	var targets []assess.Target
	add := func(p *Parameter, c calibration, value func(gradient, fixed []float64) float64) {
		lower, upper := c.ends()
		if !p.Stderr.Exists() {
			lower = 0
		}
		profiled = append(profiled, p)
		targets = append(targets, assess.Target{Value: value, Accuracy: accuracy, Rises: [2]float64{lower * lower / 2 / root / root, upper * upper / 2 / root / root}})
	}
	isVariance := func(slot int) bool {
		if s.estimate.Exact { // whose scales and correlations have closed forms
			return slices.Contains(s.estimate.Variances, slot) && !s.isSpread(slot) && !slices.Contains(s.marginal.Correlations, slot)
		}
		return slices.Contains(s.estimate.Variances, slot) || s.problem.Bounds().Lower[slot] == 0
	}
	isOfVariance := func(slot int) bool { return isVariance(slot) || s.isSpread(slot) }
	for place, slot := range s.marginal.Fixed {
		p := &r.Parameters[slot]
		isZero := slices.Contains(s.estimate.Variances, slot) && p.Value == 0 && slices.Contains(s.AtBound, slot) && (isAffordable || s.options.Profile)
		if isZero {
			const share = 0.3
			axes = append(axes, make([]float64, len(s.fixed)))
			axes[len(axes)-1][place] = share * s.estimate.Objective.Typical(place)
		}
		if isZero || p.Stderr > 0 && s.isItself(slot) && (s.options.Profile || byDefault && isVariance(slot)) {
			add(p, s.calibrateMarginal(*p, slot), func(gradient, fixed []float64) float64 {
				clear(gradient)
				gradient[place] = 1
				return fixed[place]
			})
		}
	}
	for i, d := range s.problem.Definitions(s.X) {
		leansOn := linalg.Sparsen(d.Gradient).Slots
		isOfFixed := !slices.ContainsFunc(leansOn, func(slot int) bool { return !s.isItself(slot) })
		if p := &r.Definitions[i]; p.Stderr > 0 && isOfFixed && (s.options.Profile || byDefault && slices.ContainsFunc(leansOn, isOfVariance)) {
			add(p, s.calibrateDefinition(r, d.Gradient, leansOn), s.definitionOfFixed(i))
		}
	}
	r.Profiled = s.options.Profile
	if targets == nil {
		return nil
	}
	for k, axis := range axes {
		axes[k] = make([]float64, len(axis))
		kernel.Affine(axes[k], axis, root, 0)
	}
	gradient := make([]float64, len(s.fixed))
	for i := range targets {
		targets[i].Value(gradient, s.fixed)
		for _, axis := range axes {
			targets[i].Root = append(targets[i].Root, kernel.Dot(axis, gradient))
		}
	}
	control := assess.Control{Workers: parallel.Workers(s.options.Search.Workers), Stop: func() bool { return ctx.Err() != nil }}
	ends := assess.ProfileTargets(problem, s.fixed, axes, targets, control)
	for i := 0; i < len(ends) && ctx.Err() == nil; i++ {
		profiled[i].Lower, profiled[i].Upper = Number(ends[i][0]), Number(ends[i][1])
	}
	return ctx.Err()
}

// isItself reports whether a parameter is one of the marginal likelihood's, and no effect or correlation that several partial ones make up.
func (s *solution) isItself(slot int) bool {
	_, isFixed := slices.BinarySearch(s.marginal.Fixed, slot)
	return isFixed && len(s.estimate.Gradients[slot].Slots) == 1
}

// calibrateDefinition gives it the allowance of the least sure of its parameters.
func (s *solution) calibrateDefinition(r *Result, gradient []float64, leansOn []int) calibration {
	least := knownNoise
	for _, slot := range leansOn {
		if c := s.calibrateMarginal(r.Parameters[slot], slot); c.dof < least.dof {
			least = c
			least.correlation *= math.Copysign(1, gradient[slot]) / float64(len(leansOn))
		}
	}
	return least
}

func (s *solution) definitionOfFixed(i int) func(gradient, fixed []float64) float64 {
	return func(gradient, fixed []float64) float64 {
		x := slices.Clone(s.X)
		for place, slot := range s.marginal.Fixed {
			if s.isItself(slot) {
				x[slot] = fixed[place]
			}
		}
		d := s.problem.Definitions(x)[i]
		for place, slot := range s.marginal.Fixed {
			gradient[place] = d.Gradient[slot]
		}
		return d.Value
	}
}
