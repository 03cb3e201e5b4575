package landscape

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/objective"
)

// A Drawer proposes values for parameters: by the form's guide where it has one, and else blindly.
type Drawer struct {
	*Landscape
	Random *rand.Rand
	// Selected is the number of rows that draws are made to suit.
	Selected int
	// All lists every parameter.
	All   []int
	probe objective.Probe
	sum   *engine.Sum // tells whether a draw is finite, where few are
	// isInfeasible says that a search for a foothold found no point that meets the constraints on the parameters alone.
	isInfeasible bool
	work         float64 // besides the probe's
}

// NewDrawer returns a drawer, whose rows are still to be selected.
func (l *Landscape) NewDrawer(random *rand.Rand) *Drawer {
	d := &Drawer{Landscape: l, Random: random, All: make([]int, l.Dim)}
	for i := range d.All {
		d.All[i] = i
	}
	if l.Form.Guided {
		d.probe = l.Form.NewProbe()
	}
	return d
}

// Select picks the rows.
func (d *Drawer) Select(rows engine.Rows) {
	d.Selected = rows.Count
	if d.Form.Guided {
		d.probe.Select(rows)
	}
}

// Work returns the estimated nanoseconds of the draws so far.
func (d *Drawer) Work() float64 {
	if !d.Form.Guided {
		return d.work
	}
	return d.work + d.probe.Work()
}

// Listen passes on to the guide what the rest of the model leaves for a periodic block.
func (d *Drawer) Listen(block int, residuals []float64) { d.probe.Listen(block, residuals) }

// Chance returns true with probability p.
func (d *Drawer) Chance(p float64) bool { return d.Random.Float64() < p }

// LogUniform draws from low to high, evenly in the logarithm.
func (d *Drawer) LogUniform(low, high float64) float64 {
	return low * math.Exp(d.Random.Float64()*math.Log(high/low))
}

// DrawAll replaces x with a point within the bounds.
func (d *Drawer) DrawAll(x []float64) {
	d.drawEach(x)
	d.Confine(x)
	if d.foothold != nil {
		d.retreat(x)
	}
}

func (d *Drawer) drawEach(x []float64) {
	const groupsStartAlike = 0.8
	if nested := d.Form.Nested; nested != nil {
		nested.Start(x, d.Random.IntN(nested.Starts), d.Random)
		return
	}
	if !d.Form.Guided {
		d.scatter(x, d.All)
		return
	}
	// Each term gets its own place, and is drawn after what it shares with the others.
	for slot := range x {
		x[slot] = d.Bounds.Clamp(slot, magnitude(d.Form, slot))
	}
	// Of very many groups that are drawn apart, one is sure to overflow.
	drawn := 0
	if d.HasManyGroups() {
		d.drawAlike(x, func(shape []int) { d.Draw(x, shape) })
		drawn = len(d.Form.Blocks)
	}
	for _, block := range d.Form.Blocks[drawn:] {
		d.Draw(x, block.Shape)
	}
	looseTogether := len(d.Loose) > fewLinear
	for _, part := range d.Parts[drawn:] {
		if !looseTogether || !d.isLoose(part[0]) {
			d.Draw(x, part)
		}
	}
	if looseTogether {
		d.Draw(x, d.Loose)
	}
	if drawn == 0 && d.Chance(groupsStartAlike) {
		d.drawAlike(x, func([]int) {})
	}
}

// drawAlike draws the first block that plays each part, and copies it to the other groups.
func (d *Drawer) drawAlike(x []float64, draw func(shape []int)) {
	firsts := map[[2]int][]int{} // by role and length
	for _, block := range d.Form.Blocks {
		if key := [2]int{block.Role, len(block.Shape)}; firsts[key] == nil || block.Role == 0 {
			firsts[key] = block.Shape
			draw(block.Shape)
		} else {
			d.Copy(x, block.Shape, x, firsts[key])
		}
	}
}

// Imitate gives a block the shape of the next, counting round from first, that plays its part for another group.
func (d *Drawer) Imitate(x []float64, block *objective.Block, first int) {
	blocks := d.Form.Blocks
	for i := 0; block.Role != 0 && i < len(blocks); i++ {
		if other := &blocks[(first+i)%len(blocks)]; other.Role == block.Role && len(other.Shape) == len(block.Shape) {
			d.Copy(x, block.Shape, x, other.Shape)
			return
		}
	}
}

// Copy gives some parameters of x the values that as many others have in a source, as far as their limits allow.
func (d *Drawer) Copy(x []float64, params []int, source []float64, others []int) {
	for k, slot := range params {
		x[slot] = d.Bounds.Clamp(slot, source[others[k]])
	}
}

// Draw gives some parameters new values.
func (d *Drawer) Draw(x []float64, params []int) { d.DrawNear(x, params, d.Random.IntN(d.Selected)) }

// DrawNear is Draw with any position near a selected row.
func (d *Drawer) DrawNear(x []float64, params []int, focus int) {
	if d.Form.Guided {
		d.probe.Draw(x, params, focus, d.Random)
	} else {
		d.scatter(x, params)
	}
}

// scatter draws evenly between bounds; without them, on one random scale or on many.
func (d *Drawer) scatter(x []float64, params []int) {
	const drawCost = 10
	d.work += drawCost * float64(len(params))
	const mixedScales, leastWeight = 0.5, 0.05
	decades := [...]float64{1, 1, 3, 6}[d.Random.IntN(4)]
	anyScale := func() float64 { return math.Exp(math.Ln10 * decades * (2*d.Random.Float64() - 1)) }
	scale := anyScale()
	mixed := d.Chance(mixedScales) && decades > 1
	if d.Dim > manyParameters {
		scale, mixed = d.LogUniform(leastWeight, 1), false
	}
	for _, i := range params {
		if mixed {
			scale = anyScale()
		}
		if d.Form.Weighted {
			scale = d.Form.Magnitudes[i]
		}
		lower, upper, v := d.Bounds.Lower[i], d.Bounds.Upper[i], scale*d.Random.NormFloat64()
		switch {
		case !math.IsInf(upper-lower, 0):
			x[i] = lower + (upper-lower)*d.Random.Float64()
		case !math.IsInf(lower, 0):
			x[i] = max(lower, min(0, lower+scale)) + math.Abs(v)
		case !math.IsInf(upper, 0):
			x[i] = min(upper, max(0, upper-scale)) - math.Abs(v)
		default:
			x[i] = v
		}
	}
}

// Confine brings x within the bounds. Terms that are out of order change places whole, which keeps what they fit.
func (l *Landscape) Confine(x []float64) {
	for pass, sorted := 0, false; pass < len(l.Bounds.Ordered) && !sorted; pass++ {
		sorted = true
		for _, pair := range l.Bounds.Ordered {
			if x[pair[0]] > x[pair[1]] {
				l.exchange(x, pair[0], pair[1])
				sorted = false
			}
		}
	}
	l.Bounds.Project(x)
}

func (l *Landscape) exchange(x []float64, i, j int) {
	a, b := l.PartOf[i], l.PartOf[j]
	if len(a) != len(b) || slices.Index(a, i) != slices.Index(b, j) {
		a, b = []int{i}, []int{j}
	}
	Swap(x, a, b)
}

// Swap exchanges the values of two lists of parameters.
func Swap(x []float64, a, b []int) {
	for k := range a {
		x[a[k]], x[b[k]] = x[b[k]], x[a[k]]
	}
}
