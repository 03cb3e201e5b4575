package report

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/table"
)

// asText keeps a spreadsheet from reading a user's text as a formula.
func asText(text string) string {
	if _, err := strconv.ParseFloat(text, 64); err != nil && strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

// exactly writes a number that round-trips, or nothing if there is none.
func exactly(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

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
		rss, squared, aic := math.NaN(), math.NaN(), math.NaN()
		if g.Statistics != nil {
			rss, squared, aic = float64(g.RSS), float64(g.RSquared), float64(g.AIC)
		}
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

// A csvColumn gives the cell for the i'th predicted row.
type csvColumn struct {
	name string
	cell func(i int) string
}

// PredictionCSV writes what r predicted for the rows of t, beside their lines and predictors.
func PredictionCSV(w io.Writer, r *fit.Result, t *table.Table, p *fit.Prediction) error {
	columns := append([]csvColumn{{"line", func(i int) string { return strconv.Itoa(t.Line(p.Rows[i])) }}}, echoes(r, t, p.Rows)...)
	add := func(name string, values []float64) {
		if values != nil {
			columns = append(columns, csvColumn{name, func(i int) string { return exactly(values[i]) }})
		}
	}
	for _, c := range p.Curves {
		prefix := ""
		if len(p.Curves) > 1 {
			prefix = c.Name + "."
		}
		add(prefix+"observed", c.Observed)
		add(prefix+"fitted", c.Fitted)
		if c.Observed != nil {
			columns = append(columns, csvColumn{prefix + "residual", func(i int) string { return exactly(c.Observed[i] - c.Fitted[i]) }})
		}
		add(prefix+"lower", c.Lower)
		add(prefix+"upper", c.Upper)
		add(prefix+"prediction_lower", c.PredictionLower)
		add(prefix+"prediction_upper", c.PredictionUpper)
	}
	if c := p.Classes; c != nil {
		add("class", c.Predicted)
		add("observed_class", c.Observed)
		for k, probabilities := range c.Probabilities {
			add("p("+exactly(c.Values[k])+")", probabilities)
		}
	} else if p.Curves == nil {
		add("term", p.Terms)
	}
	for _, d := range p.Definitions {
		add(d.Name, d.Numbers)
	}

	out, line := csv.NewWriter(w), make([]string, len(columns))
	for k, column := range columns {
		line[k] = asText(column.name)
	}
	for i := 0; out.Write(line) == nil && i < len(p.Rows); i++ {
		for k, column := range columns {
			line[k] = column.cell(i)
		}
	}
	out.Flush()
	return out.Error()
}

// echoes returns the group and the predictors, unless those are too many to read.
func echoes(r *fit.Result, t *table.Table, rows []int) (columns []csvColumn) {
	const most = 16
	names := r.Predictors()
	if len(names) > most || t.Sparse() != nil {
		names = nil
	}
	if r.By != "" && !slices.Contains(names, r.By) {
		names = append([]string{r.By}, names...)
	}
	selection, _ := r.TableOptions().Select(t.Names())
	for _, name := range names {
		place := slices.Index(t.Names(), name)
		if slices.Contains(selection.Labels, place) {
			labels, _ := t.Labels(place)
			columns = append(columns, csvColumn{name, func(i int) string { return asText(labels.Levels[labels.Codes[rows[i]]]) }})
		} else if values, err := t.Numbers(place); err == nil {
			cell := func(i int) string { return exactly(values[rows[i]]) }
			if axis, dated := t.Axis(place); dated {
				cell = func(i int) string {
					seconds, fraction := math.Modf(values[rows[i]] * axis.Unit.Seconds())
					return time.Unix(axis.Origin.Unix()+int64(seconds), int64(axis.Origin.Nanosecond())+int64(fraction*1e9)).UTC().Round(time.Microsecond).Format(time.RFC3339Nano)
				}
			}
			columns = append(columns, csvColumn{name, cell})
		}
	}
	return columns
}
