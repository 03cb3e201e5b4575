package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/cooling"
	"github.com/langevin/langevin/internal/engine"
)

// On a vast sum the chains are the paper's, and do no hopping. They are compared on all the rows.

// fewestLevel is how many ends must be level within the noise, where they cannot be expected to meet.
const fewestLevel = 3

// leadByDynamics readies a search for that, if it suits.
func (s *search) leadByDynamics() {
	const leastBudget, passes = 4.5e9, 150
	if s.Method == engine.GLD || !s.SuitsDynamics() {
		return
	}
	if s.Work == 0 {
		s.Budget = min(max(leastBudget, passes*s.Cost(s.N)), s.Budget*float64(s.N)/float64(s.Rows.Count))
	}
	whole := *s.Landscape
	whole.Rows = engine.Rows{Count: s.N}
	s.population.landscape, s.isCooled = &whole, true
}

// cool is the whole of such a chain.
func (c *chain) cool() {
	allowance := c.Budget / fewestLevel
	if c.TimeLimit > 0 {
		allowance = math.Inf(1)
	}
	own := cooling.New(c.Landscape, cooling.Settings{
		Strategy: c.Strategy.Cooling, Seed: engine.Branch(c.Seed, c.Shard), Index: c.index, Method: c.Method,
		Allowance: allowance, Stop: c.search.halted.Load, Watch: c.watchCooling,
	})
	defer func() { c.tally, c.plan = own.Tally, own.Plan }()
	if c.inherited {
		copy(c.X, c.donors[0].X)
		own.Disturb(c.X)
	} else {
		own.Start(c.X)
	}
	if c.index == 0 && c.Shard == 0 && c.Start != nil {
		c.Hint(c.X, c.Start)
	}
	c.F = own.Cool(c.X)
	if !c.Redundant {
		c.F = own.Reach(c.X, c.F)
	}
	if best := c.search.best; best == nil || c.F < best.F+cooling.Level(c.Landscape, best.F) {
		outcome := own.Polish(c.X, c.F)
		c.F, c.converged = outcome.F, outcome.Converged
	}
}

func (c *chain) watchCooling(x []float64, f float64) {
	if f < c.seen.F {
		c.seen.X, c.seen.F = append(c.seen.X[:0], x...), f
		c.search.improved(f)
	}
}

// levelEnds counts the independent chains that ended within the noise of the best, if they show that no one minimum stands out.
func (p *population) levelEnds() (count int) {
	if !p.isCooled || p.best == nil || p.best.converged && !p.landscape.Redundant {
		return 0
	}
	for _, e := range p.ends {
		if !e.inherited && e.F <= p.best.F+cooling.Level(p.landscape, p.best.F) {
			count++
		}
	}
	if p.best.converged && count <= p.witnesses.Evidence().Agreeing {
		return 0
	}
	return count
}

// judgeCooled examines the best end, which needs no more descent. Its rivals are the other ends.
func (s *search) judgeCooled(control assess.Control) (*assess.Verdict, error) {
	if !s.best.converged {
		return s.unjudged(), nil
	}
	verdict, err := assess.Judge(s.Landscape, assess.Claim{Minimum: s.best.Minimum, Converged: true, Polished: true}, control)
	if err != nil {
		return nil, err
	}
	l, last := s.population.landscape, s.best
	for _, e := range slices.SortedFunc(slices.Values(s.ends), func(a, b *end) int { return cmp.Compare(a.F, b.F) }) {
		if e.converged && !s.agree(e, last) && math.Abs(e.F-s.best.F) <= l.Margin(s.best.F) {
			rival := e.Clone()
			s.ToPlain(rival.X)
			verdict.Others, last = append(verdict.Others, rival), e
		}
	}
	return verdict, nil
}

// extend takes the best end on to the whole sum by SVRG-LD, where Newton's method cannot.
func (s *search) extend(ctx context.Context, verdict *assess.Verdict) error {
	chain := cooling.New(s.Landscape, cooling.Settings{Seed: s.Seed, Index: len(s.ends), Stop: func() bool { return ctx.Err() != nil }})
	verdict.Minimum = s.best.Clone()
	verdict.F = chain.Extend(verdict.X, s.Workers)
	s.ToPlain(verdict.X)
	verdict.Add(chain.Tally)
	if math.IsInf(verdict.F, 1) {
		return errors.New("the model is not finite in some row, at the values that suit the rest of the table; add bounds")
	}
	return nil
}
