package fit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// shiftThatHelps looks for a column whose offset drives the optimum out of float64. If the fit
// is better, and sound, once that column starts at 0, it returns the advice to shift it.
func (s *solution) shiftThatHelps(ctx context.Context) string {
	const extreme, mostColumns = 1e200, 4
	p := s.problem
	isExtreme := func(i int) bool { return math.Abs(s.X[i]) > extreme || math.Abs(s.X[i]) < 1/extreme }
	if !s.Unrepresentable && !slices.ContainsFunc(s.Unbounded, isExtreme) || p.Table() == nil {
		return ""
	}
	columns := numericColumns(p)
	for i, column := range columns[:min(len(columns), mostColumns)] {
		origin := slices.Min(column.Numbers)
		if math.Abs(origin) < slices.Max(column.Numbers)-origin {
			continue
		}
		shifted := slices.Clone(columns)
		shifted[i].Numbers = slices.Clone(column.Numbers)
		for row := range shifted[i].Numbers {
			shifted[i].Numbers[row] -= origin
		}
		if found := s.minimizeOn(ctx, shifted); found != nil && found.Unbounded == nil && !found.Unrepresentable && found.F <= s.F+s.Evidence.Tolerance {
			name := model.Quote(column.Name)
			return fmt.Sprintf("write (%s - %g) in place of %[1]s", name, origin)
		}
	}
	return ""
}

func (s *solution) minimizeOn(ctx context.Context, columns []table.Column) *langevin.Result {
	setup := s.problem.Model().Options()
	setup.Where = ""
	m, err := model.Compile(s.problem.Model().String(), &setup)
	if err != nil {
		return nil
	}
	t, err := table.New(columns...)
	if err != nil {
		return nil
	}
	p, err := m.Bind(t)
	if err != nil {
		return nil
	}
	found, _ := langevin.Minimize(ctx, p, &langevin.Options{Seed: s.options.Search.Seed, Workers: s.options.Search.Workers})
	return found
}

// numericColumns returns the columns that the model reads, if they hold numbers.
func numericColumns(p *model.Problem) (columns []table.Column) {
	const most = 64
	used := p.Columns()
	for _, name := range used[:min(len(used), most)] {
		if values, err := p.Table().Numbers(slices.Index(p.Table().Names(), name)); err == nil {
			columns = append(columns, table.Column{Name: name, Numbers: values})
		}
	}
	return columns
}
