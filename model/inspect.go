package model

import (
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/spell"
	"github.com/langevin/langevin/table"
)

// Kind says what a row's term is, and so what statistics a fit has.
type Kind uint8

// The kinds.
const (
	Expression   Kind = iota // anything, or a mix of the others
	LeastSquares             // squared residuals
	Robust                   // a robust Loss of residuals
	Likelihood               // a negative log density
)

// Kind returns what a row's term is. Penalties and priors do not change it, and any bare term beside a likelihood is part of that.
func (p *Problem) Kind() Kind {
	switch m := p.binding.Looped; {
	case m.RowsBare && m.Likelihoods == 0 || (len(m.Residuals) > 0) == (m.Likelihoods > 0):
		return Expression
	case m.Likelihoods > 0:
		return Likelihood
	case p.model.options.Loss != Squares:
		return Robust
	}
	return LeastSquares
}

// Model returns the model that was bound.
func (p *Problem) Model() *Model { return p.model }

// Table returns the rows that count, or nil if there is no data.
func (p *Problem) Table() *table.Table { return p.table }

// Dropped returns the lines that were left out for a missing value.
func (p *Problem) Dropped() []table.Place {
	if p.stream != nil {
		return p.stream.Lines
	}
	return p.dropped
}

// Weights returns the weight of each row, or nil if all are 1. The caller must not change the result.
func (p *Problem) Weights() []float64 { return p.weights }

// Misspelt returns pairs of a parameter and an unused column that is spelt almost like it.
func (p *Problem) Misspelt() (pairs [][2]string) {
	const comparisons = 1 << 20 // enough for any names that were typed by hand
	families, used := p.binding.Families(), union(p.needs.Numbers, p.needs.Labels)
	var unused []string
	for place, name := range p.header.Names {
		if len(used) > 0 && used[0] == place {
			used = used[1:]
			continue
		}
		unused = append(unused, name)
		if len(unused)*len(families) > comparisons {
			break
		}
	}
	for _, name := range families {
		if column := spell.Nearest(name, unused); column != "" {
			pairs = append(pairs, [2]string{name, column})
		}
	}
	return pairs
}

// Curve is the two sides of a ~ statement, row by row. For a likelihood, Expected is the distribution's centre.
type Curve struct{ Observed, Expected []float64 }

// Curves returns one for each statement that has a centre, at x, over some rows.
func (p *Problem) Curves(x []float64, rows langevin.Rows) []Curve {
	e, program := p.newEvaluator(), p.curves()
	e.Select(rows)
	sides := make([][]float64, program.Lanes())
	for i := range sides {
		sides[i] = make([]float64, e.batch.Len())
	}
	program.NewMachine().Run(&e.batch, x, sides)
	var curves []Curve
	for pair := range slices.Chunk(sides, 2) {
		curves = append(curves, Curve{pair[0], pair[1]})
	}
	return curves
}

// RowSum returns the sum over the rows of their terms at x, without priors or penalties.
func (p *Problem) RowSum(x []float64) float64 {
	n, _ := p.Size()
	return p.SumOver(langevin.Rows{Count: n}, x)
}

// SumOver is RowSum for some rows.
func (p *Problem) SumOver(rows langevin.Rows, x []float64) float64 {
	e := p.newEvaluator()
	e.Select(rows)
	return float64(rows.Len()) * p.rows.NewEvaluator().Eval(&e.batch, nil, x)
}

// Definition is a named function of the parameters, at one point.
type Definition struct {
	Name     string
	Value    float64
	Gradient []float64
}

// Definitions evaluates at x those that use parameters and no column.
func (p *Problem) Definitions(x []float64) []Definition {
	var definitions []Definition
	for value, gradient := range p.definitions.At(x) {
		definitions = append(definitions, Definition{p.binding.Looped.Definitions[len(definitions)].Name, value, gradient})
	}
	return definitions
}

// Censorings spells, for package fit, each way in which the model takes a left side to be only a limit.
func (m *Model) Censorings() []string { return m.source.Censorings() }
