package landscape

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// Where F is finite at few random points or none, the survey finds a foothold in earnest, and draws set out from there.

// seekFoothold returns a point at which the sum is finite, or nil.
func (d *Drawer) seekFoothold(sum *engine.Sum) []float64 {
	const attempts, mostWork, mostTries = 12, 2e8, 4000
	x := make([]float64, d.Dim)
	edge := d.NewEdge(d.Form, sum.Rows(), d.unitsSoFar(), nil)
	tries := int(min(mostWork/attempts/d.Cost(sum.Rows().Count), mostTries))
	d.isInfeasible = edge != nil && d.Form.Lopsided
	for attempt := range attempts {
		d.DrawAll(x)
		if neutral := [...]float64{0.5, 1, 0.01, 0}; attempt < len(neutral) {
			kernel.Fill(x, neutral[attempt])
			d.Bounds.Project(x)
			d.FromPlain(x)
		}
		if edge != nil && edge.Restore(x) {
			d.isInfeasible = false
			d.stepInside(sum, edge, x)
		}
		if d.gatherRows(sum, x, tries) {
			return x
		}
	}
	return nil
}

// stepInside averages x, which meets the constraints, with other such points until F is finite, as it may not be on the very edge.
func (d *Drawer) stepInside(sum *engine.Sum, edge *Edge, x []float64) {
	const others = 8
	other := make([]float64, d.Dim)
	for count := 1.0; count <= others; count++ {
		d.DrawAll(other)
		if edge.Restore(other) {
			kernel.Combine(other, other, 1/(count+1), x, count/(count+1))
			d.Bounds.Project(other)
			if kernel.IsFinite(sum.Eval(nil, other)) || !kernel.IsFinite(sum.Eval(nil, x)) && edge.Restore(other) {
				copy(x, other)
			}
		}
	}
}

// gatherRows changes x until one more row is finite, and the rows before it still are; and so on. It reports whether it won them all.
func (d *Drawer) gatherRows(sum *engine.Sum, x []float64, tries int) bool {
	rows, trial := sum.Rows(), make([]float64, d.Dim)
	isFinite := func(first, count int, x []float64) bool {
		return count == 0 || kernel.IsFinite(sum.Pick(rows.Part(first, count)).Eval(nil, x))
	}
	for won := 0; ; tries-- {
		for won < rows.Count && isFinite(won, 1, x) {
			won++
		}
		if won == rows.Count || tries <= 0 {
			return kernel.IsFinite(sum.Eval(nil, x))
		}
		copy(trial, x)
		d.vary(trial)
		// A change that loses nothing is kept at times, since a row may need several.
		const drifts = 0.3
		if (isFinite(won, 1, trial) || d.Chance(drifts)) && isFinite(0, won, trial) {
			copy(x, trial)
		}
	}
}

// vary changes a few plain parameters of z: to what a draw suggests, to a fraction, by a little, or to a number of any size.
func (d *Drawer) vary(z []float64) {
	const another, decades, finest = 0.4, 10, 1e-6
	drawn := slices.Clone(z)
	d.Draw(drawn, d.Parts[d.Random.IntN(len(d.Parts))])
	if d.Chance(another) {
		copy(z, drawn)
		d.Confine(z)
		return
	}
	d.ToPlain(z)
	for more := true; more; more = d.Chance(another) {
		i := d.Random.IntN(d.Dim)
		switch d.Random.IntN(3) {
		case 0:
			z[i] = d.Random.Float64()
		case 1:
			z[i] *= 1 + d.LogUniform(finest, 1)*d.Random.NormFloat64()
		default:
			z[i] = math.Copysign(math.Pow(10, decades*(2*d.Random.Float64()-1)), d.Random.NormFloat64())
		}
	}
	d.Bounds.Project(z)
	d.FromPlain(z)
}

// A foothold is a point at which F is finite on some rows.
type foothold struct {
	x    []float64
	rows engine.Rows
}

// retreat replaces a draw at which F is not finite by the foothold, moved as far towards it, a coordinate at a time, as F allows.
func (d *Drawer) retreat(drawn []float64) {
	const mostMoved, tries, shrink = 50, 4, 0.3
	if d.sum == nil {
		d.sum = d.NewSum(d.foothold.rows)
	}
	isFinite := func(x []float64) bool {
		d.work += d.Cost(d.foothold.rows.Count) / 2
		return kernel.IsFinite(d.sum.Eval(nil, x))
	}
	if isFinite(drawn) {
		return
	}
	x, trial := slices.Clone(d.foothold.x), make([]float64, d.Dim)
	for _, i := range d.Random.Perm(d.Dim)[:min(d.Dim, mostMoved)] {
		for try, share := 0, 1.0; try < tries; try, share = try+1, share*shrink {
			copy(trial, x)
			trial[i] += share * (drawn[i] - x[i])
			d.Bounds.Project(trial)
			if isFinite(trial) {
				copy(x, trial)
				break
			}
		}
	}
	copy(drawn, x)
}
