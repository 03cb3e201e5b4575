package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/halt"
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
	// Options are those of Fit, which answers each group. Their time limit is that of the whole job.
	// Start is a hint for them all, by name. Both may be nil.
	Options *Options
	Start   map[string]float64
	// Solve, if set, answers one group on so many threads in place of Fit. Groups are then never fitted side by side, which is far slower for small ones.
	Solve func(ctx context.Context, p *model.Problem, workers int) (*Result, error)
	// Compact keeps the groups' numbers as columns, in about a tenth of the memory. Read them with [Result.EachGroup] or [Result.GroupAt].
	Compact bool
	// Workers is the number of threads in all; 0 means all cores.
	Workers int
	// Shard deals the groups out in turn, and keeps those of one task. [Merge] puts them together again.
	Shard langevin.Shard
	// Progress, if set, is called as groups are finished, one call at a time.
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
	if err := m.CheckGroups(t, place); err != nil {
		return nil, err
	}
	opts.By = t.Names()[place]
	r := blankResult(m)
	r.Options, r.By, r.Shard.Shard = Setup(m.Options()), opts.By, opts.Shard
	unlabelled := t.Len()
	for _, own := range rows {
		unlabelled -= len(own)
	}
	r.warnOfUnlabelled(unlabelled)
	names, rows = chosenGroups(m, t, place, names, rows)
	j := groupJob{GroupOptions: opts, model: m, table: t, names: names, rows: rows}
	j.Options, j.Workers = cmp.Or(j.Options, new(Options)), parallel.Workers(j.Workers)
	if limit := j.Options.Search.TimeLimit; limit > 0 {
		j.deadline = began.Add(limit)
	}
	if r.compact, err = j.solve(ctx); err != nil {
		return nil, err
	}
	r.gather()
	if !opts.Compact {
		r.Groups, r.compact = r.compact.expand(j.Workers), nil
	}
	if ctx.Err() != nil {
		r.Status = langevin.Interrupted
	}
	r.Search.Seconds = time.Since(began).Seconds()
	return r, ctx.Err()
}

func (r *Result) warnOfUnlabelled(count int) {
	if count > 0 {
		r.warn(RowsDropped, nil, "%d %s left out for a missing value in %s", count, pick(count, "row was", "rows were"), r.By)
	}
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

// A groupJob is all the groups, of which a shard solves some.
type groupJob struct {
	GroupOptions
	model *model.Model
	table *table.Table
	names []string
	rows  [][]int
	// deadline is zero without a time limit.
	deadline time.Time

	reporting sync.Mutex
	done      int
}

// ownCount returns the number of groups that fall to the shard.
func (j *groupJob) ownCount() int {
	count := max(j.Shard.Count, 1)
	return (len(j.names) - j.Shard.Index + count - 1) / count
}

// inJob returns the place among all the groups of one of the shard's.
func (j *groupJob) inJob(own int) int { return j.Shard.Index + own*max(j.Shard.Count, 1) }

// inShard undoes inJob, and reports whether the group falls to the shard.
func (j *groupJob) inShard(group int) (own int, ok bool) {
	count := max(j.Shard.Count, 1)
	return group / count, group%count == j.Shard.Index
}

func (j *groupJob) report(finished int) {
	if j.Progress == nil || finished == 0 {
		return
	}
	j.reporting.Lock()
	defer j.reporting.Unlock()
	j.done += finished
	j.Progress(j.done, j.ownCount())
}

// solve returns a result for each of the shard's groups. It fails if no group of a whole job has an answer.
func (j *groupJob) solve(ctx context.Context) (*groupColumns, error) {
	count := j.ownCount()
	part, end, err := checkpoint.Begin(ctx, func() job.Description {
		return job.Description{"the call": "ByGroup"}.With("the column of groups", j.By).With("the number of groups", count).With("the shard", j.Shard)
	})
	if err != nil {
		return nil, err
	}
	defer end()
	c := &groupColumns{names: make([]string, count), whole: make([]*Result, count)}
	for own := range c.names {
		c.names[own] = j.names[j.inJob(own)]
	}
	bind := j.binder()
	if err := j.solveInLanes(ctx, c, bind); err != nil {
		return nil, err
	}
	left := c.unsettled()
	failures, allowance := make([]error, len(left)), halt.NewAllowance(j.deadline, len(left), j.Workers)
	parallel.For(len(left), j.Workers, func(_, i int) {
		ctx, isInTime := allowance.Next(ctx)
		c.whole[left[i]], failures[i] = remembered(ctx, part.Child(strconv.Itoa(left[i])), func(ctx context.Context) (*Result, error) {
			if !isInTime {
				return nil, errNoTurn
			}
			p, err := bind(j.inJob(left[i]))
			if err != nil {
				return nil, err
			}
			return j.solveOne(ctx, p, c.hintFor(left[i]), max(j.Workers/len(left), 1))
		})
		j.report(1)
	})
	if unusable := (*checkpoint.Error)(nil); errors.As(errors.Join(failures...), &unusable) {
		return nil, unusable
	}
	if j.Shard.Count == 0 && len(left) == count && !slices.ContainsFunc(c.whole, func(g *Result) bool { return g != nil }) {
		return nil, fmt.Errorf("in the group %s: %w", c.names[0], failures[0])
	}
	for i, own := range left {
		if c.whole[own] == nil {
			c.whole[own] = blankResult(j.model)
			c.whole[own].Rows, c.whole[own].Error = len(j.rows[j.inJob(own)]), failures[i].Error()
		}
		c.whole[own].Group, c.whole[own].By = c.names[own], j.By
	}
	return c, nil
}

var errNoTurn = errors.New("the time limit passed before this group had its turn")

// binder returns a way to make any group of the job a problem.
func (j *groupJob) binder() func(group int) (*model.Problem, error) {
	read, _ := j.model.Select(j.table.Names()) // Bind will tell of any mistake
	rowSize := int64(24 + 8*len(read.Numbers) + 4*len(read.Labels))
	if sparse := j.table.Sparse(); sparse != nil {
		rowSize = int64(32 + 12*len(sparse.Value)/j.table.Len())
	}
	bind := j.model.Binder()
	return func(group int) (*model.Problem, error) {
		if err := memory.Require(int64(len(j.rows[group])) * rowSize); err != nil {
			return nil, err
		}
		p, err := bind(j.table.Subset(j.rows[group]))
		if err != nil {
			return nil, err
		}
		if j.Solve == nil {
			p = p.EndingIfFlat()
		}
		return p.AsOneOf(len(j.names)), nil
	}
}

// solveOne gives a group a full search.
func (j *groupJob) solveOne(ctx context.Context, p *model.Problem, hint []float64, workers int) (r *Result, err error) {
	if j.Solve != nil {
		r, err = j.Solve(ctx, p, workers)
	} else {
		opts := *j.Options
		opts.Search.Workers, opts.Search.TimeLimit = workers, halt.Share(ctx)
		if opts.Search.Start, err = j.startOf(p); err != nil {
			return nil, err
		}
		if hint != nil { // which has had the benefit of the start
			opts.Search.Start = hint
		}
		r, err = Fit(ctx, p, &opts)
	}
	if err == nil && r != nil {
		r.checkSignal(p)
	}
	return r, err
}

func (j *groupJob) startOf(p *model.Problem) ([]float64, error) {
	if j.Start == nil {
		return j.Options.Search.Start, nil
	}
	return Start(p, j.Start, math.NaN())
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

// gather makes r the result of its groups. Its status is the worst of theirs.
func (r *Result) gather() {
	one, groups := r.representative(), r.wholeGroups()
	r.Command, r.Status, r.Columns, r.Schema, r.Skipped = one.Command, one.Status, one.Columns, one.Schema, one.Skipped
	r.Rows, r.Search = 0, Search{Descent: one.Search.Descent, Method: one.Search.Method, Forced: one.Search.Forced, Seed: one.Search.Seed}
	for i, g := range groups {
		if g == nil {
			r.compact.addTo(r, i)
			continue
		}
		if g.Command != r.Command { // a group that failed
			groups[i] = new(*g)
			groups[i].Command = r.Command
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
		return nil, nil, fmt.Errorf("%w: the column %s has no values", model.ErrNoRows, column)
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
