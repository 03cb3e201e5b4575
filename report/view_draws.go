package report

import (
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

func traceCharts(r *fit.Result) (charts []*chart) {
	chains := r.Sampling.Draws[:min(len(r.Sampling.Draws), mostChains)]
	for i, p := range r.Parameters[:min(len(r.Parameters), mostMarginals)] {
		c := &chart{Title: p.Name, X: linearAxis("", 0.01, counting(len(chains[0])))}
		for k, chain := range chains {
			rows := spread(len(chain), traceDots/len(chains))
			c.add(layer{Mark: hairline, Color: hue(k).tint(0.8), X: pick(counting(len(chain)), rows), Y: pick(drawsOf(i, chain), rows)})
		}
		c.frame("")
		c.X.Whole = true
		charts = append(charts, c)
	}
	return charts
}

// marginalCharts are histograms with the median and the 95% interval marked.
func marginalCharts(r *fit.Result) (charts []*chart) {
	for i, p := range r.Parameters[:min(len(r.Parameters), mostMarginals)] {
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
	for i, p := range r.Parameters[:min(len(r.Parameters), mostPaired)] {
		y := drawsOf(i, r.Sampling.Draws...)
		y = pick(y, spread(len(y), pairDots))
		for j, x := range columns {
			charts = append(charts, &chart{X: linearAxis(r.Parameters[j].Name, 0.04, x), Y: linearAxis(p.Name, 0.04, y),
				Layers: []layer{{Mark: dots, Color: blue.tint(0.75), X: x, Y: y}}})
		}
		columns = append(columns, y)
	}
	return charts
}
