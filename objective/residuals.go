package objective

// Residuals evaluates those of a [Form], for one goroutine.
type Residuals interface {
	// Select picks the rows, as that of an Evaluator does. Their Count is always set.
	Select(rows Rows)
	// Linearise fills r, and the Jacobian's column for each parameter. It skips a nil column.
	// Each holds the selected rows of one statement after another, and then the extras.
	// If the form has a [Sparsity], its indexed columns follow those of the parameters.
	Linearise(r []float64, columns [][]float64, x []float64, want Want)
	// Work returns an estimate of the nanoseconds spent so far.
	Work() float64
}

// Approximate is Residuals that are found by iteration, and cost less if they may be less exact.
// An Evaluator may be so too, if it also has their Work.
type Approximate interface {
	// Tolerate sets the relative error that they may have from now on. At 0 they do their best.
	Tolerate(slack float64)
}

// Branches are Residuals in which each row keeps to one side of every kink, wherever the parameters go.
type Branches interface {
	// Switches holds the selected rows to the sides that they take at x. It returns a number for each kink and row,
	// whose sign tells the side, and which the caller may change.
	Switches(x []float64) [][]float64
}

// Sparsity describes a Jacobian in which each residual has few of the parameters, as when each group
// of rows has some to itself. A step of the descent then takes time linear in the rows and the groups.
// Where two columns have the same parameter in a row, its derivative is their sum.
type Sparsity struct {
	// Dense lists the parameters that have a column of their own. Those of the rest are always nil.
	Dense []int
	// Indexed has, for each further column, the parameter that each residual's entry belongs to, or -1 for none.
	// It covers all the rows of one statement after another, and then the extras.
	Indexed [][]int32
}

// Want says which columns of a Jacobian are needed.
type Want uint8

// LinearColumns are those that have a linear parameter. CarefulColumns is for when AllColumns
// gave a NaN at finite residuals: it may be slower, and lets 0 times ∞ be 0.
const (
	LinearColumns Want = iota
	AllColumns
	CarefulColumns
)
