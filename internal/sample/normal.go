package sample

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/search"
)

// RunNormal is for a sum that is streamed, on which no chain could afford its steps. On so many rows a posterior is nearly
// always normal. So it draws from the normal density at the minimum, and holds that against the true one in one more pass.
func RunNormal(p engine.Problem, best *search.Result, settings Settings) (*Result, error) {
	const (
		checked = 64
		// The scatter of the error in the log density, which also bounds that of a mean, in standard deviations.
		tolerated = 0.05
	)
	notNormal := engine.NeedsAllRows("a posterior that is not nearly normal")
	if !best.Confirmed || best.Curvature == nil || slices.Concat(best.AtBound, best.Undetermined, best.Unbounded) != nil || best.Others != nil {
		return nil, notNormal
	}
	r := &Result{Modes: []Mode{{best.X, 1}}, Acceptance: math.NaN(), Gradients: int64(p.Terms())}
	var points [][]float64
	var energies []float64
	for chain := range settings.Chains {
		stream, _ := engine.Streams(settings.Seed, firstStream+chain)
		noise := engine.NewNoise(len(best.Curvature.Axes), stream)
		var draws []float64
		for i := range max(settings.Draws, checked) {
			x, white := slices.Clone(best.X), noise.Next()
			for j, axis := range best.Curvature.Axes {
				kernel.AddScaled(x, axis, white[j]/math.Sqrt(settings.Beta*best.Curvature.Values[j]), x)
			}
			if p.Bounds.Outside(x) >= 0 || !kernel.IsFinite(kernel.Sum(x)) {
				return nil, notNormal
			}
			if len(points) < checked {
				points, energies = append(points, x), append(energies, kernel.Dot(white, white)/2)
			}
			if i < settings.Draws {
				draws = append(draws, x...)
			}
		}
		r.Chains = append(r.Chains, draws)
	}
	workers := parallel.Workers(settings.Workers)
	for i, f := range p.PassOver(points, nil, workers) {
		energies[i] -= settings.Beta * (f - best.F)
	}
	if !(stat.StdDev(energies, nil) < tolerated) {
		return nil, notNormal
	}
	r.Marginals = diagnose.Summarize(r.Draws(p.Dim), workers)
	return r, nil
}
