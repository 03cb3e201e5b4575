package objective

// Whole is a sum whose terms can only be passed over, as those of a table beyond memory or on a cluster can.
type Whole struct {
	// N counts the terms.
	N int
	// Pass has a tally count them all, in order. It also keeps those at some ascending indices, if there are any,
	// and returns them as the last terms of an objective with the same parameters.
	Pass func(t Tally, keep []int) (Objective, error)
}

// A Tally is what a pass adds up. It starts empty, and is plain data, so that package encoding/gob can send it to where the terms are.
type Tally interface {
	// Add counts some rows of an objective with the same parameters, which is valid until Add returns.
	Add(part Objective, rows Rows)
	// Join counts the terms that come next, which a copy of the empty tally has counted elsewhere.
	Join(next Tally)
}
