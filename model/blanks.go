package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/table"
)

// A blank may be a value that was lost, or the usual state, which needs no mark, or an open end.
// Leaving its row out is right only for the first, so that is refused wherever it looks like one of the others.

// fewBlanks is the largest share of a flag's rows that can pass for lost.
const fewBlanks = 0.25

// withoutValued returns the columns in which a blank is still a missing value.
func withoutValued(columns table.Selection, valued []int) table.Selection {
	columns.Labels = slices.DeleteFunc(slices.Clone(columns.Labels), func(place int) bool { return slices.Contains(valued, place) })
	return columns
}

// mayHaveBlanks spares plain numbers, as most groups are, a reading of the model.
func (p *Problem) mayHaveBlanks() bool {
	return p.needs.Labels != nil || p.table.Sparse() == nil && slices.ContainsFunc(p.needs.Numbers, func(place int) bool {
		values, _ := p.table.Numbers(place) // any mistake is told later
		return math.IsNaN(kernel.Sum(values))
	})
}

// checkBlanks is for the model's own columns. Those that are spared have their own rules.
func (p *Problem) checkBlanks(b lower.Blanks, spared []int) error {
	if err := cmp.Or(p.checkLabels(b, nil), p.checkIntervals(b.Intervals), p.checkLimits(b.Censorings)); err != nil || p.table.Sparse() != nil {
		return err
	}
	for _, place := range p.needs.Numbers {
		if slices.Contains(b.Responses, place) || slices.Contains(spared, place) {
			continue
		}
		if err := p.checkMarks(place, b); err != nil {
			return err
		}
	}
	return nil
}

// checkLabels is for columns that are compared with text. Kept, unless nil, returns the rows that would count if no blank were missing.
func (p *Problem) checkLabels(b lower.Blanks, kept func() ([]int, error)) error {
	for _, place := range slices.Concat(b.Flags, b.Tested) {
		labels, err := p.table.Labels(place)
		if err != nil {
			return err
		}
		blanks := 0
		for _, code := range labels.Codes {
			if code < 0 {
				blanks++
			}
		}
		isTested := slices.Contains(b.Tested, place)
		if blanks == 0 || !isTested && len(labels.Levels) > 1 && p.areFew(blanks) {
			continue
		}
		if kept != nil {
			rows, err := kept()
			if err != nil || !slices.ContainsFunc(rows, func(row int) bool { return labels.Codes[row] < 0 }) {
				continue
			}
		}
		if isTested {
			return p.blankError(place, blanks, `and is compared with "", but is also used as a number or an index, which a blank cannot be`,
				"fill them in, and mark them in another column")
		}
		label := "yes"
		if len(labels.Levels) > 0 {
			label = labels.Levels[0]
		}
		return p.blankError(place, blanks, "which could be missing, or only unmarked",
			fmt.Sprintf(`compare it with "" in the same place, as in (%s != "" and %[1]s == %q)`, p.quoted(place), label))
	}
	return nil
}

// checkMarks is for a column of numbers, which may be filled only where something is so.
func (p *Problem) checkMarks(place int, b lower.Blanks) error {
	values, err := p.table.Numbers(place)
	if err != nil || !math.IsNaN(kernel.Sum(values)) {
		return err
	}
	hasResponse := p.rowsWithAny(b.Responses)
	blanks, least, most := 0, math.Inf(1), math.Inf(-1)
	for row, v := range values {
		if !math.IsNaN(v) {
			least, most = min(least, v), max(most, v)
		} else if hasResponse(row) {
			blanks++
		}
	}
	isMark := least == most && (least == 0 || least == 1)
	isSuspect := least == most || least < most && slices.Contains(b.Conditional, place)
	if blanks == 0 || !isMark && (!isSuspect || p.areFew(blanks)) {
		return nil
	}
	return p.blankError(place, blanks, "which could be missing, or only not apply",
		`fill them in, or else use it only as `+p.quoted(place)+` != "", which is 0 at a blank and 1 elsewhere`)
}

// rowsWithAny returns a test of whether a row has a value in one of some columns. With no column of numbers, every row passes.
func (p *Problem) rowsWithAny(places []int) func(row int) bool {
	var columns [][]float64
	for _, place := range places {
		if values, err := p.table.Numbers(place); err == nil {
			columns = append(columns, values)
		}
	}
	return func(row int) bool {
		return columns == nil || slices.ContainsFunc(columns, func(values []float64) bool { return !math.IsNaN(values[row]) })
	}
}

// checkIntervals refuses one with a single end, which R's survival package, for one, reads as open.
func (p *Problem) checkIntervals(intervals [][2]int) error {
	wrappers := [2]string{"left_censored", "right_censored"}
	for _, ends := range intervals {
		low, lowErr := p.table.Numbers(ends[0])
		high, highErr := p.table.Numbers(ends[1])
		if err := cmp.Or(lowErr, highErr); err != nil {
			return err
		}
		for side, pair := range [2][2][]float64{{low, high}, {high, low}} {
			blanks := 0
			for row, end := range pair[0] {
				if math.IsNaN(end) && !math.IsNaN(pair[1][row]) {
					blanks++
				}
			}
			if blanks > 0 {
				return p.blankError(ends[side], blanks, "which could be missing, or the open ends of intervals",
					"copy the other end there, mark those rows in a column, and write "+wrappers[side]+"(interval_censored(…), mark)")
			}
		}
	}
	return nil
}

// checkLimits refuses a response that is blank because it is censored, as laboratories write what they could not detect.
func (p *Problem) checkLimits(censorings []lower.Censoring) error {
	for _, c := range censorings {
		for _, place := range c.Response {
			values, err := p.table.Numbers(place)
			if err != nil {
				return err
			}
			censored, blanks := 0, 0
			err = c.Condition.Values(p.table, p.header, func(first int, conditions []float64) error {
				for i, holds := range conditions {
					if holds != 0 && !math.IsNaN(holds) {
						censored++
						if math.IsNaN(values[first+i]) {
							blanks++
						}
					}
				}
				return nil
			})
			if err == nil && float64(blanks) > fewBlanks*float64(censored) { // a condition with parameters cannot tell
				return p.blankError(place, blanks, "which are censored", "write each one's limit there")
			}
		}
	}
	return nil
}

func (p *Problem) areFew(blanks int) bool { return float64(blanks) <= fewBlanks*float64(p.table.Len()) }

func (p *Problem) quoted(place int) string { return Quote(p.table.Names()[place]) }

func (p *Problem) blankError(place, blanks int, doubt, toKeep string) error {
	return fmt.Errorf(`%s is blank in %d of %d rows, %s; to keep them, %s; to leave them out, put %[1]s != "" in Options.Where`,
		p.quoted(place), blanks, p.table.Len(), doubt, toKeep)
}
