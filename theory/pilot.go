package theory

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/parallel"
)

const (
	growth = 1.5 // of the steps, from one reading to the next
	// margin multiplies the steps that sufficed for the pilots. If 1 chain in 16 was still
	// trapped then, unseen, 1 in 4000 is at the end.
	margin = 3
	// aim is the share of ε that the pilots must stay under, which leaves room for the noise in a mean of runs.
	aim          = 0.85
	racingChains = 16
	mostSteps    = 1e9 // that a plan may ask for
)

// A pilot races settings against each other, and checks the winner with fresh chains.
type pilot struct {
	*landscape
	plan          *Plan
	method        langevin.Method
	workers       int
	budget, spent float64 // for the race
}

func newPilot(l *landscape, plan *Plan, opts *Options) *pilot {
	// A long sum gets more, so that each chain may still pass over it some hundreds of times.
	const least, passes, most = 3e9, 2e4, 2e10
	const ifVast = 1e9
	budget := min(max(least, passes*l.cost(l.n)), most)
	if l.isVast {
		budget = ifVast
	}
	budget *= cmp.Or(opts.Effort, 1)
	return &pilot{landscape: l, plan: plan, method: opts.Method, workers: parallel.Workers(opts.Workers), budget: budget}
}

// stepCost is the work of one step. A row that is gathered costs more than one that is streamed.
func (p *pilot) stepCost(s Settings) float64 {
	const perStep, perParameter, perRow, widestRow = 30, 3, 4, 32
	update := perStep + perParameter*float64(p.dim)
	gather := float64(s.Batch) * (perRow + float64(min(p.dim, widestRow))/2)
	switch s.Method {
	case langevin.SGLD:
		return update + gather + p.cost(s.Batch)
	case langevin.SVRGLD:
		return update + gather + 2*p.cost(s.Batch) + p.cost(p.n)/float64(s.Epoch)
	}
	return update + p.cost(p.n)
}

func (p *pilot) findSettings() {
	const rounding, stepCut = 1e-14, 5 // the cut follows a divergence
	epsilon := p.plan.Epsilon
	if epsilon < rounding*math.Abs(p.best.F) || !kernel.IsFinite(1e3*float64(p.dim)/epsilon) {
		p.plan.warn(Unreachable, nil, "ε is lost in the rounding of F, which is near %.6g. Use minimize, which polishes its answer.", p.best.F)
		return
	}
	var field []*ensemble
	for _, s := range p.candidates() {
		field = append(field, p.newEnsemble(s, p.start, racingChains))
	}
	for allowance := p.readingCost(); p.spent < p.budget; allowance *= growth {
		for i, e := range field {
			e.advance(int(min(allowance/p.stepCost(e.Settings)+1, mostSteps/margin)))
			promising := e.last().upper() <= aim*epsilon && e.Steps > e.refuted
			if promising && p.spent < 2*p.budget && p.confirm(e) {
				return
			}
			if e.diverged {
				e.StepSize = max(round(e.StepSize/stepCut), math.SmallestNonzeroFloat64)
				field[i] = p.newEnsemble(e.Settings, p.start, racingChains)
				field[i].advance(0)
			}
		}
		if p.spent > p.budget/5 {
			field = finalists(field)
		}
	}
	p.explain(finalists(field))
}

// finalists keeps the two ensembles with the least gaps and, since it has the best chance against a barrier, the hottest.
func finalists(field []*ensemble) []*ensemble {
	slices.SortStableFunc(field, func(a, b *ensemble) int {
		return cmp.Compare(a.last().Mean, b.last().Mean)
	})
	if len(field) <= 3 {
		return field
	}
	return append(field[:2], slices.MinFunc(field[2:], func(a, b *ensemble) int {
		return cmp.Or(cmp.Compare(a.Beta, b.Beta), cmp.Compare(b.StepSize, a.StepSize))
	}))
}

// A trial is a step size times the well's curvature, and the Gibbs gap as a share of ε.
type trial struct{ step, gibbsShare float64 }

var trials = []trial{{0.4, 0.55}, {1, 0.25}, {0.1, 0.6}, {1.6, 0.05}, {0.4, 0.1}, {0.02, 0.3}, {0.8, 0.42}}

// suitsBatches is false of a trial that is too bold or too cold to gain from them.
func (t trial) suitsBatches() bool { return t.step <= 0.5 && t.gibbsShare >= 0.2 }

// candidates spreads settings round those that suit a quadratic well. There the Gibbs gap is d/2β, a step of
// η against a curvature h multiplies it by 1/(1 − ηh/2), and batches of B add ησ²/4B for a gradient noise σ.
func (p *pilot) candidates() (list []Settings) {
	const steepStart, steepShare = 100, 0.4 // a start that curves so much more than the well needs a trial of its own
	const noiseTerms, noiseShare, mostShareWithNoise = 4096, 0.2, 0.3
	const leastSVRGBatch, leastSGLDBatch = 16, 8
	epsilon := p.plan.Epsilon
	add := func(method langevin.Method, stepSize, gibbsShare float64, batch int) {
		s := Settings{Method: method, StepSize: round(stepSize), Beta: round(float64(p.dim) / (2 * gibbsShare * epsilon)), Batch: batch}
		if method == langevin.SVRGLD {
			s.Epoch = max(p.n/batch, 2)
		}
		// Unasked, batches must at least halve the price of a step.
		wanted := p.method == method || p.method == 0 && (method == langevin.GLD || p.stepCost(s) < p.stepCost(Settings{})/2)
		if p.isVast && p.method == 0 { // the others would pass over it for each pilot chain
			wanted = method == langevin.SGLD
		}
		if wanted && positive(s.StepSize) && positive(s.Beta) {
			list = append(list, s)
		}
	}
	unit := 1 / p.wellCurvature()
	tried := slices.Clone(trials)
	if steep := p.curvature(p.mean, p.start, shortChord*max(kernel.Norm(p.start), 1), 12).slope * unit; steep > steepStart {
		tried = append(tried, trial{1 / steep, steepShare})
	}
	_, noise := p.gradientsAtMinimum(noiseTerms)
	batch := min(p.n, max(leastSVRGBatch, int(math.Sqrt(float64(p.n)))))
	for _, t := range tried {
		stepSize, share := t.step*unit, t.gibbsShare
		add(langevin.GLD, stepSize, share, 0)
		if p.method == 0 && !t.suitsBatches() {
			continue
		}
		add(langevin.SVRGLD, stepSize, share, batch)
		if needed := stepSize * noise * noise / (4 * noiseShare * epsilon); kernel.IsFinite(needed) {
			add(langevin.SGLD, stepSize, min(share, mostShareWithNoise), int(min(float64(p.n), max(leastSGLDBatch, needed))))
		}
	}
	if list == nil {
		list = append(list, Settings{Method: cmp.Or(p.method, langevin.GLD), StepSize: 1, Beta: 1 / epsilon})
		if p.method > langevin.GLD {
			list[0].Batch, list[0].Epoch = p.n, 1
		}
	}
	return list
}

// wellCurvature is the curvature of F round x*, over the distance in which F rises by ε. Unlike the Hessian, it suits a flat or a pointed well too.
func (p *pilot) wellCurvature() float64 {
	length, longest := 1e-8*max(kernel.Norm(p.well), 1e-3), max(kernel.Norm(p.well), kernel.Norm(p.start), 1)
	for length < longest && p.curvature(p.mean, p.well, length, 3).slope*length*length < p.plan.Epsilon {
		length *= 3
	}
	// Without any curvature, a step that diffuses over that distance will do.
	return cmp.Or(p.curvature(p.mean, p.well, length, 16).slope, p.plan.Epsilon/(length*length))
}

// confirm runs many fresh chains for longer than the racers took, and adopts the settings if those meet ε too.
func (p *pilot) confirm(racers *ensemble) bool {
	steps := int(round(margin * float64(racers.Steps)))
	const mostNumbers, mostChains, manyChains, firstStage = 2e7, 2000, 200, 64
	room := afford(mostNumbers, float64(p.n+100*p.dim), racingChains, mostChains)
	count := afford(p.budget/3, float64(steps)*p.stepCost(racers.Settings)+20*p.readingCost(), racingChains, room)
	stages := []int{count}
	if count > manyChains {
		stages = []int{firstStage, count} // most failures show cheaply
	}
	var e *ensemble
	for _, chains := range stages {
		e = p.newEnsemble(racers.Settings, p.start, chains)
		e.advanceInStages(steps)
		if e.diverged || e.last().upper() > aim*p.plan.Epsilon {
			racers.diverged, racers.refuted = e.diverged, steps
			return false
		}
	}
	p.adopt(e, steps)
	return true
}

func (p *pilot) adopt(e *ensemble, steps int) {
	settings, last := e.Settings, e.last()
	settings.Steps = steps
	m := &Measured{Gap: last.Estimate, Chains: len(e.chains), Steps: last.steps}
	p.plan.Settings, p.plan.Measured = &settings, m
	if least := slices.Min(last.gaps); least < -p.plan.Epsilon/100 && !p.isVast {
		p.plan.warn(Unconfirmed, nil, "A pilot chain ended %.3g below the search's minimum, so the true F* is lower, and the gap wider.", -least)
	}
	full := p.stationaryGap(settings)
	// The bias of a bold step is far from linear in η, so it is taken against a small step, not extrapolated.
	const finer = 16
	small := settings
	small.StepSize, small.Steps = max(settings.StepSize/finer, math.SmallestNonzeroFloat64), min(max(steps, 1000), mostSteps/finer)*finer
	gibbs := p.stationaryGap(small)
	if !kernel.IsFinite(full.upper() + gibbs.upper()) {
		return
	}
	m.GibbsGap, m.StepBias = &gibbs, &Estimate{full.Mean - gibbs.Mean, math.Hypot(full.Stderr, gibbs.Stderr)}
	if rate := e.decayRate(full.Mean) / e.StepSize; positive(rate) {
		m.SpectralGap = &rate
	}
}

// stationaryGap returns the mean gap of chains that start at x*, over the later part of a run.
func (p *pilot) stationaryGap(s Settings) Estimate {
	share := p.budget / 16 / racingChains
	readings := afford(share/2, p.readingCost()+1000, 4, 200)
	stride := afford(share/float64(2*readings), p.stepCost(s), 2, max(s.Steps/readings, 8))
	e := p.newEnsemble(s, p.well, racingChains)
	means := make([]float64, racingChains)
	for i := range readings {
		e.advance((readings/2 + i + 1) * stride)
		for chain, gap := range e.last().gaps {
			means[chain] += gap / float64(readings)
		}
	}
	return estimate(means)
}

// explain says why the race had no winner. If the leader was only slow, it extrapolates.
func (p *pilot) explain(field []*ensemble) {
	const advice = "Use minimize, which cools, restarts and rescales; or ask for a larger ε, a better start or more effort."
	e, epsilon := field[0], p.plan.Epsilon
	last := e.last()
	worst := e.chains[floats.MaxIdx(last.gaps)].X()
	bottom, f := p.descend(p.mean, p.bounds, worst, max(kernel.Norm(worst), 1)/100, afford(4*p.probeBudget, p.cost(p.rows), 100, 5000))
	if f-p.best.F > epsilon/2 && kernel.IsFinite(f) {
		hottest := slices.MinFunc(field, func(a, b *ensemble) int { return cmp.Compare(a.Beta, b.Beta) }).Beta
		if height := p.barrier(bottom) - f; hottest*height > 1 && kernel.IsFinite(height) {
			p.plan.warn(Unreachable, bottom, "Barriers keep ε out of reach. After %d steps the best pilot chains were still %.3g above F*, and one was trapped at the point shown, %.3g above it. "+
				"The straight path from there to x* climbs %.3g. At the β of about %g that ε needs, that is %.0f times the temperature, and the wait grows as the exponential of such a ratio. %s",
				last.steps, last.Mean, f-p.best.F, height, hottest, hottest*height, advice)
			return
		}
	} else if floor := float64(p.dim) / (2 * e.Beta); last.Mean > epsilon {
		steps := round(margin * (float64(last.steps) + math.Log((last.Mean-floor)/(epsilon/10))/e.decayRate(floor)))
		if steps > 0 && steps <= mostSteps {
			p.adopt(e, int(steps))
			p.plan.warn(Extrapolated, nil, "K is a forecast, and may fall short: the pilot chains stopped after %d steps, while their gap of %.3g was still falling. More effort would check it.", last.steps, last.Mean)
			return
		}
	}
	p.plan.warn(Unreachable, nil, "No settings were seen to reach ε. After %d steps the best pilot chains were %.3g ± %.2g above F*, and not closing in fast enough to forecast a K under %g. "+
		"That happens on a plateau, and when the parameters' scales differ widely. %s", last.steps, last.Mean, last.Stderr, mostSteps, advice)
}

// barrier returns the highest F on the straight path from x to x*.
func (p *pilot) barrier(x []float64) float64 {
	const points = 128
	top, path := math.Inf(-1), difference(p.well, x)
	for i := range points {
		top = max(top, p.mean(nil, p.at(x, float64(i)/points, path)))
	}
	return top
}
