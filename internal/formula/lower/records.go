package lower

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/langevin/langevin/table"
)

// NONMEM's files have a record in each row: a reading, a dose, or another event. Its columns go by these names, in any letter case.
const (
	idColumn, timeColumn, amountColumn  = "ID", "TIME", "AMT"
	eventColumn, missingColumn          = "EVID", "MDV"
	compartmentColumn, rateColumn       = "CMT", "RATE"
	intervalColumn, repeatsColumn       = "II", "ADDL"
	steadyColumn                        = "SS"
	commentColumn                       = "C"    // if it is the first
	modelledRate, modelledDuration      = -1, -2 // values of RATE
	doseEvent, resetEvent, resetAndDose = 1, 3, 4
)

var (
	numericRecords = []string{timeColumn, amountColumn, eventColumn, missingColumn, compartmentColumn, rateColumn, intervalColumn, repeatsColumn, steadyColumn}
	dateColumns    = []string{"DATE", "DAT1", "DAT2", "DAT3"}
	// subjectColumns are the usual names of one that tells subjects apart.
	subjectColumns = []string{idColumn, "subject", "subj", "subjid", "usubjid", "subject_id", "patient", "patient_id", "animal", "individual"}
)

// findRecord returns the place of the first of some names that a file has, or -1.
func findRecord(names []string, wanted ...string) int {
	for _, name := range wanted {
		if place := slices.IndexFunc(names, func(own string) bool { return strings.EqualFold(own, name) }); place >= 0 {
			return place
		}
	}
	return -1
}

// Records returns the columns of a file that a model with differential equations looks at, whether or not it names them.
func (s *Source) Records(names []string) (selection table.Selection) {
	add := func(to *[]int, wanted ...string) {
		if place := findRecord(names, wanted...); place >= 0 {
			*to = append(*to, place)
		}
	}
	switch {
	case s.doses != nil:
		if len(names) > 0 && names[0] == commentColumn {
			selection.Labels = []int{0}
		}
		add(&selection.Labels, idColumn)
		add(&selection.Labels, subjectColumns...)
		for _, name := range numericRecords {
			add(&selection.Numbers, name)
		}
	case s.rates != nil: // as labels, which anything can be
		add(&selection.Labels, subjectColumns...)
		for _, name := range unheeded {
			add(&selection.Labels, name.column)
		}
	}
	return selection
}

// records are those of a table. A column that it lacks, or a blank, is 0.
type records struct {
	time, amount, event, missing, compartment, rate, interval, repeats, steady []float64
}

func (r *records) isDose(row int) bool {
	return r.event[row] == doseEvent || r.event[row] == resetAndDose
}

// restarts reports whether nothing before a row has any effect after it.
func (r *records) restarts(row int) bool { return r.event[row] >= resetEvent || r.steady[row] == 1 }

// readRecords refuses any that has no meaning.
func readRecords(t *table.Table) (*records, error) {
	const mostRepeats = 100_000
	r := new(records)
	for i, into := range [...]*[]float64{&r.time, &r.amount, &r.event, &r.missing, &r.compartment, &r.rate, &r.interval, &r.repeats, &r.steady} {
		*into = make([]float64, t.Len())
		name := numericRecords[i]
		place := findRecord(t.Names(), name)
		if place < 0 && (name == timeColumn || name == amountColumn) {
			return nil, fmt.Errorf("doses needs a column %s, in any letter case", name)
		} else if place < 0 {
			continue
		}
		values, err := t.Numbers(place)
		if err != nil {
			return nil, err
		}
		for row, v := range values {
			if !math.IsNaN(v) || name == timeColumn {
				(*into)[row] = v
			}
		}
	}
	if err := r.checkColumns(t); err != nil {
		return nil, err
	}
	hasEvents := findRecord(t.Names(), eventColumn) >= 0
	for row, amount := range r.amount {
		isInfusion := amount == 0 && r.steady[row] != 0 && r.rate[row] != 0 // that has gone on for ever
		if !hasEvents && (amount != 0 || isInfusion) {
			r.event[row] = doseEvent
		}
		isAmong := func(v float64, codes ...float64) bool { return slices.Contains(codes, v) }
		for _, fault := range [...]struct {
			holds bool
			text  string
		}{
			{math.IsNaN(r.time[row]) || math.IsInf(r.time[row], 0), "TIME is missing"},
			{!isAmong(r.event[row], 0, 1, 2, 3, 4), "EVID must be 0, 1, 2, 3 or 4"},
			{!isAmong(r.missing[row], 0, 1), "MDV must be 0 or 1"},
			{!isAmong(r.steady[row], 0, 1, 2), "SS must be 0, 1 or 2"},
			{!(amount >= 0) || math.IsInf(amount, 0), "AMT cannot be negative"},
			{r.rate[row] < 0 && !isAmong(r.rate[row], modelledRate, modelledDuration), "RATE must be 0 or more, -1 or -2"},
			{r.interval[row] < 0, "II cannot be negative"},
			{r.compartment[row] < 0, "a negative CMT, which turns a compartment off, is not supported"},
			{r.repeats[row] != math.Floor(r.repeats[row]) || r.repeats[row] < 0 || r.repeats[row] > mostRepeats, "ADDL must be a whole number from 0 to 100,000"},
			{!r.isDose(row) && (amount != 0 || r.steady[row] != 0), "it has an AMT or an SS, but its EVID says that it is no dose"},
			{r.isDose(row) && amount == 0 && !isInfusion && r.rate[row] != 0, "it has a RATE, but no AMT"},
			{r.isDose(row) && r.interval[row] == 0 && (r.repeats[row] > 0 || r.steady[row] != 0 && !isInfusion), "ADDL and SS need an II above 0"},
			{isInfusion && (r.interval[row] != 0 || r.rate[row] == modelledDuration), "an infusion at steady state with no AMT can have no II and no duration"},
		} {
			if fault.holds {
				return nil, fmt.Errorf("%v: %s", t.Place(row), fault.text)
			}
		}
	}
	return r, nil
}

// checkColumns refuses those to which NONMEM would give another meaning.
func (r *records) checkColumns(t *table.Table) error {
	if place := findRecord(t.Names(), dateColumns...); place >= 0 {
		return fmt.Errorf("doses does not read the column %s. Put the whole time in TIME, as hours or as a date with a time, and rename that column", t.Names()[place])
	}
	if _, isTime := t.Axis(findRecord(t.Names(), intervalColumn)); isTime {
		return errors.New("II must be a number, in the unit of TIME")
	}
	if axis, isTime := t.Axis(findRecord(t.Names(), timeColumn)); isTime && axis.Unit != time.Hour && t.Len() > 0 && max(slices.Max(r.interval), slices.Max(r.rate)) > 0 {
		return errors.New("beside dates or clock times, II and RATE go by the hour; give --time-unit h")
	}
	if labels, err := t.Labels(0); err == nil && t.Names()[0] == commentColumn {
		if code := slices.Index(labels.Levels, commentColumn); code >= 0 && slices.Contains(labels.Codes, int32(code)) {
			return fmt.Errorf("%v is marked C, as a comment; delete such rows, or rename that column if they count", t.Place(slices.Index(labels.Codes, int32(code))))
		}
	}
	return nil
}

// unheeded are the columns that change what a row means, and what it then is.
var unheeded = []struct {
	column, meaning string
	ofReadings      bool
	codes           []string // that matter on any row; nil for all but 0
}{
	{missingColumn, "is no reading", true, nil},
	{eventColumn, "is no reading", true, nil},
	{eventColumn, "empties the states", false, []string{"3", "4", "3.0", "4.0"}},
	{repeatsColumn, "stands for several doses", false, nil},
	{rateColumn, "is an infusion", false, nil},
	{steadyColumn, "is a dose at steady state", false, nil},
}

// CheckRecords refuses rows that NONMEM's columns give a meaning which the model would pass over. Readings has the rows that count, and seen those and the doses.
func (s *Source) CheckRecords(readings, seen *table.Table, h Header, used table.Selection) error {
	if s.rates == nil || s.doses != nil {
		return nil
	}
	isDose := s.DoseRows(seen, h)
	for _, u := range unheeded {
		t, place := seen, findRecord(seen.Names(), u.column)
		if u.ofReadings {
			t = readings
		}
		if place < 0 || slices.Contains(used.Numbers, place) || slices.Contains(used.Labels, place) {
			continue
		}
		labels, err := t.Labels(place)
		for row := 0; err == nil && row < t.Len(); row++ {
			code := labels.Codes[row]
			if code < 0 || strings.Trim(labels.Levels[code], "0.,") == "" || isDose == nil && !u.ofReadings {
				continue
			}
			if u.ofReadings || u.codes == nil && isDose[row] || slices.Contains(u.codes, labels.Levels[code]) {
				return fmt.Errorf("%v has %s = %s, so it %s, but the model does not use that column. Write doses(X) for the state that is dosed, and NONMEM's columns are read as they are meant; "+
					"if the column means something else, rename it", t.Place(row), t.Names()[place], labels.Levels[code], u.meaning)
			}
		}
	}
	return nil
}

// NonReadings says which rows doses(…) takes for no readings, or returns nil.
func (s *Source) NonReadings(t *table.Table, h Header) (are []bool, err error) {
	if s.doses == nil {
		return nil, nil
	}
	r, err := readRecords(t)
	if err != nil {
		return nil, err
	}
	isStated := findRecord(t.Names(), eventColumn, missingColumn) >= 0
	for row, event := range r.event {
		are = append(are, event != 0 || r.missing[row] == 1)
	}
	for _, place := range s.LeftColumns(h) {
		values, _ := t.Numbers(place) // any mistake is told later
		for row, v := range values {
			if r.isDose(row) && math.Abs(v) > 0 && (!isStated || findRecord(t.Names(), eventColumn) < 0 && r.missing[row] == 0) {
				return nil, fmt.Errorf("%v has both a dose and a value of %s. Give each a row of its own or, if that is no reading, mark it with MDV = 1", t.Place(row), t.Names()[place])
			}
		}
	}
	return are, nil
}
