package objective

// Whole is a sum whose terms can only be passed over in order, as those of a table beyond memory can.
type Whole struct {
	// N counts the terms.
	N int
	// Pass visits them all, in parts. Each is some rows of an objective with the same parameters, which is valid until visit returns.
	Pass func(visit func(part Objective, rows Rows)) error
}
