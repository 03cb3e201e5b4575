package main

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/parallel"
)

// A reading is the mean of F over chains, after some steps.
type reading struct {
	steps        int
	evaluations  float64 // of one chain
	mean, stderr float64 // +Inf and NaN once a chain has blown up
	values       []float64
}

// schedule returns the steps from 0 to last, thinned so that each is about ratio times the one before.
func schedule(last int, ratio float64) (steps []int) {
	for k := 0; k < last; k = max(k+1, int(ratio*float64(k))) {
		steps = append(steps, k)
	}
	return append(steps, last)
}

func newChain(objective langevin.Objective, opts langevin.ChainOptions, seed int) *langevin.Chain {
	opts.Seed, opts.Workers = uint64(seed), 1
	return must(langevin.NewChain(objective, opts))
}

// valueAt runs a chain on to a step, and returns F there, or +Inf if it blew up.
func valueAt(chain *langevin.Chain, step int) float64 {
	for chain.Steps() < step {
		if err := chain.Step(); err != nil {
			if _, blown := errors.AsType[*langevin.DivergenceError](err); !blown {
				check(err)
			}
			return math.Inf(1)
		}
	}
	return must(chain.Value())
}

// follow reads the chains with the seeds 1 to count at the given steps.
func follow(objective langevin.Objective, opts langevin.ChainOptions, count int, steps []int) []reading {
	readings := make([]reading, len(steps))
	for i, k := range steps {
		readings[i] = reading{steps: k, values: make([]float64, count)}
	}
	parallel.For(count, parallel.Workers(0), func(_, c int) {
		chain := newChain(objective, opts, c+1)
		for i, k := range steps {
			readings[i].values[c] = valueAt(chain, k)
			if c == 0 {
				readings[i].evaluations = float64(chain.GradientEvaluations())
			}
		}
	})
	for i := range readings {
		readings[i].mean, readings[i].stderr = meanAndError(readings[i].values)
	}
	return readings
}

func meanAndError(values []float64) (mean, stderr float64) {
	mean, sd := stat.MeanStdDev(values, nil)
	return mean, stat.StdErr(sd, float64(len(values)))
}

// settled returns the mean of F under a chain's stationary law, from averages over the given span of time kη.
func settled(objective langevin.Objective, opts langevin.ChainOptions, span float64) (mean, stderr float64) {
	const chains, burnIn, interval = 32, 50, 0.25
	means := make([]float64, chains)
	stride := int(math.Ceil(interval / opts.StepSize))
	count := int(span / chains / opts.StepSize / float64(stride))
	parallel.For(chains, parallel.Workers(0), func(_, c int) {
		chain := newChain(objective, opts, c+1)
		check(chain.Run(context.Background(), int(burnIn/opts.StepSize)))
		for range count {
			means[c] += valueAt(chain, chain.Steps()+stride) / float64(count)
		}
	})
	return meanAndError(means)
}
