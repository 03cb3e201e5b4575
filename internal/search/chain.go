package search

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/move"
)

// A chain goes through its stages, and hops from basin to basin in each. Its end holds the lowest point so far.
type chain struct {
	*landscape.Landscape
	*Settings
	end
	search    *search
	index     int
	donors    []landscape.Minimum
	effort    float64 // a multiple of the usual patience
	doubt     float64 // the weight of the moves that refute
	challenge float64 // the fruitless work after which a challenger gives up
	allowance float64 // of work
	isHard    bool    // as its round has it
	isUnmet   bool    // whether no two earlier chains have ended alike
	stages    []stage
	explorer  *move.Explorer
	trial     []float64
	// These are what the residuals last said, in this leg: that the lowest point is sharp, and that scans keep leading back to it.
	wasSharp, hasScanned bool
	// seen is the lowest point of any step on the rows that chains share.
	seen landscape.Minimum

	// A chain rests between legs, so that it can be saved.
	legs     int
	legStart float64 // the work done before this one
	kit      *move.Kit
	journal  *journal
}

// A stage is one kind of exploring, on some rows.
type stage struct {
	rows        engine.Rows
	byResiduals bool
	share       float64 // of the explorer's patience; 0 for a short descent and no moves
}

// A chain's last descent has this tolerance, and is so many times as long as the others.
const finalTolerance, longer = 1e-10, 10

// Of every cycle of chains, one is the odd one out: it grows ever more patient, and does without a stand-in for F.
const cycle = 4

// runChain runs a chain, or what an earlier process left of it. It returns nil if the search was halted before that began.
func (s *search) runChain(index int, r round, challenger bool) *end {
	saved := s.loadChain(index)
	if saved == nil && index > 0 && s.halted.Load() {
		return nil
	}
	e := saved.finished()
	if e == nil {
		s.noteBegun(index)
		c := s.newChain(index, r, challenger)
		if cause := halt.Try(func() { c.run(saved) }); cause != nil {
			c.abandon(cause)
		}
		e = new(c.end)
		if !s.halted.Load() { // or it may have been cut short
			c.save(nil)
		}
	}
	s.report(func(p *Progress) { p.F, p.Chains = min(p.F, e.F), p.Chains+1 })
	return e
}

func (s *search) newChain(index int, r round, challenger bool) *chain {
	const firstHeir, mostEffort, ofBudget = 5, 8, 0.25
	c := &chain{Landscape: s.Landscape, Settings: &s.Settings, search: s, index: index, effort: 1, isHard: r.isHard, isUnmet: r.donors != nil, trial: memory.Aligned(s.Dim)}
	c.seen.F = math.Inf(1)
	c.X, c.plan = memory.Aligned(s.Dim), engine.Plan{Method: engine.GLD}
	if challenger {
		c.challenger, c.inherited, c.donors = true, true, []landscape.Minimum{s.best.Minimum}
		c.doubt, c.challenge, c.allowance = doubtOfChallengers, r.challenge, ofBudget*s.Budget
		return c
	}
	if index >= cycle && s.IsThorough() {
		c.doubt = doubtOfLateChains
	}
	// Every other chain goes on from a good end, and borrows terms from the rest.
	if s.Strategy.Heirs && index >= firstHeir && index%2 == 1 {
		c.donors, c.inherited = r.donors, len(r.donors) > 0
	}
	if c.isOddOneOut() && !s.IsCluster() { // a cluster's funnel is settled early, so more chains do better than longer ones
		c.effort = min(float64(1+index/cycle), mostEffort)
	}
	c.allowance = ofBudget * s.Budget * math.Sqrt(c.effort)
	return c
}

func (c *chain) isOddOneOut() bool { return c.index%cycle == cycle-1 }

func (c *chain) run(saved *chainRecord) {
	const warmUpTolerance, warmUpSteps = 1e-4, 12
	if c.search.isCooled {
		c.cool()
		return
	}
	c.beginLeg()
	c.planStages()
	next := 0
	if walk := c.resume(saved); walk != nil {
		c.hopUntilDone(walk)
		next = walk.stage + 1
	}
	for stage := next; stage < len(c.stages); stage++ {
		c.arrive(stage)
		if c.stages[stage].share == 0 {
			c.explorer.Descend(c.X, local.To(warmUpTolerance, warmUpSteps))
		} else if walk := c.beginWalk(stage); !c.isSettled(walk) {
			c.hopUntilDone(walk)
		}
	}
	c.conclude()
}

// planStages lays out the chain's way. With many rows it explores on a few of them, and goes on with those that all chains share.
func (c *chain) planStages() {
	const afterSample = 0.25
	exact := c.Form.Exact
	c.stages = []stage{{c.Rows, exact, 1}}
	if c.Form.Close {
		c.stages = []stage{{c.Rows, true, 1}, {c.Rows, false, 0}}
		return
	}
	if c.inherited && !c.challenger {
		return
	}
	if c.Method != engine.GLD && c.Rows.Count > 2*c.FirstRows() && !c.IsWidened {
		few := stage{c.DrawFirstRows(c.kit.Random), exact, 1}
		if c.IsLarge() {
			few.share = 0 // with so many parameters a sample has minima of its own, and serves only as a warm start
		}
		c.stages = []stage{few, {c.Rows, exact, afterSample}}
		if c.challenger {
			c.stages[0].share, c.stages[1].share = 1, 0
		}
	}
	if c.challenger {
		return
	}
	// Where least squares only stands in for F, some chains do without it, in case it misleads;
	// but not if they would have to guess the heights of many shapes, of which one is then sure to be absurd.
	manyHeights := len(c.Loose) > landscape.ManyLinear && len(c.Parts) > landscape.ManyLinear
	// Rows that cannot be sampled have only the stand-in to spare them work, if it has all the parameters. The challengers still do without it.
	replacesSample := c.Coupled && len(c.Form.Fitted) == c.Dim
	if c.Form.Statements > 0 && !exact && (manyHeights || replacesSample || c.HasShapesByGroup() || !c.isOddOneOut()) {
		standIn := stage{c.stages[0].rows, true, 1}
		if c.IsMostlyLinear() {
			standIn.share = 0
		} else if replacesSample {
			c.stages[0].share = afterSample
		}
		c.stages = slices.Insert(c.stages, 0, standIn)
	}
}

// beginLeg takes up the random streams of the shard, the chain and the leg.
func (c *chain) beginLeg() {
	seed := engine.Branch(engine.Branch(c.Seed, c.Shard), -c.legs)
	c.kit = move.NewKit(c.Landscape, c.Strategy.Strategy, seed, c.index)
	c.kit.Method, c.kit.Donors, c.kit.Stop, c.kit.Halted = c.Method, c.donors, c.stopped, c.search.halted.Load
	c.kit.Doubt, c.wasSharp, c.hasScanned = c.doubt, false, false
	if c.isHard { // an easy fit would be over before the lanes were compiled
		c.kit.UseVolleys()
	}
	if c.Iterates {
		c.kit.Halted = c.stopped
	}
	c.legStart, c.journal = c.tally.Work, c.search.newJournal(c.search.partOf(c.index))
}

// enter begins to explore a stage.
func (c *chain) enter(stage int) {
	c.leave()
	s := c.stages[stage]
	c.explorer = c.kit.Explore(s.rows, s.byResiduals)
	if slope := c.explorer.Slope; slope != nil {
		c.journal.follow(slope)
	}
	if s.rows.Count == c.Rows.Count {
		c.explorer.Watch(c.watch)
	}
}

func (c *chain) watch(x []float64, f float64) {
	if !(f < c.seen.F) {
		return
	}
	c.seen.X, c.seen.F = append(c.seen.X[:0], x...), f
	if c.Rows.Count == c.N && c.Scales == nil && c.Spikes == nil {
		c.search.improved(f)
	}
}

// abandon ends a chain in the middle of an evaluation, at the best that it has seen.
func (c *chain) abandon(cause error) {
	c.search.halted.Store(true)
	c.search.abandoned.Store(&cause)
	c.leave()
	copy(c.X, c.seen.X)
	c.F, c.converged = c.seen.F, false
}

// leave counts the explorer's work, and lets it go.
func (c *chain) leave() {
	if c.explorer == nil {
		return
	}
	c.tally.Add(c.explorer.Spent())
	if c.explorer.Plan.Method != 0 {
		c.plan = c.explorer.Plan
	}
	c.explorer.Close()
	c.explorer = nil
}

func (c *chain) spent() float64 {
	if c.explorer == nil {
		return c.tally.Work
	}
	return c.tally.Work + c.explorer.Spent().Work
}

func (c *chain) stopped() bool { return c.search.halted.Load() || c.spent() > c.allowance }

// arrive enters a stage, and readies the chain's point for it.
func (c *chain) arrive(stage int) {
	const inheritedRank = 1.5
	c.runnersUp, c.met = nil, nil
	if c.Form.Close && stage > 0 { // the residuals know the curvature of a long valley, which gradients would have to learn
		c.explorer.Descend(c.X, local.To(finalTolerance, longer*c.explorer.Steps()))
	}
	c.enter(stage)
	switch {
	case c.inherited && stage == 0:
		copy(c.X, c.kit.Donor(inheritedRank))
	case stage == 0:
		c.explorer.Start(c.X)
		if c.index == 0 && c.Shard == 0 && c.Start != nil { // shards that shared a hint would not be independent witnesses
			c.Hint(c.X, c.Start)
		}
	case c.stages[stage-1].byResiduals && !c.stages[stage].byResiduals:
		c.explorer.Complete(c.X)
	}
}

// isSettled reports whether the walk on a sample has left nothing for more rows to find.
func (c *chain) isSettled(w *walk) bool {
	// What the sample missed can gain no more than F has risen since, give or take chance. That can displace only a term that is worth less.
	const chance = 0.15
	return w.stage > 0 && c.stages[w.stage].byResiduals && c.explorer.LeastWorth(w.X, w.F) > max(w.F-c.F, 0)+chance*w.F
}

// conclude descends finely from the chain's best point, and judges it.
func (c *chain) conclude() {
	const extraAllowance = 1.5
	c.allowance *= extraAllowance
	assess.FoldAliases(c.Landscape, c.X, c.search.halted.Load)
	if c.index == 0 && c.collapsed == nil {
		c.noteCollapsed(c.explorer.SeekCollapse(c.X))
	}
	outcome := c.explorer.Descend(c.X, local.To(finalTolerance, longer*c.explorer.Steps()))
	if slices.ContainsFunc(c.Strategy.Looks, func(look Look) bool { return look.take(c, outcome.F) }) {
		outcome = c.explorer.Descend(c.X, local.To(finalTolerance, longer*c.explorer.Steps()))
	}
	c.improper = c.noteCollapsed(c.explorer.Collapsing(c.X, outcome))
	c.escaped = assess.Escapes(c.Landscape, c.X, outcome, c.explorer.Slope)
	if !outcome.Converged && !c.improper && !c.escaped {
		var work local.Tally
		outcome, work = assess.Refine(c.Landscape, c.X, outcome, c.stopped)
		c.tally.Add(work)
	}
	c.F, c.converged = outcome.F, outcome.Converged
	c.final = c.explorer.Patience() == 0 || c.hasReachedBottom(c.F)
	c.leave()
}

// noteCollapsed reports whether there are any such scales.
func (c *chain) noteCollapsed(scales []int) bool {
	for _, slot := range scales {
		if !slices.Contains(c.collapsed, slot) {
			c.collapsed = append(c.collapsed, slot)
		}
	}
	return len(scales) > 0
}
