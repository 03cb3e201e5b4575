package model

import (
	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
)

// Response is a ~ or loglik statement, as the statistics of a fit need it. Parts that it lacks are nil.
type Response struct {
	Name string
	// Term is the statement's part of fᵢ, and Weight what that or its squared residual is multiplied by.
	Term, Weight *RowValue
	// A plain statement has a weighted Residual, and beside a prior the Noise of that.
	Residual, Noise *RowValue
	// LogWidth is the logarithm of the noise's size, if that is estimated. An Opaque likelihood may estimate one too, but does not show it.
	LogWidth *RowValue
	Opaque   bool
	// IsCorrelated says that its noise is, so that its curve and its LogWidth are those given the rows before.
	IsCorrelated bool
	// Censored says that the left side is only a limit in some rows, and Truncated that it cannot lie beyond some.
	Censored, Truncated bool
	// Imaginary says that this is the second part of a complex statement, and shares the variance of the first.
	Imaginary bool
	// Where the noise is stated, Pearson is the squared residual over its variance. Counts also have the other two.
	Pearson, Deviance, Variance *RowValue
	// An exponential family has the weight over the variance. With stated noise it also has the Term of the best constant for the rows that it is asked of.
	nullTerm, nullGain, information *RowValue
}

// Responses returns the problem's, in the order written.
func (p *Problem) Responses() (all []Response) {
	value := func(id graph.ID) *RowValue {
		if id == graph.None {
			return nil
		}
		return &RowValue{p, newRowFunctions(p.binding.Looped.Module, []graph.ID{id}, []graph.ID{id})}
	}
	for _, r := range p.binding.Looped.Responses {
		all = append(all, Response{r.Name, value(r.Term), value(r.Weight), value(r.Residual), value(r.Noise),
			value(r.LogWidth), r.Opaque, r.Correlation != nil, r.Censored, r.Truncated, r.Imaginary, value(r.Pearson), value(r.Deviance), value(r.Variance), value(r.NullTerm), value(r.NullGain), value(r.Information)})
	}
	return all
}

// RowValue is a function of the parameters that has a value for each row.
type RowValue struct {
	problem   *Problem
	functions rowFunctions
}

// At returns its values at x, for some rows.
func (v *RowValue) At(x []float64, rows langevin.Rows) []float64 {
	return v.problem.newRowEvaluator(v.functions).Values(rows, x)
}

// Gradient returns its gradient at x in one row.
func (v *RowValue) Gradient(x []float64, row int) []float64 {
	gradient := make([]float64, len(x))
	v.problem.newRowEvaluator(v.functions).Gradient(gradient, langevin.Rows{First: row, Count: 1}, 0, x)
	return gradient
}

// Gradients visits each row with the gradient at x, which lasts until the next.
func (v *RowValue) Gradients(x []float64, visit func(row int, gradient []float64)) {
	n, _ := v.problem.Size()
	v.GradientsOver(langevin.Rows{Count: n}, x, visit)
}

// GradientsOver is Gradients for some rows, which it counts from 0.
func (v *RowValue) GradientsOver(rows langevin.Rows, x []float64, visit func(row int, gradient []float64)) {
	e, gradient := v.problem.newRowEvaluator(v.functions), make([]float64, len(x))
	for row := range rows.Len() {
		e.Gradient(gradient, rows, row, x)
		visit(row, gradient)
	}
}

// Penalty returns all of n·F that is no row's: the priors, and n times the bare terms without a column. It overwrites grad unless that is nil.
func (p *Problem) Penalty(grad, x []float64) float64 {
	var all vm.Batch
	all.Range(0, 1)
	return p.penalty.NewEvaluator().Eval(&all, grad, x)
}

// LogLikelihood returns minus all of n·F but the priors.
func (p *Problem) LogLikelihood(x []float64) float64 {
	n, _ := p.Size()
	return -float64(n) * p.likelihood.NewEvaluator().Eval(&p.newEvaluator().batch, nil, x)
}
