package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
)

// isOverdue reports whether the time limit has passed. Even the shortest leaves a moment for the polish.
func (s *search) isOverdue() bool {
	const moment = 20 * time.Millisecond
	return s.TimeLimit > 0 && time.Since(s.began) > s.TimeLimit+moment
}

// carry takes a verdict from the sample to the whole sum, however long that takes: the sample's answer is to another question.
func (s *search) carry(ctx context.Context, verdict *assess.Verdict) (isSettled bool, err error) {
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if s.isCooled && verdict.Curvature == nil {
		return false, s.extend(ctx, verdict)
	}
	return assess.Carry(s.Landscape, verdict, s.Workers)
}

func (s *search) judge(control assess.Control) (*assess.Verdict, error) {
	if s.isCooled {
		return s.judgeCooled(control)
	}
	if s.Form.Nested != nil {
		return s.judgeNested(control)
	}
	claim := s.claim()
	for _, hint := range [...][]float64{s.Start, s.earlier} {
		isKnown := func(z []float64) bool { return slices.Equal(z, hint) }
		if hint != nil && s.Rows.Count < s.N && !s.IsConstrained() && !slices.ContainsFunc(hint, math.IsNaN) && !slices.ContainsFunc(claim.Hints, isKnown) {
			claim.Hints = append(claim.Hints, hint)
		}
	}
	return assess.Judge(s.Landscape, claim, control)
}

func (s *search) finish(ctx context.Context, complete bool) (*Result, error) {
	if cause := s.abandoned.Load(); cause != nil && math.IsInf(s.best.F, 1) {
		return nil, *cause
	}
	if math.IsInf(s.best.F, 1) && !complete {
		return nil, cmp.Or(ctx.Err(), halt.ErrOutOfTime)
	}
	if math.IsInf(s.best.F, 1) {
		undefined := &landscape.UndefinedError{Term: -1, Gradient: kernel.IsFinite(s.NewSum(s.Rows).Eval(nil, s.best.X))}
		return nil, cmp.Or(ctx.Err(), error(undefined))
	}
	control := assess.Control{Workers: s.Workers, Stop: func() bool { return ctx.Err() != nil || s.isOverdue() }}
	if s.Iterates && s.TimeLimit == 0 {
		control.Allowance = s.Budget / 3
	}
	if complete { // or a later process would finish from other ends
		control.Follow = s.newJournal(s.Checkpoint.Child("finish")).follow
	}
	var verdict *assess.Verdict
	var err error
	if s.isFlat || halt.Try(func() { verdict, err = s.judge(control) }) != nil {
		verdict, complete = s.unjudged(), false
	}
	if err != nil {
		return nil, err
	}
	wasStopped := control.Stop()
	compared := *s.population.landscape
	rows := compared.Rows.Count
	isSettled := true
	if s.Whole != nil {
		if isSettled, err = s.carry(ctx, verdict); err != nil {
			return nil, err
		}
		complete, compared.Rows.Count = complete && isSettled, s.Whole.N
	}
	mayMislead := !wasStopped && (s.mayMislead(verdict) || !isSettled && !s.isCooled)
	r := &Result{Verdict: *verdict, Evidence: s.evidence(), Rows: rows, Plan: s.best.plan}
	r.Add(s.tally)
	for _, e := range s.ends {
		if !e.challenger || e == s.best && !s.agreesWithAChain(e) {
			r.Ends = append(r.Ends, e.F)
		}
		r.Collapsed = append(r.Collapsed, e.collapsed...)
	}
	r.Collapsed = slices.Compact(slices.Sorted(slices.Values(r.Collapsed)))
	e := &r.Evidence
	e.F, e.Tolerance, e.Margin, e.Unbounded = r.F, compared.Tolerance(r.F, s.best.converged), compared.Margin(r.F), r.Unbounded != nil || r.AtLimit != nil || r.Unrepresentable
	e.Unchallenged, e.Sampled = e.Unchallenged || r.Unfinished, mayMislead
	r.Confirmed = complete && e.Confirms() && !wasStopped
	return r, nil
}
