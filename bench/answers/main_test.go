package main

import (
	"math"
	"testing"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/reference"
)

func TestJudge(t *testing.T) {
	fitted := func(rss, value float64, warnings ...fit.Warning) *fit.Result {
		return &fit.Result{Statistics: fit.Statistics{Errors: fit.FromResiduals, RSS: fit.Number(rss)}, Parameters: []fit.Parameter{{Name: "b", Value: fit.Number(value)}}, Warnings: warnings}
	}
	certified := reference.Case{Formula: "b^2", RSS: new(2.0), Params: map[string]float64{"b": 3}, Stderr: map[string]float64{"b": 1}}
	for i, c := range []struct {
		reference.Case
		result *fit.Result
		right  bool
	}{
		{reference.Case{RSS: new(2.0)}, fitted(2.000001, 0), true},
		{reference.Case{RSS: new(2.0)}, fitted(2.00001, 0), false},
		{reference.Case{RSS: new(2.0)}, fitted(math.NaN(), 0), false},
		{reference.Case{RSS: new(0.0), Floor: 1e-9}, fitted(1e-10, 0), true},
		{reference.Case{Objective: new(-5.0)}, &fit.Result{Objective: -4.999999}, true},
		{reference.Case{Objective: new(-5.0)}, &fit.Result{Objective: -4.99}, false},
		{reference.Case{Expect: "unbounded"}, fitted(1, 0, fit.Warning{Code: fit.Unbounded}), true},
		{reference.Case{Expect: "unbounded"}, fitted(1, 0), false},
		{certified, fitted(2, -3.0000001), true},
		{certified, fitted(2, 3.000001), false},
		{certified, fitted(2.1, 3), false},
	} {
		if fault := judge(c.Case, c.result); (fault == nil) != c.right {
			t.Errorf("case %d: the fault is %v, but right is %v", i, fault, c.right)
		}
	}
}
