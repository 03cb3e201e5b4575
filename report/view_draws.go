package report

import (
	"fmt"
	"slices"

	"github.com/langevin/langevin/fit"
)

const (
	mostMarginals = 12
	mostPaired    = 6
	mostChains    = 8
	traceDots     = 2400 // in one chart, over all chains
	pairDots      = 800
)

func hasDraws(r *fit.Result) bool {
	return len(r.Sampling.Draws) > 0 && len(r.Sampling.Draws[0]) > 0
}

// drawsOf returns one parameter's, chain after chain.
func drawsOf(parameter int, chains ...[][]float64) (values series) {
	for _, draw := range slices.Concat(chains...) {
		values = append(values, draw[parameter])
	}
	return values
}

func tracedChains(r *fit.Result) (chains [][][]float64, shown int) {
	chains = r.Sampling.Draws[:min(len(r.Sampling.Draws), mostChains)]
	return chains, min(len(chains[0]), traceDots/len(chains))
}

func traceNote(r *fit.Result) string {
	if _, shown := tracedChains(r); shown < r.Sampling.Length {
		return fmt.Sprintf("Each chain has a colour, and is thinned to %d of its %d draws.", shown, r.Sampling.Length)
	}
	return "Each chain has a colour."
}

func traceCharts(r *fit.Result) (charts []*chart) {
	chains, shown := tracedChains(r)
	rows, numbers := spread(len(chains[0]), shown), series{}
	for _, row := range rows {
		numbers = append(numbers, float64(1+row*r.Sampling.Length/len(chains[0])))
	}
	for _, i := range leading(r, mostMarginals) {
		p := r.Parameters[i]
		c := &chart{X: linearAxis("Draw", 0.01, numbers)}
		for k, chain := range chains {
			c.add(layer{Mark: hairline, Color: hue(k).tint(0.8), X: numbers, Y: pick(drawsOf(i, chain), rows)})
		}
		c.frame(p.Name)
		c.X.Whole = true
		charts = append(charts, c)
	}
	return charts
}

// marginalCharts are histograms with the median and the 95% interval marked.
func marginalCharts(r *fit.Result) (charts []*chart) {
	for _, i := range leading(r, mostMarginals) {
		p := r.Parameters[i]
		c := densityChart(p.Name, histogram(drawsOf(i, r.Sampling.Draws...), nil, blue.tint(0.45)))
		for k, at := range []fit.Number{p.Value, p.Lower, p.Upper} {
			c.add(layer{Mark: []mark{line, dashes, dashes}[k], Color: ink, X: series{float64(at), float64(at)}, Y: series{0, c.Y.Max}})
		}
		charts = append(charts, c)
	}
	return charts
}

func pairCharts(r *fit.Result) (charts []*chart) {
	var columns []series
	var names []string
	for _, i := range leading(r, mostPaired) {
		p := r.Parameters[i]
		y := drawsOf(i, r.Sampling.Draws...)
		y = pick(y, spread(len(y), pairDots))
		for j, x := range columns {
			charts = append(charts, &chart{X: linearAxis(names[j], 0.04, x), Y: linearAxis(p.Name, 0.04, y),
				Layers: []layer{{Mark: dots, Color: blue.tint(0.75), X: x, Y: y}}})
		}
		columns, names = append(columns, y), append(names, p.Name)
	}
	return charts
}
