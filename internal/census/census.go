// Package census lists the minima at which exp(−βF) might have mass, for a sampler to start from.
package census

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/move"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/search"
)

// Mode is a local minimum, and how many descents ended there.
type Mode struct {
	landscape.Minimum
	Visits int
}

// A census makes short descents, and tells new minima from those already seen.
type census struct {
	*move.Kit
	slope        *move.Explorer
	beta         float64
	tries        int
	tally        local.Tally // besides the slope's
	modes        []Mode
	depth, grain float64 // how far above the best a mode may lie, and the least difference that matters
}

// Take is a search, with a list of modes of which the best comes first. Where a search passes over all but the
// lowest minimum, this descends from scattered starts, and goes on while they end in new places.
// If every descent on a likelihood ends in the same place, it takes that for the best, and spares the search.
//
// Where F is a sum over data, only one of the copies of a minimum is listed. A beta of 0 says that F is a mean square of unknown noise.
// On a long table, the values of F in the list are those of a sample of the rows.
func Take(ctx context.Context, p engine.Problem, settings search.Settings, beta float64) (best *search.Result, modes []Mode, err error) {
	part := settings.Checkpoint
	if best, modes, err = load(part, p.Dim); best != nil || err != nil {
		return best, modes, err
	}
	settings.Checkpoint = part.Child("search") // the rest is short
	l, err := landscape.Survey(p, settings.Seed, settings.Start, p.Coupled)
	if err != nil {
		return nil, nil, err
	}
	var halted atomic.Bool
	halt := func() { halted.Store(true) }
	defer context.AfterFunc(ctx, halt)()
	if settings.TimeLimit > 0 {
		defer time.AfterFunc(settings.TimeLimit, halt).Stop()
	}
	c := newCensus(l, settings.Seed, beta, halted.Load)
	if settings.Start == nil {
		best, err = c.unanimous(assess.Control{Workers: parallel.Workers(settings.Workers), Stop: func() bool { return ctx.Err() != nil }})
	}
	if best == nil && err == nil {
		c.tries = 0
		best, err = search.Run(ctx, p, settings)
	}
	if err != nil {
		return nil, nil, err
	}
	modes = []Mode{{Minimum: best.Minimum}}
	if beta == 0 {
		c.setBeta(BetaOfSquares(p, best.F))
	}
	if !l.IsLarge() && best.Unbounded == nil {
		modes = c.list(best)
		best.Add(c.spent())
	}
	if ctx.Err() == nil {
		save(part, best, modes)
	}
	return best, modes, nil
}

func newCensus(l *landscape.Landscape, seed uint64, beta float64, halted func() bool) *census {
	const stream = math.MaxInt32
	c := &census{Kit: move.NewKit(l, move.Default, seed, stream)}
	c.setBeta(beta)
	c.Halted, c.Stop = halted, func() bool { return halted() || c.spent().Work > l.Budget }
	c.slope = c.Explore(l.Rows, false)
	return c
}

func (c *census) setBeta(beta float64) {
	const grain, depth, depthPerParameter = 1e-4, 20, 2 // in units of βF
	c.beta, c.grain = beta, grain/beta
	c.depth = (depth + depthPerParameter*float64(c.Dim)) / beta * float64(c.N) / float64(c.Rows.Count)
}

// BetaOfSquares is that at which a mean square, whose least is f, gives about the posterior under noise that is estimated.
func BetaOfSquares(p engine.Problem, f float64) float64 { return float64(max(p.N-p.Dim, 1)) / (2 * f) }

func (c *census) spent() local.Tally {
	tally := c.slope.Spent()
	tally.Add(c.tally)
	return tally
}

// scout sets x to a start: by turns a promising or a distant one, a blind one, and a known minimum with one part redrawn.
func (c *census) scout(x, known []float64) {
	const roughly, nearest, furthest = 1e-5, 0.3, 30
	c.slope.Slope.Forget()
	c.tries++
	promising, redrawn := c.tries%3 == 1, c.tries%3 == 0
	switch {
	case promising && c.Form.Statements > 0:
		squares := c.Explore(c.Rows, true)
		squares.Start(x)
		squares.Descend(x, local.To(roughly, squares.Steps()))
		c.tally.Add(squares.Spent())
		c.slope.Complete(x)
	case promising && (c.Form.Guided || known == nil):
		c.slope.Start(x)
	case promising:
		reach := c.LogUniform(nearest, furthest)
		for i, v := range known {
			x[i] = v + reach*max(math.Abs(v), c.Units[i])*c.Random.NormFloat64()
		}
		c.Bounds.Reflect(x)
	case redrawn && known != nil:
		copy(x, known)
		c.Draw(x, c.Parts[c.Random.IntN(len(c.Parts))])
		c.Confine(x)
	default:
		c.DrawAll(x)
		if c.Form.Guided && c.Form.Statements > 0 {
			c.slope.Complete(x)
		}
	}
}

func (c *census) descend(x []float64, tolerance float64) local.Outcome {
	return c.slope.Descend(x, local.To(tolerance, 2*c.slope.Steps()))
}

// unanimous returns the one proper minimum that several descents all reach, or nil.
func (c *census) unanimous(control assess.Control) (*search.Result, error) {
	const mostTries, tolerance = 15, 1e-12
	if !c.Form.Guided && c.Form.Coordinates == nil || c.Form.Exact || c.IsLarge() {
		return nil, nil
	}
	// Unless the model has terms to place, there is no narrow basin that all could miss, and a descent that stalls higher up is no warning.
	tolerant := !c.Form.Guided || c.Form.Statements > 0 && len(c.Form.Linear) == len(c.Form.Fitted)
	best := assess.Claim{Minimum: landscape.Minimum{F: math.Inf(1)}}
	witnesses, evidence := search.Witnesses{Tolerance: c.Tolerance}, search.Evidence{Brief: true}
	for !evidence.Confirms() {
		if c.tries == mostTries || c.Stop() {
			return nil, nil
		}
		x := memory.Aligned(c.Dim)
		c.scout(x, best.X)
		end := c.descend(x, tolerance)
		if witnesses.Add(search.Witness{F: end.F, Converged: end.Converged}) && kernel.IsFinite(end.F) {
			best = assess.Claim{Minimum: landscape.Minimum{X: x, F: end.F}, Converged: end.Converged}
		}
		evidence = witnesses.Evidence()
		evidence.Brief = true
		if c.slope.Collapsing(x, end) != nil || (!end.Converged || evidence.Dissenting > 0) && !tolerant {
			return nil, nil
		}
	}
	if !best.Converged {
		return nil, nil
	}
	if evidence.Dissenting > 0 { // the others are not in the list of modes, so they do not count as tries
		c.tries = 0
	}
	var verdict *assess.Verdict
	if c.Rows.Count < c.N {
		verdict = assess.Extend(c.Landscape, best.X, c.beta, control)
	}
	if verdict == nil {
		var err error
		if verdict, err = assess.Judge(c.Landscape, best, control); err != nil {
			return nil, err
		}
	}
	evidence.F, evidence.Unbounded = verdict.F, verdict.Unbounded != nil
	return &search.Result{Verdict: *verdict, Confirmed: evidence.Confirms(), Evidence: evidence}, nil
}

// list finds the modes beside the best.
func (c *census) list(best *search.Result) []Mode {
	const mostTidied = 64
	x := make([]float64, c.Dim)
	for _, known := range append([]landscape.Minimum{best.Minimum}, best.Others...) {
		copy(x, known.X)
		c.FromPlain(x)
		c.visit(x)
	}
	c.exchangeShapes(best.X)
	for !c.isComplete() {
		c.scout(x, c.modes[c.Random.IntN(len(c.modes))].X)
		c.visit(x)
	}
	for i, m := range c.modes[1:] {
		if i < mostTidied {
			assess.Tidy(c.Landscape, m.X, c.Halted)
		}
		c.ToPlain(m.X)
	}
	c.modes[0].X = best.X
	return c.modes
}

// exchangeShapes tries the best point with two nonlinear parameters in each other's place, as two rates may be, and the linear ones solved afresh.
func (c *census) exchangeShapes(best []float64) {
	const mostShapes, steps, roughly = 6, 3, 1e-5
	shapes := slices.DeleteFunc(slices.Clone(c.Form.Fitted), func(slot int) bool { return slices.Contains(c.Form.Linear, slot) })
	if c.Form.Statements == 0 || len(shapes) < 2 || len(shapes) > mostShapes {
		return
	}
	squares, x := c.Explore(c.Rows, true), make([]float64, c.Dim)
	for k, i := range shapes {
		for _, j := range shapes[:k] {
			copy(x, best)
			x[i], x[j] = x[j], x[i]
			c.FromPlain(x)
			c.Confine(x)
			squares.Descend(x, local.To(roughly, steps))
			if c.slope.Slope.Value(x) < c.modes[0].F+2*c.depth {
				c.visit(x)
			}
		}
	}
	c.tally.Add(squares.Spent())
}

func (c *census) isComplete() bool {
	const (
		fewest, fewestIfCheap, perMode, most = 6, 200, 30, 3000
		cheap, budget                        = 1e6, 1e9 // estimated nanoseconds
	)
	work := c.spent().Work
	enough := c.tries >= perMode*(len(c.modes)-1) && (c.tries >= fewestIfCheap || work > cheap)
	return c.Stop() || c.tries >= most || c.tries >= fewest && (enough || work > budget)
}

func (c *census) visit(x []float64) {
	const roughly, finely = 1e-6, 1e-13
	rough := c.descend(x, roughly)
	if c.modes != nil && rough.F > c.modes[0].F+2*c.depth {
		return
	}
	outcome := c.descend(x, finely)
	f := outcome.F
	outcome.Converged = outcome.Converged || rough.Converged && f > rough.F-c.grain
	isMode := outcome.Converged && c.slope.Collapsing(x, outcome) == nil
	if c.modes != nil && !(isMode && f < c.modes[0].F+c.depth) {
		return
	}
	var tidy []float64
	for i, m := range c.modes {
		if c.N > 1 && math.Abs(f-m.F) <= c.grain && c.isCopy(x, m.X, &tidy) || c.joined(x, f, m.Minimum) {
			c.modes[i].Visits++
			return
		}
	}
	c.modes = append(c.modes, Mode{landscape.Minimum{X: slices.Clone(x), F: f}, 1})
}

// isCopy reports whether a symmetry takes one minimum to another: they are the same but for labels, signs and turns, and no row can tell them apart.
// It keeps the tidy form of z, if it has to find that.
func (c *census) isCopy(z, other []float64, tidy *[]float64) bool {
	const rowsTried, rounding = 6, 0.01 // in units of βF
	plain := func(z []float64, tidied bool) []float64 {
		x := slices.Clone(z)
		if tidied {
			assess.Tidy(c.Landscape, x, c.Halted)
		}
		c.ToPlain(x)
		return x
	}
	for k := range rowsTried {
		row := c.slope.Slope.Sum.Pick(engine.Rows{First: k * (c.N - 1) / (rowsTried - 1), Count: 1})
		if !(math.Abs(row.Eval(nil, z)-row.Eval(nil, other))*c.beta/float64(c.N) < rounding) {
			return false
		}
	}
	if assess.IsCopy(plain(z, false), plain(other, false)) {
		return true
	}
	if *tidy == nil {
		*tidy = plain(z, true)
	}
	return assess.IsCopy(*tidy, plain(other, true))
}

// joined reports whether no ridge rises on the straight way from x to a minimum that is no higher.
func (c *census) joined(x []float64, f float64, to landscape.Minimum) bool {
	if f < to.F-1/c.beta {
		return false
	}
	between := make([]float64, c.Dim)
	for _, share := range [...]float64{0.47, 0.19, 0.83, 0.04, 0.005} {
		kernel.Combine(between, x, 1-share, to.X, share)
		if !(c.slope.Slope.Value(between) <= max(f, to.F)+c.grain) {
			return false
		}
	}
	return true
}
