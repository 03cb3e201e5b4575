package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/store/checkpoint"
	"github.com/langevin/langevin/internal/store/job"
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
	// Shard deals the groups out in turn, and keeps those of one task. [Merge] puts them together again.
	Shard langevin.Shard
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
	if err := job.CheckShard(opts.Shard.Index, opts.Shard.Count); err != nil {
		return nil, err
	}
	names, rows, err := split(t, opts.By)
	if err != nil {
		return nil, err
	}
	place, _ := model.FindColumn(t.Names(), opts.By) // split has found it
	opts.By = t.Names()[place]
	if opts.Solve == nil {
		opts.Solve = func(ctx context.Context, p *model.Problem, workers int) (*Result, error) {
			return Fit(ctx, p, &Options{Search: langevin.Options{Workers: workers}})
		}
	}
	r := blankResult(m)
	r.Options, r.By, r.Shard.Shard = Setup(m.Options()), opts.By, opts.Shard
	unlabelled := t.Len()
	for _, own := range rows {
		unlabelled -= len(own)
	}
	if unlabelled > 0 {
		r.warn(RowsDropped, nil, "%d %s left out for a missing value in %s", unlabelled, pick(unlabelled, "row was", "rows were"), opts.By)
	}
	names, rows = chosenGroups(m, t, place, names, rows)
	groups, err := opts.solveAll(ctx, m, t, dealt(names, opts.Shard), dealt(rows, opts.Shard), len(names))
	if err != nil {
		return nil, err
	}
	r.gather(groups)
	if ctx.Err() != nil {
		r.Status = langevin.Interrupted
	}
	r.Search.Seconds = time.Since(began).Seconds()
	return r, ctx.Err()
}

// chosenGroups leaves out those of which the condition on rows keeps none. If that fails, binding will tell why.
func chosenGroups(m *model.Model, t *table.Table, place int, names []string, rows [][]int) (keptNames []string, keptRows [][]int) {
	condition, err := model.CompileCondition(m.Options().Where)
	if err == nil {
		t, err = condition.Filter(t)
	}
	if err != nil {
		return names, rows
	}
	labels, _ := t.Labels(place) // split has read them
	isKept := map[string]bool{}
	for _, name := range labels.Levels {
		isKept[name] = true
	}
	for i, name := range names {
		if isKept[name] || len(isKept) == 0 {
			keptNames, keptRows = append(keptNames, name), append(keptRows, rows[i])
		}
	}
	return keptNames, keptRows
}

// dealt returns the items that fall to a shard.
func dealt[T any](items []T, s langevin.Shard) (own []T) {
	for i := s.Index; i < len(items); i += max(s.Count, 1) {
		own = append(own, items[i])
	}
	return own
}

// solveAll returns a result for each group. It fails if no group of a whole job has an answer.
func (o *GroupOptions) solveAll(ctx context.Context, m *model.Model, t *table.Table, names []string, rows [][]int, inJob int) ([]*Result, error) {
	part, end, err := checkpoint.Begin(ctx, func() job.Description {
		return job.Description{"the call": "ByGroup"}.With("the column of groups", o.By).With("the number of groups", len(names)).With("the shard", o.Shard)
	})
	if err != nil {
		return nil, err
	}
	defer end()
	read, _ := m.Select(t.Names()) // Bind will tell of any mistake
	workers, rowSize := parallel.Workers(o.Workers), int64(24+8*len(read.Numbers)+4*len(read.Labels))
	if sparse := t.Sparse(); sparse != nil {
		rowSize = int64(32 + 12*len(sparse.Value)/t.Len())
	}
	groups, failures := make([]*Result, len(names)), make([]error, len(names))
	bind := m.Binder()
	var mutex sync.Mutex
	done := 0
	parallel.For(len(names), workers, func(_, i int) {
		groups[i], failures[i] = remembered(ctx, part.Child(strconv.Itoa(i)), func(ctx context.Context) (*Result, error) {
			if err := memory.Require(int64(len(rows[i])) * rowSize); err != nil {
				return nil, err
			}
			p, err := bind(t.Subset(rows[i]))
			if err != nil {
				return nil, err
			}
			return o.Solve(ctx, p.AsOneOf(inJob), max(workers/len(names), 1))
		})
		mutex.Lock()
		defer mutex.Unlock()
		done++
		if o.Progress != nil {
			o.Progress(done, len(names))
		}
	})
	if unusable := (*checkpoint.Error)(nil); errors.As(errors.Join(failures...), &unusable) {
		return nil, unusable
	}
	if o.Shard.Count == 0 && !slices.ContainsFunc(groups, func(g *Result) bool { return g != nil }) {
		return nil, fmt.Errorf("in the group %s: %w", names[0], failures[0])
	}
	for i, g := range groups {
		if g == nil {
			g = blankResult(m)
			g.Rows, g.Error = len(rows[i]), failures[i].Error()
		}
		g.Group, g.By, groups[i] = names[i], o.By, g
	}
	return groups, nil
}

// remembered returns the result that part holds, or else solves for it and stores it there.
func remembered(ctx context.Context, part *checkpoint.Part, solve func(context.Context) (*Result, error)) (*Result, error) {
	var saved savedResult
	if found, err := part.Load(&saved); found || err != nil {
		return saved.result, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r, err := solve(part.Attach(ctx))
	if r != nil && err == nil && ctx.Err() == nil && part != nil {
		part.Conclude(savedResult{new(*r)})
	}
	return r, err
}

// gather makes r the result of some groups. Its status is the worst of theirs.
func (r *Result) gather(groups []*Result) {
	r.Groups, r.Rows = append([]*Result{}, groups...), 0 // a shard may have none
	one := r.representative()
	r.Command, r.Status, r.Columns, r.Schema, r.Skipped = one.Command, one.Status, one.Columns, one.Schema, one.Skipped
	r.Search = Search{Descent: one.Search.Descent, Method: one.Search.Method, Forced: one.Search.Forced, Seed: one.Search.Seed}
	for i, g := range groups {
		if g.Command != r.Command { // a group that failed
			r.Groups[i] = new(*g)
			r.Groups[i].Command = r.Command
		}
		r.Rows += g.Rows
		if g.Status == langevin.Unconfirmed {
			r.Status = g.Status
		}
		r.Search.add(g.Search)
	}
}

// split returns the values of a column, and the rows of each.
func split(t *table.Table, column string) (names []string, rows [][]int, err error) {
	place, err := model.FindColumn(t.Names(), column)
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
	all, err := memory.Make[int](len(labels.Codes))
	if err != nil {
		return nil, nil, err
	}
	counts := make([]int, len(labels.Levels))
	for _, code := range labels.Codes {
		if code >= 0 {
			counts[code]++
		}
	}
	for _, count := range counts {
		rows, all = append(rows, all[:0:count]), all[count:]
	}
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
		place, err := model.FindColumn(names, by)
		if !slices.Contains(selection.Labels, place) {
			selection.Labels = append(selection.Labels, place)
		}
		return selection, err
	}
}
