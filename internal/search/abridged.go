package search

import (
	"context"
	"time"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/parallel"
)

// Terms that depend on one another cannot be sampled, but an objective may offer a shorter one like it.

// runAbridged searches that, and polishes its answer on all the terms. It returns nil unless that leaves no doubt.
func runAbridged(ctx context.Context, p engine.Problem, settings Settings, began time.Time) *Result {
	const marginsEach = 2 // by which the shorter objective may object to the final value of each parameter
	if p.Abridged == nil || settings.Start != nil || p.IsConstrained() {
		return nil
	}
	shorter := p.Abridged()
	if shorter == nil {
		return nil
	}
	few, err := engine.Resolve(shorter, &p.Bounds.Bounds)
	if err != nil || few.Analyse() != nil {
		return nil
	}
	own := settings
	own.Checkpoint, own.TimeLimit = settings.Checkpoint.Child("abridged"), settings.TimeLimit/4
	r, err := Run(ctx, few, own)
	if err != nil || !r.Confirmed || r.Others != nil || r.Undetermined != nil || r.AtBound != nil {
		return nil
	}
	pilot, err := landscape.Survey(few, settings.Seed, r.X, true)
	if err != nil {
		return nil
	}
	all := landscape.New(p, pilot.Units, pilot.Size)
	all.Parts, all.PartOf, all.Loose = pilot.Parts, pilot.PartOf, pilot.Loose
	stop := func() bool {
		return ctx.Err() != nil || settings.TimeLimit > 0 && time.Since(began) > settings.TimeLimit
	}
	claim := assess.Claim{Minimum: r.Minimum.Clone()}
	for _, wave := range p.Plain.Waves {
		if wave.Lookalikes != nil {
			claim.Hints = append(claim.Hints, wave.Lookalikes(r.X)...)
		}
	}
	verdict, err := assess.Judge(all, claim, assess.Control{Workers: parallel.Workers(settings.Workers), Stop: stop})
	if err != nil || stop() || verdict.Curvature == nil || verdict.Unbounded != nil || verdict.Undetermined != nil ||
		!(pilot.NewSum(pilot.Rows).Eval(nil, verdict.X) < r.F+marginsEach*float64(p.Dim)*pilot.Margin(r.F)) {
		return nil
	}
	verdict.Add(r.Tally)
	r.Verdict = *verdict
	r.Evidence.F, r.Evidence.Tolerance, r.Evidence.Margin = r.F, all.Tolerance(r.F, true), all.Margin(r.F)
	return r
}
