package fit

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/mixed"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/model"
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
	p, err := s.problem.Population()
	if err != nil { // it has no parameters
		settings.Starts = [][]float64{reorder(nil, nil, fixed)}
		return &langevin.Result{Status: langevin.Confirmed, Method: langevin.GLD}, nil
	}
	if opts.Bounds, opts.Progress, opts.TimeLimit = nil, nil, opts.TimeLimit/4; hint != nil {
		opts.Start = reorder(hint, names, p.Parameters())
	}
	found, err := langevin.Minimize(ctx, p, &opts)
	if found == nil {
		return nil, err
	}
	for _, x := range equals(ctx, p, found, opts) {
		settings.Starts = append(settings.Starts, reorder(x, p.Parameters(), fixed))
	}
	if hint != nil {
		start := reorder(hint, names, fixed)
		for i, v := range start {
			if math.IsNaN(v) {
				start[i] = settings.Starts[0][i]
			}
		}
		settings.Starts = append(settings.Starts, start)
	}
	var units [][]float64
	for _, name := range fixed {
		units = append(units, make([]float64, len(found.X)))
		if i := slices.Index(p.Parameters(), name); i >= 0 {
			units[len(units)-1][i] = 1
		}
	}
	settings.Covariance, _ = found.Curvature.Inverse(units)
	return found, nil
}

// equals returns a minimum of the population, and all that are about as good. Even a mere relabelling
// counts, since it puts the random effects on other terms. Further searches look for twins that no exchange shows.
func equals(ctx context.Context, p *model.Problem, found *langevin.Result, opts langevin.Options) (points [][]float64) {
	const searches, most, same = 3, 24, 1e-3
	problem, err := engine.Resolve(p, nil)
	if err != nil || problem.Analyse() != nil || problem.Plain == nil || len(problem.Plain.Linear) == len(problem.Plain.Fitted) {
		return [][]float64{found.X}
	}
	isClose := func(a, b float64) bool { return math.Abs(a-b) <= same*(math.Abs(a)+math.Abs(b)) }
	for search := 1; found != nil && len(points) < most; search++ {
		for _, m := range append([]langevin.Minimum{found.Minimum}, found.Others...) {
			if !slices.ContainsFunc(points, func(x []float64) bool { return slices.EqualFunc(x, m.X, isClose) }) {
				points = append(append(points, m.X), assess.Copies(problem, m.X, most-len(points))...)
			}
		}
		if search == searches || found.Status != langevin.Confirmed || found.Undetermined != nil {
			break
		}
		opts.Seed, opts.Start = engine.Branch(opts.Seed, -search), nil
		found, _ = langevin.Minimize(ctx, p, &opts) // the first has shown that it can only be interrupted
	}
	return points
}

// reorder returns the values that have some names, with NaN for those that none has.
func reorder(values []float64, names, wanted []string) []float64 {
	found := slices.Repeat([]float64{math.NaN()}, len(wanted))
	for k, name := range wanted {
		if i := slices.Index(names, name); i >= 0 {
			found[k] = values[i]
		}
	}
	return found
}
