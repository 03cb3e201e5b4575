package mixed

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/region"
)

// thin returns the rows that chains explore on. With many, it keeps those of a random share of every grouping.
func (m *Model) thin(random *rand.Rand) []int {
	const wanted, fewestMembers, shrink, least = 1500, 60, 0.85, 1e-5
	lots, rows := make([]float64, m.rows), make([]int, m.rows)
	for row := range rows {
		rows[row], lots[row] = row, random.Float64()
	}
	if m.rows <= 2*wanted {
		return rows
	}
	// A member has the lot of its first row, which its fellows share; a row has the worst of its members' that count.
	worst := make([]float64, m.rows)
	for _, members := range m.members[:m.effects] {
		firsts := slices.Repeat([]int{-1}, m.dim)
		safe := fewestMembers / float64(len(linalg.Distinct(members, m.dim)))
		for row, slot := range members {
			if firsts[slot] < 0 {
				firsts[slot] = row
			}
			if lot := lots[firsts[slot]]; lot > safe {
				worst[row] = max(worst[row], lot)
			}
		}
	}
	for share := 1.0; len(rows) > wanted && share > least; share *= shrink {
		rows = slices.DeleteFunc(rows, func(row int) bool { return worst[row] > share })
	}
	share := 2 * wanted / float64(len(rows))
	return slices.DeleteFunc(rows, func(int) bool { return random.Float64() > share })
}

// complete gives a value to each fixed parameter that is NaN. A noise suits the rows with all effects at 0,
// and a scale is such that the rows of a member tell about so many times as much of it as its prior does.
func (l *marginal) complete(fixed []float64, bounds *region.Region, telling float64) {
	var open []int
	for i, v := range fixed {
		switch {
		case !math.IsNaN(v):
		case slices.Contains(l.model.Correlations, l.model.Fixed[i]):
			fixed[i] = bounds.Clamp(i, 0)
		default:
			fixed[i], open = bounds.Clamp(i, 1), append(open, i)
		}
	}
	w, p := l.workers[0], l.parts[0]
	const mostRows = 512
	var rows vm.Batch
	list := make([]int, min(p.batch.Len(), mostRows))
	for k := range list {
		list[k] = p.batch.Row(k)
	}
	rows.List(list, l.model.rows)
	atCentre := func() [][]float64 {
		w.take(p, fixed)
		clear(w.node)
		w.setEffects(w.node)
		return w.run(termsAndDerivatives, &rows)
	}
	var perMember []float64
	for _, members := range p.members[:l.model.effects] {
		perMember = append(perMember, float64(len(members))/float64(len(linalg.Distinct(members, len(p.z)))))
	}
	misfit := func() float64 { return kernel.Sum(atCentre()[0]) }
	mismatch := func() (sum float64) {
		lanes := atCentre()[1+l.model.effects:]
		for k, pair := range l.model.pairs {
			if kernel.Abs(lanes[k], lanes[k]); pair[0] == pair[1] && kernel.Sum(lanes[k]) != 0 {
				sum += math.Abs(math.Log(kernel.Sum(lanes[k]) / float64(len(list)) * perMember[pair[0]] / telling))
			}
		}
		return sum
	}
	open = slices.DeleteFunc(open, func(i int) bool { return scan(fixed, i, bounds, misfit) })
	for _, i := range open {
		scan(fixed, i, bounds, mismatch)
	}
}

// scan tries sizes of all orders for one parameter, and their logarithms, and keeps the one that costs least. It reports whether that mattered.
func scan(fixed []float64, i int, bounds *region.Region, cost func() float64) (matters bool) {
	const decades, stride = 15, 1.0
	best, least := fixed[i], cost()
	first := least
	try := func(v float64) {
		fixed[i] = bounds.Clamp(i, v)
		c := cost()
		if matters = matters || kernel.IsFinite(c) && c != first; kernel.IsFinite(c) && !(c >= least) {
			best, least = fixed[i], c
		}
	}
	for power := -decades * math.Ln10; power <= decades*math.Ln10; power += stride * math.Ln10 {
		if try(math.Exp(power)); bounds.Lower[i] < 0 {
			try(power)
		}
	}
	for step := stride * math.Ln10 / 2; step > 0.1; step /= 2 {
		centre := best
		for _, change := range [...]float64{step, -step} {
			if try(centre * math.Exp(change)); bounds.Lower[i] < 0 {
				try(centre + change)
			}
		}
	}
	fixed[i] = best
	return matters
}

// normalise returns directions, stretched so that the curvature along each is about 1.
func (l *marginal) normalise(directions [][]float64, fixed []float64, bounds *region.Region) (axes [][]float64) {
	const tries, slack, mostChange, probe = 8, 3, 100, 0.3
	centre, grad, point := make([]float64, len(fixed)), make([]float64, len(fixed)), make([]float64, len(fixed))
	l.eval(centre, fixed)
	for _, direction := range directions {
		axis, step := slices.Clone(direction), math.Copysign(probe, -kernel.Dot(direction, centre))
		for range tries {
			if kernel.AddScaled(point, axis, step, fixed); bounds.Outside(point) >= 0 {
				step = -step
				kernel.AddScaled(point, axis, step, fixed)
			}
			stretch := 1.0 / slack / slack
			if bounds.Outside(point) < 0 && kernel.IsFinite(l.eval(grad, point)+kernel.Sum(grad)) {
				curvature := math.Abs((kernel.Dot(grad, axis) - kernel.Dot(centre, axis)) / step)
				if curvature == 0 {
					break
				}
				stretch = min(max(1/math.Sqrt(curvature), 1.0/mostChange), mostChange)
			}
			if kernel.Affine(axis, axis, stretch, 0); stretch < slack && stretch > 1.0/slack {
				break
			}
		}
		axes = append(axes, axis)
	}
	return axes
}
