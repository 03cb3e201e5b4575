package fit

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// KeptColumn is one of the fitted rows, which a prediction with correlated noise rests on.
type KeptColumn struct {
	Numbers []Number `json:"numbers,omitempty"`
	Labels  []string `json:"labels,omitempty"`
}

func keep(columns []table.Column) (kept []KeptColumn) {
	for _, c := range columns {
		kept = append(kept, KeptColumn{numbers(c.Numbers), c.Labels})
	}
	return kept
}

func (s Schema) keptColumns() (columns []table.Column) {
	for _, c := range s.Kept {
		own := table.Column{Labels: c.Labels}
		for _, v := range c.Numbers {
			own.Numbers = append(own.Numbers, float64(v))
		}
		columns = append(columns, own)
	}
	return columns
}

// condition adds to a curve what the data tell of its noise, and gives it bands for that and for the parameters.
func (f *forecaster) condition(ctx context.Context, c *Curve, statement int, s model.Statement) {
	at, spread := f.Conditional(statement, f.x, true), f.blank()
	c.Formula, c.Whitened, c.Parts = s.Expected, s.Whitened, nil
	if len(f.draws) > 0 {
		at, spread = f.overDraws(ctx, c, statement)
	} else if f.hasCovariance() {
		spread = f.throughParameters(ctx, statement, at.Mean)
		f.Slopes(ctx, statement, f.x, func(row int, _ []int, _ []float64, unseen float64) {
			spread[row] += unseen
			if unseen > 0 { // its group's effects are still in its residual
				c.Whitened[row] = math.NaN()
			}
		})
	}
	c.Fitted = at.Mean
	for row, mean := range at.Mean {
		narrow, wide := normalQuantile*math.Sqrt(spread[row]+at.OfMean[row]), normalQuantile*math.Sqrt(spread[row]+at.OfReading[row])
		c.Lower[row], c.Upper[row], c.PredictionLower[row], c.PredictionUpper[row] = mean-narrow, mean+narrow, mean-wide, mean+wide
	}
}

// throughParameters returns the variance that their errors give a conditional mean.
func (f *forecaster) throughParameters(ctx context.Context, statement int, means []float64) []float64 {
	const step = 1e-4 // in standard errors
	varianceOf, gradients := f.variances(), make([]linalg.Sparse, len(means))
	for slot := 0; slot < len(f.x) && ctx.Err() == nil; slot++ {
		change := step * math.Sqrt(varianceOf(linalg.Sparse{Slots: []int{slot}, Slopes: []float64{1}}))
		if math.IsNaN(change) { // it is only to be seen where it matters
			change = step * max(math.Abs(f.x[slot]), step)
		}
		x, moved := slices.Clone(f.x), means
		for _, change := range [...]float64{change, -change} { // since it may be on a bound
			x[slot] = f.x[slot] + change
			if moved = f.Conditional(statement, x, false).Mean; slices.ContainsFunc(moved, kernel.IsFinite) {
				break
			}
		}
		for row, mean := range means {
			if moved[row] != mean {
				gradients[row].Add(slot, (moved[row]-mean)/(x[slot]-f.x[slot]))
			}
		}
	}
	variances := make([]float64, len(means))
	for row, gradient := range gradients {
		variances[row] = varianceOf(gradient)
	}
	return variances
}

// overDraws averages a curve over some draws, and returns the variance of its mean among them too.
func (f *forecaster) overDraws(ctx context.Context, c *Curve, statement int) (average model.Conditional, spread []float64) {
	const mostDraws = 200
	n, count := len(f.Rows), min(len(f.draws), mostDraws)
	average, spread = model.Conditional{Mean: make([]float64, n), OfMean: make([]float64, n), OfReading: make([]float64, n)}, make([]float64, n)
	for k := 0; k < count && ctx.Err() == nil; k++ {
		at := f.Conditional(statement, f.draws[k*len(f.draws)/count], true)
		for row, mean := range at.Mean {
			shift := mean - average.Mean[row]
			average.Mean[row] += shift / float64(k+1)
			spread[row] += shift * (mean - average.Mean[row]) / float64(count)
			average.OfMean[row] += at.OfMean[row] / float64(count)
			average.OfReading[row] += at.OfReading[row] / float64(count)
		}
	}
	formula := Curve{Fitted: c.Formula, Lower: f.blank(), Upper: f.blank(), PredictionLower: f.blank(), PredictionUpper: f.blank()}
	f.bandsFromDraws(ctx, &formula, statement)
	return average, spread
}
