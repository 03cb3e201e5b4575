package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/lower"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// GroupOptions say how to split a table, and what to do with each part.
type GroupOptions struct {
	// By names the column, which the table must hold as labels or numbers.
	By string
	// Solve answers one group on so many threads. Nil means Fit with its defaults.
	Solve func(ctx context.Context, p *model.Problem, workers int) (*Result, error)
	// Workers is the number of threads in all; 0 means all cores.
	Workers int
	// Progress, if set, is called after each group, one call at a time.
	Progress func(done, total int)
}

// ByGroup solves a model apart for each value of a column. A group that fails has its
// Error set, and does not stop the rest. The result's status is the worst of the groups'.
// If ctx ends first, it returns ctx's error with the groups that were finished.
func ByGroup(ctx context.Context, m *model.Model, t *table.Table, opts GroupOptions) (*Result, error) {
	began := time.Now()
	if t == nil {
		return nil, errors.New("groups need a data file")
	}
	names, rows, err := split(t, opts.By)
	if err != nil {
		return nil, err
	}
	place, _ := lower.NewHeader(t.Names()).Find(opts.By) // split has found it
	opts.By = t.Names()[place]
	if opts.Solve == nil {
		opts.Solve = func(ctx context.Context, p *model.Problem, workers int) (*Result, error) {
			return Fit(ctx, p, &Options{Search: langevin.Options{Workers: workers}})
		}
	}
	workers := parallel.Workers(opts.Workers)
	groups, failures := make([]*Result, len(names)), make([]error, len(names))
	var mutex sync.Mutex
	done := 0
	parallel.For(len(names), workers, func(_, i int) {
		var p *model.Problem
		if failures[i] = ctx.Err(); failures[i] == nil {
			p, failures[i] = m.Bind(t.Subset(rows[i]))
		}
		if failures[i] == nil {
			groups[i], failures[i] = opts.Solve(ctx, p, max(workers/len(names), 1))
		}
		mutex.Lock()
		defer mutex.Unlock()
		if done++; opts.Progress != nil {
			opts.Progress(done, len(names))
		}
	})
	first := slices.IndexFunc(groups, func(g *Result) bool { return g != nil })
	if first < 0 {
		return nil, fmt.Errorf("in the group %s: %w", names[0], failures[0])
	}
	one := groups[first]
	r := &Result{Format: format, Command: one.Command, Model: one.Model, Status: one.Status, Columns: one.Columns, Schema: one.Schema, Options: Setup(m.Options()), Objective: missing,
		Parameters: []Parameter{}, Warnings: []Warning{}, Search: Search{Method: one.Search.Method, Seed: one.Search.Seed}, By: opts.By, Groups: groups}
	unlabelled := t.Len()
	for i, g := range groups {
		if unlabelled -= len(rows[i]); g == nil {
			g = &Result{Format: format, Command: r.Command, Model: r.Model, Rows: len(rows[i]), Columns: []string{}, Objective: missing,
				Parameters: []Parameter{}, Warnings: []Warning{}, Error: failures[i].Error()}
		}
		g.Group, g.By, groups[i] = names[i], opts.By, g
	}
	if r.sumUpGroups(); ctx.Err() != nil {
		r.Status = langevin.Interrupted
	}
	if unlabelled > 0 {
		r.warn(RowsDropped, nil, "%d %s left out for a missing value in %s", unlabelled, pick(unlabelled, "row was", "rows were"), opts.By)
	}
	r.Search.Seconds = time.Since(began).Seconds()
	return r, ctx.Err()
}

func (r *Result) sumUpGroups() {
	for _, g := range r.Groups {
		r.Rows += g.Rows
		r.Search.Chains += g.Search.Chains
		r.Search.Steps += g.Search.Steps
		r.Search.GradientEvaluations += g.Search.GradientEvaluations
		if g.Status == langevin.Unconfirmed {
			r.Status = g.Status
		}
	}
}

// split returns the values of a column, and the rows of each.
func split(t *table.Table, column string) (names []string, rows [][]int, err error) {
	place, err := lower.NewHeader(t.Names()).Find(column)
	if err != nil {
		return nil, nil, err
	}
	labels, err := t.Labels(place)
	if err != nil {
		return nil, nil, err
	}
	if len(labels.Levels) == 0 {
		return nil, nil, fmt.Errorf("the column %s has no values", column)
	}
	rows = make([][]int, len(labels.Levels))
	for row, code := range labels.Codes {
		if code >= 0 {
			rows[code] = append(rows[code], row)
		}
	}
	return labels.Levels, rows, nil
}

// Select returns the table.Options.Select that keeps what the model needs, and the column by as labels.
func Select(m *model.Model, by string) func(names []string) (table.Selection, error) {
	return func(names []string) (table.Selection, error) {
		selection, err := m.Select(names)
		if by == "" || err != nil {
			return selection, err
		}
		place, err := lower.NewHeader(names).Find(by)
		if !slices.Contains(selection.Labels, place) {
			selection.Labels = append(selection.Labels, place)
		}
		return selection, err
	}
}
