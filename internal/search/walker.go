package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/polish"
	"github.com/langevin/langevin/internal/structure"
)

// A terrain is a way to move about F on some rows: by its residuals, or by its gradient alone.
type terrain interface {
	// begin replaces x with a promising start.
	begin(x []float64)
	// move takes x, a minimum of value f, out of its basin, and reports whether it found anywhere to go.
	move(x []float64, f float64) bool
	settle(x []float64, goal polish.Goal) polish.Outcome
	// patience is how many moves in a row may fail before a chain ends.
	patience() int
	// misfits reports whether x looks wrong in itself, which earns the chain more patience.
	misfits(x []float64) bool
	// wanders reports whether it pays to go on from a worse minimum at times.
	wanders() bool
	tally() polish.Tally
}

// A walker runs chains, one after another.
type walker struct {
	*drawer
	chain     int
	noise     *engine.Noise
	batches   kernel.Stream
	allowance float64
	effort    float64 // grows from 1 as chains fail to agree
	forebears []*end
	terrain   terrain
	end       *end

	trial, next, pull []float64
}

func (s *search) newWalker() *walker {
	return &walker{drawer: &drawer{search: s}, trial: memory.Aligned(s.Dim), next: memory.Aligned(s.Dim), pull: memory.Aligned(s.Dim)}
}

func (w *walker) spent() float64 {
	if w.terrain == nil {
		return w.end.Work
	}
	return w.end.Work + w.terrain.tally().Work
}

func (w *walker) stopped() bool { return w.halted.Load() || w.spent() > w.allowance }

// enter makes t the terrain, and counts the work done on the last.
func (w *walker) enter(t terrain) {
	if w.terrain != nil {
		add(&w.end.Tally, w.terrain.tally())
	}
	w.terrain = t
}

// run is one chain. With many rows it explores on a few of them, and goes on with those that all chains share.
func (w *walker) run(chain int, forebears []*end) *end {
	w.drawer = w.newDrawer(rand.New(rand.NewPCG(w.Seed, uint64(chain))))
	noise, batches := engine.Streams(w.Seed, chain)
	w.chain, w.noise, w.batches = chain, engine.NewNoise(w.Dim, noise), batches
	// Most chains stay short, which tries more funnels; one in four grows ever more patient.
	if w.effort = 1; chain%4 == 3 && !w.isCluster() {
		w.effort = min(float64(1+chain/4), 8)
	}
	w.allowance = w.budget / 4 * math.Sqrt(w.effort)
	w.end = &end{Minimum: Minimum{X: memory.Aligned(w.Dim)}, plan: engine.Plan{Method: engine.GLD}}

	rungs := []engine.Rows{w.rows}
	if w.Method != engine.GLD && w.rows.Count > 2*w.firstRows() {
		rungs = []engine.Rows{stratified(engine.Rows{Count: w.N}, w.firstRows(), w.random), w.rows}
	}
	x, fresh := w.end.X, len(forebears) == 0
	if w.forebears = forebears; !fresh {
		rungs, w.end.inherited = rungs[len(rungs)-1:], true
		copy(x, w.forebear(1.5).X)
	}
	// Where least squares only stands in for F, some chains do without it, in case it misleads.
	if fresh && w.form != nil && w.form.Statements > 0 && !w.exact() && chain%4 != 3 {
		w.enter(w.newResidualTerrain(rungs[0]))
		w.start(x)
		w.climb(x, 1)
		w.end.runnersUp, fresh = nil, false
	}
	for i, rows := range rungs {
		if w.exact() {
			w.enter(w.newResidualTerrain(rows))
		} else if t := w.newGradientTerrain(rows); !fresh && i == 0 && !w.end.inherited {
			w.enter(t)
			t.complete(x)
		} else {
			w.enter(t)
		}
		if fresh {
			w.start(x)
		}
		if w.end.runnersUp, fresh = nil, false; w.isLarge() && i < len(rungs)-1 {
			// With so many parameters a sample has minima of its own, and serves only as a warm start.
			w.terrain.settle(x, polish.Goal{Tolerance: 1e-4, Steps: 12, Beat: math.Inf(1)})
		} else {
			w.climb(x, 1/float64(1+3*i))
		}
	}
	w.allowance *= 1.5
	w.foldAliases(x)
	if chain == 0 {
		w.seekCollapse(x)
	}
	outcome := w.terrain.settle(x, polish.Goal{Tolerance: 1e-10, Steps: 10 * w.steps(), Beat: math.Inf(1)})
	w.end.F, w.end.converged, w.end.improper = outcome.F, outcome.Converged, w.collapses(x, outcome, 0)
	copy(w.trial, x)
	w.toPlain(w.trial)
	w.end.escaped = outcome.F < -hugeF || slices.ContainsFunc(w.trial, func(v float64) bool { return isExtreme(v, outcome.Converged) })
	w.improved(outcome.F)
	w.enter(nil)
	return w.end
}

// foldAliases lets chains agree where the rows' times are rounded, so that each alias of a frequency fits a little differently.
func (w *walker) foldAliases(x []float64) {
	if w.form == nil {
		return
	}
	copy(w.trial, x)
	w.toPlain(w.trial)
	if slices.ContainsFunc(w.Plain.Waves, func(wave structure.Wave) bool { return wave.Alias != nil && wave.Alias(w.trial, false) }) {
		plain := w.newFinisher(w.halted.Load, w.Plain, w.rows, x, 1)
		w.toPlain(x)
		plain.newTidier(x).lowerAliases()
		w.fromPlain(x)
	}
}

// forebear picks one at random, of about the given rank.
func (w *walker) forebear(rank float64) *end {
	return w.forebears[int(rank*w.random.ExpFloat64())%len(w.forebears)]
}

func (w *walker) start(x []float64) {
	if w.terrain.begin(x); w.chain == 0 && w.Start != nil {
		w.hint(x)
	}
}

// steps is the length of an ordinary descent.
func (w *walker) steps() int {
	if _, ok := w.terrain.(*residualTerrain); ok {
		return 25
	}
	return 200 + 2*min(w.Dim, 200)
}

// descend settles x roughly, unless it plainly stays above beat; and finely if it comes to rest below lowest.
func (w *walker) descend(x []float64, beat, lowest float64) float64 {
	outcome := w.terrain.settle(x, polish.Goal{Tolerance: 1e-5, Steps: w.steps(), Beat: beat})
	if outcome.F < lowest && outcome.Converged || outcome.F < beat && w.Spreads != nil {
		outcome = w.terrain.settle(x, polish.Goal{Tolerance: 1e-8, Steps: 2 * w.steps(), Beat: math.Inf(1)})
		if w.collapses(x, outcome, 0) {
			return math.MaxFloat64
		}
	}
	return outcome.F
}

// climb moves from minimum to minimum, and leaves the lowest in best, until a share of the terrain's patience brings no gain.
func (w *walker) climb(best []float64, share float64) {
	lowest := w.descend(best, math.Inf(1), math.Inf(1))
	x, f := slices.Clone(best), lowest
	patience := int(math.Ceil(share * w.effort * float64(w.terrain.patience())))
	// Costly moves are given up on sooner, so that several chains fit in the budget.
	const fewest = 3
	fruitless, lastGain := share*w.effort*w.budget/30, w.spent()
	rise := 0.0 // a running low quantile of how far other minima lie above the present one
	for misses := 0; (misses < fewest || w.spent()-lastGain < fruitless) && !w.stopped() && lowest > -hugeF; misses++ {
		if misses == patience && !w.terrain.misfits(best) || misses == 4*patience || w.exact() && lowest <= 1e-26*w.size {
			return
		}
		if copy(w.trial, x); f >= math.MaxFloat64 {
			w.terrain.begin(w.trial)
		} else if !w.terrain.move(w.trial, f) {
			continue
		}
		// Metropolis's rule, at a temperature that lets the chain cross to the nearer of its neighbours.
		threshold := f - w.resolution(f)
		if w.terrain.wanders() && !w.without(Wandering) {
			threshold += 1.2 * rise * w.random.ExpFloat64()
		}
		found := w.descend(w.trial, threshold, lowest)
		if gap := found - f; gap > 100*w.resolution(f) && found < math.MaxFloat64 {
			if rise = cmp.Or(rise, gap); gap < rise {
				rise *= 0.7
			} else {
				rise *= 1.1
			}
		}
		if found < max(threshold, f) {
			copy(x, w.trial)
			f = found
		}
		if !(found < lowest) {
			w.remember(w.trial, found, lowest)
			continue
		}
		if lowest-found > 10*w.resolution(found) {
			misses, lastGain = -1, w.spent()
			w.remember(best, lowest, found)
		}
		copy(best, x)
		if lowest = found; w.among == w.N && w.isFinal() {
			w.improved(lowest)
		}
	}
}

// isFinal reports whether the terrain's values are those of F.
func (w *walker) isFinal() bool {
	_, residuals := w.terrain.(*residualTerrain)
	return residuals == w.exact()
}

// remember keeps the few best minima that are close to f, but not the same.
func (w *walker) remember(x []float64, value, f float64) {
	const kept = 3
	distinct := func(other float64) bool { return math.Abs(value-other) > 100*w.resolution(f) }
	runners := w.end.runnersUp
	if value < f+2*w.margin(f) && distinct(f) && !slices.ContainsFunc(runners, func(m Minimum) bool { return !distinct(m.F) }) {
		runners = append(runners, Minimum{slices.Clone(x), value})
		slices.SortFunc(runners, byValue)
		w.end.runnersUp = runners[:min(len(runners), kept)]
	}
}

// anneal takes Langevin steps from x, in place, while the temperature falls from hot to cold.
// Lean fills pull, colours shake by the metric's root, and returns false where F is not finite.
func (w *walker) anneal(x []float64, steps int, size, hot, cold float64, lean func(pull, shake, x []float64, progress float64) bool) {
	if w.without(Anneals) {
		return
	}
	copy(w.next, x)
	for step := 0; step < steps && !w.halted.Load(); step++ {
		progress, shake := float64(step)/float64(max(steps-1, 1)), w.noise.Next()
		if !lean(w.pull, shake, w.next, progress) {
			copy(w.next, x) // go back, and take a shorter step
			size /= 4
			continue
		}
		spread := math.Sqrt(2 * size * hot * math.Pow(cold/hot, progress))
		if w.without(Noise) {
			spread = 0
		}
		copy(x, w.next)
		engine.Advance(w.next, x, size, w.pull, spread, shake)
		w.Bounds.Reflect(w.next)
	}
}
