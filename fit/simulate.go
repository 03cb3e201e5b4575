package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// SimulateOptions are all optional.
type SimulateOptions struct {
	// Count is that of the data sets; 0 means 1.
	Count int
	// SameGroups keeps the random effects of the groups that the fit saw.
	SameGroups bool
	Seed       uint64
}

// Simulation is some new data sets at the rows of a table.
type Simulation struct {
	// Rows lists those that have every predictor.
	Rows []int
	// Responses has one for each ~ statement, with a value for each of Rows.
	Responses []Replication
}

// Simulate draws data from a fit at its best values, or from a posterior at one of its draws for each data set. Nil options work.
func Simulate(ctx context.Context, r *Result, t *table.Table, opts *SimulateOptions) (*Simulation, error) {
	var o SimulateOptions
	if opts != nil {
		o = *opts
	}
	if o.Count < 0 {
		return nil, option.Errorf("Count", "the count %d is negative", o.Count)
	}
	if t == nil {
		return nil, errors.New("a simulation needs a data file")
	}
	const bytesPerCell = 16
	if err := memory.Require(int64(min(bytesPerCell*float64(o.Count)*float64(t.Len()), math.MaxInt64/2))); err != nil {
		return nil, err
	}
	o.Count = max(o.Count, 1)
	random := rand.New(rand.NewPCG(o.Seed, 0))
	if !r.HasGroups() {
		return simulate(ctx, r, t, o, random)
	}
	var all *Simulation
	err := eachGroup(r, t, func(g *Result, rows []int) error {
		part, err := simulate(ctx, g, t.Subset(rows), o, random)
		if err != nil {
			return err
		}
		for k, row := range part.Rows {
			part.Rows[k] = rows[row]
		}
		all = all.join(part)
		return nil
	})
	if all == nil && err == nil {
		err = fmt.Errorf("%w: no group has a fit", model.ErrNoRows)
	}
	return all, err
}

func (s *Simulation) join(next *Simulation) *Simulation {
	if s == nil {
		return next
	}
	s.Rows = append(s.Rows, next.Rows...)
	for i, more := range next.Responses {
		own := &s.Responses[i]
		own.Observed = append(own.Observed, more.Observed...)
		for k := range own.Simulated {
			own.Simulated[k] = append(own.Simulated[k], more.Simulated[k]...)
		}
	}
	return s
}

// whyNotSimulated returns nil if a result says how its responses scatter, each given the predictors alone.
func (r *Result) whyNotSimulated() error {
	switch i := slices.IndexFunc(r.Schema.Columns, func(use ColumnUse) bool { return use.Response && use.Predictor }); {
	case r.Error != "":
		return errors.New(r.Error)
	case slices.ContainsFunc(r.Parameters, func(p Parameter) bool { return !p.Value.Exists() }):
		return errors.New("the result has no values for its parameters, so there is nothing to simulate from")
	case !r.HasStatistics() && !(r.HasSampling() && r.Options.Posterior):
		return errors.New("only a result of fit, or a posterior from sample, says how data scatter")
	case r.Options.Loss != model.Squares || r.Options.SigmaX != nil:
		return errors.New("a robust loss, or errors in a predictor, give no distribution to draw from; state one, such as student_t")
	case r.Options.Covariance != nil:
		return errors.New("a stated covariance says nothing of new rows, so it cannot be simulated; describe the noise by arma or gp")
	case i >= 0:
		return fmt.Errorf("%s stands on both sides of ~, so a new value of it would change the other rows; that cannot be simulated", r.Columns[i])
	}
	return nil
}

func simulate(ctx context.Context, r *Result, t *table.Table, o SimulateOptions, random *rand.Rand) (*Simulation, error) {
	if err := r.whyNotSimulated(); err != nil {
		return nil, err
	}
	f, err := newForecasterBy(r, t, func(layout *model.Layout) {
		layout.Simulated = true
		if r.HasSampling() && !o.SameGroups {
			layout.Standardised, layout.WholeCorrelations = true, true
		}
	})
	if err != nil {
		return nil, err
	}
	s := &Simulation{Rows: f.Rows}
	draws := f.responseDrawers(s)
	if len(draws) == 0 || len(draws) < f.ResponseCount() {
		return nil, errors.New("no data can be drawn from loglik, von_mises or a bare expression, which have no distribution function")
	}
	effects := f.NewEffectDrawer(o.SameGroups)
	scores := make([]float64, effects.Count())
	for k := 0; k < o.Count && ctx.Err() == nil; k++ {
		x := f.x
		if f.draws != nil {
			x = f.draws[random.IntN(len(f.draws))]
		}
		for i := range scores {
			scores[i] = random.NormFloat64()
		}
		x = effects.Draw(x, scores, random)
		for i, draw := range draws {
			values := draw(x, random)
			for j, row := range f.Rows {
				if f.NonReadings != nil && f.NonReadings[row] {
					values[j] = math.NaN()
				}
			}
			s.Responses[i].Simulated = append(s.Responses[i].Simulated, values)
		}
	}
	return s, ctx.Err()
}

// responseDrawers returns a way to draw each statement, which it adds to a simulation. Least squares has no parameter for its noise, but its residuals tell that.
func (f *forecaster) responseDrawers(to *Simulation) (draws []func(x []float64, random *rand.Rand) []float64) {
	simulators := f.Simulators(f.x)
	for _, s := range simulators {
		to.Responses, draws = append(to.Responses, Replication{Name: s.Name, Observed: s.Observed, Censored: s.Censored}), append(draws, s.Draw)
	}
	for _, s := range f.Statements(f.x) {
		if !s.IsSquares {
			continue
		}
		variances := f.noiseVariances(s)
		to.Responses = append(to.Responses, Replication{Name: strings.Join(strings.Fields(s.Name), ""), Observed: s.Observed})
		draws = append(draws, func(_ []float64, random *rand.Rand) []float64 {
			values := slices.Clone(s.Expected)
			for row, variance := range variances {
				values[row] += math.Sqrt(variance) * random.NormFloat64()
			}
			return values
		})
	}
	return draws
}
