package fit

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// Replication is a response beside data that a posterior simulates in its place.
type Replication struct {
	Name     string
	Observed []float64
	// Simulated is by draw, and then by row.
	Simulated [][]float64
	// Censored says that some of the observed values may be limits, which none of the simulated are.
	Censored bool
}

// Replicate simulates each response of a table's rows from up to count of a sampled result's draws, evenly spaced.
// It leaves out a statement without a distribution function: loglik and von_mises.
func Replicate(ctx context.Context, r *Result, t *table.Table, count int) (all []Replication, err error) {
	if len(r.Sampling.Draws) == 0 || !r.Options.Posterior {
		return nil, errors.New("replicating data needs the draws of a posterior")
	}
	if r.Options.Covariance != nil {
		return nil, r.whyNotSimulated()
	}
	f, err := newForecasterBy(r, t, func(layout *model.Layout) { layout.Simulated = true })
	if err != nil {
		return nil, err
	}
	count = min(count, len(f.draws))
	random := rand.New(rand.NewPCG(r.Search.Seed, 0))
	for _, s := range f.Simulators(f.x) {
		const bytesPerCell = 40 // with its text
		if err := memory.Require(bytesPerCell * int64(count) * int64(len(f.Rows))); err != nil {
			return nil, err
		}
		replication := Replication{Name: s.Name, Observed: observedOnly(slices.Clone(s.Observed), s.Observed), Censored: s.Censored}
		for i := 0; i < count && ctx.Err() == nil; i++ {
			replication.Simulated = append(replication.Simulated, observedOnly(s.Draw(f.draws[i*len(f.draws)/count], random), s.Observed))
		}
		all = append(all, replication)
	}
	return all, ctx.Err()
}

// observedOnly drops, in place, the values of rows such as doses, which lack a response though others have one.
func observedOnly(values, observed []float64) []float64 {
	kept := values[:0]
	for row, value := range values {
		if !math.IsNaN(observed[row]) {
			kept = append(kept, value)
		}
	}
	if len(kept) == 0 {
		return values
	}
	return kept
}

// saveReplicates writes a line for each stored draw, with each row's simulated responses.
func (r *Result) saveReplicates(ctx context.Context, to io.Writer, t *table.Table) error {
	sheet := r.newDrawSheet()
	all, err := Replicate(ctx, r, t, len(sheet.lines))
	if err != nil {
		return err
	}
	if all == nil {
		return errors.New("no data can be replicated from loglik or von_mises, which have no distribution function")
	}
	values := make([]float64, len(sheet.lines))
	for _, replication := range all {
		for row := range replication.Observed {
			for i, simulated := range replication.Simulated {
				values[i] = simulated[row]
			}
			sheet.add(replication.Name, row, values)
		}
	}
	return sheet.write(to)
}
