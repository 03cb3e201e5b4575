package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/model"
)

// Goodness compares the residuals with noise that is stated: by sigmas, or by a distribution that estimates no scale.
type Goodness struct {
	// Pearson is χ², the sum of the squared residuals over their variances.
	Pearson Number `json:"pearson"`
	// Deviance is twice what a perfect fit would add to the log likelihood.
	Deviance Number `json:"deviance"`
	// ReducedChiSquared is Pearson over the degrees of freedom, and Probability the chance of one so large.
	ReducedChiSquared Number `json:"reduced_chi_squared"`
	Probability       Number `json:"chi_squared_probability"`
}

var noGoodness = Goodness{missing, missing, missing, missing}

func (s *solution) addGoodness(st *Statistics) {
	setup := s.problem.Model().Options()
	switch kind := s.problem.Kind(); {
	case kind == model.Expression || kind == model.Robust || s.Unrepresentable:
		return
	case setup.Sigma != "":
		st.Pearson, st.Deviance = st.RSS, st.RSS
	case slices.ContainsFunc(s.responses, func(r model.Response) bool { return r.Pearson == nil }):
		return
	default:
		st.Pearson, st.Deviance = 0, 0
		for _, response := range s.responses {
			st.Pearson += Number(s.weightedSum(response, response.Pearson))
			deviance := response.Pearson
			if response.Deviance != nil {
				deviance = response.Deviance
			}
			st.Deviance += Number(s.weightedSum(response, deviance))
		}
	}
	st.compareWithChance(s.goodnessDOF(st))
}

func (g *Goodness) compareWithChance(dof float64) {
	if dof > 0 && g.Pearson.Exists() {
		g.ReducedChiSquared, g.Probability = g.Pearson/Number(dof), Number(chiSquaredTail(float64(g.Pearson), dof))
	}
}

// goodnessDOF counts each statement's rows.
func (s *solution) goodnessDOF(st *Statistics) float64 {
	if s.isPlain() {
		return float64(st.DOF)
	}
	return s.count*float64(len(s.responses)) - float64(s.free)
}

func (s *solution) weightedSum(response model.Response, v *model.RowValue) float64 {
	return s.sum(v, func(values []float64, rows langevin.Rows) { kernel.Mul(values, values, response.Weight.At(s.X, rows)) })
}

func chiSquaredTail(x, dof float64) float64 { return mathext.GammaIncRegComp(dof/2, max(x, 0)/2) }

// sparseness is the mean of the inverse variances of counts.
func (s *solution) sparseness() (mean float64) {
	n, _ := s.problem.Size()
	for _, response := range s.responses {
		if response.Variance != nil {
			mean += s.sum(response.Variance, func(variances []float64, _ langevin.Rows) {
				for i, v := range variances {
					variances[i] = 1 / max(v, lanes.LeastVariance)
				}
			})
		}
	}
	return mean / float64(n*len(s.responses))
}

// warnOfMisfit tells of residuals that are larger than the stated noise, by more than chance, and by enough to matter.
func (r *Result) warnOfMisfit(dof float64, sparseness func() float64) {
	const significant, matters = 0.002, 1.1
	if !(r.ReducedChiSquared > matters*matters) {
		return
	}
	// Small counts make Pearson's statistic vary more than χ² does, as if it had fewer degrees of freedom.
	share := 1 / (1 + sparseness()/2)
	if chiSquaredTail(share*float64(r.Pearson), share*dof) > significant {
		return
	}
	outcome := "So the model misses something, or the noise is larger than stated, and the standard errors are too small by that factor"
	if r.Errors == FromResiduals {
		outcome = "So the model misses something, or the sigmas are too small by that factor; the standard errors have been scaled up by it"
	}
	r.warn(LackOfFit, nil, "the residuals are %.2g times as large as the stated noise allows (χ² is %.4g on %.0f degrees of freedom). %s",
		math.Sqrt(float64(r.ReducedChiSquared)), float64(r.Pearson), dof, outcome)
}
