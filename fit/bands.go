package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/model"
)

// variances returns the function that gives a quantity's from its gradient. That is NaN if it leans on a parameter that has no error, and is not simply held on a bound.
func (f *forecaster) variances() func(linalg.Sparse) float64 {
	r, isOpen := f.result, make([]bool, len(f.x))
	for i, p := range r.Parameters {
		isHeld := func(w Warning) bool { return w.Code == AtBound && slices.Contains(w.Parameters, p.Name) }
		isOpen[i] = !p.Stderr.Exists() && !slices.ContainsFunc(r.Warnings, isHeld)
	}
	between := func(a, b linalg.Sparse) (sum float64) {
		for k, i := range a.Slots {
			for l, j := range b.Slots {
				if entry := r.Covariance[i][j]; entry.Exists() {
					sum += a.Slopes[k] * float64(entry) * b.Slopes[l]
				}
			}
		}
		return sum
	}
	if r.Factored != nil {
		between = (*linalg.Factored)(r.Factored).Between(len(f.x))
	}
	return func(gradient linalg.Sparse) float64 {
		if slices.ContainsFunc(gradient.Slots, func(slot int) bool { return isOpen[slot] }) {
			return math.NaN()
		}
		return between(gradient, gradient)
	}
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
	case st.Errors == FromHessian && st.Factored != nil: // which allows for the noise already
	case st.Errors == FromResiduals || st.Errors == FromLoss:
		quantile = studentQuantile(float64(st.DOF))
	case st.Errors == FromHessian && s.Noise != nil && !st.Pearson.Exists() && st.DOF > 0:
		// A normal likelihood takes its noise to be the root mean square of the residuals, and counts it among the parameters.
		quantile = studentQuantile(float64(st.DOF+1)) * math.Sqrt(float64(st.DOF+len(f.x))/float64(st.DOF+1))
	}
	varianceOf := f.variances()
	var ofNewGroups []int
	f.Slopes(ctx, statement, f.x, func(row int, slots []int, slopes []float64, unseen float64) {
		variance := varianceOf(linalg.Sparse{Slots: slots, Slopes: slopes}) + unseen
		narrow, wide := quantile*math.Sqrt(variance), quantile*math.Sqrt(variance+noise[row])
		c.Lower[row], c.Upper[row] = max(c.Fitted[row]-narrow, s.Range[0]), min(c.Fitted[row]+narrow, s.Range[1])
		c.PredictionLower[row], c.PredictionUpper[row] = c.Fitted[row]-wide, c.Fitted[row]+wide
		if unseen > 0 && !math.IsNaN(variance) {
			ofNewGroups = append(ofNewGroups, row)
		}
	})
	if ofNewGroups == nil || f.result.Effects.Exact {
		return
	}
	simulator, simulated := *f, Curve{Fitted: f.blank(), Lower: f.blank(), Upper: f.blank(), PredictionLower: f.blank(), PredictionUpper: f.blank()}
	simulator.draws = f.drawNewGroups()
	simulator.bandsFromDraws(ctx, &simulated, statement)
	for _, row := range ofNewGroups {
		c.Lower[row], c.Upper[row] = simulated.Lower[row], simulated.Upper[row]
		c.PredictionLower[row], c.PredictionUpper[row] = simulated.PredictionLower[row], simulated.PredictionUpper[row]
	}
}

// drawNewGroups returns points with effects for the groups that the fit never saw, and with the other parameters drawn within their errors.
func (f *forecaster) drawNewGroups() (points [][]float64) {
	const fewest, most, cells, lopsided = 400, 4000, 4e6, 1e-3
	effects, covariance, random := f.NewEffectDrawer(true), f.result.Factored, rand.New(rand.NewPCG(1, 2))
	count := min(max(cells/(len(f.x)+effects.Count()), fewest), most)
	var scores [][]float64
	for range effects.Count() {
		scores = append(scores, normalScores(count, random))
	}
	own := make([]float64, len(scores))
	for k := range count {
		x := slices.Clone(f.x)
		for _, axis := range covariance.Shared {
			kernel.AddScaled(x, axis, random.NormFloat64(), x)
		}
		for e, slot := range covariance.First {
			if slot == covariance.Second[e] {
				x[slot] += math.Sqrt(covariance.Own[e]) * random.NormFloat64()
			}
		}
		for i, p := range f.result.Parameters { // an interval that is not symmetric shows a bound nearby
			_, isEffect := slices.BinarySearch(f.result.Effects.Members, i)
			if !isEffect && math.Abs(float64(p.Lower+p.Upper-2*p.Value)) > lopsided*float64(p.Stderr) {
				x[i] = min(max(x[i], f.x[i]+float64(p.Lower-p.Value)), f.x[i]+float64(p.Upper-p.Value))
			}
		}
		for i := range own {
			own[i] = scores[i][k]
		}
		points = append(points, effects.Draw(x, own, random))
	}
	return points
}

// normalScores returns them in random order, which gives steadier quantiles than random numbers would.
func normalScores(count int, random *rand.Rand) []float64 {
	scores := make([]float64, count)
	for i, place := range random.Perm(count) {
		scores[i] = math.Sqrt2 * math.Erfinv(2*(float64(place)+0.5)/float64(count)-1)
	}
	return scores
}

func (f *forecaster) bandsFromDraws(ctx context.Context, c *Curve, statement int) {
	const tailShare = (1 - coverage) / 2
	count := len(f.draws)
	scores, sample := normalScores(count, rand.New(rand.NewPCG(1, 1))), make([]float64, count)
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
