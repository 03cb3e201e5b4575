package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// ByGroupOfStream is ByGroup for a table that need not fit in memory, in which the rows of each group lie together. It reads that once.
// It takes no shard and no time limit, and its Progress has a total of 0. If ctx ends first, there is no result.
func ByGroupOfStream(ctx context.Context, m *model.Model, rows *table.Stream, opts GroupOptions) (*Result, error) {
	if opts.Shard.Count > 0 || opts.Options != nil && opts.Options.Search.TimeLimit > 0 {
		return nil, engine.NeedsAllRows("a job of groups with a shard or a time limit")
	}
	began, r, all := time.Now(), blankResult(m), new(groupColumns)
	r.Options, r.compact = Setup(m.Options()), all
	each, unlabelled, skipped := opts, 0, 0
	each.Compact, each.Shard = true, langevin.Shard{Count: 1} // so that its groups may all fail
	if opts.Progress != nil {
		each.Progress = func(done, _ int) { opts.Progress(len(all.names)+done, 0) }
	}
	find := func(names []string) (int, error) { return model.FindColumn(names, opts.By) }
	err := rows.EachGroups(ctx, find, func(t *table.Table) error {
		if m.IsDosed(t.Names()) { // since a subject's doses may lie in another group
			return engine.NeedsAllRows("a model with doses")
		}
		place, _ := find(t.Names())
		labels, err := t.Labels(place)
		unlabelled += len(labels.Codes) - len(slices.DeleteFunc(slices.Clone(labels.Codes), func(code int32) bool { return code < 0 }))
		skipped += t.Skipped()
		if err != nil || !HasGroups(t, t.Names()[place], m.Options().Where) {
			return err
		}
		some, err := ByGroup(ctx, m, t, each)
		if err == nil {
			r.By = some.By
			all.append(some.compact)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case all.names == nil:
		return nil, fmt.Errorf("no row counts, and has a value in %s", opts.By)
	case r.representative() == r:
		return nil, fmt.Errorf("in the group %s: %s", all.names[0], all.whole[0].Error)
	}
	r.warnOfUnlabelled(unlabelled)
	r.gather()
	if !opts.Compact {
		r.Groups, r.compact = all.expand(parallel.Workers(opts.Workers)), nil
	}
	r.Skipped, r.Search.Passes, r.Search.Seconds = skipped, rows.Passes(), time.Since(began).Seconds()
	return r, nil
}

// HasGroups reports whether some row of a table's part has a label in a column, and meets a condition, which may be empty.
// It says so too if either is faulty, so that [ByGroup] can tell why.
func HasGroups(part *table.Table, by, where string) bool {
	if condition, err := model.CompileCondition(where); err == nil {
		if part, err = condition.Filter(part); err != nil {
			return !errors.Is(err, model.ErrNoRows)
		}
	}
	place, _ := part.Index(by)
	labels, err := part.Labels(place)
	return err != nil || len(labels.Levels) > 0
}

// append takes over the groups of another job, and lets go of its rows.
func (c *groupColumns) append(other *groupColumns) {
	for i := range other.orderings {
		other.orderings[i].Numbers = nil
	}
	c.parts, c.starts = append(c.parts, other), append(c.starts, len(c.names))
	c.names, c.whole = append(c.names, other.names...), append(c.whole, other.whole...)
}

// holding returns the columns that have a group's numbers, and its place there.
func (c *groupColumns) holding(group int) (*groupColumns, int) {
	if c.parts == nil {
		return c, group
	}
	after, _ := slices.BinarySearch(c.starts, group+1)
	return c.parts[after-1], group - c.starts[after-1]
}

// JoinGroups returns the result of a table from those of its parts, each of which held the whole of some groups, and was solved as the one shard of a job.
func JoinGroups(parts []*Result, all table.Groups) (*Result, error) {
	if len(parts) == 0 {
		return nil, errors.New("no row counts, and belongs to a group")
	}
	byName := map[string]*Result{}
	for _, part := range parts {
		for i := range part.GroupCount() {
			g := part.GroupAt(i)
			byName[g.Group] = g
		}
	}
	var groups []*Result
	for _, name := range all.Names {
		if g := byName[name]; g != nil { // or else no row of it meets the condition
			groups = append(groups, g)
		}
	}
	r, err := parts[0].withGroups(groups)
	if err != nil {
		return nil, err
	}
	r.Shard, r.Warnings = Shard{}, nil
	r.warnOfUnlabelled(all.Unlabelled)
	return r, nil
}
