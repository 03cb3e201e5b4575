package search

import (
	"slices"
	"time"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/move"
)

// These are all that a checkpoint stores of a search. The names of their fields are its format: add one, but never rename one.

type searchRecord struct {
	Result  *Record // if it is over
	Elapsed time.Duration
	Chains  int // that had begun
}

// Record is a stored Result.
type Record struct {
	Minimum   PointRecord
	Confirmed bool
	Evidence  evidenceRecord
	Ends      []float64
	Others    []PointRecord
	Curvature *curvatureRecord

	AtBound, Undetermined, Unbounded, AtLimit, OnEdge, Collapsed []int
	Unrepresentable                                              bool

	Plan  planRecord
	Rows  int
	Tally tallyRecord
}

// PointRecord is a stored Minimum.
type PointRecord struct {
	X []float64
	F float64
}

type evidenceRecord struct {
	F                                                 float64
	Agreeing, Dissenting                              int
	Tolerance, Margin                                 float64
	Squares, Unbounded, Collapsed, Plateau            bool
	Thorough, Brief, Rivalled, Singular, Unchallenged bool
	Sampled                                           bool
	Level                                             int
}

type curvatureRecord struct {
	Axes   [][]float64
	Values []float64
}

type planRecord struct {
	Method       engine.Method
	Batch, Epoch int
}

type tallyRecord struct {
	Steps, Gradients int64
	Work             float64
}

type chainRecord struct {
	Minimum           PointRecord
	Converged         bool
	Collapsed         []int
	Escaped, Singular bool
	Improper          bool
	Inherited         bool
	Challenger, Final bool
	Met               []float64
	RunnersUp         []PointRecord
	Plan              planRecord
	Tally             tallyRecord
	Legs              int
	Climb             *walkRecord // where it rests, if it has not ended yet
}

type walkRecord struct {
	Stage    int
	Minimum  PointRecord
	Lowest   float64
	Misses   int
	LastGain float64
	Rise     float64
	Lore     experienceRecord
}

type experienceRecord struct {
	Turn   []int
	Heat   float64
	Wins   [3]int // unused, by anneals and by scans
	Metric []float64
}

type descentRecord struct {
	Bookmark *local.Bookmark
	Metered  tallyRecord
}

func recordPoint(m landscape.Minimum) PointRecord { return PointRecord(m.Clone()) }

func recordPoints(minima []landscape.Minimum) (records []PointRecord) {
	for _, m := range minima {
		records = append(records, recordPoint(m))
	}
	return records
}

func restorePoints(records []PointRecord) (minima []landscape.Minimum) {
	for _, r := range records {
		minima = append(minima, landscape.Minimum(r))
	}
	return minima
}

func allOfLength(dim int, points ...PointRecord) bool {
	return !slices.ContainsFunc(points, func(p PointRecord) bool { return len(p.X) != dim })
}

// NewRecord returns one that shares no point with r.
func NewRecord(r *Result) *Record {
	return &Record{
		Minimum: recordPoint(r.Minimum), Others: recordPoints(r.Others), Curvature: (*curvatureRecord)(r.Curvature),
		Confirmed: r.Confirmed, Evidence: evidenceRecord(r.Evidence), Ends: r.Ends,
		AtBound: r.AtBound, Undetermined: r.Undetermined, Unbounded: r.Unbounded, AtLimit: r.AtLimit, OnEdge: r.OnEdge, Collapsed: r.Collapsed,
		Unrepresentable: r.Unrepresentable,
		Plan:            planRecord(r.Plan), Rows: r.Rows, Tally: tallyRecord(r.Tally),
	}
}

// Restore undoes NewRecord.
func (r *Record) Restore() *Result {
	verdict := assess.Verdict{
		Minimum: landscape.Minimum(r.Minimum), Others: restorePoints(r.Others), Curvature: (*assess.Curvature)(r.Curvature),
		AtBound: r.AtBound, Undetermined: r.Undetermined, Unbounded: r.Unbounded, AtLimit: r.AtLimit, OnEdge: r.OnEdge,
		Unrepresentable: r.Unrepresentable, Tally: local.Tally(r.Tally),
	}
	return &Result{Verdict: verdict, Confirmed: r.Confirmed, Evidence: Evidence(r.Evidence), Ends: r.Ends, Rows: r.Rows, Collapsed: r.Collapsed, Plan: engine.Plan(r.Plan)}
}

// Suits reports whether r could be the result of a problem with so many parameters.
func (r *Record) Suits(dim int) bool {
	misfits := func(axis []float64) bool { return len(axis) != dim }
	if c := r.Curvature; c != nil && (len(c.Axes) != len(c.Values) || slices.ContainsFunc(c.Axes, misfits)) {
		return false
	}
	return allOfLength(dim, r.Minimum) && allOfLength(dim, r.Others...) && engine.AllBelow(slices.Concat(r.AtBound, r.Undetermined, r.Unbounded, r.AtLimit, r.OnEdge, r.Collapsed), dim)
}

func newChainRecord(c *chain, rest *walkRecord) *chainRecord {
	return &chainRecord{
		Minimum: recordPoint(c.Minimum), RunnersUp: recordPoints(c.runnersUp), Collapsed: slices.Clone(c.collapsed),
		Converged: c.converged, Escaped: c.escaped, Singular: c.singular, Improper: c.improper, Inherited: c.inherited,
		Challenger: c.challenger, Final: c.final, Met: slices.Clone(c.met),
		Plan: planRecord(c.plan), Tally: tallyRecord(c.tally), Legs: c.legs, Climb: rest,
	}
}

func (r *chainRecord) restore() end {
	return end{
		Minimum: landscape.Minimum(r.Minimum), runnersUp: restorePoints(r.RunnersUp), collapsed: r.Collapsed,
		converged: r.Converged, escaped: r.Escaped, singular: r.Singular, improper: r.Improper, inherited: r.Inherited,
		challenger: r.Challenger, final: r.Final, met: r.Met,
		plan: engine.Plan(r.Plan), tally: local.Tally(r.Tally),
	}
}

// finished returns the chain's end, or nil if there is no record of one.
func (r *chainRecord) finished() *end {
	if r == nil || r.Climb != nil {
		return nil
	}
	return new(r.restore())
}

func (r *chainRecord) suits(l *landscape.Landscape) bool {
	if w := r.Climb; w != nil && (w.Stage < 0 || !allOfLength(l.Dim, w.Minimum) || !engine.AllBelow(w.Lore.Turn, len(l.Parts))) {
		return false
	}
	return allOfLength(l.Dim, r.Minimum) && allOfLength(l.Dim, r.RunnersUp...) && engine.AllBelow(r.Collapsed, l.Dim) && (!r.Improper || r.Collapsed != nil)
}

func newWalkRecord(w *walk, e move.Experience) *walkRecord {
	return &walkRecord{
		Stage: w.stage, Minimum: recordPoint(w.Minimum), Lowest: w.lowest, Misses: w.misses, LastGain: w.lastGain, Rise: w.rise,
		Lore: experienceRecord{Turn: e.Round, Heat: e.Temperature, Wins: [3]int{0, e.AnnealGains, e.ScanGains}, Metric: e.Metric},
	}
}

func (r *walkRecord) restore() (*walk, move.Experience) {
	w := &walk{stage: r.Stage, Minimum: landscape.Minimum(r.Minimum), lowest: r.Lowest, misses: r.Misses, lastGain: r.LastGain, rise: r.Rise}
	return w, move.Experience{Round: r.Lore.Turn, Temperature: r.Lore.Heat, AnnealGains: r.Lore.Wins[1], ScanGains: r.Lore.Wins[2], Metric: r.Lore.Metric}
}
