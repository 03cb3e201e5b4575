// Package noise factors the covariance of correlated normal noise, and so turns residuals into independent innovations.
//
// The rows come in sequences, which are independent of each other. A row's innovation is its residual less the best prediction
// of that from the earlier rows of its sequence, and its spread is the standard deviation of that. The likelihood is theirs.
//
// A covariance is given by some inputs, each a column with a value for every row. The first is the variance of further, independent noise.
package noise

import (
	"context"
	"sync"
)

// Sequences lists rows, in the order in which each is predicted from those before.
type Sequences struct {
	Rows [][]int32
	// Observed says which rows have a residual. Any others are only predicted.
	Observed []bool
}

func (s *Sequences) count() (rows int) {
	for _, own := range s.Rows {
		rows += len(own)
	}
	return rows
}

// Longest counts the observed rows of the sequence that has most.
func (s *Sequences) Longest() (longest int) {
	for _, rows := range s.Rows {
		longest = max(longest, s.countObserved(rows))
	}
	return longest
}

func (s *Sequences) countObserved(rows []int32) (count int) {
	for _, row := range rows {
		if s.Observed[row] {
			count++
		}
	}
	return count
}

// A Factor is that of a covariance, for one goroutine. Its methods take and fill columns, and leave the rows of no sequence alone.
// A covariance that is not positive definite gives NaN.
type Factor interface {
	// Factorise must come first. The inputs must not change while the factor is in use. It may be abandoned when a context ends.
	Factorise(until context.Context, inputs [][]float64)
	Spreads(dst []float64)
	Innovations(dst, residuals []float64)
	// Turn sets the slopes of the spreads as the inputs change, and InnovationSlopes then gives those of innovations. A nil slope is 0.
	Turn(spreadSlopes []float64, inputSlopes [][]float64)
	InnovationSlopes(dst, residuals []float64)
	// Scores sets the slopes of the negative log likelihood in the residuals, and then in each input. Those of an input
	// that is the same throughout a sequence may be shared among its observed rows in any way.
	Scores(dst [][]float64, residuals []float64)
	// Condition sets the mean and the variance of the noise in each row, less its independent part, given all the observed residuals. The variances may be nil.
	Condition(means, variances, residuals []float64)
	// Colour makes residuals of innovations, in the observed rows.
	Colour(dst, innovations []float64)
}

// Costs estimate the nanoseconds of a factor's methods, on all the rows.
type Costs struct{ Factorise, Column, Turn, Scores float64 }

// A Process is the shape of a covariance. It is safe to share, and lends out factors, since those are large.
type Process struct {
	Costs
	// Remembers says that a factor does nothing if its inputs are as they were.
	Remembers bool

	newFactor func() Factor
	mutex     sync.Mutex
	idle      []Factor
}

// Borrow returns a factor, which is the caller's until it is returned.
func (p *Process) Borrow() Factor {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return p.newFactor()
	}
	f := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return f
}

// Return takes a factor back.
func (p *Process) Return(f Factor) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, f)
}

// leastShare is that of a row's variance which must be left, given the earlier rows, for it to be more than rounding.
const leastShare = 1e-13
