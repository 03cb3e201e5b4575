package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/theory"
)

func methods() []langevin.Method {
	return []langevin.Method{langevin.GLD, langevin.SGLD, langevin.SVRGLD}
}

// variants lists the batches and epochs over which a method is tuned.
func variants(method langevin.Method, n int) (list []langevin.ChainOptions) {
	if method == langevin.GLD {
		return []langevin.ChainOptions{{Method: method}}
	}
	for _, batch := range [...]int{1, 4, 16, 64, 256} {
		switch {
		case batch >= n:
		case method == langevin.SGLD:
			list = append(list, langevin.ChainOptions{Method: method, Batch: batch})
		case batch <= 16:
			for _, epoch := range [...]int{3, 12, 1000} {
				// Snapshots that cost far more or far less than the batches between them do not pay.
				if batch*epoch <= 12*n && epoch < 1000 || epoch == 1000 && n >= 256 {
					list = append(list, langevin.ChainOptions{Method: method, Batch: batch, Epoch: epoch})
				}
			}
		}
	}
	return list
}

// costToStay returns the evaluations after which E F is within ε of a level and, up to noise, stays there.
func costToStay(readings []reading, level, epsilon float64) float64 {
	tail := readings[len(readings)-4:]
	var end float64
	for _, r := range tail {
		end += r.mean / float64(len(tail))
	}
	cost := math.Inf(1)
	if !(math.Abs(end-level) <= epsilon) {
		return cost
	}
	for _, r := range slices.Backward(readings) {
		gap := math.Abs(r.mean - level)
		if !(gap <= epsilon+min(2*r.stderr, epsilon/2)) {
			break
		}
		if gap <= epsilon {
			cost = r.evaluations
		}
	}
	return cost
}

// leastCosts tunes a method, and returns the fewest evaluations that it needs for each ε.
func leastCosts(method langevin.Method, n int, epsilons []float64) []float64 {
	const dim, beta, span = 16, 2, 6
	w := well{centre: 2, bump: 1.8, height: 0.5, sharpness: 4}
	objective, level := newWellSum(w, n, dim), dim*w.gibbs(1, beta)
	least := slices.Repeat([]float64{math.Inf(1)}, len(epsilons))
	for stepSize := 0.8; stepSize > 0.03; stepSize /= math.Sqrt2 {
		for _, opts := range variants(method, n) {
			opts.StepSize, opts.Beta = stepSize, beta
			// E F takes until kη = 2 to fall anywhere near its level.
			if follow(objective, opts, 1, []int{int(2 / stepSize)})[0].evaluations > slices.Max(least) {
				continue
			}
			steps := schedule(int(span/opts.StepSize), 1.15)
			// A few chains weed out settings that are hopeless, or could not beat those already found.
			rough, promising := follow(objective, opts, 64, steps), false
			for i, epsilon := range epsilons {
				promising = promising || costToStay(rough, level, epsilon+0.3) < least[i]
			}
			if !promising {
				continue
			}
			readings := follow(objective, opts, int(max(400, 100/opts.StepSize)), steps)
			for i, epsilon := range epsilons {
				least[i] = min(least[i], costToStay(readings, level, epsilon))
			}
		}
	}
	return least
}

func complexity() (string, []panel) {
	epsilons, sizes := []float64{0.8, 0.57, 0.4, 0.28, 0.2}, []int{4, 16, 64, 256, 1024, 8192, 32768}
	const shownSize, shownEpsilon = 4, 3 // places in those lists
	byEpsilon := panel{title: fmt.Sprint("n = ", sizes[shownSize]), x: "1/ε", y: "gradient evaluations"}
	bySize := panel{title: fmt.Sprint("ε = ", epsilons[shownEpsilon]), x: "n", y: "gradient evaluations"}
	costs := map[langevin.Method][][]float64{}
	var out markdown
	out.header("Method", "exponent of 1/ε at "+byEpsilon.title, "Table 1", "exponent of n at "+bySize.title, "Table 1")
	for colour, method := range methods() {
		overEpsilon := series{name: strings.ToUpper(method.String()), colour: colour}
		overSize := overEpsilon
		for i, n := range sizes {
			costs[method] = append(costs[method], leastCosts(method, n, epsilons))
			overSize.add(float64(n), costs[method][i][shownEpsilon])
		}
		for j, epsilon := range epsilons {
			overEpsilon.add(1/epsilon, costs[method][shownSize][j])
		}
		byEpsilon.series, bySize.series = append(byEpsilon.series, overEpsilon), append(bySize.series, overSize)
		out.row("%s | %.2f | %g | %.2f | %g", overSize.name, overEpsilon.exponent(), math.Round(2*math.Log2(theory.Complexity(method, 1, 0.5)))/2,
			overSize.exponent(), math.Log2(theory.Complexity(method, 4, 1))/2)
	}
	header := []string{"ε", "Table 1 favours SVRG-LD for n in"}
	for _, n := range sizes {
		header = append(header, fmt.Sprint("n = ", n))
	}
	out.header(header...)
	for j, epsilon := range epsilons {
		var winners []string
		for i := range sizes {
			best := methods()[0]
			for _, method := range methods() {
				if costs[method][i][j] < costs[best][i][j] {
					best = method
				}
			}
			winners = append(winners, fmt.Sprintf("%s %.0f", strings.ToUpper(best.String()), costs[best][i][j]))
		}
		out.row("%g | %.0f to %.0f | %s", epsilon, math.Pow(epsilon, -3), math.Pow(epsilon, -5), strings.Join(winners, " | "))
	}
	return out.text(), []panel{byEpsilon, bySize}
}
