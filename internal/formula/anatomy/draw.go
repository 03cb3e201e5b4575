package anatomy

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
)

// The chances of each choice in a draw. Each keeps an unlikely reading of the formula within reach.
const (
	ignoreAnchor     = 0.02 // and draw from anywhere
	uniformInBox     = 0.2  // ignore the anchor of a parameter with two bounds
	logFrequency     = 0.25 // a frequency is even in its logarithm, which favours low ones
	steepUnit        = 0.5  // the argument of an exp or the like is steep, and not near 1
	steepWidth       = 0.8  // so is one that holds a location
	acrossData       = 0.5  // that argument's size is its change over the data, and not its value at one row
	steepTerm        = 0.5  // a term with data is far larger or smaller than the rest of its sum
	outsideData      = 0.1  // a location lies beyond the data
	poleOutsideData  = 0.5
	smallBesideOther = 0.5 // a parameter stays small beside what is added to it

	// The chances of a negative sign.
	negativeValue    = 0.3
	negativeExponent = 0.4
	negativeUnit     = 0.6 // decay is commoner than growth
	negativeHeight   = 0.8 // the term cancels the rest of its sum
	even             = 0.5
)

// The sizes in a draw.
const (
	fewTerms        = 3    // of one sum, which are drawn in turn
	tries           = 6    // to land within a parameter's bounds
	wideDecades     = 6    // each side of its magnitude, for half the draws that know nothing
	leastShare      = 0.05 // of a mixture's weight, against the largest
	leastOfEquation = 1e-2 // the share of its sum that a term with data may have there
	leastCorrection = 1e-3 // the same, for a term whose height is not linear
	linkRange       = 4    // the sd of a linear predictor's change over the data
	steepnessSD     = 0.5  // in the logarithm, between parameters of one shape
	noiseSD         = 0.2  // in the logarithm
	smallFraction   = 0.3  // the sd of a parameter that stays small, over what is added to it
	// The logarithm of a location's distance from the data, in units of their range, has this mean and sd.
	outsideMean, outsideSD = -0.5, 2
)

// A drawer picks values for parameters from their routes.
type drawer struct {
	*body
	reader
	random *rand.Rand
	x      []float64
	chosen []*route
	drawn  []float64
	// Parameters that are drawn together share these, so that they describe one shape.
	focus     int
	sharpness float64 // from 0 to 1: how narrow or steep

	heardOf *tone
	heard   chord // in the residuals that were last listened to
}

func (d *drawer) draw(x []float64, params []int, focus int, random *rand.Rand) {
	d.x, d.focus, d.random, d.sharpness = x, focus, random, random.Float64()
	d.chosen = d.chosen[:0]
	for _, slot := range params {
		d.chosen = append(d.chosen, d.routes[slot][random.IntN(len(d.routes[slot]))])
	}
	// Inner anchors come first, and within one sum the slopes come before the location that cancels them.
	isOffset := func(r *route) float64 { return indicator(r.anchor == location) }
	slices.SortFunc(d.chosen, func(p, q *route) int {
		return cmp.Or(cmp.Compare(p.at, q.at), cmp.Compare(isOffset(p), isOffset(q)), p.slot-q.slot)
	})
	for rest := d.chosen; len(rest) > 0; {
		terms := 0
		for terms < len(rest) && d.isSummand(rest[terms]) && rest[terms].at == rest[0].at {
			terms++
		}
		if terms > fewTerms {
			d.drawApart(rest[:terms])
		} else {
			terms, x[rest[0].slot] = 1, d.within(rest[0])
		}
		rest = rest[terms:]
	}
	for _, r := range d.Responses {
		for i := 0; r.Correlation != nil && i < len(r.Correlation.Polynomials); i++ {
			d.drawPolynomial(r.Correlation.Polynomials[i], params)
		}
	}
}

// drawPolynomial draws partial correlations, any of which leave its roots outside the unit circle. Near that they matter most.
func (d *drawer) drawPolynomial(p lower.Polynomial, params []int) {
	const widest = 0.98
	d.drawn = d.drawn[:0]
	for k := range p.Coefficients {
		partial := widest * math.Sin(math.Pi*(d.random.Float64()-0.5)) / math.Sqrt(float64(1+k/fewTerms))
		for i, j := 0, k-1; i <= j; i, j = i+1, j-1 {
			d.drawn[i], d.drawn[j] = d.drawn[i]-partial*d.drawn[j], d.drawn[j]-partial*d.drawn[i]
		}
		d.drawn = append(d.drawn, partial)
	}
	for k, id := range p.Coefficients {
		if n := d.g.At(id); n.Op == graph.Param && slices.Contains(params, int(n.Ref)) {
			d.x[n.Ref] = d.bounds.Clamp(int(n.Ref), -p.Sign*d.drawn[k])
		}
	}
}

// isSummand reports whether a route ends at a term that need only be of the same size as its fellows. Under a link such
// as exp that holds unless the link is itself a term with an amplitude, which may have to be steep to find its place.
func (d *drawer) isSummand(r *route) bool {
	return r.anchor == balance || r.anchor == unit && d.switchedBy[r.slot].empty()
}

// drawApart draws terms of one sum, each as if the rest were 0. Each would otherwise be sized by the sum of those before it, which grows without limit.
func (d *drawer) drawApart(terms []*route) {
	d.drawn = d.drawn[:0]
	for _, r := range terms {
		d.x[r.slot] = d.bounds.Clamp(r.slot, 0)
	}
	for _, r := range terms {
		v := d.within(r)
		if r.anchor == unit && r.data != nil {
			if gentle := d.across(r, linkRange*d.random.NormFloat64()/r.turn/math.Sqrt(float64(len(terms)))); kernel.IsFinite(gentle) {
				v = d.bounds.Fold(r.slot, gentle)
			}
		}
		d.drawn = append(d.drawn, v)
	}
	for k, r := range terms {
		d.x[r.slot] = d.drawn[k]
	}
}

// within draws until the value obeys its bounds, or else spreads it between them.
func (d *drawer) within(r *route) float64 {
	lower, upper := d.bounds.Lower[r.slot], d.bounds.Upper[r.slot]
	for _, simplex := range d.bounds.Simplexes {
		if slices.Contains(simplex, r.slot) {
			return d.bounds.Clamp(r.slot, math.Pow(leastShare, d.random.Float64())*2/float64(len(simplex)))
		}
	}
	if level, ok := d.noiseLevels[r.slot]; ok {
		return d.bounds.Clamp(r.slot, level*math.Pow(d.nearOne(), noiseSD))
	}
	boxed := !math.IsInf(upper-lower, 0)
	v := math.NaN()
	for range tries {
		if boxed && (r.anchor < unit || d.chance(uniformInBox)) {
			break
		}
		if r.anchor == frequency || r.anchor != unanchored && !d.chance(ignoreAnchor) {
			v = d.along(r)
		} else {
			v = d.anywhere(r.slot)
		}
		if r.anchor != location && !(lower <= v && v <= upper) {
			v = -v
		}
		if lower <= v && v <= upper && !math.IsInf(v, 0) {
			return v
		}
		d.focus = d.row()
	}
	if boxed && engine.IsLogarithmic(d.form, d.bounds, r.slot) {
		return lower * math.Pow(upper/lower, d.random.Float64())
	}
	if boxed {
		return lower + (upper-lower)*d.random.Float64()
	}
	if !kernel.IsFinite(v) {
		v = d.anywhere(r.slot)
	}
	return d.bounds.Fold(r.slot, v)
}

func (d *drawer) chance(p float64) bool { return d.random.Float64() < p }
func (d *drawer) row() int              { return d.random.IntN(d.Module.Data.Len) }
func (d *drawer) nearOne() float64      { return math.Exp(d.random.NormFloat64()) }

// sign is −1 with probability p.
func (d *drawer) sign(p float64) float64 { return either(d.chance(p), -1, 1) }

func (d *drawer) anywhere(slot int) float64 {
	decades := [...]float64{1, wideDecades}[d.random.IntN(2)]
	return d.sign(negativeValue) * d.form.Magnitudes[slot] * math.Exp(math.Ln10*decades*(2*d.random.Float64()-1))
}

// steepness spreads evenly, in its logarithm, from a shape as wide as the data to one as narrow as its spacing.
func (d *drawer) steepness(r *route) float64 {
	return math.Exp(d.sharpness*math.Log(r.data.distinct/2)*max(r.degree, 1) + steepnessSD*d.random.NormFloat64())
}

func (d *drawer) along(r *route) float64 {
	row, focus := d.row(), d.focus
	if r.group != nil && r.group.rows != nil {
		row, focus = r.group.rows[d.random.IntN(len(r.group.rows))], r.group.rows[d.random.IntN(len(r.group.rows))]
	}
	switch r.anchor {
	case frequency:
		if cycles, ok := d.drawTone(d.routes[r.slot][0].tone); ok {
			return d.across(r, d.sign(even)*2*math.Pi*cycles/r.turn)
		}
		top := math.Pi * min(r.data.cells, r.data.distinct*math.Pow(r.data.cells/r.data.distinct, d.random.Float64()))
		radians := top * d.random.Float64()
		if d.chance(logFrequency) {
			radians = math.Pow(top, d.random.Float64())
		}
		return d.across(r, d.sign(even)*radians/r.turn)
	case phase:
		return d.solve(r, math.Pi*(2*d.random.Float64()-1)/r.turn, row, -1)
	case location:
		return d.solve(r, -d.place(r, focus), focus, -1)
	case unit:
		if r.paced {
			return d.rate(r, row)
		}
		size := d.nearOne()
		if r.data != nil && d.chance(either(r.located, steepWidth, steepUnit)) {
			size = d.steepness(r)
		}
		size *= d.sign(negativeUnit) / r.turn
		if r.data != nil && !r.located && r.group == nil && d.chance(acrossData) {
			return d.across(r, 2*size)
		}
		return d.solve(r, size, row, -1)
	case exponent:
		return d.solve(r, d.sign(negativeExponent)*d.nearOne(), row, -1)
	case base:
		return d.solve(r, r.size*d.nearOne(), row, -1)
	}
	if r.shaped {
		return d.height(r, focus, row)
	}
	size := d.nearOne()
	switch {
	case d.implicit.has(r.slot): // a term that outweighs the rest of an equation hides their parameters from a descent
		size *= math.Pow(leastOfEquation, d.random.Float64()*indicator(r.data != nil))
	case r.located && d.chance(steepWidth):
		size = d.steepness(r)
	case r.data != nil && d.chance(steepTerm):
		size = math.Pow(d.steepness(r), d.sign(even))
	}
	return d.solve(r, d.sign(negativeValue)*size*d.rest(r, row), row, -1)
}

// rest is what a term must be comparable with.
func (d *drawer) rest(r *route, row int) float64 {
	const faded = 1e-2
	rest := d.read(r.others, d.x, row)
	if rest == 0 || r.fades && math.Abs(rest) < faded*r.size {
		return r.size
	}
	return rest
}

// rate lets a term of an equation act within some of the time that the rows span. Its parameter is seldom negative, unless it is a logarithm.
func (d *drawer) rate(r *route, row int) float64 {
	const negativeRate, spread = 0.1, 1.2
	size := math.Exp(spread * d.random.NormFloat64())
	if r.data != nil {
		row, size = r.data.highRow, size*math.Pow(max(r.data.distinct, 2), math.Sqrt(d.sharpness*d.random.Float64()))
	}
	v := d.solve(r, size, row, -1)
	if slices.ContainsFunc(r.steps, func(s step) bool { return s.op == graph.Exp }) {
		return v
	}
	return math.Copysign(v, d.sign(negativeRate))
}

// height makes a term about as large as the rest of its sum, at whichever row needs the less: at the other, the term may be next to nothing.
func (d *drawer) height(r *route, rows ...int) float64 {
	size, least := d.sign(negativeHeight)*math.Sqrt(d.nearOne()), math.Inf(1)
	if !slices.Contains(d.form.Linear, r.slot) && d.chance(smallBesideOther) { // nothing will solve for it, and it may be a mere correction
		size *= math.Pow(leastCorrection, d.random.Float64())
	}
	for _, row := range rows {
		if v := d.solve(r, size*d.rest(r, row), row, -1); math.Abs(v) < math.Abs(least) {
			least = v
		}
	}
	return least
}

// swept returns the radians that a frequency adds to its sine from one end of the data to the other.
func (d *drawer) swept(r *route) float64 {
	across := func() float64 {
		return d.read(r.argument, d.x, r.data.highRow) - d.read(r.argument, d.x, r.data.lowRow)
	}
	old, radians := d.x[r.slot], across()
	d.x[r.slot] = d.across(r, 0)
	radians -= across()
	d.x[r.slot] = old
	return radians
}

func either(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

// place returns the value of the rest of a sum at the point where a location is to cancel it.
func (d *drawer) place(r *route, row int) float64 {
	low, high := d.read(r.others, d.x, r.data.lowRow), d.read(r.others, d.x, r.data.highRow)
	if d.implicit.has(r.slot) && (d.bounds.Lower[r.slot] == 0 || d.chance(smallBesideOther)) {
		return d.sign(even) * (high - low) * math.Pow(r.data.distinct, -2*d.random.Float64())
	}
	if r.slight {
		return d.sign(even) * (high - low) * math.Pow(r.data.distinct, -math.Sqrt(d.random.Float64()))
	}
	if d.chance(either(r.pole, poleOutsideData, outsideData)) {
		if d.chance(even) {
			low, high = high, low
		}
		return high + (high-low)*math.Exp(outsideSD*d.random.NormFloat64()+outsideMean)
	}
	return d.read(r.others, d.x, row) + (high-low)/r.data.distinct*d.random.NormFloat64()
}

// across returns the parameter for which the anchor changes by so much from one end of the data to the other.
func (d *drawer) across(r *route, change float64) float64 {
	return d.solve(r, change, r.data.highRow, r.data.lowRow)
}

// solve undoes a route's steps, so that its last has the target value at row; or, unless from is -1, that much more than at row from.
func (d *drawer) solve(r *route, target float64, row, from int) float64 {
	for _, s := range slices.Backward(r.steps) {
		switch s.op {
		case graph.Mul:
			factor := d.read(s.sibling, d.x, row)
			if s.laned && from >= 0 {
				factor, from = factor-d.read(s.sibling, d.x, from), -1
			}
			target /= factor
		case graph.Add:
			// Where the other term is drawn later, or serves elsewhere, it is better to stay small beside it.
			other := d.read(s.sibling, d.x, row)
			if d.random != nil && len(s.sibling) > 1 && other != 0 && d.chance(smallBesideOther) {
				target = other * smallFraction * d.random.NormFloat64()
			} else {
				target -= other
			}
		case graph.Pow:
			target = math.Sqrt(math.Abs(target))
		default:
			target = s.op.Info().Inverse(target)
		}
	}
	return target
}

func indicator(condition bool) float64 { return either(condition, 1, 0) }
