package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/objective"
)

// A terrain is a way to move about F on some rows: by its residuals, or by its gradient alone.
type terrain interface {
	// begin replaces x with a promising start.
	begin(x []float64)
	// move takes x, a minimum of value f, out of its basin, and reports whether it found anywhere to go.
	move(x []float64, f float64) bool
	settle(x []float64, goal local.Goal) local.Outcome
	// patience is how many moves in a row may fail before a chain ends.
	patience() int
	// misfits reports whether x looks wrong in itself, which earns the chain more patience.
	misfits(x []float64) bool
	// wanders reports whether it pays to go on from a worse minimum at times.
	wanders() bool
	tally() local.Tally
	lore() lore
	recall(lore)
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
	stages    []stage
	terrain   terrain
	end       *end
	rested    float64 // the work done before this leg
	diary     diary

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

// A stage is one terrain on a chain's way.
type stage struct {
	rows    engine.Rows
	squares bool
	share   float64 // of the terrain's patience; 0 for a short descent and no moves
}

// planStages returns a chain's way. With many rows it explores on a few of them, and goes on with those that all chains share.
func (w *walker) planStages(inherited bool) []stage {
	stages := []stage{{w.rows, w.exact(), 1}}
	if w.Method != engine.GLD && w.rows.Count > 2*w.firstRows() {
		few := stage{engine.Stratified(engine.Rows{Count: w.N}, w.firstRows(), w.random), w.exact(), 1}
		if w.isLarge() {
			few.share = 0 // with so many parameters a sample has minima of its own, and serves only as a warm start
		}
		if !inherited {
			stages = []stage{few, {w.rows, w.exact(), 0.25}}
		}
	}
	// Where least squares only stands in for F, some chains do without it, in case it misleads;
	// but not if they would have to guess the heights of many shapes, of which one is then sure to be absurd.
	alone := w.chain%4 == 3 && (len(w.loose) <= manyLinear || len(w.groups) <= manyLinear)
	if !inherited && w.form != nil && w.form.Statements > 0 && !w.exact() && !alone {
		stages = slices.Insert(stages, 0, stage{stages[0].rows, true, 1})
		if w.isMostlyLinear() {
			stages[0].share = 0
		}
	}
	return stages
}

func (w *walker) newTerrain(s stage) terrain {
	if s.squares {
		return w.newResidualTerrain(s.rows)
	}
	return w.newGradientTerrain(s.rows)
}

// beginLeg gives the walker the random streams of its shard, chain and leg.
func (w *walker) beginLeg() {
	seed := engine.Branch(engine.Branch(w.Seed, w.Shard), -w.end.Legs)
	noise, batches := engine.Streams(seed, w.chain)
	w.drawer = w.newDrawer(rand.New(rand.NewPCG(seed, uint64(w.chain))))
	w.noise, w.batches = engine.NewNoise(w.Dim, noise), batches
	w.rested, w.diary = w.end.Work, diary{search: w.search, part: w.partOf(w.chain)}
}

// run is one chain, or what an earlier process left of it.
func (w *walker) run(chain int, forebears []*end) *end {
	w.chain, w.forebears = chain, forebears
	// Most chains stay short, which tries more funnels; one in four grows ever more patient.
	if w.effort = 1; chain%4 == 3 && !w.isCluster() {
		w.effort = min(float64(1+chain/4), 8)
	}
	w.allowance = w.budget / 4 * math.Sqrt(w.effort)
	w.end = &end{Minimum: Minimum{X: memory.Aligned(w.Dim)}, Plan: engine.Plan{Method: engine.GLD}, Inherited: len(forebears) > 0}
	w.beginLeg()
	paused, next := w.paused[chain], 0
	w.stages = w.planStages(cmp.Or(paused, w.end).Inherited)
	if paused != nil && paused.Climb.Stage < len(w.stages) {
		c := paused.Climb
		w.end, paused.Climb, next = paused, nil, c.Stage+1
		w.setOut(c)
		w.climb(c)
	}
	for stage := next; stage < len(w.stages); stage++ {
		if w.arrive(stage); w.stages[stage].share == 0 {
			w.terrain.settle(w.end.X, local.Goal{Tolerance: 1e-4, Steps: 12, Beat: math.Inf(1)})
		} else if c := w.beginClimb(stage); !w.isSettled(c) {
			w.climb(c)
		}
	}
	return w.conclude()
}

// isSettled reports whether the climb on a sample has left nothing for more rows to find.
func (w *walker) isSettled(c *climb) bool {
	t, squares := w.terrain.(*residualTerrain)
	if !squares || c.Stage == 0 {
		return false
	}
	// What the sample missed can gain no more than F has risen since, give or take chance. That can displace only a term that is worth less.
	const chance = 0.15
	return t.leastWorth(c.X, c.F) > max(c.F-w.end.F, 0)+chance*c.F
}

// arrive enters a stage's terrain, and readies the chain's point for it.
func (w *walker) arrive(stage int) {
	x := w.end.X
	if w.end.RunnersUp = nil; w.end.Inherited {
		copy(x, w.forebear(1.5).X)
	}
	w.enter(w.newTerrain(w.stages[stage]))
	switch t, gradients := w.terrain.(*gradientTerrain); {
	case stage == 0 && !w.end.Inherited:
		// Shards that shared a hint would not be independent witnesses.
		if w.terrain.begin(x); w.chain == 0 && w.Shard == 0 && w.Start != nil {
			w.hint(x)
		}
	case stage > 0 && gradients && w.stages[stage-1].squares:
		t.complete(x)
	}
}

// conclude settles the chain's best point finely, and judges it.
func (w *walker) conclude() *end {
	x := w.end.X
	w.allowance *= 1.5
	w.foldAliases(x)
	if w.chain == 0 {
		w.seekCollapse(x)
	}
	outcome := w.terrain.settle(x, local.Goal{Tolerance: 1e-10, Steps: 10 * w.steps(), Beat: math.Inf(1)})
	w.end.F, w.end.Converged, w.end.Improper = outcome.F, outcome.Converged, w.collapses(x, outcome, 0)
	copy(w.trial, x)
	w.toPlain(w.trial)
	w.end.Escaped = outcome.F < -hugeF || slices.ContainsFunc(w.trial, func(v float64) bool { return isExtreme(v, outcome.Converged) })
	if t, ok := w.terrain.(*gradientTerrain); ok && kernel.IsFinite(outcome.F) && w.poles(x, t.Gradient(), t.Value) != nil {
		w.end.Escaped = true
	}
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
	if slices.ContainsFunc(w.Plain.Waves, func(wave objective.Wave) bool { return wave.Alias != nil && wave.Alias(w.trial, false) }) {
		plain := w.newFinisher(w.halted.Load, w.Plain, w.rows, x, 1)
		w.toPlain(x)
		plain.newTidier(x).lowerAliases()
		w.fromPlain(x)
	}
}

// forebear picks one at random, of about the given place.
func (w *walker) forebear(place float64) *end {
	return w.forebears[int(place*w.random.ExpFloat64())%len(w.forebears)]
}

// steps is the length of an ordinary descent.
func (w *walker) steps() int {
	if _, ok := w.terrain.(*residualTerrain); ok {
		return 25
	}
	return 200 + 2*min(w.Dim, 200)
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
