package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
)

func statusOf(g *fit.Result) string {
	if g.Error != "" {
		return "failed"
	}
	return g.Status.String()
}

// notesOf is a group's error, or the codes of its warnings.
func notesOf(g *fit.Result) string {
	if g.Error == "" && len(g.Warnings) == 0 {
		return ""
	}
	notes, _, _ := strings.Cut(g.Error, "\n")
	for _, w := range g.Warnings {
		notes += " " + string(w.Code)
	}
	return strings.TrimSpace(notes)
}

// firstGroups returns up to so many.
func firstGroups(r *fit.Result, most int) []*fit.Result {
	groups := make([]*fit.Result, min(r.GroupCount(), most))
	for i := range groups {
		groups[i] = r.GroupAt(i)
	}
	return groups
}

// expanded returns a result whose Groups are set, if it has any.
func expanded(r *fit.Result) *fit.Result {
	if r.HasGroups() {
		r = new(*r)
		r.Groups = firstGroups(r, r.GroupCount())
	}
	return r
}

// writeGroups gives each group a line.
func writeGroups(b *strings.Builder, r *fit.Result) {
	const mostNames = 12
	if r.GroupCount() == 0 {
		field(b, "Status", "0 groups fall to this shard")
		return
	}
	var names []string
	counts := map[string]int{}
	var notes []string
	for g := range r.EachGroup() {
		notes = append(notes, notesOf(g))
		counts[statusOf(g)]++
		for _, p := range slices.Concat(g.Parameters, g.Definitions) {
			if len(names) <= mostNames && !slices.Contains(names, p.Name) {
				names = append(names, p.Name)
			}
		}
	}
	hidden := len(names) > mostNames
	names = names[:min(len(names), mostNames)]
	field(b, "Parameters", strings.Join(names, ", "))

	rows := [][]string{slices.Concat([]string{r.By, "Rows"}, names, []string{"Objective", "Status"})}
	for g := range r.EachGroup() {
		row := append([]string{strings.ReplaceAll(g.Group, "\n", " "), strconv.Itoa(g.Rows)}, make([]string, len(names))...)
		for _, p := range slices.Concat(g.Parameters, g.Definitions) {
			if i := slices.Index(names, p.Name); i >= 0 && p.Stderr.Exists() {
				row[2+i] = beside(p.Value, p.Stderr, 3) + " ± " + digits(p.Stderr, 2)
			} else if i >= 0 {
				row[2+i] = digits(p.Value, 6)
			}
		}
		rows = append(rows, append(row, digits(g.Objective, 6), statusOf(g)))
	}
	var table strings.Builder
	writeTable(&table, rows)
	b.WriteByte('\n')
	for i, line := range strings.SplitAfter(strings.TrimSuffix(table.String(), "\n"), "\n") {
		line = strings.TrimSuffix(line, "\n")
		if i > 0 && i <= len(notes) && notes[i-1] != "" {
			line += "   " + notes[i-1]
		}
		b.WriteString(line + "\n")
	}
	if hidden {
		b.WriteString("… and more parameters, which the CSV and the JSON have\n")
	}
	b.WriteByte('\n')

	var tallies []string
	for _, status := range [...]string{langevin.Confirmed.String(), langevin.Unconfirmed.String(), langevin.Interrupted.String(), "failed"} {
		if counts[status] > 0 {
			tallies = append(tallies, fmt.Sprint(counts[status], " ", status))
		}
	}
	field(b, "Status", fmt.Sprintf("%s: %s (seed %d, %s)", plural(len(notes), "group"), strings.Join(tallies, ", "), r.Search.Seed, duration(r.Search.Seconds)))
	writeWarnings(b, r.Warnings)
}
