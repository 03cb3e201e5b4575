package objective

// Residuals evaluates those of a [Form], for one goroutine.
type Residuals interface {
	// Select picks the rows, as that of an Evaluator does. Their Count is always set.
	Select(rows Rows)
	// Linearise fills r, and the Jacobian's column for each parameter. It skips a nil column.
	// Each holds the selected rows of one statement after another, and then the extras.
	Linearise(r []float64, columns [][]float64, x []float64, want Want)
	// Work returns an estimate of the nanoseconds spent so far.
	Work() float64
}

// Want says which columns of a Jacobian are needed.
type Want uint8

// CarefulColumns is for when AllColumns gave a NaN at finite residuals: it may be slower, and lets 0 times ∞ be 0.
const (
	LinearColumns Want = iota
	AllColumns
	CarefulColumns
)
