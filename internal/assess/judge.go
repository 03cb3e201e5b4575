package assess

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
)

// Claim is the best that a search has found, in the chains' coordinates and on their rows.
type Claim struct {
	landscape.Minimum
	Converged bool
	// Collapsed lists the scales that are falling to 0 there.
	Collapsed []int
	// Others are all the other minima that were met.
	Others []landscape.Minimum
}

// Verdict is a minimum on all the rows, in the plain parameters, and what is wrong with it.
type Verdict struct {
	landscape.Minimum
	Others    []landscape.Minimum
	Curvature *Curvature

	AtBound, Undetermined, Unbounded, AtLimit, OnEdge []int
	local.Tally

	bottomless bool // F falls without limit
}

// Judge polishes a claim and its close rivals on all the rows, ranks them there, and examines the winner.
// Once it is told to stop, it returns the point as it stands.
func Judge(l *landscape.Landscape, claim Claim, c Control) (*Verdict, error) {
	const vanishing = 1e-3 // of a scale's unit
	near := newPolisher(l, c, l.Form, l.Rows, claim.X)
	plain := newPolisher(l, c, l.Plain, l.Rows, claim.X)
	full := near
	if l.Rows.Count < l.N {
		full = newPolisher(l, c, l.Form, engine.Rows{Count: l.N}, claim.X)
	}
	examines := func() bool { return claim.Collapsed == nil && !c.Stop() }

	type candidate struct {
		landscape.Minimum
		converged bool
	}
	var ranked []candidate
	for _, x := range near.contenders(claim) {
		if examines() {
			l.ToPlain(x)
			plain.tidy(x)
			l.FromPlain(x)
		}
		outcome := full.descend(x, finest, full.steps())
		if examines() {
			outcome.F = full.refine(x, outcome).F
		}
		ranked = append(ranked, candidate{landscape.Minimum{X: x, F: outcome.F}, outcome.Converged})
	}
	slices.SortStableFunc(ranked, func(a, b candidate) int { return landscape.ByValue(a.Minimum, b.Minimum) })
	ranked = slices.CompactFunc(ranked, func(a, b candidate) bool { return math.Abs(a.F-b.F) <= l.Resolution(a.F) })

	v := &Verdict{Minimum: ranked[0].Minimum}
	v.Unbounded = slices.DeleteFunc(slices.Clone(claim.Collapsed), func(slot int) bool {
		return slices.Contains(l.Scales, slot) && v.X[slot] > vanishing*l.Units[slot]
	})
	if examines() {
		v.Curvature = full.sharpen(v.X)
		v.AtLimit = full.plainSlots(v.X, full.atLimit(v.X))
	}
	for i, m := range ranked {
		l.ToPlain(m.X)
		wrapPhases(l, m.X)
		if i > 0 {
			v.Others = append(v.Others, m.Minimum)
		}
	}
	if examines() {
		plain.examine(v, ranked[0].converged)
		plain.settleRivals(v)
	}
	v.Add(near.spent())
	v.Add(plain.spent())
	if full != near {
		v.Add(full.spent())
	}
	return v, v.evaluate(l, c.Workers)
}

// evaluate takes F from the objective itself, at the point that is reported.
func (v *Verdict) evaluate(l *landscape.Landscape, workers int) error {
	whole := engine.NewSum(l.NewEvaluator, engine.Rows{Count: l.N}, l.Dim, workers)
	switch f := whole.Eval(nil, v.X); {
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
	const vague = 300 // a standard error over the value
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
			isLoose = !determined || !converged || math.Sqrt(variance*kernel.Dot(root, root)) > vague*math.Abs(v.X[i])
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

// Extend carries a minimum from the chains' rows to all of them, in a few Newton steps by the curvature on
// those. That is as near as a sampler at this β needs. It returns nil if they do not settle it.
func Extend(l *landscape.Landscape, z []float64, beta float64, c Control) *Verdict {
	const steps, near = 8, 0.01
	x, grad, step := slices.Clone(z), make([]float64, l.Dim), make([]float64, l.Dim)
	p := newPolisher(l, Control{Workers: 1, Stop: c.Stop}, l.Form, l.Rows, x)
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
