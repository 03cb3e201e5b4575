package fit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// Schema is how a model's names were resolved against its file, so that Predict can read another file the same way.
type Schema struct {
	// Columns are those of Result.Columns, in order.
	Columns []ColumnUse `json:"columns"`
	// Response spells the left sides and sums up their values. Fits with the same one can be compared.
	Response string `json:"response,omitempty"`
	// Truncated says that the condition on rows put a window on a likelihood.
	Truncated bool `json:"truncated,omitempty"`
	// Joined says that the model has operations across rows, or reads records of doses.
	Joined bool `json:"joined,omitempty"`
	// History says that a subject's earlier rows bear on its readings, through differential equations.
	History bool `json:"history,omitempty"`
	// Kept has the fitted rows of each column, if the noise is correlated.
	Kept []KeptColumn `json:"kept,omitempty"`
}

// ColumnUse describes one column that a model reads.
type ColumnUse struct {
	Place     int      `json:"place"` // in the file, from 0
	Response  bool     `json:"response,omitempty"`
	Predictor bool     `json:"predictor,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	// Amount says that only jumps read it.
	Amount bool `json:"amount,omitempty"`
	// Classes are the values of a classifier's response.
	Classes []float64 `json:"classes,omitempty"`
	// Range is the least and the greatest value of a numeric predictor, if there are few predictors.
	Range []float64 `json:"range,omitempty"`
	// Time says how dates became numbers.
	Time *table.TimeAxis `json:"time,omitempty"`
}

const mostClasses, mostRanges = 1000, 16

func newSchema(p *model.Problem) Schema {
	t := p.Table()
	if t == nil {
		return Schema{}
	}
	layout := p.Layout()
	s := Schema{Response: strings.Join(layout.Left, ";"), Truncated: layout.Truncated, Joined: layout.Joined, History: layout.History, Kept: keep(p.KeptRows())}
	for _, c := range layout.Columns {
		use := ColumnUse{Place: c.Place, Response: c.Response, Predictor: c.Predictor, Amount: c.Amount, Labels: c.Labels, Time: c.Time}
		if c.Response && c.Numeric {
			summary := p.Summary(c.Place)
			s.Response += string(appendSums(nil, summary.Sum, summary.Squares))
			if layout.Discrete {
				values, _ := t.Numbers(c.Place) // binding has read them
				use.Classes = fewValues(values, mostClasses)
			}
		}
		if c.Predictor && c.Numeric && len(layout.Columns) <= mostRanges {
			if summary := p.Summary(c.Place); kernel.IsFinite(summary.Least + summary.Greatest) {
				use.Range = []float64{summary.Least, summary.Greatest}
			}
		}
		s.Columns = append(s.Columns, use)
	}
	if layout.Left == nil {
		s.findSigns(t)
	}
	return s
}

// appendSums spells those of a response and of its squares, as Schema.Response has them.
func appendSums(text []byte, sum, squares float64) []byte {
	const digits = 10
	for _, v := range [...]float64{sum, squares} {
		text = strconv.AppendFloat(append(text, ' '), v, 'g', digits, 64)
	}
	return text
}

// layout returns that of the problem which r answers.
func (r *Result) layout() (layout model.Layout, err error) {
	if len(r.Schema.Columns) != len(r.Columns) || len(r.Columns) == 0 {
		return layout, errors.New("the result has no columns, so there is nothing to predict")
	}
	for i, use := range r.Schema.Columns {
		layout.Columns = append(layout.Columns,
			model.Column{Name: r.Columns[i], Place: use.Place, Response: use.Response, Predictor: use.Predictor, Amount: use.Amount, Labels: use.Labels, Time: use.Time})
	}
	for _, p := range r.Parameters {
		layout.Parameters = append(layout.Parameters, p.Name)
	}
	layout.Truncated, layout.Grouped, layout.Kept = r.Schema.Truncated, r.Factored != nil, r.Schema.keptColumns()
	if r.Effects != nil {
		layout.Standardised, layout.Groupings = true, r.Effects.Groupings
	}
	layout.Model, err = r.compile()
	return layout, err
}

// findSigns takes a bare expression to be a classifier if it reads just one column of −1 and 1.
func (s *Schema) findSigns(t *table.Table) {
	var found []*ColumnUse
	for i := range s.Columns {
		if use := &s.Columns[i]; t.Sparse() == nil || use.Place == 0 {
			if values, err := t.Numbers(use.Place); err == nil && slices.Equal(fewValues(values, 2), []float64{-1, 1}) {
				found = append(found, use)
			}
		}
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(use *ColumnUse) bool { return t.Names()[use.Place] != "y" })
	}
	if len(found) == 1 {
		found[0].Classes, found[0].Response, found[0].Predictor = []float64{-1, 1}, true, false
	}
}

// fewValues returns the distinct values in order, or nil if there are more than most.
func fewValues(values []float64, most int) (distinct []float64) {
	for _, v := range values {
		if at, found := slices.BinarySearch(distinct, v); !found {
			distinct = slices.Insert(distinct, at, v)
			if len(distinct) > most {
				return nil
			}
		}
	}
	return distinct
}

// Predictors returns the columns on the right sides.
func (r *Result) Predictors() (names []string) {
	r = r.representative()
	for i, name := range r.Columns {
		if r.Schema.Columns != nil && r.Schema.Columns[i].Predictor {
			names = append(names, name)
		}
	}
	return names
}

// Records returns the columns of a table that doses(…) reads, and the model does not name.
func (r *Result) Records(t *table.Table) (names []string) {
	r = r.representative()
	if m, err := r.compile(); err == nil && r.Schema.Joined {
		records := m.Records(t.Names())
		for place, name := range t.Names() {
			if !slices.Contains(r.Columns, name) && (slices.Contains(records.Numbers, place) || slices.Contains(records.Labels, place)) {
				names = append(names, name)
			}
		}
	}
	return names
}

// representative returns r or, if it holds groups, the first that has an answer.
func (r *Result) representative() *Result {
	for i := range r.GroupCount() {
		if g := r.GroupAt(i); g.Error == "" {
			return g
		}
	}
	return r
}

// TableOptions returns those with which to read a file for Predict: only the columns that the result uses, and its dates on the same axes.
func (r *Result) TableOptions() table.Options {
	one := r.representative()
	opts := table.Options{Axes: map[string]table.TimeAxis{}}
	uses := map[string]ColumnUse{}
	for i, name := range one.Columns {
		if one.Schema.Columns != nil {
			uses[name] = one.Schema.Columns[i]
			if uses[name].Time != nil {
				opts.Axes[name] = *uses[name].Time
			}
		}
	}
	opts.Select = func(names []string) (s table.Selection, _ error) {
		for place, name := range names {
			if use, ok := uses[name]; use.Labels != nil || name == r.By && r.By != "" {
				s.Labels = append(s.Labels, place)
			} else if ok {
				s.Numbers = append(s.Numbers, place)
			}
		}
		if m, err := one.compile(); err == nil {
			records := m.Records(names)
			s.Numbers, s.Labels = slices.Compact(slices.Sorted(slices.Values(append(s.Numbers, records.Numbers...)))), slices.Compact(slices.Sorted(slices.Values(append(s.Labels, records.Labels...))))
		}
		return s, nil
	}
	return opts
}

func (r *Result) compile() (*model.Model, error) {
	return model.Compile(r.Model, new(model.Options(r.Options)))
}

// Used returns the rows that r rests on, given the table that was fitted.
func (r *Result) Used(t *table.Table) (*table.Table, error) {
	if r.Group != "" {
		groups, rows, err := split(t, r.By)
		if err != nil {
			return nil, err
		}
		i := slices.Index(groups, r.Group)
		if i < 0 {
			return nil, fmt.Errorf("no row has %s equal to %q", r.By, r.Group)
		}
		t = t.Subset(rows[i])
	}
	m, err := r.compile()
	if err != nil {
		return nil, err
	}
	used, err := m.Filter(t)
	if err != nil {
		return nil, err
	}
	for i, use := range r.Schema.Columns[:min(len(r.Schema.Columns), len(r.Columns))] {
		if name := r.Columns[i]; !hasColumn(used, name, use.Place) {
			return nil, fmt.Errorf("the table lacks the column %s, so it is not the one that was fitted", model.Quote(name))
		}
	}
	return used, nil
}

// hasColumn looks first at the place where the column is likely to be.
func hasColumn(t *table.Table, name string, place int) bool {
	if t == nil {
		return false
	}
	names := t.Names()
	return 0 <= place && place < len(names) && names[place] == name || slices.Contains(names, name)
}
