package report

import (
	"math"

	"github.com/langevin/langevin/fit"
)

// searchChart shows where each chain ended, and the best until then.
func searchChart(r *fit.Result) *chart {
	ends := layer{Mark: dots, Label: "End of a chain", Color: ink, X: counting(len(r.Search.Ends))}
	best, least := layer{Mark: line, Label: "Best so far", Color: blue}, math.Inf(1)
	for i, end := range r.Search.Ends {
		ends.Y = append(ends.Y, float64(end))
		if end.Exists() && float64(end) < least {
			best.X, best.Y = append(best.X, ends.X[i]), append(best.Y, least)
			least = float64(end)
		}
		best.X, best.Y = append(best.X, ends.X[i]), append(best.Y, least)
	}
	c := &chart{X: linearAxis("Chain", 0.03, ends.X), Y: linearAxis("Objective", 0.08, ends.Y), Layers: []layer{best, ends}}
	c.X.Whole = true
	switch low, high := extent(ends.Y); {
	case low > 1e-290 && high > 100*low:
		c.Y = axis{Label: c.Y.Label, Min: low / 2, Max: 2 * high, Log: true}
	case high-low < 1e-6*math.Abs(low):
		// Chains that agree must not seem to differ by their rounding.
		c.Y = linearAxis(c.Y.Label, 0, []float64{low})
	}
	return c
}

// valuesChart shows the parameters in order.
func valuesChart(r *fit.Result) *chart {
	l := layer{Mark: dots, Color: ink, X: counting(len(r.Parameters))}
	for _, p := range r.Parameters {
		l.Y = append(l.Y, float64(p.Value))
	}
	c := &chart{X: linearAxis("Parameter", 0.03, l.X), Y: linearAxis("Value", 0.08, l.Y), Layers: []layer{l}}
	c.X.Whole = true
	return c
}
