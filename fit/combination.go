package fit

import (
	"fmt"
	"math"
	"slices"
)

// A combination of two parameters stays the same as they move by a step.
type combination struct {
	sign  string
	value func(a, b float64) float64
	move  func(a, b float64) (float64, float64)
}

var combinations = []combination{
	{"/", func(a, b float64) float64 { return a / b }, func(a, b float64) (float64, float64) { return 2 * a, 2 * b }},
	{"*", func(a, b float64) float64 { return a * b }, func(a, b float64) (float64, float64) { return 2 * a, b / 2 }},
	{" + ", func(a, b float64) float64 { return a + b }, func(a, b float64) (float64, float64) { return 2 * a, b - a }},
	{" - ", func(a, b float64) float64 { return a - b }, func(a, b float64) (float64, float64) { return 2 * a, b + a }},
}

// onlyCombination returns a sentence that names what the data do fix, if some loose parameters are two, and that is simple.
func (s *solution) onlyCombination(r *Result, slots []int) string {
	if len(slots) != 2 || s.estimate != nil {
		return ""
	}
	i, j, e := slots[0], slots[1], s.problem.NewEvaluator()
	f, _ := e.Eval(nil, s.X)
	isLevel := func(a, b float64) bool {
		x := slices.Clone(s.X)
		x[i], x[j] = a, b
		moved, err := e.Eval(nil, x)
		return err == nil && math.Abs(moved-f) <= s.Evidence.Tolerance
	}
	a, b := s.X[i], s.X[j]
	const nearby = 1.003
	if isLevel(nearby*a, b) || isLevel(a, nearby*b) {
		return ""
	}
	for _, c := range combinations {
		if isLevel(c.move(a, b)) {
			return fmt.Sprintf(". The data fix only %s%s%s, at %.5g", r.Parameters[i].Name, c.sign, r.Parameters[j].Name, c.value(a, b))
		}
	}
	return ""
}
