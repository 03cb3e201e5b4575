package sample

import (
	"slices"
	"time"
)

// saveIfDue is called between rounds.
func (e *ensemble) saveIfDue() {
	e.offer(8*int64(e.Chains*e.Dim*len(e.walkers[0].draws)), func() any {
		return ensembleRecord{Elapsed: time.Since(e.Began), Thinning: e.thinning, Walkers: convert(e.walkers, (*walker).save)}
	})
}

// restore takes up a state, and reports whether it suits the problem.
func (e *ensemble) restore(r ensembleRecord) bool {
	if len(r.Walkers) != len(e.walkers) || r.Thinning < 1 {
		return false
	}
	e.Began, e.thinning = e.Began.Add(-r.Elapsed), r.Thinning
	for i, w := range r.Walkers {
		if len(w.Draws) != len(r.Walkers[0].Draws) || len(w.Draws) > 2*e.Draws || !e.walkers[i].restore(w) {
			return false
		}
	}
	return true
}

func (w *walker) lasting() [][]float64 {
	return [][]float64{w.u, w.before, w.velocity, w.root, w.stiffest}
}

func (w *walker) save() walkerRecord {
	return walkerRecord{Noise: w.noise.State(), Potential: w.potential.save(), Tuning: w.batches.State(), Steps: w.steps, Draws: slices.Clone(w.draws),
		Vectors: convert(w.lasting(), slices.Clone[[]float64]), Curvature: w.curvature, Scatter: w.scatter, StepSize: w.stepSize}
}

func (w *walker) restore(r walkerRecord) bool {
	if len(r.Vectors) != len(w.lasting()) || r.Steps < 0 || slices.ContainsFunc(r.Draws, func(x []float64) bool { return len(x) != w.Dim }) {
		return false
	}
	for i, vector := range w.lasting() {
		copy(vector, r.Vectors[i])
	}
	w.steps, w.draws, w.curvature, w.scatter, w.stepSize = r.Steps, r.Draws, r.Curvature, r.Scatter, r.StepSize
	return w.noise.Restore(r.Noise) && w.potential.restore(r.Potential) && w.batches.Restore(r.Tuning, w.N)
}
