package sample

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/search"
)

// A network or a factorisation has countless minima that predict alike, so there is no mode to find, and its weights never mix.
// Chains of SGLD set out from random points instead, and are judged by how they account for some of the rows.

// What the predictions must reach.
const (
	predictedRHat = 1.05
	predictedBulk = 100
	watchedRows   = 32
)

// An ensemble is such chains. Each keeps draws at even steps, of which the later half count.
type ensemble struct {
	*sampler
	walkers []*walker
	watched []int
	// A draw is kept after so many steps. Once a chain holds twice as many as are wanted, every other goes.
	thinning int
}

// RunEnsemble draws until the predictions agree, the budget ends or ctx does. It also returns the best of the last points.
func RunEnsemble(ctx context.Context, p engine.Problem, settings Settings) (*Result, landscape.Minimum, error) {
	const firstThinning, longest, numbersKept, budget = 2, 250, 1 << 22, 1e10
	settings.Draws = max(min(settings.Draws, longest, numbersKept/(settings.Chains*p.Dim)), diagnose.FewestDraws)
	s, err := newSampler(p, new(search.Result), nil, settings)
	if err != nil {
		return nil, landscape.Minimum{}, err
	}
	if s.TimeLimit == 0 {
		s.budget = budget
	}
	e := &ensemble{sampler: s, thinning: firstThinning}
	e.watched = engine.Stratified(engine.Rows{Count: s.N}, min(watchedRows, s.N), rand.New(rand.NewPCG(s.Seed, 0))).List
	for i := range s.Chains {
		w, err := s.newWalker(i)
		if err != nil {
			return nil, landscape.Minimum{}, err
		}
		e.walkers = append(e.walkers, w)
	}
	var state ensembleRecord
	resumed, err := s.Checkpoint.Load(&state)
	if err == nil && resumed && !e.restore(state) {
		err = s.Checkpoint.Damaged()
	}
	if err != nil {
		return nil, landscape.Minimum{}, err
	}
	defer s.limitTime()()
	defer context.AfterFunc(ctx, func() { s.leaving.Store(true) })() // its rounds are short
	r := e.converge()
	r.Marginals = diagnose.Summarize(r.Draws(e.Dim), e.Workers)
	s.countWork(r)
	return r, e.lowest(), nil
}

func (e *ensemble) converge() *Result {
	const roundCost = 5e6
	for held := len(e.walkers[0].draws); ; {
		e.saveIfDue()
		perDraw := float64(e.thinning) * e.stepCost(e.walkers[0].potential.estimator.Batch)
		count := min(1+int(roundCost/perDraw), 2*e.Draws-held)
		parallel.For(e.Chains, e.Workers, func(_, i int) { e.walkers[i].advance(count, e.thinning) })
		held += count
		e.report(held / 2)
		if e.spent() && held >= 2*diagnose.FewestDraws {
			return e.assessPredictions(held)
		}
		if held < 2*e.Draws {
			continue
		}
		if r := e.assessPredictions(held); r.Doubts == nil {
			return r
		}
		for _, w := range e.walkers {
			w.thin()
		}
		held, e.thinning = held/2, 2*e.thinning
	}
}

// assessPredictions judges the later half of so many draws.
func (e *ensemble) assessPredictions(held int) *Result {
	w := e.walkers[0]
	r := &Result{Plan: w.potential.estimator.Plan, StepSize: w.stepSize, Acceptance: math.NaN(), OnPredictions: true}
	for _, w := range e.walkers {
		r.Chains = append(r.Chains, slices.Concat(w.draws[held-held/2:]...))
	}
	// Every term holds a share of the prior, which their differences do not. The first doubt spares the other rows.
	previous := e.termsOf(0, held)
	for k := 1; k < len(e.watched) && r.Doubts == nil; k++ {
		terms, differences := e.termsOf(k, held), make([][][]float64, e.Chains)
		for i := range terms {
			kernel.Sub(previous[i], previous[i], terms[i])
			differences[i] = slices.Collect(slices.Chunk(previous[i], 1))
		}
		switch m := diagnose.Summarize(differences, 1)[0]; {
		case !(m.RHat <= predictedRHat):
			r.Doubts = []Doubt{{Kind: Unsettled, Found: m.RHat, Limit: predictedRHat}}
		case !(m.BulkESS >= predictedBulk):
			r.Doubts = []Doubt{{Kind: FewPredictions, Found: m.BulkESS, Limit: predictedBulk}}
		}
		previous = terms
	}
	return r
}

// termsOf returns that of one of the watched rows, by chain and then by draw.
func (e *ensemble) termsOf(k, held int) [][]float64 {
	row, terms := e.whole.sum.Pick(engine.Rows{Count: 1, List: e.watched[k : k+1]}), make([][]float64, e.Chains)
	for i, w := range e.walkers {
		for _, x := range w.draws[held-held/2:] {
			terms[i] = append(terms[i], row.Eval(nil, x))
		}
	}
	return terms
}

func (e *ensemble) lowest() (best landscape.Minimum) {
	for _, w := range e.walkers {
		x := w.draws[len(w.draws)-1]
		if f := e.whole.sum.Eval(nil, x); best.X == nil || f < best.F {
			best = landscape.Minimum{X: x, F: f}
		}
	}
	return best
}
