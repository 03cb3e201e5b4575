package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
)

// A gradientTerrain moves about any F, by its values and gradients alone.
type gradientTerrain struct {
	*walker
	*meter
	*local.LBFGS
	estimator *engine.Estimator

	heat        float64 // the temperature at which an anneal leaves its basin one time in three
	last        moveKind
	wins        [3]int  // by kind of move
	from        float64 // the F that the last move left
	turn        []int
	point, best []float64
	root        []float64
	line        []sample
}

type moveKind uint8

const (
	redrawn moveKind = iota
	kicked
	scanned
)

// A meter evaluates F and counts the cost.
type meter struct {
	sum     *engine.Sum
	perCall float64
	used    local.Tally
}

func (m *meter) eval(grad, x []float64) float64 {
	if m.used.Work += m.perCall / 2; grad != nil {
		m.used.Work += m.perCall / 2
		m.used.Gradients += int64(m.sum.Rows().Count)
	}
	return m.sum.Eval(grad, x)
}

func (s *search) newDescent(newEvaluator func() engine.Evaluator, rows engine.Rows, units []float64, workers int) (*local.LBFGS, *meter) {
	m := &meter{sum: engine.NewSum(newEvaluator, rows, s.Dim, workers), perCall: s.Cost(rows.Count)}
	// A longer memory saves evaluations, and pays while it costs less than one.
	pairCost := 20 + 0.15*float64(s.Dim)
	if s.Dim > 1000 {
		pairCost *= 5 // the pairs no longer fit the cache
	}
	history := min(max(int(0.3*m.perCall/pairCost), 5, 30-s.Dim), 2*s.Dim+4, 60)
	d := local.NewLBFGS(m.eval, s.Bounds, units, history)
	d.Floor = 1e-3 * s.size
	return d, m
}

func (w *walker) newGradientTerrain(rows engine.Rows) *gradientTerrain {
	t := &gradientTerrain{walker: w, point: memory.Aligned(w.Dim), best: memory.Aligned(w.Dim), root: memory.Aligned(w.Dim)}
	t.LBFGS, t.meter = w.newDescent(w.evaluator, rows, w.units, 1)
	if t.Stop = w.stopped; rows.Count == w.N && w.Progress != nil && w.Scales == nil {
		t.Watch = w.improved
	}
	w.diary.follow(t.LBFGS, t.meter)
	w.choose(rows)
	return t
}

func (t *gradientTerrain) lore() lore { return lore{t.turn, t.heat, t.wins, t.LearntMetric()} }

func (t *gradientTerrain) recall(l lore) {
	t.turn, t.heat, t.wins = l.Turn, l.Heat, l.Wins
	t.SetMetric(l.Metric)
}

func (t *gradientTerrain) tally() local.Tally {
	tally := t.used
	add(&tally, t.LBFGS.Tally)
	if t.probe.Residuals != nil {
		tally.Work += t.probe.Work()
	}
	if t.estimator != nil {
		add(&tally, local.Tally{Gradients: t.estimator.Evaluations, Work: float64(t.estimator.Evaluations) * t.perCall / float64(t.among)})
	}
	return tally
}

func (t *gradientTerrain) settle(x []float64, goal local.Goal) local.Outcome {
	outcome := t.Descend(x, goal)
	switch returned := math.Abs(outcome.F-t.from) <= 1e4*t.resolution(t.from); {
	case t.last == kicked && returned:
		t.heat *= 1.5 // too low to leave the basin
	case t.last == kicked:
		t.heat /= 2
	}
	if outcome.F < t.from-1e4*t.resolution(t.from) {
		t.wins[t.last]++
	}
	t.last = redrawn
	return outcome
}

// wanders is false where scans do most of the good: there F is a sum of parts, and a chain that
// took worse values in each would never have them all at their best.
func (t *gradientTerrain) wanders() bool {
	return t.wins[scanned] == 0 || t.wins[kicked] > 2*t.wins[scanned]
}

func (t *gradientTerrain) patience() int {
	switch {
	case t.isLarge():
		return 8
	case t.isCluster():
		return 12 + 4*min(len(t.groups), 100)
	}
	return 12 + 3*min(len(t.groups), 100)
}

func (t *gradientTerrain) misfits([]float64) bool { return false }

func (t *gradientTerrain) screened() int {
	if t.without(Screening) || t.isLarge() {
		return 1
	}
	return 32
}

// isCluster reports whether F is a function of groups such as atoms. A chain's funnel is then settled early, so more chains do better than longer ones.
func (s *search) isCluster() bool { return s.N == 1 && len(s.Groups) > 0 && len(s.Groups[0]) > 1 }

// isLarge reports whether a redraw of a few coordinates would be lost in the cost of a descent, so that only anneals are of use.
func (s *search) isLarge() bool {
	const manyCoordinates = 1000
	return s.Dim > manyCoordinates || s.N > 1 && !s.anchored() && s.Dim > manyParameters
}

func (t *gradientTerrain) begin(x []float64) {
	least, shrink := math.Inf(1), t.logUniform(0.1, 0.35)
	for try := 0; try < t.screened() || math.IsInf(least, 1) && try < 1000; try++ {
		t.drawAll(t.point)
		if t.isCluster() {
			// Groups that start scattered clump together loosely, so they start crowded.
			kernel.Combine(t.point, t.point, shrink, t.centre(), 1-shrink)
			t.confine(t.point)
		}
		if f := t.Value(t.point); f < least || try == 0 {
			least = f
			copy(x, t.point)
		}
	}
	t.Forget()
	if t.anchored() {
		for _, group := range t.groups {
			t.improve(x, group)
		}
	}
}

// centre returns the middle of the bounds, or the point nearest 0 where they are open.
func (t *gradientTerrain) centre() []float64 {
	for i := range t.best {
		if t.best[i] = (t.Bounds.Lower[i] + t.Bounds.Upper[i]) / 2; !kernel.IsFinite(t.best[i]) {
			t.best[i] = t.Bounds.Clamp(i, 0)
		}
	}
	return t.best
}

// redraw gives params the best of several draws. For a crowd of linear ones, one draw is as good as another.
func (t *gradientTerrain) redraw(x []float64, params []int) {
	count := t.screened()
	if len(params) > manyLinear && slices.Equal(params, t.loose) {
		count = 1
	}
	t.bestOf(x, t.best, t.point, params, count, t.Value)
}

// improve redraws params, unless that only does worse.
func (t *gradientTerrain) improve(x []float64, params []int) {
	copy(t.next, x)
	if t.redraw(x, params); t.Value(t.next) < t.Value(x) {
		copy(x, t.next)
	}
}

// complete draws the parameters that a least-squares stand-in left out.
func (t *gradientTerrain) complete(x []float64) {
	rest := slices.DeleteFunc(slices.Clone(t.all), func(slot int) bool { return slices.Contains(t.form.Fitted, slot) })
	if len(rest) > 0 {
		t.improve(x, rest)
	}
}

func (t *gradientTerrain) move(x []float64, f float64) bool {
	kicks := 0.3
	t.from, t.last = f, redrawn
	switch {
	case t.without(Redraws) || t.isLarge():
		kicks = 1
	case !t.anchored() && (len(t.groups[0]) > 1 || t.wins[kicked] > 2*t.wins[scanned]+2):
		kicks = 0.7
	}
	if t.chance(kicks) {
		t.kick(x, f)
		return true
	}
	group := t.groups[t.nextOf(&t.turn, len(t.groups))]
	switch {
	case t.anchored() && t.chance(min(0.2, 1.6/float64(len(t.groups)))): // it costs a redraw of every group
		t.begin(x)
	case len(group) == 1 && !t.anchored() && t.chance(0.75):
		t.last = scanned
		return t.scan(x, group[0])
	case !t.anchored() && (len(group) == 1 || t.chance(0.1)):
		t.jump(x)
	case !t.anchored() && t.chance(0.8):
		t.relocate(x, group)
	default:
		t.redraw(x, group)
	}
	return true
}

// relocate finds a vacancy beside the other groups, and moves into it the one that loses least by going.
func (t *gradientTerrain) relocate(x []float64, group []int) {
	peer := func() []int { return t.groups[t.random.IntN(len(t.groups))] }
	least, site := math.Inf(1), t.root[:len(group)]
	try := func(mover []int, place func(k int) float64) {
		copy(t.point, x)
		for k, i := range mover {
			t.point[i] = place(k)
		}
		t.Bounds.Project(t.point)
		if f := t.Value(t.point); f < least {
			least = f
			copy(t.best, t.point)
		}
	}
	copy(t.best, x)
	for range t.screened() {
		// The step from one group to another, the shortest of a few, sets the scale.
		host, step := peer(), math.Inf(1)
		for range min(len(t.groups), 12) {
			if next := peer(); len(next) == len(host) && next[0] != host[0] {
				step = min(step, distance(x, host, next))
			}
		}
		if len(host) == len(group) && host[0] != group[0] && kernel.IsFinite(step) {
			for k := range site {
				site[k] = t.random.NormFloat64()
			}
			step /= math.Sqrt(kernel.Dot(site, site))
			try(group, func(k int) float64 { return x[host[k]] + step*site[k] })
		}
	}
	for k, i := range group {
		site[k] = t.best[i]
	}
	for range t.screened() / 2 {
		if mover := peer(); len(mover) == len(group) {
			try(mover, func(k int) float64 { return site[k] })
		}
	}
	copy(x, t.best)
}

func distance(x []float64, a, b []int) (length float64) {
	for k := range a {
		length += (x[a[k]] - x[b[k]]) * (x[a[k]] - x[b[k]])
	}
	return math.Sqrt(length)
}

// jump moves a few coordinates at once, by a distance of any order.
func (t *gradientTerrain) jump(x []float64) {
	reach := t.logUniform(0.003, 1)
	for range 2 + t.random.IntN(2) {
		for _, i := range t.groups[t.random.IntN(len(t.groups))] {
			x[i] += reach * t.span(x, i) * t.random.NormFloat64()
		}
	}
	t.Bounds.Reflect(x)
}

// span is how far a coordinate might sensibly go.
func (t *gradientTerrain) span(x []float64, i int) float64 {
	if width := t.Bounds.Upper[i] - t.Bounds.Lower[i]; !math.IsInf(width, 0) {
		return width / 2
	}
	return 3 * max(math.Abs(x[i]), t.units[i])
}

type sample struct{ at, value float64 }

// scan looks along one coordinate, and moves it to the lowest other dip that it finds there.
func (t *gradientTerrain) scan(x []float64, i int) bool {
	const refined = 3
	old, count := x[i], 3*t.screened()/2+2
	reach := 2 * t.span(x, i)
	if t.chance(0.3) {
		reach *= t.logUniform(0.01, 1)
	}
	low, high := max(old-reach, t.Bounds.Lower[i]), min(old+reach, t.Bounds.Upper[i])
	gap, offset := (high-low)/float64(count), t.random.Float64()
	at := func(v float64) sample {
		copy(t.point, x)
		if t.point[i] = v; len(t.Bounds.Ordered)+len(t.Bounds.Simplexes) > 0 {
			t.Bounds.Project(t.point)
		}
		return sample{v, t.Value(t.point)}
	}
	line := append(t.line[:0], sample{low, math.Inf(1)})
	for k := range count {
		line = append(line, at(low+gap*(float64(k)+offset)))
	}
	line = append(line, sample{high, math.Inf(1)})
	var dips []sample
	for k := 1; k <= count; k++ {
		left, dip, right := line[k-1].value, line[k], line[k+1].value
		if dip.value < left && dip.value <= right && math.Abs(dip.at-old) > gap {
			if bend := left - 2*dip.value + right; kernel.IsFinite(bend) { // the bottom of a parabola
				dip = sample{dip.at + gap*(left-right)/(2*bend), dip.value - (left-right)*(left-right)/(8*bend)}
			}
			dips = append(dips, dip)
		}
	}
	if t.line = line; dips == nil {
		return false
	}
	lower := func(a, b sample) int { return cmp.Compare(a.value, b.value) }
	slices.SortFunc(dips, lower)
	dips = dips[:min(len(dips), refined)]
	for k := range dips {
		dips[k] = at(dips[k].at)
	}
	x[i] = slices.MinFunc(dips, lower).at
	t.Bounds.Project(x)
	return true
}

// kick is a short, hot Langevin anneal in the metric that the descents have learnt.
func (t *gradientTerrain) kick(x []float64, f float64) {
	const size = 0.3
	metric := t.Metric()
	kernel.Sqrt(t.root, metric)
	if t.heat == 0 {
		t.heat = min(t.size, math.Abs(f)+1e-3*t.size) / float64(t.Dim) / 3
	}
	t.heat = min(t.heat, 1e3*t.size)
	if t.estimator == nil {
		t.end.Plan = t.plan(t.among, max(64, int(2*math.Sqrt(float64(t.among))), t.Dim/4), func() bool { return t.isNoisy(x, size) })
		t.estimator = engine.NewEstimator(t.end.Plan, t.sum, t.Dim, t.batches)
	}
	t.estimator.Restart()
	t.last = kicked
	hot := t.heat * t.logUniform(0.5, 2)
	// A steep wall would throw the chain far, so the drift is held to a few times the noise.
	limit := 3 * math.Sqrt(2*hot*float64(t.Dim)/size)
	steps := 2
	if t.chance(0.15) || t.estimator.Method != engine.GLD {
		steps = int(t.logUniform(3, 16))
	}
	t.anneal(x, steps, size, hot, hot/2, func(pull, shake, x []float64, _ float64) bool {
		t.LBFGS.Steps++
		value := t.estimator.Estimate(pull, x)
		kernel.Mul(pull, pull, t.root)
		length := math.Sqrt(kernel.Dot(pull, pull))
		kernel.Mul(pull, pull, t.root)
		kernel.Affine(pull, pull, min(1, limit/length), 0)
		kernel.Mul(shake, shake, t.root)
		return kernel.IsFinite(value + length)
	})
}

// isNoisy reports whether the gradients of two batches differ by more than the thermal noise of a step would hide.
func (t *gradientTerrain) isNoisy(x []float64, size float64) bool {
	batches := engine.NewBatches(t.sum.Rows(), max(64, int(2*math.Sqrt(float64(t.among))), t.Dim/4), t.batches)
	t.sum.Pick(batches.Draw()).Eval(t.point, x)
	t.sum.Pick(batches.Draw()).Eval(t.best, x)
	kernel.Sub(t.point, t.point, t.best)
	kernel.Mul(t.point, t.point, t.root)
	return size*kernel.Dot(t.point, t.point)/2 > 2*t.heat*float64(t.Dim)
}
