//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/theory"
)

// peak is the model on which the features are timed.
var peak = formula{text: "y ~ c + a*exp(-(4*(x - m)/s)^2)", kernels: "affine mul exp affine add dot sum moments"}

func featureRows(n int) []row {
	return append(samplingRows(n),
		row{"fit/peak", func(l *lab) trial { return peak.on(n).fit(l, fit.Options{}) }},
		row{"profile", func(l *lab) trial { return profile(l, peak.on(share(n, 10))) }},
		row{"by", func(l *lab) trial { return byGroup(l, peak.on(share(n, 100))) }},
		row{"predict", func(l *lab) trial { return predict(l, peak.on(share(n, 5))) }},
		row{"predict-draws", func(l *lab) trial { return predictFromDraws(l, peak.on(share(n, 200))) }},
		row{"checkpoint", func(l *lab) trial { return checkpointed(l, peak.on(250), 8*n) }},
		row{"merge", func(l *lab) trial { return merge(l, peak.on(250), min(max(n/100, 2), 64)) }},
		row{"plan", func(l *lab) trial { return plan(l, share(n, 100)) }},
		row{"trace", func(l *lab) trial { return trace(l, peak.on(250), share(n, 10)) }},
	)
}

func startRows() []row {
	return []row{
		{"start/version", func(*lab) trial { return trial{args: []string{"version"}} }},
		{"start/fit-20-rows", func(l *lab) trial { return peak.on(20).fit(l, fit.Options{}) }},
	}
}

func profile(l *lab, d dataset) trial {
	const ends, each = 2 * 4, 3 * 2 // an end takes three trial points, of two Gauss-Newton steps
	t := d.fit(l, fit.Options{Profile: true})
	t.args, t.floor = append(t.args, "--profile"), append(t.floor, passes(int64(ends*each*d.n), d.n, d.pass))
	return t
}

func byGroup(l *lab, d dataset) trial {
	const each = 25
	columns := append(d.columns, column("g", d.n, func(i int) float64 { return float64(i / each) }))
	m, data := must(model.Compile(d.text, nil)), must(table.New(columns...))
	solve := func() *fit.Result { return must(fit.ByGroup(context.Background(), m, data, fit.GroupOptions{By: "g"})) }
	var covered int64
	for _, group := range solve().Groups {
		covered += group.Search.GradientEvaluations
	}
	path, reading := l.save(columns)
	return trial{
		library: func() { solve() },
		floor:   floor{passes(covered, each, pass(d.kernels, columns[0].Numbers[:each], columns[1].Numbers[:each]))},
		args:    []string{"fit", d.text, path, "--by", "g", "--csv"},
		besides: reading,
	}
}

// written returns what write writes.
func written(write func(io.Writer) error) []byte {
	var output bytes.Buffer
	check(write(&output))
	return output.Bytes()
}

func predict(l *lab, d dataset) trial {
	result, data := d.solve(fit.Options{}), must(table.New(d.columns...))
	write := func(w io.Writer) error {
		return report.PredictionCSV(w, result, data, must(fit.Predict(context.Background(), result, data)))
	}
	// The slopes take two products, their quadratic form ten, and each band a root and two sums.
	const bands = " mul mul mul mul mul mul mul mul mul mul mul mul sqrt add add sqrt add add"
	path, reading := l.save(d.columns)
	return trial{
		library: func() { check(write(io.Discard)) },
		floor:   floor{{"the curve and its bands", 1, pass("affine mul exp affine add"+bands, d.columns[0].Numbers, d.columns[1].Numbers)}, spelling(written(write))},
		args:    []string{"predict", l.write("result.json", written(result.Write)), path},
		besides: reading,
	}
}

func (d dataset) posterior(shard langevin.Shard) *fit.Result {
	opts := fit.SampleOptions{Sampler: langevin.SampleOptions{Options: langevin.Options{Shard: shard}}}
	return must(fit.Sample(context.Background(), bind(d.text, model.Options{Posterior: true}, d.columns), &opts))
}

// predictFromDraws has for its floor the curve and the density at each of a thousand draws, and a look at each value for each of four quantiles.
func predictFromDraws(l *lab, d dataset) trial {
	result, data := d.posterior(langevin.Shard{}), must(table.New(d.columns...))
	path, reading := l.save(d.columns)
	return trial{
		library: func() { must(fit.Predict(context.Background(), result, data)) },
		floor:   floor{{"each draw's curve and density", 1000, pass("affine mul exp affine add square exp sum affine min min min min", d.columns[0].Numbers, d.columns[1].Numbers)}},
		args:    []string{"predict", l.write("result.json", written(result.Write)), path},
		besides: reading,
	}
}

// checkpointed has the same run with no checkpoint for its floor.
func checkpointed(l *lab, d dataset, steps int) trial {
	p := d.problem()
	run := func(ctx context.Context) {
		must(fit.Run(ctx, p, fit.RunOptions{Chain: langevin.ChainOptions{Method: langevin.GLD, StepSize: 1e-3, Beta: 1e4, Start: atHalf(p)}, Steps: steps}))
	}
	return trial{floor: floor{{"the run alone", 1, func() { run(context.Background()) }}}, library: func() {
		ctx, finish, err := langevin.WithCheckpoint(context.Background(), l.path("checkpoint"), nil)
		check(err)
		run(ctx)
		check(cmp.Or(finish(), os.Remove(l.path("checkpoint"))))
	}}
}

// merge has for its floor a look at the shards' bytes, and a sort of each parameter's draws.
func merge(l *lab, d dataset, count int) trial {
	t := trial{args: []string{"merge"}}
	for i := range count {
		r := d.posterior(langevin.Shard{Index: i, Count: count})
		t.args = append(t.args, l.write(fmt.Sprint("shard", i), written(r.Write)))
		if i == 0 {
			draws := column("", count*r.Search.Chains*r.Sampling.Length, func(i int) float64 { return math.Sin(float64(i)) }).Numbers
			sorted, bytes := slices.Clone(draws), scan(t.args[1], asItIs)[0]
			t.floor = floor{{"the bytes", float64(count), bytes.work}, {"ranks", float64(len(r.Parameters)), func() { radixSort(sorted, draws) }}}
		}
	}
	return t
}

func trace(l *lab, d dataset, steps int) trial {
	p := d.problem()
	write := func(w io.Writer) error {
		chain := langevin.ChainOptions{Method: langevin.GLD, StepSize: 1e-3, Beta: 1e4, Start: atHalf(p), Seed: 1}
		_, err := fit.Run(context.Background(), p, fit.RunOptions{Chain: chain, Steps: steps, Trace: w})
		return err
	}
	path, reading := l.save(d.columns)
	return trial{
		library: func() { check(write(io.Discard)) },
		floor:   floor{passes(int64(steps*d.n), d.n, d.pass), spelling(written(write))},
		args: []string{"run", d.text, path, "--method=gld", "--step-size=1e-3", "--beta=1e4", "--start=c=0.5,a=0.5,m=0.5,s=0.5",
			"--steps", strconv.Itoa(steps), "--trace", l.path("trace.csv")},
		besides: reading,
	}
}

func plan(l *lab, n int) trial {
	const epsilon = 0.01
	d := formula{text: "y ~ a*x + b", kernels: "affine add moments"}.on(n)
	solve := func(objective langevin.Objective) {
		must(theory.NewPlan(context.Background(), objective, epsilon, &theory.Options{Seed: 1}))
	}
	var covered atomic.Int64
	solve(counted{d.problem(), &covered})
	path, reading := l.save(d.columns)
	return trial{
		library: func() { solve(d.problem()) },
		floor:   floor{passes(covered.Load(), n, d.pass)},
		args:    []string{"plan", d.text, path, "--epsilon", fmt.Sprint(epsilon)},
		besides: reading,
	}
}

// counted adds up the rows that are evaluated, which a plan does not report.
type counted struct {
	*model.Problem
	covered *atomic.Int64
}

func (c counted) NewEvaluator() langevin.Evaluator {
	n, _ := c.Size()
	return &counter{c.Problem.NewEvaluator(), c.covered, n}
}

type counter struct {
	langevin.Evaluator
	covered  *atomic.Int64
	selected int
}

func (c *counter) Select(rows langevin.Rows) {
	c.selected = rows.Len()
	c.Evaluator.Select(rows)
}

func (c *counter) Eval(grad, x []float64) (float64, error) {
	c.covered.Add(int64(c.selected))
	return c.Evaluator.Eval(grad, x)
}
