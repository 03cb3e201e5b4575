package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/spell"
	"github.com/langevin/langevin/table"
)

// Layout is what the fitted table settles about a model: which names are columns, which labels
// there are, and the order of the parameters. It holds no rows, and can be stored and bound to any.
type Layout struct {
	Model      *Model
	Columns    []Column // by Place
	Parameters []string
	// Truncated says that the condition on rows puts a window on a likelihood.
	Truncated bool
	// Grouped says that each row has few of the parameters, so that it has slopes however many those are.
	Grouped bool
	// Standardised says that points have random effects as standard normal numbers. Groupings names the columns that pick those, which may then have new labels.
	Standardised bool
	Groupings    []string
	// WholeCorrelations says that their correlations are not partial ones.
	WholeCorrelations bool
	// Joined says that the model has operations across rows or reads records, so that it exists only at rows like the fitted ones. Bind need not be told.
	Joined bool
	// History says that a subject's earlier rows bear on its readings, through differential equations. Bind need not be told.
	History bool
	// Kept has the fitted rows of each column, if correlated noise is conditioned on them. Simulated says that such noise is to be drawn afresh.
	Kept      []table.Column
	Simulated bool
	// Left spells each left side that has a column. Discrete says that the only one is a column of classes. Bind needs neither.
	Left     []string
	Discrete bool

	isStacked bool // it is being bound to the kept rows and some others
}

// Column is one that a model reads.
type Column struct {
	Name  string
	Place int // in the fitted table, from 0
	// Response and Predictor say that it stands on the left of ~, and elsewhere.
	Response, Predictor bool
	// Amount says that only jumps read it, so that a row may lack it.
	Amount  bool
	Numeric bool            // it is read as numbers, which Bind need not be told
	Labels  []string        // if it is read as labels
	Time    *table.TimeAxis // if dates became numbers
}

// Layout returns the problem's.
func (p *Problem) Layout() Layout {
	sides := p.binding.Sides()
	layout := Layout{Model: p.model, Parameters: p.Parameters(), Truncated: p.binding.Looped.Truncated, Left: sides.Left, Discrete: sides.Discrete}
	layout.Joined = p.model.source.JoinsMeans() || p.model.source.GoesAlongRows() || p.model.source.HasRecords()
	layout.History = p.model.source.HasHistory(p.header)
	_, amounts := p.model.source.Spared(p.header)
	has := func(places []int, place int) bool {
		_, found := slices.BinarySearch(places, place)
		return found
	}
	for _, place := range union(p.needs.Numbers, p.needs.Labels) {
		c := Column{Name: p.header.Names[place], Place: place, Response: has(sides.Responses, place), Predictor: has(sides.Predictors, place)}
		c.Numeric, c.Amount = has(p.needs.Numbers, place), slices.Contains(amounts, place)
		if has(p.needs.Labels, place) {
			labels, _ := p.Seen().Labels(place) // binding has read them
			c.Labels = labels.Levels
			if slices.Contains(p.withBlanks, place) {
				c.Labels = append(slices.Clip(c.Labels), "")
			}
		}
		if axis, ok := p.table.Axis(place); ok {
			c.Time = new(axis)
		}
		layout.Columns = append(layout.Columns, c)
	}
	return layout
}

// fitted returns the layout as the compiler takes it. Columns that the model does not read have no names.
func (l Layout) fitted() (lower.Fitted, error) {
	const mostPlaces = 1 << 24
	fit := lower.Fitted{Parameters: l.Parameters, Grouped: l.Grouped}
	var names []string
	for _, c := range l.Columns {
		if c.Place < len(names) || c.Place > mostPlaces {
			return fit, errors.New("the result's columns are out of order, so it is damaged")
		}
		names = append(names, make([]string, c.Place-len(names))...)
		names = append(names, c.Name)
		if c.Labels != nil {
			fit.Labelled = append(fit.Labelled, c.Place)
		}
	}
	fit.Header = l.Model.source.Header(names)
	return fit, nil
}

// A view shows a table's columns at the places, and with the levels, of a layout.
type view struct {
	*table.Table
	columns []Column
	header  lower.Header // of the table
	// A column that picks random effects has the fit's labels and then the table's new ones. If the table lacks it, all rows are one new group.
	groupings []string
	// The column at supposedPlace, unless that is -1, has other numbers.
	supposedPlace int
	supposed      []float64
}

// Raw returns the rows under their own names.
func (v *view) Raw() *table.Table { return v.Table }

func (v *view) column(place int) (Column, error) {
	i, found := slices.BinarySearchFunc(v.columns, place, func(c Column, place int) int { return c.Place - place })
	if !found {
		return Column{}, fmt.Errorf("the fit did not read column $%d", place+1)
	}
	return v.columns[i], nil
}

// isFeature reports whether c is one of a LIBSVM table, where it is 0 if absent, even from every row.
func (v *view) isFeature(c Column) bool {
	if v.Table.Sparse() == nil || !strings.HasPrefix(c.Name, "x") {
		return false
	}
	_, err := strconv.ParseUint(c.Name[1:], 10, 31)
	return err == nil
}

func (v *view) lacks(c Column) error {
	hint := ""
	if nearest := spell.Nearest(c.Name, v.Names()); nearest != "" {
		hint = fmt.Sprintf(" (it has %s)", Quote(nearest))
	}
	return fmt.Errorf("the model needs the column %s, which the file lacks%s", Quote(c.Name), hint)
}

// Numbers are all missing for a response or a weight that the table lacks.
func (v *view) Numbers(place int) ([]float64, error) {
	c, err := v.column(place)
	if err != nil {
		return nil, err
	}
	own, found := v.header.Place(c.Name)
	switch {
	case place == v.supposedPlace:
		return v.supposed, nil
	case !found && v.isFeature(c):
		return make([]float64, v.Len()), nil
	case !found && c.Predictor:
		return nil, v.lacks(c)
	case !found:
		return slices.Repeat([]float64{math.NaN()}, v.Len()), nil
	}
	if axis, dated := v.Axis(own); dated && !sameAxis(c.Time, axis) {
		return nil, fmt.Errorf("the dates in %s are not on the fit's axis; read the file with the result's TableOptions", c.Name)
	}
	return v.Table.Numbers(own)
}

func sameAxis(a *table.TimeAxis, b table.TimeAxis) bool {
	return a != nil && a.Origin.Equal(b.Origin) && a.Unit == b.Unit
}

func (v *view) Labels(place int) (table.Labels, error) {
	c, err := v.column(place)
	if err != nil {
		return table.Labels{}, err
	}
	labels := table.Labels{Levels: slices.Clip(c.Labels), Codes: slices.Repeat([]int32{-1}, v.Len())}
	own, found := v.header.Place(c.Name)
	switch {
	case len(c.Labels) == 0:
		return labels, fmt.Errorf("the fit did not read %s as labels", c.Name)
	case !found && slices.Contains(v.groupings, c.Name):
		return table.Labels{Levels: append(slices.Clip(c.Labels), ""), Codes: slices.Repeat([]int32{int32(len(c.Labels))}, v.Len())}, nil
	case !found && c.Predictor:
		return labels, v.lacks(c)
	case !found:
		return labels, nil
	}
	written, err := v.Table.Labels(own)
	codes, blank := translate(written.Levels, c.Labels), int32(slices.Index(c.Labels, ""))
	for row, code := range written.Codes {
		if code < 0 {
			labels.Codes[row] = blank
			continue
		}
		if codes[code] < 0 && slices.Contains(v.groupings, c.Name) {
			codes[code], labels.Levels = len(labels.Levels), append(labels.Levels, written.Levels[code])
		}
		if codes[code] < 0 {
			return labels, fmt.Errorf("%v: the fit never saw %q in %s, so it has no parameters for it", v.Place(row), written.Levels[code], c.Name)
		}
		labels.Codes[row] = int32(codes[code])
	}
	return labels, err
}

// translate returns the place of each name among others, or -1.
func translate(names, among []string) []int {
	after := make(map[string]int, len(among))
	for place, name := range among {
		after[name] = place + 1
	}
	places := make([]int, len(names))
	for i, name := range names {
		places[i] = after[name] - 1
	}
	return places
}

// Sparse numbers the features as the fitted table did. Those that the model does not read go to place 0, which is no feature's.
func (v *view) Sparse() *table.Sparse {
	own := v.Table.Sparse()
	if own == nil {
		return nil
	}
	places := make([]int32, len(v.Names()))
	for _, c := range v.columns {
		if place, found := v.header.Place(c.Name); found {
			places[place] = int32(c.Place)
		}
	}
	sparse := &table.Sparse{Start: own.Start, Column: make([]int32, len(own.Column)), Value: own.Value}
	for i, place := range own.Column {
		sparse.Column[i] = places[place]
	}
	return sparse
}

// missing says which rows lack a value in one of the columns that pass a test.
func (v *view) missing(among func(Column) bool) ([]bool, error) {
	missing := make([]bool, v.Len())
	for _, c := range v.columns {
		var numbers []float64
		var labels table.Labels
		var err error
		switch {
		case !among(c) || v.isFeature(c):
		case c.Labels != nil:
			labels, err = v.Labels(c.Place)
		default:
			numbers, err = v.Numbers(c.Place)
		}
		if err != nil {
			return nil, err
		}
		for row, value := range numbers {
			missing[row] = missing[row] || math.IsNaN(value)
		}
		for row, code := range labels.Codes {
			missing[row] = missing[row] || code < 0
		}
	}
	return missing, nil
}
