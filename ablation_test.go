package langevin_test

import (
	"fmt"
	"math"
	"path"
	"slices"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/model"
)

type target struct {
	objective langevin.Objective
	goal      float64
}

func plantedTargets(tb testing.TB, cases []planted.Case, offset float64) (targets []target) {
	for _, c := range cases {
		columns := must(c.Columns(500, 1))(tb)
		best := must(langevin.Minimize(tb.Context(), must(planted.Bind(c.Formula, columns))(tb), &langevin.Options{Start: c.Truth}))(tb)
		for i := range columns[1].Numbers {
			columns[1].Numbers[i] += offset
		}
		targets = append(targets, target{must(planted.Bind(c.Formula, columns))(tb), best.F * (1 + 1e-5)})
	}
	return targets
}

// BenchmarkParts prints the table in docs/search.md. It counts work, not time, so any machine gives the same one.
func BenchmarkParts(b *testing.B) {
	const seeds, budget = 5, 3e8
	shiftable := slices.DeleteFunc(slices.Clone(planted.Cases), func(c planted.Case) bool { return c.Name == "decays" || c.Name == "ringdown" })
	sets := [][]target{plantedTargets(b, planted.Cases, 0), plantedTargets(b, shiftable, 1e5), nil}
	for _, f := range planted.Functions {
		sets[2] = append(sets[2], target{must(planted.Bind(f.Formula, nil))(b), f.Least + 1e-6*max(1, math.Abs(f.Least))})
	}
	for _, part := range []struct {
		name    string
		without search.Parts
	}{
		{"Nothing", 0}, {"Langevin noise", search.Noise}, {"Anneals", search.Anneals}, {"Redraws", search.Redraws},
		{"Screening", search.Screening}, {"Anchors", search.Anchors}, {"Projection", search.Projection}, {"Whitening", search.Whitening},
		{"Wandering", search.Wandering}, {"Tracking", search.Tracking}, {"Heirs", search.Heirs},
	} {
		b.Run(part.name, func(b *testing.B) {
			line := "| " + part.name
			for _, set := range sets {
				var right, logWork float64
				for _, t := range set {
					for seed := range uint64(seeds) {
						r := must(langevin.SearchWithout(t.objective, search.Settings{Seed: seed, Without: part.without, Budget: budget}))(b)
						if logWork += math.Log(r.Work / 1e6); r.F <= t.goal {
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

// BenchmarkHardParts does the same for two problems on which chains never agree, where the measure is how low they get.
func BenchmarkHardParts(b *testing.B) {
	const seeds, budget = 4, 6e9
	for _, set := range []string{"functions", "models"} {
		eachReference(b, set, func(b *testing.B, p *model.Problem, _ float64) {
			if name := path.Base(b.Name()); name != "lj38" && name != "concrete" {
				return
			}
			line := ""
			for _, without := range []search.Parts{0, search.Noise, search.Wandering, search.Heirs} {
				mean := 0.0
				for seed := range uint64(seeds) {
					mean += must(langevin.SearchWithout(p, search.Settings{Seed: seed, Without: without, Budget: budget}))(b).F / seeds
				}
				line += fmt.Sprintf("| %.2f ", mean)
			}
			fmt.Println("|", path.Base(b.Name()), line+"|")
			b.SkipNow()
		})
	}
}
