package fit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin"
)

// Comparison ranks fits to the same rows and response.
type Comparison struct {
	Format  int    `json:"format"`
	Command string `json:"command"`
	Rows    int    `json:"rows"`
	// Models are in order of AIC, the best first.
	Models []Ranked `json:"models"`
	// Samples take their place where the results come from Sample, in order of ELPD.
	Samples []RankedSample `json:"samples,omitempty"`
	// Tests set each least-squares fit against the one with the next fewer parameters.
	// They hold only if the smaller model is a special case of the larger.
	Tests []FTest `json:"f_tests"`
	// RatioTests do the same for other likelihoods.
	RatioTests []RatioTest `json:"likelihood_ratio_tests"`
	Warnings   []Warning   `json:"warnings"`
}

// Ranked is one fit in a Comparison.
type Ranked struct {
	Name          string `json:"name"`
	Model         string `json:"model"`
	DOF           int    `json:"dof"`
	RSS           Number `json:"rss"`
	LogLikelihood Number `json:"log_likelihood"`
	AIC           Number `json:"aic"`
	BIC           Number `json:"bic"`
	DeltaAIC      Number `json:"delta_aic"`
	DeltaBIC      Number `json:"delta_bic"`
	// Weight is Akaike's: the share of the evidence that AIC gives this model.
	Weight Number `json:"weight"`
}

// RankedSample is one posterior in a Comparison. Its difference is from the best, row by row.
type RankedSample struct {
	Name             string `json:"name"`
	Model            string `json:"model"`
	ELPD             Number `json:"elpd"`
	Stderr           Number `json:"stderr"`
	Difference       Number `json:"elpd_difference"`
	DifferenceStderr Number `json:"difference_stderr"`
	ParetoK          Number `json:"pareto_k"`
}

// FTest asks whether the larger model's gain could be chance.
type FTest struct {
	Smaller string `json:"smaller"`
	Larger  string `json:"larger"`
	F       Number `json:"f"`
	DOF     [2]int `json:"dof"`
	P       Number `json:"p"`
}

// The codes of a comparison's warnings.
const (
	Unsettled   Code = "unconfirmed"      // a result is not confirmed
	Influential Code = "influential_rows" // leave-one-out densities cannot be trusted
)

// Compare ranks results, which go by the given names.
func Compare(names []string, results []*Result) (*Comparison, error) {
	if len(results) < 2 || len(names) != len(results) {
		return nil, errors.New("a comparison needs two or more results, and a name for each")
	}
	c := &Comparison{Format: format, Command: "compare", Rows: results[0].Rows, Models: []Ranked{}, Tests: []FTest{}, RatioTests: []RatioTest{}, Warnings: []Warning{}}
	for i, r := range results {
		switch {
		case r.HasGroups():
			return nil, fmt.Errorf("%s holds groups; compare one group at a time, with Options.Where", names[i])
		case r.HasSampling() != results[0].HasSampling():
			return nil, fmt.Errorf("of %s and %s, only one comes from sample; compare fits with fits, and samples with samples", names[0], names[i])
		case r.HasSampling() && (!r.LOO.ELPD.Exists() || len(r.LOO.Pointwise) != r.Rows):
			return nil, fmt.Errorf("%s has no leave-one-out densities; sample its likelihood again, with Options.LOO", names[i])
		case !r.HasSampling() && (!r.HasStatistics() || !r.AIC.Exists()):
			return nil, fmt.Errorf("%s has no likelihood to compare; it must come from fit, with a ~ and residuals that are not all 0", names[i])
		case r.Rows != c.Rows:
			return nil, fmt.Errorf("%s has %d rows, but %s has %d; fits can be compared only on the same rows", names[i], r.Rows, names[0], c.Rows)
		case r.Schema.Response != results[0].Schema.Response:
			return nil, fmt.Errorf("%s and %s differ in their left sides or in the data there, so their likelihoods cannot be compared", names[0], names[i])
		case r.Options.Loss != results[0].Options.Loss:
			return nil, fmt.Errorf("%s has the loss %v, but %s has %v; fits can be compared only under one loss", names[i], r.Options.Loss, names[0], results[0].Options.Loss)
		case !maps.Equal(r.Options.SigmaX, results[0].Options.SigmaX):
			return nil, fmt.Errorf("%s and %s differ in the errors of their predictors, so their likelihoods cannot be compared", names[0], names[i])
		case r.censoring() != results[0].censoring():
			return nil, fmt.Errorf("%s has %s, but %s has %s; a censored row has a probability and any other a density, so fits can be compared only if their censoring is written alike",
				names[i], r.censoring(), names[0], results[0].censoring())
		case r.frequencies() != results[0].frequencies():
			return nil, fmt.Errorf("%s and %s count their rows differently, so their likelihoods cannot be compared: a weight on a stated distribution repeats its row, "+
				"and one on a formula is a precision. State a distribution in both, with the same Options.Weights", names[0], names[i])
		case r.Status != langevin.Confirmed:
			c.Warnings = append(c.Warnings, Warning{Code: Unsettled, Message: fmt.Sprintf("%s is %v, so its model may be able to fit better", names[i], r.Status)})
		}
	}
	if results[0].HasSampling() {
		c.compareSamples(names, results)
		return c, nil
	}
	if err := checkMarginals(names, results); err != nil {
		return nil, err
	}
	for i, r := range results {
		c.Models = append(c.Models, Ranked{Name: names[i], Model: r.Model, DOF: r.DOF, RSS: r.RSS, LogLikelihood: r.LogLikelihood, AIC: r.AIC, BIC: r.BIC})
	}
	c.test(results)
	c.testRatios(results)
	slices.SortStableFunc(c.Models, func(a, b Ranked) int { return cmp.Compare(a.AIC, b.AIC) })
	bic := slices.MinFunc(c.Models, func(a, b Ranked) int { return cmp.Compare(a.BIC, b.BIC) }).BIC
	var total Number
	for i := range c.Models {
		m := &c.Models[i]
		m.DeltaAIC, m.DeltaBIC = m.AIC-c.Models[0].AIC, m.BIC-bic
		m.Weight = Number(math.Exp(-float64(m.DeltaAIC) / 2))
		total += m.Weight
	}
	for i := range c.Models {
		c.Models[i].Weight /= total
	}
	return c, nil
}

// test runs before the models are sorted, while they are in the order of results.
func (c *Comparison) test(results []*Result) {
	var order []int
	for i, r := range results {
		if r.suitsFTest() {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return results[j].DOF - results[i].DOF })
	for k := 1; k < len(order); k++ {
		small, large := results[order[k-1]], results[order[k]]
		added, left := small.DOF-large.DOF, large.DOF
		if added == 0 || left <= 0 || large.RSS > small.RSS || small.Options.Sigma != large.Options.Sigma || small.Options.Weights != large.Options.Weights ||
			!slices.EqualFunc(small.Options.Covariance, large.Options.Covariance, slices.Equal) {
			continue
		}
		f := (small.RSS - large.RSS) / Number(added) / (large.RSS / Number(left))
		p := mathext.RegIncBeta(float64(left)/2, float64(added)/2, min(max(float64(large.RSS/small.RSS), 0), 1))
		c.Tests = append(c.Tests, FTest{c.Models[order[k-1]].Name, c.Models[order[k]].Name, f, [2]int{added, left}, Number(p)})
	}
}

// suitsFTest reports whether a fit has residuals with one variance.
func (r *Result) suitsFTest() bool { return r.Errors == FromResiduals && r.Responses == nil }

// frequencies returns the weights if they say how many times each row counts, as they do on a stated distribution, and else "".
func (r *Result) frequencies() string {
	if r.HasSampling() || r.RSS.Exists() {
		return ""
	}
	return r.Options.Weights
}

func (r *Result) censoring() string {
	if m, err := r.compile(); err == nil && m.Censorings() != nil {
		return list(m.Censorings())
	}
	return "no censoring"
}
