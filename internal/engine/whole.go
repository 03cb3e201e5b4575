package engine

import (
	"encoding/gob"
	"fmt"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// PassOver returns F over the whole of a streamed sum at several points, in one pass. It overwrites grads, unless that is nil.
func (p *Problem) PassOver(points, grads [][]float64, workers int) (values []float64) {
	values, _ = p.PassAndKeep(points, grads, nil, workers)
	return values
}

// PassAndKeep is PassOver that also keeps the terms at some ascending indices. They are the last of the problem that it returns.
func (p *Problem) PassAndKeep(points, grads [][]float64, keep []int, workers int) (values []float64, kept Problem) {
	for _, grad := range grads {
		clear(grad)
	}
	t := &valueTally{N: p.Whole.N, Points: points, Values: make([]float64, len(points)), Grads: grads, workers: workers}
	terms, err := p.Whole.Pass(t, keep)
	Must(err)
	if keep != nil {
		kept, err = Resolve(terms, &p.Bounds.Bounds)
		Must(err)
	}
	return t.Values, kept
}

// A valueTally is the mean of N terms at some points, with its gradients unless those are nil.
type valueTally struct {
	N       int
	Points  [][]float64
	Values  []float64
	Grads   [][]float64
	workers int
}

func init() { gob.Register(new(valueTally)) }

func (t *valueTally) Add(o objective.Objective, rows Rows) {
	part, err := Resolve(o, nil)
	Must(err)
	var own []float64
	if t.Grads != nil {
		own = make([]float64, part.Dim)
	}
	sum, share := NewSum(part.NewEvaluator, rows, part.Dim, max(t.workers, 1)), float64(rows.Count)/float64(t.N)
	for i, x := range t.Points {
		t.Values[i] += share * sum.Eval(own, x)
		if own != nil {
			kernel.AddScaled(t.Grads[i], own, share, t.Grads[i])
		}
	}
}

func (t *valueTally) Join(next objective.Tally) {
	other := next.(*valueTally)
	kernel.Add(t.Values, t.Values, other.Values)
	for i, grad := range t.Grads {
		kernel.Add(grad, grad, other.Grads[i])
	}
}

// Terms counts those of the whole sum, of which N are at hand.
func (p *Problem) Terms() int {
	if p.Whole != nil {
		return p.Whole.N
	}
	return p.N
}

// CheckInMemory refuses a sum that is streamed, for something that needs all its terms.
func (p *Problem) CheckInMemory(what string) error {
	if p.Whole != nil {
		return NeedsAllRows(what)
	}
	return nil
}

// NeedsAllRows returns the error for something that cannot be done on a stream.
func NeedsAllRows(what string) error {
	return fmt.Errorf("%s needs all the rows in memory, and this table is streamed; use fewer rows or columns, or more memory", what)
}
