package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/mixed"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/objective"
)

// fitPopulation fits the model with all random effects at their centres, and fills in the starts that this gives.
func (s *solution) fitPopulation(ctx context.Context, settings *mixed.Settings) (*langevin.Result, error) {
	opts, names := s.options.Search, s.problem.Parameters()
	var fixed []string
	for _, slot := range s.marginal.Fixed {
		fixed = append(fixed, names[slot])
	}
	hint := opts.Start
	if hint != nil && len(hint) != len(names) {
		return nil, option.Errorf("Start", "the start has %d values, for %d parameters", len(hint), len(names))
	}
	p, idle, err := s.problem.Population()
	if err != nil || len(idle) == len(p.Parameters()) { // it has no parameters
		settings.Minima = [][]float64{reorder(hint, names, fixed)}
		return &langevin.Result{Status: langevin.Confirmed}, nil
	}
	opts.Bounds, opts.Progress, opts.TimeLimit = nil, nil, opts.TimeLimit/4
	if hint != nil {
		opts.Start = reorder(hint, names, p.Parameters())
	}
	found, err := langevin.Minimize(ctx, p, &opts)
	if found == nil {
		return nil, err
	}
	own := slices.Clone(p.Parameters())
	for i, name := range own {
		if slices.Contains(idle, name) {
			own[i] = ""
		}
	}
	inFixed := func(x []float64) []float64 { return reorder(x, own, fixed) }
	problem, err := engine.Resolve(p, nil)
	if err = cmp.Or(err, problem.Analyse()); err != nil {
		return nil, err
	}
	minima, guesses := [][]float64{found.X}, [][]float64(nil)
	if form := problem.Plain; form != nil && len(form.Linear) != len(form.Fitted) {
		const descents = 16
		glimpse := search.Glance(problem, settings.Seed, descents, settings.Stop)
		minima, guesses = withWorse(problem, equals(ctx, p, problem, found, opts), glimpse)
		settings.Tidy = func(x []float64) []float64 {
			point := filled(reorder(x, fixed, own), found.X)
			if glimpse.Tidy != nil {
				glimpse.Tidy(point)
			}
			return filled(inFixed(point), x)
		}
	}
	settings.Minima, settings.Guesses = convert(minima, inFixed), convert(guesses, inFixed)
	if hint != nil {
		settings.Minima = append(settings.Minima, filled(reorder(hint, names, fixed), settings.Minima[0]))
	}
	for _, axis := range found.Curvature.Axes() {
		settings.Axes = append(settings.Axes, inFixed(axis))
	}
	for place, name := range fixed {
		i := slices.Index(own, name)
		if i >= 0 && !slices.Contains(slices.Concat(found.Undetermined, found.Unbounded, found.AtBound, found.OnEdge), i) {
			settings.Determined = append(settings.Determined, place)
		}
		if i >= 0 && problem.Plain != nil && slices.Contains(problem.Plain.Fitted, i) {
			settings.Centred = append(settings.Centred, place)
		}
	}
	return found, nil
}

// withWorse adds the population's other minima, since what suits all the groups at once may not suit each. Where
// it has a term to place, such as a peak or a wave, that may even blur away; so it also returns points that no descent has touched.
func withWorse(problem engine.Problem, minima [][]float64, glimpse search.Glimpse) (all, guesses [][]float64) {
	const most = 3
	for _, m := range glimpse.Minima[:min(len(glimpse.Minima), 1+most)] {
		glimpse.Tidy(m.X)
		isKnown := func(x []float64) bool {
			return !slices.ContainsFunc(problem.Plain.Fitted, func(slot int) bool { return !isClose(x[slot], m.X[slot]) })
		}
		if !slices.ContainsFunc(minima, isKnown) {
			minima = append(minima, withNoiseOf(minima[0], m.X, problem.Plain.Fitted))
		}
	}
	if slices.ContainsFunc(problem.Plain.Blocks, func(b objective.Block) bool { return b.Pliant }) {
		for _, x := range glimpse.Starts {
			guesses = append(guesses, withNoiseOf(minima[0], x, problem.Plain.Fitted))
		}
	}
	return minima, guesses
}

// withNoiseOf returns a point with the fitted parameters of x, and the others of a minimum.
func withNoiseOf(minimum, x []float64, fitted []int) []float64 {
	joined := slices.Clone(minimum)
	for _, slot := range fitted {
		joined[slot] = x[slot]
	}
	return joined
}

// filled takes from another point the values that are NaN in x, in place.
func filled(x, other []float64) []float64 {
	for i, v := range x {
		if math.IsNaN(v) {
			x[i] = other[i]
		}
	}
	return x
}

func isClose(a, b float64) bool {
	const same = 1e-3
	return math.Abs(a-b) <= same*(math.Abs(a)+math.Abs(b))
}

// equals returns a minimum of the population, and all that are about as good. Even a mere relabelling
// counts, since it puts the random effects on other terms. Further searches look for twins that no exchange shows.
func equals(ctx context.Context, p *model.Problem, problem engine.Problem, found *langevin.Result, opts langevin.Options) (points [][]float64) {
	const searches, most = 3, 24
	for turn := 1; found != nil && len(points) < most; turn++ {
		for _, m := range append([]langevin.Minimum{found.Minimum}, found.Others...) {
			if !slices.ContainsFunc(points, func(x []float64) bool { return slices.EqualFunc(x, m.X, isClose) }) {
				points = append(append(points, m.X), assess.Copies(problem, m.X, most-len(points))...)
			}
		}
		if turn == searches || found.Status != langevin.Confirmed || found.Undetermined != nil {
			break
		}
		opts.Seed, opts.Start = engine.Branch(opts.Seed, -turn), nil
		found, _ = langevin.Minimize(ctx, p, &opts) // the first has shown that it can only be interrupted
	}
	return points
}

// reorder returns the values that have some names, with NaN for those that none has.
func reorder(values []float64, names, wanted []string) []float64 {
	found := slices.Repeat([]float64{math.NaN()}, len(wanted))
	for k, name := range wanted {
		if i := slices.Index(names, name); i >= 0 && values != nil {
			found[k] = values[i]
		}
	}
	return found
}
