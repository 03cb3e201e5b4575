package objective

// Constraints are conditions g(x) ≤ 0 on the objective's own parameters, beyond its bounds. F may be
// undefined where one is broken, and a minimum may lie where some are just met. Each g should be smooth.
// A value serves one goroutine.
type Constraints interface {
	// Values returns every g that belongs to some terms, or to none, in an order that depends only
	// on those terms. The result lasts until the next call.
	Values(rows Rows, x []float64) []float64
	// Gradient overwrites grad with that of the i'th of those.
	Gradient(grad []float64, rows Rows, i int, x []float64)
}
