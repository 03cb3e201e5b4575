package sample

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// saveIfDue is called between rounds, when all that the chains know is plain data.
func (s *sampler) saveIfDue() { s.offer(s.size(), func() any { return s.save() }) }

// offer saves a state of about so many bytes if one is due, and then halts if the sampler is leaving.
func (s *sampler) offer(size int64, take func() any) {
	leaving, part := s.leaving.Load(), s.Checkpoint
	due := leaving && part.Fits(size) || part.Due() && part.Affords(size)
	if due && !s.halted.Load() {
		part.Offer(take)
	}
	if leaving {
		s.halt()
	}
}

// size is about the bytes of a saved state.
func (s *sampler) size() int64 {
	numbers := 0
	if s.adaptation != nil {
		numbers = 2 * len(s.adaptation.window.draws.Data)
	}
	for _, c := range s.chains {
		numbers += len(c.draws) + 2*len(c.positions)
	}
	return 8 * int64(numbers)
}

// save shares the histories, which only grow, and the modes' vectors, which are only replaced.
func (s *sampler) save() samplerRecord {
	r := samplerRecord{Elapsed: time.Since(s.Began), Adopted: s.adopted, Crowded: s.crowded, Rejection: s.rejection,
		Retunings: s.retunings, Drawn: s.drawn, Wanted: s.wanted, Whole: s.whole.save(),
		Modes: convert(s.modes, (*mode).save), Chains: convert(s.chains, (*chain).save),
		Opinions:   convert(s.opinions, func(o opinion) opinionRecord { return opinionRecord(o) }),
		Dilations:  convert(s.dilations, func(d dilation) dilationRecord { return dilationRecord(d) }),
		Symmetries: convert(s.symmetries, func(e exchange) exchangeRecord { return exchangeRecord(e) })}
	if sc := s.schedule; sc != nil {
		r.Stride = &scheduleRecord{engine.PlanRecord(sc.Plan), sc.stepSize, sc.halvings, s.strata.Heavy.List}
	}
	if a := s.adaptation; a != nil {
		w := windowRecord{matrixRecord(a.window.draws), matrixRecord(a.window.gradients), a.window.length}
		w.Draws.Data, w.Slopes.Data = slices.Clone(w.Draws.Data), slices.Clone(w.Slopes.Data)
		r.Tuning = &adaptationRecord{a.effort, a.mode, a.grown, a.strayed, a.settled, w, a.round, a.rounds}
	}
	return r
}

// restore takes up a state, and reports whether it suits the problem.
func (s *sampler) restore(r samplerRecord) bool {
	s.adopted, s.crowded, s.rejection = r.Adopted, r.Crowded, r.Rejection
	s.retunings, s.drawn, s.wanted = r.Retunings, r.Drawn, r.Wanted
	s.modes = convert(r.Modes, s.restoreMode)
	s.symmetries = convert(r.Symmetries, func(e exchangeRecord) exchange { return exchange(e) })
	s.dilations = convert(r.Dilations, func(d dilationRecord) dilation { return dilation(d) })
	if len(r.Opinions) != len(s.opinions) || !engine.AllBelow(convert(s.dilations, func(d dilation) int { return d.Coordinate }), s.free) {
		return false
	}
	for i, o := range r.Opinions {
		if own := s.opinions[i]; copy(own.Precision, o.Precision)+copy(own.Pull, o.Pull) != 2*len(own.Pull) {
			return false
		}
	}
	if sc := r.Stride; sc != nil {
		s.schedule = &schedule{engine.Plan(sc.Plan), sc.Size, sc.Tries}
		if sc.Heavy != nil {
			s.strata = engine.NewStrata(s.N, sc.Heavy)
		}
	}
	if a := r.Tuning; a != nil {
		w := window{kernel.Matrix(a.Window.Draws), kernel.Matrix(a.Window.Slopes), a.Window.Length}
		s.adaptation = &adaptation{a.Effort, a.Mode, a.Grown, a.Strayed, a.Settled, w, a.Round, a.Rounds}
	}
	if len(r.Chains) != s.Chains || !s.whole.restore(r.Whole) || !s.isCoherent() {
		return false
	}
	for i, chain := range r.Chains {
		s.chains = append(s.chains, s.newChain(i))
		if !s.chains[i].restore(chain) {
			return false
		}
	}
	return true
}

func (s *sampler) isCoherent() bool {
	misplaced := func(e exchange) bool {
		paired := len(e.A) == len(e.B) && 0 <= e.Key && e.Key < len(e.A)
		return !paired || e.Share >= s.Dim || !engine.AllBelow(slices.Concat(e.A, e.B), s.Dim)
	}
	switch {
	case s.modes == nil, slices.Contains(s.modes, nil), slices.ContainsFunc(s.symmetries, misplaced):
		return false
	case s.drawn < 0, s.wanted < s.drawn, s.wanted > MostNumbers/(s.Chains*s.Dim):
		return false
	case s.strata.Heavy.Count > 0 && s.strata.Heavy.Count+s.strata.Rest.Count != s.N:
		return false
	case s.schedule != nil && !(s.schedule.stepSize > 0 && s.schedule.Suits(s.N-s.strata.Heavy.Count)):
		return false
	}
	return s.adaptation == nil || s.canGoOnWith(s.adaptation)
}

func (s *sampler) canGoOnWith(a *adaptation) bool {
	const mostEffort = 1 << 10
	w := a.window
	fits := func(m kernel.Matrix) bool {
		return m.Rows == s.Chains*w.length && m.Cols == s.free && m.Stride == s.free && len(m.Data) == m.Rows*m.Cols
	}
	if a.mode < 0 || a.effort < 1 || a.effort > mostEffort || a.round < 1 || a.rounds < 1 || a.rounds > MostNumbers {
		return false
	}
	return w.length == a.rounds*s.perRound() && fits(w.draws) && fits(w.gradients)
}

func (m *mode) save() modeRecord {
	r := modeRecord{Peak: m.peak, Centre: m.centre, LogMass: m.logMass, Chance: m.chance, Step: m.step, Length: m.length}
	switch metric := m.metric.(type) {
	case diagonal:
		r.Diagonal = metric
	case *dense:
		r.Root = metric.root.RawMatrix().Data
	}
	return r
}

// restoreMode returns nil if the record does not suit the problem.
func (s *sampler) restoreMode(r modeRecord) *mode {
	m := &mode{peak: r.Peak, centre: r.Centre, logMass: r.LogMass, chance: r.Chance, step: r.Step, length: r.Length}
	if len(r.Diagonal) == s.free {
		m.metric = diagonal(r.Diagonal)
	} else if len(r.Root) != s.free*s.free {
		return nil
	} else if d := newDense(mat.NewDense(s.free, s.free, r.Root)); d != nil {
		m.metric = d
	}
	if m.metric == nil || len(r.Peak) != s.Dim || len(r.Centre) != s.free || !(r.Step > 0 && r.Length > 0) {
		return nil
	}
	return m
}

func (c *chain) save() chainRecord {
	at := c.current
	return chainRecord{Random: new(*c.source), Noise: c.noise.State(), Potential: c.potential.save(),
		U: slices.Clone(at.u), X: slices.Clone(at.x), Grad: slices.Clone(at.grad), Level: at.energy, Mode: c.mode,
		Record: historyRecord{c.draws, c.labels, c.divergences, c.acceptance, c.transitions, c.positions, c.gradients}}
}

func (c *chain) restore(r chainRecord) bool {
	h := r.Record
	noMode := func(label uint8) bool { return int(label) >= len(c.modes) }
	switch {
	case r.Random == nil, r.Mode < 0, r.Mode >= len(c.modes):
		return false
	case len(h.Draws) != c.drawn*c.Dim, len(h.Labels) != c.drawn, slices.ContainsFunc(h.Labels, noMode):
		return false
	case c.schedule != nil && (len(h.Positions) != c.drawn*c.free || len(h.Slopes) != len(h.Positions)):
		return false
	}
	*c.source, c.mode, c.current.energy = *r.Random, r.Mode, r.Level
	c.history = history{h.Draws, h.Labels, h.Divergences, h.Acceptance, h.Transitions, h.Positions, h.Slopes}
	copy(c.current.u, r.U)
	copy(c.current.x, r.X)
	copy(c.current.grad, r.Grad)
	return c.noise.Restore(r.Noise) && c.potential.restore(r.Potential)
}

func (p *potential) save() potentialRecord {
	return potentialRecord{p.calls, p.retired, engine.PlanRecord(p.estimator.Plan), p.estimator.State()}
}

func (p *potential) restore(r potentialRecord) bool {
	plan := engine.Plan(r.Plan)
	if !plan.Suits(p.owner.N - p.owner.strata.Heavy.Count) {
		return false
	}
	p.follow(plan, kernel.Stream{})
	p.calls, p.retired = r.Calls, r.Retired
	return p.estimator.Restore(r.Estimator)
}

// save returns a record that shares no draws with r.
func (r *Result) save() *resultRecord {
	return &resultRecord{convert(r.Chains, slices.Clone[[]float64]),
		convert(r.Marginals, func(m diagnose.Marginal) marginalRecord { return marginalRecord(m) }),
		convert(r.Doubts, func(d Doubt) doubtRecord { return doubtRecord(d) }), r.Improper,
		convert(r.Modes, func(m Mode) peakRecord { return peakRecord(m) }), r.Aligned,
		engine.PlanRecord(r.Plan), r.StepSize, r.Acceptance, r.Divergences, r.Steps, r.Gradients}
}

func (r *resultRecord) restore() *Result {
	return &Result{r.Chains,
		convert(r.Marginals, func(m marginalRecord) diagnose.Marginal { return diagnose.Marginal(m) }),
		convert(r.Doubts, func(d doubtRecord) Doubt { return Doubt(d) }), r.Improper,
		convert(r.Modes, func(m peakRecord) Mode { return Mode(m) }), r.Aligned, false,
		engine.Plan(r.Plan), r.StepSize, r.Acceptance, r.Divergences, r.Steps, r.Gradients}
}

// suits reports whether r could be the result of a problem with so many parameters.
func (r *resultRecord) suits(dim int) bool {
	for _, chain := range r.Chains {
		if len(chain) != len(r.Chains[0]) || len(chain) < diagnose.FewestDraws*dim || len(chain)%dim != 0 || len(r.Marginals) != dim {
			return false
		}
	}
	slots := append(convert(r.Doubts, func(d doubtRecord) int { return d.Slot }), r.Improper...)
	return engine.AllBelow(slots, dim) && !slices.ContainsFunc(r.Modes, func(m peakRecord) bool { return len(m.X) != dim })
}

func convert[A, B any](from []A, each func(A) B) (to []B) {
	for _, item := range from {
		to = append(to, each(item))
	}
	return to
}
