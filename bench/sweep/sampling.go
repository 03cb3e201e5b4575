//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// samplingRows grow in their parameters: from 100 groups and 25 predictors to 1,000 and 100.
func samplingRows(n int) []row {
	groups, predictors := min(max(n/10, 100), 1000), min(n/10, 100)
	if n < 100 {
		groups = n
	}
	return []row{
		{"sample/peak", func(l *lab) trial { return peak.on(n).sample(l, false) }},
		{"save-draws", func(l *lab) trial { return hierarchy(max(groups/10, 4)).sample(l, true) }},
		{fmt.Sprintf("sample/%d-groups", groups), func(l *lab) trial { return hierarchy(groups).sample(l, false) }},
		{fmt.Sprintf("sample/%d-predictors", predictors), func(l *lab) trial { return regression(predictors).sample(l, false) }},
	}
}

func hierarchy(groups int) dataset {
	r, n := seeded(), 5*groups
	levels, slopes := column("", groups, func(int) float64 { return r.NormFloat64() }).Numbers, memory.Aligned(groups)
	index, residuals := make([]int32, n), memory.Aligned(n)
	for i := range index {
		index[i] = int32(i % groups)
	}
	g := column("g", n, func(i int) float64 { return float64(index[i]) })
	y := column("y", n, func(i int) float64 { return levels[index[i]] + r.NormFloat64() })
	return dataset{formula{text: "y ~ normal(level[g], s); level ~ normal(0, 1)"}, n, []table.Column{g, y}, func() {
		kernel.Gather(residuals, levels, index)
		kernel.Sub(residuals, residuals, y.Numbers)
		kernel.Dot(residuals, residuals)
		kernel.Dot(levels, levels)
		copy(slopes, levels)
		kernel.ScatterAdd(slopes, residuals, index)
	}}
}

func regression(predictors int) dataset {
	r, n := seeded(), 10*predictors
	noise := func(int) float64 { return r.NormFloat64() }
	columns := []table.Column{column("y", n, noise)}
	for j := range predictors {
		columns = append(columns, column(fmt.Sprint("x", j+1), n, noise))
	}
	x := kernel.Matrix{Data: column("", n*predictors, noise).Numbers, Rows: n, Cols: predictors, Stride: predictors}
	w, residuals, slopes := column("", predictors, noise).Numbers, memory.Aligned(n), memory.Aligned(predictors)
	asRow := func(v []float64) kernel.Matrix { return kernel.Matrix{Data: v, Rows: 1, Cols: len(v), Stride: len(v)} }
	return dataset{formula{text: fmt.Sprintf("y ~ normal(dot(w, x1..x%d), s)", predictors)}, n, columns, func() {
		kernel.RowDots(residuals, x, nil, w)
		kernel.Sub(residuals, residuals, columns[0].Numbers)
		kernel.Dot(residuals, residuals)
		kernel.Product(asRow(slopes), asRow(residuals), x, nil)
	}}
}

// sample has for its floor the gradients that the sampler reports, noise for each draw, and a sort of each parameter's draws to rank them.
func (d dataset) sample(l *lab, save bool) trial {
	draw := func(w io.Writer) *fit.Result {
		opts := fit.SampleOptions{Save: w}
		opts.Sampler.Seed = 1
		return must(fit.Sample(context.Background(), bind(d.text, model.Options{Posterior: true}, d.columns), &opts))
	}
	path, reading := l.save(d.columns)
	t := trial{library: func() { draw(nil) }, args: []string{"sample", d.text, path}, besides: reading}
	var result *fit.Result
	if save {
		t.floor = floor{spelling(written(func(w io.Writer) error { result = draw(w); return nil }))}
		t.library, t.args = func() { draw(io.Discard) }, append(t.args, "--save-draws", l.path("draws.csv"))
	} else {
		result = draw(nil)
	}
	stream, draws := kernel.NewStream(1, 0), memory.Aligned(result.Search.Chains*result.Sampling.Length)
	sorted := memory.Aligned(len(draws))
	t.floor = append(t.floor, passes(result.Search.GradientEvaluations, d.n, d.pass), part{"noise and ranks", float64(len(result.Parameters)), func() {
		stream.Normal(draws)
		radixSort(sorted, draws)
	}})
	return t
}

// radixSort orders values by their upper 32 bits, which is as little as ranking them can cost.
func radixSort(scratch, values []float64) {
	for shift := 32; shift < 64; shift += 8 {
		var places [257]int
		for _, v := range values {
			places[1+math.Float64bits(v)>>shift&255]++
		}
		for digit := range 256 {
			places[digit+1] += places[digit]
		}
		for _, v := range values {
			place := &places[math.Float64bits(v)>>shift&255]
			scratch[*place] = v
			*place++
		}
		scratch, values = values, scratch
	}
}
