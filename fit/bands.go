package fit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
)

// covariance returns that of the replica's parameters, with 0 for those that have none, and lists the ones among them that are not simply held on a bound.
func (f *forecaster) covariance() (c kernel.Matrix, open []int) {
	dim, saved := len(f.places), f.result.Covariance
	c = kernel.Matrix{Data: make([]float64, dim*dim), Rows: dim, Cols: dim, Stride: dim}
	for i, a := range f.places {
		for j, b := range f.places {
			if a >= 0 && b >= 0 && b < len(saved[a]) && saved[a][b].Exists() {
				c.Row(i)[j] = float64(saved[a][b])
			}
		}
		isHeld := func(w Warning) bool {
			return w.Code == AtBound && slices.Contains(w.Parameters, f.result.Parameters[a].Name)
		}
		if c.Row(i)[i] == 0 && (a < 0 || !slices.ContainsFunc(f.result.Warnings, isHeld)) {
			open = append(open, i)
		}
	}
	return c, open
}

func (f *forecaster) bandsFromCovariance(c *Curve, from lower.RowCurve) {
	st, reach := f.result.Statistics, normalReach
	if st.Errors == FromResiduals || st.Errors == FromLoss {
		reach = studentReach(st.DOF)
	}
	noise := f.blank() // variances
	if from.Noise != graph.None {
		noise = f.at(f.points[0], from.Noise)[0]
		kernel.Mul(noise, noise, noise)
	}
	for row := range noise {
		if st.Errors == FromSigma {
			noise[row] = f.variance(row)
		} else if st.ResidualError.Exists() {
			noise[row] = f.variance(row) * float64(st.ResidualError*st.ResidualError)
		}
	}
	covariance, open := f.covariance()
	slope, pushed := make([]float64, covariance.Rows), make([]float64, covariance.Rows)
	f.eachBlock(f.points, from.Slopes, func(first int, values [][][]float64) {
		for k := range values[0][0] {
			for i := range slope {
				slope[i] = values[0][i][k]
			}
			if slices.ContainsFunc(open, func(i int) bool { return slope[i] != 0 }) {
				continue
			}
			kernel.RowDots(pushed, covariance, nil, slope)
			row, variance := first+k, kernel.Dot(pushed, slope)
			narrow, wide := reach*math.Sqrt(variance), reach*math.Sqrt(variance+noise[row])
			c.Lower[row], c.Upper[row] = c.Fitted[row]-narrow, c.Fitted[row]+narrow
			c.PredictionLower[row], c.PredictionUpper[row] = c.Fitted[row]-wide, c.Fitted[row]+wide
		}
	})
}

func (f *forecaster) bandsFromDraws(c *Curve, from lower.RowCurve) {
	draws, ids := f.points[1:], []graph.ID{from.Expected}
	if from.Noise != graph.None {
		ids = append(ids, from.Noise)
	}
	// Normal scores in random order give steadier quantiles than random numbers would.
	scores, sample := make([]float64, len(draws)), make([]float64, len(draws))
	for i, place := range rand.New(rand.NewPCG(1, 1)).Perm(len(draws)) {
		scores[i] = math.Sqrt2 * math.Erfinv(2*(float64(place)+0.5)/float64(len(draws))-1)
	}
	ends := func() (lower, upper float64) {
		tail := int(0.025 * float64(len(sample)))
		lower = rank.Select(sample, tail)
		return lower, rank.Select(sample[tail:], len(sample)-1-2*tail)
	}
	f.eachBlock(draws, ids, func(first int, values [][][]float64) {
		for k := range values[0][0] {
			row := first + k
			for i, draw := range values {
				sample[i] = draw[0][k]
			}
			c.Fitted[row] = kernel.Sum(sample) / float64(len(sample))
			if c.Lower[row], c.Upper[row] = ends(); from.Noise == graph.None || math.IsNaN(f.variance(row)) {
				continue
			}
			for i, draw := range values {
				sample[i] = draw[0][k] + draw[1][k]*scores[i]
			}
			c.PredictionLower[row], c.PredictionUpper[row] = ends()
		}
	})
}
