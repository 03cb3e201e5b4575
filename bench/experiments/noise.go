package main

import (
	"math"

	"github.com/langevin/langevin"
)

func noise() (string, []panel) {
	const n, chains, steps, stepSize, beta = 1024, 400, 6000, 0.02, 6
	w := well{centre: 1.5, bump: 0.7, height: 1.5, sharpness: 8} // 0 lies in the upper well
	objective, least := newWellSum(w, n, 1), w.minimum()
	figure := []panel{{title: "Without added noise", x: "step", y: "E F − F*"}, {title: "With it, at β = 6", x: "step", y: "E F − F*"}}
	var out markdown
	out.header("Method", "E F − F* at the end", "ends within 0.5 of F*", "gradient evaluations")
	for colour, row := range []struct {
		names [2]string
		langevin.ChainOptions
	}{
		{[2]string{"Gradient descent", "GLD"}, langevin.ChainOptions{Method: langevin.GLD}},
		{[2]string{"SGD, B = 32", "SGLD, B = 32"}, langevin.ChainOptions{Method: langevin.SGLD, Batch: 32}},
		{[2]string{"SVRG", "SVRG-LD"}, langevin.ChainOptions{Method: langevin.SVRGLD, Batch: 32, Epoch: 32}},
		{[2]string{"SGD, B = 1", "SGLD, B = 1"}, langevin.ChainOptions{Method: langevin.SGLD, Batch: 1}},
	} {
		for side, inverseTemperature := range [...]float64{math.Inf(1), beta} {
			row.StepSize, row.Beta = stepSize, inverseTemperature
			readings := follow(objective, row.ChainOptions, chains, schedule(steps, 1.3)[1:])
			s := series{name: row.names[side], colour: colour, dashed: side == 0}
			for _, r := range readings {
				s.add(float64(r.steps), r.mean-least)
			}
			figure[side].series = append(figure[side].series, s)
			last, near := readings[len(readings)-1], 0.0
			for _, f := range last.values {
				if f-least < 0.5 {
					near += 100.0 / chains
				}
			}
			out.row("%s | %.3f ± %.3f | %.0f%% | %.0f", s.name, last.mean-least, last.stderr, near, last.evaluations)
		}
	}
	return out.text(), figure
}
