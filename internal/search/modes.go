package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/polish"
)

// Mode is a local minimum, and how many descents ended there.
type Mode struct {
	Minimum
	Visits int
}

// Modes lists the minima where exp(−βF) might have mass beside that at best.X, which comes first. Where Run
// passes over all but the lowest, this descends from scattered starts, and goes on while they end in new places.
//
// Where F is a sum over data, minima of the same height are taken for copies, and only one is listed.
// On a long table, the values of F are those of a sample of the rows.
func Modes(ctx context.Context, p Problem, seed uint64, best *Result, beta float64) []Mode {
	const fewest, fewestIfCheap, perMode, most, cheap, costly = 6, 100, 30, 3000, 3e5, 1e9
	s := &search{Problem: p, Settings: Settings{Seed: seed, Workers: 1}}
	s.changed.L = &s.mutex
	if s.isLarge() || s.survey() != nil {
		return []Mode{{Minimum: best.Minimum}}
	}
	defer context.AfterFunc(ctx, s.halt)()
	w := s.newWalker()
	w.drawer, w.end, w.allowance = s.newDrawer(rand.New(rand.NewPCG(seed, math.MaxUint64-1))), &end{}, 2*costly
	t := w.newGradientTerrain(s.rows)
	w.enter(t)

	c := census{search: s, depth: (20 + 2*float64(s.Dim)) / beta, resolution: 1e-4 / beta}
	c.depth *= float64(s.N) / float64(s.rows.Count)
	visit := func(x []float64) {
		goal := polish.Goal{Tolerance: 1e-6, Steps: w.steps(), Beat: math.Inf(1)}
		if c.modes != nil && t.Settle(x, goal).F > c.modes[0].F+2*c.depth {
			return
		}
		goal.Tolerance = 1e-13
		if outcome := t.Settle(x, goal); c.modes == nil || outcome.Converged && !w.collapses(x, outcome, math.Inf(1)) {
			c.add(x, outcome.F, t.Value)
		}
	}
	x := make([]float64, s.Dim)
	for _, known := range append([]Minimum{best.Minimum}, best.Others...) {
		copy(x, known.X)
		s.fromPlain(x)
		visit(x)
	}
	for try := 0; try < most && !w.stopped(); try++ {
		if try >= fewest+perMode*(len(c.modes)-1) && (try >= fewestIfCheap || w.spent() > cheap) || try >= fewest && w.spent() > costly {
			break
		}
		w.scout(t, x, c.modes[w.random.IntN(len(c.modes))].X, try)
		visit(x)
	}
	for i, m := range c.modes[1:] {
		if s.toPlain(m.X); s.form != nil && i < 64 {
			s.newFinisher(s.halted.Load, s.Plain, s.rows, c.modes[0].X, 1).tidy(m.X)
		}
	}
	c.modes[0].X = best.X
	return c.modes
}

// scout sets x to a start: by turns a promising one, a blind one, and a known mode with one part redrawn.
func (w *walker) scout(t *gradientTerrain, x, known []float64, try int) {
	switch t.Forget(); try % 3 {
	case 0:
		if w.anchored() {
			t.begin(x)
			return
		}
		fallthrough
	case 1:
		w.drawAll(x)
	default:
		copy(x, known)
		w.draw(x, w.groups[w.random.IntN(len(w.groups))])
		w.confine(x)
	}
}

// A census tells new minima from those already seen.
type census struct {
	*search
	modes             []Mode
	depth, resolution float64 // in F
}

func (c *census) add(x []float64, f float64, value func(x []float64) float64) {
	if c.modes != nil && !(f < c.modes[0].F+c.depth) {
		return
	}
	between := make([]float64, len(x))
	// joined reports whether no ridge rises on the straight way to a mode.
	joined := func(m Mode) bool {
		for _, share := range [...]float64{0.47, 0.19, 0.83, 0.04} {
			kernel.Combine(between, x, 1-share, m.X, share)
			if !(value(between) <= max(f, m.F)+c.resolution) {
				return false
			}
		}
		return true
	}
	for i, m := range c.modes {
		if gap := math.Abs(f - m.F); c.N > 1 && gap <= c.resolution || gap <= 1e4*c.resolution && joined(m) {
			c.modes[i].Visits++
			return
		}
	}
	c.modes = append(c.modes, Mode{Minimum{slices.Clone(x), f}, 1})
}
