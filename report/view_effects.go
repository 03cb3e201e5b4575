package report

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/table"
)

// A grouping is the rows of a fit with random effects, by the labels of the first column that picks those.
type grouping struct {
	result *fit.Result
	rows   *table.Table
	table.Labels
	// within has the numeric columns that change within a group, and between those that do not.
	within, between []table.Column
}

// newGrouping returns nil unless there are such rows.
func newGrouping(r *fit.Result, t *table.Table) (*grouping, error) {
	if t == nil || !r.HasStatistics() || r.Effects == nil || len(r.Effects.Groupings) == 0 {
		return nil, nil
	}
	used, err := r.Used(t)
	if err != nil {
		return nil, err
	}
	g := &grouping{result: r, rows: used}
	place, _ := used.Index(r.Effects.Groupings[0])
	g.Labels, _ = used.Labels(place) // the fit has read them
	for place, name := range used.Names() {
		values, err := used.Numbers(place)
		if i := slices.Index(r.Columns, name); err != nil || i >= 0 && (r.Schema.Columns[i].Response || r.Schema.Columns[i].Labels != nil) {
			continue
		}
		byGroup, changes := make([]float64, len(g.Levels)), false
		for row, code := range g.Codes {
			byGroup[max(code, 0)] = values[row]
		}
		for row, code := range g.Codes {
			changes = changes || code >= 0 && finite(values[row]) && byGroup[code] != values[row]
		}
		if changes && slices.Contains(r.Columns, name) {
			g.within = append(g.within, table.Column{Name: name, Numbers: values})
		} else if low, high := extent(byGroup); !changes && low < high {
			g.between = append(g.between, table.Column{Name: name, Numbers: byGroup})
		}
	}
	return g, nil
}

// covariateCharts set each family of effects against each column that is constant within a group.
func (g *grouping) covariateCharts() (charts []*chart) {
	const most = 24
	values := map[string]float64{}
	for _, p := range g.result.Parameters {
		values[p.Name] = float64(p.Value)
	}
	for _, family := range g.result.Effects.Families {
		for _, covariate := range g.between {
			l := layer{Mark: dots, Color: blue}
			for code, label := range g.Levels {
				if value, ok := values[family.Name+"["+label+"]"]; ok && finite(covariate.Numbers[code]) {
					l.X, l.Y = append(l.X, covariate.Numbers[code]), append(l.Y, value)
				}
			}
			if l.X != nil && len(charts) < most {
				charts = append(charts, &chart{X: linearAxis(covariate.Name, 0.04, l.X), Y: linearAxis(family.Name, 0.04, l.Y), Layers: []layer{l}})
			}
		}
	}
	return charts
}

// quantileCharts set the quantiles of each response, along the column that changes most within a group, beside those of simulated data.
func (g *grouping) quantileCharts(ctx context.Context) (charts []*chart) {
	const replicates, mostRows = 100, 30_000
	distinct := func(c table.Column) int { return len(slices.Compact(sortedFinite(c.Numbers))) }
	if g.within == nil || g.rows.Len() > mostRows {
		return nil
	}
	along := slices.MaxFunc(g.within, func(a, b table.Column) int { return cmp.Compare(distinct(a), distinct(b)) })
	simulation, err := fit.Simulate(ctx, g.result, g.rows, &fit.SimulateOptions{Count: replicates})
	if err != nil { // it has no distribution function
		return nil
	}
	x := pick(along.Numbers, simulation.Rows)
	for _, response := range simulation.Responses {
		if response.Censored {
			continue
		}
		bins, c := binsAlong(x, response.Observed), new(chart)
		var middles series
		for _, bin := range bins {
			middles = append(middles, quantileOf(pick(x, bin), 0.5))
		}
		var lines []layer
		for _, share := range [...]float64{0.1, 0.9, 0.5} {
			var observed, lower, upper series
			for _, bin := range bins {
				var simulated []float64
				for _, values := range response.Simulated {
					simulated = append(simulated, quantileOf(pick(values, bin), share))
				}
				observed = append(observed, quantileOf(pick(response.Observed, bin), share))
				lower, upper = append(lower, quantileOf(simulated, 0.025)), append(upper, quantileOf(simulated, 0.975))
			}
			if share == 0.5 {
				c.addBand("Simulated median", blue.tint(0.4), middles, lower, upper)
				lines = append(lines, layer{Mark: line, Label: "Observed median", Color: ink, X: middles, Y: observed})
			} else {
				c.addBand("Simulated 10% and 90%", blue.tint(0.15), middles, lower, upper)
				lines = append(lines, layer{Mark: dashes, Label: "Observed 10% and 90%", Color: ink, X: middles, Y: observed})
			}
		}
		c.X = linearAxis(along.Name, 0.025, middles)
		c.add(lines...)
		c.frame(response.Name)
		charts = append(charts, c)
	}
	return charts
}

// binsAlong shares out the rows that are observed into about equal stretches of x, and never parts those with one value.
func binsAlong(x, observed []float64) (bins [][]int) {
	const most, fewestRows = 10, 12
	var rows []int
	for row, value := range observed {
		if finite(value) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
	for size := max(len(rows)/most, fewestRows); len(rows) > 0; {
		end := min(size, len(rows))
		for end < len(rows) && (x[rows[end]] == x[rows[end-1]] || len(rows)-end < size/2) {
			end++
		}
		bins, rows = append(bins, rows[:end]), rows[end:]
	}
	return bins
}

func quantileOf(values []float64, share float64) float64 {
	sorted := sortedFinite(values)
	if len(sorted) == 0 {
		return values[0]
	}
	return stat.Quantile(share, stat.Empirical, sorted, nil)
}
