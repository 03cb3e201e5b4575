// Package objective is the contract between a function and the code that minimises or samples it.
//
// An [Objective] gives values and gradients, and that is enough. One that is also [Described] tells
// what else it knows, up to everything that a formula can: names, cost, a prior, residuals and their
// terms. Package langevin has aliases for the basic types, and functions that build the usual objectives.
package objective

import "context"

// Objective is F(x) = (1/n) Σ fᵢ(x). It must be safe to share between goroutines.
type Objective interface {
	// Size returns the number of terms, and the length of x.
	Size() (n, dim int)
	// NewEvaluator returns an evaluator with its own scratch space, for one goroutine.
	NewEvaluator() Evaluator
}

// Evaluator computes the mean of some terms of an Objective.
type Evaluator interface {
	// Select picks the terms. A list stays unchanged until the next Select, so a
	// batch need be gathered only once, though SVRG-LD evaluates it twice.
	Select(rows Rows)
	// Eval returns their mean at x, and overwrites grad with its gradient unless grad is nil.
	// Where F is undefined it should return NaN or +Inf; an error ends the whole run.
	Eval(grad, x []float64) (float64, error)
}

// Rows picks terms, numbered from 0: those in List or, if that is nil, Count of them from First.
type Rows struct {
	First, Count int
	List         []int
}

// Len returns the number of terms picked.
func (r Rows) Len() int {
	if r.List != nil {
		return len(r.List)
	}
	return r.Count
}

// At returns the i'th term picked.
func (r Rows) At(i int) int {
	if r.List != nil {
		return r.List[i]
	}
	return r.First + i
}

// Part returns count of the terms picked, from the i'th.
func (r Rows) Part(i, count int) Rows {
	if r.List != nil {
		return Rows{Count: count, List: r.List[i : i+count]}
	}
	return Rows{First: r.First + i, Count: count}
}

// Bounds confine x. The limits themselves are allowed, so a minimum may lie on one.
type Bounds struct {
	// Lower and Upper are nil, or have a limit for each coordinate, which may be infinite.
	Lower, Upper []float64
	// Ordered lists pairs {i, j} for which x[i] ≤ x[j].
	Ordered [][2]int
	// Simplexes lists sets of coordinates that are never negative, and sum to 1.
	Simplexes [][]int
}

// Bounded is an Objective that has bounds of its own.
type Bounded interface {
	Objective
	Bounds() Bounds
}

// Grouped is an Objective whose parameters come in sets that belong together, such as
// the coordinates of each atom in a cluster. A search then moves a set at a time.
type Grouped interface {
	Objective
	Groups() [][]int
}

// Described is an Objective that knows more than its values and gradients.
type Described interface {
	Objective
	Describe() Description
}

// Description is what an objective offers. Every field is optional.
type Description struct {
	// Of is the objective that is described. A type that embeds it inherits this description, but may change
	// the values. Its residuals and terms then only guide the search, and F is always that type's own.
	Of Objective

	// Parameters names the coordinates, and Term a term, for messages.
	Parameters []string
	Term       func(i int) string

	Kind Kind
	// NoGradient says that Eval gives values alone. Differences then stand in, and stay within the bounds.
	NoGradient bool
	// CountsCalls has Minimize use values alone, and as few as it can, as it does for a BlackBox.
	CountsCalls bool
	// Prior is minus a log density that counts once, so that F is the mean of the terms plus Prior/n.
	// Unless grad is nil, it stores its gradient there, where it finds zeros.
	Prior func(grad, x []float64) float64
	// Cost estimates the nanoseconds of a gradient over so many terms. Budgets count it in place of the clock.
	Cost func(terms int) float64
	// Share, unless 0, is its part of a job of many problems. A search that has had that part of the job's budget ends unconfirmed.
	Share float64
	// IsFlat, unless nil, reports whether a constant fits as well as x does. If it says so of the best that the first chains find, the search ends unconfirmed.
	IsFlat func(x []float64) bool
	// Groups are as those of [Grouped], which replace them.
	Groups [][]int
	// Scales lists parameters that are the scale of a distribution. Where one falls to 0, a likelihood has no maximum.
	Scales []int
	// Spikes lists the parameters, of any role, that at x have narrowed a distribution onto a few of the values in some
	// terms. If F is still falling there, it is on its way to a pole. It must be safe to call from any goroutine.
	Spikes func(rows Rows, x []float64) []int
	// Levels lists those of a hierarchy.
	Levels []Level
	// Coupled says that each term depends on the others, so that a few cost as much as all. No batches are then drawn.
	Coupled bool
	// Redundant says that countless minima predict alike, as those of a network or a factorisation do. Sample then looks for none.
	Redundant bool
	// NewConstraints returns the conditions beyond which the objective is itself undefined.
	NewConstraints func() Constraints
	// Inequalities must be at most 0, and Equalities 0; the objective is evaluated nowhere else. Each is called as Prior is,
	// but may leave its gradient to be found by differences.
	Inequalities, Equalities []func(grad, x []float64) float64

	// Abridged is for this module's own objectives. It returns a shorter one with the same parameters, on which a search may be done first, or nil.
	Abridged func() Objective
	// Whole, unless nil, says that the terms are a sample of a longer sum. A search explores these, and finishes on that.
	Whole *Whole

	// Until is for this module's own objectives. It returns one that abandons any evaluation which is under way when ctx ends.
	Until func(ctx context.Context) Objective

	// Forms returns the objective's structure within some bounds: in its own parameters, and in coordinates that do
	// not depend on the units and offsets of its data. The two may be the same, or both nil. A search calls it once.
	Forms func(bounds Bounds) (plain, whitened *Form)
}

// Kind says what the terms are, and so how large a difference in F matters.
type Kind uint8

// The kinds.
const (
	General    Kind = iota // anything
	Residual               // the squares of residuals, or a robust loss of them
	Likelihood             // negative log densities
)
