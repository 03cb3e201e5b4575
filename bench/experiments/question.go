package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/theory"
)

// generate binds a model to n rows with the standard normal columns x1, x2, …, and the y that respond gives. It may rescale x.
func generate(text string, n, features int, respond func(x []float64, random *rand.Rand) float64) *model.Problem {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	columns := make([]table.Column, features+1)
	for j := range features {
		columns[j].Name = fmt.Sprint("x", j+1)
	}
	columns[features].Name = "y"
	row := make([]float64, features+1)
	for range n {
		for j := range features {
			row[j] = random.NormFloat64()
		}
		row[features] = respond(row[:features], random)
		for j, v := range row {
			columns[j].Numbers = append(columns[j].Numbers, v)
		}
	}
	return must(must(model.Compile(text, nil)).Bind(must(table.New(columns...))))
}

// classifier has the nonconvex sigmoid loss on 8 features, of which the first is stretch times as wide as the rest.
func classifier(n int, stretch float64) *model.Problem {
	return generate("sigmoid(-y*dot(w, x1..x8)) + 0.005*sum(w^2)", n, 8, func(x []float64, random *rand.Rand) float64 {
		x[0] *= stretch
		return math.Copysign(1, x[1]-x[2]+x[3]/2+random.NormFloat64()/2)
	})
}

// A finisher is settings that reach the goal, with the evaluations that they take.
type finisher struct {
	theory.Settings
	evaluations float64
}

// finish returns the first step at which the mean of F is under a goal, and still is at the next two readings.
// It gives up after so many steps.
func finish(p *model.Problem, s theory.Settings, goal float64, most int) (f finisher, ok bool) {
	chains := make([]*langevin.Chain, 12)
	for i := range chains {
		chains[i] = newChain(p, s.ChainOptions(), i+1)
	}
	streak := 0
	for _, k := range schedule(2*most+2, 1.25) {
		mean := 0.0
		for _, chain := range chains {
			mean += valueAt(chain, k) / float64(len(chains))
		}
		streak++
		if !(mean <= goal) {
			streak = 0
			if k >= most || math.IsInf(mean, 0) {
				break
			}
		} else if s.Steps = k; streak == 1 {
			f = finisher{s, float64(chains[0].GradientEvaluations())}
		} else if streak == 3 {
			return f, true
		}
	}
	return f, false
}

// tune returns, for GLD and for each batch and epoch of SVRG-LD, the step size that soonest reaches E F − F* ≤ 0.01.
func tune(p *model.Problem) (full finisher, reduced []finisher) {
	const epsilon = 0.01
	n, dim := p.Size()
	goal := must(langevin.Minimize(context.Background(), p, nil)).F + epsilon
	best := func(s theory.Settings, most int) (best finisher, found bool) {
		s.Beta = float64(dim) / epsilon
		for s.StepSize = 64; s.StepSize > 0.05 && (!found || s.StepSize > best.StepSize/3); s.StepSize /= 2 {
			// What counts is the time kη, so a large step that has not arrived by then never will.
			if f, ok := finish(p, s, goal, min(most, int(200/s.StepSize)+8)); ok && (!found || f.Steps < best.Steps) {
				best, found, most = f, true, f.Steps
			}
		}
		return best, found
	}
	full, found := best(theory.Settings{Method: langevin.GLD}, 4000)
	if !found {
		check(fmt.Errorf("GLD did not reach the goal with %d terms", n))
	}
	for batch := 1; batch <= min(n/2, 256); batch *= 4 {
		for _, epoch := range [...]int{4, 16, 128} {
			if cost := batch * epoch; cost <= 4*n && 64*cost >= n {
				if f, ok := best(theory.Settings{Method: langevin.SVRGLD, Batch: batch, Epoch: epoch}, 4000); ok {
					reduced = append(reduced, f)
				}
			}
		}
	}
	return full, reduced
}

// duel compares GLD with the best SVRG-LD by some measure of cost.
func duel(unit string, measure func(*model.Problem, finisher) float64) (string, []panel) {
	var out markdown
	out.header("Widest feature", "n", "GLD: steps", unit, "SVRG-LD: B, L", "steps", unit, "GLD over SVRG-LD")
	figure := panel{title: "Above 1, SVRG-LD wins", x: "n", y: "GLD over SVRG-LD, in " + unit}
	sizes := []int{8, 32, 128, 1024, 8192}
	for colour, stretch := range [...]float64{1, 6} {
		s := series{name: fmt.Sprintf("widest feature ×%g", stretch), colour: colour}
		for _, n := range sizes {
			p := classifier(n, stretch)
			full, reduced := tune(p)
			fullCost, cost := measure(p, full), map[finisher]float64{}
			for _, f := range reduced {
				cost[f] = measure(p, f)
			}
			if reduced == nil {
				out.row("×%g | %d | %d | %.*f | none arrives | | | 0", stretch, n, full.Steps, decimals(fullCost), fullCost)
				continue
			}
			f := slices.MinFunc(reduced, func(a, b finisher) int { return cmp.Compare(cost[a], cost[b]) })
			s.add(float64(n), fullCost/cost[f])
			out.row("×%g | %d | %d | %.*f | %d, %d | %d | %.*f | %.2f", stretch, n, full.Steps, decimals(fullCost), fullCost,
				f.Batch, f.Epoch, f.Steps, decimals(cost[f]), cost[f], fullCost/cost[f])
		}
		figure.series = append(figure.series, s)
	}
	figure.series = append(figure.series, series{name: "a tie", colour: 7, dashed: true, x: []float64{float64(sizes[0]), float64(slices.Max(sizes))}, y: []float64{1, 1}})
	return out.text(), []panel{figure}
}

func decimals(v float64) int {
	if v < 10 && v != math.Floor(v) {
		return 2
	}
	return 0
}

func question() (string, []panel) {
	return duel("evaluations", func(_ *model.Problem, f finisher) float64 { return f.evaluations })
}

// seconds takes the median time of a run on one thread. Each run is on a chain of its own, whose making is not counted.
func seconds() (string, []panel) {
	tables, figure := duel("microseconds", func(p *model.Problem, f finisher) float64 {
		times := make([]float64, 31)
		for i := range times {
			chain := newChain(p, f.ChainOptions(), i+1)
			must(chain.Value()) // lets the evaluator set itself up
			began := time.Now()
			check(chain.Run(context.Background(), f.Steps))
			times[i] = time.Since(began).Seconds() * 1e6
		}
		slices.Sort(times)
		return times[len(times)/2]
	})
	return "\n![GLD's time over SVRG-LD's](figures/experiment-seconds.svg)\n" + tables, figure
}
