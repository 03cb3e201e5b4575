package mixed

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/region"
)

// A start has a point at which a member's rows tell little of it, and one at which they tell much.
type start struct{ vague, informative []float64 }

// prepareStarts completes the first, which sets the frame, and leaves the others until they are wanted.
func (j *job) prepareStarts() {
	const vague, informative = 1, 100 // as much as the prior does
	var busy sync.Mutex
	l := j.newRough(j.first.components, 1)
	for _, point := range slices.Concat(j.Minima, j.Guesses) {
		j.starts = append(j.starts, sync.OnceValue(func() start {
			busy.Lock()
			defer busy.Unlock()
			s := start{slices.Clone(point), slices.Clone(point)}
			l.complete(s.vague, j.ratios(point), vague)
			l.complete(s.informative, j.ratios(point), informative)
			return s
		}))
	}
	x := make([]float64, len(j.Fixed))
	j.starts[0]().between(x, 0.5)
	j.bounds.Project(x)
	j.frame = j.newFrame(l, x)
}

// between sets x a share of the way from one point to the other, by factors where it can.
func (s start) between(x []float64, share float64) {
	for i, v := range s.vague {
		x[i] = v + share*(s.informative[i]-v)
		if v > 0 && s.informative[i] > 0 {
			x[i] = v * math.Pow(s.informative[i]/v, share)
		}
	}
}

// Typical returns a likely value of a fixed parameter.
func (j *job) Typical(place int) float64 {
	x := make([]float64, len(j.Fixed))
	j.starts[0]().between(x, 0.5)
	return x[place]
}

// Widens returns 1 for a fixed parameter that spreads some effects out as it grows, −1 for one that draws them in, and else 0.
func (j *job) Widens(place int) float64 {
	s := j.starts[0]()
	return float64(cmp.Compare(s.informative[place], s.vague[place]))
}

// drawStart puts x some standard errors from one of the population's minima or guesses, with scales of any size.
func (j *job) drawStart(x []float64, start int, random *rand.Rand) {
	const reach, least, most = 2, -0.2, 1.2
	j.starts[start]().between(x, least+(most-least)*random.Float64())
	stray := make([]float64, len(x))
	for _, i := range j.frame.places {
		stray[i] = reach * random.NormFloat64() * j.frame.units[i] / math.Sqrt(float64(j.first.count))
	}
	j.frame.Tangent(stray, nil)
	kernel.Add(x, x, stray)
	for _, i := range pick(j.placeOf, j.Correlations) {
		x[i] = random.Float64() - 0.5
	}
	j.bounds.Project(x)
}

// thin returns the rows that chains explore on. With many, it keeps those of a random share of every grouping.
func (m *Model) thin(random *rand.Rand) []int {
	const wanted, fewestMembers, shrink, least = 800, 60, 0.85, 1e-5
	lots, rows := make([]float64, m.rows), make([]int, m.rows)
	for row := range rows {
		rows[row], lots[row] = row, random.Float64()
	}
	if m.rows <= 2*wanted || m.joinsRows {
		return rows
	}
	// A member has the lot of its first row, which its fellows share; a row has the worst of its members' that count.
	worst := make([]float64, m.rows)
	for _, members := range m.members[:m.effects] {
		firsts := slices.Repeat([]int{-1}, m.dim)
		safe := fewestMembers / float64(len(linalg.Distinct(members, m.dim)))
		for row, slot := range members[:m.rows] {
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
func (l *marginal) complete(fixed []float64, ratios [][]int, informative float64) {
	bounds := l.model.bounds
	var open []int
	for i, v := range fixed {
		switch {
		case !math.IsNaN(v):
		case slices.Contains(l.model.Correlations, l.model.Fixed[i]):
			fixed[i] = bounds.Clamp(i, 0)
		case slices.Contains(l.model.shapes, l.model.Fixed[i]):
			const moderate = 5 // as degrees of freedom are
			fixed[i] = bounds.Clamp(i, moderate)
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
	type follower struct {
		place, leader int
		ratio         float64
	}
	var followers []follower
	atCentre := func() [][]float64 {
		for _, f := range followers {
			fixed[f.place] = bounds.Clamp(f.place, f.ratio*fixed[f.leader])
		}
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
			kernel.Abs(lanes[k], lanes[k])
			if pair[0] == pair[1] {
				const nothing = 1e-300
				sum += math.Abs(math.Log(max(kernel.Sum(lanes[k]), nothing) / float64(len(list)) * perMember[pair[0]] / informative))
			}
		}
		return sum
	}
	open = slices.DeleteFunc(open, func(i int) bool { return !l.model.isAbove(i) && scan(fixed, i, bounds, misfit) })
	for _, i := range open {
		scan(fixed, i, bounds, mismatch)
	}
	for _, places := range ratios {
		for _, i := range places[1:] {
			followers = append(followers, follower{i, places[0], fixed[i] / fixed[places[0]]})
		}
		scan(fixed, places[0], bounds, mismatch)
		atCentre()
	}
}

// isAbove reports whether a fixed parameter belongs to the distribution of some effects.
func (m *Model) isAbove(place int) bool {
	return slices.ContainsFunc(m.Families, func(f lower.Family) bool { return slices.Contains(f.Above, m.Fixed[place]) })
}

// ratios lists the sets of positive parameters of which the population shows only the ratios, as those of a beta distribution.
func (j *job) ratios(x []float64) (sets [][]int) {
	for _, family := range j.Families {
		places := slices.DeleteFunc(pick(j.placeOf, family.Above), func(i int) bool { return !(x[i] > 0) || j.bounds.Lower[i] != 0 || slices.Contains(j.Determined, i) })
		if len(places) > 0 && j.hasExcess {
			sets = append(sets, places)
		}
	}
	return sets
}

// scan tries sizes of all orders for one parameter, and their logarithms, and keeps the one that costs least. It reports whether that mattered.
func scan(fixed []float64, i int, bounds *region.Region, cost func() float64) (matters bool) {
	const decades, stride = 15, 1.0
	best, least := fixed[i], cost()
	first := least
	try := func(v float64) {
		fixed[i] = bounds.Clamp(i, v)
		c := cost()
		matters = matters || kernel.IsFinite(c) && c != first
		if kernel.IsFinite(c) && !(c >= least) {
			best, least = fixed[i], c
		}
	}
	for power := -decades * math.Ln10; power <= decades*math.Ln10; power += stride * math.Ln10 {
		try(math.Exp(power))
		if bounds.Lower[i] < 0 {
			try(power)
		}
	}
	for step := stride * math.Ln10 / 2; step > 0.1; step /= 2 {
		centre := best
		for _, change := range [...]float64{step, -step} {
			try(centre * math.Exp(change))
			if bounds.Lower[i] < 0 {
				try(centre + change)
			}
		}
	}
	fixed[i] = best
	return matters
}
