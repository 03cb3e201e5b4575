package report

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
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
	columns := append([]csvColumn{lineColumn(t, p.Rows)}, echoes(r, t, p.Rows, "")...)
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
		add(prefix+"formula", c.Formula)
		if c.Observed != nil {
			add(prefix+"whitened", c.Whitened)
		}
		add(prefix+"population", c.Population)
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

// ReadingsCSV writes what fit.Solve read off a curve for the rows of t. An open end of an interval is inf or -inf.
func ReadingsCSV(w io.Writer, r *fit.Result, t *table.Table, predictor string, readings []fit.Reading) error {
	var rows []int
	for _, reading := range readings {
		rows = append(rows, reading.Row)
	}
	number := func(name string, of func(fit.Reading) float64) csvColumn {
		return csvColumn{name, func(line []byte, i int) []byte {
			if v := of(readings[i]); math.IsInf(v, 0) {
				return append(line, strings.ToLower(strings.TrimPrefix(fmt.Sprint(v), "+"))...)
			}
			return appendExactly(line, of(readings[i]))
		}}
	}
	columns := slices.Concat([]csvColumn{lineColumn(t, rows)}, echoes(r, t, rows, predictor), []csvColumn{
		number("observed", func(r fit.Reading) float64 { return r.Response }),
		number(predictor, func(r fit.Reading) float64 { return r.Value }),
		number("lower", func(r fit.Reading) float64 { return r.Lower }),
		number("upper", func(r fit.Reading) float64 { return r.Upper }),
		{"outcome", func(line []byte, i int) []byte { return append(line, readings[i].Outcome...) }},
		{"solutions", func(line []byte, i int) []byte {
			if readings[i].Outcome != fit.Ambiguous {
				return line
			}
			return fmt.Append(line, readings[i].Solutions)
		}},
	})
	return writeColumns(w, columns, len(rows))
}

// SimulationCSV writes each simulated data set after the last, beside the lines and the predictors of t.
func SimulationCSV(w io.Writer, r *fit.Result, t *table.Table, s *fit.Simulation) error {
	n := len(s.Rows)
	columns := []csvColumn{{"replicate", func(line []byte, i int) []byte { return strconv.AppendInt(line, int64(1+i/n), 10) }}}
	for _, c := range append([]csvColumn{lineColumn(t, s.Rows)}, predictorColumns(r, t, s.Rows, append(r.Records(t), r.Predictors()...))...) {
		columns = append(columns, csvColumn{c.name, func(line []byte, i int) []byte { return c.cell(line, i%n) }})
	}
	for _, response := range s.Responses {
		name := response.Name
		if place, err := model.FindColumn(r.Columns, name); err == nil {
			name = r.Columns[place]
		}
		columns = append(columns, csvColumn{name, func(line []byte, i int) []byte { return appendExactly(line, response.Simulated[i/n][i%n]) }})
	}
	return writeColumns(w, columns, n*len(s.Responses[0].Simulated))
}

func lineColumn(t *table.Table, rows []int) csvColumn {
	return csvColumn{"line", func(line []byte, i int) []byte { return strconv.AppendInt(line, int64(t.Line(rows[i])), 10) }}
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

// echoes returns the group and the predictors but one, unless those are too many to read.
func echoes(r *fit.Result, t *table.Table, rows []int, but string) []csvColumn {
	const most = 16
	names := slices.DeleteFunc(r.Predictors(), func(name string) bool { return strings.EqualFold(name, but) })
	if len(names) > most || t.Sparse() != nil {
		names = nil
	}
	return predictorColumns(r, t, rows, append(r.Records(t), names...))
}

// predictorColumns returns the group, and those of the named columns that the table has.
func predictorColumns(r *fit.Result, t *table.Table, rows []int, names []string) (columns []csvColumn) {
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
			columns = append(columns, csvColumn{name, func(line []byte, i int) []byte {
				if code := labels.Codes[rows[i]]; code >= 0 {
					return append(line, cells[code]...)
				}
				return line
			}})
		} else if values, err := t.Numbers(place); err == nil {
			cell := func(line []byte, i int) []byte { return appendExactly(line, values[rows[i]]) }
			if axis, dated := t.Axis(place); dated {
				cell = func(line []byte, i int) []byte {
					return append(line, axis.Format(values[rows[i]])...)
				}
			}
			columns = append(columns, csvColumn{name, cell})
		}
	}
	return columns
}
