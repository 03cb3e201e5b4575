package langevin

import (
	"cmp"
	"context"
	"errors"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/store/checkpoint"
	"github.com/langevin/langevin/internal/store/job"
)

// Profile returns, for each coordinate, the ends of the interval around the minimum x in which
// F, minimised over the other coordinates, stays within rise of its value there. Where F is a mean
// negative log likelihood, a rise of 1.92/n gives 95% profile-likelihood intervals.
//
// Widths gives a guess at each interval's half width; a coordinate whose width is 0 is skipped, and gets NaNs.
// An end that is never reached is infinite, or lies on a bound. Of the options, only Bounds and Workers are used.
func Profile(ctx context.Context, objective Objective, x, widths []float64, rise float64, opts *Options) (ends [][2]float64, err error) {
	defer engine.Guard(&err)
	if opts == nil {
		opts = &Options{}
	}
	objective, release := limited(ctx, objective, 0)
	defer release()
	problem, err := analyse(objective, opts.Bounds)
	if err = cmp.Or(err, problem.CheckInMemory("a profile")); err != nil {
		return nil, err
	}
	if len(x) != problem.Dim || len(widths) != problem.Dim || !(rise > 0) {
		return nil, errors.New("a profile needs a value and a width for each parameter, and a rise above 0")
	}
	part, end, err := checkpoint.Begin(ctx, func() job.Description { return opts.describe("Profile", problem) })
	if err != nil {
		return nil, err
	}
	defer end()
	control := assess.Control{Workers: parallel.Workers(opts.Workers), Stop: func() bool { return ctx.Err() != nil }}
	return assess.Profile(problem, x, widths, rise, control, part), ctx.Err()
}
