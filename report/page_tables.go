package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin/fit"
)

const (
	mostTableRows  = 500
	mostInMatrix   = 16
	mostCorrelated = 300 // parameters that are searched for the strongest pairs
)

func (s *section) addRow(cells ...string) {
	row := tableRow{Name: cells[0], Cells: make([]tableCell, len(s.Head)-1)}
	for i, text := range cells[1:] {
		row.Cells[i].Text = text
	}
	s.Rows = append(s.Rows, row)
}

// texts returns the table's, with the headings first.
func (s section) texts() [][]string {
	all := [][]string{s.Head}
	for _, row := range s.Rows {
		texts := []string{row.Name}
		for _, cell := range row.Cells {
			texts = append(texts, cell.Text)
		}
		all = append(all, texts)
	}
	return all
}

func parameterSection(r *fit.Result) section {
	s := section{Title: "Parameters", Head: []string{"Parameter", "Value"}, Note: firstOf(mostTableRows, len(r.Parameters), "parameter")}
	if r.HasSampling() && !hasDraws(r) {
		return s
	}
	if r.HasSampling() {
		s.Head = []string{"Parameter", "Median", "SD", "95% interval", "R-hat", "Bulk ESS", "Tail ESS"}
		s.Facts = append(factsOf(writeModes, r), fact{"Draws", drawsInWords(r)})
	} else if s.Facts = factsOf(writeQuality, r); r.HasStatistics() {
		s.Head = append(s.Head, "Std. error", "95% interval")
		if r.Profiled {
			s.Head[3] = "95% profile interval"
		}
	}
	var shown []fit.Parameter
	for _, i := range leading(r, mostTableRows) {
		shown = append(shown, r.Parameters[i])
	}
	for _, d := range r.Definitions[:min(len(r.Definitions), mostTableRows)] {
		d.Name += " ="
		shown = append(shown, d)
	}
	for _, p := range shown {
		if !r.HasSampling() {
			row := cells(r, p)
			s.addRow(row[:min(len(row), len(s.Head))]...)
			continue
		}
		s.addRow(p.Name, beside(p.Value, p.SD, 3), digits(p.SD, 3), beside(p.Lower, p.SD, 1)+" to "+beside(p.Upper, p.SD, 1),
			decimals(p.RHat, 3), decimals(p.BulkESS, 0), decimals(p.TailESS, 0))
	}
	return s
}

func rivalSection(r *fit.Result) section {
	s := section{Title: "Rival minima", Head: []string{"Parameter", "Best"}, Note: "These different minima fit about as well. The standard errors do not allow for them."}
	if len(r.Rivals) == 0 {
		return s
	}
	objectives := []string{"Objective", digits(r.Objective, 8)}
	for i, rival := range r.Rivals {
		s.Head, objectives = append(s.Head, fmt.Sprint("Rival ", i+1)), append(objectives, digits(rival.Objective, 8))
	}
	s.addRow(objectives...)
	for _, i := range leading(r, mostTableRows) {
		p := r.Parameters[i]
		row := []string{p.Name, digits(p.Value, 6)}
		for _, rival := range r.Rivals {
			row = append(row, digits(rival.Values[i], 6))
		}
		s.addRow(row...)
	}
	return s
}

// correlations returns the lower triangle for some parameters, or nil if it is unknown.
func correlations(r *fit.Result, places []int) (triangle [][]float64) {
	var draws []series
	for k, i := range places {
		row := make([]float64, k)
		switch {
		case hasDraws(r):
			draws = append(draws, drawsOf(i, r.Sampling.Draws...))
			for j := range row {
				row[j] = stat.Correlation(draws[k], draws[j], nil)
			}
		case r.Covariance != nil:
			for j, other := range places[:k] {
				row[j] = float64(r.Covariance[i][other]) / math.Sqrt(float64(r.Covariance[i][i])) / math.Sqrt(float64(r.Covariance[other][other]))
			}
		default:
			return nil
		}
		triangle = append(triangle, row)
	}
	return triangle
}

func correlationCell(value float64) tableCell {
	if !finite(value) {
		return tableCell{Text: "none"}
	}
	color, decimals := blue, 2
	if math.Abs(value) < 0.005 {
		value = 0
	} else if value < 0 {
		color = red
	}
	if math.Abs(value) > 0.99 {
		decimals = 3
	}
	return tableCell{strings.Replace(fmt.Sprintf("%.*f", decimals, value), "-", "−", 1), color.tint(0.6 * min(math.Abs(value), 1)).css()}
}

// correlationSection is a matrix or, if that would be too wide, a list of the strongest pairs.
func correlationSection(r *fit.Result) section {
	s := section{Title: "Correlations", Head: []string{"Parameter"}, Note: "Near 1 or −1, the data fix a combination of two parameters better than either one."}
	places := leading(r, mostCorrelated)
	triangle, name := correlations(r, places), func(i int) string { return r.Parameters[places[i]].Name }
	if s.Matrix = len(triangle) <= mostInMatrix; s.Matrix {
		for i := 1; i < len(triangle); i++ {
			row := tableRow{Name: name(i)}
			for _, value := range triangle[i] {
				row.Cells = append(row.Cells, correlationCell(value))
			}
			s.Head, s.Rows = append(s.Head, name(i-1)), append(s.Rows, row)
		}
		return s
	}
	var pairs [][2]int
	for i, row := range triangle {
		for j, value := range row {
			if finite(value) {
				pairs = append(pairs, [2]int{i, j})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]int) int {
		return cmp.Compare(math.Abs(triangle[b[0]][b[1]]), math.Abs(triangle[a[0]][a[1]]))
	})
	s.Head = []string{"Strongest pairs", "Correlation"}
	if len(triangle) < len(r.Parameters) {
		s.Note += fmt.Sprintf(" Only the first %d parameters are compared.", len(triangle))
	}
	for _, pair := range pairs[:min(len(pairs), mostInMatrix)] {
		s.Rows = append(s.Rows, tableRow{name(pair[1]) + ", " + name(pair[0]), []tableCell{correlationCell(triangle[pair[0]][pair[1]])}})
	}
	return s
}
