package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// roles say what each predictor does in the drawing of one curve.
type roles struct {
	// main runs along the x axis. It is empty if the curve cannot be drawn along any.
	main string
	// byRow puts the rows' numbers there instead.
	byRow bool
	// isLevel says that the curve is the same in every row and set.
	isLevel bool
	// per is one to which the curve is proportional, as to a binomial's trials. The response is divided by it.
	per string
	// held has those that the curve does not depend on, such as errors, and per, each with a value.
	held []table.Column
	// sets split the rows by all the others. It is nil if there are too many to tell apart.
	sets []rowSet
}

// A rowSet is the rows that share the values of some columns, each of which is here with that one value.
type rowSet struct {
	columns []table.Column
	rows    []int
}

func (s rowSet) name() string {
	var parts []string
	for _, c := range s.columns {
		if c.Labels != nil {
			parts = append(parts, cmp.Or(c.Labels[0], "no "+c.Name))
		} else {
			parts = append(parts, fmt.Sprintf("%s = %.6g", c.Name, c.Numbers[0]))
		}
	}
	return strings.Join(parts, ", ")
}

// checkMain resolves Options.X to the name of a numeric predictor.
func (v *viewer) checkMain() error {
	if v.X == "" {
		return nil
	}
	place, err := model.FindColumn(v.numeric, v.X)
	if err != nil {
		return fmt.Errorf("Options.X must be a numeric predictor of the model: %w", err)
	}
	v.X = v.numeric[place]
	return nil
}

func (v *viewer) findRoles(k int, curve fit.Curve) (r roles) {
	const mostPredictors, fewestInSet = 6, 3
	if v.result.Schema.Joined {
		return v.rolesInOrder()
	}
	values := func(name string) int { return len(slices.Compact(sortedFinite(v.numbers(name)))) }
	if low, high := extent(curve.Fitted); curve.Limited && low == high { // the predictors only say which rows are limits
		flags := slices.DeleteFunc(slices.Clone(v.numeric), func(name string) bool { return values(name) > mostSeries }) // and not times of entry
		sets := v.split(slices.Concat(v.labelled, flags), mostSeries)
		if sets == nil {
			sets = v.split(nil, 1)
		}
		return roles{byRow: true, isLevel: true, sets: sets}
	}
	if len(v.numeric) == 0 || len(v.numeric) > mostPredictors {
		return roles{sets: v.split(v.labelled, mostSeries)}
	}
	others := slices.Clone(v.numeric)
	if len(others) > 1 {
		others = slices.DeleteFunc(others, func(name string) bool {
			sorted := slices.Sorted(slices.Values(v.numbers(name)))
			median := sorted[len(sorted)/2]
			isIdle := name != v.X && v.scales(k, name, func(float64) float64 { return median }, 1)
			if isIdle {
				r.held = append(r.held, table.Column{Name: name, Numbers: []float64{median}})
			}
			return isIdle
		})
	}
	isPer := func(name string) bool {
		isWanted := curve.Spread != nil && allWhole(curve.Observed) || values(name) > mostSeries && name != others[len(others)-1]
		return name != v.X && isWanted && slices.Min(v.numbers(name)) > 0 && v.scales(k, name, func(at float64) float64 { return 2 * at }, 2)
	}
	// Of two such, as in a*x*n, the one with fewer values is the less telling.
	slices.SortStableFunc(others, func(a, b string) int { return values(a) - values(b) })
	if len(others) > 1 {
		if i := slices.IndexFunc(others, isPer); i >= 0 {
			r.per = others[i]
			others = slices.Delete(others, i, i+1)
			r.held = append(r.held, table.Column{Name: r.per, Numbers: []float64{1}})
		}
	}
	if len(others) > 0 {
		main := len(others) - 1
		if v.X != "" {
			main = slices.Index(others, v.X)
		}
		r.main = others[main]
		others = slices.Delete(others, main, main+1)
		r.sets = v.split(slices.Concat(v.labelled, others), mostPanels)
	}
	if r.sets == nil || values(r.main) == 0 || len(others) > 0 && v.X == "" && fewestInSet*len(r.sets) > v.rows.Len() {
		return roles{sets: v.split(v.labelled, mostSeries)}
	}
	return r
}

// rolesInOrder serves a model that exists only at its rows. The main predictor is the one that moves through them most steadily, if any does.
func (v *viewer) rolesInOrder() roles {
	turns := func(name string) (count int) {
		x := v.numbers(name)
		for i := 2; i < len(x); i++ {
			if (x[i]-x[i-1])*(x[i-1]-x[i-2]) <= 0 {
				count++
			}
		}
		return count
	}
	sets := v.split(v.labelled, mostPanels)
	if sets == nil {
		return roles{}
	}
	if v.numeric != nil {
		steadiest := slices.MinFunc(v.numeric, func(a, b string) int { return turns(a) - turns(b) })
		if v.X != "" || turns(steadiest) <= 2*len(sets) {
			return roles{main: cmp.Or(v.X, steadiest), sets: sets}
		}
	}
	return roles{byRow: true, sets: sets}
}

// along returns what runs along the x axis.
func (v *viewer) along() (x []float64, label string) {
	if !v.byRow {
		return v.numbers(v.main), v.axisLabel(v.main)
	}
	for row := range v.rows.Len() {
		x = append(x, float64(row+1))
	}
	return x, "Row"
}

// scales reports whether a change to one predictor multiplies the kth curve by a factor in every row.
func (v *viewer) scales(k int, name string, change func(float64) float64, factor float64) bool {
	const tried, rounding = 40, 1e-9
	plain, rows := *v.result, v.rows.Subset(spread(v.rows.Len(), tried))
	if v.needsAllRows() {
		rows = v.rows
	}
	plain.Covariance, plain.Factored, plain.Sampling.Draws = nil, nil, nil
	var before, after []table.Column
	for _, predictor := range slices.Concat(v.numeric, v.labelled, v.amounts) {
		c := columnOf(rows, predictor, slices.Contains(v.labelled, predictor))
		before = append(before, c)
		if predictor == name {
			c.Numbers = slices.Clone(c.Numbers)
			for i, at := range c.Numbers {
				c.Numbers[i] = change(at)
			}
		}
		after = append(after, c)
	}
	old, oldErr := v.predict(&plain, before...)
	changed, err := v.predict(&plain, after...)
	return oldErr == nil && err == nil && floats.EqualFunc(old.Curves[k].Fitted, changed.Curves[k].Fitted, func(a, b float64) bool {
		return math.Abs(factor*a-b) <= rounding*math.Abs(b)
	})
}

// columnOf returns one that the fit has read.
func columnOf(t *table.Table, name string, asLabels bool) table.Column {
	c := table.Column{Name: name}
	place, _ := t.Index(name)
	if !asLabels {
		c.Numbers, _ = t.Numbers(place)
		return c
	}
	labels, _ := t.Labels(place)
	for _, code := range labels.Codes {
		if code < 0 {
			c.Labels = append(c.Labels, "")
		} else {
			c.Labels = append(c.Labels, labels.Levels[code])
		}
	}
	return c
}

// split returns nil if there would be more than most sets.
func (v *viewer) split(names []string, most int) (sets []rowSet) {
	var columns []table.Column
	for _, name := range names {
		columns = append(columns, columnOf(v.rows, name, slices.Contains(v.labelled, name)))
	}
	isSame := func(a, b table.Column) bool {
		return slices.Equal(a.Labels, b.Labels) && slices.Equal(a.Numbers, b.Numbers)
	}
	for row := range v.rows.Len() {
		own := slices.Clone(columns)
		for i, c := range own {
			if c.Labels != nil {
				own[i].Labels = c.Labels[row : row+1]
			} else {
				own[i].Numbers = c.Numbers[row : row+1]
			}
		}
		i := slices.IndexFunc(sets, func(s rowSet) bool { return slices.EqualFunc(s.columns, own, isSame) })
		if i < 0 {
			i, sets = len(sets), append(sets, rowSet{columns: own})
		}
		if i == most {
			return nil
		}
		sets[i].rows = append(sets[i].rows, row)
	}
	if v.labelled == nil || v.detail.single { // panels must agree on their colours, whichever label comes first in each
		slices.SortStableFunc(sets, func(a, b rowSet) int {
			return slices.CompareFunc(a.columns, b.columns, func(a, b table.Column) int {
				return cmp.Or(slices.Compare(a.Labels, b.Labels), slices.Compare(a.Numbers, b.Numbers))
			})
		})
	}
	return sets
}

// divided returns a curve, at the rows, over the column that it is proportional to.
func (v *viewer) divided(c fit.Curve) fit.Curve {
	if v.per == "" {
		return c
	}
	c.Name += " / " + v.per
	for _, values := range [...]*[]float64{&c.Observed, &c.Fitted, &c.Lower, &c.Upper} {
		*values = floats.DivTo(make([]float64, len(*values)), *values, v.numbers(v.per))
	}
	return c
}
