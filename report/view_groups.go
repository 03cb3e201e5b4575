package report

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// groupCharts returns a chart for each of some groups, which is nil if it has no answer.
func groupCharts(ctx context.Context, by string, groups []*fit.Result, t *table.Table, d detail) ([]*chart, error) {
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
		if d.sketch {
			alone.Covariance, alone.Sampling.Draws = nil, nil
		}
		var seen view
		if seen, failures[i] = viewFit(ctx, &alone, t.Subset(rows[groups[i].Group]), d); len(seen.charts) > 0 {
			charts[i] = seen.charts[0]
		}
	})
	return charts, cmp.Or(failures...)
}

// groupPanels returns a small chart for each of the first groups.
func groupPanels(ctx context.Context, r *fit.Result, t *table.Table) ([]*chart, string, error) {
	groups := r.Groups[:min(len(r.Groups), mostPanels)]
	charts, err := groupCharts(ctx, r.By, groups, t, detail{dots: 400, grid: 200, bare: true})
	for i, c := range charts {
		title := groups[i].Group
		if c == nil {
			c = &chart{}
		}
		if troubleOf(groups[i]) >= notConfirmed {
			title += " (" + statusOf(groups[i]) + ")"
		}
		for k := range c.Layers {
			c.Layers[k].Label = ""
		}
		c.Title, charts[i] = title, c
	}
	return charts, firstOf(len(groups), len(r.Groups), "group"), err
}

// A groupRow is a row of the page's table. Its cells are the group, its status and then numbers, each perhaps followed by a space and its error.
type groupRow struct {
	Cells []string `json:"cells"`
	Note  string   `json:"note,omitempty"`
	// Dots and Curve are a sketch: x and y in turn, as bytes.
	Dots  []byte `json:"dots,omitempty"`
	Curve []byte `json:"curve,omitempty"`
}

// sketch draws a chart's dots, or its bars' tops, and its first line.
func (g *groupRow) sketch(c *chart) {
	level := func(a axis, v float64) byte { return byte(255*min(max(a.share(v), 0), 1) + 0.5) }
	for _, l := range c.Layers {
		to, y := &g.Dots, l.Y
		switch {
		case l.Mark == line && g.Curve == nil:
			to = &g.Curve
		case l.Mark == band && l.Label == "Data":
			y = l.Top
		case l.Mark != dots:
			continue
		}
		for i, x := range l.X {
			if finite(x) && finite(y[i]) {
				*to = append(*to, level(c.X, x), level(c.Y, y[i]))
			}
		}
	}
}

const (
	mostGroupColumns = 12
	groupBytes       = 1_700_000
)

// addGroups fills the page's table with as many groups as fit its size. If some do not, those that went wrong come first.
func (p *page) addGroups(ctx context.Context, r *fit.Result, t *table.Table) error {
	var names []string
	for _, g := range r.Groups {
		for _, parameter := range slices.Concat(g.Parameters, g.Definitions) {
			if len(names) <= mostGroupColumns && !slices.Contains(names, parameter.Name) {
				names = append(names, parameter.Name)
			}
		}
	}
	if len(names) > mostGroupColumns {
		names, p.GroupNote = names[:mostGroupColumns], fmt.Sprintf("The first %d parameters are shown. ", mostGroupColumns)
	}
	withRSquared, quality := slices.ContainsFunc(r.Groups, func(g *fit.Result) bool { return g.RSquared.Exists() }), "Objective"
	if withRSquared {
		quality = "R²"
	}
	p.GroupHead = slices.Concat([]string{r.By, "Status"}, names, []string{quality, "Rows"})
	d := detail{dots: 60, grid: 60, bare: true, sketch: true}
	if len(r.Groups) > 2000 {
		d.dots, d.grid = 16, 20
	}
	groups := r.Groups
	rows := groupRows(groups, names, withRSquared, d)
	if len(rows) < len(groups) {
		groups = slices.Clone(groups)
		slices.SortStableFunc(groups, func(a, b *fit.Result) int { return cmp.Compare(troubleOf(b), troubleOf(a)) })
		rows = groupRows(groups, names, withRSquared, d)
		p.GroupNote += firstOf(len(rows), len(groups), "group") + " Those that failed or have a warning come first; the JSON has them all."
	}
	charts, err := groupCharts(ctx, r.By, groups[:len(rows)], t, d)
	for i, c := range charts {
		if c != nil {
			rows[i].sketch(c)
		}
	}
	p.Data.Groups = rows
	return err
}

// A trouble is how badly a group went.
type trouble int

const (
	untroubled trouble = iota
	warnedOf
	notConfirmed
	unanswered
)

func troubleOf(g *fit.Result) trouble {
	switch {
	case g.Error != "":
		return unanswered
	case g.Status != langevin.Confirmed:
		return notConfirmed
	case len(g.Warnings) > 0:
		return warnedOf
	}
	return untroubled
}

func groupVerdict(groups []*fit.Result) string {
	counts := map[trouble]int{}
	for _, g := range groups {
		counts[troubleOf(g)]++
	}
	var parts []string
	for kind, words := range []string{untroubled: "confirmed", warnedOf: "confirmed with a warning", notConfirmed: "unconfirmed", unanswered: "failed"} {
		if n := counts[trouble(kind)]; n > 0 {
			parts = append(parts, strconv.Itoa(n)+" "+words)
		}
	}
	return plural(len(groups), "group") + ": " + strings.Join(parts, ", ") + "."
}

// groupRows stops when the rows, with sketches of the given detail, would pass groupBytes.
func groupRows(groups []*fit.Result, names []string, withRSquared bool, d detail) (rows []groupRow) {
	size := 0
	for _, g := range groups {
		row := groupRow{Cells: []string{g.Group, statusOf(g)}, Note: g.Error}
		for i, w := range g.Warnings {
			row.Note += strings.Repeat(", ", min(i, 1)) + strings.ReplaceAll(string(w.Code), "_", " ")
		}
		all := slices.Concat(g.Parameters, g.Definitions)
		for _, name := range names {
			cell := ""
			if i := slices.IndexFunc(all, func(p fit.Parameter) bool { return p.Name == name }); i >= 0 && all[i].Stderr.Exists() {
				cell = beside(all[i].Value, all[i].Stderr, 4) + " " + digits(all[i].Stderr, 2)
			} else if i >= 0 {
				cell = digits(all[i].Value, 6)
			}
			row.Cells = append(row.Cells, cell)
		}
		quality := ""
		if !withRSquared && g.Error == "" {
			quality = digits(g.Objective, 6)
		} else if g.HasStatistics() {
			quality = digits(g.RSquared, digitsBelowOne(g.RSquared))
		}
		row.Cells = append(row.Cells, quality, strconv.Itoa(g.Rows))
		text, _ := json.Marshal(row)
		size += len(text) + 22 + (min(g.Rows, d.dots+4)+d.grid)*8/3
		if size > groupBytes {
			break
		}
		rows = append(rows, row)
	}
	return rows
}
