package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
)

// Mode is a local minimum, and how many descents ended there.
type Mode struct {
	Minimum
	Visits int
}

// Modes is Run, with a list of the minima where exp(−βF) might have mass. The best comes first. Where Run
// passes over all but the lowest, this descends from scattered starts, and goes on while they end in new places.
// If every descent on a likelihood ends in the same place, it takes that for the best, and spares Run's moves.
//
// Where F is a sum over data, minima of the same height are taken for copies, and only one is listed.
// On a long table, the values of F in the list are those of a sample of the rows.
func Modes(ctx context.Context, p Problem, settings Settings, beta float64) (best *Result, modes []Mode, err error) {
	var saved savedModes
	switch found, err := settings.Checkpoint.Load(&saved); {
	case err != nil:
		return nil, nil, err
	case found && !saved.suits(p.Dim):
		return nil, nil, settings.Checkpoint.Damaged()
	case found:
		return saved.Best, saved.Modes, nil
	}
	part := settings.Checkpoint
	settings.Checkpoint = part.Child("search")
	if best, modes, err = findModes(ctx, p, settings, beta); err == nil && ctx.Err() == nil {
		part.Conclude(savedModes{best.clone(), slices.Clone(modes)})
	}
	return best, modes, err
}

func findModes(ctx context.Context, p Problem, settings Settings, beta float64) (best *Result, modes []Mode, err error) {
	s, err := newSearch(p, settings)
	if err != nil {
		return nil, nil, err
	}
	s.Checkpoint = nil // a census is short
	defer context.AfterFunc(ctx, s.halt)()
	if s.TimeLimit > 0 {
		defer time.AfterFunc(s.TimeLimit, s.halt).Stop()
	}
	c := s.newCensus(beta)
	if !c.unanimous() {
		best, err = Run(ctx, p, settings)
	} else if best = s.extend(beta); best == nil {
		best, err = s.finish(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	if s.isLarge() || best.Unbounded != nil {
		return best, []Mode{{Minimum: best.Minimum}}, nil
	}
	modes = c.take(best)
	c.enter(nil)
	add(&best.Tally, c.end.Tally)
	return best, modes, nil
}

// extend carries the best minimum from a sample of the rows to all of them, in a few Newton steps by the
// sample's curvature. That is as near as a sampler needs. It returns nil if they do not settle it.
func (s *search) extend(beta float64) *Result {
	const steps, near = 8, 0.01
	if s.rows.Count == s.N {
		return nil
	}
	x, grad, step := slices.Clone(s.best.X), make([]float64, s.Dim), make([]float64, s.Dim)
	c := s.newFinisher(s.halted.Load, s.form, s.rows, x, 1).curvature(x)
	if c == nil || c.Rank() < s.Dim-len(s.Bounds.Simplexes) {
		return nil
	}
	whole := &meter{sum: engine.NewSum(s.evaluator, engine.Rows{Count: s.N}, s.Dim, s.Workers)}
	for try := 0; try < steps && s.Bounds.Outside(x) < 0 && !s.halted.Load(); try++ {
		f := whole.eval(grad, x)
		if c.Solve(step, grad); !(beta*kernel.Dot(step, grad) < near) {
			kernel.Sub(x, x, step)
			continue
		}
		for _, axis := range c.Axes {
			if s.form != s.Plain {
				s.form.Coordinates.Tangent(axis, x)
			}
		}
		s.toPlain(x)
		return &Result{Minimum: Minimum{x, f}, Confirmed: true, Curvature: c, Tally: whole.used}
	}
	return nil
}

// A census makes short descents, and tells new minima from those already seen.
type census struct {
	*walker
	slope        *gradientTerrain
	tries        int
	modes        []Mode
	depth, grain float64 // how far above the best a mode may lie, and the least difference that matters
}

// censusBudget is the work, in estimated nanoseconds, after which a census looks no further.
const censusBudget = 1e9

func (s *search) newCensus(beta float64) *census {
	w := s.newWalker()
	w.drawer, w.end, w.allowance = s.newDrawer(rand.New(rand.NewPCG(s.Seed, math.MaxUint64-1))), &end{}, s.budget
	noise, batches := engine.Streams(s.Seed, math.MaxInt32)
	w.noise, w.batches, w.effort = engine.NewNoise(s.Dim, noise), batches, 1
	c := &census{walker: w, slope: w.newGradientTerrain(s.rows), grain: 1e-4 / beta}
	c.depth = (20 + 2*float64(s.Dim)) / beta * float64(s.N) / float64(s.rows.Count)
	w.enter(c.slope)
	return c
}

// scout sets x to a start: by turns a promising or a distant one, a blind one, and a known minimum with one part redrawn.
func (c *census) scout(x, known []float64) {
	c.slope.Forget()
	switch c.tries++; {
	case c.tries%3 == 1 && c.form != nil && c.form.Statements > 0:
		squares := c.newResidualTerrain(c.rows)
		squares.begin(x)
		squares.settle(x, local.Goal{Tolerance: 1e-5, Steps: 25, Beat: math.Inf(1)})
		add(&c.end.Tally, squares.tally())
		c.slope.complete(x)
	case c.tries%3 == 1 && (c.anchored() || known == nil):
		c.slope.begin(x)
	case c.tries%3 == 1:
		reach := c.logUniform(0.3, 30)
		for i, v := range known {
			x[i] = v + reach*max(math.Abs(v), c.units[i])*c.random.NormFloat64()
		}
		c.Bounds.Reflect(x)
	case c.tries%3 == 0 && known != nil:
		copy(x, known)
		c.draw(x, c.groups[c.random.IntN(len(c.groups))])
		c.confine(x)
	default:
		if c.drawAll(x); c.anchored() && c.form.Statements > 0 {
			c.slope.complete(x)
		}
	}
}

func (c *census) settle(x []float64, tolerance float64) local.Outcome {
	return c.slope.Descend(x, local.Goal{Tolerance: tolerance, Steps: 2 * c.steps(), Beat: math.Inf(1)})
}

// unanimous reports whether several descents all reach one proper minimum, and counts them as the search's chains.
func (c *census) unanimous() bool {
	const witnesses, mostTries = 6, 15
	if c.form == nil || c.exact() || c.Start != nil || c.isLarge() {
		return false
	}
	// Unless the model has terms to place, there is no narrow basin that all could miss, and a descent that stalls higher up is no warning.
	tolerant := !c.anchored() || c.form.Statements > 0 && len(c.form.Linear) == len(c.form.Fitted)
	var known []float64
	for c.agreeing < witnesses {
		if c.tries == mostTries || c.stopped() {
			return false
		}
		e := &end{Minimum: Minimum{X: memory.Aligned(c.Dim)}, Plan: engine.Plan{Method: engine.GLD}}
		c.scout(e.X, known)
		outcome := c.settle(e.X, 1e-12)
		e.F, e.Converged, e.Improper = outcome.F, outcome.Converged, c.collapses(e.X, outcome, 0)
		if e.Improper || !tolerant && (!e.Converged || known != nil && !c.agree(e, c.best)) {
			return false
		}
		if kernel.IsFinite(e.F) {
			c.ends = append(c.ends, e)
			c.count(e)
			known = c.best.X
		}
	}
	// A descent that stalled is no rival, and should not raise the quorum.
	c.done, c.dissenters = c.best.Converged, 0
	return c.done
}

// take lists the modes beside the best.
func (c *census) take(best *Result) []Mode {
	const fewest, fewestIfCheap, perMode, most, cheap, mostTidied = 6, 200, 30, 3000, 1e6, 64
	x := make([]float64, c.Dim)
	for _, known := range append([]Minimum{best.Minimum}, best.Others...) {
		copy(x, known.X)
		c.fromPlain(x)
		c.visit(x)
	}
	if !c.done || c.counted > c.agreeing { // those descents' ends are not in the list
		c.tries = 0
	}
	for ; c.tries < most && !c.stopped(); c.visit(x) {
		enough := c.tries >= perMode*(len(c.modes)-1) && (c.tries >= fewestIfCheap || c.spent() > cheap)
		if c.tries >= fewest && (enough || c.spent() > censusBudget) {
			break
		}
		c.scout(x, c.modes[c.random.IntN(len(c.modes))].X)
	}
	for i, m := range c.modes[1:] {
		if c.toPlain(m.X); c.form != nil && i < mostTidied {
			c.newFinisher(c.halted.Load, c.Plain, c.rows, c.modes[0].X, 1).tidy(m.X)
		}
	}
	c.modes[0].X = best.X
	return c.modes
}

func (c *census) visit(x []float64) {
	rough := c.settle(x, 1e-6)
	if c.modes != nil && rough.F > c.modes[0].F+2*c.depth {
		return
	}
	outcome := c.settle(x, 1e-13)
	f := outcome.F
	outcome.Converged = outcome.Converged || rough.Converged && f > rough.F-c.grain
	if c.modes != nil && (!outcome.Converged || c.collapses(x, outcome, 0) || !(f < c.modes[0].F+c.depth)) {
		return
	}
	for i, m := range c.modes {
		if c.N > 1 && math.Abs(f-m.F) <= c.grain || c.joined(x, f, m.Minimum) {
			c.modes[i].Visits++
			return
		}
	}
	c.modes = append(c.modes, Mode{Minimum{slices.Clone(x), f}, 1})
}

// joined reports whether no ridge rises on the straight way from x to a minimum that is no higher.
func (c *census) joined(x []float64, f float64, to Minimum) bool {
	if f < to.F-1e4*c.grain {
		return false
	}
	for _, share := range [...]float64{0.47, 0.19, 0.83, 0.04, 0.005} {
		if kernel.Combine(c.trial, x, 1-share, to.X, share); !(c.slope.Value(c.trial) <= max(f, to.F)+c.grain) {
			return false
		}
	}
	return true
}
