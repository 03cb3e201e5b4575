// Package gonum lets a problem written for gonum's optimize package be minimised globally.
package gonum

import (
	"errors"

	"gonum.org/v1/gonum/optimize"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/objective"
)

// Objective returns p as an objective in dim parameters. If p has no Grad, central differences
// stand in for it, within the bounds. Its functions are called from several goroutines at once, unless Workers is 1.
func Objective(p optimize.Problem, dim int) langevin.Objective { return adapter{p, dim} }

type adapter struct {
	optimize.Problem
	dim int
}

func (o adapter) Size() (n, dim int)               { return 1, o.dim }
func (o adapter) NewEvaluator() langevin.Evaluator { return o }
func (adapter) Select(langevin.Rows)               {}

func (o adapter) Describe() objective.Description {
	return objective.Description{NoGradient: o.Grad == nil}
}

func (o adapter) Eval(grad, x []float64) (float64, error) {
	if o.Status != nil {
		if status, err := o.Status(); err != nil {
			return 0, err
		} else if status != optimize.NotTerminated {
			return 0, errors.New("the problem ended the search with the status " + status.String())
		}
	}
	if grad != nil && o.Grad != nil {
		o.Grad(grad, x)
	}
	return o.Func(x), nil
}
