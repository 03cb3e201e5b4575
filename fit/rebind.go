package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A replica is a new table laid out as the fitted one was: the same columns in the same
// places, and no others, so that every name keeps its meaning. After the real rows come
// a few that hold each of the fit's labels, so that every family keeps its members.
type replica struct {
	result  *Result
	source  *table.Table
	rows    []int // of the source, that have every predictor
	columns []table.Column
	// known says, for each response or weight, which rows have it; the rest hold a stand-in.
	known  map[int][]bool
	weight int // the place of the sigmas or weights, or -1
}

func newReplica(r *Result, t *table.Table) (*replica, error) {
	if len(r.Schema.Columns) != len(r.Columns) || len(r.Columns) == 0 {
		return nil, errors.New("the result has no columns, so there is nothing to predict")
	}
	if t == nil {
		return nil, errors.New("a prediction needs a data file")
	}
	c := &replica{result: r, source: t, known: map[int][]bool{}, weight: -1}
	complete := slices.Repeat([]bool{true}, t.Len())
	var found []table.Column
	for i, use := range r.Schema.Columns {
		column, err := c.read(r.Columns[i], use)
		if err != nil {
			return nil, err
		}
		for row := 0; use.Predictor && row < len(column.Numbers)+len(column.Labels); row++ {
			complete[row] = complete[row] && !isMissing(column, row)
		}
		found = append(found, column)
	}
	for row, ok := range complete {
		if ok {
			c.rows = append(c.rows, row)
		}
	}
	if c.rows == nil {
		return nil, fmt.Errorf("no row has a value for each of %s", list(r.Predictors()))
	}
	if t.Sparse() != nil {
		return c, nil
	}
	return c, c.layOut(found)
}

func isMissing(c table.Column, row int) bool {
	return c.Labels != nil && c.Labels[row] == "" || c.Labels == nil && (c.Numbers == nil || math.IsNaN(c.Numbers[row]))
}

// read returns a column of the source. It is empty if it is absent but not needed, or is a sparse feature.
func (c *replica) read(name string, use ColumnUse) (column table.Column, err error) {
	column.Name = name
	if c.source.Sparse() != nil && use.Place > 0 {
		return column, nil
	}
	place := slices.Index(c.source.Names(), name)
	switch {
	case place < 0 && use.Predictor:
		hint := ""
		if nearest := syntax.Nearest(name, c.source.Names()); nearest != "" {
			hint = fmt.Sprintf(" (it has %s)", syntax.Quote(nearest))
		}
		return column, fmt.Errorf("the model needs the column %s, which the file lacks%s", syntax.Quote(name), hint)
	case place < 0:
		return column, nil
	case use.Labels == nil:
		axis, dated := c.source.Axis(place)
		if dated && (use.Time == nil || !axis.Origin.Equal(use.Time.Origin) || axis.Unit != use.Time.Unit) {
			return column, fmt.Errorf("the dates in %s are not on the fit's axis; read the file with the result's TableOptions", name)
		}
		column.Numbers, err = c.source.Numbers(place)
		return column, err
	}
	labels, err := c.source.Labels(place)
	if err != nil {
		return column, err
	}
	seen := make(map[string]bool, len(use.Labels))
	for _, label := range use.Labels {
		seen[label] = true
	}
	column.Labels = make([]string, len(labels.Codes))
	for row, code := range labels.Codes {
		if code < 0 {
			continue
		}
		if column.Labels[row] = labels.Levels[code]; !seen[column.Labels[row]] {
			return column, fmt.Errorf("line %d: the fit never saw %q in %s, so it has no parameters for it", c.source.Line(row), column.Labels[row], name)
		}
	}
	return column, nil
}

func (c *replica) layOut(found []table.Column) error {
	const mostPlaces = 1 << 20
	length := len(c.rows)
	for _, use := range c.result.Schema.Columns {
		length = max(length, len(c.rows)+len(use.Labels))
	}
	unused := make([]float64, length)
	for i, use := range c.result.Schema.Columns {
		if use.Place < len(c.columns) || use.Place > mostPlaces {
			return errors.New("the result's columns are out of order, so it is damaged")
		}
		for len(c.columns) < use.Place {
			c.columns = append(c.columns, table.Column{Name: fmt.Sprint("unused ", len(c.columns)), Numbers: unused})
		}
		column, known := table.Column{Name: found[i].Name}, make([]bool, length)
		for k := range length {
			row := c.rows[min(k, len(c.rows)-1)]
			switch known[k] = !isMissing(found[i], row); {
			case use.Labels != nil && (k >= len(c.rows) || !known[k]):
				column.Labels = append(column.Labels, use.Labels[k%len(use.Labels)])
			case use.Labels != nil:
				column.Labels = append(column.Labels, found[i].Labels[row])
			case known[k]:
				column.Numbers = append(column.Numbers, found[i].Numbers[row])
			default:
				column.Numbers = append(column.Numbers, 1)
			}
		}
		if c.columns = append(c.columns, column); !use.Predictor {
			c.known[use.Place] = known
		}
	}
	var names []string
	for _, column := range c.columns {
		names = append(names, column.Name)
	}
	if name := c.result.Options.Sigma + c.result.Options.Weights; name != "" {
		if place, err := lower.NewHeader(names).Find(name); err == nil && c.columns[place].Numbers != nil {
			c.weight = place
		}
	}
	return nil
}

// bind returns the model on the replica. If class is a number, every row is given it as its response.
func (c *replica) bind(class float64) (p *model.Problem, err error) {
	m, err := c.result.compile(func(o *model.Options) {
		if o.Where, o.Weights = "", ""; !o.Posterior {
			o.Sigma = ""
		}
	})
	if err != nil {
		return nil, err
	}
	if c.source.Sparse() != nil {
		return c.bindSparse(m, class)
	}
	// A missing response needs a stand-in that its distribution allows.
	for _, standIn := range [...]float64{1, 0.5, 0, 2} {
		columns := slices.Clone(c.columns)
		for _, use := range c.result.Schema.Columns {
			if !use.Response || use.Predictor || use.Labels != nil {
				continue
			}
			values := slices.Clone(columns[use.Place].Numbers)
			for row := range values {
				if !math.IsNaN(class) {
					values[row] = class
				} else if use.Classes != nil && !c.known[use.Place][row] {
					values[row] = use.Classes[0]
				} else if !c.known[use.Place][row] {
					values[row] = standIn
				}
			}
			columns[use.Place].Numbers = values
		}
		t, failure := table.New(columns...)
		if failure == nil {
			p, failure = m.Bind(t)
		}
		if failure == nil {
			return p, nil
		}
		err = cmp.Or(err, failure)
	}
	return nil, err
}

func (c *replica) bindSparse(m *model.Model, class float64) (*model.Problem, error) {
	t := c.source.Subset(c.rows) // a copy, whose response can be changed
	if response, err := t.Numbers(0); err == nil && !math.IsNaN(class) {
		kernel.Fill(response, class)
	}
	names := slices.Clone(t.Names())
	for i, use := range c.result.Schema.Columns {
		for len(names) <= min(use.Place, 1<<24) {
			names = append(names, fmt.Sprint("unused ", len(names)))
		}
		if use.Place >= len(t.Names()) && use.Place < len(names) {
			names[use.Place] = c.result.Columns[i]
		}
	}
	return m.BindSparse(t, names)
}

// isKnown reports whether a row has all of its responses.
func (c *replica) isKnown(row int) bool {
	return !slices.ContainsFunc(c.result.Schema.Columns, func(use ColumnUse) bool {
		return use.Response && c.known[use.Place] != nil && !c.known[use.Place][row]
	})
}

// variance returns a row's noise variance over that of a row of weight 1, or NaN if the file does not say.
func (c *replica) variance(row int) float64 {
	setup, place := c.result.Options, c.weight
	if setup.Sigma+setup.Weights == "" {
		return 1
	}
	if place < 0 {
		return math.NaN()
	}
	switch value := c.columns[place].Numbers[row]; {
	case c.known[place] != nil && !c.known[place][row]:
		return math.NaN()
	case setup.Sigma != "":
		return value * value
	default:
		return 1 / value
	}
}
