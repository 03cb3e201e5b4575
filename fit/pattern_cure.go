package fit

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A pattern in the residuals is told in the way that leads to its cure.

// noteSpacing looks at the values of the orderings, in rows that a model parts into so many groups.
func (p *pattern) noteSpacing(orderings []table.Column, values [][]float64, groups int) {
	switch {
	case p.correlation == 0:
	case p.along != inFileOrder && orderings[p.along].Labels == nil:
		p.isUneven = !risesEvenly(values[p.along])
	default:
		for i, c := range orderings {
			if c.Labels == nil && countRuns(values[i]) > groups {
				p.along, p.isOfSubjects = int32(i), true
				return
			}
		}
	}
}

// warnOfPattern is given a model with noise that fades along a column, or along the rows for ""; or "" if there is no such model.
func (r *Result) warnOfPattern(p pattern, orderings []table.Column, cureAlong func(column string) string) {
	if p.correlation == 0 {
		return
	}
	order, cure, correlation := "the rows", cureAlong(""), float64(p.correlation)
	switch {
	case p.isOfSubjects:
		r.warn(GroupedResiduals, nil, "the rows come in runs along %s, as those of subjects do, and each run departs from the fit in its own way, so the standard errors are "+
			"too small. Give the runs their own effects, as in … + u[id]; u ~ normal(0, su), where the column id names them", model.Quote(orderings[p.along].Name))
		return
	case p.along == inFileOrder:
	case orderings[p.along].Labels != nil:
		order = "the rows of each " + model.Quote(orderings[p.along].Name)
	default:
		order = model.Quote(orderings[p.along].Name)
		if p.isUneven || cure == "" {
			cure = cureAlong(orderings[p.along].Name)
		}
	}
	if cure != "" && r.Options.Sigma != "" {
		cure = ". If it is the noise, leave out Options.Sigma and fit: " + cure
	} else if cure != "" {
		cure = ". If it is the noise, fit: " + cure
	}
	r.warn(CorrelatedResiduals, nil, "neighbouring residuals are alike (correlation %.2f in order of %s), so the model misses something "+
		"or the noise is not independent; the standard errors are too small, perhaps %.1f times%s", correlation, order, math.Sqrt((1+correlation)/(1-correlation)), cure)
}

// explain warns of a pattern in a problem that may have groups.
func (r *Result) explain(p pattern, problem *model.Problem, orderings []table.Column) {
	by, groups := "", 1
	if p.along == inFileOrder {
		by = r.groupingInRuns(problem)
	} else if orderings[p.along].Labels != nil {
		by = orderings[p.along].Name
	}
	if by != "" {
		groups = len(r.Schema.Columns[slices.Index(r.Columns, by)].Labels)
	}
	var values [][]float64
	for _, c := range orderings {
		values = append(values, c.Numbers)
	}
	p.noteSpacing(orderings, values, groups)
	r.warnOfPattern(p, orderings, func(column string) string { return problem.WithCorrelatedNoise(column, by) })
}

// curesOf returns, by column, all that warnOfPattern may ask of a problem without groups.
func curesOf(p *model.Problem, orderings []table.Column) map[string]string {
	cures := map[string]string{"": p.WithCorrelatedNoise("", "")}
	for _, c := range orderings {
		cures[c.Name] = p.WithCorrelatedNoise(c.Name, "")
	}
	return cures
}

func risesEvenly(x []float64) bool {
	const unevenness = 0.15 // as months have
	step := (x[len(x)-1] - x[0]) / float64(len(x)-1)
	for i := 1; i < len(x); i++ {
		if !(math.Abs(x[i]-x[i-1]-step) < unevenness*step) {
			return false
		}
	}
	return true
}

const fewestRuns, shortestRun, longRun = 3, 3, 10

// countRuns returns how often some values climb, if they start again from near the bottom several times; and else 0.
func countRuns(x []float64) int {
	low, high := rank.Extremes(x)
	runs := 1
	for i := 1; i < len(x); i++ {
		if x[i] < x[i-1] && x[i] > (low+high)/2 {
			return 0
		} else if x[i] < x[i-1] {
			runs++
		}
	}
	if runs < fewestRuns || len(x) < shortestRun*runs {
		return 0
	}
	return runs
}

// interleavedGroups returns each of the model's columns of labels whose rows do not lie together. Its numbers put those in order, and it has their levels.
func (r *Result) interleavedGroups(p *model.Problem) (columns []table.Column) {
	if !slices.ContainsFunc(r.Schema.Columns, func(use ColumnUse) bool { return use.Labels != nil }) {
		return nil // which spares most fits a second layout
	}
	for _, c := range p.Layout().Columns {
		if c.Labels == nil || c.Numeric || len(columns) == mostOrderings {
			continue
		}
		labels, _ := p.Table().Labels(c.Place) // binding has read them
		if len(slices.Compact(slices.Clone(labels.Codes))) > len(labels.Codes)/2 && len(labels.Codes) >= longRun*len(labels.Levels) {
			keys := make([]float64, len(labels.Codes))
			for row, code := range labels.Codes {
				keys[row] = float64(code) + float64(row)/float64(len(keys))
			}
			columns = append(columns, table.Column{Name: c.Name, Numbers: keys, Labels: labels.Levels})
		}
	}
	return columns
}

// groupingInRuns returns the finest of the model's columns of labels whose rows lie together, or "".
func (r *Result) groupingInRuns(p *model.Problem) (name string) {
	most := 1
	for i, c := range r.Schema.Columns {
		if c.Labels == nil {
			continue
		}
		labels, _ := p.Table().Labels(c.Place) // binding has read them
		if runs := len(slices.Compact(slices.Clone(labels.Codes))); runs == len(labels.Levels) && runs > most && len(labels.Codes) >= shortestRun*runs {
			name, most = r.Columns[i], runs
		}
	}
	return name
}
