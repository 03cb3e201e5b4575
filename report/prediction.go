package report

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/table"
)

// A csvColumn appends the cell for the i'th predicted row.
type csvColumn struct {
	name string
	cell func(line []byte, i int) []byte
}

// textCell returns a user's text as a cell, quoted if need be.
func textCell(text string) []byte {
	var cell bytes.Buffer
	csv.NewWriter(&cell).WriteAll([][]string{{asText(text)}}) // a buffer cannot fail
	return bytes.TrimSuffix(cell.Bytes(), []byte("\n"))
}

// PredictionCSV writes what r predicted for the rows of t, beside their lines and predictors.
func PredictionCSV(w io.Writer, r *fit.Result, t *table.Table, p *fit.Prediction) error {
	lines := csvColumn{"line", func(line []byte, i int) []byte { return strconv.AppendInt(line, int64(t.Line(p.Rows[i])), 10) }}
	columns := append([]csvColumn{lines}, echoes(r, t, p.Rows)...)
	add := func(name string, values []float64) {
		if values != nil {
			columns = append(columns, csvColumn{name, func(line []byte, i int) []byte { return appendExactly(line, values[i]) }})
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
			add(prefix+"residual", floats.SubTo(make([]float64, len(c.Fitted)), c.Observed, c.Fitted))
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
	return writeColumns(w, columns, len(p.Rows))
}

func writeColumns(w io.Writer, columns []csvColumn, rows int) error {
	out := bufio.NewWriterSize(w, 1<<16)
	var line []byte
	for _, column := range columns {
		line = append(append(line, textCell(column.name)...), ',')
	}
	for i := 0; ; i++ {
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil || i == rows {
			return out.Flush()
		}
		line = line[:0]
		for _, column := range columns {
			line = append(column.cell(line, i), ',')
		}
	}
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
			var cells [][]byte
			for _, level := range labels.Levels {
				cells = append(cells, textCell(level))
			}
			columns = append(columns, csvColumn{name, func(line []byte, i int) []byte { return append(line, cells[labels.Codes[rows[i]]]...) }})
		} else if values, err := t.Numbers(place); err == nil {
			cell := func(line []byte, i int) []byte { return appendExactly(line, values[rows[i]]) }
			if axis, dated := t.Axis(place); dated {
				cell = func(line []byte, i int) []byte {
					seconds, fraction := math.Modf(values[rows[i]] * axis.Unit.Seconds())
					return time.Unix(axis.Origin.Unix()+int64(seconds), int64(axis.Origin.Nanosecond())+int64(fraction*1e9)).UTC().Round(time.Microsecond).AppendFormat(line, time.RFC3339Nano)
				}
			}
			columns = append(columns, csvColumn{name, cell})
		}
	}
	return columns
}
