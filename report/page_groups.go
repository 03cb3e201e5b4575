package report

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/table"
)

// A groupRow is a row of the page's table, and what that opens to.
type groupRow struct {
	Name    string  `json:"name"`
	Trouble trouble `json:"trouble"`
	Note    string  `json:"note,omitempty"`
	// Cells are numbers, each perhaps followed by a space and its error.
	Cells []string `json:"cells"`

	Chart    *chart     `json:"chart,omitempty"`
	Table    [][]string `json:"table,omitempty"`
	Messages []string   `json:"messages,omitempty"`
}

const (
	mostGroupColumns = 12
	mostGroupRows    = 10_000
	groupBytes       = 32 << 20 // before they are compressed
)

// addGroups fills the page's table with as many groups as fit its size. If some do not, those that went wrong come first.
func (p *page) addGroups(ctx context.Context, r *fit.Result, t *table.Table) error {
	const allDots, allGrid, fewestDots, coarsestGrid = 200_000, 60_000, 30, 30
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
	p.GroupHead, p.Data.Troubles = slices.Concat([]string{r.By, "Status"}, names, []string{quality, "Rows"}), troubleNames[:]
	groups := slices.Clone(r.Groups)
	slices.SortStableFunc(groups, func(a, b *fit.Result) int { return cmp.Compare(troubleOf(b), troubleOf(a)) })
	groups = groups[:min(len(groups), mostGroupRows)]
	count := max(len(groups), 1)
	d := detail{dots: min(max(allDots/count, fewestDots), fullDetail.dots), grid: min(max(allGrid/count, coarsestGrid), fullDetail.grid), single: true}
	charts, err := p.groupCharts(ctx, r.By, groups, t, d)
	if err != nil {
		return err
	}
	rows, size := map[*fit.Result]json.RawMessage{}, 0
	for i := 0; i < len(groups) && size < groupBytes; i++ {
		rows[groups[i]], _ = json.Marshal(newGroupRow(groups[i], charts[i], names, withRSquared)) // series write null for NaN
		size += len(rows[groups[i]])
	}
	if len(rows) < len(r.Groups) {
		p.GroupNote += fmt.Sprintf("Only %d of %d groups fit the page, beginning with those that went wrong; the JSON has them all.", len(rows), len(r.Groups))
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a buffer cannot fail
	for _, g := range r.Groups {
		if rows[g] != nil {
			w.Write(append(rows[g], '\n'))
		}
	}
	w.Close()
	p.Data.Groups = packed.Bytes()
	return nil
}

func newGroupRow(g *fit.Result, c *chart, names []string, withRSquared bool) groupRow {
	row := groupRow{Name: g.Group, Trouble: troubleOf(g), Chart: c}
	if g.Error != "" {
		row.Note, row.Messages = notesOf(g), []string{g.Error}
	} else {
		row.Table, row.Messages = parameterSection(g).texts(), []string{verdictOf(g)}
	}
	for i, w := range g.Warnings {
		row.Note += strings.Repeat(", ", min(i, 1)) + strings.ReplaceAll(string(w.Code), "_", " ")
		row.Messages = append(row.Messages, "Warning: "+w.Message+".")
	}
	for _, name := range names {
		switch p, found := g.Parameter(name); {
		case p.Stderr.Exists():
			row.Cells = append(row.Cells, beside(p.Value, p.Stderr, 4)+" "+digits(p.Stderr, 2))
		case found:
			row.Cells = append(row.Cells, digits(p.Value, 6))
		default:
			row.Cells = append(row.Cells, "")
		}
	}
	quality := ""
	if !withRSquared && g.Error == "" {
		quality = digits(g.Objective, 6)
	} else if g.HasStatistics() {
		quality = digits(g.RSquared, digitsBelowOne(g.RSquared))
	}
	row.Cells = append(row.Cells, quality, strconv.Itoa(g.Rows))
	return row
}

// A trouble is how badly a result went. Past warnedOf, its values are of no use as they stand.
type trouble int

const (
	untroubled trouble = iota
	warnedOf
	notDetermined
	notConfirmed
	unanswered
)

var troubleNames = [...]string{"confirmed", "confirmed with a warning", "undetermined", "unconfirmed", "failed"}

func (t trouble) String() string { return troubleNames[t] }

func troubleOf(g *fit.Result) trouble {
	isOpen := func(w fit.Warning) bool { return w.Code == fit.Undetermined || w.Code == fit.Unbounded }
	switch {
	case g.Error != "":
		return unanswered
	case g.Status != langevin.Confirmed:
		return notConfirmed
	case slices.ContainsFunc(g.Warnings, isOpen), g.HasStatistics() && g.RSS.Exists() && g.DOF < 1:
		return notDetermined
	case len(g.Warnings) > 0:
		return warnedOf
	}
	return untroubled
}

func groupVerdict(groups []*fit.Result) string {
	var counts [len(troubleNames)]int
	for _, g := range groups {
		counts[troubleOf(g)]++
	}
	var parts []string
	for kind, n := range counts {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", trouble(kind)))
		}
	}
	return plural(len(groups), "group") + ": " + strings.Join(parts, ", ") + "."
}
