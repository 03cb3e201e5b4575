package theory

import (
	"errors"
	"math"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/parallel"
)

// An ensemble is independent chains with the same settings, kept in step.
type ensemble struct {
	Settings // whose Steps are those taken so far
	pilot    *pilot
	chains   []*langevin.Chain
	history  []reading
	diverged bool
	refuted  int // the steps after which fresh chains were last seen to miss ε
}

// A reading is F − F* for each chain, after some steps.
type reading struct {
	Estimate
	steps int
	gaps  []float64
}

func (p *pilot) newEnsemble(s Settings, start []float64, count int) *ensemble {
	s.Steps = 0
	e := &ensemble{Settings: s, pilot: p}
	opts := s.ChainOptions()
	opts.Start, opts.Workers = start, 1
	for range count {
		opts.Seed = p.random.Uint64()
		chain, err := langevin.NewChain(p.objective, opts)
		engine.Must(err)
		e.chains = append(e.chains, chain)
	}
	return e
}

// advance runs the chains until they have taken so many steps, and reads them.
func (e *ensemble) advance(steps int) {
	p := e.pilot
	if steps <= e.Steps && e.history != nil || e.diverged {
		return
	}
	gaps, errs := make([]float64, len(e.chains)), make([]error, len(e.chains))
	readers := make([]func(*langevin.Chain) (float64, error), len(e.chains))
	for i := range readers {
		readers[i] = p.gapReader()
	}
	parallel.For(len(e.chains), p.workers, func(_, i int) {
		errs[i] = e.chains[i].Run(p.ctx, steps-e.Steps)
		if errs[i] == nil {
			gaps[i], errs[i] = readers[i](e.chains[i])
		}
	})
	for i, err := range errs {
		if _, blown := errors.AsType[*langevin.DivergenceError](err); blown {
			gaps[i] = math.Inf(1)
		} else {
			engine.Must(err)
		}
	}
	p.spent += float64(len(e.chains)) * (float64(steps-e.Steps)*p.stepCost(e.Settings) + p.readingCost())
	e.Steps = steps
	e.history = append(e.history, reading{estimate(gaps), steps, gaps})
	e.diverged = !kernel.IsFinite(e.last().upper())
}

// advanceInStages advances to so many steps, with readings on the way.
func (e *ensemble) advanceInStages(steps int) {
	e.advance(0)
	for e.Steps < steps && !e.diverged {
		e.advance(min(steps, int(growth*float64(e.Steps))+1))
	}
}

func (e *ensemble) last() reading { return e.history[len(e.history)-1] }

func estimate(values []float64) (e Estimate) {
	count := float64(len(values))
	for _, v := range values {
		e.Mean += v / count
	}
	var squares float64
	for _, v := range values {
		squares += (v - e.Mean) * (v - e.Mean)
	}
	e.Stderr = math.Sqrt(squares / (count - 1) / count)
	return e
}

func (e Estimate) upper() float64 { return e.Mean + 2*e.Stderr }

// decayRate returns the rate per step at which the gap last fell towards a floor, or 0 if no fall stands out from the noise.
func (e *ensemble) decayRate(floor float64) float64 {
	const significant = 3 // standard errors
	for i := len(e.history) - 1; i > 0; i-- {
		late, early := e.history[i], e.history[max(i-2, 0)]
		if late.Mean-floor < max(significant*late.Stderr, floor/4) {
			continue
		}
		if fall := estimate(difference(early.gaps, late.gaps)); fall.Mean > significant*fall.Stderr {
			return math.Log((early.Mean-floor)/(late.Mean-floor)) / float64(late.steps-early.steps)
		}
		if late.Mean > 2*e.pilot.plan.Epsilon && i == len(e.history)-1 {
			break // an earlier fall has stalled
		}
	}
	return 0
}
