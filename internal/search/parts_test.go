package search_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/move"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/objective"
)

// An ablation takes one part away from a search: from its strategy, or from what the objective offers.
type ablation struct {
	name     string
	strategy func(*search.Strategy)
	form     func(*objective.Form)
}

func ablations() []ablation {
	all := []ablation{
		{name: "nothing"},
		{name: "screening", strategy: func(s *search.Strategy) { s.Draws, s.Shapes = 1, 1 }},
		{name: "wandering", strategy: func(s *search.Strategy) { s.Wandering = 0 }},
		{name: "heirs", strategy: func(s *search.Strategy) { s.Heirs = false }},
		{name: "whitening"},
		{name: "guide", form: func(f *objective.Form) { f.Guided = false }},
		{name: "projection", form: func(f *objective.Form) {
			f.Linear, f.Blocks = nil, slices.Clone(f.Blocks)
			for i := range f.Blocks {
				f.Blocks[i].Amplitudes, f.Blocks[i].Shape, f.Blocks[i].Inner = nil, f.Blocks[i].All, false
			}
		}},
	}
	for _, m := range slices.CompactFunc(slices.Clone(search.Default.Moves), func(a, b move.Move) bool { return a.Name == b.Name }) {
		all = append(all, ablation{name: m.Name, strategy: func(s *search.Strategy) {
			s.Moves = slices.DeleteFunc(slices.Clone(s.Moves), func(other move.Move) bool { return other.Name == m.Name })
		}})
	}
	return all
}

func (a ablation) apply(p engine.Problem) (engine.Problem, *search.Strategy) {
	strategy := search.Default
	switch {
	case a.strategy != nil:
		a.strategy(&strategy)
	case a.name == "whitening":
		p.Whitened = p.Plain
	case a.form != nil && p.Whitened != nil:
		p.Whitened = new(*p.Whitened)
		a.form(p.Whitened)
	}
	return p, &strategy
}

type target struct {
	engine.Problem
	goal float64
}

func plantedTargets(b *testing.B, cases []planted.Case, offset float64) (targets []target) {
	for _, c := range cases {
		columns, err := c.Columns(500, 1)
		if err != nil {
			b.Fatal(err)
		}
		bind := func() engine.Problem {
			p, err := planted.Analyse(c.Formula, columns)
			if err != nil {
				b.Fatal(err)
			}
			return p
		}
		best := run(b, bind(), search.Settings{Start: c.Truth})
		for i := range columns[1].Numbers {
			columns[1].Numbers[i] += offset
		}
		targets = append(targets, target{bind(), best.F * (1 + 1e-5)})
	}
	return targets
}

// BenchmarkParts prints the table in docs/search.md. It counts work, not time, so any machine gives the same one.
func BenchmarkParts(b *testing.B) {
	const seeds, budget = 5, 3e8
	shiftable := slices.DeleteFunc(slices.Clone(planted.Cases), func(c planted.Case) bool { return c.Name == "decays" || c.Name == "ringdown" })
	sets := [][]target{plantedTargets(b, planted.Cases, 0), plantedTargets(b, shiftable, 1e5), nil}
	for _, f := range planted.Functions {
		sets[2] = append(sets[2], target{formula(b, f.Formula), f.Least + 1e-6*max(1, math.Abs(f.Least))})
	}
	for _, a := range ablations() {
		b.Run(a.name, func(b *testing.B) {
			line := "| " + a.name
			for _, set := range sets {
				var right, logWork float64
				for _, t := range set {
					p, strategy := a.apply(t.Problem)
					for seed := range uint64(seeds) {
						r := run(b, p, search.Settings{Seed: seed, Strategy: strategy, Work: budget})
						logWork += math.Log(r.Work / 1e6)
						if r.F <= t.goal {
							right++
						}
					}
				}
				runs := float64(seeds * len(set))
				line += fmt.Sprintf(" | %.0f%% | %.0f", 100*right/runs, math.Exp(logWork/runs))
			}
			fmt.Println(line, "|")
			b.SkipNow()
		})
	}
}
