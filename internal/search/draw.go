package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/objective"
)

// A drawer proposes values for parameters: from the model's anchors where it has them, and else blindly.
type drawer struct {
	*search
	random *rand.Rand
	probe  objective.Probe // nil without a form
	among  int             // rows that the probe has selected
	all    []int
}

func (s *search) newDrawer(random *rand.Rand) *drawer {
	d := &drawer{search: s, random: random, all: make([]int, s.Dim)}
	for i := range d.all {
		d.all[i] = i
	}
	if s.form != nil && s.form.NewProbe != nil {
		d.probe = s.form.NewProbe()
	}
	return d
}

func (d *drawer) choose(rows engine.Rows) {
	if d.among = rows.Count; d.probe.Residuals != nil {
		d.probe.Select(rows)
	}
}

func (d *drawer) chance(p float64) bool { return d.random.Float64() < p }

// logUniform draws from low to high, evenly in the logarithm.
func (d *drawer) logUniform(low, high float64) float64 {
	return low * math.Exp(d.random.Float64()*math.Log(high/low))
}

func (d *drawer) drawAll(x []float64) {
	if !d.anchored() {
		d.scatter(x, d.all)
	} else {
		// Each term gets its own place, and is drawn after what it shares with the others.
		for _, slot := range d.all {
			x[slot] = d.Bounds.Clamp(slot, 1)
		}
		for _, block := range d.form.Blocks {
			d.draw(x, block.Shape)
		}
		for _, group := range d.groups {
			if len(d.loose) <= fewLinear || !slices.Contains(d.loose, group[0]) {
				d.draw(x, group)
			}
		}
		if len(d.loose) > fewLinear {
			d.draw(x, d.loose)
		}
		// Groups of rows are mostly alike, so they mostly start so.
		for b, pooled := 0, d.chance(0.8); b < len(d.form.Blocks) && pooled; b++ {
			d.imitate(x, &d.form.Blocks[b], 0)
		}
	}
	d.confine(x)
}

// imitate gives a block the shape of the next, counting round from first, that plays its part for another group.
func (d *drawer) imitate(x []float64, block *objective.Block, first int) {
	blocks := d.form.Blocks
	for i := 0; block.Role != 0 && i < len(blocks); i++ {
		if other := &blocks[(first+i)%len(blocks)]; other.Role == block.Role && len(other.Shape) == len(block.Shape) {
			for k, slot := range block.Shape {
				x[slot] = d.Bounds.Clamp(slot, x[other.Shape[k]])
			}
			return
		}
	}
}

func (d *drawer) draw(x []float64, params []int) { d.drawNear(x, params, d.random.IntN(d.among)) }

func (d *drawer) drawNear(x []float64, params []int, focus int) {
	if d.anchored() {
		d.probe.Draw(x, params, focus, d.random)
	} else {
		d.scatter(x, params)
	}
}

// manyParameters is where a model is taken to be a classifier, a network or a factorisation, with weights near 0.
const manyParameters = 100

// scatter draws evenly between bounds; without them, on one random scale or on many.
func (d *drawer) scatter(x []float64, params []int) {
	decades := [...]float64{1, 1, 3, 6}[d.random.IntN(4)]
	scale, mixed := math.Pow(10, decades*(2*d.random.Float64()-1)), d.chance(0.5)
	if d.Dim > manyParameters {
		scale, mixed = d.logUniform(0.05, 1), false
	}
	for _, i := range params {
		lower, upper, size := d.Bounds.Lower[i], d.Bounds.Upper[i], scale
		if mixed && decades > 1 {
			size = math.Pow(10, decades*(2*d.random.Float64()-1))
		}
		switch v := size * d.random.NormFloat64(); {
		case !math.IsInf(upper-lower, 0):
			x[i] = lower + (upper-lower)*d.random.Float64()
		case !math.IsInf(lower, 0):
			x[i] = max(lower, min(0, lower+size)) + math.Abs(v)
		case !math.IsInf(upper, 0):
			x[i] = min(upper, max(0, upper-size)) - math.Abs(v)
		default:
			x[i] = v
		}
	}
}

// confine brings x within the bounds. Terms that are out of order change places whole, which keeps what they fit.
func (d *drawer) confine(x []float64) {
	for pass, sorted := 0, false; pass < len(d.Bounds.Ordered) && !sorted; pass++ {
		sorted = true
		for _, pair := range d.Bounds.Ordered {
			if x[pair[0]] > x[pair[1]] {
				d.exchange(x, pair[0], pair[1])
				sorted = false
			}
		}
	}
	d.Bounds.Project(x)
}

func (d *drawer) exchange(x []float64, i, j int) {
	a, b := d.groupOf[i], d.groupOf[j]
	if len(a) != len(b) || slices.Index(a, i) != slices.Index(b, j) {
		a, b = []int{i}, []int{j}
	}
	swap(x, a, b)
}

func swap(x []float64, a, b []int) {
	for k := range a {
		x[a[k]], x[b[k]] = x[b[k]], x[a[k]]
	}
}
