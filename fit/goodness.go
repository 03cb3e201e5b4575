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
	case setup.StatesNoise():
		st.Pearson, st.Deviance = st.RSS, st.RSS
	case slices.ContainsFunc(s.responses, func(r model.Response) bool { return r.Pearson == nil }):
		return
	default:
		st.Pearson, st.Deviance = 0, 0
		for _, totals := range s.rowTotals().Responses {
			st.Pearson += Number(totals.Pearson)
			st.Deviance += Number(totals.Deviance)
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

func (t *responseTotals) addGoodness(response model.Response, x []float64, rows langevin.Rows) {
	weights := response.Weight.At(x, rows)
	pearson := kernel.Dot(response.Pearson.At(x, rows), weights)
	t.Pearson += pearson
	if response.Deviance == nil {
		t.Deviance += pearson
	} else {
		t.Deviance += kernel.Dot(response.Deviance.At(x, rows), weights)
	}
	if response.Variance != nil {
		for _, variance := range response.Variance.At(x, rows) {
			t.InverseVariances += 1 / max(variance, lanes.LeastVariance)
		}
	}
}

func chiSquaredTail(x, dof float64) float64 { return mathext.GammaIncRegComp(dof/2, max(x, 0)/2) }

// sparseness is the mean of the inverse variances of counts.
func (s *solution) sparseness() (mean float64) {
	for _, totals := range s.rowTotals().Responses {
		mean += totals.InverseVariances
	}
	return mean / float64(s.problem.Rows()*len(s.responses))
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
