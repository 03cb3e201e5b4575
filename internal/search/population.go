package search

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
)

// An end is what a chain brings back.
type end struct {
	landscape.Minimum
	converged  bool
	collapsed  []int               // scales that fell to 0 somewhere on its way
	improper   bool                // its own minimum is such a place
	escaped    bool                // it ran to the edge of float64
	singular   bool                // F is flat there in some direction
	inherited  bool                // it began at another chain's end, so it is no witness
	challenger bool                // that end was the best, and it tried to refute it
	final      bool                // there is nothing lower to find
	met        []float64           // F where its descents ended, if that was close to its lowest
	runnersUp  []landscape.Minimum // other minima that came close
	plan       engine.Plan
	tally      local.Tally
}

func (e *end) witness() Witness {
	return Witness{F: e.F, Converged: e.converged, Inherited: e.inherited, Improper: e.improper, Escaped: e.escaped}
}

// A population is the chains that have ended, in order.
type population struct {
	landscape *landscape.Landscape
	challenge float64 // that of the strategy
	isCooled  bool    // whether its chains are those of package cooling
	ends      []*end
	best      *end
	plateau   bool // whether the best is on one
	witnesses Witnesses
	// met says that two chains that started afresh have ended alike, even at a worse minimum. The landscape is then small enough for more of them to cover.
	met   bool
	tally local.Tally
	// withstood is the work of the challengers that have failed to refute the best.
	withstood float64
}

func (p *population) agree(a, b *end) bool { return p.witnesses.Agree(a.witness(), b.witness()) }

func (p *population) count(e *end) {
	meets := func(other *end) bool { return !e.inherited && !other.inherited && p.agree(other, e) }
	p.met = p.met || slices.ContainsFunc(p.ends, meets)
	p.ends = append(p.ends, e)
	p.tally.Add(e.tally)
	if e.challenger {
		p.withstood += e.tally.Work
	}
	if p.witnesses.Add(e.witness()) {
		if p.best != nil && !p.agree(e, p.best) {
			p.withstood = 0
		}
		p.best = e
		p.plateau = !p.isCooled && !e.escaped && !e.improper && kernel.IsFinite(e.F) && assess.OnPlateau(p.landscape, e.X)
	}
}

// agreesWithAChain reports whether any that is no challenger ended where e did.
func (p *population) agreesWithAChain(e *end) bool {
	return slices.ContainsFunc(p.ends, func(other *end) bool { return !other.challenger && p.agree(other, e) })
}

func (p *population) evidence() Evidence {
	e := p.witnesses.Evidence()
	e.Squares = p.landscape.Form.Exact && !p.isCooled
	e.Plateau = p.plateau
	e.Thorough = p.landscape.IsThorough()
	e.Rivalled = p.isRivalled()
	e.Singular = p.best != nil && p.best.singular && p.landscape.N == 1
	e.Unchallenged = p.challengeDue() > 0
	e.Level = p.levelEnds()
	return e
}

// isRivalled reports whether descents have met another minimum that fits the data about as well as the best.
// Costly chains are spared the question, and on many rows the margin is finer than a rough descent.
func (p *population) isRivalled() bool {
	const mostChainWork = 1e7 // estimated nanoseconds
	if n := p.landscape.N; p.best == nil || n == 1 || n > p.landscape.FirstRows() || p.chainWork() > mostChainWork {
		return false
	}
	minima, singletons := p.richness(p.landscape.Margin(p.best.F))
	return minima > singletons // one visit may be a descent that was not finished
}

// donors returns the different ends, lowest first, while no two fresh chains have met; and otherwise nil.
func (p *population) donors() (minima []landscape.Minimum) {
	const alike = 100 // resolutions
	if p.met {
		return nil
	}
	for _, e := range p.ends {
		if !e.improper && kernel.IsFinite(e.F) {
			minima = append(minima, e.Minimum)
		}
	}
	slices.SortStableFunc(minima, landscape.ByValue)
	return slices.CompactFunc(minima, func(a, b landscape.Minimum) bool { return math.Abs(a.F-b.F) <= alike*p.landscape.Resolution(a.F) })
}

func (p *population) claim() assess.Claim {
	claim := assess.Claim{Minimum: p.best.Minimum, Converged: p.best.converged}
	if p.best.improper {
		claim.Collapsed = p.best.collapsed
	}
	for _, e := range p.ends {
		if !e.improper {
			claim.Others = append(append(claim.Others, e.runnersUp...), e.Minimum)
		}
	}
	return claim
}
