package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin"
)

// errorWell has minima near 0.4 and 1.9, of which the second is lower.
func errorWell() well { return well{centre: 1.5, bump: 0.9, height: 1, sharpness: 4} }

const errorBeta = 3

func gld(stepSize, beta float64) langevin.ChainOptions {
	return langevin.ChainOptions{Method: langevin.GLD, StepSize: stepSize, Beta: beta}
}

// convergence measures I₁ against kη, and fits a straight line to its logarithm.
func convergence(dim int, stepSize float64, chains int) (s series, rate, rSquared float64) {
	objective, opts := langevin.Func(dim, errorWell().ridge), gld(stepSize, errorBeta)
	level, _ := settled(objective, opts, 10*float64(chains))
	var steps []int
	for time := 1.0; time <= 16; time += 0.5 {
		steps = append(steps, int(math.Round(time/stepSize)))
	}
	for _, r := range follow(objective, opts, chains, steps) {
		if r.mean-level < 6*r.stderr {
			break
		}
		s.add(float64(r.steps)*stepSize, r.mean-level)
	}
	intercept, slope := stat.LinearRegression(s.x, logs(s.y), nil, false)
	return s, -slope, stat.RSquared(s.x, logs(s.y), nil, intercept, slope)
}

// stepBias measures I₂ against η.
func stepBias(dim int, stepSizes []float64, span float64) (s series) {
	exact := errorWell().gibbs(dim, errorBeta)
	for _, stepSize := range stepSizes {
		level, _ := settled(langevin.Func(dim, errorWell().ridge), gld(stepSize, errorBeta), span)
		s.add(stepSize, level-exact)
	}
	return s
}

func errorParts() (string, []panel) {
	w := errorWell()
	first := panel{title: "Convergence", x: "kη", y: "E F(X_k) − E F(X^μ)", linearX: true}
	second := panel{title: "Step bias", x: "η", y: "E F(X^μ) − E F(X^π)"}
	third := panel{title: "Gibbs gap", x: "β", y: "E F(X^π) − F*"}
	var rates, gaps markdown
	rates.header("d", "λ at η = 0.05", "λ at η = 0.1", "least R² of the lines", "exponent of η in the bias", "bias·β/η at η = 0.025")
	gaps.header("d", "β", "Gibbs gap by quadrature", "by chains at η = 0.01", "R_M", "R_M over the gap")
	for dim := 1; dim <= 2; dim++ {
		name := fmt.Sprint("d = ", dim)
		fine, fineRate, fineFit := convergence(dim, 0.05, 40_000)
		coarse, coarseRate, coarseFit := convergence(dim, 0.1, 40_000)
		fine.name, fine.colour, coarse.name, coarse.colour = name+", η = 0.05", dim-1, name+", η = 0.1", dim+1
		first.series = append(first.series, fine, coarse)

		bias := stepBias(dim, []float64{0.025, 0.05, 0.1, 0.2}, 6e5)
		bias.name, bias.colour = name, dim-1
		line := series{name: "in proportion to η", colour: 7, dashed: true, x: bias.x}
		for _, stepSize := range bias.x {
			line.y = append(line.y, bias.y[1]*stepSize/bias.x[1])
		}
		second.series = append(second.series, bias)
		if dim == 2 {
			second.series = append(second.series, line)
		}
		rates.row("%d | %.2f | %.2f | %.3f | %.2f | %.2f", dim, fineRate, coarseRate, min(fineFit, coarseFit), bias.exponent(), bias.y[0]*errorBeta/bias.x[0])

		gap, bound := series{name: name, colour: dim - 1}, series{name: "R_M, " + name, colour: dim - 1, dashed: true}
		for _, beta := range [...]float64{1, 2, 4, 8, 16, 32, 64} {
			exact, radius := w.gibbs(dim, beta)-w.minimum(), w.constants(dim).Radius(beta)
			gap.add(beta, exact)
			bound.add(beta, radius)
			if beta == 1 || beta == 4 || beta == 16 {
				opts := gld(0.01, beta)
				opts.Start = []float64{2, 1}[:dim]
				level, stderr := settled(langevin.Func(dim, w.ridge), opts, 4e4)
				gaps.row("%d | %g | %.4f | %.4f ± %.4f | %.3f | %.1f", dim, beta, exact, level-w.minimum(), stderr, radius, radius/exact)
			}
		}
		third.series = append(third.series, gap, bound)
	}
	return rates.String() + gaps.text(), []panel{first, second, third}
}
