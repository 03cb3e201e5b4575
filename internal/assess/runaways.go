package assess

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
)

// profileSteps is the length of each descent that follows a runaway.
const profileSteps = 40

// runaways returns those of the loose parameters that can grow at no cost, the others following, but cannot shrink.
// It also reports whether F shows no sign of levelling off as they grow.
func (p *polisher) runaways(v *Verdict, loose []int) (unbounded []int, bottomless bool) {
	const tested, followed = 6, 1.1
	hasRoom := func(i int) bool {
		return !p.IsPhase(i) && math.IsInf(p.Bounds.Clamp(i, math.Copysign(math.Inf(1), v.X[i])), 0)
	}
	open := slices.DeleteFunc(slices.Clone(loose), func(i int) bool { return !hasRoom(i) })
	if len(open) == 0 {
		return nil, false
	}
	base := v.Minimum.Clone()
	base.F = min(p.value(base.X), p.descend(base.X, finest, profileSteps).F)
	largestFirst := slices.SortedStableFunc(slices.Values(open), func(i, j int) int {
		return cmp.Compare(math.Abs(base.X[j])/p.units[j], math.Abs(base.X[i])/p.units[i])
	})
	for _, slot := range largestFirst[:min(len(open), tested)] {
		if slices.Contains(unbounded, slot) {
			continue
		}
		out, steady := p.runOut(base, open, slot)
		if out == nil && p.isRaggedlyLevel(base, open, slot) {
			out = slices.Clone(base.X)
			out[slot] *= 2 * followed
		}
		if out == nil || !p.risesInward(v, base, open, slot) {
			continue
		}
		unbounded = append(unbounded, slices.DeleteFunc(slices.Clone(open), func(i int) bool { return !(out[i]/base.X[i] >= followed) })...)
		bottomless = bottomless || steady
	}
	if p.Stop() { // descents that were cut short prove nothing
		return nil, false
	}
	return slices.Compact(slices.Sorted(slices.Values(unbounded))), bottomless
}

// runsAlone reports whether F is level to one side of a parameter, and rises to the other, with the rest held.
// So it is for an empty cell among factors that have no reference level, whose other levels would make up for any change.
func (p *polisher) runsAlone(v *Verdict, slot int) bool {
	const beyond = 2
	reach, f := 0.0, p.value(v.X)
	for _, i := range append(slices.Clip(v.Undetermined), slot) {
		reach = max(reach, beyond*math.Abs(v.X[i]))
	}
	rise := func(step float64) float64 {
		x := slices.Clone(v.X)
		x[slot] += step
		if p.Bounds.Outside(x) >= 0 || p.Stop() {
			return math.NaN()
		}
		return p.value(x) - f
	}
	up, down := rise(reach), rise(-reach)
	return min(up, down) <= p.Resolution(f) && max(up, down) > p.Margin(f)
}

// isRaggedlyLevel reports whether F stays level a long way outward, give or take more rounding than usual.
func (p *polisher) isRaggedlyLevel(base landscape.Minimum, open []int, slot int) bool {
	const outward, ofResolution = 4, 0.01
	return p.form.Exact && !p.form.Kinked && math.Abs(p.scaled(base, open, slot, outward).F-base.F) < ofResolution*p.Resolution(base.F)
}

// levelWith is the highest F that is no rise from f.
func (p *polisher) levelWith(f float64) float64 {
	const ofValue, ifSolved, ofResolution = 1e-11, 1e-8, 1e-9
	share := ofValue
	if p.Iterates {
		share = ifSolved
	}
	return f + share*math.Abs(f) + ofResolution*p.Resolution(0)
}

// scaled is the least F with one parameter scaled, or the first found that is level with from.
// It starts with the others of a set scaled too, and then without.
func (p *polisher) scaled(from landscape.Minimum, set []int, slot int, factor float64) (best landscape.Minimum) {
	best.F = math.Inf(1)
	for _, moved := range [...][]int{set, {slot}} {
		x := slices.Clone(from.X)
		for _, i := range moved {
			x[i] *= factor
		}
		if p.Bounds.Outside(x) >= 0 || best.F <= p.levelWith(from.F) || p.Stop() {
			continue
		}
		if f := p.descendHolding(x, local.To(finest, profileSteps), slot); f < best.F {
			best = landscape.Minimum{X: x, F: f}
		}
	}
	return best
}

// runOut follows a parameter outward for as long as F falls. It returns the point after the first stride, or nil if F
// rises, and reports whether each stride gained as much as the one before.
func (p *polisher) runOut(base landscape.Minimum, open []int, slot int) (first []float64, steady bool) {
	const outward, strides, keptUp = 1.25, 6, 0.95
	from, lastGain := base, 0.0
	steady = true
	for range strides {
		next := p.scaled(from, open, slot, outward)
		gain := from.F - next.F
		switch {
		case next.F > p.levelWith(from.F) && first == nil:
			return nil, false
		case gain < -p.Resolution(from.F) && next.X != nil && next.F > base.F:
			return nil, false // the descent had only stopped short of a minimum
		case first == nil && math.Abs(gain) <= rounding*p.Resolution(from.F) && p.risesFarOut(base, open, slot):
			return nil, false // as beyond the flat bottom of a sum of absolute values
		case !(gain > p.Resolution(from.F)):
			if first == nil {
				first = next.X
			}
			return first, false
		case first == nil:
			first = next.X
		}
		steady = steady && gain >= keptUp*lastGain
		from, lastGain = next, gain
	}
	return first, steady
}

func (p *polisher) risesFarOut(base landscape.Minimum, open []int, slot int) bool {
	const far = 1e3
	if len(open) != 1 || p.form.Guided && !p.form.Kinked {
		return false
	}
	f := p.scaled(base, open, slot, far).F
	return kernel.IsFinite(f) && f > base.F+p.Resolution(base.F)
}

// risesInward reports whether F rises as a parameter shrinks, as it would not along a valley that is flat by the model's form.
func (p *polisher) risesInward(v *Verdict, base landscape.Minimum, open []int, slot int) bool {
	const furthestIn = 1e-9
	// Along such a valley, the rank is still short where F has risen.
	isFlatByForm := func(x []float64) bool {
		if len(v.Undetermined) < 2 {
			return false
		}
		c := p.curvature(x)
		return c == nil || c.Rank() != len(v.Curvature.Axes)
	}
	level := p.levelWith(base.F)
	size := math.Abs(base.X[slot])
	factors := []float64{0.5, 0.1, 1e-2, 1e-4, 1e-7, min(p.units[slot]/size, furthestIn)}
	if usual := p.Units[slot] / size; usual < slices.Min(factors) { // the units near a runaway grow with it
		factors = append(factors, usual)
	}
	if len(v.Undetermined) < 2 { // the values that matter may lie beyond 0, as they do for an offset
		factors = append(factors, -1)
	}
	for _, factor := range factors {
		in := p.scaled(base, open, slot, factor)
		if in.X != nil && in.F > level+p.Resolution(level) && !isFlatByForm(in.X) {
			return true
		}
	}
	return false
}

// leavesNothing reports whether a sum of squares is so near 0 that rounding may hide its slope.
func leavesNothing(l *landscape.Landscape, f float64) bool {
	const ofSize = 1e-10
	return l.Form.Exact && f <= ofSize*l.Size
}

// farOut is that of the landscape, for a plain point.
func (p *polisher) farOut(x []float64) []int {
	z := slices.Clone(x)
	p.FromPlain(z)
	return p.FarOut(z)
}

// Hopeless reports whether a claim is on its way to infinity or against a wall, and more chains would be wasted:
// either no minimum could be lower than where it leads, or enough other chains have found none. Those that have agreed are enough.
func Hopeless(l *landscape.Landscape, claim Claim, agreed bool, stop func() bool) (bool, local.Tally) {
	const (
		farOut             = 1e3 // units
		enoughNear, enough = 12, 60
		ofBudget           = 1.0 / 8
	)
	isFar := false
	for i, z := range claim.X {
		isFar = isFar || math.Abs(z) > farOut*l.Units[i] && math.IsInf(l.Bounds.Upper[i]-l.Bounds.Lower[i], 0)
	}
	near := 0
	for _, other := range claim.Others {
		if other.F <= claim.F+max(l.Margin(claim.F), l.Tolerance(claim.F, false)) {
			near++
		}
	}
	searched := agreed || near >= enoughNear || len(claim.Others) >= enough
	if claim.Converged && !isFar && !searched {
		return false, local.Tally{}
	}
	claim.Others = nil
	control := Control{Workers: 1, Stop: stop}
	if l.Iterates {
		control.Allowance = ofBudget * l.Budget
	}
	v, err := Judge(l, claim, control)
	if err != nil {
		return false, local.Tally{}
	}
	unbeatable := v.bottomless || leavesNothing(l, v.F)
	return v.Unbounded != nil && (unbeatable || searched) || v.AtLimit != nil && searched, v.Tally
}
