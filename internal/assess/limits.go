package assess

import (
	"math"
	"slices"
	"strconv"

	"github.com/langevin/langevin/internal/kernel"
)

// atLimit lists the coordinates in which x is held by the arithmetic and not by F: by overflow, underflow or rounding noise.
func (p *polisher) atLimit(x []float64, c *Curvature) (slots []int) {
	const tested = 8
	if p.IsLarge() || p.form.Nested != nil || p.findEdge(x, p.heldFace(x).Basis()).active != nil {
		return nil
	}
	grad := make([]float64, p.Dim)
	f := p.slope.Eval(grad, x)
	steepest := p.steepest(x, f)
	steepest = slices.DeleteFunc(steepest[:min(len(steepest), tested)], func(i int) bool { return p.isCusp(x, f, i) })
	settled := c != nil && c.Rank() == p.Dim && newtonGain(c, grad) < p.noticeable(f)
	for _, i := range steepest {
		if p.Stop() {
			return nil
		}
		if p.meetsWall(x, i, grad[i]) || !settled && p.belies(x, f, i, grad[i]) {
			slots = append(slots, i)
		}
	}
	if slots == nil && steepest != nil && p.isRagged(x, f) {
		slots = steepest
	}
	slices.Sort(slots)
	return slots
}

// newtonGain is what a step against a gradient would gain, by the curvature.
func newtonGain(c *Curvature, grad []float64) float64 {
	step := make([]float64, len(grad))
	c.Solve(step, grad)
	return kernel.Dot(step, grad) / 2
}

// isCusp reports whether F climbs steadily to both sides of x in a coordinate, from its last digits outward.
func (p *polisher) isCusp(x []float64, f float64, i int) bool {
	for _, side := range [...]float64{-1, 1} {
		below := f
		for _, share := range [...]float64{1e-13, 1e-11, 1e-9, 1e-7, 1e-5} {
			height, _, inside := p.probe(x, i, side*share*max(p.units[i], math.Abs(x[i])))
			if !inside || !(height > below) || math.IsInf(height, 1) {
				return false
			}
			below = height
		}
	}
	return true
}

// probe returns F and its slope in a coordinate, a step along it from x. It reports false outside the bounds.
func (p *polisher) probe(x []float64, i int, step float64) (f, slope float64, inside bool) {
	point, grad := slices.Clone(x), make([]float64, p.Dim)
	point[i] += step
	if p.Bounds.Outside(point) >= 0 {
		return 0, 0, false
	}
	f = p.slope.Eval(grad, point)
	return f, grad[i], true
}

// meetsWall reports whether F, still falling, ceases to be finite just beyond x, where nothing marks the edge of its domain.
func (p *polisher) meetsWall(x []float64, i int, slope float64) bool {
	const near, back, steepening = 1e-7, 1e-4, 2
	downhill := -math.Copysign(p.reach(x, i), slope)
	f, beyond, inside := p.probe(x, i, near*downhill)
	if !inside || kernel.IsFinite(f+beyond) || isRound(x[i], near*p.reach(x, i)) {
		return false
	}
	// F grows ever steeper towards the branch point of a root, and takes no notice of an overflow until it comes.
	_, before, inside := p.probe(x, i, -back*downhill)
	return !inside || math.Abs(slope) < steepening*math.Abs(before) && slope*before > 0
}

// isRound reports whether v is, within a tolerance, a number that a person would write as a limit.
func isRound(v, tolerance float64) bool {
	const digits, closest = 4, 1e-9
	round, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return math.Abs(v) <= tolerance*tolerance || math.Abs(v-round) <= closest*math.Abs(v)
}

// belies reports whether F fails to follow its own slope, over any short step to either side. Some part of it is
// then rounded to a constant. Beside a kink or a jump that the model has, F does follow its slope on one side.
func (p *polisher) belies(x []float64, f float64, i int, slope float64) bool {
	const slack, visible = 0.1, 1e-11
	tried := false
	for _, share := range [...]float64{1e-5, -1e-5, 1e-7, -1e-7, 1e-9, -1e-9} {
		step := share * p.reach(x, i)
		if !(math.Abs(slope*step) > visible*max(math.Abs(f), p.sizeNear(f))) {
			break
		}
		there, other, inside := p.probe(x, i, step)
		if !inside || !kernel.IsFinite(there+other) {
			continue
		}
		chord, allowed := (there-f)/step, slack*math.Abs(slope)
		if chord >= min(slope, other)-allowed && chord <= max(slope, other)+allowed {
			return false
		}
		tried = true
	}
	return tried && math.Abs(slope)*p.reach(x, i) > p.noticeable(f)
}

// isRagged reports whether changes in the last digits of x, whichever way they go, change F by enough to matter.
func (p *polisher) isRagged(x []float64, f float64) bool {
	const points, lastDigits = 4, 1e-13
	point := make([]float64, p.Dim)
	at := func(k int, side float64) float64 {
		for i, v := range x {
			point[i] = v * (1 + side*lastDigits*scatter(k*p.Dim+i))
		}
		p.Bounds.Project(point)
		return p.slope.Value(point)
	}
	ragged := 0
	for k := range points {
		if min(math.Abs(at(k, 1)-f), math.Abs(at(k, -1)-f)) > p.noticeable(f) {
			ragged++
		}
	}
	return ragged > points/2
}

// noticeable is the least error in F that could mislead the search, or whoever reads its result.
func (p *polisher) noticeable(f float64) float64 {
	const resolutions, ofMargin = 1e3, 0.1
	return max(resolutions*p.Resolution(f), ofMargin*p.Margin(f))
}

// plainSlots lists the plain parameters that move with some of the chains' coordinates at z.
func (p *polisher) plainSlots(z []float64, coordinates []int) (slots []int) {
	for _, i := range coordinates {
		direction := make([]float64, p.Dim)
		direction[i] = 1
		p.Tangent(direction, z)
		for slot, change := range direction {
			if change != 0 {
				slots = append(slots, slot)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slots)))
}
