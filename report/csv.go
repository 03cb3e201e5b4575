package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/fit"
)

// asText keeps a spreadsheet from reading a user's text as a formula.
func asText(text string) string {
	if _, err := strconv.ParseFloat(text, 64); err != nil && strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

// appendExactly appends a number that round-trips, or nothing if there is none.
func appendExactly(text []byte, v float64) []byte {
	if !fit.Number(v).Exists() {
		return text
	}
	return strconv.AppendFloat(text, v, 'g', -1, 64)
}

func exactly(v float64) string { return string(appendExactly(nil, v)) }

// CSV writes a tidy table of r: a line for each parameter and definition, of each group if it has any.
func CSV(w io.Writer, r *fit.Result) error {
	out, results := csv.NewWriter(w), r.Groups
	head := []string{asText(r.By), "parameter", "value", "stderr", "lower", "upper", "rows", "objective", "rss", "r_squared", "aic", "status", "notes"}
	first := 0
	if results == nil {
		first, results = 1, []*fit.Result{r}
	}
	out.Write(head[first:])
	for _, g := range results {
		rss, squared, aic := float64(g.RSS), float64(g.RSquared), float64(g.AIC)
		rest := []string{strconv.Itoa(g.Rows), exactly(float64(g.Objective)), exactly(rss), exactly(squared), exactly(aic), statusOf(g), asText(notesOf(g))}
		if g.Error != "" {
			out.Write(append([]string{asText(g.Group), "", "", "", "", ""}, rest...))
		}
		for _, p := range slices.Concat(g.Parameters, g.Definitions) {
			line := []string{asText(g.Group), asText(p.Name)}
			for _, v := range [...]fit.Number{p.Value, p.Stderr, p.Lower, p.Upper} {
				line = append(line, exactly(float64(v)))
			}
			out.Write(append(line, rest...)[first:])
		}
	}
	out.Flush()
	return out.Error()
}
