package langevin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/internal/structure"
)

// Options are all optional.
type Options struct {
	// Seed picks the random streams. One seed gives one result on any number of
	// workers, unless the search is cut short by time.
	Seed uint64
	// Workers is the number of threads; 0 means all.
	Workers int
	// TimeLimit replaces the default budget, which is counted in work.
	TimeLimit time.Duration
	// Method forces one gradient estimator. GLD also keeps the search from working on a sample of the terms.
	Method Method
	// Start is a hint, from which one chain begins. A NaN leaves that coordinate open.
	Start []float64
	// Bounds replace the objective's own, if it is Bounded.
	Bounds *Bounds
	// Progress is called, one call at a time, when a chain ends or finds a new low. It should be quick.
	Progress func(Progress)
}

// Progress is the state of a running search.
type Progress struct {
	F                float64 // the lowest so far; +Inf at first
	Chains, Agreeing int     // that have ended, and that did so at the best minimum
	Spent            float64 // the share of the budget, from 0 to 1
}

// Grouped is an Objective whose parameters come in sets that belong together, such as
// the coordinates of each atom in a cluster. [Minimize] then moves a set at a time.
type Grouped interface {
	Objective
	Groups() [][]int
}

// Minimize searches for the global minimum of an objective. Nil options work.
//
// If ctx ends first, it returns ctx's error together with the best point so far, if there is one.
func Minimize(ctx context.Context, objective Objective, opts *Options) (result *Result, err error) {
	defer guard(&err)
	began := time.Now()
	if opts == nil {
		opts = &Options{}
	}
	problem, err := describe(objective, opts.Bounds)
	if err != nil {
		return nil, err
	}
	settings, err := opts.settings(problem.Dim)
	if err != nil {
		return nil, err
	}
	found, err := search.Run(ctx, problem, settings)
	if err != nil {
		return nil, explainUndefined(objective, err)
	}
	result = newResult(found, time.Since(began))
	if ctx.Err() != nil {
		result.Status = Interrupted
	}
	return result, ctx.Err()
}

func (o *Options) settings(dim int) (search.Settings, error) {
	s := search.Settings{Seed: o.Seed, Workers: o.Workers, TimeLimit: o.TimeLimit, Method: engine.Method(o.Method), Start: o.Start}
	if o.Progress != nil {
		s.Progress = func(p search.Progress) { o.Progress(Progress(p)) }
	}
	switch {
	case o.Method > SVRGLD:
		return s, fmt.Errorf("unknown method %d", o.Method)
	case o.TimeLimit < 0:
		return s, fmt.Errorf("the time limit %v is negative", o.TimeLimit)
	}
	return s, checkStart(o.Start, dim)
}

// describe resolves an objective's optional interfaces, once.
func describe(objective Objective, bounds *Bounds) (p search.Problem, err error) {
	if p.Bounds, err = regionOf(objective, bounds); err != nil {
		return p, err
	}
	p.N, p.Dim = objective.Size()
	p.NewEvaluator = evaluators(objective)
	// Go code cannot be timed without making results depend on the clock, so its cost is guessed.
	p.Cost = func(rows int) float64 { return 50 + float64(rows)*(10+20*float64(p.Dim)) }
	switch o := objective.(type) {
	case structure.Provider:
		p.Model = *o.Structure(p.Bounds)
	case leastSquares:
		p.Plain = o.form(p.Cost)
		p.Whitened = p.Plain
	case Grouped:
		p.Groups = slices.DeleteFunc(slices.Clone(o.Groups()), func(group []int) bool { return len(group) == 0 })
		if all := slices.Concat(p.Groups...); len(all) > 0 && (slices.Min(all) < 0 || slices.Max(all) >= p.Dim) {
			return p, errors.New("a group names a parameter that does not exist")
		}
	}
	return p, nil
}
