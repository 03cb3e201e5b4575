package report

import (
	"context"
	"math"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/table"
)

// predictiveCharts set the distribution of each response beside those of data that the posterior simulates.
func predictiveCharts(ctx context.Context, r *fit.Result, t *table.Table) (charts []*chart, err error) {
	const replicates, mostRows = 30, 2000
	if t == nil || !hasDraws(r) || !r.Options.Posterior || len(r.Columns) == 0 {
		return nil, nil
	}
	used, err := r.Used(t)
	if err != nil {
		return nil, err
	}
	all, err := fit.Replicate(ctx, r, used.Subset(spread(used.Len(), mostRows)), replicates)
	for _, response := range all[:min(len(all), mostCurves)] {
		if response.Censored {
			continue
		}
		c := &chart{X: linearAxis(response.Name, 0.25, response.Observed), Y: axis{Label: "Share at or below", Min: -0.02, Max: 1.02}}
		for _, simulated := range response.Simulated {
			c.add(cumulative(layer{Mark: hairline, Label: "Simulated", Color: blue.tint(0.4)}, simulated, c.X))
		}
		c.add(cumulative(layer{Mark: line, Label: "Observed", Color: ink}, response.Observed, c.X))
		charts = append(charts, c)
	}
	return charts, err
}

// cumulative gives a layer the steps of some values' distribution function, across an axis.
func cumulative(l layer, values []float64, along axis) layer {
	const mostSteps = 100
	sorted := sortedFinite(values)
	l.X, l.Y = series{along.Min}, series{0}
	for i, share := 0, 0.0; i < len(sorted); {
		next := min(i+int(math.Ceil(float64(len(sorted))/mostSteps)), len(sorted))
		x, risen := min(max(sorted[(i+next)/2], along.Min), along.Max), float64(next)/float64(len(sorted))
		l.X, l.Y = append(l.X, x, x), append(l.Y, share, risen)
		i, share = next, risen
	}
	l.X, l.Y = append(l.X, along.Max), append(l.Y, 1)
	return l
}
