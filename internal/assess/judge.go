package assess

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Claim is the best that a search has found, in the chains' coordinates and on their rows.
type Claim struct {
	landscape.Minimum
	Converged bool
	// Polished says that it is a minimum on all the rows already.
	Polished bool
	// Collapsed lists the scales that are falling to 0 there.
	Collapsed []int
	// Others are all the other minima that were met.
	Others []landscape.Minimum
	// Hints are plain points that may suit all the rows better than they do the chains'.
	Hints [][]float64
}

// Verdict is a minimum on all the rows, in the plain parameters, and what is wrong with it.
type Verdict struct {
	landscape.Minimum
	Others    []landscape.Minimum
	Curvature *Curvature

	AtBound, Undetermined, Unbounded, AtLimit, OnEdge []int
	// Unrepresentable says that F is the minimum, but that no point of float64 in the plain parameters comes near it.
	Unrepresentable bool
	// Unfinished says that the budget ended the examination.
	Unfinished bool
	local.Tally

	bottomless bool // F falls without limit
}

// The polishers are one for each of the ways in which a minimum is seen.
type polishers struct {
	// near works as the chains did, plain does so in the plain parameters, and full on all the rows.
	near, plain, full *polisher
}

// A candidate is a minimum on all the rows, and the tidy plain point on the chains' rows that it came from.
type candidate struct {
	landscape.Minimum
	converged bool
	tidy      []float64
}

// Judge polishes a claim and its close rivals on all the rows, ranks them there, and examines the winner.
// Once it is told to stop, it returns the point as it stands.
func Judge(l *landscape.Landscape, claim Claim, c Control) (*Verdict, error) {
	const vanishing = 1e-3 // of a scale's unit
	var j polishers
	isOverBudget := func() bool { return c.Allowance > 0 && j.full != nil && j.spent().Work > c.Allowance }
	if told := c.Stop; c.Allowance > 0 {
		c.Stop = func() bool { return told() || isOverBudget() }
	}
	j.near, j.plain = newPolisher(l, c, l.Form, l.Rows, claim.X), newPolisher(l, c, l.Plain, l.Rows, claim.X)
	j.full = j.near
	if l.Rows.Count < l.N {
		j.full = newPolisher(l, c, l.Form, engine.Rows{Count: l.N}, claim.X)
	}
	examines := func() bool { return claim.Collapsed == nil && !c.Stop() }

	var ranked []candidate
	if claim.Polished {
		ranked = []candidate{{Minimum: claim.Clone(), converged: true}}
	} else {
		for _, z := range j.near.contenders(claim) {
			ranked = append(ranked, j.polish(z, examines()))
		}
		for _, x := range claim.Hints {
			z := slices.Clone(x)
			l.FromPlain(z)
			if l.Bounds.Outside(z) < 0 && kernel.IsFinite(j.full.value(z)) {
				ranked = append(ranked, j.polish(z, examines()))
			}
		}
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return landscape.ByValue(a.Minimum, b.Minimum) })
	ranked = slices.CompactFunc(ranked, func(a, b candidate) bool { return math.Abs(a.F-b.F) <= l.Resolution(a.F) })
	if lowest := ranked[0].F; j.full != j.near {
		ranked = slices.DeleteFunc(ranked, func(c candidate) bool { return c.F > lowest+l.MarginOn(l.N, lowest) })
	}

	v := &Verdict{Minimum: ranked[0].Minimum}
	v.Unbounded = slices.DeleteFunc(slices.Clone(claim.Collapsed), func(slot int) bool {
		return slices.Contains(l.Scales, slot) && v.X[slot] > vanishing*l.Units[slot]
	})
	if examines() {
		v.Curvature = j.full.sharpen(v.X)
		v.AtLimit = j.full.plainSlots(v.X, j.full.atLimit(v.X, v.Curvature))
		if v.Curvature != nil {
			j.full.inPlain(v.Curvature, v.X)
		}
	}
	j.toPlain(v.X)
	if examines() {
		j.plain.examine(v, ranked[0].converged)
	}
	if examines() && v.Unbounded == nil && v.Undetermined == nil && v.Curvature != nil && !claim.Polished {
		v.Others = j.twins(ranked[0], claim)
	}
	for _, other := range ranked[1:] {
		j.toPlain(other.X)
		if !examines() || !j.plain.isOnItsWay(other.Minimum) {
			v.Others = append(v.Others, other.Minimum)
		}
	}
	v.Tally, v.Unfinished = j.spent(), isOverBudget()
	return v, v.evaluate(l, c.Workers)
}

func (j *polishers) spent() local.Tally {
	tally := j.near.spent()
	tally.Add(j.plain.spent())
	if j.full != j.near {
		tally.Add(j.full.spent())
	}
	return tally
}

// polish takes z over.
func (j polishers) polish(z []float64, thoroughly bool) (c candidate) {
	if thoroughly {
		c.tidy = slices.Clone(z)
		j.near.ToPlain(c.tidy)
		before := slices.Clone(c.tidy)
		j.plain.tidy(c.tidy)
		if !slices.Equal(before, c.tidy) { // the way there and back can cost digits
			copy(z, c.tidy)
			j.fromPlain(z)
		}
	}
	if j.full != j.near {
		j.full.enterDomain(z)
	}
	outcome := j.full.descend(z, finest, j.full.steps())
	if thoroughly {
		outcome.F = j.full.landOnBounds(z, j.full.refine(z, outcome).F)
	}
	c.Minimum, c.converged = landscape.Minimum{X: z, F: outcome.F}, outcome.Converged
	return c
}

// enterDomain moves z a little towards a random point, if a row that the chains lacked is undefined there.
// A rate of 0, for one, suits a sample in which an event never happens.
func (p *polisher) enterDomain(z []float64) {
	const draws = 8
	if kernel.IsFinite(p.slope.Value(z)) {
		return
	}
	drawer, towards := p.NewDrawer(rand.New(rand.NewPCG(1, 1))), make([]float64, p.Dim)
	drawer.Select(p.Rows)
	for range draws {
		drawer.DrawAll(towards)
		for _, share := range [...]float64{1e-3, 0.1} {
			trial := make([]float64, p.Dim)
			kernel.Combine(trial, z, 1-share, towards, share)
			if p.Stop() || kernel.IsFinite(p.slope.Value(trial)) {
				copy(z, trial)
				return
			}
		}
	}
}

func (j polishers) toPlain(z []float64) {
	j.near.ToPlain(z)
	j.plain.wrapPhases(z)
	if edge := j.plain.slope.Edge; edge != nil { // which rounding on the way may have crossed
		edge.Restore(z)
	}
}

func (j polishers) fromPlain(x []float64) {
	j.near.FromPlain(x)
	j.near.wrapPhases(x)
}

func (j polishers) twins(best candidate, claim Claim) (twins []landscape.Minimum) {
	for _, x := range j.plain.twins(best.tidy, claim) {
		j.fromPlain(x)
		f := j.full.descend(x, finest, j.full.steps()).F
		j.toPlain(x)
		if math.Abs(f-best.F) <= sameHeight*j.near.Resolution(f) {
			twins = append(twins, landscape.Minimum{X: x, F: max(f, best.F)})
		}
	}
	return twins
}

// evaluate takes F from the objective itself, at the point that is reported.
func (v *Verdict) evaluate(l *landscape.Landscape, workers int) error {
	const ofMargin, ofSize = 0.1, 1e-12
	whole := engine.NewSum(l.NewEvaluator, engine.Rows{Count: l.N}, l.Dim, workers)
	switch f := whole.Eval(nil, v.X); {
	case l.Plain.NewEvaluator != nil && kernel.IsFinite(f+v.F): // the form keeps digits that the objective loses
		v.Unrepresentable = math.Abs(f-v.F) > ofMargin*l.Margin(v.F)+ofSize*l.Size
		if v.Unrepresentable {
			v.Undetermined, v.Unbounded, v.Others = nil, nil, nil
		}
	case kernel.IsFinite(f):
		v.F = f
	case !kernel.IsFinite(v.F) && l.Rows.Count < l.N:
		return &landscape.UndefinedError{Term: whole.FirstUndefined(v.X)}
	case !kernel.IsFinite(v.F) || !l.Plain.Guided: // a formula may have overflowed in its change of coordinates
		return engine.ErrLapsed
	}
	return nil
}

// examine finds the parameters that lie on a bound, that F does not fix, and that run off to infinity.
func (p *polisher) examine(v *Verdict, converged bool) {
	const tight, vague, vagueIfLong = 0.1, 300, 10         // a standard error over the value
	const negligible, manyRows, farOut = 1e-4, 10_000, 1e3 // the last in units
	face, pooled := p.heldFace(v.X), map[int]int{}
	for _, leader := range face.Leader {
		pooled[leader]++
	}
	// The variance of a parameter, in units of gᵀH⁻¹g, if F is a mean square or a negative log likelihood.
	variance := 1 / float64(p.N)
	if p.HasResiduals() {
		variance *= 2 * v.F
	}
	fixed := p.noteEdge(v)
	mostError := float64(vague)
	switch {
	case converged && p.N > manyRows: // among which a few that pull a parameter away are soon lost in rounding
		mostError = vagueIfLong
	case converged:
	case p.isStationary(v):
		mostError = tight
	default:
		mostError = 0
	}
	var free, loose []int
	axis := make([]float64, p.Dim)
	for i, leader := range face.Leader {
		if leader == region.Fixed || pooled[leader] > 1 || slices.Contains(fixed, i) {
			v.AtBound = append(v.AtBound, i)
			continue
		}
		free = append(free, i)
		isLoose := p.Dim <= mostCurved
		if v.Curvature != nil {
			axis[i] = 1
			root, determined := v.Curvature.Root(axis)
			axis[i] = 0
			if !determined {
				v.Undetermined = append(v.Undetermined, i)
			}
			spread := math.Sqrt(variance * kernel.Dot(root, root))
			isZero := math.Abs(v.X[i]) < negligible*min(spread, p.units[i]) // and so grows by any factor at no cost
			allowed := mostError
			if p.Kind == objective.Likelihood && math.Abs(v.X[i]) > farOut*p.Units[i] { // where a narrow, bent valley looks more curved than it is
				allowed = 0
			}
			isLoose = !determined || spread >= allowed*math.Abs(v.X[i]) && !isZero
		}
		if isLoose && v.X[i] != 0 {
			loose = append(loose, i)
		}
	}
	v.Unbounded, v.bottomless = p.unbounded(v, free, loose, converged)
	if v.Unbounded != nil { // every runaway ends against some limit
		v.AtLimit = nil
	}
	v.Undetermined = slices.DeleteFunc(v.Undetermined, func(i int) bool { return slices.Contains(v.Unbounded, i) })
}

// isStationary reports whether Newton's step has nothing left to gain, as when only rounding kept a descent from converging.
func (p *polisher) isStationary(v *Verdict) bool {
	const ofResolution = 1e-2
	if v.Curvature == nil {
		return false
	}
	grad, step := make([]float64, p.Dim), make([]float64, p.Dim)
	p.slope.Eval(grad, v.X)
	v.Curvature.Solve(step, grad)
	return math.Abs(kernel.Dot(step, grad)) <= ofResolution*p.Resolution(v.F)
}

// Extend carries a minimum from the chains' rows to all of them, in a few Newton steps by the curvature on
// those. That is as near as a sampler at this β needs. It returns nil if they do not settle it.
func Extend(l *landscape.Landscape, z []float64, beta float64, c Control) *Verdict {
	const steps, near = 8, 0.01
	x, grad, step := slices.Clone(z), make([]float64, l.Dim), make([]float64, l.Dim)
	p := newPolisher(l, Control{Workers: 1, Stop: c.Stop}, l.Form, l.EvenRows(), x)
	curvature := p.curvature(x)
	if curvature == nil || curvature.Rank() < l.Dim-len(l.Bounds.Simplexes) {
		return nil
	}
	whole := l.NewLBFGS(l.Form, engine.Rows{Count: l.N}, l.Units, c.Workers)
	for try := 0; try < steps && l.Bounds.Outside(x) < 0 && !c.Stop(); try++ {
		f := whole.Eval(grad, x)
		curvature.Solve(step, grad)
		if beta*kernel.Dot(step, grad) < near {
			v := &Verdict{Minimum: landscape.Minimum{X: x, F: f}, Curvature: p.inPlain(curvature, x), Tally: whole.Spent()}
			l.ToPlain(x)
			return v
		}
		kernel.Sub(x, x, step)
	}
	return nil
}
