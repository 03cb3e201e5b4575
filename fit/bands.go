package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/model"
)

// covariance returns that of the parameters, with 0 for those that have none, and lists the ones among them that are not simply held on a bound.
func (f *forecaster) covariance() (c kernel.Matrix, open []int) {
	dim := len(f.x)
	c = kernel.Matrix{Data: make([]float64, dim*dim), Rows: dim, Cols: dim, Stride: dim}
	for i, saved := range f.result.Covariance {
		for j, entry := range saved[:min(len(saved), dim)] {
			if entry.Exists() {
				c.Row(i)[j] = float64(entry)
			}
		}
		isHeld := func(w Warning) bool {
			return w.Code == AtBound && slices.Contains(w.Parameters, f.result.Parameters[i].Name)
		}
		if c.Row(i)[i] == 0 && !slices.ContainsFunc(f.result.Warnings, isHeld) {
			open = append(open, i)
		}
	}
	return c, open
}

// noiseVariances returns that of a new observation in each row.
func (f *forecaster) noiseVariances(s model.Statement) []float64 {
	st, variances := f.statisticsOf(s), f.blank()
	for row, weight := range f.Weights {
		switch {
		case st.Errors == FromSigma:
			variances[row] = 1 / weight
		case st.ResidualError.Exists():
			variances[row] = float64(st.ResidualError*st.ResidualError) / weight
		case s.Noise != nil:
			variances[row] = s.Noise[row] * s.Noise[row]
		}
	}
	return variances
}

// statisticsOf returns those of the fit, but with a statement's own residual error.
func (f *forecaster) statisticsOf(s model.Statement) Statistics {
	st, name := f.result.Statistics, strings.Join(strings.Fields(s.Name), "")
	if i := slices.IndexFunc(st.Responses, func(r Response) bool { return r.Name == name }); i >= 0 && st.Errors == FromResiduals {
		st.ResidualError, st.DOF = st.Responses[i].ResidualError, int(math.Round(float64(st.Responses[i].DOF)))
	}
	return st
}

func (f *forecaster) bandsFromCovariance(ctx context.Context, c *Curve, statement int, s model.Statement) {
	quantile, noise := normalQuantile, f.noiseVariances(s)
	switch st := f.statisticsOf(s); {
	case st.Errors == FromResiduals || st.Errors == FromLoss:
		quantile = studentQuantile(float64(st.DOF))
	case st.Errors == FromHessian && s.Noise != nil && !st.Pearson.Exists() && st.DOF > 0:
		// A normal likelihood takes its noise to be the root mean square of the residuals, and counts it among the parameters.
		quantile = studentQuantile(float64(st.DOF+1)) * math.Sqrt(float64(st.DOF+len(f.x))/float64(st.DOF+1))
	}
	covariance, open := f.covariance()
	product := make([]float64, covariance.Rows)
	f.Slopes(ctx, statement, f.x, func(row int, gradient []float64) {
		if slices.ContainsFunc(open, func(i int) bool { return gradient[i] != 0 }) {
			return
		}
		kernel.RowDots(product, covariance, nil, gradient)
		variance := kernel.Dot(product, gradient)
		narrow, wide := quantile*math.Sqrt(variance), quantile*math.Sqrt(variance+noise[row])
		c.Lower[row], c.Upper[row] = c.Fitted[row]-narrow, c.Fitted[row]+narrow
		c.PredictionLower[row], c.PredictionUpper[row] = c.Fitted[row]-wide, c.Fitted[row]+wide
	})
}

func (f *forecaster) bandsFromDraws(ctx context.Context, c *Curve, statement int) {
	const tailShare = (1 - coverage) / 2
	count := len(f.draws)
	// Normal scores in random order give steadier quantiles than random numbers would.
	scores, sample := make([]float64, count), make([]float64, count)
	for i, place := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
		scores[i] = math.Sqrt2 * math.Erfinv(2*(float64(place)+0.5)/float64(count)-1)
	}
	ends := func() (lower, upper float64) {
		tail := int(tailShare * float64(count))
		lower = rank.Select(sample, tail)
		return lower, rank.Select(sample[tail:], count-1-2*tail)
	}
	f.CentresAt(ctx, statement, f.draws, func(first int, values [][][]float64) {
		hasNoise := len(values[0]) > 1
		for k := range values[0][0] {
			row := first + k
			for i, draw := range values {
				sample[i] = draw[0][k]
			}
			c.Fitted[row] = kernel.Sum(sample) / float64(count)
			c.Lower[row], c.Upper[row] = ends()
			if !hasNoise || math.IsNaN(f.Weights[row]) {
				continue
			}
			for i, draw := range values {
				sample[i] = draw[0][k] + draw[1][k]*scores[i]
			}
			c.PredictionLower[row], c.PredictionUpper[row] = ends()
		}
	})
}
