// Package gonum lets a problem written for gonum's optimize package be minimised globally.
package gonum

import (
	"errors"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/optimize"

	"github.com/langevin/langevin"
)

// Objective returns p as an objective in dim parameters. If p has no Grad, central differences
// stand in for it. Its functions are called from several goroutines at once, unless Workers is 1.
func Objective(p optimize.Problem, dim int) langevin.Objective { return objective{p, dim} }

type objective struct {
	optimize.Problem
	dim int
}

func (o objective) Size() (n, dim int)               { return 1, o.dim }
func (o objective) NewEvaluator() langevin.Evaluator { return o }
func (objective) Select(langevin.Rows)               {}

func (o objective) Eval(grad, x []float64) (float64, error) {
	if o.Status != nil {
		if status, err := o.Status(); err != nil {
			return 0, err
		} else if status != optimize.NotTerminated {
			return 0, errors.New("the problem ended the search with the status " + status.String())
		}
	}
	switch {
	case grad == nil:
	case o.Grad != nil:
		o.Grad(grad, x)
	default:
		fd.Gradient(grad, o.Func, x, &fd.Settings{Formula: fd.Central})
	}
	return o.Func(x), nil
}
