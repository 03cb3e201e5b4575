package main

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin/internal/cooling"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// vast runs single chains of the search on large sums, with each of their parts left out in turn.
func vast() (string, []panel) {
	const tables, chains = 3, 4
	variants := []struct {
		name string
		cooling.Settings
	}{
		{"Nothing", cooling.Settings{Strategy: cooling.Default}},
		{"Thermal noise", cooling.Settings{Strategy: cooling.Strategy{Recycles: true}}},
		{"Variance reduction", cooling.Settings{Strategy: cooling.Default, Method: engine.SGLD}},
		{"Recycling", cooling.Settings{Strategy: cooling.Strategy{Heat: cooling.Default.Heat}}},
	}
	var out markdown
	out.header("Problem", "Without", "Reach the target", "Their work until then", "Median log likelihood over the truth's")
	for _, kind := range planted.VastKinds {
		outcomes := make([][tables * chains]cooled, len(variants))
		for t := range tables {
			columns, truth := kind.Generate(kind.Rows, uint64(t))
			p := must(engine.Resolve(must(must(model.Compile(kind.Formula, nil)).Bind(must(table.New(columns...)))), nil))
			check(p.Analyse())
			l := must(landscape.Survey(p, 1, nil, false))
			parallel.For(len(variants)*chains, parallel.Workers(0), func(_, task int) {
				settings := variants[task/chains].Settings
				settings.Seed, settings.Index = 1, task%chains
				outcomes[task/chains][t*chains+task%chains] = coolOne(l, settings, truth)
			})
		}
		for v, variant := range variants {
			var works, gains []float64
			for _, o := range outcomes[v] {
				gains = append(gains, o.gain)
				if !math.IsInf(o.work, 1) {
					works = append(works, o.work)
				}
			}
			out.row("%s | %s | %d of %d | %.0f | %.0f", kind.Name, variant.name, len(works), len(gains), stat.GeometricMean(works, nil), rank.Median(gains))
		}
	}
	return out.text(), nil
}

// cooled is the nominal milliseconds until a chain was within 0.1% of the truth's F, and by how much its end is likelier than the truth.
type cooled struct{ work, gain float64 }

func coolOne(l *landscape.Landscape, settings cooling.Settings, truth float64) cooled {
	const allowance, within = 1.5e9, 1.001
	var chain *cooling.Chain
	outcome, whole := cooled{work: math.Inf(1)}, l.NewSum(engine.Rows{Count: l.N})
	settings.Allowance, settings.Stop = allowance, func() bool { return false }
	settings.Watch = func(x []float64, _ float64) {
		if math.IsInf(outcome.work, 1) && whole.Eval(nil, x) <= within*truth {
			outcome.work = chain.Work / 1e6
		}
	}
	chain = cooling.New(l, settings)
	x := make([]float64, l.Dim)
	chain.Start(x)
	outcome.gain = 2 * (truth - chain.Cool(x)) / l.MarginOn(l.N, truth) // a margin is 2 in the log likelihood
	return outcome
}
