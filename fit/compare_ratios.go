package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin/model"
)

// RatioTest asks whether the larger model's gain in the likelihood could be chance.
type RatioTest struct {
	Smaller string `json:"smaller"`
	Larger  string `json:"larger"`
	// Statistic is twice that gain, and DOF counts the parameters that are added.
	Statistic Number `json:"statistic"`
	DOF       int    `json:"dof"`
	P         Number `json:"p"`
	// Mixture says that it adds random effects, whose scale is on its bound in the smaller. P is then from an even mixture of χ² with DOF and one fewer.
	Mixture bool `json:"mixture,omitempty"`
}

// estimated counts what AIC charges for.
func (r *Result) estimated() int { return int(math.Round(float64(r.AIC/2 + r.LogLikelihood))) }

func (r *Result) familiesOfEffects() int {
	if r.Effects == nil {
		return 0
	}
	return len(slices.Compact(convert(r.names(r.Effects.Members), familyOf)))
}

func familyOf(name string) string {
	family, _, _ := strings.Cut(name, "[")
	return family
}

// testRatios runs before the models are sorted, while they are in the order of results.
func (c *Comparison) testRatios(results []*Result) {
	const rounding = 0.02
	order := make([]int, len(results))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(results[i].estimated(), results[j].estimated()) })
	for k := 1; k < len(order); k++ {
		small, large := results[order[k-1]], results[order[k]]
		t := RatioTest{Smaller: c.Models[order[k-1]].Name, Larger: c.Models[order[k]].Name, DOF: large.estimated() - small.estimated()}
		statistic := 2 * float64(large.LogLikelihood-small.LogLikelihood)
		isNested := t.DOF > 0 && statistic > -rounding && small.familiesOfEffects() <= large.familiesOfEffects()
		if !isNested || small.suitsFTest() && large.suitsFTest() || small.Options.Loss != model.Squares || small.Options.Weights != large.Options.Weights {
			continue
		}
		beyond := func(dof int) Number {
			if dof == 0 {
				return 0
			}
			return Number(distuv.ChiSquared{K: float64(dof)}.Survival(max(statistic, 0)))
		}
		t.Statistic, t.P, t.Mixture = Number(max(statistic, 0)), beyond(t.DOF), large.familiesOfEffects() > small.familiesOfEffects()
		if t.Mixture && statistic > rounding*rounding {
			t.P = (t.P + beyond(t.DOF-1)) / 2
		}
		c.RatioTests = append(c.RatioTests, t)
	}
}

// checkMarginals refuses likelihoods that integrate different things out.
func checkMarginals(names []string, results []*Result) error {
	const jointMode, alike = "joint_mode", 1e-6 // the first is a warning in stored results
	restriction := func(r *Result) []float64 {
		if r.Effects == nil {
			return nil
		}
		return r.Effects.Restricted
	}
	isAlike := func(a, b float64) bool { return math.Abs(a-b) <= alike*(a+b) }
	for i, r := range results {
		for j, other := range results {
			if r.Effects == nil {
				break
			}
			isIntegrated := func(column string) bool {
				return slices.Contains(r.Effects.Groupings, column) && !slices.Contains(r.Shrunk, column)
			}
			switch {
			case other.warns(jointMode) || slices.ContainsFunc(other.Shrunk, isIntegrated):
				return fmt.Errorf("%s integrates its random effects out, but the likelihood of %s is that given the groups' fitted values, so they cannot be compared; "+
					"fit that again with random(…) for its families", names[i], names[j])
			case restriction(r) != nil && restriction(other) == nil:
				return fmt.Errorf("of %s and %s, only the first comes from REML; fit both by maximum likelihood", names[i], names[j])
			case restriction(r) != nil && !slices.EqualFunc(restriction(r), restriction(other), isAlike):
				return fmt.Errorf("%s and %s differ in their fixed effects, so their REML likelihoods cannot be compared; fit both by maximum likelihood", names[i], names[j])
			}
		}
	}
	return nil
}
