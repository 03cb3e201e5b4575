package report

import (
	"cmp"
	"context"
	"errors"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// groupCharts returns a chart for each of some groups, which is nil if it has no answer.
func (o Options) groupCharts(ctx context.Context, by string, groups []*fit.Result, t *table.Table, d detail) ([]*chart, error) {
	if t == nil {
		return nil, errors.New("drawing groups needs the table that was fitted")
	}
	place, err := model.FindColumn(t.Names(), by)
	if err != nil {
		return nil, err
	}
	labels, err := t.Labels(place)
	if err != nil {
		return nil, err
	}
	// Result.Used would go through the whole table for each group.
	rows := make(map[string][]int, len(labels.Levels))
	for row, code := range labels.Codes {
		if code >= 0 {
			rows[labels.Levels[code]] = append(rows[labels.Levels[code]], row)
		}
	}
	charts, failures := make([]*chart, len(groups)), make([]error, len(groups))
	parallel.For(len(groups), parallel.Workers(0), func(_, i int) {
		alone := *groups[i]
		alone.Group = ""
		if alone.Error != "" {
			return
		}
		var seen view
		if seen, failures[i] = o.viewFit(ctx, &alone, t.Subset(rows[groups[i].Group]), d); len(seen.charts) > 0 {
			charts[i] = seen.charts[0]
		}
	})
	return charts, cmp.Or(failures...)
}

// groupPanels returns a small chart for each of the first groups.
func (o Options) groupPanels(ctx context.Context, r *fit.Result, t *table.Table) ([]*chart, string, error) {
	groups := firstGroups(r, mostPanels)
	charts, err := o.groupCharts(ctx, r.By, groups, t, detail{dots: 400, grid: 200, bare: true, single: true})
	for i, c := range charts {
		title := groups[i].Group
		if c == nil {
			c = &chart{}
		}
		if trouble := troubleOf(groups[i]); trouble > warnedOf {
			title += " (" + trouble.String() + ")"
		}
		charts[i] = c.asPanel(title)
	}
	return charts, firstOf(len(groups), r.GroupCount(), "group"), err
}

// asPanel gives a chart a title in place of its legend and its residuals.
func (c *chart) asPanel(title string) *chart {
	for k := range c.Layers {
		c.Layers[k].Label = ""
	}
	c.Title, c.Below = title, nil
	return c
}

// keepFirstGroups narrows the rows to as many groups as have room for a panel, if one column picks the random effects. It returns a note of that.
func (v *viewer) keepFirstGroups() string {
	effects := v.result.Effects
	if effects == nil || len(effects.Groupings) != 1 || v.numeric == nil {
		return ""
	}
	place, _ := v.rows.Index(effects.Groupings[0])
	labels, _ := v.rows.Labels(place) // the fit has read them
	var rows []int
	for row, code := range labels.Codes {
		if code < mostPanels {
			rows = append(rows, row)
		}
	}
	v.rows = v.rows.Subset(rows)
	return firstOf(mostPanels, len(labels.Levels), "group")
}
