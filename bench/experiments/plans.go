package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/theory"
)

type planCase struct {
	name    string
	epsilon float64
	problem *model.Problem
}

func planCases() []planCase {
	formula := func(text string) *model.Problem { return must(must(model.Compile(text, nil)).Bind(nil)) }
	return []planCase{
		{"Two wells, from the upper one", 0.25, formula("(x - 1.5)^2/2 + 1.5/(1 + 8*(x - 0.7)^2)")},
		{"Exponential decay, least squares", 0.002, generate("y ~ a*exp(-b*x1) + c", 60, 1, func(x []float64, random *rand.Rand) float64 {
			x[0] = 4 * random.Float64()
			return 2*math.Exp(-1.3*x[0]) + 0.5 + random.NormFloat64()/10
		})},
		{"Sigmoid-loss classifier", 0.01, classifier(500, 1)},
		{"Normal likelihood, with a bound", 0.02, generate("y ~ normal(a + b*x1, s)", 200, 1, func(x []float64, random *rand.Rand) float64 {
			return 1 + 2*x[0] + 1.5*random.NormFloat64()
		})},
		{"Absolute deviations, not smooth", 0.01, generate("abs(y - a - b*x1)", 100, 1, func(x []float64, random *rand.Rand) float64 {
			return 1 - x[0] + random.ExpFloat64()
		})},
		{"Rosenbrock's valley", 0.01, formula("100*(y - x^2)^2 + (1 - x)^2")},
		{"Rippled bowl in a box", 1, formula("sum(i=1..3, (x[i] - 2)^2/2 + 0.5 - 0.5*cos(5*(x[i] - 2))); -4 < x < 4")},
		{"Regression on unequal scales", 0.01, generate("y ~ dot(w, x1..x6)", 20_000, 6, func(x []float64, random *rand.Rand) float64 {
			x[0] *= 8
			return x[0]/4 + x[1] - 2*x[5] + random.NormFloat64()
		})},
	}
}

// A trial is what came of a plan over the seeds 1 to 100.
type trial struct {
	*theory.Plan
	gap float64
	// needed is the first step at which the mean gap is under ε.
	needed int
}

func (c planCase) try(effort float64) trial {
	plan := must(theory.NewPlan(context.Background(), c.problem, c.epsilon, &theory.Options{Seed: 1, Effort: effort}))
	if plan.Settings == nil {
		check(fmt.Errorf("%s has no plan: %v", c.name, plan.Warnings))
	}
	t := trial{Plan: plan}
	t.needed, t.gap = c.run(plan, *plan.Settings)
	return t
}

func (c planCase) run(plan *theory.Plan, s theory.Settings) (needed int, gap float64) {
	opts := s.ChainOptions()
	opts.Start, needed = plan.Start, math.MaxInt
	for _, r := range follow(c.problem, opts, 100, schedule(s.Steps, 1.1)) {
		if gap = r.mean - plan.Constants.Minimum; gap <= c.epsilon {
			needed = min(needed, r.steps)
		}
	}
	return needed, gap
}

// fewestSteps is the least that the plan's method needs with any η and β on a grid round the planned ones.
func (c planCase) fewestSteps(t trial) int {
	fewest := t.needed
	for _, larger := range [...]float64{8, 4, 2, 1.4, 1, 0.5} {
		for _, colder := range [...]float64{0.25, 0.5, 1, 4, 100} {
			s := *t.Settings
			s.StepSize, s.Beta, s.Steps = s.StepSize*larger, s.Beta*colder, fewest
			needed, _ := c.run(t.Plan, s)
			fewest = min(fewest, needed)
		}
	}
	return fewest
}

func plans() (string, []panel) {
	var out markdown
	out.header("Problem", "n", "d", "ε", "Method", "K", "mean gap over ε", "K over the steps needed", "with η and β retuned")
	for _, c := range planCases() {
		t := c.try(1)
		k := float64(t.Settings.Steps)
		out.row("%s | %d | %d | %g | %v | %.0f | %.2f | %.1f | %.1f", c.name, t.Constants.N, t.Constants.Dim, c.epsilon, t.Settings.Method,
			k, t.gap/c.epsilon, k/float64(t.needed), k/float64(c.fewestSteps(t)))
	}
	return out.text(), nil
}
